//! A bare host joins a real cluster: through capw, and by the same commands in one script on that host.

use super::{median, seconds};
use capw::child::Children;
use capw::interface::preparation::{Plan, Software};
use capw::interface::{bootstrap::Metadata, contract::BootstrapData};
use capw::preparation::{Settings, program};
use capw_tests::{Api, Host, Run, World, checkout, condition, depot, json, within};
use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, atomic::AtomicUsize, atomic::Ordering::Relaxed, mpsc};
use std::thread::{self, sleep};
use std::time::{Duration, Instant};

const ROUNDS: usize = 3;
const VERSION: &str = "v1.34.3";
const FAR: Duration = Duration::from_millis(50);

/// In seconds.
pub struct Join {
    pub ours: f64,
    pub local: f64,
    pub added_by_distance: f64,
}

pub fn measure() -> Join {
    let (world, first) = (
        World::bundled("ssh", "SSHHost", &["--grant", "ssh://10.79.0.0/24", "--grant", "ssh://127.0.0.1:*"]),
        Host::boot(),
    );
    world.lab_key();
    world.create(
        "SSHHost",
        "first",
        json!({"metadata": {"labels": {"role": "control-plane"}}, "spec": first.access()}),
    );
    world.apply(&world.generate("c", "ssh", &[("SSH_CONTROL_PLANE_ENDPOINT", &first.address())]));
    // The template's worker finds no host, which keeps its token alive for all the rounds.
    let is_worker = |it: &serde_json::Value| it["metadata"]["labels"]["cluster.x-k8s.io/deployment-name"].is_string();
    let data_name = || {
        world.list("Machine").into_iter().find(is_worker)?["spec"]["bootstrap"]["dataSecretName"]
            .as_str()
            .map(String::from)
    };
    let data = world.secret_value(&within(Duration::from_secs(300), || data_name().ok_or("no join data")), "value");
    world.patch("SSHCluster", "c", json!({"spec": {"preparation": depot::preparation()}}));

    // kubeadm's own waits vary by more than the distance adds, so that pair leaves it out.
    let without_kubeadm = |round_trip| through_capw(&world, "#cloud-config\nruncmd: ['true']\n", round_trip);
    let round = || {
        [
            through_capw(&world, &data, Duration::ZERO),
            locally(&data),
            without_kubeadm(FAR) - without_kubeadm(Duration::ZERO),
        ]
    };
    let rounds = [(); ROUNDS].map(|()| round());
    let [ours, local, added_by_distance] = [0, 1, 2].map(|index| median(rounds.map(|it| it[index])));
    Join { ours, local, added_by_distance }
}

fn through_capw(world: &World, data: &str, round_trip: Duration) -> f64 {
    let host = Host::boot_from("bare");
    let (name, mut access, (port, connections)) = (host.name(), host.access(), relay(host.address(), round_trip / 2));
    json_patch::merge(&mut access, &json!({"address": "127.0.0.1", "port": port, "internalAddress": host.address()}));
    world.create("SSHHost", &name, json!({"spec": access}));
    world.until("SSHHost", &name, |it| it["status"]["state"] == "Free");
    world.cluster_secret(&name, json!({"value": data}));
    world.create("SSHMachine", &name, json!({"spec": {"hosts": [name]}}));
    let time = seconds(|| {
        world.adopt_machine("SSHMachine", &name, json!({"version": VERSION}));
        while condition(&world.get("SSHMachine", &name), "Ready")["status"] != "True" {
            sleep(Duration::from_millis(25));
        }
    });
    assert_eq!(connections.load(Relaxed), 1);
    time
}

fn locally(data: &str) -> f64 {
    let (host, settings) = (Host::boot_from("bare"), depot::preparation().to_string());
    let plan = Plan {
        settings,
        software: Software::Kubernetes(VERSION.into()),
        hostname: None,
        packages: Vec::new(),
        then: String::new(),
    };
    let prepare = program(&plan, &Settings::parse(&plan.settings).unwrap(), &Default::default()).unwrap();
    let (data, children) =
        (BootstrapData { value: data.into(), format: None }, Children::new(checkout().join("dist/capw")));
    let metadata = Metadata { hostname: host.name(), instance_id: host.name(), extra: Vec::new() };
    let bootstrap = Api::block_on(capw::cloud_config::translate(&children, data, metadata)).unwrap();
    for (file, text) in [("/prepare", prepare), ("/bootstrap", bootstrap)] {
        host.command("exec").args(["tee", file]).feed(&text);
    }
    seconds(|| {
        host.sh("export CAPW_STATE=/var/lib/capw; mkdir -p $CAPW_STATE; sh /prepare; sh /bootstrap; test -e /etc/kubernetes/kubelet.conf")
    })
}

/// A port on loopback that leads to a host's sshd with this delay each way, and the count of its connections.
fn relay(address: String, delay: Duration) -> (u16, Arc<AtomicUsize>) {
    let (listener, connections) = (TcpListener::bind("127.0.0.1:0").unwrap(), Arc::new(AtomicUsize::new(0)));
    let made = (listener.local_addr().unwrap().port(), connections.clone());
    thread::spawn(move || {
        for near in listener.incoming().flatten() {
            let Ok(far) = TcpStream::connect((address.as_str(), 22)) else { return };
            connections.fetch_add(1, Relaxed);
            copy_late(near.try_clone().unwrap(), far.try_clone().unwrap(), delay);
            copy_late(far, near, delay);
        }
    });
    made
}

fn copy_late(mut from: TcpStream, mut to: TcpStream, delay: Duration) {
    let ((sender, receiver), mut buffer) = (mpsc::channel(), vec![0; 64 << 10]);
    to.set_nodelay(true).unwrap();
    thread::spawn(move || {
        while let Ok(size @ 1..) = from.read(&mut buffer) {
            let _ = sender.send((Instant::now() + delay, buffer[..size].to_vec()));
        }
    });
    thread::spawn(move || {
        receiver.iter().try_for_each(|(due, bytes)| {
            sleep(due.saturating_duration_since(Instant::now()));
            to.write_all(&bytes)
        })
    });
}
