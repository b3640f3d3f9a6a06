//! The model file: fronts, and all that is needed to evaluate them, as versioned JSON.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Model, Systems};
use crate::config::Settings;
use crate::data::{Chain, Inputs, MOST_COLUMNS, Sequence, Source};
use crate::equation::Equation;
use crate::expr::{Expr, ParseError, ParseProblem, Parser};
use crate::file;
use crate::front::{Constant, Covariance, FittedRows, Front, Member, Pick, Reason, Verdict};
use crate::noise::{Noise, Tails};
use crate::operator::{Formula, Op};
use crate::plugin::PluginError;

const FORMAT: &str = "symdistill-model";
const VERSION: u32 = 3;
const MAX_BYTES: u64 = 256 << 20;

/// A model file that cannot be read or written.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ModelError {
    /// The file system refused.
    #[error("{}: {cause}", path.display())]
    Io {
        /// The file.
        path: PathBuf,
        /// What went wrong.
        cause: io::Error,
    },
    /// The text is cut short, damaged or something else altogether.
    #[error("not a valid model file: {0}")]
    Invalid(String),
    /// The file is in a version of the format that this release does not know.
    #[error(
        "the model file has format version {0}, and this release reads versions 1 to {VERSION}"
    )]
    Version(u32),
    /// A stored operator cannot be defined.
    #[error("an operator of the model file cannot be read: {0}")]
    Operator(#[from] PluginError),
    /// An equation calls the native operator of this name, which this program lacks.
    #[error(
        "the model uses the operator {0:?}, which this program lacks: open it with a program that \
         registers that operator, and names its crate as in `use my_plugins as _;`"
    )]
    MissingOperator(String),
    /// A stored equation cannot be read.
    #[error("an equation of the model file cannot be read: {0}")]
    Equation(ParseError),
}

#[derive(Deserialize)]
struct Header {
    format: String,
    version: u32,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Stored {
    format: String,
    version: u32,
    inputs: Vec<String>,
    /// The formula of each derived input.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    derived: BTreeMap<String, String>,
    /// The category and the label of each input that stands for a level.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    levels: BTreeMap<String, (String, String)>,
    /// The unit and the origin of each column that had dates.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    time_scales: BTreeMap<String, String>,
    /// Set if some inputs are lags.
    #[serde(skip_serializing_if = "Option::is_none")]
    sequence: Option<Sequence>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    missing: Vec<String>,
    /// The definitions of the formula operators that the equations use.
    operators: BTreeSet<String>,
    outputs: Vec<StoredFront>,
    /// Set if the outputs were fitted together. They then follow from it.
    #[serde(skip_serializing_if = "Option::is_none")]
    systems: Option<StoredSystems>,
    /// Set if the outputs are the questions of a classifier.
    #[serde(skip_serializing_if = "Option::is_none")]
    classes: Option<Chain>,
    #[serde(skip_serializing_if = "Option::is_none")]
    settings: Option<Box<Settings>>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct StoredFront {
    name: String,
    floor: f64,
    /// The complexity of the chosen member.
    chosen: usize,
    /// That of the chosen member, for other readers. It follows from the reason.
    #[serde(skip_serializing_if = "Option::is_none")]
    verdict: Option<Verdict>,
    /// That of the member with the shortest description.
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<Reason>,
    front: Vec<StoredMember>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    alternatives: Vec<StoredMember>,
    #[serde(skip_serializing_if = "Option::is_none")]
    rows: Option<FittedRows>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct StoredSystems {
    all: Vec<Vec<StoredMember>>,
    reasons: Vec<Option<Reason>>,
    chosen: usize,
}

/// JSON has no infinity, so the largest number stands for it. An unknown figure is `null`.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct StoredMember {
    equation: String,
    complexity: usize,
    loss: Option<f64>,
    /// Left out where it is the loss.
    #[serde(skip_serializing_if = "Option::is_none")]
    effective_loss: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    relative_error: Option<f64>,
    description_length: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    held_out_loss: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    teacher_loss: Option<f64>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    constants: Vec<Constant>,
    #[serde(skip_serializing_if = "Option::is_none")]
    form: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    noise: Option<Noise>,
    #[serde(skip_serializing_if = "Option::is_none")]
    covariance: Option<Covariance>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    unconverged: bool,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    regression: bool,
}

impl Model {
    /// Writes the model file. A reader sees either what was there before or all of the new file.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), ModelError> {
        let (path, json) = (path.as_ref(), self.to_json());
        check_size(&json)?;
        file::replace(path, json.as_bytes())
            .map_err(|cause| ModelError::Io { path: path.to_owned(), cause })
    }

    /// Reads a model file. Any native operator in it must be registered in this program.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, ModelError> {
        let path = path.as_ref();
        let mut json = String::new();
        std::fs::File::open(path)
            .and_then(|file| file.take(MAX_BYTES).read_to_string(&mut json))
            .map_err(|cause| ModelError::Io { path: path.to_owned(), cause })?;
        Self::from_json(&json)
    }

