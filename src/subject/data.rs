//! The data that the user chose for a shader, and the options that give it to another process.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use tempfile::TempDir;

use crate::data::{Binding, DataOptions};
use crate::process::digest;

/// What a shader runs on, on a driver or in the evaluator.
#[derive(Clone, Default)]
pub struct DataChoice {
    /// With the content of the files below.
    pub options: DataOptions,
    /// If the user gave one.
    pub seed: Option<u64>,
    /// Whether the user gave `--groups`.
    pub has_groups: bool,
    /// The texts of `--set` that need a module's names. [`Self::for_input`] moves them into the options.
    pub named: Vec<String>,
    pub buffer_files: BTreeMap<Binding, PathBuf>,
    pub push_constants_file: Option<PathBuf>,
    /// It is no error if the input has no use for some of it.
    pub may_be_unused: bool,
    pub work_dir: PathBuf,
    /// The folder in `work_dir` that holds the files of an AmberScript's data.
    pub stated_files: Option<Arc<TempDir>>,
}

impl DataChoice {
    pub fn with_seed(&self, seed: u64) -> Self {
        Self { options: DataOptions { seed, ..self.options.clone() }, ..self.clone() }
    }

    /// A text that changes when the data does, wherever its files lie.
    pub fn identity(&self) -> String {
        let DataOptions { seed, buffers, push_constants, specializations, groups: [x, y, z], entry, .. } =
            &self.options;
        let mut parts = vec![format!("seed {seed}"), format!("groups {x},{y},{z}")];
        parts.extend(entry.iter().map(|name| format!("entry {name}")));
        parts.extend(specializations.iter().map(|(id, value)| format!("spec {id}={value}")));
        parts.extend(buffers.iter().map(|(binding, bytes)| format!("buffer {binding}={}", digest(bytes))));
        parts.extend(push_constants.iter().map(|bytes| format!("push constants {}", digest(bytes))));
        parts.extend(self.options.settings().iter().chain(&self.named).map(|setting| format!("set {setting}")));
        parts.join(", ")
    }

    /// The options that give a `--run` this data, wherever it is started.
    pub fn words(&self) -> Result<Vec<OsString>> {
        let mut words: Vec<OsString> = vec![format!("--seed={}", self.options.seed).into()];
        let [x, y, z] = self.options.groups;
        if [x, y, z] != [1, 1, 1] {
            words.push(format!("--groups={x},{y},{z}").into());
        }
        if let Some(entry) = &self.options.entry {
            words.push(format!("--entry={entry}").into());
        }
        let general = words.len();
        for (id, value) in &self.options.specializations {
            words.push(format!("--spec={id}={value}").into());
        }
        words.extend(self.options.settings().iter().map(|setting| format!("--set={setting}").into()));
        for (binding, file) in &self.buffer_files {
            words.push(with_path(&format!("--buffer={binding}="), file)?);
        }
        if let Some(file) = &self.push_constants_file {
            words.push(with_path("--push-constants=", file)?);
        }
        // A candidate may have lost what these are for.
        if words.len() > general {
            words.push("--allow-unused-data".into());
        }
        Ok(words)
    }
}

fn with_path(start: &str, file: &Path) -> Result<OsString> {
    let mut word = OsString::from(start);
    word.push(std::path::absolute(file)?);
    Ok(word)
}
