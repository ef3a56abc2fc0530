//! `--bad-output`: the tool succeeds, and the validator rejects `{out}` with the same error.

use std::ffi::OsString;
use std::path::Path;

use anyhow::Result;

use super::line::{self, Line};
use super::symptom::{Audience, Evidence, Exhibit, Lack, Lesson, Likeness, Symptom};
use super::{format_1, shell};
use crate::process::{Run, file_identity, shell_line};
use crate::tools::validator::{Answer, Validator};

#[derive(Clone, Debug)]
pub struct OutputCheck {
    /// With the options for `{out}`.
    pub output_validator: Validator,
    /// With the options for the input, unless that is not validated. If the input keeps Vulkan's rules, so should
    /// the output.
    pub input_validator: Option<Validator>,
}

#[derive(Debug)]
struct BadOutput {
    validator: Validator,
    /// The validator's.
    lines: Vec<Line>,
}

impl OutputCheck {
    pub(super) fn learn(&self, evidence: Evidence) -> Result<Lesson> {
        let Evidence { run, cancel, .. } = evidence;
        let lacks = |text: String| Ok(Err(Lack(text)));
        if !run.ending.is_success() {
            return lacks(format!("{}, but --bad-output needs it to succeed; try --crash or --same-error", run.ending));
        }
        let Some(written) = run.written.as_deref().filter(|written| !written.is_empty()) else {
            return lacks("wrote no module to {out}".to_owned());
        };
        let mut validator = self.output_validator.clone();
        let mut answer = validator.ask(written, cancel)?;
        // Vulkan for the output's own version: a tool may raise that without doing wrong.
        if answer == Answer::Valid
            && !validator.has_environment()
            && let Some(vulkan) = validator.for_vulkan(written)
            && self.input_is_vulkan(evidence)?
        {
            answer = vulkan.ask(written, cancel)?;
            validator = vulkan;
        }
        match answer {
            Answer::Valid => lacks("wrote a module that the validator accepts".to_owned()),
            Answer::Broken(how) => lacks(format!("wrote a module on which the validator {how}")),
            Answer::Invalid(said) => Ok(BadOutput::lesson(validator, &said)),
        }
    }

    fn input_is_vulkan(&self, Evidence { case, cancel, .. }: Evidence) -> Result<bool> {
        let Some(validator) = self.input_validator.as_ref().filter(|it| !it.has_environment()) else {
            return Ok(false);
        };
        let Some(vulkan) = validator.for_vulkan(case.first_module()) else { return Ok(false) };
        Ok(vulkan.ask(case.first_module(), cancel)? == Answer::Valid)
    }
}

impl BadOutput {
    fn lesson(validator: Validator, said: &str) -> Lesson {
        Ok(Box::new(Self { validator, lines: format_1::validator_error(said) }))
    }

    /// What the validator says against the module that the run wrote.
    fn complaint(&self, Evidence { run, cancel, .. }: Evidence) -> Result<Option<String>> {
        let written = run.written.as_deref().unwrap_or_default();
        if written.is_empty() || !run.ending.is_success() {
            return Ok(None);
        }
        Ok(match self.validator.ask(written, cancel)? {
            Answer::Invalid(said) => Some(said),
            Answer::Valid | Answer::Broken(_) => None,
        })
    }

    fn words(&self, audience: &dyn Audience) -> Vec<OsString> {
        [vec![audience.program(&self.validator.program)], self.validator.options()].concat()
    }

    fn validator_identity(&self) -> String {
        format!("{} {:?}", file_identity(&self.validator.program), self.validator.options())
    }
}

impl Symptom for BadOutput {
    fn shows_in(&self, evidence: Evidence) -> Result<bool> {
        Ok(matches!(self.compare(evidence)?, Likeness::Same))
    }

    fn compare(&self, evidence: Evidence) -> Result<Likeness> {
        Ok(match self.complaint(evidence)? {
            Some(said) if self.lines.iter().all(|line| line.is_in(&said)) => Likeness::Same,
            Some(said) => Likeness::Instead(Self::lesson(self.validator.clone(), &said)),
            None => Likeness::Instead(Err(Lack("wrote no module that the validator rejects".to_owned()))),
        })
    }

    fn describe(&self, _: &dyn Audience) -> String {
        "writes a module that the validator rejects".to_owned()
    }

    fn facts(&self) -> Vec<String> {
        [vec!["bad-output".to_owned()], line::patterns(&self.lines)].concat()
    }

    fn format_1_facts(&self, _: &Run) -> Vec<String> {
        let name = "writes a module that the validator rejects".to_owned();
        [vec![name], line::patterns(&self.lines), vec![self.validator_identity()]].concat()
    }

    fn shell_tests(&self, audience: &dyn Audience) -> Vec<Vec<u8>> {
        let words = bstr::join(" ", self.words(audience).iter().map(|word| shell::word(word.as_encoded_bytes())));
        // The validator may be a script among the bundle's files. Its words stay in the log, for the tests that follow.
        let rejects = [br#"! (cd "$tmp/run/cwd" && exec "#, &words[..], br#" "$out") >"$log" 2>&1 && cat "$log""#];
        let mut tests = vec![shell::exits_with(0), br#"[ -s "$out" ]"#.to_vec(), rejects.concat()];
        tests.extend(self.lines.iter().map(|line| shell::prints_as_is(&audience.learnt_pattern(line))));
        tests
    }

    fn programs(&self) -> Vec<&Path> {
        vec![&self.validator.program]
    }

    fn lines(&self) -> &[Line] {
        &self.lines
    }

    fn exhibits(&self, evidence: Evidence, audience: &dyn Audience) -> Result<Vec<Exhibit>> {
        let Some(text) = self.complaint(evidence)? else { return Ok(Vec::new()) };
        let command = shell_line(&[self.words(audience), vec!["out.spv".into()]].concat());
        Ok(vec![Exhibit { caption: format!("{} then says:", audience.quote(&command)), text }])
    }
}
