//! `--temp-file-prefix`: keeps each tested candidate as `<prefix>0001.spv` and so on.

use std::ffi::OsString;
use std::fs;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};

use anyhow::{Context, Result};

use super::read_files::ReadFiles;
use super::whole::replace;
use crate::pattern::pattern;
use crate::process::GivenFile;

const OPTION: &str = "--temp-file-prefix";

pub struct CandidateArchive {
    prefix: OsString,
    kept: AtomicU64,
}

impl CandidateArchive {
    /// Refuses a prefix with which some candidate could get the name of a file that is read.
    pub fn new(prefix: OsString, read: &ReadFiles) -> Result<Self> {
        pattern!(ENDING, r"^\d{4,}(\.\d+)?\.[^.]*$");
        let archive = Self { prefix, kept: AtomicU64::new(0) };
        let sample = std::path::absolute(archive.path("1"))?;
        let (folder, name) = sample.parent().zip(sample.file_name()).context("the prefix names no file")?;
        let listing = fs::read_dir(folder)
            .with_context(|| format!("there is no folder {}; create it, or change {OPTION}", folder.display()))?;
        for entry in listing.flatten() {
            // The file system may not tell upper case from lower, so the name is put together as `keep` would.
            let found = entry.file_name();
            let ending = found.as_encoded_bytes().get(name.len() - 1..).and_then(|ending| str::from_utf8(ending).ok());
            if let Some(ending) = ending.filter(|ending| ENDING.is_match(ending)) {
                read.refuse(&archive.path(ending), OPTION)?;
            }
        }
        Ok(archive)
    }

    pub fn keep(&self, files: &[GivenFile]) -> Result<()> {
        let number = self.kept.fetch_add(1, Ordering::Relaxed) + 1;
        for (index, file) in files.iter().enumerate() {
            let path = match index {
                0 => self.path(&format!("{number:04}.{}", file.extension)),
                _ => self.path(&format!("{number:04}.{}.{}", index + 1, file.extension)),
            };
            replace(&path, &file.content, false)
                .with_context(|| format!("cannot keep a candidate as {}", path.display()))?;
        }
        Ok(())
    }

    fn path(&self, ending: &str) -> PathBuf {
        let mut name = self.prefix.clone();
        name.push(ending);
        name.into()
    }
}
