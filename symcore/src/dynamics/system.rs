//! Equations of motion that can be simulated and exported.

use std::collections::{BTreeMap, BTreeSet};

use super::delay::Feed;
use super::error::DynamicsError;
use super::integrate::{Forcing, Halt, Integrator};
use super::signal::Signal;
use super::variables::{Variables, read_target, velocity};
use crate::data::Table;
use crate::equation::Equation;
use crate::expr::Expr;
use crate::front::{Front, IntervalError};
use crate::model::Model;
use crate::noise::Noise;
use crate::numbers::half_width;
use crate::render::Format;

const TOLERANCE: f64 = 1e-10;
const MOST_STEPS: usize = 10_000_000;
/// The share of their doubt by which constants are moved, to find how a trajectory follows.
const NUDGE: f64 = 0.01;

/// A rate for each state.
///
/// The names of its equations say all: `dx/dt` is the rate of the input `x` in the time `t`, and
/// `d2x/dt2` is that of the velocity `x_dot`. Any other input is the time or a forcing, and one called
/// `u(t - 15)` is the forcing `u` after that delay.
///
/// ```
/// use symcore::Equation;
/// use symcore::dynamics::System;
///
/// let spring = System::new([&Equation::parse("d2x/dt2", "-4*x", &["x", "x_dot"])?])?;
/// let path = spring.simulate([("x", 1.0), ("x_dot", 0.0)], &[0.0, 1.5])?;
/// assert!((path.column("x")?[1] - 3f64.cos()).abs() < 1e-8);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct System {
    pub(super) variables: Variables,
    pub(super) equations: Vec<Equation>,
    signals: BTreeMap<String, Signal>,
    /// The middle of the range that each state was fitted on, if that is known.
    pub(super) levels: BTreeMap<String, f64>,
    band: Option<Band>,
}

/// What the ranges around a simulation are made from.
#[derive(Clone, Debug, PartialEq)]
struct Band {
    /// The equations with their constants nudged, along each independent direction of their doubt.
    nudged: Vec<Vec<Equation>>,
    /// How each rate's state scattered about its trajectories.
    errors: Vec<Noise>,
    /// Half the width, in deviations.
    width: f64,
}

