//! The commands that go around an engine: `vmuster run` and `vmuster rehearse`.

#[macro_use]
#[path = "../e2e/support.rs"]
#[allow(dead_code, unused_macros, reason = "most of it is for Cloud Director's own tests")]
mod support;

mod prefix;
mod rehearse;
