//! The text of a file, kept so that problems can quote it.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use crate::excerpt::Index;
use crate::limits::MAX_FILE_MIB;
use crate::{Origin, Problem};

pub(crate) struct Source {
    pub(crate) name: String,
    pub(crate) text: String,
    pub(crate) secrecy: Secrecy,
    pub(crate) index: OnceLock<Index>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Secrecy {
    /// Lines are quoted whole.
    Public,
    /// Lines are quoted, with whatever could be a secret masked.
    Partial,
    /// No line is ever quoted.
    Total,
}

impl Source {
    pub(crate) fn new(name: &str, text: &str, secrecy: Secrecy) -> Arc<Self> {
        let text = text.strip_prefix('\u{feff}').unwrap_or(text).to_owned();
        Arc::new(Self { name: name.to_owned(), text, secrecy, index: OnceLock::new() })
    }

    pub(crate) fn read(path: &Path, secrecy: Secrecy) -> Result<Arc<Self>, Problem> {
        Ok(Self::new(&path.to_string_lossy(), &read_text(path)?, secrecy))
    }
}

/// Reads a UTF-8 file, or standard input for `-`.
pub(crate) fn read_text(path: &Path) -> Result<String, Problem> {
    let problem = |message: String| Problem::new(&Origin::of_file(path), message);
    let limit = MAX_FILE_MIB << 20;
    let mut bytes = Vec::new();
    let read = if path == Path::new("-") {
        io::stdin().take(limit + 1).read_to_end(&mut bytes)
    } else {
        File::open(expand_home(path)).and_then(|file| file.take(limit + 1).read_to_end(&mut bytes))
    };
    let length = read.map_err(|error| problem(format!("cannot read the file: {error}")).hint("check the path"))?;
    if length as u64 > limit {
        return Err(problem(format!("the file is larger than {MAX_FILE_MIB} MiB")).hint("check the path"));
    }
    String::from_utf8(bytes).map_err(|error| {
        let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
        let line = valid.split(|&byte| byte == b'\n').count();
        problem(format!("line {line} is not UTF-8 text")).hint("save the file as UTF-8")
    })
}

/// A shell leaves the `~` of `--flag=~/file` alone.
pub(crate) fn expand_home(path: &Path) -> PathBuf {
    match (path.strip_prefix("~"), std::env::home_dir()) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => path.to_owned(),
    }
}
