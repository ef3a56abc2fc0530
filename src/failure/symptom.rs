//! What every check can do once it has learnt from a run.

use std::ffi::OsString;
use std::fmt::Debug;
use std::path::Path;

use anyhow::Result;
use regex::Regex;

use super::line::Line;
use crate::cancel::Cancel;
use crate::input::TestCase;
use crate::process::Run;

/// A run, and the test case that it was made on.
#[derive(Clone, Copy)]
pub struct Evidence<'a> {
    pub case: &'a TestCase,
    pub run: &'a Run,
    /// For a check that has more work to do, such as asking the validator.
    pub cancel: &'a Cancel,
}

/// How a run falls short of a check. The text completes "the command ...".
#[derive(Clone, Debug)]
pub struct Lack(pub String);

/// What a check learnt from a run, or why there was nothing to learn.
pub type Lesson = Result<Box<dyn Symptom>, Lack>;

/// How a run compares with a symptom.
pub enum Likeness {
    Same,
    Different,
    /// Different, and finding that out has already shown what its check would learn from the run.
    Instead(Lesson),
}

/// Something to show beside what the command printed, such as a stack.
pub struct Exhibit {
    /// Our own words, which end with a colon. Other people's text in it went through [`Audience::quote`].
    pub caption: String,
    /// Not yet made fit for any audience.
    pub text: String,
}

/// Who a description is for. A bundle may have secrets to keep, and has its own paths for programs.
pub trait Audience {
    /// Other people's text within a sentence.
    fn quote(&self, text: &str) -> String;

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
    fn compare(&self, evidence: Evidence) -> Result<Likeness> {
        Ok(if self.shows_in(evidence)? { Likeness::Same } else { Likeness::Different })
    }

    /// Completes "the command ...", without the lines.
    fn describe(&self, audience: &dyn Audience) -> String;

    /// The check's name, then the facts that tell one failure from another. They are stored, so they must not
    /// follow the wording of [`describe`](Self::describe).
    fn facts(&self) -> Vec<String>;

    /// What the first format of `--state` hashed for this symptom, had it learnt from `first_run`.
    fn format_1_facts(&self, first_run: &Run) -> Vec<String>;

    /// Commands for `repro.sh` that all succeed if its run shows this. They find the exit status in `$rc`, all that
    /// was printed in the file `$log`, the module in `$spv` and `{out}` in `$out`.
    fn shell_tests(&self, audience: &dyn Audience) -> Vec<Vec<u8>>;

    /// Words for `repro.sh` to put before the command.
    fn shell_prefix(&self) -> String {
        String::new()
    }

    /// The programs that the shell tests start.
    fn programs(&self) -> Vec<&Path> {
        Vec::new()
    }

    /// Whether this is a wrong result, which only a defined module can show.
    fn is_wrong_result(&self) -> bool {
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

    /// How `run`, which shows this, differs from the first run in a way that may matter to the user.
    fn caveat(&self, _run: &Run) -> Option<String> {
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
