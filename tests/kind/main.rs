//! The kind plugin on real engines, inside the lab.

mod clusters;
mod faults;

use capw_tests::*;

const CLUSTER: &str = "KindCluster";
const CONTROL_PLANE: &str = "KindControlPlane";
const MACHINE: &str = "KindMachine";
const COMMANDS: &str = "#cloud-config\nruncmd: ['echo once >>/ran']\n";

#[test]
fn it_conforms_on_the_real_engine() {
    if is_full() {
        let docker = Docker::start("docker", "plain");
        let login = docker.listen();
        let objects = json!([
            {"kind": "Secret", "metadata": {"name": "engine"}, "stringData": login},
            {"kind": CLUSTER, "metadata": {"name": "a"}, "spec": {"secretRef": {"name": "engine"}}},
            {"kind": MACHINE, "metadata": {"name": "a", "labels": {"cluster.x-k8s.io/control-plane": ""}}, "spec": {"image": "lab/plain"}},
        ]);
        let grants = json!([login["server"], "bootstrap-data"]);
        conforms(
            "kind",
            &docker.host,
            "docker ps -aq; docker volume ls -q",
            json!({"grants": grants, "objects": objects}),
        );
    }
}
