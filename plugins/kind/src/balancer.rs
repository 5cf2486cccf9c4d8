//! HAProxy before a cluster's API servers. It finds them by name, so their addresses may change.

use crate::container::{self, Fleet};
use crate::network::{Network, Published};
use capw_sdk::http::Request;
use capw_sdk::{Result, setting};
use serde_json::{Value, json};

const CONFIG: &str = "/usr/local/etc/haproxy/haproxy.cfg";
/// A copy of the configuration, written once HAProxy has been told of it.
const LOADED: &str = "/capw-loaded.cfg";

pub fn name(cluster: &str) -> String {
    format!("{cluster}-external-load-balancer")
}

pub fn ensure(fleet: &mut Fleet, network: &Network, published: &Published, backends: &[String], port: u16) -> Result {
    let name = name(&fleet.cluster);
    let mut wanted = fleet.plain(&name, "external-load-balancer", &setting::<String>("balancerImage")?);
    container::publish(&mut wanted, "6443/tcp", published.mapping());
    let settings = json!([wanted["Image"], published.mapping()]);
    container::stamp(&mut wanted, &settings);
    if let Some(outdated) = fleet.get(&name).filter(|it| !it.is_made_from(&wanted)) {
        fleet.remove(&outdated)?;
    }
    let balancer = fleet.get(&name).map_or_else(|| fleet.create(network, &wanted), Ok)?;
    let (engine, id, config) = (fleet.engine, &balancer.id, config(backends, port));
    let loaded = engine.0.send(&Request::new("GET", format!("/containers/{id}/archive?path={LOADED}")))?;
    if !loaded.text().contains(&format!("{config}\0")) {
        engine.put(id, &[(CONFIG, &config)], 0o644)?;
        if balancer.is_running() {
            engine.post(&format!("/containers/{id}/kill?signal=HUP"), &Value::Null)?;
        }
        engine.put(id, &[(LOADED, &config)], 0o644)?;
    }
    fleet.start(&balancer).map(drop)
}

fn config(backends: &[String], port: u16) -> String {
    let servers: String = backends.iter().map(|name| format!("  server {name} {name}:{port}\n")).collect();
    format!(
        "global\n  maxconn 8192\n\
         resolvers engine\n  parse-resolv-conf\n  hold valid 1s\n\
         listen api\n  mode tcp\n  bind :6443\n\
         \x20 timeout connect 2s\n  timeout client 1h\n  timeout server 1h\n  timeout check 5s\n  option redispatch\n\
         \x20 option httpchk GET /healthz\n\
         \x20 default-server check check-ssl verify none inter 1s rise 1 on-marked-down shutdown-sessions \
         resolvers engine resolve-prefer ipv4 init-addr libc,none\n{servers}"
    )
}
