//! Writing files so that a crash never leaves half of one.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use atomic_write_file::AtomicWriteFile;

/// As many as Linux follows.
const MOST_LINKS: usize = 40;

/// Writes a file as models and checkpoints are written: a reader sees either what was there before,
/// or all of `content`. A file keeps its permissions, and a symbolic link is written through.
pub fn replace(path: &Path, content: &[u8]) -> io::Result<()> {
    let mut file = open(path)?;
    file.write_all(content)?;
    file.commit()
}

/// Fails where [`replace_file`](crate::replace_file) could not even begin, and changes nothing.
pub fn check_replaceable(path: &Path) -> io::Result<()> {
    open(path)?.discard()
}

fn open(path: &Path) -> io::Result<AtomicWriteFile> {
    // The library would replace a device, and leave its temporary file beside a folder.
    if path.exists() && !path.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    AtomicWriteFile::open(behind_links(path)?)
}

/// The library would replace a link itself, and `canonicalize` fails on one to a file that is yet to
/// be written.
fn behind_links(path: &Path) -> io::Result<PathBuf> {
    let follow = |link: &PathBuf| Some(link.parent()?.join(link.read_link().ok()?));
    std::iter::successors(Some(path.to_owned()), follow)
        .take(MOST_LINKS)
        .find(|path| !path.is_symlink())
        .ok_or_else(|| io::Error::other("too many levels of symbolic links"))
}
