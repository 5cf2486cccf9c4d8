//! Drives the scripts in `tests/lab/`.

use crate::build;
use crate::shell::{Run, has, root, step};
use anyhow::{Context, Result, ensure};
use std::os::unix::process::CommandExt;
use std::{env, ffi::OsStr, fs, path::Path, path::PathBuf, process::Command};

/// A program, and the Debian package that has it.
type Need = (&'static str, &'static str);

const TO_BUILD: &[Need] = &[("cc", "build-essential"), ("curl", "curl"), ("update-ca-certificates", "ca-certificates")];
const FOR_SUITES: &[Need] = &[("ssh-keygen", "openssh-client"), ("pgrep", "procps")];
pub const FOR_HOSTS: &[Need] =
    &[("mmdebstrap", "mmdebstrap"), ("dpkg-scanpackages", "dpkg-dev"), ("ip", "iproute2"), ("tini", "tini")];
pub const FOR_LANGUAGES: &[Need] = &[("python3", "python3-venv"), ("node", "nodejs"), ("npm", "npm")];
const FREE_GIB: u64 = 12;

pub struct Lab {
    /// The cache, which holds the state of a running lab too.
    pub dir: PathBuf,
}

pub fn is_root() -> bool {
    Command::new("id").arg("-u").read().is_ok_and(|id| id.trim() == "0")
}

