//! What a control plane with Machines tells the host.

use super::{Session, workload};
use crate::interface::{Failure, contract::Endpoint, members};
use crate::text;
use http::Method;
use serde_json::{Value, json};

impl Session {
    /// Stores the kubeconfig that the plugin gave, if it gave one that differs. Fails while the cluster has none.
    pub async fn keep_given_kubeconfig(&mut self, endpoint: &Endpoint) -> Result<(), Failure> {
        let name = self.cluster_secret_name("kubeconfig")?;
        let present = self.secret_if_any(&name).await?;
        let refuse = |problem: anyhow::Error| {
            Failure::passing("KubeconfigRefused", format!("the control plane's kubeconfig is refused: {problem}"))
        };
        let Some(given) = self.kubeconfig.take() else {
            return present.map(drop).ok_or_else(|| refuse(anyhow::anyhow!("the plugin has given none")));
        };
        workload::inline_config(given.as_bytes()).await.map_err(refuse)?;
        let mut kubeconfig: Value = text::yaml(&given).map_err(refuse)?;
        for cluster in kubeconfig["clusters"].as_array_mut().into_iter().flatten() {
            cluster["cluster"]["server"] =
                format!("https://{}", text::host_and_port(&endpoint.host, endpoint.port)).into();
        }
        let kubeconfig = serde_saphyr::to_string(&kubeconfig).map_err(|error| refuse(error.into()))?;
        let method = match present {
            Some(present) if present.get("value") == Some(kubeconfig.as_bytes()) => {
                return self.adopt(&present, self.as_owner()).await.map(drop);
            }
            Some(_) => Method::PATCH,
            None => Method::POST,
        };
        self.store_for_cluster(&name, json!({"value": kubeconfig}), method).await
    }
}

impl members::Host for Session {
    async fn report(&mut self, members: Vec<members::Member>) -> Result<(), Failure> {
        self.admit()?;
        self.members = Some(members);
        Ok(())
    }

    async fn store_kubeconfig(&mut self, kubeconfig: String) -> Result<(), Failure> {
        self.admit()?;
        self.kubeconfig = Some(kubeconfig);
        Ok(())
    }
}
