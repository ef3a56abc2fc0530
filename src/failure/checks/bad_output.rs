//! `--bad-output`: the tool succeeds, and the validator rejects `{out}` with the same error.

use std::ffi::OsString;

use anyhow::{Context, Result};

use crate::cancel::Cancel;
use crate::failure::message::{self, Line};
use crate::failure::shell;
use crate::failure::symptom::{Audience, Check, Comparison, Evidence, Exhibit, Learned, NoMatch, Symptom, Validation};
use crate::process::{file_identity, shell_line};
use crate::tools::validator::{Answer, Validator};

const NO_VALIDATOR: &str = "--bad-output needs spirv-val; install SPIRV-Tools, or give --validator";

#[derive(Debug)]
pub struct BadOutputCheck {
    /// The validator's options for `{out}`.
    pub validator_args: Vec<OsString>,
}

#[derive(Debug)]
struct BadOutput {
    validator: Validator,
    /// The validator's.
    lines: Vec<Line>,
}

impl Check for BadOutputCheck {
    fn learn(&self, evidence: Evidence) -> Result<Learned> {
        let Evidence { run, cancel, .. } = evidence;
        let no_match = |text: String| Ok(Err(NoMatch(text)));
        if !run.ending.is_success() {
            return no_match(format!(
                "{}, but --bad-output needs it to succeed; try --crash or --same-error",
                run.ending
            ));
        }
        let Some(written) = run.written.as_deref().filter(|written| !written.is_empty()) else {
            return no_match("wrote no module to {out}".to_owned());
        };
        let mut validator = self.validator(evidence.validation).context(NO_VALIDATOR)?;
        let mut answer = validator.ask(written, cancel)?;
        // Vulkan for the output's own version: a tool may raise that without doing wrong.
        if answer == Answer::Valid
            && !validator.has_environment()
            && let Some(vulkan) = validator.for_vulkan(written)
            && input_is_vulkan(evidence)?
        {
            answer = vulkan.ask(written, cancel)?;
            validator = vulkan;
        }
        match answer {
            Answer::Valid => no_match("wrote a module that the validator accepts".to_owned()),
            Answer::Broken(how) => no_match(format!("wrote a module on which the validator {how}")),
            Answer::Invalid(said) => Ok(BadOutput::learn(validator, &said)),
        }
    }

    fn identity(&self, validation: &Validation) -> String {
        let Some(validator) = self.validator(validation) else { return String::new() };
        format!("--bad-output by {} {}", file_identity(&validator.program), shell_line(&validator.options()))
    }

    fn verify_tools(&self, validation: &Validation, cancel: &Cancel) -> Result<()> {
        let validator = validation.found.as_ref().context(NO_VALIDATOR)?;
        validator.with_options(self.validator_args.clone(), validator.environment.clone(), cancel).map(drop)
    }
}

impl BadOutputCheck {
    /// The validator for `{out}`.
    pub fn validator(&self, validation: &Validation) -> Option<Validator> {
        let mut validator = validation.found.clone()?;
        validator.args.clone_from(&self.validator_args);
        Some(validator)
    }
}

/// If the input keeps Vulkan's rules, so should the output.
fn input_is_vulkan(Evidence { case, validation, cancel, .. }: Evidence) -> Result<bool> {
    let validator = validation.wanted().filter(|validator| !validator.has_environment());
    let Some(vulkan) = validator.and_then(|validator| validator.for_vulkan(case.first_module())) else {
        return Ok(false);
    };
    Ok(vulkan.ask(case.first_module(), cancel)? == Answer::Valid)
}

impl BadOutput {
    fn learn(validator: Validator, said: &str) -> Learned {
        Ok(Box::new(Self { validator, lines: message::validator_error(said) }))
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
}

impl Symptom for BadOutput {
    fn shows_in(&self, evidence: Evidence) -> Result<bool> {
        Ok(matches!(self.compare(evidence)?, Comparison::Same))
    }

    fn compare(&self, evidence: Evidence) -> Result<Comparison> {
        Ok(match self.complaint(evidence)? {
            Some(said) if self.lines.iter().all(|line| line.is_in(&said)) => Comparison::Same,
            Some(said) => Comparison::Instead(Self::learn(self.validator.clone(), &said)),
            None => Comparison::Instead(Err(NoMatch("wrote no module that the validator rejects".to_owned()))),
        })
    }

    fn describe(&self, _: &dyn Audience) -> String {
        "writes a module that the validator rejects".to_owned()
    }

    fn facts(&self) -> Vec<String> {
        [vec!["bad-output".to_owned()], message::patterns(&self.lines)].concat()
    }

    fn shell_tests(&self, audience: &dyn Audience) -> Vec<Vec<u8>> {
        let words = bstr::join(" ", self.words(audience).iter().map(|word| shell::word(word.as_encoded_bytes())));
        // The validator may be a script among the bundle's files. Its words stay in the log, for the tests that follow.
        let rejects = [br#"! (cd "$tmp/run/cwd" && exec "#, &words[..], br#" "$out") >"$log" 2>&1 && cat "$log""#];
        let mut tests = vec![shell::exits_with(0), br#"[ -s "$out" ]"#.to_vec(), rejects.concat()];
        tests.extend(self.lines.iter().map(|line| shell::prints_as_is(&audience.learnt_pattern(line))));
        tests
    }

    fn validator(&self) -> Option<&Validator> {
        Some(&self.validator)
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
