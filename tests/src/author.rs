//! A plugin's folder outside the checkout, as its author has it, and a registry to publish to.

use crate::process::cache;
use crate::{Daemon, Run, World, capw, checkout, eventually, free_port};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::json;
use std::{fs, net::TcpStream, path::PathBuf, process::Command};
use tempfile::TempDir;

pub struct Project {
    pub name: String,
    pub dir: PathBuf,
    pub wasm: String,
    scratch: TempDir,
}

impl Project {
    pub fn new(name: &str, language: &str) -> Self {
        let scratch = TempDir::with_prefix("capw-author-").unwrap();
        capw().args(["plugin", "new", name, "--lang", language]).current_dir(&scratch).text();
        Self { name: name.into(), dir: scratch.path().join(name), wasm: format!("{name}.wasm"), scratch }
    }

    /// `capw plugin ARGUMENTS`, in its folder.
    pub fn plugin(&self, arguments: &str) -> Command {
        let mut command = capw();
        command.arg("plugin").args(arguments.split(' ')).current_dir(&self.dir);
        // Dependencies are built once for all projects.
        command.env("CARGO_TARGET_DIR", checkout().join("target/authors")).env("DOCKER_CONFIG", self.scratch.path());
        command
    }

    /// The same against a world's management cluster.
    pub fn managing(&self, world: &World, arguments: &str) -> Command {
        let mut command = self.plugin(arguments);
        command.env("KUBECONFIG", &world.kubeconfig).args(["--plugin-namespace", &world.plugins.namespace]);
        command
    }

    #[track_caller]
    pub fn edit(&self, file: &str, old: &str, new: &str) {
        let text = fs::read_to_string(self.dir.join(file)).unwrap();
        assert!(text.contains(old), "{file} has no {old}");
        fs::write(self.dir.join(file), text.replace(old, new)).unwrap();
    }

    /// Starts its fake backend, and applies its `cluster.yaml`. `source` is what to install.
    pub fn provision(&self, world: &World, source: &str) -> Daemon {
        let (port, readme) = (free_port().to_string(), fs::read_to_string(self.dir.join("README.md")).unwrap());
        let start = readme.lines().find_map(|line| line.strip_suffix(" 8080 &")).unwrap();
        let (prepare, serve) = start.rsplit_once(" && ").unwrap_or((":", start));
        let mut backend = Command::new("sh");
        backend
            .args(["-c", &format!("cd {} && {prepare} && exec {serve} {port}", self.dir.display())])
            .envs(std::env::vars());
        let backend = Daemon::start(&backend, &world.dir.join("backend.log"));
        eventually(|| TcpStream::connect(format!("127.0.0.1:{port}")).is_ok());

        self.managing(world, &format!("install {source} --yes --grant http://127.0.0.1:{port} --grant bootstrap-data"))
            .text();
        world.apply(&fs::read_to_string(self.dir.join("cluster.yaml")).unwrap().replace("8080", &port));
        let machine = world
            .until("Machine", &self.name, |it| it["status"]["initialization"]["infrastructureProvisioned"] == true);
        assert_eq!(machine["spec"]["providerID"], format!("{}://2", self.name));
        backend
    }

    /// Returns the pinned reference. The world gets the pull Secret `registry`.
    pub fn push(&self, registry: &Registry, world: &World) -> String {
        fs::write(self.scratch.path().join("config.json"), registry.logins()).unwrap();
        let secret =
            json!({"type": "kubernetes.io/dockerconfigjson", "stringData": {".dockerconfigjson": registry.logins()}});
        let _ = world.plugins.try_create("Secret", "registry", secret);
        self.plugin(&format!("push {} {}/team/{}:1", self.wasm, registry.address, self.name)).text().trim().into()
    }
}

/// Debian's docker-registry, with a login.
pub struct Registry {
    pub address: String,
    pub dir: TempDir,
    _daemon: Daemon,
}

impl Registry {
    pub fn start() -> Self {
        Self::start_at(format!("127.0.0.1:{}", free_port()), None, true)
    }

    /// The login, if it wants one, is `author` with `canary-password`.
    pub fn start_at(address: String, storage: Option<PathBuf>, wants_login: bool) -> Self {
        let dir = TempDir::with_prefix("capw-registry-").unwrap();
        let path = |name: &str| dir.path().join(name);
        fs::write(path("passwords"), "author:$2b$04$dTeXfZj12eLwHHDU7EMRxOgMIXuwWgBQGaJgRDwwP1z.0RG4mBhUe").unwrap();
        let storage = json!({"filesystem": {"rootdirectory": storage.unwrap_or(path("data"))}});
        let mut config = json!({"version": 0.1, "http": {"addr": address}, "storage": storage});
        if wants_login {
            config["auth"] = json!({"htpasswd": {"realm": "test", "path": path("passwords")}});
        }
        fs::write(path("config"), config.to_string()).unwrap();
        let mut serve = Command::new(cache().join("debian/usr/bin/docker-registry"));
        let daemon = Daemon::start(serve.arg("serve").arg(path("config")), &path("log"));
        eventually(|| TcpStream::connect(&address).is_ok());
        Self { address, dir, _daemon: daemon }
    }

    fn logins(&self) -> String {
        json!({"auths": {&self.address: {"auth": BASE64_STANDARD.encode("author:canary-password")}}}).to_string()
    }

    pub fn log(&self) -> String {
        fs::read_to_string(self.dir.path().join("log")).unwrap()
    }
}
