//! The official providers that `init` chose and installed.

use std::collections::BTreeSet;
use std::fmt;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::Result;
use fs_err as fs;

use super::Engine;
use super::launch::Variables;
use super::tokens::{Block, blocks};
use crate::install::platform;
use crate::provider::{FILE_PREFIX, Official, PROVIDERS};

/// A root module's `.terraform.lock.hcl`, which may not exist.
pub(crate) struct LockFile {
    path: PathBuf,
    text: String,
    /// Each provider's address and version.
    entries: Vec<(String, String)>,
}

impl LockFile {
    pub(crate) fn read(folder: &Path) -> Result<Self> {
        let path = folder.join(".terraform.lock.hcl");
        let text = match fs::read_to_string(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => String::new(),
            outcome => outcome?,
        };
        let entry = |block: &Block| match &block.labels[..] {
            [kind, source] if kind == "provider" => Some((source.to_lowercase(), block.value("version")?.to_owned())),
            _ => None,
        };
        Ok(Self { entries: blocks(&text).iter().filter_map(entry).collect(), path, text })
    }

    pub(super) fn sources(&self) -> impl Iterator<Item = &str> {
        self.entries.iter().map(|(source, _)| source.as_str())
    }

    /// Those, and the usual address of each type that a variable names and that is not locked.
    pub(super) fn sources_with_named_ones(&self, engine: Option<Engine>, variables: Variables) -> BTreeSet<String> {
        let is_locked = |official: &Official| self.sources().any(|source| official.is_at(source));
        let named =
            officials().filter(|it| variables(&it.variable()).is_some_and(|it| !it.is_empty()) && !is_locked(it));
        let engines = engine.map_or(Engine::ALL.to_vec(), |engine| vec![engine]);
        let hosts = engines.iter().map(|engine| match engine {
            Engine::OpenTofu => "registry.opentofu.org",
            Engine::Terraform => "registry.terraform.io",
        });
        let usual =
            named.flat_map(|it| hosts.clone().map(move |host| format!("{host}/{}/{}", it.namespaces[0], it.name)));
        self.sources().map(str::to_owned).chain(usual).collect()
    }

    /// Puts the file back as it was read, if it had one of these providers and no longer has.
    pub(super) fn restore_if_it_lost(&self, sources: &[String]) -> Result<()> {
        let now = Self::read(self.path.parent().expect("a folder holds the file"))?;
        if sources.iter().any(|source| self.version(source).is_some() && now.version(source).is_none()) {
            fs::write(&self.path, &self.text)?;
        }
        Ok(())
    }

    /// The provider's file among those that `init` installed in the engine's `data` folder.
    pub(crate) fn executable(&self, source: &str, data: &Path) -> Option<PathBuf> {
        let package = data.join("providers").join(source).join(self.version(source)?).join(platform());
        executable_in(&package, source.rsplit('/').next()?)
    }

    /// As [`Installed::stand_in`], for the version that is locked.
    pub(crate) fn stand_in(&self, source: &str) -> Option<&'static Official> {
        stand_in_at(source, self.version(source))
    }

    fn version(&self, source: &str) -> Option<&str> {
        self.entries.iter().find(|(known, _)| known == source).map(|(_, version)| version.as_str())
    }
}

/// An official provider's executable.
pub(super) struct Installed {
    source: String,
    pub(super) path: PathBuf,
    version: Option<String>,
}

impl Installed {
    /// `None` if `source` is not one that we replace, or is not there. A variable comes first, then the folder of the
    /// user's own `dev_overrides`, then what `init` installed for the root module in `folder`.
    pub(super) fn find(
        source: &str,
        folder: &Path,
        lock: &LockFile,
        own_override: Option<&Path>,
        variables: Variables,
    ) -> Option<Self> {
        let official = officials().find(|official| official.is_at(source))?;
        let version = lock.version(source);
        let path = match (variables(&official.variable()).filter(|path| !path.is_empty()), own_override) {
            (Some(path), _) => path.into(),
            (None, Some(package)) => executable_in(package, official.name)?,
            (None, None) => lock.executable(source, &data_folder(folder, variables))?,
        };
        Some(Self { source: source.into(), path: std::path::absolute(path).ok()?, version: version.map(Into::into) })
    }

