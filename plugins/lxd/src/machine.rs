use crate::cluster::LxdCluster;
use crate::server::{Lxd, name_taken};
use crate::{boot, launch};
use capw_sdk::json::{items, text};
use capw_sdk::secret::SecretRef;
use capw_sdk::{AddressKind, Capacity, Description, Instance, Kind, Machine, Object, Result, Stop};
use capw_sdk::{random, recheck_after, seconds};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use std::{collections::BTreeMap, time::Duration};

pub const OWNER: &str = "user.capw.owner";
pub const REPLACE: &str = "delete the Machine to have it replaced";

/// A container or virtual machine, whose image has cloud-init.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct LxdMachine {
    /// The image's alias. {version} stands for the Machine's Kubernetes version.
    pub image_alias: Option<String>,
    /// The image's fingerprint, in place of an alias.
    pub image_fingerprint: Option<String>,
    /// The URL of a server that has the image. By default it is a local one.
    pub image_server: Option<String>,
    /// That server's protocol: simplestreams (the default), lxd or incus.
    pub image_protocol: Option<String>,
    #[serde(default)]
    pub instance_type: InstanceType,
    /// Applied in order, after the cluster's own. By default, `default`.
    pub profiles: Option<Vec<String>>,
    /// The number of processors.
    #[schemars(range(min = 1))]
    pub cpu: Option<u32>,
    /// Such as 4GiB.
    #[schemars(pattern(r"^[0-9]+[MGT]i?B?$"))]
    pub memory: Option<String>,
    /// The root disk's size, such as 20GiB.
    #[schemars(pattern(r"^[0-9]+[MGT]i?B?$"))]
    pub disk: Option<String>,
    /// More devices, by name.
    #[serde(default)]
    pub devices: BTreeMap<String, BTreeMap<String, String>>,
    /// More instance options.
    #[serde(default)]
    pub config: BTreeMap<String, String>,
    /// A member of a clustered server, or @GROUP, for a Machine with no failure domain.
    pub target: Option<String>,
}

#[derive(Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum InstanceType {
    #[default]
    Container,
    VirtualMachine,
}

#[derive(Default, Deserialize, Serialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Status {
    /// What the server says of the instance, such as Running.
    state: Option<String>,
    /// How fit a control plane machine is to be the endpoint's target.
    pub api_server: Option<ApiServer>,
    /// The host writes these.
    #[serde(skip_serializing)]
    #[schemars(skip)]
    pub addresses: Vec<Address>,
}

#[derive(Deserialize)]
pub struct Address {
    pub address: String,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize, JsonSchema)]
pub enum ApiServer {
    Starting,
    Leaving,
    Serving,
}

/// Committed before the instance is made, so that deletion needs no LXDCluster.
#[derive(Clone, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Launch {
    id: u32,
    secret_ref: Option<SecretRef>,
}

impl Kind for LxdMachine {
    const NAME: &str = "LXDMachine";
    const CAPACITY: Option<fn(&Self) -> Result<Capacity>> = Some(capacity);
    type Role = Machine;
    type Status = Status;
    type State = Launch;

    fn describe(kind: &mut Description) {
        kind.short_name("lm").column("State", ".status.state").pooled();
    }

    fn reconcile(this: &mut Object<Self>, machine: &Machine) -> Result<Instance> {
        recheck_after(seconds("checkSeconds")?);
        let cluster = machine.cluster.infrastructure::<LxdCluster>()?;
        let name = this.backend_name(63);
        let is_new = this.state.is_none();
        let launch =
            this.state.clone().unwrap_or(Launch { id: random() as u32, secret_ref: cluster.spec.secret_ref.clone() });
        let (lxd, mark) = (Lxd::new(launch.secret_ref.as_ref(), &this.namespace)?, this.mark(launch.id));

        let mut found = find(&lxd, &name, &mark)?;
        let is_down = |found: &Option<Value>| found.as_ref().is_none_or(|it| it["status"] == "Stopped");
        if machine.provider_id.is_none() && !machine.deleting && is_down(&found) {
            this.commit(Some(launch))?;
            if !is_new && lxd.await_operations(&name)? {
                found = find(&lxd, &name, &mark)?;
            } else if found.take_if(|it| text(&it["last_used_at"]) < "1971").is_some() {
                // A server that went away in mid-create leaves half a filesystem.
                lxd.change(&lxd.request("DELETE", &format!("/instances/{name}"), None))?;
            }
            if found.is_none() {
                launch::create(&lxd, &name, &mark, &this.spec, &cluster, machine)?;
            }
            if is_down(&found) {
                lxd.write("PUT", &format!("/instances/{name}/state"), &json!({"action": "start"}))?;
            }
            found = find(&lxd, &name, &mark)?;
        }

        this.status.state = Some(found.as_ref().map_or("Deleted", |it| text(&it["status"])).into());
        let instance = running(this, &name, found)?;
        let addresses = addresses(&instance);
        let health = boot::check(&lxd, &instance, machine);
        this.status.api_server = match &health {
            _ if !machine.control_plane => None,
            Ok(()) if machine.deleting => Some(ApiServer::Leaving),
            Ok(()) => Some(ApiServer::Serving),
            Err(_) => Some(ApiServer::Starting),
        };
        if addresses.is_empty() {
            return health.and_then(|()| {
                Err(Stop::retry("NoAddress", format!("instance {name} has no address: check its network")))
            });
        }
        let placed = machine.failure_domain.clone().map(|_| text(&instance["location"]).into());
        let found = Instance::new(format!("lxd:///{name}")).address(AddressKind::Hostname, name).failure_domain(placed);
        Ok(addresses.into_iter().fold(found, |it, address| it.address(AddressKind::InternalIp, address)).health(health))
    }

