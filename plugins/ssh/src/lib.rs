//! Cluster API machines on existing hosts.
//!
//! ```text
//! SSHMachine --claims--> SSHHost --marks--> the host itself
//! ```
//!
//! A claim is the SSHHost's state, taken by compare-and-swap. It names the mark, a file on the host
//! without which nothing there is changed. A deleted machine only releases its claim: the SSHHost
//! cleans up, and drops the claim once that has succeeded.

mod claim;
mod cleanup;
mod cluster;
mod endpoint;
mod etcd;
mod host;
mod kubekey;
mod machine;
mod node;
mod pool;
mod prepare;
mod range;
mod survey;

capw_sdk::plugin! {
    name: "ssh",
    capabilities: ["ssh"],
    settings: [
        "checkSeconds" = "60" => "How often each host is checked.",
        "cleanupTimeoutSeconds" = "180" => "How long a machine's deletion waits for its host to be cleaned.",
    ],
    kinds: [host::SshHost, pool::SshHostPool, cluster::SshCluster, machine::SshMachine],
}

capw_sdk::importer!(kubekey::convert);
