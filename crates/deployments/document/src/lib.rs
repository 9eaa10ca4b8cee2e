//! YAML with positions, ops files and variables, as the BOSH CLI reads them.
//!
//! An [`Evaluator`] turns files into [`Node`]s, a [`Reader`] takes typed values out of those, and every mistake on the
//! way is a [`Problem`].

mod evaluator;
mod excerpt;
mod limits;
mod node;
mod ops;
mod origin;
mod privacy;
mod problem;
mod reader;
mod source;
mod variables;
mod yaml;

pub use evaluator::Evaluator;
pub use node::{Map, Node, Value};
pub use ops::Pointer;
pub use origin::Origin;
pub use privacy::Privacy;
pub use problem::{Problem, Problems, suggestion};
pub use reader::{Field, Fields, Reader};
pub use source::expand_home;
pub use variables::Variables;
