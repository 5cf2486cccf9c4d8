//! The work of `tests/lab/go-tools/baseline`, as a plugin.

use capw_sdk::http::Server;
use capw_sdk::*;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

plugin! {
    name: "fleet",
    capabilities: ["http", "bootstrap-data"],
    settings: ["server" = "" => "The backend's URL."],
    kinds: [FleetCluster, FleetMachine],
}

/// Cluster API's own controllers want one.
#[derive(Deserialize, JsonSchema)]
struct FleetCluster {}

impl Kind for FleetCluster {
    const NAME: &str = "FleetCluster";
    type Role = Cluster;
    type Status = ();
    type State = ();

    fn reconcile(_: &mut Object<Self>, _: &Cluster) -> Result<ClusterInfrastructure> {
        Ok(ClusterInfrastructure { endpoint: EndpointSource::User, failure_domains: Vec::new() })
    }
}

#[derive(Deserialize, JsonSchema)]
struct FleetMachine {
    size: String,
}

#[derive(Deserialize)]
struct Made {
    address: String,
}

fn backend(this: &Object<FleetMachine>) -> Result<(Server, String)> {
    Ok((Server::new(setting::<String>("server")?), format!("/servers/{}/{}", this.namespace, this.name)))
}

impl Kind for FleetMachine {
    const NAME: &str = "FleetMachine";
    type Role = Machine;
    type Status = ();
    type State = ();

    fn describe(kind: &mut Description) {
        kind.provider_id("fleet://{namespace}/{name}");
    }

    fn reconcile(this: &mut Object<Self>, machine: &Machine) -> Result<Instance> {
        let (server, path) = backend(this)?;
        let made: Made = if machine.provider_id.is_some() {
            server.get(&path)?.ok_or_else(|| Stop::failed("InstanceGone", "its server is gone"))?
        } else {
            let user_data = String::from_utf8_lossy(&bootstrap::data()?.value).into_owned();
            server.post(&path, &json!({"size": this.spec.size, "userData": user_data}))?
        };
        Ok(Instance::new(format!("fleet://{}/{}", this.namespace, machine.name))
            .address(AddressKind::InternalIp, made.address))
    }

    fn delete(this: &mut Object<Self>, _: Option<&Machine>) -> Result {
        let (server, path) = backend(this)?;
        server.delete(&path)
    }
}