impl System {
    /// From one equation for each state, all of one order and one time.
    pub fn new<'a>(rates: impl IntoIterator<Item = &'a Equation>) -> Result<Self, DynamicsError> {
        let equations = Vec::from_iter(rates.into_iter().map(Equation::written_out));
        let (mut states, mut shared) = (Vec::new(), None);
        for equation in &equations {
            let (state, ..) = read_target(equation.target(), equation.inputs())
                .filter(|&(_, order, time)| *shared.get_or_insert((order, time)) == (order, time))
                .ok_or_else(|| DynamicsError::NotARate(equation.target().to_owned()))?;
            states.push(state.clone());
        }
        let (order, time) = shared.ok_or(DynamicsError::States(0))?;
        let mut forcings = Vec::new();
        for name in equations.iter().flat_map(Equation::used_inputs).map(str::to_owned) {
            let is_own = |state: &String| *state == name || order == 2 && velocity(state) == name;
            if !states.iter().any(is_own) && !forcings.contains(&name) {
                forcings.push(name);
            }
        }
        let variables = Variables::new(time, &states, order, &forcings)?;
        if let Some(lag) = variables.lags.first() {
            return Err(DynamicsError::NoStart(lag.name.clone()));
        }
        Ok(Self {
            variables,
            equations,
            signals: BTreeMap::new(),
            levels: BTreeMap::new(),
            band: None,
        })
    }

    /// From the chosen equations of a model that [`Dynamics`](super::Dynamics) found.
    pub fn of(model: &Model) -> Result<Self, DynamicsError> {
        let system = Self::new(model.fronts().iter().map(|front| &front.chosen().equation))?;
        let level = |name: &String| {
            let [low, high] = model.fronts()[0].fitted_range(name)?;
            Some((name.clone(), 0.5 * (low + high)))
        };
        Ok(Self { levels: system.states().iter().filter_map(level).collect(), ..system })
    }

    /// The same, whose simulations also have the ends of a range for each state, as `x_low` and `x_high`.
    ///
    /// The share `level` of new measurements should lie within it. It allows for the doubt in the
    /// constants and for the errors that the system had in its record, and takes the start to be exact.
    pub fn with_intervals(model: &Model, level: f64) -> Result<Self, DynamicsError> {
        if !(level > 0.0 && level < 1.0) {
            return Err(IntervalError::Level(level).into());
        }
        let rates = Vec::from_iter(model.fronts().iter().map(Front::chosen));
        let covariances = rates.iter().map(|own| {
            own.covariance
                .as_ref()
                .ok_or_else(|| IntervalError::Unknown(own.equation.target().to_owned()))
        });
        let covariances: Vec<_> = covariances.collect::<Result<_, _>>()?;
        let nudged = |direction: usize| {
            let each = rates.iter().zip(&covariances).map(|(rate, covariance)| {
                let mut equation = rate.equation.clone();
                for (constant, row) in equation.parameters_mut().iter_mut().zip(&covariance.root) {
                    *constant += NUDGE * row.get(direction).unwrap_or(&0.0);
                }
                equation.written_out()
            });
            each.collect()
        };
        let directions =
            covariances.iter().flat_map(|own| &own.root).map(Vec::len).max().unwrap_or(0);
        let band = Band {
            nudged: (0..directions).map(nudged).collect(),
            errors: rates
                .iter()
                .zip(&covariances)
                .map(|(rate, own)| own.state_noise.unwrap_or(Noise::even(rate.loss.sqrt())))
                .collect(),
            width: half_width(level, covariances[0].degrees),
        };
        Ok(Self { band: Some(band), ..Self::of(model)? })
    }

    /// The system of one run, where constants vary by the runs that are called `category`.
    pub fn of_run(&self, category: &str, label: &str) -> Result<Self, DynamicsError> {
        let of_label = |equation: &Equation| {
            let all = equation.by_label(category);
            let known = || all.iter().map(|(label, _)| format!("{category}={label}")).collect();
            let own = all.iter().find(|(own, _)| *own == label).map(|(_, own)| own.clone());
            own.ok_or_else(|| DynamicsError::UnknownName {
                name: format!("{category}={label}"),
                known: known(),
            })
        };
        let of_run = |all: &[Equation]| all.iter().map(of_label).collect::<Result<Vec<_>, _>>();
        let mut band = self.band.clone();
        for equations in band.iter_mut().flat_map(|own| &mut own.nudged) {
            *equations = of_run(equations)?;
        }
        let (signals, levels) = (self.signals.clone(), self.levels.clone());
        Ok(Self { signals, levels, band, ..Self::new(&of_run(&self.equations)?)? })
    }

    /// The name of the time.
    pub fn time(&self) -> &str {
        &self.variables.time
    }

    /// How its times were [made from dates](super::Record::with_time_scale), if they were.
    pub fn time_scale(&self) -> Option<&str> {
        self.equations.first()?.time_scale(self.time())
    }

    /// The names of the states, and under order 2 then those of their velocities.
    pub fn states(&self) -> &[String] {
        &self.variables.names[..self.variables.states]
    }

    /// The names of the forcings that its rates use, other than the time.
    pub fn inputs(&self) -> impl Iterator<Item = &str> {
        let (inputs, mut seen) =
            (self.variables.feeds.iter().map(|own| own.input.as_str()), BTreeSet::new());
        inputs.filter(move |name| *name != self.time() && seen.insert(*name))
    }

    /// Takes the course of its inputs from a table, which has the time and any of them. Two rows
    /// at one time are a jump from the first's values to the second's. Without those, an input that
    /// keeps a value and then jumps holds each until the next row.
    pub fn driven_by(mut self, table: &Table) -> Result<Self, DynamicsError> {
        let times = table.column(self.time())?;
        let mut rows = Vec::from_iter((0..table.rows()).filter(|&row| times[row].is_finite()));
        // The two sides of a jump keep their order in time.
        if rows.is_sorted_by(|&a, &b| times[a] >= times[b]) {
            rows.reverse();
        }
        rows.sort_by(|&a, &b| times[a].total_cmp(&times[b]));
        if let Some(&[a, _, c]) = rows.array_windows().find(|[a, _, c]| times[*a] == times[*c]) {
            return Err(DynamicsError::RepeatedTime { run: None, rows: [a, c], time: times[a] });
        }
        for (name, values) in table.iter() {
            if self.inputs().any(|input| input == name) {
                let signal = Signal::of_input(rows.iter().map(|&row| (times[row], values[row])));
                let empty = || DynamicsError::FewValues { column: name.to_owned(), run: None };
                self.signals.insert(name.to_owned(), signal.ok_or_else(empty)?);
            }
        }
        Ok(self)
    }

    /// The time and the states at each of `times`, which must all rise or all fall.
    ///
    /// `from` has each state's value at the first of them, and that of any input which stays
    /// constant. Each step is good to about nine digits, and the system may be stiff.
    pub fn simulate(
        &self,
        from: impl IntoIterator<Item = (impl AsRef<str>, f64)>,
        times: &[f64],
    ) -> Result<Table, DynamicsError> {
        let is_ordered = times.is_sorted_by(|a, b| a < b) || times.is_sorted_by(|a, b| a > b);
        if !is_ordered || !times.last().is_some_and(|last| (last - times[0]).is_finite()) {
            return Err(DynamicsError::Times);
        }
        let known = Vec::from_iter(self.states().iter().map(String::as_str).chain(self.inputs()));
        let mut given = BTreeMap::new();
        for (name, value) in from {
            let name = name.as_ref().to_owned();
            if !known.contains(&name.as_str()) {
                let known = known.into_iter().map(str::to_owned).collect();
                return Err(DynamicsError::UnknownName { name, known });
            }
            given.insert(name, value);
        }
        let value = |name: &String| {
            let value = given.get(name).copied().filter(|value| value.is_finite());
            value.ok_or_else(|| DynamicsError::NoStart(name.clone()))
        };
        let forcing = |feed @ Feed { input, .. }: &Feed| match self.signals.get(input) {
            _ if input == self.time() => Ok(Forcing::Time),
            Some(signal) if !given.contains_key(input) => {
                covering(input, signal.delayed(self.variables.delay(feed)), times)
            }
            _ => value(input).map(Forcing::Constant),
        };
        let start: Vec<f64> = self.states().iter().map(value).collect::<Result<_, _>>()?;
        let forcings: Vec<_> =
            self.variables.feeds.iter().map(forcing).collect::<Result<_, _>>()?;

        let follow = |equations: &[Equation]| {
            let (rates, limits) = (&self.rates(equations), &vec![1e150; start.len()]);
            Integrator {
                rates,
                forcings: &forcings,
                tolerance: TOLERANCE,
                most_steps: MOST_STEPS,
                limits,
            }
            .follow(&start, times)
        };
        let (rows, halt) = follow(&self.equations);
        let mut table = self.variables.table(times, &rows)?;
        if let Some(band) = &self.band {
            let nudged = Vec::from_iter(band.nudged.iter().map(|own| follow(own).0));
            table = band.around(table, self.states(), &nudged)?;
        }
        match halt {
            None => Ok(table),
            Some(Halt { breakdown, time, state, value }) => {
                let (state, so_far) = (self.states()[state].clone(), Box::new(table));
                Err(DynamicsError::BlowUp { breakdown, time, state, value, so_far })
            }
        }
    }

    /// A Python module with a function for each rate, and `rates` for SciPy's `solve_ivp`.
    pub fn numpy(&self) -> String {
        let mut functions = vec!["rates".to_owned(), "state".to_owned(), "inputs".to_owned()];
        let (mut code, Variables { names, states, .. }) = (String::new(), &self.variables);
        let argument = |name: &str| {
            let place = names.iter().take_while(|own| *own != name).count();
            let Some(feed) =
                place.checked_sub(*states).and_then(|own| self.variables.feeds.get(own))
            else {
                return format!("state[{place}]");
            };
            match (self.inputs().position(|input| input == feed.input), self.variables.delay(feed))
            {
                (Some(input), 0.0) => format!("inputs[{input}](t)"),
                (Some(input), delay) => format!("inputs[{input}](t - {delay:?})"),
                (None, _) => "t".to_owned(),
            }
        };
        let velocities = self.variables.governed().filter(|_| *states > self.equations.len());
        let mut rates = Vec::from_iter(velocities.map(|velocity| argument(&names[velocity])));
        for equation in &self.equations {
            code += &(equation.export_beside(Format::NumPy, &mut functions) + "\n\n\n");
            let arguments = Vec::from_iter(equation.used_inputs().map(argument)).join(", ");
            rates.push(format!("{}({arguments})", functions[functions.len() - 1]));
        }
        code += "# For scipy.integrate.solve_ivp(rates, (start, end), state).\n";
        code += &format!("# The state is {:?}.\n", self.states());
        if let inputs @ [_, ..] = &Vec::from_iter(self.inputs())[..] {
            code += &format!("# Give it as args a function of time for each of {inputs:?}.\n");
        }
        format!("{code}def rates(t, state, *inputs):\n    return [{}]", rates.join(", "))
    }

    /// For every state, over the variables.
    pub(super) fn rates(&self, equations: &[Equation]) -> Vec<Expr> {
        let rate = |equation| self.variables.renumbered(equation).unwrap_or(Expr::integer(0));
        self.variables.all_rates(equations.iter().map(rate))
    }
}

