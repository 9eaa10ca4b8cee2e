//! Answers that only serve to find things.

use crate::xml::{Node, Read};
use crate::{Error, NetworkId, Result, VappId};

/// The API versions that a server offers, as major and minor numbers.
#[derive(Debug)]
pub(crate) struct Versions(pub(crate) Vec<(u32, u32)>);

impl Read for Versions {
    const ROOT: &str = "SupportedVersions";

    fn read(node: Node<'_, '_>) -> Result<Self> {
        // Previews such as `37.0.0-alpha-1652216327` do not parse, and are not wanted.
        let numbers = |info: Node<'_, '_>| {
            let (major, minor) = info.get("Version")?.trim().split_once('.')?;
            Some((major.parse().ok()?, minor.parse().ok()?))
        };
        Ok(Self(node.children("VersionInfo").filter_map(numbers).collect()))
    }
}

#[derive(Debug)]
pub(crate) struct RecordPage {
    pub(crate) records: Vec<Record>,
    pub(crate) has_next: bool,
}

/// One row of a query.
#[derive(Clone, Debug)]
pub(crate) struct Record(Vec<(String, String)>);

impl Record {
    /// Empty when the row lacks the field.
    pub(crate) fn get(&self, field: &str) -> &str {
        self.0.iter().find(|(name, _)| name == field).map_or("", |(_, value)| value)
    }

    pub(crate) fn id<T>(&self, field: &str, parse: fn(&str) -> Option<T>) -> Result<T> {
        parse(self.get(field)).ok_or_else(|| Error::Unreadable(format!("a query result has no valid {field}")))
    }
}

impl Read for RecordPage {
    const ROOT: &str = "QueryResultRecords";

    fn read(node: Node<'_, '_>) -> Result<Self> {
        let rows = node.elements().filter(|row| row.name().ends_with("Record"));
        Ok(Self {
            records: rows
                .map(|row| Record(row.attributes().map(|(name, value)| (name.into(), value.into())).collect()))
                .collect(),
            has_next: node.link("nextPage").is_some(),
        })
    }
}

#[derive(Debug)]
pub(crate) struct Vdc {
    pub(crate) networks: Vec<(String, NetworkId)>,
    /// Names and hrefs.
    pub(crate) storage_profiles: Vec<(String, String)>,
}

impl Read for Vdc {
    const ROOT: &str = "Vdc";

    fn read(node: Node<'_, '_>) -> Result<Self> {
        let network = |node: Node<'_, '_>| Ok((node.text("@name"), node.require("@href", NetworkId::parse)?));
        let profiles = node.children("VdcStorageProfiles/VdcStorageProfile");
        Ok(Self {
            networks: node.children("AvailableNetworks/Network").map(network).collect::<Result<_>>()?,
            storage_profiles: profiles.map(|profile| (profile.text("@name"), profile.text("@href"))).collect(),
        })
    }
}

/// The vApp that a network belongs to.
#[derive(Debug)]
pub(crate) struct NetworkHome(pub(crate) VappId);

impl Read for NetworkHome {
    const ROOT: &str = "VAppNetwork";

    fn read(node: Node<'_, '_>) -> Result<Self> {
        let vapp = node.link("up").and_then(VappId::parse);
        vapp.map(Self).ok_or_else(|| Error::Unreadable("a vApp's network has no link to its vApp".into()))
    }
}
