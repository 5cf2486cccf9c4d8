//! Runs of addresses, as people write them.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

#[derive(Clone, Copy)]
pub struct Span {
    first: u128,
    last: u128,
    is_v4: bool,
}

fn number(text: &str) -> Option<(u128, bool)> {
    Some(match text.trim().parse().ok()? {
        IpAddr::V4(address) => (address.to_bits().into(), true),
        IpAddr::V6(address) => (address.to_bits(), false),
    })
}

impl Span {
    /// An address, `FIRST-LAST`, or a CIDR with all of its addresses.
    pub fn parse(text: &str) -> Option<Self> {
        if let Some((address, prefix)) = text.split_once('/') {
            let (address, is_v4) = number(address)?;
            let bits = (if is_v4 { 32u32 } else { 128 }).checked_sub(prefix.trim().parse().ok()?)?;
            let mask = 1u128.checked_shl(bits).map_or(u128::MAX, |size| size - 1);
            return Some(Self { first: address & !mask, last: address | mask, is_v4 });
        }
        let (first, last) = text.split_once('-').unwrap_or((text, text));
        let ((first, is_v4), (last, last_is_v4)) = (number(first)?, number(last)?);
        (is_v4 == last_is_v4 && first <= last).then_some(Self { first, last, is_v4 })
    }

    /// The same, less the addresses of a CIDR that no host can have.
    pub fn of_hosts(text: &str) -> Option<Self> {
        let span = Self::parse(text)?;
        let has_ends = text.contains('/') && span.last - span.first > 1;
        Some(if has_ends {
            Self { first: span.first + 1, last: span.last - u128::from(span.is_v4), ..span }
        } else {
            span
        })
    }

    pub fn holds(&self, other: Self) -> bool {
        self.is_v4 == other.is_v4 && self.first <= other.first && other.last <= self.last
    }

    /// An exclusion is skipped in one step, however large it is.
    pub fn addresses(self, descending: bool, excluded: Vec<Self>) -> impl Iterator<Item = IpAddr> {
        let mut next = Some(if descending { self.last } else { self.first });
        std::iter::from_fn(move || {
            loop {
                let current = next.filter(|it| (self.first..=self.last).contains(it))?;
                let covering =
                    excluded.iter().find(|it| it.is_v4 == self.is_v4 && (it.first..=it.last).contains(&current));
                let (first, last) = covering.map_or((current, current), |it| (it.first, it.last));
                next = if descending { first.checked_sub(1) } else { last.checked_add(1) };
                if covering.is_none() {
                    return Some(if self.is_v4 {
                        Ipv4Addr::from_bits(current as u32).into()
                    } else {
                        Ipv6Addr::from_bits(current).into()
                    });
                }
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn first(range: &str, descending: bool, excluded: &[&str]) -> String {
        let excluded = excluded.iter().map(|it| Span::parse(it).unwrap()).collect();
        Span::of_hosts(range).unwrap().addresses(descending, excluded).take(3).map(|it| format!("{it} ")).collect()
    }

    #[test]
    fn a_range_gives_its_hosts_in_order_and_skips_exclusions() {
        assert_eq!(first("10.0.0.7/24", false, &["10.0.0.2"]), "10.0.0.1 10.0.0.3 10.0.0.4 ");
        assert_eq!(first("10.0.0.0/24", true, &["10.0.0.4-10.0.0.253"]), "10.0.0.254 10.0.0.3 10.0.0.2 ");
        assert_eq!(first("10.0.0.255 - 10.0.1.0", false, &["::/0"]), "10.0.0.255 10.0.1.0 ");
        assert_eq!(first("10.0.0.4/31", false, &[]), "10.0.0.4 10.0.0.5 ");
        assert_eq!(first("fd00::/64", false, &["fd00::/65"]), "fd00::8000:0:0:0 fd00::8000:0:0:1 fd00::8000:0:0:2 ");
        for bad in ["", "10.0.0.9-10.0.0.1", "10.0.0.0/33", "10.0.0.1-fd00::1", "host"] {
            assert!(Span::parse(bad).is_none(), "{bad}");
        }
    }
}
