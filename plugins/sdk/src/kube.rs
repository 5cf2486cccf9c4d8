//! Kubernetes, beyond the plugin's own kinds.

use crate::{Result, host};
use serde_json::Value;

/// One object of this namespace, or with no name a list. Needs the capability `read:RESOURCE[.GROUP]`.
pub fn read(api_version: &str, resource: &str, name: Option<&str>) -> Result<Option<Value>> {
    parse(host::kube::read(api_version, resource, name)?)
}

/// A request to the workload cluster; a 404 gives `None`. Needs the capability `workload-cluster`.
pub fn workload(method: &str, path: &str, body: Option<&Value>) -> Result<Option<Value>> {
    parse(host::kube::workload(method, path, body.map(Value::to_string).as_deref())?)
}

fn parse(reply: Option<String>) -> Result<Option<Value>> {
    Ok(reply.as_deref().map(serde_json::from_str).transpose()?)
}
