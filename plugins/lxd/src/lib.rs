//! Cluster API machines as LXD or Incus instances.
//!
//! An LXDCluster makes a profile for kubeadm, and one port of a network forward as its endpoint. It keeps
//! that port pointed at a control plane machine, going by what the LXDMachines report.

mod boot;
mod cluster;
mod enrol;
mod forward;
mod launch;
mod machine;
mod network;
mod profile;
mod server;

capw_sdk::plugin! {
    name: "lxd",
    capabilities: ["http", "bootstrap-data", "secret-values"],
    settings: [
        "secret" => "A Secret in the plugin namespace, for clusters that name none of their own.",
        "server" => "With no such Secret, a server that needs no login, such as unix:///var/lib/lxd/unix.socket.",
        "project" => "The project on that default server. {namespace} stands for the cluster's.",
        "checkSeconds" = "30" => "How often each instance is checked.",
        "bootstrapTimeoutSeconds" = "1800" => "How long cloud-init may take.",
        "kernelModules" = "overlay,br_netfilter,nf_nat,nf_conntrack,ip_tables,ip6_tables" => "What the server loads for containers.",
    ],
    kinds: [cluster::LxdCluster, machine::LxdMachine],
}
