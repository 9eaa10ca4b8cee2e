//! A program's file has one of the extensions in `PATHEXT`, and letter case does not matter.

use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::process::Command;
use std::{env, io};

/// Those that can be started without a shell's help.
const STARTABLE: &str = ".com;.exe;.bat;.cmd";

pub fn program_name(path: &Path) -> Option<String> {
    let name = if is_startable(path) { path.file_stem() } else { path.file_name() };
    Some(name?.to_str()?.to_lowercase())
}

pub(crate) fn file_names(program: &OsStr) -> Vec<OsString> {
    if is_startable(program.as_ref()) {
        return vec![program.to_owned()];
    }
    let extensions = env::var("PATHEXT").unwrap_or_else(|_| STARTABLE.into()).to_lowercase();
    let names = extensions.split(';').map(|extension| [program, extension.as_ref()].into_iter().collect::<OsString>());
    names.filter(|name| is_startable(name.as_ref())).collect()
}

/// By itself, `Command` looks only for `.exe`.
pub fn command(program: impl AsRef<OsStr>) -> Command {
    let is_bare = Path::new(&program).components().count() == 1;
    is_bare.then(|| crate::find_on_path(&program)).flatten().map_or_else(|| Command::new(program), Command::new)
}

pub fn is_executable(path: &Path) -> bool {
    path.is_file() && is_startable(path)
}

/// A copy: a symbolic link needs a privilege, and a hard link may not be removable while we run.
pub fn link_own_executable(folder: &Path, name: &str) -> io::Result<()> {
    fs_err::copy(env::current_exe()?, folder.join(crate::executable_name(name))).map(drop)
}

fn is_startable(path: &Path) -> bool {
    path.extension().is_some_and(|found| STARTABLE.split(';').any(|known| found.eq_ignore_ascii_case(&known[1..])))
}
