//! The operations of a [`Client`](crate::Client), which work alike on every kind of resource.

mod creation;
mod debts;
mod evidence;
mod held;
mod leftovers;
mod lists;
mod own;
mod queues;
mod reads;

use serde_json::Value;

pub(crate) use self::creation::Attempts;
pub use self::debts::Debt;
pub use self::held::Held;
pub use self::leftovers::{CLOUD, Left};
pub(crate) use self::lists::Lists;
pub(crate) use self::queues::Queues;
use crate::Error;

/// Makes a resource's JSON say what is wanted, and leaves the rest of it alone.
///
/// It runs again on a fresh read whenever a write is lost or overtaken, so it must accept its own result.
pub trait Edit: Fn(&mut Value) -> Result<(), Error> + Send + Sync + 'static {}

impl<F: Fn(&mut Value) -> Result<(), Error> + Send + Sync + 'static> Edit for F {}

/// Where a parent keeps its children of this kind.
fn children(kind: crate::Kind) -> String {
    format!("/properties/{}", kind.collection())
}
