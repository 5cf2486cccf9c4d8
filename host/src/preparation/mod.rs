//! Writes the program that turns a fresh Linux host into one that kubeadm can run on: variables, then `prepare.sh`.

mod settings;

pub use settings::{Settings, schema};

use crate::interface::Failure;
use crate::interface::preparation::{Plan, Software};
use crate::text::{is_dns_name, shell_quote};
use serde_json::json;
use settings::Registry;
use std::collections::BTreeMap;

/// `user:password` in base64, by registry.
pub type Logins = BTreeMap<String, String>;

pub fn program(plan: &Plan, settings: &Settings, logins: &Logins) -> Result<String, Failure> {
    let kubernetes = match &plan.software {
        Software::Kubernetes(version) => settings::version("the Machine's version", version)?,
        Software::Etcd => "",
    };
    let hostname = plan.hostname.as_deref().unwrap_or_default();
    if !hostname.is_empty() && (!is_dns_name(hostname) || hostname.len() > 64) {
        return Err(settings::refused(format!(
            "the hostname {hostname:?} is not up to 64 lower-case letters, digits, dashes and dots"
        )));
    }
    let packages = |own: &[String]| settings::packages(own.iter().chain(&plan.packages));
    let lines = |entries: &BTreeMap<String, String>| {
        entries.iter().map(|(file, sum)| format!("{sum} {file}\n")).collect::<String>()
    };
    let auths: BTreeMap<_, _> =
        logins.iter().map(|(registry, login)| (registry, json!({"auth": {"auth": login}}))).collect();
    let registry = json!({"plugins": {"io.containerd.grpc.v1.cri": {"registry": {"config_path": "/etc/containerd/certs.d", "configs": auths}}}});
    let (versions, proxy) = (&settings.versions, &settings.proxy);
    let crictl = format!("{}.0", kubernetes.splitn(3, '.').take(2).collect::<Vec<_>>().join("."));
    let version = |name: &str, given: &Option<String>, default: &str| {
        settings::version(name, given.as_deref().unwrap_or(default)).map(String::from)
    };
    let variables = [
        ("kubernetes", kubernetes.into()),
        ("hostname", hostname.into()),
        ("containerd", version("containerd", &versions.containerd, "2.2.7")?),
        ("runc", version("runc", &versions.runc, "1.4.3")?),
        ("cni", version("cniPlugins", &versions.cni_plugins, "1.9.1")?),
        ("crictl", version("crictl", &versions.crictl, if kubernetes.is_empty() { "0" } else { &crictl })?),
        ("etcd", version("etcd", &versions.etcd, "3.6.14")?),
        ("keep_runtime", if settings.keep_runtime { "yes" } else { "" }.into()),
        ("mirror", settings.mirror.as_ref().map_or("https:/", |url| url.trim_end_matches('/')).into()),
        ("checksums", lines(&settings.checksums)),
        ("debs", packages(&settings.debs)?),
        ("rpms", packages(&settings.rpms)?),
        ("repository", settings.image_repository.clone().unwrap_or("registry.k8s.io".into())),
        ("registry_config", to_toml(&registry)),
        ("proxy", proxy.url.clone().unwrap_or_default()),
        (
            "unproxied",
            ["localhost", "127.0.0.1", "::1"]
                .into_iter()
                .chain(proxy.except.iter().map(String::as_str))
                .collect::<Vec<_>>()
                .join(","),
        ),
    ];
    let mut program: String =
        variables.iter().map(|(name, value)| format!("{name}={}\n", shell_quote(value))).collect();
    program += "write_registries() {\n:\n";
    for (name, registry) in &settings.registries {
        let path = |file: &str| shell_quote(&format!("/etc/containerd/certs.d/{name}/{file}"));
        program += &format!("put {} 644 {} || :\n", path("hosts.toml"), shell_quote(&hosts_file(name, settings)));
        if let Some(authority) = &registry.authority {
            program += &format!("put {} 644 {} || :\n", path("ca.crt"), shell_quote(authority));
        }
    }
    Ok(format!("{program}}}\n{}{}\ntrap - EXIT\n", include_str!("prepare.sh"), plan.then))
}

fn to_toml(value: &serde_json::Value) -> String {
    toml::to_string(value).expect("it has only tables, text and booleans")
}

/// containerd tries the hosts in the order of the file, which a table would not keep.
fn hosts_file(name: &str, settings: &Settings) -> String {
    let trust = |name: &str| {
        let mut options = json!({});
        match settings.registries.get(name) {
            Some(Registry { insecure: true, .. }) => options["skip_verify"] = true.into(),
            Some(Registry { authority: Some(_), .. }) => {
                options["ca"] = format!("/etc/containerd/certs.d/{name}/ca.crt").into()
            }
            _ => {}
        }
        options
    };
    let (registry, mut own) = (&settings.registries[name], trust(name));
    let host = if name == "docker.io" { "registry-1.docker.io" } else { name };
    own["server"] = format!("http{}://{host}", if registry.plain_http { "" } else { "s" }).into();
    let mirrors = registry.mirrors.iter().map(|url| {
        let mut options = trust(url.split('/').nth(2).unwrap_or_default());
        options["capabilities"] = json!(["pull", "resolve"]);
        to_toml(&json!({"host": {url: options}}))
    });
    // Without this table, containerd 1.6 ignores the file.
    to_toml(&own) + "[host]\n" + &mirrors.collect::<String>()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn written(settings: serde_json::Value) -> Result<String, Failure> {
        let software = Software::Kubernetes("v1.34.3".into());
        let plan =
            Plan { settings: String::new(), software, hostname: None, packages: Vec::new(), then: String::new() };
        program(&plan, &Settings::parse(&settings.to_string())?, &Logins::new())
    }

    #[test]
    fn mirrors_keep_their_order_and_each_its_own_trust() {
        let registries =
            json!({"docker.io": {"mirrors": ["https://z.lan", "http://a.lan:5000"]}, "z.lan": {"insecure": true}});
        let file = hosts_file("docker.io", &Settings::parse(&json!({"registries": registries}).to_string()).unwrap());
        let parsed: serde_json::Value = toml::from_str(&file).unwrap();
        assert!(file.find("z.lan") < file.find("a.lan"));
        assert_eq!(parsed["server"], "https://registry-1.docker.io");
        assert_eq!(parsed["host"]["https://z.lan"]["skip_verify"], true);
        assert_eq!(parsed["host"]["http://a.lan:5000"], json!({"capabilities": ["pull", "resolve"]}));
    }

    #[test]
    fn what_would_be_more_than_a_name_is_refused_with_its_field() {
        for (settings, named) in [
            (json!({"debs": ["-oAPT::Update::Pre-Invoke=id"]}), "package"),
            (json!({"rpms": ["a b"]}), "package"),
            (json!({"versions": {"runc": "1/../2"}}), "runc"),
            (json!({"registries": {"../x": {}}}), "registry"),
            (json!({"proxy": {"url": "http://a\nExecStart=id"}}), "proxy"),
            (json!({"imageRepository": "a\"b"}), "imageRepository"),
        ] {
            assert!(written(settings).unwrap_err().message.contains(named), "{named}");
        }
    }
}
