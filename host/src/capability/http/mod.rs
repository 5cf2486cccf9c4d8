//! HTTP for plugins. The host checks the route against the grants, holds the credentials, verifies
//! certificates and pools the connections. It follows no redirect: a plugin that does is checked anew.

mod background;
mod dial;
mod origin;
mod pool;
mod route;
mod tls;

pub use background::Background;
pub use origin::Way;
pub use pool::Pool;
pub use tls::provider as tls_provider;

use super::{Session, invalid};
use crate::interface::Failure;
use crate::interface::http::{self as wit, Request, Response, Server};
use crate::sandbox::Limits;
use crate::text;
use dial::unreachable;
use http::header::{self, HeaderMap, HeaderName, HeaderValue};
use http_body_util::{BodyExt, Full};
use hyper::body::{Bytes, Incoming};
use k8s_openapi::jiff::{Timestamp, fmt::rfc2822::DateTimeParser};
use origin::Origin;
use pool::Client;
use std::{error::Error, time::Duration};

/// How long a server may be silent, before its reply and within it.
const SILENCE: Duration = Duration::from_secs(60);
/// A longer `Retry-After` is waited out between calls, where it holds nothing.
const SHORT_WAIT: Duration = Duration::from_secs(5);
const LONGEST_WAIT: Duration = Duration::from_secs(3600);
const STREAMS: usize = 16;

/// A request that has passed every check but that of the dialled address.
struct Prepared {
    client: Client,
    origin: Origin,
    request: http::Request<Full<Bytes>>,
}

/// The rest of a reply's body.
pub struct Stream {
    origin: Origin,
    body: Incoming,
    received: usize,
}

impl Prepared {
    async fn send(&self) -> Result<(Response, Stream), Failure> {
        let origin = &self.origin;
        let reply = tokio::time::timeout(SILENCE, self.client.request(self.request.clone())).await;
        let reply = reply.map_err(|_| silent(origin))?.map_err(|error| {
            let of_dialler = error.source().and_then(|cause| cause.downcast_ref::<Failure>());
            of_dialler.cloned().unwrap_or_else(|| unreachable(origin, text::root_cause(&error)))
        })?;
        let (head, body) = reply.into_parts();
        let pair = |(name, value): (&HeaderName, &HeaderValue)| {
            (name.to_string(), String::from_utf8_lossy(value.as_bytes()).into_owned())
        };
        let response = Response {
            status: head.status.as_u16(),
            headers: head.headers.iter().map(pair).collect(),
            body: Vec::new(),
        };
        Ok((response, Stream { origin: origin.clone(), body, received: 0 }))
    }
}

impl Stream {
    async fn next(&mut self) -> Result<Option<Bytes>, Failure> {
        loop {
            let frame = tokio::time::timeout(SILENCE, self.body.frame()).await.map_err(|_| silent(&self.origin))?;
            let Some(frame) = frame else { return Ok(None) };
            if let Ok(data) = frame.map_err(|error| unreachable(&self.origin, text::root_cause(&error)))?.into_data() {
                self.received += data.len();
                return Ok(Some(data));
            }
        }
    }
}

fn silent(origin: &Origin) -> Failure {
    unreachable(origin, format!("silent for {SILENCE:?}"))
}

/// These decide where a request goes and where it ends, which is the host's to say.
fn header_name(name: &str) -> Result<HeaderName, Failure> {
    let reserved =
        [header::HOST, header::CONNECTION, header::CONTENT_LENGTH, header::TRANSFER_ENCODING, header::UPGRADE];
    let parsed = HeaderName::try_from(name).ok().filter(|name| !reserved.contains(name));
    parsed.ok_or_else(|| invalid(format!("{name:?} is not a header that a plugin may set")))
}

