//! Writing files so that a crash never leaves half of one.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

/// A reader sees either what was at `path` before, or all of `content`.
pub(crate) fn replace(path: &Path, content: &[u8]) -> io::Result<()> {
    // Unlike tempfile's default, this leaves the permissions to the user's umask.
    let create = |name: &Path| File::create_new(name);
    let mut file = tempfile::Builder::new().make_in(path.parent().unwrap_or(path), create)?;
    file.write_all(content)?;
    file.as_file().sync_all()?;
    file.persist(path).map(drop).map_err(|failure| failure.error)
}
