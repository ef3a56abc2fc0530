//! What a triage has found. It is `summary.json` as it stands.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use serde::Serialize;

use crate::observer::Observer;
use crate::workflow::config::Source;

/// Raised when a field changes its meaning or goes; new fields may come without that.
pub const FORMAT_VERSION: u32 = 1;
/// Tells our summary from someone else's file of that name.
pub const FORMAT_NAME: &str = "spirv-shrink triage";
pub const RESULT: &str = "reduced.spv";

#[derive(Default, Serialize)]
pub struct TriageSummary {
    pub version: u32,
    pub format: &'static str,
    /// The largest group first.
    pub failures: Vec<FailureGroup>,
    /// The modules that were run, and those of them whose time was up.
    pub modules: usize,
    pub timeouts: usize,
    pub files_without_module: usize,
    /// The files that there was no time for.
    pub files_not_reached: usize,
    pub unreadable: Vec<UnreadableFile>,
    /// How the first module that does not fail falls short.
    #[serde(skip)]
    pub(super) first_pass: Option<(PathBuf, String)>,
}

#[derive(Serialize)]
pub struct FailureGroup {
    /// Completes "the command ...".
    pub description: String,
    /// The same for the same failure in every triage.
    pub signature: String,
    /// Paths within the folder, sorted.
    pub inputs: Vec<String>,
    /// Within the output folder; `None` until there is a result.
    pub output: Option<String>,
    pub output_bytes: Option<u64>,
    /// The reduction ran to its end.
    #[serde(rename = "finished")]
    pub is_finished: bool,
    /// Why the reduction failed.
    pub error: Option<String>,
    #[serde(skip)]
    pub smallest: FolderModule,
}

/// One module of the folder. The order of the fields is the order of preference.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct FolderModule {
    pub bytes: usize,
    /// Within the folder.
    pub path: PathBuf,
    /// Among the modules of its file.
    pub(super) index: usize,
}

#[derive(Serialize)]
pub struct UnreadableFile {
    pub path: String,
    pub error: String,
}

impl FolderModule {
    pub(super) fn source(&self, folder: &Source) -> Source {
        Source { path: folder.path.join(&self.path), module: NonZeroUsize::new(self.index + 1), ..folder.clone() }
    }
}

impl FailureGroup {
    pub(super) fn note_result(&mut self, index: usize, result: &Path) {
        self.output_bytes = result.metadata().ok().map(|metadata| metadata.len());
        self.output = self.output_bytes.map(|_| format!("{}/{RESULT}", index + 1));
    }
}

impl TriageSummary {
    /// The counts, as sentences that hold none of the user's text.
    pub fn counts(&self) -> String {
        let failing: usize = self.failures.iter().map(|group| group.inputs.len()).sum();
        let mut text = format!(
            "Modules run: {}. Failing files: {failing}. Different failures: {}.",
            self.modules,
            self.failures.len()
        );
        let others = [
            ("Skipped files that hold no module", self.files_without_module),
            ("Unreadable", self.unreadable.len()),
            ("Timed out", self.timeouts),
            ("Files that there was no time for", self.files_not_reached),
        ];
        for (what, count) in others {
            if count > 0 {
                text += &format!(" {what}: {count}.");
            }
        }
        text
    }

    pub(super) fn tell(&self, observer: &dyn Observer) {
        for file in &self.unreadable {
            observer.warn(&format!("skipped: {}", file.error.replace(char::is_control, " ")));
        }
        observer.tell(&self.counts());
    }

    pub(super) fn why_nothing_fails(&self) -> String {
        match &self.first_pass {
            Some((path, lack)) => format!(
                "no module of the folder fails. On {path:?}, the command {lack}. Give that file as the input to see \
                 all of the run"
            ),
            None => "nothing fails, since no module was run; give a folder that holds SPIR-V modules".to_owned(),
        }
    }
}
