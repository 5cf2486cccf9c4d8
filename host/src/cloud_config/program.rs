//! Writes a document as calls to the functions in `modules.sh`, in cloud-init's order of modules.

use super::document::{Disk, Document, File, Filesystem, Ntp, Table, User};
use crate::text::shell_quote;
use anyhow::{Context, Result, bail, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;
use std::io::Read;

const SENTINEL: &str = "/run/cluster-api/bootstrap-success.complete";
const PROGRAM_BYTES: usize = 16 << 20;

pub fn write(document: &Document, instance_id: &str) -> Result<String> {
    let mut program = String::from(include_str!("modules.sh"));
    if let Some(commands) = document.bootcmd.as_deref().filter(|commands| !commands.is_empty()) {
        let script = format!("export INSTANCE_ID={}\n{}", shell_quote(instance_id), script("bootcmd", commands)?);
        program += &step("bootcmd", &["boot_commands", &script]);
    }
    for file in document.write_files.iter().flatten() {
        program += &write_file(file).with_context(|| format!("write_files, {}", file.path))?;
        ensure!(program.len() <= PROGRAM_BYTES, "its files come to more than {} MiB", PROGRAM_BYTES >> 20);
    }
    for (device, disk) in document.disk_setup.iter().flatten() {
        program += &partition(device, disk).with_context(|| format!("disk_setup, {device}"))?;
    }
    for filesystem in document.fs_setup.iter().flatten() {
        program += &make_filesystem(filesystem)?;
    }
    for fields in document.mounts.iter().flatten() {
        program += &mount(fields)?;
    }
    for user in document.users.iter().flatten() {
        program += &add_user(user)?;
    }
    if let Some(Ntp { enabled: None | Some(true), servers }) = &document.ntp {
        let servers = servers.iter().flatten().map(String::as_str);
        program += &step("ntp", &["time_servers"].into_iter().chain(servers).collect::<Vec<_>>());
    }
    // Not every bootstrap provider writes the sentinel. Without it, runcmd's own status is the result.
    let commands = script("runcmd", document.runcmd.as_deref().unwrap_or_default())?;
    let sentinel = if commands.contains(SENTINEL) { SENTINEL } else { "" };
    program += &step("runcmd", &["run_commands", &commands, sentinel]);
    Ok(program + "finish\n")
}

/// A call to a shell function, so no argument is on any process's command line.
fn step(name: &str, call: &[&str]) -> String {
    let words: Vec<String> = [&name].into_iter().chain(call).map(|word| shell_quote(word)).collect();
    format!("step {}\n", words.join(" "))
}

fn text(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        _ => None,
    }
}

fn flag(value: Option<bool>) -> &'static str {
    if value == Some(true) { "yes" } else { "" }
}

fn or_empty(value: &Option<String>) -> &str {
    value.as_deref().unwrap_or_default()
}

fn script(key: &str, commands: &[Value]) -> Result<String> {
    let line = |command: &Value| match command {
        Value::Null => Some(String::new()),
        Value::Array(words) => words.iter().map(|word| Some(shell_quote(&text(word)?) + " ")).collect(),
        other => text(other),
    };
    let lines = commands.iter().enumerate().map(|(index, command)| {
        let line = line(command)
            .with_context(|| format!("item {} of {key} is neither text nor a list of words", index + 1))?;
        Ok(line + "\n")
    });
    lines.collect()
}

fn write_file(file: &File) -> Result<String> {
    let text = or_empty(&file.content);
    let unbase64 =
        || BASE64_STANDARD.decode(text.split_whitespace().collect::<String>()).ok().context("it is not base64");
    let gunzip = |bytes: &[u8]| -> Result<Vec<u8>> {
        let mut content = Vec::new();
        flate2::read::MultiGzDecoder::new(bytes)
            .take(PROGRAM_BYTES as u64)
            .read_to_end(&mut content)
            .context("it is not gzip")?;
        Ok(content)
    };
    let content = match or_empty(&file.encoding).trim().to_lowercase().as_str() {
        "" | "text/plain" => text.into(),
        "b64" | "base64" => unbase64()?,
        "gz" | "gzip" => gunzip(text.as_bytes())?,
        "gz+b64" | "gz+base64" | "gzip+b64" | "gzip+base64" => gunzip(&unbase64()?)?,
        other => bail!("the encoding {other:?} is unknown"),
    };
    let permissions = file.permissions.as_deref().unwrap_or("644");
    let mode = u32::from_str_radix(permissions.trim_start_matches("0o"), 8).ok().filter(|&mode| mode <= 0o7777);
    let mode = mode.with_context(|| format!("the permissions {permissions:?} are not an octal mode"))?;
    let path = format!("/{}", file.path.trim_start_matches('/'));
    let owner = or_empty(&file.owner).trim_end_matches(':');
    let call = ["write_file", &path, &format!("{mode:o}"), owner, flag(file.append), &BASE64_STANDARD.encode(content)];
    Ok(step(&format!("write_files {path}"), &call))
}

