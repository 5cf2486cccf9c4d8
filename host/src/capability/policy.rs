//! Decides, with no I/O, what a plugin may do: only what it asks for *and* the operator grants.

use super::grant::{Grant, Hosts, Permission};
use crate::interface::Failure;
use crate::text::host_and_port;
use ipnet::IpNet;
use std::net::{IpAddr, SocketAddr};
use std::sync::LazyLock;

/// This machine and its cloud's metadata service. A grant reaches them only if it lies wholly inside one.
static GUARDED: LazyLock<[IpNet; 8]> = LazyLock::new(|| {
    [
        "0.0.0.0/8",
        "127.0.0.0/8",
        "169.254.0.0/16",
        "100.100.100.200/32",
        "::/128",
        "::1/128",
        "fe80::/10",
        "fd00:ec2::254/128",
    ]
    .map(|network| network.parse().expect("a constant"))
});

#[derive(Default)]
pub struct Policy {
    pub plugin: String,
    pub plugin_namespace: String,
    pub asked: Vec<String>,
    pub grants: Vec<Grant>,
    /// The management cluster's API server, which only a grant of that one address reaches.
    pub management: Vec<SocketAddr>,
}

/// Where a connection is to go, as the plugin or the user wrote it.
#[derive(Clone, Copy)]
pub struct Place<'a> {
    pub scheme: &'a str,
    pub host: &'a str,
    pub port: u16,
}

impl Policy {
    pub fn allow(&self, namespace: &str, capability: &str) -> Result<(), Failure> {
        if !self.asked.iter().any(|asked| asked == capability) {
            let message = format!(
                "plugin {} does not ask for the capability {capability}, which is for its author to add",
                self.plugin
            );
            return Err(Failure::lasting("Denied", message));
        }
        // These are checked for each address or image.
        let is_granted = |grant: &Grant| grant.applies_in(namespace) && grant.capability() == capability;
        if matches!(capability, "ssh" | "http" | "jobs") || self.grants.iter().any(is_granted) {
            Ok(())
        } else {
            Err(self.denial(namespace, capability))
        }
    }

    /// For a socket or a shared Secret.
    pub(super) fn allow_shared(&self, namespace: &str, permission: &str) -> Result<(), Failure> {
        let names_it = |grant: &Grant| matches!(&grant.permission, Permission::Shared(name) if name == permission);
        let is_granted = self.grants.iter().any(|grant| names_it(grant) && grant.applies_in(namespace));
        if is_granted { Ok(()) } else { Err(self.denial(namespace, permission)) }
    }

    pub(super) fn allow_image(&self, namespace: &str, image: &str) -> Result<(), Failure> {
        let covers = |granted: &str| match granted.strip_suffix('*') {
            // After a colon, a slash would make the granted name a registry's, and what follows its port.
            Some(stem) => image.strip_prefix(stem).is_some_and(|rest| stem.ends_with('/') || !rest.contains('/')),
            None => image == granted,
        };
        let allows = |grant: &Grant| {
            matches!(&grant.permission, Permission::Image(it) if covers(it)) && grant.applies_in(namespace)
        };
        if self.grants.iter().any(allows) { Ok(()) } else { Err(self.denial(namespace, &format!("job:{image}"))) }
    }

    pub fn shares_secrets(&self) -> bool {
        self.grants.iter().any(|it| matches!(&it.permission, Permission::Shared(name) if !name.starts_with("unix:")))
    }

    /// Whether any address of this name could be allowed. Even a lookup tells the outside something.
    pub(super) fn allow_lookup(&self, namespace: &str, place: Place) -> Result<(), Failure> {
        self.require(namespace, place, place.host, |hosts| {
            matches!(hosts, Hosts::Any | Hosts::Network(_)) || names(hosts, place.host)
        })
    }

    /// The check on the address that is dialled.
    pub(super) fn allow_address(&self, namespace: &str, place: Place, address: IpAddr) -> Result<(), Failure> {
        let address = address.to_canonical();
        let guarded =
            guarded_network(address).or_else(|| self.is_management(address, place.port).then(|| address.into()));
        self.require(namespace, place, &address.to_string(), |hosts| match (hosts, guarded) {
            (Hosts::Network(network), _) => {
                network.contains(&address) && guarded.is_none_or(|guarded| guarded.contains(network))
            }
            (_, Some(_)) => false,
            (Hosts::Any, None) => true,
            (hosts, None) => names(hosts, place.host),
        })
    }

    /// For a connection that a jump host or a proxy makes. Only it knows where a name leads, so a grant must give the name.
    pub(super) fn allow_relayed(&self, namespace: &str, place: Place) -> Result<(), Failure> {
        match place.host.parse() {
            Ok(address) => self.allow_address(namespace, place, address),
            Err(_) => self.require(namespace, place, place.host, |hosts| names(hosts, place.host)),
        }
    }

