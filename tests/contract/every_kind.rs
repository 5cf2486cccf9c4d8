use crate::*;

#[test]
fn all1_all2_all3_all4_crds_are_named_grouped_and_labelled_as_core_expects() {
    let world = World::probe(&[]);
    for kind in [CLUSTER, MACHINE, "Qqqq0ClusterTemplate", "Qqqq0MachineTemplate"] {
        let crd = crd(&world, &format!("{kind}s"));
        assert_eq!(crd["spec"]["scope"], "Namespaced");
        assert_eq!(crd["spec"]["names"]["listKind"], format!("{kind}List"));
        assert_eq!(crd["metadata"]["labels"]["cluster.x-k8s.io/v1beta2"], "v1alpha70000000007");
        assert_eq!(crd["metadata"]["labels"]["clusterctl.cluster.x-k8s.io"], "");
        assert_eq!(crd["metadata"]["ownerReferences"], Value::Null);
        let as_core = format!("auth can-i patch {kind}s --as system:serviceaccount:capi-system:capi-manager");
        assert_eq!(world.kubectl(&as_core).text(), "yes\n");
    }
    let explained = within(PATIENCE, || world.kubectl("explain qqqq0machine.spec.address").attempt(""));
    assert_mentions(&explained, &["The IP address to report"]);
}

#[test]
fn all5_g13_a_paused_cluster_holds_changes_and_deletion() {
    let world = with_cluster(&[]);
    world.machine(MACHINE, "m", json!({}), "");
    assert_eq!(condition(&world.ready(MACHINE, "m"), "Paused")["reason"], "NotPaused");
    pause(&world, true);
    for (kind, name) in [(CLUSTER, "c"), (MACHINE, "m")] {
        world.until(kind, name, |it| condition(it, "Paused")["status"] == "True");
    }
    let before = world.calls("reconcile", "m");
    world.patch(MACHINE, "m", script(json!([["setting"]])));
    world.condition_says(MACHINE, "m", "Paused", "Paused");
    world.delete(MACHINE, "m");
    linger();
    assert_eq!((world.calls("reconcile", "m"), world.calls("delete", "m")), (before, 0));
    pause(&world, false);
    world.gone(MACHINE, "m");
    assert_eq!(world.calls("delete", "m"), 1);
}

#[test]
fn an_object_that_is_woken_while_its_finalizer_goes_is_not_deleted_again() {
    let world = World::probe(&[]);
    let names = Vec::from_iter((0..20).map(|index| format!("e{index}")));
    // Each reads the others, so each removal wakes those that are being deleted.
    names.iter().for_each(|name| drop(world.create(ENTRY, name, json!({"spec": {"onDelete": [["list"]]}}))));
    names.iter().for_each(|name| drop(world.ready(ENTRY, name)));
    world.kubectl(&format!("delete {ENTRY} --all")).text();
    linger();
    assert_eq!(Vec::from_iter(names.iter().map(|name| world.calls("delete", name))), [1; 20]);
}

#[test]
fn a_sample_has_only_objects_without_state_up_to_its_limit_and_at_random() {
    let world = World::probe(&[]);
    ["a", "b", "c"].iter().for_each(|name| drop(results(&world, name, json!([]))));
    results(&world, "held", json!([["commit", 1]]));
    let steps = [vec![json!(["commit", 1]), json!(["sample", 9])], vec![json!(["sample", 1]); 60]].concat();
    let results = results(&world, "reader", steps.into());
    let samples: Vec<Vec<String>> = serde_json::from_value(results.as_array().unwrap()[1..].into()).unwrap();
    assert_eq!(Vec::from_iter(samples.iter().map(Vec::len)), [vec![3], vec![1; 60]].concat());
    for names in [samples[0].clone(), samples[1..].concat()] {
        assert_eq!(std::collections::BTreeSet::from_iter(names), ["a", "b", "c"].map(String::from).into());
    }
}

#[test]
fn all5_the_annotation_pauses_one_object_whatever_its_value() {
    let world = World::probe(&[]);
    world.create(ENTRY, "a", json!({"metadata": {"annotations": {"cluster.x-k8s.io/paused": "false"}}}));
    world.condition_says(ENTRY, "a", "Paused", "Paused");
    assert_eq!(world.calls("reconcile", "a"), 0);
    world.annotate(ENTRY, "a", "cluster.x-k8s.io/paused", None);
    world.ready(ENTRY, "a");
}

#[test]
fn g13_an_object_that_is_deleted_for_a_move_has_nothing_destroyed() {
    let world = World::probe(&[]);
    results(&world, "a", json!([]));
    world.annotate(ENTRY, "a", "clusterctl.cluster.x-k8s.io/delete-for-move", Some(""));
    world.delete(ENTRY, "a");
    linger();
    assert_eq!(world.calls("delete", "a"), 0);
}

#[test]
fn a_label_that_is_dropped_from_a_server_side_apply_goes_after_a_status_was_written() {
    let world = World::probe(&[]);
    world.create(ENTRY, "a", json!({}));
    let entry = world.ready(ENTRY, "a");
    let apply = |labels: Value| {
        let metadata = json!({"name": "a", "labels": labels});
        let applied = json!({"apiVersion": entry["apiVersion"], "kind": entry["kind"], "metadata": metadata});
        world.kubectl("apply --server-side --field-manager gitops -f -").attempt(&applied.to_string()).unwrap();
    };
    apply(json!({"kept": "", "dropped": ""}));
    world.patch(ENTRY, "a", script(json!([["wait", "a new status"]])));
    world.says(ENTRY, "a", "Told");
    apply(json!({"kept": ""}));
    assert_eq!(world.get(ENTRY, "a")["metadata"]["labels"], json!({"kept": ""}));
}

