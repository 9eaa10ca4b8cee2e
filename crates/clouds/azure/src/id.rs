//! The ids of resources. Azure changes their case freely, so they compare without it.

use std::fmt;
use std::hash::{Hash, Hasher};

use serde_json::Value;

use crate::Error;

/// A type of resource. One may refer to those after it, which is also the order in which locks are taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Kind {
    Vm,
    Disk,
    AvailabilitySet,
    Nic,
    PublicIp,
    VirtualNetwork,
    Subnet,
    SecurityGroup,
    SecurityRule,
    Group,
}

pub(crate) const COMPUTE: &str = "Microsoft.Compute";
pub(crate) const NETWORK: &str = "Microsoft.Network";

impl Kind {
    const ALL: [Self; 10] = [
        Self::Vm,
        Self::Disk,
        Self::AvailabilitySet,
        Self::Nic,
        Self::PublicIp,
        Self::VirtualNetwork,
        Self::Subnet,
        Self::SecurityGroup,
        Self::SecurityRule,
        Self::Group,
    ];

    /// The namespace, the collection, the version of the API and what people call it.
    const fn facts(self) -> [&'static str; 4] {
        match self {
            Self::Vm => [COMPUTE, "virtualMachines", "2024-03-01", "virtual machine"],
            Self::Disk => [COMPUTE, "disks", "2023-04-02", "managed disk"],
            Self::AvailabilitySet => [COMPUTE, "availabilitySets", "2024-03-01", "availability set"],
            Self::Nic => [NETWORK, "networkInterfaces", "2025-01-01", "network interface"],
            Self::PublicIp => [NETWORK, "publicIPAddresses", "2025-01-01", "public IP address"],
            Self::VirtualNetwork => [NETWORK, "virtualNetworks", "2025-01-01", "virtual network"],
            Self::Subnet => [NETWORK, "subnets", "2025-01-01", "subnet"],
            Self::SecurityGroup => [NETWORK, "networkSecurityGroups", "2025-01-01", "network security group"],
            Self::SecurityRule => [NETWORK, "securityRules", "2025-01-01", "security rule"],
            Self::Group => ["Microsoft.Resources", "resourceGroups", "2023-07-01", "resource group"],
        }
    }

    pub(crate) const fn namespace(self) -> &'static str {
        self.facts()[0]
    }

    pub(crate) const fn collection(self) -> &'static str {
        self.facts()[1]
    }

    pub const fn api_version(self) -> &'static str {
        self.facts()[2]
    }

    pub const fn noun(self) -> &'static str {
        self.facts()[3]
    }

    /// The kind that holds this one in a list named after its collection.
    const fn parent(self) -> Option<Self> {
        match self {
            Self::Subnet => Some(Self::VirtualNetwork),
            Self::SecurityRule => Some(Self::SecurityGroup),
            _ => None,
        }
    }

    /// The segments of an id, with `None` where a name goes.
    fn pattern(self) -> Vec<Option<&'static str>> {
        let mut pattern = vec![Some("subscriptions"), None, Some("resourceGroups"), None];
        if self != Self::Group {
            pattern.extend([Some("providers"), Some(self.namespace())]);
            pattern.extend(self.parent().into_iter().chain([self]).flat_map(|kind| [Some(kind.collection()), None]));
        }
        pattern
    }

    /// An id with a capitalised word in place of each name.
    pub const fn id_form(self) -> &'static str {
        macro_rules! in_group {
            ($path:literal) => {
                concat!("/subscriptions/SUBSCRIPTION/resourceGroups/GROUP/providers/Microsoft.", $path, "/NAME")
            };
        }
        match self {
            Self::Vm => in_group!("Compute/virtualMachines"),
            Self::Disk => in_group!("Compute/disks"),
            Self::AvailabilitySet => in_group!("Compute/availabilitySets"),
            Self::Nic => in_group!("Network/networkInterfaces"),
            Self::PublicIp => in_group!("Network/publicIPAddresses"),
            Self::VirtualNetwork => in_group!("Network/virtualNetworks"),
            Self::Subnet => in_group!("Network/virtualNetworks/NETWORK/subnets"),
            Self::SecurityGroup => in_group!("Network/networkSecurityGroups"),
            Self::SecurityRule => in_group!("Network/networkSecurityGroups/SECURITY_GROUP/securityRules"),
            Self::Group => "/subscriptions/SUBSCRIPTION/resourceGroups/NAME",
        }
    }
}

/// Where a resource is. It keeps the case of its names, and prints the other segments as the official provider does.
#[derive(Clone, Debug)]
pub struct ResourceId {
    kind: Kind,
    /// The subscription, the group, and then the names in it.
    names: Vec<String>,
}

impl ResourceId {
    /// `names` is the group and then each name in it, such as `["lab", "net", "front"]` for a subnet.
    pub fn new(kind: Kind, subscription: &str, names: &[&str]) -> Result<Self, Error> {
        let names: Vec<String> = [&[subscription], names].concat().into_iter().map(Into::into).collect();
        assert_eq!(names.len(), kind.pattern().iter().filter(|segment| segment.is_none()).count());
        match names.iter().find(|name| !is_name(name)) {
            Some(bad) => Err(Error::invalid(format!("{bad:?} cannot be a name in the id of a {}", kind.noun()))),
            None => Ok(Self { kind, names }),
        }
    }