    /// A workload cluster's address comes from its kubeconfig, and needs a grant only if it is a guarded one.
    pub(super) fn allow_workload(
        &self,
        namespace: &str,
        place: Place,
        address: IpAddr,
        by_plugin: bool,
    ) -> Result<(), Failure> {
        let address = address.to_canonical();
        // A cluster that manages itself must still get its Nodes linked.
        let is_guarded = guarded_network(address).is_some() || by_plugin && self.is_management(address, place.port);
        if is_guarded { self.allow_address(namespace, place, address) } else { Ok(()) }
    }

    fn is_management(&self, address: IpAddr, port: u16) -> bool {
        self.management.iter().any(|server| server.ip().to_canonical() == address && server.port() == port)
    }

    fn require(
        &self,
        namespace: &str,
        place: Place,
        shown: &str,
        covers: impl Fn(&Hosts) -> bool,
    ) -> Result<(), Failure> {
        let allows = |grant: &Grant| match &grant.permission {
            Permission::Network { scheme, hosts, port } => {
                *scheme == place.scheme
                    && port.is_none_or(|port| port == place.port)
                    && grant.applies_in(namespace)
                    && covers(hosts)
            }
            _ => false,
        };
        if self.grants.iter().any(allows) {
            return Ok(());
        }
        Err(self.denial(namespace, &format!("{}://{}", place.scheme, host_and_port(shown, place.port))))
    }

    fn denial(&self, namespace: &str, permission: &str) -> Failure {
        let plugin = &self.plugin;
        let message = format!(
            "plugin {plugin} lacks the grant `{permission} in {namespace}`: add that to `grants` in ConfigMap {plugin}.config"
        );
        Failure::lasting("Denied", message)
    }
}

fn guarded_network(address: IpAddr) -> Option<IpNet> {
    GUARDED.iter().copied().find(|network| network.contains(&address))
}

fn names(hosts: &Hosts, host: &str) -> bool {
    let host = host.trim_end_matches('.').to_ascii_lowercase();
    match hosts {
        Hosts::Name(name) => host == *name,
        Hosts::Domain(domain) => host.ends_with(domain),
        Hosts::Any | Hosts::Network(_) => false,
    }
}

