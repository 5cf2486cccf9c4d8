//! Who may read the metrics: whoever the API server knows, and lets `get` the URL `/metrics`.

use crate::api::Client;
use crate::text;
use http::{HeaderValue, Method, StatusCode};
use parking_lot::Mutex;
use serde_json::{Value, json};
use std::collections::HashMap;
use std::time::{Duration, Instant};

const REMEMBERED: Duration = Duration::from_secs(60);

/// When each token was last admitted, by its digest.
#[derive(Default)]
pub struct Readers(Mutex<HashMap<String, Instant>>);

impl Readers {
    pub async fn admit(&self, client: &Client, authorization: Option<&HeaderValue>) -> Result<(), StatusCode> {
        let token =
            authorization.and_then(|it| it.to_str().ok()?.strip_prefix("Bearer ")).ok_or(StatusCode::UNAUTHORIZED)?;
        let digest = text::sha256(token);
        self.0.lock().retain(|_, since| since.elapsed() < REMEMBERED);
        if self.0.lock().contains_key(&digest) {
            return Ok(());
        }
        let review = async |path: &str, spec: Value| {
            let reply = client.send::<Value>(Method::POST, path, Some(&json!({"spec": spec}))).await;
            reply.map(|mut it| it["status"].take()).map_err(|_| StatusCode::SERVICE_UNAVAILABLE)
        };
        let known = review("/apis/authentication.k8s.io/v1/tokenreviews", json!({"token": token})).await?;
        if known["authenticated"] != true {
            return Err(StatusCode::UNAUTHORIZED);
        }
        let user = &known["user"];
        let access = json!({
            "user": user["username"], "uid": user["uid"], "groups": user["groups"], "extra": user["extra"],
            "nonResourceAttributes": {"path": "/metrics", "verb": "get"},
        });
        if review("/apis/authorization.k8s.io/v1/subjectaccessreviews", access).await?["allowed"] != true {
            return Err(StatusCode::FORBIDDEN);
        }
        self.0.lock().insert(digest, Instant::now());
        Ok(())
    }
}
