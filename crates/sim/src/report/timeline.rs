//! Draws every task on a time axis, one lane for each group.

use std::ops::Range;

use indexmap::IndexMap;

use super::{Report, counted, label};
use crate::clock::{Seconds, float};
use crate::tasks::{Task, Work};
use crate::xml::{Tag, Xml};

const WIDTH: f64 = 1200.0;
const MARGIN: f64 = 24.0;
const PLOT: Range<f64> = 170.0..WIDTH - 36.0;
const LEGEND_TOP: f64 = 80.0;
const LEGEND_COLUMNS: u32 = 4;
const LEGEND_ROW: f64 = 20.0;
/// Rows shrink until the lanes fit this height, but no further than `ROW_HEIGHTS` allows.
const PREFERRED_HEIGHT: f64 = 900.0;
const ROW_HEIGHTS: Range<f64> = 2.0..28.0;
/// What a lane needs to carry its name.
const LABEL_HEIGHT: f64 = 11.0;
const LABEL_CHARS: usize = 22;

const INK: &str = "#1f2933";
const FAINT_INK: &str = "#616e7c";
const GRID: &str = "#d9dee4";
const QUEUED: &str = "#b4bcc6";
const IDLE: &str = "#fdf0d5";
const FAILED: &str = "#c00000";

/// Okabe and Ito's palette, which stays distinct to colour-blind readers.
fn colour(work: Work) -> &'static str {
    match work {
        Work::CreateGroup => "#cc79a7",
        Work::Network => "#56b4e9",
        Work::AddVms => "#0072b2",
        Work::Reconfigure => "#e69f00",
        Work::PowerOn => "#009e73",
        Work::PowerOff => "#d55e00",
        Work::Delete => "#333333",
        Work::Other => "#d6c800",
    }
}

/// A group's tasks, in as many rows as overlap.
type Lane<'a> = Vec<Vec<&'a Task>>;

pub(crate) fn timeline(report: &Report) -> String {
    let lanes = lanes(report.tasks);
    let legend = legend(report);
    let rows = float(lanes.values().map(Vec::len).sum());
    let row_height = (PREFERRED_HEIGHT / rows).clamp(ROW_HEIGHTS.start, ROW_HEIGHTS.end);
    let top = LEGEND_TOP + (float(legend.len()) / f64::from(LEGEND_COLUMNS)).ceil() * LEGEND_ROW + 30.0;
    let plot = Plot { report, top, bottom: top + rows * row_height, row_height };
    let height = (plot.bottom + 2.0 * MARGIN).ceil();

    Xml::document(&[("xmlns", "http://www.w3.org/2000/svg")], |svg| {
        svg.tag("svg")
            .attr("width", WIDTH)
            .attr("height", height)
            .attr("viewBox", format_args!("0 0 {WIDTH} {height}"))
            .attr("font-family", "system-ui, sans-serif")
            .attr("font-size", 12)
            .children(|svg| {
                rect(svg, 0.0..WIDTH, 0.0..height, "white").empty();
                draw_heading(svg, report);
                draw_legend(svg, &legend);
                plot.draw_background(svg);
                plot.draw_lanes(svg, &lanes);
            });
    })
}

fn lanes(tasks: &[Task]) -> IndexMap<&str, Lane<'_>> {
    let mut lanes = IndexMap::<_, Lane>::new();
    for task in tasks {
        let rows = lanes.entry(task.spec.group.as_str()).or_default();
        let is_free =
            |row: &&mut Vec<&Task>| row.last().and_then(|last| last.ended_at).is_some_and(|end| end <= task.queued_at);
        match rows.iter_mut().find(is_free) {
            Some(row) => row.push(task),
            None => rows.push(vec![task]),
        }
    }
    lanes
}

fn legend(report: &Report) -> Vec<(&'static str, String)> {
    let kinds = report.by_work().map(|(work, totals)| {
        (colour(work), format!("{}: {}, {:.0} s", label(work), counted(totals.tasks, "task"), totals.running))
    });
    let mut entries: Vec<_> = kinds.collect();
    let all = report.totals(report.tasks);
    entries.push((QUEUED, format!("queued: {:.0} s", all.queued)));
    entries.push((IDLE, format!("idle, waiting on the client: {:.0} s", report.idle())));
    if all.failed > 0 {
        entries.push((FAILED, format!("failed (outlined): {}", counted(all.failed, "task"))));
    }
    entries
}

fn draw_heading(svg: &mut Xml, report: &Report) {
    text(svg, MARGIN, 34.0, INK).attr("font-size", 18).attr("font-weight", "bold").text(format_args!(
        "{:.0} s simulated: {}, {}",
        report.elapsed(),
        counted(report.tasks.len(), "task"),
        counted(report.counters.requests, "request"),
    ));
    let slots = report.slots.map(|slots| format!(", {}", counted(slots, "task slot"))).unwrap_or_default();
    text(svg, MARGIN, 56.0, FAINT_INK).text(format_args!("{}{slots}", report.setting));
}

