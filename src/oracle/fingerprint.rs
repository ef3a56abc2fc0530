//! Everything that a stored verdict depends on, as one hash.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::failure::Symptom;
use super::state::digest;
use super::tester::Tester;
use crate::pattern::pattern;
use crate::process::{UserCommand, UserFolder, platform};

/// A larger file is a tool, not a script: it is known by its size and date, and not searched for names.
const MAX_SCRIPT_BYTES: u64 = 1 << 20;
const MAX_FILES: usize = 10_000;

pattern!(NAME, r"(>\s*)?([\w./+-]+)");

/// The files that the command seems to depend on, each with its date before the first run.
pub struct Dependencies(BTreeMap<PathBuf, Option<SystemTime>>);

impl Dependencies {
    /// Finds the files that the command names or is given copies of, and in turn the programs and the
    /// files of the user's folder that scripts among them name. `ours` are paths that the reducer writes.
    pub fn find(command: &UserCommand, folder: &UserFolder, ours: &[PathBuf]) -> Self {
        let words = command.words();
        let values = words.iter().filter_map(|word| Some(word.to_str()?.split_once('=')?.1.into()));
        let named = words.iter().cloned().chain(values).flat_map(|word| places(Path::new(&word), folder));
        let mut pending: Vec<PathBuf> = named.filter(|path| path.is_file()).collect();
        pending.extend(folder.additions().map(Path::to_owned));
        pending.extend(words.iter().flat_map(|word| mentioned(&word.to_string_lossy(), folder)));

        let mut found = BTreeMap::new();
        while let Some(path) = pending.pop().filter(|_| found.len() < MAX_FILES) {
            let Ok(path) = path.canonicalize() else { continue };
            if ours.contains(&path) || found.insert(path.clone(), modified(&path)).is_some() {
                continue;
            }
            pending.extend(fs::read_dir(&path).into_iter().flatten().flatten().map(|entry| entry.path()));
            if let Some(text) = small_file(&path).and_then(|content| String::from_utf8(content).ok()) {
                pending.extend(mentioned(&text, folder));
            }
        }
        Self(found)
    }

    pub fn files(self) -> Vec<PathBuf> {
        self.0.into_keys().collect()
    }

    /// The hash of the setup, once the first run is over. `settings` holds what else bears on a verdict.
    pub fn fingerprint(&self, tester: &Tester, input: &[u8], settings: &str) -> String {
        let invocation = &tester.invocation;
        let words: Vec<OsString> = match &invocation.command {
            UserCommand::Words(words) => words.clone(),
            UserCommand::ShellLine(line) => vec![line.clone()],
        };
        let mut parts =
            vec![digest(&invocation.order.apply(input)), invocation.retries.to_string(), settings.to_owned()];
        parts.extend(words.iter().map(|word| digest(word.as_encoded_bytes())));
        for symptom in &tester.failure.symptoms {
            parts.push(symptom.to_string());
            parts.extend(symptom.lines().iter().map(|line| line.pattern.to_string()));
            if let Symptom::BadOutput { validator, .. } = symptom {
                parts.push(format!("{} {:?}", identity(&validator.program), validator.options()));
            }
        }
        // What the first run changed is the command's own log or scratch file.
        let read_only = self.0.iter().filter(|(path, before)| path.is_file() && modified(path) == **before);
        parts.extend(read_only.map(|(path, _)| format!("{:?} {}", path.file_name(), identity(path))));
        digest(parts.join("\0").as_bytes())[..32].to_owned()
    }
}

/// Where a word may lead: to a program on PATH, or to a file.
fn places(word: &Path, folder: &UserFolder) -> impl Iterator<Item = PathBuf> + use<> {
    which::which(word).into_iter().chain([folder.locate(word)])
}

/// The programs, and the files of the user's folder, that a script names and does not itself write.
fn mentioned(script: &str, folder: &UserFolder) -> Vec<PathBuf> {
    let mut is_written = BTreeMap::<&str, bool>::new();
    for name in NAME.captures_iter(script) {
        let text = name.get(2).map_or("", |text| text.as_str());
        *is_written.entry(text).or_default() |= name.get(1).is_some();
    }
    let mut files = Vec::new();
    for name in is_written.into_iter().filter(|(_, written)| !written).map(|(name, _)| name) {
        // The second form is what remains of `$(dirname "$0")/helper`.
        for path in [name, name.trim_start_matches('/')].into_iter().flat_map(|form| places(Path::new(form), folder)) {
            let Some(metadata) = path.metadata().ok().filter(fs::Metadata::is_file) else { continue };
            if platform::is_executable(&metadata) || path != Path::new(name) {
                files.push(path);
            }
        }
    }
    files
}

fn identity(file: &Path) -> String {
    small_file(file).map(|content| digest(&content)).unwrap_or_else(|| {
        let age = modified(file).and_then(|date| date.duration_since(SystemTime::UNIX_EPOCH).ok()).unwrap_or_default();
        format!("{} {}", file.metadata().map_or(0, |metadata| metadata.len()), age.as_nanos())
    })
}

fn small_file(path: &Path) -> Option<Vec<u8>> {
    path.metadata().ok().filter(|metadata| metadata.is_file() && metadata.len() <= MAX_SCRIPT_BYTES)?;
    fs::read(path).ok()
}

fn modified(path: &Path) -> Option<SystemTime> {
    path.metadata().ok()?.modified().ok()
}
