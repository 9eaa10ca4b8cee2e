//! The types of resource, and their ids.

use std::fmt;

use super::http::{Error, Result};

pub(super) const SUBSCRIPTION: &str = "00000000-0000-4000-8000-000000000001";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Kind {
    Group,
    Network,
    Subnet,
    SecurityGroup,
    Rule,
    PublicIp,
    Nic,
    AvailabilitySet,
    Disk,
    Vm,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Service {
    Resources,
    Network,
    Compute,
}

impl Service {
    pub(super) fn namespace(self) -> &'static str {
        match self {
            Self::Resources => "Microsoft.Resources",
            Self::Network => "Microsoft.Network",
            Self::Compute => "Microsoft.Compute",
        }
    }
}

impl Kind {
    /// The types that lie directly in a group.
    pub(super) const IN_GROUPS: [Self; 7] =
        [Self::Network, Self::SecurityGroup, Self::PublicIp, Self::Nic, Self::AvailabilitySet, Self::Disk, Self::Vm];

    pub(super) fn find(namespace: &str, collection: &str) -> Option<Self> {
        Self::IN_GROUPS.into_iter().find(|kind| {
            kind.service().namespace().eq_ignore_ascii_case(namespace)
                && kind.collection().eq_ignore_ascii_case(collection)
        })
    }

    pub(super) fn service(self) -> Service {
        match self {
            Self::Group => Service::Resources,
            Self::AvailabilitySet | Self::Disk | Self::Vm => Service::Compute,
            Self::Network | Self::Subnet | Self::SecurityGroup | Self::Rule | Self::PublicIp | Self::Nic => {
                Service::Network
            }
        }
    }

    pub(super) fn collection(self) -> &'static str {
        match self {
            Self::Group => "resourceGroups",
            Self::Network => "virtualNetworks",
            Self::Subnet => "subnets",
            Self::SecurityGroup => "networkSecurityGroups",
            Self::Rule => "securityRules",
            Self::PublicIp => "publicIPAddresses",
            Self::Nic => "networkInterfaces",
            Self::AvailabilitySet => "availabilitySets",
            Self::Disk => "disks",
            Self::Vm => "virtualMachines",
        }
    }

    pub(super) fn parent(self) -> Option<Self> {
        match self {
            Self::Subnet => Some(Self::Network),
            Self::Rule => Some(Self::SecurityGroup),
            _ => None,
        }
    }

    pub(super) fn child(self) -> Option<Self> {
        [Self::Subnet, Self::Rule].into_iter().find(|child| child.parent() == Some(self))
    }

    /// Such as `Microsoft.Network/virtualNetworks/subnets`.
    pub(super) fn type_name(self) -> String {
        let above = self.parent().map_or_else(|| self.service().namespace().to_owned(), Self::type_name);
        format!("{above}/{}", self.collection())
    }

    /// Releases whose documents the simulator's are true to.
    pub(super) fn api_versions(self) -> &'static [&'static str] {
        match (self, self.service()) {
            (Self::Disk, _) => &["2023-04-02", "2023-10-02", "2024-03-02", "2025-01-02"],
            (_, Service::Compute) => &["2023-09-01", "2024-03-01", "2024-07-01", "2024-11-01", "2025-04-01"],
            (_, Service::Network) => &[
                "2023-09-01",
                "2023-11-01",
                "2024-01-01",
                "2024-03-01",
                "2024-05-01",
                "2024-07-01",
                "2024-10-01",
                "2025-01-01",
                "2025-03-01",
                "2025-05-01",
            ],
            (_, Service::Resources) => &[
                "2020-06-01",
                "2021-04-01",
                "2022-09-01",
                "2022-12-01",
                "2023-07-01",
                "2024-03-01",
                "2024-07-01",
                "2024-11-01",
                "2025-04-01",
            ],
        }
    }
}

/// An id in lower case, as ids are compared.
pub(super) type Key = String;

/// Where a resource is, or would be. The names keep their case.
#[derive(Clone, Debug)]
pub(super) struct Id {
    pub kind: Kind,
    pub group: String,
    /// The name of the network or security group that it is part of.
    pub parent: Option<String>,
    pub name: String,
}

impl Id {
    pub(super) fn of_group(name: &str) -> Self {
        Self { kind: Kind::Group, group: name.into(), parent: None, name: name.into() }
    }

    /// Another resource of the same group.
    pub(super) fn beside(&self, kind: Kind, name: &str) -> Self {
        Self { kind, group: self.group.clone(), parent: None, name: name.into() }
    }

    pub(super) fn child(&self, name: &str) -> Self {
        let kind = self.kind.child().expect("only networks and security groups are asked");
        Self { parent: Some(self.name.clone()), ..self.beside(kind, name) }
    }

    /// Its parent, or itself if it has none.
    pub(super) fn root(&self) -> Self {
        self.kind
            .parent()
            .zip(self.parent.as_ref())
            .map_or_else(|| self.clone(), |(kind, name)| self.beside(kind, name))
    }

