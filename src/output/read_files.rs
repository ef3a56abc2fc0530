//! The files that a reduction reads, and therefore never writes.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, bail};
use same_file::Handle;

use super::paths::real_path;

pub const STANDARD_STREAM: &str = "-";

/// What a file is to the user. It completes "the file is ...".
pub type ReadRole = &'static str;

/// Clones share the list.
#[derive(Clone, Default)]
pub struct ReadFiles {
    /// Those that were named one by one. They are known under any name, a hard link too.
    named: Arc<[(PathBuf, ReadRole)]>,
    /// The real path of each file that was found in a folder or a script. They are too many to open one by one, and
    /// we replace by renaming, which spares their hard links.
    found: Arc<HashMap<PathBuf, ReadRole>>,
}

impl ReadFiles {
    pub fn new(named: Vec<(PathBuf, ReadRole)>, found: HashMap<PathBuf, ReadRole>) -> Self {
        Self { named: named.into(), found: found.into() }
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
        named.map(|(_, role)| *role).or_else(|| self.found.get(&real_path(name).ok()?).copied())
    }
}

fn handle_of(path: &Path) -> Option<Handle> {
    if path == Path::new(STANDARD_STREAM) {
        return Handle::stdin().ok();
    }
    path.is_file().then(|| Handle::from_path(path).ok())?
}
