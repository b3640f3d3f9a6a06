//! Finds the units that a formula's constants must have, if there are any that fit.
//!
//! The powers in the unit of any subtree are linear in those of the constants. Each sum and each
//! function adds an equation between them.

use super::{Constraint, solve};
use crate::data::{DataError, Dataset, Source};
use crate::expr::{Expr, View};
use crate::loss::Link;
use crate::operator::{Binary, Unary};
use crate::unit::Unit;

/// The units of the inputs, and the one that a formula over them must have.
#[derive(Clone, Debug)]
pub(crate) struct Balance {
    pub inputs: Vec<Unit>,
    pub target: Unit,
}

/// The unit of a subtree: a known one, times a power of each unknown one.
#[derive(Clone)]
struct Quantity {
    known: Unit,
    unknown: Vec<f64>,
    /// The subtree's value, if it has no inputs.
    number: Option<f64>,
}

struct System {
    constraints: Vec<Constraint>,
    /// The formula's constants, and after them its exact zeros, which suit any unit.
    unknowns: usize,
    is_possible: bool,
}

impl Dataset {
    /// What the units demand of a formula for `target` inside `link`, if any are given.
    pub(crate) fn balance(&self, target: &str, link: Link) -> Result<Option<Balance>, DataError> {
        if self.units().is_empty() {
            return Ok(None);
        }
        let given = |name: &str| {
            self.units().get(name).copied().ok_or_else(|| DataError::MissingUnit(name.to_owned()))
        };
        let mut inputs = Vec::new();
        for (name, source) in self.schema().names().iter().zip(self.schema().sources()) {
            inputs.push(match (given(name), source) {
                (Err(_), Source::Level { .. }) => Unit::ONE,
                (Err(_), Source::Derived(formula)) => Balance::of_definition(formula, &inputs)
                    .ok_or_else(|| DataError::DerivedUnit(name.clone()))?,
                (unit, _) => unit?,
            });
        }
        let target = match (link, given(target)) {
            (Link::Identity, unit) => unit?,
            (_, Ok(unit)) if !unit.is_dimensionless() => {
                return Err(DataError::CountUnit(target.to_owned()));
            }
            _ => Unit::ONE,
        };
        Ok(Some(Balance { inputs, target }))
    }
}

impl Balance {
    /// A unit for each fitted constant that makes the formula consistent.
    pub(crate) fn constants(&self, expr: &Expr) -> Option<Vec<Unit>> {
        let count = expr.parameters().len();
        let mut system = System { constraints: Vec::new(), unknowns: count, is_possible: true };
        let inputs: Vec<Quantity> = self.inputs.iter().map(|unit| Quantity::of(*unit)).collect();
        let whole = system.walk(expr, &inputs, true);
        system.equate(&whole, &Quantity::of(self.target));
        let solution = solve(system.constraints, system.unknowns, Unit::ONE.powers.len())?;
        let unit = |powers: &Vec<f64>| Unit { powers: std::array::from_fn(|base| powers[base]) };
        system.is_possible.then(|| solution[..count].iter().map(unit).collect())
    }

    /// The unit of a formula whose own numbers have none, if it is consistent.
    pub(crate) fn of_definition(expr: &Expr, inputs: &[Unit]) -> Option<Unit> {
        let mut system = System { constraints: Vec::new(), unknowns: 0, is_possible: true };
        let inputs: Vec<Quantity> = inputs.iter().map(|unit| Quantity::of(*unit)).collect();
        let whole = system.walk(expr, &inputs, false);
        solve(system.constraints, system.unknowns, Unit::ONE.powers.len())?;
        system.is_possible.then_some(whole.known)
    }
}

impl Quantity {
    fn of(known: Unit) -> Self {
        Self { known, unknown: Vec::new(), number: None }
    }

    fn unknown(index: usize) -> Self {
        Self {
            unknown: (0..=index).map(|at| f64::from(at == index)).collect(),
            ..Self::of(Unit::ONE)
        }
    }

    /// Times a power of another.
    fn times(&self, other: &Self, exponent: f64) -> Self {
        let mut unknown = self.unknown.clone();
        unknown.resize(unknown.len().max(other.unknown.len()), 0.0);
        unknown.iter_mut().zip(&other.unknown).for_each(|(own, more)| *own += exponent * more);
        Self { known: self.known * other.known.powf(exponent), unknown, number: None }
    }
}

