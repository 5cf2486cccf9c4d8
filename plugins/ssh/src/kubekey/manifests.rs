//! The cluster's own objects.

use super::Source;
use super::hosts::Hosts;
use capw_sdk::inventory::{Inventory, dns_name};
use capw_sdk::json::{fields, items, overlay, scalar, text};
use serde_json::{Value, json};

const VERSION: &str = "v1.34.3";
const PATCHES: &str = "/etc/kubernetes/patches";
const PROXY_FILE: &str = "/etc/kubernetes/kube-proxy.json";

fn some<T>(list: Vec<T>) -> Option<Vec<T>> {
    (!list.is_empty()).then_some(list)
}

fn url_host(address: &str) -> String {
    if address.contains(':') { format!("[{address}]") } else { address.into() }
}

pub fn write(spec: &mut Source, hosts: &Hosts, inventory: &mut Inventory) -> Result<(), String> {
    let version =
        spec.text("kubernetes.version").map_or(VERSION.into(), |it| format!("v{}", it.trim_start_matches('v')));
    match version[1..].splitn(3, '.').collect::<Vec<_>>()[..] {
        ["1", minor, _] if minor.parse::<u32>().is_ok_and(|it| it >= 31) => {}
        ["1", _, _] => inventory.left_out.push(format!(
            "support for {version}, which Cluster API has ended: raise the version before you apply this"
        )),
        _ => return Err(format!("kubernetes.version is {version}, and must be like {VERSION}")),
    }
    for (path, kept) in [
        ("kubernetes.containerManager", &["containerd"][..]),
        ("etcd.type", &["kubekey", "kubeadm"]),
        ("kubernetes.type", &["kubernetes"]),
    ] {
        if let Some(other) = spec.text(path).filter(|it| !kept.contains(&it.as_str())) {
            inventory.left_out.push(format!("spec.{path}: {other} is not installed, and {} is", kept[kept.len() - 1]));
        }
    }
    let (mut infrastructure, mut kubeadm) = (json!({"preparation": {}}), json!({"clusterConfiguration": {}}));
    registries(spec, &mut infrastructure["preparation"], &mut kubeadm["clusterConfiguration"], inventory);
    let (port, join) = endpoint(spec, hosts, &mut infrastructure, &mut kubeadm["clusterConfiguration"], inventory)?;
    if !hosts.etcd.is_empty() {
        infrastructure["etcd"] = json!({"hosts": hosts.etcd.iter().map(|it| &it.name).collect::<Vec<_>>()});
        kubeadm["clusterConfiguration"]["etcd"] = json!({"external": {
            "endpoints": hosts.etcd.iter().map(|it| format!("https://{}:2379", url_host(&it.internal))).collect::<Vec<_>>(),
            "caFile": "/etc/kubernetes/pki/etcd/ca.crt",
            "certFile": "/etc/kubernetes/pki/apiserver-etcd-client.crt", "keyFile": "/etc/kubernetes/pki/apiserver-etcd-client.key",
        }});
    }

    let node = node(spec, &mut kubeadm["clusterConfiguration"]);
    let mut worker = json!({"files": node["files"], "joinConfiguration": node["configuration"]});
    overlay(&mut worker["joinConfiguration"], &join);
    overlay(&mut kubeadm, &worker);
    let local = json!({"advertiseAddress": "{{ ds.meta_data.address }}", "bindPort": port});
    kubeadm["initConfiguration"] = node["configuration"].clone();
    kubeadm["initConfiguration"]["localAPIEndpoint"] = local.clone();
    kubeadm["joinConfiguration"]["controlPlane"] = json!({"localAPIEndpoint": local});
    kube_proxy(spec, &mut kubeadm);
    let control_plane = control_plane(hosts, &version, kubeadm, inventory);

    let config = inventory.add(
        "bootstrap",
        "v1beta2",
        "KubeadmConfigTemplate",
        "-workers",
        json!({"template": {"spec": worker}}),
    );
    inventory.workers(hosts.workers, &version, config);
    let infrastructure = inventory.add("infrastructure", "v1alpha1", "SSHCluster", "", infrastructure);
    let mut blocks = |path, default: &str| json!({"cidrBlocks": some(spec.list(path)).unwrap_or(vec![default.into()])});
    let network = json!({
        "pods": blocks("network.kubePodsCIDR", "10.233.64.0/18"), "services": blocks("network.kubeServiceCIDR", "10.233.0.0/18"),
        "serviceDomain": spec.text("kubernetes.dnsDomain").into_iter().chain(spec.text("kubernetes.clusterName")).next(), "apiServerPort": port,
    });
    let cluster =
        json!({"clusterNetwork": network, "infrastructureRef": infrastructure, "controlPlaneRef": control_plane});
    inventory.add("", "v1beta2", "Cluster", "", cluster);
    add_ons(spec, inventory);
    Ok(())
}

