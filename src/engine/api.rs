//! What goes into a reduction and what comes out.

use std::num::NonZeroUsize;
use std::time::Duration;

use super::oracle::Verdict;
use crate::data::DataOptions;
use crate::edit::{KeptInterface, Restrictions};
use crate::module::Origin;
use crate::passes::{PASSES, Pass};

/// How far the validator's gate can be relied on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Validation {
    /// Every candidate passes it before it is tested.
    Gate { input_is_valid: bool },
    /// There is no working validator: it is never called, and moves that rely on it are skipped.
    Missing,
    /// Invalid candidates are welcome: it is never called, and every move is tried.
    Waived,
}

#[derive(Clone, Debug)]
pub struct Settings {
    pub jobs: NonZeroUsize,
    pub step_limit: Option<u64>,
    /// Counted from the start of `reduce`.
    pub time_limit: Option<Duration>,
    /// The table of passes, which only tests replace.
    pub passes: &'static [Pass],
    pub skipped_passes: Vec<String>,
    pub target_function: Option<u32>,
    pub no_undefined: bool,
    /// The data of the evaluator's guard, if one is among the gates and refuses all that is undefined.
    pub guard_data: Option<DataOptions>,
    /// No gate refuses what is undefined, but once a module is defined on `guard_data`, its candidates have to be.
    pub stays_defined: bool,
    pub keep_interface: bool,
    /// With `keep_interface`, keeps only the part of it that the code uses.
    pub only_used_interface: bool,
    /// The entry point that has to stay, by name.
    pub entry: Option<String>,
    pub anonymize: bool,
    /// Whether the validator knows the environment, and so refuses a version of SPIR-V that is too new for it.
    pub may_raise_version: bool,
    pub validation: Validation,
    pub fail_on_validation_error: bool,
    /// An invalid module does the oracle no harm, so large candidates of safe edits reach it without a validation.
    /// A module that is reported as the best has always had one.
    pub may_test_unvalidated: bool,
    /// What the failure printed on the input. Ids that it names are looked at first.
    pub failure_output: String,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            jobs: NonZeroUsize::MIN,
            step_limit: None,
            time_limit: None,
            passes: PASSES,
            skipped_passes: Vec::new(),
            target_function: None,
            no_undefined: false,
            guard_data: None,
            stays_defined: false,
            keep_interface: false,
            only_used_interface: false,
            entry: None,
            anonymize: false,
            may_raise_version: false,
            validation: Validation::Missing,
            fail_on_validation_error: false,
            may_test_unvalidated: false,
            failure_output: String::new(),
        }
    }
}

/// A place in `Settings::passes` and in `Reduced::passes`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct PassIndex(usize);

impl PassIndex {
    pub(super) fn stats_in(self, passes: &mut [PassStats]) -> &mut PassStats {
        &mut passes[self.0]
    }
}

impl Settings {
    pub(super) fn pass(&self, index: PassIndex) -> &'static Pass {
        &self.passes[index.0]
    }

    pub(super) fn pass_indexes(&self) -> impl Iterator<Item = PassIndex> + use<> {
        (0..self.passes.len()).map(PassIndex)
    }

    pub(super) fn has_validator(&self) -> bool {
        matches!(self.validation, Validation::Gate { .. })
    }

    pub(super) fn restrictions(&self) -> Restrictions {
        let interface = match (self.keep_interface, self.only_used_interface) {
            (false, _) => KeptInterface::Nothing,
            (true, true) => KeptInterface::Used,
            (true, false) => KeptInterface::All,
        };
        let Self { target_function, no_undefined, anonymize, .. } = *self;
        Restrictions {
            stays_defined: self.stays_defined,
            target_function,
            no_undefined,
            interface,
            entry: self.entry.clone(),
            anonymize,
            keeps_version: !self.may_raise_version,
        }
    }
}

/// Reported on the thread that called `reduce`, in an order that does not depend on the number of jobs.
#[derive(Clone, Copy, Debug)]
pub enum Progress<'a> {
    /// A verdict was taken on a candidate that `pass` led and `edits` describes.
    Tested { pass: &'static str, edits: &'a str, module: &'a [u8], verdict: Verdict },
    /// There is a new best module, in little-endian bytes, with the origin of each of its instructions.
    Improved { pass: &'static str, module: &'a [u8], origins: &'a [Origin] },
    /// Even a shader that does nothing is interesting.
    AcceptsEmptyShader,
    /// The pass panicked and is skipped from here on.
    PassPanicked { pass: &'static str, message: &'a str },
}

/// Why a reduction ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Stop {
    /// No move makes the module smaller.
    Finished,
    /// The step limit was reached.
    StepLimit,
    /// The time limit was reached.
    TimeLimit,
    /// The reduction was cancelled.
    Cancelled,
}

/// The names of the fields are those of `--stats`, which scripts rely on.
#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "cli", derive(serde::Serialize))]
pub struct PassStats {
    pub name: &'static str,
    /// Verdicts taken on candidates that this pass led.
    pub runs: u64,
    pub successes: u64,
    pub bytes_saved: u64,
    /// Candidates that the validator rejected.
    pub invalid: u64,
    /// Candidates from moves that should keep a valid module valid, and those of them that were rejected.
    pub expected_valid: u64,
    pub unexpectedly_invalid: u64,
}

impl PassStats {
    /// Adds the figures of one more reduction to `totals`, which start out empty.
    pub fn add_up(totals: &mut Vec<Self>, passes: &[Self]) {
        if totals.is_empty() {
            totals.extend_from_slice(passes);
            return;
        }
        for (total, pass) in totals.iter_mut().zip(passes) {
            total.runs += pass.runs;
            total.successes += pass.successes;
            total.bytes_saved += pass.bytes_saved;
            total.invalid += pass.invalid;
            total.expected_valid += pass.expected_valid;
            total.unexpectedly_invalid += pass.unexpectedly_invalid;
        }
    }
}

#[derive(Clone, Debug)]
pub struct Reduced {
    /// The best module, in little-endian bytes.
    pub module: Vec<u8>,
    /// For each of its instructions, where in the input it came from.
    pub origins: Vec<Origin>,
    pub stop: Stop,
    pub steps: u64,
    /// One entry for each pass, in the order of `passes`.
    pub passes: Vec<PassStats>,
    /// For the instructions of `module` that the last sweep tried to remove, in their order.
    pub explanations: Vec<Explanation>,
}

/// Why an instruction is still in the result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Explanation {
    /// Its index among the result's instructions.
    pub instruction: usize,
    pub without: Removal,
}

/// What came of removing an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Removal {
    Tested(Verdict),
    /// The validator refused the module.
    Invalid,
    /// The user's rules or a further gate refused it.
    Refused,
}
