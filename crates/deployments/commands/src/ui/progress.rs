//! A run as it goes: a bar for each phase on a terminal, and a line for each instance elsewhere.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use console::style;
use indicatif::{MultiProgress, ProgressBar, ProgressStyle};
use vmuster_executor::Event;

use super::Ui;

const BAR: &str = "{prefix:.bold} [{bar:24}] {pos}/{len} {elapsed} {wide_msg:.dim}";
const TICK: Duration = Duration::from_millis(250);

pub(crate) struct Progress<'a> {
    ui: &'a Ui,
    /// Hidden unless stderr is a terminal that can redraw lines.
    bars: MultiProgress,
    phases: Mutex<HashMap<usize, Phase>>,
}

struct Phase {
    title: String,
    items: usize,
    succeeded: usize,
    started: Instant,
    running: BTreeMap<String, Item>,
    bar: ProgressBar,
}

struct Item {
    is_canary: bool,
    started: Instant,
}

impl<'a> Progress<'a> {
    pub(crate) fn new(ui: &'a Ui) -> Self {
        Self { ui, bars: MultiProgress::new(), phases: Mutex::default() }
    }

    pub(crate) fn show(&self, event: Event) {
        let mut phases = self.phases.lock().unwrap_or_else(PoisonError::into_inner);
        match event {
            Event::PhaseStarted { phase, title, items } => {
                phases.insert(phase, self.begin(title, items));
            }
            Event::ItemStarted { phase, item, canary } => {
                let Some(phase) = phases.get_mut(&phase) else { return };
                phase.bar.set_message(item.clone());
                phase.running.insert(item, Item { is_canary: canary, started: Instant::now() });
            }
            Event::ItemProgress { phase, item, doing } => {
                let Some(phase) = phases.get(&phase) else { return };
                phase.bar.set_message(format!("{doing}: {item}"));
            }
            Event::ItemEnded { phase, item, succeeded } => {
                let Some(phase) = phases.get_mut(&phase) else { return };
                let line = phase.end_item(&item, succeeded);
                if !succeeded || self.bars.is_hidden() {
                    self.say(&line);
                }
            }
            Event::PhaseEnded { phase } => {
                let Some(Phase { title, items, succeeded, started, bar, .. }) = phases.remove(&phase) else { return };
                bar.finish_and_clear();
                self.say(&format!("{title}: {succeeded} of {items} done in {}", seconds(started)));
            }
            Event::Warning(text) => self.bars.suspend(|| self.ui.warn(&text)),
        }
    }

    /// Prints a line above the bars.
    pub(crate) fn say(&self, line: &str) {
        self.bars.suspend(|| self.ui.note(line));
    }

    fn begin(&self, title: String, items: usize) -> Phase {
        let look = ProgressStyle::with_template(BAR).expect("the template is valid").progress_chars("=> ");
        let bar = self.bars.add(ProgressBar::new(items as u64).with_style(look).with_prefix(title.clone()));
        if self.bars.is_hidden() {
            self.say(&format!("{title}: {items} to do"));
        } else {
            bar.enable_steady_tick(TICK);
        }
        Phase { title, items, succeeded: 0, started: Instant::now(), running: BTreeMap::new(), bar }
    }
}

impl Phase {
    fn end_item(&mut self, name: &str, has_succeeded: bool) -> String {
        let item = self.running.remove(name);
        self.succeeded += usize::from(has_succeeded);
        self.bar.inc(1);
        self.bar.set_message(self.running.keys().next().cloned().unwrap_or_default());

        let canary = if item.as_ref().is_some_and(|item| item.is_canary) { " (canary)" } else { "" };
        let outcome = if has_succeeded { style("done") } else { style("failed").red() };
        let time = item.map(|item| format!(" after {}", seconds(item.started))).unwrap_or_default();
        format!("{}: {name}{canary} {}{time}", self.title, outcome.for_stderr())
    }
}

fn seconds(since: Instant) -> String {
    format!("{:.1} s", since.elapsed().as_secs_f64())
}
