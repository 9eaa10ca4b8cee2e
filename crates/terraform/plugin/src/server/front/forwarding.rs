//! Calls that the child answers, kept apart from our own changes and from real state in a rehearsal.

use bytes::Bytes;
use vmuster_runtime::lock;

use super::Front;
use super::routing::{NEW_STATE, PLANNED, SUBJECT};
use crate::diagnostics::Diagnostic;
use crate::message::{diagnostics_in, field, with_diagnostics, with_field};
use crate::official::{Failure, Slot};
use crate::provider::StandIn;
use crate::server::rehearsal::not_in_simulator;
use crate::value::msgpack;

/// The field of a `DynamicValue` in which engines and providers send values.
const MSGPACK: u32 = 1;

impl<P: StandIn> Front<P> {
    pub(super) async fn forward(&self, method: &str, request: Bytes) -> Result<Bytes, Failure> {
        let slot = self.ready_slot().await?;
        let answer = match method {
            "ReadResource" => self.read(&slot, request).await?,
            "ApplyResourceChange" => self.apply(&slot, request).await?,
            _ => self.official.call(&slot, method, request).await?,
        };
        Ok(with_diagnostics(method, answer, std::mem::take(&mut *lock(&self.child_warnings))))
    }

    /// The child's private data is not ours to mark, so in a rehearsal no absence is believed.
    async fn read(&self, slot: &Slot, request: Bytes) -> Result<Bytes, Failure> {
        let answer = self.official.call(slot, "ReadResource", request).await?;
        if self.is_rehearsal
            && is_null(&field(&answer, NEW_STATE))
            && !diagnostics_in("ReadResource", &answer).has_errors()
        {
            return Err(not_in_simulator().into());
        }
        Ok(answer)
    }

    async fn apply(&self, slot: &Slot, request: Bytes) -> Result<Bytes, Failure> {
        let prior = field(&request, SUBJECT);
        if self.is_rehearsal && !is_null(&prior) {
            let proof = self.read(slot, read_request(&request, prior.clone())).await?;
            diagnostics_in("ReadResource", &proof).into_result()?;
        }
        let states = [prior, field(&request, PLANNED)].map(|state| msgpack::to_json(&field(&state, MSGPACK)));
        let type_name = String::from_utf8_lossy(&field(&request, 1)).into_owned();
        let _held = match self.catalog.server.session() {
            Ok(session) => Some(session.provider.hold(&type_name, &states).await),
            Err(_) => None,
        };
        if self.stopped.is_cancelled() {
            return Err(Diagnostic::error("Interrupted", "This change was waiting its turn, and was not begun.").into());
        }
        self.official.call(slot, "ApplyResourceChange", request).await
    }
}

/// A request to read `state`, made from the request to apply a change to it.
pub(super) fn read_request(apply: &Bytes, state: Bytes) -> Bytes {
    let (type_name, private, provider_meta) = (field(apply, 1), field(apply, 5), field(apply, 6));
    let fields = [(1, type_name), (SUBJECT, state), (3, private), (4, provider_meta)];
    fields.into_iter().fold(Bytes::new(), |request, (number, value)| with_field(request, number, value))
}

/// Whether an encoded `DynamicValue` of any type is null or missing.
pub(super) fn is_null(value: &Bytes) -> bool {
    const NIL: &[u8] = &[0xc0];
    value.is_empty() || field(value, MSGPACK) == NIL
}
