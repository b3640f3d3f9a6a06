//! Which blocks of a model are worth replacing.

use std::fmt;
use std::time::{Duration, Instant};

use burn::module::Module;
use symcore::{Equation, Front, Search};

use crate::{Block, Error, Symbolic, record};

const TIMINGS: usize = 3;

type Loss<'a, P> = &'a dyn Fn(&P) -> f64;
type Variants<'a, P> = Box<dyn Fn(&P, Loss<P>, &Search) -> Result<[P; 4], Error> + 'a>;

/// A wrapped block of a model, for [`rank`].
pub struct Candidate<'a, P> {
    name: String,
    /// The model with the block's network, its mean, a linear map and equations.
    variants: Variants<'a, P>,
}

/// The result of [`rank`]. It displays as a table.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Ranking {
    /// First the block whose equations lose least.
    pub blocks: Vec<Ranked>,
}

/// What becomes of a model when one block is replaced.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Ranked {
    /// The name that it was given.
    pub name: String,
    /// By the mean of its outputs.
    pub mean: Effect,
    /// By the best linear map.
    pub linear: Effect,
    /// By the equations that [`distill`](Symbolic::distill) finds.
    pub equations: Effect,
}

/// Against the model with the block's network in use.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Effect {
    /// By how much the loss rises.
    pub lost: f64,
    /// How many times as fast the loss is computed.
    pub speed: f64,
}

/// Replaces each block in turn by its mean, by a linear map and by equations, and measures the
/// model's loss and speed. The model is not changed.
///
/// `loss` runs copies of the model with dropout off. It should run the same rows each time, which
/// are also those that the blocks are distilled on.
pub fn rank<'a, P: Module>(
    parent: &P,
    blocks: impl IntoIterator<Item = Candidate<'a, P>>,
    loss: impl Fn(&P) -> f64,
    search: &Search,
) -> Result<Ranking, Error> {
    let ranked = |Candidate { name, variants }| {
        let variants = variants(parent, &loss, search)?;
        // They take turns, so that a busy moment of the machine slows none of them alone.
        let mut results = [(0.0, Duration::MAX); 4];
        for turn in 0..TIMINGS * variants.len() {
            let (place, start) = (turn % variants.len(), Instant::now());
            results[place] = (loss(&variants[place]), start.elapsed().min(results[place].1));
        }
        let [(base, time), others @ ..] = results;
        let [mean, linear, equations] =
            others.map(|own| Effect { lost: own.0 - base, speed: time.div_duration_f64(own.1) });
        Ok(Ranked { name, mean, linear, equations })
    };
    let mut blocks: Vec<_> = blocks.into_iter().map(ranked).collect::<Result<_, Error>>()?;
    let lost = |own: &Ranked| own.equations.lost.min(f64::INFINITY);
    blocks.sort_by(|a, b| lost(a).total_cmp(&lost(b)));
    Ok(Ranking { blocks })
}

impl<'a, P: Module> Candidate<'a, P> {
    /// `block` finds it in the model.
    pub fn new<M: Block>(name: &str, block: impl Fn(&mut P) -> &mut Symbolic<M> + 'a) -> Self {
        let variants = move |parent: &P, loss: Loss<P>, search: &Search| {
            let rows = record(parent, &block, loss)?;
            let mut all = [(); 4].map(|()| parent.valid());
            let [network, mean, linear, equations] = all.each_mut().map(&block);
            network.use_network()?;
            let idle = Front::unscored(Equation::parse("h0", "0", rows.data().inputs().names())?);
            for (own, maps) in [mean, linear].into_iter().zip(rows.rows.baselines()) {
                own.replace(own.equations_for(&rows, vec![idle.clone()], Some(maps))?)?;
                own.use_equations()?;
            }
            equations.distill(&rows, &search.clone().without_checkpoint())?;
            equations.use_equations()?;
            Ok(all)
        };
        Self { name: name.to_owned(), variants: Box::new(variants) }
    }
}

impl<P> fmt::Debug for Candidate<'_, P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Candidate").field(&self.name).finish()
    }
}

impl fmt::Display for Ranking {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:<16}{:>20}{:>20}{:>20}", "loss and speed", "mean", "linear map", "equations")?;
        self.blocks.iter().try_for_each(|Ranked { name, mean, linear, equations }| {
            write!(f, "\n{name:<16}")?;
            let cell = |Effect { lost, speed }: &Effect| write!(f, "{lost:>+12.2e}{speed:>7.2}×");
            [mean, linear, equations].into_iter().try_for_each(cell)
        })
    }
}
