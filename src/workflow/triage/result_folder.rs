//! The numbered folder of one failure.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::output::{Content, NewFiles, OwnedFolder};

pub const RESULT: &str = "reduced.spv";
const REPORT: &str = "report.md";
/// All that release 0.2.0, which kept no list, wrote here.
const UNLISTED_NAMES: &[&str] = &[RESULT, "reduced.spvasm", REPORT, "repro.sh", "repro.amber", "files"];

pub struct ResultFolder(pub OwnedFolder);

impl ResultFolder {
    pub fn result(&self) -> PathBuf {
        self.0.path().join(RESULT)
    }

    pub fn result_bytes(&self) -> Option<u64> {
        self.result().metadata().ok().filter(fs::Metadata::is_file).map(|metadata| metadata.len())
    }

    pub fn has_bundle(&self) -> bool {
        self.result().with_file_name(REPORT).exists() && self.result().with_file_name("repro.sh").exists()
    }

    /// A file of ours that the user has edited. The folder then stays as it is, since its files belong together.
    pub fn edited_file(&self) -> Option<PathBuf> {
        let Ok(survey) = self.0.survey() else { return Some(self.0.list_path()) };
        let own_result =
            survey.unlisted.iter().filter(|place| survey.was_anonymous.is_some() && *place == Path::new(RESULT));
        survey.changed.iter().chain(own_result).next().map(|place| self.0.path().join(place))
    }

    /// Without a list we cannot tell what the user has edited, so the result and its bundle move to a subfolder.
    pub fn move_unlisted_aside(&self) -> Result<Option<PathBuf>> {
        if self.0.list_path().exists() || !self.result().exists() {
            return Ok(None);
        }
        let aside = free_name(|number| self.0.path().join(format!("earlier-{number}")));
        let context = || format!("cannot move the earlier result to {}", aside.display());
        fs::create_dir(&aside).with_context(context)?;
        let names = if self.has_bundle() { UNLISTED_NAMES } else { &[RESULT] };
        for name in names.iter().filter(|name| self.0.path().join(name).exists()) {
            fs::rename(self.0.path().join(name), aside.join(name)).with_context(context)?;
        }
        Ok(Some(aside))
    }

    /// Makes `module` the result, with no bundle.
    pub fn store(&self, module: &[u8]) -> Result<()> {
        self.0.replace_all(&NewFiles::from([(RESULT.into(), Content::Bytes(module))]))
    }
}

/// The first of `name(1)`, `name(2)` and so on that is not taken.
pub fn free_name(name: impl Fn(usize) -> PathBuf) -> PathBuf {
    (1..).map(name).find(|path| path.symlink_metadata().is_err()).expect("numbers do not run out")
}
