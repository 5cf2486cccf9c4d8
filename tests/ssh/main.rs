//! The ssh plugin on real hosts with systemd, sudo and kubeadm, inside the lab.

mod cloud_config;
mod clusters;
mod logins;

use capw_tests::*;

const HOST: &str = "SSHHost";
const MACHINE: &str = "SSHMachine";

trait Inventory {
    /// Puts it in the inventory. `spec` is laid over a login as `lab` with the lab's key.
    fn enrol(&self, world: &World, role: &str, spec: Value);
    fn is(&self, world: &World, state: &str);
}

impl Inventory for Host {
    fn enrol(&self, world: &World, role: &str, spec: Value) {
        let mut whole = json!({"address": self.address(), "user": "lab", "secretRef": {"name": "key"}});
        whole.as_object_mut().unwrap().extend(spec.as_object().unwrap().clone());
        world.create(HOST, &self.name(), json!({"metadata": {"labels": {"role": role}}, "spec": whole}));
    }

    #[track_caller]
    fn is(&self, world: &World, state: &str) {
        world.until(HOST, &self.name(), |it| it["status"]["state"] == state);
    }
}

fn with_plugin() -> World {
    let options = ["--grant", "ssh://10.79.0.0/24", "--grant", "ssh://[fd79::/64]", "--set", "checkSeconds=5"];
    let world = World::bundled("ssh", HOST, &options);
    world.lab_key();
    world
}

/// With a Cluster `c` whose machines run whatever data they are given.
fn with_cluster() -> World {
    let world = with_plugin();
    world.cluster("SSHCluster", json!({"controlPlaneEndpoint": {"host": "10.79.0.1", "port": 6443}}));
    world
}

#[test]
fn it_conforms_on_a_real_host() {
    if is_full() {
        let host = Host::boot();
        let key = std::fs::read_to_string(Plane::lab_dir().join("../id")).unwrap();
        let spec = json!({"address": host.address(), "secretRef": {"name": "key"}, "cleanupCommands": ["rm -f /ran"]});
        let objects = json!([
            {"kind": "Secret", "metadata": {"name": "key"}, "stringData": {"ssh-privatekey": key}},
            {"kind": HOST, "metadata": {"name": "a"}, "spec": spec},
            {"kind": "SSHCluster", "metadata": {"name": "a"}, "spec": {"controlPlaneEndpoint": {"host": "a", "port": 6443}}},
            {"kind": MACHINE, "metadata": {"name": "a"}},
        ]);
        let data = "#cloud-config\nruncmd: ['echo bootstrap ran >>/ran']\n";
        let inventory = "cat /ran /var/lib/capw/owner 2>/dev/null || :; ls /var/lib/capw/runs 2>/dev/null || :";
        conforms(
            "ssh",
            &host,
            inventory,
            json!({"grants": ["ssh://10.79.0.0/24"], "objects": objects, "bootstrapData": data}),
        );
    }
}
