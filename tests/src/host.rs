//! One of the lab's hosts.

use crate::{Run, Value, json, process::cache};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

pub struct Host {
    pub number: u8,
}

impl Host {
    pub fn boot() -> Self {
        Self::boot_with(None)
    }

    /// Its own cloud-init runs `user_data`.
    pub fn boot_with(user_data: Option<&Path>) -> Self {
        let host = Self::unused();
        host.command("start").args(user_data).text();
        host
    }

    /// With LXD, Incus and Docker installed, and none started.
    pub fn engine() -> Self {
        Self::boot_from("engine")
    }

    /// `bare` has no container runtime and no Kubernetes, and `runner` is that with Ansible.
    pub fn boot_from(filesystem: &str) -> Self {
        let host = Self::unused();
        host.command(filesystem).text();
        host
    }

    pub fn reboot(&self) {
        self.command("stop").text();
        self.command("start").text();
    }

    fn unused() -> Self {
        static NEXT: AtomicU8 = AtomicU8::new(10);
        let is_down = |number: &u8| !cache().join(format!("state/hosts/{number}/pid")).exists();
        let host = Self { number: std::iter::repeat_with(|| NEXT.fetch_add(1, Relaxed)).find(is_down).unwrap() };
        host.command("remove").text();
        host
    }

    /// Where the lab sees the host's own `/sockets`.
    pub fn sockets(&self) -> PathBuf {
        cache().join(format!("state/hosts/{}/sockets", self.number))
    }

    pub fn command(&self, action: &str) -> Command {
        let mut command = Command::new("lab-host");
        command.args([action, &self.number.to_string()]);
        command
    }

    /// As an SSHHost's spec has it, with the Secret `key`.
    pub fn access(&self) -> Value {
        json!({"address": self.address(), "user": "lab", "secretRef": {"name": "key"}})
    }

    pub fn name(&self) -> String {
        format!("host{}", self.number)
    }

    pub fn address(&self) -> String {
        format!("10.79.0.{}", self.number)
    }

    #[track_caller]
    pub fn sh(&self, script: &str) -> String {
        self.try_sh(script).unwrap()
    }

    pub fn try_sh(&self, script: &str) -> Result<String, String> {
        // Some programs would read the rest of the script as their input.
        self.command("exec").args(["sh", "-e"]).attempt(&format!("{{\n{script}\n}} </dev/null"))
    }
}

impl Drop for Host {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            self.command("remove").text();
        }
    }
}
