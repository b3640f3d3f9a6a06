//! What PyTorch's blocks share with burn's: pruning, distilling, fidelity, exports and composing.

use pyo3::prelude::*;
use symcore::network::{self, Chain, Ports, Projection, Pruning, Ranks, Scale, columns};
use symdistill::Dataset;
use symdistill::command::format_named;

use crate::call::Call;
use crate::convert::{failed, invalid};
use crate::matrix::{Array, Projections};
use crate::model::Model;
use crate::threads::apart;

/// Those of the inputs, and those of the outputs.
type Names = [Vec<String>; 2];

fn ports(names: Names) -> Ports {
    let [inputs, outputs] =
        names.map(|own| own.into_iter().map(|name| (name, Scale::NONE)).collect());
    Ports { inputs, outputs }
}

/// A block's pruning, from the JSON of its settings and of how far it has come.
#[pyclass(frozen, module = "symdistill._native")]
pub struct Mask(Pruning, network::Mask);

#[pymethods]
impl Mask {
    #[new]
    fn new(pruning: &str, mask: Option<&str>) -> PyResult<Self> {
        let mask: Option<network::Mask> =
            mask.map(serde_json::from_str).transpose().map_err(invalid)?;
        match mask.unwrap_or_default() {
            mask if mask.is_sound() => {
                Ok(Self(serde_json::from_str(pruning).map_err(invalid)?, mask))
            }
            _ => Err(invalid("the block's mask contradicts itself")),
        }
    }

    fn needs_rows(&self) -> bool {
        self.1.needs_rows(&self.0)
    }

    /// The JSON after a step.
    fn advanced(&self, rows: Option<[Array; 2]>) -> PyResult<String> {
        let mut mask = self.1.clone();
        mask.advance(&self.0, rows.as_ref().map(|[inputs, outputs]| [&inputs.0, &outputs.0]))
            .map_err(invalid)?;
        serde_json::to_string(&mask).map_err(invalid)
    }
}

#[derive(FromPyObject)]
enum Wanted {
    Named(String),
    Ranks([usize; 3]),
}

/// How a recording is to be distilled.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Wishes {
    projection: Wanted,
    fidelity: Option<f64>,
    classes: bool,
    margin: Option<f64>,
    layers: Vec<Array>,
}

#[pyclass(frozen, module = "symdistill._native")]
pub struct Recording(network::Recording, Ports);

#[pymethods]
impl Recording {
    #[new]
    fn new(
        names: Names,
        rows: [Array; 2],
        active: Vec<usize>,
        derived: Vec<String>,
    ) -> PyResult<Self> {
        let ports = ports(names);
        let recording =
            network::Recording::new(ports.clone(), [&rows[0].0, &rows[1].0], active, &derived);
        Ok(Self(recording.map_err(invalid)?, ports))
    }

    fn wishing(&self, wishes: Wishes) -> PyResult<Self> {
        let Wishes { projection, fidelity, classes, margin, layers } = wishes;
        let projection = match projection {
            Wanted::Ranks([inputs, outputs, bypass]) => {
                Projection::Ranks(Ranks { inputs, outputs, bypass })
            }
            Wanted::Named(name) => match name.as_str() {
                "automatic" => Projection::Automatic,
                "none" => Projection::None,
                "unmixed" => Projection::Unmixed,
                _ => {
                    return Err(invalid(format!(
                        "a projection is automatic, none, unmixed or three ranks, not {name:?}"
                    )));
                }
            },
        };
        let layers = Vec::from_iter(layers.into_iter().map(|own| own.0));
        let rows =
            self.0.clone().with_projection(projection).with_margin(margin).with_layers(&layers);
        let rows = fidelity.into_iter().try_fold(rows, network::Recording::with_fidelity);
        let rows = if classes { rows.and_then(network::Recording::with_classes) } else { rows };
        Ok(Self(rows.map_err(invalid)?, self.1.clone()))
    }

    fn inputs(&self) -> Array {
        Array(self.0.as_the_network_sees().0)
    }

    /// The output that each target is.
    fn outputs(&self) -> Vec<usize> {
        self.0.outputs().to_vec()
    }

    fn probes(&self) -> Array {
        Array(self.0.probes())
    }

    /// `probed` is what the network gave for the probes.
    fn distill(
        &self,
        py: Python,
        call: &Call,
        options: Vec<String>,
        probed: Option<Array>,
    ) -> PyResult<Distillation> {
        apart(py, || {
            let rows = probed.iter().fold(self.0.clone(), |rows, own| rows.with_probes(&own.0));
            let found =
                call.0.with_search(&options, |search, observer| rows.distill(search, observer));
            Ok(Distillation(found.map_err(failed)?.map_err(invalid)?, self.1.clone()))
        })
    }

