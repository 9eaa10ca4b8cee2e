//! The temporary copy of a configuration.
//!
//! The whole file system is mirrored under a private root, so that `../modules/x` and `file("../key")` work with no
//! large copy. A folder on the way to a module is a real one whose entries are links to the user's. Whatever an engine
//! writes, and every configuration file, is a file of our own.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use fs_err as fs;
use serde_json::Value;

use super::disarm::{Findings, disarm};
use super::outline::Syntax;

pub(super) const DATA: &str = ".terraform";
const MANIFEST: &str = ".terraform/modules/modules.json";
const LOCK_FILE: &str = ".terraform.lock.hcl";

pub(super) struct Mirror {
    /// Stands for `/`.
    top: PathBuf,
    /// The user's root module, and its copy.
    pub(super) original: PathBuf,
    pub(super) root: PathBuf,
    disarmed: BTreeSet<PathBuf>,
    pub(super) findings: Findings,
}

impl Mirror {
    /// Copies and disarms the root module. `top` must not exist, and neither path may pass through a link.
    pub(super) fn new(original: PathBuf, top: PathBuf) -> Result<Self> {
        let mut mirror =
            Self { top, original, root: PathBuf::new(), disarmed: [].into(), findings: Findings::default() };
        mirror.root = mirror.materialise(&mirror.original)?;
        for entry in fs::read_dir(&mirror.root)? {
            let entry = entry?;
            if belongs_to_engine(&entry.file_name().to_string_lossy()) {
                fs::remove_file(entry.path())?;
            }
        }
        let modules = Path::new(MANIFEST).parent().expect("a folder holds it");
        link_entries(&mirror.original.join(modules), &mirror.root.join(modules))?;
        for name in [LOCK_FILE, MANIFEST].into_iter().filter(|name| mirror.original.join(name).exists()) {
            replace(&mirror.root.join(name), &fs::read(mirror.original.join(name))?)?;
        }
        mirror.disarm(mirror.root.clone())?;
        Ok(mirror)
    }

    /// After `init`: disarms each module that the engine will load, and has it load that copy.
    pub(super) fn disarm_modules(&mut self) -> Result<()> {
        let path = self.root.join(MANIFEST);
        if !path.exists() {
            return Ok(());
        }
        let unreadable = || format!("cannot read the engine's list of modules, {MANIFEST}");
        let mut manifest: Value = serde_json::from_slice(&fs::read(&path)?).with_context(unreadable)?;
        let modules = manifest["Modules"].as_array_mut().with_context(unreadable)?;
        for module in modules.iter_mut().filter(|module| module["Key"] != "") {
            let folder = self.root.join(module["Dir"].as_str().with_context(unreadable)?);
            // A module that is no longer called stays in the list.
            let Ok(real) = fs::canonicalize(folder) else { continue };
            let copy = if real.starts_with(&self.top) { real } else { self.materialise(&real)? };
            module["Dir"] = relative(&self.root, &copy).to_str().context("a module's path is not UTF-8")?.into();
            self.disarm(copy)?;
        }
        replace(&path, manifest.to_string().as_bytes())
    }

    /// Makes real folders all the way to the mirror image of `real`, and returns that.
    fn materialise(&self, real: &Path) -> Result<PathBuf> {
        let image = |real: &Path| self.top.join(real.components().skip(1).collect::<PathBuf>());
        let mut ancestors: Vec<_> = real.ancestors().collect();
        while let Some(folder) = ancestors.pop() {
            let copy = image(folder);
            if copy.is_symlink() {
                fs::remove_file(&copy)?;
            }
            if !copy.exists() {
                link_entries(folder, &copy)?;
            }
        }
        Ok(image(real))
    }

    fn disarm(&mut self, folder: PathBuf) -> Result<()> {
        if self.disarmed.contains(&folder) {
            return Ok(());
        }
        let mut files = fs::read_dir(&folder)?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
        files.sort();
        for path in files.iter().filter(|path| !path.is_dir()) {
            if let Some(syntax) = Syntax::of_file(&path.file_name().unwrap_or_default().to_string_lossy()) {
                let name = relative(&self.root, path).display().to_string();
                let bytes = std::fs::read(path).with_context(|| format!("cannot read {name}"))?;
                replace(path, disarm(&name, &String::from_utf8_lossy(&bytes), syntax, &mut self.findings)?.as_bytes())?;
            }
        }
        self.disarmed.insert(folder);
        Ok(())
    }
}

/// Whether an engine may write, or read state from, this entry of a root module.
fn belongs_to_engine(name: &str) -> bool {
    let name = name.to_lowercase();
    [DATA, LOCK_FILE, "crash.log", "errored.tfstate"].contains(&name.as_str())
        || name.trim_start_matches('.').starts_with("terraform.tfstate")
}

/// A folder that is missing, or that may not be listed, gives an empty one.
fn link_entries(real: &Path, copy: &Path) -> Result<()> {
    fs::create_dir_all(copy)?;
    for entry in fs::read_dir(real).into_iter().flatten().flatten() {
        vmuster_platform::link(&entry.path(), &copy.join(entry.file_name()))?;
    }
    Ok(())
}

/// Writes a file in place of a link, and never through it.
fn replace(path: &Path, content: &[u8]) -> Result<()> {
    if path.symlink_metadata().is_ok() {
        fs::remove_file(path)?;
    }
    Ok(fs::write(path, content)?)
}

fn relative(from: &Path, to: &Path) -> PathBuf {
    let shared = from.iter().zip(to).take_while(|(one, other)| one == other).count();
    let up = from.iter().skip(shared).map(|_| "..".as_ref());
    let path: PathBuf = up.chain(to.iter().skip(shared)).collect();
    if path.as_os_str().is_empty() { ".".into() } else { path }
}
