//! What every cloud client needs and no cloud is named in: HTTP, waiting, merged calls, shared reads and the journal.

mod arrivals;
mod gather;
pub mod http;
mod improvise;
pub mod journal;
mod lanes;
mod login;
pub mod marks;
mod mask;
mod rehearsal;
mod secret;
mod shared;
mod waiting;

pub use arrivals::Arrivals;
pub use gather::Gather;
pub use improvise::{Wanted, is_improvising};
pub use lanes::Lanes;
pub use login::SharedLogin;
pub use mask::Mask;
pub use rehearsal::{Rehearsal, RehearsalError, is_simulated};
pub use secret::Secret;
pub use shared::{Memo, SharedPoll};
pub use waiting::{Backoff, Pace, Polling};

use std::sync::{Mutex, MutexGuard, PoisonError};

/// Locks a mutex whose data stays valid even if a holder panicked.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
