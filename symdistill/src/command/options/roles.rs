//! Which column of a table is what.

use std::collections::{BTreeSet, HashSet};
use std::path::Path;

use symcore::series::{Lag, lags};
use symcore::{DataError, Dataset, Template, Unit};

use super::Set;
use super::lags::{LagOptions, Steps};
use super::rows::{HoldOut, UsableRows, located};
use super::table::TableOptions;
use crate::command::console::Console;
use crate::command::failure::Failure;
use crate::table::{Selection, Sheet, TableError};

#[derive(clap::Args)]
#[command(next_help_heading = "Columns")]
pub struct Roles {
    /// The columns to predict; each gets a front of its own
    #[arg(long, required = true, value_name = "NAMES", allow_hyphen_values = true)]
    target: Vec<String>,
    /// The columns to predict from [default: all the other columns of numbers]
    #[arg(long, value_name = "NAMES")]
    inputs: Vec<String>,
    /// Columns to leave out
    #[arg(long, value_name = "NAMES")]
    ignore: Vec<String>,
    /// A column of row weights
    #[arg(long, value_name = "NAME", conflicts_with = "sigma")]
    weights: Option<String>,
    /// The standard deviation of each row's target, or with INPUT= of that input: a column of error bars, or one number for all
    #[arg(long, value_name = "[INPUT=]NAME|X", allow_negative_numbers = true)]
    sigma: Vec<String>,
    /// The targets are a model's predictions, so their errors are smooth rather than random
    #[arg(long)]
    smooth_errors: bool,
    /// One more input, such as 'r = sqrt(dx^2 + dy^2)'
    #[arg(long, value_name = "NAME=FORMULA")]
    derive: Vec<String>,
    /// A column of labels, each of which becomes an input that is 1 or 0
    #[arg(long, value_name = "NAME")]
    category: Vec<String>,
    /// Take the target's numbers for the labels of classes, as words always are
    #[arg(long)]
    classes: bool,
    /// A column that labels experiments which share one law, but not all of its constants
    #[arg(long, value_name = "NAME")]
    by: Option<String>,
    #[command(flatten)]
    steps: LagOptions,
    #[command(flatten)]
    holding: HoldOut,
    /// The seed of all randomness [default: 0]
    #[arg(long, value_name = "N", help_heading = "Options")]
    pub seed: Option<u64>,
    #[command(flatten)]
    pub table: TableOptions,
}

/// The names of the columns, by role.
struct Cast {
    inputs: Vec<String>,
    /// Those of the inputs that are only there to derive others from.
    hidden: Vec<String>,
    /// Those that are numbers.
    targets: Vec<String>,
    /// The target, if it is one of labels.
    classes: Option<String>,
    categories: Vec<String>,
    /// The one of those whose labels are groups.
    by: Option<String>,
    /// The weights or error bars of the target.
    weighting: Option<Given>,
    /// Each input that has error bars, with them.
    input_bars: InputBars,
    /// Set if some inputs are lags.
    steps: Option<Steps>,
}

type InputBars = Vec<(String, Given)>;

/// Where the weights or error bars of the rows come from.
enum Given {
    Column(String),
    Number(f64),
}

impl Given {
    fn column(&self) -> Option<&String> {
        if let Self::Column(name) = self { Some(name) } else { None }
    }

    /// With the name that errors call them.
    fn values(&self, columns: &[(String, Vec<f64>)], rows: usize) -> (&str, Vec<f64>) {
        let find = |name| columns.iter().find(|(own, _)| own == name).map(|own| own.1.clone());
        match self {
            Self::Column(name) => (name, find(name).unwrap_or_default()),
            Self::Number(number) => ("--sigma", vec![*number; rows]),
        }
    }
}

impl Cast {
    /// The columns of weights and error bars, of which one may serve twice.
    fn weightings(&self) -> BTreeSet<&String> {
        let all = self.weighting.iter().chain(self.input_bars.iter().map(|(_, given)| given));
        all.filter_map(Given::column).collect()
    }
}

impl Roles {
    pub fn validates(&self) -> bool {
        self.holding.validate.is_some()
    }

