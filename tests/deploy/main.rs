//! What `cargo xtask dist` wrote, installed as an operator would, with the image as a Pod on a host of the lab's.

use capw_tests::*;
use std::path::{Path, PathBuf};
use std::{fs, process::Command};

const PLUGINS: [&str; 4] = ["ssh", "lxd", "kind", "ansible"];

struct Operator {
    api: Api,
    dir: PathBuf,
    node: Host,
}

impl Operator {
    fn clusterctl(&self, arguments: &str) -> Command {
        let mut command = tool("clusterctl");
        command
            .env_clear()
            .env("HOME", &self.dir)
            .env("KUBECONFIG", &self.api.kubeconfig)
            .env("CLUSTERCTL_DISABLE_VERSIONCHECK", "true");
        command.args(arguments.split(' ')).arg("--config").arg(self.dir.join("clusterctl.yaml"));
        command
    }

    /// Cluster API runs as plain processes here, so its release is one with nothing in it. cert-manager is only its kinds.
    fn stand_in_for_cluster_api(&self) {
        let (core, ours) = (self.dir.join("cluster-api/v1.14.2"), self.dir.join("infrastructure-wasm"));
        fs::create_dir_all(&core).unwrap();
        let metadata = fs::read_to_string(checkout().join("deploy/metadata.yaml")).unwrap();
        fs::write(core.join("metadata.yaml"), metadata.replace("major: 0, minor: 1", "major: 1, minor: 14")).unwrap();
        fs::write(core.join("core-components.yaml"), manifest("Namespace", "capi-system", json!({})).to_string())
            .unwrap();
        Command::new("cp").arg("-r").arg(checkout().join("dist/repository/infrastructure-wasm")).arg(&self.dir).text();
        Command::new("cp").args(["-r", "v0.1.0", "v0.1.1"]).current_dir(&ours).text();
        let provider = |name: &str, sort: &str, file: PathBuf| json!({"name": name, "type": sort, "url": file});
        let providers = [
            provider("cluster-api", "CoreProvider", core.join("core-components.yaml")),
            provider("wasm", "InfrastructureProvider", ours.join("v0.1.0/infrastructure-components.yaml")),
        ];
        fs::write(self.dir.join("clusterctl.yaml"), json!({"providers": providers}).to_string()).unwrap();
        for kind in ["Issuer", "Certificate"] {
            let (plural, schema) = (
                format!("{}s", kind.to_lowercase()),
                json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true}),
            );
            let version = json!({"name": "v1", "served": true, "storage": true, "schema": {"openAPIV3Schema": schema}});
            let spec = json!({"group": "cert-manager.io", "scope": "Namespaced", "names": {"kind": kind, "plural": plural}, "versions": [version]});
            self.api.create("CustomResourceDefinition", &format!("{plural}.cert-manager.io"), json!({"spec": spec}));
        }
        self.api.kubectl("wait --for=condition=Established crd --all").text();
    }

    #[track_caller]
    fn serves(&self) {
        self.api.within("capw-system").kubectl("rollout status deployment/capw --timeout=2m").text();
        for name in PLUGINS {
            self.api.ready("ProviderPlugin", name);
        }
    }

    /// Through the ssh plugin, whose grant is the operator's own.
    #[track_caller]
    fn provision(&self, world: &World, name: &str, host: &Host) {
        world.machine("SSHMachine", name, json!({}), &format!("#cloud-config\nruncmd: ['echo {name} >/ran']\n"));
        world.ready("SSHMachine", name);
        assert_eq!(host.sh("cat /ran").trim(), name);
        world.delete("Machine", name);
        world.gone("Machine", name);
    }

    fn remove(&self, manifests: &Path) {
        tool("kubectl")
            .env("KUBECONFIG", &self.api.kubeconfig)
            .args(["delete", "--ignore-not-found", "-f"])
            .arg(manifests)
            .text();
    }
}

