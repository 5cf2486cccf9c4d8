//! One look at a host: what it is, and whose.

use crate::claim::Claim;
use crate::host::{SshHost, target};
use capw_sdk::{Object, Result, Stop};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

#[derive(Default, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Hardware {
    /// The name that its Node gets by default.
    pub hostname: Option<String>,
    /// The distribution and its version.
    os: Option<String>,
    /// In Kubernetes' terms, such as amd64.
    pub architecture: Option<String>,
    /// The number of processors.
    pub cpus: Option<u32>,
    /// The memory, in MiB.
    #[serde(rename = "memoryMiB")]
    pub memory_mib: Option<u64>,
    /// The start of a digest of /etc/machine-id, which a host has in common only with its clones.
    #[serde(rename = "machineID")]
    pub machine_id: Option<String>,
}

pub struct Survey {
    pub hardware: Hardware,
    pub mark: Option<String>,
    pub is_node: bool,
    /// Whether its SSH address is one of its own.
    pub is_at_its_address: bool,
    /// The runs that have begun, by key, with whether each has succeeded.
    pub runs: BTreeMap<String, bool>,
    /// What preparation has installed, and how the endpoint is set up.
    pub version: Option<String>,
    pub endpoint: String,
    pub findings: Vec<String>,
}

impl Survey {
    pub fn of(host: &Object<SshHost>) -> Result<Self> {
        Self::take(host, "", "")
    }

    /// Also puts the claim's mark on the host, if it is vacant.
    pub fn marking(host: &Object<SshHost>, claim: &Claim) -> Result<Self> {
        Self::take(host, &claim.mark(&host.namespace), "")
    }

    /// `checks` is a script that prints findings, of which any keeps the mark from the host.
    pub fn take(host: &Object<SshHost>, mark: &str, checks: &str) -> Result<Self> {
        let arguments = [mark, checks, host.spec.access.address.trim_matches(['[', ']'])];
        let output = target(host).run(include_str!("survey.sh"), &arguments).map_err(|mut stop| {
            if stop.reason == "HostKeyChanged" {
                stop.message += &format!(" (the field hostKey in SSHHost {})", host.name);
            }
            stop
        })?;
        let all =
            |name: &'static str| output.lines().filter_map(move |line| line.strip_prefix(name)?.strip_prefix('='));
        let field = |name| all(name).find(|value| !value.is_empty());
        let run =
            |line: &str| line.rsplit_once('_')?.1.split_once(' ').map(|(key, status)| (key.into(), status == "0"));
        let architecture = field("machine").map(|machine| match machine {
            "x86_64" => "amd64",
            "aarch64" => "arm64",
            other => other,
        });
        Ok(Self {
            hardware: Hardware {
                hostname: field("hostname").map(str::to_lowercase),
                os: field("os").map(Into::into),
                architecture: architecture.map(Into::into),
                cpus: field("cpus").and_then(|count| count.parse().ok()),
                memory_mib: field("memory").and_then(|mebibytes| mebibytes.parse().ok()),
                machine_id: field("id").map(Into::into),
            },
            mark: field("mark").map(Into::into),
            is_node: field("node").is_some(),
            is_at_its_address: field("own").is_some(),
            runs: all("run").filter_map(run).collect(),
            version: field("version").map(Into::into),
            endpoint: field("endpoint").unwrap_or_default().into(),
            findings: all("finding").map(Into::into).collect(),
        })
    }

    pub fn has_succeeded(&self, key: &str) -> bool {
        self.runs.get(key) == Some(&true)
    }

    /// Fails if the host is somebody else's.
    pub fn vacancy(&self) -> Result {
        let problem = match &self.mark {
            Some(mark) => format!(
                "the host is marked for {mark} by another SSHHost: \
                 remove this entry, or clean the host and delete the file `owner` in its capw state folder"
            ),
            None if self.is_node => {
                "the host is a Kubernetes node already (it has /etc/kubernetes/kubelet.conf): run `kubeadm reset` on it"
                    .into()
            }
            None => return Ok(()),
        };
        Err(Stop::retry("HostInUse", problem))
    }
}
