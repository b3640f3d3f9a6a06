//! A direct solver for laws that are products of powers.

use super::{Context, Initialization};
use crate::bank::{Bank, Item};
use crate::data::{Block, Column};
use crate::linear::{Quadratic, Solver};
use crate::screen::{Screen, times};
use crate::{Binary, Exact, Expr, Rng, Unary};

/// Factors tried beyond the powers of the inputs themselves.
const MOST_FACTORS: usize = 3;
/// Up to this many inputs are all fitted at once. Beyond it they are chosen one by one.
const FEW_INPUTS: usize = 12;

/// Finds products such as `c·a^2·cos(b)/(d - e)` by stepwise regression on logarithms.
///
/// It does the same inside each operator that has an inverse. Its name is `products`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Products;

/// A factor whose logarithm is linear in one unknown.
struct Factor<'a> {
    item: &'a Item,
    /// Whether it is `exp(c·item)` rather than `item^c`.
    exponential: bool,
    logarithm: Vec<Block>,
}

impl Initialization for Products {
    fn name(&self) -> &str {
        "products"
    }

    fn propose(&self, context: &Context, rng: &mut Rng) -> Vec<Expr> {
        let bank = Bank::new(context, &[], rng);
        let mut factors: Vec<Factor> = bank.all().filter_map(Factor::power).collect();
        if context.grammar().allows(Unary::Exp) {
            let exponential =
                |item| Factor { item, exponential: true, logarithm: item.values.clone() };
            factors.extend(bank.all().map(exponential));
        }
        let link = context.loss.link();
        let target: Vec<f64> = context.sample.target.iter().map(|&y| link.invert(y)).collect();
        let mut found = solve(context, &factors, &target);
        for op in context.grammar().operators() {
            // A root of a product is a product.
            if *op != Unary::Sqrt.into()
                && let Some(inner) =
                    target.iter().map(|&y| op.inverse(y)).collect::<Option<Vec<_>>>()
            {
                let products = solve(context, &factors, &inner).into_iter();
                found.extend(products.filter_map(|product| Expr::apply(op, [product])));
            }
        }
        found
    }
}

impl<'a> Factor<'a> {
    fn power(item: &'a Item) -> Option<Self> {
        let mut logarithm = item.values.clone();
        for block in &mut logarithm {
            *block = crate::cpu::log_of_size(block)?;
        }
        Some(Self { item, exponential: false, logarithm })
    }

    fn is_input(&self) -> bool {
        !self.exponential && self.item.expr.nodes().len() == 1
    }

    /// With `round`, or for a base that can be negative, the exponent is a simple number.
    fn raised(&self, exponent: f64, round: bool) -> Option<Expr> {
        let base = self.item.expr.clone();
        if self.exponential {
            return Some((Expr::parameter(exponent) * base).unary(Unary::Exp));
        }
        let positive = self.item.values.iter().all(|block| block.iter().all(|value| *value > 0.0));
        let parts = if positive && (exponent - exponent.round()).abs() > 0.35 { 2 } else { 1 };
        let exponent = match Exact::new((exponent * parts as f64).round() as i64, parts, 0)? {
            _ if positive && !round && exponent.abs() > 0.02 => Expr::parameter(exponent),
            simple => simple.into(),
        };
        Some(base.binary(Binary::Pow, exponent))
    }
}

fn solve(context: &Context, factors: &[Factor], target: &[f64]) -> Vec<Expr> {
    // Noise spoils the logarithms of the smallest targets, so those count for less.
    let mut sizes: Vec<f64> = target.iter().map(|y| y.abs()).collect();
    let (_, &mut median, _) = sizes.select_nth_unstable_by(target.len() / 2, f64::total_cmp);
    let usable = |value: f64| if value.is_finite() { value } else { 0.0 };
    let weight = |y: f64| usable(y.abs() / (y.abs() + 0.3 * median));
    let column = |of: &dyn Fn(f64) -> f64| {
        Column::padded(&target.iter().map(|&y| of(y)).collect::<Vec<_>>(), 0.0).blocks().to_vec()
    };
    let (weights, logs) = (column(&weight), column(&|y| usable(weight(y) * y.abs().ln())));

    let few = context.sample.inputs.len() <= FEW_INPUTS;
    let mut chosen: Vec<&Factor> = factors.iter().filter(|f| few && f.is_input()).collect();
    let weighted = |factor: &&Factor| times(&weights, &factor.logarithm);
    let mut screen =
        Screen::new(logs.clone(), chosen.iter().map(weighted).chain([weights.clone()]));
    let mut found = Vec::new();
    for _ in 0..=if few { MOST_FACTORS } else { FEW_INPUTS } {
        let columns: Vec<_> =
            [weights.clone()].into_iter().chain(chosen.iter().map(weighted)).collect();
        let solution = least_squares(&columns, &logs);
        for round in [true, false] {
            let powers = chosen.iter().zip(&solution[1..]).map(|(f, &c)| f.raised(c, round));
            let product = powers.flatten().fold(Expr::integer(1), |product, power| product * power);
            found.extend(with_coefficient(context, product, target));
        }
        let candidates = factors.iter().map(|factor| (factor, &factor.logarithm[..]));
        match screen.best(&weights, candidates) {
            Some((factor, gain)) if gain.fall > (0.1 * screen.remaining()).max(1e-20) => {
                screen.include(weighted(&factor));
                chosen.push(factor);
            }
            _ => break,
        }
    }
    found
}

fn least_squares(columns: &[Vec<Block>], target: &[Block]) -> Vec<f64> {
    let mut problem = Quadratic::default();
    problem.reset(columns.len());
    for (index, block) in target.iter().enumerate() {
        problem.add_rows(&columns.iter().map(|column| column[index]).collect::<Vec<_>>(), block);
    }
    let mut solution = vec![0.0; columns.len()];
    Solver::default().step(&problem, &Vec::from_iter(0..columns.len()), |_| 0.0, &mut solution);
    solution
}

fn with_coefficient(context: &Context, product: Expr, target: &[f64]) -> Option<Expr> {
    let mut ratios: Vec<f64> =
        context.values(&product).iter().zip(target).map(|(p, y)| y / p).collect();
    let (_, &mut median, _) = ratios.select_nth_unstable_by(target.len() / 2, f64::total_cmp);
    median.is_normal().then(|| Expr::parameter(median) * product)
}
