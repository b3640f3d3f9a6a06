//! Equations of motion that can be simulated and exported.

use std::collections::BTreeMap;

use super::error::DynamicsError;
use super::integrate::{Forcing, Halt, Integrator};
use super::signal::Signal;
use super::variables::{Variables, read_target, velocity};
use crate::data::Table;
use crate::equation::Equation;
use crate::expr::Expr;
use crate::model::Model;
use crate::render::Format;

const TOLERANCE: f64 = 1e-10;
const MOST_STEPS: usize = 10_000_000;
/// The share of the interval before it that a jump of an input takes.
const JUMP_SHARE: f64 = 1e-8;

/// A rate for each state.
///
/// The names of its equations say all: `dx/dt` is the rate of the input `x` in the time `t`, and
/// `d2x/dt2` is that of the velocity `x_dot`. Any other input is the time or a forcing.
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
    variables: Variables,
    equations: Vec<Equation>,
    signals: BTreeMap<String, Signal>,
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
        Ok(Self { variables, equations, signals: BTreeMap::new() })
    }

    /// From the chosen equations of a model that [`Dynamics`](super::Dynamics) found.
    pub fn of(model: &Model) -> Result<Self, DynamicsError> {
        Self::new(model.fronts().iter().map(|front| &front.chosen().equation))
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
        let equations: Vec<_> = self.equations.iter().map(of_label).collect::<Result<_, _>>()?;
        Ok(Self { signals: self.signals.clone(), ..Self::new(&equations)? })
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
        self.variables.forcings().iter().map(String::as_str).filter(|name| *name != self.time())
    }

    /// Takes the course of its inputs from a table, which has the time and any of them. Two rows
    /// at one time are a jump from the first's values to the second's.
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
        let mut knots = Vec::from_iter(rows.iter().map(|&row| times[row]));
        for place in 1..knots.len() {
            if knots[place - 1] == knots[place] {
                let gap = knots[place] - knots[place.saturating_sub(2)];
                knots[place - 1] = (knots[place] - JUMP_SHARE * gap).next_down();
            }
        }
        for (name, values) in table.iter() {
            if self.inputs().any(|input| input == name) {
                let signal =
                    Signal::new(knots.iter().zip(&rows).map(|(&at, &row)| (at, values[row])));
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
        let forcing = |name: &String| match self.signals.get(name) {
            _ if name == self.time() => Ok(Forcing::Time),
            Some(signal) if !given.contains_key(name) => covering(name, signal, times),
            _ => value(name).map(Forcing::Constant),
        };
        let start: Vec<f64> = self.states().iter().map(value).collect::<Result<_, _>>()?;
        let forcings: Result<Vec<_>, _> = self.variables.forcings().iter().map(forcing).collect();

        let integrator = Integrator {
            rates: &self.rates(),
            forcings: &forcings?,
            tolerance: TOLERANCE,
            most_steps: MOST_STEPS,
            limits: &vec![1e150; start.len()],
        };
        let (rows, halt) = integrator.follow(&start, times);
        let table = self.variables.table(times, &rows)?;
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
        let argument = |name: &str| match self.inputs().position(|input| input == name) {
            Some(input) => format!("inputs[{input}](t)"),
            None if name == self.time() => "t".to_owned(),
            None => format!("state[{}]", names.iter().take_while(|own| *own != name).count()),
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
    fn rates(&self) -> Vec<Expr> {
        let rate = |equation| self.variables.renumbered(equation).unwrap_or(Expr::integer(0));
        self.variables.all_rates(self.equations.iter().map(rate))
    }
}

fn covering(name: &str, signal: &Signal, times: &[f64]) -> Result<Forcing, DynamicsError> {
    let known = [signal.times()[0], signal.times()[signal.times().len() - 1]];
    let slack = 1e-9 * (known[1] - known[0]);
    if times.iter().all(|time| (known[0] - slack..=known[1] + slack).contains(time)) {
        Ok(Forcing::Measured(signal.clone()))
    } else {
        Err(DynamicsError::InputEnds { name: name.to_owned(), known })
    }
}