fn partition(device: &str, disk: &Disk) -> Result<String> {
    let part = |part: &Value| match part {
        Value::Array(pair) if pair.len() == 2 => {
            let code =
                text(&pair[1]).filter(|code| code.chars().all(|digit| digit.is_ascii_hexdigit() || digit == '-'))?;
            Some(format!("{}:{code}", pair[0].as_u64()?))
        }
        percent => Some(format!("{}:", percent.as_u64()?)),
    };
    let parts: Vec<String> = match &disk.layout {
        Value::Null | Value::Bool(false) => Vec::new(),
        Value::Bool(true) => vec!["all:".into()],
        Value::Array(parts) => parts
            .iter()
            .map(part)
            .collect::<Option<_>>()
            .context("a partition is a percentage, or [percentage, type]")?,
        _ => bail!("the layout is neither a boolean nor a list"),
    };
    let table = match disk.table_type.unwrap_or(Table::Mbr) {
        Table::Mbr if parts.len() > 4 => bail!("an mbr table holds at most 4 partitions"),
        Table::Mbr => "mbr",
        Table::Gpt => "gpt",
    };
    if parts.is_empty() {
        return Ok(String::new());
    }
    let call = ["partition", device, table, flag(disk.overwrite)].into_iter().chain(parts.iter().map(String::as_str));
    Ok(step(&format!("disk_setup {device}"), &call.collect::<Vec<_>>()))
}

fn make_filesystem(wanted: &Filesystem) -> Result<String> {
    let partition = wanted.partition.as_deref().unwrap_or("any").to_lowercase();
    let is_known = matches!(partition.as_str(), "any" | "auto" | "none") || partition.parse::<u8>().is_ok();
    ensure!(is_known, "fs_setup, {}: the partition {partition:?} is not a number, auto, any or none", wanted.device);
    let (label, replaced) = (or_empty(&wanted.label), or_empty(&wanted.replace_fs));
    let call =
        ["make_filesystem", &wanted.device, &partition, &wanted.filesystem, label, flag(wanted.overwrite), replaced];
    let options = wanted.extra_opts.iter().flatten().map(String::as_str);
    Ok(step(&format!("fs_setup {}", wanted.device), &call.into_iter().chain(options).collect::<Vec<_>>()))
}

fn mount(fields: &[Option<String>]) -> Result<String> {
    ensure!(fields.len() <= 6, "an item of mounts has more than the 6 fields of /etc/fstab");
    let field = |index: usize| fields.get(index).and_then(Option::as_deref);
    let (Some(source), Some(place)) = (field(0), field(1)) else { return Ok(String::new()) };
    let options = format!("{},comment=cloudconfig", field(3).unwrap_or("defaults,nofail,_netdev"));
    let call = [
        "add_mount",
        source,
        place,
        field(2).unwrap_or("auto"),
        &options,
        field(4).unwrap_or("0"),
        field(5).unwrap_or("2"),
    ];
    Ok(step(&format!("mounts {place}"), &call))
}

fn add_user(user: &User) -> Result<String> {
    let name = user.name.as_str();
    let title = format!("users {name}");
    let groups = or_empty(&user.groups)
        .split(',')
        .map(str::trim)
        .filter(|group| !group.is_empty())
        .collect::<Vec<_>>()
        .join(",");
    let options = [
        ("--comment", or_empty(&user.gecos)),
        ("--groups", &groups),
        ("--home", or_empty(&user.homedir)),
        ("--inactive", user.inactive.as_str().unwrap_or_default()),
        ("--gid", or_empty(&user.primary_group)),
        ("--shell", or_empty(&user.shell)),
    ];
    let needed_groups = format!("{groups},{}", or_empty(&user.primary_group));
    let mut call =
        vec!["add_user", name, or_empty(&user.passwd), flag(user.lock_passwd.or(Some(true))), &needed_groups];
    call.extend(options.into_iter().filter(|(_, value)| !value.is_empty()).flat_map(|(option, value)| [option, value]));
    let mut steps = step(&title, &call);

    let rules = match &user.sudo {
        Value::Null | Value::Bool(false) => &[],
        Value::Array(rules) => rules.as_slice(),
        rule => std::slice::from_ref(rule),
    };
    for rule in rules {
        let rule = rule.as_str().with_context(|| format!("{title}: sudo is a rule, a list of rules, or false"))?;
        steps += &step(&title, &["allow_sudo", name, rule]);
    }
    let keys = user.ssh_authorized_keys.iter().flatten().map(|key| key.trim());
    Ok(steps + &step(&title, &["authorize_keys", name].into_iter().chain(keys).collect::<Vec<_>>()))
}
