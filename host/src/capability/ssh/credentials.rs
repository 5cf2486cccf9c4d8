//! What a login's Secret holds, and how it is offered to a server.

use super::connect::Handle;
use crate::capability::{Redactor, secrets::Secret};
use crate::interface::Failure;
use crate::text;
use russh::client::KeyboardInteractiveAuthResponse as Challenge;
use russh::keys::{Error as KeyError, HashAlg, PrivateKey, PrivateKeyWithHashAlg, decode_secret_key};
use russh::{MethodKind, client::AuthResult};
use std::sync::Arc;

pub struct Credentials {
    pub secret: String,
    key: Option<String>,
    passphrase: Option<String>,
    password: Option<String>,
    pub sudo_password: Option<String>,
}

impl Credentials {
    pub fn read(secret: &Secret, redactor: &mut Redactor) -> Result<Self, Failure> {
        if secret.is_shared() {
            return Err(Failure::lasting("Denied", "a shared Secret is for its own HTTP server, and not for SSH"));
        }
        let mut value = |key: &str| {
            redactor.learn(secret.get(key)?);
            secret.text(key)
        };
        let (key, passphrase, password) = (value("ssh-privatekey"), value("passphrase"), value("password"));
        if key.is_none() && password.is_none() {
            let message = format!("Secret {} has neither ssh-privatekey nor password: add one", secret.name);
            return Err(Failure::passing("SecretInvalid", message));
        }
        let sudo_password = value("sudo-password").or(password.clone());
        Ok(Self { secret: secret.name.clone(), key, passphrase, password, sudo_password })
    }

    /// Changes whenever the login would.
    pub fn digest(&self) -> String {
        text::sha256(format!("{:?}", (&self.key, &self.passphrase, &self.password)))
    }

    pub async fn private_key(&self) -> Result<Option<PrivateKey>, Failure> {
        let Some(text) = &self.key else { return Ok(None) };
        let text = text.lines().map(str::trim).collect::<Vec<_>>().join("\n");
        let passphrase = self.passphrase.clone();
        let is_public = text.starts_with("ssh-") || text.starts_with("ecdsa-");
        // Deriving a key from a passphrase is slow by design.
        let decoded = tokio::task::spawn_blocking(move || decode_secret_key(&text, passphrase.as_deref())).await;
        decoded.unwrap_or(Err(KeyError::KeyIsCorrupt)).map(Some).map_err(|error| {
            let problem = match error {
                KeyError::KeyIsEncrypted => "it is encrypted: add its passphrase under the key passphrase".into(),
                _ if is_public => "it is a public key: give the private one".into(),
                error if self.passphrase.is_some() => {
                    format!("the passphrase is wrong or the key is damaged ({error})")
                }
                error => format!("give an OpenSSH, PEM or PuTTY private key ({error})"),
            };
            Failure::passing(
                "SecretInvalid",
                format!("ssh-privatekey in Secret {} cannot be read: {problem}", self.secret),
            )
        })
    }

    /// Whether the server let us in.
    pub async fn log_in(&self, handle: &mut Handle, user: &str, key: Option<PrivateKey>) -> Result<bool, russh::Error> {
        if let Some(key) = key {
            let offered = if key.algorithm().is_rsa() { handle.best_supported_rsa_hash().await? } else { None };
            let key = PrivateKeyWithHashAlg::new(Arc::new(key), offered.flatten().or(Some(HashAlg::Sha512)));
            if handle.authenticate_publickey(user, key).await?.success() {
                return Ok(true);
            }
        }
        let Some(password) = &self.password else { return Ok(false) };
        match handle.authenticate_password(user, password).await? {
            AuthResult::Success => Ok(true),
            // Only where passwords are off: a second wrong try would count towards a lock-out.
            AuthResult::Failure { remaining_methods, .. } if !remaining_methods.contains(&MethodKind::Password) => {
                let mut challenge = handle.authenticate_keyboard_interactive_start(user, None).await?;
                for _ in 0..3 {
                    let Challenge::InfoRequest { prompts, .. } = &challenge else { break };
                    challenge =
                        handle.authenticate_keyboard_interactive_respond(vec![password.clone(); prompts.len()]).await?;
                }
                Ok(matches!(challenge, Challenge::Success))
            }
            AuthResult::Failure { .. } => Ok(false),
        }
    }

    pub fn offered(&self) -> &'static str {
        match (&self.key, &self.password) {
            (Some(_), Some(_)) => "key and password",
            (Some(_), None) => "key",
            (None, _) => "password",
        }
    }
}
