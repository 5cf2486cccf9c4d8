//! Kubernetes Jobs. The plugin gives an image, a command and files; the rest of the Pod is the host's (G7).

use super::{Session, invalid};
use crate::api::{Id, Resource};
use crate::interface::Failure;
use crate::interface::jobs::{Host, Job};
use crate::interface::ssh::{EndedRun, Run};
use crate::sandbox::Limits;
use crate::{api, text};
use base64::prelude::{BASE64_STANDARD, Engine};
use http::Method;
use serde_json::{Value, json};

/// Says whose a Job is, by a digest that outlives a move.
const OF: &str = "capw.cluster.x-k8s.io/job-of";
const FILE_BYTES: usize = (1 << 20) - 4096;
const NOBODY: u32 = 65534;

fn jobs() -> Resource {
    Resource::of_kind("batch/v1", "Job")
}

impl Session {
    fn job_owner(&self) -> String {
        text::sha256([&*self.context.policy.plugin, &self.resource().kind, self.key.id.name()].join("/"))[..16].into()
    }

    /// Opens the call, and returns the Job's ID with the Job if there is one.
    async fn job(&mut self, key: &str) -> Result<(Id, Option<Value>), Failure> {
        self.admit_with("jobs")?;
        if key.len() > 20 || !text::is_dns_label(key) {
            return Err(invalid(format!("the key {key:?} is not up to 20 lower-case letters, digits and dashes")));
        }
        let stem: String = self.key.id.name().replace('.', "-").chars().take(30).collect();
        let id = self.key.id.sibling(&format!("{stem}-{}-{key}", &self.job_owner()[..6]));
        match self.context.client.get::<Value>(&jobs().path(&id)).await? {
            Some(job) if job["metadata"]["labels"][OF] != self.job_owner() => {
                Err(Failure::passing("NameTaken", format!("Job {} is not this object's: delete it", id.name())))
            }
            found => Ok((id, found)),
        }
    }

    async fn state_of(&mut self, id: &Id, job: Option<Value>) -> Result<Run, Failure> {
        let Some(job) = job else { return Ok(Run::NotStarted) };
        let (complete, failed) = (api::condition(&job["status"], "Complete"), api::condition(&job["status"], "Failed"));
        if complete["status"] == "True" || job["status"]["succeeded"] == 1 {
            return Ok(Run::Ended(EndedRun { status: 0, log: String::new() }));
        }
        if failed["status"] != "True" {
            return Ok(Run::Running);
        }
        let (status, log) = self.pod_output(id).await?;
        Ok(match status {
            Some(status) => Run::Ended(EndedRun { status, log: self.redacted_end(&log).await? }),
            None => Run::Interrupted(text::of(&failed["message"]).into()),
        })
    }

    /// With its exit status, if it has ended.
    async fn pod_output(&self, job: &Id) -> Result<(Option<u32>, String), Failure> {
        let (client, pods) = (&self.context.client, Resource::of_kind("v1", "Pod"));
        let selector = format!("batch.kubernetes.io/job-name%3D{},{OF}%3D{}", job.name(), self.job_owner());
        let found: Vec<Value> =
            client.list(&format!("{}?labelSelector={selector}", pods.list_path(job.namespace()))).await?;
        let Some(pod) = found.first() else { return Ok((None, "the Job has no Pod".into())) };
        let state = &pod["status"]["containerStatuses"][0]["state"];
        if state["running"].is_null() && state["terminated"].is_null() {
            let why = state.get("waiting").unwrap_or(api::condition(&pod["status"], "PodScheduled"));
            return Ok((
                None,
                format!("its Pod has not begun: {} {}", text::of(&why["reason"]), text::of(&why["message"])),
            ));
        }
        let path = pods.path(&job.sibling(text::of(&pod["metadata"]["name"])));
        let log = client.text(&format!("{path}/log?tailLines=200&limitBytes={FILE_BYTES}")).await;
        let status = state["terminated"]["exitCode"].as_u64().map(|code| code as u32);
        Ok((status, log.unwrap_or_else(|error| format!("its log cannot be read: {error}"))))
    }

