//! Requests to a backend. Needs the capability `http`. The host keeps the credentials and the connections.

use crate::{Result, Stop, host::http, secret::SecretRef};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC};
use serde::de::DeserializeOwned;
use serde_json::Value;

pub use http::{Credential, Request, Response, SecretHeader, Server, Trust};

/// Makes any text one segment of a path, or one value in a query.
pub fn encode(text: &str) -> String {
    const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');
    let is_dots = text.chars().all(|letter| letter == '.');
    percent_encoding::utf8_percent_encode(text, if is_dots { NON_ALPHANUMERIC } else { RESERVED }).to_string()
}

impl Server {
    /// With no credentials, and a certificate that the system's roots must vouch for.
    pub fn new(url: impl Into<String>) -> Self {
        let (url, trust) = (url.into(), Trust::SystemRoots);
        Self { url, secret: None, credentials: Vec::new(), trust, make_identity: false, proxy: None }
    }

    /// The `server` and `proxy` that a Secret names, with the certificates that it holds.
    pub fn from_secret(name: &str) -> Result<Self> {
        let mut keys = crate::secret::describe(name)?;
        let missing = || Stop::retry("SecretInvalid", format!("Secret {name} has no key server: add the URL"));
        let url = keys.remove("server").ok_or_else(missing)?;
        Ok(Self { secret: Some(name.into()), proxy: keys.remove("proxy"), ..Self::new(url) })
    }

    /// The server in an object's own Secret. Without one it is the operator's default: that in the shared Secret
    /// which the plugin's setting `secret` names, or else the URL in its setting `server`.
    pub fn own_or_default(own: Option<&SecretRef>) -> Result<Self> {
        let given = |name| crate::setting::<String>(name).ok().filter(|value| !value.is_empty());
        // A cluster template can leave a name empty, and cannot leave out a field.
        match (own.filter(|own| !own.name.is_empty()), given("secret"), given("server")) {
            (Some(own), ..) if own.name.contains('/') => {
                Err(Stop::failed("InvalidObject", "secretRef must name a Secret in this namespace"))
            }
            (Some(own), ..) => Self::from_secret(&own.name),
            (None, Some(shared), _) => Self::from_secret(&format!("shared/{shared}")),
            (None, None, Some(url)) => Ok(Self::new(url)),
            (None, None, None) => Err(Stop::failed(
                "NoServer",
                "no server is named: set the cluster's secretRef, or the plugin's setting `secret`",
            )),
        }
    }

    /// Has the host send a header: `prefix`, then the value under `key` in the server's Secret.
    pub fn header(mut self, name: &str, prefix: &str, key: &str) -> Self {
        self.credentials.push(Credential::Header(SecretHeader {
            name: name.into(),
            prefix: prefix.into(),
            key: key.into(),
        }));
        self
    }

    /// Returns the reply, whatever its status.
    pub fn send(&self, request: &Request) -> Result<Response> {
        Ok(http::send(self, request)?)
    }

    /// The same, with the body in parts, which together may be larger than one message.
    pub fn stream(&self, request: &Request) -> Result<(Response, impl Iterator<Item = Result<Vec<u8>>> + use<>)> {
        let (response, body) = http::open(self, request)?;
        Ok((response, std::iter::from_fn(move || http::read(body).map_err(Stop::from).transpose())))
    }

    /// For a request that outlasts a call. Sends it unless this object has one under `key`, and returns the response
    /// so far, with the end of its body, and whether that has ended. Its end causes another call.
    pub fn follow(&self, key: &str, request: &Request) -> Result<(Response, bool)> {
        Ok(http::follow(key, self, request)?)
    }

    /// Reads JSON. A 404 gives `None`.
    pub fn get<T: DeserializeOwned>(&self, path: &str) -> Result<Option<T>> {
        let response = self.send(&Request::new("GET", path))?;
        (response.status != 404).then(|| response.success()?.json()).transpose()
    }

    /// Sends JSON, and reads JSON.
    pub fn post<T: DeserializeOwned>(&self, path: &str, body: &Value) -> Result<T> {
        self.send(&Request::new("POST", path).json(body))?.success()?.json()
    }

    /// A 404 counts as success.
    pub fn delete(&self, path: &str) -> Result {
        let response = self.send(&Request::new("DELETE", path))?;
        if response.status == 404 { Ok(()) } else { response.success().map(drop) }
    }
}

impl Request {
    /// Pass what users wrote through [`encode`] before it goes into `path`.
    pub fn new(method: &str, path: impl Into<String>) -> Self {
        Self { method: method.into(), path: path.into(), headers: Vec::new(), body: Vec::new() }
    }

    /// Adds a header.
    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.headers.push((name.into(), value.into()));
        self
    }

    /// Sets the body, and its type.
    pub fn json(self, body: &Value) -> Self {
        Self { body: body.to_string().into(), ..self.header("content-type", "application/json") }
    }
}

impl Response {
    /// `name` is in lower case.
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(key, _)| key == name).map(|(_, value)| value.as_str())
    }

    /// The body as text.
    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.body).into_owned()
    }

    /// The body as JSON.
    pub fn json<T: DeserializeOwned>(&self) -> Result<T> {
        serde_json::from_slice(&self.body).map_err(|error| {
            let message =
                format!("the server's reply (status {}) is not the JSON that is expected: {error}", self.status);
            Stop::retry("UnexpectedReply", message)
        })
    }

    /// Fails unless the status is 2xx.
    pub fn success(self) -> Result<Self> {
        let reason = match self.status {
            200..300 => return Ok(self),
            401 | 403 => "LoginRefused",
            _ => "RequestRefused",
        };
        let start: String = self.text().trim().chars().take(500).collect();
        Err(Stop::retry(reason, format!("the server answered {}: {start}", self.status)))
    }
}