    /// Under a template, only the columns that it names are read. With `is_0_2`, they are read as
    /// that release did.
    pub fn rows(
        &self,
        path: &Path,
        template: Option<&Template>,
        units: &[(String, Unit)],
        (seed, is_0_2): (u64, bool),
        console: &Console,
    ) -> Result<UsableRows, Failure> {
        let in_template = template.map(Template::categories).unwrap_or_default();
        let labels = self
            .category
            .iter()
            .chain(&self.by)
            .chain(&in_template)
            .chain(&self.holding.group)
            .chain(&self.steps.run);
        let names = self.target.iter().flat_map(|list| list.split(',').chain([list.as_str()]));
        let reader = self.table.reader().with_rules_of_0_2(is_0_2).expecting(names.map(str::trim));
        let reader = reader.labels(labels.chain(&self.target).map(|name| name.trim()));
        let mut sheet = console.read(&reader, path)?;
        console.notes(sheet.take_notes());

        let spelled = |name: &String| self.spelled(name, &sheet);
        let mut categories = Vec::from_iter(self.category.iter().chain(&self.by).map(spelled));
        for name in in_template {
            categories.extend((!categories.contains(&name)).then_some(name));
        }
        let groups = self.holding.group.as_ref().map(spelled);
        if let Some(name) = groups.as_ref().filter(|name| categories.contains(name)) {
            let reason = format!(
                "the formula uses the labels of {name:?}, so it has no value for one that is held out"
            );
            return Err(Failure::Invalid { option: "--group", reason });
        }
        // A temperature that is held out by its values is still an input.
        let only_labels = groups.clone().filter(|name| is_0_2 || !sheet.shows_numbers(name));
        let limits = match &self.listed(&self.target, &sheet)[..] {
            [target] if !self.classes && !is_0_2 => sheet.take_limits(target),
            _ => None,
        };
        let cast = self.cast(&mut sheet, template, (categories, only_labels), console)?;
        let labelled =
            Vec::from_iter(cast.categories.iter().chain(&cast.classes).chain(&groups).cloned());

        let numbers = cast.inputs.iter().chain(&cast.targets).chain(cast.weightings()).cloned();
        let Selection { numbers, labels, places } =
            sheet.select(numbers, &labelled).map_err(|error| match &error {
                TableError::NotANumber { column, .. } if cast.targets == [column.as_str()] => {
                    Failure::WordInTarget(error)
                }
                _ => error.into(),
            })?;
        console.notes(sheet.take_notes());

        let data = self
            .dataset(&cast, numbers, &labels, is_0_2)
            .map_err(|error| located(error, &places))?;
        let limits = limits.map(|all| Vec::from_iter(places.iter().map(|&row| all[row])));
        let data = limits.iter().try_fold(data, |data, limits| data.with_limits(limits))?;
        if let Some(count) = limits.map(|all| all.iter().flatten().count()) {
            console.note(format_args!(
                "{count} value(s) of the target are limits, and are fitted as such"
            ));
        }
        if data.has_latent_values() && self.validates() {
            return Err(DataError::Latent("held-out rows").into());
        }
        let sequence = cast.steps.as_ref().map(|steps| steps.sequence.clone());
        let mut data = sheet.remember_dates(data.set(sequence, Dataset::with_sequence));
        let of_dates = sheet.time_scales.iter().filter(|_| !units.is_empty());
        let of_dates = of_dates.filter_map(|(name, scale)| Some((name.clone(), scale.unit()?)));
        for (name, unit) in units.iter().cloned().chain(of_dates) {
            let name = self.spelled(&name, &sheet);
            let is_lag = |input: &&String| Lag::named(input).is_some_and(|own| own.column == name);
            for lag in cast.inputs.iter().filter(is_lag) {
                data = data.with_unit(lag, unit)?;
            }
            // A unit for a column that is not used does no harm.
            data = (data.clone().with_unit(&name, unit))
                .or_else(|_| sheet.position(&name).map(|_| data))?;
        }
        let groups = groups.and(labels.last());
        self.holding.split(
            UsableRows { data, held_out: None, places },
            (groups, cast.steps.as_ref()),
            seed,
        )
    }

    fn definitions(&self) -> impl Iterator<Item = (&str, &str)> {
        let sides = self.derive.iter().filter_map(|definition| definition.split_once('='));
        sides.map(|(name, formula)| (name.trim(), formula))
    }

    /// The name of a derived input as it is, and that of a column as the header has it.
    fn spelled(&self, name: &str, sheet: &Sheet) -> String {
        let name = name.trim();
        let is_derived = self.definitions().any(|(own, _)| own == name);
        if is_derived { name.to_owned() } else { sheet.spelled(name) }
    }

    /// The names in lists with commas between. A list that is itself a column's name is not split.
    fn listed(&self, lists: &[String], sheet: &Sheet) -> Vec<String> {
        let names = lists.iter().flat_map(|list| {
            let whole = self.spelled(list, sheet);
            let is_one_name = sheet.names().any(|name| name == whole);
            list.split(move |c| c == ',' && !is_one_name)
        });
        names.map(|name| self.spelled(name, sheet)).collect()
    }

