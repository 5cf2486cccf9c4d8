//! The cost of the sandbox: a fresh instance with its call, and loading a plugin.

use super::{neighbour, percentile, publish};
use capw::api::{Id, Object};
use capw::capability::{Context, Key, Observed, Policy, Session, Signals};
use capw::child::Children;
use capw::contract::Caller;
use capw::interface::{Outcome, Request, contract::Facts};
use capw::lease::Leadership;
use capw::sandbox::{Limits, Sandbox, Verb};
use capw_tests::{Api, Plane, Probe, Run, World, capw, checkout, json};
use std::sync::Arc;
use std::time::{Duration, Instant};

const CALLS: usize = 20_000;
const LOADS: usize = 7;
const CALL_GOAL: f64 = 100e-6;
const RISE_GOAL_MS: f64 = 50.0;

pub fn run() {
    let children = Children::new(checkout().join("dist/capw"));
    let sandbox = Sandbox::new(children.clone()).unwrap();
    let world = World::started();
    world.load(&Probe::unique(), &[]);

    let (mut compiles, mut loads) = (Vec::new(), Vec::new());
    for _ in 0..LOADS {
        let probe = Probe::unique();
        // The API server is busy for a while after each new CRD.
        std::thread::sleep(Duration::from_secs(3));
        let start = Instant::now();
        Api::block_on(sandbox.compile(&probe.wasm)).unwrap();
        compiles.push(start.elapsed());

        let file = world.dir.join("plugin.wasm");
        std::fs::write(&file, &probe.wasm).unwrap();
        let packed = capw().args(["plugin", "pack", "--plugin-namespace", &world.plugins.namespace]).arg(file).text();
        let start = Instant::now();
        world.plugins.apply(&packed);
        world.ready("ProviderPlugin", &probe.name);
        loads.push(start.elapsed());
    }
    std::thread::sleep(Duration::from_secs(3));
    let mut small = Api::block_on(calls(&sandbox, &children, 1_500));
    let mut large = Api::block_on(calls(&sandbox, &children, 100_000));

    let (call, compile, load) = (percentile(&mut small, 50), percentile(&mut compiles, 50), percentile(&mut loads, 50));
    let figures = [
        ("call_p50_us", call * 1e6),
        ("call_p99_us", percentile(&mut small, 99) * 1e6),
        ("call_100kb_p50_us", percentile(&mut large, 50) * 1e6),
        ("compile_p50_ms", compile * 1e3),
        ("apply_to_ready_p50_ms", load * 1e3),
        ("apply_to_ready_max_ms", percentile(&mut loads, 100) * 1e3),
    ];
    let beside = neighbour::p99_beside_each();
    let worst = beside.iter().map(|it| it.1).fold(0.0, f64::max);
    let ratios = [
        ("call", CALL_GOAL / call),
        ("load", (compile + 1.0) / load),
        ("neighbour", (beside[0].1 + RISE_GOAL_MS) / worst),
    ];
    publish("sandbox", &[figures.map(|(name, value)| (name.into(), value)).into(), beside].concat(), &ratios);
}

/// Each parses a spec of this size, makes one host call and returns a status.
async fn calls(sandbox: &Arc<Sandbox>, children: &Children, spec_bytes: usize) -> Vec<Duration> {
    // As the controller calls it, and so through code that is optimized, which this crate's is not.
    let runner: &dyn Caller =
        &sandbox.link::<Observed>(&sandbox.compile(&Probe::shared().wasm).await.unwrap(), Limits::default()).unwrap();
    let policy = Policy::default();
    let signals = Signals(tokio::sync::mpsc::unbounded_channel().0);
    let client = Plane::shared().api.client.clone();
    let context = Arc::new(Context::new(
        client,
        children.clone(),
        policy,
        Limits::default(),
        Vec::new(),
        signals,
        Leadership::unopposed(),
    ));
    let object = json!({"metadata": {"name": "a", "namespace": "b"}, "spec": {"fieldAAAA": "x".repeat(spec_bytes)}});
    let object: Arc<Object> = serde_json::from_str(&object.to_string()).unwrap();
    let request = Request {
        kind: "Qqqq0Entry".into(),
        template: false,
        object: object.for_plugin(),
        facts: Facts { cluster: None, machine: None, control_plane: None },
        settings: Vec::new(),
        now: 0,
        deleting_since: None,
        random: 0,
    };
    let mut times = Vec::new();
    for _ in 0..CALLS {
        let start = Instant::now();
        let session = Session::new(context.clone(), Key { kind: 0, id: Id::new("b", "a") }, object.clone());
        let ended = runner.call(Verb::Reconcile, request.clone(), session).await;
        times.push(start.elapsed());
        assert_eq!((ended.result.unwrap().outcome, ended.log.len()), (Outcome::Done, 1));
    }
    times
}
