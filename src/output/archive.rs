//! `--temp-file-prefix`: keeps each tested candidate as `<prefix>0001.spv` and so on.

use std::ffi::OsString;
use std::fs;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};

use anyhow::{Context, Result, ensure};

use super::destination::ReadFiles;
use crate::process::GivenFile;

pub struct CandidateArchive {
    prefix: OsString,
    /// Never overwritten, though one may well be a candidate kept by an earlier reduction.
    inputs: ReadFiles,
    kept: AtomicU64,
}

impl CandidateArchive {
    pub fn new(prefix: OsString, inputs: ReadFiles) -> Result<Self> {
        let archive = Self { prefix, inputs, kept: AtomicU64::new(0) };
        let first = std::path::absolute(archive.path("1"))?;
        let folder = first.parent().unwrap_or(&first);
        ensure!(folder.is_dir(), "there is no folder {}; create it, or change --temp-file-prefix", folder.display());
        Ok(archive)
    }

    pub fn keep(&self, files: &[GivenFile]) -> Result<()> {
        let mut paths = self.next_paths(files);
        while paths.iter().any(|path| self.inputs.contains(path)) {
            paths = self.next_paths(files);
        }
        for (path, file) in paths.iter().zip(files) {
            fs::write(path, &file.content).with_context(|| format!("cannot keep a candidate as {}", path.display()))?;
        }
        Ok(())
    }

    fn next_paths(&self, files: &[GivenFile]) -> Vec<PathBuf> {
        let number = self.kept.fetch_add(1, Ordering::Relaxed) + 1;
        let path = |(index, file): (usize, &GivenFile)| match index {
            0 => self.path(&format!("{number:04}.{}", file.extension)),
            _ => self.path(&format!("{number:04}.{}.{}", index + 1, file.extension)),
        };
        files.iter().enumerate().map(path).collect()
    }

    fn path(&self, ending: &str) -> PathBuf {
        let mut name = self.prefix.clone();
        name.push(ending);
        name.into()
    }
}
