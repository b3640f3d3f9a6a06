//! Turns a family into what the user sees: one equation for all groups, and a table of constants.

use super::member::{Inference, form, listed, relative_error, wander};
use crate::cancel::Cancel;
use crate::equation::Equation;
use crate::expr::{Expr, Node};
use crate::front::{Constant, Covariance, Member};
use crate::search::problem::{Group, Grouping, Problem};
use crate::search::refine::{Descent, Estimates, Refiner, estimated_by_group};
use crate::search::score::{Family, Rows, Scored};

/// The nats to which the last fit is taken.
const FINAL: f64 = 1e-6;

/// The member, fitted to every group, with its score and the rows weighed for it.
pub(super) fn family_member(
    refiner: Refiner,
    family: &Family,
    Inference { informative, is_profiled }: Inference,
) -> Option<(Member, Scored, Rows)> {
    let (scorer, problem, never) = (refiner.scorer, refiner.problem(), &Cancel::new());
    let grouping = problem.grouping.as_ref()?;
    // Without this fit, the groups that the search did not see would have no constants at all.
    let refiner = Refiner { rows: &scorer.all, cancel: never, ..refiner };
    let start = refiner.with_restarts(extended(family, &scorer.check.groups, &scorer.all.groups));
    let (family, rows) = refiner.family_with_noise(start, FINAL)?;
    let Descent { family, has_converged, .. } = refiner.on(&rows).together(family, FINAL);
    let scored = scorer.whole_family(family.clone(), &rows)?;

    let loss = family.loss(&scorer.all.groups, problem.loss());
    let family = unshifted(problem, family);
    let mut order = Vec::from_iter(0..rows.groups.len());
    order.sort_by_key(|&place| rows.groups[place].level);
    let table = Table { problem, grouping, family: &family, order };
    let whole = table.whole();
    let estimates = estimated_by_group(scorer, &rows, &family, &whole);
    let mut estimates = Vec::from_iter(estimates.into_iter().map(|own| own.of_share(informative)));
    if is_profiled {
        refiner.on(&rows).profile(&family, &mut estimates);
        let shared = estimates[0].intervals.clone();
        for index in (0..shared.len()).filter(|index| !family.own.contains(index)) {
            estimates.iter_mut().for_each(|group| group.intervals[index] = shared[index]);
        }
    }
    let (constants, form) = table.constants(&estimates);

    let Estimates { degrees, noise, .. } = estimates[0];
    let root = table.root(&estimates);
    let is_usable = noise.is_some() && root.iter().flatten().all(|entry| entry.is_finite());
    let sizes =
        rows.learned.iter().flat_map(|learned| &learned.sizes).flat_map(|own| &own.of_groups);
    let noise_by_level = rows
        .groups
        .iter()
        .zip(sizes)
        .map(|(group, variance)| (grouping.levels[group.level].0, variance.sqrt()));
    let wander = wander(problem, &whole, &root, &rows);
    let covariance = Covariance {
        root,
        degrees,
        noise_by_level: noise_by_level.collect(),
        wander,
        state_noise: None,
    };
    let equation = Equation::new(
        problem.target,
        problem.loss().link().around(whole),
        problem.data.schema().clone(),
    );
    let member = Member {
        effective_loss: scored.effective_loss.unwrap_or(loss),
        relative_error: relative_error(equation.expr(), &rows),
        form,
        constants,
        noise: noise.filter(|noise| noise.deviation(1.0).is_finite()),
        covariance: is_usable.then_some(covariance),
        has_converged: has_converged || problem.has_room(),
        ..Member::new(equation, scored.complexity, loss, scored.length)
    };
    Some((member, scored, rows))
}

/// The family of the `known` groups, with a formula to start from for each of `all`.
fn extended(family: &Family, known: &[Group], all: &[Group]) -> Family {
    let formula = |group: &Group| {
        let place = known.iter().position(|own| own.level == group.level);
        family.formulas[place.unwrap_or(0)].clone()
    };
    Family { formulas: all.iter().map(formula).collect(), own: family.own.clone() }
}

