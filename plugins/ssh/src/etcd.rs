//! etcd on hosts of its own. They have no Nodes and so are no Machines: the SSHCluster claims them.

use crate::claim::{self, Claim};
use crate::cluster::SshCluster;
use crate::host::{Role, SshHost, target};
use crate::{prepare, survey::Survey};
use capw_sdk::preparation::{Plan, Software};
use capw_sdk::ssh::quote;
use capw_sdk::{Cluster, Object, Result, Selector, Stop, random, recheck_after, seconds};
use std::{net::IpAddr, time::Duration};

const FOLDER: &str = "/etc/capw/etcd";
const HEALTH: &str = r#"cd "$1" && curl -sS --noproxy '*' -m 5 --cacert ca.crt --cert member.crt --key member.key https://127.0.0.1:2379/health"#;

pub fn converge(this: &mut Object<SshCluster>, cluster: &Cluster) -> Result {
    let Some(names) = this.spec.etcd.as_ref().map(|it| it.hosts.clone()) else { return release(this, &[]) };
    recheck_after(seconds("checkSeconds")?);
    let id = this.state.clone().unwrap_or_else(|| format!("{:016x}", random()));
    this.commit(Some(id.clone()))?;
    release(this, &names)?;
    let claim = Claim {
        machine: this.name.clone(),
        for_etcd: true,
        cluster: Some(cluster.name.clone()),
        id,
        ..Claim::default()
    };
    let hosts = names.iter().map(|name| acquire(name, &claim)).collect::<Result<Vec<_>>>()?;
    let members = hosts
        .iter()
        .map(|host| Ok(format!("{}=https://{}:2380", host.name, url_host(host)?)))
        .collect::<Result<Vec<_>>>()?;

    // All are started before any is waited for, since none is healthy alone.
    let results: Vec<Result> =
        hosts.iter().map(|host| member(this, cluster, host, &claim, &members.join(","))).collect();
    let healthy = results.iter().filter(|it| it.is_ok()).count();
    let (waits, failures): (Vec<_>, Vec<_>) =
        results.into_iter().filter_map(Result::err).partition(|it| it.reason == "EtcdNotHealthy");
    let Some(first) = failures.into_iter().chain(waits).next() else { return Ok(()) };
    if cluster.control_plane_initialized && healthy * 2 > hosts.len() {
        capw_sdk::condition("EtcdMembersHealthy", false, &first.reason, first.message);
        return Ok(());
    }
    Err(first)
}

fn url_host(host: &Object<SshHost>) -> Result<String> {
    match host.spec.internal_addresses()[0].parse() {
        Ok(IpAddr::V4(address)) => Ok(address.to_string()),
        Ok(IpAddr::V6(address)) => Ok(format!("[{address}]")),
        Err(_) => Err(Stop::failed(
            "InvalidObject",
            format!("for etcd, SSHHost {} needs an IP address as its internalAddress", host.name),
        )),
    }
}

fn acquire(name: &str, claim: &Claim) -> Result<Object<SshHost>> {
    let unavailable = |why: &str| Stop::waiting("NoFreeHost", format!("SSHHost {name} is listed for etcd, and {why}"));
    let mut host = Object::<SshHost>::get(name)?.ok_or_else(|| unavailable("does not exist"))?;
    if host.state.as_ref().is_some_and(|it| it.id == claim.id && !it.released) {
        return Ok(host);
    }
    if !host.spec.serves_as(Role::Etcd) {
        return Err(unavailable("lacks the role etcd"));
    }
    if claim::is_free(&host) && host.swap_state(Some(claim.clone()))? {
        return Ok(host);
    }
    Err(unavailable(&format!("is not free. {}", host.status.problem.unwrap_or_default())))
}

fn member(
    this: &mut Object<SshCluster>,
    cluster: &Cluster,
    host: &Object<SshHost>,
    claim: &Claim,
    members: &str,
) -> Result {
    // A rebuilt member that started afresh would found a second etcd.
    let survey = if cluster.control_plane_initialized {
        Survey::of(host)?
    } else {
        prepare::preflight(host, claim, Role::Etcd, 0)?
    };
    if survey.mark != Some(claim.mark(&host.namespace)) {
        return Err(Stop::retry(
            "HostReplaced",
            format!("SSHHost {} lacks this cluster's mark, and is left alone", host.name),
        ));
    }
    let (target, mut setback) = (target(host), this.status.setbacks.remove(&host.name));
    let prepared = prepare::run(host, &survey, &format!("{}-etcd", claim.id), &mut setback, "Preparing", || {
        let settings =
            this.spec.preparation.as_ref().ok_or_else(|| Stop::failed("InvalidObject", "etcd needs preparation"))?;
        target.certify_etcd(FOLDER, &[host.spec.internal_addresses(), vec!["127.0.0.1".into()]].concat())?;
        let [name, address, members, token] = [&host.name, &url_host(host)?, members, &claim.id].map(quote);
        let then =
            format!("member={name} address={address} members={members} token={token}\n{}", include_str!("etcd.sh"));
        Ok(Plan { hostname: host.spec.hostname.clone(), then, ..settings.plan(Software::Etcd) })
    });
    this.status.setbacks.extend(setback.map(|it| (host.name.clone(), it)));
    prepared?;
    if String::from_utf8_lossy(&target.exec(HEALTH, &[FOLDER], &[])?.stdout).contains(r#""health":"true""#) {
        return Ok(());
    }
    recheck_after(Duration::from_secs(2));
    Err(Stop::waiting(
        "EtcdNotHealthy",
        format!("etcd on SSHHost {} is not healthy: see `journalctl -u capw-etcd` there", host.name),
    ))
}

/// Lets go of its hosts, but for those that are `kept`.
pub fn release(this: &Object<SshCluster>, kept: &[String]) -> Result {
    let Some(id) = &this.state else { return Ok(()) };
    let mut hosts = Object::<SshHost>::list(&Selector::default())?;
    // The cache may lack a claim that was just made.
    for name in this.spec.etcd.iter().flat_map(|it| &it.hosts).filter(|name| !kept.contains(name)) {
        hosts.retain(|host| host.name != *name);
        hosts.extend(Object::get(name)?);
    }
    let end = |host: Object<SshHost>| {
        Some((host.state.clone().filter(|it| it.id == *id && !kept.contains(&host.name))?, host))
    };
    let results: Vec<Result> =
        hosts.into_iter().filter_map(end).map(|(claim, host)| claim::release(host, claim)).collect();
    results.into_iter().collect()
}
