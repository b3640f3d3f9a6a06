//! Setting up the search for a system.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

use super::budget::Budget;
use super::delay::{with_named_delays, without_delays};
use super::discovery::{Candidate, Discovery, Found, best_layout};
use super::error::DynamicsError;
use super::given::{Given, mistake};
use super::members::Writer;
use super::record::Record;
use super::shooting::{Course, Grid};
use super::solution::{Context, Solution};
use super::variables::Variables;
use crate::cancel::Cancel;
use crate::data::DataError;
use crate::expr::Expr;
use crate::front::{Pick, PickError};
use crate::search::driver::{Observer, Progress, Search};
use crate::settings_error::SettingsError;
use crate::sparse::SparseRegression;
use crate::template::Template;

/// The most hidden states that a search may add.
const MOST_HIDDEN: usize = 4;

/// A search for equations of motion, or the fit of given ones: its settings, and
/// [`run`](Self::run).
#[derive(Clone, Debug)]
#[must_use]
pub struct Dynamics {
    search: Search,
    order: usize,
    hidden: usize,
    pick: Pick,
    held_out: Option<Record>,
    sparse: Option<SparseRegression>,
    formulas: Vec<(String, String)>,
    guesses: Vec<(String, String)>,
    starts: BTreeMap<String, f64>,
    bounds: BTreeMap<String, RangeInclusive<f64>>,
}

impl Default for Dynamics {
    fn default() -> Self {
        Self {
            search: Search::new(),
            order: 1,
            hidden: 0,
            pick: Pick::default(),
            held_out: None,
            sparse: None,
            formulas: Vec::new(),
            guesses: Vec::new(),
            starts: BTreeMap::new(),
            bounds: BTreeMap::new(),
        }
    }
}

impl Dynamics {
    /// The default settings. Without a budget, it runs until it is exact or has stalled.
    pub fn new() -> Self {
        Self::default()
    }

    /// Takes the grammar, the prior knowledge, the budgets, the threads and the seed from a search.
    ///
    /// Its limits apply to each rate, and its guesses serve the rates of their names, such as
    /// `dx/dt`. Its loss must be the learned one or squared error, which keeps the noise even. It can
    /// have no template, checkpoint or cluster.
    pub fn search(self, search: Search) -> Self {
        Self { search, ..self }
    }

    /// With 2, finds each state's acceleration. Its velocity, `x_dot` for `x`, is then a hidden state.
    pub fn order(self, order: usize) -> Self {
        Self { order, ..self }
    }

    /// Lets the search add up to this many states that were not measured, called `h1`, `h2` and so on.
    pub fn hidden(self, hidden: usize) -> Self {
        Self { hidden, ..self }
    }

    /// Picks by another rule than the shortest description. A complexity is that of all rates together.
    pub fn pick(self, pick: Pick) -> Self {
        Self { pick, ..self }
    }

    /// Gives each system its [loss](crate::Member::held_out_loss) on [other runs](Record::split), of
    /// which only the starting values are fitted.
    pub fn held_out(self, record: Record) -> Self {
        Self { held_out: Some(record), ..self }
    }

    /// Makes each rate a short sum of this regression's terms, in place of the search.
    ///
    /// The terms are chosen by how the trajectories fit, so its threshold and penalty are not used.
    pub fn sparse(self, regression: SparseRegression) -> Self {
        Self { sparse: Some(regression), ..self }
    }

    /// Gives the rate of a state. Then every state needs one, and only the constants are fitted.
    ///
    /// A name that is not a state, an input or the time is a constant, the same one in all formulas.
    /// One like `k[run]` has a value for each run, and `u(t - lag)` is an input after a delay. A state that
    /// the record lacks is *hidden*. Starting values are fitted, unless the record [gives them](Record::with_start).
    pub fn formula(mut self, state: &str, formula: &str) -> Self {
        self.formulas.push((state.to_owned(), formula.to_owned()));
        self
    }

    /// Starts the search from this rate of a state too. It may have named constants.
    pub fn guess(mut self, state: &str, formula: &str) -> Self {
        self.guesses.push((state.to_owned(), formula.to_owned()));
        self
    }

