//! Clusters under an AnsibleControlPlane.

use crate::{Host, Value, World, condition, json, within};
use std::time::Duration;

pub const CONTROL_PLANE: &str = "AnsibleControlPlane";
pub const IMAGE: &str = "registry.lab/ansible:lab";
pub const GRANTS: [&str; 8] = [
    "--grant",
    "ssh://10.0.0.0/8",
    "--grant",
    "secret-transfer",
    "--grant",
    "job:registry.lab/ansible:*",
    "--set",
    "backoffSeconds=1",
];

/// It installs nothing. Each step adds what it was given to /steps on each host, and waits while the first has /hold.
const NOTING: &str = r#"
- name: Note
  hosts: all
  gather_facts: false
  ignore_unreachable: "{{ step == 'reset' or not capw_reachable }}"
  tasks:
    - name: Check
      when: refuse is defined and step == 'create'
      ansible.builtin.assert: {that: "false", fail_msg: "told to refuse"}
    - {name: Stumble, ansible.builtin.fail: {}, loop: [1, 2], ignore_errors: true}
    - name: Write it down
      ansible.builtin.shell: printf '%s\n' "$SEEN" >>/steps; while [ -e /hold ]; do sleep 0.2; done
      environment:
        SEEN: >-
          {{ {'step': step, 'targets': capw_targets, 'masters': groups.masters, 'groups': group_names, 'ip': ip, 'token': capw_token,
              'version': capw_version, 'reachable': capw_reachable, 'domain': capw_dns_domain, 'own': own | default(none)} | to_json }}
    - name: Do as told
      ansible.builtin.shell: '[ ! -e /fail ] || { echo "out of luck with {{ capw_token }}" >&2; exit 3; }'
"#;

fn reference(group: &str, kind: &str, name: &str) -> Value {
    json!({"apiGroup": format!("{group}.cluster.x-k8s.io"), "kind": kind, "name": name})
}

impl World {
    /// The profile `noting`. Its kubeconfig is for nobody.
    pub fn noting_profile(&self) {
        let steps = ["create", "addControlPlane", "addWorkers", "promote", "remove", "upgrade", "reset"];
        let steps: Value =
            steps.iter().map(|it| (*it, json!([{"playbook": "note.yml", "vars": {"step": it}}]))).collect();
        let spec = json!({
            "image": IMAGE, "files": {"note.yml": NOTING}, "steps": steps, "kubeconfig": "/kubeconfig",
            "groups": {"controlPlane": ["masters"], "worker": ["nodes"]}, "hostVars": {"ip": "{{ capw_address }}"},
        });
        self.create("AnsibleProfile", "noting", json!({"spec": spec}));
    }

    /// Boots a host for the profile `noting`, and lists it.
    pub fn noting_host(&self, labels: Value) -> Host {
        let host = Host::boot();
        let kubeconfig = json!({
            "apiVersion": "v1", "kind": "Config", "current-context": "a", "contexts": [{"name": "a", "context": {"cluster": "a", "user": "a"}}],
            "clusters": [{"name": "a", "cluster": {"server": "https://127.0.0.1:6443"}}], "users": [{"name": "a", "user": {"token": "a"}}],
        });
        host.sh(&format!("systemctl stop containerd; echo '{kubeconfig}' >/kubeconfig"));
        let mut spec = host.access();
        spec["cleanupCommands"] = json!(["true"]);
        self.create("SSHHost", &host.name(), json!({"metadata": {"labels": labels}, "spec": spec}));
        host
    }

    /// On the objects `name` of the kinds `{provider}Cluster` and `{provider}MachineTemplate`, which are the caller's to make.
    pub fn ansible_cluster(&self, name: &str, provider: &str, mut spec: Value, workers: usize) {
        let template = reference("infrastructure", &format!("{provider}MachineTemplate"), name);
        spec["machineTemplate"]["spec"] =
            json!({"infrastructureRef": template, "deletion": {"nodeDeletionTimeoutSeconds": 1}});
        self.create(
            "AnsibleConfigTemplate",
            name,
            json!({"spec": {"template": {"spec": {"groups": ["gpu"], "vars": {"own": "{{ 1 + 1 }}"}}}}}),
        );
        let bootstrap = json!({"configRef": reference("bootstrap", "AnsibleConfigTemplate", name)});
        let machine = json!({"clusterName": name, "version": spec["version"], "infrastructureRef": template, "bootstrap": bootstrap});
        let rollout =
            json!({"strategy": {"type": "RollingUpdate", "rollingUpdate": {"maxSurge": 0, "maxUnavailable": 1}}});
        let deployment = json!({"clusterName": name, "replicas": workers, "selector": {}, "rollout": rollout, "template": {"spec": machine}});
        self.create(CONTROL_PLANE, name, json!({"spec": spec}));
        let cluster = json!({
            "clusterNetwork": {"pods": {"cidrBlocks": ["10.244.0.0/16"]}},
            "infrastructureRef": reference("infrastructure", &format!("{provider}Cluster"), name),
            "controlPlaneRef": reference("controlplane", CONTROL_PLANE, name),
        });
        self.create("Cluster", name, json!({"spec": cluster}));
        self.create("MachineDeployment", name, json!({"spec": deployment}));
    }

    pub fn ssh_infrastructure(&self, name: &str, endpoint: &str, selector: Value) {
        self.create("SSHCluster", name, json!({"spec": {"controlPlaneEndpoint": {"host": endpoint, "port": 6443}}}));
        self.create(
            "SSHMachineTemplate",
            name,
            json!({"spec": {"template": {"spec": {"hostSelector": {"matchLabels": selector}}}}}),
        );
    }

    /// Whether so many Machines have joined, there are no others, and no run is due.
    pub fn has_joined(&self, name: &str, count: usize) -> bool {
        let of_cluster = |kind| {
            self.list(kind).into_iter().filter(|it| it["metadata"]["labels"]["cluster.x-k8s.io/cluster-name"] == name)
        };
        let control_plane = self.get(CONTROL_PLANE, name);
        let joined = of_cluster("AnsibleConfig")
            .filter(|it| it["status"]["version"] == control_plane["spec"]["version"])
            .count();
        joined == count
            && of_cluster("Machine").count() == count
            && condition(&control_plane, "Ready")["status"] == "True"
    }

    #[track_caller]
    pub fn joined(&self, name: &str, count: usize) {
        within(Duration::from_secs(600), || {
            let ready = condition(&self.get(CONTROL_PLANE, name), "Ready").clone();
            assert!(
                !ready["message"].as_str().is_some_and(|it| it.contains("not tried again"))
                    || ready["observedGeneration"] != self.get(CONTROL_PLANE, name)["metadata"]["generation"],
                "{ready}"
            );
            self.has_joined(name, count).then_some(()).ok_or(ready)
        });
    }
}

/// What the profile `noting` has written on a host.
pub fn steps(host: &Host) -> Vec<Value> {
    host.sh("cat /steps 2>/dev/null || :").lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}
