//! The commands, the imports and the ssh plugin's claims, on small and large inputs.

use super::stage::{self, Watch, bare_plane};
use super::usage::{cpu_seconds, peak_mib};
use super::{Figures, median, publish, seconds};
use capw_tests::{Run, Sshd, Value, World, capw, checkout, eventually, json, keygen};
use std::{fs, process::Command, time::Instant};

pub fn run() {
    let mut figures: Figures = [20, 200, 500].into_iter().flat_map(claims).collect();
    figures.extend(commands());
    let figure = |name: &str| figures.iter().find(|it| it.0 == name).unwrap().1;
    let ratios = [("claims_linear", figure("hosts_200_ready_s") * 2.5 / figure("hosts_500_ready_s"))];
    publish("scale", &figures, &ratios);
}

/// So many machines at once claim the hosts of one pool, and bootstrap them.
fn claims(count: usize) -> Figures {
    let world = World::on(bare_plane(), &format!("claims{count}"));
    world.load_file(&checkout().join("dist/plugins/ssh.wasm"), &["--grant", "ssh://127.0.0.1:*"]);
    let capw = world.as_deployed("capw");
    eventually(|| world.log().contains(r#""serving""#));
    world.secret("key", "ssh", json!({"ssh-privatekey": keygen(&world.dir.join("id"), "-t ed25519", "")}));
    let server = Sshd::new(&world.dir.join("id.pub"), "MaxStartups 1000");
    let host = |name: String| {
        server.add_login(&name);
        json!({"name": name, "address": "127.0.0.1", "user": name})
    };
    let hosts: Value = (0..count).map(|index| host(format!("h{index}"))).collect();
    let template = json!({"port": server.port, "sudo": false, "secretRef": {"name": "key"}});
    stage::cluster(&world, "SSHCluster", "#cloud-config\nruncmd: ['echo >>~/runs']\n");
    let machines = stage::machines(&world, "SSHMachine", count, true);

    let (mut listed, mut claimed, mut ready) = (0.0, 0.0, 0.0);
    let peak = peak_mib(&capw, || {
        let free = Watch::start(&world, "SSHHost", r#""state":"Free""#);
        listed = seconds(|| {
            (
                world.create("SSHHostPool", "p", json!({"spec": {"template": template, "hosts": hosts}})),
                free.reached(count),
            )
        });
        let watches = [r#""host":"#, r#""reason":"Ready""#].map(|it| Watch::start(&world, "SSHMachine", it));
        let start = Instant::now();
        stage::infrastructure(&world, "SSHMachine", &machines, &json!({}));
        [claimed, ready] = watches.map(|it| (it.reached(count) - start).as_secs_f64());
    });
    assert!((0..count).all(|index| server.read(&format!("h{index}/runs")) == "\n"));
    let figures = [
        ("listed_s", listed),
        ("claimed_s", claimed),
        ("ready_s", ready),
        ("capw_cpu_s", cpu_seconds(&capw)),
        ("capw_peak_mib", peak),
    ];
    // Its connections end with it, which spares ending each session.
    drop(capw);
    println!("{count} hosts: {figures:.2?}");
    figures.map(|(name, value)| (format!("hosts_{count}_{name}"), value)).into()
}

/// The median of three, each with nothing compiled beforehand.
fn commands() -> Figures {
    let world = World::on(bare_plane(), "commands");
    let _capw = world.as_deployed("capw");
    eventually(|| world.log().contains("leading"));
    let plugin = |name: &str| checkout().join(format!("dist/plugins/{name}.wasm")).display().to_string();
    let managing = |line: String| format!("{line} --plugin-namespace {}", world.plugins.namespace);
    let mut lines = vec![
        ("version".to_owned(), "--version".to_owned()),
        ("plugin_new".into(), "plugin new mine".into()),
        ("plugin_inspect".into(), format!("plugin inspect {}", plugin("lxd"))),
        ("plugin_pack".into(), format!("plugin pack {}", plugin("lxd"))),
        ("plugin_install".into(), managing(format!("plugin install {} --yes", plugin("lxd")))),
        ("plugin_list".into(), "plugin list".into()),
        ("doctor".into(), "doctor".into()),
    ];
    for count in [5, 5000] {
        for (name, text) in [("ssh", kubekey_config(count)), ("ansible", ansible_inventory(count))] {
            let file = world.dir.join(format!("{name}{count}"));
            fs::write(&file, text).unwrap();
            lines.push((
                format!("import_{name}_{count}_hosts"),
                format!("import {} --plugin {}", file.display(), plugin(name)),
            ));
        }
    }
    let time = |line: &str| {
        let (scratch, mut command): (_, Command) = (tempfile::tempdir().unwrap(), capw());
        command
            .args(line.split(' '))
            .current_dir(&scratch)
            .env("XDG_CACHE_HOME", scratch.path())
            .env("KUBECONFIG", &world.kubeconfig);
        // With no controllers on this plane, the doctor has findings.
        seconds(|| assert!(command.attempt("").inspect_err(|error| eprintln!("{error}")).is_ok() || line == "doctor"))
    };
    lines.into_iter().map(|(name, line)| (format!("{name}_s"), median([(); 3].map(|()| time(&line))))).collect()
}

fn address(index: usize) -> String {
    format!("198.18.{}.{}", index / 250, index % 250 + 1)
}

fn kubekey_config(count: usize) -> String {
    let host = |index| {
        format!(
            "  - {{name: node{index}, address: {0}, internalAddress: {0}, user: ops, password: \"secret\"}}\n",
            address(index)
        )
    };
    format!(
        "apiVersion: kubekey.kubesphere.io/v1alpha2\nkind: Cluster\nmetadata: {{name: large}}\nspec:\n  hosts:\n{}  \
         roleGroups:\n    control-plane: ['node[0:2]']\n    worker: ['node[3:{}]']\n  kubernetes: {{version: v1.34.3}}\n",
        (0..count).map(host).collect::<String>(),
        count - 1
    )
}

fn ansible_inventory(count: usize) -> String {
    let host = |index| format!("node{index} ansible_host={0} ip={0} rack=r{1}\n", address(index), index % 40);
    let [first, rest] = [0..3, 3..count].map(|range| range.map(host).collect::<String>());
    format!(
        "[kube_control_plane]\n{first}[etcd:children]\nkube_control_plane\n[kube_node]\n{rest}[all:vars]\nansible_user=ops\n"
    )
}
