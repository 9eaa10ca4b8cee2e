//! Transient faults cost only time: the row that each cloud's suite has for that.

use vmuster_testkit::simulator::Options;

const SEED: u64 = 1;

/// The most time, as a multiple of that without faults.
pub(super) const SLOWEST: f64 = 1.5;

/// The same faults strike in every run of the suite.
pub(super) fn inject(options: Options) -> Options {
    options.unreliable().seed(SEED)
}

/// The target, and given the seconds without faults and with them, the measurement and whether it meets the target.
pub(super) fn judge(most: f64, seconds: Option<(f64, f64)>) -> (String, Option<(String, bool)>) {
    let ratio = seconds.map(|(clean, struck)| struck / clean);
    (format!("at most {most}x the time without faults"), ratio.map(|n| (format!("{n:.2}x"), n <= most)))
}
