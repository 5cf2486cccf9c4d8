//! Which server certificates are taken, and the client's own.

use crate::interface::Failure;
use anyhow::{Context, Result, ensure};
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::{self, WebPkiSupportedAlgorithms};
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime, pem::PemObject};
use rustls::{CertificateError, ClientConfig, DigitallySignedStruct, Error, OtherError, SignatureScheme};
use rustls_platform_verifier::BuilderVerifierExt;
use std::sync::Arc;

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Trust {
    SystemRoots,
    /// In PEM.
    Authority(String),
    /// The SHA-256 of one certificate, whatever its names and dates. `source` is where to change it.
    Pinned {
        fingerprint: String,
        source: String,
    },
    /// Only to learn a fingerprint, with nothing sent.
    Any,
}

/// A certificate and its key, in PEM.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Identity {
    pub certificate: String,
    pub key: String,
}

impl Trust {
    /// Takes a certificate in PEM, or a fingerprint as any tool prints it.
    pub fn pinned(given: &str, source: String) -> Result<Self, Failure> {
        let fingerprint = match CertificateDer::from_pem_slice(given.as_bytes()) {
            Ok(certificate) => crate::text::sha256(certificate),
            Err(_) => given.rsplit('=').next().unwrap_or_default().to_lowercase().replace("sha256:", ""),
        };
        let fingerprint = fingerprint.trim().replace(':', "");
        if fingerprint.len() != 64 || !fingerprint.chars().all(|digit| digit.is_ascii_hexdigit()) {
            let message = format!("{source} is neither a PEM certificate nor a SHA-256 fingerprint: mend it");
            return Err(Failure::passing("SecretInvalid", message));
        }
        Ok(Self::Pinned { fingerprint, source })
    }
}

impl Identity {
    pub fn generate(name: &str) -> Result<Self> {
        let key = rcgen::KeyPair::generate_for(&rcgen::PKCS_ECDSA_P384_SHA384)?;
        let mut wanted = rcgen::CertificateParams::default();
        wanted.distinguished_name.push(rcgen::DnType::CommonName, name);
        wanted.extended_key_usages.push(rcgen::ExtendedKeyUsagePurpose::ClientAuth);
        Ok(Self { certificate: wanted.self_signed(&key)?.pem(), key: key.serialize_pem() })
    }
}

#[expect(deprecated, reason = "kube and russh use ring, and a second library would double the code and the build")]
pub fn provider() -> crypto::CryptoProvider {
    crypto::ring::default_provider()
}

pub fn config(trust: &Trust, identity: Option<&Identity>) -> Result<ClientConfig> {
    let provider = provider();
    let pin = |expected| Arc::new(Pin { expected, algorithms: provider.signature_verification_algorithms });
    let builder =
        ClientConfig::builder_with_provider(Arc::new(provider.clone())).with_safe_default_protocol_versions()?;
    let builder = match trust {
        Trust::SystemRoots => builder.with_platform_verifier()?,
        Trust::Authority(pem) => {
            let mut roots = rustls::RootCertStore::empty();
            roots.add_parsable_certificates(certificates(pem).context("the authority")?);
            builder.with_root_certificates(roots)
        }
        Trust::Pinned { fingerprint, source } => {
            builder.dangerous().with_custom_certificate_verifier(pin(Some((fingerprint.clone(), source.clone()))))
        }
        Trust::Any => builder.dangerous().with_custom_certificate_verifier(pin(None)),
    };
    let Some(Identity { certificate, key }) = identity else { return Ok(builder.with_no_client_auth()) };
    let key = PrivateKeyDer::from_pem_slice(key.as_bytes()).ok().context("the client's key is not a plain PEM key")?;
    let chain = certificates(certificate).context("the client's certificate")?;
    builder.with_client_auth_cert(chain, key).context("the client's certificate and key")
}

fn certificates(pem: &str) -> Result<Vec<CertificateDer<'static>>> {
    let found: Vec<_> = CertificateDer::pem_slice_iter(pem.as_bytes()).flatten().collect();
    ensure!(!found.is_empty(), "it is not a PEM certificate");
    Ok(found)
}

/// What a failed handshake means, if it was the server's certificate that was refused.
pub fn refusal(error: &std::io::Error, server: &str) -> Option<Failure> {
    let Error::InvalidCertificate(problem) = error.get_ref()?.downcast_ref()? else { return None };
    if let CertificateError::Other(OtherError(cause)) = problem
        && let Some(changed) = cause.downcast_ref::<Failure>()
    {
        return Some(Failure::passing(&changed.reason, format!("{server} {}", changed.message)));
    }
    let message = format!(
        "the certificate of {server} is refused ({problem}): put its authority under ca.crt in the Secret, \
         or the certificate itself under server-crt"
    );
    Some(Failure::passing("CertificateRefused", message))
}

#[derive(Debug)]
struct Pin {
    /// The fingerprint and its source.
    expected: Option<(String, String)>,
    algorithms: WebPkiSupportedAlgorithms,
}

impl ServerCertVerifier for Pin {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer,
        _: &[CertificateDer],
        _: &ServerName,
        _: &[u8],
        _: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        let shown = crate::text::sha256(certificate);
        let Some((expected, source)) = self.expected.as_ref().filter(|(expected, _)| *expected != shown) else {
            return Ok(ServerCertVerified::assertion());
        };
        let message = format!(
            "shows the certificate sha256:{shown}, not sha256:{expected}, so nothing was sent. \
             If you know why it changed, update {source}"
        );
        Err(CertificateError::Other(OtherError(Arc::new(Failure::passing("CertificateChanged", message)))).into())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        crypto::verify_tls12_signature(message, certificate, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        crypto::verify_tls13_signature(message, certificate, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pin_is_taken_as_people_paste_it() {
        let pem = Identity::generate("a").unwrap().certificate;
        let plain = crate::text::sha256(&certificates(&pem).unwrap()[0]);
        let pairs: Vec<String> = (0..64).step_by(2).map(|start| plain[start..start + 2].to_uppercase()).collect();
        let openssl = format!("sha256 Fingerprint={}\n", pairs.join(":"));
        for given in [&pem, &pem.replace('\n', "\r\n"), &plain, &format!("sha256:{plain}"), &openssl] {
            assert!(
                Trust::pinned(given, "s".into())
                    == Ok(Trust::Pinned { fingerprint: plain.clone(), source: "s".into() })
            );
        }
        assert!(Trust::pinned(&plain[..12], "s".into()).is_err());
    }
}
