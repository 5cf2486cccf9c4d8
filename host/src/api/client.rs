//! JSON requests to an API server, over HTTP/2.

use crate::{interface::Failure, text};
use http::{Method, Request, header};
use http_body_util::{BodyExt, Limited};
use hyper::body::Bytes;
use hyper_util::client::legacy::{self, connect::HttpConnector};
use hyper_util::rt::{TokioExecutor, TokioTimer};
use kube::client::{Body, ConfigExt};
use parking_lot::Mutex;
use serde::de::DeserializeOwned;
use serde_json::Value;
use std::{sync::Arc, time::Duration};

const TIMEOUT: Duration = Duration::from_secs(30);
/// On one connection. An API server allows 100 streams, and a request past those waits for one to end.
const WATCHES: usize = 64;
const REPLY_BYTES: usize = 32 << 20;

#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    /// The HTTP status, or 0 if there was no usable reply.
    pub code: u16,
    pub message: String,
}

impl Error {
    fn transport(error: &(dyn std::error::Error + 'static)) -> Self {
        Self { code: 0, message: text::root_cause(error) }
    }

    /// The object is no longer as it was read.
    pub fn is_stale(&self) -> bool {
        matches!(self.code, 404 | 409)
    }

    pub fn is_invalid(&self) -> bool {
        matches!(self.code, 400 | 413 | 422)
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::passing("APIError", format!("a Kubernetes request failed: {error}"))
    }
}

#[derive(Clone)]
pub struct Client(Arc<Connections>);

struct Connections {
    for_requests: kube::Client,
    for_watches: Mutex<Vec<Arc<kube::Client>>>,
    open: Box<dyn Fn() -> kube::Client + Send + Sync>,
}

impl From<kube::Client> for Client {
    fn from(client: kube::Client) -> Self {
        Self::opening(move || client.clone())
    }
}

impl Client {
    /// kube's own client speaks only HTTP/1.1, which costs a connection for each watch and far more CPU.
    pub fn new(config: kube::Config) -> anyhow::Result<Self> {
        let mut tcp = HttpConnector::new();
        tcp.enforce_http(false);
        tcp.set_nodelay(true);
        tcp.set_connect_timeout(Some(Duration::from_secs(5)));
        let mut tls =
            hyper_rustls::HttpsConnectorBuilder::new().with_tls_config(config.rustls_client_config()?).https_or_http();
        if let Some(name) = config.tls_server_name.clone() {
            tls = tls.with_server_name_resolver(hyper_rustls::FixedServerNameResolver::new(name.try_into()?));
        }
        let connector = tls.enable_http1().enable_http2().wrap_connector(tcp);
        let layers = tower::ServiceBuilder::new()
            .layer(config.base_uri_layer())
            .option_layer(config.auth_layer()?)
            .layer(config.extra_headers_layer()?)
            .map_err(tower::BoxError::from);
        Ok(Self::opening(move || {
            let http = legacy::Client::builder(TokioExecutor::new())
                .timer(TokioTimer::new())
                .http2_keep_alive_interval(Duration::from_secs(20))
                .build::<_, Body>(connector.clone());
            kube::Client::new(layers.service(http), &config.default_namespace)
        }))
    }

    fn opening(open: impl Fn() -> kube::Client + Send + Sync + 'static) -> Self {
        Self(Arc::new(Connections { for_requests: open(), for_watches: Mutex::default(), open: Box::new(open) }))
    }

    /// A connection with room for one more watch, which is to hold it for as long as it lasts.
    pub(super) fn for_watch(&self) -> Arc<kube::Client> {
        let mut all = self.0.for_watches.lock();
        all.iter().find(|it| Arc::strong_count(it) <= WATCHES).cloned().unwrap_or_else(|| {
            let opened = Arc::new((self.0.open)());
            all.push(opened.clone());
            opened
        })
    }

