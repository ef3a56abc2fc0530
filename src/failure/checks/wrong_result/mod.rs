//! `--wrong-result`: the module is defined, and a driver or `{out}` gives what the specification does not allow.

mod repro;

use std::path::Path;

use anyhow::Result;
use spirv::ExecutionModel;

use crate::data::DataOptions;
use crate::evaluate::{EvaluationError, Fault, Gap, Judgement, Reference, Verdict};
use crate::failure::not_judged::NotJudged;
use crate::failure::shell;
use crate::failure::symptom::{Audience, Check, Comparison, Evidence, Exhibit, Learned, NoMatch, Symptom, Validation};
use crate::process::own_program;
use crate::subject::{Product, printout};
use crate::tools::validator::{Answer, Validator};

const IN_OUTPUT: &str = "In the module that the command writes";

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
}

fn accepts_output(validator: &Validator, Evidence { run, cancel, .. }: Evidence) -> Result<bool> {
    // The user's environment is for the input, and a tool may rightly write a later version.
    let mut validator = validator.clone();
    validator.environment = None;
    Ok(validator.ask(run.written.as_deref().unwrap_or_default(), cancel)? == Answer::Valid)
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
            Fault::Value(mismatch) if self.is_on_driver => repro::driver_tests(mismatch),
            _ => repro::tool_tests(&self.data, self.evaluator, audience),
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
        let place = if self.is_on_driver { "On the driver" } else { IN_OUTPUT };
        Ok(vec![Exhibit { caption: format!("{place}, with {}:", describe_data(&self.data)), text: fault.to_string() }])
    }
}
