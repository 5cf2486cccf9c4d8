//! KindControlPlane: a whole cluster, with its workers.

use crate::cluster::{KindCluster, Record};
use crate::config::{self, Config, Family, Role};
use crate::container::{self, Container, Fleet};
use crate::kubeadm::Kubeadm;
use crate::network::{Network, Published, any_port};
use crate::node::{Node, WAIT_SECONDS};
use crate::{balancer, image, patch, setup};
use capw_sdk::{ControlPlane, Description, Endpoint, Kind, Object, Result, Running, Stop, recheck_after, seconds};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use std::{cell::OnceCell, time::Duration};

/// A whole cluster of containers, with no Machines. Once it is up, only its workers can change.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct KindControlPlane {
    /// How many control plane nodes. By default those of the config, or one.
    #[schemars(range(min = 1, max = 7))]
    control_planes: Option<usize>,
    /// How many workers. By default those of the config. Any more are like its last, less the ports.
    #[schemars(range(max = 100))]
    workers: Option<usize>,
    /// A kind node image. {version} stands for the version. By default, the plugin's.
    image: Option<String>,
    config: Option<Config>,
}

#[derive(Default, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Status {
    /// What the kind program calls it.
    kind_name: Option<String>,
    /// How many of its Nodes are Ready, and of how many.
    nodes: Option<String>,
}

/// One node as it is wanted.
struct Planned {
    name: String,
    node: config::Node,
    container: Value,
}

struct Converging<'a> {
    fleet: Fleet<'a>,
    network: Network,
    kubeadm: Kubeadm<'a>,
    /// Control planes first.
    plan: &'a [Planned],
}

impl Kind for KindControlPlane {
    const NAME: &str = "KindControlPlane";
    type Role = ControlPlane;
    type Status = Status;
    type State = Record;

    fn describe(kind: &mut Description) {
        kind.column("Nodes", ".status.nodes").wide_column("Kind name", ".status.kindName");
    }

    fn reconcile(this: &mut Object<Self>, facts: &ControlPlane) -> Result<Running> {
        recheck_after(seconds("checkSeconds")?);
        let mut record = Record::of(this, &facts.cluster.infrastructure::<KindCluster>()?.spec);
        let (engine, config) = (record.engine()?, this.spec.config.clone().unwrap_or_default());
        let (fleet, network) = (record.fleet(&engine, this, &facts.cluster)?, Network::ensure(&engine)?);
        this.status.kind_name = Some(fleet.cluster.clone());
        let given_port = config.networking.api_server_port.filter(|port| *port > 0).map(u16::try_from).transpose();
        let given_port = given_port.map_err(|_| patch::invalid("apiServerPort", "it is over 65535"))?;
        let published =
            network.publish(&engine, config.networking.api_server_address.as_ref(), given_port.unwrap_or(record.port));
        let plan = plan(&this.spec, &config, facts, &fleet, &published)?;
        let control_planes: Vec<String> =
            plan.iter().filter(|it| it.node.role == Role::ControlPlane).map(|it| it.name.clone()).collect();
        let front = if control_planes.len() > 1 { balancer::name(&fleet.cluster) } else { plan[0].name.clone() };
        let names = ["localhost", "127.0.0.1", "::1", &published.host, &published.bind].map(Into::into).into();
        let kubeadm = Kubeadm {
            config: &config,
            cluster: &facts.cluster,
            name: fleet.cluster.clone(),
            endpoint: format!("{front}:6443"),
            names,
            token: OnceCell::new(),
        };
        if !record.initialized {
            // Faults in the config are to show before anything is made.
            patch::containerd("version = 2", &Config { containerd_json_patches: Vec::new(), ..config.clone() })?;
            let version = facts.version.as_deref().unwrap_or_default();
            plan.iter().try_for_each(|it| kubeadm.write(&it.node, &it.name, ["", ""], version, Some("")).map(drop))?;
        }
        this.commit(Some(record.clone()))?;

        let mut cluster = Converging { fleet, network, kubeadm, plan: &plan };
        let unchanged = cluster.discard_outdated(record.initialized);
        let balanced = match (&unchanged, &control_planes[..]) {
            (Ok(()), [_, _, ..]) => {
                balancer::ensure(&mut cluster.fleet, &cluster.network, &published, &control_planes, 6443)
            }
            _ => Ok(()),
        };
        let first = balanced.and_then(|()| cluster.initialize(record.initialized));
        if first
            .as_ref()
            .is_err_and(|stop| stop.reason == "PortInUse" && stop.message.contains(&format!(":{}", record.port)))
            && !record.initialized
        {
            record.port = any_port();
        }
        record.initialized |= first.is_ok();
        this.commit(Some(record))?;
        let first = first?;

        let health = unchanged.and_then(|()| cluster.complete(&first));
        let nodes = survey(&first, health.is_ok() && !config.networking.disable_default_cni)?;
        let ready = nodes.iter().filter(|(_, _, is_ready)| *is_ready).count();
        this.status.nodes = Some(format!("{ready}/{}", plan.len()));
        let health = health.and_then(|()| {
            // With no network plugin, none is Ready until the user brings one.
            let mut unready = plan.iter().filter(|it| {
                !config.networking.disable_default_cni && !nodes.iter().any(|node| node.0 == it.name && node.2)
            });
            unready.next().map_or(Ok(()), |node| {
                recheck_after(Duration::from_secs(1));
                Err(Stop::waiting("NodesNotReady", format!("Node {} is not Ready", node.name)))
            })
        });
        let versions = nodes
            .into_iter()
            .filter(|(name, ..)| name.starts_with(&plan[0].name))
            .map(|(_, version, _)| version)
            .collect();
        let endpoint =
            facts.cluster.endpoint.clone().unwrap_or(Endpoint { host: published.host, port: published.port });
        Ok(Running { endpoint, versions, health })
    }

