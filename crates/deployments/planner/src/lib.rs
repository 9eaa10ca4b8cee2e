//! Decides zones, addresses, ids, disks and the order of a deploy, with no I/O and no clock.
//!
//! Planning has two phases, because templates need settled ids and addresses: [`place`], then [`Placement::plan`] with
//! the digests of what was rendered. Whoever carries a [`Plan`] out saves its records, and for each [`Action`] calls
//! [`Instance::begin`], saves, acts, calls [`Instance::finish`] and saves. A run that is cut off anywhere is then
//! resumed by planning again.

mod action;
mod disk_change;
mod order;
mod placement;
mod plan;
mod records;
mod request;
mod target;

pub use action::{Action, Outcome};
pub use order::{Digests, plan_deletion};
pub use placement::{Placed, Placement, merged_properties, place};
pub use plan::{Batch, Change, ChangeKind, Lane, PartedDisk, Parting, Plan, Purpose, Stage, Step, Task};
pub use records::*;
pub use request::{Cloud, Context, Request, Verb};
pub use target::Target;
