//! A distilled block on the host: its equations as they are now, with its projections spelled out.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::error::BlockError;
use super::matrix::{Matrix, columns};
use super::ports::Ports;
use super::projection::Maps;
use crate::equation::Equation;
use crate::expr::Expr;
use crate::front::Front;
use crate::model::Model;
use crate::operator::Binary;

/// The most nodes that a composed formula may have.
const MOST_NODES: usize = 100_000;

/// A distilled block: its equations as they are now, with any projections in the original units.
#[derive(Clone, Debug)]
pub struct Formulas {
    /// It is never empty. Without projections, each is for one of the `outputs`.
    pub(super) fronts: Vec<Front>,
    /// Those that are neither masked nor a reference class.
    pub(super) outputs: Vec<usize>,
    pub(super) maps: Option<Maps>,
    /// For each input of the fronts, the input of the block or the direction that it is.
    pub(super) places: Vec<Option<usize>>,
    pub(super) ports: Arc<Ports>,
}

impl Formulas {
    /// The model gives these `outputs`: one with each front, or all together through the `maps`.
    pub fn new(
        model: &Model,
        maps: Option<Maps>,
        outputs: Vec<usize>,
        ports: Ports,
    ) -> Result<Self, BlockError> {
        let (fronts, inputs) = (model.fronts().to_vec(), model.equation().inputs().len());
        let fit = match &maps {
            Some(maps) => maps.fit([ports.inputs.len(), inputs, fronts.len(), ports.outputs.len()]),
            None => fronts.len() == outputs.len(),
        };
        if !fit || outputs.iter().any(|&own| own >= ports.outputs.len()) {
            return Err(BlockError::OtherBlock);
        }
        let has_directions = maps.as_ref().is_some_and(|own| own.encoder.is_some());
        let places =
            if has_directions { (0..inputs).map(Some).collect() } else { ports.places(model)? };
        Ok(Self { fronts, outputs, maps, places, ports: Arc::new(ports) })
    }

    /// Each output as one simplified formula, where the block's inputs are `inputs`.
    pub(crate) fn composed<'a>(
        &'a self,
        inputs: &[Expr],
        pick: &impl Fn(&'a Front) -> &'a Equation,
    ) -> Result<BTreeMap<usize, Expr>, BlockError> {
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
        let values: Vec<Expr> = self.fronts.iter().map(value).collect::<Result<_, BlockError>>()?;
        let outputs = self.decoded(values, inputs)?.into_iter().map(|own| own.simplified());
        Ok(self.outputs.iter().copied().zip(outputs).collect())
    }

    /// Each within its limits, if the inputs are projected.
    pub(crate) fn directions(&self, inputs: &[Expr]) -> Result<Option<Vec<Expr>>, BlockError> {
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
    pub(crate) fn decoded(
        &self,
        values: Vec<Expr>,
        inputs: &[Expr],
    ) -> Result<Vec<Expr>, BlockError> {
        let Some(Maps { decoder, bypass, .. }) = &self.maps else { return Ok(values) };
        check_length(values.len(), &values)?;
        let bypass = bypass.iter().cloned().reduce(|left, right| left * right);
        let bypass = bypass.unwrap_or_else(|| Matrix::zeros(0, self.ports.outputs.len()));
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

pub(crate) fn named(
    target: &str,
    formula: Expr,
    inputs: &[String],
) -> Result<Equation, BlockError> {
    Equation::parse(target, "0", inputs)?.with_expr(formula).ok_or(BlockError::OtherBlock)
}

fn weighted_sum<'a>(terms: impl Iterator<Item = (&'a f64, &'a Expr)>, bias: f64) -> Expr {
    let terms = terms.filter(|(weight, _)| **weight != 0.0);
    terms.fold(Expr::parameter(bias), |sum, (&weight, term)| {
        let sign = if weight < 0.0 { Binary::Sub } else { Binary::Add };
        sum.binary(sign, Expr::parameter(weight.abs()) * term.clone())
    })
}

/// Checks a formula with this many places for arguments.
fn check_length(places: usize, arguments: &[Expr]) -> Result<(), BlockError> {
    let longest = arguments.iter().map(nodes).max().unwrap_or(1);
    if places.saturating_mul(longest) > MOST_NODES { Err(BlockError::TooLong) } else { Ok(()) }
}

/// At most this many.
fn nodes(expr: &Expr) -> usize {
    2 * expr.operators().count() + 1
}
