//! An imported inventory beside its source, as ansible-inventory reads both. No address in them is dialled.

use crate::*;

const INI: &str = r#"# A comment
lone.example
[all]
master[01:03] ansible_user=ops weight=5 note="two words" flag=True quoted="'5'"
db-[a:c].example:2222 ansible_password='p$(id) #1' # after
bastion ansible_host=192.0.2.9

[kube-master]
master[01:03]

[kube-node]
db-[a:c].example
edge[0:10:5] ansible_host=192.0.2.50 ip=10.0.0.50

[k8s-cluster:children]
kube-master
kube-node # the workers

[k8s-cluster:vars]
kube_version=1.33.4
ansible_user = deploy
ratio=1.5
word=yes
list=['a', 2, {"k": None}]
text=it's {{ word }} $(id)
[empty]
"#;

const YAML: &str = r#"all:
  vars: &shared {ansible_user: ops, enabled: yes, mode: 0644, version: 1.10, literal: !unsafe "{{ not }} $(id)"}
  children:
    kube_control_plane:
      hosts:
        cp[1:3]: {ansible_port: 2200}
    kube_node:
      vars:
        <<: *shared
        ansible_user: pi
        nested: {a: [1, off, ~]}
      children:
        gpu:
          hosts:
            gpu[08:11]:
            "[2001:db8::1]:22":
"#;

/// Each host's variables, and each group's hosts and children, less the passwords that have moved.
fn listed(name: &str, inventory: &str) -> Value {
    let script = format!("f=$(mktemp -d)/{name}; cat >$f; LC_ALL=C.UTF-8 ansible-inventory -i $f --list </dev/null");
    let mut list: Value =
        serde_json::from_str(&CONTROL_NODE.command("exec").args(["sh", "-c", &script]).feed(inventory)).unwrap();
    for vars in list["_meta"]["hostvars"].as_object_mut().unwrap().values_mut() {
        vars.as_object_mut().unwrap().remove("ansible_password");
    }
    for names in list
        .as_object_mut()
        .unwrap()
        .values_mut()
        .flat_map(|it| it.as_object_mut().unwrap().values_mut())
        .filter_map(Value::as_array_mut)
    {
        names.sort_by_key(Value::to_string);
    }
    list
}

#[track_caller]
fn imported(world: &World, name: &str, source: &str) -> Value {
    let (manifests, _) = world.import("ansible", source).unwrap();
    for end in ["\r\n", "\r"] {
        assert_eq!(world.import("ansible", &format!("\u{feff}{}", source.replace('\n', end))).unwrap().0, manifests);
    }
    let objects = world.dry_run(&manifests);
    assert_eq!(
        listed(
            "hosts.json",
            &objects["AnsibleControlPlane/cluster"]["spec"]["inventory"]
                .to_string()
                .replace(r#"{"__capw_null":true}"#, "null")
        ),
        listed(name, source)
    );
    objects
}

#[test]
fn an_inventory_lists_the_same_after_its_import() {
    let world = with_plugins();
    let objects = imported(&world, "hosts.ini", INI);
    let host = &objects["SSHHost/cluster-db-b.example"]["spec"];
    assert_eq!(
        json!([host["port"], host["user"], host["roles"], host["jumpHost"]["address"]]),
        json!([2222, "deploy", ["worker"], "192.0.2.9"])
    );
    let spec = &objects["AnsibleControlPlane/cluster"]["spec"];
    assert_eq!(
        json!([spec["replicas"], spec["version"], objects["MachineDeployment/cluster-workers"]["spec"]["replicas"]]),
        json!([3, "v1.33.4", 6])
    );
    assert!(!spec.to_string().contains("#1"));

    let objects = imported(&world, "hosts.yaml", YAML);
    assert_eq!(objects["SSHHost/cluster-gpu09"]["spec"]["user"], "pi");
    if let Some(file) = sample("kubespray-user-hosts.yaml") {
        assert_eq!(imported(&world, "hosts.yaml", &file)["MachineDeployment/cluster-workers"]["spec"]["replicas"], 5);
    }
}

#[test]
fn an_inventory_that_cannot_become_a_cluster_is_refused_with_the_cause() {
    let world = World::empty();
    for (file, cause) in [
        ("[web]\na\n", "no host is in kube_control_plane"),
        ("[server]\na[1:99999999]\n", "up to 10000 hosts"),
        ("[server]\na password='open\n", "line 2 has a quote"),
        ("[server]\na\n[server:children]\nb\n[b:children]\nserver\n", "each other's children"),
        ("[server]\na ansible_host='{{ x }}'\n", "ansible_host of a is a template"),
        ("server:\n  hosts: [a]\n", "must be a mapping"),
    ] {
        assert_mentions(&world.import("ansible", file).unwrap_err(), &[cause]);
    }
}