    pub fn parse(kind: Kind, text: &str) -> Result<Self, Error> {
        let wrong = || format!("{text:?} is not the id of a {}, which has the form {}", kind.noun(), kind.id_form());
        Self::of_kind(kind, text).ok_or_else(|| Error::invalid(wrong()))
    }

    /// An id of any kind that we know.
    pub fn recognise(text: &str) -> Option<Self> {
        Kind::ALL.into_iter().find_map(|kind| Self::of_kind(kind, text))
    }

    /// Each resource that a string anywhere in `value` names, or names something inside of. None is a group.
    pub fn all_in(value: &Value) -> Vec<Self> {
        match value {
            Value::Array(items) => items.iter().flat_map(Self::all_in).collect(),
            Value::Object(fields) => fields.values().flat_map(Self::all_in).collect(),
            Value::String(text) if text.starts_with('/') => {
                let outermost = |id: &str| Self::recognise(&id.split('/').take(9).collect::<Vec<_>>().join("/"));
                text.split('|').filter_map(outermost).filter(|id| id.kind != Kind::Group).collect()
            }
            _ => Vec::new(),
        }
    }

    fn of_kind(kind: Kind, text: &str) -> Option<Self> {
        let mut segments = text.strip_prefix('/')?.split('/');
        let mut names = Vec::new();
        for expected in kind.pattern() {
            match (expected, segments.next()?) {
                (Some(word), segment) if word.eq_ignore_ascii_case(segment) => {}
                (None, name) if is_name(name) => names.push(name.to_owned()),
                _ => return None,
            }
        }
        segments.next().is_none().then_some(Self { kind, names })
    }

    pub fn kind(&self) -> Kind {
        self.kind
    }

    pub fn subscription(&self) -> &str {
        &self.names[0]
    }

    pub fn group_name(&self) -> &str {
        &self.names[1]
    }

    pub fn name(&self) -> &str {
        &self.names[self.names.len() - 1]
    }

    pub fn group(&self) -> Self {
        Self { kind: Kind::Group, names: self.names[..2].to_vec() }
    }

    /// The network of a subnet, or the security group of a rule.
    pub fn parent(&self) -> Option<Self> {
        Some(Self { kind: self.kind.parent()?, names: self.names[..3].to_vec() })
    }

    /// The parent if there is one, or else this. Azure takes one change at a time for each.
    pub fn root(&self) -> Self {
        self.parent().unwrap_or_else(|| self.clone())
    }

    /// The same in every spelling.
    pub fn key(&self) -> String {
        self.to_string().to_lowercase()
    }

    pub(crate) fn segments(&self) -> Vec<&str> {
        let mut names = self.names.iter().map(String::as_str);
        self.kind.pattern().into_iter().filter_map(|word| word.or_else(|| names.next())).collect()
    }
}

fn is_name(text: &str) -> bool {
    !matches!(text, "" | "." | "..") && !text.contains(|c: char| c == '/' || c.is_control())
}

/// Whether two names, or two ids of any kind, are the same to Azure.
pub fn same(a: &str, b: &str) -> bool {
    a.chars().flat_map(char::to_lowercase).eq(b.chars().flat_map(char::to_lowercase))
}

/// A region as Azure stores it: `West Europe` is `westeurope`.
pub fn normal_location(location: &str) -> String {
    location.replace(' ', "").to_lowercase()
}

impl fmt::Display for ResourceId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.segments().iter().try_for_each(|segment| write!(f, "/{segment}"))
    }
}

impl PartialEq for ResourceId {
    fn eq(&self, other: &Self) -> bool {
        self.kind == other.kind && self.names.iter().zip(&other.names).all(|(a, b)| same(a, b))
    }
}

impl Eq for ResourceId {}

impl Hash for ResourceId {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.kind.hash(state);
        self.names.iter().flat_map(|name| name.chars()).flat_map(char::to_lowercase).for_each(|c| c.hash(state));
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    const SUBNET: &str = "/subscriptions/s/resourceGroups/Läb/providers/Microsoft.Network/virtualNetworks/n/subnets/a";

    #[test]
    fn case_is_kept_in_names_and_ignored_in_comparisons() {
        let id = ResourceId::new(Kind::Subnet, "s", &["Läb", "n", "a"]).unwrap();
        assert_eq!(id.to_string(), SUBNET);
        let shouted = ResourceId::recognise(&SUBNET.to_uppercase()).unwrap();
        assert_eq!((shouted.group_name(), shouted.key()), ("LÄB", id.key()));
        assert!(HashSet::from([id.root()]).contains(&shouted.parent().unwrap()));
        assert_ne!(id, id.root());
    }

    #[test]
    fn every_kind_reads_its_own_form_and_no_other() {
        for kind in Kind::ALL {
            assert_eq!(ResourceId::recognise(kind.id_form()).unwrap().kind(), kind);
            assert!(ResourceId::parse(kind, &format!("{}/more", kind.id_form())).is_err());
        }
    }

    #[test]
    fn a_name_cannot_leave_its_segment() {
        for name in ["", ".", "..", "a/b", "a\n"] {
            assert!(ResourceId::new(Kind::Nic, "s", &["g", name]).is_err(), "{name:?}");
        }
    }
}