    /// The text of the model file.
    pub fn to_json(&self) -> String {
        let inputs = self.equation().schema();
        let (mut derived, mut levels) = (BTreeMap::new(), BTreeMap::new());
        let in_systems = self.systems.iter().flat_map(|(systems, _)| systems.all.iter().flatten());
        let members = self.fronts.iter().flat_map(Front::all).chain(in_systems);
        let mut exprs = Vec::from_iter(members.map(|member| member.equation.expr()));
        for (name, source) in inputs.names().iter().zip(inputs.sources()) {
            match source {
                Source::Column => {}
                Source::Derived(formula) => {
                    derived.insert(name.clone(), formula.text(inputs.names()));
                    exprs.push(formula);
                }
                Source::Level { category, label } => {
                    levels.insert(name.clone(), (category.clone(), label.clone()));
                }
            }
        }
        let operators = exprs.into_iter().flat_map(Expr::operators).filter_map(Op::formula);
        let stored = Stored {
            format: FORMAT.to_owned(),
            version: VERSION,
            inputs: inputs.names().to_vec(),
            derived,
            levels,
            time_scales: inputs.time_scales.clone(),
            sequence: inputs.sequence.clone(),
            operators: operators.map(Formula::to_string).collect(),
            outputs: self.fronts.iter().map(StoredFront::new).collect(),
            systems: self.systems.as_ref().map(|(Systems { all, reasons }, chosen)| {
                StoredSystems {
                    all: all
                        .iter()
                        .map(|system| system.iter().map(StoredMember::new).collect())
                        .collect(),
                    reasons: reasons.clone(),
                    chosen: *chosen,
                }
            }),
            missing: self.missing.clone(),
            classes: self.chain.clone(),
            settings: self.settings.clone(),
        };
        serde_json::to_string_pretty(&stored).expect("strings and numbers always serialise") + "\n"
    }

    /// Reads the text of a model file.
    pub fn from_json(json: &str) -> Result<Self, ModelError> {
        check_size(json)?;
        let json = json.trim_start_matches('\u{feff}');
        let invalid = |error: serde_json::Error| ModelError::Invalid(error.to_string());
        match serde_json::from_str(json).map_err(invalid)? {
            Header { format, .. } if format != FORMAT => {
                return Err(ModelError::Invalid(format!("its format is {format:?}")));
            }
            Header { version: 1..=VERSION, .. } => {}
            Header { version, .. } => return Err(ModelError::Version(version)),
        }
        let stored: Stored = serde_json::from_str(json).map_err(invalid)?;
        let define = |definition: &String| definition.parse::<Formula>().map(Op::from);
        let defined: Vec<Op> = stored.operators.iter().map(define).collect::<Result<_, _>>()?;
        let inputs = Arc::new(stored.inputs(&defined)?);
        let model = match stored.systems {
            Some(systems) => systems.restore(&stored.outputs, &inputs, &defined)?,
            None => {
                let fronts =
                    stored.outputs.into_iter().map(|front| front.restore(&inputs, &defined));
                let fronts: Vec<Front> = fronts.collect::<Result<_, _>>()?;
                let systems = Systems::among(&fronts).map(|systems| (systems, 0));
                Self::new(fronts).map(|model| Self { systems, ..model })
            }
        };
        let model = model.ok_or_else(|| ModelError::Invalid("it lacks its outputs".to_owned()))?;
        if stored.classes.as_ref().is_some_and(|own| own.labels.len() != model.fronts.len() + 1) {
            return Err(ModelError::Invalid("it must have one class more than outputs".to_owned()));
        }
        Ok(Self {
            settings: stored.settings,
            chain: stored.classes,
            missing: stored.missing,
            ..model
        })
    }
}

