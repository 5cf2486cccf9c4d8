//! Installing, upgrading and removing, from files and from a registry.

use crate::*;

#[test]
fn install_shows_the_permissions_says_why_not_and_remove_warns_of_objects() {
    let (project, world) = (Project::new("mine", "rust"), World::started());
    project.plugin("build").text();
    world.until("CustomResourceDefinition", "providerplugins.capw.cluster.x-k8s.io", |crd| !crd.is_null());
    let unasked = project.managing(&world, "install mine.wasm --grant bootstrap-data").attempt("").unwrap_err();
    assert_mentions(
        &unasked,
        &["MineCluster, MineMachine", "is granted   bootstrap-data", "is denied    http", "--yes"],
    );
    assert_mentions(
        &error(&mut project.managing(&world, "install mine.wasm --yes --grant bootstrap-dat")),
        &["is not a grant"],
    );
    assert_eq!(world.plugins.list("ConfigMap").len(), 0);
    let _backend = project.provision(&world, "mine.wasm");

    std::fs::copy(project.dir.join("mine.wasm"), project.dir.join("old.wasm")).unwrap();
    project.edit("src/lib.rs", r#"["http", "#, r#"["http", "ssh", "#);
    project.edit("src/lib.rs", "size: String,", "#[serde(rename = \"flavor\")] size: String,");
    project.plugin("build").text();
    let changes: Value =
        serde_json::from_str(&project.plugin("inspect mine.wasm --against old.wasm -o json").text()).unwrap();
    let breaking = ["MineMachine.spec.size is removed or has another type", "MineMachine.spec.flavor is now required"];
    assert_eq!(changes, json!({"newCapabilities": ["ssh"], "newKinds": [], "breaking": breaking}));
    let refused = project.managing(&world, "install mine.wasm --yes").attempt("").unwrap_err();
    assert_mentions(&refused, &["ssh (new)", "WouldPrune", "spec.size", "still serving"]);
    assert_mentions(
        &project.plugin("list").env("KUBECONFIG", &world.kubeconfig).text(),
        &["mine ", "False", "MineCluster,MineMachine"],
    );

    project.edit("src/lib.rs", "#[serde(rename = \"flavor\")] ", "");
    project.edit("src/lib.rs", "let servers = ", "assert!(this.name.is_empty(), \"on purpose\"); let servers = ");
    project.plugin("build").text();
    project.managing(&world, "install mine.wasm --yes").text();
    world.says("MineMachine", "mine", "PluginCrashed");
    // The log has it after the status does, and before the Event.
    world.event("mine", "PluginCrashed");
    let logged = world.log().lines().find(|line| line.contains("on purpose")).unwrap().to_owned();
    assert_mentions(&logged, &["plugin=\"mine\"", &format!("object={}/mine", world.namespace), "src/lib.rs:"]);

    let removed = project.managing(&world, "remove mine").output().unwrap();
    assert_mentions(&String::from_utf8_lossy(&removed.stderr), &["warning", "minemachines: 1"]);
    world.gone("ProviderPlugin", "mine");
    assert_mentions(&error(&mut project.managing(&world, "remove mine")), &["no plugin mine"]);
}

#[test]
fn a_reference_is_pinned_pulled_once_with_its_secret_and_verified() {
    let (project, registry, world) = (Project::new("far", "rust"), Registry::start(), World::started());
    project.plugin("build").text();
    assert_mentions(&error(&mut project.plugin(&format!("push far.wasm {}/far:1", registry.address))), &["login"]);
    let pinned = project.push(&registry, &world);
    assert_mentions(
        &error(&mut project.managing(&world, &format!("install {pinned} --yes"))),
        &["PullFailed", "pull Secret"],
    );
    let _backend = project.provision(&world, &format!("{}/team/far:1 --pull-secret registry", registry.address));
    assert_eq!(world.plugins.get("ConfigMap", "far")["data"]["image"], pinned);

    let requests = registry.log().len();
    world.configure("far", json!({"setting.checkSeconds": "61"}));
    linger();
    assert_eq!(registry.log().len(), requests);
    assert!(!world.log().contains("canary"));

    world.plugins.patch("ConfigMap", "far", json!({"data": {"image": format!("{}/team/far:1", registry.address)}}));
    assert_mentions(&world.says("ProviderPlugin", "far", "InvalidComponent"), &["pinned by digest", "still serving"]);
    let wrong = format!("{}0000", &pinned[..pinned.len() - 4]);
    assert_mentions(&error(&mut project.plugin(&format!("inspect {wrong}"))), &[&wrong, "manifest unknown"]);

    let inspected: Value = serde_json::from_str(&project.plugin("inspect far.wasm -o json").text()).unwrap();
    let digest = &inspected["digest"].as_str().unwrap()["sha256:".len()..];
    let blob = registry.dir.path().join(format!("data/docker/registry/v2/blobs/sha256/{}/{digest}/data", &digest[..2]));
    std::fs::write(&blob, vec![0; blob.metadata().unwrap().len() as usize]).unwrap();
    assert_mentions(&error(&mut project.plugin(&format!("inspect {pinned}"))), &["digest"]);
}

/// `mistake` makes the plugin throw.
fn conforms_and_provisions(language: &str, source: &str, mistake: (&str, &str)) {
    if !is_full() {
        return;
    }
    let (project, registry, world) = (Project::new(language, language), Registry::start(), World::started());
    project.edit(source, mistake.0, mistake.1);
    project.plugin("build").text();
    assert_mentions(&project.plugin(&format!("test {}", project.wasm)).text(), &["conforms"]);
    assert_mentions(&error(&mut project.plugin(&format!("pack {}", project.wasm))), &["capw plugin push"]);
    let _backend = project.provision(&world, &format!("{} --pull-secret registry", project.push(&registry, &world)));

    let kind = format!("{}{}Machine", language[..1].to_uppercase(), &language[1..]);
    world.create(&kind, "bad", json!({"spec": {"size": "bad"}}));
    let reference = json!({"apiGroup": "infrastructure.cluster.x-k8s.io", "kind": kind, "name": "bad"});
    let spec =
        json!({"clusterName": language, "infrastructureRef": reference, "bootstrap": {"dataSecretName": "none"}});
    world.create("Machine", "bad", json!({"spec": spec}));
    assert_mentions(&world.says(&kind, "bad", "PluginCrashed"), &["on purpose", source]);
    assert!(world.log().lines().any(|line| line.contains("/bad}") && line.contains("printed")));
    world.delete_cluster(language);
}

#[test]
fn python() {
    let mistake = "    if spec['size'] == 'bad':\n        print('printed', flush=True)\n        raise ValueError('on purpose')\n    server = servers.find()";
    conforms_and_provisions("python", "plugin.py", ("    server = servers.find()", mistake));
}

#[test]
fn javascript() {
    let mistake =
        "if (spec.size === 'bad') { console.log('printed'); throw new Error('on purpose'); } const found = servers";
    conforms_and_provisions("js", "plugin.js", ("const found = servers", mistake));
}