impl System {
    fn equate(&mut self, a: &Quantity, b: &Quantity) {
        let Quantity { known, unknown, .. } = a.times(b, -1.0);
        self.constraints
            .push(Constraint { coefficients: unknown, sides: known.powf(-1.0).powers.into() });
    }

    /// Demands a pure number, and returns one.
    fn pure(&mut self, quantity: &Quantity) -> Quantity {
        self.equate(quantity, &Quantity::of(Unit::ONE));
        Quantity::of(Unit::ONE)
    }

    fn walk(&mut self, expr: &Expr, inputs: &[Quantity], has_constants: bool) -> Quantity {
        let one = || Quantity::of(Unit::ONE);
        expr.fold(|view: View<Quantity>| {
            let (number, quantity) = match view {
                View::Input(index) => return inputs[index].clone(),
                View::Exact(exact) if exact.value() == 0.0 => {
                    self.unknowns += 1;
                    (Some(0.0), Quantity::unknown(self.unknowns - 1))
                }
                View::Exact(exact) => (Some(exact.value()), one()),
                View::Parameter { index, value } => {
                    (Some(value), if has_constants { Quantity::unknown(index) } else { one() })
                }
                View::Unary(primitive, a) => {
                    (a.number.map(|a| primitive.value(a)), self.unary(primitive, a))
                }
                View::Binary(primitive, a, b) => {
                    let number = a.number.zip(b.number).map(|(a, b)| primitive.value(a, b));
                    (number, self.binary(primitive, a, b))
                }
                View::Custom(operator, arguments) if let Some(formula) = operator.formula() => {
                    return self.walk(formula.body(), &arguments, false);
                }
                View::Custom(operator, arguments) => {
                    // An argument whose unit is open is taken to be a pure number.
                    let settle = |argument: &Quantity| match argument.unknown.is_empty() {
                        true => argument.known,
                        false => self.pure(argument).known,
                    };
                    let unit = operator.unit(&arguments.iter().map(settle).collect::<Vec<_>>());
                    self.is_possible &= unit.is_some();
                    (None, Quantity::of(unit.unwrap_or(Unit::ONE)))
                }
            };
            Quantity { number, ..quantity }
        })
    }

    fn unary(&mut self, primitive: Unary, a: Quantity) -> Quantity {
        match primitive {
            Unary::Neg | Unary::Abs => a,
            Unary::Sqrt => a.times(&a, -0.5),
            Unary::Step => Quantity::of(Unit::ONE),
            _ => self.pure(&a),
        }
    }

    fn binary(&mut self, primitive: Binary, a: Quantity, b: Quantity) -> Quantity {
        match primitive {
            Binary::Add | Binary::Sub | Binary::Min | Binary::Max => {
                self.equate(&a, &b);
                a
            }
            Binary::Mul => a.times(&b, 1.0),
            Binary::Div => a.times(&b, -1.0),
            Binary::Pow => match (self.pure(&b), b.number) {
                (one, Some(exponent)) => one.times(&a, exponent),
                (_, None) => self.pure(&a),
            },
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The units of the constants in a formula for a length, over a time and a speed.
    fn constants(text: &str) -> Option<String> {
        let [t, v, target] = ["s", "m/s", "m"].map(|unit| unit.parse().unwrap());
        let units = Balance { inputs: vec![t, v], target }
            .constants(&Expr::parse(text, &["t", "v"]).unwrap());
        Some(units?.iter().map(Unit::to_string).collect::<Vec<_>>().join(" "))
    }

    #[test]
    fn constants_get_the_units_that_balance_the_formula() {
        for (text, expected) in [
            ("v*t - 4.9*t^2", "m/s^2"),
            ("2.5*v*t", "1"),
            ("2.5*exp(-0.5*t)*sin(3.5*t + 0.5)", "m 1/s 1/s 1"),
            ("2.5*t^1.5", "m/s^1.5 1"),
            ("2.5*v/(v + 3.5)", "m m/s"),
            ("max(v*t, 0)", ""),
        ] {
            assert_eq!(constants(text).as_deref(), Some(expected), "{text}");
        }
    }

    #[test]
    fn an_inconsistent_formula_has_none() {
        for text in ["v", "2.5*(v + t)", "2.5*sin(t)", "2.5*(t + 1)", "2.5*t^v", "sin(2.5*t)"] {
            assert_eq!(constants(text), None, "{text}");
        }
    }
}
