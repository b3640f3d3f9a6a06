//! A report that is drawn only when it is asked for.

use std::fmt;
use std::sync::Arc;

use crate::report::{PlotError, Report};

type Text = Result<String, PlotError>;
/// Hands the report to a function that draws some of it.
type Draw = dyn Fn(&dyn Fn(Report) -> Text) -> Text + Send + Sync;

/// The page that `--report` would write. It keeps the rows that it shows.
#[derive(Clone)]
pub struct Page {
    draw: Arc<Draw>,
    settings: Vec<(&'static str, String)>,
}

impl Page {
    pub(super) fn new<T: Send + Sync + 'static>(subject: T, report: fn(&T) -> Report) -> Self {
        let draw = move |draw: &dyn Fn(Report) -> Text| draw(report(&subject));
        Self { draw: Arc::new(draw), settings: Vec::new() }
    }

    pub(super) fn setting(mut self, name: &'static str, value: impl ToString) -> Self {
        self.settings.push((name, value.to_string()));
        self
    }

    /// Draws it.
    pub fn html(&self) -> Result<String, PlotError> {
        let settings = || self.settings.iter();
        (self.draw)(&|report| {
            settings().fold(report, |own, (name, value)| own.setting(name, value)).html()
        })
    }

    /// Draws only its [main figure](Report::plot).
    pub fn svg(&self) -> Result<String, PlotError> {
        (self.draw)(&|report| report.plot()?.svg())
    }
}

impl fmt::Debug for Page {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Page").field(&self.settings).finish()
    }
}
