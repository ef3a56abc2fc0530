//! The bundle's folder: it appears whole or not at all, and never at the cost of someone's files.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result, bail, ensure};

use super::layout::{FORMAT_NAME, REPORT, is_part_of_bundle};
use crate::output::DRAFT_PREFIX;

/// A place that is free, or holds an earlier bundle and nothing else.
pub struct BundleFolder {
    /// As the user wrote it.
    name: PathBuf,
    path: PathBuf,
    replaces_bundle: bool,
    /// Whether the caller answers for what is there, so that it may go unseen.
    is_owned: bool,
}

impl BundleFolder {
    /// Checks `path` before any work is done. None of `kept` may lie within it.
    pub fn check(path: &Path, kept: &[&Path]) -> Result<Self> {
        let real = resolve(path).with_context(|| cannot_write(path))?;
        let mut destination = Self { name: path.to_owned(), path: real, replaces_bundle: false, is_owned: false };
        for file in kept {
            let is_within = resolve(file).is_ok_and(|file| file.starts_with(&destination.path));
            ensure!(!is_within, "the report folder would replace {}; give --report another folder", file.display());
        }
        destination.replaces_bundle = destination.check_content()?;
        let ancestor = destination.path.ancestors().skip(1).find(|ancestor| ancestor.exists());
        tempfile::tempfile_in(ancestor.unwrap_or(path)).with_context(|| cannot_write(path))?;
        Ok(destination)
    }

    /// A folder that holds only what the caller wrote there, all of which the bundle replaces.
    pub fn owned(path: &Path) -> Result<Self> {
        let real = resolve(path).with_context(|| cannot_write(path))?;
        Ok(Self { name: path.to_owned(), path: real, replaces_bundle: false, is_owned: true })
    }

    pub fn name(&self) -> &Path {
        &self.name
    }

    pub fn replaces_bundle(&self) -> bool {
        self.replaces_bundle
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Lets `fill` write a new folder, and then puts that in place.
    pub fn publish(&self, fill: impl FnOnce(&Path) -> Result<()>) -> Result<()> {
        let context = || cannot_write(&self.path);
        let parent = self.path.parent().with_context(context)?;
        fs::create_dir_all(parent).with_context(context)?;
        let stage = tempfile::Builder::new().prefix(DRAFT_PREFIX).tempdir_in(parent).with_context(context)?;
        let (new, old) = (stage.path().join("new"), stage.path().join("old"));
        fs::create_dir(&new).with_context(context)?;
        fill(&new).with_context(context)?;

        if !self.is_owned {
            self.check_content()?;
        }
        if self.path.exists() {
            fs::rename(&self.path, &old).with_context(context)?;
        }
        if let Err(error) = fs::rename(&new, &self.path) {
            // If even this fails, the first error is the one to tell.
            let _ = fs::rename(&old, &self.path);
            return Err(error).with_context(context);
        }
        Ok(())
    }

    /// Tells whether there is an earlier bundle.
    fn check_content(&self) -> Result<bool> {
        let entries: Vec<_> = match fs::read_dir(&self.path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(false),
            listing => listing.and_then(Iterator::collect).with_context(|| cannot_write(&self.path))?,
        };
        let report_path = self.path.join(REPORT);
        let report = fs::read_to_string(&report_path).unwrap_or_default();
        let written = fs::metadata(report_path).and_then(|metadata| metadata.modified());
        for entry in &entries {
            let is_ours =
                report.contains(FORMAT_NAME) && is_part_of_bundle(&entry.file_name().to_string_lossy(), &report);
            // The report is written last, so whatever is newer was added or edited by hand.
            let is_untouched = || written.as_ref().is_ok_and(|&written| !has_newer(&entry.path(), written));
            if !is_ours || !is_untouched() {
                bail!(
                    "the report folder {} holds other files, such as {}; give --report a new or empty folder",
                    self.name.display(),
                    entry.file_name().display()
                );
            }
        }
        Ok(!entries.is_empty())
    }
}

fn has_newer(path: &Path, than: SystemTime) -> bool {
    let is_newer = |entry: walkdir::DirEntry| entry.metadata().ok()?.modified().ok().map(|time| time > than);
    walkdir::WalkDir::new(path).into_iter().any(|entry| entry.ok().and_then(is_newer).unwrap_or(true))
}

/// The real path, also of something that does not exist yet.
fn resolve(path: &Path) -> io::Result<PathBuf> {
    let path = std::path::absolute(path)?;
    match (path.canonicalize(), path.parent(), path.file_name()) {
        (Err(error), Some(parent), Some(name)) if error.kind() == ErrorKind::NotFound => {
            Ok(resolve(parent)?.join(name))
        }
        (real, ..) => real,
    }
}

fn cannot_write(path: &Path) -> String {
    format!("cannot write the report to {}; give --report another folder", path.display())
}
