//! One namespace, one backend, and either provider.

use crate::bench::stage::{self, Watch, creation, names, send_all};
use crate::bench::usage::{cpu_seconds, peak_mib};
use crate::bench::{Figures, percentile, seconds, until};
use capw_tests::{Daemon, Plane, Run, Signal, Web, World, capw, checkout, json, tool};
use http::Method;
use std::collections::HashSet;
use std::io::{BufRead, BufReader, Seek, SeekFrom};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};
use std::{fs::File, thread::sleep};

const KIND: &str = "FleetMachine";
const PROVISIONED: &str = r#""provisioned":true"#;
const ARRIVALS_A_SECOND: u32 = 20;

#[derive(Clone, Copy, PartialEq)]
pub enum Provider {
    Capw,
    Go,
    GoTuned,
}

#[derive(Default)]
struct Cloud {
    servers: HashSet<String>,
    checked: HashSet<String>,
}

pub struct Arena {
    pub world: World,
    backend: Web,
    cloud: Arc<Mutex<Cloud>>,
}

impl Arena {
    /// The backend takes `delay` to make a server.
    pub fn new(plane: &'static Plane, delay: Duration) -> Self {
        static COUNT: AtomicU32 = AtomicU32::new(0);
        let (world, cloud) = (
            World::on(plane, &format!("fleet{}", COUNT.fetch_add(1, Relaxed))),
            Arc::new(Mutex::new(Cloud::default())),
        );
        let served = cloud.clone();
        let backend = Web::start(false, move |request| {
            sleep(if request.method == "POST" { delay } else { Duration::ZERO });
            let (mut cloud, path) = (served.lock().unwrap(), request.path.clone());
            match request.method.as_str() {
                "POST" => cloud.servers.insert(path),
                "DELETE" => cloud.servers.remove(&path),
                _ => cloud.checked.insert(path),
            };
            (200, String::new(), r#"{"address": "192.0.2.7"}"#.into())
        });
        let plugin = checkout().join("target/fleet.wasm");
        world.apply(&capw().args(["plugin", "inspect", "--crds"]).arg(&plugin).text());
        world.kubectl("wait --for=condition=Established crd --all").text();
        world.load_file(
            &plugin,
            &["--grant", &backend.url, "--grant", "bootstrap-data", "--set", &format!("server={}", backend.url)],
        );
        stage::cluster(
            &world,
            "FleetCluster",
            &format!("#cloud-config\nruncmd:\n{}", "- echo a line of a join's usual length\n".repeat(30)),
        );
        Self { world, backend, cloud }
    }

    pub fn start(&self, provider: Provider) -> Daemon {
        if provider == Provider::Capw { self.world.as_deployed("capw") } else { self.start_go(provider, true) }
    }

    fn start_go(&self, provider: Provider, streams_lists: bool) -> Daemon {
        let mut baseline = tool("baseline");
        baseline.arg("--kubeconfig").arg(self.world.plane.dir.join("capw.kubeconfig"));
        baseline.args(["--server", &self.backend.url, "--namespace", &self.world.namespace]);
        baseline.arg(format!("--tuned={}", provider == Provider::GoTuned));
        Daemon::start(
            baseline.env("KUBE_FEATURE_WatchListClient", streams_lists.to_string()),
            &self.world.dir.join("baseline.log"),
        )
    }

    /// Runs `work` and waits for a second with no write. Returns the provider's writes to its objects, and its Events.
    fn writes(&self, work: impl FnOnce()) -> (f64, f64) {
        let mut audit = File::open(self.world.plane.dir.join("audit.log")).unwrap();
        audit.seek(SeekFrom::End(0)).unwrap();
        work();
        let mut counts = (0.0, 0.0);
        loop {
            let before = counts;
            sleep(Duration::from_secs(1));
            for line in BufReader::new(&audit).lines().map(Result::unwrap) {
                counts.0 += f64::from(line.contains(r#""resource":"fleetmachines""#));
                counts.1 += f64::from(line.contains(r#""resource":"events""#));
            }
            if counts == before {
                return counts;
            }
        }
    }

    fn delete_all(&self, kind: &str, count: usize, watch: &Watch) {
        send_all(&self.world, names(count).map(|name| (Method::DELETE, self.world.path(kind, &name), json!({}))));
        until(|| watch.seen.lock().unwrap().removed == count);
        assert!(self.cloud.lock().unwrap().servers.is_empty());
    }

    /// Returns the provider, the seconds until it has checked every server, and its peak memory.
    fn restart(&self, count: usize, start: impl FnOnce() -> Daemon) -> (Daemon, f64, f64) {
        self.cloud.lock().unwrap().checked.clear();
        let (process, mut time) = (start(), 0.0);
        let peak =
            peak_mib(&process, || time = seconds(|| until(|| self.cloud.lock().unwrap().checked.len() == count)));
        (process, time, peak)
    }

    /// A burst, a restart and the deletion of all. The objects are there before the provider starts.
    pub fn life(&self, provider: Provider, machines: &[Box<str>]) -> Figures {
        let count = machines.len();
        stage::infrastructure(&self.world, KIND, machines, &json!({"size": "small"}));
        let watch = Watch::start(&self.world, KIND, PROVISIONED);
        let (mut process, mut peak) = (None, 0.0);
        let (writes, events) =
            self.writes(|| peak = peak_mib(process.insert(self.start(provider)), || _ = watch.reached(count)));
        let burst = watch.reached(count) - watch.seen.lock().unwrap().first_change.unwrap();
        assert_eq!(self.cloud.lock().unwrap().servers.len(), count);
        let cpu_to_provision = cpu_seconds(process.as_ref().unwrap());
        process.take().into_iter().for_each(stop);

        let (mut restart, mut restart_peak) = (f64::MAX, 0.0);
        let (settled_writes, _) = self.writes(|| {
            if provider != Provider::Capw {
                restart = self.restart(count, || self.start_go(provider, false)).1;
            }
            let (restarted, time, peak) = self.restart(count, || self.start(provider));
            (process, restart, restart_peak) = (Some(restarted), restart.min(time), peak);
        });
        let process = process.unwrap();
        let before = cpu_seconds(&process);
        let deletion_peak = peak_mib(&process, || self.delete_all(KIND, count, &watch));
        let cpu = cpu_to_provision + cpu_seconds(&process) - before;
        stop(process);
        let count = count as f64;
        figures([
            ("cpu_ms", cpu * 1e3 / count),
            ("peak_mib", peak.max(restart_peak).max(deletion_peak)),
            ("writes", writes / count),
            ("events", events / count),
            ("settled_writes", settled_writes),
            ("per_second", count / burst.as_secs_f64()),
            ("restart_s", restart),
        ])
    }

    /// Machines that wait for their bootstrap data get it at a steady rate.
    pub fn steady(&self, provider: Provider, count: usize, delay: Duration) -> Figures {
        let (world, process) = (&self.world, self.start(provider));
        let (watch, mut given) = (Watch::start(world, KIND, PROVISIONED), Vec::new());
        let (writes, _) = self.writes(|| {
            let waiting = Watch::start(world, KIND, "WaitingForBootstrapData");
            stage::infrastructure(world, KIND, &stage::machines(world, KIND, count, false), &json!({"size": "small"}));
            waiting.reached(count);
            drop(waiting);
            sleep(Duration::from_secs(2));
            let start = Instant::now();
            for (index, name) in (0..).zip(names(count)) {
                sleep((Duration::from_secs(1) * index / ARRIVALS_A_SECOND).saturating_sub(start.elapsed()));
                given.push((Instant::now() + delay, name.clone()));
                send_all(
                    world,
                    [(
                        Method::PATCH,
                        world.path("Machine", &name),
                        json!({"spec": {"bootstrap": {"dataSecretName": "bootstrap"}}}),
                    )]
                    .into_iter(),
                );
            }
            watch.reached(count);
        });
        let mut times: Vec<_> = given.iter().map(|(at, name)| watch.seen.lock().unwrap().reached[name] - *at).collect();
        stop(process);
        figures([
            ("p50_ms", percentile(&mut times, 50) * 1e3),
            ("p99_ms", percentile(&mut times, 99) * 1e3),
            ("writes", writes / count as f64),
        ])
    }

    /// Cluster API's own controllers adopt the objects as they are made, and delete them with their Machines.
    pub fn under_core(&self, provider: Provider, count: usize) -> Figures {
        let (world, process) = (&self.world, self.start(provider));
        let (watch, mut burst, mut writes) = (Watch::start(world, KIND, PROVISIONED), 0.0, 0.0);
        let pair = |name: String| {
            [
                creation(world, KIND, &name, json!({"spec": {"size": "small"}})),
                creation(world, "Machine", &name, stage::machine(KIND, &name, true)),
            ]
        };
        let peak = peak_mib(&process, || {
            let provision = || (send_all(world, names(count).flat_map(pair)), watch.reached(count));
            writes = self.writes(|| burst = seconds(provision)).0;
            self.delete_all("Machine", count, &watch);
        });
        let (cpu, count) = (cpu_seconds(&process), count as f64);
        stop(process);
        figures([
            ("cpu_ms", cpu * 1e3 / count),
            ("peak_mib", peak),
            ("writes", writes / count),
            ("per_second", count / burst),
        ])
    }
}

fn figures<const N: usize>(rows: [(&str, f64); N]) -> Figures {
    rows.map(|(name, value)| (name.into(), value)).into()
}

/// So that capw gives up its Lease.
pub fn stop(mut process: Daemon) {
    process.signal(Signal::TERM);
    until(|| !process.is_running());
}
