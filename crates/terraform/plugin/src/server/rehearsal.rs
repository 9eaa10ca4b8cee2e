//! Keeps a rehearsal away from real state.
//!
//! A simulator knows none of the resources of a real cloud, and its "not found" would drop them
//! from the state. So in a rehearsal a resource is trusted only if it carries our mark or the
//! simulator has it. The mark lies in the resource's private data and holds its id, so that it
//! does not pass to a real resource which later takes the same place in the state.
//!
//! An engine drops private data when it replaces a tainted instance, and when a provider dies in a
//! change. So the simulator keeps a spare mark for whatever is made or changed on it.

use serde_json::Value as Json;
use url::{Host, Url};
use vmuster_runtime::marks;

use crate::diagnostics::{Diagnostic, Diagnostics};
use crate::environment::Environment;
use crate::model::Declaration;
use crate::private::parse;
use crate::value::Value;

const MARK: &str = "vmuster_rehearsal_id";

/// Whether the provider is talking to a simulator.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Mode {
    Real,
    Rehearsal,
}

impl Mode {
    pub(super) fn of(env: &Environment) -> Self {
        if env.get("VMUSTER_SIM").is_some() { Self::Rehearsal } else { Self::Real }
    }

    /// Whether `state` may be touched only if the simulator turns out to have it. Fails if it is
    /// plainly real.
    pub(super) fn needs_proof(
        self,
        declaration: &Declaration,
        state: &Value,
        private: &[u8],
    ) -> Result<bool, Diagnostics> {
        if self == Self::Real || state.is_null() {
            return Ok(false);
        }
        for (field, value) in declaration.fields_in(state) {
            if field.endpoint && value.as_str().is_some_and(|url| !url.is_empty() && !is_loopback(url)) {
                return Err(refusal(&format!("its `{}` is not on this machine", field.name)));
            }
        }
        let is_marked = id(state).is_some_and(|id| parse(private).get(MARK).is_some_and(|mark| mark == id));
        Ok(!is_marked)
    }

    /// Call it for a trusted `state`.
    pub(super) async fn leave_spare_mark(self, state: &Value) {
        if let Some(id) = id(state).filter(|_| self == Self::Rehearsal) {
            marks::leave(id).await;
        }
    }

    /// The private data to store with a trusted `state`: marked in a rehearsal, and unmarked
    /// outside one. The keys of an official provider stay.
    pub(super) fn stamp(self, state: &Value, private: &[u8]) -> Vec<u8> {
        let mut keys = parse(private);
        let mark = id(state).filter(|_| self == Self::Rehearsal);
        if keys.get(MARK).and_then(Json::as_str) == mark {
            return private.to_vec();
        }
        match mark {
            Some(id) => keys.insert(MARK.to_owned(), id.into()),
            None => keys.remove(MARK),
        };
        Json::Object(keys).to_string().into_bytes()
    }
}

pub(super) async fn has_spare_mark(state: &Value) -> bool {
    match id(state) {
        Some(id) => marks::has(id).await,
        None => false,
    }
}

/// The error for unmarked state that the simulator does not have.
pub(super) fn not_in_simulator() -> Diagnostics {
    refusal("no rehearsal made it, and the simulator does not have it")
}

fn refusal(evidence: &str) -> Diagnostics {
    let detail = format!(
        "VMUSTER_SIM is set, so this run is a rehearsal, but this resource came from a real \
         cloud: {evidence}. It has been left as it was.\n\n\
         A rehearsal needs a separate, empty state. Run it in a copy of the configuration that \
         has no state and no backend, or in a new workspace."
    );
    Diagnostic::error("This state came from a real cloud", detail).into()
}

fn id(state: &Value) -> Option<&str> {
    state.attribute("id").as_str()
}

fn is_loopback(url: &str) -> bool {
    Url::parse(url).is_ok_and(|url| match url.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    })
}
