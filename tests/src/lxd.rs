//! A real LXD or Incus server, on a host of its own. The lab has no route to its instances.

use crate::{Host, World};
use serde_json::{Value, json};

pub struct Lxd {
    pub host: Host,
    client: &'static str,
}

impl Lxd {
    pub const PASSWORD: &str = "canary-trust-password";
    pub const GRANTS: [&str; 6] =
        ["--grant", "https://10.79.0.0/24:8443", "--grant", "bootstrap-data", "--grant", "secret-values"];

    /// `images` are of `tiny`, `plain`, `node` and `old-node`.
    pub fn start(images: &str) -> Self {
        let host = Host::engine();
        host.sh(&format!("lab-lxd lxd {images}; lxc config set core.trust_password {}", Self::PASSWORD));
        Self { host, client: "lxc" }
    }

    pub fn incus(images: &str) -> Self {
        let host = Host::engine();
        host.sh(&format!("lab-lxd incus {images}"));
        Self { host, client: "incus" }
    }

    pub fn url(&self) -> String {
        format!("https://{}:8443", self.host.address())
    }

    /// Runs the server's own client.
    #[track_caller]
    pub fn run(&self, arguments: &str) -> String {
        self.host.sh(&format!("{} {arguments}", self.client))
    }

    #[track_caller]
    pub fn query(&self, path: &str) -> Value {
        serde_json::from_str(&self.run(&format!("query '/1.0{path}'"))).unwrap()
    }

    /// All that the client prints for a new token.
    pub fn token(&self) -> String {
        self.run(if self.client == "lxc" { "config trust add --name capw" } else { "config trust add capw" })
    }

    /// The plugin, and a Secret `server` with these values and this server's URL.
    pub fn world(&self, mut values: Value) -> World {
        let world = World::bundled("lxd", "LXDMachine", &[&Self::GRANTS[..], &["--set", "checkSeconds=3"]].concat());
        values["server"] = self.url().into();
        world.secret("server", "lxd", values);
        world
    }

    /// The same with a login that works, and a Cluster `c` whose machines run whatever data they are given.
    pub fn cluster(&self, mut spec: Value) -> World {
        let world = self.world(json!({"token": self.token()}));
        spec["secretRef"] = json!({"name": "server"});
        world.cluster("LXDCluster", spec);
        world.ready("LXDCluster", "c");
        world
    }

    #[track_caller]
    pub fn assert_nothing_is_left_of(&self, world: &World) {
        let mark = format!("capw:{}/", world.namespace);
        for kind in ["instances", "profiles", "networks/bridge0/forwards"] {
            assert!(
                !self.query(&format!("/{kind}?recursion=1")).to_string().contains(&mark),
                "one of the {kind} is left"
            );
        }
    }
}
