//! Which replica acts. Each share of the work has a Lease, and a replica acts only while it holds its own and no
//! other that overlaps is held. No clock is compared with another's: a Lease lapses when it is not seen to change.

use crate::api::{self, Client, Error, Id, Resource, Scope};
use crate::{metrics, text};
use http::Method;
use k8s_openapi::jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;
use std::time::Duration;
use tokio::sync::{Notify, watch};
use tokio::time::{Instant, sleep, sleep_until, timeout, timeout_at};

const RENEWAL: Duration = Duration::from_secs(2);
/// A leader acts for so long after it began its last good renewal, and others wait for `LAPSE`.
const TERM: Duration = Duration::from_secs(10);
const LAPSE: Duration = Duration::from_secs(15);
const LABEL: &str = "capw.cluster.x-k8s.io/lease";
const SHARE: &str = "capw.cluster.x-k8s.io/share";

/// The objects that a process serves. What is empty stands for all.
#[derive(Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Share {
    pub plugins: Vec<String>,
    pub namespace: Option<String>,
    pub filter: Option<String>,
}

impl Share {
    fn overlaps(&self, other: &Self) -> bool {
        let meet = |one: &Option<String>, other: &Option<String>| one.is_none() || other.is_none() || one == other;
        let plugins = self.plugins.is_empty()
            || other.plugins.is_empty()
            || self.plugins.iter().any(|it| other.plugins.contains(it));
        plugins && meet(&self.namespace, &other.namespace) && meet(&self.filter, &other.filter)
    }
}

#[derive(Clone)]
pub struct Leadership {
    /// Until when this process may act.
    term: watch::Receiver<Option<Instant>>,
    _unopposed: Option<Arc<watch::Sender<Option<Instant>>>>,
}

impl Leadership {
    pub fn unopposed() -> Self {
        let (sender, term) = watch::channel(Some(Instant::now() + Duration::from_secs(1 << 30)));
        Self { term, _unopposed: Some(Arc::new(sender)) }
    }

    pub fn holds(&self) -> bool {
        self.term.borrow().is_some_and(|end| Instant::now() < end)
    }

    /// Returns when this process begins or ceases to act.
    pub async fn changed(&mut self) {
        if self.term.changed().await.is_err() {
            std::future::pending().await
        }
    }
}

pub struct Elector {
    client: Client,
    id: Id,
    share: Share,
    identity: String,
    term: watch::Sender<Option<Instant>>,
}

fn leases() -> Resource {
    Resource::of_kind("coordination.k8s.io/v1", "Lease")
}

fn holder(lease: &Value) -> &str {
    text::of(&lease["spec"]["holderIdentity"])
}

/// Each Lease's version by its UID, and when that was first seen.
type Sightings = HashMap<String, (Value, Instant)>;

impl Elector {
    pub fn new(client: Client, namespace: &str, mut share: Share) -> (Self, Leadership) {
        share.plugins.sort();
        let id = Id::new(namespace, &format!("capw-{}", &text::sha256(json!(share).to_string())[..10]));
        let identity = format!(
            "{}_{:08x}",
            std::env::var("HOSTNAME").unwrap_or("capw".into()),
            RandomState::new().hash_one(()) as u32
        );
        let (sender, term) = watch::channel(None);
        (Self { client, id, share, identity, term: sender }, Leadership { term, _unopposed: None })
    }

    /// Never returns.
    pub async fn run(&self) {
        let (changes, resource, scope) =
            (Notify::new(), leases(), Scope { namespace: None, labels: Some(LABEL.into()) });
        let watch = api::watch_metadata(&self.client, &resource, &scope, |_| changes.notify_one());
        let campaign = async {
            let (mut sightings, mut logged) = (Sightings::new(), String::new());
            loop {
                let obstacle = match timeout(TERM, self.campaign(&mut sightings)).await {
                    Ok(Ok(Ok((lease, since)))) => {
                        self.lead(lease, since).await;
                        "the lease was lost".into()
                    }
                    Ok(Ok(Err(rival))) => rival,
                    Ok(Err(error)) if error.is_stale() => continue,
                    Ok(Err(error)) => format!("the lease cannot be had: {error}"),
                    Err(_) => "the API server does not answer".into(),
                };
                if std::mem::replace(&mut logged, obstacle) != logged {
                    tracing::info!(detail = logged, "standing by");
                }
                let _ = timeout(Duration::from_secs(1), changes.notified()).await;
            }
        };
        tokio::join!(watch, campaign);
    }

    /// Returns our Lease with the time from which it counts, or who is in the way.
    async fn campaign(&self, sightings: &mut Sightings) -> Result<Result<(Value, Instant), String>, Error> {
        let (own, rival) = self.survey(sightings).await?;
        if let Some(rival) = rival {
            return Ok(Err(rival));
        }
        let since = Instant::now();
        let lease = self.write(own, &self.identity).await?;
        // Of two that overlap and take their Leases at once, at least one sees the other here.
        if let (_, Some(rival)) = self.survey(sightings).await? {
            self.write(Some(lease), "").await?;
            sleep(Duration::from_millis(RandomState::new().hash_one(()) % 1000)).await;
            return Ok(Err(rival));
        }
        Ok(Ok((lease, since)))
    }

