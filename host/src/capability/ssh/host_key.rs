//! Host keys are given by the user, or pinned at first contact and enforced from then on (G14).
//! Pins are an annotation, so they move with their object and outlive `kubectl apply`.

use crate::api::{Object, keys};
use crate::capability::{Key, Session};
use crate::interface::Failure;
use russh::keys::{HashAlg, PublicKey};
use serde_json::json;
use std::{collections::BTreeMap, sync::Arc};

pub fn fingerprint(key: &PublicKey) -> String {
    key.fingerprint(HashAlg::Sha256).to_string()
}

/// Takes a fingerprint or a public key, alone or within a line of `ssh-keygen -l` or `ssh-keyscan`.
pub fn parse(given: &str) -> Result<String, Failure> {
    let words: Vec<&str> = given.split_whitespace().collect();
    let printed = words
        .iter()
        .map(|word| word.trim_end_matches('='))
        .find(|word| word.starts_with("SHA256:") && word.len() == 50);
    let whole =
        || words.windows(2).find_map(|pair| PublicKey::from_openssh(&pair.join(" ")).ok()).as_ref().map(fingerprint);
    printed.map(Into::into).or_else(whole).ok_or_else(|| {
        Failure::lasting(
            "HostKeyInvalid",
            "the host key is neither a public key nor a SHA256 fingerprint: take a line of `ssh-keyscan`",
        )
    })
}

/// Fingerprints by `host:port`.
fn pins(object: &Object) -> Result<BTreeMap<String, String>, Failure> {
    serde_json::from_str(object.annotation(keys::HOST_KEYS).unwrap_or("{}")).map_err(|error| {
        Failure::lasting(
            "HostKeyInvalid",
            format!("the annotation {} of {} is damaged ({error}): remove it", keys::HOST_KEYS, object.id),
        )
    })
}

impl Session {
    pub(super) fn pinned(&self, keeper: &Key, endpoint: &str) -> Result<Option<String>, Failure> {
        Ok(pins(&*self.keeper(keeper)?)?.remove(endpoint))
    }

    /// Succeeds only if the pin is stored, and no other was stored first.
    pub(super) async fn pin(&mut self, keeper: &Key, endpoint: &str, fingerprint: &str) -> Result<(), Failure> {
        let object = self.keeper(keeper)?;
        let mut pins = pins(&object)?;
        let is_first = pins.insert(endpoint.into(), fingerprint.into()).is_none_or(|earlier| earlier == fingerprint);
        let patch = json!({"metadata": {"annotations": {keys::HOST_KEYS: json!(pins).to_string()}}});
        if is_first && self.swap(keeper, object.version, patch).await? {
            return Ok(());
        }
        Err(Failure::passing(
            "HostKeyNotPinned",
            format!("{} changed while the host key of {endpoint} was pinned", keeper.id),
        ))
    }

    fn keeper(&self, key: &Key) -> Result<Arc<Object>, Failure> {
        let found = if *key == self.key {
            Some(self.object.clone())
        } else {
            self.context.collections[key.kind].cache.get(&key.id)
        };
        found.ok_or_else(|| {
            Failure::passing("HostKeyNotPinned", format!("{} is not there to keep the host key", key.id))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_is_taken_as_people_paste_it() {
        let key = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAILM+rvN+ot98qgEN796jTiQfZfG1KaT0PtFDJ/XFSqti";
        let printed = "SHA256:UCUiLr7Pjs9wFFJMDByLgc3NrtdU344OgUM45wZPcIQ";
        for given in [
            key,
            &format!("10.0.0.1 {key}\n"),
            &format!("{key} root@a"),
            printed,
            &format!("256 {printed} a (ED25519)"),
        ] {
            assert_eq!(parse(given).unwrap(), printed);
        }
        assert_eq!(parse("MD5:aa:bb").unwrap_err().reason, "HostKeyInvalid");
    }
}
