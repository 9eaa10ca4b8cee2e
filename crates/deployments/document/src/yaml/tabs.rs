//! Lines that are indented with tabs, and what they may have been meant as.

use std::collections::HashSet;

use crate::source::Source;
use crate::{Origin, Problem};

#[derive(Clone, Copy)]
pub(super) enum Guess {
    /// The columns from one tab stop to the next.
    Width(usize),
    /// The line goes on from the one above.
    Aligned,
}

pub(super) const GUESSES: [Guess; 4] = [Guess::Width(2), Guess::Width(4), Guess::Width(8), Guess::Aligned];

/// A line's indentation, and the rest.
fn split(line: &str) -> (&str, &str) {
    line.split_at(line.len() - line.trim_start_matches([' ', '\t']).len())
}

fn is_blank(rest: &str) -> bool {
    rest.trim_end().is_empty() || rest.starts_with('#')
}

/// The numbers of such lines, from line `first` on.
pub(super) fn lines_from(text: &str, first: u32) -> Vec<u32> {
    let lines = text.lines().zip(1..).filter(|&(line, number)| number >= first && split(line).0.contains('\t'));
    lines.map(|(_, number)| number).collect()
}

pub(super) fn problem(source: &Source, text: &str, lines: &[u32]) -> Problem {
    let line = lines[0] as usize;
    let column = text.lines().nth(line - 1).and_then(|line| line.find('\t')).unwrap_or(0) + 1;
    let others = match &lines[1..] {
        [] => String::new(),
        [next] => format!(", here and on line {next}"),
        [next, rest @ ..] => format!(", here, on line {next} and on {} more", rest.len()),
    };
    // In a source of its own, since this much is never in doubt.
    let origin = Origin::at(&Source::new(&source.name, &source.text, source.secrecy), line, column);
    Problem::new(&origin, "this line is indented with a tab")
        .hint(format!("YAML allows only spaces: replace the tab{others}"))
}

/// The text with spaces in their place, from line `first` on.
pub(super) fn replaced(text: &str, first: u32, guess: Guess) -> String {
    /// Deeper than anyone indents. It keeps the text from growing without bound.
    const DEEPEST: usize = 80;
    let mut out = String::with_capacity(text.len());
    let mut above = (0, "");
    for (line, number) in text.split_inclusive('\n').zip(1..) {
        let (indentation, rest) = split(line);
        let mut column = indentation.len();
        if number < first || !indentation.contains('\t') {
            out.push_str(line);
        } else {
            column = guess.column(indentation, rest, above).min(DEEPEST);
            out.extend(std::iter::repeat_n(" ", column).chain([rest]));
        }
        if !is_blank(rest) {
            above = (column, rest);
        }
    }
    out
}

impl Guess {
    fn column(self, indentation: &str, rest: &str, (column_above, above): (usize, &str)) -> usize {
        match self {
            Self::Width(width) => {
                indentation.chars().fold(0, |at, c| if c == ' ' { at + 1 } else { (at + 1).next_multiple_of(width) })
            }
            Self::Aligned => {
                let opens = above.trim_end().ends_with(':');
                let enters_item = above.starts_with("- ") && (opens || !rest.starts_with("- "));
                column_above + 2 * (usize::from(opens) + usize::from(enters_item))
            }
        }
    }
}

/// Each such line from `first` on, and the lines that begin whatever it may belong to.
pub(super) fn lines_in_doubt(text: &str, first: u32) -> HashSet<u32> {
    let mut doubtful = HashSet::new();
    // The depth and number of each line that is open above, and is not yet in doubt.
    let mut open: Vec<(usize, u32)> = Vec::new();
    for ((indentation, rest), number) in text.lines().map(split).zip(1..).filter(|((_, rest), _)| !is_blank(rest)) {
        if number >= first && indentation.contains('\t') {
            doubtful.extend(open.drain(..).map(|(_, number)| number).chain([number]));
        } else {
            // A list's items may be as far in as its key.
            let depth = indentation.len() + usize::from(rest.starts_with('-'));
            open.truncate(open.partition_point(|&(outer, _)| outer < depth));
            open.push((depth, number));
        }
    }
    doubtful
}
