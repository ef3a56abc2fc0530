//! The list of what we wrote into a folder.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, ErrorKind};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::output::whole::replace;

const FORMAT_VERSION: u32 = 1;
/// Stands in the list where a file has its hash.
pub const FOLDER: &str = "folder";

/// Each kind has a list of its own name, so that a bundle never replaces the result of a triage.
#[derive(Clone, Copy)]
pub enum FolderKind {
    Bundle,
    Triage,
    /// A numbered folder of a triage.
    Result,
    OtherFailures,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct FileList {
    version: u32,
    pub anonymous: bool,
    /// The hash of each file. One that is being replaced has two, so that it is ours wherever we are stopped.
    files: BTreeMap<String, BTreeSet<String>>,
}

impl FolderKind {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Bundle => "bundle",
            Self::Triage => "triage",
            Self::Result => "result",
            Self::OtherFailures => "other-failures",
        }
    }
}

impl FileList {
    pub fn read(path: &Path) -> Result<Option<Self>> {
        let content = match fs::read(path) {
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => return Ok(None),
            content => content.with_context(|| format!("cannot read {}", path.display()))?,
        };
        let list: Self = serde_json::from_slice(&content).with_context(|| {
            format!("{} is damaged, or from a later spirv-shrink; use another folder", path.display())
        })?;
        ensure!(
            list.version == FORMAT_VERSION,
            "{} is from a later spirv-shrink; use that, or another folder",
            path.display()
        );
        Ok(Some(list))
    }

    pub fn write(&mut self, path: &Path) -> Result<()> {
        self.version = FORMAT_VERSION;
        Ok(replace(path, (serde_json::to_string_pretty(self)? + "\n").as_bytes(), true)?)
    }

    pub fn hashes_of(&self, place: &Path) -> Option<&BTreeSet<String>> {
        self.files.get(&key(place))
    }

    pub fn allow(&mut self, place: &Path, hash: &str) {
        self.files.entry(key(place)).or_default().insert(hash.to_owned());
    }

    pub fn forget(&mut self, place: &Path) {
        self.files.remove(&key(place));
    }
}

/// The name of `place` in the list, the same on every system. It is only ever compared and never opened, so a list cannot lead out of its folder.
fn key(place: &Path) -> String {
    let parts: Vec<String> = place.iter().map(|part| part.as_encoded_bytes().escape_ascii().to_string()).collect();
    parts.join("/")
}

/// SHA-256, in hex.
pub fn file_digest(file: &Path) -> io::Result<String> {
    let (mut reader, mut hash) = (BufReader::new(File::open(file)?), Sha256::new());
    while !reader.fill_buf()?.is_empty() {
        hash.update(reader.buffer());
        reader.consume(reader.buffer().len());
    }
    Ok(hash.finalize().iter().map(|byte| format!("{byte:02x}")).collect())
}
