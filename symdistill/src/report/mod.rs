//! One self-contained page about a search.

mod charts;
#[cfg(feature = "dynamics")]
pub(crate) mod dynamics;
mod plot;
pub(crate) mod quality;
pub(crate) mod readable;

pub use plot::{Plot, PlotError};
use quality::Quality;
use readable::{Readable, details, printable};
#[cfg(feature = "dynamics")]
use symcore::dynamics::{Record, Solution};
use symcore::{Dataset, Format, Front, Member, Outcome, Pick, Stop};

/// An HTML page with each front, its chosen equation and its plots. It loads nothing else, and has
/// no scripts.
#[derive(Clone, Debug)]
#[must_use]
pub struct Report<'a> {
    outcome: &'a Outcome,
    subject: Subject<'a>,
    facts: Vec<(String, String)>,
    row_numbers: &'a [usize],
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
        Self { outcome, subject: Subject::Table(data), facts: Vec::new(), row_numbers: &[] }
    }

    /// For equations of motion: the rows under the trajectories, and a phase portrait.
    #[cfg(feature = "dynamics")]
    pub fn dynamics(solution: &'a Solution, record: &'a Record) -> Self {
        let subject = Subject::Motion(solution, record);
        Self { outcome: &solution.outcome, subject, facts: Vec::new(), row_numbers: &[] }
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

    /// The text of the page.
    pub fn html(&self) -> Result<String, PlotError> {
        let fronts = self.outcome.model.fronts();
        let title = escaped(&format!(
            "Equations for {}",
            Vec::from_iter(fronts.iter().map(Front::target)).join(", ")
        ));
        let (sections, rows): (String, usize) = match self.subject {
            Subject::Table(data) => {
                let readable = Readable::new(data)?;
                let sections = fronts.iter().map(|front| self.section(front, data, &readable));
                (sections.collect::<Result<_, _>>()?, data.rows())
            }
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

    fn section(
        &self,
        front: &Front,
        data: &Dataset,
        readable: &Readable,
    ) -> Result<String, PlotError> {
        let Member { equation, complexity, loss, .. } = front.chosen();
        let row_number = |row: usize| self.row_numbers.get(row).copied().unwrap_or(row + 1);
        let quality = Quality::new(front, data)?;
        let verdict = escaped(&quality.lines(front, row_number).join(" "));
        let counted = data.counted_rows();
        let strays = quality.strays.iter().filter_map(|row| counted.binary_search(row).ok());
        let (data, strays) = (&data.select(&counted)?, &Vec::from_iter(strays));
        let plots = [
            Plot::banded_curve(front, data, strays)?.map(|plot| ("The fitted curve", plot)),
            Some(("The front", Plot::front(front))),
            Some(("Predicted against actual", Plot::predictions(equation, data)?.marked(strays))),
            Some(("Residuals", Plot::residuals(equation, data)?.marked(strays))),
        ];
        let figures = plots.into_iter().flatten().map(|(caption, plot)| figure(caption, &plot));
        let figures: String = figures.collect::<Result<_, _>>()?;
        let notes = details(front.chosen()).map(|note| format!("<li>{}</li>", escaped(&note)));
        let notes = Some(String::from_iter(notes)).filter(|notes| !notes.is_empty());
        let notes = notes.map_or(String::new(), |notes| {
            format!("<h3>Constants and derived inputs</h3>\n<ul>{notes}</ul>\n")
        });
        Ok(format!(
            "<h2>{}</h2>\n<div class=\"scrolls\">{}</div>\n<p>Complexity {complexity}, loss {loss:.4e}. {verdict}</p>\n\
             {notes}{}<div class=\"plots\">\n{figures}</div>\n<h3>The best equation of each size</h3>\n\
             {}\n",
            escaped(front.target()),
            readable.rounded(equation).export(Format::MathMl),
            alternatives(front, readable),
            table(front, readable),
        ))
    }
}

fn figure(caption: &str, plot: &Plot) -> Result<String, PlotError> {
    Ok(format!("<figure><figcaption>{}</figcaption>{}</figure>\n", escaped(caption), plot.svg()?))
}

fn alternatives(front: &Front, readable: &Readable) -> String {
    let row = |member: &Member| {
        let formula = escaped(&readable.rounded(&member.equation).to_string());
        format!("<tr><td>{:.3}</td><td><code>{formula}</code></td></tr>\n", front.weight(member))
    };
    let rows: String = contenders(front).map(row).collect();
    if rows.is_empty() {
        return rows;
    }
    format!(
        "<h3>The rows allow each of these</h3>\n<table>\n<tr><th>weight</th><th>equation</th></tr>\n{rows}</table>\n"
    )
}

/// The equation with the shortest description and its alternatives, if it has any.
pub(crate) fn contenders(front: &Front) -> impl Iterator<Item = &Member> {
    let best =
        front.pick(Pick::DescriptionLength).ok().filter(|_| !front.alternatives().is_empty());
    best.into_iter().chain(front.alternatives())
}

fn table(front: &Front, readable: &Readable) -> String {
    let further = further_losses(front);
    let row = |member: &Member| {
        let losses =
            [member.loss].into_iter().chain(further.iter().filter_map(|(_, loss)| loss(member)));
        let losses: String = losses.map(|loss| format!("<td>{loss:.4e}</td>")).collect();
        let class = if member == front.chosen() { " class=\"chosen\"" } else { "" };
        let formula = escaped(&readable.rounded(&member.equation).to_string());
        format!(
            "<tr{class}><td>{}</td>{losses}<td><code>{formula}</code></td></tr>\n",
            member.complexity
        )
    };
    let headings: String =
        further.iter().map(|(heading, _)| format!("<th>{heading}</th>")).collect();
    let rows: String = front.members().iter().map(row).collect();
    format!(
        "<table>\n<tr><th>size</th><th>loss</th>{headings}<th>equation</th></tr>\n{rows}</table>"
    )
}
