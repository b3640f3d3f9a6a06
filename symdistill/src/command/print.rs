//! Prints the outcome of a search, for people or for programs.

use std::io::{self, Write};

use serde_json::{Map, Value, json};

use crate::report::readable::{Readable, details, printable};
use crate::report::{further_losses, reason, summary};
use crate::{Equation, Format, Front, Member, Outcome};

/// What a method has to say beside its fronts.
#[derive(Default)]
pub struct Remarks {
    pub seed: u64,
    /// For people.
    pub lines: Vec<String>,
    /// For programs.
    pub keys: Map<String, Value>,
}

pub fn statement(equation: &Equation, readable: &Readable) -> String {
    printable(&format!("{} = {}", equation.target(), readable.rounded(equation)))
}

pub fn text(
    outcome: &Outcome,
    remarks: &Remarks,
    readable: &Readable,
    out: &mut impl Write,
) -> io::Result<()> {
    remarks.lines.iter().try_for_each(|line| writeln!(out, "{}", printable(line)))?;
    writeln!(out, "{}", summary(outcome))?;
    for front in outcome.model.fronts() {
        let further = further_losses(front);
        let headings: String =
            further.iter().map(|(heading, _)| format!("{heading:>12}")).collect();
        writeln!(out, "\n  size        loss{headings}   score  equation")?;
        for member @ Member { equation, complexity, loss, score, .. } in front.members() {
            let mark = if member == front.chosen() { '>' } else { ' ' };
            let losses: String = further
                .iter()
                .filter_map(|(_, loss)| loss(member))
                .map(|loss| format!("{loss:>12.4e}"))
                .collect();
            let formula = printable(&readable.rounded(equation).to_string());
            writeln!(out, "{mark} {complexity:>4} {loss:>11.4e}{losses} {score:>7.3}  {formula}")?;
        }
        writeln!(out, "\n{}", statement(&front.chosen().equation, readable))?;
        details(front.chosen()).try_for_each(|line| writeln!(out, "  {}", printable(&line)))?;
    }
    Ok(())
}

pub fn json(outcome: &Outcome, remarks: &Remarks, out: &mut impl Write) -> io::Result<()> {
    let member = |member: &Member| {
        let mut object = json!({
            "sympy": member.equation.export(Format::SymPy),
            "text": member.equation.to_string(),
            "complexity": member.complexity,
            "loss": member.loss,
            "score": member.score,
            "description_length": member.description_length,
            "constants": member.constants,
        });
        for (key, loss) in
            [("held_out_loss", member.held_out_loss), ("teacher_loss", member.teacher_loss)]
        {
            loss.into_iter().for_each(|loss| object[key] = loss.into());
        }
        object
    };
    let output = |front: &Front| {
        let members: Vec<Value> = front.members().iter().map(member).collect();
        json!({"name": front.target(), "best": member(front.chosen()), "front": members})
    };
    let mut object = json!({
        "outputs": outcome.model.fronts().iter().map(output).collect::<Vec<_>>(),
        "stop": reason(outcome.stop).0,
        "rounds": outcome.rounds,
        "seconds": outcome.elapsed.as_secs_f64(),
    });
    if let Some(traffic) = outcome.traffic {
        object["traffic"] =
            json!({"bytes": traffic.bytes, "serial_seconds": traffic.serial.as_secs_f64()});
    }
    remarks.keys.iter().for_each(|(key, value)| object[key] = value.clone());
    writeln!(out, "{object}")
}
