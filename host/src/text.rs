//! Small text functions that several modules share.

use anyhow::{Context, Result, ensure};
use serde::de::DeserializeOwned;
use serde_json::Value;
use sha2::{Digest, Sha256};
use std::{error::Error, fs::File, io::Read, path::Path};

const FILE_BYTES: u64 = 4 << 20;

/// UTF-8, or what a byte order mark says.
pub fn decode(bytes: &[u8]) -> String {
    encoding_rs::UTF_8.decode(bytes).0.into_owned()
}

/// A file that a person wrote, with any of the usual line ends.
pub fn read(file: &Path) -> Result<String> {
    let mut bytes = Vec::new();
    File::open(file)?.take(FILE_BYTES + 1).read_to_end(&mut bytes)?;
    ensure!(bytes.len() as u64 <= FILE_BYTES, "it is over {} MiB", FILE_BYTES >> 20);
    let (text, _, is_damaged) = encoding_rs::UTF_8.decode(&bytes);
    (!is_damaged).then(|| text.replace("\r\n", "\n").replace('\r', "\n")).context("it is not UTF-8 text")
}

/// No error quotes the text, which may hold a secret. Comments are skipped, or a long run of them would be refused.
fn yaml_options() -> serde_saphyr::Options {
    serde_saphyr::options! { with_snippet: false, strict_booleans: true, leading_zero_numbers_as_strings: true, emit_comments: false }
}

pub fn yaml<T: DeserializeOwned>(text: &str) -> Result<T> {
    Ok(serde_saphyr::from_str_with_options(text, yaml_options())?)
}

/// Those that are not empty.
pub fn yaml_documents(text: &str) -> Result<Vec<Value>> {
    Ok(serde_saphyr::from_multiple_with_options(text, yaml_options())?)
}

/// Empty unless it is a string.
pub fn of(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// None unless it is a list.
pub fn items(value: &Value) -> std::slice::Iter<'_, Value> {
    value.as_array().map_or([].iter(), |items| items.iter())
}

/// Sorts Kubernetes versions.
pub fn version_key(version: &str) -> Vec<u32> {
    version.split(['v', '.', '-', '+']).filter_map(|part| part.parse().ok()).collect()
}

pub fn sha256(bytes: impl AsRef<[u8]>) -> String {
    hex::encode(Sha256::digest(bytes))
}

/// One shell word that stands for exactly `text`.
pub fn shell_quote(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}

pub fn truncate(mut text: String, bytes: usize) -> String {
    if text.len() > bytes {
        text.truncate(text.floor_char_boundary(bytes));
        text.push('…');
    }
    text
}

/// Libraries put the useful part of an error at the end of its chain.
pub fn root_cause(error: &(dyn Error + 'static)) -> String {
    error.source().map_or_else(|| error.to_string(), root_cause)
}

pub fn host_and_port(host: &str, port: u16) -> String {
    if host.contains(':') { format!("[{host}]:{port}") } else { format!("{host}:{port}") }
}

pub fn is_dns_label(text: &str) -> bool {
    (1..=63).contains(&text.len()) && !text.contains('.') && is_dns_name(text)
}

/// What Kubernetes accepts as an object's name.
pub fn is_dns_name(text: &str) -> bool {
    let is_part = |part: &str| {
        let is_edge = |letter: char| letter.is_ascii_lowercase() || letter.is_ascii_digit();
        part.starts_with(is_edge)
            && part.ends_with(is_edge)
            && part.chars().all(|letter| is_edge(letter) || letter == '-')
    };
    text.len() <= 253 && text.split('.').all(is_part)
}

pub fn is_camel_case(text: &str) -> bool {
    text.len() <= 63
        && text.starts_with(|first: char| first.is_ascii_uppercase())
        && text.chars().all(|letter| letter.is_ascii_alphanumeric())
}

#[cfg(test)]
pub mod tests {
    use super::*;

    /// Text of the pieces that a shell, YAML or a template would take for more than text.
    pub fn awkward(random: &mut fastrand::Rng) -> String {
        const PIECES: &str =
            "'|\"|\\|$(exit 3)|`|$HOME|${|\n|\r|\t| |*|?|~|;|&|>|#|!|%s|-n|: |- |{{|}}|{%|EOF|..|/|é|\u{1F600}|a";
        let pieces: Vec<&str> = PIECES.split('|').chain(["|"]).collect();
        (0..random.usize(..12)).map(|_| pieces[random.usize(..pieces.len())]).collect()
    }

    #[test]
    fn any_quoted_text_reaches_the_shell_as_one_word() {
        let mut random = fastrand::Rng::with_seed(1);
        let texts: Vec<String> = (0..1000).map(|_| awkward(&mut random)).collect();
        let script = format!(r"printf '%s\0' {}", texts.iter().map(|it| shell_quote(it)).collect::<Vec<_>>().join(" "));
        let output = std::process::Command::new("sh").args(["-c", &script]).output().unwrap();
        assert_eq!(Vec::from_iter(String::from_utf8(output.stdout).unwrap().split_terminator('\0')), texts);
    }

    #[test]
    fn f28_an_ipv6_address_gets_brackets_before_its_port() {
        assert_eq!(host_and_port("fd00::1", 22), "[fd00::1]:22");
        assert_eq!(host_and_port("10.0.0.1", 22), "10.0.0.1:22");
    }

    #[test]
    fn names_cannot_leave_their_place_in_a_path() {
        assert!(is_dns_name("a-1.b") && is_dns_label(&"a".repeat(63)) && !is_dns_label(&"a".repeat(64)));
        for name in ["", "..", "a/b", "a?b", "A", "-a", "a."] {
            assert!(!is_dns_name(name), "{name}");
        }
    }
}
