//! Looking for what an ended run was making. A part goes with its owner, and is left out.

use serde_json::json;
use vmuster_runtime::journal::{Journal, Label, Leftover, Trace};

use super::evidence::Evidence;
use crate::{Client, Error, Object, ResourceId};

/// The cloud in the labels of the journal, for both APIs.
pub const CLOUD: &str = "azure";

/// A resource that an ended run made.
pub struct Left {
    pub id: ResourceId,
    pub object: Object,
    /// A sentence for the user.
    pub text: String,
}

impl Client {
    /// `name` is that of a part, or the id of a resource.
    pub(super) fn journal_for(&self, name: &str) -> Journal {
        match ResourceId::recognise(name).filter(|_| !name.contains('#')) {
            Some(_) => self.0.journal.labelled(Label { cloud: CLOUD.into(), text: name.into(), place: json!(name) }),
            None => self.0.journal.clone(),
        }
    }

    /// What an ended run made, if it is there.
    pub async fn trace(&self, leftover: &Leftover) -> Result<Option<Left>, Error> {
        let Some(id) = self.0.journal.place_of::<String>(leftover).and_then(|id| ResourceId::recognise(&id)) else {
            return Ok(None);
        };
        let (found, evidence) = (self.get(&id).await?, leftover.evidence::<Evidence>());
        let is_ours = self.judge(&id, found.clone()).await?;
        let trace = match found.as_ref().zip(evidence) {
            Some((_, evidence)) if is_ours(&evidence) => Trace::Proven(id.key()),
            Some((found, evidence)) if evidence.fits(found) => Trace::Likely(id.key()),
            _ => Trace::Nothing,
        };
        self.0.journal.conclude(leftover, &trace).await;
        Ok(trace.id().and(found).map(|object| Left { id, object, text: leftover.sentence(&trace, "") }))
    }
}
