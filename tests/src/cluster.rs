//! Clusters and Machines, for Cluster API's own controllers to take up.

use crate::{Api, Run, World, checkout, condition, within};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use std::time::Duration;

/// A real cluster takes minutes on a small machine.
const CLUSTER_PATIENCE: Duration = Duration::from_secs(900);

fn reference(kind: &str, name: &str) -> Value {
    json!({"apiGroup": "infrastructure.cluster.x-k8s.io", "kind": kind, "name": name})
}

impl World {
    /// Cluster `c`, with no control plane provider, and its infrastructure object `c`.
    pub fn cluster(&self, kind: &str, spec: Value) {
        self.create(kind, "c", json!({"spec": spec}));
        self.adopt_cluster(kind, json!({}));
    }

    pub fn adopt_cluster(&self, kind: &str, mut spec: Value) {
        spec["infrastructureRef"] = reference(kind, "c");
        self.create("Cluster", "c", json!({"spec": spec}));
    }

    /// A Machine of Cluster `c`. Its infrastructure object and its bootstrap Secret have its name.
    pub fn machine(&self, kind: &str, name: &str, spec: Value, bootstrap_data: &str) {
        self.cluster_secret(name, json!({"value": bootstrap_data}));
        self.create(kind, name, json!({"spec": spec}));
        self.adopt_machine(kind, name, json!({}));
    }

    pub fn adopt_machine(&self, kind: &str, name: &str, mut spec: Value) {
        (spec["clusterName"], spec["infrastructureRef"]) = ("c".into(), reference(kind, name));
        if spec.get("bootstrap").is_none() {
            spec["bootstrap"] = json!({"dataSecretName": name});
        }
        self.create("Machine", name, json!({"spec": spec}));
    }

    /// A Secret as Cluster API makes them for Cluster `c`.
    pub fn cluster_secret(&self, name: &str, values: Value) {
        let metadata = json!({"labels": {"cluster.x-k8s.io/cluster-name": "c"}});
        self.create(
            "Secret",
            name,
            json!({"metadata": metadata, "type": "cluster.x-k8s.io/secret", "stringData": values}),
        );
    }

    pub fn secret_value(&self, name: &str, key: &str) -> String {
        let secret = self.until("Secret", name, |secret| !secret.is_null());
        String::from_utf8(BASE64_STANDARD.decode(secret["data"][key].as_str().unwrap()).unwrap()).unwrap()
    }

    /// One of the shipped templates through `clusterctl generate cluster`, with one control plane and one worker.
    pub fn generate(&self, name: &str, flavor: &str, variables: &[(&str, &str)]) -> String {
        let mut generate = self.clusterctl(&format!("generate cluster {name} --worker-machine-count 1"));
        generate.arg("--from").arg(checkout().join(format!("deploy/templates/cluster-template-{flavor}.yaml")));
        generate.env("KUBERNETES_VERSION", "v1.34.3").envs(variables.iter().copied()).text()
    }

    /// Waits for exactly `count` Machines, all Ready, and then for as many Ready Nodes, whose cluster it returns.
    #[track_caller]
    pub fn settled(&self, cluster: &str, count: usize) -> Api {
        self.machines_until(|machines| machines.len() == count);
        let workload = self.workload(cluster);
        nodes_ready(&workload, count);
        workload
    }

    /// Waits for all Machines to be Ready, and for `holds`.
    #[track_caller]
    pub fn machines_until(&self, holds: impl Fn(&[Value]) -> bool) -> Vec<Value> {
        within(CLUSTER_PATIENCE, || {
            let machines = self.list("Machine");
            let failed = machines
                .iter()
                .map(|it| condition(it, "InfrastructureReady"))
                .find(|it| it["reason"] == "BootstrapFailed");
            assert!(failed.is_none(), "{failed:?}");
            if machines.iter().all(is_ready) && holds(&machines) { Ok(machines) } else { Err(machines.len()) }
        })
    }

    /// The cluster's own API server, through its kubeconfig as it is.
    pub fn workload(&self, cluster: &str) -> Api {
        let file = self.dir.join(format!("{cluster}.kubeconfig"));
        std::fs::write(&file, self.secret_value(&format!("{cluster}-kubeconfig"), "value")).unwrap();
        Api::new(&file)
    }

    /// Waits for exactly `count` Ready Nodes.
    #[track_caller]
    pub fn nodes_ready(&self, cluster: &str, count: usize) {
        nodes_ready(&self.workload(cluster), count);
    }

    #[track_caller]
    pub fn delete_cluster(&self, name: &str) {
        self.delete("Cluster", name);
        within(CLUSTER_PATIENCE, || self.get("Cluster", name).is_null().then_some(()).ok_or("the Cluster is there"));
    }
}

fn is_ready(object: &Value) -> bool {
    condition(object, "Ready")["status"] == "True"
}

#[track_caller]
fn nodes_ready(workload: &Api, count: usize) {
    within(CLUSTER_PATIENCE, || {
        let list = workload.send(http::Method::GET, "/api/v1/nodes", None).map_err(|error| error.message)?;
        let nodes = list["items"].as_array().unwrap();
        (nodes.len() == count && nodes.iter().all(is_ready)).then_some(()).ok_or(format!("{} Nodes", nodes.len()))
    });
}
