//! The settings for reading a table, and the ways in.

use std::collections::BTreeSet;
use std::path::Path;

use symcore::series::{Lag, Sequence};
use symcore::{DataError, Dataset, Equation, Front, Table};

use super::error::TableError;
use super::frame::Origin;
use super::note::Note;
use super::number::Mark;
use super::select::Selection;
use super::settings::Settings;
use super::sheet::Sheet;
use super::time_scale::TimeScale;

/// Reads a file as `symdistill fit` does: every other column of numbers is an input, and rows with
/// a missing value are left out. It is [`Reader::dataset`] with the default settings.
pub fn read_dataset(
    path: impl AsRef<Path>,
    targets: &[impl AsRef<str>],
) -> Result<(Dataset, Vec<Note>), TableError> {
    Reader::new().dataset(path, targets)
}

/// How to read a table. The file's extension tells a workbook from text, and the path `-` is
/// standard input.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Reader {
    pub(super) settings: Settings,
    dates: Vec<String>,
}

impl Reader {
    /// Finds the sheet, the delimiter and the decimal mark by itself.
    pub fn new() -> Self {
        Self::default()
    }

    /// Chooses the sheet of a workbook.
    pub fn sheet(mut self, name: &str) -> Self {
        self.settings.sheet = Some(name.to_owned());
        self
    }

    /// Names the encoding of a text that is not UTF-8, as a web page would: `windows-1252`.
    pub fn encoding(mut self, name: &str) -> Self {
        self.settings.encoding = Some(name.to_owned());
        self
    }

    /// Sets what stands between the cells of a text file.
    pub fn delimiter(mut self, delimiter: u8) -> Self {
        self.settings.delimiter = Some(delimiter);
        self
    }

    /// Sets the decimal mark, which makes the other one a thousands separator.
    pub fn decimal(mut self, mark: Mark) -> Self {
        self.settings.decimal = Some(mark);
        self
    }

    /// Adds a word or a number that stands for a missing value, such as `-999`.
    pub fn missing(mut self, cell: &str) -> Self {
        self.settings.missing.add(cell.trim());
        self
    }

    /// Sets how dates become numbers.
    pub fn time_scale(mut self, scale: TimeScale) -> Self {
        self.settings.time_scale = scale;
        self
    }

    /// Gives names that the header probably has, which tell it from a title above it.
    pub fn expecting(mut self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.settings.expected.extend(names.into_iter().map(Into::into));
        self
    }

    /// Keeps the text of these columns, for [`Sheet::labels`]. In a dataset they are categories.
    pub fn labels(mut self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.settings.labels.extend(names.into_iter().map(Into::into));
        self
    }

    /// Makes these columns of dates inputs of a [`dataset`](Self::dataset).
    pub fn dates(mut self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.dates.extend(names.into_iter().map(Into::into));
        self
    }

    /// Reads as release 0.2.0 did, which a search that [it began](symcore::Search::checkpoint) needs.
    #[cfg(feature = "command")]
    pub(crate) fn with_rules_of_0_2(mut self, is_0_2: bool) -> Self {
        self.settings.is_0_2 = is_0_2;
        self
    }

    /// All columns, with every row in its place.
    pub fn read(&self, origin: impl Origin) -> Result<Sheet, TableError> {
        origin.sheet(self)
    }

