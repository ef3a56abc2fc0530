//! The folder that a triage writes. It never costs anyone's own files.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result, bail, ensure};
use walkdir::WalkDir;

use super::summary::{FORMAT_NAME, RESULT, TriageSummary};
use crate::output::{DRAFT_PREFIX, replace};
use crate::process::modified;
use crate::workflow::config::Config;

const JSON: &str = "summary.json";
const MARKDOWN: &str = "summary.md";
/// Written last of a bundle's files.
const REPORT: &str = "report.md";

pub struct TriageFolder {
    path: PathBuf,
    /// The signature of each failure of an earlier triage in this folder.
    earlier: Vec<String>,
}

impl TriageFolder {
    /// Refuses a folder that is not new, empty or an earlier triage, before any run is spent.
    pub fn check(config: &Config) -> Result<Self> {
        let (path, name) = (&config.output, config.output.display());
        ensure!(
            path != Path::new("-") && (path.is_dir() || !path.exists()),
            "the input is a folder, so -o must name a folder too, and {name} is none"
        );
        let entries: Vec<fs::DirEntry> = match fs::read_dir(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
            listing => listing.and_then(Iterator::collect).with_context(|| format!("cannot list {name}"))?,
        };
        let existing = std::path::absolute(path)?.ancestors().find(|ancestor| ancestor.exists()).map(Path::to_owned);
        tempfile::tempfile_in(existing.unwrap_or_default())
            .with_context(|| format!("cannot write to {name}; give -o another folder"))?;
        if let (Ok(input), Ok(output)) = (config.source.path.canonicalize(), path.canonicalize()) {
            ensure!(
                !input.starts_with(output),
                "{name} holds the input, which is never changed; give -o another folder"
            );
        }

        let earlier = signatures_in(&path.join(JSON));
        for entry in entries {
            if let Some(stranger) = stranger_in(&entry.path(), earlier.as_ref().map(Vec::len)) {
                bail!("{name} holds other files, such as {}; give -o a new or empty folder", stranger.display());
            }
        }
        Ok(Self { path: path.clone(), earlier: earlier.unwrap_or_default() })
    }

    /// Removes each earlier result that is not of the failure that now has its number.
    pub fn make_room_for(&self, summary: &TriageSummary) -> Result<()> {
        fs::create_dir_all(&self.path).with_context(|| self.cannot_write())?;
        for (index, signature) in self.earlier.iter().enumerate() {
            let is_kept = summary.failures.get(index).is_some_and(|group| group.signature == *signature);
            if !is_kept && self.folder_of(index).exists() {
                fs::remove_dir_all(self.folder_of(index)).with_context(|| self.cannot_write())?;
            }
        }
        Ok(())
    }

    /// Makes the folder for the failure at `index`, and gives the path of its result.
    pub fn result_of(&self, index: usize) -> Result<PathBuf> {
        fs::create_dir_all(self.folder_of(index)).with_context(|| self.cannot_write())?;
        Ok(self.folder_of(index).join(RESULT))
    }

    /// An earlier bundle would no longer describe the module beside it.
    pub fn remove_bundle(&self, index: usize) -> Result<()> {
        for entry in fs::read_dir(self.folder_of(index))? {
            let path = entry?.path();
            if path.is_dir() {
                fs::remove_dir_all(path)?;
            } else if !path.ends_with(RESULT) {
                fs::remove_file(path)?;
            }
        }
        Ok(())
    }

    pub fn write_summaries(&self, summary: &TriageSummary, markdown: &str) -> Result<()> {
        let json = serde_json::to_string_pretty(summary)? + "\n";
        replace(&self.path.join(JSON), json.as_bytes(), true).with_context(|| self.cannot_write())?;
        replace(&self.path.join(MARKDOWN), markdown.as_bytes(), true).with_context(|| self.cannot_write())
    }

    fn folder_of(&self, index: usize) -> PathBuf {
        self.path.join((index + 1).to_string())
    }

    fn cannot_write(&self) -> String {
        format!("cannot write to {}", self.path.display())
    }
}

/// `None` unless `summary` is one of ours.
fn signatures_in(summary: &Path) -> Option<Vec<String>> {
    let summary: serde_json::Value = serde_json::from_slice(&fs::read(summary).ok()?).ok()?;
    if summary["format"] != FORMAT_NAME {
        return None;
    }
    summary["failures"].as_array()?.iter().map(|failure| Some(failure["signature"].as_str()?.to_owned())).collect()
}

/// A path at or under `entry` that no triage with this many `failures` has written.
fn stranger_in(entry: &Path, failures: Option<usize>) -> Option<PathBuf> {
    let name = entry.file_name()?.to_string_lossy();
    if name.starts_with(DRAFT_PREFIX) {
        return None;
    }
    let Some(failures) = failures else { return Some(entry.to_owned()) };
    if name == JSON || name == MARKDOWN {
        return None;
    }
    if !(1..=failures).any(|number| name == number.to_string()) || !entry.is_dir() {
        return Some(entry.to_owned());
    }
    // What is not the result belongs to a bundle only if the bundle's report was written after it.
    let report_time = modified(&entry.join(REPORT)).unwrap_or(SystemTime::UNIX_EPOCH);
    let is_stranger = |path: &PathBuf| {
        let is_draft = path.file_name().is_some_and(|name| name.to_string_lossy().starts_with(DRAFT_PREFIX));
        *path != entry.join(RESULT) && !is_draft && modified(path).is_none_or(|time| time > report_time)
    };
    WalkDir::new(entry).min_depth(1).into_iter().flatten().map(walkdir::DirEntry::into_path).find(is_stranger)
}
