//! The executor on a real store, against a cloud and guests in memory.

mod cloud;
mod guests;
mod operations;
mod recovery;
mod rig;
mod rollout;
mod world;
