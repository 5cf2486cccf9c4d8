//! Makes each connection of a pooled client, to an address that policy allows (G6).

use super::origin::{Origin, Way};
use super::route::Route;
use super::tls;
use crate::capability::policy::{Policy, resolve};
use crate::interface::Failure;
use crate::text;
use futures::future::BoxFuture;
use hyper_util::client::legacy::connect::{Connected, Connection, proxy::Tunnel};
use hyper_util::rt::TokioIo;
use std::task::{Context, Poll};
use std::{fmt::Display, io, pin::Pin, sync::Arc, time::Duration};
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::net::{TcpStream, UnixStream};
use tokio_rustls::TlsConnector;
use tower::ServiceExt;

const PATIENCE: Duration = Duration::from_secs(10);

#[derive(Clone)]
pub struct Dialler {
    policy: Arc<Policy>,
    route: Arc<Route>,
    tls: Option<TlsConnector>,
}

pub fn unreachable(server: &Origin, problem: impl Display) -> Failure {
    Failure::passing("Unreachable", format!("no answer from {server} ({problem}): check the address and the server"))
}

impl Dialler {
    pub fn new(policy: Arc<Policy>, route: Route) -> Result<Self, Failure> {
        let config = route.way.server.is_tls().then(|| tls::config(&route.trust, route.identity.as_ref())).transpose();
        let config = config.map_err(|error| {
            Failure::passing("SecretInvalid", format!("TLS to {} cannot be set up: {error:#}", route.way.server))
        })?;
        Ok(Self { policy, route: Arc::new(route), tls: config.map(|config| Arc::new(config).into()) })
    }

    pub async fn connect(self) -> Result<Stream, Failure> {
        let silent = |_| unreachable(&self.route.way.server, format!("silent for {PATIENCE:?}"));
        tokio::time::timeout(PATIENCE, self.open()).await.map_err(silent)?
    }

    async fn open(&self) -> Result<Stream, Failure> {
        let Way { server: origin, proxy } = &self.route.way;
        let mut io = self.transport(proxy.as_ref().unwrap_or(origin)).await?;
        let (Some(tls), Some(place)) = (&self.tls, origin.place()) else {
            return Ok(Stream { io, is_to_proxy: proxy.is_some(), fingerprint: None });
        };
        if let Some(proxy) = proxy {
            io = self.tunnel(proxy, io).await?;
        }
        let name = place.host.to_owned().try_into().map_err(|error| unreachable(origin, error))?;
        let secured = tls
            .connect(name, io)
            .await
            .map_err(|error| tls::refusal(&error, &origin.to_string()).unwrap_or_else(|| unreachable(origin, error)))?;
        let fingerprint = secured.get_ref().1.peer_certificates().and_then(<[_]>::first).map(text::sha256);
        Ok(Stream { io: Box::new(secured), is_to_proxy: false, fingerprint })
    }

    async fn transport(&self, to: &Origin) -> Result<Box<dyn Io>, Failure> {
        let failed = |error: io::Error| unreachable(to, error);
        if let Origin::Socket(path) = to {
            return Ok(Box::new(UnixStream::connect(path).await.map_err(failed)?));
        }
        let place = to.place().expect("it is no socket");
        let addresses = resolve(place, |ip| self.policy.allow_address(&self.route.namespace, place, ip)).await?;
        let stream = TcpStream::connect(&addresses[..]).await.map_err(failed)?;
        stream.set_nodelay(true).map_err(failed)?;
        Ok(Box::new(stream))
    }

    async fn tunnel(&self, proxy: &Origin, io: Box<dyn Io>) -> Result<Box<dyn Io>, Failure> {
        let mut io = Some(TokioIo::new(Stream { io, is_to_proxy: true, fingerprint: None }));
        let dialled = tower::service_fn(move |_| {
            std::future::ready(io.take().ok_or(io::Error::from(io::ErrorKind::NotConnected)))
        });
        let uri = |origin: &Origin| origin.base().parse::<http::Uri>().expect("it was parsed from one");
        let mut tunnel = Tunnel::new(uri(proxy), dialled);
        if let Some(login) = &self.route.proxy_login {
            tunnel = tunnel.with_auth(login.clone());
        }
        Ok(tunnel
            .oneshot(uri(&self.route.way.server))
            .await
            .map_err(|error| unreachable(proxy, error))?
            .into_inner()
            .io)
    }
}

impl tower::Service<http::Uri> for Dialler {
    type Response = TokioIo<Stream>;
    type Error = Failure;
    type Future = BoxFuture<'static, Result<Self::Response, Failure>>;

    fn poll_ready(&mut self, _: &mut Context) -> Poll<Result<(), Failure>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, _: http::Uri) -> Self::Future {
        let dialler = self.clone();
        Box::pin(async { dialler.connect().await.map(TokioIo::new) })
    }
}

trait Io: AsyncRead + AsyncWrite + Send + Unpin {}

impl<T: AsyncRead + AsyncWrite + Send + Unpin> Io for T {}

pub struct Stream {
    io: Box<dyn Io>,
    is_to_proxy: bool,
    /// Of the server's certificate.
    pub fingerprint: Option<String>,
}

impl Connection for Stream {
    fn connected(&self) -> Connected {
        Connected::new().proxy(self.is_to_proxy)
    }
}

impl AsyncRead for Stream {
    fn poll_read(mut self: Pin<&mut Self>, context: &mut Context, buffer: &mut ReadBuf) -> Poll<io::Result<()>> {
        Pin::new(&mut self.io).poll_read(context, buffer)
    }
}

impl AsyncWrite for Stream {
    fn poll_write(mut self: Pin<&mut Self>, context: &mut Context, bytes: &[u8]) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.io).poll_write(context, bytes)
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(&mut self.io).poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(&mut self.io).poll_shutdown(context)
    }
}
