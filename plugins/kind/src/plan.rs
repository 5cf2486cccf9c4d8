//! The nodes that a KindControlPlane's spec asks for.

use crate::config::{self, Config, Family, Role};
use crate::container::{self, Fleet};
use crate::control_plane::KindControlPlane;
use crate::image;
use crate::network::Published;
use capw_sdk::{ControlPlane, Result};
use serde_json::{Value, json};

/// One node as it is wanted.
pub struct Planned {
    pub name: String,
    pub node: config::Node,
    pub container: Value,
}

/// Control planes come first.
pub fn plan(
    spec: &KindControlPlane,
    config: &Config,
    facts: &ControlPlane,
    fleet: &Fleet,
    published: &Published,
) -> Result<Vec<Planned>> {
    let mut plan = Vec::new();
    let shared = json!(Config { nodes: Vec::new(), ..config.clone() });
    for (role, word, count) in
        [(Role::ControlPlane, "control-plane", spec.control_planes), (Role::Worker, "worker", spec.workers)]
    {
        let mut nodes: Vec<_> = config.nodes.iter().filter(|node| node.role == role).cloned().collect();
        let more = config::Node { role, extra_port_mappings: Vec::new(), ..nodes.last().cloned().unwrap_or_default() };
        nodes.resize(count.unwrap_or(nodes.len().max((role == Role::ControlPlane).into())), more);
        let is_alone = nodes.len() == 1;
        for (index, node) in nodes.into_iter().enumerate() {
            let name =
                format!("{}-{word}{}", fleet.cluster, if index == 0 { String::new() } else { (index + 1).to_string() });
            let image = image::for_node(node.image.as_ref().or(spec.image.as_ref()), facts.version.as_ref())?;
            let mut container = fleet.node(&name, role == Role::ControlPlane, &image, &node.extra_mounts);
            if role == Role::ControlPlane && is_alone {
                container::publish(&mut container, "6443/tcp", published.mapping());
            }
            connect(&mut container, &node, &config.networking);
            // Not the plugin's own settings: an operator's change to those must not outdate running clusters.
            let port = (role == Role::ControlPlane).then_some((is_alone, published.port));
            container::stamp(&mut container, &json!([node, shared, spec.image, facts.version, port]));
            plan.push(Planned { name, node, container });
        }
    }
    Ok(plan)
}

fn connect(container: &mut Value, node: &config::Node, networking: &config::Networking) {
    for port in &node.extra_port_mappings {
        let protocol = port.protocol.as_deref().unwrap_or("tcp").to_lowercase();
        let any = if networking.ip_family == Family::Ipv6 { "::" } else { "0.0.0.0" };
        let outer = port.host_port.filter(|port| *port > 0).map(|port| port.to_string()).unwrap_or_default();
        let mapping = json!({"HostIp": port.listen_address.as_deref().unwrap_or(any), "HostPort": outer});
        container::publish(container, &format!("{}/{protocol}", port.container_port), mapping);
    }
    if networking.ip_family != Family::Ipv4 {
        container["HostConfig"]["Sysctls"] =
            json!({"net.ipv6.conf.all.disable_ipv6": "0", "net.ipv6.conf.all.forwarding": "1"});
    }
    if let (Some(domains), Some(variables)) = (&networking.dns_search, container["Env"].as_array_mut()) {
        variables.push(format!("KIND_DNS_SEARCH={}", domains.join(" ")).into());
    }
}
