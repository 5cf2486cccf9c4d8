//! Which members of a pool or a control plane to add and to remove. It does no I/O.

#[derive(Clone, Copy)]
pub struct Standing {
    pub is_current: bool,
    /// It is ready, and has its Node.
    pub is_available: bool,
    pub is_leaving: bool,
}

#[derive(Debug, Default, PartialEq)]
pub struct Plan {
    pub add: usize,
    /// Indexes of members.
    pub remove: Vec<usize>,
}

/// `members` are oldest first. An outdated member goes only once another is available in its place.
pub fn plan(members: &[Standing], wanted: usize) -> Plan {
    let staying = || members.iter().enumerate().filter(|(_, it)| !it.is_leaving);
    let (mut current, mut outdated): (Vec<_>, Vec<_>) = staying().partition(|(_, it)| it.is_current);
    current.sort_by_key(|(_, it)| !it.is_available);
    let mut remove = current.split_off(wanted.min(current.len()));

    outdated.retain(|member| {
        remove.extend((!member.1.is_available).then_some(*member));
        member.1.is_available
    });
    let needed = wanted - current.iter().filter(|(_, it)| it.is_available).count();
    remove.extend(outdated.drain(..outdated.len().saturating_sub(needed)));

    let room = if outdated.is_empty() { wanted } else { (wanted + 1).saturating_sub(outdated.len()).min(wanted) };
    Plan { add: room.saturating_sub(current.len()), remove: remove.into_iter().map(|(index, _)| index).collect() }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `N` is current and `O` outdated, each in lower case if it is not available. `x` is leaving.
    fn planned(members: &str, wanted: usize) -> (usize, Vec<usize>) {
        let standing = |it: char| Standing {
            is_current: "Nn".contains(it),
            is_available: it.is_uppercase(),
            is_leaving: it == 'x',
        };
        let Plan { add, remove } = plan(&members.chars().map(standing).collect::<Vec<_>>(), wanted);
        (add, remove)
    }

    #[test]
    fn a_pool_grows_at_once_and_shrinks_by_its_unready_and_newest() {
        assert_eq!(planned("Nx", 4), (3, vec![]));
        assert_eq!(planned("NnNN", 2), (0, vec![3, 1]));
        assert_eq!(planned("NOx", 0), (0, vec![0, 1]));
    }

    #[test]
    fn a_change_replaces_one_member_at_a_time_and_never_lowers_what_is_available() {
        assert_eq!(planned("OOO", 3), (1, vec![]));
        assert_eq!(planned("OOOn", 3), (0, vec![]));
        assert_eq!(planned("OOON", 3), (1, vec![0]));
        assert_eq!(planned("xONNN", 3), (0, vec![1]));
        assert_eq!(planned("OOOo", 3), (1, vec![3]));
    }
}
