//! One small cluster of each provider, on real backends, whose machines only count their bootstraps.

use capw_tests::playbooks::{self, steps};
use capw_tests::*;

pub const CLUSTERS: [&str; 4] = ["ssh", "lxd", "kind", "ansible"];
const COUNTED: &str = "#cloud-config\nruncmd: ['echo once >>/ran']\n";
const MACHINES: usize = 2;

pub struct Fleet {
    pub world: World,
    pub hosts: Vec<Host>,
    /// Those under the ansible plugin.
    pub members: Vec<Host>,
    pub control_node: Host,
    pub lxd: Lxd,
    pub docker: Docker,
}

fn name(object: &Value) -> &str {
    object["metadata"]["name"].as_str().unwrap()
}

impl Fleet {
    pub fn start(plane: &'static Plane) -> Self {
        let world = World::on(plane, "default-tenant").serving("ssh", "SSHHost", &["--grant", "ssh://10.79.0.0/24"]);
        let (lxd, docker) = (Lxd::start("plain"), Docker::start("docker", "plain"));
        let (grant, server) = (format!("{} in NAMESPACE", docker.socket()), format!("server={}", docker.socket()));
        world.add("lxd", &Lxd::GRANTS);
        world.add("kind", &["--grant", &grant, "--grant", "bootstrap-data", "--set", &server]);
        world.add("ansible", &playbooks::GRANTS);
        world.lab_key();
        world.secret("server", "lxd", json!({"server": lxd.url(), "password": Lxd::PASSWORD}));
        world.noting_profile();
        let [hosts, members] = [("ssh", 3), ("ansible", 2)]
            .map(|(user, count)| (0..count).map(|_| world.noting_host(json!({"for": user}))).collect());
        Self { hosts, members, control_node: Host::boot_from("runner"), lxd, docker, world }
    }

    pub fn create(&self) {
        let world = &self.world;
        self.hosts.iter().chain(&self.members).for_each(|host| drop(host.sh("rm -f /ran /steps")));
        // Nothing listens at these endpoints.
        world.ssh_infrastructure("ssh", "10.79.0.1", json!({"for": "ssh"}));
        world.create("LXDCluster", "lxd", json!({"spec": {"secretRef": {"name": "server"}}}));
        world.create("LXDMachineTemplate", "lxd", json!({"spec": {"template": {"spec": {"imageAlias": "plain"}}}}));
        world.create("KindCluster", "kind", json!({}));
        world.create("KindMachineTemplate", "kind", json!({"spec": {"template": {"spec": {"image": "lab/plain"}}}}));
        for (name, provider) in [("ssh", "SSH"), ("lxd", "LXD"), ("kind", "Kind")] {
            let reference = |ending: &str| json!({"apiGroup": "infrastructure.cluster.x-k8s.io", "kind": format!("{provider}{ending}"), "name": name});
            let metadata = json!({"labels": {"cluster.x-k8s.io/cluster-name": name}});
            world.create("Secret", name, json!({"metadata": metadata, "stringData": {"value": COUNTED}}));
            world.create("Cluster", name, json!({"spec": {"infrastructureRef": reference("Cluster")}}));
            let machine = json!({"clusterName": name, "infrastructureRef": reference("MachineTemplate"), "bootstrap": {"dataSecretName": name}});
            let spec =
                json!({"clusterName": name, "replicas": MACHINES, "selector": {}, "template": {"spec": machine}});
            world.create("MachineDeployment", name, json!({"spec": spec}));
        }
        // A health check needs an API server that answers, so this cluster's is the management plane's own.
        let port: u16 = world.plane.server().rsplit(':').next().unwrap().parse().unwrap();
        self.members
            .iter()
            .for_each(|host| drop(host.sh(&format!("echo '{}' >/kubeconfig", world.plane.kubeconfig()))));
        world.ssh_infrastructure("ansible", "10.79.0.1", json!({"for": "ansible"}));
        world.patch("SSHCluster", "ansible", json!({"spec": {"controlPlaneEndpoint": {"port": port}}}));
        let spec = json!({"version": "v1.34.3", "profile": "noting", "runner": {"controlNode": self.control_node.access(), "attempts": 10}});
        world.ansible_cluster("ansible", "SSH", spec, 1);
    }

