//! A template that has been read against the data.
//!
//! A candidate is an ordinary expression. Its first parameters are the form's own constants, and
//! each of those, like each parameter of a part that is called twice, may stand at several places.

use std::ops::RangeInclusive;

use super::{Effort, Template};
use crate::backend::Job;
use crate::bounds::Bounds;
use crate::data::Dataset;
use crate::expr::{Blank, Expr, Node};
use crate::loss::Link;
use crate::operator::{Binary, Op};
use crate::settings_error::SettingsError;

pub(crate) struct Form {
    /// In postfix order.
    pieces: Vec<Piece>,
    /// For each part, the inputs of its first call.
    pub parts: Vec<Vec<usize>>,
    pub constants: Vec<Unknown>,
    /// A number that the user wrote is a constant whose bounds are equal.
    pub bounds: Vec<RangeInclusive<f64>>,
    /// The nodes outside the parts, as the user wrote them.
    pub size: usize,
    pub effort: Effort,
    pub has_even_odds: bool,
}

enum Piece {
    Fixed(Node),
    Call { part: usize, inputs: Vec<usize> },
}

pub(crate) struct Unknown {
    /// `None` for a number that the user wrote.
    pub name: Option<String>,
    pub start: Option<f64>,
    /// Whether it has a value for each group.
    pub varies: bool,
}

/// What tells one candidate of a form from another.
#[derive(Clone)]
pub(crate) struct Filling {
    pub constants: Vec<f64>,
    pub parts: Vec<Expr>,
}

fn mistake(text: String) -> SettingsError {
    SettingsError::Template(text)
}

impl Form {
    /// The template gives the prediction, and the form is what stands inside `link`.
    ///
    /// A constant for each label of the category `groups` is one constant that varies.
    pub(crate) fn new(
        template: &Template,
        data: &Dataset,
        link: Link,
        groups: Option<&str>,
    ) -> Result<Self, SettingsError> {
        let (written, blanks) = template.read(data)?;
        let is_constant = |name: &&String| {
            blanks.iter().any(|b| b.name() == *name && !matches!(b, Blank::Part { .. }))
        };
        if let Some(name) =
            template.starts.keys().chain(template.bounds.keys()).find(|n| !is_constant(n))
        {
            return Err(mistake(format!("it has no constant {name:?} to start or bound")));
        }
        // The checkpoints of a search hold their formulas in the template's own spelling.
        let is_searched = blanks.iter().any(|blank| matches!(blank, Blank::Part { .. }));
        let size = written.nodes().len();
        let expr = link.inside(if is_searched { written } else { link.respelled(written) });
        let mut form = Self {
            pieces: vec![],
            parts: vec![],
            constants: vec![],
            bounds: vec![],
            size,
            effort: template.effort,
            has_even_odds: template.has_even_odds,
        };
        let mut part_names = Vec::new();
        for node in expr.nodes() {
            let blank = match node {
                Node::Input(index) => index.checked_sub(data.inputs().names().len()),
                _ => None,
            };
            match (node, blank.map(|blank| &blanks[blank])) {
                (Node::Parameter(index), _) => {
                    let value = expr.parameters()[*index];
                    form.push_constant(
                        Unknown { name: None, start: Some(value), varies: false },
                        value..=value,
                    );
                }
                (_, Some(Blank::Constant(name))) => {
                    form.push_named(template, name, name.clone(), false)?
                }
                (_, Some(Blank::PerLevel { name, category })) if groups == Some(category) => {
                    form.push_named(template, name, name.clone(), true)?
                }
                (_, Some(Blank::PerLevel { name, category })) => {
                    form.push_per_level(template, name, category, data)?;
                }
                (_, Some(Blank::Part { name, inputs })) => {
                    form.push_call(&mut part_names, name, inputs)?;
                }
                (_, None) => form.pieces.push(Piece::Fixed(node.clone())),
            }
        }
        Ok(form)
    }

    fn push_constant(&mut self, unknown: Unknown, bounds: RangeInclusive<f64>) {
        let same = |own: &Unknown| {
            own.name.is_some() && own.name == unknown.name && own.varies == unknown.varies
        };
        let index = self.constants.iter().position(same).unwrap_or_else(|| {
            self.constants.push(unknown);
            self.bounds.push(bounds);
            self.constants.len() - 1
        });
        self.pieces.push(Piece::Fixed(Node::Parameter(index)));
    }

    fn push_named(
        &mut self,
        template: &Template,
        name: &str,
        shown: String,
        varies: bool,
    ) -> Result<(), SettingsError> {
        let start = template.starts.get(name).copied();
        let bounds = template.bounds.get(name).map_or(Job::UNBOUNDED, Bounds::range);
        if bounds.is_empty() {
            return Err(mistake(format!("the bounds of {name:?} are not in order")));
        }
        if let Some(start) = start.filter(|start| !start.is_finite() || !bounds.contains(start)) {
            return Err(mistake(format!("{name:?} starts from {start}, outside its bounds")));
        }
        self.push_constant(Unknown { name: Some(shown), start, varies }, bounds);
        Ok(())
    }

