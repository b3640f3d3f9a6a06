//! The options that say what the user already knows.

use std::ops::RangeInclusive;
use std::path::PathBuf;

use serde_json::Value;
use symcore::config::Bounds;
use symcore::error::SettingsError;
use symcore::{
    DataError, Dataset, Equation, Error, Grammar, Model, Prior, Search, Settings, Template, Unit,
};

use super::{Override, Set, assignment};
use crate::command::console::Console;
use crate::command::failure::Failure;

#[derive(clap::Args)]
#[command(next_help_heading = "Prior knowledge", group(clap::ArgGroup::new("form")))]
pub struct PriorOptions {
    /// Fit the constants of this formula, with no search: 'a*exp(-b*t) + c'
    ///
    /// A name that is a column is an input, and any other is a constant. A[site] has one value for
    /// each label in the column site. For one joint fit of several targets, give TARGET=FORMULA for each.
    #[arg(long, value_name = "FORMULA", group = "form", allow_hyphen_values = true)]
    formula: Vec<String>,
    /// Search only for the parts of this formula: 'f(x1, x2)*exp(-g(t))'
    #[arg(long, value_name = "FORMULA", group = "form", allow_hyphen_values = true)]
    template: Option<String>,
    /// The starting value of a constant, such as b=0.1 [default: many are tried]
    #[arg(long, value_name = "NAME=X", value_parser = assignment::<f64>)]
    start: Vec<(String, f64)>,
    /// The bounds of a constant, such as b=0,1 or b=0,inf
    #[arg(long, value_name = "NAME=LOW,HIGH", value_parser = bounds)]
    bound: Vec<(String, RangeInclusive<f64>)>,
    /// Start the search from this formula too; it may have named constants
    #[arg(long, value_name = "FORMULA", conflicts_with = "form", allow_hyphen_values = true)]
    guess: Vec<String>,
    /// Start the search from the fronts of a saved model too
    #[arg(long, value_name = "MODEL", conflicts_with = "form")]
    guesses_from: Option<PathBuf>,
    /// An input that every formula must use
    #[arg(long, value_name = "NAME")]
    require: Vec<String>,
    /// The SI unit of a column, such as v=m/s; every input and target then needs one
    #[arg(long, value_name = "NAME=UNIT", value_parser = unit)]
    pub unit: Vec<(String, Unit)>,
    /// Allow only constants that are pure numbers
    #[arg(long, requires = "unit")]
    dimensionless_constants: bool,
    /// Return only formulas that stay finite this share of each input's range beyond its ends
    #[arg(long, value_name = "SHARE")]
    margin: Option<f64>,
    /// Return only formulas that never fall as this input rises
    #[arg(long, value_name = "NAME")]
    increasing: Vec<String>,
    /// Return only formulas that never rise as this input rises
    #[arg(long, value_name = "NAME")]
    decreasing: Vec<String>,
    /// Return only formulas whose values stay in this range, such as 0,1 or 0,inf
    #[arg(long, value_name = "LOW,HIGH", value_parser = range, allow_hyphen_values = true)]
    range: Option<RangeInclusive<f64>>,
}

pub fn unit(text: &str) -> Result<(String, Unit), String> {
    let (name, unit) = assignment::<String>(text)?;
    Ok((name, unit.parse().map_err(|error: DataError| error.to_string())?))
}

pub fn bounds(text: &str) -> Result<(String, RangeInclusive<f64>), String> {
    let (name, ends) = assignment::<String>(text)?;
    Ok((name, range(&ends)?))
}

fn range(ends: &str) -> Result<RangeInclusive<f64>, &'static str> {
    let end = |text: &str| text.trim().parse::<f64>().ok();
    let range = ends.split_once(',').and_then(|(low, high)| Some(end(low)?..=end(high)?));
    range.ok_or("expected two numbers with a comma between")
}

