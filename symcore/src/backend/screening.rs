//! Screening: which columns of a large bank, times a direction, agree with a residual.

use super::BackendError;

/// Columns of one length, one after another.
#[derive(Clone, Debug, PartialEq)]
pub struct Columns {
    rows: usize,
    values: Vec<f32>,
}

impl Columns {
    /// With no column yet.
    pub(crate) fn new(rows: usize) -> Self {
        Self { rows, values: Vec::new() }
    }

    /// Adds a column, scaled so that its largest value is 1. Screening is blind to scale.
    pub(crate) fn push(&mut self, column: &[f64]) {
        // Products of smaller values would be subnormal, which is slow.
        const LEAST: f64 = 1e-12;
        let column = &column[..self.rows];
        let scale = column.iter().fold(f64::MIN_POSITIVE, |most, own| own.abs().max(most)).recip();
        let scaled = column.iter().map(|value| value * scale);
        self.values
            .extend(scaled.map(|value| if value.abs() > LEAST { value as f32 } else { 0.0 }));
    }

    pub(crate) fn append(&mut self, other: &Self) {
        self.values.extend_from_slice(&other.values);
    }

    /// The length of each column.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// How many columns there are.
    pub fn count(&self) -> usize {
        self.values.len() / self.rows
    }

    /// All the values, each of them within ±1.
    pub fn values(&self) -> &[f32] {
        &self.values
    }
}

/// Asks how well the product of each direction and each of some columns agrees with a residual.
///
/// For a direction `d`, a column `b` and the probes `r, z₁, z₂, …`, the score is
/// `(r·db)² / (FLOOR + Σⱼ(zⱼ·db)²)`, or only its numerator if `r` is the one probe. The `zⱼ` are
/// random and orthogonal to what has been fitted, so their sum estimates how much of `db` is new.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Query<'a> {
    /// The directions.
    pub directions: &'a Columns,
    /// The residual, and then any further probes.
    pub probes: &'a Columns,
    /// How many of the bank's columns are scored, from the first on. It is not 0.
    pub columns: usize,
    /// Only the best of each run of this many columns is wanted. It divides their number.
    pub run: usize,
}

impl Query<'_> {
    /// Keeps a column of zeros from scoring 0/0.
    pub const FLOOR: f32 = 1e-30;

    /// How many runs each direction has.
    pub fn runs(&self) -> usize {
        self.columns / self.run
    }
}

/// The best column of a run.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Hit {
    /// Its place in the bank.
    pub column: usize,
    /// Its score.
    pub score: f32,
}

/// A back end that holds one bank of columns.
pub trait Screener: Send + Sync {
    /// For each query, a hit for each run of its first direction, then for the second, and so on.
    ///
    /// Many threads may call it at once.
    fn screen(&self, queries: &[Query]) -> Result<Vec<Vec<Hit>>, BackendError>;
}

/// Screens, and checks that the hits have the right number and name columns that were scored.
pub(crate) fn screen_checked(
    screener: &dyn Screener,
    queries: &[Query],
) -> Result<Vec<Vec<Hit>>, BackendError> {
    let hits = screener.screen(queries)?;
    let answers = |(query, hits): (&Query, &Vec<Hit>)| {
        hits.len() == query.directions.count() * query.runs()
            && hits.iter().all(|hit| hit.column < query.columns)
    };
    let matches = hits.len() == queries.len() && queries.iter().zip(&hits).all(answers);
    matches.then_some(hits).ok_or(BackendError::Mismatch)
}
