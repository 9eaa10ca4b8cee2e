//! Keeps one call's fate apart from that of the others.

use std::any::Any;

use crate::diagnostics::{Diagnostic, Diagnostics};

/// Runs `call` in a task of its own. It runs to its end even if the engine hangs up on it, and a
/// panic in it becomes an error.
pub(super) async fn isolated<T: Send + 'static>(
    call: impl Future<Output = Result<T, Diagnostics>> + Send + 'static,
) -> Result<T, Diagnostics> {
    tokio::spawn(call).await.unwrap_or_else(|error| {
        let payload = error.try_into_panic().ok();
        let detail = format!(
            "This is a bug in the provider: {}. TF_LOG=debug shows where it happened.\n\n\
             If a change was being applied, it may have been made in part without being recorded.",
            payload.as_deref().map_or("the call was cancelled", |payload| public_message(payload)),
        );
        Err(Diagnostic::error("The provider failed unexpectedly", detail).into())
    })
}

/// Replaces the standard report of a panic with one that cannot hold a secret.
pub(crate) fn report_panics_without_values() {
    std::panic::set_hook(Box::new(|panic| {
        let location = panic.location().map(ToString::to_string).unwrap_or_default();
        eprintln!("[ERROR] {location}: {}", public_message(panic.payload()));
    }));
}

/// A literal message is safe to show. A formatted one may quote a secret.
fn public_message(payload: &dyn Any) -> &'static str {
    payload.downcast_ref().copied().unwrap_or("it panicked")
}
