//! The syntax of a grant: `PERMISSION [in NAMESPACE,...]`.

use crate::text::{is_dns_label, is_dns_name};
use anyhow::{Context, Error, Result, bail, ensure};
use ipnet::IpNet;
use std::{net::IpAddr, str::FromStr};

const SCHEMES: [(&str, u16); 3] = [("ssh", 22), ("http", 80), ("https", 443)];
const POWERS: [&str; 4] = ["secret-values", "secret-transfer", "bootstrap-data", "workload-cluster"];

#[derive(Clone, Debug, PartialEq)]
pub struct Grant {
    pub(super) permission: Permission,
    /// Empty for all.
    namespaces: Vec<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Permission {
    /// One of `POWERS`, or `read:RESOURCE[.GROUP]`.
    Named(String),
    /// `unix://PATH` or `shared-secret:NAME`: power over a backend that tenants share.
    Shared(String),
    /// A Job's image. A `*` at its end stands for any ending.
    Image(String),
    Network {
        scheme: &'static str,
        hosts: Hosts,
        port: Option<u16>,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Hosts {
    Any,
    Name(String),
    /// With its leading dot.
    Domain(String),
    Network(IpNet),
}

impl Grant {
    pub(super) fn applies_in(&self, namespace: &str) -> bool {
        self.namespaces.is_empty() || self.namespaces.iter().any(|listed| listed == namespace)
    }

    /// What a plugin must ask for, to benefit from this grant.
    pub fn capability(&self) -> &str {
        match &self.permission {
            Permission::Named(name) => name,
            Permission::Image(_) => "jobs",
            Permission::Shared(_) | Permission::Network { scheme: "https", .. } => "http",
            Permission::Network { scheme, .. } => scheme,
        }
    }
}

impl FromStr for Grant {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        parse(text).with_context(|| format!("{text:?} is not a grant"))
    }
}

fn parse(text: &str) -> Result<Grant> {
    let words: Vec<&str> = text.split([' ', '\t', ',']).filter(|word| !word.is_empty()).collect();
    let (permission, namespaces) = match &words[..] {
        [permission] => (*permission, &[][..]),
        [permission, "in", namespaces @ ..] if !namespaces.is_empty() => (*permission, namespaces),
        _ => bail!("write one permission, and after it at most `in NAMESPACE,...`"),
    };
    ensure!(namespaces.iter().all(|name| is_dns_label(name)), "a namespace in it is not a valid name");

    let shared_secret = permission.strip_prefix("shared-secret:");
    let permission = if shared_secret.is_some() || permission.starts_with("unix:") {
        ensure!(
            shared_secret.map_or(permission.starts_with("unix:///"), is_dns_name),
            "write unix:///PATH or shared-secret:NAME"
        );
        ensure!(!namespaces.is_empty(), "it is power over a shared backend, so it must end in `in NAMESPACE,...`");
        Permission::Shared(permission.into())
    } else if let Some((scheme, place)) = permission.split_once("://") {
        parse_network(scheme, place.trim_end_matches('/'))?
    } else if let Some(image) = permission.strip_prefix("job:") {
        let stem = image.strip_suffix('*');
        ensure!(
            !image.is_empty() && stem.is_none_or(|stem| stem.ends_with(['/', ':']) && !stem.contains('*')),
            "write job:IMAGE, job:REPOSITORY:* or job:REGISTRY/*"
        );
        Permission::Image(image.into())
    } else if let Some(resource) = permission.strip_prefix("read:") {
        ensure!(is_dns_name(resource), "write read:RESOURCE[.GROUP], as in read:machines.cluster.x-k8s.io");
        ensure!(resource != "secrets", "Secrets are read with the grant secret-values");
        Permission::Named(permission.into())
    } else {
        ensure!(
            POWERS.contains(&permission),
            "there are ssh://HOST[:PORT], https://HOST[:PORT], unix:///PATH, shared-secret:NAME, job:IMAGE, read:RESOURCE, {}",
            POWERS.join(", ")
        );
        Permission::Named(permission.into())
    };
    Ok(Grant { permission, namespaces: namespaces.iter().map(|&name| name.into()).collect() })
}

fn parse_network(scheme: &str, place: &str) -> Result<Permission> {
    let &(scheme, default_port) =
        SCHEMES.iter().find(|(name, _)| *name == scheme).context("its scheme is not ssh, http, https or unix")?;
    let (host, port) = match place.strip_prefix('[') {
        Some(bracketed) => bracketed.split_once(']').context("its bracket is not closed")?,
        None => {
            ensure!(place.matches(':').count() < 2, "put an IPv6 address or network in brackets");
            place.split_at(place.find(':').unwrap_or(place.len()))
        }
    };
    let port = match port {
        "" => Some(default_port),
        ":*" => None,
        _ => Some(
            port.strip_prefix(':').and_then(|number| number.parse().ok()).context("its port is not a number or *")?,
        ),
    };
    let name = host.to_ascii_lowercase();
    let is_name = |name: &str| is_dns_name(name) && name.contains(|letter: char| letter.is_ascii_alphabetic());
    let hosts = if host == "*" {
        Hosts::Any
    } else if let Ok(address) = host.parse::<IpAddr>() {
        Hosts::Network(address.to_canonical().into())
    } else if let Ok(network) = host.parse::<IpNet>() {
        Hosts::Network(network.trunc())
    } else if name.strip_prefix("*.").is_some_and(is_name) {
        Hosts::Domain(name[1..].into())
    } else if is_name(&name) {
        Hosts::Name(name)
    } else {
        bail!("{host:?} is not an address, a CIDR, a name, *.DOMAIN or *")
    };
    Ok(Permission::Network { scheme, hosts, port })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_misspelt_grant_is_refused_with_its_fault() {
        for (text, fault) in [
            ("shh://10.0.0.1", "scheme"),
            ("ssh://10.0.0.300", "not an address"),
            ("ssh://10.0.0.0/33", "not an address"),
            ("ssh://root@host", "not an address"),
            ("ssh://fd00::1", "brackets"),
            ("ssh://host:70000", "port"),
            ("ssh://host in", "NAMESPACE"),
            ("ssh://a ssh://b", "one permission"),
            ("unix:///run/docker.sock", "NAMESPACE"),
            ("unix://docker.sock in a", "unix:///PATH"),
            ("shared-secret:lxd", "NAMESPACE"),
            ("secret-value", "secret-values"),
            ("read:secrets", "secret-values"),
        ] {
            let error = format!("{:#}", text.parse::<Grant>().unwrap_err());
            assert!(error.contains(text) && error.contains(fault), "{error}");
        }
    }

    #[test]
    fn spacing_case_and_a_default_port_do_not_matter() {
        assert_eq!(
            " ssh://Host.Example/  in a, b".parse::<Grant>().unwrap(),
            "ssh://host.example:22 in a,b".parse().unwrap()
        );
    }
}
