//! The folder that the user works in, and the files that they add to it from elsewhere.

use std::ffi::OsString;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, bail};

#[derive(Clone, Debug)]
pub struct UserFolder {
    path: PathBuf,
    /// The base name and the real place of each addition.
    additions: Vec<(OsString, PathBuf)>,
}

impl UserFolder {
    pub fn new(path: PathBuf, additions: &[PathBuf]) -> Result<Self> {
        let mut folder = Self { path, additions: Vec::new() };
        for addition in additions {
            let source = dunce::canonicalize(folder.path.join(addition))
                .with_context(|| format!("cannot copy {} into the sandboxes", addition.display()))?;
            let Some(name) = addition.file_name().or(source.file_name()).map(OsString::from) else {
                bail!("cannot copy {} into the sandboxes: it has no base name", addition.display());
            };
            if folder.additions.iter().any(|(taken, other)| *taken == name && *other != source) {
                bail!("two paths to copy are named {}; rename one, or copy the folder around it", name.display());
            }
            folder.additions.push((name, source));
        }
        Ok(folder)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn additions(&self) -> impl Iterator<Item = &Path> {
        self.additions.iter().map(|(_, source)| source.as_path())
    }

    /// Each addition, with the name that it has in a sandbox.
    pub(super) fn named_additions(&self) -> &[(OsString, PathBuf)] {
        &self.additions
    }

    /// The real place of what a run knows as `path`.
    pub fn locate(&self, path: &Path) -> PathBuf {
        let mut parts = path.components().filter(|part| *part != Component::CurDir);
        let first = parts.next().map(Component::as_os_str);
        match self.additions.iter().find(|(name, _)| Some(name.as_os_str()) == first) {
            Some((_, source)) => parts.fold(source.clone(), |path, part| path.join(part)),
            None => self.path.join(path),
        }
    }
}
