//! The command as a function of another program.

use std::sync::{Mutex, MutexGuard, PoisonError};

use clap::Parser;
use serde_json::Value;
use symcore::{Cancel, Front, Member, Model, Observer, Search};

use super::console::Console;
use super::failure::Failure;
use super::options::{GrammarOptions, Override, SearchOptions, search_from};
use super::print::member_json;
use super::progress::Bar;
use super::{Command, Page, dispatch};
use crate::report::readable::Readable;
use crate::table::Frame;

/// One run of the command on what is in memory. It neither prints nor takes signals.
///
/// A binding to another language gets every option this way, and the same results.
///
/// ```
/// use symdistill::command::Call;
/// use symdistill::table::{Cells, Frame};
///
/// let columns = [("x", [1.0, 2.0, 4.0, 5.0, 8.0]), ("y", [2.0, 1.0, 0.5, 0.4, 0.25])];
/// let frame = Frame(columns.map(|(name, own)| (name.into(), Cells::Numbers(own.into()))).into());
/// let reply = Call::on_frame(frame).run(&["fit", "-", "--target=y"])?;
/// assert_eq!(reply.model.unwrap().equation().to_string(), "2/x");
/// # Ok::<(), symdistill::command::CallError>(())
/// ```
#[derive(Debug, Default)]
pub struct Call {
    pub(super) frame: Option<Frame>,
    pub(super) model: Option<Model>,
    pub(super) cancel: Cancel,
    reply: Mutex<Reply>,
}

/// What a [`Call`] has come to.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Reply {
    /// What the command would print.
    pub output: String,
    /// The notes that it would write to standard error.
    pub notes: Vec<String>,
    /// What `--output` would save.
    pub model: Option<Model>,
    /// The page that `--report` would write.
    pub report: Option<Page>,
    pub(super) progress: String,
}

/// The message of a [`Call`] that failed.
#[derive(Debug, thiserror::Error)]
pub enum CallError {
    /// The arguments or the rows are at fault.
    #[error("{0}")]
    Input(String),
    /// The machine is.
    #[error("{0}")]
    Machine(String),
}

impl From<clap::Error> for CallError {
    fn from(usage: clap::Error) -> Self {
        let text = usage.to_string();
        let cause = text.split("\n\n").next().unwrap_or_default().trim_start_matches("error: ");
        Self::Input(Vec::from_iter(cause.lines().map(str::trim)).join(" "))
    }
}

impl From<Failure> for CallError {
    fn from(failure: Failure) -> Self {
        if failure.exit_code() == 2 {
            Self::Input(failure.to_string())
        } else {
            Self::Machine(failure.to_string())
        }
    }
}

/// The options that need no table.
#[derive(Parser)]
#[command(no_binary_name = true)]
struct BareSearch {
    #[arg(long)]
    seed: Option<u64>,
    #[command(flatten)]
    grammar: GrammarOptions,
    #[command(flatten)]
    search: SearchOptions,
}

impl Call {
    /// The frame takes the place of the table that `fit`, `sparse` or `dynamics` would read.
    pub fn on_frame(frame: Frame) -> Self {
        Self { frame: Some(frame), ..Self::default() }
    }

    /// The model takes the place of the file that `export` would read.
    pub fn on_model(model: Model) -> Self {
        Self { model: Some(model), ..Self::default() }
    }

    /// The arguments start with the subcommand.
    pub fn run(&self, arguments: &[impl AsRef<str>]) -> Result<Reply, CallError> {
        let words = ["symdistill"].into_iter().chain(arguments.iter().map(AsRef::as_ref));
        let command = Command::try_parse_from(words.clone())?;
        let words = words.map(str::to_owned).collect();
        let (console, mut output) =
            (Console { cluster: None, words, call: Some(self) }, Vec::new());
        let result = dispatch(command, &console, &mut output);
        let reply = std::mem::take(&mut *self.reply());
        result?;
        Ok(Reply { output: String::from_utf8_lossy(&output).into(), ..reply })
    }

    /// For work on rows that are no table. It gets the search that these options of `fit` describe, and
    /// an observer that feeds [`progress`](Self::progress).
    pub fn with_search<T>(
        &self,
        options: &[impl AsRef<str>],
        work: impl FnOnce(&Search, &mut dyn Observer) -> T,
    ) -> Result<T, CallError> {
        let options = BareSearch::try_parse_from(options.iter().map(AsRef::as_ref))?;
        let mut settings = options.search.settings()?;
        options.grammar.apply(&mut settings.grammar);
        settings.seed.take_from(&options.seed);
        let search = search_from(settings.clone())?.cancel(self.cancel.clone());
        let console = Console { cluster: None, words: Vec::new(), call: Some(self) };
        Ok(work(&search, &mut Bar::new(&settings, Readable::default(), &console)))
    }

    /// From another thread: ends the search, which then replies with the front so far.
    pub fn cancel(&self) {
        self.cancel.cancel();
    }

    /// From another thread: a line on the latest round. It is empty before the first.
    pub fn progress(&self) -> String {
        self.reply().progress.clone()
    }

    pub(super) fn reply(&self) -> MutexGuard<'_, Reply> {
        self.reply.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// A member or an alternative of this front, as `--json` prints it.
pub fn describe(front: &Front, member: &Member) -> Value {
    member_json(member, front.weight(member))
}
