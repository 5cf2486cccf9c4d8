//! A control plane endpoint with no balancer outside: a virtual IP, or a name that each node serves for itself.

use crate::cluster::SshCluster;
use crate::host::{SshHost, target};
use crate::survey::Survey;
use capw_sdk::{Machine, Object, Result, Stop};
use std::net::IpAddr;

pub fn package(cluster: &SshCluster, machine: &Machine) -> Option<&'static str> {
    match machine.control_plane {
        true => cluster.virtual_ip.as_ref().map(|_| "keepalived"),
        false => cluster.node_proxy.as_ref().map(|_| "haproxy"),
    }
}

pub fn converge(
    host: &Object<SshHost>,
    survey: &Survey,
    machine: &Machine,
    cluster: &Object<SshCluster>,
    has_joined: bool,
) -> Result {
    let (Some(endpoint), servers) = (&machine.cluster.endpoint, &cluster.status.api_servers) else { return Ok(()) };
    let port = machine.cluster.api_server_port.unwrap_or(6443).to_string();
    let words = match (&cluster.spec.virtual_ip, &cluster.spec.node_proxy) {
        (Some(vip), _) if machine.control_plane => {
            let address: IpAddr = endpoint.host.parse().map_err(|_| {
                Stop::failed("InvalidObject", "with virtualIP, the host of controlPlaneEndpoint must be an IP address")
            })?;
            let last = match address {
                IpAddr::V4(it) => it.octets()[3],
                IpAddr::V6(it) => it.octets()[15],
            };
            // A member that is leaving hands the address on before its etcd goes.
            let priority = if machine.deleting { "75" } else { "100" };
            let (router, interface) =
                (vip.router_id.unwrap_or(last.max(1)).to_string(), vip.interface.as_deref().unwrap_or("-"));
            ["vip", &port, &address.to_string(), interface, &router, priority].join(" ")
        }
        // The API server has the port, so a control plane has no proxy: it joins through another, and then uses its own.
        (_, Some(proxy)) if machine.control_plane && (has_joined || !machine.cluster.control_plane_initialized) => {
            ["name", &port, &proxy.name, "127.0.0.1"].join(" ")
        }
        (_, Some(_)) if servers.is_empty() && survey.endpoint.is_empty() => {
            return Err(Stop::waiting("WaitingForControlPlane", "no control plane machine serves yet"));
        }
        (_, Some(proxy)) if !servers.is_empty() => match machine.control_plane {
            true => ["name", &port, &proxy.name, &servers[0]].join(" "),
            false => ["proxy", &port, &proxy.name, &servers.join(" ")].join(" "),
        },
        _ => return Ok(()),
    };
    if !words.chars().all(|letter| letter.is_ascii_alphanumeric() || " .:-_".contains(letter)) {
        return Err(Stop::failed("InvalidObject", format!("the endpoint has more than names and addresses: {words}")));
    }
    if words != survey.endpoint {
        target(host).run(include_str!("endpoint.sh"), &words.split(' ').collect::<Vec<_>>())?;
    }
    Ok(())
}