impl Band {
    /// `nudged` has the states row by row, for each set of its equations.
    fn around(
        &self,
        mut table: Table,
        states: &[String],
        nudged: &[Vec<f64>],
    ) -> Result<Table, DynamicsError> {
        for (state, name) in states.iter().enumerate() {
            let values = table.column(name)?.to_vec();
            let reach = |(row, value): (usize, &f64)| {
                let moved = nudged
                    .iter()
                    .map(|own| own.get(row * states.len() + state).unwrap_or(&f64::NAN));
                let doubt: f64 = moved.map(|own| ((own - value) / NUDGE).powi(2)).sum();
                self.width
                    * doubt
                        .sqrt()
                        .hypot(self.errors.get(state).map_or(0.0, |own| own.deviation(*value)))
            };
            let reaches = Vec::from_iter(values.iter().enumerate().map(reach));
            for (end, side) in [("low", -1.0), ("high", 1.0)] {
                let ends = Vec::from_iter(
                    values.iter().zip(&reaches).map(|(value, reach)| value + side * reach),
                );
                table = table.with_column(&format!("{name}_{end}"), &ends);
            }
        }
        Ok(table)
    }
}

fn covering(name: &str, signal: Signal, times: &[f64]) -> Result<Forcing, DynamicsError> {
    let known = signal.known();
    let slack = 1e-9 * (known[1] - known[0]);
    if times.iter().all(|time| (known[0] - slack..=known[1] + slack).contains(time)) {
        Ok(Forcing::Measured(signal))
    } else {
        Err(DynamicsError::InputEnds { name: name.to_owned(), known })
    }
}