    /// Starts the fit of a constant or a hidden state from this value. Many others are tried too.
    pub fn start(mut self, name: &str, value: f64) -> Self {
        self.starts.insert(name.to_owned(), value);
        self
    }

    /// Keeps a constant of the formulas within a range, whose ends may be infinite.
    pub fn bounds(mut self, constant: &str, range: RangeInclusive<f64>) -> Self {
        self.bounds.insert(constant.to_owned(), range);
        self
    }

    /// Finds the system whose trajectories explain the record best.
    ///
    /// The same record, settings, seed and number of rounds give the same result on any number of
    /// threads.
    pub fn run(&self, record: &Record) -> Result<Solution, DynamicsError> {
        self.run_observed(record, &mut |_: &Progress| {})
    }

    /// Like [`run`](Self::run), and tells `observer` of the rounds of a search on the calling thread.
    pub fn run_observed(
        &self,
        record: &Record,
        observer: &mut dyn Observer,
    ) -> Result<Solution, DynamicsError> {
        self.check(record)?;
        let (search, budget) = (&self.search, &Budget::start(&self.search)?);
        let (mut record, turns) = record.prepared()?;
        if let Some(category) = self.category() {
            record = Cow::Owned(record.into_owned().with_levels(&category)?);
        }
        let others = self.held_out.as_ref().map(Record::prepared).transpose()?;
        let (mut variables, formulas) = self.variables(&record, 0)?;
        let held_out = |variables: &Variables| {
            others.as_ref().map(|(own, _)| Course::new(own, variables.clone())).transpose()
        };
        held_out(&variables)?;
        let solution = |found: Found, given| {
            let held_out = held_out(&found.course.variables)?;
            let context = Context {
                search,
                pick: self.pick,
                given,
                held_out: held_out.as_ref(),
                turns: &turns,
            };
            budget.install(|| Solution::new(context, found, || budget.elapsed()))
        };
        if !formulas.is_empty() {
            let given =
                Given::parse(&variables, &formulas)?.bounded(&self.bounds, &mut variables.lags)?;
            let course = Course::new(&record, variables)?;
            check_units(&course, &given)?;
            let found = budget.install(|| given.fit((course, search, budget), &self.starts))?;
            return solution(found, Some(&given));
        }
        let layout = |hidden: usize| {
            let course = Course::new(&record, self.variables(&record, hidden)?.0)?;
            let (guesses, sparse) = (self.guessed_rates(&course.variables)?, self.sparse.as_ref());
            Ok::<_, DynamicsError>(Discovery {
                course,
                seeds: Vec::new(),
                search,
                sparse,
                guesses,
                budget,
            })
        };
        // A guess or a start may name a hidden state, and then rules out the layouts without it.
        let fullest = layout(self.hidden)?;
        let layouts = (0..self.hidden).flat_map(layout).chain([fullest]).collect();
        let discovery = budget.install(|| best_layout(layouts))?;
        let found = discovery.run(&mut |rounds, grid: &Grid, leader: &Candidate| {
            let best =
                &Writer::new(&discovery.course, grid, None).outline(leader, &leader.fit.path);
            let is_stopped = &Cancel::new();
            observer.progress(&Progress { rounds, elapsed: budget.elapsed(), best, is_stopped });
            !is_stopped.is_cancelled()
        })?;
        solution(found, None)
    }

    /// What the formulas call the runs, if a constant varies by run.
    fn category(&self) -> Option<String> {
        self.formulas.iter().find_map(|(_, text)| Template::new(text).categories().pop())
    }

