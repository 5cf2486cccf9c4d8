//! What the runs are given, and what becomes of them, under a profile that only takes notes.

use crate::*;

/// The first host is the endpoint, and so the first control plane.
fn cluster(hosts: usize, workers: usize, spec: Value) -> (World, Vec<Host>) {
    let world = with_plugins();
    world.noting_profile();
    let hosts: Vec<Host> = (0..hosts).map(|_| world.noting_host(json!({}))).collect();
    hosts[0].sh("touch /hold");
    world.ssh_infrastructure("a", &hosts[0].address(), json!({}));
    let mut whole = json!({"version": "v1.34.3", "profile": "noting"});
    json_patch::merge(&mut whole, &spec);
    world.ansible_cluster("a", "SSH", whole, workers);
    (world, hosts)
}

#[track_caller]
fn says(world: &World, part: &str) -> String {
    let message = |it: &Value| condition(it, "Ready")["message"].as_str().unwrap_or_default().to_owned();
    message(&world.until(CONTROL_PLANE, "a", |it| message(it).contains(part)))
}

fn machine_on(world: &World, host: &Host) -> String {
    let found = world.list("SSHMachine").into_iter().find(|it| it["status"]["host"] == host.name());
    found.unwrap()["metadata"]["name"].as_str().unwrap().into()
}

