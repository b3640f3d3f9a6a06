//! A formula for a named target, over named inputs.

use std::collections::BTreeSet;
use std::fmt;
use std::sync::Arc;

use crate::cpu;
use crate::data::{Column, DataError, Dataset, Inputs, Sample, Sequence, Source, Table};
use crate::expr::{Expr, NoDerivative, ParseError, View};
use crate::loss::Loss;
use crate::numbers::significant;
use crate::operator::Binary;

/// A formula that predicts one column from others.
///
/// It displays as text that [`Equation::parse`] reads back bit for bit, if its operators are
/// primitives or registered.
///
/// ```
/// use symcore::{Equation, Format, Table};
///
/// let equation = Equation::parse("energy", "m*v^2/2", &["m", "v"])?;
/// assert_eq!(equation.predict(&Table::new([("v", [3.0]), ("m", [2.0])])?)?, [9.0]);
/// assert_eq!(equation.export(Format::SymPy), "m*v**2/2");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Equation {
    // Invariant: every input of `expr` has a name.
    expr: Expr,
    inputs: Arc<Inputs>,
    target: String,
}

impl Equation {
    pub(crate) fn new(target: &str, expr: Expr, inputs: Arc<Inputs>) -> Self {
        Self { expr, inputs, target: target.to_owned() }
    }

    /// Reads a formula for `target`, as [`Expr::parse`] does.
    pub fn parse(target: &str, text: &str, inputs: &[impl AsRef<str>]) -> Result<Self, ParseError> {
        let names = Arc::new(Inputs::columns(inputs.iter().map(AsRef::as_ref)));
        Ok(Self::new(target, Expr::parse(text, inputs)?, names))
    }

    /// Reads a formula for `target` over the inputs of `data`, derived ones included.
    pub fn parse_for(target: &str, text: &str, data: &Dataset) -> Result<Self, ParseError> {
        Ok(Self::new(target, Expr::parse(text, data.inputs().names())?, data.schema().clone()))
    }

    /// Another formula over the same inputs. `None` if it uses further ones.
    pub fn with_expr(&self, expr: Expr) -> Option<Self> {
        let has_names = expr.inputs().iter().all(|&index| index < self.inputs().len());
        has_names.then(|| Self::new(&self.target, expr, self.inputs.clone()))
    }

    /// The same formula for a target of another name.
    pub fn with_target(&self, target: &str) -> Self {
        Self { target: target.to_owned(), ..self.clone() }
    }

    /// The formula, with its inputs numbered as in [`inputs`](Self::inputs).
    pub fn expr(&self) -> &Expr {
        &self.expr
    }

    pub(crate) fn parameters_mut(&mut self) -> &mut [f64] {
        self.expr.parameters_mut()
    }

    /// The name of the column that it predicts.
    pub fn target(&self) -> &str {
        &self.target
    }

    /// The names of all the inputs that it could have used.
    pub fn inputs(&self) -> &[String] {
        self.inputs.names()
    }

    pub(crate) fn schema(&self) -> &Arc<Inputs> {
        &self.inputs
    }

    /// The names of the inputs that it does use.
    pub fn used_inputs(&self) -> impl Iterator<Item = &str> {
        self.expr.inputs().into_iter().map(|index| self.inputs()[index].as_str())
    }

    /// The formula of each [derived input](Dataset::with_derived) that it uses.
    pub fn definitions(&self) -> impl Iterator<Item = Self> {
        self.expr.inputs().into_iter().filter_map(|index| match &self.inputs.sources()[index] {
            Source::Derived(formula) => {
                Some(Self::new(&self.inputs()[index], formula.clone(), self.inputs.clone()))
            }
            _ => None,
        })
    }

    /// With each derived input replaced by its formula.
    pub fn written_out(&self) -> Self {
        Self { expr: self.inputs.written_out(&self.expr), ..self.clone() }
    }

