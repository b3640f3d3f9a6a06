//! Prints the outcome of a search, for people or for programs.

use std::io::Write;

use serde_json::{Map, Value, json};
use symcore::analysis::{Rival, StandardCurve};
use symcore::{Dataset, Format, Front, Member, Outcome};

use super::failure::Failure;
use crate::report::analysis::Analysis;
use crate::report::quality::Quality;
use crate::report::readable::{Readable, printable};
use crate::report::{classes, contenders, further_losses, groups, reason, summary};

/// What a method has to say beside its fronts.
pub struct Remarks {
    pub seed: u64,
    /// The cells that stood for a missing value.
    pub missing: Vec<String>,
    /// For people.
    pub lines: Vec<String>,
    /// For programs.
    pub keys: Map<String, Value>,
}

impl Remarks {
    pub fn new(seed: u64, missing: &[String]) -> Self {
        Self { seed, missing: missing.to_vec(), lines: Vec::new(), keys: Map::new() }
    }
}

/// The rows that the losses refer to.
pub struct Fitted<'a> {
    pub data: &'a Dataset,
    /// The number of each in the table.
    pub numbers: Vec<usize>,
    pub held_out: Option<&'a Dataset>,
}

pub fn statement(member: &Member, readable: &Readable) -> String {
    printable(&format!("{} = {}", member.equation.target(), readable.formula(member)))
}

pub fn text(
    (outcome, analyses): (&Outcome, &[Analysis]),
    remarks: &Remarks,
    fitted: &Fitted,
    out: &mut impl Write,
) -> Result<(), Failure> {
    let readable = &Readable::new(fitted.data)?;
    remarks.lines.iter().try_for_each(|line| writeln!(out, "{}", printable(line)))?;
    writeln!(out, "{}", summary(outcome))?;
    for (place, front) in outcome.model.fronts().iter().enumerate() {
        let further = further_losses(front);
        let headings: String =
            further.iter().map(|(heading, _)| format!("{heading:>12}")).collect();
        writeln!(out, "\n  size        loss{headings}   score  equation")?;
        for member @ Member { complexity, loss, score, .. } in front.members() {
            let mark = if member == front.chosen() { '>' } else { ' ' };
            let losses: String = further
                .iter()
                .filter_map(|(_, loss)| loss(member))
                .map(|loss| format!("{loss:>12.4e}"))
                .collect();
            let formula = printable(&readable.formula(member));
            writeln!(out, "{mark} {complexity:>4} {loss:>11.4e}{losses} {score:>7.3}  {formula}")?;
        }
        let (analysis, shown) = (&analyses[place], analyses[place].shown(front));
        writeln!(out, "\n{}", statement(shown, readable))?;
        analysis.details(front).try_for_each(|line| writeln!(out, "  {}", printable(&line)))?;
        aligned(&groups::cells(shown)).iter().try_for_each(|line| writeln!(out, "{line}"))?;
        let lines = Quality::new(&outcome.model, place, fitted.data)?
            .lines(front, shown, |row| fitted.numbers[row]);
        lines.iter().try_for_each(|line| writeln!(out, "{}", printable(line)))?;
        if !front.alternatives().is_empty() {
            writeln!(out, "\nThe rows allow each of these:\n  weight  equation")?;
        }
        for member in contenders(front) {
            let formula = printable(&readable.formula(member));
            writeln!(out, "{:>8.3}  {formula}", front.weight(member))?;
        }
        if let Some((heading, lines)) = analysis.other_curve() {
            writeln!(out, "\n{heading}")?;
            lines.iter().try_for_each(|line| writeln!(out, "  {}", printable(line)))?;
        }
        if !analysis.rivals.is_empty() {
            writeln!(out, "\n{}", aligned(&analysis.rival_cells()).join("\n"))?;
        }
    }
    if let Some(classifier) = outcome.model.classifier() {
        writeln!(out, "\n{}", printable(&classes::reading(&classifier)))?;
        for (rows, data) in [("fitted", Some(fitted.data)), ("held-out", fitted.held_out)] {
            let Some(confusion) = data.map(|data| classifier.confusion(data)).transpose()? else {
                continue;
            };
            writeln!(out, "\n{}", classes::accuracy(&confusion, rows))?;
            aligned(&classes::cells(&classifier, &confusion))
                .iter()
                .try_for_each(|line| writeln!(out, "{line}"))?;
        }
    }
    Ok(())
}

