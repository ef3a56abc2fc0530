//! Finding files, and one spelling for each place on disk.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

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

/// The files in and below `folder`, by name and with links followed. `skipped` has the real paths of subfolders.
pub fn files_below(folder: &Path, skipped: &[PathBuf]) -> impl Iterator<Item = Result<PathBuf, walkdir::Error>> {
    let is_skipped = |entry: &DirEntry| {
        let is_subfolder = entry.depth() > 0 && entry.file_type().is_dir();
        is_subfolder && real_path(entry.path()).is_ok_and(|path| skipped.contains(&path))
    };
    let entries = WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter();
    let entries = entries.filter_entry(move |entry| !is_skipped(entry));
    entries.filter_map(|entry| entry.map(|entry| entry.file_type().is_file().then(|| entry.into_path())).transpose())
}
