//! One test's share of the management cluster: a namespace, and a capw that serves only it.

use crate::{Api, Daemon, PATIENCE, Plane, Probe, Run, capw, checkout, condition, eventually, free_port, within};
use serde_json::{Value, json};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::{fs, ops::Deref, path::Path, path::PathBuf, thread};

pub struct World {
    pub plane: &'static Plane,
    pub api: Api,
    /// The plugin namespace.
    pub plugins: Api,
    pub dir: PathBuf,
    pub host: Option<Daemon>,
}

impl Deref for World {
    type Target = Api;

    fn deref(&self) -> &Api {
        &self.api
    }
}

impl World {
    /// With capw not yet started.
    pub fn empty() -> Self {
        static COUNT: AtomicU32 = AtomicU32::new(0);
        Self::on(Plane::shared(), &format!("t{}-{}", std::process::id(), COUNT.fetch_add(1, Relaxed)))
    }

    pub fn on(plane: &'static Plane, name: &str) -> Self {
        let (api, plugins) = (plane.api.within(name), plane.api.within(&format!("{name}-plugins")));
        api.create("Namespace", &api.namespace, json!({}));
        api.create("Namespace", &plugins.namespace, json!({}));
        for kind in ["Role", "RoleBinding"] {
            let mut shipped = api.within("capw-system").get(kind, "capw-plugins");
            shipped["metadata"] = json!({});
            plugins.create(kind, "capw-plugins", shipped);
        }
        let dir = plane.dir.join(name);
        fs::create_dir_all(&dir).unwrap();
        Self { plane, api, plugins, dir, host: None }
    }

    pub fn started() -> Self {
        let mut world = Self::empty();
        world.start();
        world
    }

    /// Serving the shared probe. `options` are those of `capw plugin pack`.
    pub fn probe(options: &[&str]) -> Self {
        let world = Self::started();
        world.load(&Probe::shared(), options);
        world.await_kind("Qqqq0Entry");
        world
    }

    /// Serving a bundled plugin, of which `kind` is one.
    pub fn bundled(name: &str, kind: &str, options: &[&str]) -> Self {
        Self::empty().serving(name, kind, options)
    }

    /// In `options`, NAMESPACE stands for this world's.
    pub fn serving(mut self, name: &str, kind: &str, options: &[&str]) -> Self {
        self.start();
        self.load_file(&checkout().join(format!("dist/plugins/{name}.wasm")), options);
        self.await_kind(kind);
        self
    }

    /// One more bundled plugin.
    pub fn add(&self, name: &str, options: &[&str]) {
        self.load_file(&checkout().join(format!("dist/plugins/{name}.wasm")), options);
        eventually(|| self.log().contains(&format!(" serving plugin=\"{name}\"")));
    }

    /// The Secret `key`, with which root and `lab` log in to the lab's hosts.
    pub fn lab_key(&self) {
        let key = fs::read_to_string(Plane::lab_dir().join("../id")).unwrap();
        let labels = json!({"use.capw.cluster.x-k8s.io/ssh": "true", "use.capw.cluster.x-k8s.io/ansible": "true"});
        self.create("Secret", "key", json!({"metadata": {"labels": labels}, "stringData": {"ssh-privatekey": key}}));
    }

    pub fn await_kind(&self, kind: &str) {
        eventually(|| {
            assert!(!self.log().contains("InvalidSchema"));
            self.log().contains(" serving ") && !self.get(kind, "").is_null()
        });
    }

    pub fn start(&mut self) {
        let namespace = self.namespace.clone();
        self.start_with(&["--namespace", &namespace]);
    }

    pub fn start_with(&mut self, flags: &[&str]) {
        self.kill();
        // With a Lease, each start after a kill would wait for it to lapse.
        self.host = Some(self.replica("capw", &[&["--leader-elect=false"], flags].concat()));
    }

    /// A capw process that logs all it can to NAME.log.
    pub fn replica(&self, name: &str, flags: &[&str]) -> Daemon {
        self.run_capw(name, &[&["--log-level=debug"], flags].concat())
    }

    /// With the flags of the shipped Deployment that bear on speed, for this namespace.
    pub fn as_deployed(&self, name: &str) -> Daemon {
        self.run_capw(
            name,
            &["--namespace", &self.namespace, "--log-format=json", "--listen", &format!("127.0.0.1:{}", free_port())],
        )
    }

    fn run_capw(&self, name: &str, flags: &[&str]) -> Daemon {
        let mut command = self.plane.capw();
        command.args(["--plugin-namespace", &self.plugins.namespace]).args(flags);
        Daemon::start(&command, &self.dir.join(format!("{name}.log")))
    }

