//! Moves that do not look at the errors. They look only at scale, so that a formula over inputs
//! near 1e-30 varies as usefully as one over inputs near 1.

use rand::RngExt;
use rand::seq::{IndexedRandom, IteratorRandom};

use super::Breeder;
use super::site::random_site;
use crate::cpu;
use crate::expr::{Exact, Expr, Node};
use crate::numbers::Rng;
use crate::operator::{Arity, Binary, Op, Unary};
use crate::search::propose::bank::{power, scaled_to_one};
use crate::search::propose::space::NEAR_ONE;
use crate::search::propose::trees::{Shape, random_tree};

impl Breeder<'_> {
    pub(crate) fn crossover(&self, parent: &Expr, rng: &mut Rng) -> Option<Expr> {
        let donor = (self.select)(rng)?;
        let (site, part) = (random_site(parent, rng), donor.subtree(random_site(donor, rng)));
        let old = parent.subtree(site);
        let new = match rng.random_range(0..6) {
            0 => old.clone() + self.rescaled(part, &old, rng),
            1 => old * part,
            _ => part,
        };
        Some(self.spliced(parent, site, new, rng))
    }

    pub(crate) fn subtree(&self, parent: &Expr, rng: &mut Rng) -> Option<Expr> {
        let new = random_tree(&self.context, Shape::Grow, rng.random_range(0..=2), rng);
        Some(self.spliced(parent, random_site(parent, rng), new, rng))
    }

    pub(crate) fn hoist(&self, parent: &Expr, rng: &mut Rng) -> Option<Expr> {
        let site =
            (0..=parent.root()).filter(|&site| parent.nodes()[site].arity() > 0).choose(rng)?;
        let part = if rng.random_bool(0.7) {
            *parent.arguments(site).choose(rng)?
        } else {
            rng.random_range(*parent.span(site).start()..site)
        };
        let is_term =
            matches!(parent.nodes()[site], Node::Apply(Op::Binary(Binary::Add | Binary::Sub)));
        let part = parent.subtree(part);
        Some(if is_term {
            parent.replaced(site, &part)
        } else {
            self.spliced(parent, site, part, rng)
        })
    }

    pub(crate) fn point(&self, parent: &Expr, rng: &mut Rng) -> Option<Expr> {
        let linear = parent.linear_parameters();
        let is_solved = |node: &Node| matches!(node, Node::Parameter(i) if linear.contains(i));
        let site =
            (0..=parent.root()).filter(|&site| !is_solved(&parent.nodes()[site])).choose(rng)?;
        let old = parent.subtree(site);
        let new = match &parent.nodes()[site] {
            Node::Apply(op) => {
                let alike = self
                    .context
                    .grammar()
                    .operators()
                    .filter(|other| other.arity() == op.arity() && *other != op);
                let arguments = parent.arguments(site).into_iter().map(|site| parent.subtree(site));
                let new = Expr::apply(alike.choose(rng)?, arguments)?;
                return Some(self.spliced(parent, site, new, rng));
            }
            Node::Input(_) => {
                return Some(self.spliced(parent, site, self.context.space.random_input(rng), rng));
            }
            _ if parent.is_exponent(site) => {
                let new = parent
                    .replaced(site, &other_exponent(old.evaluate(&[]), rng)?)
                    .subtree(site + 1);
                return Some(self.spliced(parent, site + 1, new, rng));
            }
            _ => match rng.random_range(0..6) {
                0 => self.context.random_constant(rng),
                1 => -old,
                2 => Expr::integer(*[1, -1, 2].choose(rng)?),
                _ => Expr::parameter(old.evaluate(&[]) * rng.random_range(-1.5..1.5_f64).exp()),
            },
        };
        Some(parent.replaced(site, &new))
    }

    pub(crate) fn wrap(&self, parent: &Expr, rng: &mut Rng) -> Option<Expr> {
        let site = random_site(parent, rng);
        let old = parent.subtree(site);
        if old.inputs().is_empty() {
            return Some(self.spliced(
                parent,
                site,
                old * self.context.bank.random(rng)?.expr.clone(),
                rng,
            ));
        }
        let op = self.context.grammar().operators().choose(rng)?;
        let other = |rng: &mut Rng| Some(self.context.bank.random(rng)?.expr.clone());
        let new = match op {
            Op::Binary(Binary::Pow) if rng.random_bool(0.8) => {
                old.binary(Binary::Pow, other_exponent(1.0, rng)?)
            }
            Op::Binary(Binary::Mul) => old * other(rng)?,
            Op::Binary(Binary::Div) if rng.random_bool(0.5) => old / other(rng)?,
            Op::Binary(Binary::Div) => {
                let bend = scaled_to_one(&self.context.space, old.clone(), rng)?;
                old * power(Expr::integer(1) - bend, -1)
            }
            _ if op.arity() == Arity::Binary => {
                let other = if rng.random_bool(0.5) {
                    other(rng)?
                } else {
                    self.context.random_constant(rng)
                };
                let other = self.rescaled(other, &old, rng);
                let new = Expr::apply(
                    op,
                    if rng.random_bool(0.7) { [old, other] } else { [other, old] },
                )?;
                return Some(parent.replaced(site, &new));
            }
            _ => {
                let argument = if rng.random_bool(0.3) {
                    old
                } else {
                    scaled_to_one(&self.context.space, old, rng)?
                };
                // These shifts make the function follow its argument where that is small.
                let one = Expr::integer(1);
                match (op, rng.random_bool(0.5)) {
                    (Op::Unary(Unary::Exp | Unary::Cos), true) => {
                        Expr::apply(op, [argument])? - one
                    }
                    (Op::Unary(Unary::Log | Unary::Sqrt), true) => {
                        Expr::apply(op, [one - argument])?
                    }
                    (_, true) => Expr::apply(op, [argument + self.context.random_constant(rng)])?,
                    (_, false) => Expr::apply(op, [argument])?,
                }
            }
        };
        Some(self.spliced(parent, site, new, rng))
    }

    /// The parent with `new` at `site`, rescaled if need be to take the place of what was there.
    pub(crate) fn spliced(&self, parent: &Expr, site: usize, new: Expr, rng: &mut Rng) -> Expr {
        parent.replaced(site, &self.rescaled(new, &parent.subtree(site), rng))
    }

    /// Where the sizes are alike, `new` is often left as it is: many laws have no constant there.
    fn rescaled(&self, new: Expr, like: &Expr, rng: &mut Rng) -> Expr {
        match self
            .context
            .space
            .magnitude(like)
            .zip(self.context.space.magnitude(&new))
            .map(|(a, b)| a / b)
        {
            Some(ratio) if !NEAR_ONE.contains(&ratio) || rng.random_bool(0.5) => {
                let first =
                    |expr: &Expr| cpu::evaluate(expr, &self.context.space.sample.inputs, 1)[0];
                Expr::parameter(ratio.copysign(first(like) * first(&new))) * new
            }
            _ => new,
        }
    }
}

fn other_exponent(old: f64, rng: &mut Rng) -> Option<Expr> {
    if rng.random_bool(0.3) {
        return Some(Expr::parameter(old * rng.random_range(0.9..1.1)));
    }
    let new = *[old + 1.0, old - 1.0, -old, 2.0 * old, 0.5 * old, -0.5 * old, old].choose(rng)?;
    Exact::new((2.0 * new).round() as i64, 2, 0).map(Expr::from)
}