#[test]
fn all6_conditions_are_complete_and_ready_stays_true_to_the_end() {
    let world = World::probe(&[]);
    let spec = json!({"steps": [["condition", "Own"], ["condition", "Paused"]], "onDelete": [["wait", "draining"]]});
    world.create(ENTRY, "a", json!({"spec": spec}));
    let entry = world.ready(ENTRY, "a");
    let conditions = entry["status"]["conditions"].as_array().unwrap();
    let summary: Vec<_> =
        conditions.iter().map(|it| json!([it["type"], it["status"], it["observedGeneration"]])).collect();
    assert_eq!(json!(summary), json!([["Ready", "True", 1], ["Own", "True", 1], ["Paused", "False", 1]]));
    assert!(conditions.iter().all(|it| it["lastTransitionTime"].is_string() && it["reason"].is_string()));

    world.delete(ENTRY, "a");
    assert_eq!(world.says(ENTRY, "a", "Told"), "draining");
    world.patch(ENTRY, "a", json!({"spec": {"onDelete": null}}));
    world.gone(ENTRY, "a");
}

#[test]
fn all7_f10_a_failure_is_a_condition_and_an_event_and_clears() {
    let world = with_cluster(&[]);
    world.machine(MACHINE, "m", json!({"steps": [["fail", "no room"]]}), "");
    assert_eq!(world.says(MACHINE, "m", "Told"), "no room");
    let status = &world.get(MACHINE, "m")["status"];
    assert_eq!((&status["failureReason"], &status["failureMessage"]), (&Value::Null, &Value::Null));
    let event = world.event("m", "Told");
    assert_eq!(json!([event["type"], event["message"]]), json!(["Warning", "no room"]));

    world.patch(MACHINE, "m", script(json!([])));
    world.ready(MACHINE, "m");
    assert_eq!(world.event("m", "Ready")["type"], "Normal");
}

#[test]
fn backoff_is_for_each_object_and_repeats_no_event_or_write() {
    let world = World::probe(&[]);
    refusal(&world, "lasting", json!([["fail", "no"]]), "Told");
    refusal(&world, "passing", json!([["retry", "later"]]), "Told");
    eventually(|| world.calls("reconcile", "passing") == 4);
    // The fifth try is 8 s away, and another object does not wait for it.
    results(&world, "healthy", json!([]));
    linger();
    assert_eq!((world.calls("reconcile", "passing"), world.calls("reconcile", "lasting")), (4, 1));
    assert_eq!(world.list("Event").iter().filter(|event| event["involvedObject"]["name"] == "passing").count(), 1);
    assert_eq!(world.writes().iter().filter(|write| write.ends_with("/status passing")).count(), 1);
}

#[test]
fn all8_namespace_and_watch_filter_narrow_the_work() {
    let (mut world, other) = (World::probe(&[]), World::empty());
    let namespace = world.namespace.clone();
    world.start_with(&["--namespace", &namespace, "--watch-filter", "blue"]);
    let labelled = |value: &str| json!({"metadata": {"labels": {"cluster.x-k8s.io/watch-filter": value}}});
    other.create(ENTRY, "blue", labelled("blue"));
    world.create(ENTRY, "plain", json!({}));
    world.create(ENTRY, "green", labelled("green"));
    world.create(ENTRY, "blue", labelled("blue"));
    world.ready(ENTRY, "blue");
    linger();
    for untouched in [other.get(ENTRY, "blue"), world.get(ENTRY, "plain"), world.get(ENTRY, "green")] {
        assert_eq!((&untouched["status"], &untouched["metadata"]["finalizers"]), (&Value::Null, &Value::Null));
    }
}

#[test]
fn g16_a_settled_object_is_not_written_by_a_recheck_a_restart_or_its_manifest() {
    let mut world = with_cluster(&[]);
    world.machine(MACHINE, "m", json!({}), "");
    world.condition_says(MACHINE, "m", "NodeLinked", "SecretMissing");
    let entry = manifest(ENTRY, "a", script(json!([["commit", {"kept": 1}], ["recheck", 1]]))).to_string();
    world.apply(&entry);
    world.event("a", "Ready");
    world.event("m", "SecretMissing");
    linger();

    let (writes, calls) = (world.writes(), world.calls("reconcile", "a"));
    world.apply(&entry);
    world.start();
    eventually(|| world.calls("reconcile", "a") > calls + 3);
    assert_eq!(world.writes(), writes);
    assert_eq!(world.get(ENTRY, "a")["metadata"]["annotations"][STATE], r#"{"kept":1}"#);
}

#[test]
fn status_and_finalizer_return_when_they_are_stripped() {
    let world = with_cluster(&[]);
    world.machine(MACHINE, "m", json!({}), "");
    for (kind, name) in [(CLUSTER, "c"), (MACHINE, "m")] {
        world.ready(kind, name);
        world.wipe_status(kind, name);
        world.patch(kind, name, json!({"metadata": {"finalizers": null}}));
        world.until(kind, name, |it| is_provisioned(it) && it["metadata"]["finalizers"] == json!([FINALIZER]));
    }
}