    /// The provider of ours that behaves as this version does. One of no known version is taken to be recent.
    pub(super) fn stand_in(&self) -> Option<&'static Official> {
        stand_in_at(&self.source, self.version.as_deref())
    }
}

fn stand_in_at(source: &str, version: Option<&str>) -> Option<&'static Official> {
    let major = version.and_then(|version| version.split('.').next()?.parse().ok());
    officials().find(|it| it.is_at(source) && major.is_none_or(|major| it.major_versions.contains(&major)))
}

impl fmt::Display for Installed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", short_name(&self.source))?;
        self.version.iter().try_for_each(|version| write!(f, " {version}"))
    }
}

/// An address without its host.
pub(super) fn short_name(source: &str) -> &str {
    source.split_once('/').map_or(source, |(_, rest)| rest)
}

fn officials() -> impl Iterator<Item = &'static Official> {
    PROVIDERS.iter().filter_map(|provider| provider.official.as_ref())
}

/// Where the engine keeps what `init` made for the root module in `folder`.
pub(crate) fn data_folder(folder: &Path, variables: Variables) -> PathBuf {
    folder.join(variables("TF_DATA_DIR").filter(|path| !path.is_empty()).unwrap_or(".terraform".into()))
}

/// The file that an engine would start in a package.
fn executable_in(package: &Path, name: &str) -> Option<PathBuf> {
    let is_provider = |path: &PathBuf| {
        let rest = path.file_name().and_then(|file| file.to_str()?.strip_prefix(FILE_PREFIX)?.strip_prefix(name));
        path.is_file() && rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(['_', '.']))
    };
    fs::read_dir(package).ok()?.filter_map(|entry| Some(entry.ok()?.path())).filter(is_provider).min()
}

#[cfg(test)]
mod tests {
    use super::*;

    const VCD: &str = "registry.example.com/vmware/vcd";

    fn root_module(source: &str, version: &str) -> (tempfile::TempDir, PathBuf) {
        let folder = tempfile::tempdir().unwrap();
        let lock =
            format!("# provider \"a/b/c\" {{\r\nprovider \"{source}\" {{\r\n  version = \"{version}\"\r\n}}\r\n");
        fs::write(folder.path().join(".terraform.lock.hcl"), lock).unwrap();
        let package = folder.path().join(".terraform/providers").join(source).join(version).join(platform());
        let executable = package.join(format!("{FILE_PREFIX}{}_v{version}_x5", source.rsplit('/').next().unwrap()));
        fs::create_dir_all(&package).unwrap();
        for file in [&executable, &package.join("LICENSE")] {
            fs::write(file, "").unwrap();
        }
        (folder, executable)
    }

    fn find(source: &str, folder: &Path, variables: Variables) -> Option<Installed> {
        Installed::find(source, folder, &LockFile::read(folder).unwrap(), None, variables)
    }

    #[test]
    fn the_locked_copy_is_found_unless_a_variable_names_another() {
        let (folder, executable) = root_module(VCD, "3.8.2");
        let installed = find(VCD, folder.path(), &|_| None).unwrap();
        assert_eq!((installed.to_string(), installed.path), ("vmware/vcd 3.8.2".into(), executable));
        let named = |name: &str| (name == "VMUSTER_OFFICIAL_VCD").then(|| "/opt/vcd".into());
        assert_eq!(find(VCD, folder.path(), &named).unwrap().path, Path::new("/opt/vcd"));
    }

    #[test]
    fn a_fork_or_an_unknown_major_version_has_no_stand_in() {
        let fork = "registry.example.com/someone/vcd";
        assert!(find(fork, root_module(fork, "3.14.1").0.path(), &|_| None).is_none());
        assert!(find(VCD, root_module(VCD, "2.9.0").0.path(), &|_| None).unwrap().stand_in().is_none());
    }

    #[test]
    fn a_lock_file_is_restored_only_if_it_lost_an_overridden_provider() {
        let (folder, _) = root_module(VCD, "3.14.1");
        let lock = LockFile::read(folder.path()).unwrap();
        for (after, is_restored) in [(lock.text.replace("3.14.1", "3.14.2"), false), (String::new(), true)] {
            fs::write(&lock.path, after).unwrap();
            lock.restore_if_it_lost(&[VCD.into()]).unwrap();
            assert_eq!(fs::read_to_string(&lock.path).unwrap() == lock.text, is_restored);
        }
    }
}
