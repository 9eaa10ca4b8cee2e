//! How the providers on Resource Manager tell of, and finish, what failed or was cut short.

mod creates;
mod telling;
mod unfinished;

pub use creates::{is_replaced, note_failed_create};
pub use telling::{explain, explain_as};
pub use unfinished::{Unfinished, run_update, watch_change};
