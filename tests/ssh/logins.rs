use crate::*;

const PASSWORD: &str = "it's a $ecret pässword";

fn with_password(sudo_rule: &str) -> Host {
    let host = Host::boot();
    host.command("exec").arg("chpasswd").feed(&format!("lab:{PASSWORD}\n"));
    host.sh(&format!("echo '{sudo_rule}' >/etc/sudoers.d/lab"));
    host
}

fn set(world: &World, secret: &str, values: Value) {
    world.patch("Secret", secret, json!({"stringData": values}));
}

#[test]
fn f23_a_wrong_password_is_reported_and_the_right_one_runs_any_command_as_root() {
    let (world, host) = (with_cluster(), with_password("lab ALL=(ALL) ALL"));
    world.secret("login", "ssh", json!({"password": "mistaken"}));
    host.enrol(&world, "worker", json!({"secretRef": {"name": "login"}}));
    let command = r#"id -un | tr a-z A-Z >/root/out && echo "it's" '"$x"' >>/root/out"#;
    world.machine(MACHINE, "m", json!({}), &format!("#cloud-config\nruncmd: [{}]", json!(command)));
    assert_mentions(&world.says(HOST, &host.name(), "LoginRefused"), &["refused the password", "mend Secret login"]);
    world.until(MACHINE, "m", |it| it["status"].to_string().contains("refused the password"));

    set(&world, "login", json!({"password": format!("{PASSWORD}\n")}));
    world.ready(MACHINE, "m");
    assert_eq!(host.sh("cat /root/out"), "ROOT\nit's \"$x\"\n");
    assert!(!(world.shown(&[HOST, MACHINE]) + &host.sh("journalctl")).contains("$ecret"));
}

#[test]
fn a_password_is_given_where_only_keyboard_interactive_is_on() {
    let (world, host) = (with_plugin(), with_password("lab ALL=(ALL) NOPASSWD:ALL"));
    host.sh("printf 'PasswordAuthentication no\nKbdInteractiveAuthentication yes\n' >/etc/ssh/sshd_config.d/a.conf");
    host.sh("systemctl restart ssh");
    world.secret("login", "ssh", json!({"password": PASSWORD}));
    host.enrol(&world, "worker", json!({"secretRef": {"name": "login"}}));
    host.is(&world, "Free");
}

#[test]
fn f24_sudo_works_whatever_it_prints_and_a_missing_or_wrong_password_says_so() {
    // The hosts have no translations, so sudo is told to speak German.
    let german = "Defaults passprompt=\"Passwort für %p: \", badpass_message=\"Falsch.\", lecture=always";
    let (world, host) = (with_plugin(), with_password(&format!("{german}\nlab ALL=(ALL) ALL")));
    host.sh("echo LANG=de_DE.UTF-8 >/etc/default/locale; sed -i '1i echo Willkommen' /home/lab/.bashrc");
    host.enrol(&world, "worker", json!({}));
    assert_mentions(&world.says(HOST, &host.name(), "SudoRefused"), &["sudo-password in Secret key"]);
    set(&world, "key", json!({"sudo-password": "mistaken"}));
    world.until(HOST, &host.name(), |it| it["status"].to_string().contains("the password is wrong"));
    set(&world, "key", json!({"sudo-password": PASSWORD}));
    host.is(&world, "Free");
}

#[test]
fn f28_a_host_is_reached_over_ipv6_and_through_a_jump_host() {
    let (world, jump, inner) = (with_cluster(), Host::boot(), Host::boot());
    inner.sh("iptables -A INPUT -p tcp --dport 22 -j REJECT; ip6tables -A INPUT -s fd79::1 -p tcp -j REJECT");
    let address = |host: &Host| format!("fd79::{}", host.number);
    inner.enrol(&world, "worker", json!({"address": address(&inner)}));
    assert_mentions(&world.says(HOST, &inner.name(), "Unreachable"), &[&format!("[{}]:22", address(&inner))]);

    let through = json!({"address": address(&jump), "user": "lab", "secretRef": {"name": "key"}});
    world.patch(HOST, &inner.name(), json!({"spec": {"jumpHost": through}}));
    world.machine(
        MACHINE,
        "m",
        json!({}),
        "## template: jinja\n#cloud-config\nruncmd: ['echo {{ v1.local_hostname }} >/name']",
    );
    assert_eq!(
        world.ready(MACHINE, "m")["status"]["addresses"][1],
        json!({"type": "InternalIP", "address": address(&inner)})
    );
    assert_eq!(inner.sh("cat /name").trim(), inner.name());
}

#[test]
fn f06_a_host_that_loses_power_shows_as_unreachable_and_recovers() {
    let (world, host) = (with_cluster(), Host::boot());
    host.enrol(&world, "worker", json!({}));
    world.machine(MACHINE, "m", json!({}), "#cloud-config\n");
    world.ready(MACHINE, "m");
    host.command("stop").text();
    assert_mentions(&world.says(MACHINE, "m", "Unreachable"), &[&host.address(), "check the address"]);
    host.command("start").text();
    world.ready(MACHINE, "m");
}
