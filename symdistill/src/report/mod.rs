//! One self-contained page about a search.

pub(crate) mod analysis;
mod charts;
pub(crate) mod classes;
#[cfg(feature = "dynamics")]
pub(crate) mod dynamics;
pub(crate) mod groups;
mod plot;
pub(crate) mod quality;
pub(crate) mod readable;
mod sections;

use analysis::Analysis;
pub use plot::{Plot, PlotError};
use readable::printable;
#[cfg(feature = "dynamics")]
use symcore::dynamics::{Record, Solution};
use symcore::{Dataset, Front, Member, Outcome, Pick, Stop};

/// An HTML page with each front, its chosen equation and its plots. It loads nothing else, and has
/// no scripts.
#[derive(Clone, Debug)]
#[must_use]
pub struct Report<'a> {
    outcome: &'a Outcome,
    subject: Subject<'a>,
    facts: Vec<(String, String)>,
    row_numbers: &'a [usize],
    analyses: &'a [Analysis],
}

#[derive(Clone, Copy, Debug)]
enum Subject<'a> {
    Table(&'a Dataset),
    #[cfg(feature = "dynamics")]
    Motion(&'a Solution, &'a Record),
}

/// A column of a front's table that only some fronts have: its heading, and a member's value.
pub(crate) type FurtherLoss = (&'static str, fn(&Member) -> Option<f64>);

pub(crate) fn further_losses(front: &Front) -> Vec<FurtherLoss> {
    let all: [FurtherLoss; 2] =
        [("held out", |m| m.held_out_loss), ("vs teacher", |m| m.teacher_loss)];
    all.into_iter().filter(|(_, loss)| loss(front.chosen()).is_some()).collect()
}

/// Why a search ended: for programs, and for people.
pub(crate) fn reason(outcome: &Outcome) -> (&'static str, &'static str) {
    let has_converged = outcome.model.fronts().iter().all(|front| front.chosen().has_converged);
    match outcome.stop {
        Stop::Solved if !has_converged => ("unconverged", "Failed to fit the constants"),
        Stop::Exact => ("exact", "Found an exact fit"),
        Stop::Solved => ("solved", "Fitted the constants"),
        Stop::Stalled => ("stalled", "Stopped improving"),
        Stop::Rounds => ("rounds", "Reached the limit on rounds"),
        Stop::Time => ("time", "Reached the time limit"),
        Stop::Cancelled => ("cancelled", "Cancelled"),
        Stop::Failed => ("failed", "Failed"),
    }
}

pub(crate) fn summary(outcome @ Outcome { stop, rounds, elapsed, .. }: &Outcome) -> String {
    let rounds = if *stop == Stop::Solved {
        "in".to_owned()
    } else {
        format!("after {rounds} round(s) and")
    };
    format!("{} {rounds} {:.2} s.", reason(outcome).1, elapsed.as_secs_f64())
}

fn escaped(text: &str) -> String {
    printable(text).replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

impl<'a> Report<'a> {
    /// `data` is what the plots show: usually the rows that were searched.
    pub fn new(outcome: &'a Outcome, data: &'a Dataset) -> Self {
        Self {
            outcome,
            subject: Subject::Table(data),
            facts: Vec::new(),
            row_numbers: &[],
            analyses: &[],
        }
    }

    /// For equations of motion: the rows under the trajectories, and a phase portrait.
    #[cfg(feature = "dynamics")]
    pub fn dynamics(solution: &'a Solution, record: &'a Record) -> Self {
        let subject = Subject::Motion(solution, record);
        Self {
            outcome: &solution.outcome,
            subject,
            facts: Vec::new(),
            row_numbers: &[],
            analyses: &[],
        }
    }

    /// Adds a line to the page's last section, which should say how to repeat the run.
    pub fn setting(mut self, name: &str, value: impl ToString) -> Self {
        self.facts.push((name.to_owned(), value.to_string()));
        self
    }

    /// What the page calls each row of the data. By default they count from 1.
    pub fn row_numbers(self, row_numbers: &'a [usize]) -> Self {
        Self { row_numbers, ..self }
    }

    #[cfg(feature = "command")]
    pub(crate) fn analyses(self, analyses: &'a [Analysis]) -> Self {
        Self { analyses, ..self }
    }

    /// The figure that comes first on the page.
    pub fn plot(&self) -> Result<Plot, PlotError> {
        match self.subject {
            Subject::Table(data) => sections::first_plot(&self.outcome.model, data),
            #[cfg(feature = "dynamics")]
            Subject::Motion(solution, record) => dynamics::first_plot(solution, record),
        }
    }

    /// The text of the page.
    pub fn html(&self) -> Result<String, PlotError> {
        let fronts = self.outcome.model.fronts();
        let targets = match self.outcome.model.classifier() {
            Some(classifier) => classifier.target().to_owned(),
            None => Vec::from_iter(fronts.iter().map(Front::target)).join(", "),
        };
        let title = escaped(&format!("Equations for {targets}"));
        let (sections, rows): (String, usize) = match self.subject {
            Subject::Table(data) => (
                sections::of_model(&self.outcome.model, data, (self.row_numbers, self.analyses))?,
                data.rows(),
            ),
            #[cfg(feature = "dynamics")]
            Subject::Motion(solution, record) => {
                (dynamics::sections(solution, record)?, record.rows())
            }
        };
        let own = [
            ("Rows", rows.to_string()),
            ("Rounds", self.outcome.rounds.to_string()),
            ("Version", format!("symdistill {}", env!("CARGO_PKG_VERSION"))),
        ];
        let facts =
            self.facts.iter().map(|(name, value)| (name.as_str(), value.clone())).chain(own);
        let facts: String = facts
            .map(|(name, value)| {
                format!("<dt>{}</dt><dd>{}</dd>\n", escaped(name), escaped(&value))
            })
            .collect();
        let (style, summary) = (include_str!("style.css"), summary(self.outcome));
        Ok(format!(
            "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n\
             <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
             <title>{title}</title>\n<style>\n{style}</style>\n</head>\n<body>\n<h1>{title}</h1>\n\
             <p>{summary}</p>\n{sections}<h2>To repeat this run</h2>\n<dl>\n{facts}</dl>\n</body>\n</html>\n"
        ))
    }
}

fn figure(caption: &str, plot: &Plot) -> Result<String, PlotError> {
    Ok(format!("<figure><figcaption>{}</figcaption>{}</figure>\n", escaped(caption), plot.svg()?))
}

/// The equation with the shortest description and its alternatives, if it has any.
pub(crate) fn contenders(front: &Front) -> impl Iterator<Item = &Member> {
    let best =
        front.pick(Pick::DescriptionLength).ok().filter(|_| !front.alternatives().is_empty());
    best.into_iter().chain(front.alternatives())
}
