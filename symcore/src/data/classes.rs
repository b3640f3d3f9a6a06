//! A target of labels, and the questions of yes or no that it comes down to.
//!
//! K classes are a chain of K − 1 questions: is it the first, if not is it the second, and so on
//! (nested dichotomies). The likelihood is a product over the questions, so each is a search of its
//! own that any back end can fit, and each equation is a probability that can be read alone.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::labels::{in_one_form, spelled};
use super::{DataError, Dataset, Table, Weighting};

pub(super) const MOST_CLASSES: usize = 100;
/// Each answer is taken to have this many rows of the other answer among its own.
const DOUBTED_ROWS: f64 = 0.2;

/// The labels of a target, in the order in which they are asked about.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Chain {
    pub target: String,
    pub labels: Vec<String>,
}

impl Dataset {
    /// Takes the input columns, and a target of at most 100 different labels. A search then finds
    /// a [`Classifier`](crate::Classifier).
    ///
    /// The target's column holds the place of each row's label among the [classes](Self::classes).
    pub fn labelled(
        inputs: impl IntoIterator<Item = (impl Into<String>, impl AsRef<[f64]>)>,
        target: &str,
        labels: &[impl AsRef<str>],
    ) -> Result<Self, DataError> {
        let labels = in_one_form(labels);
        let classes = Vec::from_iter(BTreeSet::from_iter(labels.iter().copied()));
        let place = |label: &str| classes.partition_point(|class| *class < label) as f64;
        let places = Vec::from_iter(labels.iter().map(|label| place(label)));
        let mut data = Self::new(inputs, [(target, places)])?;
        check_count(target, classes.len())?;
        data.classes = Some(classes.into_iter().map(str::to_owned).collect());
        Ok(data)
    }

    /// The different labels of a [labelled](Self::labelled) target, in alphabetical order.
    pub fn classes(&self) -> Option<&[String]> {
        self.classes.as_deref()
    }

    /// The label of each row, if the target of this name has labels. One that is among the `known`
    /// is spelled as it is there.
    pub(crate) fn labels_of<'a>(
        &'a self,
        target: &str,
        known: &'a [String],
    ) -> Result<Vec<&'a str>, DataError> {
        let classes = self.classes().ok_or_else(|| DataError::NotLabels(target.to_owned()))?;
        let known = Vec::from_iter(known.iter().map(String::as_str));
        let classes = Vec::from_iter(classes.iter().map(|own| spelled(own, &known).unwrap_or(own)));
        Ok(self.targets.column(target)?.iter().map(|&place| classes[place as usize]).collect())
    }

    /// A group whose rows are all of earlier classes says nothing on a question, but needs
    /// constants for it. Its rows get the usual answer, and together the weight of a doubt.
    fn with_every_group(mut self, usual: f64) -> Result<Self, DataError> {
        let (Some(groups), Weighting::Weights(weights)) = (self.groups(), self.weighting()) else {
            return Ok(self);
        };
        let (mut weights, mut answers) = (weights.to_vec(), self.targets.columns()[0].to_vec());
        for (input, _) in self.schema.levels(groups) {
            let indicator = &self.inputs.columns()[input];
            let rows = Vec::from_iter((0..self.rows()).filter(|&row| indicator[row] != 0.0));
            if rows.iter().all(|&row| weights[row] == 0.0) {
                for &row in &rows {
                    (weights[row], answers[row]) = (DOUBTED_ROWS / rows.len() as f64, usual);
                }
            }
        }
        self.targets = Table::new([(&self.targets.names()[0], answers)])?;
        self.with_weights("", weights)
    }
}

fn check_count(target: &str, classes: usize) -> Result<(), DataError> {
    let is_usable = (2..=MOST_CLASSES).contains(&classes);
    is_usable.then_some(()).ok_or_else(|| DataError::Classes { column: target.to_owned(), classes })
}

