//! Blocking requests to one namespace of an API server, by kind and name.

use crate::{PATIENCE, Run, tool, within};
use capw::api::{Client, Error};
use http::Method;
use kube::config::{Config, KubeConfigOptions, Kubeconfig};
use serde_json::{Value, json};
use std::path::{Path, PathBuf};
use std::{process::Command, sync::LazyLock};

static RUNTIME: LazyLock<tokio::runtime::Runtime> = LazyLock::new(|| tokio::runtime::Runtime::new().unwrap());

#[derive(Clone)]
pub struct Api {
    pub client: Client,
    pub kubeconfig: PathBuf,
    pub namespace: String,
}

fn api_version(kind: &str) -> &'static str {
    match kind {
        "Namespace" | "Secret" | "ConfigMap" | "Event" | "Node" | "Pod" | "ServiceAccount" => "v1",
        "Role" | "RoleBinding" => "rbac.authorization.k8s.io/v1",
        "Job" => "batch/v1",
        "Deployment" => "apps/v1",
        "Lease" => "coordination.k8s.io/v1",
        "ExtensionConfig" => "runtime.cluster.x-k8s.io/v1beta2",
        "AnsibleControlPlane" => "controlplane.cluster.x-k8s.io/v1alpha1",
        _ if kind.starts_with("AnsibleConfig") => "bootstrap.cluster.x-k8s.io/v1alpha1",
        "CustomResourceDefinition" => "apiextensions.k8s.io/v1",
        "ProviderPlugin" => "capw.cluster.x-k8s.io/v1alpha1",
        _ if kind.starts_with("Cluster") || kind.starts_with("Machine") => "cluster.x-k8s.io/v1beta2",
        _ if kind.starts_with("KubeadmConfig") => "bootstrap.cluster.x-k8s.io/v1beta2",
        _ if kind.starts_with("KubeadmControlPlane") => "controlplane.cluster.x-k8s.io/v1beta2",
        "KindControlPlane" => "controlplane.cluster.x-k8s.io/v1alpha1",
        _ if kind.starts_with("IPAddress") => "ipam.cluster.x-k8s.io/v1beta2",
        _ if kind.starts_with("Qqqq0Config") => "bootstrap.cluster.x-k8s.io/v1alpha70000000007",
        _ if kind.starts_with('Q') && kind.contains("ControlPlane") => {
            "controlplane.cluster.x-k8s.io/v1alpha70000000007"
        }
        _ if kind.starts_with('Q') => "infrastructure.cluster.x-k8s.io/v1alpha70000000007",
        _ => "infrastructure.cluster.x-k8s.io/v1alpha1",
    }
}

/// `fields` with its kind and name filled in.
pub fn manifest(kind: &str, name: &str, mut fields: Value) -> Value {
    (fields["apiVersion"], fields["kind"]) = (api_version(kind).into(), kind.into());
    fields["metadata"]["name"] = name.into();
    fields
}

pub fn condition<'a>(object: &'a Value, name: &str) -> &'a Value {
    let mut conditions = object["status"]["conditions"].as_array().into_iter().flatten();
    conditions.find(|condition| condition["type"] == name).unwrap_or(&Value::Null)
}

impl Api {
    pub fn new(kubeconfig: &Path) -> Self {
        let (file, options) = (Kubeconfig::read_from(kubeconfig).unwrap(), KubeConfigOptions::default());
        let client = Self::block_on(async { Client::new(Config::from_custom_kubeconfig(file, &options).await?) });
        Self { client: client.unwrap(), kubeconfig: kubeconfig.into(), namespace: "default".into() }
    }

    pub fn block_on<T>(work: impl Future<Output = T>) -> T {
        RUNTIME.block_on(work)
    }

    pub fn within(&self, namespace: &str) -> Self {
        Self { namespace: namespace.into(), ..self.clone() }
    }

    pub fn kubectl(&self, arguments: &str) -> Command {
        self.client_tool("kubectl", arguments)
    }

    pub fn clusterctl(&self, arguments: &str) -> Command {
        self.client_tool("clusterctl", arguments)
    }

    fn client_tool(&self, name: &str, arguments: &str) -> Command {
        let mut command = tool(name);
        command.env_clear().env("HOME", self.kubeconfig.parent().unwrap()).env("KUBECONFIG", &self.kubeconfig);
        command.env("CLUSTERCTL_DISABLE_VERSIONCHECK", "true").args(arguments.split(' '));
        command.args(["-n", &self.namespace]);
        command
    }

