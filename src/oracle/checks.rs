//! Learns the failure from a run on the input.

use std::time::Duration;

use anyhow::Result;
use regex::Regex;

use super::failure::{Death, Failure, Symptom};
use super::message;
use crate::cancel::Cancel;
use crate::process::{Ending, Run};
use crate::tools::validator::{Answer, Validator};

/// The built-in checks that the user asked for. With none, the command is a script.
pub struct Checks {
    pub crash: bool,
    pub grep: Vec<Regex>,
    pub same_error: bool,
    pub hang: Option<Duration>,
    pub bad_output: Option<OutputCheck>,
}

pub struct OutputCheck {
    pub validator: Validator,
    /// Whether the input keeps Vulkan's rules, so that the output should too.
    pub input_is_vulkan: bool,
}

/// What was learnt, or else how the run falls short; that text completes "the command ...".
pub type Lesson<T> = Result<T, String>;

impl Checks {
    pub fn learn(&self, run: &Run, cancel: &Cancel) -> Result<Lesson<Failure>> {
        let ending = run.ending;
        let unless = |holds: bool, symptom, lack: String| if holds { Ok(symptom) } else { Err(lack) };
        let mut lessons = Vec::new();
        match self.hang {
            Some(time) => {
                let lack = format!("{ending} after {:.2} s, so it does not hang", run.elapsed.as_secs_f64());
                lessons.push(unless(ending == Ending::TimedOut, Symptom::Hangs(time), lack));
            }
            None if ending == Ending::TimedOut => {
                return Ok(Err(format!("{ending}; allow it more, or use --hang if that is the failure")));
            }
            None => {}
        }
        if self.crash {
            let crash = Death::of(ending).map(|death| Symptom::Crash { death, lines: message::last_words(run) });
            let hint = if ending.is_success() { "" } else { "; for an error message, use --same-error" };
            lessons.push(crash.ok_or_else(|| format!("{ending}, which is no crash{hint}")));
        }
        if self.same_error {
            let symptom = Symptom::Fails { ending, lines: message::tool_error(run) };
            let fails = !ending.is_success() && !ending.is_failure_to_start();
            lessons.push(unless(fails, symptom, format!("{ending}, which is no error of the tool")));
        }
        for pattern in &self.grep {
            let matches = run.streams().iter().any(|stream| pattern.is_match(stream));
            let lack = format!("{ending} and printed no match of {pattern}");
            lessons.push(unless(matches, Symptom::Prints(pattern.clone()), lack));
        }
        if let Some(check) = &self.bad_output {
            lessons.push(check.learn(run, cancel)?);
        }
        if lessons.is_empty() {
            let lack = format!("{ending}, where a script must exit with 0 for a module that shows the failure");
            lessons.push(unless(ending.is_success(), Symptom::ScriptAccepts, lack));
        }
        Ok(lessons.into_iter().collect::<Lesson<_>>().map(|symptoms| Failure { symptoms }))
    }
}

impl OutputCheck {
    fn learn(&self, run: &Run, cancel: &Cancel) -> Result<Lesson<Symptom>> {
        if !run.ending.is_success() {
            return Ok(Err(format!(
                "{}, but --bad-output needs it to succeed; try --crash or --same-error",
                run.ending
            )));
        }
        let Some(written) = run.written.as_deref().filter(|written| !written.is_empty()) else {
            return Ok(Err("wrote no module to {out}".to_owned()));
        };
        // Vulkan for the output's own version: a tool may raise that without doing wrong.
        let vulkan = self.validator.for_vulkan(written);
        let vulkan = vulkan.filter(|_| self.input_is_vulkan && !self.validator.has_environment());
        for validator in [self.validator.clone()].into_iter().chain(vulkan) {
            match validator.check(written, cancel)? {
                Some(Answer::Valid) => {}
                Some(Answer::Invalid(output)) => {
                    return Ok(Ok(Symptom::BadOutput { validator, lines: message::validator_error(&output) }));
                }
                Some(Answer::Broken(how)) => return Ok(Err(format!("wrote a module on which the validator {how}"))),
                None => return Ok(Err("wrote a module that there was no time to validate".to_owned())),
            }
        }
        Ok(Err("wrote a module that the validator accepts".to_owned()))
    }
}
