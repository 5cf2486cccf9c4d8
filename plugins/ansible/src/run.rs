//! One run as a shell script that holds all of it but the secrets.

use crate::inventory::{self, Host, literal};
use crate::profile::{AnsibleProfile, Limit, Step};
use crate::roster::Task;
use capw_sdk::json::overlay;
use capw_sdk::ssh::{Access, quote};
use capw_sdk::{Cluster, Endpoint, Result, Stop};
use serde_json::{Value, json};

pub struct Run<'a> {
    pub task: &'a Task,
    /// In their stored order.
    pub hosts: Vec<Host<'a>>,
    /// Whether the hosts that are to be removed answer.
    pub is_reachable: bool,
    pub profile: &'a AnsibleProfile,
    pub inventory: &'a Value,
    pub jump_host: Option<&'a Access>,
    pub cluster: Option<&'a Cluster>,
    pub endpoint: Option<Endpoint>,
}

impl Run<'_> {
    fn is_target(&self, host: &Host) -> bool {
        self.task.targets.is_empty() || self.task.targets.contains(&host.contact.machine)
    }

    /// `secrets` is the folder with `key`, `token` and `jump-key`.
    pub fn script(mut self, secrets: &str) -> Result<String> {
        let first = self.hosts.iter().position(|it| it.control_plane);
        let leaving_first = first.filter(|&it| self.task.step == Step::Remove && self.is_target(&self.hosts[it]));
        leaving_first.into_iter().for_each(|index| self.hosts[index..].rotate_left(1));

        let names = |targets: bool| {
            self.hosts.iter().filter(|it| self.is_target(it) == targets).map(|it| &*it.contact.host).collect::<Vec<_>>()
        };
        let mut files = inventory::files(&self.hosts, self.profile, self.inventory)?;
        files.extend([
            ("vars.json".into(), self.vars(&names(true)).to_string()),
            ("ssh_config".into(), self.ssh_config()?),
            ("known_hosts".into(), self.known_hosts()),
        ]);
        for (name, text) in &self.profile.files {
            if name.contains('/') {
                return Err(Stop::failed(
                    "InvalidProfile",
                    format!("the name of the profile's file {name:?} has a slash"),
                ));
            }
            files.push((format!("files/{name}"), text.clone()));
        }
        let mut plays = String::new();
        let playbooks = self
            .profile
            .steps
            .of(self.task.step, leaving_first.is_some())
            .filter(|it| self.is_reachable || !it.if_reachable);
        for (index, it) in playbooks.enumerate() {
            files.push((format!("vars-{index}.json"), json!(it.vars).to_string()));
            let limit = it
                .limit
                .as_ref()
                .map(|it| format!("--limit {}", quote(&names(matches!(it, Limit::Targets)).join(","))));
            let folder = if self.profile.files.contains_key(&it.playbook) { r#""$work"/files/"# } else { "./" };
            plays += &format!(
                "play -e \"@$work/vars-{index}.json\" {} {folder}{} &&\n",
                limit.unwrap_or_default(),
                quote(&it.playbook)
            );
        }

        let writes: String =
            files.iter().map(|(name, text)| format!("printf %s {} >{} &&\n", quote(text), quote(name))).collect();
        let fetch = self.profile.git.as_ref().map(|git| {
            let (url, reference) = (quote(&git.url), quote(&git.r#ref));
            format!("git init -q source && cd source && git fetch -q --depth 1 -- {url} {reference} && git checkout -q FETCH_HEAD &&")
        });
        let (fetch, path) = (fetch.unwrap_or_default(), quote(self.profile.path.as_deref().unwrap_or(".")));
        let functions = format!(
            "write_files() {{\n{writes}:\n}}\nfetch() {{ {fetch} cd -- {path}; }}\nplay_all() {{\n{plays}:\n}}"
        );
        Ok(format!("secrets={}\n{functions}\n{}", quote(secrets), include_str!("run.sh")))
    }

    fn vars(&self, targets: &[&str]) -> Value {
        let list = |all: Option<&Vec<String>>| all.into_iter().flatten().map(|it| literal(it)).collect::<Value>();
        let (cluster, mut vars) = (self.cluster, json!(self.profile.vars));
        let ours = json!({
            "capw_version": literal(&self.task.version), "capw_targets": targets, "capw_reachable": self.is_reachable,
            "capw_endpoint_host": literal(self.endpoint.as_ref().map_or("", |it| &it.host)),
            "capw_endpoint_port": self.endpoint.as_ref().map_or(6443, |it| it.port),
            "capw_api_port": cluster.and_then(|it| it.api_server_port).unwrap_or(6443),
            "capw_pod_cidrs": list(cluster.map(|it| &it.pod_cidrs)), "capw_service_cidrs": list(cluster.map(|it| &it.service_cidrs)),
            "capw_dns_domain": literal(cluster.and_then(|it| it.service_domain.as_deref()).unwrap_or("cluster.local")),
            "capw_token": "{{ lookup('file', lookup('env', 'CAPW_WORK') + '/token') }}",
        });
        overlay(&mut vars, &ours);
        vars
    }

    /// `@WORK@` stands for the run's folder.
    fn ssh_config(&self) -> Result<String> {
        let mut config = String::new();
        if let Some(Access { address, port, user, .. }) = self.jump_host {
            let address = address.trim_matches(['[', ']']);
            if !format!("{address}{user}").chars().all(|it| it.is_ascii_alphanumeric() || "._-:@".contains(it)) {
                return Err(Stop::failed("InvalidObject", "the jump host's address or user is more than a name"));
            }
            config += &format!(
                "Host capw-jump\nHostName {address}\nHostKeyAlias capw-jump\nPort {port}\nUser {user}\nIdentityFile @WORK@/jump-key\n"
            );
            config += "Host * !capw-jump\nProxyJump capw-jump\n";
        }
        Ok(config
            + "Host * !capw-jump\nIdentityFile @WORK@/key\nHost *\nIdentitiesOnly yes\nBatchMode yes\nStrictHostKeyChecking yes\n\
               UserKnownHostsFile @WORK@/known_hosts\nGlobalKnownHostsFile /dev/null\nConnectTimeout 10\nServerAliveInterval 15\n")
    }

    fn known_hosts(&self) -> String {
        let lines = self.hosts.iter().map(|Host { contact, .. }| {
            let place = if contact.port == 22 {
                contact.address.clone()
            } else {
                format!("[{}]:{}", contact.address, contact.port)
            };
            format!(
                "{place} {}\n{}",
                contact.host_key,
                contact.jump_key.iter().map(|key| format!("capw-jump {key}\n")).collect::<String>()
            )
        });
        lines.collect()
    }
}

/// The last line that says how far the run is.
pub fn progress(log: &str) -> Option<&str> {
    log.lines().rev().filter(|line| line.starts_with("capw: play ")).find_map(|line| line.strip_prefix("capw: "))
}

/// What failed, or else the end of the log as it is.
pub fn failure(log: &str) -> String {
    log.rsplit_once("capw: failure\n")
        .map_or(log.into(), |(_, rest)| rest.replace("capw: ", "").replace('\n', " ").trim().into())
}