    /// Our own Lease if it exists, and the holder of any live one that overlaps.
    async fn survey(&self, sightings: &mut Sightings) -> Result<(Option<Value>, Option<String>), Error> {
        let all: Vec<Value> =
            self.client.list(&format!("/apis/coordination.k8s.io/v1/leases?labelSelector={LABEL}")).await?;
        let (mut earlier, mut own, mut rival) = (std::mem::take(sightings), None, None);
        for lease in all {
            let metadata = &lease["metadata"];
            let [uid, namespace, name] = ["uid", "namespace", "name"].map(|key| text::of(&metadata[key]));
            let seen = earlier
                .remove(uid)
                .filter(|it| it.0 == metadata["resourceVersion"])
                .map_or_else(Instant::now, |it| it.1);
            sightings.insert(uid.into(), (metadata["resourceVersion"].clone(), seen));
            let share: Share = serde_json::from_str(text::of(&metadata["annotations"][SHARE])).unwrap_or_default();
            if ![&*self.identity, ""].contains(&holder(&lease)) && seen.elapsed() < LAPSE && share.overlaps(&self.share)
            {
                rival = Some(format!(
                    "{} holds Lease {namespace}/{name}, for objects that this process serves too",
                    holder(&lease)
                ));
            }
            if Id::new(namespace, name) == self.id {
                own = Some(lease);
            }
        }
        Ok((own, rival))
    }

    async fn write(&self, present: Option<Value>, holder: &str) -> Result<Value, Error> {
        let metadata = json!({
            "name": self.id.name(), "resourceVersion": present.as_ref().map(|it| &it["metadata"]["resourceVersion"]),
            "labels": {LABEL: ""}, "annotations": {SHARE: json!(self.share).to_string()},
        });
        let spec = json!({"holderIdentity": holder, "leaseDurationSeconds": LAPSE.as_secs(), "renewTime": format!("{:.6}", Timestamp::now())});
        let (method, path) = match present {
            Some(_) => (Method::PUT, leases().path(&self.id)),
            None => (Method::POST, leases().list_path(self.id.namespace())),
        };
        self.client.send(method, &path, Some(&json!({"metadata": metadata, "spec": spec}))).await
    }

    /// Returns when the term has ended.
    async fn lead(&self, mut lease: Value, mut since: Instant) {
        tracing::info!(lease = %self.id, "leading");
        metrics::ALL.leader.set(1);
        self.term.send_replace(Some(since + TERM));
        let mut next = since + RENEWAL;
        loop {
            sleep_until(next).await;
            let attempt = Instant::now();
            match timeout_at(since + TERM, self.write(Some(lease.clone()), &self.identity)).await {
                Ok(Ok(renewed)) if Instant::now() < since + TERM => {
                    (lease, since, next) = (renewed, attempt, attempt + RENEWAL);
                    // A longer term is no change, and wakes nobody.
                    self.term.send_if_modified(|end| end.replace(since + TERM).is_none());
                }
                Ok(Err(error)) if !error.is_stale() && attempt < since + TERM => next = attempt + RENEWAL / 8,
                _ => return self.step_down(),
            }
        }
    }

    fn step_down(&self) {
        metrics::ALL.leader.set(0);
        self.term.send_replace(None);
    }

    /// Ceases to act, and then lets a standby take over at once.
    pub async fn resign(&self) {
        self.step_down();
        let release = async {
            // The controllers drop their passes meanwhile, and no capability call is admitted any more.
            sleep(Duration::from_millis(100)).await;
            let lease = self.client.get::<Value>(&leases().path(&self.id)).await.ok()??;
            (holder(&lease) == self.identity).then_some(())?;
            self.write(Some(lease), "").await.ok()
        };
        let _ = timeout(RENEWAL, release).await;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shares_overlap_unless_a_plugin_a_namespace_or_a_filter_sets_them_apart() {
        let share = |text: &str| serde_json::from_str::<Share>(text).unwrap();
        for (one, other, overlaps) in [
            ("{}", r#"{"namespace": "a"}"#, true),
            (r#"{"namespace": "b"}"#, r#"{"namespace": "a"}"#, false),
            (r#"{"namespace": "a"}"#, r#"{"filter": "x"}"#, true),
            (r#"{"filter": "y"}"#, r#"{"filter": "x"}"#, false),
            (r#"{"plugins": ["a", "b"]}"#, r#"{"plugins": ["b"]}"#, true),
            (r#"{"plugins": ["a"]}"#, r#"{"plugins": ["b"]}"#, false),
            (r#"{"plugins": ["a"]}"#, "{}", true),
        ] {
            assert_eq!(
                [share(one).overlaps(&share(other)), share(other).overlaps(&share(one))],
                [overlaps; 2],
                "{one} {other}"
            );
        }
    }
}
