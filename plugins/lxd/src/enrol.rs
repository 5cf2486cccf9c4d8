//! How the host's client certificate comes to be trusted, and the server's to be pinned.

use base64::prelude::{BASE64_STANDARD, Engine};
use capw_sdk::http::{Request, Server, Trust};
use capw_sdk::json::{items, text};
use capw_sdk::{Result, Stop, lock, secret};
use serde_json::{Value, json};
use std::collections::BTreeMap;

/// A token names its server's certificate, so with one nothing is taken on faith.
pub fn trust(name: &str, keys: &BTreeMap<String, String>) -> Result<Trust> {
    if !keys.contains_key("token")
        || ["server-fingerprint", "server-crt", "ca.crt"].iter().any(|key| keys.contains_key(*key))
    {
        return Ok(Trust::FirstUse);
    }
    let decoded =
        BASE64_STANDARD.decode(token(name)?).ok().and_then(|json| serde_json::from_slice::<Value>(&json).ok());
    let fingerprint = decoded.and_then(|token| token["fingerprint"].as_str().map(Into::into));
    fingerprint.map(Trust::Fingerprint).ok_or_else(|| {
        Stop::retry("SecretInvalid", format!("token in Secret {name} is not one: take it from `lxc config trust add`"))
    })
}

/// The client prints a line of its own before the token.
fn token(name: &str) -> Result<String> {
    Ok(secret::read_text(name, "token")?.split_whitespace().last().unwrap_or_default().into())
}

pub fn run(server: &Server) -> Result {
    // A token is good for one use.
    lock(&format!("enrol {}", server.url))?;
    let described = &server.get::<Value>("/1.0")?.unwrap_or_default()["metadata"];
    let (Some(name), false) = (&server.secret, described["auth"] == "trusted") else { return Ok(()) };
    let has = |extension: &str| items(&described["api_extensions"]).any(|it| it == extension);
    let is_incus = has("dev_incus_events");
    let keys = secret::describe(name)?;
    let refuse = |cause: &str| {
        let command = if is_incus { "incus config trust add capw" } else { "lxc config trust add --name capw" };
        let remedy = format!("put a new token from `{command}` under the key token in Secret {name}");
        Err(Stop::retry("LoginRefused", format!("{} {cause}: {remedy}", server.url)))
    };
    let (field, value, fault) = if keys.contains_key("token") {
        let field = if is_incus || has("explicit_trust_token") { "trust_token" } else { "password" };
        (field, token(name)?, "the token, which has expired or was used")
    } else if !keys.contains_key("password") {
        return refuse("does not trust the client certificate");
    } else if is_incus {
        return refuse("is Incus, which has no trust password");
    } else {
        (
            "password",
            secret::read_text(name, "password")?,
            "the password, which is wrong or (from LXD 6 on) not supported",
        )
    };
    let reply =
        server.send(&Request::new("POST", "/1.0/certificates").json(&json!({"type": "client", field: value})))?;
    if reply.status < 300 {
        return Ok(());
    }
    refuse(&format!("refused {fault} ({})", text(&reply.json::<Value>()?["error"])))
}
