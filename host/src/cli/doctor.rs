//! `capw doctor`: what would keep capw from working in a management cluster. It changes nothing.

use super::{Management, PluginNamespace, print};
use crate::api::{self, CRDS, Client, Resource, keys};
use crate::registry::{Loaded, config_maps, package, provider_plugin};
use crate::{child::Children, sandbox::Sandbox, text};
use anyhow::{Context, Result, ensure};
use http::Method;
use k8s_openapi::api::core::v1::ConfigMap;
use serde_json::{Value, json};

const RBAC: &str = include_str!("../../kit/rbac.yaml");
/// Each with whether core has it on by default, and what needs it.
const GATES: [(&str, bool, &str); 4] = [
    ("MachinePool", true, "machine pools"),
    ("ClusterTopology", false, "ClusterClass"),
    ("RuntimeSDK", false, "in-place upgrades"),
    ("InPlaceUpdates", false, "in-place upgrades"),
];

#[derive(clap::Args)]
pub struct Doctor {
    /// capw's service account, in the plugin namespace
    #[arg(long, value_name = "NAME", default_value = "capw")]
    service_account: String,
    #[command(flatten)]
    namespace: PluginNamespace,
    #[command(flatten)]
    management: Management,
}

enum Finding {
    Good(String),
    Note(String),
    Fault(String),
}

use Finding::{Fault, Good, Note};

impl Doctor {
    pub async fn run(self) -> Result<()> {
        let client = Client::new(self.management.config().await?)?;
        let checks = async {
            anyhow::Ok([cluster_api(&client).await?, self.rights(&client).await?, self.plugins(&client).await?])
        };
        let findings: Vec<Finding> =
            checks.await.context("cannot read from the management cluster")?.into_iter().flatten().collect();
        let line = |finding: &Finding| {
            let (mark, text) = match finding {
                Good(text) => ("ok", text),
                Note(text) => ("note", text),
                Fault(text) => ("FAULT", text),
            };
            format!("{mark:6}{}\n", text.replace(char::is_control, " "))
        };
        print(&findings.iter().map(line).collect::<String>())?;
        let faults = findings.iter().filter(|it| matches!(it, Fault(_))).count();
        ensure!(faults == 0, "faults found: {faults}");
        Ok(())
    }

    /// Each rule of the shipped roles, asked of the API server for the service account.
    async fn rights(&self, client: &Client) -> Result<Vec<Finding>> {
        let (namespace, mut reviews) = (&self.namespace.name, Vec::new());
        let user = format!("system:serviceaccount:{namespace}:{}", self.service_account);
        for role in text::yaml_documents(RBAC)? {
            for rule in text::items(&role["rules"]) {
                let each = |key: &str| text::items(&rule[key]).map(|it| text::of(it).to_owned()).collect::<Vec<_>>();
                for (group, resource) in
                    each("apiGroups").iter().flat_map(|group| each("resources").into_iter().map(move |it| (group, it)))
                {
                    let (resource, part) = resource.split_once('/').unwrap_or((&resource, ""));
                    let scope = (role["kind"] == "Role").then_some(namespace);
                    reviews.extend(each("verbs").iter().map(|verb| {
                        json!({"group": group, "resource": resource, "subresource": part, "verb": verb, "namespace": scope, "name": rule["resourceNames"][0]})
                    }));
                }
            }
        }
        let groups = [
            "system:serviceaccounts".into(),
            format!("system:serviceaccounts:{namespace}"),
            "system:authenticated".into(),
        ];
        let lacking = reviews.iter().map(async |it| {
            let review = json!({"spec": {"user": user, "groups": groups, "resourceAttributes": it}});
            let reply: Value =
                client.send(Method::POST, "/apis/authorization.k8s.io/v1/subjectaccessreviews", Some(&review)).await?;
            let [verb, resource, part, group] =
                ["verb", "resource", "subresource", "group"].map(|key| text::of(&it[key]));
            let name = format!("{}/{part}", [resource, group].join(".").trim_end_matches('.'));
            anyhow::Ok((reply["status"]["allowed"] != true).then(|| format!("{verb} {}", name.trim_end_matches('/'))))
        });
        let lacking: Vec<String> = futures::future::try_join_all(lacking).await?.into_iter().flatten().collect();
        Ok(vec![match lacking.len() {
            0 => Good(format!("{user} has the rights that it needs")),
            count => Fault(format!(
                "{user} lacks {count} rights, such as {}: apply deploy/base/rbac.yaml",
                lacking[..count.min(3)].join(", ")
            )),
        }])
    }

