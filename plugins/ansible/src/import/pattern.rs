//! Host patterns: `node[01:10:2]`, `db-[a:c]`, `host:2222`.

use capw_sdk::inventory::HOSTS;

const LETTERS: &str = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";

/// The names, and their port if one is given.
pub fn expand(pattern: &str) -> Result<(Vec<String>, Option<u16>), String> {
    let is_bare_ipv6 = pattern.parse::<std::net::Ipv6Addr>().is_ok();
    let with_port = pattern
        .rsplit_once(':')
        .filter(|_| !is_bare_ipv6)
        .and_then(|(rest, port)| Some((rest, Some(port.parse().ok()?))));
    let (pattern, port) = with_port.unwrap_or((pattern, None));
    let unbracketed = pattern.trim_matches(['[', ']']);
    if unbracketed.parse::<std::net::Ipv6Addr>().is_ok() {
        return Ok((vec![unbracketed.into()], port));
    }
    let (mut names, mut rest) = (vec![String::new()], pattern);
    while let Some((head, tail)) = rest.split_once('[') {
        let bad = || format!("{pattern} is not a range like node[01:10] or db-[a:c], of up to {HOSTS} hosts");
        let (range, tail) = tail.split_once(']').ok_or_else(bad)?;
        let values = values(range).filter(|it| it.len() * names.len() <= HOSTS).ok_or_else(bad)?;
        names = names.iter().flat_map(|name| values.iter().map(move |value| format!("{name}{head}{value}"))).collect();
        rest = tail;
    }
    Ok((names.into_iter().map(|name| name + rest).collect(), port))
}

fn values(range: &str) -> Option<Vec<String>> {
    let (first, last, step) = match range.split(':').collect::<Vec<_>>()[..] {
        [first, last] => (first, last, 1),
        [first, last, step] => (first, last, step.parse().ok().filter(|&it| it > 0)?),
        _ => return None,
    };
    if let [Some(from), Some(to)] = [first, last].map(|it| LETTERS.find(it).filter(|_| it.len() == 1)) {
        return Some(LETTERS.get(from..=to)?.chars().step_by(step).map(String::from).collect());
    }
    let width = if first.starts_with('0') { first.len() } else { 0 };
    let (from, to): (usize, usize) = (if first.is_empty() { 0 } else { first.parse().ok()? }, last.parse().ok()?);
    (from <= to && (to - from) / step < HOSTS)
        .then(|| (from..=to).step_by(step).map(|it| format!("{it:0width$}")).collect())
}
