//! Why a block could not be pruned or distilled.

use crate::data::DataError;
use crate::expr::ParseError;
use crate::front::PickError;

/// Why a block could not be pruned or distilled.
#[derive(Debug, thiserror::Error)]
pub enum BlockError {
    /// A setting does not suit the block, for this reason.
    #[error("the configuration cannot be used: {0}")]
    Config(String),
    /// The output of this number is masked, or is past the block's last.
    #[error("the block has no active output {0}")]
    Inactive(usize),
    /// The block cannot be pruned to this many outputs.
    #[error("cannot prune to {target} outputs: the target must be from 1 to the block's {width}")]
    Target {
        /// The outputs that were to be kept.
        target: usize,
        /// The outputs that the block has.
        width: usize,
    },
    /// Rows have another number of features than they must.
    #[error("expected {expected} features, found {found}")]
    Width {
        /// The number that they must have.
        expected: usize,
        /// The number that they have.
        found: usize,
    },
    /// Training has made the output of this number NaN or infinite.
    #[error("output {0} is no longer finite")]
    NotFinite(usize),
    /// An equation needs an input of this name.
    #[error("the block has no input {0:?}")]
    UnknownInput(String),
    /// Equations and projections do not belong together.
    #[error("the equations are not those of this block")]
    OtherBlock,
    /// Composing would give a formula of more than 100,000 nodes.
    #[error("the composed formula would be too long")]
    TooLong,
    /// A formula cannot be read.
    #[error(transparent)]
    Formula(#[from] ParseError),
    /// The rows cannot be searched, as when the network gave a NaN.
    #[error(transparent)]
    Data(#[from] DataError),
    /// A front has no member that the pick accepts.
    #[error(transparent)]
    Pick(#[from] PickError),
    /// The search could not run.
    #[error(transparent)]
    Search(#[from] crate::error::Error),
}
