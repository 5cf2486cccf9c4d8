//! A cluster's containers: finding, making and removing them. None without our mark is ever touched.

use crate::config::Mount;
use crate::engine::Engine;
use crate::image;
use crate::network::Network;
use capw_sdk::http::Request;
use capw_sdk::json::text;
use capw_sdk::{Result, Stop};
use serde_json::{Value, json};

const CLUSTER: &str = "io.x-k8s.kind.cluster";
const ROLE: &str = "io.x-k8s.kind.role";
const OWNER: &str = "capw.cluster.x-k8s.io/owner";
const REVISION: &str = "capw.cluster.x-k8s.io/revision";

#[derive(Clone)]
pub struct Container {
    pub id: String,
    pub name: String,
    listed: Value,
}

/// What one object has of one cluster.
pub struct Fleet<'a> {
    pub engine: &'a Engine,
    pub cluster: String,
    mark: String,
    pub containers: Vec<Container>,
}

impl Container {
    pub fn is_running(&self) -> bool {
        self.listed["State"] == "running"
    }

    pub fn has_never_started(&self) -> bool {
        self.listed["State"] == "created"
    }

    pub fn is_made_from(&self, wanted: &Value) -> bool {
        self.listed["Labels"][REVISION] == wanted["Labels"][REVISION]
    }

    pub fn is_worker(&self) -> bool {
        self.listed["Labels"][ROLE] == "worker"
    }

    /// IPv4, then IPv6. Either may be empty.
    pub fn addresses(&self) -> [&str; 2] {
        let network = self.listed["NetworkSettings"]["Networks"].get("kind").unwrap_or(&Value::Null);
        [text(&network["IPAddress"]), text(&network["GlobalIPv6Address"])]
    }
}

fn list(engine: &Engine, label: &str, value: &str) -> Result<Vec<Container>> {
    let container = |listed: Value| Container {
        id: text(&listed["Id"]).into(),
        name: text(&listed["Names"][0]).trim_start_matches('/').into(),
        listed,
    };
    Ok(engine.list("containers/json", "label", &format!("{label}={value}"))?.into_iter().map(container).collect())
}

fn remove(engine: &Engine, container: &Container) -> Result {
    // Without `v`, a node's /var would stay behind as a volume.
    engine.0.delete(&format!("/containers/{}?force=1&v=1", container.id))
}

pub fn remove_all(engine: &Engine, mark: &str) -> Result {
    list(engine, OWNER, mark)?.iter().try_for_each(|container| remove(engine, container))
}

impl<'a> Fleet<'a> {
    /// `sharers` is what the marks of the cluster's other objects begin with.
    pub fn find(engine: &'a Engine, cluster: String, mark: String, sharers: &str) -> Result<Self> {
        let mut containers = list(engine, CLUSTER, &cluster)?;
        if containers.iter().any(|it| !text(&it.listed["Labels"][OWNER]).starts_with(sharers)) {
            let message =
                format!("the engine has a kind cluster {cluster} that is not this one, and is left alone: rename one");
            return Err(Stop::retry("NameTaken", message));
        }
        containers.retain(|it| it.listed["Labels"][OWNER] == mark);
        Ok(Self { engine, cluster, mark, containers })
    }

    pub fn get(&self, name: &str) -> Option<Container> {
        self.containers.iter().find(|it| it.name == name).cloned()
    }

    /// What every container has.
    pub fn plain(&self, name: &str, role: &str, image: &str) -> Value {
        json!({
            "Hostname": name, "Image": image, "Tty": true, "Env": [], "ExposedPorts": {},
            "Labels": {CLUSTER: self.cluster, ROLE: role, OWNER: self.mark},
            "HostConfig": {"Init": false, "CgroupnsMode": "private", "RestartPolicy": {"Name": "unless-stopped"}, "PortBindings": {}},
        })
    }

