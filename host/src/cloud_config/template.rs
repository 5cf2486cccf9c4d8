//! The Jinja pass, which cloud-init makes over the whole text before it reads any YAML.

use super::Input;
use anyhow::{Result, anyhow, ensure};
use minijinja::{Environment, ErrorKind, UndefinedBehavior, syntax::SyntaxConfig, value::Serde};
use serde_json::json;

pub fn render(input: &Input) -> Result<String> {
    let text = input.text.trim_start_matches('\u{feff}');
    let (header, source) = text.split_once('\n').unwrap_or_default();
    if !header.split_whitespace().collect::<String>().eq_ignore_ascii_case("##template:jinja") {
        return Ok(text.into());
    }

    let mut meta_data = json!({});
    let known =
        [("hostname", &input.hostname), ("local_hostname", &input.hostname), ("instance_id", &input.instance_id)];
    for (key, value) in known.into_iter().chain(input.extra.iter().map(|(key, value)| (key.as_str(), value))) {
        // These land in YAML and in commands, where nothing can quote them.
        let is_plain = value.chars().all(|letter| letter.is_ascii_alphanumeric() || "._-:/@+=,".contains(letter));
        ensure!(is_plain, "the machine's {key} is {value:?}, which is not safe in a template");
        meta_data[key] = value.as_str().into();
        meta_data[key.replace('_', "-")] = value.as_str().into();
    }
    let mut variables = json!({"local_hostname": input.hostname, "instance_id": input.instance_id});
    variables["v1"] = variables.clone();
    variables["ds"] = json!({"meta_data": meta_data});

    let mut environment = Environment::new();
    environment.set_syntax(SyntaxConfig::builder().trim_blocks(true).keep_trailing_newline(true).build()?);
    environment.set_undefined_behavior(UndefinedBehavior::SemiStrict);
    environment.set_fuel(Some(1_000_000));
    environment.set_debug(true);
    // The header's place stays, so that line numbers are those of the Secret.
    let source = format!("\n{source}");
    environment.render_str(&source, Serde(&variables)).map_err(|error| {
        let line = error.line().unwrap_or_default();
        match (error.kind(), error.range()) {
            (ErrorKind::UndefinedError, Some(range)) => {
                let start = source[..range.start].rfind(['{', '%', ' ']).map_or(0, |index| index + 1);
                let extra: String = input.extra.iter().map(|(key, _)| format!(", {key}")).collect();
                anyhow!(
                    "line {line} uses the unknown Jinja variable {}; ds.meta_data has local_hostname, hostname, \
                     instance_id{extra}, and v1 has local_hostname and instance_id",
                    &source[start..range.end]
                )
            }
            (kind, _) => anyhow!("line {line} is not valid Jinja: {kind}, {}", error.detail().unwrap_or_default()),
        }
    })
}
