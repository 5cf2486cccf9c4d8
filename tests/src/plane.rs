//! A management cluster as plain processes on loopback: etcd, the API server, the controller manager,
//! and Cluster API's three controllers with their webhooks, each under its own role.

use crate::process::{cache, is_in_lab};
use crate::{Api, Daemon, Host, PATIENCE, Run, checkout, eventually, for_good, free_port, keygen, tool, within};
use base64::prelude::{BASE64_STANDARD, Engine};
use http::Method;
use serde_json::{Value, json};
use std::path::{Path, PathBuf};
use std::sync::{LazyLock, Mutex};
use std::{fs, net::TcpStream, process::Command};

/// Program, the prefix of its namespace and service account, and its feature gates.
const CONTROLLERS: [(&str, &str, &str); 3] = [
    ("capi-core", "capi", "ClusterTopology=true,ReconcilerRateLimiting=false,RuntimeSDK=true,InPlaceUpdates=true"),
    ("capi-bootstrap", "capi-kubeadm-bootstrap", "KubeadmBootstrapFormatIgnition=true"),
    (
        "capi-control-plane",
        "capi-kubeadm-control-plane",
        "ClusterTopology=true,KubeadmBootstrapFormatIgnition=true,InPlaceUpdates=true",
    ),
];

pub struct Plane {
    pub dir: PathBuf,
    pub api: Api,
    daemons: Vec<Daemon>,
    api_server: Mutex<Option<(Daemon, Command)>>,
    controllers: Mutex<Vec<(Daemon, Command)>>,
    webhook_ports: Vec<u16>,
}

