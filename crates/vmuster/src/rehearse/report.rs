//! What a rehearsal prints.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Display, Formatter};

use super::events::Change;
use super::forecast::Moment;
use super::splits::{Cause, Effect, splits};

const BAR: u32 = 40;
/// Of a list, before the rest is counted.
const SHOWN: usize = 8;

pub(super) struct Report<'a> {
    /// The simulated cloud and its profile.
    pub(super) setting: String,
    /// `None` if the apply failed.
    pub(super) end: Option<Moment>,
    pub(super) parallelism: u32,
    pub(super) changes: &'a [Change],
    pub(super) untimed: BTreeMap<String, usize>,
    /// Those of remote state that got placeholders.
    pub(super) outputs: BTreeSet<String>,
    pub(super) made_up: Vec<String>,
    pub(super) left_out: &'a [(String, String)],
}

impl Display for Report<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if let Some(end) = self.end {
            writeln!(f, "Predicted time: {} at -parallelism={}", duration(end.seconds), self.parallelism)?;
            writeln!(f, "Simulated on {}, not measured on your cloud.", self.setting)?;
            section(f, "Timeline", self.timeline(end.seconds))?;
            let splits = splits(self.changes, self.parallelism as usize);
            section(f, "Batches that were split", splits.iter().map(|(cause, effect)| self.split(cause, effect)))?;
        } else {
            writeln!(f, "No time is predicted, since the apply failed on the simulated {}.", self.setting)?;
        }
        let untimed = self.untimed.iter().map(|(name, count)| format!("{name} ({count})"));
        section(f, "Untimed, and answered with placeholders", untimed)?;
        section(f, "Remote state with placeholders, which --remote-state replaces", self.outputs.iter().cloned())?;
        section(f, "Made up on first use", self.made_up.iter().cloned())?;

        let mut places = BTreeMap::<_, Vec<_>>::new();
        for (kind, place) in self.left_out {
            places.entry(kind).or_default().push(place.clone());
        }
        section(f, "Left out", places.into_iter().map(|(kind, places)| format!("{kind} at {}", some_of(&places))))
    }
}

impl Report<'_> {
    /// A row for each resource, marked wherever one of its instances was being made.
    fn timeline(&self, total: f64) -> Vec<String> {
        let mut rows = BTreeMap::<&str, Vec<&Change>>::new();
        for change in self.changes {
            rows.entry(&change.resource).or_default().push(change);
        }
        let mut rows: Vec<_> = rows.into_iter().map(|(name, all)| (format!("{name} ({})", all.len()), all)).collect();
        rows.sort_by(|(_, one), (_, other)| one[0].start.seconds.total_cmp(&other[0].start.seconds));
        let width = rows.iter().map(|(label, _)| label.chars().count()).max().unwrap_or_default();
        let row = |(label, all): &(String, Vec<&Change>)| {
            let edge = |cell: u32| total * f64::from(cell) / f64::from(BAR);
            let is_busy = |cell| all.iter().any(|it| it.start.seconds < edge(cell + 1) && it.end.seconds >= edge(cell));
            let bar: String = (0..BAR).map(|cell| if is_busy(cell) { '#' } else { '.' }).collect();
            let end = all.iter().map(|change| change.end.seconds).fold(0.0, f64::max);
            format!("{label:<width$}  {bar}  {:.0} to {end:.0} s", all[0].start.seconds)
        };
        rows.iter().map(row).collect()
    }

    fn split(&self, cause: &Cause, Effect { batches, extra_waves }: &Effect) -> String {
        let cause = match cause {
            Cause::Parallelism => format!("-parallelism={} was used up", self.parallelism),
            Cause::Dependency { late, awaited } => format!("{late} depends on {awaited}"),
        };
        let name =
            |names: &[String]| names.last().and_then(|name| name.rsplit('/').next()).unwrap_or_default().to_owned();
        let places: Vec<_> = batches.iter().map(|batch| format!("{} {:?}", batch.noun, name(&batch.names))).collect();
        let noun = if *extra_waves == 1 { "batch" } else { "batches" };
        format!("{cause}: {extra_waves} more {noun} in {}", some_of(&places))
    }
}

fn section(f: &mut Formatter<'_>, title: &str, lines: impl IntoIterator<Item = String>) -> fmt::Result {
    let mut lines = lines.into_iter().peekable();
    if lines.peek().is_some() {
        writeln!(f, "\n{title}")?;
    }
    lines.try_for_each(|line| writeln!(f, "  {line}"))
}

fn some_of(items: &[String]) -> String {
    match items.split_at_checked(SHOWN) {
        Some((shown, rest @ [_, ..])) => format!("{} and {} more", shown.join(", "), rest.len()),
        _ => items.join(", "),
    }
}

fn duration(seconds: f64) -> String {
    if seconds < 120.0 { format!("{seconds:.0} s") } else { format!("{seconds:.0} s ({:.1} min)", seconds / 60.0) }
}
