//! The bundle's folder: it is written whole or not at all, and never at the cost of someone's files.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use walkdir::WalkDir;

use super::layout::REPORT;
use crate::output::{Content, FolderKind, NewFiles, OwnedFolder, real_path};
use crate::workflow::Config;

pub struct BundleFolder {
    folder: OwnedFolder,
    /// Whether it is a bundle and nothing else. A triage leaves the user's files beside a result.
    is_alone: bool,
}

impl BundleFolder {
    /// Refuses a folder that is not new, empty or an unchanged bundle, before any work is done. None of `outside` may
    /// lie within it.
    pub fn check(path: &Path, outside: &[&Path], config: &Config) -> Result<Self> {
        let real = real_path(path).with_context(|| cannot_write(path))?;
        for file in outside {
            let is_within = real_path(file).is_ok_and(|file| file.starts_with(&real));
            ensure!(!is_within, "the report folder would replace {}; give --report another folder", file.display());
        }
        let read = config.read_files_beside(Some(path));
        let folder = OwnedFolder::new(path, FolderKind::Bundle, config.steering.anonymize, &read);
        // Taking the lock shows that the folder can be made and written to.
        let _lock = folder.lock().with_context(|| cannot_write(path))?;
        let bundle = Self { folder, is_alone: true };
        bundle.check_content()?;
        Ok(bundle)
    }

    pub fn of_triage(folder: &OwnedFolder) -> Self {
        Self { folder: folder.clone(), is_alone: false }
    }

    /// As the user wrote it.
    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    pub fn has_bundle(&self) -> bool {
        self.path().join(REPORT).exists()
    }

    /// Puts a copy of the bundle in `draft` in the place of the earlier one.
    pub fn replace_with(&self, draft: &Path) -> Result<()> {
        let mut files = NewFiles::new();
        for entry in WalkDir::new(draft).min_depth(1) {
            let path = entry?.into_path();
            let place = path.strip_prefix(draft)?.to_owned();
            files.insert(place, if path.is_dir() { Content::Folder } else { Content::CopyOf(path) });
        }
        let _lock = self.folder.lock()?;
        if self.is_alone {
            self.check_content()?;
        }
        self.folder.replace_all(&files)
    }

    fn check_content(&self) -> Result<()> {
        const NEXT_STEP: &str = "give --report a new or empty folder";
        let name = self.path().display();
        let survey = self.folder.survey().with_context(|| cannot_write(self.path()))?;
        if let Some(file) = survey.changed.first() {
            let file = file.display();
            bail!(
                "the report folder {name} holds {file}, which has been edited or is read by this reduction; {NEXT_STEP}"
            );
        }
        match survey.unlisted.first().map(|file| file.display()) {
            Some(file) if survey.was_anonymous.is_none() => {
                bail!(
                    "the report folder {name} holds other files, such as {file}, and no list of a bundle; {NEXT_STEP}"
                )
            }
            Some(file) => bail!("the report folder {name} holds other files, such as {file}; {NEXT_STEP}"),
            None => Ok(()),
        }
    }
}

fn cannot_write(path: &Path) -> String {
    format!("cannot write the report to {}; give --report another folder", path.display())
}