impl Plane {
    /// The lab's, or else one that lasts as long as this process.
    pub fn shared() -> &'static Self {
        static SHARED: LazyLock<Plane> = LazyLock::new(|| {
            if is_in_lab() {
                return Plane::at(&Plane::lab_dir());
            }
            for_good(|| {
                let mut plane = Plane::start(&checkout().join("target/plane"));
                plane.start_controllers();
                plane
            })
        });
        &SHARED
    }

    fn at(dir: &Path) -> Self {
        let (daemons, api_server, controllers, webhook_ports) = Default::default();
        Self {
            api: Api::new(&dir.join("kubeconfig")),
            dir: dir.into(),
            daemons,
            api_server,
            controllers,
            webhook_ports,
        }
    }

    pub fn lab_dir() -> PathBuf {
        cache().join("state/management")
    }

    /// One beside the shared one, which lasts as long as this process.
    pub fn another(name: &'static str) -> &'static Self {
        Box::leak(Box::new(for_good(move || {
            let mut plane = Plane::start(&Plane::lab_dir().with_file_name(name));
            plane.start_controllers();
            plane
        })))
    }

    /// An API server with Cluster API's CRDs and capw's role, and no controller yet.
    pub fn start(dir: &Path) -> Self {
        let _ = fs::remove_dir_all(dir);
        fs::create_dir_all(dir).unwrap();
        let path = |name: &str| dir.join(name).display().to_string();
        let (etcd_url, port) = (format!("http://127.0.0.1:{}", free_port()), free_port());
        let mut etcd = tool("etcd");
        etcd.args([
            "--data-dir",
            &path("etcd"),
            "--listen-client-urls",
            &etcd_url,
            "--advertise-client-urls",
            &etcd_url,
        ]);
        etcd.args(["--listen-peer-urls", &format!("http://127.0.0.1:{}", free_port()), "--unsafe-no-fsync"]);
        let daemons = vec![spawn(&etcd, dir)];

        keygen(&dir.join("sa.key"), "-t ecdsa -m PEM", "");
        let token = fs::read_to_string("/proc/sys/kernel/random/uuid").unwrap();
        fs::write(dir.join("tokens"), format!("{},admin,admin,system:masters\n", token.trim())).unwrap();
        let writes = json!({
            "level": "Metadata",
            "users": ["system:serviceaccount:capw-system:capw"],
            "verbs": ["create", "update", "patch", "delete"],
        });
        let audit = json!({"apiVersion": "audit.k8s.io/v1", "kind": "Policy", "omitStages": ["RequestReceived"], "rules": [writes]});
        fs::write(dir.join("audit.json"), audit.to_string()).unwrap();
        let made =
            rcgen::generate_simple_self_signed(["127.0.0.1", "10.79.0.1", "10.96.0.1"].map(String::from)).unwrap();
        fs::create_dir(dir.join("certs")).unwrap();
        fs::write(dir.join("certs/tls.crt"), made.cert.pem()).unwrap();
        fs::write(dir.join("certs/tls.key"), made.signing_key.serialize_pem()).unwrap();
        let mut server = tool("kube-apiserver");
        server.args(["--tls-cert-file", &path("certs/tls.crt"), "--tls-private-key-file", &path("certs/tls.key")]);
        server.args(["--etcd-servers", &etcd_url, "--secure-port", &port.to_string()]);
        server.args(["--token-auth-file", &path("tokens"), "--service-account-key-file", &path("sa.key")]);
        server.args(["--service-account-signing-key-file", &path("sa.key"), "--service-account-issuer", "https://lab"]);
        server.args(["--audit-policy-file", &path("audit.json"), "--audit-log-path", &path("audit.log")]);
        server.arg("--audit-log-maxsize=10000");
        // In the lab, a host can be its Node.
        server.args(match is_in_lab() {
            true => [
                "--bind-address=0.0.0.0",
                "--advertise-address=10.79.0.1",
                "--kubelet-preferred-address-types=InternalIP",
            ],
            false => ["--bind-address=127.0.0.1", "--advertise-address=127.0.0.1", "--endpoint-reconciler-type=none"],
        });
        server.args(["--authorization-mode=RBAC", "--service-cluster-ip-range=10.96.0.0/24"]);
        server.arg("--disable-admission-plugins=TaintNodesByCondition");
        let api_server = Mutex::new(Some((spawn(&server, dir), server)));
        eventually(|| TcpStream::connect(("127.0.0.1", port)).is_ok());

        let authority = BASE64_STANDARD.encode(fs::read(dir.join("certs/tls.crt")).unwrap());
        let kubeconfig = json!({
            "apiVersion": "v1", "kind": "Config", "current-context": "lab",
            "clusters": [{"name": "lab", "cluster": {"server": format!("https://127.0.0.1:{port}"), "certificate-authority-data": authority}}],
            "users": [{"name": "lab", "user": {"token": token.trim()}}],
            "contexts": [{"name": "lab", "context": {"cluster": "lab", "user": "lab"}}],
        });
        fs::write(dir.join("kubeconfig"), kubeconfig.to_string()).unwrap();
        let plane = Self { daemons, api_server, ..Self::at(dir) };
        within(PATIENCE, || plane.api.kubectl("get --raw /readyz").attempt(""));
        plane.api.within("capw-system").apply(&fs::read_to_string(checkout().join("deploy/base/rbac.yaml")).unwrap());
        plane.write_kubeconfig("capw", "capw-system", "capw");

        let is_crd = |object: &Value| object["kind"] == "CustomResourceDefinition";
        let mut crds: Vec<Value> = CONTROLLERS.iter().flat_map(|it| components(it.0)).filter(is_crd).collect();
        for crd in &mut crds {
            // Only the stored version is used here, so nothing needs converting.
            crd["spec"]["versions"].as_array_mut().unwrap().retain(|version| version["storage"] == true);
            crd["spec"]["conversion"] = Value::Null;
            let labels = crd["metadata"]["labels"].as_object_mut().unwrap();
            labels.remove("cluster.x-k8s.io/v1beta1");
            labels.insert("clusterctl.cluster.x-k8s.io".into(), "".into());
        }
        plane.create_all(crds);
        plane.api.kubectl("wait --for=condition=Established crd --all").text();
        plane
    }

    pub fn start_controllers(&mut self) {
        let mut manager = tool("kube-controller-manager");
        manager.arg("--kubeconfig").arg(&self.api.kubeconfig).args(["--leader-elect=false", "--secure-port=0"]);
        let for_pods =
            if is_in_lab() { ",serviceaccount,root-ca-cert-publisher,job,deployment,replicaset" } else { "" };
        manager.arg(format!("--controllers=garbagecollector,namespace,clusterrole-aggregation{for_pods}"));
        manager.arg("--root-ca-file").arg(self.dir.join("certs/tls.crt"));
        self.start_controller(manager);

        let certs = self.dir.join("certs");
        let authority = BASE64_STANDARD.encode(fs::read(certs.join("tls.crt")).unwrap());
        let ports = CONTROLLERS.map(|(name, prefix, gates)| {
            let port = free_port();
            let mut objects = components(name);
            let left_out = ["CustomResourceDefinition", "Deployment", "Service", "Certificate", "Issuer"];
            objects.retain(|object| left_out.iter().all(|kind| object["kind"] != *kind));
            for webhook in objects.iter_mut().filter_map(|object| object.get_mut("webhooks")?.as_array_mut()).flatten()
            {
                let path = webhook["clientConfig"]["service"]["path"].as_str().unwrap();
                webhook["clientConfig"] =
                    json!({"url": format!("https://127.0.0.1:{port}{path}"), "caBundle": authority});
            }
            self.create_all(objects);
            let kubeconfig = self.write_kubeconfig(name, &format!("{prefix}-system"), &format!("{prefix}-manager"));
            let mut controller = tool(name);
            controller.arg("--kubeconfig").arg(kubeconfig).arg("--webhook-cert-dir").arg(&certs);
            controller.args(["--webhook-port", &port.to_string(), "--feature-gates", gates]);
            controller.args(["--health-addr=0", "--diagnostics-address=0"]);
            self.start_controller(controller);
            port
        });
        self.webhook_ports = ports.into();
        self.await_webhooks();
    }

    fn start_controller(&self, command: Command) {
        self.controllers.lock().unwrap().push((spawn(&command, &self.dir), command));
    }

    fn await_webhooks(&self) {
        eventually(|| self.webhook_ports.iter().all(|&port| TcpStream::connect(("127.0.0.1", port)).is_ok()));
    }

    /// With SIGKILL. The new processes end with the calling thread.
    ///
    /// The controllers start anew too, as when they lose their Lease. Their caches would otherwise lag by a backoff that
    /// grows with each restart, and on those a MachineSet takes a new Machine's parts for orphans.
    pub fn restart_api_server(&self) {
        let stopped: Vec<Command> = self.controllers.lock().unwrap().drain(..).map(|it| it.1).collect();
        let mut slot = self.api_server.lock().unwrap();
        let (old, command) = slot.take().unwrap();
        drop(old);
        *slot = Some((spawn(&command, &self.dir), command));
        within(PATIENCE, || self.api.kubectl("get --raw /readyz").attempt(""));
        stopped.into_iter().for_each(|command| self.start_controller(command));
        self.await_webhooks();
    }

    /// `capw run`, under the shipped role.
    pub fn capw(&self) -> Command {
        let mut command = crate::capw();
        // As in a Pod, it shares no compiled code with the commands that pack its plugins.
        command.env_remove("XDG_CACHE_HOME").arg("run").arg("--kubeconfig").arg(self.dir.join("capw.kubeconfig"));
        command
    }

    /// Leaves it all running, with a capw that has no plugin, and answers the in-place hooks for all.
    pub fn leave_to_lab(mut self) {
        let (mut capw, address) = (self.capw(), format!("127.0.0.1:{}", free_port()));
        capw.args(["--leader-elect=false", "--listen", &address, "--hooks-url", &format!("https://{address}")]);
        self.daemons.push(spawn(&capw, &self.dir));
        self.api.until("ExtensionConfig", "capw", |it| it["status"]["handlers"].is_array());
        std::mem::forget(self);
    }

    /// A host of the lab's as this cluster's one Node, and a scheduler.
    pub fn add_node(&self) -> (Host, Daemon) {
        let (host, port) = (Host::boot(), self.server().rsplit(':').next().unwrap().to_owned());
        let kubeconfig = self.kubeconfig().to_string().replace("127.0.0.1", "10.79.0.1");
        let config = json!({
            "apiVersion": "kubelet.config.k8s.io/v1beta1", "kind": "KubeletConfiguration", "cgroupDriver": "systemd",
            "authentication": {"anonymous": {"enabled": true}, "webhook": {"enabled": false}}, "authorization": {"mode": "AlwaysAllow"},
        });
        host.sh(&format!(
            "mkdir -p /etc/kubernetes; echo '{kubeconfig}' >/etc/kubernetes/kubelet.conf; echo '{config}' >/var/lib/kubelet/config.yaml
             echo KUBELET_EXTRA_ARGS=--bootstrap-kubeconfig= >/etc/default/kubelet
             iptables -t nat -A PREROUTING -p tcp -d 10.96.0.1 --dport 443 -j DNAT --to 10.79.0.1:{port}; systemctl start kubelet"
        ));
        let mut scheduler = tool("kube-scheduler");
        scheduler.arg("--kubeconfig").arg(&self.api.kubeconfig).args(["--leader-elect=false", "--secure-port=0"]);
        let scheduler = Daemon::start(&scheduler, &self.dir.join("kube-scheduler.log"));
        self.api.ready("Node", &host.name());
        (host, scheduler)
    }

    /// The API server's URL.
    pub fn server(&self) -> String {
        self.kubeconfig()["clusters"][0]["cluster"]["server"].as_str().unwrap().into()
    }

    pub fn kubeconfig(&self) -> Value {
        serde_json::from_slice(&fs::read(&self.api.kubeconfig).unwrap()).unwrap()
    }

    fn create_all(&self, objects: Vec<Value>) {
        let list = json!({"apiVersion": "v1", "kind": "List", "items": objects});
        let mut kubectl = tool("kubectl");
        kubectl.env("HOME", &self.dir).env("KUBECONFIG", &self.api.kubeconfig);
        kubectl.args(["create", "--validate=false", "-f", "-"]).feed(&list.to_string());
    }

    fn write_kubeconfig(&self, name: &str, namespace: &str, account: &str) -> PathBuf {
        let path = format!("/api/v1/namespaces/{namespace}/serviceaccounts/{account}/token");
        let reply = self.api.send(Method::POST, &path, Some(&json!({"spec": {"expirationSeconds": 30 * 86_400}})));
        let mut kubeconfig = self.kubeconfig();
        kubeconfig["users"][0]["user"]["token"] = reply.unwrap()["status"]["token"].take();
        let file = self.dir.join(format!("{name}.kubeconfig"));
        fs::write(&file, kubeconfig.to_string()).unwrap();
        file
    }
}

fn components(name: &str) -> Vec<Value> {
    let text = fs::read_to_string(cache().join(format!("{name}.yaml"))).unwrap();
    text.split("\n---\n").map(|document| serde_saphyr::from_str(document).unwrap()).collect()
}

fn spawn(command: &Command, dir: &Path) -> Daemon {
    let log = dir.join(Path::new(command.get_program()).file_name().unwrap()).with_extension("log");
    // The lab's servers outlive the program that starts them, and end with the lab.
    if dir == Plane::lab_dir() { Daemon::under(&["setsid"], command, &log) } else { Daemon::start(command, &log) }
}
