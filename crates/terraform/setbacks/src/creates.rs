//! What a failed create left, and whether it is still there.

use vmuster_azure::{Client, Error, ResourceId};
use vmuster_plugin::{recall, remember};

const CREATE_FAILED_AT: &str = "create_failed_at";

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
