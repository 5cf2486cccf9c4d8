//! One plugin's clients: one for each route, with the connections that it keeps open.

use super::dial::Dialler;
use super::route::Route;
use crate::capability::Policy;
use crate::interface::Failure;
use http_body_util::Full;
use hyper::body::Bytes;
use hyper_util::client::legacy;
use hyper_util::rt::{TokioExecutor, TokioTimer};
use parking_lot::Mutex;
use std::time::{Duration, Instant};
use std::{collections::HashMap, sync::Arc};

const ROUTES: usize = 4096;
const IDLE: Duration = Duration::from_secs(90);

pub type Client = legacy::Client<Dialler, Full<Bytes>>;

#[derive(Default)]
pub struct Pool(Mutex<HashMap<Route, (Client, Instant)>>);

impl Pool {
    pub(super) fn client(&self, policy: &Arc<Policy>, route: &Route) -> Result<Client, Failure> {
        let mut clients = self.0.lock();
        if let Some((client, used)) = clients.get_mut(route) {
            *used = Instant::now();
            return Ok(client.clone());
        }
        if clients.len() >= ROUTES {
            return Err(Failure::passing("LimitExceeded", format!("a plugin may use {ROUTES} HTTP servers at once")));
        }
        let mut builder = legacy::Client::builder(TokioExecutor::new());
        builder.pool_timer(TokioTimer::new()).pool_idle_timeout(IDLE).http1_max_buf_size(64 << 10);
        let client = builder.build(Dialler::new(policy.clone(), route.clone())?);
        clients.insert(route.clone(), (client.clone(), Instant::now()));
        Ok(client)
    }

    pub fn close_idle(&self) {
        self.0.lock().retain(|_, (_, used)| used.elapsed() < IDLE);
    }
}
