//! Turns the moments of a fast rehearsal into those of a real run.
//!
//! The simulator's clock runs fast, but the engine and the provider do not. So time in which the cloud had work in hand
//! counts at the clock's speed, and all other time counts as it really passed.

use std::ops::Range;
use std::time::Instant;

pub(super) struct Forecast {
    start: Instant,
    speed: f64,
    /// In simulated seconds, in order and apart, each with the sum of those before it.
    busy: Vec<(Range<f64>, f64)>,
}

/// A moment in a real run, in seconds from its start.
#[derive(Clone, Copy, Debug)]
pub(super) struct Moment {
    pub(super) seconds: f64,
    /// The part of them in which the cloud was at work.
    pub(super) in_cloud: f64,
}

impl Forecast {
    /// The simulator's clock was started at `start`.
    pub(super) fn new(start: Instant, speed: f64, mut times: Vec<Range<f64>>) -> Self {
        times.sort_by(|one, other| one.start.total_cmp(&other.start));
        let mut busy = Vec::<(Range<f64>, f64)>::new();
        for time in times {
            match busy.last_mut() {
                Some((last, _)) if time.start <= last.end => last.end = last.end.max(time.end),
                last => {
                    let before = last.map_or(0.0, |(last, before)| *before + last.end - last.start);
                    busy.push((time, before));
                }
            }
        }
        Self { start, speed, busy }
    }

    pub(super) fn at(&self, instant: Instant) -> Moment {
        let real = (instant - self.start).as_secs_f64();
        let simulated = real * self.speed;
        let begun = &self.busy[..self.busy.partition_point(|(time, _)| time.start < simulated)];
        let in_cloud = begun.last().map_or(0.0, |(time, before)| before + time.end.min(simulated) - time.start);
        Moment { seconds: in_cloud + real - in_cloud / self.speed, in_cloud }
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn only_the_clouds_time_is_multiplied_and_overlaps_count_once() {
        let start = Instant::now();
        let forecast = Forecast::new(start, 10.0, vec![60.0..80.0, 10.0..30.0, 20.0..40.0, 25.0..26.0]);
        for (real, expected) in [(1, 1.0), (2, 11.0), (5, 32.0), (7, 43.0), (10, 55.0)] {
            let seconds = forecast.at(start + Duration::from_secs(real)).seconds;
            assert!((seconds - expected).abs() < 1e-9, "{real} s gave {seconds}");
        }
    }
}
