//! One HTTPS listener: `/healthz`, `/readyz`, `/metrics` for those who may read it, and the in-place hooks.

mod certificate;
mod extension;
mod readers;

use crate::api::Client;
use crate::{contract, metrics};
use anyhow::{Context, Result};
use futures::FutureExt;
use http::{Request, Response, StatusCode, header};
use http_body_util::{BodyExt, Full, Limited};
use hyper::body::{Bytes, Incoming};
use hyper_util::rt::{TokioIo, TokioTimer};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::{convert::Infallible, net::SocketAddr, time::Duration};
use tokio::{net::TcpListener, sync::Semaphore, time::timeout};
use tokio_rustls::TlsAcceptor;

const CONNECTIONS: usize = 256;
const REQUEST_BYTES: usize = 8 << 20;
const PATIENCE: Duration = Duration::from_secs(10);

pub struct Server {
    client: Client,
    listener: TcpListener,
    tls: TlsAcceptor,
    /// In PEM.
    certificate: String,
    url: Option<http::Uri>,
    readers: readers::Readers,
    pub is_ready: AtomicBool,
}

impl Server {
    /// `url` is where Cluster API reaches it. Its certificate is kept in `namespace`, for all replicas.
    pub async fn bind(
        client: Client,
        address: SocketAddr,
        url: Option<http::Uri>,
        namespace: &str,
    ) -> Result<Arc<Self>> {
        let listener = TcpListener::bind(address).await.with_context(|| format!("cannot listen on {address}"))?;
        let name = url.as_ref().and_then(http::Uri::host).unwrap_or("localhost").trim_matches(['[', ']']);
        let (certificate, config) =
            certificate::obtain(&client, namespace, name).await.context("cannot keep the server's certificate")?;
        let (readers, is_ready) = Default::default();
        Ok(Arc::new(Self { client, listener, tls: Arc::new(config).into(), certificate, url, readers, is_ready }))
    }

    /// Never returns.
    pub async fn run(self: &Arc<Self>) {
        let registration = async {
            if let Some(url) = &self.url {
                extension::keep_registered(&self.client, url, &self.certificate).await;
            }
        };
        tokio::join!(registration, self.accept());
    }

    async fn accept(self: &Arc<Self>) {
        let room = Arc::new(Semaphore::new(CONNECTIONS));
        loop {
            let place = room.clone().acquire_owned().await;
            let Ok((stream, _)) = self.listener.accept().await else {
                tokio::time::sleep(Duration::from_millis(100)).await;
                continue;
            };
            let server = self.clone();
            tokio::spawn(async move {
                let Ok(Ok(stream)) = timeout(PATIENCE, server.tls.accept(stream)).await else { return };
                let service = hyper::service::service_fn(|request| server.respond(request).map(Ok::<_, Infallible>));
                let mut http = hyper::server::conn::http1::Builder::new();
                let _ = http.timer(TokioTimer::new()).serve_connection(TokioIo::new(stream), service).await;
                drop(place);
            });
        }
    }

    async fn respond(&self, request: Request<Incoming>) -> Response<Full<Bytes>> {
        let (head, body) = request.into_parts();
        let answer = match head.uri.path() {
            "/healthz" => Ok(("text/plain", "ok".into())),
            "/readyz" if self.is_ready.load(Relaxed) => Ok(("text/plain", "ok".into())),
            "/readyz" => Err(StatusCode::SERVICE_UNAVAILABLE),
            "/metrics" => {
                let admitted = self.readers.admit(&self.client, head.headers.get(header::AUTHORIZATION)).await;
                admitted.map(|()| ("application/openmetrics-text; version=1.0.0; charset=utf-8", metrics::encode()))
            }
            path => self.hook(path, body).await.map(|answer| ("application/json", answer)),
        };
        let (status, (content_type, body)) =
            answer.map_or_else(|status| (status, ("text/plain", status.to_string())), |it| (StatusCode::OK, it));
        Response::builder()
            .status(status)
            .header(header::CONTENT_TYPE, content_type)
            .body(body.into())
            .expect("it is valid")
    }

    async fn hook(&self, path: &str, body: Incoming) -> Result<String, StatusCode> {
        let body = timeout(PATIENCE, Limited::new(body, REQUEST_BYTES).collect())
            .await
            .map_err(|_| StatusCode::REQUEST_TIMEOUT)?;
        let request =
            serde_json::from_slice(&body.map_err(|_| StatusCode::PAYLOAD_TOO_LARGE)?.to_bytes()).unwrap_or_default();
        Ok(contract::answer_hook(&self.client, path, &request).await.ok_or(StatusCode::NOT_FOUND)?.to_string())
    }
}
