//! Waiting for something to happen in another process.

use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

/// Only stops a broken run from hanging: nothing that works comes near it.
pub(crate) const PATIENCE: Duration = Duration::from_mins(3);

const INTERVAL: Duration = Duration::from_millis(10);
const LONGEST_INTERVAL: Duration = Duration::from_millis(100);

/// Calls `probe` until it gives a value. `what` completes the words "gave up waiting for".
pub fn wait_for<T>(what: &str, probe: impl FnMut() -> Result<Option<T>>) -> Result<T> {
    wait_up_to(PATIENCE, what, probe)
}

pub(crate) fn wait_up_to<T>(limit: Duration, what: &str, mut probe: impl FnMut() -> Result<Option<T>>) -> Result<T> {
    let started = Instant::now();
    loop {
        if let Some(value) = probe()? {
            return Ok(value);
        }
        ensure!(started.elapsed() < limit, "gave up waiting for {what} after {limit:?}");
        // A benchmark waits for dozens of long commands at once. This adds at most 0.2% to the time of each.
        thread::sleep((started.elapsed() / 500).clamp(INTERVAL, LONGEST_INTERVAL));
    }
}