fn control_plane(hosts: &Hosts, version: &str, mut kubeadm: Value, inventory: &mut Inventory) -> Value {
    let mut replicas = hosts.control_plane.len();
    if replicas.is_multiple_of(2) && hosts.etcd.is_empty() {
        replicas -= 1;
        inventory
            .left_out
            .push(format!("one control plane host: etcd needs an odd number, so {replicas} serve and one is a spare"));
    }
    if hosts.control_plane.iter().any(|it| it.is_worker) {
        for part in ["initConfiguration", "joinConfiguration"] {
            kubeadm[part]["nodeRegistration"]["taints"] = json!([]);
        }
        if !hosts.control_plane.iter().all(|it| it.is_worker) {
            inventory.left_out.push("that only some control plane hosts are workers: all of them take Pods".into());
        }
    }
    let spec = json!({
        "replicas": replicas, "version": version, "kubeadmConfigSpec": kubeadm,
        "machineTemplate": {"spec": {"infrastructureRef": inventory.machine_template("-control-plane")}},
        "rollout": {"strategy": {"type": "RollingUpdate", "rollingUpdate": {"maxSurge": u8::from(replicas < 3)}}},
    });
    inventory.add("controlplane", "v1beta2", "KubeadmControlPlane", "", spec)
}

/// Returns the port, and what a join needs.
fn endpoint(
    spec: &mut Source,
    hosts: &Hosts,
    cluster: &mut Value,
    kubeadm: &mut Value,
    inventory: &mut Inventory,
) -> Result<(u16, Value), String> {
    let [balancer, domain, address, port] = ["internalLoadbalancer", "domain", "address", "port"]
        .map(|key| spec.text(&format!("controlPlaneEndpoint.{key}")));
    let port: u16 =
        port.map_or(Ok(6443), |it| it.parse()).map_err(|_| "controlPlaneEndpoint.port is not a number up to 65535")?;
    let (domain, mut join) = (domain.unwrap_or("lb.kubesphere.local".into()), json!({}));
    let is_resolved = spec.take("controlPlaneEndpoint.externalDNS") == true;
    let host = match (balancer.map(|it| it.replace('_', "-")).as_deref(), address) {
        (Some("kube-vip"), None) => return Err("kube-vip needs controlPlaneEndpoint.address".into()),
        (Some("kube-vip"), Some(address)) => {
            cluster["virtualIP"] = json!({});
            address
        }
        (None | Some("local"), Some(address)) => address,
        (None, None) if is_resolved => domain.clone(),
        (None | Some("haproxy" | "local"), address) => {
            cluster["nodeProxy"] = json!({"name": domain});
            kubeadm["controlPlaneEndpoint"] = format!("{domain}:{port}").into();
            join = json!({"discovery": {"bootstrapToken": {"apiServerEndpoint": kubeadm["controlPlaneEndpoint"]}}});
            let address = address.unwrap_or(hosts.control_plane[0].address.clone());
            if hosts.control_plane.len() > 1 {
                inventory.left_out.push(format!(
                    "failover for Cluster API, which reaches the cluster at {address} alone: use kube-vip for that"
                ));
            }
            address
        }
        (Some(other), _) => {
            return Err(format!(
                "controlPlaneEndpoint.internalLoadbalancer is {other}, and must be haproxy or kube-vip"
            ));
        }
    };
    let mut names = [
        vec![host.clone(), domain, "localhost".into(), "127.0.0.1".into()],
        spec.list("kubernetes.apiserverCertExtraSans"),
    ]
    .concat();
    names.sort();
    names.dedup();
    kubeadm["apiServer"]["certSANs"] = json!(names);
    cluster["controlPlaneEndpoint"] = json!({"host": host, "port": port});
    Ok((port, join))
}

