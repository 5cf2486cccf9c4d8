//! Clusters whose nodes are containers, as kind makes them, through the engine's API alone.
//!
//! A KindControlPlane is a whole cluster. A KindMachine is one node under another control plane, behind the
//! balancer that its KindCluster then makes. Both carry kind's labels, so the kind program sees them.

mod balancer;
mod cluster;
mod config;
mod container;
mod control_plane;
mod converge;
mod engine;
mod image;
mod import;
mod kubeadm;
mod machine;
mod network;
mod node;
mod patch;
mod plan;
mod setup;

capw_sdk::plugin! {
    name: "kind",
    capabilities: ["http", "bootstrap-data"],
    settings: [
        "secret" => "A Secret in the plugin namespace that names an engine, for clusters that name none of their own.",
        "server" = "unix:///var/run/docker.sock" => "With no such Secret, the engine's socket.",
        "image" = "kindest/node:{version}" => "The nodes' image, unless an object names one.",
        "balancerImage" = "kindest/haproxy:v20230606-42a2262b" => "HAProxy, reading /usr/local/etc/haproxy/haproxy.cfg.",
        "checkSeconds" = "30" => "How often each container is checked.",
    ],
    kinds: [cluster::KindCluster, control_plane::KindControlPlane, machine::KindMachine],
}

capw_sdk::importer!(import::convert);
