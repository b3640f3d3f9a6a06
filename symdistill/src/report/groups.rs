//! One law for many groups: the table of its constants, and its curves.

use symcore::{Constant, DataError, Dataset, Equation, Member, Table};

use super::charts::axis_grid;
use super::plot::Plot;
use super::readable::with_interval;

/// As many as there are colours.
const MOST_CURVES: usize = 6;

/// A row for each group and a column for each constant that varies, under a heading. It is empty if
/// none does.
pub(crate) fn cells(member: &Member) -> Vec<Vec<String>> {
    let varying = Vec::from_iter(member.constants.iter().filter(|own| own.group.is_some()));
    let columns = Vec::from_iter(varying.chunk_by(|a, b| a.symbol == b.symbol));
    let Some(first) = columns.first() else { return Vec::new() };
    let heading = |column: &&[&Constant]| {
        let unit =
            column[0].unit.iter().filter(|unit| *unit != "1").map(|unit| format!(" [{unit}]"));
        format!(
            "{}{} (95%)",
            column[0].symbol.as_deref().unwrap_or_default(),
            String::from_iter(unit)
        )
    };
    let row = |(place, constant): (usize, &&Constant)| {
        let values =
            columns.iter().filter_map(|column| column.get(place)).map(|own| with_interval(own));
        constant.group.iter().cloned().chain(values).collect()
    };
    let header = ["group".to_owned()].into_iter().chain(columns.iter().map(heading)).collect();
    [header].into_iter().chain(first.iter().enumerate().map(row)).collect()
}

impl Plot {
    /// The rows and the curves of the first few groups, if the equation has just one other input.
    pub(super) fn curves(equation: &Equation, data: &Dataset) -> Result<Option<Self>, DataError> {
        let (&[name], &[category]) =
            (&Vec::from_iter(equation.columns())[..], &Vec::from_iter(equation.categories())[..])
        else {
            return Ok(None);
        };
        let (x, y) = (data.inputs().column(name)?, data.targets().column(equation.target())?);
        let grid = axis_grid(x);
        let mut plot = Self::axes(name, equation, data)?;
        for (label, own) in equation.by_label(category).into_iter().take(MOST_CURVES) {
            let indicator = data.inputs().column(&format!("{category}={label}"))?;
            let curve = grid.iter().copied().zip(own.predict(&Table::new([(name, &grid)])?)?);
            let rows = (0..data.rows()).filter(|&row| indicator[row] != 0.0);
            plot = plot.line(label, curve).points_of_last(rows.map(|row| (x[row], y[row])));
        }
        Ok(Some(plot))
    }
}