fn registries(spec: &mut Source, preparation: &mut Value, kubeadm: &mut Value, inventory: &mut Inventory) {
    (preparation["debs"], preparation["rpms"]) =
        (json!(some(spec.list("system.debs"))), json!(some(spec.list("system.rpms"))));
    if let Some(mirrors) = some(spec.list("registry.registryMirrors")) {
        let with_scheme = |url: String| if url.contains("://") { url } else { format!("https://{url}") };
        preparation["registries"]["docker.io"]["mirrors"] = mirrors.into_iter().map(with_scheme).collect();
    }
    for given in spec.list("registry.insecureRegistries") {
        let (scheme, name) = given.split_once("://").unwrap_or(("http", &given));
        preparation["registries"][name.trim_end_matches('/')]
            [if scheme == "http" { "plainHTTP" } else { "insecure" }] = true.into();
    }
    if let Some(private) = spec.text("registry.privateRegistry") {
        let namespace = spec.text("registry.namespaceOverride");
        let repository = |default| json!(format!("{private}/{}", namespace.as_deref().unwrap_or(default)));
        (preparation["imageRepository"], kubeadm["imageRepository"]) =
            (repository("kubesphere"), repository("kubesphere"));
        kubeadm["dns"] = json!({"imageRepository": repository("coredns")});
        if spec.take("registry.plainHTTP") == true {
            preparation["registries"][private.split('/').next().unwrap_or_default()]["plainHTTP"] = true.into();
        }
    }
    let auths = spec.0.pointer_mut("/registry/auths").and_then(Value::as_object_mut);
    for (index, (name, slot)) in auths.into_iter().flatten().enumerate() {
        let mut auth = Source(slot.take());
        let login = auth.text("username").map(|user| json!({"username": user, "password": auth.text("password")}));
        let [insecure, plain] = ["skipTLSVerify", "plainHTTP"].map(|key| (auth.take(key) == true).then_some(true));
        let secret = login.map(|values| inventory.secret(&format!("-registry-{}", index + 1), values));
        overlay(
            &mut preparation["registries"][name],
            &json!({"insecure": insecure, "plainHTTP": plain, "secretRef": secret}),
        );
        *slot = auth.0;
    }
}

/// `NAME=VALUE` or `--NAME=VALUE`, as kubeadm lists them.
fn arguments(given: Vec<String>) -> Vec<Value> {
    let pair = |text: &String| {
        text.split_once('=').map_or((text.clone(), "true".into()), |(name, value)| (name.into(), value.to_owned()))
    };
    given.iter().map(pair).map(|(name, value)| json!({"name": name.trim_start_matches('-'), "value": value})).collect()
}

/// cloud-config is a Jinja template, in which the user's text must stay text.
fn file(path: &str, content: &Value) -> Value {
    json!({"path": path, "content": content.to_string().replace("{{", r"{\u007b").replace("{%", r"{\u0025").replace("{#", r"{\u0023")})
}

