//! Turns a scored formula into what the user sees: an equation, its loss on all rows, its constants.

use crate::cancel::Cancel;
use crate::cpu;
use crate::equation::Equation;
use crate::expr::{Expr, Node};
use crate::front::{Constant, Covariance, Member, Wander};
use crate::numbers::half_width;
use crate::search::problem::Problem;
use crate::search::refine::{Estimates, Refiner, estimated};
use crate::search::score::{Family, Rows, Scored, Scorer};
use crate::statistics::unexplained;

const LEVEL: f64 = 0.95;

/// How the errors of a member's constants are found.
#[derive(Clone, Copy)]
pub(super) struct Inference {
    /// They are known as well as from this share of the rows.
    pub informative: f64,
    /// Whether their intervals are worth a profile.
    pub is_profiled: bool,
}

impl Inference {
    pub(super) const PLAIN: Self = Self { informative: 1.0, is_profiled: false };
}

/// It was scored on these `rows`. The `fixed` parameters were never fitted.
pub(super) fn member(
    scorer: &Scorer,
    (scored, rows): (&Scored, &Rows),
    fixed: &[usize],
    Inference { informative, is_profiled }: Inference,
) -> Member {
    let problem = &scorer.problem;
    let (expr, complexity, loss) = unshifted(scorer, scored);
    let check = scorer.check.with_growth(scored.growth);
    // The rows of the check stand in for all, unless the errors of all are correlated.
    let rows = match rows.correlated {
        Some(_) => rows.clone(),
        None => (!scored.exact).then(|| check.weighed(&expr)).flatten().unwrap_or(check),
    };
    let mut estimates = estimated(scorer, &rows, &expr, fixed).of_share(informative);
    if is_profiled && rows.sample.rows() == scorer.all.sample.rows() {
        let alone = Family { formulas: vec![expr.clone()], own: Vec::new() };
        let refiner = Refiner { scorer, rows: &rows, max_steps: 0, cancel: &Cancel::new() };
        refiner.profile(&alone, std::slice::from_mut(&mut estimates));
    }
    let is_bounded =
        scorer.lawlessness(&scorer.check.evidence, loss) > 0.0 && rows.correlated.is_none();
    if let Some(free) = is_bounded.then(|| scorer.check.weighed_freely(&expr)).flatten() {
        estimates.noise = estimated(scorer, &free, &expr, fixed).noise;
    }
    let constants = listed(problem, &expr, &estimates, fixed);

    let shown = |expr: Expr| {
        let plain = if problem.form.is_some() { expr.with_plain_signs() } else { expr };
        problem.loss().link().around(plain)
    };
    // Showing may repeat a parameter or turn its sign, which is traced by numbering them.
    let mut numbered = expr.clone();
    (1..).zip(numbered.parameters_mut()).for_each(|(number, value)| {
        *value = f64::from(if *value < 0.0 { -number } else { number })
    });
    let equation =
        Equation::new(problem.target, shown(expr.clone()), problem.data.schema().clone());
    let row = |number: &f64| {
        let index = number.abs() as usize - 1;
        let is_turned = (*number < 0.0) != (expr.parameters()[index] < 0.0);
        estimates.root[index].iter().map(|entry| if is_turned { -entry } else { *entry }).collect()
    };
    let root: Vec<Vec<f64>> = shown(numbered).parameters().iter().map(row).collect();
    let is_usable =
        estimates.noise.is_some() && root.iter().flatten().all(|entry| entry.is_finite());
    Member {
        effective_loss: scored.effective_loss.unwrap_or(loss),
        relative_error: relative_error(equation.expr(), &rows),
        form: form(problem, &expr, &constants),
        constants: constants.into_iter().flatten().collect(),
        noise: estimates.noise.filter(|noise| noise.deviation(1.0).is_finite()),
        covariance: is_usable.then_some(Covariance {
            state_noise: None,
            wander: wander(problem, equation.expr(), &root, &rows),
            root,
            degrees: estimates.degrees,
            noise_by_level: Vec::new(),
        }),
        ..Member::new(equation, complexity, loss, scored.length)
    }
}

