//! What is said and drawn about equations of motion.

use std::collections::BTreeSet;

use symcore::dynamics::{Contender, Record, Solution, StateFit, Trajectory};
use symcore::{DataError, Format, Table};

use super::plot::{Plot, PlotError};
use super::quality::{described, r_squared_text, set_aside, verdict};
use super::readable::{Readable, details, number};
use super::sections::grid;
use super::{escaped, figure, groups};

/// The states that have a plot, and the trajectories that one plot shows.
const MOST_PLOTTED: usize = 12;
const MOST_TRAJECTORIES: usize = 4;

/// Rounds constants to what matters on the trajectories.
pub(crate) fn readable(solution: &Solution) -> Result<Readable, DataError> {
    let names = solution.outcome.model.equation().inputs();
    let column = |name: &String| {
        let mut values = Vec::new();
        for Trajectory { states, measured, .. } in &solution.trajectories {
            values.extend_from_slice(states.column(name).or_else(|_| measured.column(name))?);
        }
        Ok::<_, DataError>((name.clone(), values))
    };
    let columns: Vec<_> = names.iter().filter_map(|name| column(name).ok()).collect();
    Readable::of_inputs(&Table::new(columns)?)
}

pub(crate) fn statements<'a>(
    system: &'a Contender,
    readable: &'a Readable,
) -> impl Iterator<Item = String> {
    system
        .rates
        .iter()
        .map(|rate| format!("{} = {}", rate.equation.target(), readable.formula(rate)))
}

/// A line on how each state is explained, on where each run starts, and with each rate's verdict.
pub(crate) fn findings(solution: &Solution) -> Vec<String> {
    let time = solution.system.time();
    let finding = |StateFit {
                       name,
                       r_squared,
                       typical_error,
                       noise,
                       drift,
                       stray_rows,
                       turn,
                       ..
                   }: &StateFit| {
        let mut words = vec![format!("{name}: {}", r_squared_text(*r_squared, *typical_error))];
        words.extend(
            (*r_squared < 1.0 - 1e-9)
                .then(|| described(*noise, 0.0, "even, or as the weights say")),
        );
        words.extend((*drift > 0.0).then(|| {
            let size = number(*drift, 2);
            format!("It also drifts at random, by {size} in a unit of {time}, so a simulation parts from the rows.")
        }));
        words.extend(turn.map(|turn| {
            format!("It jumps by a full turn of {}, and was unwrapped.", number(turn, 5))
        }));
        words.extend(set_aside(stray_rows, |row| row + 1));
        words.join(" ")
    };
    let mut lines = Vec::from_iter(solution.states.iter().map(finding));
    lines.extend(
        solution
            .is_chaotic
            .then(|| "It is chaotic: no simulation follows the record for long.".to_owned()),
    );
    for (rate, state) in solution.likeliest[0].rates.iter().zip(&solution.states) {
        let error = rate.held_out_loss.map(|loss| number(loss.sqrt(), 2));
        lines.extend(error.map(|own| {
            format!("On the held-out runs, a typical error of {} is {own}.", state.name)
        }));
    }
    let runs = solution.trajectories.chunk_by(|a, b| a.run == b.run);
    for first in runs.take(MOST_TRAJECTORIES).map(|stretches| &stretches[0]) {
        let value = |(name, values): (&str, &[f64])| {
            format!("{name} = {}", number(values[0], if name == time { 15 } else { 5 }))
        };
        let run = first.run.as_ref().map_or("It".to_owned(), |label| format!("The run {label:?}"));
        lines.push(format!(
            "{run} starts from {}.",
            Vec::from_iter(first.states.iter().map(value)).join(", ")
        ));
    }
    if solution.likeliest[0].rates.iter().any(|rate| !rate.has_converged) {
        lines.push(super::quality::UNCONVERGED.to_owned());
    }
    for front in solution.outcome.model.fronts() {
        lines.extend(verdict(front).map(|own| format!("Verdict on {}: {own}", front.target())));
    }
    lines
}

impl Plot {
    /// The rows of one state against the time, under the trajectories of the picked system.
    ///
    /// It shows the first four of those. A hidden state has no rows.
    pub fn trajectories(
        solution: &Solution,
        record: &Record,
        state: &str,
    ) -> Result<Self, DataError> {
        Self::phase_portrait(solution, record, [record.time(), state])
    }

    /// The same for one state against another.
    pub fn phase_portrait(
        solution: &Solution,
        _record: &Record,
        [x, y]: [&str; 2],
    ) -> Result<Self, DataError> {
        let shown = &solution.trajectories[..solution.trajectories.len().min(MOST_TRAJECTORIES)];
        let mut plot = Self::new(x, y);
        for (place, trajectory) in shown.iter().enumerate() {
            let is_first = place == 0 || shown[place - 1].run != trajectory.run;
            let name = trajectory.run.as_deref().filter(|_| is_first).unwrap_or("");
            let curve = trajectory.curve.column(x)?.iter().zip(trajectory.curve.column(y)?);
            plot = plot.line(name, curve.map(|(x, y)| (*x, *y)));
            if let [Ok(x), Ok(y)] = [x, y].map(|name| trajectory.measured.column(name)) {
                plot = plot.points_of_last(x.iter().copied().zip(y.iter().copied()));
            }
        }
        Ok(plot)
    }

