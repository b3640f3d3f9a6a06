//! The rates of all states, with the constants that are fitted together.

use std::ops::RangeInclusive;

use crate::backend::Job;
use crate::expr::Expr;

#[derive(Clone, Debug)]
pub(crate) struct Field {
    pub rates: Vec<Expr>,
    /// For each parameter of each rate, the constant that it is. A number that the user wrote is
    /// none.
    pub places: Vec<Vec<Option<usize>>>,
    /// One for each constant.
    pub bounds: Vec<RangeInclusive<f64>>,
}

impl Field {
    /// Every parameter is a constant of its own.
    pub(crate) fn new(rates: Vec<Expr>) -> Self {
        let mut bounds = Vec::new();
        let mut place = |_| {
            bounds.push(Job::UNBOUNDED);
            Some(bounds.len() - 1)
        };
        let places = rates.iter().map(|rate| rate.parameters().iter().map(&mut place).collect());
        Self { places: places.collect(), rates, bounds }
    }

    /// With another rate for one state. No constant is shared any longer.
    pub(crate) fn with_rate(&self, state: usize, rate: Expr) -> Self {
        let mut rates = self.rates.clone();
        rates[state] = rate;
        Self::new(rates)
    }

    pub(crate) fn constants(&self) -> usize {
        self.bounds.len()
    }

    /// Each use of a constant, as its state, its parameter there, and the constant.
    pub(crate) fn uses(&self) -> impl Iterator<Item = (usize, usize, usize)> {
        self.places.iter().enumerate().flat_map(|(state, places)| {
            places.iter().enumerate().filter_map(move |(own, place)| Some((state, own, (*place)?)))
        })
    }

    pub(crate) fn values(&self) -> Vec<f64> {
        let mut values = vec![0.0; self.constants()];
        for (state, parameter, constant) in self.uses() {
            values[constant] = self.rates[state].parameters()[parameter];
        }
        values
    }

    /// As near to these values as the bounds allow.
    pub(crate) fn with_values(&self, values: &[f64]) -> Self {
        let mut field = self.clone();
        for (state, parameter, constant) in self.uses() {
            let bounds = &self.bounds[constant];
            field.rates[state].parameters_mut()[parameter] =
                values[constant].max(*bounds.start()).min(*bounds.end());
        }
        field
    }

    /// Whether the rates are linear in each constant.
    pub(crate) fn linear_constants(&self) -> Vec<bool> {
        let mut is_linear = vec![true; self.constants()];
        let linear = Vec::from_iter(self.rates.iter().map(Expr::linear_parameters));
        for (state, parameter, constant) in self.uses() {
            is_linear[constant] &= linear[state].contains(&parameter);
        }
        is_linear
    }
}
