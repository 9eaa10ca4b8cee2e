//! The warnings. Each lists all its leftovers, as an engine shows only the first of several alike.

use std::collections::BTreeSet;

use futures_util::future::join_all;
use vmuster_runtime::journal::Leftover;

use crate::diagnostics::Diagnostic;
use crate::provider::Provider;

/// Of those that the cloud still has, unless the search finds one of the ids `in_state`.
pub(super) async fn traced(
    provider: &impl Provider,
    unclaimed: &[Leftover],
    in_state: &BTreeSet<String>,
) -> Option<Diagnostic> {
    let paragraph = async |leftover: &Leftover| {
        let unchecked =
            |cause| Some(format!("It may have left {}, but the search failed: {cause}.", leftover.label.text));
        let finding = provider.trace(leftover).await.unwrap_or_else(unchecked)?;
        if leftover.likely_id().is_some_and(|id| in_state.contains(&id.to_lowercase())) {
            return None;
        }
        Some(format!("\n\n{finding}\n\nTo leave it unmanaged and hear no more, delete:\n  {}", leftover.file.display()))
    };
    let findings: String = join_all(unclaimed.iter().map(paragraph)).await.into_iter().flatten().collect();
    let detail = format!(
        "An apply ended before it could record all that it made. The last plan did not come across the rest in the \
         state, and no resource has taken it up. Import each or delete it in the cloud, and this warning stops.{findings}"
    );
    (!findings.is_empty()).then(|| Diagnostic::warning("An unfinished apply left something outside the state", detail))
}

/// For a destroy, where there is no login to look with.
pub(super) fn untraced(left: &[Leftover]) -> Option<Diagnostic> {
    let lines: Vec<_> = left
        .iter()
        .map(|leftover| format!("  {}\n    (recorded in {})", leftover.label.text, leftover.file.display()))
        .collect();
    let detail = format!(
        "A destroy removes only what the state holds. An apply ended before it could record:\n\n{}\n\nTo remove them, \
         apply the same configuration and destroy again. A plan shows which of them exist, and how to import those. \
         To hear no more of one, delete its record.",
        lines.join("\n")
    );
    (!left.is_empty())
        .then(|| Diagnostic::warning("An unfinished apply may have left something outside the state", detail))
}
