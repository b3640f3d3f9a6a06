//! Symbolic differentiation.

use super::{Expr, View};
use crate::operator::{Binary, Op, Unary};

/// A derivative can have as many nodes as the square of its expression's.
const MAX_NODES: usize = 1000;

/// Why an expression has no symbolic derivative.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum NoDerivative {
    /// The input reaches the native operator of this name, which gives no
    /// [symbolic derivative](crate::Operator::symbolic_derivative).
    #[error("the native operator {0:?} has no symbolic derivative")]
    Native(String),
    /// It has more than 1000 nodes.
    #[error("only an expression of at most {MAX_NODES} nodes can be differentiated")]
    TooLong,
    /// The equation has no input of the name that was asked for.
    #[error("there is no input {name:?} to differentiate by; the equation has {known:?}")]
    UnknownInput {
        /// The name that was asked for.
        name: String,
        /// The first hundred inputs.
        known: Vec<String>,
    },
}

/// A subtree and its derivative, which is `None` where it is zero throughout.
type Dual = (Expr, Option<Expr>);

impl Expr {
    /// The simplified partial derivative with respect to one input.
    /// [`Equation::derivative`](crate::Equation::derivative) also knows derived inputs.
    ///
    /// ```
    /// use symcore::Expr;
    ///
    /// let slope = Expr::parse("x^3 + y*sin(x)", &["x", "y"])?.derivative(0)?;
    /// assert_eq!(slope.text(&["x", "y"]), "3*x^2 + y*cos(x)");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn derivative(&self, input: usize) -> Result<Self, NoDerivative> {
        self.check_differentiable()?;
        let seed = |index| Ok((Self::input(index), (index == input).then(|| Self::integer(1))));
        let (_, slope) = self.dual(&seed)?;
        Ok(slope.map_or(Self::integer(0), |slope| slope.simplified()))
    }

    pub(crate) fn check_differentiable(&self) -> Result<(), NoDerivative> {
        if self.written_size() > MAX_NODES { Err(NoDerivative::TooLong) } else { Ok(()) }
    }

    fn dual(
        &self,
        input: &dyn Fn(usize) -> Result<Dual, NoDerivative>,
    ) -> Result<Dual, NoDerivative> {
        self.fold(|view: View<Result<Dual, NoDerivative>>| match view {
            View::Input(index) => input(index),
            View::Exact(exact) => Ok((exact.into(), None)),
            View::Parameter { value, .. } => Ok((Self::parameter(value), None)),
            View::Unary(primitive, argument) => {
                let (a, da) = argument?;
                let slope = da.map(|da| unary_slope(primitive, &a) * da);
                Ok((a.unary(primitive), slope))
            }
            View::Binary(primitive, left, right) => {
                let ((a, da), (b, db)) = (left?, right?);
                let [by_a, by_b] = binary_slopes(primitive, &a, &b);
                let parts = [da.map(|da| by_a * da), db.map(|db| by_b * db)];
                Ok((a.binary(primitive, b), parts.into_iter().flatten().reduce(|x, y| x + y)))
            }
            View::Custom(operator, arguments) => match operator.formula() {
                Some(formula) => formula.body().dual(&|index| arguments[index].clone()),
                None => {
                    let arguments: Vec<Dual> = arguments.into_iter().collect::<Result<_, _>>()?;
                    let (values, slopes): (Vec<Self>, Vec<_>) = arguments.into_iter().unzip();
                    let chained = |(index, slope): (usize, Option<Self>)| {
                        slope.map(|slope| {
                            Some(operator.symbolic_derivative(&values, index)? * slope)
                        })
                    };
                    let parts: Option<Vec<Self>> =
                        slopes.into_iter().enumerate().filter_map(chained).collect();
                    let slope = parts.map(|parts| parts.into_iter().reduce(|a, b| a + b));
                    Self::apply(&Op::Custom(operator.clone()), values)
                        .zip(slope)
                        .ok_or_else(|| NoDerivative::Native(operator.name().to_owned()))
                }
            },
        })
    }
}

fn unary_slope(primitive: Unary, a: &Expr) -> Expr {
    let one = || Expr::integer(1);
    let of = |function| a.clone().unary(function);
    let square = |base: Expr| base.binary(Binary::Pow, Expr::integer(2));
    match primitive {
        Unary::Neg => -one(),
        Unary::Sqrt => one() / (Expr::integer(2) * of(Unary::Sqrt)),
        Unary::Exp => of(Unary::Exp),
        Unary::Log => one() / a.clone(),
        Unary::Sin => of(Unary::Cos),
        Unary::Cos => -of(Unary::Sin),
        Unary::Tan => one() + square(of(Unary::Tan)),
        Unary::Tanh => one() - square(of(Unary::Tanh)),
        Unary::Asin => one() / (one() - square(a.clone())).unary(Unary::Sqrt),
        Unary::Acos => -unary_slope(Unary::Asin, a),
        Unary::Atan => one() / (one() + square(a.clone())),
        Unary::Abs => of(Unary::Step) - of(Unary::Neg).unary(Unary::Step),
        Unary::Step => Expr::integer(0),
    }
}

fn binary_slopes(primitive: Binary, a: &Expr, b: &Expr) -> [Expr; 2] {
    let (a, b, one) = (|| a.clone(), || b.clone(), || Expr::integer(1));
    let choice = |margin: Expr| {
        let first_wins = margin.unary(Unary::Step);
        [first_wins.clone(), one() - first_wins]
    };
    match primitive {
        Binary::Add => [one(), one()],
        Binary::Sub => [one(), -one()],
        Binary::Mul => [b(), a()],
        Binary::Div => [one() / b(), -a() / (b() * b())],
        Binary::Pow => [
            b() * a().binary(Binary::Pow, b() - one()),
            a().binary(Binary::Pow, b()) * a().unary(Unary::Log),
        ],
        Binary::Min => choice(b() - a()),
        Binary::Max => choice(a() - b()),
    }
}
