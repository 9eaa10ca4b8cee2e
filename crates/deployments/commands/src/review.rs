//! What the user reads before agreeing: how the documents differ, and what will happen.

use std::collections::BTreeMap;
use std::fmt::Write;

use console::style;
use vmuster_manifest::DiffLine;
use vmuster_planner::{Change, ChangeKind, PartedDisk, Plan};

use crate::ui::{count, size};

/// Lines marked `+` and `-`, and a blank line after them.
pub(crate) fn diff(lines: &[DiffLine]) -> String {
    let mut text = String::new();
    for line in lines {
        let _ = match line {
            DiffLine::Context(line) => writeln!(text, "  {line}"),
            DiffLine::Added(line) => writeln!(text, "{}", style(format_args!("+ {line}")).green()),
            DiffLine::Removed(line) => writeln!(text, "{}", style(format_args!("- {line}")).red()),
        };
    }
    if !lines.is_empty() {
        text.push('\n');
    }
    text
}

/// A line for each instance that changes, then the totals. Disks come last, where they cannot scroll away.
pub(crate) fn plan(plan: &Plan) -> String {
    let mut text = changes(&plan.changes);
    for note in &plan.notes {
        let _ = writeln!(text, "{} {note}", style("note:").bold());
    }
    if !plan.parted_disks.is_empty() {
        let disks = count(plan.parted_disks.len(), "persistent disk");
        let _ = writeln!(text, "\n{} this orphans {disks}:", style("warning:").yellow().bold());
        for PartedDisk { instance, zone, disk, why } in &plan.parted_disks {
            let cid = disk.cid.as_deref().unwrap_or("a disk that may have been made");
            let zone = zone.as_ref().map(|zone| format!(" in {zone}")).unwrap_or_default();
            let _ = writeln!(text, "  {cid} ({}) of {instance}{zone}: {why}", size(disk.size_mib));
        }
        text.push_str("An orphan keeps its data until `vmuster delete-disk`; `vmuster attach-disk` brings it back.\n");
    }
    text
}

fn changes(changes: &[Change]) -> String {
    let width = |measure: fn(&Change) -> usize| changes.iter().map(measure).max().unwrap_or(0);
    let (group_width, zone_width) = (width(|change| change.group.len()), width(|change| zone(change).len()));
    let index_width = width(|change| change.index.checked_ilog10().unwrap_or(0) as usize + 1);

    let mut text = String::new();
    let mut totals = BTreeMap::new();
    for change @ Change { id, group, index, ips, kind, reasons, .. } in changes {
        *totals.entry(*kind).or_insert(0) += 1;
        let verb = style(format!("{:8}", kind.to_string()));
        let verb = match kind {
            ChangeKind::Create | ChangeKind::Start => verb.green(),
            ChangeKind::Recreate | ChangeKind::Update | ChangeKind::Restart => verb.yellow(),
            ChangeKind::Stop | ChangeKind::Detach | ChangeKind::Delete => verb.red(),
        };
        let padding = group_width - group.len();
        let _ = write!(text, "{verb}  {group}/{id}{:padding$}  {index:index_width$}  {:zone_width$}", "", zone(change));
        for ip in ips {
            let _ = write!(text, "  {ip}");
        }
        if !reasons.is_empty() {
            let _ = write!(text, "  ({})", reasons.join(", "));
        }
        text.truncate(text.trim_end().len());
        text.push('\n');
    }
    if totals.is_empty() {
        return "Plan: no instance changes.\n".to_owned();
    }
    let totals: Vec<_> = totals.iter().map(|(kind, total)| format!("{total} to {kind}")).collect();
    let _ = writeln!(text, "\nPlan: {}.", totals.join(", "));
    text
}

fn zone(change: &Change) -> &str {
    change.zone.as_deref().unwrap_or("-")
}
