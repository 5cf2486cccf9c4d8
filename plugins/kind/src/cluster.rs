use crate::balancer;
use crate::container::{self, Fleet};
use crate::control_plane::KindControlPlane;
use crate::engine::Engine;
use crate::machine::KindMachine;
use crate::network::{Network, any_port};
use capw_sdk::secret::SecretRef;
use capw_sdk::{Cluster, ClusterInfrastructure, Description, Endpoint, EndpointSource, Kind, Object, Result, Selector};
use capw_sdk::{backend_name, random, recheck_after, seconds};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A cluster on a Docker or Podman engine. Unless its control plane is a KindControlPlane, it has a balancer.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct KindCluster {
    /// A Secret with the engine's URL under `server`, and `ca.crt`, `tls.crt` and `tls.key`. By default, the plugin's.
    pub secret_ref: Option<SecretRef>,
    /// Where on the engine's machine the balancer is published. By default, where both capw and the nodes reach it.
    listen_address: Option<String>,
}

/// An object's state. It is committed before anything is made, so that deletion needs nothing else.
#[derive(Clone, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Record {
    /// Part of the mark, since another management cluster can have an object of the same name.
    pub id: u32,
    pub secret_ref: Option<SecretRef>,
    /// The API server's, on the engine's machine.
    pub port: u16,
    /// Whether a whole cluster has come up, after which its control plane is never made anew.
    pub initialized: bool,
}

impl Record {
    pub fn of<K: Kind<State = Self>>(this: &Object<K>, cluster: &KindCluster) -> Self {
        this.state.clone().unwrap_or_else(|| Self {
            id: random() as u32,
            secret_ref: cluster.secret_ref.clone(),
            port: any_port(),
            initialized: false,
        })
    }

    pub fn engine(&self) -> Result<Engine> {
        Engine::new(self.secret_ref.as_ref())
    }

    /// The object's containers, in a cluster that this namespace's objects share.
    pub fn fleet<'a, K: Kind>(&self, engine: &'a Engine, this: &Object<K>, cluster: &Cluster) -> Result<Fleet<'a>> {
        // The longest name that is made from it must still be a host name.
        Fleet::find(
            engine,
            backend_name(&this.namespace, &cluster.name, 40),
            this.mark(self.id),
            &format!("capw:{}/", this.namespace),
        )
    }

    pub fn remove_containers<K: Kind<State = Self>>(this: &Object<K>) -> Result {
        this.state.iter().try_for_each(|record| container::remove_all(&record.engine()?, &this.mark(record.id)))
    }
}

impl Kind for KindCluster {
    const NAME: &str = "KindCluster";
    type Role = Cluster;
    type Status = ();
    type State = Record;

    fn describe(kind: &mut Description) {
        kind.fixed_once_provisioned("secretRef").fixed_once_provisioned("listenAddress");
    }

    fn reconcile(this: &mut Object<Self>, cluster: &Cluster) -> Result<ClusterInfrastructure> {
        recheck_after(seconds("checkSeconds")?);
        let mut record = Record::of(this, &this.spec);
        let engine = record.engine()?;
        let network = Network::ensure(&engine)?;
        if cluster.control_plane_kind.as_deref() == Some(KindControlPlane::NAME) {
            return Ok(ClusterInfrastructure { endpoint: EndpointSource::ControlPlane, failure_domains: Vec::new() });
        }

        let mut fleet = record.fleet(&engine, this, cluster)?;
        this.commit(Some(record.clone()))?;
        let machines = Object::<KindMachine>::list(&Selector::cluster(&cluster.name))?;
        let backends: Vec<String> =
            machines.iter().filter(|it| it.status.serves_api).map(|it| it.backend_name(63)).collect();
        let port = cluster.endpoint.as_ref().map_or(record.port, |endpoint| endpoint.port);
        let published = network.publish(&engine, this.spec.listen_address.as_ref(), port);
        let made =
            balancer::ensure(&mut fleet, &network, &published, &backends, cluster.api_server_port.unwrap_or(6443));
        if made.as_ref().is_err_and(|stop| stop.reason == "PortInUse") && cluster.endpoint.is_none() {
            record.port = any_port();
            this.commit(Some(record))?;
        }
        let endpoint = EndpointSource::Provided(Endpoint { host: published.host, port });
        made.map(|()| ClusterInfrastructure { endpoint, failure_domains: Vec::new() })
    }

    fn delete(this: &mut Object<Self>, _: Option<&Cluster>) -> Result {
        Record::remove_containers(this)
    }
}
