//! Finding programs.

use std::env;
use std::ffi::OsStr;
use std::path::PathBuf;

use crate::os::programs::{file_names, is_executable};

/// The name that a program's file must have.
pub fn executable_name(program: &str) -> String {
    format!("{program}{}", env::consts::EXE_SUFFIX)
}

/// The folders of `PATH`.
pub fn search_path() -> Vec<PathBuf> {
    env::split_paths(&env::var_os("PATH").unwrap_or_default()).collect()
}

pub fn find_on_path(program: impl AsRef<OsStr>) -> Option<PathBuf> {
    find_in(&search_path(), program)
}

pub fn find_in(folders: &[PathBuf], program: impl AsRef<OsStr>) -> Option<PathBuf> {
    let names = file_names(program.as_ref());
    folders.iter().flat_map(|folder| names.iter().map(|name| folder.join(name))).find(|file| is_executable(file))
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn the_first_program_of_that_name_is_found() {
        let root = tempfile::tempdir().unwrap();
        let folders = ["missing", "folder", "text", "first", "second"].map(|name| root.path().join(name));
        let name = executable_name("tofu");
        fs_err::create_dir_all(folders[1].join(&name)).unwrap();
        for folder in &folders[2..] {
            fs_err::create_dir(folder).unwrap();
        }
        fs_err::write(folders[2].join(&name), "").unwrap();
        folders[3..].iter().for_each(|folder| crate::link_own_executable(folder, "tofu").unwrap());
        assert_eq!(find_in(&folders, "tofu"), Some(folders[3].join(name)));
        assert_eq!(find_in(&folders, "terraform"), None);
    }
}
