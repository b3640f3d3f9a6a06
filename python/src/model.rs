//! The model file, and what can be done with it.

use std::path::PathBuf;

use pyo3::exceptions::PyOSError;
use pyo3::prelude::*;
use pyo3::types::PyType;
use serde_json::{Value, json};
use symcore::network::tuning_units;
use symdistill::command::{Call, describe, pick_rule};
use symdistill::dynamics::System;
use symdistill::table::{Frame, Reader};
use symdistill::{Equation, Format, Front, Member, Table};

use crate::convert::{Columns, bytes, cells, failed, frame, invalid};
use crate::program::{Step, steps};
use crate::threads::apart;

/// It never changes: what would change it gives another.
#[pyclass(frozen, module = "symdistill._native")]
pub struct Model(pub symdistill::Model);

/// Each name with the bytes of its values.
type Values = Vec<(String, Vec<u8>)>;

#[pymethods]
impl Model {
    #[new]
    fn new(json: &str) -> PyResult<Self> {
        symdistill::Model::from_json(json).map(Self).map_err(invalid)
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> (Bound<'py, PyType>, (String,)) {
        (py.get_type::<Self>(), (self.0.to_json(),))
    }

    fn json(&self) -> String {
        self.0.to_json()
    }

    fn save(&self, path: PathBuf) -> PyResult<()> {
        self.0.save(path).map_err(|error| PyOSError::new_err(error.to_string()))
    }

    fn picking(&self, rule: &str) -> PyResult<Self> {
        let mut model = self.0.clone();
        model.choose(pick_rule(rule).map_err(invalid)?).map_err(invalid)?;
        Ok(Self(model))
    }

    fn with_constants(&self, values: Vec<Vec<f64>>) -> PyResult<Self> {
        self.0.clone().with_constants(values).map(Self).map_err(invalid)
    }

    /// A JSON list of every front's members, or else of its alternatives.
    fn members(&self, are_alternatives: bool) -> String {
        let rows = self.0.fronts().iter().flat_map(|front| {
            let members = if are_alternatives { front.alternatives() } else { front.members() };
            members.iter().map(move |member| {
                let mut row = describe(front, member);
                row["target"] = json!(front.target());
                row["chosen"] = json!(member == front.chosen());
                row
            })
        });
        Value::from_iter(rows).to_string()
    }

    /// Each target that has one, with its verdict and the reason.
    fn verdicts(&self) -> Vec<(String, String, String)> {
        let judged = |front: &Front| {
            let reason = front.reason()?;
            Some((front.target().to_owned(), reason.verdict().to_string(), reason.to_string()))
        };
        self.0.fronts().iter().filter_map(judged).collect()
    }

    /// The labels in alphabetical order, and in that of the fronts.
    fn classes(&self) -> Option<(Vec<String>, Vec<String>)> {
        self.0.classifier().map(|own| (own.classes().to_vec(), own.chain().to_vec()))
    }

    fn inputs(&self) -> Vec<String> {
        self.0.equation().inputs().to_vec()
    }

    fn predict(&self, py: Python, columns: Columns) -> PyResult<Values> {
        let (frame, outputs) = (frame(columns)?, self.outputs());
        apart(py, || {
            let table = self.0.with_lags(&table(&frame, outputs.iter())?).map_err(invalid)?;
            let values = |(place, own): (usize, &Equation)| {
                let values = match self.0.classifier() {
                    Some(_) => own.predict(&table),
                    None => self.0.fronts()[place].predict(&table),
                };
                Ok((own.target().to_owned(), bytes(&values.map_err(invalid)?)))
            };
            outputs.iter().enumerate().map(values).collect()
        })
    }

    /// For each front, the low and the high end of one row after another.
    fn intervals(&self, py: Python, columns: Columns, level: f64) -> PyResult<Values> {
        let (frame, fronts) = (frame(columns)?, self.0.fronts());
        apart(py, || {
            let (table, _) = Reader::new().table_for_intervals(&frame, fronts).map_err(invalid)?;
            let ends = fronts.iter().zip(self.0.intervals(&table, level).map_err(invalid)?);
            Ok(ends
                .map(|(own, ends)| (own.target().to_owned(), bytes(ends.as_flattened())))
                .collect())
        })
    }

    /// The input, and the low and the high end of its interval.
    fn solve(&self, py: Python, columns: Columns, input: &str, level: f64) -> PyResult<Values> {
        let (frame, [front]) = (frame(columns)?, self.0.fronts()) else {
            return Err(invalid("only a model of one target can be solved"));
        };
        apart(py, || {
            let (table, _) =
                Reader::new().table_for_solving(&frame, front, input).map_err(invalid)?;
            let table = self.0.with_lags(&table).map_err(invalid)?;
            let values = front.solve(input, &table).map_err(invalid)?;
            let intervals = front.solution_intervals(input, &table, level).map_err(invalid)?;
            let end = |name: &str, end: usize| {
                (
                    format!("{input}_{name}"),
                    bytes(&Vec::from_iter(intervals.iter().map(|ends| ends[end]))),
                )
            };
            Ok(vec![(input.to_owned(), bytes(&values)), end("low", 0), end("high", 1)])
        })
    }

    fn simulate(
        &self,
        py: Python,
        start: Vec<(String, f64)>,
        times: Bound<PyAny>,
        inputs: Option<Columns>,
        level: Option<f64>,
    ) -> PyResult<Values> {
        let (times, inputs) = (cells(&times)?, inputs.map(frame).transpose()?);
        apart(py, || {
            let mut system = self.system(level)?;
            let read = |frame: &Frame| Reader::new().forcings(frame, &system).map_err(invalid);
            let times = read(&Frame(vec![(system.time().to_owned(), times)]))?.0;
            if let Some(inputs) = inputs.as_ref().map(read).transpose()? {
                system = system.driven_by(&inputs.0).map_err(invalid)?;
            }
            let times = times.column(system.time()).map_err(invalid)?;
            let path = system.simulate(start, times).map_err(invalid)?;
            Ok(path.iter().map(|(name, values)| (name.to_owned(), bytes(values))).collect())
        })
    }

    fn replay(
        &self,
        py: Python,
        columns: Columns,
        start: Vec<(String, f64)>,
        run: Option<&str>,
        level: Option<f64>,
    ) -> PyResult<Values> {
        let frame = frame(columns)?;
        apart(py, || {
            let system = self.system(level)?;
            let (record, _) =
                Reader::new().record(&frame, &system, run, &start).map_err(invalid)?;
            let path = system.replay(&record).map_err(invalid)?.states;
            Ok(path.iter().skip(1).map(|(name, values)| (name.to_owned(), bytes(values))).collect())
        })
    }

    /// A column for each front as numbers, with dates on the scale that they were fitted on.
    fn counted(&self, targets: Vec<Bound<PyAny>>) -> PyResult<Values> {
        if targets.len() != self.0.fronts().len() {
            return Err(invalid(format!("expected {} target(s)", self.0.fronts().len())));
        }
        let counted = |(front, values): (&Front, &Bound<PyAny>)| {
            let (name, reader) = (front.target(), Reader::new());
            let mut sheet =
                reader.read(&Frame(vec![(name.to_owned(), cells(values)?)])).map_err(invalid)?;
            let numbers = match front.chosen().equation.time_scale(name) {
                Some(scale) => sheet.dates(name, scale.parse().map_err(invalid)?).map(|own| own.0),
                None => sheet.take_numbers(name),
            };
            Ok((name.to_owned(), bytes(&numbers.map_err(invalid)?)))
        };
        self.0.fronts().iter().zip(&targets).map(counted).collect()
    }

    /// How the times of a system were made from dates, if they were.
    fn time_scale(&self) -> Option<String> {
        System::of(&self.0).ok()?.time_scale().map(str::to_owned)
    }

    /// What `symdistill export` prints under these arguments, and its notes.
    fn export(&self, arguments: Vec<String>) -> PyResult<(String, Vec<String>)> {
        let reply = Call::on_model(self.0.clone()).run(&arguments).map_err(failed)?;
        Ok((reply.output, reply.notes))
    }

    fn sympy(&self) -> Vec<(String, String)> {
        let named = |own: &Equation| (own.target().to_owned(), own.export(Format::SymPy));
        self.outputs().iter().map(named).collect()
    }

    /// For each chosen equation, the unit in which an optimiser should move each constant.
    fn tuning_units(&self) -> Vec<Vec<f64>> {
        let units =
            |front: &Front| tuning_units(&front.chosen().equation, |name| front.fitted_range(name));
        self.0.fronts().iter().map(units).collect()
    }

    /// The steps and the constants of each chosen equation.
    fn programs(&self) -> PyResult<Vec<(Vec<Step>, Vec<f64>)>> {
        let equations = self.chosen().map(|member| &member.equation);
        equations.map(|own| Ok((steps(own)?, own.expr().parameters().to_vec()))).collect()
    }
}

impl Model {
    fn system(&self, level: Option<f64>) -> PyResult<System> {
        level
            .map_or_else(|| System::of(&self.0), |level| System::with_intervals(&self.0, level))
            .map_err(invalid)
    }

    fn chosen(&self) -> impl Iterator<Item = &Member> {
        self.0.fronts().iter().map(Front::chosen)
    }

    /// The chosen equations, or the probability of each class.
    fn outputs(&self) -> Vec<Equation> {
        match self.0.classifier() {
            Some(classifier) => classifier.probabilities().to_vec(),
            None => self.chosen().map(|member| member.equation.clone()).collect(),
        }
    }
}

fn table<'a>(frame: &Frame, equations: impl Iterator<Item = &'a Equation>) -> PyResult<Table> {
    let read = Reader::new().table(frame, &Vec::from_iter(equations));
    read.map(|(table, _)| table).map_err(invalid)
}
