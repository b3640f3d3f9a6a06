//! What becomes of a front: the pick, the model file, the report and standard output.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use same_file::Handle;
use symcore::error::PickError;
use symcore::{Loss, Model, Outcome, Pick, Search, Stop, check_replaceable, replace_file};

use super::{PickOption, Roles, Set, UsableRows};
use crate::command::console::Console;
use crate::command::failure::Failure;
use crate::command::page::Page;
use crate::command::print::{self, Fitted, Remarks};
use crate::report::analysis::Analysis;
use crate::report::{Report, classes};

const CUT_SHORT: &str =
    "The time limit cut this run short. The command finishes that work, and may find more.";

/// Fills in an analysis for each front of a model.
type Analyse<'a> = &'a dyn Fn(&Model, &mut [Analysis]) -> Result<(), Failure>;

#[derive(clap::Args)]
#[command(next_help_heading = "Results")]
pub struct ResultOptions {
    /// Save the fronts as a model file
    #[arg(long, value_name = "MODEL")]
    output: Option<PathBuf>,
    /// Write a page with the front, the chosen equation and plots
    #[arg(long, value_name = "FILE.html")]
    pub report: Option<PathBuf>,
    /// Write the figure of the first target: its rows and the fitted curve
    #[arg(long, value_name = "FILE.svg")]
    plot: Option<PathBuf>,
    /// Print one JSON object instead of the readable front
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub pick: PickOption,
}

impl ResultOptions {
    /// The report says how many rounds repeat the run, so the last one gets a moment to finish.
    pub fn repeatable(&self, search: Search) -> Search {
        search.set(self.report.as_ref().map(|_| Duration::from_millis(500)), Search::grace)
    }

    /// Catches before the search what would otherwise show only after it.
    pub fn check(
        &self,
        table: &Path,
        checkpoint: Option<&PathBuf>,
        roles: &Roles,
    ) -> Result<(), Failure> {
        if self.pick.rule == Some(Pick::HeldOut) && !roles.validates() {
            return Err(PickError::NotValidated.into());
        }
        self.check_paths(table, checkpoint)
    }

    pub fn check_paths(&self, table: &Path, checkpoint: Option<&PathBuf>) -> Result<(), Failure> {
        let source = if table == Path::new("-") { Handle::stdin().ok() } else { handle(table) };
        let mut taken = Vec::new();
        for path in self.output.iter().chain(&self.report).chain(&self.plot).chain(checkpoint) {
            let reason = match resolved(path) {
                None => "its folder does not exist",
                _ if path.exists() && !path.is_file() => "it is not a regular file",
                _ if source.is_some() && handle(path) == source => "that would overwrite the table",
                Some(name) if taken.contains(&name) => "another option names the same file",
                Some(_) => "",
            };
            if !reason.is_empty() {
                return Err(Failure::Destination { path: path.clone(), reason: reason.to_owned() });
            }
            check_replaceable(path).map_err(|cause| Failure::Destination {
                path: path.clone(),
                reason: cause.to_string(),
            })?;
            taken.extend(resolved(path));
        }
        Ok(())
    }

    /// No step may lose the front to a failure in another.
    pub fn deliver(
        &self,
        mut outcome: Outcome,
        (rows, fitted, loss): (&UsableRows, &Fitted, &dyn Loss),
        (remarks, analyse): (&Remarks, Analyse),
        console: &Console,
        out: &mut impl Write,
    ) -> Result<(), Failure> {
        console.notes(&outcome.refused);
        let validated =
            rows.held_out.iter().try_for_each(|held_out| outcome.model.validate(held_out, loss));
        if let (Some(held_out), Ok(())) = (&rows.held_out, &validated) {
            console.notes(classes::beyond_validation(&outcome.model, held_out));
        }
        let picked = self.pick.apply(&mut outcome.model);
        let mut analyses = vec![Analysis::default(); outcome.model.fronts().len()];
        let analysed = analyse(&outcome.model, &mut analyses);
        let subject =
            (outcome.clone(), fitted.data.clone(), fitted.numbers.clone(), analyses.clone());
        let page = Page::new(subject, |(outcome, data, numbers, analyses)| {
            Report::new(outcome, data).row_numbers(numbers).analyses(analyses)
        });
        let written = self.write(&outcome, remarks, page, Some(loss.name()), console);
        let printed = if self.json {
            print::json((&outcome, &analyses), remarks, fitted, out)
        } else {
            print::text((&outcome, &analyses), remarks, fitted, out)
        };
        written?;
        validated?;
        picked?;
        analysed?;
        printed
    }

