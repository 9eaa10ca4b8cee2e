//! How large a document may be, however it grew: by aliases, ops or variables. docs/limits.md states these.

use crate::{Node, Origin, Problem, Value};

pub(crate) const MAX_FILE_MIB: u64 = 16;
pub(crate) const MAX_DEPTH: usize = 100;
/// For names and settings, which are copied for each instance.
pub(crate) const MAX_WORD_BYTES: usize = 4096;
/// In one run. A key takes a good part of a second.
pub(crate) const MAX_GENERATED: usize = 2000;
/// More mistakes than this are only counted.
pub(crate) const MAX_SHOWN: usize = 1000;
const MAX_VALUES: usize = 1_000_000;
const MAX_TEXT_MIB: usize = 64;

/// Counts what goes into one document.
#[derive(Default)]
pub(crate) struct Budget {
    values: usize,
    text: usize,
}

impl Budget {
    /// Counts all of `node`, which is to lie within `depth` lists and maps.
    pub(crate) fn spend(&mut self, node: &Node, depth: usize, at: &Origin) -> Result<(), Problem> {
        self.values += 1;
        // Written out, each line is indented.
        let text = node.as_str().unwrap_or_default();
        self.text += text.len() + 2 * depth * (1 + text.matches('\n').count());
        if self.is_spent() {
            let message = format!("the document grows past {MAX_VALUES} values or {MAX_TEXT_MIB} MiB of text here");
            return Err(Problem::new(at, message).hint("each use of an alias or variable counts in full; use fewer"));
        }
        match &node.value {
            Value::List(_) | Value::Map(_) if depth >= MAX_DEPTH => Err(too_deep(at)),
            _ => node.children().try_for_each(|child| self.spend(child, depth + 1, at)),
        }
    }

    pub(crate) fn is_spent(&self) -> bool {
        self.values > MAX_VALUES || self.text > MAX_TEXT_MIB << 20
    }
}

pub(crate) fn too_deep(at: &Origin) -> Problem {
    Problem::new(at, format!("this is nested more than {MAX_DEPTH} levels deep")).hint("flatten the value")
}
