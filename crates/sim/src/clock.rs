//! Simulated time.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, PoisonError, RwLock};
use std::time::{Duration, Instant};

use jiff::Timestamp;

/// Simulated seconds: a duration, or a moment counted from the simulator's start.
pub(crate) type Seconds = f64;

/// From this speed on, a task has ended by its first poll.
const INSTANT_SPEED: f64 = 1e6;

/// Tokio's timers round up to a millisecond, which would distort waits shorter than this.
const SHORT_WAIT: Duration = Duration::from_millis(5);

/// The source of simulated time. Clones show the same time.
#[derive(Clone, Debug)]
pub struct Clock {
    /// Oldest first, and never empty.
    stretches: Arc<RwLock<Vec<Stretch>>>,
    started: Timestamp,
    source: Source,
}

/// A time of one speed, by its start on the real clock and on the simulated one.
#[derive(Clone, Copy, Debug)]
struct Stretch {
    real: Duration,
    simulated: Seconds,
    speed: f64,
}

impl Stretch {
    fn moment_at(self, real: Duration) -> Seconds {
        self.simulated + real.saturating_sub(self.real).as_secs_f64() * self.speed
    }
}

#[derive(Clone, Debug)]
enum Source {
    Running(Instant),
    Manual { millis: Arc<AtomicU64> },
}

impl Clock {
    /// A clock on which `speed` seconds pass in each real second.
    pub fn running(speed: f64) -> Self {
        let stretches = Arc::new(RwLock::new(vec![Stretch { real: Duration::ZERO, simulated: 0.0, speed }]));
        Self { stretches, started: Timestamp::now(), source: Source::Running(Instant::now()) }
    }

    /// A clock that moves only through [`advance`](Self::advance). Requests take no time on it.
    pub fn manual() -> Self {
        Self { source: Source::Manual { millis: Arc::default() }, ..Self::running(1.0) }
    }

    /// Moves a manual clock forward. Panics on a running one.
    pub fn advance(&self, by: Duration) {
        let Source::Manual { millis } = &self.source else {
            panic!("only a manual clock can be advanced");
        };
        millis.fetch_add(by.as_millis().try_into().expect("a sane duration"), Ordering::Relaxed);
    }

    /// The stretch that a moment lies in.
    fn stretch_at(&self, moment: Seconds) -> Stretch {
        let stretches = self.stretches.read().unwrap_or_else(PoisonError::into_inner);
        *stretches.iter().rfind(|stretch| stretch.simulated <= moment).unwrap_or(&stretches[0])
    }

    pub(crate) fn speed(&self) -> f64 {
        self.stretch_at(Seconds::INFINITY).speed
    }

    /// Changes the speed from now on.
    pub(crate) fn set_speed(&self, speed: f64) {
        let real = self.elapsed();
        let simulated = self.stretch_at(Seconds::INFINITY).moment_at(real);
        self.stretches.write().unwrap_or_else(PoisonError::into_inner).push(Stretch { real, simulated, speed });
    }

    pub(crate) fn tasks_end_at_once(&self) -> bool {
        self.speed() >= INSTANT_SPEED
    }

    /// The real time since the start.
    pub(crate) fn elapsed(&self) -> Duration {
        match &self.source {
            Source::Running(since) => since.elapsed(),
            Source::Manual { millis } => Duration::from_millis(millis.load(Ordering::Relaxed)),
        }
    }

    pub(crate) fn now(&self) -> Seconds {
        self.stretch_at(Seconds::INFINITY).moment_at(self.elapsed())
    }

    /// How long a simulated duration really lasts.
    pub(crate) fn real(&self, duration: Seconds) -> Duration {
        Duration::from_secs_f64(duration.max(0.0) / self.speed())
    }

    /// The wall-clock time of a simulated moment.
    pub(crate) fn wall_time(&self, moment: Seconds) -> Timestamp {
        let Stretch { real, simulated, speed } = self.stretch_at(moment);
        self.started + real + Duration::from_secs_f64((moment - simulated).max(0.0) / speed)
    }

    pub(crate) async fn sleep(&self, duration: Seconds) {
        let wait = self.real(duration);
        if matches!(self.source, Source::Manual { .. }) || wait < Duration::from_micros(1) {
            return;
        }
        if wait < SHORT_WAIT {
            // Fails only when the runtime is shutting down.
            let _ = tokio::task::spawn_blocking(move || std::thread::sleep(wait)).await;
        } else {
            tokio::time::sleep(wait).await;
        }
    }
}

pub(crate) fn parse_speed(text: &str) -> Result<f64, &'static str> {
    check_speed(text.parse().unwrap_or(f64::NAN))
}

pub(crate) fn check_speed(speed: f64) -> Result<f64, &'static str> {
    (1e-3..=1e9).contains(&speed).then_some(speed).ok_or("expected a number from 0.001 to 1000000000")
}

/// A count, for multiplying with.
#[expect(clippy::cast_precision_loss, reason = "counts stay far below 2^52")]
pub(crate) fn float(count: usize) -> f64 {
    count as f64
}
