//! A client for the object's workload cluster, from a kubeconfig that a tenant can write.

use super::Session;
use super::policy::{Place, resolve};
use crate::api::Client;
use crate::interface::Failure;
use anyhow::{Context, Result, ensure};
use kube::config::{Config, KubeConfigOptions, Kubeconfig};

impl Session {
    pub async fn workload_client(&mut self, by_plugin: bool) -> Result<Client, Failure> {
        let name = self.cluster_secret_name("kubeconfig")?;
        let refuse = |error: anyhow::Error| {
            Failure::passing("KubeconfigRefused", format!("the kubeconfig in Secret {name} is refused: {error}"))
        };
        let mut config = inline_config(self.secret(&name).await?.require("value")?).await.map_err(refuse)?;

        // Dial the very address that was checked, and still verify the certificate for the name.
        let url = config.cluster_url.clone();
        let host = url.host().unwrap_or_default().trim_matches(['[', ']']);
        let place = Place { scheme: "https", host, port: url.port_u16().unwrap_or(443) };
        let address =
            resolve(place, |ip| self.context.policy.allow_workload(self.namespace(), place, ip, by_plugin)).await?[0];
        config.tls_server_name.get_or_insert_with(|| host.into());
        config.cluster_url =
            format!("https://{address}{}", url.path()).parse().map_err(|error| refuse(anyhow::Error::new(error)))?;
        Client::new(config).map_err(refuse)
    }
}

/// kube would run a kubeconfig's `exec`, and read the files that it names, as the host.
pub(super) async fn inline_config(text: &[u8]) -> Result<Config> {
    // The parser's own message would quote the text.
    let kubeconfig = Kubeconfig::from_yaml(&String::from_utf8_lossy(text)).ok().context("it is not a kubeconfig")?;
    let users = kubeconfig.auth_infos.iter().flat_map(|user| &user.auth_info).flat_map(|user| {
        [
            ("exec", user.exec.is_some()),
            ("auth-provider", user.auth_provider.is_some()),
            ("tokenFile", user.token_file.is_some()),
            ("client-certificate", user.client_certificate.is_some()),
            ("client-key", user.client_key.is_some()),
        ]
    });
    let clusters = kubeconfig.clusters.iter().flat_map(|cluster| &cluster.cluster).flat_map(|cluster| {
        [("certificate-authority", cluster.certificate_authority.is_some()), ("proxy-url", cluster.proxy_url.is_some())]
    });
    for (field, present) in users.chain(clusters) {
        ensure!(!present, "it has `{field}`, and only inline credentials and a direct connection are allowed");
    }
    let config = Config::from_custom_kubeconfig(kubeconfig, &KubeConfigOptions::default()).await?;
    ensure!(config.cluster_url.scheme_str() == Some("https"), "its server is not https");
    Ok(config)
}
