//! One spelling for each place on disk.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

/// With links followed, also for a file whose folders are not there yet.
pub fn real_path(name: &Path) -> io::Result<PathBuf> {
    let path = std::path::absolute(name)?;
    match (dunce::canonicalize(&path), path.parent(), path.file_name()) {
        (Err(error), Some(parent), Some(name)) if error.kind() == ErrorKind::NotFound => {
            Ok(real_path(parent)?.join(name))
        }
        (real, ..) => real,
    }
}
