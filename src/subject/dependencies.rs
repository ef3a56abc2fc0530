//! The files that a command depends on.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::path::{MAIN_SEPARATOR, Path, PathBuf};
use std::time::SystemTime;

use crate::pattern::pattern;
use crate::process::{UserFolder, file_identity, modified, platform, small_file};

const MAX_FILES: usize = 10_000;

pattern!(NAME, r"(>\s*)?(?:%~dp0)?([\w./+-]+)");

/// The files that the command seems to depend on, each with its date before the first run.
pub struct Dependencies(BTreeMap<PathBuf, Option<SystemTime>>);

impl Dependencies {
    /// Finds the files that the command names or is given copies of, and in turn the programs and the
    /// files of the user's folder that scripts among them name. `ours` are paths that the reducer writes.
    pub fn find(words: &[OsString], folder: &UserFolder, ours: &[PathBuf]) -> Self {
        let values = words.iter().filter_map(|word| Some(word.to_str()?.split_once('=')?.1.into()));
        let named = words.iter().cloned().chain(values).flat_map(|word| places(Path::new(&word), folder));
        let mut pending: Vec<PathBuf> = named.filter(|path| path.is_file()).collect();
        pending.extend(folder.additions().map(Path::to_owned));
        pending.extend(words.iter().flat_map(|word| mentioned(&word.to_string_lossy(), folder)));

        let mut found = BTreeMap::new();
        while let Some(path) = pending.pop().filter(|_| found.len() < MAX_FILES) {
            let Ok(path) = dunce::canonicalize(path) else { continue };
            if ours.contains(&path) || found.insert(path.clone(), modified(&path)).is_some() {
                continue;
            }
            pending.extend(fs::read_dir(&path).into_iter().flatten().flatten().map(|entry| entry.path()));
            if let Some(script) = small_file(&path).filter(|content| !content.contains(&0)) {
                pending.extend(mentioned(&String::from_utf8_lossy(&script), folder));
            }
        }
        Self(found)
    }

    pub fn files(self) -> Vec<PathBuf> {
        self.0.into_keys().collect()
    }

    /// Each file and the identity of its content, once the first run is over. What that run changed is the command's own log
    /// or scratch file, and is left out.
    pub fn identities(&self) -> Vec<(&Path, String)> {
        let read_only = self.0.iter().filter(|(path, before)| path.is_file() && modified(path) == **before);
        read_only.map(|(path, _)| (path.as_path(), file_identity(path))).collect()
    }
}

/// Where a word may lead: to a program on PATH, or to a file.
fn places(word: &Path, folder: &UserFolder) -> impl Iterator<Item = PathBuf> + use<> {
    which::which(word).into_iter().chain([folder.locate(word)])
}

/// The programs, and the files of the user's folder, that a script names and does not itself write.
fn mentioned(script: &str, folder: &UserFolder) -> Vec<PathBuf> {
    let script = script.replace(MAIN_SEPARATOR, "/");
    let mut is_written = BTreeMap::<&str, bool>::new();
    for name in NAME.captures_iter(&script) {
        let text = name.get(2).map_or("", |text| text.as_str());
        *is_written.entry(text).or_default() |= name.get(1).is_some();
    }
    let mut files = Vec::new();
    for name in is_written.into_iter().filter(|(_, written)| !written).map(|(name, _)| name) {
        // The second form is what remains of `$(dirname "$0")/helper`.
        for path in [name, name.trim_start_matches('/')].into_iter().flat_map(|form| places(Path::new(form), folder)) {
            if platform::is_program(&path) || (path.is_file() && path != Path::new(name)) {
                files.push(path);
            }
        }
    }
    files
}