    fn delete(this: &mut Object<Self>, _: Option<&ControlPlane>) -> Result {
        Record::remove_containers(this)
    }
}

fn plan(
    spec: &KindControlPlane,
    config: &Config,
    facts: &ControlPlane,
    fleet: &Fleet,
    published: &Published,
) -> Result<Vec<Planned>> {
    let mut plan = Vec::new();
    let shared = json!(Config { nodes: Vec::new(), ..config.clone() });
    for (role, word, count) in
        [(Role::ControlPlane, "control-plane", spec.control_planes), (Role::Worker, "worker", spec.workers)]
    {
        let mut nodes: Vec<_> = config.nodes.iter().filter(|node| node.role == role).cloned().collect();
        let more = config::Node { role, extra_port_mappings: Vec::new(), ..nodes.last().cloned().unwrap_or_default() };
        nodes.resize(count.unwrap_or(nodes.len().max((role == Role::ControlPlane).into())), more);
        let is_alone = nodes.len() == 1;
        for (index, node) in nodes.into_iter().enumerate() {
            let name =
                format!("{}-{word}{}", fleet.cluster, if index == 0 { String::new() } else { (index + 1).to_string() });
            let image = image::for_node(node.image.as_ref().or(spec.image.as_ref()), facts.version.as_ref())?;
            let mut container = fleet.node(&name, role == Role::ControlPlane, &image, &node.extra_mounts);
            if role == Role::ControlPlane && is_alone {
                container::publish(&mut container, "6443/tcp", published.mapping());
            }
            connect(&mut container, &node, &config.networking);
            // Not the plugin's own settings: an operator's change to those must not outdate running clusters.
            let port = (role == Role::ControlPlane).then_some((is_alone, published.port));
            container::stamp(&mut container, &json!([node, shared, spec.image, facts.version, port]));
            plan.push(Planned { name, node, container });
        }
    }
    Ok(plan)
}

fn connect(container: &mut Value, node: &config::Node, networking: &config::Networking) {
    for port in &node.extra_port_mappings {
        let protocol = port.protocol.as_deref().unwrap_or("tcp").to_lowercase();
        let any = if networking.ip_family == Family::Ipv6 { "::" } else { "0.0.0.0" };
        let outer = port.host_port.filter(|port| *port > 0).map(|port| port.to_string()).unwrap_or_default();
        let mapping = json!({"HostIp": port.listen_address.as_deref().unwrap_or(any), "HostPort": outer});
        container::publish(container, &format!("{}/{protocol}", port.container_port), mapping);
    }
    if networking.ip_family != Family::Ipv4 {
        container["HostConfig"]["Sysctls"] =
            json!({"net.ipv6.conf.all.disable_ipv6": "0", "net.ipv6.conf.all.forwarding": "1"});
    }
    if let (Some(domains), Some(variables)) = (&networking.dns_search, container["Env"].as_array_mut()) {
        variables.push(format!("KIND_DNS_SEARCH={}", domains.join(" ")).into());
    }
}

/// Each Node's name and version, and whether it is Ready.
fn survey(first: &Node, may_wait: bool) -> Result<Vec<(String, String, bool)>> {
    let list = || {
        let format = r#"jsonpath={range .items[*]}{.metadata.name} {.status.nodeInfo.kubeletVersion} {.status.conditions[?(@.type=="Ready")].status}{"\n"}{end}"#;
        let listed = first.kubectl(&["get", "nodes", "--request-timeout=10s", "-o", format]).map_err(|stop| {
            match &*stop.reason {
                "CommandFailed" => {
                    Stop::retry("APIServerDown", format!("the API server in {} does not answer", first.container.name))
                }
                _ => stop,
            }
        })?;
        let node = |line: &str| {
            line.split_once(' ')
                .and_then(|(name, rest)| rest.split_once(' ').map(|it| (name.into(), it.0.into(), it.1 == "True")))
        };
        Ok::<Vec<_>, Stop>(listed.lines().filter_map(node).collect())
    };
    let nodes = list()?;
    if !may_wait || nodes.iter().all(|node| node.2) {
        return Ok(nodes);
    }
    let _ = first.kubectl(&["wait", "--for=condition=Ready", "nodes", "--all", &format!("--timeout={WAIT_SECONDS}s")]);
    list()
}

