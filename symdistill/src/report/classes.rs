//! How well a classifier does, in words, as a table and as a plot.

use std::collections::BTreeSet;

use symcore::{Classifier, Confusion, DataError, Dataset, Table};

use super::charts::grid;
use super::plot::Plot;

/// The boundary is traced on a grid with this many steps each way.
const STEPS: usize = 150;

/// How the equations make the class.
pub(crate) fn reading(classifier: &Classifier) -> String {
    match classifier.chain() {
        [yes, no] => format!("The equation is the probability of {yes} rather than {no}."),
        chain => format!(
            "Each equation is the probability of its class, if the row is of no earlier one. What is left is {}.",
            chain[chain.len() - 1]
        ),
    }
}

pub(crate) fn accuracy(confusion: &Confusion, rows: &str) -> String {
    format!("On the {rows} rows, {:.1}% get the right class.", 100.0 * confusion.accuracy)
}

/// A sentence on each class that only held-out rows have, and on each front that they miss.
#[cfg(feature = "command")]
pub(crate) fn beyond_validation(model: &symcore::Model, held_out: &Dataset) -> Vec<String> {
    let confusion = model.classifier().and_then(|own| own.confusion(held_out).ok());
    let unknown = confusion.into_iter().flat_map(|own| own.unknown).map(|class| {
        format!("every row of the class {class:?} is held out, so the equations never give it")
    });
    let missed = model.fronts().iter().filter(|own| own.chosen().held_out_loss.is_none());
    let missed = missed.map(|front| {
        let target = front.target();
        format!("too few held-out rows bear on {target:?} for it to have a held-out loss")
    });
    unknown.chain(missed).collect()
}

/// With a heading on each row and column.
pub(crate) fn cells(classifier: &Classifier, confusion: &Confusion) -> Vec<Vec<String>> {
    let classes = classifier.classes();
    let header =
        ["actual \\ predicted".to_owned()].into_iter().chain(classes.iter().cloned()).collect();
    let row = |(class, counts): (&String, &Vec<usize>)| {
        [class.clone()].into_iter().chain(counts.iter().map(usize::to_string)).collect()
    };
    let rows = classes.iter().chain(&confusion.unknown).zip(&confusion.counts);
    [header].into_iter().chain(rows.map(row)).collect()
}

impl Plot {
    /// The rows of each class and the boundary between the predicted ones, if the equations or the
    /// data have just two inputs.
    pub fn boundary(classifier: &Classifier, data: &Dataset) -> Result<Option<Self>, DataError> {
        let equations = classifier.probabilities();
        let used =
            Vec::from_iter(BTreeSet::from_iter(equations.iter().flat_map(|own| own.columns())));
        let names = match (&used[..], data.inputs().names()) {
            _ if equations.iter().any(|own| !own.categories().is_empty()) => return Ok(None),
            (&[x, y], _) => [x, y],
            (_, [x, y]) => [x.as_str(), y.as_str()],
            _ => return Ok(None),
        };
        let (x, y) = (data.inputs().column(names[0])?, data.inputs().column(names[1])?);
        let places = data.targets().column(classifier.target())?;
        let mut plot = Self::new(names[0], names[1]);
        for (place, class) in data.classes().unwrap_or_default().iter().enumerate() {
            let rows = (0..data.rows()).filter(|&row| places[row] == place as f64);
            plot = plot.points(class, rows.map(|row| (x[row], y[row])));
        }

        let [across, up] = [x, y].map(|values| grid(values, STEPS));
        let cells = 0..STEPS * STEPS;
        let (x, y): (Vec<f64>, Vec<f64>) =
            cells.clone().map(|cell| (across[cell % STEPS], up[cell / STEPS])).unzip();
        let classes = classifier.predict(&Table::new(names.into_iter().zip([&x, &y]))?)?;
        let neighbours = |cell: usize| {
            [(!cell.is_multiple_of(STEPS)).then(|| cell - 1), cell.checked_sub(STEPS)]
        };
        let is_edge = |&cell: &usize| {
            neighbours(cell).into_iter().flatten().any(|other| classes[other] != classes[cell])
        };
        Ok(Some(plot.dotted("boundary", cells.filter(is_edge).map(|cell| (x[cell], y[cell])))))
    }
}
