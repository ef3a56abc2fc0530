//! What a check is, and what the symptom that it learns can do.

use std::any::Any;
use std::ffi::OsString;
use std::fmt::Debug;
use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use regex::Regex;

use super::message::Line;
use crate::cancel::Cancel;
use crate::data::DataOptions;
use crate::input::TestCase;
use crate::process::{Run, Watch};
use crate::subject::Product;
use crate::tools::validator::Validator;

/// A way to look at a run, such as `--crash`.
pub trait Check: Any + Debug + Send + Sync {
    fn learn(&self, evidence: Evidence) -> Result<Learned>;

    /// The check with its options. Stored verdicts hold for as long as this stays the same.
    fn identity(&self, validation: &Validation) -> String;

    /// What has to be kept of each run.
    fn watch(&self) -> Watch {
        Watch { output: true, stack: false }
    }

    /// Set if a run that is ended after this long shows the failure.
    fn timeout(&self) -> Option<Duration> {
        None
    }

    /// Set if a run that is stopped at this much processor time shows the failure.
    fn processor_time(&self) -> Option<Duration> {
        None
    }

    /// Fails before the first run if a tool that the check needs is missing.
    fn verify_tools(&self, _validation: &Validation, _cancel: &Cancel) -> Result<()> {
        Ok(())
    }
}

/// An observation, with all that a check may need to judge it.
#[derive(Clone, Copy)]
pub struct Evidence<'a> {
    pub case: &'a TestCase,
    pub run: &'a Run,
    pub product: Product,
    pub not_tried: Option<&'a str>,
    pub data: &'a DataOptions,
    pub validation: &'a Validation,
    pub cancel: &'a Cancel,
}

/// The user's validator, with the options for the input and the candidates.
#[derive(Clone, Debug)]
pub struct Validation {
    pub found: Option<Validator>,
    /// From `--no-validate`.
    pub is_waived: bool,
}

impl Validation {
    /// The validator, unless the user does not want candidates validated.
    pub fn wanted(&self) -> Option<&Validator> {
        self.found.as_ref().filter(|_| !self.is_waived)
    }
}

/// How a run falls short of a check. The text completes "the command ...".
#[derive(Clone, Debug)]
pub struct NoMatch(pub String);

/// What a check learnt from a run, or why there was nothing to learn.
pub type Learned = Result<Box<dyn Symptom>, NoMatch>;

/// How a run compares with a symptom.
pub enum Comparison {
    Same,
    Different,
    /// Different, and finding that out has already shown what its check would learn from the run.
    Instead(Learned),
}

/// Something to show beside what the command printed, such as a stack.
pub struct Exhibit {
    /// Our own words, which end with a colon. Other people's text in it went through [`Audience::quote`].
    pub caption: String,
    /// As it was printed, so it may hold secrets.
    pub text: String,
}

/// Who a description is for. A bundle may have secrets to keep, and has its own paths for programs.
pub trait Audience {
    /// Other people's text within a sentence.
    fn quote(&self, text: &str) -> String;

    /// Whether a description should fit into a title.
    fn wants_brevity(&self) -> bool {
        false
    }

    /// The pattern that finds a learnt line, for `grep -E`.
    fn learnt_pattern(&self, line: &Line) -> String {
        line.pattern.to_string()
    }

    /// A pattern that the user gave.
    fn user_pattern(&self, pattern: &Regex) -> String {
        pattern.to_string()
    }

    /// The word that starts one of [`Symptom::programs`].
    fn program(&self, path: &Path) -> OsString {
        path.into()
    }
}

/// One thing that a run must show.
pub trait Symptom: Debug + Send + Sync {
    fn shows_in(&self, evidence: Evidence) -> Result<bool>;

    /// Like [`shows_in`](Self::shows_in), for a check whose work on a run is too costly to do twice.
    fn compare(&self, evidence: Evidence) -> Result<Comparison> {
        Ok(if self.shows_in(evidence)? { Comparison::Same } else { Comparison::Different })
    }

    /// Completes "the command ...", without the lines.
    fn describe(&self, audience: &dyn Audience) -> String;

    /// The check's name, then the facts that tell one failure from another. They are stored, so they must not
    /// follow the wording of [`describe`](Self::describe).
    fn facts(&self) -> Vec<String>;

    /// Further facts that tell apart failures whose [`facts`](Self::facts) are equal.
    fn finer_facts(&self) -> Vec<String> {
        Vec::new()
    }

    /// Commands for `repro.sh` that all succeed if its run shows this. They find the exit status in `$rc`, all that
    /// was printed in the file `$log`, the module in `$spv` and `{out}` in `$out`.
    fn shell_tests(&self, audience: &dyn Audience) -> Vec<Vec<u8>>;

    /// What `repro.sh` says on success, if its tests cannot tell this from another failure.
    fn shell_gap(&self) -> Option<String> {
        None
    }

    /// The exit status, as a shell reports it, if this needs a certain one.
    fn exit_status(&self) -> Option<i32> {
        None
    }

    /// Words for `repro.sh` to put before the command.
    fn shell_prefix(&self) -> String {
        String::new()
    }

    /// The user's pattern that the output matches, if that is the symptom.
    fn user_pattern(&self) -> Option<&Regex> {
        None
    }

    /// The validator that rejects `{out}`, if that is the symptom.
    fn validator(&self) -> Option<&Validator> {
        None
    }

    /// The programs that the shell tests start.
    fn programs(&self) -> Vec<&Path> {
        Vec::from_iter(self.validator().map(|validator| validator.program.as_path()))
    }

    /// Whether this is a wrong result, which only a defined module can show.
    fn is_wrong_result(&self) -> bool {
        false
    }

    /// Whether this may show only now and then in a module that is just large enough for it.
    fn depends_on_size(&self) -> bool {
        false
    }

    /// Whether a run must be traced to show this.
    fn needs_stack(&self) -> bool {
        false
    }

    /// What the user should know about the limits of what was learnt.
    fn warning(&self) -> Option<String> {
        None
    }

    /// What was learnt from the output.
    fn lines(&self) -> &[Line] {
        &[]
    }

    /// What else there is to see of a run that showed this.
    fn exhibits(&self, _evidence: Evidence, _audience: &dyn Audience) -> Result<Vec<Exhibit>> {
        Ok(Vec::new())
    }
}

/// The user at their own terminal, from whom nothing is hidden.
pub struct Terminal;

impl Audience for Terminal {
    fn quote(&self, text: &str) -> String {
        text.to_owned()
    }
}