/// The addresses of `place` that `check` allows, or else the first refusal.
pub(super) async fn resolve(
    place: Place<'_>,
    check: impl Fn(IpAddr) -> Result<(), Failure>,
) -> Result<Vec<SocketAddr>, Failure> {
    let unknown = |problem: String| {
        Failure::passing("Unreachable", format!("{} cannot be resolved ({problem}): check the name", place.host))
    };
    let found = tokio::net::lookup_host((place.host, place.port)).await.map_err(|error| unknown(error.to_string()))?;
    let mut refusal = None;
    let allowed: Vec<_> =
        found.filter(|address| check(address.ip()).map_err(|denied| refusal = Some(denied)).is_ok()).collect();
    if allowed.is_empty() { Err(refusal.unwrap_or_else(|| unknown("it has no address".into()))) } else { Ok(allowed) }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::net::Ipv4Addr;

    fn policy(grant: &str) -> Policy {
        let management = vec!["10.0.0.9:22".parse().unwrap()];
        Policy {
            plugin: "p".into(),
            asked: vec!["secret-values".into()],
            grants: vec![grant.parse().unwrap()],
            management,
            ..Policy::default()
        }
    }

    fn ssh(host: &str) -> Place<'_> {
        Place { scheme: "ssh", host, port: 22 }
    }

    #[test]
    fn g6_any_cidr_allows_its_own_addresses_in_either_form_but_for_the_guarded() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..20_000 {
            let start = [random.u32(..), 0x7f00_0000, 0xa9fe_0000, 0x0a00_0009][random.usize(..4)];
            let [base, address] = [(); 2].map(|()| start ^ random.u32(..).unbounded_shr(random.u32(..=32)));
            let (bits, port, namespace) = (random.u32(..=32), random.u16(21..=23), ["a", "b"][random.usize(..2)]);
            let share = |one: u32, other: u32, bits: u32| (one ^ other).leading_zeros() >= bits;
            let guards = [(0, 8), (0x7f00_0000, 8), (0xa9fe_0000, 16), (0x6464_64c8, 32), (0x0a00_0009, 32)];
            let is_guarded = guards.iter().any(|&(guard, size)| share(address, guard, size) && bits < size);
            let expected = share(address, base, bits) && !is_guarded && port == 22 && namespace == "a";

            let (grant, address) = (format!("ssh://{}/{bits} in a", Ipv4Addr::from(base)), Ipv4Addr::from(address));
            let (policy, place) = (policy(&grant), Place { port, ..ssh("name") });
            for form in [IpAddr::V4(address), IpAddr::V6(address.to_ipv6_mapped())] {
                assert_eq!(policy.allow_address(namespace, place, form).is_ok(), expected, "{grant}, {form}, {port}");
                assert!(policy.allow_address(namespace, Place { scheme: "https", ..place }, form).is_err());
            }
        }
    }

    #[test]
    fn g6_any_domain_allows_just_the_names_below_it() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..5000 {
            let mut name =
                |most| Vec::from_iter((0..random.usize(1..=most)).map(|_| ["a", "b", "ab", "a-b"][random.usize(..4)]));
            let (domain, host) = (name(2), name(4));
            let allowed =
                policy(&format!("ssh://*.{}", domain.join("."))).allow_relayed("ns", ssh(&host.join("."))).is_ok();
            assert_eq!(allowed, host.len() > domain.len() && host.ends_with(&domain), "{domain:?}, {host:?}");
        }
    }

    #[test]
    fn g6_the_dialled_address_decides() {
        for (grant, host, address, allowed) in [
            ("ssh://10.0.0.0/8", "10.1.2.3", "10.1.2.3", true),
            ("ssh://10.0.0.0/8", "name", "10.1.2.3", true),
            ("ssh://10.0.0.0/8", "name", "11.1.2.3", false),
            ("ssh://10.0.0.0/8:2222", "10.1.2.3", "10.1.2.3", false),
            ("ssh://10.0.0.0/8:*", "10.1.2.3", "10.1.2.3", true),
            ("https://10.0.0.0/8:22", "10.1.2.3", "10.1.2.3", false),
            ("ssh://10.0.0.0/8 in other", "10.1.2.3", "10.1.2.3", false),
            ("ssh://[fd00::/8]", "fd00::1", "fd00::1", true),
            ("ssh://*.example", "a.Example", "10.1.2.3", true),
            ("ssh://*.example", "aexample", "10.1.2.3", false),
            ("ssh://a.example", "a.example", "127.0.0.1", false),
            ("ssh://*", "name", "10.1.2.3", true),
            ("ssh://*", "name", "169.254.169.254", false),
            ("ssh://*", "name", "0.0.0.0", false),
            ("ssh://*", "name", "::1", false),
            ("ssh://0.0.0.0/0", "name", "127.0.0.1", false),
            ("ssh://[::/0]", "name", "::ffff:127.0.0.1", false),
            ("ssh://[::/0]", "name", "::ffff:10.1.2.3", false),
            ("ssh://127.0.0.0/8", "name", "::ffff:127.0.0.1", true),
            ("ssh://10.0.0.0/8", "name", "10.0.0.9", false),
            ("ssh://10.0.0.9", "name", "10.0.0.9", true),
        ] {
            let verdict = policy(grant).allow_address("ns", ssh(host), address.parse().unwrap());
            assert_eq!(verdict.is_ok(), allowed, "{grant} for {host} at {address}");
        }
    }

    #[test]
    fn g6_a_name_behind_a_jump_host_must_be_granted_by_name() {
        assert!(policy("ssh://*").allow_relayed("ns", ssh("localhost")).is_err());
        assert!(policy("ssh://*").allow_relayed("ns", ssh("127.0.0.1")).is_err());
        assert!(policy("ssh://*.lan").allow_relayed("ns", ssh("a.lan")).is_ok());
    }

    #[test]
    fn g6_no_name_is_looked_up_without_a_grant_that_could_cover_it() {
        assert!(policy("ssh://a.example").allow_lookup("ns", ssh("b.example")).is_err());
        assert!(policy("ssh://10.0.0.0/8").allow_lookup("ns", ssh("b.example")).is_ok());
    }

    #[test]
    fn a_denial_names_a_grant_that_lifts_it() {
        for address in ["fd00::1", "127.0.0.1", "10.0.0.9"] {
            let check = |policy: Policy| policy.allow_address("ns", ssh("name"), address.parse().unwrap());
            let denial = check(policy("secret-values")).unwrap_err();
            assert!(check(policy(denial.message.split('`').nth(1).unwrap())).is_ok());
        }
    }

    #[test]
    fn a_capability_needs_both_the_request_and_the_grant() {
        assert!(policy("secret-values").allow("ns", "secret-values").is_ok());
        assert!(policy("bootstrap-data").allow("ns", "secret-values").is_err());
        assert!(policy("bootstrap-data").allow("ns", "bootstrap-data").is_err());
    }
}
