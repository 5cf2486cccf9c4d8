//! Where a server is, from the URL that a user wrote.

use crate::capability::policy::Place;
use crate::interface::Failure;
use crate::text::host_and_port;
use http::Uri;
use std::fmt;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Origin {
    Socket(String),
    Network { tls: bool, host: String, port: u16 },
}

/// A proxy sees, or can stand in for, all that goes through it, so it is as much a credential's destination as the server.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Way {
    pub server: Origin,
    pub proxy: Option<Origin>,
}

impl Way {
    /// Also returns the path that comes before each request's own.
    pub fn parse(url: &str, proxy: Option<&str>) -> Result<(Self, String), Failure> {
        let (server, prefix) = Origin::parse(url)?;
        Ok((Self { server, proxy: proxy.map(Origin::parse).transpose()?.map(|(proxy, _)| proxy) }, prefix))
    }
}

impl Origin {
    fn parse(url: &str) -> Result<(Self, String), Failure> {
        let url = url.trim();
        let refuse = |problem: &str| Failure::lasting("InvalidURL", format!("the URL {url:?} {problem}"));
        if let Some(path) = url.strip_prefix("unix://") {
            return if path.starts_with('/') {
                Ok((Self::Socket(path.into()), String::new()))
            } else {
                Err(refuse("must be like unix:///run/name.sock"))
            };
        }
        if url.contains('@') {
            return Err(Failure::lasting("InvalidURL", "a URL may not hold a login: put that in the Secret"));
        }
        let malformed = || refuse("must be like https://HOST[:PORT]");
        let uri: Uri = url.parse().map_err(|_| malformed())?;
        let tls = match uri.scheme_str() {
            Some("https") => true,
            Some("http") => false,
            _ => return Err(malformed()),
        };
        let authority = uri.authority().filter(|it| !it.host().is_empty() && uri.query().is_none());
        let authority = authority.ok_or_else(malformed)?;
        let port = match &authority.as_str()[authority.host().len()..] {
            "" if tls => 443,
            "" => 80,
            _ => authority.port_u16().ok_or_else(malformed)?,
        };
        let host = authority.host().trim_matches(['[', ']']).to_ascii_lowercase();
        Ok((Self::Network { tls, host, port }, uri.path().trim_end_matches('/').into()))
    }

    pub fn place(&self) -> Option<Place<'_>> {
        let Self::Network { tls, host, port } = self else { return None };
        Some(Place { scheme: if *tls { "https" } else { "http" }, host, port: *port })
    }

    pub fn is_tls(&self) -> bool {
        matches!(self, Self::Network { tls: true, .. })
    }

    /// What a request's URI begins with.
    pub fn base(&self) -> String {
        if self.place().is_some() { self.to_string() } else { "http://localhost".into() }
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Socket(path) => write!(formatter, "unix://{path}"),
            Self::Network { tls, host, port } => {
                write!(formatter, "http{}://{}", if *tls { "s" } else { "" }, host_and_port(host, *port))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn f28_a_url_reads_the_same_however_it_is_typed() {
        for (typed, origin, prefix) in [
            (" HTTPS://Cloud.Example/api2/json/\n", "https://cloud.example:443", "/api2/json"),
            ("http://[fd00::1]:8080", "http://[fd00::1]:8080", ""),
            ("unix:///run/a.sock", "unix:///run/a.sock", ""),
        ] {
            let parsed = Origin::parse(typed).unwrap();
            assert_eq!((&*parsed.0.to_string(), &*parsed.1), (origin, prefix));
        }
    }

    #[test]
    fn a_bad_url_is_refused_and_a_login_in_one_is_not_repeated() {
        for url in ["", "10.0.0.1:8443", "ftp://a", "https://a:99999", "https://a?b", "unix://a", "https://u:hunter2@a"]
        {
            let failure = Origin::parse(url).unwrap_err();
            assert!(failure.reason == "InvalidURL" && !failure.message.contains("hunter2"), "{url}");
        }
    }
}