/// For an equation whose covariance has this root, if its errors on these rows may wander.
pub(super) fn wander(
    problem: &Problem,
    equation: &Expr,
    root: &[Vec<f64>],
    rows: &Rows,
) -> Option<Wander> {
    let (time, rate) = rows.correlated.as_ref()?.diffusion?;
    let doubts =
        cpu::with_standard_errors(equation, root, &problem.check.inputs, problem.check.rows());
    let doubt = doubts.into_iter().map(|(_, doubt)| doubt).fold(f64::MIN_POSITIVE, f64::max);
    let time = problem.data.inputs().names()[time].clone();
    (rate.is_finite() && doubt.is_finite()).then_some(Wander { time, rate, doubt })
}

/// Of the predictions of an equation, on those of the `rows` that are not stray.
pub(super) fn relative_error(equation: &Expr, Rows { sample, .. }: &Rows) -> Option<f64> {
    let values = cpu::evaluate(equation, &sample.inputs, sample.rows());
    let kept = (0..sample.rows()).filter(|&row| sample.weights()[row] > 0.0);
    let (found, actual): (Vec<f64>, Vec<f64>) =
        kept.map(|row| (values[row], sample.target()[row])).unzip();
    Some(unexplained(&found, &actual).sqrt()).filter(|own| own.is_finite())
}

/// The formula in the user's inputs, with its complexity and its loss on all rows.
fn unshifted(scorer: &Scorer, scored: &Scored) -> (Expr, usize, f64) {
    let (problem, evidence) = (&scorer.problem, &scorer.all.evidence);
    let (expr, loss) =
        (problem.shifts.written_out(&scored.expr), scorer.loss(&scored.expr, &scorer.all));
    // A shift may merge with another constant, unless that loses too many digits.
    if *expr != scored.expr
        && let Some(merged) = problem.algebra().shortest(&expr, 2)
        && let Some(size) = problem.complexity(&merged).filter(|size| *size < scored.complexity)
        && let merged_loss = scorer.loss(&merged, &scorer.all)
        && (evidence.excess(merged_loss) / evidence.excess(loss) - 1.0).abs() <= 1e-6
        && problem.meets_constraints(&merged)
    {
        return (merged, size, merged_loss);
    }
    // The last fit may have turned a sign.
    let plain = problem.form.is_none().then(|| expr.with_plain_signs());
    let plain = plain.filter(|own| problem.complexity(own) == Some(scored.complexity));
    (plain.unwrap_or(expr.into_owned()), scored.complexity, loss)
}

/// For each parameter, the constant that it is listed as. A number that the user wrote is none.
pub(super) fn listed(
    problem: &Problem,
    expr: &Expr,
    estimates: &Estimates,
    fixed: &[usize],
) -> Vec<Option<Constant>> {
    let (units, width) = (problem.constraints.units(expr), half_width(LEVEL, estimates.degrees));
    let named = problem.form.as_ref().map_or(&[][..], |form| &form.constants);
    let names = problem.data.inputs().names().iter().chain(named.iter().flat_map(|own| &own.name));
    let mut symbols = (1..)
        .map(|number| format!("c{number}"))
        .filter(|own| !names.clone().any(|name| name == own));
    let constant = |(index, &value): (usize, &f64)| {
        let name = match named.get(index) {
            _ if fixed.contains(&index) => return None,
            Some(unknown) => Some(unknown.name.clone()?),
            None => None,
        };
        let bounds = problem.bounds_of(index);
        let error =
            if bounds.start() == bounds.end() { Some(0.0) } else { estimates.errors[index] };
        let ends = |error: f64| {
            [-width, width].map(|side| (value + side * error).clamp(*bounds.start(), *bounds.end()))
        };
        Some(Constant {
            symbol: name.is_none().then(|| symbols.next()).flatten(),
            name,
            group: None,
            value,
            error,
            interval: estimates.intervals[index]
                .or(error.map(ends))
                .filter(|ends| ends.iter().all(|end| end.is_finite())),
            unit: units.as_ref().map(|units| units[index].to_string()),
        })
    };
    expr.parameters().iter().enumerate().map(constant).collect()
}

/// The formula with each constant called as it is listed.
pub(super) fn form(
    problem: &Problem,
    expr: &Expr,
    constants: &[Option<Constant>],
) -> Option<String> {
    let mut names = problem.data.inputs().names().to_vec();
    let named = expr.with_leaves(|leaf| {
        let Node::Parameter(index) = leaf else { return None };
        let Constant { name, symbol, .. } = constants[*index].as_ref()?;
        names.push(name.as_ref().or(symbol.as_ref())?.clone());
        Some(Expr::input(names.len() - 1))
    });
    (named != *expr).then(|| problem.loss().link().around(named).text(&names))
}
