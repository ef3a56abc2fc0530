//! Verdicts on disk, from which a reduction resumes.
//!
//! A folder holds one file for each setup, named `v1-<fingerprint>.verdicts` after the version of this
//! format. Each line is the SHA-256 of a candidate in hex, a space, and `yes` or `no`. Lines are only
//! ever appended, and one that is anything else, such as the torn last one of a killed reduction, is skipped.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use sha2::{Digest, Sha256};

const FORMAT_VERSION: u32 = 1;
const EXTENSION: &str = "verdicts";

pub struct State {
    path: PathBuf,
    file: File,
    stored: HashMap<String, bool>,
    /// Whether the folder holds verdicts, but only for other setups.
    pub is_outdated: bool,
}

impl State {
    pub fn open(folder: &Path, fingerprint: &str) -> Result<Self> {
        let path = folder.join(format!("v{FORMAT_VERSION}-{fingerprint}.{EXTENSION}"));
        let open = || -> Result<Self> {
            let is_log = |entry: fs::DirEntry| entry.path().extension().is_some_and(|extension| extension == EXTENSION);
            let is_outdated = !path.exists() && fs::read_dir(folder)?.flatten().any(is_log);
            let mut file = File::options().read(true).append(true).create(true).open(&path)?;
            let mut content = Vec::new();
            file.read_to_end(&mut content)?;
            if content.last().is_some_and(|&last| last != b'\n') {
                file.write_all(b"\n")?;
            }
            let stored = String::from_utf8_lossy(&content).lines().filter_map(parse_record).collect();
            Ok(Self { path: path.clone(), file, stored, is_outdated })
        };
        open().with_context(|| format!("cannot keep verdicts in {}; check --state", folder.display()))
    }

    /// How many verdicts earlier reductions left.
    pub fn stored_verdicts(&self) -> usize {
        self.stored.len()
    }

    pub fn recall(&self, module: &[u8]) -> Option<bool> {
        if self.stored.is_empty() { None } else { self.stored.get(&digest(module)).copied() }
    }

    pub fn record(&self, module: &[u8], interesting: bool) -> Result<()> {
        // One write, so that the lines of several threads do not mix.
        let line = format!("{} {}\n", digest(module), if interesting { "yes" } else { "no" });
        (&self.file).write_all(line.as_bytes()).with_context(|| format!("cannot write to {}", self.path.display()))
    }
}

fn parse_record(line: &str) -> Option<(String, bool)> {
    match line.split_once(' ')? {
        (digest, "yes") => Some((digest.to_owned(), true)),
        (digest, "no") => Some((digest.to_owned(), false)),
        _ => None,
    }
}

pub fn digest(bytes: &[u8]) -> String {
    Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_cut_anywhere_gives_no_wrong_verdict_and_takes_new_ones() {
        let folder = tempfile::tempdir().unwrap();
        let open = || State::open(folder.path(), "setup").unwrap();
        let state = open();
        state.record(b"a", true).unwrap();
        state.record(b"b", false).unwrap();
        let whole = fs::read(&state.path).unwrap();
        for length in 0..=whole.len() {
            fs::write(&state.path, &whole[..length]).unwrap();
            open().record(b"c", true).unwrap();
            let resumed = open();
            assert_eq!(resumed.recall(b"a"), (length >= 68).then_some(true));
            assert_eq!(resumed.recall(b"b"), (length >= whole.len() - 1).then_some(false));
            assert_eq!(resumed.recall(b"c"), Some(true));
        }
    }
}
