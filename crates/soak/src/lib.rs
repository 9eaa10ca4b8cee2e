//! Seeded campaigns of faults, kills and drift against every provider and driver.
//!
//! A [`Subject`] starts a [`Scene`], which makes wishes and judges what the cloud holds. A campaign chooses the troubles,
//! repeats each command until it succeeds, and asks for the judgement. A provider's subject is only a [`Fleet`].

mod campaign;
mod census;
mod full_disk;
mod kit;
mod managed;
mod scene;
mod subjects;
mod tally;
mod trouble;

pub use campaign::{Campaign, Ending};
pub use census::{Survivors, exactly};
pub use fastrand::Rng;
pub use kit::Kit;
pub use managed::{Fleet, Managed};
pub use scene::{Goal, Scene, Subject};
pub use subjects::subjects;
pub use tally::Tally;
