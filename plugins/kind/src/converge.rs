//! Brings a whole cluster's containers in line with its plan.

use crate::config::Role;
use crate::container::{Container, Fleet};
use crate::kubeadm::Kubeadm;
use crate::network::Network;
use crate::node::{Node, WAIT_SECONDS};
use crate::plan::Planned;
use crate::{balancer, setup};
use capw_sdk::{Result, Stop};
use serde_json::Value;

pub struct Converging<'a> {
    pub fleet: Fleet<'a>,
    pub network: Network,
    pub kubeadm: Kubeadm<'a>,
    /// Control planes first.
    pub plan: &'a [Planned],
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
    pub fn discard_outdated(&mut self, initialized: bool) -> Result {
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
    pub fn initialize(&mut self, initialized: bool) -> Result<Node<'a>> {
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
    pub fn complete(&mut self, first: &Node) -> Result {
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