    /// What was measured of a state, less its trajectory.
    fn errors_in_time(solution: &Solution, state: &str) -> Result<Self, DataError> {
        let time = solution.system.time();
        let mut plot = Self::new(time, &format!("error of {state}"));
        for Trajectory { states, measured, .. } in
            solution.trajectories.iter().take(MOST_TRAJECTORIES)
        {
            let errors =
                measured.column(state)?.iter().zip(states.column(state)?).map(|(a, b)| a - b);
            plot = plot.points("", states.column(time)?.iter().copied().zip(errors));
        }
        Ok(plot)
    }

    fn input_in_time(solution: &Solution, input: &str) -> Result<Self, DataError> {
        let (time, mut plot) = (solution.system.time(), Self::new(solution.system.time(), input));
        for Trajectory { measured, .. } in solution.trajectories.iter().take(MOST_TRAJECTORIES) {
            plot = plot.line(
                "",
                measured.column(time)?.iter().copied().zip(measured.column(input)?.iter().copied()),
            );
        }
        Ok(plot)
    }

    /// With one state, the portrait is its rate against itself.
    fn phase_line(solution: &Solution, state: &str) -> Result<Option<Self>, DataError> {
        let rate = solution.outcome.model.equation();
        if rate.used_inputs().any(|input| input != state) {
            return Ok(None);
        }
        let values = solution.trajectories.iter().flat_map(|own| own.states.column(state));
        let range = super::plot::extent(values.flatten().copied());
        let place = |step: i32| range.start + (range.end - range.start) * f64::from(step) / 200.0;
        let places = Vec::from_iter((0..=200).map(place));
        let rates = rate.predict(&Table::new([(state, &places)])?)?;
        Ok(Some(Self::new(state, rate.target()).line("", places.into_iter().zip(rates))))
    }
}

pub(super) fn first_plot(solution: &Solution, record: &Record) -> Result<Plot, PlotError> {
    Ok(Plot::trajectories(solution, record, &solution.system.states()[0])?)
}

/// The body of the page.
pub(super) fn sections(solution: &Solution, record: &Record) -> Result<String, PlotError> {
    let (readable, pick) = (&readable(solution)?, &solution.likeliest[0]);
    let typeset =
        pick.rates.iter().map(|rate| readable.rounded(&rate.equation).export(Format::MathMl));
    let equations: String =
        typeset.map(|math| format!("<div class=\"scrolls\">{math}</div>\n")).collect();
    let list = |lines: Vec<String>| {
        String::from_iter(lines.iter().map(|line| format!("<li>{}</li>", escaped(line))))
    };
    let constants = list(pick.rates.iter().flat_map(details).collect());
    let constants = if constants.is_empty() {
        constants
    } else {
        format!("<h3>Constants</h3>\n<ul>{constants}</ul>\n")
    };

    let constants =
        constants + &String::from_iter(pick.rates.iter().map(|rate| grid(&groups::cells(rate))));

    let (states, mut figures) = (solution.system.states(), String::new());
    for state in states.iter().take(MOST_PLOTTED) {
        figures +=
            &figure(&format!("{state} in time"), &Plot::trajectories(solution, record, state)?)?;
        if solution.states.iter().any(|own| own.name == *state) {
            figures +=
                &figure(&format!("Errors of {state}"), &Plot::errors_in_time(solution, state)?)?;
        }
    }
    let is_input = |name: &&str| !states.iter().any(|own| own == name) && *name != record.time();
    let equations_inputs =
        pick.rates.iter().flat_map(|rate| rate.equation.columns()).filter(is_input);
    for input in BTreeSet::from_iter(equations_inputs).into_iter().take(MOST_PLOTTED) {
        figures += &figure(&format!("The input {input}"), &Plot::input_in_time(solution, input)?)?;
    }
    let portrait = match states {
        [only] => Plot::phase_line(solution, only)?,
        // Under order 2, a position and its own velocity.
        _ if states.len() > pick.rates.len() => {
            Some(Plot::phase_portrait(solution, record, [&states[0], &states[pick.rates.len()]])?)
        }
        _ => Some(Plot::phase_portrait(solution, record, [&states[0], &states[1]])?),
    };
    figures.extend(portrait.map(|plot| figure("Phase portrait", &plot)).transpose()?);
    Ok(format!(
        "<h2>The system</h2>\n{equations}<ul>{}</ul>\n{constants}<div class=\"plots\">\n{figures}</div>\n{}{}",
        list(findings(solution)),
        table("The rows allow each of these", &solution.likeliest, 2, readable),
        table("Simpler systems", &solution.simpler, 1, readable),
    ))
}

fn table(heading: &str, systems: &[Contender], fewest: usize, readable: &Readable) -> String {
    let row = |system @ Contender { complexity, weight, r_squared, .. }: &Contender| {
        let rates =
            Vec::from_iter(statements(system, readable).map(|own| escaped(&own))).join("<br>");
        format!(
            "<tr><td>{complexity}</td><td>{weight:.3}</td><td>{r_squared:.4}</td><td><code>{rates}</code></td></tr>\n"
        )
    };
    if systems.len() < fewest {
        return String::new();
    }
    format!(
        "<h3>{heading}</h3>\n<table>\n<tr><th>size</th><th>weight</th><th>R²</th><th>system</th></tr>\n{}</table>\n",
        String::from_iter(systems.iter().map(row))
    )
}
