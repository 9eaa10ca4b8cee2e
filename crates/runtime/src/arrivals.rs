//! Decides when a burst of calls is over.

use std::sync::Mutex;
use std::time::Duration;

use tokio::sync::Notify;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use crate::lock;

/// The silence after which a call that was announced is no longer expected.
const PATIENCE: Duration = Duration::from_secs(15);
/// The longest that a batch waits while calls keep coming. An engine needs most of a minute for a few thousand.
const LONGEST_WAIT: Duration = Duration::from_mins(2);
/// An engine stalls for longer the more it has under way, so each call of a burst lengthens the silence that ends it.
const STALL_PER_CALL: Duration = Duration::from_millis(1);
const LONGEST_STALL: Duration = Duration::from_secs(2);
/// A gap that is part of no burst, beyond its stall.
const BURST_GAP: Duration = Duration::from_millis(250);

/// Watches the calls that reach the whole process.
///
/// An engine starts instances in no useful order, so one group can be silent for seconds in the middle of a burst.
/// A burst is therefore over only when the process is quiet and no announced call is still on its way.
#[derive(Debug, Default)]
pub struct Arrivals {
    state: Mutex<State>,
    none_expected: Notify,
    interrupted: CancellationToken,
}

#[derive(Debug, Default)]
struct State {
    last_call: Option<Instant>,
    /// The silence that the present burst has earned.
    stall: Duration,
    /// Calls that were announced and have not come.
    expected: usize,
}

impl Arrivals {
    /// Notes a sign that the caller is still at work.
    pub fn touch(&self) {
        let now = Instant::now();
        let mut state = lock(&self.state);
        let continues = state.last_call.replace(now).is_some_and(|last| now - last <= BURST_GAP + state.stall);
        state.stall = if continues { (state.stall + STALL_PER_CALL).min(LONGEST_STALL) } else { Duration::ZERO };
    }

    /// Notes that a call is on its way.
    pub fn announce(&self) {
        lock(&self.state).expected += 1;
    }

    /// Notes that an announced call came.
    pub fn arrive(&self) {
        let mut state = lock(&self.state);
        state.expected = state.expected.saturating_sub(1);
        if state.expected == 0 {
            self.none_expected.notify_waiters();
        }
    }

    /// Notes that the user asked to stop, so no more calls will come.
    pub fn interrupt(&self) {
        self.interrupted.cancel();
    }

    pub async fn interrupted(&self) {
        self.interrupted.cancelled().await;
    }

    /// Waits until no call has come for `quiet` and none is on its way.
    pub async fn lull(&self, quiet: Duration) {
        let start = Instant::now();
        loop {
            let none_expected = self.none_expected.notified();
            let until = {
                let mut state = lock(&self.state);
                let silence = if state.expected > 0 { PATIENCE } else { quiet + state.stall };
                let until = (state.last_call.map_or(start, |at| at.max(start)) + silence).min(start + LONGEST_WAIT);
                if until <= Instant::now() {
                    if std::mem::take(&mut state.expected) > 0 {
                        self.none_expected.notify_waiters();
                    }
                    return;
                }
                until
            };
            tokio::select! {
                () = tokio::time::sleep_until(until) => {}
                () = none_expected => {}
                () = self.interrupted() => return,
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use tokio::time::sleep;

    const QUIET: Duration = Duration::from_millis(250);

    async fn millis_to_lull(arrivals: &Arrivals, meanwhile: impl Future<Output = ()>) -> u128 {
        let start = Instant::now();
        let lull = async {
            arrivals.lull(QUIET).await;
            start.elapsed().as_millis()
        };
        tokio::join!(lull, meanwhile).0
    }

    #[tokio::test(start_paused = true)]
    async fn each_call_restarts_the_quiet_time() {
        let arrivals = Arrivals::default();
        let calls = async {
            for _ in 0..3 {
                sleep(Duration::from_millis(200)).await;
                arrivals.touch();
            }
        };
        assert_eq!(millis_to_lull(&arrivals, calls).await, 852);
    }

    #[tokio::test(start_paused = true)]
    async fn a_large_burst_outlasts_a_stall_of_the_engine() {
        let arrivals = Arrivals::default();
        let calls = async {
            (0..5000).for_each(|_| arrivals.touch());
            sleep(Duration::from_millis(1500)).await;
            arrivals.touch();
        };
        assert_eq!(millis_to_lull(&arrivals, calls).await, 1500 + 2250);
        sleep(Duration::from_secs(1)).await;
        arrivals.touch();
        assert_eq!(millis_to_lull(&arrivals, async {}).await, 250);
    }

    #[tokio::test(start_paused = true)]
    async fn an_announced_call_is_waited_for() {
        let arrivals = Arrivals::default();
        arrivals.announce();
        let late_call = async {
            sleep(Duration::from_secs(4)).await;
            arrivals.touch();
            arrivals.arrive();
        };
        assert_eq!(millis_to_lull(&arrivals, late_call).await, 4250);
    }

    #[tokio::test(start_paused = true)]
    async fn announced_calls_are_waited_for_as_long_as_they_keep_coming() {
        let arrivals = Arrivals::default();
        (0..5).for_each(|_| arrivals.announce());
        let slow_calls = async {
            for _ in 0..5 {
                sleep(Duration::from_secs(10)).await;
                arrivals.touch();
                arrivals.arrive();
            }
        };
        assert_eq!(millis_to_lull(&arrivals, slow_calls).await, 50_250);
    }

    #[tokio::test(start_paused = true)]
    async fn a_call_that_never_comes_delays_only_once() {
        let arrivals = Arrivals::default();
        arrivals.announce();
        assert_eq!(millis_to_lull(&arrivals, async {}).await, 15_000);
        arrivals.announce();
        arrivals.arrive();
        assert_eq!(millis_to_lull(&arrivals, async {}).await, 250);
    }

    #[tokio::test(start_paused = true)]
    async fn an_interrupt_ends_the_wait() {
        let arrivals = Arrivals::default();
        arrivals.announce();
        assert_eq!(millis_to_lull(&arrivals, async { arrivals.interrupt() }).await, 0);
    }
}
