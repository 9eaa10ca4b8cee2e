//! The table printed at the end of a run.

use super::{Report, Totals, counted, label};

pub(crate) fn summary(report: &Report) -> String {
    let mut lines = vec![format!("Simulated {}", report.setting), String::new()];
    let all = report.totals(report.tasks);
    if all.tasks > 0 {
        lines.push(format!("  {:<16}{:>7}{:>12}{:>12}", "task", "count", "running", "queued"));
        lines.extend(report.by_work().map(|(work, totals)| row(label(work), &totals)));
        lines.extend([row("all", &all), String::new()]);
    }

    let (elapsed, counters) = (report.elapsed(), report.counters);
    if elapsed > 0.0 {
        lines.push(format!("  {elapsed:.0} s simulated, from the first request to the last request or task"));
        lines.push(format!("  {:.0} s of that with no task running, waiting on the client", report.idle()));
        let average = all.running / elapsed;
        lines.push(match report.slots {
            Some(slots) => format!("  {average:.1} of {} in use on average", counted(slots, "task slot")),
            None => format!("  {average:.1} tasks running on average"),
        });
    }
    lines.push(format!(
        "  {} on {}, {}, {} refused as busy",
        counted(counters.requests, "request"),
        counted(counters.connections, "connection"),
        counted(counters.logins, "login"),
        counters.refused_busy,
    ));
    if counters.throttled > 0 {
        lines.push(format!("  {} answered 429", counted(counters.throttled, "request")));
    }
    if report.faults > 0 {
        lines.push(format!("  {} injected (--seed {})", counted(report.faults, "fault"), report.seed));
    }
    lines.join("\n") + "\n"
}

fn row(label: &str, totals: &Totals) -> String {
    let Totals { tasks, failed, running, queued } = totals;
    let failures = if *failed > 0 { format!("   {failed} failed") } else { String::new() };
    format!("  {label:<16}{tasks:>7}{running:>10.0} s{queued:>10.0} s{failures}")
}
