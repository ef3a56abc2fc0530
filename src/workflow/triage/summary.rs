//! What the triages into one folder have found. It is `summary.json` as it stands.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::cause::Cause;

/// Raised when a field changes its meaning or goes; new fields may come without that.
pub const FORMAT_VERSION: u32 = 1;
/// Tells our summary from someone else's file of that name.
pub const FORMAT_NAME: &str = "spirv-shrink triage";

/// Under `--anonymize`, a hash stands wherever a file of the input folder is named.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct TriageSummary {
    pub version: u32,
    pub format: String,
    /// Release 0.2.0 did not state it.
    pub anonymous: Option<bool>,
    /// In the order of their numbers.
    pub failures: Vec<FailureGroup>,
    /// Results of earlier triages that no longer fail.
    pub earlier: Vec<FailureGroup>,
    /// No number is given twice, even if its folder is gone.
    pub last_number: usize,
    /// The modules that were run, and those of them whose time was up.
    pub modules: usize,
    pub timeouts: usize,
    pub timed_out: Vec<String>,
    /// How many modules the check could say nothing about, for each reason.
    pub not_judged: BTreeMap<String, usize>,
    pub files_without_module: usize,
    /// The files that there was no time for.
    pub files_not_reached: usize,
    pub unreadable: Vec<UnreadableFile>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct FailureGroup {
    /// The name of its folder.
    pub number: usize,
    /// No earlier triage into this folder has found it.
    #[serde(rename = "new")]
    pub is_new: bool,
    /// Completes "the command ...".
    pub description: String,
    /// The same for the same failure in every triage.
    pub signature: String,
    /// What its inputs showed when the result was made, if the result has since shown something else.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub former_signature: Option<String>,
    /// Paths within the folder of this triage.
    pub inputs: BTreeSet<String>,
    /// Those that only earlier triages have seen.
    pub earlier_inputs: BTreeSet<String>,
    /// Within the output folder; `None` until there is a result.
    pub output: Option<String>,
    pub output_bytes: Option<u64>,
    pub reduced_from: Option<ReducedInput>,
    /// The reduction ran to its end.
    #[serde(rename = "finished")]
    pub is_finished: bool,
    /// `--anonymize` had to leave text of the input in its folder.
    #[serde(rename = "text_left")]
    pub has_text_left: bool,
    /// That text is in the result itself, and not only in its bundle.
    #[serde(rename = "text_left_in_result")]
    pub has_text_in_result: bool,
    /// The result needs only the passes that `--find-pass` has singled out, and may not fail under the whole command.
    #[serde(rename = "found_pass")]
    pub has_short_command: bool,
    /// Why this triage's reduction failed.
    pub error: Option<String>,
    /// What tells it from other wrong results.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cause: Option<Cause>,
    /// A hash of the module and the command line for each finished reduction, so that none is made twice.
    pub reductions: BTreeSet<String>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct ReducedInput {
    pub input: String,
    pub bytes: usize,
    /// Of the module as a binary.
    pub hash: String,
}

#[derive(Serialize, Deserialize)]
pub struct UnreadableFile {
    pub path: String,
    pub error: String,
}

impl TriageSummary {
    /// The counts, as sentences that hold none of the user's text.
    pub fn counts(&self) -> String {
        let failing: BTreeSet<&String> = self.failures.iter().flat_map(|group| &group.inputs).collect();
        let new = self.new_numbers().len();
        let mut text = format!(
            "Modules run: {}. Failing files: {}. Different failures: {}.",
            self.modules,
            failing.len(),
            self.failures.len()
        );
        if self.has_history() {
            text += &format!(" New: {new}.");
        }
        let others = [
            ("Earlier results that no longer fail", self.earlier.len()),
            ("Skipped files that hold no module", self.files_without_module),
            ("Unreadable", self.unreadable.len()),
            ("Timed out", self.timeouts),
            ("Files that there was no time for", self.files_not_reached),
        ];
        for (what, count) in others.into_iter().filter(|(_, count)| *count > 0) {
            text += &format!(" {what}: {count}.");
        }
        for (reason, count) in &self.not_judged {
            text += &format!(" Not judged, as {reason}: {count}.");
        }
        text
    }

    pub fn new_numbers(&self) -> Vec<usize> {
        self.failures.iter().filter(|group| group.is_new).map(|group| group.number).collect()
    }

    /// Whether an earlier triage has written to the folder.
    pub fn has_history(&self) -> bool {
        self.last_number > self.new_numbers().len()
    }

    pub fn has_text_left(&self) -> bool {
        self.failures.iter().chain(&self.earlier).any(|group| group.has_text_left)
    }
}
