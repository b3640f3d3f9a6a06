//! A grammar as plain data.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Grammar, Nesting, Rule, is_same};
use crate::operator::{Formula, Op};
use crate::plugin::PluginError;

/// A [`Grammar`] as plain data, with its operators by name.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
#[non_exhaustive]
pub struct GrammarSettings {
    /// Registered names, or definitions such as `gauss(x) = exp(-x^2)`. `None` is the default set.
    pub operators: Option<Vec<String>>,
    /// See [`Grammar::max_size`].
    pub max_size: Option<usize>,
    /// See [`Grammar::max_depth`].
    pub max_depth: Option<usize>,
    /// See [`Grammar::max_constants`].
    pub max_constants: Option<usize>,
    /// See [`Grammar::constant_cost`].
    pub constant_cost: Option<usize>,
    /// See [`Grammar::variable_cost`].
    pub variable_cost: Option<usize>,
    /// The [cost](Grammar::cost) of each operator that has one of its own.
    pub costs: BTreeMap<String, usize>,
    /// The [limit](Grammar::argument_limits) on each argument of an operator, where -1 is none.
    pub argument_limits: BTreeMap<String, Vec<i64>>,
    /// See [`Grammar::nesting_limit`].
    pub nesting_limits: Vec<NestingLimit>,
}

/// How many times one operator may be stacked inside the arguments of another.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct NestingLimit {
    /// The operator outside.
    pub outer: String,
    /// The operator inside.
    pub inner: String,
    /// With 0, it is banned there.
    pub most: usize,
}

impl Grammar {
    /// Looks up the operators. As with the other methods, the limits are checked by the search.
    pub fn from_settings(settings: &GrammarSettings) -> Result<Self, PluginError> {
        let operator = |text: &String| match text.contains('=') {
            true => text.parse::<Formula>().map(Op::from),
            false => Op::named(text),
        };
        let mut grammar = match &settings.operators {
            Some(all) => Self::new(all.iter().map(operator).collect::<Result<Vec<_>, _>>()?),
            None => Self::default(),
        };
        for (own, given) in [
            (&mut grammar.max_depth, settings.max_depth),
            (&mut grammar.max_constants, settings.max_constants),
            (&mut grammar.constant_cost, settings.constant_cost),
            (&mut grammar.variable_cost, settings.variable_cost),
        ] {
            *own = given.unwrap_or(*own);
        }
        grammar = settings.max_size.into_iter().fold(grammar, Self::max_size);
        for (name, &cost) in &settings.costs {
            grammar = grammar.cost(name, cost);
        }
        for (name, limits) in &settings.argument_limits {
            grammar = grammar.argument_limits(name, limits.iter().map(|&n| n.try_into().ok()));
        }
        for NestingLimit { outer, inner, most } in &settings.nesting_limits {
            grammar = grammar.nesting_limit(outer, inner, *most);
        }
        Ok(grammar)
    }

    /// What [`from_settings`](Self::from_settings) makes this grammar from.
    pub fn settings(&self) -> GrammarSettings {
        let text = |op: &Op| match op.formula() {
            Some(formula) if !Op::named(op.name()).is_ok_and(|known| is_same(&known, op)) => {
                formula.to_string()
            }
            _ => op.name().to_owned(),
        };
        let cost = |Rule { op, cost, .. }: &Rule| {
            (*cost != Rule::new(op.clone()).cost).then(|| (op.name().to_owned(), *cost))
        };
        let limits = |Rule { op, argument_limits, .. }: &Rule| {
            let limits = argument_limits[..op.arity().count()].iter();
            let limits = limits.map(|&most| most.try_into().unwrap_or(-1)).collect();
            (*argument_limits != [usize::MAX; 2]).then(|| (op.name().to_owned(), limits))
        };
        let nesting = |Nesting { outer, inner, most }: &Nesting| NestingLimit {
            outer: outer.name().to_owned(),
            inner: inner.name().to_owned(),
            most: *most,
        };
        let default = Self::default();
        let changed = |of: fn(&Self) -> usize| Some(of(self)).filter(|own| *own != of(&default));
        GrammarSettings {
            operators: (!self.operators().eq(default.operators()))
                .then(|| self.operators().map(text).collect()),
            max_size: (!self.is_size_open).then_some(self.max_size),
            max_depth: changed(|grammar| grammar.max_depth),
            max_constants: changed(|grammar| grammar.max_constants),
            constant_cost: changed(|grammar| grammar.constant_cost),
            variable_cost: changed(|grammar| grammar.variable_cost),
            costs: self.rules.iter().filter_map(cost).collect(),
            argument_limits: self.rules.iter().filter_map(limits).collect(),
            nesting_limits: self.nesting.iter().map(nesting).collect(),
        }
    }
}
