//! From a plugin's description of a server to a route: grants first, then its Secret's pin and credentials.

use super::dial::Dialler;
use super::origin::{Origin, Way};
use super::tls::{Identity, Trust};
use crate::capability::secrets::Secret;
use crate::capability::{Session, invalid};
use crate::interface::Failure;
use crate::interface::http::{self as wit, Credential, Server};
use base64::prelude::{BASE64_STANDARD, Engine};
use http::header::{AUTHORIZATION, HeaderMap, HeaderName, HeaderValue, PROXY_AUTHORIZATION};
use std::sync::Arc;

const PIN: &str = "server-fingerprint";
const IDENTITIES: [(&str, &str); 2] = [("tls.crt", "tls.key"), ("client-crt", "client-key")];

/// All that a connection depends on. Namespaces are tenants, so they never share one (G9).
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Route {
    pub namespace: String,
    pub way: Way,
    pub proxy_login: Option<HeaderValue>,
    pub trust: Trust,
    pub identity: Option<Identity>,
}

pub struct Destination {
    pub route: Route,
    /// What comes before each request's path.
    pub prefix: String,
    pub credentials: HeaderMap,
}

impl Session {
    pub(super) async fn destination(&mut self, server: &Server) -> Result<Destination, Failure> {
        self.admit_with("http")?;
        let (way, prefix) = Way::parse(&server.url, server.proxy.as_deref())?;
        self.allow_way(&way)?;
        let namespace = self.namespace().into();
        let mut route = Route { namespace, way, proxy_login: None, trust: Trust::Any, identity: None };
        let mut credentials = HeaderMap::new();

        let secret = match &server.secret {
            Some(name) => Some(self.secret(name).await?),
            None if server.credentials.is_empty() && !server.make_identity => None,
            None => return Err(invalid("credentials need a Secret")),
        };
        if let Some(secret) = &secret {
            if secret.way()?.is_some_and(|own| own != route.way) {
                let message = format!(
                    "Secret {} is for its own server and proxy, and not for this way to {}",
                    secret.name, route.way.server
                );
                return Err(Failure::lasting("Denied", message));
            }
            for credential in &server.credentials {
                let (name, value) = self.header(secret, credential)?;
                credentials.append(name, value);
            }
        }
        if route.way.server.is_tls() {
            // In a tunnel it would reach the server, and not the proxy.
            route.proxy_login = credentials.remove(PROXY_AUTHORIZATION);
            route.trust = self.trust(&route, server).await?;
            route.identity = self.identity(server).await?;
        }
        Ok(Destination { route, prefix, credentials })
    }

    fn allow_way(&self, way: &Way) -> Result<(), Failure> {
        let (policy, namespace) = (&self.context.policy, self.namespace());
        self.within_confinement(Some(way))?;
        match (way.server.place(), &way.proxy) {
            (None, None) => policy.allow_shared(namespace, &way.server.to_string()),
            (Some(place), None) => policy.allow_lookup(namespace, place),
            (Some(place), Some(proxy @ Origin::Network { tls: false, .. })) => {
                policy.allow_lookup(namespace, proxy.place().expect("it is no socket"))?;
                policy.allow_relayed(namespace, place)
            }
            (_, Some(_)) => Err(Failure::lasting("InvalidURL", "a proxy is http://HOST:PORT, and serves no socket")),
        }
    }

    fn header(&mut self, secret: &Secret, credential: &Credential) -> Result<(HeaderName, HeaderValue), Failure> {
        let (name, prefix, value) = match credential {
            Credential::Header(it) => (super::header_name(&it.name)?, &*it.prefix, secret.line(&it.key)?),
            Credential::Basic => {
                let password = secret.line("password")?;
                self.redactor.learn(password.as_bytes());
                (AUTHORIZATION, "Basic ", BASE64_STANDARD.encode(format!("{}:{password}", secret.line("username")?)))
            }
        };
        self.redactor.learn(value.as_bytes());
        let mut value = HeaderValue::try_from(format!("{prefix}{value}")).map_err(|_| {
            Failure::passing("SecretInvalid", format!("the value for {name} in Secret {} is not one line", secret.name))
        })?;
        value.set_sensitive(true);
        Ok((name, value))
    }

    async fn trust(&mut self, route: &Route, server: &Server) -> Result<Trust, Failure> {
        let Some(name) = &server.secret else {
            return match &server.trust {
                wit::Trust::SystemRoots => Ok(Trust::SystemRoots),
                wit::Trust::Authority(pem) => Ok(Trust::Authority(pem.clone())),
                wit::Trust::Fingerprint(given) => Trust::pinned(given, "the fingerprint that is given for it".into()),
                wit::Trust::FirstUse => Err(invalid("trust at first use needs a Secret, to keep the pin in")),
            };
        };
        // Storing a pin reads the Secret again, with whichever pin was stored first.
        loop {
            let secret = self.secret(name).await?;
            for key in [PIN, "server-crt"] {
                if let Some(given) = secret.text(key) {
                    return Trust::pinned(&given, format!("{key} in Secret {name}"));
                }
            }
            let fingerprint = match (secret.text("ca.crt"), &server.trust) {
                (Some(pem), _) => return Ok(Trust::Authority(pem)),
                (None, wit::Trust::Authority(pem)) => return Ok(Trust::Authority(pem.clone())),
                (None, wit::Trust::SystemRoots) => return Ok(Trust::SystemRoots),
                (None, wit::Trust::Fingerprint(given)) => Trust::pinned(given, format!("the token in Secret {name}"))?,
                (None, wit::Trust::FirstUse) => Trust::Any,
            };
            let dialler = Dialler::new(self.context.policy.clone(), Route { trust: fingerprint, ..route.clone() })?;
            let shown = dialler.connect().await?.fingerprint.unwrap_or_default();
            self.add_to_secret(&secret, &[(PIN, &shown)]).await?;
        }
    }

    async fn identity(&mut self, server: &Server) -> Result<Option<Identity>, Failure> {
        let Some(name) = &server.secret else { return Ok(None) };
        loop {
            let secret: Arc<Secret> = self.secret(name).await?;
            if let Some((certificate, key)) =
                IDENTITIES.iter().find(|it| secret.text(it.0).or(secret.text(it.1)).is_some())
            {
                let text = |key| secret.text(key).ok_or_else(|| secret.lacks(key));
                return Ok(Some(Identity { certificate: text(certificate)?, key: text(key)? }));
            }
            if !server.make_identity {
                return Ok(None);
            }
            let made =
                Identity::generate(&format!("capw {}", secret.id)).map_err(|error| invalid(error.to_string()))?;
            self.add_to_secret(&secret, &[(IDENTITIES[0].0, &made.certificate), (IDENTITIES[0].1, &made.key)]).await?;
        }
    }
}
