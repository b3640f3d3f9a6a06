//! Each move, on a parent from which it should reach a known child.

use rand::SeedableRng;

use super::Breeder;
use crate::cancel::Cancel;
use crate::config::{Evolution, Move};
use crate::expr::Expr;
use crate::numbers::Rng;
use crate::search::propose::{Bank, Context, Space};
use crate::search::refine::Refiner;
use crate::search::score::fixture::{noisy, parse, text};

/// The children of `parent` in many tries on clean rows of `law`, and whether each can fit those
/// exactly. The only donor is `sin(z)`.
fn children(of: Move, law: &str, parent: &str) -> Vec<(Expr, bool)> {
    let (scorer, never, rng) = (noisy(law, 64, 0.0), Cancel::new(), &mut Rng::seed_from_u64(0));
    let (problem, refiner) = (&scorer.problem, Refiner::new(&scorer, 10, &never));
    let space = Space::new(problem, &problem.grammar, &problem.check);
    let (bank, donor) = (&Bank::new(&space, &[], rng), parse("sin(z)"));
    let breeder = Breeder {
        context: Context { space, bank, loss: problem.loss(), evolution: &Evolution::default() },
        refiner,
        logarithms: &[0, 1].map(|input| space.logarithm(input).unwrap()),
        select: &|_| Some(&donor),
        part_banks: &[],
    };
    let parent = refiner.fitted(parse(parent)).0;
    let is_law = |child: &Expr| {
        space.algebra.loosened(child).is_some_and(|own| refiner.fitted(own).1 < 1e-18)
    };
    let made = (0..300).filter_map(|_| breeder.make(of, &parent, rng));
    made.map(|child| (child.clone(), is_law(&child))).collect()
}

#[test]
fn each_move_reaches_a_law_that_is_one_such_step_away() {
    for (of, parent, law) in [
        (Move::Crossover, "1.5*x*z", "1.5*x*sin(z)"),
        (Move::Subtree, "1.5*x*exp(z)", "1.5*x*z"),
        (Move::Hoist, "1.5*x*exp(z)", "1.5*x*z"),
        (Move::Point, "1.5*x*cos(z)", "1.5*x*log(z)"),
        (Move::Wrap, "1.5*x*z", "1.5*x*log(z)"),
        (Move::Graft, "1.5*x", "1.5*x + 0.7*z^2/x"),
        (Move::Exponents, "1.5*x*z", "1.5*x^3/z^2"),
        (Move::Recast, "1.5*x/(1 + z^2)", "1.5*x/(exp(z) - 1)"),
    ] {
        assert!(children(of, law, parent).iter().any(|(_, is_law)| *is_law), "{of:?}");
    }
}

#[test]
fn trimming_drops_the_idle_term() {
    assert_eq!(text(&children(Move::Trim, "1.5*x", "1.2*x + 0.1*sin(z)")[0].0), "1.5*x");
}

#[test]
fn rebracketing_keeps_the_value() {
    let children = children(Move::Rebracket, "x*z + x^2", "x*z + x^2");
    assert!(children.iter().any(|(child, _)| text(child) == "x*(x + z)"));
    assert!(children.iter().all(|(child, _)| (child.evaluate(&[2.0, 3.0]) - 10.0).abs() < 1e-12));
}
