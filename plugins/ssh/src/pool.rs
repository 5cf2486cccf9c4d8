//! SSHHostPool: SSHHosts from a list, and from ranges as machines come to want them.

use crate::host::{SshHost, State};
use crate::machine::SshMachine;
use crate::range::Span;
use capw_sdk::json::{fields, overlay, text};
use capw_sdk::{Description, Kind, Object, Resource, Result, Selector, Stop, inventory::dns_name, recheck_after};
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

const LABEL: &str = "capw.cluster.x-k8s.io/host-pool";
/// In one call, which may make only so many host calls.
const WRITES: usize = 200;
/// With so many of its addresses of no use, a range is taken no further: that would be a sweep.
const UNUSABLE: usize = 3;

type Labels = BTreeMap<String, String>;

/// Makes SSHHosts that have a login in common.
#[derive(Deserialize, JsonSchema)]
pub struct SshHostPool {
    /// What each host has, unless its own entry says otherwise.
    #[serde(default, skip_serializing_if = "Value::is_null")]
    #[schemars(schema_with = "host_fields")]
    template: Value,
    /// Each becomes an SSHHost at once. It needs an address, and may have a name.
    #[serde(default)]
    #[schemars(schema_with = "host_list")]
    hosts: Vec<Value>,
    /// An address becomes an SSHHost only when a machine waits for one.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    ranges: Vec<Range>,
}

#[derive(Deserialize, JsonSchema)]
struct Range {
    /// A CIDR, or FIRST-LAST.
    addresses: String,
    /// Takes the highest address first.
    descending: Option<bool>,
    /// Addresses, CIDRs or ranges.
    exclude: Option<Vec<String>>,
}

fn host_fields(generator: &mut SchemaGenerator) -> Schema {
    let mut schema = SshHost::json_schema(generator).to_value();
    for field in ["port", "user"] {
        schema["properties"][field]["default"].take();
    }
    schema["required"].take();
    schema["properties"]["labels"] = json!({"type": "object", "additionalProperties": {"type": "string"}});
    Schema::try_from(schema).unwrap_or_default()
}

fn host_list(generator: &mut SchemaGenerator) -> Schema {
    let mut entry = host_fields(generator).to_value();
    (entry["required"], entry["properties"]["name"]) = (json!(["address"]), json!({"type": "string"}));
    Schema::try_from(json!({"type": "array", "items": entry})).unwrap_or_default()
}

#[derive(Default, Deserialize, Serialize, JsonSchema)]
pub struct PoolStatus {
    /// The SSHHosts that it has made.
    hosts: usize,
    free: usize,
}

struct Entry {
    name: String,
    labels: Labels,
    spec: Value,
}

fn invalid(message: String) -> Stop {
    Stop::failed("InvalidObject", message)
}

impl Kind for SshHostPool {
    const NAME: &str = "SSHHostPool";
    type Role = Resource;
    type Status = PoolStatus;
    type State = ();

    fn describe(kind: &mut Description) {
        kind.column("Hosts", ".status.hosts").column("Free", ".status.free");
    }

    fn reconcile(this: &mut Object<Self>, _: &Resource) -> Result {
        let made: BTreeMap<String, Object<SshHost>> =
            this.children()?.into_iter().map(|it| (it.name.clone(), it)).collect();
        this.status =
            PoolStatus { hosts: made.len(), free: made.values().filter(|it| crate::claim::is_free(it)).count() };
        let mut entries = this.spec.hosts.iter().map(|own| entry(this, own)).collect::<Result<Vec<_>>>()?;
        let listed: BTreeSet<&str> = this.spec.hosts.iter().map(|it| text(&it["address"])).collect();
        let ranges = this.spec.ranges.iter().map(Range::parse).collect::<Result<Vec<_>>>()?;
        for address in made.values().map(|it| &it.spec.access.address).filter(|it| !listed.contains(it.as_str())) {
            if Span::parse(address).is_some_and(|one| {
                ranges.iter().any(|(span, _, out)| span.holds(one) && !out.iter().any(|it| it.holds(one)))
            }) {
                entries.push(entry(this, &json!({"address": address}))?);
            }
        }
        let supplied = supply(this, &made, &listed, ranges, &mut entries);

        let names: BTreeSet<&String> = entries.iter().map(|it| &it.name).collect();
        if names.len() < entries.len() {
            return Err(invalid("two of its hosts have one name".into()));
        }
        let mut writes = 0;
        for gone in made.values().filter(|it| !it.deleting && !names.contains(&it.name)).take(WRITES) {
            gone.remove()?;
        }
        for Entry { name, labels, spec } in &entries {
            writes += usize::from(Object::<SshHost>::apply(name, labels, spec, made.get(name))?);
            if writes == WRITES {
                recheck_after(Duration::ZERO);
                return Err(Stop::waiting("Scaling", "its hosts are being made"));
            }
        }
        supplied
    }
}