impl Chain {
    /// The class that stands furthest from the rest comes first, since one between others would need
    /// a longer formula. `None` unless the data is labelled.
    pub(crate) fn new(data: &Dataset) -> Result<Option<Self>, DataError> {
        let Some(classes) = data.classes() else { return Ok(None) };
        let (target, places) = (&data.targets.names()[0], &data.targets.columns()[0]);
        let rows = data.counted_rows();
        let moments = |input: usize| {
            let (column, mut all) =
                (&data.inputs.columns()[input], vec![Moments::default(); classes.len()]);
            rows.iter().for_each(|&row| {
                all[places[row] as usize].add(Moments::of(column[row] - column[0]))
            });
            all
        };
        let moments = Vec::from_iter(data.usable().into_iter().map(moments));
        let mut open =
            Vec::from_iter(BTreeSet::from_iter(rows.iter().map(|&row| places[row] as usize)));
        check_count(target, open.len())?;

        let mut order = Vec::new();
        while open.len() > 2 {
            let distance = |class: usize| {
                let along = |all: &Vec<Moments>| {
                    let mut rest = Moments::default();
                    open.iter()
                        .filter(|other| **other != class)
                        .for_each(|&other| rest.add(all[other]));
                    all[class].distance(rest)
                };
                moments.iter().map(along).fold(0.0, f64::max)
            };
            let distances = open.iter().map(|&class| distance(class)).enumerate();
            let furthest =
                distances.max_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |(place, _)| place);
            order.push(open.remove(furthest));
        }
        // Of `no` and `yes`, or `0` and `1`, it is the later that one asks about.
        order.extend(open.into_iter().rev());
        let labels = order.into_iter().map(|class| classes[class].clone()).collect();
        Ok(Some(Self { target: target.clone(), labels }))
    }

    /// The rows for one question, with a target such as `species=setosa` that is 1 or 0. Those of
    /// earlier classes have no weight.
    pub(crate) fn question(&self, place: usize, data: &Dataset) -> Result<Dataset, DataError> {
        let labels = data.labels_of(&self.target, &self.labels)?;
        let answers =
            Vec::from_iter(labels.iter().map(|label| f64::from(*label == self.labels[place])));
        let name = format!("{}={}", self.target, self.labels[place]);
        let mut question = data.clone().with_targets([(name.clone(), answers)])?;
        question
            .inputs_for
            .extend(data.inputs_for.get(&self.target).map(|own| (name, own.clone())));
        if place == 0 {
            return Ok(question);
        }
        let earlier = BTreeSet::from_iter(self.labels[..place].iter().map(String::as_str));
        let weight = |(row, label): (usize, &&str)| match data.weighting() {
            _ if earlier.contains(label) => 0.0,
            Weighting::Weights(weights) => weights[row],
            _ => 1.0,
        };
        question.with_weights("", Vec::from_iter(labels.iter().enumerate().map(weight)))
    }

    /// Each question with its answers drawn in a little from 0 and 1, as Platt (1999) does. Classes
    /// that separate perfectly would otherwise send the constants to infinity.
    pub(crate) fn doubted_questions(&self, data: &Dataset) -> Result<Vec<Dataset>, DataError> {
        let doubted = |place: usize| {
            let mut question = self.question(place, data)?;
            let (name, answers) = (&question.targets.names()[0], &question.targets.columns()[0]);
            let rows = question.counted_rows();
            let yes: f64 = rows.iter().map(|&row| answers[row]).sum();
            let doubt = |count: f64| DOUBTED_ROWS / (count + 2.0 * DOUBTED_ROWS);
            let values = [doubt(rows.len() as f64 - yes), 1.0 - doubt(yes)];
            question.targets = Table::new([(
                name,
                Vec::from_iter(answers.iter().map(|&own| values[own as usize])),
            )])?;
            question.with_every_group(yes / rows.len() as f64)
        };
        (0..self.labels.len() - 1).map(doubted).collect()
    }
}

/// The count, the sum and the sum of the squares of some values.
#[derive(Clone, Copy, Default)]
struct Moments([f64; 3]);

impl Moments {
    fn of(value: f64) -> Self {
        Self([1.0, value, value * value])
    }

    fn add(&mut self, other: Self) {
        self.0.iter_mut().zip(other.0).for_each(|(own, more)| *own += more);
    }

    /// The gap between the means, over the sum of the deviations.
    fn distance(self, other: Self) -> f64 {
        let [own, other] = [self, other].map(|Self([count, sum, squares])| {
            (sum / count, (squares / count - (sum / count).powi(2)).max(0.0).sqrt())
        });
        (own.0 - other.0).abs() / (own.1 + other.1)
    }
}
