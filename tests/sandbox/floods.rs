//! Objects and Jobs that a plugin makes.

use crate::*;

#[test]
fn g5_objects_that_make_objects_stop_at_the_limit() {
    let world = World::probe(&["--limit", "objects=20"]);
    assert_mentions(
        &refusal(&world, "a", json!([["children", 500, [["children", 500]]]]), "LimitExceeded"),
        &["objects (20)"],
    );
    linger();
    // Calls that run at once may each add one that the others have not seen.
    assert!(world.list(ENTRY).len() < 60, "{}", world.list(ENTRY).len());
}

#[test]
fn g7_g8_a_job_has_only_granted_images_and_usable_secrets_and_no_privilege() {
    let world = with_cluster(&["--grant", "job:registry.example/tools:*", "--limit", "jobs=2"]);
    for (index, image) in
        ["registry.example/other:1", "registry.example/tools:1/evil", "registry.example/tools2:1"].iter().enumerate()
    {
        assert_mentions(
            &refusal(&world, &format!("image{index}"), json!([["job", "a", image]]), "Denied"),
            &[&format!("`job:{image}")],
        );
    }
    let image = "registry.example/tools:1";
    world.secret("mine", "qqqq0", json!({"ssh-privatekey": "canary-key"}));
    world.create("Secret", "theirs", json!({"stringData": {"k": "v"}}));
    assert_mentions(
        &refusal(&world, "a", json!([["job", "a", image, "mine", "ssh-privatekey"]]), "Denied"),
        &["secret-transfer"],
    );
    world.configure("qqqq0", json!({"grants": "job:registry.example/tools:*\nsecret-transfer"}));
    let job = world.get("Job", world.ready(ENTRY, "a")["status"]["results"][0].as_str().unwrap());
    refusal(&world, "b", json!([["job", "a", image, "theirs", "k"]]), "SecretNotLabelled");
    refusal(&world, "c", json!([["job", "a", image, "shared/server", "k"]]), "Denied");
    world.cluster_secret("c-ca", json!({"tls.key": "a"}));
    world.patch(CLUSTER, "c", script(json!([["job", "a", image, "c-ca", "tls.key"]])));
    world.says(CLUSTER, "c", "Denied");
    assert_mentions(
        &refusal(
            &world,
            "many",
            json!([["job", "a", image], ["job", "b", image], ["job", "c", image]]),
            "LimitExceeded",
        ),
        &["jobs (2)"],
    );

    let mut pod = job["spec"]["template"].clone();
    assert_eq!(
        json!([pod["spec"]["automountServiceAccountToken"], pod["spec"]["containers"][0]["command"]]),
        json!([false, ["echo", "$$(HOME)"]])
    );
    world.patch(
        "Namespace",
        &world.namespace,
        json!({"metadata": {"labels": {"pod-security.kubernetes.io/enforce": "restricted"}}}),
    );
    world.create("ServiceAccount", "default", json!({}));
    pod["metadata"] = json!({});
    within(PATIENCE, || world.try_create("Pod", "p", pod.clone()));
}
