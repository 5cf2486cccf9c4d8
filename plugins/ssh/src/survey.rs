//! One look at a host: what it is, and whose.

use crate::host::{SshHost, target};
use capw_sdk::{Object, Result, Stop};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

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
}

pub struct Survey {
    pub hardware: Hardware,
    pub mark: Option<String>,
    is_node: bool,
}

impl Survey {
    pub fn of(host: &Object<SshHost>) -> Result<Self> {
        Self::marking(host, "")
    }

    /// Also puts `mark` on the host, if it is vacant.
    pub fn marking(host: &Object<SshHost>, mark: &str) -> Result<Self> {
        let output = target(host).run(include_str!("survey.sh"), &[mark]).map_err(|mut stop| {
            if stop.reason == "HostKeyChanged" {
                stop.message += &format!(" (the field hostKey in SSHHost {})", host.name);
            }
            stop
        })?;
        let field = |name: &str| {
            output.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix('=')).filter(|value| !value.is_empty())
        };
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
            },
            mark: field("mark").map(Into::into),
            is_node: field("node").is_some(),
        })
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
