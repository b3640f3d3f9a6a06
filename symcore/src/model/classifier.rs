//! The classes that a model's equations give.

use std::collections::{BTreeMap, BTreeSet};

use crate::data::{Chain, DataError, Dataset, Table};
use crate::equation::Equation;
use crate::expr::Expr;
use crate::loss::Link;
use crate::operator::Unary;
use crate::render::Format;
use crate::render::Likeliest;

/// What the chosen equations of a [`Model`](crate::Model) say of a [labelled](Dataset::labelled)
/// target.
///
/// The model has a front for each class but the last. Each gives the probability of its class, if
/// the row is of none of the earlier ones.
///
/// ```
/// use symcore::{Dataset, Search, Table};
///
/// let celsius: Vec<f64> = (-10..30).map(|step| 5.0 * f64::from(step) + 2.0).collect();
/// let phase = |&t: &f64| if t < 0.0 { "ice" } else if t < 100.0 { "water" } else { "steam" };
/// let phases: Vec<&str> = celsius.iter().map(phase).collect();
/// let data = Dataset::labelled([("t", celsius)], "phase", &phases)?;
///
/// let classifier = Search::new().max_rounds(2).run(&data)?.model.classifier().unwrap();
/// let new = Table::new([("t", [-20.0, 50.0, 120.0])])?;
/// assert_eq!(classifier.predict(&new)?, [Some("ice"), Some("water"), Some("steam")]);
/// # Ok::<(), symcore::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Classifier {
    chain: Chain,
    classes: Vec<String>,
    probabilities: Vec<Equation>,
}

/// How many rows of each class a [`Classifier`] gave to each.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Confusion {
    /// A row for each true class and a column for each predicted one, both in the order of
    /// [`Classifier::classes`]. Then comes a row for each of the `unknown`.
    pub counts: Vec<Vec<usize>>,
    /// The true classes that the classifier was not fitted to, and so never gives.
    pub unknown: Vec<String>,
    /// The share of rows whose class was right. A row without a prediction is wrong.
    pub accuracy: f64,
}

impl Classifier {
    /// There must be an answer to each question.
    pub(super) fn new(chain: &Chain, answers: &[&Equation]) -> Self {
        // From log-odds, a small chance keeps its digits on either side.
        let one = || Expr::integer(1);
        let times = |share: Expr, (answer, is_yes): (&Expr, bool)| {
            let chance = match (Link::Sigmoid.argument(answer), is_yes) {
                (Some(log_odds), _) => {
                    let against = if is_yes { -log_odds } else { log_odds };
                    return share / (one() + against.unary(Unary::Exp));
                }
                (None, true) => answer.clone(),
                (None, false) => one() - answer.clone(),
            };
            if share == one() { chance } else { share * chance }
        };
        let probability = |(place, label): (usize, &String)| {
            let asked = answers.iter().enumerate().take(place + 1);
            let expr = asked.map(|(own, answer)| (answer.expr(), own == place)).fold(one(), times);
            let inputs = answers[0].schema().clone();
            (label.clone(), Equation::new(&format!("P({label})"), expr, inputs))
        };
        let mut all = Vec::from_iter(chain.labels.iter().enumerate().map(probability));
        all.sort_by(|a, b| a.0.cmp(&b.0));
        let (classes, probabilities) = all.into_iter().unzip();
        Self { chain: chain.clone(), classes, probabilities }
    }

    /// The same classes from other equations, such as rounded ones. `None` unless there is one for
    /// each front, and all have the model's inputs.
    pub fn with_equations(&self, equations: &[Equation]) -> Option<Self> {
        let inputs = self.probabilities[0].schema();
        let suits = equations.len() + 1 == self.classes.len()
            && equations.iter().all(|own| own.schema() == inputs);
        suits.then(|| Self::new(&self.chain, &Vec::from_iter(equations)))
    }

    /// The name of the column of labels.
    pub fn target(&self) -> &str {
        &self.chain.target
    }

    /// The labels, in alphabetical order.
    pub fn classes(&self) -> &[String] {
        &self.classes
    }

    /// The labels, in the order of the model's fronts, and then the one that has none.
    pub fn chain(&self) -> &[String] {
        &self.chain.labels
    }

    /// The probability of each of the [classes](Self::classes), called like `P(setosa)`.
    pub fn probabilities(&self) -> &[Equation] {
        &self.probabilities
    }

    /// The likeliest class of each row, unless an equation has no value there.
    pub fn predict(&self, table: &Table) -> Result<Vec<Option<&str>>, DataError> {
        let places = self.places(table)?.into_iter();
        Ok(places.map(|place| Some(self.classes[place?].as_str())).collect())
    }

    /// Compares its classes with those of the labelled rows that count.
    pub fn confusion(&self, data: &Dataset) -> Result<Confusion, DataError> {
        let labels = data.labels_of(self.target(), &self.classes)?;
        let (rows, predicted) = (data.counted_rows(), self.places(data.inputs())?);
        let mut unknown = BTreeSet::from_iter(rows.iter().map(|&row| labels[row]));
        unknown.retain(|label| !self.classes.iter().any(|class| class == label));
        let all = self.classes.iter().map(String::as_str).chain(unknown.iter().copied());
        let (places, classes) = (BTreeMap::from_iter(all.zip(0..)), self.classes.len());
        let mut counts = vec![vec![0; classes]; places.len()];
        for &row in &rows {
            if let Some(predicted) = predicted[row] {
                counts[places[labels[row]]][predicted] += 1;
            }
        }
        let unknown = unknown.into_iter().map(str::to_owned).collect();
        let right: usize = (0..classes).map(|class| counts[class][class]).sum();
        Ok(Confusion { counts, unknown, accuracy: right as f64 / rows.len() as f64 })
    }

    /// Each of the [probabilities](Self::probabilities) in another language, and then the class, if
    /// the language can choose.
    ///
    /// A spreadsheet's formula for the class looks for the probabilities side by side, one column
    /// clear of the [inputs](Equation::cells).
    pub fn export(&self, format: Format) -> String {
        let (probabilities, mut functions) =
            (&Vec::from_iter(self.probabilities.iter().map(Equation::written_out)), Vec::new());
        let mut texts = Vec::from_iter(
            probabilities.iter().map(|own| own.export_beside(format, &mut functions)),
        );
        let likeliest =
            Likeliest { target: self.target(), classes: &self.classes, probabilities, functions };
        texts.extend(match format {
            Format::NumPy => Some(likeliest.numpy()),
            Format::Rust => Some(likeliest.rust()),
            Format::C => Some(likeliest.c()),
            Format::SymPy => Some(likeliest.sympy()),
            Format::Excel => Some(likeliest.excel()),
            Format::Text | Format::Latex | Format::MathMl | Format::Dot => None,
            Format::RustF32 | Format::CF32 => None,
        });
        texts.join("\n")
    }

    fn places(&self, table: &Table) -> Result<Vec<Option<usize>>, DataError> {
        let all = self.probabilities.iter().map(|equation| equation.predict(table));
        let all: Vec<Vec<f64>> = all.collect::<Result<_, _>>()?;
        let likeliest = |row: usize| {
            let best = (0..all.len()).min_by(|&a, &b| all[b][row].total_cmp(&all[a][row]));
            best.filter(|_| all.iter().all(|own| !own[row].is_nan()))
        };
        Ok((0..table.rows()).map(likeliest).collect())
    }
}
