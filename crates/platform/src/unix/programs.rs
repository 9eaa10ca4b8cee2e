//! Executables and their names.

use std::ffi::{OsStr, OsString};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;
use std::{env, io};

/// The name by which a shell would start this file.
pub fn program_name(path: &Path) -> Option<String> {
    Some(path.file_name()?.to_str()?.to_owned())
}

/// The files that a shell would try for a program, in each folder.
pub(crate) fn file_names(program: &OsStr) -> Vec<OsString> {
    vec![program.to_owned()]
}

/// A command for a program that may be a script.
pub fn command(program: impl AsRef<OsStr>) -> Command {
    Command::new(program)
}

pub fn is_executable(path: &Path) -> bool {
    path.metadata().is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0)
}

/// Makes this executable appear in a folder as the program `name`.
pub fn link_own_executable(folder: &Path, name: &str) -> io::Result<()> {
    crate::link(&env::current_exe()?, &folder.join(name))
}