fn retry_after(response: &Response) -> Option<Duration> {
    let value =
        crate::interface::lookup(&response.headers, "retry-after").filter(|_| matches!(response.status, 429 | 503))?;
    let until = || {
        Some((DateTimeParser::new().parse_timestamp(value).ok()?.as_second() - Timestamp::now().as_second()).max(0)
            as u64)
    };
    Some(Duration::from_secs(value.parse().ok().or_else(until)?).min(LONGEST_WAIT))
}

impl Session {
    async fn prepare(&mut self, server: &Server, wanted: Request) -> Result<Prepared, Failure> {
        let destination = self.destination(server).await?;
        let mut headers = HeaderMap::new();
        for (name, value) in &wanted.headers {
            let refused = |_| invalid(format!("the value of the header {name} is not one line of text"));
            headers.append(header_name(name)?, value.parse().map_err(refused)?);
        }
        headers.entry(header::USER_AGENT).or_insert(HeaderValue::from_static("capw"));
        headers.extend(destination.credentials);

        let origin = destination.route.way.server.clone();
        let built = http::Request::builder()
            .method(wanted.method.as_str())
            .uri(format!("{}{}{}", origin.base(), destination.prefix, wanted.path))
            .body(Full::from(wanted.body));
        let mut request =
            built.ok().filter(|it| wanted.path.starts_with('/') && it.method() != "CONNECT").ok_or_else(|| {
                invalid(format!("{:?} and {:?} are not a method and an encoded path", wanted.method, wanted.path))
            })?;
        *request.headers_mut() = headers;
        Ok(Prepared { client: self.context.http.client(&self.context.policy, &destination.route)?, origin, request })
    }

    async fn exchange(&mut self, server: &Server, request: Request) -> Result<(Response, Stream), Failure> {
        let prepared = self.prepare(server, request).await?;
        let mut tries = 0;
        loop {
            let reply = prepared.send().await?;
            let Some(wait) = retry_after(&reply.0) else { return Ok(reply) };
            tries += 1;
            if wait > SHORT_WAIT || tries == 3 {
                self.not_before = self.not_before.max(wait);
                let message = format!("{} asks for fewer requests, and is tried again when it allows", prepared.origin);
                return Err(Failure::passing("RateLimited", message));
            }
            tokio::time::sleep(wait).await;
        }
    }
}

impl wit::Host for Session {
    async fn send(&mut self, server: Server, request: Request) -> Result<Response, Failure> {
        let (mut response, mut stream) = self.exchange(&server, request).await?;
        while let Some(data) = stream.next().await? {
            self.within_message_size(stream.received)?;
            response.body.extend_from_slice(&data);
        }
        Ok(response)
    }

    async fn open(&mut self, server: Server, request: Request) -> Result<(Response, u32), Failure> {
        if self.streams.len() >= STREAMS {
            return Err(invalid(format!("a call may have {STREAMS} streams open")));
        }
        let (response, stream) = self.exchange(&server, request).await?;
        let number = self.calls as u32;
        self.streams.insert(number, stream);
        Ok((response, number))
    }

    async fn follow(&mut self, key: String, server: Server, request: Request) -> Result<(Response, bool), Failure> {
        let (prepared, key) = (self.prepare(&server, request).await?, (self.key.clone(), text::sha256(key)));
        match self.context.background.progress(&key) {
            Some(progress) => progress,
            None => self.context.background.start(key, prepared, self.context.signals.clone()).await,
        }
    }

    /// Not counted as a host call: the server decides how many parts there are.
    async fn read(&mut self, number: u32) -> Result<Option<Vec<u8>>, Failure> {
        let mut stream = self.streams.remove(&number).ok_or_else(|| invalid("the stream is not open"))?;
        let Some(data) = stream.next().await? else { return Ok(None) };
        let limit = self.context.limits.stream_size;
        if stream.received > limit {
            return Err(Limits::exceeded("streamSize", format!("{} KiB", limit >> 10)));
        }
        self.streams.insert(number, stream);
        Ok(Some(data.into()))
    }
}
