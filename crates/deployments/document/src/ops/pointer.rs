//! The paths of ops files and `--path`.

use std::fmt;
use std::str::FromStr;

use crate::limits::MAX_DEPTH;

/// A path into a document, such as `/instance_groups/name=web/azs/0`.
#[derive(Clone, Debug)]
pub struct Pointer {
    text: String,
    pub(super) steps: Vec<Step>,
}

#[derive(Clone, Debug)]
pub(super) struct Step {
    pub(super) selector: Selector,
    /// This step or an earlier one ends in `?`.
    pub(super) is_optional: bool,
    /// The sum of `:next` and `:prev`.
    pub(super) shift: i64,
    /// Where to insert, from the item: 0 for `:before`, 1 for `:after`.
    pub(super) insertion: Option<usize>,
}

#[derive(Clone, Debug)]
pub(super) enum Selector {
    Key(String),
    Index(i64),
    Match { key: String, value: String },
    Append,
}

impl Pointer {
    pub(super) const HINT: &str = "write it like /instance_groups/name=web/azs/0, with ~1 for a / and ~7 for a :";

    pub(super) fn depth(&self) -> usize {
        self.steps.len()
    }

    /// The path as far as its first `steps` steps.
    pub(super) fn prefix(&self, steps: usize) -> &str {
        let end = self.text.match_indices('/').nth(steps).map_or(self.text.len(), |(at, _)| at);
        if end == 0 { "/" } else { &self.text[..end] }
    }
}

impl FromStr for Pointer {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut segments = text.split('/').peekable();
        if segments.next() != Some("") {
            return Err("it must start with `/`".to_owned());
        }
        let mut steps: Vec<Step> = Vec::new();
        while let Some(segment) = segments.next() {
            if steps.len() == MAX_DEPTH {
                return Err(format!("it has more than {MAX_DEPTH} steps"));
            }
            let follows_optional = steps.last().is_some_and(|step| step.is_optional);
            steps.push(Step::parse(segment, follows_optional, segments.peek().is_none())?);
        }
        Ok(Self { text: text.to_owned(), steps })
    }
}

impl fmt::Display for Pointer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.prefix(self.depth()))
    }
}

impl Step {
    fn parse(segment: &str, follows_optional: bool, is_last: bool) -> Result<Self, String> {
        let mut pieces = segment.split(':');
        let written = pieces.next().unwrap_or_default().replace("~1", "/").replace("~7", ":").replace("~0", "~");
        let name = written.strip_suffix('?').unwrap_or(&written);
        let selector = match (written.parse(), name.split_once('=')) {
            _ if is_last && written == "-" => Selector::Append,
            (Ok(index), _) => Selector::Index(index),
            (_, Some((key, value))) => Selector::Match { key: key.to_owned(), value: value.to_owned() },
            _ => Selector::Key(name.to_owned()),
        };
        let mut step = Self { selector, is_optional: follows_optional || name != written, shift: 0, insertion: None };
        for modifier in pieces {
            match modifier {
                _ if step.insertion.is_some() => return Err("nothing may follow `:before` or `:after`".to_owned()),
                "prev" => step.shift -= 1,
                "next" => step.shift += 1,
                "before" | "after" if is_last => step.insertion = Some(usize::from(modifier == "after")),
                "before" | "after" => return Err(format!("`:{modifier}` belongs on the last step")),
                _ => return Err(format!("`:{modifier}` is none of `:prev`, `:next`, `:before` and `:after`")),
            }
            if matches!(step.selector, Selector::Key(_) | Selector::Append) {
                return Err(format!("`:{modifier}` must follow an index or a `key=value`"));
            }
        }
        Ok(step)
    }
}
