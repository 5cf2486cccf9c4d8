//! All four providers at work on real backends, while the host is killed at random and the world around it fails.
//! `CAPW_SEED` gives another course of events.

mod fleet;
mod resilience;

use capw_tests::*;
use fleet::Fleet;
use std::thread::sleep;
use std::time::{Duration, Instant};

struct Chaos {
    fleet: Fleet,
    random: fastrand::Rng,
    kills: usize,
    blows: usize,
}

impl Chaos {
    fn pause(&mut self, milliseconds: std::ops::Range<u64>) {
        sleep(Duration::from_millis(self.random.u64(milliseconds)));
    }

    fn restart(&mut self) {
        let world = &mut self.fleet.world;
        world.kill();
        let mut command = world.plane.capw();
        // Or each short life would be spent compiling.
        command.env("XDG_CACHE_HOME", &world.dir).args([
            "--leader-elect=false",
            "--plugin-namespace",
            &world.plugins.namespace,
        ]);
        world.host = Some(Daemon::start(&command, &world.dir.join("capw.log")));
    }

    /// Each of the other faults in turn.
    fn strike(&mut self) {
        let (Fleet { world, hosts, members, control_node, lxd, docker }, hold) =
            (&self.fleet, Duration::from_millis(self.random.u64(500..3000)));
        let backends: Vec<&Host> = hosts.iter().chain(members).chain([control_node, &lxd.host]).collect();
        let with = |begin: &str, end: &str, of_docker: [&str; 2]| {
            backends.iter().for_each(|host| drop(host.sh(begin)));
            docker.host.sh(of_docker[0]);
            sleep(hold);
            backends.iter().for_each(|host| drop(host.sh(end)));
            docker.host.sh(of_docker[1]);
        };
        let rule =
            |action: &str| ["-I", "-D"].map(|verb| format!("iptables {verb} INPUT -p tcp -s 10.79.0.1 -j {action}"));
        match self.blows % 4 {
            0 => {
                let [begin, end] = rule("REJECT --reject-with tcp-reset");
                let listen = "systemd-run -q systemd-socket-activate -l /sockets/engine /lib/systemd/systemd-socket-proxyd /run/docker.sock";
                with(&begin, &end, ["systemctl stop 'run-*.service'", listen]);
            }
            1 => {
                let [begin, end] = rule("DROP");
                with(
                    &begin,
                    &end,
                    ["systemctl kill -s STOP --kill-who=main docker", "systemctl kill -s CONT --kill-who=main docker"],
                );
            }
            2 => {
                // The same plugin with a section more is another component.
                let name = fleet::CLUSTERS[self.random.usize(..4)];
                let mut wasm = std::fs::read(checkout().join(format!("dist/plugins/{name}.wasm"))).unwrap();
                wasm.extend([0, 3, 1, b'n', self.blows as u8]);
                world.load(&Probe { name: name.into(), wasm }, &[]);
                sleep(hold);
            }
            _ => world.plane.restart_api_server(),
        }
        self.blows += 1;
    }

    /// A life is now and then a long one, so that a step that takes a while can end.
    fn rage_until(&mut self, has_ended: fn(&Fleet) -> Result<(), String>) {
        let start = Instant::now();
        while let Err(behind) = has_ended(&self.fleet) {
            assert!(start.elapsed() < Duration::from_secs(420), "stuck: {behind}");
            let longest = if self.random.usize(..8) == 0 { 5000 } else { 900 };
            self.pause(50..longest);
            if self.kills % 6 == 5 {
                self.strike();
            }
            self.kills += 1;
            self.restart();
        }
    }
}

#[test]
fn g11_g12_nothing_runs_twice_leaks_or_sticks_and_each_provider_is_resilient() {
    let seed = std::env::var("CAPW_SEED").map_or(1, |it| it.parse().unwrap());
    let mut chaos = Chaos {
        fleet: Fleet::start(Plane::another("chaos")),
        random: fastrand::Rng::with_seed(seed),
        kills: 0,
        blows: 0,
    };
    chaos.restart();
    for round in 0.. {
        chaos.fleet.create();
        chaos.rage_until(Fleet::is_ready);
        chaos.fleet.assert_each_was_claimed_and_bootstrapped_once();
        if round == 0 {
            resilience::check(&chaos.fleet);
        }
        chaos.fleet.delete();
        chaos.rage_until(Fleet::is_gone);
        chaos.fleet.assert_nothing_is_left();
        println!("seed {seed}, round {round}: {} kills and {} other faults so far", chaos.kills, chaos.blows);
        if chaos.kills >= 200 || !is_full() {
            break;
        }
    }
}