    fn cast(
        &self,
        sheet: &mut Sheet,
        template: Option<&Template>,
        (categories, only_labels): (Vec<String>, Option<String>),
        console: &Console,
    ) -> Result<Cast, Failure> {
        let [targets, ignored] = [&self.target, &self.ignore].map(|own| self.listed(own, sheet));
        let derived: Vec<&str> = self.definitions().map(|(name, _)| name).collect();
        let mut header = Vec::from_iter(sheet.names().map(str::to_owned));
        let mut wanted = self.lags_in_formulas(template, &header);
        let has_lags = !wanted.is_empty() || self.steps.lags.is_some_and(|most| most > 0);
        let others =
            [&targets, &ignored, &categories].into_iter().flatten().chain(&self.holding.group);
        let time = has_lags.then(|| self.steps.time(sheet, others)).flatten();
        header.extend(wanted.iter().map(Lag::to_string));
        let known: Vec<&str> =
            header.iter().map(String::as_str).chain(derived.iter().copied()).collect();
        let mut inputs = match template {
            Some(template) => named_inputs(template, &known, console)?,
            None => self.listed(&self.inputs, sheet),
        };
        inputs.retain(|name| !derived.contains(&name.as_str()));

        let (weighting, input_bars) = self.weightings(sheet, &known, &targets)?;
        let all = weighting.iter().chain(input_bars.iter().map(|(_, given)| given));
        let weightings = BTreeSet::from_iter(all.filter_map(Given::column).cloned());
        let mut named = HashSet::new();
        for name in [&targets, &inputs, &ignored, &categories]
            .into_iter()
            .flatten()
            .map(String::as_str)
            .chain(weightings.iter().map(String::as_str))
        {
            if !wanted.iter().any(|lag| lag.to_string() == name) {
                sheet.position(name)?;
            }
            if !named.insert(name.to_owned()) {
                return Err(Failure::TwoRoles(name.to_owned()));
            }
        }
        if sheet.rows() == 0 {
            return Err(DataError::TooFewRows(0).into());
        }
        named.extend(
            only_labels
                .into_iter()
                .chain(self.steps.run.iter().map(|own| self.spelled(own, sheet))),
        );
        if self.inputs.is_empty() && template.is_none() {
            inputs = sheet.other_inputs(&named, &targets);
            console.notes(sheet.take_notes());
        }
        if let Some(most) = self.steps.lags {
            if template.is_some() {
                let reason = "a formula names its own lags, as in lag(y, 2)".to_owned();
                return Err(Failure::Invalid { option: "--lags", reason });
            }
            let numbers = targets
                .iter()
                .filter(|name| !self.classes && sheet.has_labels(name).is_ok_and(|own| !own));
            let offered = lags(
                numbers
                    .chain(&inputs)
                    .filter(|name| time.as_ref() != Some(name) && Lag::named(name).is_none()),
                most,
            )?;
            inputs.extend(Vec::from_iter(
                offered.iter().map(Lag::to_string).filter(|name| !inputs.contains(name)),
            ));
            wanted.extend(offered);
        }
        let order = (time.as_deref(), self.by.as_ref().or(self.holding.group.as_ref()));
        let wanted = Vec::from_iter(BTreeSet::from_iter(wanted));
        let steps = match has_lags {
            true => Some(self.steps.add(sheet, &wanted, order, console)?),
            false => self.steps.check_unused().map(|()| None)?,
        };
        let sources =
            self.definitions().filter_map(|(_, formula)| Template::new(formula).names(&known).ok());
        let mut hidden: Vec<String> = Vec::new();
        for name in
            sources.flat_map(|names| names.inputs).filter(|name| !derived.contains(&name.as_str()))
        {
            if targets.contains(&name) {
                let reason = format!(
                    "an input cannot use the target {name:?} of its own row, as diff({name}) does too"
                );
                return Err(Failure::Invalid { option: "--derive", reason });
            } else if !inputs.contains(&name) {
                inputs.push(name.clone());
                hidden.push(name);
            }
        }
        let (targets, classes) = match &targets[..] {
            [only] if self.classes || sheet.has_labels(only)? => (Vec::new(), Some(only.clone())),
            _ if self.classes => {
                return Err(Failure::Needs { option: "--classes", needed: "a single target" });
            }
            _ => (targets, None),
        };
        Ok(Cast {
            inputs,
            hidden,
            targets,
            classes,
            categories,
            by: self.by.as_ref().map(|name| self.spelled(name, sheet)),
            weighting,
            input_bars,
            steps,
        })
    }