    /// The targets, with every other column of numbers as an input, on the rows that have them all.
    pub fn dataset(
        &self,
        origin: impl Origin,
        targets: &[impl AsRef<str>],
    ) -> Result<(Dataset, Vec<Note>), TableError> {
        let targets = Vec::from_iter(targets.iter().map(|name| name.as_ref().to_owned()));
        let mut sheet = self.clone().expecting(&targets).read(origin)?;
        if sheet.rows() == 0 {
            return Err(DataError::TooFewRows(0).into());
        }
        let [targets, categories, mut inputs] = [&targets, &self.settings.labels, &self.dates]
            .map(|names| Vec::from_iter(names.iter().map(|name| sheet.spelled(name))));
        let taken = targets.iter().chain(&categories).chain(&inputs).cloned().collect();
        inputs.extend(sheet.other_inputs(&taken, &targets));
        let Selection { mut numbers, labels, places } =
            sheet.select(inputs.iter().chain(&targets).cloned(), &categories)?;
        let targets = numbers.split_off(inputs.len());
        let data = Dataset::new(numbers, targets).and_then(|data| {
            let mut categories = categories.iter().zip(&labels);
            categories.try_fold(data, |data, (name, own)| data.with_category(name, own))
        });
        let data = data.map_err(|error| Selection::located(error, &places))?;
        Ok((sheet.remember_dates(data), sheet.take_notes()))
    }

    /// The columns that these equations of one model need to predict, with every row in its place.
    ///
    /// In place of a lag it has the column that the [model makes it from](symcore::Model::with_lags).
    /// Dates are read as they were for the fit, but for an origin that is [set](Self::time_scale).
    pub fn table(
        &self,
        origin: impl Origin,
        equations: &[&Equation],
    ) -> Result<(Table, Vec<Note>), TableError> {
        self.table_with(origin, equations, &[], None)
    }

    /// The columns that the [intervals](Front::intervals) of these fronts go by.
    pub fn table_for_intervals(
        &self,
        origin: impl Origin,
        fronts: &[Front],
    ) -> Result<(Table, Vec<Note>), TableError> {
        let members = fronts
            .iter()
            .flat_map(|front| [front.chosen()].into_iter().chain(front.alternatives()));
        let times = Vec::from_iter(fronts.iter().filter_map(Front::wandering_time));
        self.table_with(origin, &Vec::from_iter(members.map(|own| &own.equation)), &times, None)
    }

    /// The columns that it takes to [solve](Front::solve) a front for an input: the target in its place.
    pub fn table_for_solving(
        &self,
        origin: impl Origin,
        front: &Front,
        input: &str,
    ) -> Result<(Table, Vec<Note>), TableError> {
        let members = [front.chosen()].into_iter().chain(front.alternatives());
        let equations = Vec::from_iter(members.map(|own| &own.equation));
        self.table_with(origin, &equations, &[], Some([input, front.target()]))
    }

    /// With those of the `optional` columns that there are, and with one column `swapped` for another.
    fn table_with(
        &self,
        origin: impl Origin,
        equations: &[&Equation],
        optional: &[&str],
        swapped: Option<[&str; 2]>,
    ) -> Result<(Table, Vec<Note>), TableError> {
        let mut numbers = BTreeSet::from_iter(equations.iter().flat_map(|own| own.columns()));
        if let Some([unknown, known]) = swapped {
            numbers.remove(unknown);
            numbers.insert(known);
        }
        let mut labels = BTreeSet::from_iter(equations.iter().flat_map(|own| own.categories()));
        let sequence = equations.first().and_then(|own| own.sequence());
        let (time, runs) = (sequence.and_then(Sequence::time), sequence.and_then(Sequence::runs));
        let lag = |name: &&str| Lag::named(name).filter(|_| sequence.is_some());
        let lags = Vec::from_iter(numbers.iter().filter_map(lag));
        let expected =
            numbers.iter().chain(&labels).copied().chain(lags.iter().map(|own| &*own.column));
        let reader = self.clone().expecting(expected);
        let mut sheet = reader.labels(labels.iter().copied().chain(runs)).read(origin)?;
        for lag in lags.iter().filter(|lag| sheet.position(&lag.to_string()).is_err()) {
            numbers.remove(&*lag.to_string());
            numbers.insert(&lag.column);
        }
        let is_there = |name: &&str| sheet.position(name).is_ok();
        numbers.extend(optional.iter().copied().chain(time).filter(is_there));
        labels.extend(runs.filter(is_there));
        let mut columns = Vec::new();
        for name in numbers {
            let fitted = equations.iter().find_map(|own| own.time_scale(name));
            columns.push((name, self.values(&mut sheet, name, fitted)?));
        }
        let mut table = match columns.is_empty() {
            true => Table::without_columns(sheet.rows()),
            false => Table::new(columns)?,
        };
        for name in labels {
            table = table.with_labels(name, sheet.labels(name)?)?;
        }
        Ok((table, sheet.take_notes()))
    }

