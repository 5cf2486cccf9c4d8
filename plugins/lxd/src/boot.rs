//! Bootstrap through the instance's own cloud-init: the data going in, and the result coming out.
//! The result is kept in the instance's config, since the files that tell it do not outlive a reboot.

use crate::machine::REPLACE;
use crate::server::Lxd;
use base64::prelude::{BASE64_STANDARD, Engine};
use capw_sdk::bootstrap::{self, SENTINEL};
use capw_sdk::json::{items, text};
use capw_sdk::{Machine, Result, Stop, now, recheck_after, seconds};
use serde_json::{Value, json};
use std::time::Duration;

const DATA: &str = "cloud-init.user-data";
/// What will tell the result (`sentinel`, `cloud-init` or `ignition`), and then `succeeded` or `failed`.
const STAGE: &str = "user.capw.bootstrap";
const SINCE: &str = "user.capw.created";

pub fn configure(config: &mut Value, name: &str, preparation: Option<String>) -> Result {
    let data = bootstrap::data()?;
    let refused =
        |_| Stop::failed("BootstrapDataRefused", "the bootstrap data is not text, which is all that LXD takes");
    let mut payload = String::from_utf8(data.value).map_err(refused)?;
    config[STAGE] = match data.format.as_deref() {
        Some("ignition") => "ignition",
        _ if payload.contains(SENTINEL) => "sentinel",
        _ => "cloud-init",
    }
    .into();
    // LXD's data source leaves ds.meta_data as unparsed text, and common templates read from it.
    if let Some(end) = payload.find('\n').filter(|&end| payload[..end].replace(' ', "").trim() == "##template:jinja") {
        let known = json!({
            "hostname": name, "local_hostname": name, "local-hostname": name,
            "instance_id": name, "instance-id": name, "provider_id": format!("lxd:///{name}"),
        });
        payload.insert_str(end + 1, &format!("{{% set ds = dict(ds, meta_data={known}) %}}\n"));
    }
    if let Some(program) = preparation {
        payload = after_preparation(&program, &payload, data.format.as_deref())?;
    }
    (config[DATA], config[SINCE]) = (payload.into(), now().as_secs().to_string().into());
    // Removing the data would otherwise make this a new instance to cloud-init, at its next boot.
    config["user.meta-data"] = format!("{}\ninstance-id: {name}\n", text(&config["user.meta-data"])).into();
    Ok(())
}

/// cloud-init runs scripts in the order of their names, so this one comes before `runcmd`.
fn after_preparation(program: &str, payload: &str, format: Option<&str>) -> Result<String> {
    if format.is_some_and(|it| it != "cloud-config") {
        return Err(Stop::failed("BootstrapDataRefused", "preparation needs bootstrap data for cloud-init"));
    }
    let script = format!(
        "#!/bin/sh\nfor pause in 0 5 15 40; do\nsleep $pause\n(\n{program})\n[ $? != 0 ] || exit 0\ndone\nexit 1\n"
    );
    let part = |name: &str, content: &str| {
        let headers = format!("Content-Disposition: attachment; filename={name}\nContent-Transfer-Encoding: base64");
        format!("--capw\nContent-Type: text/plain\n{headers}\n\n{}\n", BASE64_STANDARD.encode(content))
    };
    Ok(format!(
        "MIME-Version: 1.0\nContent-Type: multipart/mixed; boundary=capw\n\n{}{}--capw--\n",
        part("0-prepare", &script),
        part("data", payload)
    ))
}

pub fn check(lxd: &Lxd, instance: &Value, machine: &Machine) -> Result {
    let (name, config) = (text(&instance["name"]), &instance["config"]);
    let files = Files { lxd, name };
    let succeeded = match text(&config[STAGE]) {
        "succeeded" => true,
        "failed" => false,
        stage => {
            let Some(succeeded) = files.result(stage, machine.node.is_some())? else {
                return Err(unfinished(name, config)?);
            };
            // The data holds the cluster's CA keys. An empty value removes a key.
            let patch = json!({"config": {STAGE: if succeeded { "succeeded" } else { "failed" }, DATA: ""}});
            lxd.write("PATCH", &format!("/instances/{name}"), &patch)?;
            succeeded
        }
    };
    if succeeded {
        return Ok(());
    }
    let log = bootstrap::log_end(&files.end_of("/var/log/cloud-init-output.log")?)?;
    Err(Stop::failed(
        "BootstrapFailed",
        format!("bootstrap of {name} failed: mend the cause and {REPLACE}. Its output ends:\n{log}"),
    ))
}

fn unfinished(name: &str, config: &Value) -> Result<Stop> {
    let age = now().saturating_sub(Duration::from_secs(text(&config[SINCE]).parse().unwrap_or_default()));
    if age > seconds("bootstrapTimeoutSeconds")? {
        let message =
            format!("cloud-init has not finished on {name}: check that its image has cloud-init, and {REPLACE}");
        return Ok(Stop::failed("BootstrapTimedOut", message));
    }
    recheck_after((age / 30).max(Duration::from_secs(2)));
    Ok(Stop::waiting("Bootstrapping", format!("cloud-init is running on {name}")))
}

struct Files<'a> {
    lxd: &'a Lxd,
    name: &'a str,
}

impl Files<'_> {
    /// A virtual machine's files cannot be read until its agent is up, which is as good as absent.
    fn read(&self, path: &str, range: &str) -> Result<Option<String>> {
        let request = self.lxd.request("GET", &format!("/instances/{}/files?path={path}", self.name), None);
        let response = self.lxd.send(&if range.is_empty() { request } else { request.header("range", range) })?;
        Ok((response.status < 300).then(|| response.text()))
    }

    fn end_of(&self, path: &str) -> Result<String> {
        let end = self.read(path, "bytes=-16384")?.unwrap_or_default();
        // A line that is cut could be half a secret. cloud-init's own lines and keys would push out the cause.
        let lines = end
            .lines()
            .take_while(|line| !line.contains("Failed to run module scripts"))
            .skip((end.len() >= 16384).into());
        Ok(lines.filter(|line| !line.starts_with("ci-info:")).collect::<Vec<_>>().join("\n"))
    }

    /// Whether bootstrap succeeded, once that is known.
    fn result(&self, stage: &str, has_node: bool) -> Result<Option<bool>> {
        let has_sentinel = || Ok::<_, Stop>(self.read(SENTINEL, "")?.is_some());
        // The link is made at the end of each boot, while the file itself could have come with the image.
        if stage == "ignition" || self.read("/run/cloud-init/result.json", "")?.is_none() {
            let is_opaque = has_node && (stage == "ignition" || self.read("/etc/hostname", "")?.is_none());
            return Ok((is_opaque || stage == "ignition" && has_sentinel()?).then_some(true));
        }
        if stage == "sentinel" {
            return Ok(Some(has_sentinel()? || has_node));
        }
        let Some(result) = self.read("/var/lib/cloud/data/result.json", "")? else { return Ok(None) };
        let result: Value = serde_json::from_str(&result).unwrap_or_default();
        let is_of_data =
            |error: &Value| ["scripts", "bootcmd", "write"].iter().any(|module| text(error).contains(module));
        Ok(Some(!items(&result["v1"]["errors"]).any(is_of_data)))
    }
}
