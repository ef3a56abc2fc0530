//! What the user is told at the end of a reduction.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::console::{Console, share_removed};
use crate::engine::{self, Stop};
use crate::failure::Terminal;
use crate::module::{Module, Version};
use crate::observer::Observer;
use crate::output::{OutputForm, print};
use crate::process::{Shell, excerpt};
use crate::tools::assembler::{self, ListingStyle};
use crate::tools::validator::Answer;
use crate::workflow::{Findings, LastRun, NamedLine, SourceLead, Validity, scratch_name};

/// A result of up to this many instructions is printed on a terminal.
const MAX_SHOWN_INSTRUCTIONS: usize = 60;

pub fn tell(findings: &Findings, console: &Console) {
    show_result(findings, console);
    show_wrong_values(findings, console);
    match findings.stop {
        Stop::StepLimit => console.tell("Stopped at the step limit; the module may shrink further."),
        Stop::TimeLimit => console.tell("Stopped at the time limit; the module may shrink further."),
        Stop::Finished | Stop::Cancelled => {}
    }
    let (before, after) = (findings.input.bytes(), findings.result.bytes());
    let (removed, runs) = (share_removed(before, after), findings.runs);
    let seconds = findings.elapsed.as_secs_f64();
    console.tell(&format!("Reduced {before} to {after} bytes ({removed} removed) in {runs} runs and {seconds:.1} s."));
    tell_files(findings, console);
    tell_source(findings, console);
    if findings.config.explain && findings.output.form != OutputForm::Assembly && !console.is_watched() {
        console.tell("note: --explain comments assembly; to get that, name the output *.spvasm");
    }
    tell_other_runs(findings, console);
    tell_privacy(findings, console);
}

fn show_result(findings: &Findings, console: &Console) {
    if !console.is_watched() {
        return;
    }
    let modules = findings.result.modules();
    let count = |module: &[u8]| Module::parse(module).map_or(0, |module| module.instructions.len());
    if modules.iter().map(|module| count(module)).sum::<usize>() > MAX_SHOWN_INSTRUCTIONS {
        return;
    }
    for (module, comments) in modules.iter().zip(&findings.comments) {
        let mut style = ListingStyle { anonymous: findings.is_anonymous(), ..ListingStyle::default() };
        if findings.config.explain {
            style.comments = comments;
        }
        // The listing is only a courtesy, so a missing disassembler is no matter here.
        if let Ok(listing) = assembler::listing(module, &style, &findings.cancel_writing) {
            console.tell(&listing.replace(|c: char| c.is_control() && c != '\n', " "));
        }
    }
}

/// Unlike a message or a crash's site, the wrong values differ from those of the input.
fn show_wrong_values(findings: &Findings, console: &Console) {
    let Some(evidence) = findings.evidence().filter(|_| findings.failure.is_wrong_result()) else { return };
    for symptom in findings.failure.symptoms() {
        for exhibit in symptom.exhibits(evidence, &Terminal).unwrap_or_default() {
            console.tell(&format!("{}\n{}", exhibit.caption, excerpt(&exhibit.text)));
        }
    }
}

fn tell_files(findings: &Findings, console: &Console) {
    let holders = findings.output.holders();
    let mut validities: Vec<String> = findings.validity.iter().map(|it| describe_validity(it.as_ref())).collect();
    // One file may hold several modules.
    if holders.len() < validities.len() {
        validities.dedup();
        validities = vec![validities.join("; ")];
    }
    for (holder, validity) in holders.iter().zip(validities) {
        console.tell(&format!("Wrote {} ({validity}).", holder.name.display()));
    }
}

