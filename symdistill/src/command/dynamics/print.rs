//! Prints equations of motion, for people or for programs.

use std::io::Write;

use serde_json::{Map, Value, json};
use symcore::Front;
use symcore::dynamics::{Contender, Solution, Trajectory};

use crate::command::failure::Failure;
use crate::command::print::{Remarks, aligned, member_json, outcome_json};
use crate::report::dynamics::{findings, readable, statements};
use crate::report::readable::{details, printable};
use crate::report::{groups, summary};

pub fn text(solution: &Solution, out: &mut impl Write) -> Result<(), Failure> {
    let (readable, pick) = (&readable(solution)?, &solution.likeliest[0]);
    let mut lines = vec![summary(&solution.outcome)];
    let listed = |figures: String, system: &Contender| {
        let margins =
            [figures.clone()].into_iter().chain(std::iter::repeat(" ".repeat(figures.len())));
        Vec::from_iter(
            margins
                .zip(statements(system, readable))
                .map(|(margin, own)| format!("{margin}  {own}")),
        )
    };
    if !solution.simpler.is_empty() {
        lines.extend(["", "  size        R²  system"].map(str::to_owned));
        for (mark, system) in solution.simpler.iter().map(|own| (' ', own)).chain([('>', pick)]) {
            lines.extend(listed(
                format!("{mark} {:>4} {:>9.4}", system.complexity, system.r_squared),
                system,
            ));
        }
    }
    lines.push(String::new());
    for (statement, rate) in statements(pick, readable).zip(&pick.rates) {
        lines.push(statement);
        lines.extend(details(rate).map(|line| format!("  {line}")));
        lines.extend(aligned(&groups::cells(rate)));
    }
    lines.extend(findings(solution));
    if solution.likeliest.len() > 1 {
        lines.extend(["", "The rows allow each of these:", "  weight  system"].map(str::to_owned));
        lines.extend(
            solution.likeliest.iter().flat_map(|own| listed(format!("{:>8.3}", own.weight), own)),
        );
    }
    Ok(lines.iter().try_for_each(|line| writeln!(out, "{}", printable(line)))?)
}

pub fn json(solution: &Solution, remarks: &Remarks, out: &mut impl Write) -> Result<(), Failure> {
    let output = |(place, (front, state)): (usize, (&Front, &String))| {
        let rate = |system: &Contender| member_json(&system.rates[place], system.weight);
        let pick = &solution.likeliest[0];
        let likeliest =
            solution.likeliest.iter().max_by(|a, b| a.weight.total_cmp(&b.weight)).unwrap_or(pick);
        let weight =
            |length: f64| likeliest.weight * (likeliest.rates[0].description_length - length).exp();
        let members =
            front.members().iter().map(|own| member_json(own, weight(own.description_length)));
        let fit = solution.states.iter().find(|fit| fit.name == *state);
        json!({
            "name": front.target(),
            "state": state,
            "verdict": front.verdict(),
            "reason": front.reason().map(ToString::to_string),
            "best": member_json(front.chosen(), pick.weight),
            "front": Vec::from_iter(members),
            "alternatives": Vec::from_iter(solution.likeliest[1..].iter().map(rate)),
            "noise": fit.map(|fit| fit.noise),
            "drift": fit.map(|fit| fit.drift),
            "stray_rows": Vec::from_iter(fit.iter().flat_map(|fit| &fit.stray_rows).map(|row| row + 1)),
            "r_squared": fit.map(|fit| fit.r_squared),
            "typical_error": fit.map(|fit| fit.typical_error),
        })
    };
    let start = |Trajectory { run, rows, states, .. }: &Trajectory| {
        let values = states.iter().map(|(name, values)| (name.to_owned(), Value::from(values[0])));
        json!({"run": run, "rows": rows.len(), "start": Map::from_iter(values)})
    };
    let fronts = solution.outcome.model.fronts().iter().zip(solution.system.states());
    let mut object =
        outcome_json(&solution.outcome, fronts.enumerate().map(output).collect(), remarks);
    object["trajectories"] = solution.trajectories.iter().map(start).collect();
    object["chaotic"] = solution.is_chaotic.into();
    Ok(writeln!(out, "{object}")?)
}
