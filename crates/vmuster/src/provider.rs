//! The providers in this executable, and the names by which engines know them.

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use vmuster_platform::{executable_name, program_name};
use vmuster_plugin::{serve, serve_in_front_of};
use vmuster_provider_azure::Azure;
use vmuster_provider_azurerm::AzureRm;
use vmuster_provider_vcd::Vcd;
use vmuster_provider_vra::{Vra, Vra7, Vra7Legacy};

/// Every provider carries the version of vmuster itself.
pub(crate) const VERSION: &str = env!("CARGO_PKG_VERSION");

pub(crate) const FILE_PREFIX: &str = "terraform-provider-";

pub(crate) const PROVIDERS: &[Provider] = &[
    Provider {
        name: "vcd",
        cloud: "vcd",
        instead_of: None,
        serve: serve::<Vcd>,
        official: Some(Official {
            name: "vcd",
            namespaces: &["vmware", "terraform-providers"],
            major_versions: 3..=4,
            serve_in_front: serve_in_front_of::<Vcd>,
        }),
    },
    Provider {
        name: "vra",
        cloud: "vra8",
        instead_of: None,
        serve: serve::<Vra>,
        official: Some(Official {
            name: "vra",
            namespaces: &["vmware", "terraform-providers"],
            major_versions: 0..=0,
            serve_in_front: serve_in_front_of::<Vra>,
        }),
    },
    Provider {
        name: "vra7",
        cloud: "vra7",
        instead_of: None,
        serve: serve::<Vra7>,
        official: Some(Official {
            name: "vra7",
            namespaces: &["vmware", "terraform-providers"],
            major_versions: 1..=3,
            serve_in_front: serve_in_front_of::<Vra7>,
        }),
    },
    Provider {
        name: "vra7-legacy",
        cloud: "vra7",
        instead_of: Some("vra7"),
        serve: serve::<Vra7Legacy>,
        official: Some(Official {
            name: "vra7",
            namespaces: &["vmware", "terraform-providers"],
            major_versions: 0..=0,
            serve_in_front: serve_in_front_of::<Vra7Legacy>,
        }),
    },
    Provider {
        name: "azurerm",
        cloud: "azure",
        instead_of: None,
        serve: serve::<AzureRm>,
        official: Some(Official {
            name: "azurerm",
            namespaces: &["hashicorp", "opentofu"],
            major_versions: 4..=5,
            serve_in_front: serve_in_front_of::<AzureRm>,
        }),
    },
    Provider { name: "azure", cloud: "azure", instead_of: None, serve: serve::<Azure>, official: None },
];

pub(crate) struct Provider {
    /// The last part of the address, and the usual local name.
    pub(crate) name: &'static str,
    /// The simulator's name for its cloud.
    pub(crate) cloud: &'static str,
    /// The provider whose local name it takes, as their types have the same names.
    pub(crate) instead_of: Option<&'static str>,
    pub(crate) serve: fn() -> ExitCode,
    pub(crate) official: Option<Official>,
}

/// The provider that one of ours stands in for under `vmuster run`.
pub(crate) struct Official {
    pub(crate) name: &'static str,
    /// The usual one first. A fork in another namespace may behave differently.
    pub(crate) namespaces: &'static [&'static str],
    /// Those whose defaults are ours. A schema does not show defaults.
    pub(crate) major_versions: RangeInclusive<u32>,
    pub(crate) serve_in_front: fn(PathBuf) -> ExitCode,
}

impl Official {
    /// The variable that names its executable.
    pub(crate) fn variable(&self) -> String {
        format!("VMUSTER_OFFICIAL_{}", self.name.to_uppercase())
    }

    /// Whether this is the provider at an address, on any host: a company may mirror it on its own.
    pub(crate) fn is_at(&self, source: &str) -> bool {
        let parts: Vec<_> = source.split('/').collect();
        matches!(parts[..], [_, namespace, name] if name == self.name && self.namespaces.contains(&namespace))
    }
}

impl Provider {
    /// The provider that `program`, the first argument of this process, names.
    pub(crate) fn started_as(program: &Path) -> Option<&'static Self> {
        let program = program_name(program)?;
        let suffix = program.strip_prefix(FILE_PREFIX)?;
        let name = suffix.split_once("_v").map_or(suffix, |(name, _)| name);
        PROVIDERS.iter().find(|provider| provider.name == name)
    }

    /// The address for `required_providers`. Its host keeps `init` from asking a public registry.
    pub(crate) fn source(&self) -> String {
        format!("localhost/vmuster/{}", self.name)
    }

    pub(crate) fn file_name(&self) -> String {
        executable_name(&format!("{FILE_PREFIX}{}_v{VERSION}", self.name))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn started_as(program: &str) -> Option<&'static str> {
        Provider::started_as(Path::new(program)).map(|provider| provider.name)
    }

    #[test]
    fn the_file_name_selects_a_provider() {
        assert_eq!(started_as("terraform-provider-vcd"), Some("vcd"));
        assert_eq!(started_as("a/terraform-provider-vcd_v3.14.1"), Some("vcd"));
        assert_eq!(started_as("terraform-provider-vra7-legacy_v0.5.0"), Some("vra7-legacy"));
    }

    #[test]
    fn any_other_name_is_the_command_line() {
        assert_eq!(started_as("vmuster"), None);
        assert_eq!(started_as("terraform-provider-vcd/vmuster"), None);
        assert_eq!(started_as("terraform-provider-vcdx"), None);
        assert_eq!(started_as(""), None);
    }
}
