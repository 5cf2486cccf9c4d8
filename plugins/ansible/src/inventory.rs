//! The files of one run's inventory. Ansible lays them over each other in the order of their names.

use crate::config::{AnsibleConfig, Contact, USER};
use crate::profile::{AnsibleProfile, Groups};
use capw_sdk::json::{fields, overlay};
use capw_sdk::{Object, Result, Stop};
use serde_json::{Value, json};

pub struct Host<'a> {
    pub config: &'a Object<AnsibleConfig>,
    pub contact: &'a Contact,
    pub control_plane: bool,
    pub provider_id: Option<&'a str>,
}

/// What nobody wrote as a template, in the form in which Ansible never takes it for one.
pub fn literal(text: &str) -> Value {
    json!({"__ansible_unsafe": text})
}

/// `kubectl apply` drops a null, so this stands for one in the spec.
pub const NULL: &str = r#"{"__capw_null":true}"#;

/// Names stand unquoted in the INI file, and in patterns.
fn plain(name: &str) -> Result<&str> {
    if name.starts_with(|first: char| first.is_ascii_alphanumeric() || first == '_')
        && name.chars().all(|it| it.is_ascii_alphanumeric() || "._-".contains(it))
    {
        return Ok(name);
    }
    Err(Stop::failed(
        "InvalidInventory",
        format!("{name:?} cannot name a host or a group: it has more than letters, digits and ._-"),
    ))
}

/// `hosts` are in their stored order.
pub fn files(hosts: &[Host], profile: &AnsibleProfile, own: &Value) -> Result<Vec<(String, String)>> {
    let groups = &profile.groups;
    let mut ordered = String::new();
    for (names, role) in [(&groups.control_plane, Some(true)), (&groups.worker, Some(false)), (&groups.all, None)] {
        for group in names {
            ordered += &format!("[{}]\n", plain(group)?);
            for host in hosts.iter().filter(|it| role.is_none_or(|role| role == it.control_plane)) {
                ordered += &format!("{}\n", plain(&host.contact.host)?);
            }
        }
    }
    let (mut defaults, mut decided) = (json!({"all": {"hosts": {}}}), json!({"all": {"hosts": {}}}));
    for Host { config, contact, provider_id, .. } in hosts {
        if !decided["all"]["hosts"][&contact.host].is_null() {
            return Err(Stop::failed("InvalidInventory", format!("two Machines have the hostname {}", contact.host)));
        }
        let mut vars = json!(config.spec.vars);
        let connection = json!({
            "ansible_host": contact.address, "ansible_port": contact.port, "ansible_user": USER, "capw_address": contact.internal,
            "capw_machine": contact.machine, "capw_provider_id": literal(provider_id.unwrap_or_default()),
        });
        overlay(&mut vars, &connection);
        (defaults["all"]["hosts"][&contact.host], decided["all"]["hosts"][&contact.host]) =
            (json!(profile.host_vars), vars);
        for group in config.spec.groups.iter().filter(|it| !groups.control_plane.contains(it)) {
            decided[plain(group)?]["hosts"][&contact.host] = json!({});
        }
    }
    let own = prune(own, hosts, groups, &mut defaults["all"]["hosts"]);
    let named = [
        ("1-groups.ini", ordered),
        ("2-profile.json", defaults.to_string()),
        ("3-own.json", own.to_string().replace(NULL, "null")),
        ("4-machines.json", decided.to_string()),
    ];
    Ok(named.into_iter().filter(|it| it.1 != "{}").map(|(name, text)| (format!("inventory-{name}"), text)).collect())
}

/// The user's groups, with only the hosts of this run, and none in a control plane group that does not belong there.
fn prune(tree: &Value, hosts: &[Host], groups: &Groups, loose: &mut Value) -> Value {
    let mut pruned = json!({});
    for (name, group) in fields(tree) {
        let mut kept = json!({"hosts": {}, "vars": group.get("vars").unwrap_or(&json!({})), "children": prune(&group["children"], hosts, groups, loose)});
        for host in hosts {
            match group["hosts"].get(&host.contact.host) {
                Some(vars) if groups.control_plane.contains(name) && !host.control_plane => {
                    overlay(&mut loose[&host.contact.host], vars)
                }
                Some(vars) => kept["hosts"][&host.contact.host] = vars.clone(),
                None => {}
            }
        }
        pruned[name] = kept;
    }
    pruned
}