fn tell_source(findings: &Findings, console: &Console) {
    const MAX_NAMES: usize = 8;
    match &findings.source_lead {
        SourceLead::Lines { named, more } => {
            let width = named.iter().map(|line| line.place.chars().count()).max().unwrap_or(0);
            let row = |NamedLine { place, text, .. }: &NamedLine| match text {
                Some(text) => format!("{place:width$}  {text}"),
                None => place.clone(),
            };
            let mut rows: Vec<String> = named.iter().map(|line| row(line).replace('\n', " ")).collect();
            if *more > 0 {
                rows.push(format!("and {}", counted(*more as u64, "more line")));
            }
            console.tell(&format!("The remaining code came from:\n{}", excerpt(&rows.join("\n"))));
        }
        SourceLead::Names(names) if names.is_empty() => console.tell("Nothing that remains has a line of source."),
        SourceLead::Names(names) => {
            let names = excerpt(&names[..names.len().min(MAX_NAMES)].join(", "));
            console.tell(&format!("Nothing that remains has a line of source. Its declarations were named:\n{names}"));
        }
        SourceLead::InputHasNoLines { how_to_get_them } => console.advise_on_lines(how_to_get_them),
    }
}

fn describe_validity(validity: Option<&Validity>) -> String {
    let Some(validity) = validity else { return "unvalidated".to_owned() };
    match (&validity.answer, &validity.validator.environment) {
        (Answer::Valid, Some(environment)) => format!("valid for {environment}"),
        (Answer::Valid, None) => "valid".to_owned(),
        (Answer::Invalid(_), _) if !validity.input_is_valid => "invalid, like the input".to_owned(),
        (Answer::Invalid(_), _) => "invalid".to_owned(),
        (Answer::Broken(how), _) => format!("unvalidated: the validator {how}"),
    }
}

fn tell_other_runs(findings: &Findings, console: &Console) {
    if findings.timeouts > 0 {
        let (runs, seconds) = (counted(findings.timeouts, "run"), findings.timeout.as_secs_f64());
        console.tell(&format!("{runs} timed out after {seconds:.1} s; a longer --timeout may give a smaller result."));
    }
    if findings.other_failures > 0 {
        let failures = counted(findings.other_failures as u64, "other failure");
        console.tell(&match &findings.config.other_failures {
            Some(folder) => format!("Met {failures} on the way; see {}.", folder.display()),
            None => format!("Met {failures} on the way; --other-failures DIR keeps a module for each."),
        });
    }
    if matches!(findings.last_run, LastRun::OutOfTime) {
        console.warn("the time limit cut the last run short; the result did show the failure when it was accepted");
    }
}

/// "1 run", "2 runs".
pub fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

fn tell_privacy(findings: &Findings, console: &Console) {
    if !findings.is_anonymous() {
        if findings.result.modules().iter().any(|module| engine::holds_source_or_path(module)) {
            console.warn("the result still holds source text or a file path; to share it without, use --anonymize");
        }
        return;
    }
    if !findings.leftover_text.is_empty() {
        let list: Vec<String> = findings.leftover_text.iter().map(|text| excerpt(&format!("{text:?}"))).collect();
        console.warn(&format!("--anonymize had to leave this text of the input in the result:\n{}", list.join("\n")));
    }
    console.tell("--anonymize does not hide the instructions and constants that remain; read them before you share.");
}

/// After `--find-pass`: prints, on standard output, the command that fails on the result.
pub fn print_short_command(findings: &Findings, console: &Console) -> Result<()> {
    let (output, holder) = (&findings.output, &findings.output.holders()[0]);
    // So that a name which starts with a dash is not taken for an option.
    let is_like_option = holder.name.to_string_lossy().starts_with('-');
    let written: PathBuf = if is_like_option { Path::new(".").join(&holder.name) } else { holder.name.clone() };
    let (mut module, mut line) = (written.clone(), String::new());
    if output.form == OutputForm::Assembly && output.is_as_asked() {
        module.as_mut_os_string().push(".spv");
        let version = format!("spv{}", Version::of(findings.result.first_module()).unwrap_or(Version::NEWEST));
        let mut words = ["spirv-as", "--preserve-numeric-ids", "--target-env", &version].map(OsString::from).to_vec();
        words.extend([written.into(), "-o".into(), module.clone().into()]);
        line = Shell::of_user().join(&words) + Shell::of_user().separator();
    }
    line += &findings.command.typed_for(&[&module], &Path::new(".").join(scratch_name(&module)));
    console.tell("This command fails on the result:");
    if holder.is_standard_output() {
        console.tell(&line);
        return Ok(());
    }
    print((line + "\n").as_bytes())
}
