//! Users' mistakes, each with its place and a way out.

use std::fmt;

use indexmap::IndexSet;

use crate::Origin;
use crate::excerpt::Excerpt;
use crate::limits::MAX_SHOWN;

/// One mistake. Its message and hint must not hold a value that could be a secret.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problem {
    pub origin: Origin,
    pub message: String,
    pub hint: Option<String>,
}

impl Problem {
    /// `message` starts in lower case and has no full stop.
    pub fn new(origin: &Origin, message: impl Into<String>) -> Self {
        Self { origin: origin.clone(), message: message.into(), hint: None }
    }

    /// Says what to do about it.
    pub fn hint(mut self, hint: impl Into<String>) -> Self {
        self.hint = Some(hint.into());
        self
    }
}

/// An `error:` line, the place, the source line with possible secrets masked, and a `hint:` line.
impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "error: {}", printable(&self.message))?;
        if self.origin.file().is_some() {
            write!(f, "\n  --> {}", printable(&self.origin.to_string()))?;
        }
        if let Some(Excerpt { text, caret }) = Excerpt::of(&self.origin) {
            write!(f, "\n{:>6} | {}\n{:>6} | {:caret$}^", self.origin.line, printable(&text), "", "")?;
        }
        self.hint.iter().try_for_each(|hint| write!(f, "\n  hint: {}", printable(hint)))
    }
}

/// Keeps a file's control characters away from the terminal.
fn printable(text: &str) -> String {
    text.replace(|c: char| c.is_control() && c != '\n', "\u{fffd}")
}

impl std::error::Error for Problem {}

/// Every mistake found in one run.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Problems(Vec<Problem>);

impl Problems {
    pub fn push(&mut self, problem: Problem) {
        self.0.push(problem);
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn iter(&self) -> std::slice::Iter<'_, Problem> {
        self.0.iter()
    }

    /// `value` if there are no problems. Else each of them once, file by file and in line order.
    pub fn or<T>(self, value: T) -> Result<T, Self> {
        self.or_some(Some(value))
    }

    /// As [`Problems::or`], for a value that is missing only where a problem says why.
    pub fn or_some<T>(mut self, value: Option<T>) -> Result<T, Self> {
        if let Some(value) = value.filter(|_| self.is_empty()) {
            return Ok(value);
        }
        let mut files = IndexSet::new();
        self.0.sort_by_cached_key(|Problem { origin, .. }| {
            (files.insert_full(origin.file().map(str::to_owned)).0, origin.line, origin.column)
        });
        let mut seen = IndexSet::new();
        self.0.retain(|problem| seen.insert((problem.origin.to_string(), problem.message.clone())));
        Err(self)
    }

    /// Keeps the problem of a failed step, so that the next step can still be tried.
    pub fn keep<T>(&mut self, result: Result<T, impl Into<Self>>) -> Option<T> {
        result.map_err(|found| self.extend(found.into())).ok()
    }
}

impl From<Problem> for Problems {
    fn from(problem: Problem) -> Self {
        Self(vec![problem])
    }
}

impl Extend<Problem> for Problems {
    fn extend<I: IntoIterator<Item = Problem>>(&mut self, problems: I) {
        self.0.extend(problems);
    }
}

impl FromIterator<Problem> for Problems {
    fn from_iter<I: IntoIterator<Item = Problem>>(problems: I) -> Self {
        Self(problems.into_iter().collect())
    }
}

impl IntoIterator for Problems {
    type Item = Problem;
    type IntoIter = std::vec::IntoIter<Problem>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}

impl<'a> IntoIterator for &'a Problems {
    type Item = &'a Problem;
    type IntoIter = std::slice::Iter<'a, Problem>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

/// The problems with blank lines between them, and no line break at the end.
impl fmt::Display for Problems {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rest = (self.len() > MAX_SHOWN).then(|| format!("error: {} more are not shown", self.len() - MAX_SHOWN));
        let shown: Vec<String> = self.iter().take(MAX_SHOWN).map(Problem::to_string).chain(rest).collect();
        f.write_str(&shown.join("\n\n"))
    }
}

impl std::error::Error for Problems {}

/// A hint for a name that is not among `known`: the nearest one, or else the choices.
pub fn suggestion<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    const MOST_COMPARED: usize = 200;
    const MOST_LISTED: usize = 20;
    const LONGEST_COMPARED: usize = 100;

    let known: Vec<&str> = known.into_iter().take(MOST_COMPARED).collect();
    let lower = name.to_lowercase();
    let comparable = known.iter().filter(|known| known.len().max(name.len()) <= LONGEST_COMPARED);
    let nearest = comparable.map(|known| (strsim::osa_distance(&lower, &known.to_lowercase()), known)).min();
    match nearest {
        Some((distance, nearest)) if distance <= name.len() / 3 => format!("did you mean `{nearest}`?"),
        _ if known.is_empty() => "none is defined".to_owned(),
        _ if known.len() > MOST_LISTED => format!("use one of: {}, ...", known[..MOST_LISTED].join(", ")),
        _ => format!("use one of: {}", known.join(", ")),
    }
}
