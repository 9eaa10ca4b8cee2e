//! Reading and writing YAML.

mod builder;
mod emit;
mod scalar;
mod tabs;

use std::sync::Arc;

pub(crate) use self::builder::events;
use self::builder::{Stop, build};
pub(crate) use self::emit::{document, inline};
use crate::source::Source;
use crate::{Node, Problem, Problems};

/// Reads a source's one document. After tabs or a stray `...` it still gives the document that the corrected file
/// would probably hold, so that its other mistakes can be reported in the same run.
pub(crate) fn parse(source: &Arc<Source>, problems: &mut Problems) -> Option<Node> {
    parse_text(source, &source.text, true, problems)
}

pub(crate) fn parse_strictly(source: &Arc<Source>) -> Result<Node, Problems> {
    let mut problems = Problems::default();
    let node = parse(source, &mut problems);
    problems.or_some(node)
}

fn parse_text(source: &Arc<Source>, text: &str, may_have_tabs: bool, problems: &mut Problems) -> Option<Node> {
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
            (joined != text).then(|| parse_text(source, &joined, may_have_tabs, problems))?
        }
        Err(Stop::Syntax { problem, is_tab_below }) => {
            let line = problem.origin.line();
            let tabbed = tabs::lines_from(text, line);
            if !may_have_tabs || tabbed.first().is_none_or(|&first| first != line && !is_tab_below) {
                problems.push(problem);
                return None;
            }
            problems.push(tabs::problem(source, text, &tabbed));
            parse_without_tabs(source, text, &tabbed, problems)
        }
    }
}

/// Nobody knows how wide a tab was meant to be. Where that matters, the guess that gets furthest is taken, and the
/// lines that rest on it are noted.
fn parse_without_tabs(source: &Arc<Source>, text: &str, tabbed: &[u32], problems: &mut Problems) -> Option<Node> {
    let readings = tabs::GUESSES.into_iter().map(|guess| {
        let mut found = Problems::default();
        (parse_text(source, &tabs::replaced(text, tabbed[0], guess), false, &mut found), found)
    });
    let reach = |(node, found): &(Option<Node>, Problems)| {
        if node.is_some() { u32::MAX } else { found.iter().last().map_or(0, |problem| problem.origin.line()) }
    };
    let mut is_sure = true;
    let (node, found) = readings.reduce(|best, next| {
        is_sure &= next == best;
        if reach(&next) > reach(&best) { next } else { best }
    })?;
    if !is_sure {
        source.doubtful_lines.get_or_init(|| tabs::lines_in_doubt(text, tabbed[0]));
    }
    problems.extend(found.into_iter().filter(|problem| !problem.origin.is_doubtful()));
    node
}
