//! Goes from the best systems so far to better ones.

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::library::Library;
use super::pool::{Candidate, Pool};
use super::screen::Screen;
use super::shapes::Shapes;
use super::terms::{basin, sum};
use super::tidy::tidied;
use crate::dynamics::shooting::{Effort, Field, Fit, Linear, Shooter};
use crate::dynamics::variables::Variables;
use crate::expr::Expr;

/// A system that is this much longer than its parent, under the parent's scatter, is given up.
const MARGIN: f64 = 15.0;
/// Drift hides much of what a better system gains.
const DRIFTING_MARGIN: f64 = 40.0;
/// The offspring of one parent that get a scatter of their own.
const MOST_SETTLED: usize = 5;
/// A leader that is better by this much sees the rows anew, so what failed may be tried again.
const NEW_VIEW: f64 = 5.0;
/// The most expansions before the search on slopes has its turn. A system with more constants than
/// is usual for each rate counts as several: it is slow to fit, and a sign that terms are lacking.
const LONGEST_CLIMB: usize = 5;
const USUAL_CONSTANTS: usize = 3;
/// The most constants of a system that has every term up to some degree.
const MOST_DENSE_CONSTANTS: usize = 64;
/// A fit takes time as the cube of the states. So they share this many tries from each list of rates.
const MOST_TRIED: usize = 36;

pub(super) struct Explorer<'a> {
    pub shooter: Shooter<'a>,
    variables: &'a Variables,
    shapes: &'a Shapes<'a>,
    library: &'a Library,
    pub pool: Pool,
    tried: FxHashSet<Vec<u64>>,
    /// The leader's length when those were last forgotten.
    view: f64,
}

impl<'a> Explorer<'a> {
    pub(super) fn new(
        shooter: Shooter<'a>,
        variables: &'a Variables,
        shapes: &'a Shapes,
        library: &'a Library,
        fits: impl IntoIterator<Item = Fit>,
    ) -> Self {
        let mut pool = Pool::default();
        fits.into_iter()
            .filter_map(|fit| Candidate::new(shapes, fit))
            .for_each(|own| pool.admit(own));
        Self {
            shooter,
            variables,
            shapes,
            library,
            tried: FxHashSet::default(),
            view: pool.lead(),
            pool,
        }
    }

