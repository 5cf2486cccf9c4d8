use capw_sdk::{Cluster, ClusterInfrastructure, EndpointSource, FailureDomain, Kind, Object, Result};
use schemars::JsonSchema;
use serde::Deserialize;

/// A cluster of SSHHosts. Its controlPlaneEndpoint is yours to give: a control plane host, or a balancer before them.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SshCluster {
    /// The SSHHosts' failure domains that the control plane is spread over.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    failure_domains: Vec<String>,
}

impl Kind for SshCluster {
    const NAME: &str = "SSHCluster";
    type Role = Cluster;
    type Status = ();
    type State = ();

    fn reconcile(this: &mut Object<Self>, _: &Cluster) -> Result<ClusterInfrastructure> {
        let domain = |name: &String| FailureDomain { name: name.clone(), control_plane: true, attributes: Vec::new() };
        let failure_domains = this.spec.failure_domains.iter().map(domain).collect();
        Ok(ClusterInfrastructure { endpoint: EndpointSource::User, failure_domains })
    }
}
