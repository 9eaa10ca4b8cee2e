//! The text of a file, kept so that problems can quote it.

use std::collections::HashSet;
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
    /// A person may have written it, so what looks like a slip is refused.
    pub(crate) is_file: bool,
    pub(crate) index: OnceLock<Index>,
    /// The lines whose meaning rests on a guess at the width of a tab.
    pub(crate) doubtful_lines: OnceLock<HashSet<u32>>,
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
        Self::with(name, text.strip_prefix('\u{feff}').unwrap_or(text).to_owned(), secrecy, false)
    }

    pub(crate) fn of_file(name: &str, text: String, secrecy: Secrecy) -> Arc<Self> {
        Self::with(name, text, secrecy, true)
    }

    fn with(name: &str, text: String, secrecy: Secrecy, is_file: bool) -> Arc<Self> {
        let (index, doubtful_lines) = Default::default();
        Arc::new(Self { name: name.to_owned(), text, secrecy, is_file, index, doubtful_lines })
    }

    pub(crate) fn read(path: &Path, secrecy: Secrecy) -> Result<Arc<Self>, Problem> {
        Ok(Self::of_file(&path.to_string_lossy(), read_text(path)?, secrecy))
    }
}

/// Reads a text file, or standard input for `-`.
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
    decode(&path.to_string_lossy(), &bytes)
}

/// UTF-8, or what a byte order mark announces.
pub(crate) fn decode(name: &str, bytes: &[u8]) -> Result<String, Problem> {
    let (text, encoding, is_malformed) = encoding_rs::UTF_8.decode(bytes);
    if !is_malformed {
        return Ok(text.into_owned());
    }
    let line = 1 + text.lines().take_while(|line| !line.contains(char::REPLACEMENT_CHARACTER)).count();
    let message = format!("line {line} is not {} text", encoding.name());
    Err(Problem::new(&Origin::of_file(Path::new(name)), message).hint("save the file as UTF-8"))
}

/// For a `~` that no shell has seen, such as that of `--flag=~/file`.
pub fn expand_home(path: &Path) -> PathBuf {
    match (path.strip_prefix("~"), std::env::home_dir()) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => path.to_owned(),
    }
}