    /// A sum of a constant times each level's indicator.
    fn push_per_level(
        &mut self,
        template: &Template,
        name: &str,
        category: &str,
        data: &Dataset,
    ) -> Result<(), SettingsError> {
        let apply = |primitive: Binary| Piece::Fixed(Node::Apply(primitive.into()));
        let levels: Vec<(usize, &str)> = data.schema().levels(category).collect();
        if levels.is_empty() {
            return Err(mistake(format!("{category:?} has not been given as a category")));
        }
        let has_rows = data.levels_with_rows(category);
        for (place, (input, label)) in levels.into_iter().enumerate() {
            if !has_rows[place] {
                return Err(mistake(format!(
                    "no row is left to fit {name}[{label}] to: those of that label are held out, or have no weight"
                )));
            }
            self.push_named(template, name, format!("{name}[{label}]"), false)?;
            self.pieces.extend([Piece::Fixed(Node::Input(input)), apply(Binary::Mul)]);
            self.pieces.extend((place > 0).then(|| apply(Binary::Add)));
        }
        Ok(())
    }

    fn push_call<'a>(
        &mut self,
        names: &mut Vec<&'a str>,
        name: &'a str,
        inputs: &[usize],
    ) -> Result<(), SettingsError> {
        let part = names.iter().position(|own| *own == name).unwrap_or_else(|| {
            names.push(name);
            self.parts.push(inputs.to_vec());
            names.len() - 1
        });
        if self.parts[part].len() != inputs.len() {
            return Err(mistake(format!("{name:?} is called with different numbers of inputs")));
        }
        self.size -= 1;
        self.pieces.push(Piece::Call { part, inputs: inputs.to_vec() });
        Ok(())
    }

    /// Every input that a candidate can use.
    pub(crate) fn inputs(&self) -> Vec<usize> {
        let of = |piece: &Piece| match piece {
            Piece::Fixed(Node::Input(input)) => vec![*input],
            Piece::Fixed(_) => Vec::new(),
            Piece::Call { inputs, .. } => inputs.clone(),
        };
        self.pieces.iter().flat_map(of).collect()
    }

    /// The operators outside the parts.
    pub(crate) fn operators(&self) -> impl Iterator<Item = &Op> {
        self.pieces.iter().filter_map(|piece| match piece {
            Piece::Fixed(Node::Apply(op)) => Some(op),
            _ => None,
        })
    }

    /// The candidate. Each part must use only its own inputs.
    pub(crate) fn fill(&self, filling: &Filling) -> Expr {
        let (mut table, mut firsts, mut nodes) = (filling.constants.clone(), vec![], vec![]);
        for part in &filling.parts {
            firsts.push(table.len());
            table.extend(part.parameters());
        }
        for piece in &self.pieces {
            match piece {
                Piece::Fixed(node) => nodes.push(node.clone()),
                Piece::Call { part, inputs } => {
                    nodes.extend(filling.parts[*part].nodes().iter().map(|node| match node {
                        Node::Parameter(index) => Node::Parameter(firsts[*part] + index),
                        Node::Input(input) => {
                            let place = self.parts[*part].iter().position(|own| own == input);
                            Node::Input(place.map_or(*input, |place| inputs[place]))
                        }
                        other => other.clone(),
                    }));
                }
            }
        }
        Expr::from_table(nodes, table)
    }

    /// The constants and parts of an expression that has this form, each as at its first place.
    pub(crate) fn split(&self, expr: &Expr) -> Option<Filling> {
        let (constants, sites) = self.matched(expr)?;
        let part = |(site, own): (usize, &Vec<usize>)| {
            Some(expr.subtree(site)).filter(|part| part.inputs().iter().all(|i| own.contains(i)))
        };
        let parts = sites.into_iter().zip(&self.parts).map(part).collect::<Option<_>>()?;
        Some(Filling { constants, parts })
    }

    /// The site of each part's first call.
    pub(crate) fn sites(&self, expr: &Expr) -> Option<Vec<usize>> {
        self.matched(expr).map(|(_, sites)| sites)
    }

    fn matched(&self, expr: &Expr) -> Option<(Vec<f64>, Vec<usize>)> {
        let (mut constants, mut sites) =
            (vec![0.0; self.constants.len()], vec![0; self.parts.len()]);
        let mut at = expr.nodes().len();
        for piece in self.pieces.iter().rev() {
            at = at.checked_sub(1)?;
            match (piece, &expr.nodes()[at]) {
                (Piece::Call { part, .. }, _) => (sites[*part], at) = (at, *expr.span(at).start()),
                (Piece::Fixed(Node::Parameter(own)), Node::Parameter(index)) => {
                    constants[*own] = expr.parameters()[*index];
                }
                (Piece::Fixed(own), node) if own == node => {}
                _ => return None,
            }
        }
        Some((constants, sites))
    }
}
