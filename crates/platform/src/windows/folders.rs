//! The user's folders.

use std::env;
use std::path::PathBuf;

use crate::EngineFiles;

pub const ENGINE_FILES: EngineFiles =
    EngineFiles { terraform: "terraform.rc", opentofu: "tofu.rc", folder: "terraform.d", opentofu_variable: None };

pub fn engine_home(variable: impl Fn(&str) -> Option<PathBuf>) -> Option<PathBuf> {
    variable("APPDATA")
}

pub fn data_folder() -> Option<PathBuf> {
    env::var_os("LOCALAPPDATA").map(PathBuf::from).filter(|folder| folder.is_absolute())
}

pub fn cache_folder() -> Option<PathBuf> {
    data_folder()
}
