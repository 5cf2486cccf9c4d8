//! The lifecycle one pass at a time, with no watch, queue or timer, for the conformance kit.

use super::controller::{Host, Plugin, Shared};
use super::{pass, queue::Next};
use crate::api::{Error, Id};
use crate::capability::{Key, Signals};
use std::sync::Arc;

pub struct Stepper(Shared);

impl Stepper {
    pub fn new(host: Arc<Host>, plugin: Plugin) -> Self {
        Self(Shared::new(host, plugin, Signals(tokio::sync::mpsc::unbounded_channel().0)))
    }

    /// Reads everything anew, and then passes over one object if it is there. Says whether the pass failed.
    pub async fn pass(&self, kind: &str, id: &Id) -> Result<bool, Error> {
        let Shared { host, context, .. } = &self.0;
        host.capi.list(&host.client, id.namespace()).await?;
        for collection in &context.collections {
            collection.cache.list(&host.client, &collection.resource, id.namespace()).await?;
        }
        if let Some(kind) = context.collections.iter().position(|it| it.resource.kind == kind)
            && let Some(object) = context.collections[kind].cache.get(id)
        {
            return Ok(matches!(
                pass::run(&self.0, Key { kind, id: id.clone() }, object).await.1,
                Next::Retry(_) | Next::Failed(_)
            ));
        }
        Ok(false)
    }
}
