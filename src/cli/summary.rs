//! What the user is told at the end.

use std::path::Path;

use anyhow::Result;

use super::console::{Console, excerpt};
use super::findings::Findings;
use super::first_run::scratch_name;
use super::output::Output;
use super::progress::share_removed;
use crate::engine::{self, Stop};
use crate::process::shell_line;
use crate::tools::validator::Answer;

pub fn tell(findings: &Findings, stop: Stop, output: &Output, console: &Console) {
    match stop {
        Stop::StepLimit => console.tell("Stopped at the step limit; the module may shrink further."),
        Stop::TimeLimit => console.tell("Stopped at the time limit; the module may shrink further."),
        Stop::Finished | Stop::Cancelled => {}
    }
    let (before, after) = (findings.input.len(), findings.result.len());
    console.tell(format_args!(
        "Reduced {before} to {after} bytes ({} removed) in {} runs and {:.1} s.\nWrote {} ({}).",
        share_removed(before, after),
        findings.runs,
        findings.elapsed.as_secs_f64(),
        output.holder().display(),
        validity(findings),
    ));
    if let Some(trial) = findings.last_run.as_ref().filter(|trial| !trial.interesting) {
        console.warn(format_args!(
            "the result was interesting once, but not when run again alone (the command {}). The command is flaky, \
             or not safe in parallel; try --retries or -j1",
            trial.run.ending
        ));
    }
    tell_privacy(findings, console);
}

fn validity(findings: &Findings) -> String {
    let Some(validity) = &findings.validity else { return "unvalidated".to_owned() };
    match (&validity.result, &validity.validator.environment) {
        (Answer::Valid, Some(environment)) => format!("valid for {environment}"),
        (Answer::Valid, None) => "valid".to_owned(),
        (Answer::Invalid(_), _) if !validity.input_is_valid => "invalid, like the input".to_owned(),
        (Answer::Invalid(_), _) => "invalid".to_owned(),
        (Answer::Broken(how), _) => format!("unvalidated: the validator {how}"),
    }
}

fn tell_privacy(findings: &Findings, console: &Console) {
    if !findings.anonymized {
        if engine::holds_source_or_path(findings.result) {
            console.warn("the result still holds source text or a file path; to share it without, use --anonymize");
        }
        return;
    }
    if !findings.leftover_text.is_empty() {
        let list: Vec<String> = findings.leftover_text.iter().map(|text| excerpt(&format!("{text:?}"))).collect();
        console
            .warn(format_args!("--anonymize had to leave this text of the input in the result:\n{}", list.join("\n")));
    }
    console.tell("--anonymize does not hide the instructions and constants that remain; read them before you share.");
}

/// After `--find-pass`: prints, on standard output, the command that fails on the result.
pub fn print_short_command(findings: &Findings, output: &Output, console: &Console) -> Result<()> {
    // So that a name which starts with a dash is not taken for an option.
    let written = output.holder();
    let written =
        if written.to_string_lossy().starts_with('-') { Path::new(".").join(written) } else { written.into() };
    let (mut module, mut line) = (written.clone(), String::new());
    if output.is_assembly() && output.holder() == output.destination.name {
        module.as_mut_os_string().push(".spv");
        let version = format!("spv{}.{}", findings.result[6], findings.result[5]);
        let words = ["spirv-as", "--preserve-numeric-ids", "--target-env", &version].map(Into::into);
        line = shell_line(&[&words[..], &[written.into(), "-o".into(), module.clone().into()]].concat()) + " && ";
    }
    line += &findings.command.typed(&module, &Path::new(".").join(scratch_name(&module)));
    console.tell("This command fails on the result:");
    if output.destination.is_standard_output() {
        console.tell(line);
        return Ok(());
    }
    super::print((line + "\n").as_bytes())
}
