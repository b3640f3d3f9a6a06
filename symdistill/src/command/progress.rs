//! The progress bar, which is drawn only where standard error is a terminal.

use std::time::Duration;

use super::call::Call;
use super::console::Console;
use super::print::statement;
use crate::report::readable::Readable;
use crate::{Observer, Progress, Settings};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

const STEPS: u64 = 1000;

pub struct Bar<'a> {
    bar: ProgressBar,
    settings: &'a Settings,
    readable: Readable,
    call: Option<&'a Call>,
}

impl<'a> Bar<'a> {
    pub fn new(settings: &'a Settings, readable: Readable, console: &Console<'a>) -> Self {
        let has_budget = settings.rounds.is_some() || settings.max_seconds.is_some();
        let bar = if has_budget { gauge("{bar:20}", console) } else { spinner(console) };
        Self { bar, settings, readable, call: console.call }
    }
}

impl Observer for Bar<'_> {
    fn progress(&mut self, progress: &Progress) {
        if self.bar.is_hidden() && self.call.is_none() || progress.best.is_empty() {
            return;
        }
        let by_rounds = self.settings.rounds.map(|rounds| progress.rounds as f64 / rounds as f64);
        let by_time = self.settings.max_seconds.map(|time| progress.elapsed.as_secs_f64() / time);
        let share = by_rounds.into_iter().chain(by_time).fold(0.0, f64::max);
        self.bar.set_position((share * STEPS as f64) as u64);
        // Several targets take turns, two seconds each.
        let shown = &progress.best[progress.elapsed.as_secs() as usize / 2 % progress.best.len()];
        let figures = format!("round {}, loss {:.3e}", progress.rounds, shown.loss);
        let statement = statement(shown, &self.readable);
        if let Some(call) = self.call {
            call.reply().progress = format!("{figures}: {statement}");
        }
        self.bar.set_prefix(format!("{figures} (Ctrl-C to finish)"));
        self.bar.set_message(statement);
    }
}

/// For work of unknown length. It is cleared when it is dropped.
pub fn spinner(console: &Console) -> ProgressBar {
    gauge("{spinner}", console)
}

fn gauge(template: &str, console: &Console) -> ProgressBar {
    let is_shown = console.cluster.is_none() && console.call.is_none();
    let style =
        ProgressStyle::with_template(&format!("{template} {{elapsed}} {{prefix}}\n{{wide_msg}}"))
            .expect("the template is valid");
    let bar = if is_shown { ProgressBar::new(STEPS) } else { ProgressBar::hidden() };
    let bar = bar.with_style(style).with_finish(ProgressFinish::AndClear);
    if !bar.is_hidden() {
        bar.enable_steady_tick(Duration::from_millis(100));
    }
    bar
}
