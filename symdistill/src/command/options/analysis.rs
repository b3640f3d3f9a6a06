//! The options that ask more of a fit than its constants.

use symcore::{Dataset, Front, Model, Search, Template};

use super::assignment;
use crate::command::failure::Failure;
use crate::report::analysis::Analysis;

/// The rival that stands for the chosen equation.
const PICK: &str = "pick";

#[derive(clap::Args)]
#[command(next_help_heading = "Analysis")]
pub struct AnalysisOptions {
    /// Compare this formula with the others: NAME=FORMULA, the name of a standard curve, or pick
    #[arg(long, value_name = "[NAME=]FORMULA", value_parser = rival)]
    rival: Vec<(String, Template)>,
    /// A formula over the constants, to be given with its interval, such as 'half_life=log(2)/k'
    #[arg(long, value_name = "NAME=FORMULA", value_parser = assignment::<String>)]
    quantity: Vec<(String, String)>,
}

fn rival(text: &str) -> Result<(String, Template), String> {
    let (name, formula) = text.split_once('=').unwrap_or((text, text));
    Ok((name.trim().to_owned(), Template::new(formula.trim())))
}

impl AnalysisOptions {
    fn formulas(&self) -> impl Iterator<Item = &Template> {
        self.rival.iter().map(|(_, template)| template).filter(|template| template.text() != PICK)
    }

    /// A formula that names every column to be read, unless all are.
    pub fn naming_the_columns(&self, given: Option<&Template>) -> Option<Template> {
        let given = given.filter(|template| !template.is_curve())?;
        let others = self.formulas().filter(|template| !template.is_curve());
        let others = String::from_iter(others.map(|template| format!(" + ({})", template.text())));
        Some(Template::new(&(given.text().to_owned() + &others)))
    }

    /// Catches before the search what would otherwise show only after it.
    pub fn check(&self, data: &Dataset) -> Result<(), Failure> {
        let invalid = |option, reason: String| Err(Failure::Invalid { option, reason });
        if !self.rival.is_empty() && (data.has_latent_values() || data.classes().is_some()) {
            return invalid(
                "--rival",
                "it needs a target of numbers, without limits or error bars on inputs".into(),
            );
        }
        for template in self.formulas() {
            let names = template.written_out(data)?.names(data.inputs().names())?;
            if let Some(part) = names.parts.first() {
                return invalid("--rival", format!("{part:?} is not an operator"));
            } else if names.inputs.is_empty()
                && names.constants == [template.text()]
                && template.text().len() > 2
            {
                let curves =
                    Vec::from_iter(symcore::registry::curves().into_iter().map(|curve| curve.0));
                return invalid(
                    "--rival",
                    format!(
                        "{:?} is not among the standard curves: {}",
                        template.text(),
                        curves.join(", ")
                    ),
                );
            }
        }
        for (name, formula) in &self.quantity {
            if let Err(error) = Template::new(formula).names(&[] as &[&str]) {
                return invalid("--quantity", format!("{name}: {error}"));
            }
        }
        Ok(())
    }

    /// Fills in one for each front, as far as it gets.
    pub fn run(
        &self,
        search: &Search,
        data: &Dataset,
        model: &Model,
        all: &mut [Analysis],
    ) -> Result<(), Failure> {
        let is_given = search.settings().prior.template.is_some();
        let mut unknown = vec![None; self.quantity.len()];
        for (front, analysis) in model.fronts().iter().zip(&mut *all) {
            let is_wanted = !is_given && !search.is_cancelled();
            analysis.standard = is_wanted.then(|| search.standard_curve(data, front)).flatten();
            if is_given && model.fronts().len() == 1 && front.members().len() == 1 {
                analysis.other_minima = search.other_minima(data, front.chosen());
            }
            for ((name, formula), unknown) in self.quantity.iter().zip(&mut unknown) {
                let shown = analysis.shown(front).quantity(name, formula);
                match shown
                    .or_else(|error| front.chosen().quantity(name, formula).map_err(|_| error))
                {
                    Ok(quantity) => analysis.quantities.push(quantity),
                    Err(error) => *unknown = Some(error),
                }
            }
            if !self.rival.is_empty() {
                analysis.rivals =
                    search.compare(data, front.target(), self.rivals(front, is_given))?;
            }
        }
        // Of several targets, one is enough to have a quantity's constants.
        let is_found =
            |name: &String| all.iter().flat_map(|own| &own.quantities).any(|own| own.name == *name);
        let mut failed = self.quantity.iter().zip(unknown).filter(|((name, _), _)| !is_found(name));
        failed.find_map(|(_, error)| error).map_or(Ok(()), |error| Err(error.into()))
    }

    /// A given formula is always among them.
    fn rivals(&self, front: &Front, is_given: bool) -> Vec<(String, Template)> {
        let is_pick = |template: &Template| template.text() == PICK;
        let is_unlisted = is_given && !self.rival.iter().any(|(_, template)| is_pick(template));
        let given = is_unlisted.then(|| ("formula".to_owned(), front.chosen().template()));
        let others = self.rival.iter().map(|(name, template)| {
            (
                name.clone(),
                if is_pick(template) { front.chosen().template() } else { template.clone() },
            )
        });
        given.into_iter().chain(others).collect()
    }
}