    /// The time, and those inputs of a model's system that the table has, for it to be
    /// [driven by](symcore::dynamics::System::driven_by). The time may be dates, if it was for the fit.
    #[cfg(feature = "dynamics")]
    pub fn forcings(
        &self,
        origin: impl Origin,
        system: &symcore::dynamics::System,
    ) -> Result<(Table, Vec<Note>), TableError> {
        let mut sheet = self.clone().expecting([system.time()]).read(origin)?;
        let fitted = system.time_scale().filter(|_| !sheet.shows_numbers(system.time()));
        let times = self.values(&mut sheet, system.time(), fitted)?;
        let mut columns = vec![(system.time(), times)];
        for name in Vec::from_iter(system.inputs().filter(|name| sheet.position(name).is_ok())) {
            columns.push((name, sheet.take_numbers(name)?));
        }
        Ok((Table::new(columns)?, sheet.take_notes()))
    }

    /// A record to [replay](symcore::dynamics::System::replay) a system on. `from` has starting values,
    /// and the values of inputs that stay constant.
    #[cfg(feature = "dynamics")]
    pub fn record(
        &self,
        origin: impl Origin,
        system: &symcore::dynamics::System,
        runs: Option<&str>,
        from: &[(String, f64)],
    ) -> Result<(symcore::dynamics::Record, Vec<Note>), TableError> {
        let mut sheet = self.clone().expecting([system.time()]).labels(runs).read(origin)?;
        let fitted = system.time_scale().filter(|_| !sheet.shows_numbers(system.time()));
        let times = self.values(&mut sheet, system.time(), fitted)?;
        let states =
            Vec::from_iter(system.states().iter().filter(|name| sheet.position(name).is_ok()));
        let states = states.into_iter().map(|name| Ok((name, sheet.take_numbers(name)?)));
        let states: Vec<_> = states.collect::<Result<_, TableError>>()?;
        let mut record = symcore::dynamics::Record::new((system.time(), times), states)?;
        for name in system
            .inputs()
            .filter(|name| runs.is_none_or(|runs| !name.starts_with(&format!("{runs}="))))
        {
            let constant =
                from.iter().find(|(own, _)| own == name).map(|(_, own)| vec![*own; sheet.rows()]);
            record =
                record.with_input(name, constant.map_or_else(|| sheet.take_numbers(name), Ok)?)?;
        }
        for (name, value) in from.iter().filter(|(name, _)| system.inputs().all(|own| own != name))
        {
            record = record.with_start(name, *value);
        }
        if let Some(name) = runs {
            record = record.with_runs(sheet.labels(name)?)?;
        }
        Ok((record, sheet.take_notes()))
    }

    /// The scale on which new dates are read, for a column that was `fitted` on this one.
    pub fn scale_for(&self, fitted: Option<&str>) -> Result<TimeScale, TableError> {
        Ok(self.settings.time_scale.for_model_on(fitted.unwrap_or_default().parse()?))
    }

    /// A column for a model that was `fitted` to its dates on this scale, or else to its numbers.
    fn values(
        &self,
        sheet: &mut Sheet,
        name: &str,
        fitted: Option<&str>,
    ) -> Result<Vec<f64>, TableError> {
        let scale = self.scale_for(fitted)?;
        let has_dates = fitted.is_some() || scale.is_complete() && sheet.has_dates(name)?;
        if has_dates { Ok(sheet.dates(name, scale)?.0) } else { sheet.take_numbers(name) }
    }
}