    fn delete(this: &mut Object<Self>, _: Option<&Machine>) -> Result {
        let Some(launch) = &this.state else { return Ok(()) };
        let (lxd, name) = (Lxd::new(launch.secret_ref.as_ref(), &this.namespace)?, this.backend_name(63));
        lxd.await_operations(&name)?;
        let found = lxd.get(&format!("/instances/{name}"))?.filter(|it| it["config"][OWNER] == this.mark(launch.id));
        let Some(found) = found else { return Ok(()) };
        if found["status"] != "Stopped" {
            lxd.write("PUT", &format!("/instances/{name}/state"), &json!({"action": "stop", "force": true}))?;
        }
        lxd.change(&lxd.request("DELETE", &format!("/instances/{name}"), None))
    }
}

fn find(lxd: &Lxd, name: &str, mark: &str) -> Result<Option<Value>> {
    match lxd.get(&format!("/instances/{name}?recursion=1"))? {
        Some(found) if found["config"][OWNER] != mark => Err(name_taken("instance", name)),
        found => Ok(found),
    }
}

fn running(this: &mut Object<LxdMachine>, name: &str, found: Option<Value>) -> Result<Value> {
    let stop = match found {
        Some(found) if found["status"] == "Running" => return Ok(found),
        // Its member is out of reach, which says nothing of the instance.
        Some(found) if found["status"] == "Error" => {
            Stop::retry("Unreachable", format!("the server cannot tell how {name} is"))
        }
        Some(found) => {
            let state = text(&found["status"]).to_lowercase();
            Stop::failed("InstanceStopped", format!("instance {name} is {state}: start it, or {REPLACE}"))
        }
        None => Stop::failed("InstanceGone", format!("instance {name} is gone from the server: {REPLACE}")),
    };
    this.status.api_server = None;
    Err(stop)
}

/// Those of the instance's own devices: none of a Pod network, and no virtual IP. IPv4 comes first.
fn addresses(instance: &Value) -> Vec<&str> {
    let devices = instance["state"]["network"].as_object().into_iter().flatten().map(|(_, device)| device);
    let is_own = |device: &&Value| {
        let mut options = instance["config"].as_object().into_iter().flatten();
        !text(&device["host_name"]).is_empty()
            || options.any(|(key, value)| key.ends_with(".hwaddr") && *value == device["hwaddr"])
    };
    let all = devices.filter(is_own).flat_map(|device| items(&device["addresses"]));
    let global = all.filter(|it| it["scope"] == "global" && !matches!(text(&it["netmask"]), "32" | "128"));
    let mut addresses: Vec<&str> = global.map(|it| text(&it["address"])).collect();
    addresses.sort_by_key(|address| address.contains(':'));
    if addresses.is_empty() {
        recheck_after(Duration::from_secs(1));
    }
    addresses
}

fn capacity(spec: &LxdMachine) -> Result<Capacity> {
    let quantity = |size: &Option<String>| size.as_ref().map(|size| size.trim_end_matches('B').to_owned());
    let sizes = [
        ("cpu", spec.cpu.map(|count| count.to_string())),
        ("memory", quantity(&spec.memory)),
        ("ephemeral-storage", quantity(&spec.disk)),
    ];
    let resources = sizes.into_iter().filter_map(|(name, size)| Some((name.into(), size?))).collect();
    Ok(Capacity { resources, architecture: None, operating_system: Some("linux".into()) })
}
