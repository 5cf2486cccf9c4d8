//! What the lab has in place of the internet: a file server, and an image registry with and without a login.

use crate::process::cache;
use crate::web::{Reply, Web};
use crate::{Registry, Value, for_good, json};
use std::sync::LazyLock;

pub const FILES: &str = "http://10.79.0.1:8080";
pub const PRIVATE_REGISTRY: &str = "10.79.0.1:5000";
pub const OPEN_REGISTRY: &str = "10.79.0.1:5001";

pub fn start() {
    static SERVERS: LazyLock<(Web, [Registry; 2])> = LazyLock::new(|| {
        for_good(|| {
            let registry = |address: &str| {
                Registry::start_at(address.into(), Some(cache().join("registry")), address == PRIVATE_REGISTRY)
            };
            (
                Web::start_at(&FILES[7..], false, |request| file(&request.path)),
                [PRIVATE_REGISTRY, OPEN_REGISTRY].map(registry),
            )
        })
    });
    LazyLock::force(&SERVERS);
}

pub fn file(path: &str) -> Reply {
    let name = path.trim_start_matches('/').replace("%2b", "+").replace("%7e", "~");
    std::fs::read(cache().join("files").join(name))
        .map_or((404, String::new(), Vec::new()), |body| (200, String::new(), body))
}

/// Settings for preparation, with the versions that the file server has, and upstream's images from the open registry.
pub fn preparation() -> Value {
    start();
    json!({
        "mirror": FILES, "versions": {"containerd": "1.6.20", "runc": "1.1.5", "cniPlugins": "1.1.1", "crictl": "1.34.0"},
        "registries": {"registry.k8s.io": {"mirrors": [format!("http://{OPEN_REGISTRY}")]}},
    })
}

/// A network plugin as an add-on: one bridge and one subnet on each node, with no routes between them.
pub fn network_add_on(pause_image: &str) -> String {
    let config = r#"{"cniVersion": "1.0.0", "name": "lab", "plugins": [{"type": "bridge", "bridge": "cni0", "isDefaultGateway": true,
        "ipMasq": true, "ipam": {"type": "host-local", "ranges": [[{"subnet": "10.233.'$((64 + ${NODE##*.} % 64))'.0/24"}]]}}]}"#;
    let script = format!(
        "trap exit TERM; echo '{config}' >/out/new && busybox mv /out/new /out/10-lab.conflist; busybox sleep 2147483647 & wait"
    );
    let container = json!({
        "name": "install", "image": pause_image, "command": ["busybox", "sh", "-c", script.replace('$', "$$")],
        "env": [{"name": "NODE", "valueFrom": {"fieldRef": {"fieldPath": "status.hostIP"}}}],
        "volumeMounts": [{"name": "out", "mountPath": "/out"}],
    });
    let (labels, folder) = (json!({"app": "network"}), json!({"path": "/etc/cni/net.d", "type": "DirectoryOrCreate"}));
    let pod = json!({"hostNetwork": true, "tolerations": [{"operator": "Exists"}], "containers": [container], "volumes": [{"name": "out", "hostPath": folder}]});
    json!({
        "apiVersion": "apps/v1", "kind": "DaemonSet", "metadata": {"name": "network", "namespace": "kube-system"},
        "spec": {"selector": {"matchLabels": labels}, "template": {"metadata": {"labels": labels}, "spec": pod}},
    })
    .to_string()
}