fn draw_legend(svg: &mut Xml, entries: &[(&str, String)]) {
    let column_width = (WIDTH - 2.0 * MARGIN) / f64::from(LEGEND_COLUMNS);
    for (place, (fill, caption)) in (0..).zip(entries) {
        let x = MARGIN + f64::from(place % LEGEND_COLUMNS) * column_width;
        let y = LEGEND_TOP + f64::from(place / LEGEND_COLUMNS) * LEGEND_ROW;
        rect(svg, x..x + 12.0, y..y + 12.0, fill).attr("stroke", GRID).empty();
        text(svg, x + 18.0, y + 10.0, INK).text(caption);
    }
}

struct Plot<'a> {
    report: &'a Report<'a>,
    top: f64,
    bottom: f64,
    row_height: f64,
}

impl Plot<'_> {
    fn x(&self, moment: Seconds) -> f64 {
        let share = (moment - self.report.span.start) / self.report.elapsed().max(1.0);
        PLOT.start + share * (PLOT.end - PLOT.start)
    }

    fn draw_background(&self, svg: &mut Xml) {
        for idle in self.report.idle_stretches() {
            rect(svg, self.x(idle.start)..self.x(idle.end), self.top..self.bottom, IDLE).empty();
        }
        let elapsed = self.report.elapsed();
        let step = tick_step(elapsed);
        for tick in (0..).map(|n| f64::from(n) * step).take_while(|&tick| tick <= elapsed) {
            let x = self.x(self.report.span.start + tick);
            rect(svg, x - 0.5..x + 0.5, self.top - 4.0..self.bottom + 4.0, GRID).empty();
            for y in [self.top - 9.0, self.bottom + 18.0] {
                text(svg, x, y, FAINT_INK).attr("text-anchor", "middle").text(format_args!("{tick:.0} s"));
            }
        }
    }

    fn draw_lanes(&self, svg: &mut Xml, lanes: &IndexMap<&str, Lane>) {
        let mut y = self.top;
        let mut last_label = f64::NEG_INFINITY;
        for (group, rows) in lanes {
            let height = float(rows.len()) * self.row_height;
            let middle = y + height / 2.0;
            if middle - last_label >= LABEL_HEIGHT {
                let label = text(svg, PLOT.start - 8.0, middle + 4.0, INK);
                label.attr("text-anchor", "end").attr("font-size", 11).text(shortened(group));
                last_label = middle;
            }
            if height >= LABEL_HEIGHT {
                rect(svg, MARGIN..PLOT.end, y + height - 0.25..y + height + 0.25, GRID).empty();
            }
            for row in rows {
                for task in row {
                    self.draw_task(svg, task, y);
                }
                y += self.row_height;
            }
        }
    }

    fn draw_task(&self, svg: &mut Xml, task: &Task, y: f64) {
        let now = self.report.span.end;
        let band = |share: f64| {
            let inset = self.row_height * (1.0 - share) / 2.0;
            y + inset..y + self.row_height - inset
        };
        let (started, running) = (task.waited_until(now), task.time_running(now));
        if started > task.queued_at {
            rect(svg, self.x(task.queued_at)..self.x(started), band(0.35), QUEUED).empty();
        }
        // A hair's gap keeps neighbours of one colour apart; the shortest task stays visible.
        let left = self.x(started);
        let right = (self.x(started + running) - 0.5).max(left + 0.75);
        let bar = rect(svg, left..right, band(0.8), colour(task.spec.work));
        let tooltip = format!(
            "{}: {} on {}, {running:.1} s after {:.1} s in the queue",
            task.spec.group,
            task.spec.operation,
            counted(task.spec.vms, "VM"),
            started - task.queued_at,
        );
        bar.attr_if("stroke", task.failed().then_some(FAILED))
            .attr_if("stroke-width", task.failed().then_some(2))
            .children(|svg| svg.leaf("title", tooltip));
    }
}

/// One, two or five times a power of ten, for at most ten ticks.
fn tick_step(elapsed: Seconds) -> Seconds {
    let least = (elapsed / 10.0).max(1.0);
    let power = 10_f64.powf(least.log10().floor());
    [1.0, 2.0, 5.0].map(|factor| factor * power).into_iter().find(|&step| step >= least).unwrap_or(10.0 * power)
}

/// Cuts the middle, since names in a fleet differ at the end.
fn shortened(name: &str) -> String {
    let chars: Vec<_> = name.chars().collect();
    if chars.len() <= LABEL_CHARS {
        return name.to_owned();
    }
    let keep = LABEL_CHARS / 2 - 1;
    chars[..keep].iter().chain(&['…']).chain(&chars[chars.len() - keep..]).collect()
}

fn rect<'a>(svg: &'a mut Xml, x: Range<f64>, y: Range<f64>, fill: &str) -> Tag<'a> {
    svg.tag("rect")
        .attr("x", format_args!("{:.2}", x.start))
        .attr("y", format_args!("{:.2}", y.start))
        .attr("width", format_args!("{:.2}", x.end - x.start))
        .attr("height", format_args!("{:.2}", y.end - y.start))
        .attr("fill", fill)
}

fn text<'a>(svg: &'a mut Xml, x: f64, y: f64, fill: &str) -> Tag<'a> {
    svg.tag("text").attr("x", format_args!("{x:.1}")).attr("y", format_args!("{y:.1}")).attr("fill", fill)
}