    /// The body of a PATCH is a merge patch, or a list of JSON Patch operations.
    pub async fn send<T: DeserializeOwned>(
        &self,
        method: Method,
        path: &str,
        body: Option<&Value>,
    ) -> Result<T, Error> {
        let content_type = match (&method, body) {
            (&Method::PATCH, Some(Value::Array(_))) => "application/json-patch+json",
            (&Method::PATCH, _) => "application/merge-patch+json",
            _ => "application/json",
        };
        serde_json::from_slice(&self.exchange(method, path, content_type, body).await?)
            .map_err(|it| Error::transport(&it))
    }

    /// A server-side apply, which leaves the fields of others as they are.
    pub async fn apply(&self, path: &str, object: &Value) -> Result<(), Error> {
        let path = format!("{path}?fieldManager=capw&force=true");
        self.exchange(Method::PATCH, &path, "application/apply-patch+yaml", Some(object)).await.map(drop)
    }

    /// Says whether it is new.
    pub async fn create(&self, list_path: &str, object: &Value) -> Result<bool, Error> {
        match self.write(Method::POST, list_path, object).await {
            Err(Error { code: 409, .. }) => Ok(false),
            result => result.map(|()| true),
        }
    }

    pub async fn text(&self, path: &str) -> Result<String, Error> {
        Ok(text::decode(&self.exchange(Method::GET, path, "application/json", None).await?))
    }

    async fn exchange(
        &self,
        method: Method,
        path: &str,
        content_type: &str,
        body: Option<&Value>,
    ) -> Result<Bytes, Error> {
        // A busy API server turns a request away before acting on it.
        for pause in [50, 250, 1000] {
            match self.exchange_once(method.clone(), path, content_type, body).await {
                Err(Error { code: 429, .. }) => tokio::time::sleep(Duration::from_millis(pause)).await,
                result => return result,
            }
        }
        self.exchange_once(method, path, content_type, body).await
    }

    async fn exchange_once(
        &self,
        method: Method,
        path: &str,
        content_type: &str,
        body: Option<&Value>,
    ) -> Result<Bytes, Error> {
        let request = Request::builder()
            .method(method)
            .uri(path)
            .header(header::USER_AGENT, "capw")
            .header(header::CONTENT_TYPE, content_type)
            .body(body.map_or_else(Body::empty, |body| serde_json::to_vec(body).unwrap_or_default().into()))
            .map_err(|error| Error::transport(&error))?;
        let exchange = async {
            let (head, body) =
                self.0.for_requests.send(request).await.map_err(|error| Error::transport(&error))?.into_parts();
            let body = Limited::new(body, REPLY_BYTES).collect().await.map_err(|error| Error::transport(&*error))?;
            Ok((head.status, body.to_bytes()))
        };
        let (status, body) =
            tokio::time::timeout(TIMEOUT, exchange).await.map_err(|error| Error::transport(&error))??;
        if !status.is_success() {
            let reply: Value = serde_json::from_slice(&body).unwrap_or_default();
            let message = reply["message"].as_str().map_or_else(|| status.to_string(), Into::into);
            return Err(Error { code: status.as_u16(), message });
        }
        Ok(body)
    }

    pub async fn get<T: DeserializeOwned>(&self, path: &str) -> Result<Option<T>, Error> {
        self.send_if_found(Method::GET, path, None).await
    }

    pub async fn list<T: DeserializeOwned>(&self, path: &str) -> Result<Vec<T>, Error> {
        #[derive(serde::Deserialize)]
        struct List<T> {
            items: Vec<T>,
        }
        Ok(self.send::<List<T>>(Method::GET, path, None).await?.items)
    }

    pub async fn send_if_found<T: DeserializeOwned>(
        &self,
        method: Method,
        path: &str,
        body: Option<&Value>,
    ) -> Result<Option<T>, Error> {
        match self.send(method, path, body).await {
            Err(Error { code: 404, .. }) => Ok(None),
            result => result.map(Some),
        }
    }

    /// A write whose reply is of no interest.
    pub async fn write(&self, method: Method, path: &str, body: &Value) -> Result<(), Error> {
        self.send::<serde::de::IgnoredAny>(method, path, Some(body)).await.map(drop)
    }

    pub async fn delete(&self, path: &str) -> Result<(), Error> {
        self.send_if_found::<serde::de::IgnoredAny>(Method::DELETE, path, None).await.map(drop)
    }
}
