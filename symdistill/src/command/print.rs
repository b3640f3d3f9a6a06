//! Prints the outcome of a search, for people or for programs.

use std::io::Write;

use serde_json::{Map, Value, json};
use symcore::{Dataset, Equation, Format, Front, Member, Outcome};

use super::failure::Failure;
use crate::report::quality::Quality;
use crate::report::readable::{Readable, details, printable};
use crate::report::{contenders, further_losses, reason, summary};

/// What a method has to say beside its fronts.
#[derive(Default)]
pub struct Remarks {
    pub seed: u64,
    /// For people.
    pub lines: Vec<String>,
    /// For programs.
    pub keys: Map<String, Value>,
}

/// The rows that the losses refer to.
pub struct Fitted<'a> {
    pub data: &'a Dataset,
    /// The number of each in the table.
    pub numbers: Vec<usize>,
}

pub fn statement(equation: &Equation, readable: &Readable) -> String {
    printable(&format!("{} = {}", equation.target(), readable.rounded(equation)))
}

pub fn text(
    outcome: &Outcome,
    remarks: &Remarks,
    fitted: &Fitted,
    out: &mut impl Write,
) -> Result<(), Failure> {
    let readable = &Readable::new(fitted.data)?;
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
        let lines = Quality::new(front, fitted.data)?.lines(front, |row| fitted.numbers[row]);
        lines.iter().try_for_each(|line| writeln!(out, "{line}"))?;
        if !front.alternatives().is_empty() {
            writeln!(out, "\nThe rows allow each of these:\n  weight  equation")?;
        }
        for member in contenders(front) {
            let formula = printable(&readable.rounded(&member.equation).to_string());
            writeln!(out, "{:>8.3}  {formula}", front.weight(member))?;
        }
    }
    Ok(())
}

pub fn json(
    outcome: &Outcome,
    remarks: &Remarks,
    fitted: &Fitted,
    out: &mut impl Write,
) -> Result<(), Failure> {
    let member = |front: &Front, member: &Member| member_json(member, front.weight(member));
    let output = |front: &Front| {
        let list =
            |members: &[Member]| Vec::from_iter(members.iter().map(|own| member(front, own)));
        let quality = Quality::new(front, fitted.data)?;
        Ok(json!({
            "name": front.target(),
            "best": member(front, front.chosen()),
            "front": list(front.members()),
            "alternatives": list(front.alternatives()),
            "noise": front.chosen().noise,
            "stray_rows": Vec::from_iter(front.stray_rows().iter().map(|&row| fitted.numbers[row])),
            "r_squared": quality.r_squared,
            "typical_error": quality.typical_error,
        }))
    };
    let outputs = outcome.model.fronts().iter().map(output).collect::<Result<_, Failure>>()?;
    Ok(writeln!(out, "{}", outcome_json(outcome, outputs, remarks))?)
}

pub fn member_json(member: &Member, weight: f64) -> Value {
    let mut object = json!({
        "sympy": member.equation.export(Format::SymPy),
        "text": member.equation.to_string(),
        "complexity": member.complexity,
        "loss": member.loss,
        "effective_loss": member.effective_loss,
        "score": member.score,
        "description_length": member.description_length,
        "weight": weight,
        "form": member.form,
        "constants": member.constants,
    });
    for (key, loss) in
        [("held_out_loss", member.held_out_loss), ("teacher_loss", member.teacher_loss)]
    {
        loss.into_iter().for_each(|loss| object[key] = loss.into());
    }
    object
}

pub fn outcome_json(outcome: &Outcome, outputs: Vec<Value>, remarks: &Remarks) -> Value {
    let mut object = json!({
        "outputs": outputs,
        "stop": reason(outcome).0,
        "rounds": outcome.rounds,
        "seconds": outcome.elapsed.as_secs_f64(),
    });
    if let Some(traffic) = outcome.traffic {
        object["traffic"] =
            json!({"bytes": traffic.bytes, "serial_seconds": traffic.serial.as_secs_f64()});
    }
    remarks.keys.iter().for_each(|(key, value)| object[key] = value.clone());
    object
}
