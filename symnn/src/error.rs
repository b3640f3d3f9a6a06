//! Why a block could not be pruned, recorded, distilled or switched.

use symcore::network::BlockError;

/// Why a block could not be pruned, recorded, distilled or switched. The block is then unchanged.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// There are no equations yet.
    #[error("the block has not been distilled yet")]
    NotDistilled,
    /// Only other outputs have been distilled.
    #[error("output {output} has not been distilled")]
    NoEquation {
        /// The number of the output.
        output: usize,
    },
    /// An output is masked, or is past the block's last.
    #[error("the block has no active output {output}")]
    Inactive {
        /// The number of the output.
        output: usize,
    },
    /// The network's weights have been dropped.
    #[error("the block's network has been dropped")]
    NoNetwork,
    /// A load brought the weights, but not the mask and the equations, for this reason.
    #[error("the block was not restored: {0}")]
    NotRestored(String),
    /// The block was wrapped without a [`PruningConfig`](crate::PruningConfig).
    #[error("the block has no pruning configuration")]
    NoPruning,
    /// The block cannot be pruned to this many outputs.
    #[error("cannot prune to {target} outputs: the target must be from 1 to the block's {width}")]
    Target {
        /// The outputs that were to be kept.
        target: usize,
        /// The outputs that the block has.
        width: usize,
    },
    /// A configuration does not suit the block, for this reason.
    #[error("the configuration cannot be used: {0}")]
    Config(String),
    /// The pass never gave the block a row.
    #[error("the forward pass never reached the block")]
    NotReached,
    /// A recording is of another block.
    #[error("the rows are from another block")]
    OtherBlock,
    /// A tensor has another number of features than it must.
    #[error("expected a tensor of {expected} features, found one of {found}")]
    Width {
        /// The number that it must have.
        expected: usize,
        /// The number that it has.
        found: usize,
    },
    /// The block does not give one row for each row that it takes.
    #[error("the block turned {input} rows into {output}")]
    Rows {
        /// The rows that went in.
        input: usize,
        /// The rows that came out.
        output: usize,
    },
    /// A row of the block's output depends on more than that row of its input.
    #[error(
        "the block gives a row other outputs among other rows, so it mixes rows (as a convolution, \
         attention or a mean over the batch does), counts them or is random: wrap only a part that \
         takes each row alone"
    )]
    DependentRows,
    /// There is not one equation for each target of a recording.
    #[error("the recording needs {expected} equation(s), and there are {found}")]
    Count {
        /// The targets.
        expected: usize,
        /// The equations.
        found: usize,
    },
    /// An equation needs an input of this name.
    #[error("the block has no input {0:?}: name its inputs with `SymbolicConfig::with_inputs`")]
    UnknownInput(String),
    /// The [`TensorForm`](crate::TensorForm) of a native operator is some other function.
    #[error(
        "the tensor form of {operator:?} gives {found} at {at:?}, where its value is {expected}"
    )]
    TensorForm {
        /// The name of the operator.
        operator: String,
        /// Its arguments.
        at: Vec<f64>,
        /// What the tensor form gives.
        found: f64,
        /// What the operator gives.
        expected: f64,
    },
    /// The model holds clones of the block, which would not be pruned or swapped with it.
    #[error("the model has clones of this block: keep one, and call it at each place")]
    Shared,
    /// A formula cannot be read.
    #[error(transparent)]
    Formula(#[from] symcore::ParseError),
    /// Training has made an output, or a constant of its equation, NaN or infinite.
    #[error("output {output} is no longer finite")]
    NotFinite {
        /// The number of the output.
        output: usize,
    },
    /// Composing would give a formula of more than 100,000 nodes.
    #[error("the composed formula would be too long")]
    TooLong,
    /// A tensor could not be read back from its device.
    #[error("cannot read a tensor from its device: {0}")]
    Device(String),
    /// The recorded rows cannot be searched, as when the network gave a NaN.
    #[error(transparent)]
    Data(#[from] symcore::DataError),
    /// A front has no member that the pick accepts.
    #[error(transparent)]
    Pick(#[from] symcore::error::PickError),
    /// The search could not run.
    #[error(transparent)]
    Search(#[from] symcore::Error),
}

impl From<BlockError> for Error {
    fn from(error: BlockError) -> Self {
        match error {
            BlockError::Config(reason) => Self::Config(reason),
            BlockError::Inactive(output) => Self::Inactive { output },
            BlockError::Target { target, width } => Self::Target { target, width },
            BlockError::Width { expected, found } => Self::Width { expected, found },
            BlockError::NotFinite(output) => Self::NotFinite { output },
            BlockError::UnknownInput(name) => Self::UnknownInput(name),
            BlockError::OtherBlock => Self::OtherBlock,
            BlockError::TooLong => Self::TooLong,
            BlockError::Formula(cause) => cause.into(),
            BlockError::Data(cause) => cause.into(),
            BlockError::Pick(cause) => cause.into(),
            BlockError::Search(cause) => cause.into(),
        }
    }
}
