//! Rows that come in groups, which share a law but need not share its constants.

use std::sync::Arc;

use rand::seq::index;

use crate::data::{Codes, DataError, Dataset, Sample};
use crate::error::Error;
use crate::numbers::Rng;
use crate::template::Template;

/// Candidates for the front are compared on this many groups at most.
const CHECK_GROUPS: usize = 16;

pub(crate) struct Grouping {
    pub category: String,
    /// The input and the label of each group.
    pub levels: Vec<(usize, String)>,
    /// Whether the rows decide which constants vary. Otherwise the user's formula says.
    pub is_open: bool,
    /// The place among the levels of each row of the dataset.
    level_of_row: Codes,
}

/// The rows of a sample that have one label.
#[derive(Clone)]
pub(crate) struct Group {
    /// Its place in [`Grouping::levels`].
    pub level: usize,
    /// Those of its rows in the sample.
    pub places: Arc<[usize]>,
    /// A [part](Sample::part) of the sample.
    pub sample: Sample,
}

impl Grouping {
    /// The data's own groups, or else the largest category of a formula that is only to be fitted.
    pub(super) fn new(data: &Dataset, template: Option<&Template>) -> Result<Option<Self>, Error> {
        let (schema, mut category) = (data.schema(), data.groups().map(str::to_owned));
        if let Some(template) = template.filter(|_| category.is_none())
            && template.names(data.inputs().names())?.parts.is_empty()
        {
            let counted =
                template.categories().into_iter().map(|own| (schema.levels(&own).count(), own));
            category = counted.max().filter(|(levels, _)| *levels > 0).map(|(_, own)| own);
        }
        let Some(category) = category else { return Ok(None) };
        let levels = Vec::from_iter(
            schema.levels(&category).map(|(input, label)| (input, label.to_owned())),
        );
        if let Some(empty) = data.levels_with_rows(&category).iter().position(|has| !has) {
            return Err(DataError::EmptyGroup(category, levels[empty].1.clone()).into());
        }
        let Some(level_of_row) = data.codes(&category).cloned() else { return Ok(None) };
        Ok(Some(Self {
            category,
            levels,
            is_open: data.groups().is_some() && !data.is_stacked,
            level_of_row,
        }))
    }

    /// The groups that have rows in the sample, the largest first.
    pub(crate) fn split(&self, sample: &Sample) -> Vec<Group> {
        let mut places = vec![Vec::new(); self.levels.len()];
        sample
            .dataset_rows()
            .enumerate()
            .for_each(|(place, row)| places[self.level_of_row[row] as usize].push(place));
        let is_level = |input: usize| self.levels.binary_search_by_key(&input, |own| own.0).is_ok();
        let group = |(level, places): (usize, Vec<usize>)| Group {
            level,
            sample: sample.part(&places, |input| !is_level(input)),
            places: places.into(),
        };
        let mut groups = Vec::from_iter(
            places.into_iter().enumerate().filter(|(_, own)| !own.is_empty()).map(group),
        );
        groups.sort_by_key(|group| std::cmp::Reverse(group.places.len()));
        groups
    }

    /// The rows of a few groups, drawn at random.
    pub(super) fn few_groups(&self, all: &Sample, rng: &mut Rng) -> Sample {
        let count = self.levels.len();
        let drawn = index::sample(rng, count, count.min(CHECK_GROUPS)).into_vec();
        let rows = all
            .dataset_rows()
            .enumerate()
            .filter(|(_, row)| drawn.contains(&(self.level_of_row[*row] as usize)));
        all.select(&Vec::from_iter(rows.map(|(place, _)| (place, 1.0))))
    }
}

impl Group {
    /// As a sample in its own right.
    pub(crate) fn alone(&self) -> Sample {
        self.sample.with_weights(self.sample.weights().iter().copied())
    }
}
