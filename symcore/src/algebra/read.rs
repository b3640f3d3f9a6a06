//! Brings an expression into the normal form.

use super::Algebra;
use super::form::{Base, Factor, Sum, Term};
use super::number::Number;
use crate::expr::{Exact, Expr, View};
use crate::operator::{Binary, Op, Unary};

impl Algebra<'_> {
    pub(super) fn read(&self, expr: &Expr) -> Sum {
        expr.fold(|view| match view {
            View::Input(index) => Base::Input(index).raised(Number::ONE).into(),
            View::Exact(exact) => Number::Exact(exact).into(),
            View::Parameter { value, .. } => Number::Real(value).into(),
            View::Unary(primitive, a) => self.unary(primitive, a),
            View::Binary(primitive, a, b) => self.binary(primitive, a, b),
            View::Custom(operator, arguments) => self.call(Op::Custom(operator.clone()), arguments),
        })
    }

    pub(super) fn call(&self, op: Op, mut arguments: Vec<Sum>) -> Sum {
        let last = arguments.pop().unwrap_or_default();
        match (&op, arguments.pop()) {
            (Op::Unary(primitive), _) => self.unary(*primitive, last),
            (Op::Binary(primitive), Some(first)) => self.binary(*primitive, first, last),
            (_, first) => match self.grammar.powers().find(|(own, _)| **own == op) {
                Some((_, power)) => self.power(last, Number::Exact(power)),
                None => opaque(op, first.into_iter().chain([last]).collect()),
            },
        }
    }

    fn unary(&self, primitive: Unary, a: Sum) -> Sum {
        let inside = |inner| {
            let factor = a.as_factor().filter(|factor| factor.exponent == Number::ONE);
            factor?.base.argument_of(inner).cloned()
        };
        let leads_with_minus = a.0.last().is_some_and(|term| term.coefficient.is_negative())
            && a.0.iter().all(|term| term.factors.is_empty() || term.coefficient.is_negative());
        match primitive {
            Unary::Neg => a.negated(),
            Unary::Sqrt => self.power(a, Number::Exact(Exact::HALF)),
            Unary::Exp => self.exp(a),
            Unary::Log => log(a),
            Unary::Abs if inside(Unary::Abs).is_some() => a,
            Unary::Cos | Unary::Abs if leads_with_minus => self.unary(primitive, a.negated()),
            Unary::Sin | Unary::Tan | Unary::Tanh | Unary::Asin | Unary::Atan
                if leads_with_minus =>
            {
                self.unary(primitive, a.negated()).negated()
            }
            Unary::Sin | Unary::Cos => self.wave(primitive, a),
            _ => opaque(primitive.into(), vec![a]),
        }
    }

    fn binary(&self, primitive: Binary, a: Sum, b: Sum) -> Sum {
        match primitive {
            Binary::Add => a.plus(b),
            Binary::Sub => a.plus(b.negated()),
            Binary::Mul => self.product(a, b),
            Binary::Div => self.product(a, self.power(b, -Number::ONE)),
            Binary::Pow => match (a.as_number(), b.as_number()) {
                (_, Some(exponent)) => self.power(a, exponent),
                (Some(Number::Real(base)), _)
                    if base > 0.0 && self.grammar.allows_any_argument(Unary::Exp) =>
                {
                    self.exp(b.scaled(Number::Real(base.ln())))
                }
                _ => opaque(primitive.into(), vec![a, b]),
            },
            Binary::Min | Binary::Max if a == b => a,
            Binary::Min | Binary::Max => {
                opaque(primitive.into(), if a > b { vec![a, b] } else { vec![b, a] })
            }
        }
    }

    pub(super) fn product(&self, a: Sum, b: Sum) -> Sum {
        match (a.as_number(), b.as_number()) {
            (Some(scale), _) => return b.scaled(scale),
            (_, Some(scale)) => return a.scaled(scale),
            _ => {}
        }
        let (mut product, other) = (a.into_term(), b.into_term());
        product.coefficient = product.coefficient * other.coefficient;
        let mut merged = Vec::new();
        for factor in other.factors {
            let factors = &mut product.factors;
            if let Some(added) = factor.base.argument_of(Unary::Exp)
                && let Some(at) =
                    factors.iter().position(|f| f.base.argument_of(Unary::Exp).is_some())
            {
                merged
                    .push(self.exp(factors.remove(at).base.sums()[0].clone().plus(added.clone())));
                continue;
            }
            match factors.binary_search_by(|own| own.base.cmp(&factor.base)) {
                Ok(like) => {
                    factors[like].exponent = factors[like].exponent + factor.exponent;
                    if factors[like].exponent.is_zero() {
                        factors.remove(like);
                    }
                }
                Err(place) => factors.insert(place, factor),
            }
        }
        merged.into_iter().fold(product.into(), |product, next| self.product(product, next))
    }

    pub(super) fn power(&self, base: Sum, exponent: Number) -> Sum {
        if exponent == Number::ONE {
            return base;
        }
        if exponent.is_zero() {
            return Number::ONE.into();
        }
        if base.0.len() > 1 {
            return Base::Group(base).raised(exponent).into();
        }
        let whole = exponent.as_integer().is_some();
        let Term { factors, coefficient } = base.into_term();
        let scale = if whole { coefficient } else { coefficient.abs() }.pow(exponent);
        let is_zero = coefficient.is_zero() && exponent.value() > 0.0;
        if !scale.value().is_normal() && !is_zero {
            return Base::Group(Term { factors, coefficient }.into()).raised(exponent).into();
        }
        // A root distributes over factors that are above 0. One that can be 0 may hide a negative
        // one, so those come out only if all do.
        let none_negative =
            !coefficient.is_negative() && factors.iter().all(|f| self.has_nonnegative_base(f));
        let (mut outside, mut inside): (Vec<Factor>, Vec<Factor>) = factors
            .into_iter()
            .partition(|factor| whole || none_negative || self.has_positive_base(factor));
        let flipped = !whole && coefficient.is_negative();
        if !flipped && matches!(&inside[..], [only] if only.exponent.is_unit()) {
            outside.append(&mut inside);
        }
        let mut result = Sum::from(scale);
        if flipped || !inside.is_empty() {
            let sign = if flipped { -Number::ONE } else { Number::ONE };
            let rest = Base::Group(Term { factors: inside, coefficient: sign }.into());
            result = self.product(result, rest.raised(exponent).into());
        }
        outside.into_iter().fold(result, |result, factor| {
            let raised = match factor.base.argument_of(Unary::Exp) {
                Some(argument) => self.exp(argument.clone().scaled(exponent)),
                None => factor.base.raised(factor.exponent * exponent).into(),
            };
            self.product(result, raised)
        })
    }

    /// Whether the base is above 0 wherever the factor has a value.
    pub(super) fn has_positive_base(&self, factor: &Factor) -> bool {
        let is_positive = match &factor.base {
            Base::Input(index) => self.lowest.get(*index).is_some_and(|&lowest| lowest > 0.0),
            Base::Group(sum) => {
                sum.0.iter().all(|term| self.is_positive(term)) || self.is_positive_line(sum)
            }
            Base::Call(op, _) => *op == Unary::Exp.into(),
        };
        is_positive || (factor.exponent.is_negative() && self.has_nonnegative_base(factor))
    }

    /// Whether the sum rises in a straight line with an input, and is above 0 where that is lowest.
    fn is_positive_line(&self, sum: &Sum) -> bool {
        let (Some(constant), [_, slope]) = (sum.constant_term(), &sum.0[..]) else { return false };
        let [Factor { base: Base::Input(index), exponent }] = slope.factors[..] else {
            return false;
        };
        let (slope, lowest) = (slope.coefficient.value(), self.lowest.get(index));
        exponent == Number::ONE
            && slope > 0.0
            && lowest.is_some_and(|lowest| slope * lowest + constant.value() > 0.0)
    }

    fn has_nonnegative_base(&self, factor: &Factor) -> bool {
        factor.exponent.value().fract() != 0.0
            || match &factor.base {
                Base::Input(index) => self.lowest.get(*index).is_some_and(|&lowest| lowest >= 0.0),
                Base::Group(sum) => sum.0.iter().all(|term| self.is_nonnegative(term)),
                Base::Call(op, _) => matches!(op, Op::Unary(Unary::Exp | Unary::Abs | Unary::Step)),
            }
    }

    pub(super) fn is_positive(&self, term: &Term) -> bool {
        term.coefficient.value() > 0.0 && term.factors.iter().all(|f| self.has_positive_base(f))
    }

    pub(super) fn is_nonnegative(&self, term: &Term) -> bool {
        let even = |factor: &Factor| factor.exponent.as_integer().is_some_and(|n| n % 2 == 0);
        !term.coefficient.is_negative()
            && term.factors.iter().all(|f| even(f) || self.has_nonnegative_base(f))
    }

    /// Turns each term `c·log(u)` of the argument into a factor `u^c`.
    fn exp(&self, argument: Sum) -> Sum {
        let mut powers = Vec::new();
        let mut rest = argument;
        rest.0.retain(|term| match &term.factors[..] {
            [Factor { base, exponent: Number::Exact(Exact::ONE) }]
                if let Some(inner) = base.argument_of(Unary::Log)
                    && (term.coefficient.is_unit() || self.grammar.allows(Binary::Pow)) =>
            {
                powers.push(self.power(inner.clone(), term.coefficient));
                false
            }
            _ => true,
        });
        let exponential = opaque(Unary::Exp.into(), vec![rest]);
        powers.into_iter().fold(exponential, |product, power| self.product(product, power))
    }

    /// Takes whole quarter turns out of the argument of a sine or cosine.
    fn wave(&self, primitive: Unary, mut argument: Sum) -> Sum {
        let mut turns = match argument.constant_term().and_then(Number::exact).map(Exact::parts) {
            Some((halves, 1, 1)) => 2 * halves,
            Some((quarters, 2, 1)) => quarters,
            _ => return opaque(primitive.into(), vec![argument]),
        };
        turns += i64::from(primitive == Unary::Cos);
        let function = if turns % 2 == 0 { Unary::Sin } else { Unary::Cos };
        if !self.grammar.allows(function) {
            return opaque(primitive.into(), vec![argument]);
        }
        argument.0.remove(0);
        let wave = opaque(function.into(), vec![argument]);
        if turns.rem_euclid(4) < 2 { wave } else { wave.negated() }
    }
}

