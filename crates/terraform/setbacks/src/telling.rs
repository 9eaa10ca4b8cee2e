//! A client's error as a diagnostic.

use vmuster_azure::Error;
use vmuster_plugin::{Diagnostic, Path};

/// An error as a sentence, which points at its argument if it has one.
pub fn explain(summary: &str, error: &Error) -> Diagnostic {
    explain_as(summary, error, &error.to_string())
}

/// As [`explain`], with a `text` from which secrets were taken out.
pub fn explain_as(summary: &str, error: &Error, text: &str) -> Diagnostic {
    let mut detail = format!("{}.", text.trim_end().trim_end_matches('.'));
    if let Some(first) = detail.get_mut(..1).filter(|_| !text.starts_with("http")) {
        first.make_ascii_uppercase();
    }
    match error {
        Error::Invalid { argument: Some(name), .. } => Diagnostic::error(summary, detail).at(Path::attribute(*name)),
        _ => Diagnostic::error(summary, detail),
    }
}