    /// Those that the template and the derived inputs have, and the `header` lacks.
    fn lags_in_formulas(&self, template: Option<&Template>, header: &[String]) -> Vec<Lag> {
        let names =
            self.definitions().map(|(name, _)| name).chain(header.iter().map(String::as_str));
        let names = Vec::from_iter(names);
        let formulas =
            self.definitions().map(|(_, text)| Template::new(text)).chain(template.cloned());
        let lags = formulas.filter_map(|own| own.names(&names).ok()).flat_map(|own| own.lags);
        Vec::from_iter(BTreeSet::from_iter(lags))
    }

    /// Those of the target, and the error bars of each input that has any.
    fn weightings(
        &self,
        sheet: &Sheet,
        known: &[&str],
        targets: &[String],
    ) -> Result<(Option<Given>, InputBars), Failure> {
        let is_known = |text: &str| known.contains(&self.spelled(text, sheet).as_str());
        let given = |text: &str| match text.trim().parse() {
            Ok(number) if !is_known(text) => Given::Number(number),
            _ => Given::Column(self.spelled(text, sheet)),
        };
        let weights = self.weights.as_ref().map(|name| Given::Column(self.spelled(name, sheet)));
        let (mut of_target, mut of_inputs) = (Vec::from_iter(weights), Vec::new());
        for text in &self.sigma {
            match text.split_once('=').filter(|_| !is_known(text)) {
                Some((name, bars)) if targets == [self.spelled(name, sheet)] => {
                    of_target.push(given(bars))
                }
                Some((name, bars)) => of_inputs.push((self.spelled(name, sheet), given(bars))),
                None => of_target.push(given(text)),
            }
        }
        if of_target.len() > 1 || of_inputs.iter().any(|(name, _)| targets.contains(name)) {
            let reason = "the targets take one set of error bars, the same for all".to_owned();
            return Err(Failure::Invalid { option: "--sigma", reason });
        }
        Ok((of_target.pop(), of_inputs))
    }

    fn dataset(
        &self,
        cast: &Cast,
        mut numbers: Vec<(String, Vec<f64>)>,
        labels: &[Vec<String>],
        is_0_2: bool,
    ) -> Result<Dataset, DataError> {
        let weightings = numbers.split_off(cast.inputs.len() + cast.targets.len());
        let targets = numbers.split_off(cast.inputs.len());
        let mut data = match &cast.classes {
            Some(target) => Dataset::labelled(numbers, target, &labels[cast.categories.len()])?,
            None => Dataset::new(numbers, targets)?,
        };
        data = match cast.weighting.as_ref().map(|given| given.values(&weightings, data.rows())) {
            Some((name, weights)) if self.weights.is_some() => data.with_weights(name, weights)?,
            Some((name, sigma)) => data.with_error_bars(name, sigma)?,
            None => data,
        };
        for (input, given) in &cast.input_bars {
            let (_, sigma) = given.values(&weightings, data.rows());
            data = data.with_input_error_bars(input, sigma)?;
        }
        if self.smooth_errors {
            data = data.with_smooth_errors();
        }
        data = data.with_forms_apart(is_0_2);
        for (name, own) in cast.categories.iter().zip(labels) {
            let is_groups = cast.by.as_ref() == Some(name);
            data = if is_groups {
                data.with_groups(name, own)?
            } else {
                data.with_category(name, own)?
            };
        }
        data =
            self.derive.iter().try_fold(data, |data, definition| data.with_derived(definition))?;
        cast.hidden.iter().try_fold(data, |data, name| data.with_hidden(name))
    }
}

fn named_inputs(
    template: &Template,
    columns: &[&str],
    console: &Console,
) -> Result<Vec<String>, Failure> {
    let names = template.names(columns)?;
    if names.inputs.is_empty() && template.categories().is_empty() {
        return Err(Failure::NoColumnInFormula(
            columns.iter().map(|name| name.to_string()).collect(),
        ));
    }
    for constant in &names.constants {
        let unused = |column: &&&str| !names.inputs.iter().any(|input| input == **column);
        if let Some(column) =
            columns.iter().filter(unused).find(|own| own.eq_ignore_ascii_case(constant))
        {
            console.note(format_args!(
                "{constant:?} is taken for a constant, and not for the column {column:?}"
            ));
        }
    }
    Ok(names.inputs)
}
