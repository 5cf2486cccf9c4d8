//! The API that Docker and Podman share. Paths name no version, as no one version suits every engine.

use capw_sdk::http::{Request, Response, Server, encode};
use capw_sdk::json::text;
use capw_sdk::secret::SecretRef;
use capw_sdk::{Result, Stop};
use serde_json::{Value, json};

pub struct Engine(pub Server);

impl Engine {
    pub fn new(own: Option<&SecretRef>) -> Result<Self> {
        Server::own_or_default(own).map(Self)
    }

    /// Any status below 400 is success.
    pub fn call(&self, request: &Request) -> Result<Response> {
        let response = self.0.send(request)?;
        if response.status < 400 {
            return Ok(response);
        }
        let cause = response.json::<Value>().map_or_else(|_| response.text(), |reply| text(&reply["message"]).into());
        let taken = cause
            .split(['(', ')'])
            .next_back()
            .filter(|it| it.contains("already allocated") || it.contains("already in use"));
        // The engine's message has an ID in it that differs at each attempt.
        Err(match taken.filter(|_| request.path.ends_with("/start")) {
            Some(cause) => Stop::retry(
                "PortInUse",
                format!("a port is in use on the engine's machine{cause}: free it, or choose another"),
            ),
            None => {
                Stop::retry("EngineRefused", format!("the engine refused {} {}: {cause}", request.method, request.path))
            }
        })
    }

    pub fn post(&self, path: &str, body: &Value) -> Result<Response> {
        let request = Request::new("POST", path);
        self.call(&if body.is_null() { request } else { request.json(body) })
    }

    pub fn list(&self, sort: &str, filter: &str, value: &str) -> Result<Vec<Value>> {
        let filters = encode(&json!({filter: [value]}).to_string());
        self.call(&Request::new("GET", format!("/{sort}?all=1&filters={filters}")))?.json()
    }

    /// Returns standard output, or the end of standard error.
    pub fn exec(&self, container: &str, command: &[&str]) -> Result<Result<String, String>> {
        let wanted = json!({"Cmd": command, "AttachStdout": true, "AttachStderr": true, "Privileged": true});
        let id = encode(text(&self.post(&format!("/containers/{container}/exec"), &wanted)?.json::<Value>()?["Id"]));
        let frames = self.post(&format!("/exec/{id}/start"), &json!({"Detach": false, "Tty": false}))?.body;
        let (mut rest, mut streams) = (&frames[..], [Vec::new(), Vec::new()]);
        while let Some((&[stream, _, _, _, a, b, c, d], after)) = rest.split_first_chunk() {
            let data;
            (data, rest) = after.split_at((u32::from_be_bytes([a, b, c, d]) as usize).min(after.len()));
            streams[usize::from(stream != 1)].extend_from_slice(data);
        }
        let [output, errors] = streams.map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        let ended: Value = self.call(&Request::new("GET", format!("/exec/{id}/json")))?.json()?;
        Ok(if ended["ExitCode"] == 0 { Ok(output) } else { Err(errors.lines().last().unwrap_or(&output).into()) })
    }

    /// Paths are absolute and under 100 bytes.
    pub fn put(&self, container: &str, files: &[(&str, &str)], mode: u32) -> Result {
        let mut body = Vec::new();
        for (path, content) in files {
            let mut header = format!(
                "{:\0<100}{mode:07o}\0{:07o}\0{:07o}\0{:011o}\0{:011o}\0        0",
                &path[1..],
                0,
                0,
                content.len(),
                0
            )
            .into_bytes();
            header.resize(257, 0);
            header.extend(b"ustar\x0000");
            let checksum = format!("{:06o}\0", header.iter().map(|&byte| u32::from(byte)).sum::<u32>());
            header[148..155].copy_from_slice(checksum.as_bytes());
            for block in [&header[..], content.as_bytes()] {
                body.extend(block);
                body.resize(body.len().next_multiple_of(512), 0);
            }
        }
        body.resize(body.len() + 1024, 0);
        let request = Request::new("PUT", format!("/containers/{container}/archive?path=/"))
            .header("content-type", "application/x-tar");
        self.call(&Request { body, ..request }).map(drop)
    }
}
