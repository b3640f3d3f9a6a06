//! Prints the outcome of a search, for people or for programs.

use std::io::{self, Write};

use serde_json::{Value, json};
use symdistill::{DataError, Dataset, Equation, Format, Front, Member, Outcome, Stop, Table};

const FEWEST_DIGITS: usize = 5;
const PROBE_ROWS: usize = 256;

/// Shows equations with as few digits as keep them true to the data.
pub struct Readable {
    rows: Table,
}

impl Readable {
    pub fn new(data: &Dataset) -> Result<Self, DataError> {
        let stride = data.rows().div_ceil(PROBE_ROWS);
        let thinned = data.inputs().names().iter().map(|name| {
            Ok((
                name,
                data.inputs().column(name)?.iter().step_by(stride).copied().collect::<Vec<_>>(),
            ))
        });
        Ok(Self { rows: Table::new(thinned.collect::<Result<Vec<_>, DataError>>()?)? })
    }

    /// Constants that nearly cancel, as with years or Unix times, need more digits than others.
    fn formula(&self, equation: &Equation) -> String {
        let values = |equation: &Equation| equation.predict(&self.rows).unwrap_or_default();
        let exact = values(equation);
        let [low, high] =
            [f64::min, f64::max].map(|pick| exact.iter().copied().fold(f64::NAN, pick));
        let tolerance = if high > low { 1e-3 * (high - low) } else { 1e-4 * high.abs() };
        let is_true = |rounded: &Equation| {
            values(rounded).iter().zip(&exact).all(|(a, b)| (a - b).abs() <= tolerance)
        };
        let shortest = (FEWEST_DIGITS..17).map(|digits| equation.rounded(digits)).find(is_true);
        printable(&shortest.as_ref().unwrap_or(equation).to_string())
    }

    pub fn statement(&self, equation: &Equation) -> String {
        format!("{} = {}", printable(equation.target()), self.formula(equation))
    }
}

/// A column's name must not steer the terminal.
fn printable(text: &str) -> String {
    text.replace(char::is_control, " ")
}

pub fn text(outcome: &Outcome, readable: &Readable, out: &mut impl Write) -> io::Result<()> {
    let (_, reason) = stop(outcome.stop);
    writeln!(
        out,
        "{reason} after {} round(s) and {:.2} s.",
        outcome.rounds,
        outcome.elapsed.as_secs_f64()
    )?;
    for front in outcome.model.fronts() {
        writeln!(out, "\n  size        loss   score  equation")?;
        for member @ Member { equation, complexity, loss, score, .. } in front.members() {
            let mark = if member == front.chosen() { '>' } else { ' ' };
            writeln!(
                out,
                "{mark} {complexity:>4} {loss:>11.4e} {score:>7.3}  {}",
                readable.formula(equation)
            )?;
        }
        writeln!(out, "\n{}", readable.statement(&front.chosen().equation))?;
    }
    Ok(())
}

pub fn json(outcome: &Outcome, out: &mut impl Write) -> io::Result<()> {
    let member = |member: &Member| {
        json!({
            "sympy": member.equation.export(Format::SymPy),
            "text": member.equation.to_string(),
            "complexity": member.complexity,
            "loss": member.loss,
            "score": member.score,
            "description_length": member.description_length,
        })
    };
    let output = |front: &Front| {
        let members: Vec<Value> = front.members().iter().map(member).collect();
        json!({"name": front.target(), "best": member(front.chosen()), "front": members})
    };
    let object = json!({
        "outputs": outcome.model.fronts().iter().map(output).collect::<Vec<_>>(),
        "stop": stop(outcome.stop).0,
        "rounds": outcome.rounds,
        "seconds": outcome.elapsed.as_secs_f64(),
    });
    writeln!(out, "{object}")
}

/// For programs, and for people.
fn stop(stop: Stop) -> (&'static str, &'static str) {
    match stop {
        Stop::Exact => ("exact", "Found an exact fit"),
        Stop::Stalled => ("stalled", "Stopped improving"),
        Stop::Rounds => ("rounds", "Reached the limit on rounds"),
        Stop::Time => ("time", "Reached the time limit"),
        Stop::Cancelled => ("cancelled", "Cancelled"),
    }
}
