//! What a container needs in order to be a Kubernetes node.

use crate::server::{Lxd, name_taken};
use capw_sdk::{Result, setting};
use serde_json::{Value, json};

const UNCONFINED: &str = "lxc.apparmor.profile=unconfined\nlxc.mount.auto=proc:rw sys:rw cgroup:rw\n\
                          lxc.cgroup.devices.allow=a\nlxc.cap.drop=\n";

pub fn ensure(lxd: &Lxd, name: &str, mark: &str, privileged: bool) -> Result {
    let mut config = json!({"security.nesting": "true"});
    let modules: String = setting("kernelModules")?;
    if !modules.is_empty() {
        config["linux.kernel_modules"] = modules.into();
    }
    if privileged {
        (config["security.privileged"], config["raw.lxc"]) = ("true".into(), UNCONFINED.into());
    }
    // The kubelet insists on opening it, and the kernel's own log is closed to a user namespace.
    let source = if privileged { "/dev/kmsg" } else { "/dev/null" };
    let devices = json!({
        "kmsg": {"type": "unix-char", "source": source, "path": "/dev/kmsg"},
        // One of the places where kubeadm's checks look for the kernel's configuration.
        "boot": {"type": "disk", "source": "/boot", "path": "/usr/lib/ostree-boot", "readonly": "true", "required": "false"},
    });
    let wanted = json!({"name": name, "description": mark, "config": config, "devices": devices});
    let is_wanted = |found: &Value| ["config", "devices"].iter().all(|key| found[key] == wanted[key]);
    let path = format!("/profiles/{name}");
    match lxd.get(&path)? {
        None => lxd.write("POST", "/profiles", &wanted),
        Some(found) if found["description"] != mark => Err(name_taken("profile", name)),
        Some(found) if is_wanted(&found) => Ok(()),
        Some(_) => lxd.write("PUT", &path, &wanted),
    }
}

pub fn remove(lxd: &Lxd, name: &str, mark: &str) -> Result {
    let path = format!("/profiles/{name}");
    let is_ours = lxd.get(&path)?.is_some_and(|found| found["description"] == mark);
    if is_ours { lxd.change(&lxd.request("DELETE", &path, None)) } else { Ok(()) }
}
