use crate::forward::Forward;
use crate::machine::LxdMachine;
use crate::network::{Network, Subnet};
use crate::profile;
use crate::server::Lxd;
use capw_sdk::json::{items, text};
use capw_sdk::preparation::Preparation;
use capw_sdk::secret::SecretRef;
use capw_sdk::{Cluster, ClusterInfrastructure, Description, Endpoint, EndpointSource, FailureDomain};
use capw_sdk::{Kind, Object, Result, Selector, Stop, random, recheck_after, seconds};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::net::IpAddr;

/// A cluster on an LXD or Incus server. With no controlPlaneEndpoint, it gets a port on the server's own address.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct LxdCluster {
    /// A Secret with `server`, and a `token`, a `password`, or `client-crt` and `client-key`. By default, the plugin's.
    pub secret_ref: Option<SecretRef>,
    /// The network for the instances. By default, that of the profile `default`.
    pub network: Option<String>,
    /// The address on which the server forwards to the control plane. An OVN network needs one.
    listen_address: Option<IpAddr>,
    /// Makes the containers privileged, and so root on the server.
    #[serde(default)]
    privileged: bool,
    /// Leaves out the profile for Kubernetes nodes, when yours have all that they need.
    #[serde(default)]
    skip_profile: bool,
    /// Installs a container runtime and Kubernetes before each machine's bootstrap data, for images that lack them.
    pub preparation: Option<Preparation>,
}

#[derive(Default, Deserialize, Serialize, JsonSchema)]
pub struct Status {
    /// The control plane machine's address that the endpoint leads to.
    target: Option<IpAddr>,
}

/// Committed before anything is made.
#[derive(Clone, Deserialize, Serialize)]
pub struct Placement {
    /// Part of the mark, since another management cluster can have an object of the same name.
    id: u32,
    /// The one member that has this cluster's network.
    pub member: Option<String>,
    forward: Option<Forward>,
}

impl Kind for LxdCluster {
    const NAME: &str = "LXDCluster";
    type Role = Cluster;
    type Status = Status;
    type State = Placement;

    fn describe(kind: &mut Description) {
        kind.short_name("lc").wide_column("Target", ".status.target");
        for field in ["secretRef", "network", "listenAddress"] {
            kind.fixed_once_provisioned(field);
        }
    }

    fn reconcile(this: &mut Object<Self>, cluster: &Cluster) -> Result<ClusterInfrastructure> {
        recheck_after(seconds("checkSeconds")? * 4);
        let lxd = Lxd::new(this.spec.secret_ref.as_ref(), &this.namespace)?;
        let server = lxd.describe()?;
        let network = Network::find(&lxd, this.spec.network.as_deref())?;
        let placement = match this.state.clone() {
            Some(placement) => placement,
            None => place(this, cluster, &lxd, &server, &network)?,
        };
        let mark = this.mark(placement.id);

        let mut endpoint = EndpointSource::User;
        if let (Some(forward), Some(subnet)) = (&placement.forward, network.subnet()) {
            let machines = Object::<LxdMachine>::list(&Selector::cluster(&cluster.name))?;
            let opened = forward.open(&lxd, placement.member.as_deref(), &mark)?;
            let target = choose(&machines, &subnet, opened.target());
            // With no machine yet, the discard port holds the place.
            let (address, port) =
                target.map_or((subnet.gateway, 9), |it| (it, cluster.api_server_port.unwrap_or(6443)));
            let port = opened.point(cluster.endpoint.as_ref().map(|it| it.port), address, port)?;
            this.status.target = target;
            endpoint = EndpointSource::Provided(Endpoint { host: forward.address.to_string(), port });
        }
        if let Some(name) = profile_name(this) {
            profile::ensure(&lxd, &name, &mark, this.spec.privileged)?;
        }

        let is_spread = server["environment"]["server_clustered"] == true && placement.member.is_none();
        let members =
            if is_spread { lxd.get("/cluster/members?recursion=1")?.unwrap_or_default() } else { Value::Null };
        let domain = |member: &Value| FailureDomain {
            name: text(&member["server_name"]).into(),
            control_plane: member["status"] == "Online",
            attributes: Vec::new(),
        };
        Ok(ClusterInfrastructure { endpoint, failure_domains: items(&members).map(domain).collect() })
    }

    fn delete(this: &mut Object<Self>, _: Option<&Cluster>) -> Result {
        let Some(placement) = &this.state else { return Ok(()) };
        let (lxd, mark) = (Lxd::new(this.spec.secret_ref.as_ref(), &this.namespace)?, this.mark(placement.id));
        profile::remove(&lxd, &own_profile(this), &mark)?;
        placement
            .forward
            .iter()
            .try_for_each(|forward| forward.open(&lxd, placement.member.as_deref(), &mark)?.remove())
    }
}

fn own_profile(this: &Object<LxdCluster>) -> String {
    format!("capw-{}", this.backend_name(58))
}

/// A cluster that something else manages has none.
pub fn profile_name(this: &Object<LxdCluster>) -> Option<String> {
    (this.state.is_some() && !this.spec.skip_profile).then(|| own_profile(this))
}

fn place(
    this: &mut Object<LxdCluster>,
    cluster: &Cluster,
    lxd: &Lxd,
    server: &Value,
    network: &Network,
) -> Result<Placement> {
    let address = match (this.spec.listen_address, &cluster.endpoint) {
        (None, Some(_)) => None,
        (given, _) => {
            let address =
                given.filter(|_| network.subnet().is_some()).or_else(|| network.listen_address(&lxd.http.url, server));
            let field = if network.subnet().is_some() { "listenAddress" } else { "controlPlaneEndpoint" };
            let remedy = format!("network {} has no address to give the control plane: set spec.{field}", network.name);
            Some(address.ok_or_else(|| Stop::waiting("WaitingForEndpoint", remedy))?)
        }
    };
    let environment = &server["environment"];
    let placement = Placement {
        id: random() as u32,
        member: (environment["server_clustered"] == true && network.is_per_member())
            .then(|| text(&environment["server_name"]).into()),
        forward: address.map(|address| Forward { network: network.name.clone(), address }),
    };
    this.commit(Some(placement.clone()))?;
    Ok(placement)
}

/// The fittest API server. Among equals the present one stays, and keeps its connections.
fn choose(machines: &[Object<LxdMachine>], subnet: &Subnet, present: Option<IpAddr>) -> Option<IpAddr> {
    let candidates = machines.iter().filter_map(|machine| {
        let address =
            machine.status.addresses.iter().filter_map(|it| it.address.parse().ok()).find(|it| subnet.contains(*it))?;
        Some((machine.status.api_server?, Some(address) == present, address))
    });
    candidates.max().map(|(.., address)| address)
}
