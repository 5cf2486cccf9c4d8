//! YAML 1.1 as PyYAML reads it, which is how Ansible's files are meant. It differs in what a plain scalar is.

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Map, Value, json};
use serde_saphyr::granit_parser::{Event, Parser, ScalarStyle, options};
use std::collections::HashMap;

const DEPTH: usize = 64;
/// With each use of an anchor counted in full.
const BYTES: usize = 32 << 20;

struct Reader<'a, I: Iterator<Item = Result<Event<'a>>>> {
    events: I,
    anchors: HashMap<usize, (Value, usize, usize)>,
    bytes: usize,
    /// The deepest level that the node being read has reached.
    deepest: usize,
}

pub fn parse(text: &str) -> Result<Value> {
    let is_content = |event: &Result<Event>| {
        matches!(
            event,
            Err(_)
                | Ok(Event::Scalar(..)
                    | Event::Alias(_)
                    | Event::SequenceStart(..)
                    | Event::SequenceEnd
                    | Event::MappingStart(..)
                    | Event::MappingEnd)
        )
    };
    let events = Parser::new_from_str_with_options(text, options! { emit_comments: false })
        .map(|event| Ok(event?.0))
        .filter(is_content);
    let mut reader = Reader { events, anchors: HashMap::new(), bytes: 0, deepest: 0 };
    let document = reader.node(0)?.unwrap_or_default();
    ensure!(reader.node(0)?.is_none_or(|it| it.is_null()), "it has more than one document");
    Ok(document)
}

impl<'a, I: Iterator<Item = Result<Event<'a>>>> Reader<'a, I> {
    /// `None` at the end of a collection.
    fn node(&mut self, depth: usize) -> Result<Option<Value>> {
        let (start, outer) = (self.bytes, std::mem::replace(&mut self.deepest, depth));
        ensure!(
            depth <= DEPTH && start <= BYTES,
            "it nests more than {DEPTH} deep, or expands to over {} MiB",
            BYTES >> 20
        );
        self.bytes += 16;
        let read = match self.events.next().transpose()? {
            Some(Event::Scalar(text, style, anchor, tag)) => {
                self.bytes += text.len();
                let value = match tag.map(|it| (it.handle().to_owned(), it.suffix().to_owned())) {
                    Some((handle, name)) if handle == "!" => json!({format!("!{name}"): text}),
                    Some((_, name)) if name == "str" => text.into(),
                    None if style != ScalarStyle::Plain => text.into(),
                    _ => plain(&text).unwrap_or_else(|| text.into()),
                };
                Some((value, anchor))
            }
            Some(Event::SequenceStart(_, anchor, _)) => {
                Some((std::iter::from_fn(|| self.node(depth + 1).transpose()).collect::<Result<_>>()?, anchor))
            }
            Some(Event::MappingStart(_, anchor, _)) => Some((self.mapping(depth + 1)?.into(), anchor)),
            Some(Event::Alias(anchor)) => {
                let (value, bytes, height) = self.anchors.get(&anchor).context("an alias comes within its anchor")?;
                (self.bytes, self.deepest) = (self.bytes + bytes, depth + height);
                ensure!(self.deepest <= DEPTH, "it nests more than {DEPTH} deep");
                Some((value.clone(), 0))
            }
            _ => None,
        };
        if let Some((value, anchor @ 1..)) = &read {
            self.anchors.insert(*anchor, (value.clone(), self.bytes - start, self.deepest - depth));
        }
        self.deepest = self.deepest.max(outer);
        Ok(read.map(|it| it.0))
    }

    fn mapping(&mut self, depth: usize) -> Result<Map<String, Value>> {
        let mut fields = Map::new();
        while let Some(key) = self.node(depth)? {
            match (key, self.node(depth)?.unwrap_or_default()) {
                (Value::String(key), merged) if key == "<<" => {
                    for source in merged.as_array().cloned().unwrap_or(vec![merged]) {
                        let Value::Object(source) = source else { bail!("<< is given something that is no mapping") };
                        source.into_iter().for_each(|(key, value)| _ = fields.entry(key).or_insert(value));
                    }
                }
                (Value::String(key), value) => drop(fields.insert(key, value)),
                (key, value) => drop(fields.insert(key.to_string(), value)),
            }
        }
        Ok(fields)
    }
}

/// `None` if it is text.
fn plain(text: &str) -> Option<Value> {
    let is = |words: &str| {
        words.split(' ').any(|word| {
            [word.into(), word.to_uppercase(), word[..1].to_uppercase() + &word[1..]].contains(&text.into())
        })
    };
    if text.is_empty() || is("~ null") {
        return Some(Value::Null);
    } else if is("yes true on") || is("no false off") {
        return Some(is("yes true on").into());
    }
    let (sign, digits) = text.strip_prefix('-').map_or((1, text.strip_prefix('+').unwrap_or(text)), |rest| (-1, rest));
    let digits = Some(digits)
        .filter(|it| it.starts_with(|first: char| first.is_ascii_digit() || first == '.'))?
        .replace('_', "");
    let whole =
        |digits: &str, radix| i64::from_str_radix(digits, radix).ok().filter(|_| !digits.starts_with(['-', '+']));
    let integer = match digits.as_bytes() {
        [b'0', b'x', ..] => whole(&digits[2..], 16),
        [b'0', b'b', ..] => whole(&digits[2..], 2),
        [b'0', ..] => whole(&digits, 8),
        _ => digits.split(':').enumerate().try_fold(0i64, |sum, (index, part)| {
            sum.checked_mul(60)?.checked_add(whole(part, 10).filter(|it| index == 0 || *it < 60 && part.len() <= 2)?)
        }),
    };
    // A float has a point, and its exponent a sign.
    let is_float = digits.contains('.')
        && digits.split_once(['e', 'E']).is_none_or(|(_, exponent)| exponent.starts_with(['-', '+']));
    integer
        .map(|it| json!(it * sign))
        .or_else(|| digits.parse::<f64>().ok().filter(|_| is_float).map(|it| json!(it * sign as f64)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn scalars_merges_and_tags_read_as_pyyaml_has_them() {
        let text = "a: &a {x: yes, y: 'no'}\nb: {y: 1, <<: *a}\nc: [0644, 089, 1_000, 1:30, 1.10, 1e3, 1.2.3, -0x1F, Off, y, ~, !!str 5, !unsafe '{{']";
        let list = json!([420, "089", 1000, 90, 1.1, "1e3", "1.2.3", -31, false, "y", null, "5", {"!unsafe": "{{"}]);
        assert_eq!(parse(text).unwrap(), json!({"a": {"x": true, "y": "no"}, "b": {"x": true, "y": 1}, "c": list}));
    }

    #[test]
    fn any_number_of_comments_may_stand_anywhere() {
        let text = format!("a:\n{0}  b:\n{0}  - c\n{0}", "  # off\n".repeat(5000));
        assert_eq!(
            [parse(&text).unwrap(), crate::text::yaml(&text).unwrap()],
            [(); 2].map(|()| json!({"a": {"b": ["c"]}}))
        );
    }

    #[test]
    fn g5_a_text_that_grows_or_deepens_without_end_is_refused() {
        let chain = |item: fn(usize) -> String| {
            (1..200).fold("a0: &a0 x\n".to_owned(), |text, level| {
                text + &format!("a{level}: &a{level} {}\n", item(level - 1))
            })
        };
        assert!(parse(&chain(|it| format!("[*a{it}, *a{it}]"))).unwrap_err().to_string().contains("32 MiB"));
        assert!(parse(&chain(|it| format!("[*a{it}]"))).unwrap_err().to_string().contains("64 deep"));
    }
}