#[test]
fn the_image_serves_through_clusterctl_an_upgrade_and_kustomize() {
    let plane = Plane::another("deploy");
    let (world, (node, _scheduler), host) = (World::on(plane, "tenant"), plane.add_node(), Host::boot());
    let operator = Operator { api: plane.api.clone(), dir: plane.dir.clone(), node };
    let (system, rbac) = (plane.api.within("capw-system"), checkout().join("deploy/base/rbac.yaml"));
    operator.remove(&rbac);
    let image = fs::File::open(checkout().join("dist/image.tar")).unwrap();
    assert!(
        operator
            .node
            .command("exec")
            .args(["ctr", "-n", "k8s.io", "images", "import", "-"])
            .stdin(image)
            .status()
            .unwrap()
            .success()
    );

    // For GitOps, the CRDs come first, and are adopted.
    plane.api.kubectl(&format!("apply -f {}", checkout().join("crds").display())).text();
    operator.stand_in_for_cluster_api();
    operator
        .clusterctl("init --core cluster-api:v1.14.2 --bootstrap - --control-plane - --infrastructure wasm:v0.1.0")
        .text();
    operator.serves();
    system.create(
        "ConfigMap",
        "ssh.config",
        json!({"data": {"grants": "ssh://10.79.0.0/24", "setting.checkSeconds": "7"}}),
    );
    world.lab_key();
    world.create("SSHHost", "h", json!({"spec": host.access()}));
    world.cluster("SSHCluster", json!({"controlPlaneEndpoint": {"host": host.address(), "port": 6443}}));
    operator.provision(&world, "first", &host);

    let doctor = capw().args(["doctor", "--kubeconfig"]).arg(&plane.api.kubeconfig).text();
    assert_mentions(&doctor, &["has the rights", "plugin ansible is serving"]);
    assert!(system.kubectl("exec deployment/capw").args(["--", "/bin/sh", "-c", "true"]).attempt("").is_err());
    let process = operator.node.sh("for pid in $(pgrep -x capw); do grep -E '^(Uid|CapEff|VmHWM)' /proc/$pid/status; grep ' / ' /proc/$pid/mounts; done");
    assert_mentions(&process, &["Uid:\t65532", "CapEff:\t0000000000000000", "/ overlay ro,"]);
    // F40: with every bundled plugin loaded, each replica is well within what it requests.
    let peaks: Vec<u64> =
        process.lines().filter_map(|it| it.strip_prefix("VmHWM:")?.trim().strip_suffix(" kB")?.parse().ok()).collect();
    assert!(peaks.len() == 2 && peaks.iter().all(|kib| kib >> 10 < 128), "{peaks:?}");
    assert_mentions(&fs::read_to_string(checkout().join("deploy/base/deployment.yaml")).unwrap(), &["memory: 128Mi"]);
    let reader = fs::read_to_string(checkout().join("deploy/monitoring/prometheus.yaml")).unwrap();
    assert_mentions(&reader, &[system.list("Secret")[0]["metadata"]["name"].as_str().unwrap()]);

    for entry in fs::read_dir(checkout().join("deploy/templates")).unwrap() {
        let file = entry.unwrap().file_name().into_string().unwrap();
        let Some(flavor) = file.strip_prefix("cluster-template-").and_then(|it| it.strip_suffix(".yaml")) else {
            continue;
        };
        let mut generate = operator.clusterctl(&format!(
            "generate cluster a -n tenant --infrastructure wasm --kubernetes-version v1.34.3 --flavor {flavor}"
        ));
        generate.envs([
            ("SSH_CONTROL_PLANE_ENDPOINT", "10.79.0.250"),
            ("SSH_ADDRESSES", "10.79.0.240/29"),
            ("LXD_IMAGE", "node"),
        ]);
        assert!(world.dry_run(&generate.text())["Cluster/a"].is_object(), "{flavor}");
    }

    operator.clusterctl("upgrade apply --infrastructure wasm:v0.1.1").text();
    operator.serves();
    assert_eq!(system.get("ConfigMap", "ssh.config")["data"]["setting.checkSeconds"], "7");
    operator.provision(&world, "upgraded", &host);

    operator.clusterctl("delete --infrastructure wasm").text();
    eventually(|| system.list("Pod").is_empty());
    for crd in ["issuers", "certificates"] {
        plane.api.delete("CustomResourceDefinition", &format!("{crd}.cert-manager.io"));
    }
    system.kubectl(&format!("apply -k {}", checkout().join("deploy").display())).text();
    operator.serves();
    operator.provision(&world, "kustomized", &host);
}
