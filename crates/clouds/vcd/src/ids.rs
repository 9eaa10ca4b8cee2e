//! Entity ids. The API spells one id as a URN and as several hrefs; all of them hold the same UUID.

use std::fmt;

use uuid::Uuid;

/// The last UUID in a URN or href.
fn uuid_in(text: &str) -> Option<Uuid> {
    text.rsplit(['/', ':']).find_map(|part| Uuid::try_parse(part.get(part.len().checked_sub(36)?..)?).ok())
}

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident = $kind:literal at $path:literal;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $name(Uuid);

        impl $name {
            /// Reads a URN, an href or a bare UUID.
            pub fn parse(text: &str) -> Option<Self> {
                uuid_in(text).map(Self)
            }

            /// The entity's path under `/api`. Requests are built from it, never from a link that a server sent.
            pub fn path(self) -> String {
                format!(concat!($path, "{}"), self.0)
            }
        }

        /// The URN.
        impl fmt::Display for $name {
            fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(formatter, concat!("urn:vcloud:", $kind, ":{}"), self.0)
            }
        }
    )*};
}

ids! {
    VdcId = "vdc" at "vdc/";
    VappId = "vapp" at "vApp/vapp-";
    VmId = "vm" at "vApp/vm-";
    /// A network of a vApp or of a VDC.
    NetworkId = "network" at "network/";
    TemplateId = "vapptemplate" at "vAppTemplate/vappTemplate-";
    DiskId = "disk" at "disk/";
    MediaId = "media" at "media/";
    TaskId = "task" at "task/";
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_gives_the_same_id() {
        let uuid = "793f1fbb-d47b-4d27-af87-d88449f69297";
        let urn = format!("urn:vcloud:network:{uuid}");
        for text in [uuid, &urn, &format!("https://h:443/api/admin/network/{uuid}/action/reset"), &format!("/x-{uuid}")]
        {
            assert_eq!(NetworkId::parse(text).unwrap().to_string(), urn);
        }
        assert_eq!(NetworkId::parse("../../éééééééééééééééééééx"), None);
    }
}
