//! A plugin that does what each object's spec tells it to, and logs each call.
//!
//! Tests make variants of it by replacing text of equal length in the component: `qqqq0` and `Qqqq0`
//! are its name, `fieldAAAA` is a field, `v1alpha7...` its API version. So nothing here may compare such
//! text as a literal that the compiler could turn into numbers.

use capw_sdk::bootstrap::{self, Metadata};
use capw_sdk::ssh::{Login, Program, Run, Target};
use capw_sdk::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use std::{hint::black_box, time::Duration};

plugin! {
    name: "qqqq0",
    capabilities: ["ssh", "http", "secret-values", "bootstrap-data", "workload-cluster", "read:configmaps", "jobs", "secret-transfer"],
    settings: ["greeting" = "hello" => "What the step `setting` returns."],
    kinds: [ProbeCluster, ProbeMachine, ProbeNamedMachine, ProbeControlPlane, ProbeConfig, ProbeFullControlPlane, ProbeEntry],
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
struct Script {
    /// Each is a list: a verb, then its arguments.
    steps: Vec<Vec<Value>>,
    on_delete: Vec<Vec<Value>>,
}

#[derive(Default, Deserialize, Serialize, JsonSchema)]
struct Status {
    /// What each step returned.
    results: Vec<Value>,
    #[schemars(length(max = 3))]
    short: Option<String>,
    /// Tests rename it, to clash with the contract's.
    conditionz: Option<String>,
}

fn run<K: Kind<Status = Status, State = Value>>(this: &mut Object<K>, verb: &str, steps: &[Vec<Value>]) -> Result {
    log(Level::Info, verb);
    this.status = Status::default();
    for words in steps {
        let result = step(this, words)?;
        this.status.results.push(if result.is_null() { "none".into() } else { result });
    }
    Ok(())
}

fn step<K: Kind<Status = Status, State = Value>>(this: &mut Object<K>, words: &[Value]) -> Result<Value> {
    let word = |index: usize| words.get(index).and_then(Value::as_str).unwrap_or_default();
    let number = |index: usize| words[index].as_u64().unwrap_or_default() as usize;
    let metadata = || Metadata { hostname: "node".into(), instance_id: "i".into(), extra: Vec::new() };
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    Ok(match word(0) {
        "wait" => return Err(Stop::waiting("Told", word(1))),
        "retry" => return Err(Stop::retry("Told", word(1))),
        "fail" => return Err(Stop::failed("Told", word(1))),
        "panic" => panic!("{}", word(1)),
        "spin" => loop {
            black_box(());
        },
        "recurse" => recurse(0).into(),
        "allocate" => black_box(vec![1u8; number(1) << 20]).len().into(),
        "big-result" => "x".repeat(number(1) << 10).into(),
        "bad-status" => json!(this.status.short.insert("too long".into())),
        "flood" => (0..number(1)).filter(|_| Object::<ProbeEntry>::list(&Selector::default()).is_ok()).count().into(),
        "log" => json!((0..number(1)).for_each(|_| log(Level::Warn, word(2)))),
        "recheck" => json!(recheck_after(Duration::from_secs(number(1) as u64))),
        "condition" => json!(condition(word(1), true, "Told", "")),
        "setting" => setting::<String>("greeting")?.into(),
        "state" => json!(this.state),
        "commit" => json!(this.commit(Some(words[1].clone()))?),
        "get" => Object::<ProbeEntry>::get(word(1))?.is_some().into(),
        "list" => Object::<ProbeEntry>::list(&Selector::default())?.into_iter().map(|entry| entry.name).collect(),
        "sample" => {
            let some = Object::<ProbeEntry>::sample(&Selector::default(), number(1) as u32)?;
            some.into_iter().map(|entry| entry.name).collect()
        }
        "get-foreign" => Object::<Foreign>::get(word(1))?.is_some().into(),
        "describe" => json!(secret::describe(word(1))?),
        "secret" => secret::read(word(1), word(2))?.len().into(),
        "leak" => {
            let value = text(&secret::read(word(1), word(2))?);
            log(Level::Warn, &format!("it is {value}"));
            this.status.results.push(value.clone().into());
            return Err(Stop::failed("Told", format!("it is {value}")));
        }
        "bootstrap-data" => bootstrap::data()?.value.len().into(),
        "bootstrap-program" => bootstrap::program(&metadata())?.starts_with("#!/bin/sh").into(),
        "read" => json!(kube::read(word(1), word(2), Some(word(3)))?.map(|mut object| object["data"].take())),
        "workload" => kube::workload("GET", word(1), None)?.is_some().into(),
        "exec" => {
            let output = target(&words[1]).exec(word(2), &[word(3)], word(4).as_bytes())?;
            json!([output.status, text(&output.stdout), text(&output.stderr)])
        }
        "upload" => json!(target(&words[1]).upload(word(2), 0o640, word(3).repeat(number(4)).as_bytes())?),
        "start" => match target(&words[1]).start(word(2), &Program::Script(word(3).into()))? {
            Run::Ended(ended) => json!([ended.status, ended.log]),
            Run::Interrupted(_) => "interrupted".into(),
            Run::NotStarted | Run::Running => {
                recheck_after(Duration::from_secs(3600));
                return Err(Stop::waiting("Running", ""));
            }
        },
        "lock" => json!(lock(word(1))?),
        "http" => {
            let request = http::Request::new("GET", word(2));
            let response =
                server(&words[1]).send(&if words.len() > 3 { request.header(word(3), word(4)) } else { request })?;
            json!([response.status, response.text()])
        }
        "stream" => {
            let (_, parts) = server(&words[1]).stream(&http::Request::new("GET", word(2)))?;
            parts.map(|part| Ok(part?.len())).sum::<Result<usize>>()?.into()
        }
        "follow" => match server(&words[1]).follow("key", &http::Request::new("GET", word(2)))? {
            (response, true) => response.body.len().into(),
            (_, false) => {
                recheck_after(Duration::from_secs(3600));
                return Err(Stop::waiting("Running", ""));
            }
        },
        "children" => {
            for index in 0..number(1) {
                let spec = json!({"steps": words.get(2).unwrap_or(&json!([]))});
                Object::<ProbeEntry>::apply(&format!("{}-{index}", this.name), &Default::default(), &spec, None)?;
            }
            Value::Null
        }
        "job" => {
            let file = |secret: &Value| jobs::SecretFile {
                name: "s".into(),
                secret: json::text(secret).into(),
                key: word(4).into(),
            };
            let (command, secrets) =
                (vec!["echo".into(), "$(HOME)".into()], words.get(3).map(file).into_iter().collect());
            jobs::start(
                word(1),
                &jobs::Job { image: word(2).into(), command, files: Vec::new(), secrets, timeout_seconds: 60 },
            )?;
            jobs::output(word(1))?.0.into()
        }
        "upload-secret" => json!(target(&words[1]).upload_secret(word(2), word(3), word(4))?),
        "authority" => bootstrap::authority()?.0.into(),
        "forget" => json!(target(&words[1]).forget(word(2))?),
        other => return Err(Stop::failed("UnknownStep", other)),
    })
}

fn recurse(depth: u32) -> u32 {
    if black_box(true) { black_box(recurse(depth + 1)) + 1 } else { depth }
}

fn server(given: &Value) -> http::Server {
    let text = |key: &str| given[key].as_str().map(String::from);
    let mut server = http::Server::new(text("url").unwrap_or_default());
    (server.secret, server.proxy, server.make_identity) = (text("secret"), text("proxy"), given["identity"] == true);
    server.credentials.extend((given["basic"] == true).then_some(http::Credential::Basic));
    if given["firstUse"] == true {
        server.trust = http::Trust::FirstUse;
    }
    match &given["header"].as_array().into_iter().flatten().filter_map(Value::as_str).collect::<Vec<_>>()[..] {
        [name, prefix, key] => server.header(name, prefix, key),
        _ => server,
    }
}

fn target(given: &Value) -> Target {
    let login = |given: &Value| Login {
        host: given["address"].as_str().unwrap_or_default().into(),
        port: given["port"].as_u64().unwrap_or(22) as u16,
        user: given["user"].as_str().unwrap_or_default().into(),
        secret: given["secretRef"]["name"].as_str().unwrap_or_default().into(),
        host_key: given["hostKey"].as_str().map(Into::into),
    };
    Target { login: login(given), jump: given.get("jumpHost").map(login), sudo: given["sudo"] == true, pinned_on: None }
}

macro_rules! scripted {
    ($name:literal, $role:ty) => {
        const NAME: &str = $name;
        const VERSION: &str = "v1alpha70000000007";
        type Role = $role;
        type Status = Status;
        type State = Value;

        fn delete(this: &mut Object<Self>, _: Option<&$role>) -> Result {
            let steps = std::mem::take(&mut this.spec.script.on_delete);
            run(this, "delete", &steps)
        }
    };
}

#[derive(Deserialize, JsonSchema)]
struct ProbeCluster {
    #[serde(flatten)]
    script: Script,
    /// A host name, `user` or `control-plane`.
    endpoint: Option<String>,
    #[serde(default)]
    zones: Vec<String>,
}

impl Kind for ProbeCluster {
    scripted!("Qqqq0Cluster", Cluster);

    fn reconcile(this: &mut Object<Self>, _: &Cluster) -> Result<ClusterInfrastructure> {
        let steps = std::mem::take(&mut this.spec.script.steps);
        run(this, "reconcile", &steps)?;
        let endpoint = match this.spec.endpoint.as_deref().unwrap_or("192.0.2.1") {
            "user" => EndpointSource::User,
            "control-plane" => EndpointSource::ControlPlane,
            host => EndpointSource::Provided(Endpoint { host: host.into(), port: 6443 }),
        };
        let zone = |name: &String| FailureDomain {
            name: name.clone(),
            control_plane: true,
            attributes: vec![("a".into(), "b".into())],
        };
        Ok(ClusterInfrastructure { endpoint, failure_domains: this.spec.zones.iter().map(zone).collect() })
    }
}

/// A machine that exists only in tests.
#[derive(Deserialize, JsonSchema)]
struct ProbeMachine {
    #[serde(flatten)]
    script: Script,
    /// The IP address to report.
    address: Option<String>,
}

impl Kind for ProbeMachine {
    scripted!("Qqqq0Machine", Machine);
    const CAPACITY: Option<fn(&Self) -> Result<Capacity>> = Some(|_| {
        let resources = vec![("cpu".into(), "2".into())];
        Ok(Capacity { resources, architecture: Some("arm64".into()), operating_system: Some("linux".into()) })
    });

    fn describe(kind: &mut Description) {
        kind.mutable("steps").mutable("onDelete").pooled().takes_addresses();
    }

    fn reconcile(this: &mut Object<Self>, machine: &Machine) -> Result<Instance> {
        let steps = std::mem::take(&mut this.spec.script.steps);
        run(this, "reconcile", &steps)?;
        machine.cluster.infrastructure::<ProbeCluster>()?;
        let allotted = machine.allotted_addresses.last().map(|it| it.address.as_str());
        Ok(Instance::new(format!("probe://{}/{}", this.namespace, machine.name))
            .address(AddressKind::Hostname, format!("{}-{}", this.namespace, machine.name))
            .address(AddressKind::InternalIp, allotted.or(this.spec.address.as_deref()).unwrap_or("192.0.2.2"))
            .failure_domain(machine.failure_domain.clone()))
    }
}

#[derive(Deserialize, JsonSchema)]
struct ProbeNamedMachine {
    #[serde(flatten)]
    script: Script,
}

impl Kind for ProbeNamedMachine {
    scripted!("Qqqq0NamedMachine", Machine);

    fn describe(kind: &mut Description) {
        kind.provider_id("named://{namespace}/{cluster}/{name}");
    }

    fn reconcile(this: &mut Object<Self>, machine: &Machine) -> Result<Instance> {
        Ok(Instance::new(format!("named://{}/{}/{}", this.namespace, machine.cluster.name, machine.name)))
    }
}

#[derive(Deserialize, JsonSchema)]
struct ProbeControlPlane {
    #[serde(flatten)]
    script: Script,
}

impl Kind for ProbeControlPlane {
    scripted!("Qqqq0ControlPlane", ControlPlane);

    fn reconcile(this: &mut Object<Self>, control_plane: &ControlPlane) -> Result<Running> {
        let steps = std::mem::take(&mut this.spec.script.steps);
        run(this, "reconcile", &steps)?;
        let versions = control_plane.version.iter().cloned().chain(["v1.9.0".into(), "v1.9.0".into()]).collect();
        Ok(Running { endpoint: Endpoint { host: "127.0.0.1".into(), port: 9 }, versions, health: Ok(()) })
    }
}

#[derive(Deserialize, JsonSchema)]
struct ProbeConfig {
    #[serde(flatten)]
    script: Script,
    data: Option<String>,
}

impl Kind for ProbeConfig {
    scripted!("Qqqq0Config", members::Bootstrap);

    fn reconcile(this: &mut Object<Self>, _: &members::Bootstrap) -> Result<bootstrap::BootstrapData> {
        Ok(bootstrap::BootstrapData { value: this.spec.data.take().unwrap_or("data".into()).into(), format: None })
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct ProbeFullControlPlane {
    #[serde(flatten)]
    script: Script,
    #[serde(rename = "configSpec")]
    _config_spec: Option<ProbeConfig>,
    kubeconfig: String,
    /// It lets go of no member.
    #[serde(default)]
    holds: bool,
}

impl Kind for ProbeFullControlPlane {
    scripted!("Qqqq0FullControlPlane", members::ControlPlaneWithMachines);

    fn reconcile(this: &mut Object<Self>, facts: &members::ControlPlaneWithMachines) -> Result<Running> {
        let staying = || facts.members.iter().filter(|it| this.spec.holds || !it.deleting);
        members::report(
            &staying()
                .map(|it| members::Held { name: it.name.clone(), version: facts.version.clone() })
                .collect::<Vec<_>>(),
        )?;
        members::store_kubeconfig(&this.spec.kubeconfig)?;
        let versions = staying().filter(|it| it.control_plane).filter_map(|it| it.version.clone()).collect();
        let endpoint = facts.cluster.endpoint.clone().unwrap_or(Endpoint { host: "127.0.0.1".into(), port: 9 });
        this.status.results = facts.members.iter().map(|it| json!([it.name, it.deleting])).collect();
        Ok(Running { endpoint, versions, health: Ok(()) })
    }
}

#[derive(Deserialize, JsonSchema)]
struct ProbeEntry {
    #[serde(flatten)]
    script: Script,
    #[serde(rename = "fieldAAAA")]
    _renamed_by_tests: Option<String>,
}

impl Kind for ProbeEntry {
    scripted!("Qqqq0Entry", Resource);

    fn reconcile(this: &mut Object<Self>, _: &Resource) -> Result {
        let steps = std::mem::take(&mut this.spec.script.steps);
        run(this, "reconcile", &steps)
    }
}

/// A kind that the plugin does not describe.
#[derive(Deserialize, JsonSchema)]
struct Foreign {
    #[serde(flatten)]
    script: Script,
}

impl Kind for Foreign {
    scripted!("Machine", Resource);

    fn reconcile(_: &mut Object<Self>, _: &Resource) -> Result {
        Ok(())
    }
}