fn check_size(json: &str) -> Result<(), ModelError> {
    let too_long = || ModelError::Invalid(format!("it has {} MiB or more", MAX_BYTES >> 20));
    if json.len() as u64 >= MAX_BYTES { Err(too_long()) } else { Ok(()) }
}

/// The file's own definitions come first, so that no later plugin can change its meaning.
fn parse(text: &str, inputs: &Inputs, defined: &[Op]) -> Result<Expr, ModelError> {
    let lookup = |name: &str| {
        defined.iter().find(|op| op.name() == name).cloned().map_or_else(|| Op::stored_as(name), Ok)
    };
    let expr =
        Parser::parse(text, inputs.names(), &lookup).map_err(|error| match &error.problem {
            ParseProblem::Operator(cause) if let PluginError::Unknown { name, .. } = &**cause => {
                ModelError::MissingOperator(name.clone())
            }
            _ => ModelError::Equation(error),
        })?;
    let too_long = ParseError { position: 1, problem: ParseProblem::TooLong };
    if inputs.can_write_out(&expr) { Ok(expr) } else { Err(ModelError::Equation(too_long)) }
}

impl Stored {
    fn inputs(&self, defined: &[Op]) -> Result<Inputs, ModelError> {
        let distinct: BTreeSet<&String> = self.inputs.iter().collect();
        let all_listed =
            self.derived.keys().chain(self.levels.keys()).all(|n| distinct.contains(n));
        if distinct.len() < self.inputs.len() || !all_listed {
            return Err(ModelError::Invalid("it must list each input once".to_owned()));
        }
        if distinct.len() > MOST_COLUMNS {
            return Err(ModelError::Invalid(format!("it has more than {MOST_COLUMNS} inputs")));
        }
        let mut inputs = Inputs::default();
        (inputs.time_scales, inputs.sequence) = (self.time_scales.clone(), self.sequence.clone());
        for name in &self.inputs {
            let source = match (self.derived.get(name), self.levels.get(name).cloned()) {
                (Some(formula), _) => Source::Derived(parse(formula, &inputs, defined)?),
                (_, Some((category, label))) => Source::Level { category, label },
                _ => Source::Column,
            };
            inputs.push(name.clone(), source);
        }
        Ok(inputs)
    }
}

impl StoredSystems {
    fn restore(
        self,
        outputs: &[StoredFront],
        inputs: &Arc<Inputs>,
        defined: &[Op],
    ) -> Result<Option<Model>, ModelError> {
        let system = |members: Vec<StoredMember>| {
            let each = members.into_iter().zip(outputs);
            each.map(|(member, output)| member.restore(&output.name, inputs, defined)).collect()
        };
        let all = self.all.into_iter().map(system).collect::<Result<_, _>>()?;
        let rows = outputs.first().and_then(|output| output.rows.as_ref());
        Ok(Model::of_systems(Systems { all, reasons: self.reasons }, self.chosen, rows))
    }
}