    /// Stores the files in a Secret, and returns its name.
    async fn store_files(&self, job: &Id, files: Vec<(String, Vec<u8>)>) -> Result<String, Failure> {
        if files.iter().map(|(name, content)| name.len() + content.len()).sum::<usize>() > FILE_BYTES {
            return Err(invalid("a Job's files may have 1 MiB together"));
        }
        let data: Value = files.into_iter().map(|(name, content)| (name, BASE64_STANDARD.encode(content))).collect();
        // Nobody else can have chosen this name for other content.
        let name = format!("{}-{}", job.name(), &text::sha256(format!("{}{data}", self.object.uid))[..20]);
        let metadata = json!({"name": name, "ownerReferences": [self.resource().owner_reference(&self.object, false)]});
        let secret = json!({"metadata": metadata, "immutable": true, "data": data});
        self.context.client.create(&Resource::secrets().list_path(job.namespace()), &secret).await?;
        Ok(name)
    }
}

fn pod(job: &Job, files: &str, labels: &Value) -> Value {
    json!({"metadata": {"labels": labels}, "spec": {
        "restartPolicy": "Never", "automountServiceAccountToken": false, "enableServiceLinks": false,
        "securityContext": {
            "runAsNonRoot": true, "runAsUser": NOBODY, "runAsGroup": NOBODY, "fsGroup": NOBODY, "seccompProfile": {"type": "RuntimeDefault"},
        },
        "containers": [{
            "name": "run", "image": job.image,
            // The kubelet would expand $(NAME).
            "command": job.command.iter().map(|word| word.replace('$', "$$")).collect::<Value>(),
            "env": [{"name": "HOME", "value": "/tmp"}],
            "securityContext": {"allowPrivilegeEscalation": false, "capabilities": {"drop": ["ALL"]}},
            "volumeMounts": [{"name": "files", "mountPath": "/capw"}, {"name": "home", "mountPath": "/tmp"}],
        }],
        "volumes": [{"name": "files", "secret": {"secretName": files, "defaultMode": 0o440}}, {"name": "home", "emptyDir": {}}],
    }})
}

impl Host for Session {
    async fn start(&mut self, key: String, job: Job) -> Result<Run, Failure> {
        let (id, present) = self.job(&key).await?;
        self.context.policy.allow_image(self.namespace(), &job.image)?;
        self.within_confinement(None)?;
        if present.is_some() {
            return self.state_of(&id, present).await;
        }
        let (client, list) = (self.context.client.clone(), jobs().list_path(id.namespace()));
        let (others, limit) = (format!("{list}?labelSelector={OF}%3D{}", self.job_owner()), self.context.limits.jobs);
        if client.list::<serde::de::IgnoredAny>(&others).await?.len() >= limit {
            return Err(Limits::exceeded("jobs", limit));
        }
        let mut files: Vec<_> = job.files.iter().map(|(name, text)| (name.clone(), text.clone().into())).collect();
        for file in &job.secrets {
            files.push((file.name.clone(), self.transferred(&file.secret, &file.key).await?));
        }
        let (secret, labels) = (self.store_files(&id, files).await?, json!({OF: self.job_owner()}));
        let metadata = json!({"name": id.name(), "labels": labels, "ownerReferences": [self.as_owner()]});
        let spec = json!({"backoffLimit": 0, "activeDeadlineSeconds": job.timeout_seconds, "template": pod(&job, &secret, &labels)});
        let made = client.send(Method::POST, &list, Some(&json!({"metadata": metadata, "spec": spec}))).await?;
        let adoption = json!({"metadata": {"ownerReferences": [jobs().owner_reference(&made, false)]}});
        client.write(Method::PATCH, &Resource::secrets().path(&id.sibling(&secret)), &adoption).await?;
        Ok(Run::Running)
    }

    async fn status(&mut self, key: String) -> Result<Run, Failure> {
        let (id, job) = self.job(&key).await?;
        self.state_of(&id, job).await
    }

    async fn output(&mut self, key: String) -> Result<(String, String), Failure> {
        let (id, _) = self.job(&key).await?;
        Ok((id.name().into(), self.redactor.text(&self.pod_output(&id).await?.1)))
    }

    async fn forget(&mut self, key: String) -> Result<(), Failure> {
        if let (id, Some(_)) = self.job(&key).await? {
            self.context.client.delete(&format!("{}?propagationPolicy=Background", jobs().path(&id))).await?;
        }
        Ok(())
    }
}