    /// With the same vocabulary, and only these systems.
    pub(super) fn anew<'b>(
        &'b self,
        shooter: Shooter<'b>,
        fits: impl IntoIterator<Item = Fit>,
    ) -> Explorer<'b> {
        Explorer::new(shooter, self.variables, self.shapes, self.library, fits)
    }

    /// Starts from above too: from the systems with every product up to some degree. They follow the
    /// rows closely, so the screen can tell which of their terms matter.
    pub(super) fn prune_dense(&mut self, still: &Fit) {
        let (governed, mut from) = (self.variables.governed(), still.clone());
        for degree in 1..=3 {
            let terms =
                self.library.terms.iter().filter(|own| own.degree.is_some_and(|d| d <= degree));
            let rate = sum(terms.map(|term| (&term.expr, 0.0)));
            let constants = rate.parameters().len() * governed.len();
            if constants > MOST_DENSE_CONSTANTS.min(self.shooter.grid.count() / 4) || self.is_over()
            {
                return;
            }
            let field =
                Field::new(self.variables.all_rates(governed.clone().map(|_| rate.clone())));
            let effort = Effort { tolerance: 0.5, ..Effort::FAIR };
            let Some(dense) = self.shooter.refitted(field, &from, effort) else { return };
            let dense = self.shooter.settled(dense, effort).fit;
            self.expand(&dense, f64::INFINITY);
            from = Fit { scatter: still.scatter.clone(), ..dense };
        }
    }

    /// Tidies and expands the best systems, until this many in a row have brought no new view.
    pub(super) fn climb(&mut self, patience: usize) {
        let (mut idle, mut steps) = (0, 0);
        while idle < patience
            && steps < LONGEST_CLIMB
            && !self.is_over()
            && let Some(parent) = self.pool.0.iter_mut().find(|own| !own.is_expanded)
        {
            if std::mem::replace(&mut parent.is_tidy, true) {
                let usual = USUAL_CONSTANTS * self.variables.governed().len();
                steps += (parent.fit.field.constants().pow(2) / usual.pow(2)).max(1);
                parent.is_expanded = true;
                let (parent, lead) = (parent.clone(), self.pool.lead());
                self.expand(&parent.fit, parent.length());
                idle = if self.pool.lead() < lead - NEW_VIEW { 0 } else { idle + 1 };
            } else {
                let tidy = tidied(self.shooter, self.shapes, parent);
                self.pool.admit(Candidate { is_tidy: true, ..tidy });
            }
        }
    }

    fn expand(&mut self, parent: &Fit, length: f64) {
        let (terms, own) = self.library.around(self.shapes, &parent.field.rates);
        let Some(screen) = Screen::new(self.shooter.grid, parent, &terms) else { return };
        let governed = self.variables.governed();
        let rates = |state: usize| screen.rates(state, &own[state], self.shooter.cancel);
        let lists = Vec::from_par_iter(governed.clone().into_par_iter().map(rates));

        let together = |kind: usize| {
            let rates: Option<Vec<_>> =
                lists.iter().map(|own| own[kind].first().cloned()).collect();
            Some(Field::new(self.variables.all_rates(rates?)))
        };
        let together = Vec::from_iter([0, 1].into_iter().filter_map(together));
        if length.is_finite() {
            let rates = governed.zip(lists).flat_map(|(state, lists)| {
                let loose = self.shapes.loosened(&parent.field.rates[state]);
                let likeliest =
                    lists.into_iter().flat_map(|own| own.into_iter().take(self.tries()));
                likeliest.chain(loose).map(move |rate| (state, rate))
            });
            self.replace_rates(parent, length, rates.collect());
        }
        self.offer(parent, length, together);
    }

    /// Coupled parts are often alike. So each state tries the leader's other rates, with itself in the
    /// place of their owners.
    pub(super) fn mirror(&mut self) {
        let (Some(leader), governed) = (self.pool.0.first().cloned(), self.variables.governed())
        else {
            return;
        };
        let mirrored = |state: usize, other: usize| {
            let mut inputs = Vec::from_iter((0..self.variables.names.len()).map(Expr::input));
            inputs.swap(state, other);
            if governed.start > 0 {
                inputs.swap(state - governed.start, other - governed.start);
            }
            (state, leader.fit.field.rates[other].composed(&inputs))
        };
        let others =
            |state: usize| governed.clone().filter(move |other| *other != state).take(self.tries());
        let rates = governed
            .clone()
            .flat_map(|state| others(state).map(move |other| mirrored(state, other)))
            .collect();
        self.replace_rates(&leader.fit, leader.length(), rates);
    }

    /// Tries each rate in the place of its state's, and then the best for all states at once.
    pub(super) fn replace_rates(&mut self, parent: &Fit, length: f64, rates: Vec<(usize, Expr)>) {
        let fields = rates.iter().map(|(state, rate)| parent.field.with_rate(*state, rate.clone()));
        let (mut together, mut changed) = (parent.field.clone(), Vec::new());
        for (place, better) in self.offer(parent, length, fields.collect()) {
            let state = rates[place].0;
            if !changed.contains(&state) {
                together = together.with_rate(state, better.rates[state].clone());
                changed.push(state);
            }
        }
        if changed.len() > 1 {
            self.offer(parent, length, vec![together]);
        }
    }

    /// Fits systems from a parent of this length, and admits the best. Gives those that beat it,
    /// the best first, each with its place in the list.
    pub(super) fn offer(
        &mut self,
        parent: &Fit,
        length: f64,
        fields: Vec<Field>,
    ) -> Vec<(usize, Field)> {
        let key = |field: &Field| Vec::from_iter(field.rates.iter().map(basin));
        let mut fields = Vec::from_iter(fields.into_iter().enumerate());
        fields.retain(|(_, field)| self.tried.insert(key(field)));
        let (shooter, shapes) = (self.shooter, self.shapes);
        let margin = if parent.scatter.has_drift() { DRIFTING_MARGIN } else { MARGIN };
        let quick = |(place, field): (usize, Field)| {
            let spelled = |(rate, before): (Expr, &Expr)| match rate == *before {
                _ if shooter.cancel.is_cancelled() => None,
                true => Some(rate),
                false => shapes.spelled(&rate),
            };
            let rates = field.rates.into_iter().zip(&parent.field.rates).map(spelled);
            let field = Field::new(rates.collect::<Option<_>>()?);
            let cost = shapes.cost(&field.rates)?.nats;
            let bar = length + margin - cost;
            let effort = Effort { iterations: 8, tolerance: 0.3, bar, ..Effort::FAIR };
            let linear =
                shooter.refitted(field, parent, effort).filter(|own| own.fit.nats() < bar)?;
            Some((linear.fit.nats() + cost, place, linear))
        };
        let mut fits = Vec::from_par_iter(fields.into_par_iter().filter_map(quick));
        fits.sort_by(|a, b| a.0.total_cmp(&b.0));
        let better = fits.iter().take_while(|(own, ..)| *own < length);
        let better = better.map(|(_, place, linear)| (*place, linear.fit.field.clone())).collect();

        fits.truncate(MOST_SETTLED);
        let settled = |(.., linear): (f64, usize, Linear)| {
            Candidate::new(shapes, shooter.settled(linear, Effort::FAIR).fit)
        };
        for candidate in Vec::from_par_iter(fits.into_par_iter().filter_map(settled)) {
            self.pool.admit(candidate);
        }
        if self.pool.lead() < self.view - NEW_VIEW {
            self.view = self.pool.lead();
            self.tried.clear();
        }
        better
    }

    /// How many of a list of rates, the likeliest first, are fitted for one state.
    pub(super) fn tries(&self) -> usize {
        (MOST_TRIED / self.variables.governed().len()).max(1)
    }

    fn is_over(&self) -> bool {
        self.shooter.cancel.is_cancelled()
    }
}
