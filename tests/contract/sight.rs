//! The HTTPS listener, the logs, and `capw doctor`.

use crate::*;
use base64::prelude::{BASE64_STANDARD, Engine};
use std::process::Command;

struct Listening {
    world: World,
    address: String,
}

impl Listening {
    fn start() -> Self {
        let (mut world, address) = (World::probe(&["--grant", "secret-values"]), format!("127.0.0.1:{}", free_port()));
        let namespace = world.namespace.clone();
        world.start_with(&["--namespace", &namespace, "--listen", &address, "--log-format=json"]);
        let listening = Self { world, address };
        eventually(|| listening.ask("/readyz", &[]).0 == "200");
        listening
    }

    /// The status and the body.
    fn ask(&self, path: &str, options: &[&str]) -> (String, String) {
        let mut curl = Command::new("curl");
        curl.args(["-sk", "--noproxy", "*", "-w", "%{http_code}"])
            .args(options)
            .arg(format!("https://{}{path}", self.address));
        let mut body = curl.attempt("").unwrap_or("000".into());
        (body.split_off(body.len() - 3), body)
    }

    fn hook(&self, name: &str, request: Value) -> Value {
        let path = format!("/hooks.runtime.cluster.x-k8s.io/v1alpha1/{name}/capw-{name}");
        serde_json::from_str(&self.ask(&path, &["--data-binary", &request.to_string()]).1).unwrap()
    }
}

#[test]
fn metrics_are_for_those_who_may_read_them_and_logs_lead_from_a_pass_to_its_calls() {
    let server = Listening::start();
    let world = &server.world;
    world.secret("s", "qqqq0", json!({"k": "canary-5d41402a"}));
    results(world, "good", json!([["secret", "s", "k"]]));
    refusal(world, "bad", json!([["http", {"url": "http://127.0.0.1:9"}, "/"]]), "Denied");

    world.create("ServiceAccount", "nobody", json!({}));
    let admin = world.plane.kubeconfig()["users"][0]["user"]["token"].as_str().unwrap().to_owned();
    let read = |token: &str| server.ask("/metrics", &["--oauth2-bearer", token.trim()]);
    let statuses =
        [server.ask("/metrics", &[]).0, read("wrong").0, read(&world.kubectl("create token nobody").text()).0];
    assert_eq!(statuses, ["401", "401", "403"]);
    let metrics = read(&admin).1;
    let labels = r#"{plugin="qqqq0",kind="Qqqq0Entry""#;
    assert_mentions(
        &metrics,
        &[
            &format!("capw_denials_total{labels},capability=\"http.send\"}} 1"),
            &format!("capw_reconcile_errors_total{labels}}} 1"),
        ],
    );
    assert_mentions(
        &metrics,
        &["capw_guest_memory_bytes_count", "capw_reconcile_seconds_count", "secrets.read\"} ", "capw_leader 1"],
    );
    let alerts = std::fs::read_to_string(checkout().join("deploy/monitoring/prometheus.yaml")).unwrap();
    for name in alerts.split(|it: char| !it.is_alphanumeric() && it != '_').filter(|it| it.starts_with("capw_")) {
        assert_mentions(&metrics, &[&format!("\n{name}")]);
    }
    assert!(!metrics.contains("canary") && !metrics.contains(&world.namespace));

    let lines: Vec<Value> = world
        .log()
        .lines()
        .filter_map(|it| serde_json::from_str(it).ok())
        .filter(|it: &Value| it["target"] == "capw::audit")
        .collect();
    let line = |message: &str| lines.iter().find(|it| it["message"] == message).unwrap();
    assert_eq!(line("credential used")["secret"], format!("{}/s", world.namespace));
    let spans = &line("denied")["spans"];
    assert_eq!(
        json!([spans[0]["object"], spans[1]["capability"]]),
        json!([format!("{}/bad", world.namespace), "http.send"])
    );
}

#[test]
fn im9_the_hooks_offer_what_a_kind_lists_as_mutable_and_wait_for_its_status() {
    let server = Listening::start();
    let world = &server.world;
    world.cluster(CLUSTER, json!({}));
    world.machine(MACHINE, "m", script(json!([["wait", "for it"]]))["spec"].take(), "");
    world.says(MACHINE, "m", "Told");
    let objects = |version: &str, spec: Value| {
        let machine = json!({"metadata": {"name": "m", "namespace": world.namespace}, "spec": {"version": version}});
        json!({"machine": machine, "infrastructureMachine": manifest(MACHINE, "m", json!({"spec": spec})), "bootstrapConfig": manifest("KubeadmConfig", "m", json!({}))})
    };
    let desired = objects("v1.35.0", json!({"address": "b", "steps": [["state"]]}));
    let answer = server.hook(
        "canupdatemachine",
        json!({"current": objects("v1.34.3", json!({"address": "a", "onDelete": [["state"]]})), "desired": desired}),
    );
    let patch: Value = serde_json::from_slice(
        &BASE64_STANDARD.decode(answer["infrastructureMachinePatch"]["patch"].as_str().unwrap()).unwrap(),
    )
    .unwrap();
    assert_eq!(
        json!([patch, answer["machinePatch"], answer["bootstrapConfigPatch"]]),
        json!([{"spec": {"steps": [["state"]], "onDelete": null}}, null, null])
    );

    let wait = || server.hook("updatemachine", json!({"desired": desired}))["retryAfterSeconds"].take();
    assert_eq!(wait(), 3);
    world.patch(MACHINE, "m", script(json!([["state"]])));
    eventually(|| wait() == 0);
    assert_eq!(server.hook("discovery", json!({}))["handlers"].as_array().unwrap().len(), 3);
}

#[test]
fn the_doctor_names_missing_rights_and_a_crd_that_is_anothers() {
    let (world, probe) = (World::started(), Probe::unique());
    world.load(&probe, &[]);
    world.ready("ProviderPlugin", &probe.name);
    let doctor = |namespace: &str| {
        let ended = capw()
            .args(["doctor", "--plugin-namespace", namespace, "--kubeconfig"])
            .arg(&world.kubeconfig)
            .output()
            .unwrap();
        (ended.status.success(), String::from_utf8(ended.stdout).unwrap())
    };
    let (is_well, said) = doctor("capw-system");
    assert!(is_well && said.contains("serves v1beta2") && said.contains("has the rights"), "{said}");

    let crd = format!("{}entries.infrastructure.cluster.x-k8s.io", probe.name);
    world.patch(
        "CustomResourceDefinition",
        &crd,
        json!({"metadata": {"labels": {"capw.cluster.x-k8s.io/owner": null}}}),
    );
    let (is_well, said) = doctor(&world.plugins.namespace);
    assert!(!is_well);
    assert_mentions(
        &said,
        &["rights, such as get clusters.cluster.x-k8s.io", &format!("{crd}, which belongs to another provider")],
    );
}
