//! What one reduction takes from `--state`, and keeps there.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};

use super::destination::replace;
use super::gates::ModuleGates;
use super::workbench::Workbench;
use crate::cancel::Cancel;
use crate::failure::{Checks, Failure};
use crate::input::TestCase;
use crate::oracle::{Fingerprint, Ledger, StateFolder};
use crate::process::{Run, UserCommand, digest, shell_line};

/// All that a verdict depends on, beside the candidate and the workbench.
pub struct Question<'a> {
    pub start: &'a TestCase,
    pub command: &'a UserCommand,
    pub failure: &'a Failure,
    pub first_run: &'a Run,
}

/// Where the best test case is kept, so that a resume never falls behind it.
pub struct BestFile(PathBuf);

/// The ledger of an earlier reduction that asked the same question, or else an empty one.
pub fn open_ledger(bench: &Workbench, question: &Question) -> Result<Ledger> {
    let Some(state) = &bench.state else { return Ok(Ledger::default()) };
    let (setup, format_1) = (Fingerprint::of(&facts(bench, question)?), format_1_fingerprint(bench, question)?);
    if state.is_outdated(&setup, &format_1) && !bench.config.source.path.is_dir() {
        let note = "note: the input, the command or a file that it uses has changed, so no stored verdict is used";
        bench.observer.tell(note);
    }
    let tries = bench.config.running.retries.unwrap_or(0).saturating_add(1);
    let ledger = state.ledger(&setup, &format_1, !question.failure.is_stricter_than_format_1(), tries)?;
    if ledger.stored().verdicts > 0 {
        bench.observer.tell(&format!("Resuming with {} stored verdicts.", ledger.stored().verdicts));
    }
    if ledger.stored().has_stale_yeses {
        bench.observer.tell("note: the check has become stricter since they were stored, so each yes is asked again");
    }
    Ok(ledger)
}

impl BestFile {
    /// Which test case is the best depends on the rules too, which verdicts do not.
    pub fn find(bench: &Workbench, question: &Question, gates: &[ModuleGates]) -> Result<Option<Self>> {
        let Some(state) = &bench.state else { return Ok(None) };
        let mut facts = facts(bench, question)?;
        for module in gates {
            let settings = &module.settings;
            facts.push(format!(
                "{:?} {:?} {:?} {:?}",
                settings.target_function,
                [settings.no_undefined, settings.anonymize],
                [settings.keep_interface, settings.only_used_interface],
                settings.entry
            ));
            facts.extend(module.validator.iter().map(|gate| shell_line(&gate.validator.options())));
        }
        Ok(Some(Self(state.file(&Fingerprint::of(&facts), "best"))))
    }

    pub fn read(&self, start: &TestCase) -> Option<TestCase> {
        StateFolder::decode_best(&fs::read(&self.0).ok()?, start)
    }

    pub fn write(&self, case: &TestCase) -> Result<()> {
        let content = StateFolder::encode_best(case);
        replace(&self.0, &content, false).with_context(|| format!("cannot write to {}", self.0.display()))
    }
}

/// All that the failure of a module in a folder depends on, beside the module.
pub fn survey_fingerprint(bench: &Workbench) -> Fingerprint {
    let checks = &bench.checks;
    let mut facts = command_facts(bench, &bench.config.subject.users_command(), checks);
    let validator = checks.bad_output.as_ref().map(|check| shell_line(&check.output_validator.options()));
    let switches =
        [checks.crash, checks.crash_instruction, checks.same_error, checks.wrong_result, bench.runs_on_device()];
    facts.push(format!(
        "{switches:?} {:?} {:?} {validator:?} {:?}",
        checks.crash_frames, checks.hang, bench.config.data.seed
    ));
    facts.extend(checks.grep.iter().map(ToString::to_string));
    Fingerprint::of(&facts)
}

/// The command with its files and limits: all that a run depends on, beside its test case.
fn command_facts(bench: &Workbench, command: &UserCommand, checks: &Checks) -> Vec<String> {
    let mut facts = vec![bench.config.running.retries.unwrap_or(0).to_string(), limits(bench)];
    facts.extend(word_digests(command));
    facts.extend(bench.dependencies.iter().flat_map(|dependencies| dependencies.facts()));
    facts.extend(bench.device.iter().map(|device| format!("{} {}", device.name, device.driver)));
    if checks.on_driver || checks.wrong_result {
        let data = &checks.data;
        facts.push(format!("{} {:?} {:?}", data.seed, data.groups, data.entry));
        facts.extend(data.specializations.iter().map(|(id, value)| format!("{id}={value}")));
        facts.extend(data.buffers.iter().map(|(binding, bytes)| format!("{binding}={}", digest(bytes))));
        facts.extend(data.push_constants.as_deref().map(digest));
    }
    facts
}

fn facts(bench: &Workbench, question: &Question) -> Result<Vec<String>> {
    let mut facts = file_digests(question.start)?;
    facts.push(Fingerprint::of_failure(question.failure).to_string());
    facts.extend(command_facts(bench, question.command, question.failure.checks()));
    Ok(facts)
}

/// Of each file as the command gets it.
pub fn file_digests(case: &TestCase) -> Result<Vec<String>> {
    Ok(case.files(&Cancel::new())?.iter().map(|file| digest(&file.content)).collect())
}

/// These are the facts that the first format hashed, in its order. They must never change.
fn format_1_fingerprint(bench: &Workbench, question: &Question) -> Result<Fingerprint> {
    let mut facts = file_digests(question.start)?;
    facts.extend([bench.config.running.retries.unwrap_or(0).to_string(), limits(bench)]);
    facts.extend(word_digests(question.command));
    facts.extend(question.failure.format_1_facts(question.first_run));
    facts.extend(bench.dependencies.iter().flat_map(|dependencies| dependencies.facts()));
    Ok(Fingerprint::of(&facts))
}

/// Not the default timeout, which differs a little each time.
fn limits(bench: &Workbench) -> String {
    let running = &bench.config.running;
    format!("{} {}", running.timeout.map_or(0, |timeout| timeout.as_millis()), running.memory_limit.unwrap_or(0))
}

fn word_digests(command: &UserCommand) -> Vec<String> {
    let words = match command {
        UserCommand::Words(words) => &words[..],
        UserCommand::ShellLine(line) => std::slice::from_ref(line),
    };
    words.iter().map(|word| digest(word.as_encoded_bytes())).collect()
}
