//! The control plane's endpoint: one port of a network forward, which clusters share with each other.

use crate::server::Lxd;
use capw_sdk::http::{Request, encode};
use capw_sdk::json::{items, text};
use capw_sdk::{Result, Stop, lock};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use std::net::IpAddr;

/// Below the ranges of NodePorts and of outgoing connections.
const PORTS: std::ops::Range<u16> = 26443..27443;
/// On a forward that was made for these ports, and goes with the last of them.
const MADE_BY_US: &str = "Kubernetes API servers, managed by capw";

#[derive(Clone, Deserialize, Serialize)]
pub struct Forward {
    pub network: String,
    pub address: IpAddr,
}

/// A forward as it was read, with no other call changing it meanwhile.
pub struct Opened<'a> {
    lxd: &'a Lxd,
    forward: &'a Forward,
    member: Option<&'a str>,
    mark: &'a str,
    found: Option<(Value, String)>,
}

impl Forward {
    pub fn open<'a>(&'a self, lxd: &'a Lxd, member: Option<&'a str>, mark: &'a str) -> Result<Opened<'a>> {
        lock(&format!("forward {}", self.address))?;
        let opened = Opened { lxd, forward: self, member, mark, found: None };
        Ok(Opened { found: lxd.read(&opened.request("GET"))?, ..opened })
    }
}

impl Opened<'_> {
    fn request(&self, method: &str) -> Request {
        let one = if method == "POST" { String::new() } else { format!("/{}", self.forward.address) };
        self.lxd.request(method, &format!("/networks/{}/forwards{one}", encode(&self.forward.network)), self.member)
    }

    fn ports(&self, ours: bool) -> impl Iterator<Item = &Value> {
        self.found
            .iter()
            .flat_map(|(it, _)| items(&it["ports"]))
            .filter(move |it| (it["description"] == self.mark) == ours)
    }

    pub fn target(&self) -> Option<IpAddr> {
        text(&self.ports(true).next()?["target_address"]).parse().ok()
    }

    /// Returns the port that it listens on, which is `wanted` if that is given.
    pub fn point(&self, wanted: Option<u16>, target: IpAddr, target_port: u16) -> Result<u16> {
        let ours = self.ports(true).next();
        let is_free = |port: &u16| !self.ports(false).any(|it| covers(text(&it["listen_port"]), *port));
        let port = wanted
            .or(ours.and_then(|it| text(&it["listen_port"]).parse().ok()))
            .or_else(|| PORTS.clone().find(is_free));
        let port = port.filter(is_free).ok_or_else(|| {
            Stop::retry(
                "PortTaken",
                format!("the forward on {} uses the port for something else: free it", self.forward.address),
            )
        })?;
        let entry = json!({
            "description": self.mark, "protocol": "tcp", "listen_port": port.to_string(),
            "target_address": target, "target_port": target_port.to_string(),
        });
        if !ours.is_some_and(|ours| {
            ["listen_port", "target_address", "target_port"].iter().all(|key| ours[key] == entry[key])
        }) {
            self.store(self.ports(false).chain([&entry]).collect())?;
        }
        Ok(port)
    }

    pub fn remove(&self) -> Result {
        let others: Vec<_> = self.ports(false).collect();
        match &self.found {
            _ if self.ports(true).next().is_none() => Ok(()),
            Some((it, _)) if others.is_empty() && it["description"] == MADE_BY_US => {
                self.lxd.change(&self.request("DELETE"))
            }
            _ => self.store(others),
        }
    }

    fn store(&self, ports: Vec<&Value>) -> Result {
        self.lxd.change(&match &self.found {
            Some((it, tag)) => {
                let body = json!({"description": it["description"], "config": it["config"], "ports": ports});
                self.request("PUT").header("if-match", tag).json(&body)
            }
            None => self
                .request("POST")
                .json(&json!({"listen_address": self.forward.address, "description": MADE_BY_US, "ports": ports})),
        })
    }
}

/// `ports` is like `80,8000-8080`.
fn covers(ports: &str, port: u16) -> bool {
    ports.split(',').any(|range| {
        let mut ends = range.split('-').filter_map(|end| end.trim().parse::<u16>().ok());
        ends.next().is_some_and(|first| (first..=ends.next().unwrap_or(first)).contains(&port))
    })
}
