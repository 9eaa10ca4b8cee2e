//! What the server holds, in terms that both generations share.

mod blueprint;
mod deployment;
mod machine;
mod request;

pub(crate) use self::blueprint::{Amount, Blueprint, Component, Input, InputType, Inputs, Limit, NicKind, Power};
pub(crate) use self::deployment::{Deployment, Shape, Source, Tier};
pub(crate) use self::machine::{Machine, Nic, Settings, Showing};
pub(crate) use self::request::{Action, Change, End, Order, Request, RequestNumber, Stage};
