use crate::cluster::{KindCluster, Record};
use crate::config::Mount;
use crate::image;
use crate::network::Network;
use crate::node::{Node, WAIT_SECONDS};
use capw_sdk::bootstrap::{self, Metadata};
use capw_sdk::{AddressKind, Description, Instance, Kind, Machine, Object, Result, Stop, recheck_after, seconds};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

const REPLACE: &str = "delete the Machine to have it replaced";
/// After a change of address, the image makes the API server's certificate anew from this file.
const KEEP_CONFIG: &str = "[ ! -e /etc/kubernetes/manifests/kube-apiserver.yaml ] || kubectl --kubeconfig=/etc/kubernetes/admin.conf \
                           -n kube-system get configmap kubeadm-config -o 'jsonpath={.data.ClusterConfiguration}' >/kind/kubeadm.conf || :";

/// One node, as a container.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct KindMachine {
    /// A kind node image. {version} stands for the Machine's. By default, the plugin's.
    image: Option<String>,
    #[serde(default)]
    extra_mounts: Vec<Mount>,
}

#[derive(Default, Deserialize, Serialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Status {
    /// Whether the balancer is to have it as a backend.
    pub serves_api: bool,
}

impl Kind for KindMachine {
    const NAME: &str = "KindMachine";
    type Role = Machine;
    type Status = Status;
    type State = Record;

    fn describe(kind: &mut Description) {
        kind.pooled();
    }

    fn reconcile(this: &mut Object<Self>, machine: &Machine) -> Result<Instance> {
        recheck_after(seconds("checkSeconds")?);
        let record = Record::of(this, &machine.cluster.infrastructure::<KindCluster>()?.spec);
        let (engine, name, is_new) = (record.engine()?, this.backend_name(63), machine.provider_id.is_none());
        let mut fleet = record.fleet(&engine, this, &machine.cluster)?;
        let container = match fleet.get(&name) {
            Some(found) if found.is_running() => found,
            Some(found) if is_new || found.has_never_started() => fleet.start(&found)?,
            Some(_) => {
                return Err(Stop::failed(
                    "InstanceStopped",
                    format!("container {name} is stopped: start it, or {REPLACE}"),
                ));
            }
            None if is_new => {
                let image = image::for_node(this.spec.image.as_ref(), machine.version.as_ref())?;
                let wanted = fleet.node(&name, machine.control_plane, &image, &this.spec.extra_mounts);
                this.commit(Some(record))?;
                let created = fleet.create(&Network::ensure(&engine)?, &wanted)?;
                fleet.start(&created)?
            }
            None => {
                return Err(Stop::failed(
                    "InstanceGone",
                    format!("container {name} is gone from the engine: {REPLACE}"),
                ));
            }
        };
        this.status.serves_api = machine.control_plane;

        let provider_id = format!("kind://docker/{}/{name}", fleet.cluster);
        let metadata = Metadata {
            hostname: name.clone(),
            instance_id: name.clone(),
            extra: vec![("provider_id".into(), provider_id.clone())],
        };
        let addresses = container.addresses().into_iter().filter(|address| !address.is_empty());
        let instance = addresses
            .fold(Instance::new(provider_id).address(AddressKind::Hostname, name), |it, address| {
                it.address(AddressKind::InternalIp, address)
            });
        // The first report must not wait: the balancer learns of the node from it.
        let health =
            Node { engine: &engine, container }.once("bootstrap", if is_new { 0 } else { WAIT_SECONDS }, || {
                Ok((Vec::new(), format!("{}\n{KEEP_CONFIG}", bootstrap::program(&metadata)?)))
            });
        Ok(instance.health(health.map_err(|mut stop| {
            if matches!(&*stop.reason, "BootstrapFailed" | "BootstrapInterrupted") {
                stop.message += &format!("\nMend the cause, and {REPLACE}");
            }
            stop
        })))
    }

    fn delete(this: &mut Object<Self>, _: Option<&Machine>) -> Result {
        Record::remove_containers(this)
    }
}