    /// The simplified partial derivative by an input, for a target called like `dy/dx`.
    ///
    /// It goes through the [derived inputs](Dataset::with_derived) that are made from that input.
    /// By a derived input itself, all other inputs are held fixed.
    ///
    /// ```
    /// let wave = symcore::Equation::parse("u", "exp(-t)*sin(3*x)", &["x", "t"])?;
    /// let slope = wave.derivative("x")?;
    /// assert_eq!(format!("{} = {slope}", slope.target()), "du/dx = 3*exp(-t)*cos(3*x)");
    /// assert_eq!(slope.derivative("x")?.target(), "d(du/dx)/dx");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn derivative(&self, input: &str) -> Result<Self, NoDerivative> {
        let index = self.inputs.position(input).map_err(|_| NoDerivative::UnknownInput {
            name: input.to_owned(),
            known: self.inputs().iter().take(100).cloned().collect(),
        })?;
        let expr = match self.inputs.sources()[index] {
            Source::Derived(_) => self.expr.clone(),
            _ => self.written_out().expr,
        };
        let (first, by) = (self.inputs().len(), self.inputs.category(index));
        let category = |input| self.inputs.category(input).filter(|own| Some(*own) != by);
        let slope = match expr.outline(first, category) {
            Some(outline) => outline.filled(&outline.rest.expr.derivative(index)?, first),
            None => expr.derivative(index)?,
        };
        let [above, below] = [self.target(), input].map(|name| match name.contains(['/', ' ']) {
            true => format!("d({name})"),
            false => format!("d{name}"),
        });
        Ok(Self::new(&format!("{above}/{below}"), slope, self.inputs.clone()))
    }

    /// The columns of numbers that [`predict`](Self::predict) needs.
    pub fn columns(&self) -> BTreeSet<&str> {
        let is_column = |&index: &usize| self.inputs.sources()[index] == Source::Column;
        let needed = self.written_out().expr.inputs().into_iter().filter(is_column);
        needed.map(|index| self.inputs()[index].as_str()).collect()
    }

    /// The columns of [labels](Table::with_labels) that [`predict`](Self::predict) needs.
    pub fn categories(&self) -> BTreeSet<&str> {
        let inputs = self.written_out().expr.inputs();
        inputs.into_iter().filter_map(|input| self.inputs.category(input)).collect()
    }

    /// How a column's numbers were [made from dates](Dataset::with_time_scale), if they were.
    pub fn time_scale(&self, column: &str) -> Option<&str> {
        self.inputs.time_scales.get(column).map(String::as_str)
    }

    /// How its rows followed one another, if its inputs have [lags](crate::series::Lag).
    pub fn sequence(&self) -> Option<&Sequence> {
        self.inputs.sequence.as_ref()
    }

    /// Each label of a category, with the equation that holds on its rows.
    pub fn by_label<'a>(&'a self, category: &'a str) -> Vec<(&'a str, Self)> {
        let (whole, levels) =
            (self.inputs.written_out(&self.expr), Vec::from_iter(self.inputs.levels(category)));
        let (zero, one) = (Expr::integer(0), Expr::integer(1));
        let of_level = |&(level, label): &(usize, _)| {
            let expr = whole.fold(|view: View<Expr>| match view {
                View::Input(input) if input == level => one.clone(),
                View::Input(input) if levels.binary_search_by_key(&input, |own| own.0).is_ok() => {
                    zero.clone()
                }
                View::Binary(Binary::Mul, a, b) if a == zero || b == one => a,
                View::Binary(Binary::Mul, a, b) if b == zero || a == one => b,
                View::Binary(Binary::Add | Binary::Sub, a, b) if b == zero => a,
                View::Binary(Binary::Add, a, b) if a == zero => b,
                View::Binary(Binary::Sub, a, b) if a == zero => -b,
                other => Expr::assemble(other),
            });
            (label, Self { expr: expr.with_plain_signs(), ..self.clone() })
        };
        levels.iter().map(of_level).collect()
    }

    /// The weighted mean loss on the rows of `data`. It is infinite if one of them has no value.
    pub fn loss(&self, data: &Dataset, loss: &dyn Loss) -> Result<f64, DataError> {
        let sample = Sample::whole(data, &self.target, loss)?;
        let values = cpu::evaluate(
            &loss.link().inside(self.expr.clone()),
            &self.read(data.inputs())?,
            data.rows(),
        );
        let rows = sample.dataset_rows().zip(sample.target()).zip(sample.weights());
        let losses =
            rows.map(|((row, &target), weight)| match loss.link().saturated(values[row], target) {
                value if value.is_finite() => weight * loss.value(value, target),
                _ => f64::NAN,
            });
        Ok(Some(losses.sum::<f64>()).filter(|total| !total.is_nan()).unwrap_or(f64::INFINITY))
    }

    /// The value on each row, or NaN where there is no finite one.
    ///
    /// Columns are found by name, and only those that the equation uses are needed.
    pub fn predict(&self, table: &Table) -> Result<Vec<f64>, DataError> {
        let mut values = cpu::evaluate(&self.expr, &self.read(table)?, table.rows());
        values
            .iter_mut()
            .for_each(|value| *value = if value.is_finite() { *value } else { f64::NAN });
        Ok(values)
    }

    /// The values of the inputs that it uses. The others are empty.
    pub(crate) fn read(&self, table: &Table) -> Result<Vec<Column>, DataError> {
        let mut columns = self.inputs.read(&self.written_out().expr.inputs(), table)?;
        for index in self.expr.inputs() {
            if let Source::Derived(formula) = &self.inputs.sources()[index] {
                columns[index] = Column::new(&cpu::evaluate(formula, &columns, table.rows()));
            }
        }
        Ok(columns)
    }

    /// With each fitted constant rounded to this many significant digits, for people to read.
    pub fn rounded(&self, digits: usize) -> Self {
        let mut rounded = self.clone();
        for value in rounded.expr.parameters_mut() {
            *value = significant(*value, digits);
        }
        rounded
    }
}

impl fmt::Display for Equation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.expr.text(self.inputs()))
    }
}