/// With the first column to the left, and the others to the right.
pub fn aligned(rows: &[Vec<String>]) -> Vec<String> {
    let width =
        |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    let widths = Vec::from_iter((0..rows.first().map_or(0, Vec::len)).map(width));
    let line = |row: &Vec<String>| {
        let others =
            row.iter().zip(&widths).skip(1).map(|(cell, width)| format!("  {cell:>width$}"));
        printable(format!("  {:1$}{2}", row[0], widths[0], String::from_iter(others)).trim_end())
    };
    rows.iter().map(line).collect()
}

pub fn json(
    (outcome, analyses): (&Outcome, &[Analysis]),
    remarks: &Remarks,
    fitted: &Fitted,
    out: &mut impl Write,
) -> Result<(), Failure> {
    let member = |front: &Front, member: &Member| member_json(member, front.weight(member));
    let output = |(place, front): (usize, &Front)| {
        let list =
            |members: &[Member]| Vec::from_iter(members.iter().map(|own| member(front, own)));
        let quality = Quality::new(&outcome.model, place, fitted.data)?;
        let mut best = member(front, front.chosen());
        if let Some(category) = fitted.data.groups() {
            let each = front.chosen().equation.by_label(category).into_iter();
            best["groups"] = each.map(|(label, own)| (label, own.export(Format::SymPy))).collect();
        }
        let Analysis { standard, rivals, quantities, other_minima } = &analyses[place];
        let lists = [
            ("quantities", json!(quantities)),
            ("populations", json!(front.chosen().populations())),
        ];
        lists
            .into_iter()
            .filter(|(_, list)| *list != json!([]))
            .for_each(|(key, list)| best[key] = list);
        let with = |member: &Member, weight: f64, keys: Value| {
            let mut object = member_json(member, weight);
            keys.as_object()
                .into_iter()
                .flatten()
                .for_each(|(key, value)| object[key] = value.clone());
            object
        };
        let rival = |Rival { name, member, weight, aicc, nested, .. }: &Rival| {
            let nested = nested.as_ref().map(|(name, test)| json!({"name": name, "test": test}));
            with(member, *weight, json!({"name": name, "aicc": aicc, "nested": nested}))
        };
        let standard =
            standard.as_ref().map(|StandardCurve { name, member, odds, is_the_pick, .. }| {
                with(
                    member,
                    odds / (1.0 + odds),
                    json!({"name": name, "odds": odds, "is_the_pick": is_the_pick}),
                )
            });
        Ok(json!({
            "name": front.target(),
            "rivals": Vec::from_iter(rivals.iter().map(rival)),
            "standard_curve": standard,
            "other_minima": Vec::from_iter(other_minima.iter().map(|other| &other.constants)),
            "goodness": quality.goodness,
            "verdict": front.verdict(),
            "reason": front.reason().map(ToString::to_string),
            "best": best,
            "front": list(front.members()),
            "alternatives": list(front.alternatives()),
            "noise": front.chosen().noise,
            "stray_rows": Vec::from_iter(front.stray_rows().iter().map(|&row| fitted.numbers[row])),
            "r_squared": quality.r_squared,
            "typical_error": quality.typical_error,
            "importances": Vec::from_iter(quality.importances.iter().map(|(input, loss)| json!({"input": input, "r_squared_lost": loss}))),
        }))
    };
    let outputs =
        outcome.model.fronts().iter().enumerate().map(output).collect::<Result<_, Failure>>()?;
    let mut object = outcome_json(outcome, outputs, remarks);
    if let Some(classifier) = outcome.model.classifier() {
        let (confusion, held_out) = (
            classifier.confusion(fitted.data)?,
            fitted.held_out.map(|own| classifier.confusion(own)).transpose()?,
        );
        object["classes"] = json!({
            "labels": classifier.classes(),
            "chain": classifier.chain(),
            "accuracy": confusion.accuracy,
            "confusion": confusion.counts,
            "held_out_accuracy": held_out.as_ref().map(|own| own.accuracy),
            "held_out_confusion": held_out.as_ref().map(|own| &own.counts),
            "held_out_only": held_out.as_ref().map(|own| &own.unknown),
        });
    }
    Ok(writeln!(out, "{object}")?)
}

pub fn member_json(member: &Member, weight: f64) -> Value {
    let mut object = json!({
        "sympy": member.equation.export(Format::SymPy),
        "text": member.equation.to_string(),
        "complexity": member.complexity,
        "loss": member.loss,
        "effective_loss": member.effective_loss,
        "relative_error": member.relative_error,
        "score": member.score,
        "description_length": member.description_length,
        "weight": weight,
        "form": member.form,
        "constants": member.constants,
        "is_regression": member.is_regression,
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
