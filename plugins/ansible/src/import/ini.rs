//! Ansible's INI form.

use super::model::Model;
use crate::profile::Vars;
use serde_json::Value;

pub fn parse(file: &str) -> Result<Model, String> {
    let (mut model, mut section) = (Model::default(), ("ungrouped", "hosts"));
    for (index, line) in
        file.lines().map(str::trim).enumerate().filter(|(_, line)| !line.is_empty() && !line.starts_with(['#', ';']))
    {
        // The line itself may hold a password.
        let at = |problem: &str| format!("line {} {problem}", index + 1);
        let bare = line.split('#').next().unwrap_or_default().trim();
        if let Some(header) =
            bare.strip_prefix('[').and_then(|it| it.strip_suffix(']')).filter(|it| !it.contains([']', ' ']))
        {
            section = header.split_once(':').unwrap_or((header, "hosts"));
            model.group(section.0);
            continue;
        }
        match section {
            (group, "hosts") => {
                let words = shlex::split(line).ok_or_else(|| at("has a quote that is not closed"))?;
                let pairs =
                    words[1..].iter().map(|word| word.split_once('=').map(|(key, text)| (key.into(), value(text))));
                let vars = pairs
                    .collect::<Option<Vars>>()
                    .ok_or_else(|| at("has a word after its host that is not NAME=VALUE"))?;
                model.add_hosts(group, &words[0], &vars)?;
            }
            (group, "vars") => {
                let (key, text) = line.split_once('=').ok_or_else(|| at("is not NAME=VALUE"))?;
                model.group(group).vars.insert(key.trim().into(), value(text.trim()));
            }
            (group, "children") => {
                model.group(bare);
                model.group(group).children.insert(bare.into());
            }
            (_, other) => {
                return Err(at(&format!("is in a section of the type {other}, which is not vars or children")));
            }
        }
    }
    Ok(model)
}

/// Ansible takes what Python reads as a literal for that, and all else for text.
fn value(text: &str) -> Value {
    let mut rest = text;
    literal(&mut rest, 0)
        .filter(|_| rest.trim().is_empty() || rest.trim().starts_with('#'))
        .unwrap_or_else(|| text.into())
}

fn literal(rest: &mut &str, depth: usize) -> Option<Value> {
    *rest = rest.trim_start();
    let mut letters = rest.chars();
    let first = letters.next().filter(|_| depth < 32)?;
    if let Some(close) = [('[', ']'), ('(', ')'), ('{', '}')].iter().find(|it| it.0 == first).map(|it| it.1) {
        *rest = letters.as_str();
        let (mut items, mut pairs) = (Vec::new(), Vars::new());
        while !eat(rest, close) {
            let item = literal(rest, depth + 1)?;
            match close {
                '}' if eat(rest, ':') => drop(pairs.insert(capw_sdk::json::scalar(&item)?, literal(rest, depth + 1)?)),
                '}' => return None,
                _ => items.push(item),
            }
            (eat(rest, ',') || rest.trim_start().starts_with(close)).then_some(())?;
        }
        return Some(if close == '}' { pairs.into() } else { items.into() });
    }
    if first == '"' || first == '\'' {
        let mut text = String::new();
        loop {
            match letters.next()? {
                end if end == first => break,
                '\\' => match letters.next()? {
                    'n' => text.push('\n'),
                    't' => text.push('\t'),
                    escaped @ ('\\' | '"' | '\'') => text.push(escaped),
                    other => text.extend(['\\', other]),
                },
                letter => text.push(letter),
            }
        }
        *rest = letters.as_str();
        return Some(text.into());
    }
    let word;
    (word, *rest) = rest.split_at(rest.find([',', ':', ']', ')', '}', ' ', '#']).unwrap_or(rest.len()));
    match word {
        "True" | "False" => Some((word == "True").into()),
        "None" => Some(Value::Null),
        _ => serde_json::from_str(word).ok().filter(Value::is_number),
    }
}

fn eat(rest: &mut &str, mark: char) -> bool {
    rest.trim_start().strip_prefix(mark).map(|after| *rest = after).is_some()
}