    async fn plugins(&self, client: &Client) -> Result<Vec<Finding>> {
        let path = format!("{}?labelSelector={}", config_maps().list_path(&self.namespace.name), keys::PLUGIN);
        let (sandbox, mut findings) = (Sandbox::new(Children::of_this_program()?)?, Vec::new());
        for config_map in client.list::<ConfigMap>(&path).await? {
            let name = config_map.metadata.name.as_deref().unwrap_or_default();
            let loaded =
                match async { Loaded::load(&sandbox, &package::component(client, &config_map).await?).await }.await {
                    Ok(loaded) => loaded,
                    Err(error) => {
                        findings.push(Fault(format!("plugin {name} cannot be loaded: {error:#}")));
                        continue;
                    }
                };
            let earlier = findings.len();
            for served in &loaded.kinds {
                let crd: Option<api::Object> = client.get(&served.resource.crd_path()).await?;
                if let Some(owner) = crd.as_ref().map(|it| it.label(keys::OWNER)).filter(|owner| *owner != Some(name)) {
                    let holder = owner.map_or("another provider".into(), |plugin| format!("plugin {plugin}"));
                    findings.push(Fault(format!(
                        "plugin {name} needs the CRD {}, which belongs to {holder}",
                        served.resource.qualified()
                    )));
                }
            }
            let report: Value = client.get(&format!("{}/{name}", provider_plugin::PATH)).await?.unwrap_or_default();
            let ready = api::condition(&report["status"], "Ready");
            findings.extend((findings.len() == earlier).then(|| match ready["status"].as_str() {
                Some("True") => Good(format!("plugin {name} is serving")),
                Some(_) => Fault(format!("plugin {name} is not ready: {}", text::of(&ready["message"]))),
                None => Note(format!("nothing has taken up plugin {name}: is capw running?")),
            }));
        }
        Ok(findings)
    }
}

async fn cluster_api(client: &Client) -> Result<Vec<Finding>> {
    let Some(crd) = client.get::<Value>(&format!("{CRDS}/clusters.cluster.x-k8s.io")).await? else {
        return Ok(vec![Fault("Cluster API is not installed: run `clusterctl init`".into())]);
    };
    if !text::items(&crd["spec"]["versions"]).any(|it| it["name"] == "v1beta2" && it["served"] == true) {
        return Ok(vec![Fault("Cluster API does not serve v1beta2: upgrade it to 1.11 or later".into())]);
    }
    let deployments = Resource::of_kind("apps/v1", "Deployment");
    let path = format!("/apis/apps/v1/{}?labelSelector=cluster.x-k8s.io/provider%3Dcluster-api", deployments.plural);
    let found: Vec<Value> = client.list(&path).await?;
    let Some(manager) = found.first().map(|it| &it["spec"]["template"]["spec"]["containers"][0]) else {
        return Ok(vec![
            Good("Cluster API serves v1beta2".into()),
            Note("core has no Deployment, so its feature gates are unknown".into()),
        ]);
    };
    let version =
        text::of(&manager["image"]).split('@').next().and_then(|it| it.rsplit(':').next()).unwrap_or_default();
    let set: Vec<&str> = text::items(&manager["args"])
        .filter_map(|it| text::of(it).strip_prefix("--feature-gates="))
        .flat_map(|it| it.split(','))
        .collect();
    let gate = |(name, default, use_): (&str, bool, &str)| match set
        .iter()
        .find_map(|it| it.strip_prefix(name)?.strip_prefix('='))
        .map_or(default, |it| it == "true")
    {
        true => Good(format!("the gate {name} is on")),
        false => Note(format!("the gate {name} is off, and only {use_} would need it")),
    };
    Ok([Good(format!("Cluster API {version} serves v1beta2"))].into_iter().chain(GATES.map(gate)).collect())
}