impl Range {
    fn parse(&self) -> Result<(Span, bool, Vec<Span>)> {
        let refuse = |text: &String| invalid(format!("{text:?} is not an address, a CIDR or FIRST-LAST"));
        let excluded =
            self.exclude.iter().flatten().map(|it| Span::parse(it).ok_or_else(|| refuse(it))).collect::<Result<_>>()?;
        Ok((
            Span::of_hosts(&self.addresses).ok_or_else(|| refuse(&self.addresses))?,
            self.descending == Some(true),
            excluded,
        ))
    }
}

fn entry(pool: &Object<SshHostPool>, own: &Value) -> Result<Entry> {
    let mut spec = json!({});
    [&pool.spec.template, own].into_iter().for_each(|layer| overlay(&mut spec, layer));
    let mut take = |key| spec.as_object_mut().and_then(|it| it.remove(key)).unwrap_or_default();
    let (name, labels) = (take("name"), take("labels"));
    let name = name
        .as_str()
        .map_or_else(|| dns_name(&format!("{}-{}", pool.name, text(&own["address"])).replace('.', "-")), Into::into);
    if spec["secretRef"].is_null() {
        return Err(invalid(format!("the host {name} has no secretRef: give one in the template")));
    }
    // Clones of one image all have the same hostname.
    if spec["hostname"].is_null() && name.len() < 64 {
        spec["hostname"] = name.as_str().into();
    }
    let labels = fields(&labels)
        .map(|(key, value)| (key.clone(), text(value).into()))
        .chain([(LABEL.into(), pool.name.clone())]);
    Ok(Entry { name, labels: labels.collect(), spec })
}

/// Adds an entry for each machine that waits, and that no host of this pool is about to serve.
fn supply(
    pool: &Object<SshHostPool>,
    made: &BTreeMap<String, Object<SshHost>>,
    listed: &BTreeSet<&str>,
    ranges: Vec<(Span, bool, Vec<Span>)>,
    entries: &mut Vec<Entry>,
) -> Result {
    if ranges.is_empty() {
        return Ok(());
    }
    let sample = entry(pool, &json!({"address": "any"}))?;
    let spec: SshHost = serde_json::from_str(&sample.spec.to_string())?;
    let wants = |machine: &&Object<SshMachine>| {
        machine.status.awaits.as_ref().is_some_and(|it| {
            let is_placed = it.failure_domain.is_none() || it.failure_domain == spec.failure_domain;
            is_placed && spec.serves_as(it.role) && machine.spec.admits(&sample.name, &sample.labels)
        })
    };
    let machines = Object::<SshMachine>::list(&Selector::default())?;
    // A machine that has just claimed a host may still say that it waits.
    let served: BTreeSet<&String> = made.values().filter_map(|it| Some(&it.state.as_ref()?.machine)).collect();
    let waiting = machines.iter().filter(wants).filter(|it| !served.contains(&it.name)).count();
    let ranged = || made.values().filter(|it| !listed.contains(it.spec.access.address.as_str()) && it.state.is_none());
    let coming = ranged().filter(|it| matches!(it.status.state, None | Some(State::Free))).count();
    let lacking = waiting.saturating_sub(coming);
    let unusable: Vec<&str> = ranged()
        .filter(|it| matches!(it.status.state, Some(State::Unreachable | State::InUse)))
        .map(|it| &*it.spec.access.address)
        .collect();
    if lacking == 0 {
        return Ok(());
    }
    if unusable.len() >= UNUSABLE {
        let message =
            format!("no further address is tried while {} cannot be used: mend or exclude them", unusable.join(", "));
        return Err(Stop::waiting("AddressesUnusable", message));
    }
    let others = Object::<SshHost>::list(&Selector::default())?;
    let mut taken: BTreeSet<String> =
        others.into_iter().map(|it| it.spec.access.address).chain(listed.iter().map(|&it| it.into())).collect();
    let addresses = ranges.into_iter().flat_map(|(span, descending, excluded)| span.addresses(descending, excluded));
    let unused: Vec<String> =
        addresses.map(|it| it.to_string()).filter(|it| taken.insert(it.clone())).take(lacking).collect();
    for address in &unused {
        entries.push(entry(pool, &json!({"address": address}))?);
    }
    if unused.len() < lacking {
        Err(Stop::waiting("Exhausted", "machines wait, and its ranges have no address left"))
    } else {
        Ok(())
    }
}
