//! The REST API that LXD and Incus share.

use crate::enrol;
use capw_sdk::http::{Request, Response, Server, encode};
use capw_sdk::json::{items, text};
use capw_sdk::secret::{self, SecretRef};
use capw_sdk::{Result, Stop, recheck_after, setting};
use serde_json::Value;
use std::time::Duration;

/// Longer operations are followed over several calls.
const WAIT_SECONDS: u32 = 25;

pub struct Lxd {
    pub http: Server,
    project: Option<String>,
}

impl Lxd {
    pub fn new(own: Option<&SecretRef>, namespace: &str) -> Result<Self> {
        let mut http = Server::own_or_default(own)?;
        // A socket needs no login, so a tenant's own Secret for it must not lead out of the operator's project.
        let is_default = own.is_none_or(|own| own.name.is_empty()) || http.url.trim().starts_with("unix:");
        let mut project =
            setting::<String>("project").ok().filter(|_| is_default).map(|it| it.replace("{namespace}", namespace));
        if let Some(name) = &http.secret {
            let mut keys = secret::describe(name)?;
            (http.trust, http.make_identity) = (enrol::trust(name, &keys)?, true);
            project = project.or(keys.remove("project"));
        }
        Ok(Self { http, project: project.filter(|name| !name.is_empty()) })
    }

    /// `path` follows `/1.0`. The project and the member are added to its query.
    pub fn request(&self, method: &str, path: &str, member: Option<&str>) -> Request {
        let mut path = format!("/1.0{path}");
        for (key, value) in [("project", self.project.as_deref()), ("target", member)] {
            if let Some(value) = value {
                path += &format!("{}{key}={}", if path.contains('?') { '&' } else { '?' }, encode(value));
            }
        }
        Request::new(method, path)
    }

    pub fn send(&self, request: &Request) -> Result<Response> {
        let response = self.http.send(request)?;
        if response.status != 403 {
            return Ok(response);
        }
        enrol::run(&self.http)?;
        self.http.send(request)
    }

    /// What the server says of itself.
    pub fn describe(&self) -> Result<Value> {
        let mut described = self.get("")?.unwrap_or_default();
        if described["auth"] != "trusted" {
            enrol::run(&self.http)?;
            described = self.get("")?.unwrap_or_default();
        }
        Ok(described)
    }

    pub fn get(&self, path: &str) -> Result<Option<Value>> {
        Ok(self.read(&self.request("GET", path, None))?.map(|(found, _)| found))
    }

    /// Also returns the ETag.
    pub fn read(&self, request: &Request) -> Result<Option<(Value, String)>> {
        let response = self.send(request)?;
        let tag = response.header("etag").unwrap_or_default().into();
        (response.status != 404).then(|| Ok((self.result(request, &response)?, tag))).transpose()
    }

    pub fn write(&self, method: &str, path: &str, body: &Value) -> Result {
        self.change(&self.request(method, path, None).json(body))
    }

    /// Returns once the change is made.
    pub fn change(&self, request: &Request) -> Result {
        self.result(request, &self.send(request)?).map(drop)
    }

    /// Which requests are asynchronous differs from version to version, so the reply's own type decides.
    fn result(&self, request: &Request, response: &Response) -> Result<Value> {
        let mut reply: Value = response.json()?;
        let what = format!("{} {}", request.method, request.path.split('?').next().unwrap_or_default());
        match reply["type"].as_str() {
            Some("sync") => Ok(reply["metadata"].take()),
            Some("async") => self.wait(&reply["metadata"], &what).map(|()| Value::Null),
            _ => Err(refused(&what, &reply["error"])),
        }
    }

    fn wait(&self, operation: &Value, what: &str) -> Result {
        let path = format!("/operations/{}/wait?timeout={WAIT_SECONDS}", encode(text(&operation["id"])));
        let reply: Value = self.send(&self.request("GET", &path, None))?.json()?;
        match reply["metadata"]["status_code"].as_u64() {
            Some(200) => Ok(()),
            Some(400..) => Err(refused(what, &reply["metadata"]["err"])),
            None if !text(&reply["error"]).contains("deadline exceeded") => Err(refused(what, &reply["error"])),
            _ => {
                recheck_after(Duration::from_secs(1));
                Err(Stop::waiting("ServerBusy", format!("the server is at work: {}", text(&operation["description"]))))
            }
        }
    }

    /// Waits for what the server is doing to an instance, and says whether there was anything.
    /// While its image downloads, this is the only trace of an instance.
    pub fn await_operations(&self, instance: &str) -> Result<bool> {
        let listed = self.get("/operations?recursion=1")?.unwrap_or_default();
        let is_on_it = |operation: &&Value| {
            let whole = operation.to_string();
            operation["class"] == "task"
                && ['"', '?'].iter().any(|end| whole.contains(&format!("/instances/{instance}{end}")))
        };
        let running: Vec<&Value> =
            ["pending", "running"].iter().flat_map(|state| items(&listed[state])).filter(is_on_it).collect();
        running.iter().try_for_each(|operation| self.wait(operation, text(&operation["description"])))?;
        Ok(!running.is_empty())
    }
}

fn refused(what: &str, error: &Value) -> Stop {
    Stop::retry("ServerRefused", format!("the server refused {what} ({}): mend the spec or the server", text(error)))
}

pub fn name_taken(what: &str, name: &str) -> Stop {
    Stop::retry(
        "NameTaken",
        format!("the {what} {name} exists without this object's mark, and is left alone: rename one"),
    )
}
