//! Why a block could not be recorded, distilled or switched.

/// Why a block could not be recorded, distilled or switched. The block is then unchanged.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// There are no equations yet.
    #[error("the block has not been distilled yet")]
    NotDistilled,
    /// The pass that was to be recorded never called the block.
    #[error("the forward pass never reached the block")]
    NotReached,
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
    /// A tensor could not be read back from its device.
    #[error("cannot read a tensor from its device: {0}")]
    Device(String),
    /// The recorded rows cannot be searched, as when the network gave a NaN.
    #[error(transparent)]
    Data(#[from] symcore::DataError),
    /// A front has no member that the pick accepts.
    #[error(transparent)]
    Pick(#[from] symcore::PickError),
    /// The search could not run.
    #[error(transparent)]
    Search(#[from] symcore::Error),
}
