//! A persistent disk.

use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::Properties;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Disk {
    /// Chosen before the cloud is asked, so that the disk can be found if the answer is lost.
    pub token: Uuid,
    /// `None` is an intent: the cloud may or may not have made it.
    pub cid: Option<String>,
    /// Its name in `persistent_disks`. `None` for a group's one disk.
    pub name: Option<String>,
    pub size_mib: u64,
    pub cloud_properties: Properties,
    pub role: DiskRole,
    /// To the instance's `vm`.
    pub attachment: Attachment,
    pub filesystem: Filesystem,
}

impl Disk {
    /// Whether it holds the data of the disk that a group lists.
    pub(crate) fn holds(&self, listed: &vmuster_manifest::Disk) -> bool {
        self.role == DiskRole::Active && self.cid.is_some() && self.name == listed.name
    }

    pub(crate) fn is_like(&self, listed: &vmuster_manifest::Disk) -> bool {
        self.name == listed.name
            && self.size_mib == listed.size_mib
            && *self.cloud_properties == *listed.cloud_properties.values
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum DiskRole {
    /// It holds the data of its name. An instance has at most one for each name.
    #[default]
    Active,
    /// The data is to be copied onto it. It may hold part of an earlier try.
    Incoming,
    /// Its data was copied to the active disk, and it is about to be orphaned.
    Replaced,
}

/// Ordered by how much has to be undone to free the disk.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Attachment {
    #[default]
    Detached,
    MaybeAttached,
    Attached,
    MaybeMounted,
    Mounted,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Filesystem {
    /// We made the disk and never formatted it. No other disk may be formatted.
    Blank,
    /// It has one, or came from elsewhere.
    #[default]
    Present,
    /// The disk has grown since, and its file system has yet to.
    Outgrown,
}
