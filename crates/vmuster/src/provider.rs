//! The providers in this executable, and the names by which engines know them.

use std::path::Path;
use std::process::ExitCode;

/// Every provider carries the version of vmuster itself.
pub(crate) const VERSION: &str = env!("CARGO_PKG_VERSION");

const FILE_PREFIX: &str = "terraform-provider-";

pub(crate) const PROVIDERS: &[Provider] =
    &[Provider { name: "vcd", serve: vmuster_plugin::serve::<vmuster_provider_vcd::Vcd> }];

pub(crate) struct Provider {
    /// The last part of the address, and the usual local name.
    pub(crate) name: &'static str,
    pub(crate) serve: fn() -> ExitCode,
}

impl Provider {
    /// The provider that `program`, the first argument of this process, names.
    pub(crate) fn started_as(program: &Path) -> Option<&'static Self> {
        let suffix = program.file_name()?.to_str()?.strip_prefix(FILE_PREFIX)?;
        let name = suffix.split_once("_v").map_or(suffix, |(name, _)| name);
        PROVIDERS.iter().find(|provider| provider.name == name)
    }

    /// The address for `required_providers`. Its host keeps `init` from asking a public registry.
    pub(crate) fn source(&self) -> String {
        format!("localhost/vmuster/{}", self.name)
    }

    pub(crate) fn file_name(&self) -> String {
        format!("{FILE_PREFIX}{}_v{VERSION}", self.name)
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
    }

    #[test]
    fn any_other_name_is_the_command_line() {
        assert_eq!(started_as("vmuster"), None);
        assert_eq!(started_as("terraform-provider-vcd/vmuster"), None);
        assert_eq!(started_as("terraform-provider-vcdx"), None);
        assert_eq!(started_as(""), None);
    }
}