    /// What kind's node images expect of their container.
    pub fn node(&self, name: &str, is_control_plane: bool, image: &str, mounts: &[Mount]) -> Value {
        let mut wanted = self.plain(name, if is_control_plane { "control-plane" } else { "worker" }, image);
        let binds: Vec<String> =
            ["/lib/modules:/lib/modules:ro".into()].into_iter().chain(mounts.iter().map(Mount::bind)).collect();
        let host = json!({
            "Privileged": true, "SecurityOpt": ["seccomp=unconfined", "apparmor=unconfined"], "UsernsMode": "host",
            "Tmpfs": {"/tmp": "", "/run": ""}, "Binds": binds,
        });
        json_patch::merge(&mut wanted, &json!({"Volumes": {"/var": {}}, "HostConfig": host}));
        if is_control_plane {
            wanted["Env"] = json!(["KUBECONFIG=/etc/kubernetes/admin.conf"]);
        }
        wanted
    }

    /// Does not start it.
    pub fn create(&mut self, network: &Network, wanted: &Value) -> Result<Container> {
        let (name, mut wanted) = (text(&wanted["Hostname"]), wanted.clone());
        wanted["HostConfig"]["NetworkMode"] = network.id.as_str().into();
        let request = Request::new("POST", format!("/containers/create?name={name}")).json(&wanted);
        match self.engine.0.send(&request)?.status {
            200..300 => {}
            404 => {
                image::pull(self.engine, text(&wanted["Image"])).and_then(|()| self.engine.call(&request)).map(drop)?
            }
            409 => {
                return Err(Stop::retry(
                    "NameTaken",
                    format!("the engine has a container {name} that is not ours, and is left alone"),
                ));
            }
            _ => self.engine.call(&request).map(drop)?,
        }
        self.refreshed(name)
    }

    pub fn start(&mut self, container: &Container) -> Result<Container> {
        if container.is_running() {
            return Ok(container.clone());
        }
        self.engine.post(&format!("/containers/{}/start", container.id), &Value::Null)?;
        self.refreshed(&container.name)
    }

    pub fn remove(&mut self, container: &Container) -> Result {
        self.containers.retain(|it| it.id != container.id);
        remove(self.engine, container)
    }

    fn refreshed(&mut self, name: &str) -> Result<Container> {
        self.containers = list(self.engine, OWNER, &self.mark)?;
        self.get(name)
            .ok_or_else(|| Stop::retry("InstanceGone", format!("container {name} is gone as soon as it is made")))
    }
}

pub fn publish(wanted: &mut Value, port: &str, mapping: Value) {
    wanted["ExposedPorts"][port] = json!({});
    let bindings = &mut wanted["HostConfig"]["PortBindings"][port];
    *bindings = bindings.as_array().into_iter().flatten().cloned().chain([mapping]).collect();
}

/// Labels a container with a digest of the settings that it is made from, so that a change to them shows.
pub fn stamp(wanted: &mut Value, settings: &Value) {
    let fnv = |hash: u64, byte: u8| (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3);
    wanted["Labels"][REVISION] =
        format!("{:016x}", significant(settings).bytes().fold(0xcbf2_9ce4_8422_2325, fnv)).into();
}

/// Leaves out what is unset, so that a field which a later version adds does not outdate a running node.
fn significant(value: &Value) -> String {
    let field = |(name, value): (&String, &Value)| {
        Some(significant(value)).filter(|it| !it.is_empty()).map(|it| format!("{name}({it})"))
    };
    match value {
        Value::Null => String::new(),
        Value::Array(items) => items.iter().map(|item| significant(item) + ",").collect(),
        Value::Object(fields) => fields.iter().filter_map(field).collect(),
        other => other.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stored_revision_stays_what_it_is() {
        let revision = |settings: Value| {
            let mut container = json!({});
            stamp(&mut container, &settings);
            container["Labels"][REVISION].take()
        };
        assert_eq!(revision(json!({"a": [1, {"b": false}], "later": {"c": null, "d": []}})), "4aac8abacaddc60a");
        assert_ne!(revision(json!({"a": [1, {"b": true}]})), "4aac8abacaddc60a");
    }
}