    #[track_caller]
    pub fn apply(&self, manifests: &str) {
        self.kubectl("apply -f -").feed(manifests);
    }

    /// The objects by `KIND/NAME`, as the API server would store them.
    #[track_caller]
    pub fn dry_run(&self, manifests: &str) -> Value {
        let list: Value =
            serde_json::from_str(&self.kubectl("apply --dry-run=server -o json -f -").feed(manifests)).unwrap();
        let keyed = |it: &Value| {
            (format!("{}/{}", it["kind"].as_str().unwrap(), it["metadata"]["name"].as_str().unwrap()), it.clone())
        };
        list["items"].as_array().unwrap().iter().map(keyed).collect()
    }

    pub fn path(&self, kind: &str, name: &str) -> String {
        let (version, lower) = (api_version(kind), kind.to_lowercase());
        let root = if version == "v1" { "api" } else { "apis" };
        let is_global =
            matches!(kind, "Namespace" | "Node" | "CustomResourceDefinition" | "ProviderPlugin" | "ExtensionConfig");
        let scope = if is_global { String::new() } else { format!("/namespaces/{}", self.namespace) };
        let plural = format!("{lower}s").replace("entrys", "entries").replace("sss", "sses");
        format!("/{root}/{version}{scope}/{plural}/{name}").trim_end_matches('/').into()
    }

    pub fn send(&self, method: Method, path: &str, body: Option<&Value>) -> Result<Value, Error> {
        Self::block_on(self.client.send(method, path, body))
    }

    pub fn try_create(&self, kind: &str, name: &str, fields: Value) -> Result<Value, Error> {
        self.send(Method::POST, &self.path(kind, ""), Some(&manifest(kind, name, fields)))
    }

    #[track_caller]
    pub fn create(&self, kind: &str, name: &str, fields: Value) -> Value {
        self.try_create(kind, name, fields).unwrap()
    }

    pub fn try_patch(&self, kind: &str, name: &str, patch: Value) -> Result<Value, Error> {
        self.send(Method::PATCH, &self.path(kind, name), Some(&patch))
    }

    #[track_caller]
    pub fn patch(&self, kind: &str, name: &str, patch: Value) -> Value {
        self.try_patch(kind, name, patch).unwrap()
    }

    #[track_caller]
    pub fn annotate(&self, kind: &str, name: &str, key: &str, value: Option<&str>) {
        self.patch(kind, name, json!({"metadata": {"annotations": {key: value}}}));
    }

    #[track_caller]
    pub fn wipe_status(&self, kind: &str, name: &str) {
        self.patch(kind, &format!("{name}/status"), json!({"status": null}));
    }

    #[track_caller]
    pub fn delete(&self, kind: &str, name: &str) {
        Self::block_on(self.client.delete(&self.path(kind, name))).unwrap();
    }

    /// Null if there is none.
    #[track_caller]
    pub fn get(&self, kind: &str, name: &str) -> Value {
        Self::block_on(self.client.get(&self.path(kind, name))).unwrap().unwrap_or_default()
    }

    #[track_caller]
    pub fn list(&self, kind: &str) -> Vec<Value> {
        self.get(kind, "")["items"].as_array().cloned().unwrap_or_default()
    }

    #[track_caller]
    pub fn until(&self, kind: &str, name: &str, holds: impl Fn(&Value) -> bool) -> Value {
        within(PATIENCE, || {
            let object = self.get(kind, name);
            if holds(&object) { Ok(object) } else { Err(format!("{kind} {name} has {}", object["status"])) }
        })
    }

    #[track_caller]
    pub fn gone(&self, kind: &str, name: &str) {
        self.until(kind, name, Value::is_null);
    }

    /// Waits for a condition on the current spec to have this reason, and returns its message.
    #[track_caller]
    pub fn condition_says(&self, kind: &str, name: &str, which: &str, reason: &str) -> String {
        let object = self.until(kind, name, |it| is_current(it, which) && condition(it, which)["reason"] == reason);
        condition(&object, which)["message"].as_str().unwrap_or_default().into()
    }

    #[track_caller]
    pub fn says(&self, kind: &str, name: &str, reason: &str) -> String {
        self.condition_says(kind, name, "Ready", reason)
    }

    #[track_caller]
    pub fn ready(&self, kind: &str, name: &str) -> Value {
        self.until(kind, name, |it| is_current(it, "Ready") && condition(it, "Ready")["status"] == "True")
    }
}

fn is_current(object: &Value, name: &str) -> bool {
    condition(object, name).get("observedGeneration").is_none_or(|seen| *seen == object["metadata"]["generation"])
}
