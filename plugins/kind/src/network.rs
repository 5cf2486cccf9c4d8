//! The network `kind`, which all clusters on an engine share, and where an API server is published.

use crate::engine::Engine;
use capw_sdk::json::text;
use capw_sdk::{Result, Stop, lock, random};
use serde_json::{Value, json};

pub struct Network {
    pub id: String,
    gateway: String,
}

/// An API server's port on the engine's machine.
pub struct Published {
    pub bind: String,
    /// What clients dial.
    pub host: String,
    pub port: u16,
}

impl Network {
    pub fn ensure(engine: &Engine) -> Result<Self> {
        if let Some(found) = Self::find(engine)? {
            return Ok(found);
        }
        // Older engines would make a second network of the same name.
        lock(&format!("network {}", engine.0.url))?;
        if Self::find(engine)?.is_none() {
            let bridge = engine.0.get::<Value>("/networks/bridge")?.unwrap_or_default();
            let mut wanted = json!({"Name": "kind", "Driver": "bridge", "CheckDuplicate": true});
            if let Some(mtu) = bridge["Options"].get("com.docker.network.driver.mtu") {
                wanted["Options"] = json!({"com.docker.network.driver.mtu": mtu});
            }
            let mut dual = wanted.clone();
            (dual["EnableIPv6"], dual["IPAM"]) =
                (true.into(), json!({"Config": [{"Subnet": "fc00:f853:ccd:e793::/64"}]}));
            // The engine's machine may have no IPv6.
            match engine.post("/networks/create", &dual) {
                Err(stop) if stop.reason == "EngineRefused" => drop(engine.post("/networks/create", &wanted)?),
                created => drop(created?),
            }
        }
        Self::find(engine)?
            .ok_or_else(|| Stop::retry("EngineRefused", "the network kind is gone as soon as it is made"))
    }

    /// The oldest, since a race between other programs can leave several.
    fn find(engine: &Engine) -> Result<Option<Self>> {
        let listed = engine.list("networks", "name", "kind")?;
        let found =
            listed.iter().filter(|it| it["Name"] == "kind").min_by_key(|it| (text(&it["Created"]), text(&it["Id"])));
        Ok(found.map(|found| {
            let ranges = found["IPAM"]["Config"].as_array().map_or(&[][..], Vec::as_slice);
            let range = ranges.iter().find(|range| text(&range["Subnet"]).contains('.')).unwrap_or(&Value::Null);
            // An engine may leave out a gateway that is the subnet's first address.
            let first =
                || text(&range["Subnet"]).split_once(".0/").map(|(start, _)| format!("{start}.1")).unwrap_or_default();
            Self { id: text(&found["Id"]).into(), gateway: range["Gateway"].as_str().map_or_else(first, Into::into) }
        }))
    }

    /// On a local engine the default is the network's gateway. Unlike loopback, that is reached from the nodes and from
    /// a management cluster in containers too, and unlike a container's address it outlives a restart.
    pub fn publish(&self, engine: &Engine, address: Option<&String>, port: u16) -> Published {
        let authority = engine.0.url.split('/').nth(2).unwrap_or_default();
        let remote = authority
            .rsplit_once(':')
            .filter(|(_, port)| !port.contains(']'))
            .map_or(authority, |it| it.0)
            .trim_matches(['[', ']']);
        let is_local = matches!(remote, "" | "localhost" | "::1") || remote.starts_with("127.");
        let (bind, host) = match address.map(String::as_str) {
            Some(given) if !matches!(given, "0.0.0.0" | "::") => (given, given),
            given if is_local => (given.unwrap_or(&self.gateway), &*self.gateway),
            given => (given.unwrap_or(if remote.contains(':') { "::" } else { "0.0.0.0" }), remote),
        };
        Published { bind: bind.into(), host: host.into(), port }
    }
}

/// Below the ranges of NodePorts and of outgoing connections. The engine's own choice would change at a restart.
pub fn any_port() -> u16 {
    20_000 + (random() % 6000) as u16
}

impl Published {
    pub fn mapping(&self) -> Value {
        json!({"HostIp": self.bind, "HostPort": self.port.to_string()})
    }
}
