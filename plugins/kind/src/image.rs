use crate::engine::Engine;
use capw_sdk::http::{Request, encode};
use capw_sdk::json::text;
use capw_sdk::{Result, Stop, recheck_after, setting};
use serde_json::Value;
use std::time::Duration;

pub fn for_node(given: Option<&String>, version: Option<&String>) -> Result<String> {
    let image = given.cloned().map_or_else(|| setting("image"), Ok)?;
    match version {
        Some(version) => Ok(image.replace("{version}", &version.replace('+', "_"))),
        None if image.contains("{version}") => {
            Err(Stop::failed("InvalidConfig", "set a Kubernetes version, or an image"))
        }
        None => Ok(image),
    }
}

/// Succeeds once the pull has ended well.
pub fn pull(engine: &Engine, image: &str) -> Result {
    // With no tag, the engine would pull them all.
    let tag = if image.rsplit('/').next().is_some_and(|name| name.contains(':')) { "" } else { ":latest" };
    let request = Request::new("POST", format!("/images/create?fromImage={}{tag}", encode(image)));
    let (response, has_ended) = engine.0.follow(image, &request)?;
    let lines: Vec<Value> = response.text().lines().filter_map(|line| serde_json::from_str(line).ok()).collect();
    let error = lines.iter().find_map(|line| line["error"].as_str().or(line["message"].as_str()));
    if has_ended && (error.is_some() || response.status >= 400) {
        let message = format!(
            "the engine cannot pull {image} ({}): mend the name, or load the image there",
            error.unwrap_or_default()
        );
        return Err(Stop::retry("ImagePullFailed", message));
    } else if has_ended {
        return Ok(());
    }
    let progress = lines.iter().rev().find_map(|line| {
        let [done, total] = ["current", "total"].map(|key| line["progressDetail"][key].as_u64());
        Some(format!(
            ": {} {}% of a layer of {} MB",
            text(&line["status"]).to_lowercase(),
            (done? * 10).checked_div(total?)? * 10,
            total? / 1_000_000
        ))
    });
    recheck_after(Duration::from_secs(2));
    Err(Stop::waiting("PullingImage", format!("the engine is pulling {image}{}", progress.unwrap_or_default())))
}