impl PriorOptions {
    pub fn apply(&self, prior: &mut Prior) -> Result<(), Failure> {
        if self.formula.len() > 1 && self.formula.iter().any(|own| !own.contains('=')) {
            return Err(Failure::Needs {
                option: "each of several --formula",
                needed: "TARGET= before it",
            });
        }
        let formulas = (!self.formula.is_empty()).then(|| self.formula.join("; "));
        prior.template.take_from(
            &formulas.as_ref().or(self.template.as_ref()).map(|text| Template::new(text)),
        );
        if prior.template.is_none() && self.start.len() + self.bound.len() > 0 {
            let (option, needed) = ("--start or --bound", "--formula or --template");
            return Err(Failure::Needs { option, needed });
        }
        prior.template = prior.template.take().map(|template| {
            template
                .set(&self.start, |own, (name, value)| own.start(name, *value))
                .set(&self.bound, |own, (name, range)| own.bounds(name, range.clone()))
        });
        let lists = [
            (&self.require, &mut prior.require),
            (&self.increasing, &mut prior.increasing),
            (&self.decreasing, &mut prior.decreasing),
        ];
        for (given, inputs) in lists.into_iter().filter(|(given, _)| !given.is_empty()) {
            *inputs = given.iter().map(|input| input.trim().to_owned()).collect();
        }
        prior.range.take_from(&self.range.clone().map(Bounds::from));
        prior.dimensionless_constants |= self.dimensionless_constants;
        prior.margin.take_from(&self.margin);
        Ok(())
    }

    /// Which names of the formula were taken for what, for people and for programs.
    pub fn reading(
        &self,
        template: Option<&Template>,
        data: &Dataset,
    ) -> Result<Option<(String, Value)>, Failure> {
        let Some(template) = template else { return Ok(None) };
        let names = template.names(data.inputs().names())?;
        if let Some(part) = names.parts.first().filter(|_| !self.formula.is_empty()) {
            return Err(Failure::PartInFormula(part.clone()));
        }
        let lists = [
            ("Inputs", names.inputs),
            ("Categories", template.categories()),
            ("Constants", names.constants),
            ("Parts", names.parts),
        ];
        let object = lists.iter().map(|(kind, list)| (kind.to_lowercase(), list.clone())).collect();
        let lists = lists.iter().filter(|(_, list)| !list.is_empty());
        Ok(Some((
            Vec::from_iter(lists.map(|(kind, list)| format!("{kind}: {}.", list.join(", "))))
                .join(" "),
            object,
        )))
    }

    /// Any guesses that are given take the place of those of the settings.
    pub fn with_guesses(
        &self,
        search: Search,
        data: &Dataset,
        console: &Console,
    ) -> Result<Search, Failure> {
        if self.guess.is_empty() && self.guesses_from.is_none() {
            return Ok(search);
        }
        // It fits the named constants of a guess.
        let (settings, mut fitter) = (search.settings(), Settings::default());
        (fitter.loss, fitter.seed, fitter.threads) =
            (settings.loss.clone(), settings.seed, settings.threads);
        let (fitter, grammar) =
            (Search::from_settings(fitter)?, Grammar::from_settings(&settings.grammar)?);
        let mut guesses: Vec<Equation> = Vec::new();
        for text in &self.guess {
            let template = Template::new(text);
            if let Some(part) = template.names(data.inputs().names())?.parts.pop() {
                return Err(Failure::PartInFormula(part));
            }
            match fitter.clone().template(template).run(data) {
                Err(Error::Settings(SettingsError::Template(reason))) => {
                    console.note(format_args!("the guess {text:?} is left out: {reason}"))
                }
                // The search itself reports what is wrong with the rows.
                Err(Error::Data(DataError::Value { requirement, .. })) => {
                    console.note(format_args!("the guess {text:?} is left out: {requirement}"))
                }
                fitted => guesses.extend(fitted?.model.equations().cloned()),
            }
        }
        if let Some(path) = &self.guesses_from {
            let model = Model::load(path)?;
            let mut needed = model.equations().flat_map(Equation::columns);
            if let Some(name) = needed.find(|name| data.inputs().column(name).is_err()) {
                return Err(Failure::GuessNeeds(name.to_owned()));
            }
            guesses.extend(model.equations().cloned());
        }
        let link = fitter.loss_function().link();
        let breaks =
            |guess: &&Equation| grammar.complexity(&link.inside(guess.expr().clone())).is_none();
        if let Some(guess) = guesses.iter().find(breaks) {
            let (count, guess) = (guesses.iter().filter(breaks).count(), guess.rounded(5));
            console.note(format_args!(
                "{count} guess(es) break the operators or limits as they stand, first {guess}"
            ));
        }
        Ok(search.guesses(guesses))
    }
}
