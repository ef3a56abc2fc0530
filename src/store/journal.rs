//! A file of records that is only ever appended to, so that it stays readable however a reduction ends.
//!
//! Each line is a key, a space and a value. A later line overrules an earlier one with the same key. The caller
//! skips a value that it does not know, such as the torn last one of a killed reduction.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

pub struct Journal {
    path: PathBuf,
    file: File,
}

impl Journal {
    /// Opens or creates the file, and hands each key and value in it to `take`, oldest first.
    pub fn open(path: PathBuf, take: impl FnMut(&str, &str)) -> Result<Self> {
        let open = || -> io::Result<File> {
            let mut file = File::options().append(true).create(true).open(&path)?;
            let content = fs::read(&path)?;
            if content.last().is_some_and(|&last| last != b'\n') {
                file.write_all(b"\n")?;
            }
            for_each_record(&content, take);
            Ok(file)
        };
        let file = open().with_context(|| format!("cannot keep verdicts in {}; check --state", path.display()))?;
        Ok(Self { path, file })
    }

    /// Reads a journal that we no longer write to. One that is not there is empty.
    pub(super) fn read(path: &Path, take: impl FnMut(&str, &str)) {
        for_each_record(&fs::read(path).unwrap_or_default(), take);
    }

    pub fn append(&self, key: &str, value: &str) -> Result<()> {
        // One write, so that the lines of several threads do not mix.
        let line = format!("{key} {value}\n");
        (&self.file).write_all(line.as_bytes()).with_context(|| format!("cannot write to {}", self.path.display()))
    }
}

fn for_each_record(content: &[u8], mut take: impl FnMut(&str, &str)) {
    for line in String::from_utf8_lossy(content).lines() {
        if let Some((key, value)) = line.split_once(' ') {
            take(key, value);
        }
    }
}
