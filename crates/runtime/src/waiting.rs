//! How long to wait between two looks at a task, and between two tries of a request.

use std::time::Duration;

/// How fast the cloud's clock runs. Only a simulator's runs faster than ours.
#[derive(Clone, Copy, Debug)]
pub struct Pace(f64);

impl Pace {
    pub const REAL: Self = Self(1.0);

    /// Keeps a very fast clock from turning waits into a busy loop.
    const SHORTEST_WAIT: Duration = Duration::from_millis(5);

    pub fn accelerated(speed: f64) -> Self {
        Self(speed.max(1.0))
    }

    /// The real time in which `cloud_time` passes.
    pub fn scale(self, cloud_time: Duration) -> Duration {
        cloud_time.div_f64(self.0).max(Self::SHORTEST_WAIT)
    }

    /// The cloud time that passes in `real_time`.
    pub fn cloud_time(self, real_time: Duration) -> Duration {
        real_time.mul_f64(self.0)
    }

    pub async fn sleep(self, cloud_time: Duration) {
        tokio::time::sleep(self.scale(cloud_time)).await;
    }
}

/// Spaces the looks at one running operation.
///
/// The gap grows with the square root of the operation's age. For a given number of requests, that loses the least
/// time over a mix of short and long operations.
#[derive(Debug)]
pub struct Polling {
    pace: Pace,
    age: Duration,
}

impl Polling {
    const SHORTEST_GAP: f64 = 0.5;
    const LONGEST_GAP: f64 = 2.0;
    const GROWTH: f64 = 0.4;

    pub fn new(pace: Pace) -> Self {
        Self { pace, age: Duration::ZERO }
    }

    /// The cloud time waited so far.
    pub fn age(&self) -> Duration {
        self.age
    }

    /// Counts time that was waited elsewhere.
    pub fn skip(&mut self, cloud_time: Duration) {
        self.age += cloud_time;
    }

    pub async fn pause(&mut self) {
        let seconds = Self::GROWTH * self.age.as_secs_f64().sqrt();
        let gap = Duration::from_secs_f64(seconds.clamp(Self::SHORTEST_GAP, Self::LONGEST_GAP));
        self.age += gap;
        self.pace.sleep(gap).await;
    }
}

/// Jittered exponential pauses that end once they add up to a budget.
///
/// Only the pauses count, so time spent on a slow request or on someone else's task never uses up the retries.
#[derive(Clone, Debug)]
pub struct Backoff {
    pace: Pace,
    next: Duration,
    budget: Duration,
}

impl Backoff {
    const FIRST: Duration = Duration::from_millis(250);
    const LONGEST: Duration = Duration::from_secs(8);

    pub fn new(pace: Pace, budget: Duration) -> Self {
        Self { pace, next: Self::FIRST, budget }
    }

    /// Takes the next pause out of the budget and returns its real length, or `None` when it is time to give up.
    pub fn take(&mut self) -> Option<Duration> {
        if self.budget.is_zero() {
            return None;
        }
        let pause = self.next.min(self.budget);
        self.budget -= pause;
        self.next = (self.next * 2).min(Self::LONGEST);
        Some(self.pace.scale(pause.mul_f64(0.5 + fastrand::f64() / 2.0)))
    }

    /// Pauses before another try, or hands `error` back when it is time to give up.
    pub async fn pause_or<E>(&mut self, error: E) -> Result<(), E> {
        tokio::time::sleep(self.take().ok_or(error)?).await;
        Ok(())
    }

    /// Repeats something that is harmless to repeat, for as long as it fails for a passing reason.
    pub async fn retry<T, E, F: Future<Output = Result<T, E>>>(
        mut self,
        attempt: impl Fn() -> F,
        is_transient: fn(&E) -> bool,
    ) -> Result<T, E> {
        loop {
            match attempt().await {
                Err(error) if is_transient(&error) => self.pause_or(error).await?,
                outcome => return outcome,
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use tokio::time::Instant;

    #[tokio::test(start_paused = true)]
    async fn polling_is_sparse_yet_never_more_than_two_seconds_late() {
        let start = Instant::now();
        let mut polling = Polling::new(Pace::REAL);
        let mut looks = 0;
        while start.elapsed() < Duration::from_secs(100) {
            let before = Instant::now();
            polling.pause().await;
            assert!(before.elapsed() <= Duration::from_millis(2001));
            looks += 1;
        }
        assert!((50..=65).contains(&looks), "{looks} looks");
    }

    #[test]
    fn the_number_of_retries_is_bounded_and_the_same_at_any_pace() {
        let retries = |pace, seconds| {
            let mut backoff = Backoff::new(pace, Duration::from_secs(seconds));
            std::iter::from_fn(|| backoff.take()).count()
        };
        assert_eq!(retries(Pace::REAL, 60), 12);
        assert_eq!(retries(Pace::accelerated(1e6), 60), 12);
        assert_eq!(retries(Pace::REAL, 0), 0);
    }
}