impl<'a> Converging<'a> {
    fn is_outdated(&self, container: &Container) -> bool {
        let is_balancer = container.name == balancer::name(&self.fleet.cluster);
        let planned = self.plan.iter().find(|it| it.name == container.name);
        planned.map_or(!is_balancer || !self.kubeadm.endpoint.starts_with(&container.name), |it| {
            !container.is_made_from(&it.container)
        })
    }

    /// Until the cluster is up, whatever the spec no longer describes goes. After that, its control plane must stay.
    fn discard_outdated(&mut self, initialized: bool) -> Result {
        let outdated: Vec<_> = self.fleet.containers.iter().filter(|it| self.is_outdated(it)).cloned().collect();
        match outdated.iter().find(|it| !it.is_worker()) {
            _ if !initialized => outdated.iter().try_for_each(|container| self.fleet.remove(container)),
            Some(fixed) => Err(Stop::failed(
                "ControlPlaneChanged",
                format!(
                    "the spec no longer describes {}, and a running control plane cannot change: undo the edit, or make a new Cluster",
                    fixed.name
                ),
            )),
            None => Ok(()),
        }
    }

    fn boot(&mut self, planned: &Planned) -> Result<Node<'a>> {
        let found =
            self.fleet.get(&planned.name).map_or_else(|| self.fleet.create(&self.network, &planned.container), Ok)?;
        Ok(Node { engine: self.fleet.engine, container: self.fleet.start(&found)? })
    }

    /// A node that a restart has caught in mid-kubeadm is made again.
    fn kubeadm(&mut self, node: &Node, planned: &Planned, first: Option<&Node>, seconds: u32) -> Result {
        let name = if first.is_some() { "kubeadm-join" } else { "kubeadm-init" };
        node.once(name, seconds, || setup::kubeadm(&self.kubeadm, node, &planned.node, first)).or_else(|mut stop| {
            match &*stop.reason {
                "BootstrapInterrupted" => {
                    self.fleet.remove(&node.container).and(Err(Stop::retry(stop.reason, stop.message)))
                }
                "BootstrapFailed" => {
                    stop.message += "\nMend spec.config, or remove the container to have it tried again";
                    Err(stop)
                }
                _ => Err(stop),
            }
        })
    }

    /// Returns the first control plane, once it serves. The other nodes boot meanwhile.
    fn initialize(&mut self, initialized: bool) -> Result<Node<'a>> {
        let (planned, others) = self.plan.split_first().expect("there is a control plane");
        if initialized && self.fleet.get(&planned.name).is_none() {
            return Err(Stop::failed(
                "InstanceGone",
                format!("container {} is gone from the engine: make a new Cluster", planned.name),
            ));
        }
        let first = self.boot(planned)?;
        if !initialized {
            match self.kubeadm(&first, planned, None, 0) {
                Err(stop) if stop.reason != "Bootstrapping" => return Err(stop),
                _ => others.iter().try_for_each(|other| self.boot(other).map(drop))?,
            }
            self.kubeadm(&first, planned, None, WAIT_SECONDS * 4)?;
        }
        Ok(first)
    }

    /// Starts all that can run side by side, and only then waits for each.
    fn complete(&mut self, first: &Node) -> Result {
        let surplus: Vec<_> = self.fleet.containers.iter().filter(|it| self.is_outdated(it)).cloned().collect();
        for worker in surplus {
            // A budget or a stuck Pod must not keep a worker for ever.
            let _ = first.kubectl(&[
                "drain",
                &worker.name,
                "--force",
                "--ignore-daemonsets",
                "--delete-emptydir-data",
                "--timeout=30s",
            ]);
            self.fleet.engine.post(&format!("/containers/{}/stop?t=0", worker.id), &Value::Null)?;
            first.kubectl(&["delete", "node", &worker.name, "--ignore-not-found"])?;
            self.fleet.remove(&worker)?;
        }
        let mut others = Vec::new();
        for planned in &self.plan[1..] {
            if self.fleet.get(&planned.name).is_none() {
                first.kubectl(&["delete", "node", &planned.name, "--ignore-not-found"])?;
            }
            others.push((self.boot(planned)?, planned));
        }
        let mut pending = Ok(());
        for seconds in [0, WAIT_SECONDS] {
            let is_running = |result: &Result| result.as_ref().is_err_and(|stop| stop.reason == "Bootstrapping");
            let mut results = Vec::new();
            for (node, planned) in &others {
                // etcd takes one new member at a time.
                let must_wait = planned.node.role == Role::ControlPlane || seconds > 0;
                if !(must_wait && results.iter().any(Result::is_err)) {
                    results.push(self.kubeadm(node, planned, Some(first), seconds));
                }
            }
            results.push(first.once("addons", seconds, || setup::addons(&self.kubeadm, first)));
            if self.plan.iter().all(|it| it.node.role == Role::ControlPlane)
                && !results[..results.len() - 1].iter().any(Result::is_err)
            {
                results.push(first.once("untaint", seconds, setup::open_control_plane));
            }
            pending = results.into_iter().filter(Result::is_err).min_by_key(is_running).unwrap_or(Ok(()));
            if !is_running(&pending) {
                break;
            }
        }
        pending
    }
}
