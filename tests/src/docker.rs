//! A real container engine, on a host of its own.

use crate::{Host, Run, World};
use rcgen::{BasicConstraints, CertificateParams, IsCa, Issuer, KeyPair};
use serde_json::{Value, json};
use std::process::Command;

pub struct Docker {
    pub host: Host,
    client: &'static str,
}

impl Docker {
    /// `client` is `docker` or `podman`, and `images` are of `node` and `plain`.
    pub fn start(client: &'static str, images: &str) -> Self {
        let host = Host::engine();
        host.sh(&format!("lab-docker {client} {images}"));
        // As if the engine ran on the lab's own machine.
        let networks = format!("10.{}.0.0/16", 100 + host.number);
        Command::new("ip").args(["route", "replace", &networks, "via", &host.address()]).text();
        Self { host, client }
    }

    #[track_caller]
    pub fn run(&self, arguments: &str) -> String {
        self.host.sh(&format!("{} {arguments}", self.client))
    }

    /// Runs the real kind program on the engine's host.
    #[track_caller]
    pub fn kind(&self, arguments: &str) -> String {
        self.host.sh(&format!("HOME=/root /images/kind {arguments}"))
    }

    pub fn socket(&self) -> String {
        format!("unix://{}/engine", self.host.sockets().display())
    }

    /// The plugin, with this engine's socket as its default.
    pub fn world(&self) -> World {
        let (grant, server) = (format!("{} in NAMESPACE", self.socket()), format!("server={}", self.socket()));
        World::bundled("kind", "KindControlPlane", &["--grant", &grant, "--grant", "bootstrap-data", "--set", &server])
    }

    /// Has Docker listen with TLS as well, and returns the values of a Secret for that.
    pub fn listen(&self) -> Value {
        let (mut authority, signer) = (CertificateParams::default(), KeyPair::generate().unwrap());
        authority.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        authority.distinguished_name.push(rcgen::DnType::CommonName, "authority");
        let (root, issuer) = (authority.self_signed(&signer).unwrap().pem(), Issuer::new(authority, signer));
        let [server, client] = [vec![self.host.address()], Vec::new()].map(|names| {
            let key = KeyPair::generate().unwrap();
            (CertificateParams::new(names).unwrap().signed_by(&key, &issuer).unwrap().pem(), key.serialize_pem())
        });
        self.host.sh(&format!(
            "cd /etc/docker; echo '{root}' >ca.pem; echo '{}' >cert.pem; echo '{}' >key.pem
             echo 'DOCKER_OPTS=-H tcp://0.0.0.0:2376 --tlsverify --tlscacert /etc/docker/ca.pem --tlscert /etc/docker/cert.pem \
             --tlskey /etc/docker/key.pem' >/etc/default/docker; systemctl restart docker",
            server.0, server.1
        ));
        json!({"server": format!("https://{}:2376", self.host.address()), "ca.crt": root, "tls.crt": client.0, "tls.key": client.1})
    }

    #[track_caller]
    pub fn assert_empty(&self) {
        assert_eq!(self.run("ps --all --quiet") + &self.run("volume ls --quiet"), "");
    }
}

impl World {
    /// A whole cluster with this spec for its KindControlPlane.
    pub fn kind_cluster(&self, name: &str, infrastructure: Value, mut spec: Value) {
        spec["version"] = "v1.34.3".into();
        self.create("KindCluster", name, json!({"spec": infrastructure}));
        self.create("KindControlPlane", name, json!({"spec": spec}));
        let reference = |group: &str, kind: &str| json!({"apiGroup": format!("{group}.cluster.x-k8s.io"), "kind": kind, "name": name});
        let spec = json!({"infrastructureRef": reference("infrastructure", "KindCluster"), "controlPlaneRef": reference("controlplane", "KindControlPlane")});
        self.create("Cluster", name, json!({"spec": spec}));
    }

    /// Waits until a whole cluster is as its spec says, with so many Ready Nodes.
    #[track_caller]
    pub fn kind_ready(&self, name: &str, nodes: usize) {
        crate::within(crate::PATIENCE * 5, || {
            let object = self.get("KindControlPlane", name);
            let ready = crate::condition(&object, "Ready");
            assert!(ready["reason"] != "BootstrapFailed", "{ready}");
            let is_current = ready["observedGeneration"] == object["metadata"]["generation"];
            let is_ready =
                is_current && ready["status"] == "True" && object["status"]["nodes"] == format!("{nodes}/{nodes}");
            is_ready.then_some(()).ok_or(ready.clone())
        });
    }
}