/// The `files` and the `configuration` that every node has.
fn node(spec: &mut Source, kubeadm: &mut Value) -> Value {
    let gates = spec.take("kubernetes.featureGates");
    let listed: Vec<String> = fields(&gates).map(|(name, is_on)| format!("{name}={is_on}")).collect();
    let mask = spec.text("kubernetes.nodeCidrMaskSize").map(|size| {
        format!(
            "node-cidr-mask-size{}={size}",
            if text(&spec.0["network"]["kubePodsCIDR"]).contains(',') { "-ipv4" } else { "" }
        )
    });
    for (component, key, more) in [
        ("apiServer", "apiserverArgs", None),
        ("controllerManager", "controllerManagerArgs", mask),
        ("scheduler", "schedulerArgs", None),
    ] {
        let gates = (!listed.is_empty()).then(|| format!("feature-gates={}", listed.join(",")));
        if let Some(all) =
            some(arguments(spec.list(&format!("kubernetes.{key}")).into_iter().chain(more).chain(gates).collect()))
        {
            kubeadm[component]["extraArgs"] = all.into();
        }
    }
    let mut kubelet = json!({"apiVersion": "kubelet.config.k8s.io/v1beta1", "kind": "KubeletConfiguration"});
    overlay(
        &mut kubelet,
        &json!({"maxPods": spec.take("kubernetes.maxPods"), "podPidsLimit": spec.take("kubernetes.podPidsLimit"), "featureGates": gates}),
    );
    overlay(&mut kubelet, &spec.take("kubernetes.kubeletConfiguration"));
    let of_host =
        ["node-ip={{ ds.meta_data.node_ip }}", "node-labels={{ ds.meta_data.node_labels }}"].map(String::from);
    let mut flags = arguments(spec.list("kubernetes.kubeletArgs"));
    let unset: Vec<Value> =
        arguments(of_host.into()).into_iter().filter(|own| flags.iter().all(|it| it["name"] != own["name"])).collect();
    flags.extend(unset);
    json!({
        "files": [file(&format!("{PATCHES}/kubeletconfiguration+merge.json"), &kubelet)],
        "configuration": {"nodeRegistration": {"kubeletExtraArgs": flags}, "patches": {"directory": PATCHES}},
    })
}

/// KubeadmConfig has no field for it, so it is added to the first machine's kubeadm.yaml.
fn kube_proxy(spec: &mut Source, kubeadm: &mut Value) {
    let mut settings = json!({});
    let masquerades = (spec.take("kubernetes.masqueradeAll") == true).then(|| json!({"masqueradeAll": true}));
    overlay(&mut settings, &json!({"mode": spec.text("kubernetes.proxyMode"), "iptables": masquerades}));
    overlay(&mut settings, &spec.take("kubernetes.kubeProxyConfiguration"));
    if fields(&settings).next().is_some() {
        overlay(
            &mut settings,
            &json!({"apiVersion": "kubeproxy.config.k8s.io/v1alpha1", "kind": "KubeProxyConfiguration"}),
        );
        kubeadm["files"].as_array_mut().into_iter().for_each(|files| files.push(file(PROXY_FILE, &settings)));
        let append = format!(
            "test ! -e /run/kubeadm/kubeadm.yaml || {{ echo ---; cat {PROXY_FILE}; }} >>/run/kubeadm/kubeadm.yaml"
        );
        kubeadm["preKubeadmCommands"] = json!([append]);
    }
}

fn add_ons(spec: &mut Source, inventory: &mut Inventory) {
    let multus = (spec.take("network.multusCNI.enabled") == true).then(|| "multus".to_owned());
    let own = spec.take("addons");
    let names = spec
        .text("network.plugin")
        .filter(|it| it != "none")
        .into_iter()
        .chain(multus)
        .chain(items(&own).filter_map(|it| scalar(&it["name"])));
    for name in names.map(|it| dns_name(&it)).collect::<Vec<_>>() {
        let config_map = format!("{}-{name}", inventory.name);
        let set = json!({"strategy": "Reconcile", "clusterSelector": inventory.selector(), "resources": [{"kind": "ConfigMap", "name": config_map}]});
        inventory.add("addons", "v1beta2", "ClusterResourceSet", &format!("-{name}"), set);
        inventory.left_out.push(format!(
            "the manifests of {name}: run `kubectl create configmap {config_map} --from-file=FILE` with them"
        ));
    }
}
