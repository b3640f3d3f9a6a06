//! The groups of options, each with what it does.

mod analysis;
mod grammar;
mod lags;
mod pick;
mod prior;
mod results;
mod roles;
mod rows;
mod search;
mod table;
mod teacher;

use std::fmt::Display;
use std::str::FromStr;

pub use analysis::AnalysisOptions;
pub use grammar::GrammarOptions;
pub use pick::{PickOption, pick_rule};
pub use prior::{PriorOptions, bounds, unit};
pub use results::ResultOptions;
pub use roles::Roles;
pub use rows::UsableRows;
pub use search::{SearchOptions, search_from, seconds};
pub use table::TableOptions;
pub use teacher::TeacherOptions;

/// Applies a builder's setter for each value that the user gave.
pub trait Set: Sized {
    fn set<T>(self, values: impl IntoIterator<Item = T>, setter: impl Fn(Self, T) -> Self) -> Self {
        values.into_iter().fold(self, setter)
    }
}

impl<T> Set for T {}

/// Puts an option in the place of a setting, if the user gave it.
pub trait Override<T: Clone>: From<T> {
    fn take_from(&mut self, option: &Option<T>) {
        if let Some(value) = option {
            *self = value.clone().into();
        }
    }
}

impl<T: Clone, S: From<T>> Override<T> for S {}

/// A column's name may itself have an equals sign, so the last one counts.
pub fn assignment<T: FromStr<Err: Display>>(text: &str) -> Result<(String, T), String> {
    let (name, value) = text.rsplit_once('=').ok_or("expected a name, = and a value")?;
    Ok((
        name.trim().to_owned(),
        value.trim().parse().map_err(|error| format!("{value:?}: {error}"))?,
    ))
}