/// Takes an exponential factor out of the logarithm.
fn log(mut argument: Sum) -> Sum {
    let is_exponential = |factor: &Factor| factor.base.argument_of(Unary::Exp).is_some();
    if let [Term { factors, .. }] = &mut argument.0[..]
        && let Some(place) = factors.iter().position(is_exponential)
    {
        let exponent = factors.remove(place).base.sums()[0].clone();
        return exponent.plus(log(argument.into_term().into()));
    }
    opaque(Unary::Log.into(), vec![argument])
}

/// A call that no rule applies to. With constant arguments it is its value, if it has one.
fn opaque(op: Op, arguments: Vec<Sum>) -> Sum {
    let numbers: Option<Vec<Number>> = arguments.iter().map(Sum::as_number).collect();
    let folded = numbers.and_then(|numbers| {
        let value = Expr::apply(&op, numbers.iter().copied().map(Expr::from))?.evaluate(&[]);
        let stays_exact = numbers.iter().all(|n| n.exact().is_some()) && value.fract() == 0.0;
        let exact = Exact::new(value as i64, 1, 0).filter(|_| stays_exact && value.abs() < 1e6);
        value.is_finite().then(|| exact.map_or(Number::Real(value), Number::Exact))
    });
    folded.map_or_else(|| Base::Call(op, arguments).raised(Number::ONE).into(), Sum::from)
}
