//! Where a value was written.

use std::fmt;
use std::sync::Arc;

use crate::Source;

/// A place in a file. The default is no place at all, for what no file holds.
///
/// A place is no part of a value: all origins are equal, so types that hold one can derive `PartialEq`.
#[derive(Clone, Default)]
pub struct Origin {
    pub(crate) source: Option<Arc<Source>>,
    pub(crate) line: u32,
    pub(crate) column: u32,
}

impl Origin {
    /// The file's name as the user gave it.
    pub fn file(&self) -> Option<&str> {
        self.source.as_deref().map(|source| source.name.as_str())
    }

    /// The line, counted from 1, or 0 for a whole file.
    pub fn line(&self) -> u32 {
        self.line
    }
}

impl PartialEq for Origin {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Eq for Origin {}

/// `file:line:column`, as editors read it.
impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.file(), self.line) {
            (None, _) => Ok(()),
            (Some(file), 0) => f.write_str(file),
            (Some(file), line) => write!(f, "{file}:{line}:{}", self.column),
        }
    }
}

impl fmt::Debug for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Origin({self})")
    }
}
