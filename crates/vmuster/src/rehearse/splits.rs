//! Finds instances that could have shared a task and did not, and says why.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::events::{Batch, Change};
use super::forecast::Moment;

/// Moments with less of the cloud's work between them, in seconds, belong to one wave.
const WAVE: f64 = 1.0;

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Cause<'a> {
    /// Every one of the engine's slots was taken.
    Parallelism,
    /// One resource waited for another.
    Dependency { late: &'a str, awaited: &'a str },
}

#[derive(Debug, Default, PartialEq, Eq)]
pub(super) struct Effect<'a> {
    pub(super) batches: BTreeSet<&'a Batch>,
    pub(super) extra_waves: usize,
}

/// `changes` are in the order of their starts.
pub(super) fn splits(changes: &[Change], parallelism: usize) -> BTreeMap<Cause<'_>, Effect<'_>> {
    let mut finished = HashMap::<&str, Moment>::new();
    for change in changes {
        let end = finished.entry(&change.resource).or_insert(change.end);
        *end = if change.end.seconds > end.seconds { change.end } else { *end };
    }
    let full = moments_when_full(changes, parallelism);

    let (mut splits, mut latest) = (BTreeMap::<_, Effect>::new(), BTreeMap::new());
    for late in changes {
        let Some(batch) = &late.batch else { continue };
        let Some(early) = latest.insert(batch, late) else { continue };
        if late.start.in_cloud - early.start.in_cloud < WAVE || (late.end.in_cloud - early.end.in_cloud).abs() < WAVE {
            continue;
        }
        let awaited = late.dependencies.iter().filter_map(|name| Some((name.as_str(), *finished.get(name.as_str())?)));
        let awaited = awaited.max_by(|(_, one), (_, other)| one.seconds.total_cmp(&other.seconds));
        let ready = awaited.map_or(0.0, |(_, end)| end.in_cloud);
        let last_full = full[..full.partition_point(|it| it.seconds <= late.start.seconds)].last();
        let cause = match awaited {
            Some((awaited, _)) if ready - early.start.in_cloud >= WAVE => {
                Cause::Dependency { late: &late.resource, awaited }
            }
            _ if last_full.is_some_and(|full| full.seconds >= early.start.seconds) => Cause::Parallelism,
            _ => continue,
        };
        let effect = splits.entry(cause).or_default();
        effect.batches.insert(batch);
        effect.extra_waves += 1;
    }
    splits
}

/// The starts that took the engine's last slot.
fn moments_when_full(changes: &[Change], parallelism: usize) -> Vec<Moment> {
    let mut ends: Vec<_> = changes.iter().map(|change| change.end.seconds).collect();
    ends.sort_by(f64::total_cmp);
    let starts = changes.iter().map(|change| change.start).zip(1_usize..);
    let under_way =
        |start: Moment, begun: usize| begun.saturating_sub(ends.partition_point(|&end| end < start.seconds));
    starts.filter(|&(start, begun)| under_way(start, begun) >= parallelism).map(|(start, _)| start).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn vm(resource: &str, vapp: &str, (start, end): (f64, f64), dependencies: &[&str]) -> Change {
        let moment = |seconds| Moment { seconds, in_cloud: seconds };
        Change {
            resource: resource.into(),
            start: moment(start),
            end: moment(end),
            dependencies: dependencies.iter().map(|&name| name.into()).collect(),
            batch: Some(Batch { type_name: "vm", noun: "vApp", names: vec![vapp.into()] }),
        }
    }

    fn causes(changes: &[Change], parallelism: usize) -> Vec<(Cause<'_>, usize)> {
        splits(changes, parallelism).into_iter().map(|(cause, effect)| (cause, effect.extra_waves)).collect()
    }

    #[test]
    fn the_last_dependency_to_finish_is_blamed_even_if_the_slots_were_full() {
        let changes =
            [vm("a", "x", (0.0, 9.0), &[]), vm("b", "y", (0.0, 20.0), &[]), vm("c", "x", (20.1, 30.0), &["a", "b"])];
        assert_eq!(causes(&changes, 2), [(Cause::Dependency { late: "c", awaited: "b" }, 1)]);
    }

    #[test]
    fn the_parallelism_is_blamed_once_for_each_wave_and_only_if_it_was_reached() {
        let changes =
            [(0.0, 9.0), (0.1, 9.0), (9.1, 18.0), (9.2, 18.0), (18.1, 27.0)].map(|time| vm("a", "x", time, &[]));
        assert_eq!(causes(&changes, 2), [(Cause::Parallelism, 2)]);
        assert_eq!(causes(&changes, 3), []);
    }

    #[test]
    fn a_latecomer_that_joined_the_batch_is_no_split() {
        assert_eq!(causes(&[vm("a", "x", (0.0, 30.0), &[]), vm("a", "x", (5.0, 30.0), &[])], 1), []);
    }
}
