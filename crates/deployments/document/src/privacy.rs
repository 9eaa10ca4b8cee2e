//! Which parts of a manifest may be shown.

use std::collections::HashSet;
use std::sync::LazyLock;

/// The keys whose values are harmless.
const PUBLIC_KEYS: &str = "alias as availability_zone availability_zones az azs ca canaries canary_watch_time cpu \
    default deployments disk_size dns ephemeral_disk_size from gateway initial_deploy_az_update_strategy \
    instance_groups instances lifecycle manifest_version max_in_flight name network networks os path persistent_disk \
    persistent_disk_pool persistent_disk_type ram range release reserved resource_pool serial sha1 static static_ips \
    stemcell type update_watch_time version vm_extensions vm_strategy vm_type workers";

/// How likely the values at some place are to be secrets.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Privacy {
    /// Names, counts and addresses.
    Public,
    #[default]
    Unknown,
    /// Anywhere within `cloud_properties`.
    Cloud,
    /// Anywhere within `properties` or `env`.
    Secret,
}

impl Privacy {
    /// That of the value under `key`, in a map that has this privacy.
    pub fn under(self, key: &str) -> Self {
        static PUBLIC: LazyLock<HashSet<&str>> = LazyLock::new(|| PUBLIC_KEYS.split(' ').collect());
        let own = match key {
            "properties" | "env" => Self::Secret,
            "cloud_properties" => Self::Cloud,
            _ if PUBLIC.contains(key) => Self::Public,
            _ => Self::Unknown,
        };
        if self >= Self::Cloud { self.max(own) } else { own }
    }
}
