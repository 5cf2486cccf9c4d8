//! The network that a cluster's instances are on.

use crate::server::Lxd;
use capw_sdk::http::encode;
use capw_sdk::json::{items, text};
use capw_sdk::{Result, Stop};
use serde_json::Value;
use std::net::{IpAddr, SocketAddr};

pub struct Network {
    pub name: String,
    described: Value,
}

pub struct Subnet {
    pub gateway: IpAddr,
    prefix: u32,
}

impl Network {
    pub fn find(lxd: &Lxd, given: Option<&str>) -> Result<Self> {
        let unknown =
            |problem: String| Stop::retry("NetworkUnknown", format!("{problem}: set network in the LXDCluster"));
        let name = match given {
            Some(name) => name.into(),
            None => {
                let profile = lxd.get("/profiles/default")?.unwrap_or_default();
                let mut nics =
                    profile["devices"].as_object().into_iter().flatten().filter(|(_, it)| it["type"] == "nic");
                let name = nics.find_map(|(_, nic)| nic["network"].as_str().or(nic["parent"].as_str()));
                name.ok_or_else(|| unknown("the project is missing, or its default profile has no network".into()))?
                    .to_owned()
            }
        };
        let described = lxd.get(&format!("/networks/{}", encode(&name)))?;
        Ok(Self { described: described.ok_or_else(|| unknown(format!("the server has no network {name}")))?, name })
    }

    /// Whether each member of a clustered server has a network of its own under this name.
    pub fn is_per_member(&self) -> bool {
        self.described["managed"] == true
            && self.described["type"] == "bridge"
            && self.described["config"]["bridge.mode"] != "fan"
    }

    /// Only the networks that can have forwards have one.
    pub fn subnet(&self) -> Option<Subnet> {
        ["ipv4.address", "ipv6.address"].iter().find_map(|key| {
            let (gateway, prefix) = text(&self.described["config"][key]).split_once('/')?;
            Some(Subnet { gateway: gateway.parse().ok()?, prefix: prefix.parse().ok()? })
        })
    }

    /// The server's own address, which whoever reaches its API is likely to reach too.
    pub fn listen_address(&self, url: &str, server: &Value) -> Option<IpAddr> {
        let subnet = self.subnet().filter(|_| self.is_per_member())?;
        let own = items(&server["environment"]["addresses"]).filter_map(|it| text(it).parse::<SocketAddr>().ok());
        let own: Vec<_> = own.filter(|it| it.is_ipv4() == subnet.gateway.is_ipv4() && !it.ip().is_loopback()).collect();
        let dialled = own.iter().find(|it| url.contains(&format!("//{it}")));
        let outer = || own.iter().find(|it| !subnet.contains(it.ip()));
        Some(dialled.or_else(outer).map_or(subnet.gateway, SocketAddr::ip))
    }
}

impl Subnet {
    pub fn contains(&self, address: IpAddr) -> bool {
        self.prefix
            <= match (self.gateway, address) {
                (IpAddr::V4(one), IpAddr::V4(other)) => (one.to_bits() ^ other.to_bits()).leading_zeros(),
                (IpAddr::V6(one), IpAddr::V6(other)) => (one.to_bits() ^ other.to_bits()).leading_zeros(),
                _ => return false,
            }
    }
}
