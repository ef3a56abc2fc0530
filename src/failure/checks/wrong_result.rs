//! `--wrong-result`: the module is defined, and a driver or `{out}` gives what the specification does not allow.

use std::path::Path;

use anyhow::Result;
use spirv::ExecutionModel;

use crate::data::DataOptions;
use crate::evaluate::{EvaluationError, Fault, Gap, Judgement, Mismatch, OutputName, Reference, Verdict};
use crate::failure::not_judged::NotJudged;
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
    fault: Fault,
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
        let not_judged = |why: NotJudged, rest: String| Ok(Err(why.no_match("succeeded", &rest)));
        if !run.ending.is_success() {
            let advice = "; if that is the failure, try --crash or --same-error";
            return Ok(Err(NotJudged::Refused.no_match(&run.ending.to_string(), advice)));
        }
        if case.modules().len() > 1 {
            return not_judged(NotJudged::Pipeline, String::new());
        }
        let reference = Reference { module: case.first_module(), options: data, input_steps, cancel };
        let judged = match product {
            Product::Results => {
                printout::parse(&run.stdout).map(|seen| reference.judge_driver(&seen)).ok_or("printed no results")
            }
            Product::Module => {
                run.written.as_deref().map(|written| reference.judge_tool(written)).ok_or("wrote no module to {out}")
            }
        };
        let on_data = format!(" on {}", describe_data(data));
        let Judgement { verdict, steps, stage, has_result } = match judged {
            Ok(Ok(judgement)) => judgement,
            Ok(Err(EvaluationError::Cancelled(cancelled))) => return Err(cancelled.into()),
            Ok(Err(EvaluationError::Undefined(how))) => {
                return not_judged(NotJudged::Undefined, format!("{on_data}: {how}"));
            }
            Ok(Err(EvaluationError::Unsupported(why))) => {
                return not_judged(NotJudged::NotEvaluated, format!(": {why}"));
            }
            Err(event) => return Ok(Err(NotJudged::Refused.no_match(event, ""))),
        };
        match verdict {
            Verdict::Wrong(fault) => Ok(Ok(Self { fault, steps, stage, has_result })),
            Verdict::Right => Ok(Err(NoMatch(format!("gave results that the specification allows,{on_data}")))),
            Verdict::NotJudged(Gap::NothingStored) => {
                not_judged(NotJudged::NothingStored, format!("{on_data}; give it other values with --set"))
            }
            Verdict::NotJudged(Gap::Unknown(why)) => not_judged(NotJudged::Unknown, format!("{on_data}: {why}")),
            Verdict::NotJudged(Gap::Compiled(why)) => {
                not_judged(NotJudged::OutputNotEvaluated, format!("{on_data}: {why}"))
            }
        }
    }

    fn is_move(&self) -> bool {
        matches!(self.fault, Fault::Moved(_))
    }
}

/// The seed, and the values that replace some of its own. It holds no name of the module.
fn describe_data(data: &DataOptions) -> String {
    let specializations = data.specializations.iter().map(|(id, value)| format!("--spec {id}={value}"));
    let options: Vec<String> =
        specializations.chain(data.settings().iter().map(|text| format!("--set {text}"))).collect();
    let with = if options.is_empty() { String::new() } else { format!(" and {}", options.join(" ")) };
    format!("the data of seed {}{with}", data.seed)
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
        options.extend(self.data.settings().iter().map(|setting| format!("--set={setting}")));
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
        OutputName::Buffer(binding) | OutputName::Image(binding) => binding.to_string().replace('.', "[.]"),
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
        if finding.is_move() != self.first.is_move() {
            return Ok(Comparison::Different);
        }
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
            _ if self.first.is_move() => "writes a module in which a part of the interface has moved",
            (false, Some(_)) => "writes a valid module that gives a wrong result",
            (false, None) => "writes a module that gives a wrong result",
        }
        .to_owned()
    }

    fn facts(&self) -> Vec<String> {
        let validity = if self.validator.is_some() { "valid" } else { "any" };
        let facts = ["wrong-result".to_owned(), validity.to_owned(), format!("stage {}", self.first.stage as u32)];
        facts.into_iter().chain(self.first.is_move().then(|| "moved".to_owned())).collect()
    }

    /// A driver's are right only for the module that this was learnt from.
    fn shell_tests(&self, audience: &dyn Audience) -> Vec<Vec<u8>> {
        let tests = match &self.first.fault {
            Fault::Value(mismatch) if self.is_on_driver => driver_tests(mismatch),
            _ => self.tool_tests(audience),
        };
        [vec![shell::exits_with(0)], tests].concat()
    }

    fn programs(&self) -> Vec<&Path> {
        if self.is_on_driver { Vec::new() } else { vec![self.evaluator] }
    }

    fn is_wrong_result(&self) -> bool {
        true
    }

    fn exhibits(&self, evidence: Evidence, _: &dyn Audience) -> Result<Vec<Exhibit>> {
        let Ok(Finding { fault, .. }) = self.find(evidence)? else { return Ok(Vec::new()) };
        let place = if self.is_on_driver { "On the driver" } else { "In the module that the command writes" };
        Ok(vec![Exhibit { caption: format!("{place}, with {}:", describe_data(&self.data)), text: fault.to_string() }])
    }
}