/// In the user's inputs. A shift may bring a constant with it, which moves the later ones.
fn unshifted(problem: &Problem, family: Family) -> Family {
    let formulas = Vec::from_iter(
        family.formulas.iter().map(|own| problem.shifts.written_out(own).into_owned()),
    );
    let values = formulas[0].parameters();
    let places =
        Vec::from_iter((0..values.len()).filter(|&place| !problem.shifts.is_origin(values[place])));
    let own = family.own.iter().filter_map(|&own| places.get(own).copied()).collect();
    Family { formulas, own }
}

/// A family on all rows, and the order of its groups by label.
struct Table<'a> {
    problem: &'a Problem<'a>,
    grouping: &'a Grouping,
    family: &'a Family,
    order: Vec<usize>,
}

impl Table<'_> {
    /// Each constant that varies is a sum of its values, times their groups' indicators.
    fn whole(&self) -> Expr {
        self.family.first().with_leaves(|leaf| match leaf {
            Node::Parameter(index) if self.family.own.contains(index) => {
                let values = self
                    .order
                    .iter()
                    .map(|&place| self.family.formulas[place].parameters()[*index]);
                let terms = values
                    .zip(&self.grouping.levels)
                    .map(|(value, (input, _))| Expr::parameter(value) * Expr::input(*input));
                terms.reduce(|sum, term| sum + term)
            }
            _ => None,
        })
    }

    /// A row for each parameter of the [whole](Self::whole). No prediction uses the constants of
    /// two groups, so all groups can use the same columns for what is their own.
    fn root(&self, estimates: &[Estimates]) -> Vec<Vec<f64>> {
        let rows = |node: &Node| match *node {
            Node::Parameter(index) if self.family.own.contains(&index) => {
                self.order.iter().map(|&place| estimates[place].root[index].clone()).collect()
            }
            Node::Parameter(index) => vec![estimates[0].root[index].clone()],
            _ => Vec::new(),
        };
        self.family.first().nodes().iter().flat_map(rows).collect()
    }

    /// The constants, with one that varies listed for each label, and the formula in their names.
    fn constants(&self, estimates: &[Estimates]) -> (Vec<Constant>, Option<String>) {
        let of_group = |&place: &usize| {
            listed(self.problem, &self.family.formulas[place], &estimates[place], &[])
        };
        let by_label = Vec::from_iter(self.order.iter().map(of_group));
        let (mut constants, mut in_form) = (Vec::new(), by_label[0].clone());
        let category = Expr::input(0).text(&[&self.grouping.category]);
        for (index, named) in in_form.iter_mut().enumerate() {
            let Some(named) = named else { continue };
            if !self.family.own.contains(&index) {
                constants.push(named.clone());
                continue;
            }
            let symbol = named.name.take().or(named.symbol.take()).unwrap_or_default();
            let each =
                by_label.iter().filter_map(|own| own[index].clone()).zip(&self.grouping.levels);
            constants.extend(each.map(|(constant, (_, label))| Constant {
                name: Some(format!("{symbol}[{label}]")),
                symbol: Some(symbol.clone()),
                group: Some(label.clone()),
                ..constant
            }));
            named.name = Some(symbol + "[]");
        }
        // The brackets are the notation of templates, and no part of a name to be quoted.
        let unquoted = |text: String, name: &String| match name.strip_suffix("[]") {
            Some(symbol) => text.replace(&format!("`{name}`"), &format!("{symbol}[{category}]")),
            None => text,
        };
        let names = in_form.iter().flatten().flat_map(|own| &own.name);
        (
            constants,
            form(self.problem, self.family.first(), &in_form)
                .map(|text| names.fold(text, unquoted)),
        )
    }
}
