//! Reading and writing YAML.

mod builder;
mod emit;
mod scalar;

use std::sync::Arc;

pub(crate) use self::builder::events;
use self::builder::{Stop, build};
pub(crate) use self::emit::{document, inline};
use crate::source::Source;
use crate::{Node, Origin, Problem, Problems};

/// Reads a source's one document. After tabs or a stray `...` it still gives the document that the corrected file
/// would hold, if that is beyond doubt, so that its other mistakes can be reported in the same run.
pub(crate) fn parse(source: &Arc<Source>, problems: &mut Problems) -> Option<Node> {
    parse_text(source, &source.text, problems)
}

pub(crate) fn parse_strictly(source: &Arc<Source>) -> Result<Node, Problems> {
    let mut problems = Problems::default();
    let node = parse(source, &mut problems);
    problems.or_some(node)
}

fn parse_text(source: &Arc<Source>, text: &str, problems: &mut Problems) -> Option<Node> {
    match build(source, text) {
        Ok(node) => Some(node),
        Err(Stop::Problem(problem)) => {
            problems.push(problem);
            None
        }
        Err(Stop::Ended(origin)) => {
            let message = "`...` ends the YAML document here, but the file goes on";
            problems.push(Problem::new(&origin, message).hint("remove the `...` line: nothing after it would be read"));
            let lines = text.split_inclusive('\n');
            let joined: String = lines.map(|line| if line.starts_with("...") { "\n" } else { line }).collect();
            (joined != text).then(|| parse_text(source, &joined, problems))?
        }
        Err(Stop::Syntax { problem, is_tab_below }) => {
            let line = problem.origin.line() as usize;
            let tabbed = text.lines().zip(1..).skip(line.saturating_sub(1)).filter(|(text, _)| has_tab(text));
            let tabbed: Vec<usize> = tabbed.map(|(_, number)| number).collect();
            if tabbed.first().is_none_or(|&first| first != line && !is_tab_below) {
                problems.push(problem);
                return None;
            }
            problems.push(tab_problem(source, text, &tabbed));
            parse_without_tabs(source, text, line, problems)
        }
    }
}

fn indentation(line: &str) -> &str {
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}

fn has_tab(line: &str) -> bool {
    indentation(line).contains('\t')
}

fn tab_problem(source: &Arc<Source>, text: &str, lines: &[usize]) -> Problem {
    let column = text.lines().nth(lines[0] - 1).and_then(|line| line.find('\t')).unwrap_or(0) + 1;
    let others = match &lines[1..] {
        [] => String::new(),
        [next] => format!(", here and on line {next}"),
        [next, rest @ ..] => format!(", here, on line {next} and on {} more", rest.len()),
    };
    Problem::new(&Origin::at(source, lines[0], column), "this line is indented with a tab")
        .hint(format!("YAML allows only spaces: replace the tab{others}"))
}

/// Nobody knows how wide a tab was meant to be, so only what holds at every usual width counts.
fn parse_without_tabs(source: &Arc<Source>, text: &str, first_line: usize, problems: &mut Problems) -> Option<Node> {
    let read = |width: usize| {
        let spaces = " ".repeat(width);
        let mut widened = String::with_capacity(text.len());
        for (line, number) in text.split_inclusive('\n').zip(1..) {
            let (indent, rest) = line.split_at(if number < first_line { 0 } else { indentation(line).len() });
            widened.extend([&indent.replace('\t', &spaces), rest]);
        }
        let mut found = Problems::default();
        (parse_text(source, &widened, &mut found), found)
    };
    let narrow = read(2);
    let (node, found) = [4, 8].into_iter().all(|width| read(width) == narrow).then_some(narrow)?;
    problems.extend(found);
    node
}
