//! A distilled block on the host: its equations as they are now, with its projections spelled out.

use std::collections::BTreeMap;
use std::sync::Arc;

use symcore::{Binary, Equation, Expr, Front};

use crate::equations::Widths;
use crate::matrix::{Matrix, columns};
use crate::projection::Maps;
use crate::{Block, Error, Symbolic, SymbolicConfig};

/// The most nodes that a composed formula may have.
const MOST_NODES: usize = 100_000;

#[derive(Clone, Debug)]
pub(crate) struct Formulas {
    /// It is never empty. Without projections, each is for one of the `outputs`.
    pub fronts: Vec<Front>,
    /// Those that are neither masked nor a reference class.
    pub outputs: Vec<usize>,
    pub maps: Option<Maps>,
    /// For each input of the fronts, the input of the block or the direction that it is.
    pub places: Vec<Option<usize>>,
    pub widths: Widths,
    pub config: Arc<SymbolicConfig>,
}

impl<M: Block> Symbolic<M> {
    pub(crate) fn formulas(&self) -> Result<Formulas, Error> {
        let equations = self.distilled()?;
        let (active, wiring) = (self.active(equations)?, equations.wiring());
        equations.check_cover(&active)?;
        let maps = equations.projections().map(|(layout, layers)| layers.on_host(layout));
        let fronts = equations.numbers().into_iter().zip(equations.tuned()?);
        let fronts = fronts.filter(|(number, _)| maps.is_some() || active.contains(number));
        Ok(Formulas {
            fronts: fronts.map(|(_, own)| own.into_front()).collect(),
            outputs: wiring.outputs.iter().copied().filter(|own| active.contains(own)).collect(),
            maps: maps.transpose()?.map(|own| own.in_original_units(&self.state.config)),
            places: equations.found.places.clone(),
            widths: wiring.widths,
            config: self.state.config.clone(),
        })
    }
}

impl Formulas {
    pub(crate) fn input_names(&self) -> Vec<String> {
        (0..self.widths.inputs).map(|input| self.config.input_name(input)).collect()
    }

    /// Each output as one simplified formula, where the block's inputs are `inputs`.
    pub(crate) fn composed<'a>(
        &'a self,
        inputs: &[Expr],
        pick: &impl Fn(&'a Front) -> &'a Equation,
    ) -> Result<BTreeMap<usize, Expr>, Error> {
        let directions = self.directions(inputs)?;
        let sources = directions.as_deref().unwrap_or(inputs);
        let argument =
            |place: &Option<usize>| place.map_or(Expr::integer(0), |own| sources[own].clone());
        let arguments = Vec::from_iter(self.places.iter().map(argument));
        let value = |front| {
            let outer = pick(front).written_out();
            check_length(nodes(outer.expr()), &arguments)?;
            Ok(outer.expr().composed(&arguments))
        };
        let values: Vec<Expr> = self.fronts.iter().map(value).collect::<Result<_, Error>>()?;
        let outputs = self.decoded(values, inputs)?.into_iter().map(|own| own.simplified());
        Ok(self.outputs.iter().copied().zip(outputs).collect())
    }

    /// Each within its limits, if the inputs are projected.
    pub(crate) fn directions(&self, inputs: &[Expr]) -> Result<Option<Vec<Expr>>, Error> {
        let Some(Maps { encoder: Some(encoder), limits, .. }) = &self.maps else { return Ok(None) };
        check_length(4 * inputs.len(), inputs)?;
        let direction = |((weights, &bias), &[low, high]): ((&[f64], &f64), &[f64; 2])| {
            let free = weighted_sum(weights.iter().zip(inputs), bias);
            free.binary(Binary::Max, Expr::parameter(low))
                .binary(Binary::Min, Expr::parameter(high))
        };
        Ok(Some(columns(&encoder.weight).zip(&encoder.bias).zip(limits).map(direction).collect()))
    }

    /// The `outputs`, given the values of the equations.
    pub(crate) fn decoded(&self, values: Vec<Expr>, inputs: &[Expr]) -> Result<Vec<Expr>, Error> {
        let Some(Maps { decoder, bypass, .. }) = &self.maps else { return Ok(values) };
        check_length(values.len(), &values)?;
        let bypass = bypass.iter().cloned().reduce(|left, right| left * right);
        let bypass = bypass.unwrap_or_else(|| Matrix::zeros(0, self.widths.outputs));
        let output = |&output: &usize| {
            let (own, past) = (decoder.weight.column(output), bypass.column(output));
            weighted_sum(
                own.iter().zip(&values).chain(past.iter().zip(inputs)),
                decoder.bias[output],
            )
        };
        Ok(self.outputs.iter().map(output).collect())
    }
}

pub(crate) fn named(target: &str, formula: Expr, inputs: &[String]) -> Result<Equation, Error> {
    Equation::parse(target, "0", inputs)?.with_expr(formula).ok_or(Error::OtherBlock)
}

fn weighted_sum<'a>(terms: impl Iterator<Item = (&'a f64, &'a Expr)>, bias: f64) -> Expr {
    let terms = terms.filter(|(weight, _)| **weight != 0.0);
    terms.fold(Expr::parameter(bias), |sum, (&weight, term)| {
        let sign = if weight < 0.0 { Binary::Sub } else { Binary::Add };
        sum.binary(sign, Expr::parameter(weight.abs()) * term.clone())
    })
}

/// Checks a formula with this many places for arguments.
fn check_length(places: usize, arguments: &[Expr]) -> Result<(), Error> {
    let longest = arguments.iter().map(nodes).max().unwrap_or(1);
    if places.saturating_mul(longest) > MOST_NODES { Err(Error::TooLong) } else { Ok(()) }
}

/// At most this many.
fn nodes(expr: &Expr) -> usize {
    2 * expr.operators().count() + 1
}
