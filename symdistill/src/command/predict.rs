//! `symdistill predict`

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::path::PathBuf;

use symdistill::{Equation, Model, Table};

use crate::failure::Failure;
use crate::pick::PickOption;
use crate::sheet::Sheet;

#[derive(clap::Args)]
pub struct Arguments {
    /// A model file, as saved by `fit --output`
    model: PathBuf,
    /// A CSV file with the columns that the equations use, in any order
    table: PathBuf,
    #[command(flatten)]
    pick: PickOption,
}

pub fn run(arguments: &Arguments, out: &mut impl Write) -> Result<(), Failure> {
    let mut model = Model::load(&arguments.model)?;
    arguments.pick.apply(&mut model)?;
    let equations: Vec<&Equation> =
        model.fronts().iter().map(|front| &front.chosen().equation).collect();

    let mut sheet = Sheet::read(&arguments.table)?;
    let used: BTreeSet<&str> =
        equations.iter().flat_map(|equation| equation.used_inputs()).collect();
    let columns = used.into_iter().map(|name| Ok((name, sheet.take(name)?)));
    let columns: Vec<_> = columns.collect::<Result<_, Failure>>()?;
    let table =
        if columns.is_empty() { Table::without_columns(sheet.rows) } else { Table::new(columns)? };
    let predictions = equations.iter().map(|equation| equation.predict(&table));
    let predictions: Vec<Vec<f64>> = predictions.collect::<Result<_, _>>()?;

    let mut writer = csv::Writer::from_writer(out);
    writer
        .write_record(equations.iter().map(|equation| inert(equation.target())))
        .map_err(io_error)?;
    for row in 0..table.rows() {
        let cell = |values: &Vec<f64>| {
            if values[row].is_nan() { String::new() } else { format!("{:?}", values[row]) }
        };
        writer.write_record(predictions.iter().map(cell)).map_err(io_error)?;
    }
    writer.flush()?;

    let mut undefined =
        (0..table.rows()).filter(|&row| predictions.iter().any(|values| values[row].is_nan()));
    if let Some(first) = undefined.next() {
        eprintln!(
            "note: {} row(s) have no value, first row {}: an input is missing or out of the domain",
            1 + undefined.count(),
            first + 1,
        );
    }
    Ok(())
}

/// A spreadsheet would run a cell that starts like a formula.
fn inert(name: &str) -> String {
    if name.starts_with(['=', '+', '-', '@']) { format!("'{name}") } else { name.to_owned() }
}

/// The crate's own conversion hides the kind, by which a closed pipe is recognised.
fn io_error(error: csv::Error) -> io::Error {
    match error.kind() {
        csv::ErrorKind::Io(cause) => io::Error::new(cause.kind(), error),
        _ => error.into(),
    }
}