    /// Or what is not.
    pub fn is_ready(&self) -> Result<(), String> {
        for (kind, count) in [
            ("SSHMachine", MACHINES + 2),
            ("LXDMachine", MACHINES),
            ("KindMachine", MACHINES),
            ("AnsibleControlPlane", 1),
        ] {
            let all: Vec<Value> = self.world.list(kind).iter().map(|it| condition(it, "Ready").clone()).collect();
            if all.len() != count || all.iter().any(|it| it["status"] != "True") {
                return Err(format!("{kind}: {all:?}"));
            }
        }
        self.world.has_joined("ansible", 2).then_some(()).ok_or("the members have not joined".into())
    }

    #[track_caller]
    pub fn assert_each_was_claimed_and_bootstrapped_once(&self) {
        let mut ran: Vec<String> = self.hosts.iter().map(|it| it.sh("cat /ran 2>/dev/null || :")).collect();
        ran.sort();
        assert_eq!(ran, ["", "once\n", "once\n"]);
        let claimed = self
            .world
            .list("SSHHost")
            .iter()
            .filter(|it| it["metadata"]["annotations"]["capw.cluster.x-k8s.io/state"].is_string())
            .count();
        assert_eq!(claimed, MACHINES + 2);
        let in_lxd = self.lxd.host.sh("for it in $(lxc list -f csv -c n); do lxc exec $it -- cat /ran; done");
        let in_docker = self
            .docker
            .host
            .sh("for it in $(docker ps -aq --filter ancestor=lab/plain); do docker exec $it cat /ran; done");
        assert_eq!([in_lxd, in_docker], ["once\nonce\n"; 2]);

        // A run that a cut has failed is rightly run again, so the runs that were started are held against those that were counted.
        let state =
            self.world.get("AnsibleControlPlane", "ansible")["metadata"]["annotations"]["capw.cluster.x-k8s.io/state"]
                .take();
        let runs = serde_json::from_str::<Value>(state.as_str().unwrap()).unwrap()["runs"].as_u64().unwrap() as usize;
        let noted = self.members.iter().map(|it| steps(it).len()).max().unwrap();
        assert!((2..=runs).contains(&noted), "{noted} steps in {runs} runs");
    }

    pub fn delete(&self) {
        for name in CLUSTERS {
            self.world.delete("Cluster", name);
        }
    }

    pub fn is_gone(&self) -> Result<(), String> {
        let hosts = self.world.list("SSHHost").into_iter().filter(|it| it["status"]["state"] != "Free");
        let left: Vec<Value> = self
            .world
            .list("Cluster")
            .into_iter()
            .chain(hosts)
            .map(|it| json!([name(&it), it["status"]["conditions"]]))
            .collect();
        if left.is_empty() { Ok(()) } else { Err(json!(left).to_string()) }
    }

    #[track_caller]
    pub fn assert_nothing_is_left(&self) {
        self.lxd.assert_nothing_is_left_of(&self.world);
        self.docker.assert_empty();
        for host in self.hosts.iter().chain(&self.members).chain([&self.control_node]) {
            assert_eq!(host.sh("find /var/lib/capw /home/lab/.local -type f 2>/dev/null || :"), "", "{}", host.name());
        }
        for name in &CLUSTERS[..3] {
            self.world.delete("Secret", name);
        }
        let kinds = "machines,sshmachines,lxdmachines,kindmachines,sshmachinetemplates,lxdmachinetemplates,kindmachinetemplates,ansibleconfigs,ansibleconfigtemplates,secrets";
        within(PATIENCE, || {
            let left = self.world.kubectl(&format!("get {kinds} -o name")).text();
            (left == "secret/key\nsecret/server\n").then_some(()).ok_or(left)
        });
    }
}
