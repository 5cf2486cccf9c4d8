//! Memory with nothing to do.

use super::arena::{Arena, Provider, stop};
use crate::bench::usage::resident_mib;
use crate::bench::{Figures, stage::bare_plane, until};
use capw_tests::{Probe, Run, checkout};
use std::{fs, thread::sleep, time::Duration};

const BUNDLED: [&str; 4] = ["ssh", "lxd", "kind", "ansible"];
const MOST: usize = 50;
const SETTLING: Duration = Duration::from_secs(10);

pub fn measure() -> Figures {
    let arena = Arena::new(bare_plane(), Duration::ZERO);
    let natives = BUNDLED.map(|_| arena.start(Provider::Go));
    sleep(SETTLING);
    let of_natives = natives.iter().map(resident_mib).sum();
    drop(natives);

    let world = &arena.world;
    world.plugins.delete("ConfigMap", "fleet");
    BUNDLED.iter().for_each(|name| world.load_file(&checkout().join(format!("dist/plugins/{name}.wasm")), &[]));
    let capw = arena.start(Provider::Capw);
    let settled = |plugins: usize| {
        sleep(Duration::from_secs(1));
        until(|| world.log().matches(r#""serving""#).count() >= plugins);
        sleep(SETTLING);
        let is_watch = |line: &&str| {
            line.starts_with("apiserver_longrunning_requests")
                && ["\"clusters\"", "\"machines\""].iter().any(|it| line.contains(it))
        };
        let metrics = world.kubectl("get --raw /metrics").text();
        let watches =
            metrics.lines().filter(is_watch).map(|line| line.rsplit(' ').next().unwrap().parse::<f64>().unwrap());
        (resident_mib(&capw), watches.sum::<f64>())
    };
    let few = settled(BUNDLED.len());
    let small = Probe { name: "fleet".into(), wasm: fs::read(checkout().join("target/fleet.wasm")).unwrap() };
    (BUNDLED.len()..MOST).for_each(|_| world.load(&small.renamed(), &[]));
    let many = settled(MOST);
    stop(capw);
    vec![
        ("idle.capw.mib".into(), few.0),
        ("idle.go.mib".into(), of_natives),
        ("idle.capw.mib_a_plugin".into(), (many.0 - few.0) / (MOST - BUNDLED.len()) as f64),
        ("idle.capw.further_watches".into(), many.1 - few.1),
    ]
}