#[test]
fn f39_a_job_is_confined_and_is_found_again_after_a_restart() {
    let (mut world, hosts) = cluster(1, 0, json!({"runner": in_jobs()}));
    assert_mentions(&says(&world, "Write it down"), &["run 1: play \"Note\"", "(ok 0, changed 0, failed 0)"]);
    world.kill();
    let state = world.get(CONTROL_PLANE, "a")["metadata"]["annotations"]["capw.cluster.x-k8s.io/state"]
        .as_str()
        .unwrap()
        .to_owned();
    // As if it had been killed between the Job's start and the note of that.
    world.annotate(
        CONTROL_PLANE,
        "a",
        "capw.cluster.x-k8s.io/state",
        Some(&state.replace(r#""hasStarted":true"#, r#""hasStarted":false"#)),
    );
    world.wipe_status(CONTROL_PLANE, "a");
    world.start();
    says(&world, "Write it down");
    hosts[0].sh("rm /hold");
    world.joined("a", 1);
    assert_eq!((steps(&hosts[0]).len(), world.list("Job").len()), (1, 1));
    let command = world.get(CONTROL_PLANE, "a")["status"]["log"].as_str().unwrap().replace("kubectl ", "");
    assert_mentions(&world.kubectl(&command).text(), &["PLAY RECAP", &hosts[0].name()]);
    let pod = &world.list("Pod")[0]["spec"];
    assert_eq!(
        json!([pod["securityContext"]["runAsUser"], pod["volumes"].as_array().unwrap().len()]),
        json!([65534, 2])
    );
    world.delete_cluster("a");
    assert_eq!(steps(&hosts[0])[1]["step"], "reset");
    eventually(|| world.list("Job").is_empty() && world.list("Secret").len() == 1);
}

#[test]
fn f17_f38_a_failure_names_host_task_and_message_and_is_tried_a_bounded_number_of_times() {
    let (world, hosts) = cluster(1, 0, json!({"runner": on_control_node()}));
    assert_mentions(&says(&world, "Write it down"), &["failed 0"]);
    hosts[0].sh("touch /fail; rm /hold");
    let message = says(&world, "not tried again");
    assert_mentions(
        &message,
        &[
            &format!("host {} failed in task \"Do as told\"", hosts[0].name()),
            "out of luck with [redacted]",
            "attempt 3",
        ],
    );
    linger();
    let token = world.secret_value("a-ansible-key", "token");
    assert_eq!(steps(&hosts[0]).iter().map(|it| it["token"].as_str().unwrap()).collect::<Vec<_>>(), [&token; 3]);
    assert!(!world.shown(&[CONTROL_PLANE]).contains(&token));
    let log = world.get(CONTROL_PLANE, "a")["status"]["log"].as_str().unwrap().split_once(':').unwrap().1.to_owned();
    assert_mentions(&CONTROL_NODE.sh(&format!("cat {log}")), &["PLAY RECAP"]);

    hosts[0].sh("rm /fail");
    world.annotate(CONTROL_PLANE, "a", "capw.cluster.x-k8s.io/retry", Some("1"));
    eventually(|| world.has_joined("a", 1));

    // The host's own connection is open, so only the runner meets the new key.
    hosts[0].sh("cd /etc/ssh; rm ssh_host_ed25519_key*; ssh-keygen -q -t ed25519 -N '' -f ssh_host_ed25519_key; systemctl reload ssh");
    world.patch(CONTROL_PLANE, "a", json!({"spec": {"version": "v1.35.0", "runner": {"attempts": 1}}}));
    says(&world, "not tried again");
    assert_eq!(steps(&hosts[0]).len(), 4);
    assert_mentions(
        &CONTROL_NODE.sh(&format!("cat {}5/log", log.strip_suffix("3/log").unwrap())),
        &["Host key verification failed"],
    );
    world.delete_cluster("a");
    assert_eq!(CONTROL_NODE.sh(&format!("find /home/lab -name '{}_*'", world.namespace)), "");
}

#[test]
fn f38_a_result_that_is_printed_over_several_lines_still_gives_its_message() {
    let spec = json!({"runner": {"controlNode": CONTROL_NODE.access(), "attempts": 1}, "inventory": {"all": {"vars": {"refuse": true}}}});
    let (world, hosts) = cluster(1, 0, spec);
    assert_mentions(&says(&world, "not tried again"), &["in task \"Check\": \"told to refuse\""]);
    hosts[0].sh("rm /hold");
    world.delete_cluster("a");
}

#[test]
fn f21_f36_f37_members_join_together_keep_their_order_and_leave_even_when_dead() {
    let odd = "a'b\"c$(id){{ 7 * 7 }}";
    let inventory = json!({"all": {"vars": {"own": [{"__ansible_unsafe": odd}, {"__capw_null": true}]}}, "masters": {"hosts": {"absent": {}}}});
    let (world, mut hosts) = cluster(3, 2, json!({"runner": on_control_node(), "inventory": inventory}));
    says(&world, "Write it down");
    world.patch("Cluster", "a", json!({"spec": {"clusterNetwork": {"serviceDomain": odd}}}));
    hosts[0].sh("rm /hold");
    world.joined("a", 3);
    let [first, worker] = [0, 1].map(|index| steps(&hosts[index]));
    assert_eq!(
        first.iter().map(|it| json!([it["step"], it["targets"].as_array().unwrap().len()])).collect::<Value>(),
        json!([["create", 1], ["addWorkers", 2]])
    );
    assert_eq!(
        json!([first[1]["own"], first[1]["domain"], first[1]["ip"]]),
        json!([[odd, null], odd, hosts[0].address()])
    );
    assert_eq!(
        json!([worker[0]["groups"], worker[0]["own"].to_string().trim_matches('"')]),
        json!([["gpu", "nodes"], "2"])
    );

    scale(&world, "MachineDeployment", 1);
    world.joined("a", 2);
    scale(&world, CONTROL_PLANE, 2);
    world.joined("a", 3);
    let added = steps(&hosts[0]).pop().unwrap();
    let second = added["targets"][0].as_str().unwrap().to_owned();
    assert_eq!(added["masters"], json!([hosts[0].name(), second]));

    let dead = hosts.remove(0);
    world.annotate("Machine", &machine_on(&world, &dead), "cluster.x-k8s.io/delete-machine", Some(""));
    dead.sh("systemctl stop ssh; pkill sshd");
    scale(&world, CONTROL_PLANE, 1);
    world.joined("a", 2);
    let seen = steps(hosts.iter().find(|it| it.name() == second).unwrap());
    let last: Value =
        seen[seen.len() - 2..].iter().map(|it| json!([it["step"], it["reachable"], it["masters"]])).collect();
    assert_eq!(last, json!([["promote", false, [second, dead.name()]], ["remove", false, [second, dead.name()]]]));
    world.delete_cluster("a");
}
