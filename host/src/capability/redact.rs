//! Masks what the host knows to be secret, and what looks it, in anything that is stored or logged (G10).

use base64::prelude::{BASE64_STANDARD, BASE64_STANDARD_NO_PAD, Engine};
use regex_lite::{Captures, Regex};
use serde_json::Value;
use std::{cmp::Reverse, collections::BTreeSet, io::Read, sync::LazyLock, sync::OnceLock};

const MASK: &str = "[redacted]";
/// A shorter secret is masked only as a whole word, and a shorter line of a document is no secret by itself.
const DISTINCTIVE: usize = 8;

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("a constant")
}

/// Private keys, kubeadm's tokens, and long runs of base64 or hex such as certificate keys. Digests stay.
static LOOKS_SECRET: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?s)-----BEGIN [A-Z ]*PRIVATE KEY-----.*?(?:-----END [A-Z ]*-----|$)|\b[a-z0-9]{6}\.[a-z0-9]{16}\b|(sha256:|SHA256:)?[A-Za-z0-9+/]{60,}={0,2}",
    )
});
static ASSIGNED_SECRET: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"(?i)(?:token|passw(?:or)?d|secret|key)["']?\s*[:= ]\s*\\?["']?([^\s"'\\]{6,})"#));

/// Most passes have nothing to redact, so what it learns is taken apart only at the first use.
#[derive(Default)]
pub struct Redactor {
    values: BTreeSet<Vec<u8>>,
    documents: BTreeSet<Vec<u8>>,
    known: OnceLock<Known>,
}

/// Longest first, so that masking one never breaks up another.
#[derive(Default)]
struct Known(BTreeSet<(Reverse<usize>, String)>);

impl Known {
    fn learn(&mut self, value: &[u8]) {
        self.add(&BASE64_STANDARD_NO_PAD.encode(value));
        let text = String::from_utf8_lossy(value);
        self.add(text.trim());
        self.learn_lines(&text);
    }

    fn learn_document(&mut self, document: &[u8]) {
        let text = String::from_utf8_lossy(document);
        self.learn_lines(&text);
        let mut room = 4 << 20;
        let is_base64 = |letter: char| letter.is_ascii_alphanumeric() || "+/=".contains(letter);
        // Encoded content may be wrapped over many lines.
        let lines: Vec<&str> = text.lines().map(str::trim).collect();
        let blocks = lines.split(|line| !line.chars().all(is_base64)).map(<[_]>::concat);
        let words = text.split(|letter| !is_base64(letter)).map(String::from);
        for encoded in blocks.chain(words).filter(|encoded| encoded.len() >= 12) {
            let Ok(bytes) = BASE64_STANDARD.decode(&encoded) else { continue };
            let mut unzipped = Vec::new();
            let is_gzip = flate2::read::GzDecoder::new(&bytes[..]).take(room).read_to_end(&mut unzipped).is_ok();
            room -= unzipped.len() as u64;
            if let Ok(content) = str::from_utf8(if is_gzip { &unzipped } else { &bytes }) {
                self.add(&encoded);
                self.learn_lines(content);
            }
        }
    }

    fn learn_lines(&mut self, text: &str) {
        for line in text.lines().map(str::trim).filter(|line| line.len() >= DISTINCTIVE) {
            self.add(line);
            self.add(&BASE64_STANDARD_NO_PAD.encode(line));
            for assignment in ASSIGNED_SECRET.captures_iter(line) {
                self.add(&assignment[1]);
            }
        }
    }

    fn add(&mut self, secret: &str) {
        if !secret.is_empty() {
            self.0.insert((Reverse(secret.len()), secret.into()));
        }
    }
}

impl Redactor {
    /// A password, a key, or any other value of a Secret.
    pub fn learn(&mut self, value: &[u8]) {
        if self.values.insert(value.into()) {
            self.known.take();
        }
    }

    /// Bootstrap data, along with the files that it holds in encoded form.
    pub fn learn_document(&mut self, document: &[u8]) {
        if self.documents.insert(document.into()) {
            self.known.take();
        }
    }

    fn known(&self) -> &Known {
        self.known.get_or_init(|| {
            let mut known = Known::default();
            self.values.iter().for_each(|value| known.learn(value));
            self.documents.iter().for_each(|document| known.learn_document(document));
            known
        })
    }

    pub fn text(&self, text: &str) -> String {
        // The patterns cost more than the rest of a quiet pass, and none can match less.
        if text.len() < 23 {
            return self.mask_known(text.into());
        }
        let keep_digests = |found: &Captures| if found.get(1).is_some() { found[0].into() } else { MASK.to_owned() };
        self.mask_known(LOOKS_SECRET.replace_all(text, keep_digests).into_owned())
    }

    /// Status may rightly hold what only looks secret, such as a public key.
    pub fn json(&self, value: &mut Value) {
        match value {
            Value::String(text) => *text = self.mask_known(std::mem::take(text)),
            Value::Array(items) => items.iter_mut().for_each(|item| self.json(item)),
            Value::Object(fields) => fields.values_mut().for_each(|field| self.json(field)),
            _ => {}
        }
    }

    fn mask_known(&self, mut text: String) -> String {
        for (_, secret) in &self.known().0 {
            let is_word = |start: usize| {
                !text[..start].ends_with(char::is_alphanumeric)
                    && !text[start + secret.len()..].starts_with(char::is_alphanumeric)
            };
            let starts = text.match_indices(secret).map(|(start, _)| start);
            let starts: Vec<usize> = starts.filter(|&start| secret.len() >= DISTINCTIVE || is_word(start)).collect();
            for start in starts.into_iter().rev() {
                text.replace_range(start..start + secret.len(), MASK);
            }
        }
        text
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_known_value_is_masked_plain_and_encoded() {
        let mut redactor = Redactor::default();
        redactor.learn(b"hunter2-hunter2");
        assert_eq!(redactor.text("xhunter2-hunter2x aHVudGVyMi1odW50ZXIy"), "x[redacted]x [redacted]");
    }

    #[test]
    fn a_short_password_does_not_eat_other_words() {
        let mut redactor = Redactor::default();
        redactor.learn(b"lab");
        assert_eq!(redactor.text("label lab available"), "label [redacted] available");
    }

    #[test]
    fn f17_tokens_and_keys_are_masked_unseen_and_digests_stay() {
        let (key, digest) = ("ab".repeat(32), format!("sha256:{}", "cd".repeat(32)));
        let text = format!(
            "--token abcdef.0123456789abcdef --hash {digest} --certificate-key {key}\n-----BEGIN RSA PRIVATE KEY-----\nMII"
        );
        assert_eq!(
            Redactor::default().text(&text),
            format!("--token {MASK} --hash {digest} --certificate-key {MASK}\n{MASK}")
        );
    }

    #[test]
    fn f16_what_bootstrap_data_holds_is_masked_however_it_was_encoded() {
        let mut redactor = Redactor::default();
        let encoded = BASE64_STANDARD.encode("a private line\n");
        redactor.learn_document(format!("content: |\n  password = \"s3cr3t\"\ncontent: {encoded}\n").as_bytes());
        assert_eq!(redactor.text("got s3cr3t and a private line"), "got [redacted] and [redacted]");
        let wrapped = BASE64_STANDARD.encode("one more private line\n");
        redactor
            .learn_document(format!("content: |\n  {}\n  {}\nowner: a\n", &wrapped[..14], &wrapped[14..]).as_bytes());
        assert_eq!(redactor.text("one more private line"), MASK);
    }
}
