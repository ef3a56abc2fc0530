//! The files that a reduction reads, and therefore never writes.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, bail};
use same_file::Handle;
use walkdir::WalkDir;

use super::paths::real_path;

pub const STANDARD_STREAM: &str = "-";

/// What a file is to the user. It completes "the file is ...".
pub type ReadRole = &'static str;

/// Clones share the list.
#[derive(Clone, Default)]
pub struct ReadFiles {
    /// Those that were named one by one. They are known under any name, a hard link too.
    named: Arc<[(PathBuf, ReadRole)]>,
    /// The real path of each file in a folder that was named. We replace by renaming, which spares its hard links.
    in_folders: Arc<HashMap<PathBuf, ReadRole>>,
}

impl ReadFiles {
    /// A folder among `paths` stands for the files in and below it, but for those in the folders that are `ours`.
    pub fn new(paths: Vec<(PathBuf, ReadRole)>, ours: &[&Path]) -> Self {
        let ours: Vec<PathBuf> = ours.iter().filter_map(|folder| real_path(folder).ok()).collect();
        let is_ours = |entry: &walkdir::DirEntry| {
            let is_subfolder = entry.depth() > 0 && entry.file_type().is_dir();
            is_subfolder && real_path(entry.path()).is_ok_and(|path| ours.contains(&path))
        };
        let (folders, named): (Vec<_>, Vec<_>) = paths.into_iter().partition(|(path, _)| path.is_dir());
        let mut in_folders = HashMap::new();
        for (folder, role) in folders {
            let entries = WalkDir::new(folder).follow_links(true).into_iter().filter_entry(|entry| !is_ours(entry));
            let files = entries.flatten().filter(|entry| entry.file_type().is_file());
            in_folders.extend(files.filter_map(|file| Some((real_path(file.path()).ok()?, role))));
        }
        Self { named: named.into(), in_folders: in_folders.into() }
    }

    pub fn contains(&self, name: &Path) -> bool {
        self.role_of(name).is_some()
    }

    /// Fails if `name`, which `option` would write, is one of these files.
    pub fn refuse(&self, name: &Path, option: &str) -> Result<()> {
        match self.role_of(name) {
            Some(role) => bail!("{} is {role}, which is never changed; give {option} another name", name.display()),
            None => Ok(()),
        }
    }

    fn role_of(&self, name: &Path) -> Option<ReadRole> {
        // Opening a named pipe would wait for its writer.
        if !name.is_file() {
            return None;
        }
        let handle = Handle::from_path(name).ok();
        let named = self.named.iter().find(|(path, _)| handle.is_some() && handle_of(path) == handle);
        named.map(|(_, role)| *role).or_else(|| self.in_folders.get(&real_path(name).ok()?).copied())
    }
}

fn handle_of(path: &Path) -> Option<Handle> {
    if path == Path::new(STANDARD_STREAM) {
        return Handle::stdin().ok();
    }
    path.is_file().then(|| Handle::from_path(path).ok())?
}
