//! Turns bootstrap data into one POSIX shell program that does what cloud-init would do with it.
//!
//! All that is not understood is refused here, by name, before anything has run. The program's exit
//! status is the result, and it leaves `$CAPW_STATE/undo`, which takes back what the program itself
//! did (not what the commands in it did).

mod document;
mod program;
mod template;

use crate::child::{self, Children, Job};
use crate::interface::{Failure, Pairs, bootstrap::Metadata, contract::BootstrapData};
use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};
use std::{process::Stdio, time::Duration};

const JOB: Job = Job { command: "translate", memory: 256 << 20, time: Duration::from_secs(10) };

#[derive(Deserialize, Serialize)]
struct Input {
    text: String,
    hostname: String,
    instance_id: String,
    extra: Pairs,
}

pub async fn translate(children: &Children, data: BootstrapData, metadata: Metadata) -> Result<String, Failure> {
    let translated = async {
        match data.format.as_deref() {
            None | Some("cloud-config") => {}
            Some(format) => bail!("its format is {format}, and only cloud-config can run on a host that is already up"),
        }
        let text = String::from_utf8(data.value).ok().context("it is not UTF-8 text")?;
        let input =
            Input { text, hostname: metadata.hostname, instance_id: metadata.instance_id, extra: metadata.extra };
        Ok(String::from_utf8(children.run(&JOB, &serde_json::to_vec(&input)?, Stdio::piped()).await?)?)
    };
    translated.await.map_err(|error: anyhow::Error| {
        let message = format!(
            "the bootstrap data is refused, and nothing of it has run: {error:#}. Mend it and replace the Machine"
        );
        Failure::passing("BootstrapDataRefused", message)
    })
}

pub fn translate_as_child() -> Result<()> {
    child::serve(&JOB, |input| Ok(to_program(&serde_json::from_slice(input)?)?.into_bytes()))
}

fn to_program(input: &Input) -> Result<String> {
    let text = template::render(input)?;
    let start = text.trim_start();
    ensure!(
        !start.starts_with('{'),
        "it is JSON, as Ignition is, and only cloud-config can run on a host that is already up"
    );
    ensure!(start.starts_with("#cloud-config"), "it does not begin with #cloud-config");
    program::write(&document::parse(&text)?, &input.instance_id)
}

#[cfg(test)]
mod tests;
