//! KindControlPlane: a whole cluster, with its workers.

use crate::cluster::{KindCluster, Record};
use crate::config::{Config, Role};
use crate::converge::Converging;
use crate::kubeadm::Kubeadm;
use crate::network::{Network, any_port};
use crate::node::{Node, WAIT_SECONDS};
use crate::plan::plan;
use crate::{balancer, patch};
use capw_sdk::{ControlPlane, Description, Endpoint, Kind, Object, Result, Running, Stop, recheck_after, seconds};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::{cell::OnceCell, time::Duration};

/// A whole cluster of containers, with no Machines. Once it is up, only its workers can change.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct KindControlPlane {
    /// How many control plane nodes. By default those of the config, or one.
    #[schemars(range(min = 1, max = 7))]
    pub control_planes: Option<usize>,
    /// How many workers. By default those of the config. Any more are like its last, less the ports.
    #[schemars(range(max = 100))]
    pub workers: Option<usize>,
    /// A kind node image. {version} stands for the version. By default, the plugin's.
    pub image: Option<String>,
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