    pub fn log_of(&self, name: &str) -> String {
        fs::read_to_string(self.dir.join(format!("{name}.log"))).unwrap_or_default()
    }

    /// With SIGKILL.
    pub fn kill(&mut self) {
        self.host = None;
    }

    pub fn load(&self, probe: &Probe, options: &[&str]) {
        let file = self.dir.join("plugin.wasm");
        fs::write(&file, &probe.wasm).unwrap();
        self.load_file(&file, options);
    }

    pub fn load_file(&self, file: &Path, options: &[&str]) {
        let mut pack = capw();
        pack.args(["plugin", "pack", "--plugin-namespace", &self.plugins.namespace]).arg(file);
        pack.args(options.iter().map(|option| option.replace("NAMESPACE", &self.namespace)));
        self.plugins.apply(&pack.text());
    }

    /// `capw import` through a bundled plugin: the manifests and the warnings, or the error.
    pub fn import(&self, plugin: &str, file: &str) -> Result<(String, String), String> {
        let path = self.dir.join("imported");
        fs::write(&path, file).unwrap();
        let ended = capw()
            .arg("import")
            .arg(path)
            .arg("--plugin")
            .arg(checkout().join(format!("dist/plugins/{plugin}.wasm")))
            .output()
            .unwrap();
        let [manifests, warnings] = [ended.stdout, ended.stderr].map(|it| String::from_utf8(it).unwrap());
        if ended.status.success() { Ok((manifests, warnings)) } else { Err(warnings) }
    }

    /// Changes keys of a plugin's `NAME.config`.
    pub fn configure(&self, plugin: &str, data: Value) {
        let (name, fields) = (format!("{plugin}.config"), json!({"data": data}));
        if self.plugins.try_patch("ConfigMap", &name, fields.clone()).is_err() {
            self.plugins.create("ConfigMap", &name, fields);
        }
    }

    /// A Secret that `plugin` may use.
    pub fn secret(&self, name: &str, plugin: &str, values: Value) {
        let labels = json!({format!("use.capw.cluster.x-k8s.io/{plugin}"): "true"});
        self.create("Secret", name, json!({"metadata": {"labels": labels}, "stringData": values}));
    }

    pub fn log(&self) -> String {
        self.log_of("capw")
    }

    /// How often the probe was called with `verb` for objects of this name.
    pub fn calls(&self, verb: &str, name: &str) -> usize {
        let (object, line) = (format!("object={}/{name}}}", self.namespace), format!("line=\"{verb}\""));
        self.log().lines().filter(|it| it.contains(&object) && it.contains(&line)).count()
    }

    /// capw's writes in this namespace as the API server saw them, such as `patch sshhosts/status a`.
    pub fn writes(&self) -> Vec<String> {
        let audit = fs::read_to_string(self.plane.dir.join("audit.log")).unwrap();
        let ours = format!("\"namespace\":\"{}\"", self.namespace);
        let entries = audit.lines().filter(|line| line.contains(&ours)).flat_map(serde_json::from_str::<Value>);
        let describe = |entry: Value| {
            let field = |name: &str| entry["objectRef"][name].as_str().unwrap_or_default();
            let resource = [field("resource"), field("subresource")].join("/");
            format!("{} {} {}", entry["verb"].as_str().unwrap(), resource.trim_end_matches('/'), field("name"))
        };
        entries.map(describe).collect()
    }

    /// Waits for an Event, and returns it.
    #[track_caller]
    pub fn event(&self, name: &str, reason: &str) -> Value {
        let is_it = |event: &Value| event["involvedObject"]["name"] == name && event["reason"] == reason;
        within(PATIENCE, || self.list("Event").into_iter().find(is_it).ok_or(reason))
    }

    /// All that capw has shown to anyone: its log, the Events, and the objects of these kinds.
    pub fn shown(&self, kinds: &[&str]) -> String {
        let objects = kinds.iter().chain(&["Event"]).flat_map(|kind| self.list(kind));
        objects
            .map(|mut object| {
                object["spec"].take();
                object.to_string()
            })
            .collect::<String>()
            + &self.log()
    }
}

impl Drop for World {
    fn drop(&mut self) {
        if thread::panicking() {
            let log = self.log();
            let lines: Vec<&str> = log.lines().collect();
            println!(
                "the end of {}/capw.log:\n{}",
                self.dir.display(),
                lines[lines.len().saturating_sub(15)..].join("\n")
            );
            for machine in self.list("Machine") {
                println!("Machine {}: {}", machine["metadata"]["name"], condition(&machine, "Ready")["message"]);
            }
        }
    }
}
