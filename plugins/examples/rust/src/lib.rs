//! A Cluster API provider for a small REST cloud. The host does the rest of the contract.

use capw_sdk::http::{Server, encode};
use capw_sdk::secret::SecretRef;
use capw_sdk::{AddressKind, Cluster, ClusterInfrastructure, Endpoint, EndpointSource, Instance, Machine};
use capw_sdk::{Kind, Object, Result, Stop, bootstrap, recheck_after, seconds};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

capw_sdk::plugin! {
    name: "toy",
    capabilities: ["http", "bootstrap-data"],
    settings: ["checkSeconds" = "60" => "How often each server is checked."],
    kinds: [ToyCluster, ToyMachine],
}

/// A cluster, with a load balancer as its endpoint.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct ToyCluster {
    /// A Secret with the cloud's URL under `server`, and a `token`.
    secret_ref: SecretRef,
}

impl Kind for ToyCluster {
    const NAME: &str = "ToyCluster";
    type Role = Cluster;
    type Status = ();
    type State = SecretRef;

    fn reconcile(this: &mut Object<Self>, _: &Cluster) -> Result<ClusterInfrastructure> {
        let balancers = Things::of(this, "balancers", &this.spec.secret_ref)?;
        let balancer = match balancers.find()? {
            Some(found) => found,
            None => {
                this.commit(Some(this.spec.secret_ref.clone()))?;
                balancers.create(&json!({"port": 6443}))?
            }
        };
        let endpoint = EndpointSource::Provided(Endpoint { host: balancer.address, port: 6443 });
        Ok(ClusterInfrastructure { endpoint, failure_domains: Vec::new() })
    }

    fn delete(this: &mut Object<Self>, _: Option<&Cluster>) -> Result {
        this.state.iter().try_for_each(|login| Things::of(this, "balancers", login)?.delete())
    }
}

/// A server.
#[derive(Deserialize, JsonSchema)]
struct ToyMachine {
    /// Such as small or large.
    size: String,
}

impl Kind for ToyMachine {
    const NAME: &str = "ToyMachine";
    type Role = Machine;
    type Status = ();
    /// Deletion must not depend on the cluster's object, which may be gone by then.
    type State = SecretRef;

    fn reconcile(this: &mut Object<Self>, machine: &Machine) -> Result<Instance> {
        recheck_after(seconds("checkSeconds")?);
        let login = machine.cluster.infrastructure::<ToyCluster>()?.spec.secret_ref;
        let servers = Things::of(this, "servers", &login)?;
        let server = match servers.find()? {
            Some(found) => found,
            None if machine.provider_id.is_some() => {
                return Err(Stop::failed("InstanceGone", "its server is gone: delete the Machine to have it replaced"));
            }
            None => {
                this.commit(Some(login))?;
                let user_data = String::from_utf8_lossy(&bootstrap::data()?.value).into_owned();
                servers.create(&json!({"size": this.spec.size, "userData": user_data}))?
            }
        };
        Ok(Instance::new(format!("toy://{}", server.id)).address(AddressKind::InternalIp, server.address))
    }

    fn delete(this: &mut Object<Self>, _: Option<&Machine>) -> Result {
        this.state.iter().try_for_each(|login| Things::of(this, "servers", login)?.delete())
    }
}

#[derive(Deserialize)]
struct Thing {
    id: u64,
    address: String,
}

/// What the cloud has of one sort for one object. A call can be cut short at any point, so a thing is
/// looked for by its tag before it is made. The tag is also what keeps us from touching anyone else's.
struct Things {
    cloud: Server,
    sort: &'static str,
    tag: String,
}

impl Things {
    fn of<K: Kind>(owner: &Object<K>, sort: &'static str, login: &SecretRef) -> Result<Self> {
        let cloud = Server::from_secret(&login.name)?.header("authorization", "Bearer ", "token");
        Ok(Self { cloud, sort, tag: encode(&format!("{}/{}", owner.namespace, owner.name)) })
    }

    fn find(&self) -> Result<Option<Thing>> {
        let listed: Option<Vec<Thing>> = self.cloud.get(&format!("/{}?tag={}", self.sort, self.tag))?;
        Ok(listed.unwrap_or_default().pop())
    }

    fn create(&self, wanted: &Value) -> Result<Thing> {
        self.cloud.post(&format!("/{}?tag={}", self.sort, self.tag), wanted)
    }

    fn delete(&self) -> Result {
        self.find()?.map_or(Ok(()), |thing| self.cloud.delete(&format!("/{}/{}", self.sort, thing.id)))
    }
}
