//! `--wrong-result`: the module is defined, and a driver or `{out}` gives what the specification does not allow.

use std::path::Path;

use anyhow::Result;
use spirv::ExecutionModel;

use crate::data::DataOptions;
use crate::evaluate::{Evaluation, EvaluationError, Mismatch, OutputName, Reference};
use crate::failure::shell;
use crate::failure::symptom::{Audience, Check, Comparison, Evidence, Exhibit, Learned, NoMatch, Symptom, Validation};
use crate::process::own_program;
use crate::subject::{Product, printout};
use crate::tools::validator::{Answer, Validator};

#[derive(Debug)]
pub struct WrongResultCheck;

#[derive(Debug)]
struct WrongResult {
    data: DataOptions,
    is_on_driver: bool,
    /// Set if the tool's first output was valid. An invalid one is then another bug.
    validator: Option<Validator>,
    /// What this was learnt from. Its steps bound the evaluation of other modules.
    first: Finding,
    /// For `repro.sh`.
    evaluator: &'static Path,
}

/// A wrong result in one run.
#[derive(Debug)]
struct Finding {
    text: String,
    /// Set if a driver gave it.
    mismatch: Option<Mismatch>,
    steps: u64,
    stage: ExecutionModel,
    /// A tool can make a module undefined even if that computes nothing.
    has_result: bool,
}

impl Finding {
    fn of(
        Evidence { case, run, product, data, cancel, .. }: Evidence,
        input_steps: Option<u64>,
    ) -> Result<Result<Self, NoMatch>> {
        let no_match = |text: String| Ok(Err(NoMatch(text)));
        if !run.ending.is_success() {
            return no_match(format!(
                "{}, but a wrong result needs it to succeed; try --crash or --same-error",
                run.ending
            ));
        }
        if case.modules().len() > 1 {
            return no_match("succeeded, and the results of a pipeline of several modules are not judged".to_owned());
        }
        let reference = match Reference::new(case.first_module(), data, input_steps, cancel) {
            Ok(reference) => reference,
            Err(EvaluationError::Cancelled(cancelled)) => return Err(cancelled.into()),
            Err(error) => {
                return no_match(format!("succeeded, and no result of this module can be called wrong, as {error}"));
            }
        };
        let Evaluation { steps, stage, .. } = reference.evaluation;
        let has_result = reference.evaluation.has_result();
        let found = |text, mismatch| Ok(Ok(Self { text, mismatch, steps, stage, has_result }));
        if product == Product::Results {
            let Some(seen) = printout::parse(&run.stdout) else { return no_match("printed no results".to_owned()) };
            if let Some(mismatch) = reference.evaluation.first_mismatch(&seen) {
                return found(mismatch.to_string(), Some(mismatch));
            }
        } else {
            let Some(written) = run.written.as_deref() else { return no_match("wrote no module to {out}".to_owned()) };
            match reference.first_miscompile(written, cancel) {
                Ok(Some(miscompile)) => return found(miscompile.to_string(), None),
                Ok(None) => {}
                Err(EvaluationError::Cancelled(cancelled)) => return Err(cancelled.into()),
                Err(error) => return no_match(format!("wrote a module to {{out}}, but {error}")),
            }
        }
        no_match(match reference.evaluation.first_guess {
            Some(guess) => format!("succeeded, and its results are not judged, as {guess} depends on an unknown value"),
            None => "gave results that the specification allows".to_owned(),
        })
    }
}

impl Check for WrongResultCheck {
    fn learn(&self, evidence: Evidence) -> Result<Learned> {
        let is_on_driver = evidence.product == Product::Results;
        let first = match Finding::of(evidence, None)? {
            Ok(finding) => finding,
            Err(no_match) => return Ok(Err(no_match)),
        };
        let validator = match evidence.validation.wanted() {
            Some(validator) if !is_on_driver && accepts_output(validator, evidence)? => Some(validator.clone()),
            _ => None,
        };
        let data = evidence.data.clone();
        Ok(Ok(Box::new(WrongResult { data, is_on_driver, validator, first, evaluator: own_program()? })))
    }

    fn identity(&self, _: &Validation) -> String {
        "--wrong-result".to_owned()
    }
}

impl WrongResult {
    fn find(&self, evidence: Evidence) -> Result<Result<Finding, NoMatch>> {
        Finding::of(evidence, Some(self.first.steps))
    }