    pub(super) fn key(&self) -> Key {
        self.to_string().to_lowercase()
    }

    /// Takes the longest id from the start of a path within the subscription, and returns the rest too.
    pub(super) fn split<'a>(path: &'a [&'a str]) -> Option<(Self, &'a [&'a str])> {
        let is = str::eq_ignore_ascii_case;
        let [groups, group, rest @ ..] = path else { return None };
        let group = is(groups, "resourceGroups").then(|| Self::of_group(group))?;
        let [providers, namespace, collection, name, below @ ..] = rest else { return Some((group, rest)) };
        let Some(kind) = Kind::find(namespace, collection).filter(|_| is(providers, "providers")) else {
            return Some((group, rest));
        };
        let id = group.beside(kind, name);
        match (below, kind.child()) {
            ([children, name, rest @ ..], Some(child)) if is(children, child.collection()) => {
                Some((id.child(name), rest))
            }
            _ => Some((id, below)),
        }
    }

    /// `None` unless it names a resource of the subscription.
    pub(super) fn parse(text: &str) -> Option<Self> {
        let path: Vec<_> = text.split('/').collect();
        let ["", subscriptions, SUBSCRIPTION, path @ ..] = &path[..] else { return None };
        let (id, rest) = Self::split(path)?;
        (subscriptions.eq_ignore_ascii_case("subscriptions") && rest.is_empty() && !path.contains(&"")).then_some(id)
    }

    pub(super) fn check_name(&self) -> Result {
        let name = &self.name;
        let word = |c: char| c.is_ascii_alphanumeric() || c == '_';
        let plain = name.chars().all(|c| word(c) || "-.".contains(c));
        let (lengths, spelt_well) = match self.kind {
            Kind::Group => {
                (1..=90, name.chars().all(|c| c.is_alphanumeric() || "_-.()".contains(c)) && !name.ends_with('.'))
            }
            Kind::Vm => (1..=64, plain && !name.starts_with('_') && !name.ends_with(['.', '-'])),
            kind => (
                if kind == Kind::Network { 2..=64 } else { 1..=80 },
                plain && name.starts_with(|c: char| c.is_ascii_alphanumeric()) && name.ends_with(word),
            ),
        };
        if spelt_well && lengths.contains(&name.chars().count()) {
            return Ok(());
        }
        let code = if self.kind == Kind::Group { "InvalidResourceGroup" } else { "InvalidResourceName" };
        Err(Error::bad(code, format!("The name '{name}' is not valid for the type {}.", self.kind.type_name())))
    }
}

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "/subscriptions/{SUBSCRIPTION}/resourceGroups/{}", self.group)?;
        if self.kind == Kind::Group {
            return Ok(());
        }
        write!(f, "/providers/{}", self.kind.service().namespace())?;
        if let Some((kind, name)) = self.kind.parent().zip(self.parent.as_ref()) {
            write!(f, "/{}/{name}", kind.collection())?;
        }
        write!(f, "/{}/{}", self.kind.collection(), self.name)
    }
}

/// The type that an id of any service names, such as `Microsoft.Network/routeTables`.
pub(super) fn type_in(id: &str) -> Option<String> {
    let path: Vec<_> = id.strip_prefix('/')?.split('/').collect();
    let [subscriptions, _, groups, _, providers, namespace, rest @ ..] = &path[..] else { return None };
    let mut fixed =
        [subscriptions, groups, providers].into_iter().zip(["subscriptions", "resourceGroups", "providers"]);
    let is_whole = !rest.is_empty() && rest.len() % 2 == 0 && !path.contains(&"");
    (is_whole && fixed.all(|(given, word)| given.eq_ignore_ascii_case(word)))
        .then(|| rest.iter().step_by(2).fold((*namespace).to_owned(), |above, part| above + "/" + part))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn whatever_parses_is_the_id_that_it_spells() {
        let whole = Id::of_group("lab").beside(Kind::Network, "net").child("a").to_string();
        let (mut dice, mut parsed) = (fastrand::Rng::with_seed(1), 0);
        for _ in 0..5000 {
            let mut parts: Vec<_> = whole.split('/').map(str::to_owned).collect();
            parts.truncate(dice.usize(3..20));
            let place = dice.usize(..parts.len());
            match dice.u8(..4) {
                0 => parts[place] = parts[place].to_uppercase(),
                1 => parts[place] = dice.choice(["", "..", "é", "disks", "subnets", "a/b"]).unwrap().into(),
                2 => parts.insert(place, parts[place].clone()),
                _ => drop(parts.remove(place)),
            }
            let text = parts.join("/");
            if let Some(id) = Id::parse(&text) {
                assert_eq!(id.key(), text.to_lowercase());
                let kind = Some(id.kind.type_name().to_lowercase()).filter(|_| id.kind != Kind::Group);
                assert_eq!(type_in(&text).map(|found| found.to_lowercase()), kind, "{text}");
                parsed += 1;
            }
        }
        assert!(parsed > 500, "only {parsed} parsed");
    }
}