    /// Of the outputs that were `found` for its inputs.
    fn fidelity(&self, found: Array) -> PyResult<Fidelity> {
        let both = [found.0, self.0.as_the_network_sees().1];
        network::Fidelity::new(both, &self.1, self.0.outputs(), self.0.logits())
            .map(Fidelity)
            .map_err(invalid)
    }
}

#[pyclass(frozen, module = "symdistill._native")]
pub struct Distillation(network::Distillation, Ports);

#[pymethods]
impl Distillation {
    fn model(&self) -> Model {
        Model(self.0.outcome.model.clone())
    }

    fn projections(&self) -> Option<Projections> {
        self.0.maps.clone().map(Projections::from)
    }

    fn held_out(&self) -> Recording {
        Recording(self.0.held_out.clone(), self.1.clone())
    }

    fn verdict(&self, fidelity: &Fidelity) -> String {
        self.0.verdict(&fidelity.0).to_string()
    }
}

/// How closely a block's equations give the outputs of its network. It prints as a table.
#[pyclass(frozen, module = "symdistill._native")]
pub struct Fidelity(network::Fidelity);

#[pymethods]
impl Fidelity {
    /// Of all outputs together, on the rows where the equations have a value.
    #[getter]
    fn r_squared(&self) -> f64 {
        self.0.overall.r_squared
    }

    /// The largest absolute difference.
    #[getter]
    fn largest_error(&self) -> f64 {
        self.0.overall.largest_error
    }

    /// How many values are not finite.
    #[getter]
    fn undefined(&self) -> usize {
        self.0.overall.undefined
    }

    /// For logits, the share of rows that get the network's class.
    #[getter]
    fn agreement(&self) -> Option<f64> {
        self.0.classes.map(|own| own.agreement)
    }

    fn __repr__(&self) -> String {
        self.0.to_string()
    }
}

#[pyclass(frozen, module = "symdistill._native")]
pub struct Formulas(network::Formulas);

#[pymethods]
impl Formulas {
    #[new]
    fn new(
        model: &Model,
        projections: Option<Projections>,
        outputs: Vec<usize>,
        names: Names,
    ) -> PyResult<Self> {
        let maps = projections.map(TryInto::try_into).transpose()?;
        network::Formulas::new(&model.0, maps, outputs, ports(names)).map(Self).map_err(invalid)
    }

    fn export(&self, to: &str) -> PyResult<String> {
        let format =
            format_named(to).ok_or_else(|| invalid(format!("there is no format {to:?}")))?;
        self.0.export(format).map_err(invalid)
    }
}

/// Blocks in sequence as one formula for each output, which is fitted and trimmed on any `rows`.
#[pyfunction]
pub fn compose(
    py: Python,
    blocks: Vec<Py<Formulas>>,
    rows: Option<[Array; 2]>,
    call: &Call,
    options: Vec<String>,
) -> PyResult<Model> {
    apart(py, || {
        let mut blocks = blocks.iter().map(|own| own.get().0.clone());
        let first =
            Chain::from(blocks.next().ok_or_else(|| invalid("there are no blocks to compose"))?);
        let chain = blocks.try_fold(first, Chain::then).map_err(invalid)?;
        let equations = chain.equations().map_err(invalid)?;
        let Some([Array(x), Array(y)]) = rows else {
            let fronts = equations.into_iter().map(symdistill::Front::unscored).collect();
            return symdistill::Model::new(fronts)
                .map(Model)
                .ok_or_else(|| invalid("the last block has no output"));
        };
        let inputs = equations.first().map_or(&[][..], |own| own.inputs());
        if (x.ncols(), y.ncols()) != (inputs.len(), equations.len()) {
            return Err(invalid(format!(
                "expected {} input(s) and {} target(s) on each row",
                inputs.len(),
                equations.len()
            )));
        }
        let targets = equations.iter().map(|own| own.target()).zip(columns(&y));
        let data = Dataset::new(inputs.iter().zip(columns(&x)), targets).map_err(invalid)?;
        let candidates = chain.candidates().map_err(invalid)?;
        let outcome = call.0.with_search(&options, |search, _| search.refit(&data, candidates));
        Ok(Model(outcome.map_err(failed)?.map_err(invalid)?.model))
    })
}