    /// Reduces once more, but with no step, and with a tool that hands over `{out}`. That succeeds if `{out}` is wrong.
    fn tool_tests(&self, audience: &dyn Audience) -> Vec<Vec<u8>> {
        let DataOptions { seed, buffers, push_constants, specializations, groups: [x, y, z], entry, .. } = &self.data;
        let mut tests = vec![br#"mkdir -p "$tmp/run/data" && cp -- "$out" "$tmp/run/data/out""#.to_vec()];
        let mut options = vec![format!("--seed={seed}"), format!("--groups={x},{y},{z}")];
        options.extend(entry.iter().map(|name| format!("--entry={name}")));
        options.extend(specializations.iter().map(|(id, value)| format!("--spec={id}={value}")));
        let mut add_file = |name: &str, bytes: &[u8]| {
            let escaped: String = bytes.iter().map(|byte| format!(r"\{byte:o}")).collect();
            tests.push(format!(r#"printf '{escaped}' >"$tmp/run/data/{name}""#).into_bytes());
        };
        for (binding, bytes) in buffers {
            add_file(&binding.to_string(), bytes);
            options.push(format!("--buffer={binding}={binding}"));
        }
        if let Some(bytes) = push_constants {
            add_file("push", bytes);
            options.push("--push-constants=push".to_owned());
        }
        let program = shell::word(audience.program(self.evaluator).as_encoded_bytes());
        let options = bstr::join(" ", options.iter().map(shell::word));
        let rest = br#" --allow-unused-data --wrong-result --step-limit=0 "$spv" -o same.spv -- sh -c 'cp out "$1"' {} {out})"#;
        tests.push([br#"(cd "$tmp/run/data" && exec "#, &program[..], b" ", &options, rest].concat());
        tests
    }
}

fn accepts_output(validator: &Validator, Evidence { run, cancel, .. }: Evidence) -> Result<bool> {
    // The user's environment is for the input, and a tool may rightly write a later version.
    let mut validator = validator.clone();
    validator.environment = None;
    Ok(validator.ask(run.written.as_deref().unwrap_or_default(), cancel)? == Answer::Valid)
}

/// Picks the value out of the JSON in the log, and succeeds if it is not among those allowed.
fn driver_tests(mismatch: &Mismatch) -> Vec<Vec<u8>> {
    let key = match mismatch.output {
        OutputName::Buffer(binding) => format!("{}[.]{}", binding.set, binding.binding),
        OutputName::Location(location) => location.to_string(),
        OutputName::BuiltIn(_) => return vec![b"false".to_vec()],
    };
    let word =
        |index: usize| format!(r#"$(sed -n 's/^.*"{key}":\[\([^]]*\)\].*$/\1/p' "$log" | cut -d , -f {})"#, index + 1);
    let (first, bits) = (mismatch.offset / 4, 8 * mismatch.size);
    let mut tests = vec![format!(r#"v={} && [ -n "$v" ]"#, word(first))];
    match bits {
        64 => tests.push(format!("v=$((v | {} << 32))", word(first + 1))),
        32 => {}
        _ => tests.push(format!("v=$((v >> {} & {}))", mismatch.offset % 4 * 8, (1u32 << bits) - 1)),
    }
    let (low, high) = (mismatch.allowed.start(), mismatch.allowed.end());
    if mismatch.is_float {
        // With its sign in front, the bits of a float are in the order of the floats.
        tests.push(format!("v=$(((1 - 2 * (v >> {} & 1)) * (v & {})))", bits - 1, (1u64 << (bits - 1)) - 1));
        tests.push(format!(r#"{{ [ "$v" -lt {low} ] || [ "$v" -gt {high} ]; }}"#));
    } else {
        tests.push(format!(r#"[ "$v" -ne {low} ]"#));
    }
    tests.into_iter().map(String::into_bytes).collect()
}

impl Symptom for WrongResult {
    fn shows_in(&self, evidence: Evidence) -> Result<bool> {
        Ok(matches!(self.compare(evidence)?, Comparison::Same))
    }

    fn compare(&self, evidence: Evidence) -> Result<Comparison> {
        // On a driver, a run that does not succeed may show another failure.
        if !evidence.run.ending.is_success() {
            return Ok(Comparison::Different);
        }
        let finding = match self.find(evidence)? {
            Ok(finding) => finding,
            Err(no_match) => return Ok(Comparison::Instead(Err(no_match))),
        };
        // The result should show the bug as the input does, to someone who runs both modules on a device.
        if finding.stage != self.first.stage || (self.first.has_result && !finding.has_result) {
            return Ok(Comparison::Instead(Err(NoMatch("went wrong in another stage, or with no output".to_owned()))));
        }
        Ok(match &self.validator {
            Some(validator) if !accepts_output(validator, evidence)? => Comparison::Different,
            _ => Comparison::Same,
        })
    }

    fn describe(&self, _: &dyn Audience) -> String {
        match (self.is_on_driver, &self.validator) {
            (true, _) => "gives a wrong result",
            (false, Some(_)) => "writes a valid module that gives a wrong result",
            (false, None) => "writes a module that gives a wrong result",
        }
        .to_owned()
    }

    fn facts(&self) -> Vec<String> {
        let validity = if self.validator.is_some() { "valid" } else { "any" };
        vec!["wrong-result".to_owned(), validity.to_owned(), format!("stage {}", self.first.stage as u32)]
    }

    /// A driver's are right only for the module that this was learnt from.
    fn shell_tests(&self, audience: &dyn Audience) -> Vec<Vec<u8>> {
        let tests = self.first.mismatch.as_ref().map_or_else(|| self.tool_tests(audience), driver_tests);
        [vec![shell::exits_with(0)], tests].concat()
    }

    fn programs(&self) -> Vec<&Path> {
        if self.is_on_driver { Vec::new() } else { vec![self.evaluator] }
    }

    fn is_wrong_result(&self) -> bool {
        true
    }

    fn exhibits(&self, evidence: Evidence, _: &dyn Audience) -> Result<Vec<Exhibit>> {
        let Ok(Finding { text, .. }) = self.find(evidence)? else { return Ok(Vec::new()) };
        let place = if self.is_on_driver { "On the driver" } else { "In the module that the command writes" };
        Ok(vec![Exhibit { caption: format!("{place}, with the data of seed {}:", self.data.seed), text }])
    }
}
