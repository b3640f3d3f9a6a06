//! Reads tables as people save them: delimited text, and workbooks.
//!
//! Errors and notes count rows from 1, starting at the first row of data.
//!
//! ```
//! use symdistill::table::Reader;
//!
//! let folder = tempfile::tempdir()?;
//! let path = folder.path().join("runs.csv");
//! std::fs::write(&path, "site;depth\nnorth;0,5\nsouth;1,25\n")?;
//!
//! let mut sheet = Reader::new().labels(["site"]).read(&path)?;
//! assert_eq!(sheet.labels("site")?, ["north", "south"]);
//! assert_eq!(sheet.take_numbers("depth")?, [0.5, 1.25]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod body;
mod column;
mod comments;
mod counter;
mod dates;
mod dialect;
mod error;
mod frame;
mod heading;
#[cfg(feature = "command")]
mod lags;
mod layout;
mod lines;
mod moment;
mod note;
mod number;
mod reader;
mod record;
mod select;
mod settings;
mod sheet;
mod source;
mod text;
mod time_scale;
mod totals;
mod workbook;

pub use error::TableError;
pub use frame::{Cells, Frame, Origin};
pub use note::Note;
pub use number::Mark;
pub use reader::{Reader, read_dataset};
#[cfg(feature = "command")]
pub(crate) use select::Selection;
pub use sheet::Sheet;
pub use time_scale::{TimeScale, TimeScaleError};
