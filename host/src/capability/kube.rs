//! Reading granted kinds in the object's namespace, and requests to its workload cluster (G7).

use super::{Session, invalid};
use crate::api::Resource;
use crate::interface::{Failure, kube};
use crate::text::is_dns_label;
use serde_json::value::RawValue;

impl Session {
    fn reply(&self, reply: Option<Box<RawValue>>) -> Result<Option<String>, Failure> {
        self.within_message_size(reply.as_ref().map_or(0, |text| text.get().len()))?;
        Ok(reply.map(|text| text.get().into()))
    }
}

impl kube::Host for Session {
    async fn read(
        &mut self,
        api_version: String,
        resource: String,
        name: Option<String>,
    ) -> Result<Option<String>, Failure> {
        let resource = Resource::new(&api_version, "", &resource);
        // No grant can name Secrets, or a group that is not a plain name.
        self.admit_with(&format!("read:{}", resource.qualified()))?;
        if !is_dns_label(&resource.version) || !is_dns_label(&resource.plural) {
            return Err(invalid(format!(
                "{api_version:?} and {:?} are not an API version and a resource",
                resource.plural
            )));
        }
        let path = match name {
            Some(name) => resource.path(&self.sibling(&name)?),
            None => resource.list_path(self.namespace()),
        };
        self.reply(self.context.client.get(&path).await?)
    }

    async fn workload(
        &mut self,
        method: String,
        path: String,
        body: Option<String>,
    ) -> Result<Option<String>, Failure> {
        self.admit_with("workload-cluster")?;
        self.within_confinement(None)?;
        let method = method.parse().map_err(|_| invalid(format!("{method:?} is not an HTTP method")))?;
        let body =
            body.as_deref().map(serde_json::from_str).transpose().map_err(|_| invalid("the body is not JSON"))?;
        if !path.starts_with('/') {
            return Err(invalid("the path must begin with /"));
        }
        let client = self.workload_client(true).await?;
        self.reply(client.send_if_found(method, &path, body.as_ref()).await?)
    }
}
