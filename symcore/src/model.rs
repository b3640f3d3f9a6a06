//! The model file: fronts, and all that is needed to evaluate them, as versioned JSON.

use std::collections::BTreeSet;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::expr::Parser;
use crate::{
    Equation, Format, Formula, Front, Member, Op, ParseError, Pick, PickError, PluginError,
};

const FORMAT: &str = "symdistill-model";
const VERSION: u32 = 1;
const MAX_BYTES: u64 = 256 << 20;

/// What a search found: one [`Front`] for each target.
#[derive(Clone, Debug, PartialEq)]
pub struct Model {
    // Invariant: not empty, and all equations have the same inputs.
    fronts: Vec<Front>,
}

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
    #[error("the model file has format version {0}, and this release reads version {VERSION}")]
    Version(u32),
    /// A stored operator cannot be defined.
    #[error("an operator of the model file cannot be read: {0}")]
    Operator(#[from] PluginError),
    /// A stored equation cannot be read, as when this program lacks one of its native operators.
    #[error("an equation of the model file cannot be read: {0}")]
    Equation(#[from] ParseError),
}

#[derive(Deserialize)]
struct Header {
    format: String,
    version: u32,
}

#[derive(Serialize, Deserialize)]
struct Stored {
    format: String,
    version: u32,
    inputs: Vec<String>,
    /// The definitions of the formula operators that the equations use.
    operators: BTreeSet<String>,
    outputs: Vec<StoredFront>,
}

#[derive(Serialize, Deserialize)]
struct StoredFront {
    name: String,
    floor: f64,
    /// The complexity of the chosen member.
    chosen: usize,
    front: Vec<StoredMember>,
}

#[derive(Serialize, Deserialize)]
struct StoredMember {
    equation: String,
    complexity: usize,
    loss: f64,
    description_length: f64,
}

impl Model {
    pub(crate) fn new(fronts: Vec<Front>) -> Self {
        Self { fronts }
    }

    /// One front for each target, in the order of the dataset. There is at least one.
    pub fn fronts(&self) -> &[Front] {
        &self.fronts
    }

    /// Chooses by another rule in every front. If one has no such member, nothing changes.
    pub fn choose(&mut self, pick: Pick) -> Result<(), PickError> {
        self.fronts.iter().try_for_each(|front| front.pick(pick).map(drop))?;
        self.fronts.iter_mut().try_for_each(|front| front.choose(pick))
    }

    /// The chosen equation for the first target, which is often the only one.
    pub fn equation(&self) -> &Equation {
        &self.fronts[0].chosen().equation
    }

    /// The chosen equations in another language, one after another. Functions get distinct names.
    pub fn export(&self, format: Format) -> String {
        let mut functions = Vec::new();
        let export = |front: &Front| front.chosen().equation.export_beside(format, &mut functions);
        self.fronts.iter().map(export).collect::<Vec<_>>().join("\n")
    }

    /// Writes the model file. A reader sees either what was there before or all of the new file.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), ModelError> {
        let path = path.as_ref();
        let write = || {
            // Unlike tempfile's default, this leaves the permissions to the user's umask.
            let create = |name: &Path| std::fs::File::create_new(name);
            let mut file =
                tempfile::Builder::new().make_in(path.parent().unwrap_or(path), create)?;
            file.write_all(self.to_json().as_bytes())?;
            file.as_file().sync_all()?;
            file.persist(path).map(drop).map_err(|failure| failure.error)
        };
        write().map_err(|cause| ModelError::Io { path: path.to_owned(), cause })
    }

    /// Reads a model file. Any native operator in it must be registered in this program.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, ModelError> {
        let path = path.as_ref();
        let mut json = String::new();
        let length = std::fs::File::open(path)
            .and_then(|file| file.take(MAX_BYTES).read_to_string(&mut json))
            .map_err(|cause| ModelError::Io { path: path.to_owned(), cause })?;
        if length as u64 == MAX_BYTES {
            return Err(ModelError::Invalid(format!("it has {} MiB or more", MAX_BYTES >> 20)));
        }
        Self::from_json(&json)
    }

    /// The text of the model file.
    pub fn to_json(&self) -> String {
        let members = self.fronts.iter().flat_map(Front::members);
        let operators = members.flat_map(|member| member.equation.expr().operators());
        let stored = Stored {
            format: FORMAT.to_owned(),
            version: VERSION,
            inputs: self.equation().inputs().to_vec(),
            operators: operators.filter_map(Op::formula).map(Formula::to_string).collect(),
            outputs: self.fronts.iter().map(StoredFront::new).collect(),
        };
        serde_json::to_string_pretty(&stored).expect("strings and numbers always serialise") + "\n"
    }

    /// Reads the text of a model file.
    pub fn from_json(json: &str) -> Result<Self, ModelError> {
        let invalid = |error: serde_json::Error| ModelError::Invalid(error.to_string());
        match serde_json::from_str(json).map_err(invalid)? {
            Header { format, .. } if format != FORMAT => {
                return Err(ModelError::Invalid(format!("its format is {format:?}")));
            }
            Header { version: VERSION, .. } => {}
            Header { version, .. } => return Err(ModelError::Version(version)),
        }
        let stored: Stored = serde_json::from_str(json).map_err(invalid)?;
        if stored.outputs.is_empty() {
            return Err(ModelError::Invalid("it has no outputs".to_owned()));
        }
        let define = |definition: &String| definition.parse::<Formula>().map(Op::from);
        let defined: Vec<Op> = stored.operators.iter().map(define).collect::<Result<_, _>>()?;
        let inputs = Arc::from(stored.inputs);
        let fronts = stored.outputs.into_iter().map(|front| front.restore(&inputs, &defined));
        Ok(Self { fronts: fronts.collect::<Result<_, _>>()? })
    }
}

impl StoredFront {
    fn new(front: &Front) -> Self {
        let store = |member: &Member| StoredMember {
            equation: member.equation.to_string(),
            complexity: member.complexity,
            loss: member.loss,
            description_length: member.description_length,
        };
        Self {
            name: front.target().to_owned(),
            floor: front.floor(),
            chosen: front.chosen().complexity,
            front: front.members().iter().map(store).collect(),
        }
    }

    fn restore(self, inputs: &Arc<[String]>, defined: &[Op]) -> Result<Front, ModelError> {
        // The file's own definitions come first, so that no later plugin can change its meaning.
        let lookup = |name: &str| {
            defined.iter().find(|op| op.name() == name).cloned().map_or_else(|| Op::named(name), Ok)
        };
        let restore = |stored: &StoredMember| {
            let expr = Parser::parse(&stored.equation, inputs, &lookup)?;
            let equation = Equation::new(&self.name, expr, inputs.clone());
            Ok(Member::new(equation, stored.complexity, stored.loss, stored.description_length))
        };
        let members = self.front.iter().map(restore).collect::<Result<_, ParseError>>()?;
        let invalid =
            |problem: &str| ModelError::Invalid(format!("the front of {:?} {problem}", self.name));
        let mut front = Front::new(members, self.floor).ok_or_else(|| invalid("is empty"))?;
        if front.members().len() != self.front.len() {
            return Err(invalid("has a member that is no better than a simpler one"));
        }
        match front.choose(Pick::AtMost(self.chosen)) {
            Ok(()) if front.chosen().complexity == self.chosen => Ok(front),
            _ => Err(invalid("lacks its chosen member")),
        }
    }
}
