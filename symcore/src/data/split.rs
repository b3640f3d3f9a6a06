//! Holding rows out of a search.

use std::collections::BTreeMap;

use rand::SeedableRng;
use rand::seq::SliceRandom;

use super::labels::in_one_form;
use super::table::check_length;
use super::{DataError, Dataset};
use crate::numbers::Rng;

/// Which rows [`Dataset::split`] holds out.
#[derive(Clone, Copy, Debug)]
pub enum Split<'a> {
    /// Rows drawn with this seed.
    Random(u64),
    /// The last rows, as suits a time series.
    Last,
    /// Whole groups drawn with this seed, given each row's group.
    Groups(&'a [String], u64),
}

impl Dataset {
    /// The rows to search on, and about `share` of the rows held out. Both keep their order.
    pub fn split(&self, share: f64, split: Split) -> Result<(Self, Self), DataError> {
        let (kept, held) = split.rows(self.rows(), share)?;
        Ok((self.select(&kept)?, self.select(&held)?))
    }
}

impl Split<'_> {
    /// The numbers of the rows on either side, among `count`.
    pub fn rows(self, count: usize, share: f64) -> Result<(Vec<usize>, Vec<usize>), DataError> {
        if !(share > 0.0 && share < 1.0) {
            return Err(DataError::Share(share));
        }
        let singles = || (0..count).rev().map(|row| vec![row]).collect();
        let mut groups: Vec<Vec<usize>> = match self {
            Self::Random(_) | Self::Last => singles(),
            Self::Groups(labels, _) => {
                check_length("of groups", labels.len(), count)?;
                let mut groups = BTreeMap::<_, Vec<usize>>::new();
                (0..)
                    .zip(in_one_form(labels))
                    .for_each(|(row, label)| groups.entry(label).or_default().push(row));
                groups.into_values().collect()
            }
        };
        if let Self::Random(seed) | Self::Groups(_, seed) = self {
            groups.shuffle(&mut Rng::seed_from_u64(seed));
        }
        let (mut kept, mut held) = (groups.pop().unwrap_or_default(), Vec::new());
        for group in groups {
            let middle = held.len() as f64 + 0.5 * group.len() as f64;
            let is_wanted = held.is_empty() || middle <= share * count as f64;
            if is_wanted { &mut held } else { &mut kept }.extend(group);
        }
        if kept.len().min(held.len()) < 2 {
            return Err(DataError::Split { kept: kept.len(), held: held.len() });
        }
        kept.sort_unstable();
        held.sort_unstable();
        Ok((kept, held))
    }
}
