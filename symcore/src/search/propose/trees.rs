//! Random trees, in the manner of Koza's genetic programming.

use std::ops::RangeInclusive;

use rand::RngExt;
use rand::seq::IteratorRandom;

use super::initialization::{Context, Initialization};
use crate::expr::Expr;
use crate::numbers::Rng;

/// Deeper trees are far beyond any size limit, and would take long to build.
const DEEPEST: usize = 10;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Shape {
    /// Any branch may end early.
    Grow,
    /// Every branch reaches the full depth.
    Full,
}

pub(crate) fn random_tree(context: &Context, shape: Shape, depth: usize, rng: &mut Rng) -> Expr {
    let op = context.grammar().operators().choose(rng).filter(|_| depth > 0);
    let branch = op.and_then(|op| {
        let arguments = (0..op.arity().count()).map(|_| {
            let ends = shape == Shape::Grow && rng.random_bool(0.4);
            random_tree(context, shape, if ends { 0 } else { depth - 1 }, rng)
        });
        Expr::apply(op, arguments)
    });
    branch.unwrap_or_else(|| {
        if rng.random_bool(0.75) {
            context.space.random_input(rng)
        } else {
            context.random_constant(rng)
        }
    })
}

/// Fills an island, going round the shapes and the depths in turn.
fn ramp(
    context: &Context,
    shapes: &[Shape],
    depth: &RangeInclusive<usize>,
    rng: &mut Rng,
) -> Vec<Expr> {
    let [first, last] = [depth.start(), depth.end()].map(|&depth| depth.min(DEEPEST));
    let depths = first.min(last)..=first.max(last);
    let kinds = depths.flat_map(|depth| shapes.iter().map(move |&shape| (shape, depth)));
    let tree = |(shape, depth)| random_tree(context, shape, depth, rng);
    kinds.cycle().take(context.population()).map(tree).collect()
}

macro_rules! random_initialization {
    ($(#[$doc:meta])* $type:ident, $name:literal, $shapes:expr) => {
        $(#[$doc])*
        #[derive(Clone, Debug)]
        pub struct $type {
            /// The depths to use in turn: 1 to 3 by default. A leaf has depth 0, and any depth
            /// above 10 counts as 10.
            pub depth: RangeInclusive<usize>,
        }

        impl Default for $type {
            fn default() -> Self {
                Self { depth: 1..=3 }
            }
        }

        impl Initialization for $type {
            fn name(&self) -> &str {
                $name
            }

            fn propose(&self, context: &Context, rng: &mut Rng) -> Vec<Expr> {
                ramp(context, &$shapes, &self.depth, rng)
            }
        }
    };
}

random_initialization! {
    /// Random trees whose branches may end before the depth is reached. Its name is `grow`.
    Grow, "grow", [Shape::Grow]
}

random_initialization! {
    /// Random trees with every leaf at the same depth. Its name is `full`.
    Full, "full", [Shape::Full]
}

random_initialization! {
    /// Half [`Grow`] and half [`Full`]. Its name is `ramped`.
    RampedHalfAndHalf, "ramped", [Shape::Grow, Shape::Full]
}
