//! Where a value was written.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use crate::source::{Secrecy, Source};

/// A place in a file. The default is no place at all, for what no file holds.
///
/// A place is no part of a value: all origins are equal, so types that hold one can derive `PartialEq`.
#[derive(Clone, Default)]
pub struct Origin {
    pub(crate) source: Option<Arc<Source>>,
    pub(crate) line: u32,
    pub(crate) column: u32,
    pub(crate) placeholders: Option<Arc<Placeholders>>,
}

/// The `((variables))` that were written at a place.
pub(crate) enum Placeholders {
    /// All were replaced, so the value may be a secret. Holds the first as it was written.
    Resolved(String),
    /// These, as written, are still in the text.
    Unresolved(Vec<String>),
}

impl Origin {
    /// A whole file, for a problem that has no line.
    pub fn of_file(path: &Path) -> Self {
        Self::at(&Source::new(&path.to_string_lossy(), "", Secrecy::Total), 0, 0)
    }

    /// A whole text that holds no secrets and need not be YAML, such as a template.
    pub fn of_text(name: &str, text: &str) -> Self {
        Self::at(&Source::new(name, text, Secrecy::Public), 0, 0)
    }

    /// Another line of the same file.
    pub fn on_line(&self, line: u32) -> Self {
        Self { source: self.source.clone(), line, ..Self::default() }
    }

    pub(crate) fn at(source: &Arc<Source>, line: usize, column: usize) -> Self {
        let [line, column] = [line, column].map(|number| u32::try_from(number).unwrap_or(u32::MAX));
        Self { source: Some(Arc::clone(source)), line, column, placeholders: None }
    }

    /// Whether the value here came from a variable, in whole or in part.
    pub fn has_variable(&self) -> bool {
        self.placeholders.is_some()
    }

    pub(crate) fn is_unresolved(&self) -> bool {
        matches!(self.placeholders.as_deref(), Some(Placeholders::Unresolved(_)))
    }

    pub(crate) fn is_doubtful(&self) -> bool {
        self.source.as_ref().and_then(|source| source.doubtful_lines.get()).is_some_and(|it| it.contains(&self.line))
    }

    /// Names the value written here for a message: `text` in backticks, unless a variable gave it.
    pub fn quote(&self, text: &str) -> String {
        match self.placeholders.as_deref() {
            Some(Placeholders::Resolved(written)) => format!("<value of {written}>"),
            Some(Placeholders::Unresolved(written)) => format!("<value of {}>", written[0]),
            None => format!("`{text}`"),
        }
    }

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
            (Some(file), line) if self.column == 0 => write!(f, "{file}:{line}"),
            (Some(file), line) => write!(f, "{file}:{line}:{}", self.column),
        }
    }
}

impl fmt::Debug for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Origin({self})")
    }
}
