//! Decides who plays each provider, and is this executable when it plays one as an understudy.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, bail};
use fs_err as fs;
use serde::Deserialize;
use serde_json::value::RawValue;
use vmuster_understudy::Understudy;

use super::mirror::DATA;
use crate::provider::{FILE_PREFIX, PROVIDERS, Provider};
use crate::run::{self, LockFile, StandIn};

const FILE_SUFFIX: &str = "_understudy";
/// Beside an understudy: the schemas that it serves, and a link to the provider that computes its functions.
const SCHEMAS: &str = "schemas.json";
const FUNCTIONS: &str = "functions";
/// In the folder above: a line for each instance that any understudy answered.
const UNTIMED: &str = "untimed";

/// Providers that run as they are, each unless the configuration has one of the types with which it does touch something.
const HARMLESS: [(&str, &[&str]); 6] = [
    ("cloudinit", &[]),
    ("null", &[]),
    ("random", &[]),
    ("template", &["template_dir"]),
    ("time", &[]),
    ("tls", &["tls_certificate"]),
];

/// Whose functions the provider itself computes, unconfigured. Engines ask that functions reach nothing, and these comply.
const PURE_FUNCTIONS: [&str; 3] = ["hashicorp", "opentofu", "vmware"];

/// The output of `providers schema -json`.
#[derive(Deserialize)]
pub(super) struct Schemas {
    #[serde(default)]
    provider_schemas: BTreeMap<String, Box<RawValue>>,
}

pub(super) struct Cast {
    folder: PathBuf,
    /// The cloud to simulate.
    pub(super) cloud: &'static str,
    /// The engine's CLI configuration.
    pub(super) config: PathBuf,
    /// Whether `vmuster run` would stand in for a provider, and for which ones it would not.
    pub(super) stands_in: bool,
    pub(super) others: Vec<String>,
}

/// A provider whose types we can time.
struct Lead<'a> {
    source: &'a str,
    cloud: &'static str,
    /// The name of our executable, if the configuration names our own provider.
    own_file: Option<String>,
}

impl Cast {
    /// One provider is timed: that of `cloud`, or else the first.
    pub(super) fn new(
        schemas: &Schemas,
        root: &Path,
        types: &BTreeSet<String>,
        cloud: Option<&str>,
        folder: PathBuf,
    ) -> Result<Self> {
        let sources = || schemas.provider_schemas.keys().filter(|source| !source.starts_with("terraform.io/builtin/"));
        let lock = LockFile::read(root)?;
        let leads: Vec<_> = sources().filter_map(|source| Lead::at(source, &lock)).collect();
        let Some(lead) = leads.iter().find(|lead| cloud.is_none_or(|cloud| cloud == lead.cloud)) else {
            let cloud = cloud.unwrap_or("any cloud that vmuster simulates");
            bail!("this configuration has no provider for {cloud}, in a major version that vmuster stands in for");
        };

        fs::create_dir(&folder)?;
        let mut overrides = Vec::new();
        for source in sources().filter(|source| !is_harmless(source, types)) {
            let mut place = folder.join(overrides.len().to_string());
            let understudy = || format!("{FILE_PREFIX}{}{FILE_SUFFIX}", source.rsplit('/').next().unwrap_or_default());
            let own_file = lead.own_file.clone().filter(|_| source == lead.source);
            fs::create_dir(&place)?;
            fs::write(place.join(SCHEMAS), schemas.provider_schemas[source].get())?;
            let is_pure = source.split('/').nth(1).is_some_and(|namespace| PURE_FUNCTIONS.contains(&namespace));
            if let Some(real) = lock.executable(source, &root.join(DATA)).filter(|_| is_pure) {
                vmuster_platform::link(&real, &place.join(FUNCTIONS))?;
            }
            vmuster_platform::link_own_executable(&place, &own_file.unwrap_or_else(understudy))?;
            if source == lead.source && lead.own_file.is_none() {
                let official = std::mem::replace(&mut place, folder.join("front"));
                StandIn::lay_out(&place, source, Some(&official))?;
            }
            overrides.push((source.clone(), place));
        }
        let config = folder.join("config.tfrc");
        fs::write(&config, run::CliConfig::default().with_overrides(&overrides))?;

        let others = sources().filter(|source| leads.iter().all(|lead| lead.source != *source)).cloned().collect();
        Ok(Self { folder, cloud: lead.cloud, config, stands_in: leads.iter().any(|it| it.own_file.is_none()), others })
    }

    /// How many instances of each type the understudies answered.
    pub(super) fn untimed(&self) -> BTreeMap<String, usize> {
        let mut counts = BTreeMap::new();
        for name in fs::read_to_string(self.folder.join(UNTIMED)).unwrap_or_default().lines() {
            *counts.entry(name.into()).or_default() += 1;
        }
        counts
    }
}

impl<'a> Lead<'a> {
    fn at(source: &'a str, lock: &LockFile) -> Option<Self> {
        let own = PROVIDERS.iter().find(|provider| provider.source() == source);
        let name = lock.stand_in(source).map(|official| official.name);
        let provider = own.or(PROVIDERS.iter().find(|provider| Some(provider.name) == name))?;
        Some(Self { source, cloud: provider.cloud, own_file: own.map(Provider::file_name) })
    }
}

/// Only the public registries vouch for what a name is.
fn is_harmless(source: &str, types: &BTreeSet<String>) -> bool {
    let parts: Vec<_> = source.split('/').collect();
    let ["registry.terraform.io" | "registry.opentofu.org", "hashicorp" | "opentofu", name] = parts[..] else {
        return false;
    };
    HARMLESS.iter().any(|(known, unless)| *known == name && !unless.iter().any(|it| types.contains(*it)))
}

/// Serves as the understudy that `program`, the first argument of this process, names, if it names one.
pub(crate) fn serve_understudy(program: &Path) -> Option<Result<ExitCode>> {
    vmuster_platform::program_name(program)?.strip_prefix(FILE_PREFIX)?.strip_suffix(FILE_SUFFIX)?;
    let serve = || {
        let place = fs::canonicalize(program.with_file_name("."))?;
        let schemas = serde_json::from_slice(&fs::read(place.join(SCHEMAS))?).context("cannot read the schemas")?;
        let log = std::fs::File::options().create(true).append(true).open(place.with_file_name(UNTIMED))?;
        let understudy =
            Understudy::new(schemas, move |name: &str| _ = (&log).write_all(format!("{name}\n").as_bytes()));
        let functions = fs::read_link(place.join(FUNCTIONS)).ok();
        Ok(vmuster_plugin::serve_encoded(functions, move |method, request| understudy.answer(method, request)))
    };
    Some(serve())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_known_provider_that_touches_nothing_runs_as_it_is() {
        let types = BTreeSet::from(["tls_certificate".to_owned()]);
        assert!(is_harmless("registry.opentofu.org/hashicorp/random", &types));
        assert!(is_harmless("registry.terraform.io/hashicorp/tls", &BTreeSet::new()));
        for source in ["hashicorp/tls", "hashicorp/local", "hashicorp/external", "someone/random"] {
            assert!(!is_harmless(&format!("registry.terraform.io/{source}"), &types), "{source}");
        }
        assert!(!is_harmless("example.com/hashicorp/random", &types));
    }
}
