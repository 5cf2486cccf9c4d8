//! A real OpenSSH server on loopback that needs no root. Its one user, `lab`, has a folder of its own as home.

use crate::process::cache;
use crate::{Daemon, Run, eventually, free_port};
use rustix::process::{Pid, Signal, getgid, getuid, kill_process};
use serde_json::{Value, json};
use std::os::unix::fs::chown;
use std::{fs, net::TcpStream, path::Path, path::PathBuf, process::Command};
use tempfile::TempDir;

const NOBODY: u32 = 65534;

/// Writes a key pair, and returns the private key.
pub fn keygen(file: &Path, options: &str, passphrase: &str) -> String {
    Command::new("ssh-keygen").args(options.split(' ')).args(["-q", "-N", passphrase, "-f"]).arg(file).feed("y\n");
    fs::read_to_string(file).unwrap()
}

pub struct Sshd {
    pub port: u16,
    daemon: Option<Daemon>,
    dir: TempDir,
}

impl Sshd {
    /// It lets in the keys in the file `authorized`. `config` is more of sshd_config.
    pub fn new(authorized: &Path, config: &str) -> Self {
        let (dir, port) = (TempDir::with_prefix("capw-sshd-").unwrap(), free_port());
        let path = |name: &str| dir.path().join(name);
        // Commands must not run as this machine's root, and another user cannot read root's cache.
        let (user, group) = if getuid().is_root() { (NOBODY, NOBODY) } else { (getuid().as_raw(), getgid().as_raw()) };
        Command::new("cp")
            .args(["-r", "--parents", "usr/sbin", "usr/lib"])
            .arg(dir.path())
            .current_dir(cache().join("debian"))
            .text();
        fs::create_dir(path("home")).unwrap();
        fs::copy(authorized, path("authorized")).unwrap();
        fs::write(path("passwd"), format!("lab:*:{user}:{group}::{}:/bin/sh\n", path("home").display())).unwrap();
        fs::write(path("group"), format!("lab:*:{group}:\n")).unwrap();
        let root = dir.path().display();
        let mut config = format!(
            "{config}\nListenAddress 127.0.0.1:{port}\nHostKey {root}/key\nAuthorizedKeysFile {root}/authorized\n\
             PidFile none\nUsePAM no\nStrictModes no\nLogLevel VERBOSE\n"
        );
        for (option, helper) in [("SshdSessionPath", "sshd-session"), ("SshdAuthPath", "sshd-auth")] {
            if path("usr/lib/openssh").join(helper).exists() {
                config += &format!("{option} {root}/usr/lib/openssh/{helper}\n");
            }
        }
        fs::write(path("config"), config).unwrap();
        chown(dir.path(), Some(user), Some(group)).unwrap();
        chown(path("home"), Some(user), Some(group)).unwrap();
        let mut sshd = Self { port, daemon: None, dir };
        sshd.change_key();
        sshd
    }

    pub fn change_key(&mut self) {
        self.stop();
        let key = self.dir.path().join("key");
        keygen(&key, "-t ed25519", "");
        if getuid().is_root() {
            chown(key, Some(NOBODY), None).unwrap();
        }
        self.start();
    }

    pub fn start(&mut self) {
        let path = |name: &str| self.dir.path().join(name).display().to_string();
        let libraries = path("usr/lib/x86_64-linux-gnu");
        let mut sshd = Command::new("env");
        sshd.args([format!("LD_LIBRARY_PATH={libraries}"), format!("LD_PRELOAD={libraries}/libnss_wrapper.so")]);
        sshd.args([format!("NSS_WRAPPER_PASSWD={}", path("passwd")), format!("NSS_WRAPPER_GROUP={}", path("group"))]);
        sshd.args([&path("usr/sbin/sshd"), "-D", "-e", "-f", &path("config")]);
        let as_nobody: &[&str] =
            if getuid().is_root() { &["--reuid=65534", "--regid=65534", "--clear-groups"] } else { &[] };
        let wrapper = [&["setpriv", "--pdeathsig", "KILL"], as_nobody].concat();
        self.daemon = Some(Daemon::under(&wrapper, &sshd, &self.dir.path().join("log")));
        eventually(|| {
            assert!(self.daemon.as_mut().unwrap().is_running(), "{}", self.log());
            TcpStream::connect(("127.0.0.1", self.port)).is_ok()
        });
    }

    /// Ends its open connections too. Detached runs go on.
    pub fn stop(&mut self) {
        if let Some(daemon) = self.daemon.take() {
            kill_tree(daemon.pid());
        }
    }

    /// Another name for the same user, with a home of its own, which makes it one more host to the ssh plugin.
    pub fn add_login(&self, name: &str) {
        let (users, home) = (self.dir.path().join("passwd"), self.home().join(name));
        let known = fs::read_to_string(&users).unwrap();
        let added = known.lines().next().unwrap().replacen("lab", name, 1).replace("/home:", &format!("/home/{name}:"));
        fs::write(users, format!("{known}{added}\n")).unwrap();
        fs::create_dir(&home).unwrap();
        chown(home, getuid().is_root().then_some(NOBODY), None).unwrap();
    }

    pub fn home(&self) -> PathBuf {
        self.dir.path().join("home")
    }

    /// A file in the user's home, or nothing if it is absent.
    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.home().join(name)).unwrap_or_default()
    }

    pub fn touch(&self, name: &str) {
        fs::write(self.home().join(name), "").unwrap();
    }

    pub fn log(&self) -> String {
        fs::read_to_string(self.dir.path().join("log")).unwrap()
    }

    pub fn fingerprint(&self) -> String {
        Command::new("ssh-keygen")
            .arg("-lf")
            .arg(self.dir.path().join("key.pub"))
            .text()
            .split(' ')
            .nth(1)
            .unwrap()
            .into()
    }

    /// As an SSHHost's spec has it, with the Secret `key`.
    pub fn access(&self) -> Value {
        json!({"address": "127.0.0.1", "port": self.port, "user": "lab", "secretRef": {"name": "key"}})
    }
}

impl Drop for Sshd {
    fn drop(&mut self) {
        self.stop();
    }
}

fn kill_tree(pid: u32) {
    let children = Command::new("pgrep").args(["-P", &pid.to_string()]).attempt("").unwrap_or_default();
    let _ = kill_process(Pid::from_raw(pid as i32).unwrap(), Signal::KILL);
    children.lines().for_each(|child| kill_tree(child.parse().unwrap()));
}
