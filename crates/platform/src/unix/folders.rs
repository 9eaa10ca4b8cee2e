//! The user's folders.

use std::env;
use std::path::PathBuf;

use crate::EngineFiles;

pub const ENGINE_FILES: EngineFiles = EngineFiles {
    terraform: ".terraformrc",
    opentofu: ".tofurc",
    folder: ".terraform.d",
    opentofu_variable: Some("XDG_CONFIG_HOME"),
};

/// Where an engine keeps its own files. `variable` gives those of its environment that are set and not empty.
pub fn engine_home(variable: impl Fn(&str) -> Option<PathBuf>) -> Option<PathBuf> {
    variable("HOME").or_else(env::home_dir)
}

/// Where programs keep what must not be lost.
pub fn data_folder() -> Option<PathBuf> {
    chosen_or_usual("XDG_DATA_HOME", ".local/share")
}

/// Where programs keep what they can make again.
pub fn cache_folder() -> Option<PathBuf> {
    chosen_or_usual("XDG_CACHE_HOME", ".cache")
}

fn chosen_or_usual(variable: &str, in_home: &str) -> Option<PathBuf> {
    let chosen = env::var_os(variable).map(PathBuf::from).filter(|folder| folder.is_absolute());
    chosen.or_else(|| Some(env::home_dir()?.join(in_home)))
}