    fn check(&self, record: &Record) -> Result<(), DynamicsError> {
        SettingsError::within("the order", self.order, 1..=2)?;
        SettingsError::within("the number of hidden states", self.hidden, 0..=MOST_HIDDEN)?;
        let (search, is_given) = (&self.search, !self.formulas.is_empty());
        let has_guesses = !self.guesses.is_empty() || !search.guesses.is_empty();
        if self.pick == Pick::HeldOut && self.held_out.is_none() {
            return Err(PickError::NotValidated.into());
        }
        let categories = self
            .formulas
            .iter()
            .chain(&self.guesses)
            .flat_map(|own| Template::new(&own.1).categories());
        let categories = BTreeSet::from_iter(categories);
        let refusals = [
            (
                categories.len() > usize::from(is_given),
                "constants by anything but the run, or in a guess",
            ),
            (
                !categories.is_empty() && self.held_out.is_some(),
                "both constants by run and held-out runs",
            ),
            (!search.loss.is_squared_error(), "a loss other than learned or squared"),
            (search.settings.prior.template.is_some(), "a template: give a formula for each state"),
            (
                self.hidden > 0 && !record.units.is_empty(),
                "both units and hidden states to search for",
            ),
            (search.is_shared(), "a checkpoint or a cluster"),
            (
                is_given && (has_guesses || self.sparse.is_some() || self.hidden > 0),
                "both formulas and a search",
            ),
            (
                !is_given && self.starts.len() + self.bounds.len() > 0,
                "starts or bounds but no formulas",
            ),
        ];
        match refusals.into_iter().find(|(applies, _)| *applies) {
            Some((_, what)) => Err(DynamicsError::Unsupported(what)),
            None if record.states().is_empty() => Err(DynamicsError::States(0)),
            None => Ok(()),
        }
    }

    /// With any formulas, in the order of their states: those of the record, and then the hidden ones.
    fn variables(
        &self,
        record: &Record,
        hidden: usize,
    ) -> Result<(Variables, Vec<String>), DynamicsError> {
        let (mut states, mut forcings) = (record.states().to_vec(), record.inputs().to_vec());
        let (time, mut formulas) = (record.time().to_owned(), BTreeMap::new());
        let names = (1..).map(|number| format!("h{number}"));
        states.extend(names.filter(|name| record.column(name).is_err()).take(hidden));
        for (state, text) in &self.formulas {
            states.extend((!states.contains(state)).then(|| state.clone()));
            let (text, mut named) = with_named_delays(text, &time, record.inputs());
            named = Template::new(&text)
                .names(&[&named[..], std::slice::from_ref(&time), record.inputs()].concat())?
                .inputs;
            for name in named {
                forcings.extend((!forcings.contains(&name)).then_some(name));
            }
            if formulas.insert(state, text).is_some() {
                return Err(mistake(format!("the state {state:?} has two formulas")));
            }
        }
        let formula = |state: &String| {
            formulas
                .get(state)
                .cloned()
                .ok_or_else(|| mistake(format!("the state {state:?} has no formula")))
        };
        let given = states.iter().filter(|_| !self.formulas.is_empty());
        let formulas = given.map(formula).collect::<Result<_, _>>()?;
        Ok((Variables::new(&time, &states, self.order, &forcings)?, formulas))
    }

    fn guessed_rates(&self, variables: &Variables) -> Result<Vec<(usize, Expr)>, DynamicsError> {
        let state = |name: &str| {
            let is_meant =
                |&own: &usize| variables.owner(own) == name || variables.target(own) == name;
            let only = variables.governed().len() == 1 && name.is_empty();
            let state = variables.governed().find(|own| only || is_meant(own));
            state.ok_or_else(|| {
                mistake(format!("there is a guess for {name:?}, which is not a state"))
            })
        };
        let mut rates = Vec::new();
        for (name, text) in &self.guesses {
            // The search finds each delay itself.
            let text = without_delays(text, &variables.time, &variables.names[variables.states..]);
            let parsed = Given::parse(variables, &[text])?.field.rates.pop();
            rates.extend(Some(state(name)?).zip(parsed));
        }
        for equation in &self.search.guesses {
            rates.push((state(equation.target())?, variables.renumbered(equation)?));
        }
        Ok(rates)
    }
}

fn check_units(course: &Course, given: &Given) -> Result<(), DynamicsError> {
    for state in course.variables.governed() {
        let balance = match course.balance(state) {
            // A hidden state has no column to give the unit of.
            Err(DataError::MissingUnit(name)) if course.record.column(&name).is_err() => None,
            other => other?,
        };
        if balance.is_some_and(|own| own.constants(&given.field.rates[state]).is_none()) {
            let target = course.variables.target(state);
            return Err(mistake(format!("the units of {target} do not agree")));
        }
    }
    Ok(())
}