    /// The model file and the report. `loss` is for a model that has no settings to name it.
    pub fn write(
        &self,
        outcome: &Outcome,
        remarks: &Remarks,
        page: Page,
        loss: Option<&str>,
        console: &Console,
    ) -> Result<(), Failure> {
        let model = outcome.model.clone().with_missing_cells(remarks.missing.clone());
        let saved = self.output.iter().try_for_each(|path| model.save(path));
        let loss = outcome.model.settings().map(|settings| settings.loss.as_str()).or(loss);
        let page =
            page.setting("Seed", remarks.seed).set(loss, |own, loss| own.setting("Loss", loss));
        if let Some(call) = console.call {
            let page = page.clone().setting("Options", console.words[3..].join(" "));
            let mut reply = call.reply();
            (reply.model, reply.report) = (Some(model), Some(page));
        }
        let store = |path: &PathBuf, text: String| {
            let failure = |cause: std::io::Error| Failure::Destination {
                path: path.clone(),
                reason: cause.to_string(),
            };
            replace_file(path, text.as_bytes()).map_err(failure)
        };
        let plotted = self.plot.iter().try_for_each(|path| store(path, page.svg()?));
        let page = page.setting("Command", repeating(outcome, remarks, console));
        let page = if outcome.is_repeatable { page } else { page.setting("Note", CUT_SHORT) };
        let reported = self.report.iter().try_for_each(|path| store(path, page.html()?));
        saved.map_err(Failure::from).and(plotted).and(reported)
    }
}

/// The same for every name of a file. Only a regular one is opened, since a pipe would wait.
fn handle(path: &Path) -> Option<Handle> {
    path.is_file().then(|| Handle::from_path(path).ok())?
}

/// The one name of a file that may not exist yet.
fn resolved(path: &Path) -> Option<PathBuf> {
    let folder =
        path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    path.canonicalize().ok().or_else(|| Some(folder.canonicalize().ok()?.join(path.file_name()?)))
}

/// This process's command, with a number of rounds in place of whatever the clock decided.
fn repeating(outcome: &Outcome, remarks: &Remarks, console: &Console) -> String {
    let mut words = console.words.iter().cloned();
    let program =
        words.next().and_then(|path| Some(Path::new(&path).file_stem()?.to_str()?.to_owned()));
    let (mut kept, mut counts_rounds) = (
        Vec::from_iter(program),
        matches!(outcome.stop, Stop::Time | Stop::Cancelled | Stop::Failed),
    );
    while let Some(word) = words.next() {
        let (option, has_value) =
            word.split_once('=').map_or((word.as_str(), false), |(option, _)| (option, true));
        let is_budget = matches!(option, "--max-seconds" | "--rounds");
        if is_budget
            || matches!(
                option,
                "--checkpoint" | "--checkpoint-every" | "--teacher-rows" | "--sample"
            )
        {
            counts_rounds |= is_budget && outcome.stop != Stop::Solved;
            let _value = (!has_value).then(|| words.next());
        } else if !word.is_empty()
            && word.chars().all(|c| c.is_ascii_alphanumeric() || "-_=.,/:+".contains(c))
        {
            kept.push(word);
        } else {
            kept.push(format!("'{}'", word.replace('\'', r"'\''")));
        }
    }
    kept.extend(remarks.keys.get("forest").map(|own| format!("--teacher-rows {}", own["rows"])));
    kept.extend(remarks.keys.get("sample").map(|rows| format!("--sample {rows}")));
    kept.extend(
        counts_rounds
            .then(|| format!("--rounds {}", outcome.rounds + usize::from(!outcome.is_repeatable))),
    );
    kept.join(" ")
}
