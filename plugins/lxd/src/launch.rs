//! An LXDMachine's spec as a request for an instance.

use crate::boot;
use crate::cluster::{self, LxdCluster};
use crate::machine::{InstanceType, LxdMachine, OWNER};
use crate::server::Lxd;
use capw_sdk::http::encode;
use capw_sdk::json::{items, text};
use capw_sdk::preparation::{Preparation, Software};
use capw_sdk::{Machine, Object, Result, Stop};
use serde_json::{Value, json};

pub fn create(
    lxd: &Lxd,
    name: &str,
    mark: &str,
    spec: &LxdMachine,
    cluster: &Object<LxdCluster>,
    machine: &Machine,
) -> Result {
    let is_container = spec.instance_type == InstanceType::Container;
    let listed = spec.profiles.clone().unwrap_or_else(|| vec!["default".into()]);
    let profiles: Vec<String> =
        cluster::profile_name(cluster).filter(|_| is_container).into_iter().chain(listed).collect();
    let in_bytes = |size: &String| format!("{}B", size.trim_end_matches('B'));

    let mut config = json!(spec.config);
    for (key, value) in
        [("limits.cpu", spec.cpu.map(|it| it.to_string())), ("limits.memory", spec.memory.as_ref().map(in_bytes))]
    {
        if let Some(value) = value {
            config[key] = value.into();
        }
    }
    config[OWNER] = mark.into();
    let plan = |it: &Preparation| it.plan(Software::Kubernetes(machine.version.clone().unwrap_or_default())).program();
    boot::configure(&mut config, name, cluster.spec.preparation.as_ref().map(plan).transpose()?)?;

    let mut devices = json!(spec.devices);
    if let (Some(network), true) = (&cluster.spec.network, devices.get("eth0").is_none()) {
        let is_managed = lxd.get(&format!("/networks/{}", encode(network)))?.is_some_and(|it| it["managed"] == true);
        devices["eth0"] = match is_managed {
            true => json!({"type": "nic", "name": "eth0", "network": network}),
            false => json!({"type": "nic", "name": "eth0", "nictype": "bridged", "parent": network}),
        };
    }
    if !is_container {
        // For an image whose agent does not offer cloud-init its data.
        devices["cloud-init"] = json!({"type": "disk", "source": "cloud-init:config"});
    }
    if let Some(size) = &spec.disk {
        let (key, mut root) = root_disk(lxd, &devices, &profiles)?;
        root["size"] = in_bytes(size).into();
        devices[key] = root;
    }

    let body = json!({
        "name": name, "type": spec.instance_type, "source": source(spec, machine)?,
        "profiles": profiles, "config": config, "devices": devices,
    });
    let pinned = cluster.state.as_ref().and_then(|placement| placement.member.as_ref());
    let member = pinned.or(machine.failure_domain.as_ref()).or(spec.target.as_ref());
    lxd.change(&lxd.request("POST", "/instances", member.map(String::as_str)).json(&body)).map_err(|refusal| {
        explain(lxd, &body).ok().flatten().filter(|_| refusal.reason == "ServerRefused").unwrap_or(refusal)
    })
}

fn source(spec: &LxdMachine, machine: &Machine) -> Result<Value> {
    let mut source = match (&spec.image_fingerprint, &spec.image_alias) {
        (Some(fingerprint), None) => json!({"fingerprint": fingerprint}),
        (None, Some(alias)) => {
            json!({"alias": alias.replace("{version}", machine.version.as_deref().unwrap_or_default())})
        }
        _ => return Err(Stop::failed("ImageUnknown", "give one of imageAlias and imageFingerprint in the template")),
    };
    source["type"] = "image".into();
    if let Some(server) = &spec.image_server {
        (source["mode"], source["server"]) = ("pull".into(), server.as_str().into());
        source["protocol"] = spec.image_protocol.as_deref().unwrap_or("simplestreams").into();
    }
    Ok(source)
}

/// A device is overridden whole, so the size goes into a copy of the one in force.
fn root_disk(lxd: &Lxd, devices: &Value, profiles: &[String]) -> Result<(String, Value)> {
    let root_in = |devices: &Value| {
        let mut devices = devices.as_object()?.clone().into_iter();
        devices.find(|(_, device)| device["type"] == "disk" && device["path"] == "/")
    };
    let mut found = root_in(devices);
    for profile in profiles.iter().rev() {
        if found.is_none() {
            found = lxd.get(&format!("/profiles/{}", encode(profile)))?.and_then(|it| root_in(&it["devices"]));
        }
    }
    found.ok_or_else(|| {
        Stop::retry("ServerRefused", "disk is set, and no profile has a root disk: add `default` to profiles")
    })
}

/// The server's own message does not always say what it is that it did not find.
fn explain(lxd: &Lxd, body: &Value) -> Result<Option<Stop>> {
    for profile in items(&body["profiles"]).map(text) {
        if lxd.get(&format!("/profiles/{}", encode(profile)))?.is_none() {
            let message = format!("the server has no profile {profile}: create it, or take it out of the template");
            return Ok(Some(Stop::retry("ProfileUnknown", message)));
        }
    }
    let source = &body["source"];
    let (folder, image) =
        source["alias"].as_str().map_or(("", text(&source["fingerprint"])), |alias| ("/aliases", alias));
    let is_unknown = source["server"].is_null() && lxd.get(&format!("/images{folder}/{}", encode(image)))?.is_none();
    let message = format!("the server has no image {image}: import it, or set imageServer in the template");
    Ok(is_unknown.then(|| Stop::retry("ImageUnknown", message)))
}