fn invalid_front(name: &str, problem: &str) -> ModelError {
    ModelError::Invalid(format!("the front of {name:?} {problem}"))
}

impl StoredFront {
    fn new(front: &Front) -> Self {
        Self {
            name: front.target().to_owned(),
            floor: front.floor(),
            chosen: front.chosen().complexity,
            verdict: front.verdict(),
            reason: front.reason.clone(),
            front: front.members().iter().map(StoredMember::new).collect(),
            alternatives: front.alternatives().iter().map(StoredMember::new).collect(),
            rows: front.rows.clone(),
        }
    }

    fn restore(self, inputs: &Arc<Inputs>, defined: &[Op]) -> Result<Front, ModelError> {
        let (name, count) = (&self.name, self.front.len());
        let restore = |stored: StoredMember| stored.restore(name, inputs, defined);
        let [members, alternatives] = [self.front, self.alternatives]
            .map(|all| all.into_iter().map(restore).collect::<Result<_, ModelError>>());
        let members: Vec<Member> = members?;
        if let [only] = &members[..]
            && only.loss.is_nan()
        {
            return Ok(Front::of_one(only.clone()));
        }
        let front = Front::new(members, alternatives?, self.floor);
        let mut front = front.ok_or_else(|| invalid_front(name, "is empty"))?;
        (front.rows, front.reason) = (self.rows, self.reason);
        if front.members().len() != count {
            return Err(invalid_front(name, "has a member that is no better than a simpler one"));
        }
        match front.choose(Pick::AtMost(self.chosen)) {
            Ok(()) if front.chosen().complexity == self.chosen => Ok(front),
            _ => Err(invalid_front(name, "lacks its chosen member")),
        }
    }
}

impl StoredMember {
    fn new(member: &Member) -> Self {
        Self {
            equation: member.equation.to_string(),
            complexity: member.complexity,
            loss: Some(member.loss),
            description_length: Some(member.description_length),
            held_out_loss: member.held_out_loss.map(|loss| loss.min(f64::MAX)),
            teacher_loss: member.teacher_loss.map(|loss| loss.min(f64::MAX)),
            constants: member.constants.clone(),
            effective_loss: Some(member.effective_loss).filter(|own| *own != member.loss),
            relative_error: member.relative_error,
            form: member.form.clone(),
            noise: member.noise,
            covariance: member.covariance.clone(),
            unconverged: !member.has_converged,
            regression: member.is_regression,
        }
    }

    fn restore(
        self,
        name: &str,
        inputs: &Arc<Inputs>,
        defined: &[Op],
    ) -> Result<Member, ModelError> {
        let equation = Equation::new(name, parse(&self.equation, inputs, defined)?, inputs.clone());
        let count = equation.expr().parameters().len();
        if self.covariance.as_ref().is_some_and(|own| own.root.len() != count) {
            return Err(invalid_front(name, "has a covariance that is not for its constants"));
        }
        let tails = self.noise.map(|noise| noise.tails);
        let degrees = self.covariance.as_ref().and_then(|own| own.degrees);
        if degrees.is_some_and(|own| own <= 0.0) || matches!(tails, Some(Tails::Student(..=0.0))) {
            return Err(invalid_front(name, "has degrees of freedom that are not above 0"));
        }
        let unclamped = |loss: f64| if loss == f64::MAX { f64::INFINITY } else { loss };
        let [loss, length] =
            [self.loss, self.description_length].map(|own| own.unwrap_or(f64::NAN));
        Ok(Member {
            effective_loss: self.effective_loss.unwrap_or(loss),
            relative_error: self.relative_error,
            form: self.form,
            noise: self.noise,
            covariance: self.covariance,
            has_converged: !self.unconverged,
            is_regression: self.regression,
            held_out_loss: self.held_out_loss.map(unclamped),
            teacher_loss: self.teacher_loss.map(unclamped),
            constants: self.constants,
            ..Member::new(equation, self.complexity, loss, length)
        })
    }
}