impl Lab {
    pub fn locate() -> Result<Self> {
        let cache = env::var_os("XDG_CACHE_HOME").map(PathBuf::from).or_else(|| Some(env::home_dir()?.join(".cache")));
        let dir = env::var_os("CAPW_LAB_DIR").map(PathBuf::from).or_else(|| Some(cache?.join("capw-lab")));
        Ok(Self { dir: std::path::absolute(dir.context("set CAPW_LAB_DIR to a folder for the lab's cache")?)? })
    }

    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env("CAPW_LAB_DIR", &self.dir).env("CAPW_ROOT", root());
        command
    }

    fn script(&self, name: &str) -> Command {
        self.command(root().join("tests/lab").join(name))
    }

    pub fn exec(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = self.script("exec.sh");
        command.arg(program);
        command
    }

    /// Returns only if it fails.
    pub fn become_command(&self, command: &[String]) -> anyhow::Error {
        if !is_root() {
            return anyhow::anyhow!("the lab needs root");
        }
        self.script("exec.sh").args(command).exec().into()
    }

    pub fn fetch(&self, parts: &[&str]) -> Result<()> {
        self.script("fetch.sh").env("XTASK_TOOLS", build::tools()?).args(parts).run()
    }

    /// Checks this machine, and installs what is missing. It compiles nothing.
    pub fn check(&self, more: &[Need]) -> Result<()> {
        let with_hosts = more.contains(&FOR_HOSTS[0]);
        step("checking prerequisites");
        ensure!(
            cfg!(all(target_os = "linux", target_arch = "x86_64")) && has("apt-get"),
            "this needs Debian or Ubuntu on x86-64"
        );
        fs::create_dir_all(&self.dir)
            .with_context(|| format!("cannot make {}: set CAPW_LAB_DIR", self.dir.display()))?;
        if with_hosts {
            ensure!(
                is_root(),
                "the lab needs root, for its namespaces: run `sudo -E env \"PATH=$PATH\" cargo xtask ...`"
            );
            let namespaces =
                Command::new("unshare").args(["--net", "--mount", "--pid", "--cgroup", "--fork", "true"]).run();
            namespaces.context("the lab cannot make namespaces here; a container must be privileged")?;
        }
        if self.is_cold() {
            let free = Command::new("df").args(["--output=avail", "-BG"]).arg(&self.dir).read()?;
            let free: u64 = free.trim_matches(|letter: char| !letter.is_ascii_digit()).parse()?;
            ensure!(
                free >= FREE_GIB,
                "{} has {free} GiB free, and needs {FREE_GIB}: set CAPW_LAB_DIR",
                self.dir.display()
            );
        }

        let needs = [TO_BUILD, FOR_SUITES, more].concat();
        let is_missing = |program: &str| !has(program) && !Path::new("/usr/sbin").join(program).exists();
        let mut packages: Vec<&str> =
            needs.iter().filter(|(program, _)| is_missing(program)).map(|need| need.1).collect();
        if with_hosts && !Path::new("/usr/share/keyrings/debian-archive-keyring.gpg").exists() {
            packages.push("debian-archive-keyring");
        }
        // Debian's python3 comes without what a virtual environment needs.
        if more.contains(&FOR_LANGUAGES[0])
            && has("python3")
            && Command::new("python3").args(["-c", "import ensurepip"]).run().is_err()
        {
            packages.push("python3-venv");
        }
        if is_root() && (self.is_cold() || !packages.is_empty()) {
            // One dead source does not matter here. If Debian's is, the next step says so.
            let _ = Command::new("apt-get").args(["update", "-qq"]).run();
        }
        if !packages.is_empty() {
            let packages = packages.join(" ");
            ensure!(is_root(), "some programs are missing: run `sudo apt-get install {packages}`");
            step(&format!("installing {packages}"));
            let mut install = Command::new("apt-get");
            install.env("DEBIAN_FRONTEND", "noninteractive").args(["install", "-qq", "--no-install-recommends"]);
            install.args(packages.split(' ')).read()?;
        }
        Ok(())
    }

    pub fn lint(&self) -> Result<()> {
        self.check(&[FOR_LANGUAGES, &[("shellcheck", "shellcheck")]].concat())?;
        self.fetch_management()?;
        step("linting");
        self.command(root().join("tests/lint/run.sh")).run()
    }

    fn is_cold(&self) -> bool {
        !self.dir.join("stamps/go-tools").exists()
    }

    pub fn fetch_management(&self) -> Result<()> {
        step(&format!("getting Kubernetes and Cluster API into {}", self.dir.display()));
        self.fetch(&["management"])
    }

    /// A fresh lab, with Cluster API and capw running in it.
    pub fn up(&self, filesystems: &[&str]) -> Result<()> {
        self.fetch_management()?;
        self.script("down.sh").run()?;
        step("getting the hosts' filesystem");
        if filesystems.contains(&"old-node") {
            self.fetch(&["kubernetes-old"])?;
        }
        self.script("rootfs.sh").args(filesystems).run()?;
        step("starting the lab");
        self.script("up.sh").run()?;
        self.exec(build::driver()).arg("manage").run()
    }

    pub fn down(&self) -> Result<()> {
        ensure!(is_root(), "the lab needs root");
        self.script("down.sh").run()
    }

    pub fn say_how_long(&self, more_minutes: u32) {
        let is_built = build::driver().exists();
        let minutes = 1 + more_minutes + if self.is_cold() { 5 } else { 0 } + if is_built { 0 } else { 12 };
        eprintln!(
            "This takes about {minutes} minutes on 2 cores. What it downloads and builds is kept for the next time."
        );
    }

    fn up_with_hosts(&self, more_minutes: u32) -> Result<()> {
        self.check(FOR_HOSTS)?;
        self.say_how_long(more_minutes);
        build::dist(self, build::Profile::Quick)?;
        self.up(&["node"])?;
        (2..=4).try_for_each(|number| self.exec("lab-host").args(["start", &number.to_string()]).run())
    }

    pub fn up_for_use(&self) -> Result<()> {
        self.up_with_hosts(0)?;
        let (key, log) = (self.dir.join("state/id"), self.dir.join("state/management/capw.log"));
        eprintln!("\nThe lab is up. Hosts 10.79.0.2 to 10.79.0.4 let in root and lab with the key {}.", key.display());
        eprintln!("capw is running, and logs to {}.", log.display());
        eprintln!("Look around:  cargo xtask lab exec -- bash\nStop:         cargo xtask lab down");
        Ok(())
    }

    pub fn demo(&self) -> Result<()> {
        self.up_with_hosts(2)?;
        step("creating a cluster");
        self.exec(root().join("tests/lab/demo.sh")).run()?;
        step("done");
        eprintln!("Look around:  cargo xtask lab exec -- kubectl get providerplugins,sshhosts,machines");
        eprintln!(
            "              cargo xtask lab exec -- bash      (the new cluster's kubeconfig is ~/demo.kubeconfig)"
        );
        eprintln!("Stop:         cargo xtask lab down");
        Ok(())
    }
}
