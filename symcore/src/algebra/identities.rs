//! Other functions that say the same.

use std::f64::consts::FRAC_PI_2;

use super::Algebra;
use super::form::{Base, Factor, Sum, Term};
use super::number::Number;
use crate::expr::Exact;
use crate::operator::{Binary, Op, Unary};

/// A phase this near to a whole number is one, up to rounding.
const ROUNDING: f64 = 1e-13;

impl Algebra<'_> {
    /// `outside · factor`, with the function in the factor written through others.
    pub(super) fn identities(&self, outside: &Term, factor: &Factor) -> Vec<Sum> {
        let Base::Call(Op::Unary(function), arguments) = &factor.base else { return Vec::new() };
        let (argument, exponent) = (&arguments[0], factor.exponent);
        let equals = match function {
            Unary::Sin | Unary::Cos => [
                self.squares(*function, argument, exponent),
                Vec::from_iter(self.rephased(*function, argument, exponent)),
                self.beside_waves(*function, argument, exponent, outside),
            ]
            .concat(),
            Unary::Exp => Vec::from_iter(self.as_varying_power(argument)),
            _ => Vec::new(),
        };
        equals.iter().map(|equal| self.distributed(&equal.0, &outside.clone().into())).collect()
    }

    fn raised(&self, function: Unary, argument: Sum, exponent: Number) -> Sum {
        self.power(self.call(function.into(), vec![argument]), exponent)
    }

    /// A cosine through the squares of half its angle, and a square through twice its angle or the
    /// other square.
    fn squares(&self, function: Unary, angle: &Sum, exponent: Number) -> Vec<Sum> {
        let one_plus = |scale: Number, function: Unary, multiple: Number, exponent: Number| {
            let wave = self.raised(function, angle.clone().scaled(multiple), exponent);
            Sum::from(Number::ONE).plus(wave.scaled(scale))
        };
        match (function, exponent.as_integer()) {
            (Unary::Cos, Some(1)) => vec![
                one_plus(-Number::TWO, Unary::Sin, Number::HALF, Number::TWO),
                one_plus(-Number::TWO, Unary::Cos, Number::HALF, Number::TWO).negated(),
            ],
            (_, Some(2)) => {
                let sign = if function == Unary::Cos { Number::ONE } else { -Number::ONE };
                vec![
                    one_plus(sign, Unary::Cos, Number::TWO, Number::ONE).scaled(Number::HALF),
                    one_plus(-Number::ONE, other_wave(function), Number::ONE, Number::TWO),
                ]
            }
            _ => Vec::new(),
        }
    }

    /// A sine through half or twice its angle, or its tangent, where `outside` has a wave to cancel.
    fn beside_waves(
        &self,
        function: Unary,
        angle: &Sum,
        power: Number,
        outside: &Term,
    ) -> Vec<Sum> {
        if function != Unary::Sin || power.as_integer().is_none() {
            return Vec::new();
        }
        let has = |wave: Unary, angle: &Sum| {
            outside.factors.iter().any(|own| own.base.argument_of(wave) == Some(angle))
        };
        let wave = |function: Unary, multiple: Number, power: Number| {
            self.raised(function, angle.clone().scaled(multiple), power)
        };
        let (half, mut equals) = (angle.clone().scaled(Number::HALF), Vec::new());
        if has(Unary::Cos, angle) {
            let doubled = wave(Unary::Sin, Number::TWO, power).scaled(Number::HALF.pow(power));
            equals.push(self.product(doubled, wave(Unary::Cos, Number::ONE, -power)));
            let [tangent, cosine] =
                [Unary::Tan, Unary::Cos].map(|own| wave(own, Number::ONE, power));
            equals.push(self.product(tangent, cosine));
        }
        if has(Unary::Sin, &half) || has(Unary::Cos, &half) {
            let [sine, cosine] = [Unary::Sin, Unary::Cos].map(|own| wave(own, Number::HALF, power));
            equals.push(self.product(sine, cosine).scaled(Number::TWO.pow(power)));
        }
        equals
    }

    /// A wave whose fitted phase is some quarter turns off a whole number.
    fn rephased(&self, function: Unary, angle: &Sum, exponent: Number) -> Option<Sum> {
        let phase = angle.constant_term().filter(|phase| phase.exact().is_none())?;
        let rest = |turns: i64| phase.value() - turns as f64 * FRAC_PI_2;
        let is_whole = |&turns: &i64| (rest(turns) - rest(turns).round()).abs() < ROUNDING;
        let turns = [1, -1, 2, -2, 3, -3].into_iter().find(is_whole)?;
        let whole = Number::Exact(Exact::new(rest(turns).round() as i64, 1, 0)?);
        let quarters = turns + i64::from(function == Unary::Cos);
        let function = if quarters % 2 == 0 { Unary::Sin } else { Unary::Cos };
        let angle = Sum(angle.0[1..].to_vec()).plus(whole.into());
        let wave = self.call(function.into(), vec![angle]);
        Some(self.power(if quarters.rem_euclid(4) < 2 { wave } else { wave.negated() }, exponent))
    }

    /// `exp(t·log(u))` as `u^t`.
    fn as_varying_power(&self, argument: &Sum) -> Option<Sum> {
        let [term] = &argument.0[..] else { return None };
        let is_logarithm = |own: &Factor| {
            own.exponent == Number::ONE && own.base.argument_of(Unary::Log).is_some()
        };
        let (place, mut exponent) = (term.factors.iter().position(is_logarithm)?, term.clone());
        let base = exponent.factors.remove(place).base.sums()[0].clone();
        Some(self.call(Binary::Pow.into(), vec![base, exponent.into()]))
    }
}

fn other_wave(function: Unary) -> Unary {
    if function == Unary::Sin { Unary::Cos } else { Unary::Sin }
}

#[cfg(test)]
mod tests {
    use crate::expr::Expr;

    #[test]
    fn the_shorter_side_of_an_identity_is_found() {
        for (long, short) in [
            ("1/2 - cos(2*x)/2", "sin(x)^2"),
            ("y*(1 + cos(2*x))/2", "y*cos(x)^2"),
            ("y*sin(x)^2 + y*cos(x)^2", "y"),
            ("2*sin(x)*cos(x)", "sin(2*x)"),
            ("sin(x)/cos(x)", "tan(x)"),
            ("4*x*y*sin(z/2)^2 + 2*x*y*cos(z)", "2*x*y"),
            ("exp(y*log(x + 1))", "(x + 1)^y"),
            ("y - cos(x*y - x - y + 2.5707963267948966)", "y + sin((x - 1)*(y - 1))"),
            ("log(y*exp(x)) - x", "log(y)"),
            ("z*(1 - exp(x*y))/(1 + exp(x*y))", "z*(2/(1 + exp(x*y)) - 1)"),
            ("sin(2*x)/(2*sin(x))", "cos(x)"),
            ("z + 20*x^2 - 20*x + 5", "z + 20*(x - 1/2)^2"),
            ("(x + y)^2 - 2*x*y", "x^2 + y^2"),
        ] {
            let [long, short] =
                [long, short].map(|own| Expr::parse(own, &["x", "y", "z"]).unwrap());
            let (found, row) = (long.simplified(), [0.7, 1.9, 2.3]);
            let text = found.text(&["x", "y", "z"]);
            assert_eq!(found.nodes().len(), short.nodes().len(), "{text}");
            assert!((found.evaluate(&row) - short.evaluate(&row)).abs() < 1e-12, "{text}");
        }
    }
}
