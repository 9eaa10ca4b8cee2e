//! What the providers on Resource Manager remember of a change that failed, in notes beside the state.

use vmuster_azure::{Client, Error, ResourceId};
use vmuster_plugin::{Diagnostic, Failed, recall, remember};

const CREATE_FAILED_AT: &str = "create_failed_at";
const UPDATE_FAILED: &str = "update_failed";

/// Call it when what a create left goes into the state.
pub fn note_failed_create() {
    remember(CREATE_FAILED_AT, Client::moment());
}

/// Whether a killed run has already replaced what a failed create left.
///
/// The new one has the same id, and may be in use by now. The state must let go of it, so that the next create adopts it.
pub async fn is_replaced(client: &Client, id: &ResourceId) -> Result<bool, Error> {
    match recall(CREATE_FAILED_AT) {
        Some(moment) => client.is_remade(id, &moment).await,
        None => Ok(false),
    }
}

pub fn after_update<M>(outcome: Result<M, Diagnostic>, prior: M) -> Result<M, Failed<M>> {
    if outcome.is_err() || has_failed_update() {
        remember(UPDATE_FAILED, outcome.is_err().to_string());
    }
    outcome.map_err(|diagnostic| Failed::with_state(prior, diagnostic))
}

/// Whether a refresh must keep the state as it is.
///
/// After a failed update Azure shows what was asked for, and not what is in effect. Stored, that would leave nothing to plan.
pub async fn hides_failed_update(is_failed: impl Future<Output = Result<bool, Error>>) -> Result<bool, Error> {
    if has_failed_update() {
        remember(UPDATE_FAILED, is_failed.await?.to_string());
    }
    Ok(has_failed_update())
}

fn has_failed_update() -> bool {
    recall(UPDATE_FAILED).is_some_and(|note| note == "true")
}
