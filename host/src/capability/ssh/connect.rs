//! The transport: from an address that policy allows, to a server whose key is known.

use super::host_key::fingerprint;
use crate::interface::Failure;
use russh::client::{Config, Handler};
use russh::keys::{PublicKey, PublicKeyOrCertificate};
use russh::{Preferred, keys::Algorithm};
use std::{fmt::Display, net::SocketAddr, sync::Arc, time::Duration};
use tokio::{net::TcpStream, sync::oneshot, time::timeout};

pub const PATIENCE: Duration = Duration::from_secs(10);

pub type Handle = russh::client::Handle<KeyReporter>;

/// Accepts any key and reports it. [`greet`] judges it before anything is sent over the connection.
pub struct KeyReporter(Option<oneshot::Sender<PublicKey>>);

impl Handler for KeyReporter {
    type Error = russh::Error;

    async fn check_server_key(&mut self, key: &PublicKeyOrCertificate) -> Result<bool, Self::Error> {
        Ok(self.0.take().is_some_and(|report| report.send(key.public_key()).is_ok()))
    }
}

pub enum Way<'a> {
    Direct(Vec<SocketAddr>),
    Through { jump: &'a Handle, host: &'a str, port: u16 },
}

pub fn unreachable(endpoint: &str, problem: impl Display) -> Failure {
    Failure::passing(
        "Unreachable",
        format!("no SSH to {endpoint} ({problem}): check the address, the network and sshd"),
    )
}

/// Returns a connection that has yet to log in, and its server's key.
pub async fn greet(endpoint: &str, way: &Way<'_>, expected: Option<&str>) -> Result<(Handle, PublicKey), Failure> {
    let mut algorithms = Preferred::DEFAULT.key.to_vec();
    let (handle, key) = handshake(endpoint, way, &algorithms).await?;
    let presented = fingerprint(&key);
    let Some(expected) = expected.filter(|&expected| expected != presented) else { return Ok((handle, key)) };

    // A server has a key of each type, and a fingerprint does not say of which.
    let mut shown = key.algorithm();
    loop {
        algorithms.retain(|algorithm| *algorithm != shown && !(shown.clone().is_rsa() && algorithm.clone().is_rsa()));
        match handshake(endpoint, way, &algorithms).await {
            Ok((handle, key)) if fingerprint(&key) == expected => return Ok((handle, key)),
            Ok((_, key)) => shown = key.algorithm(),
            Err(_) => break,
        }
    }
    let message = format!(
        "{endpoint} shows the host key {presented}, not {expected}, so no credential was sent. \
         If you know why it changed, give the new fingerprint as its host key"
    );
    Err(Failure::passing("HostKeyChanged", message))
}

async fn handshake(endpoint: &str, way: &Way<'_>, algorithms: &[Algorithm]) -> Result<(Handle, PublicKey), Failure> {
    let mut config = Config::default();
    config.preferred.key = algorithms.to_vec().into();
    (config.keepalive_interval, config.keepalive_max) = (Some(PATIENCE), 2);
    let config = Arc::new(config);
    let (report, key) = oneshot::channel();
    let reporter = KeyReporter(Some(report));
    let attempt = async {
        let handle = match way {
            Way::Direct(addresses) => {
                let stream = TcpStream::connect(&addresses[..]).await?;
                stream.set_nodelay(true)?;
                russh::client::connect_stream(config, stream, reporter).await?
            }
            Way::Through { jump, host, port } => {
                let channel = jump.channel_open_direct_tcpip(*host, u32::from(*port), "127.0.0.1", 0).await?;
                russh::client::connect_stream(config, channel.into_stream(), reporter).await?
            }
        };
        Ok::<_, russh::Error>((handle, key.await.map_err(|_| russh::Error::UnknownKey)?))
    };
    let ended =
        timeout(PATIENCE, attempt).await.map_err(|_| unreachable(endpoint, format!("no answer in {PATIENCE:?}")))?;
    ended.map_err(|error| unreachable(endpoint, error))
}
