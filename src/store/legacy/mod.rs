//! Reads the states of releases 0.1 and 0.2, and never changes them.
//!
//! Their files are named `v1-HASH.EXTENSION` and `v2-HASH.EXTENSION`. The hash covers all that the content depends on,
//! so the facts below and their order must never change.

mod messages;

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::best;
use super::journal::Journal;
use super::ledger::EarlierVerdicts;
use super::question::{ModuleRules, Question, Setup, file_digests, fingerprint};
use crate::experiment::Experiment;
use crate::failure::checks::{AnyFailure, BadOutputCheck, CrashCheck, Grep, SameErrorCheck};
use crate::failure::message::Line;
use crate::input::TestCase;
use crate::module::Module;
use crate::process::{UserCommand, digest, file_identity, shell_line};
use crate::subject::Dependencies;

pub(super) struct Legacy<'a> {
    pub folder: &'a Path,
    pub setup: &'a Setup,
}

impl Legacy<'_> {
    pub fn has_verdicts(&self) -> bool {
        let mut entries = fs::read_dir(self.folder).into_iter().flatten().flatten();
        entries.any(|entry| entry.path().extension().is_some_and(|extension| extension == "verdicts"))
    }

    pub fn verdicts(&self, question: Question) -> Result<EarlierVerdicts> {
        let (mut verdicts, checks) = (EarlierVerdicts::default(), &question.experiment.checks);
        let no = format!("no {}", self.retries().saturating_add(1));
        Journal::read(&self.format_1_file(question)?, |key, value| {
            verdicts.take(key, if value == "no" { &no } else { value })
        });
        // Release 0.2 made these two checks stricter.
        if checks.of_kind::<CrashCheck>().next().is_some() || checks.of_kind::<SameErrorCheck>().next().is_some() {
            verdicts = verdicts.without_yeses();
        }
        let as_strict_as_today = self.format_2_facts(question, question.failure.signature().facts().to_vec())?;
        for facts in self.format_2_variants(question)? {
            Journal::read(&self.file(2, &facts, "verdicts"), |key, value| verdicts.take(key, value));
            if facts != as_strict_as_today || question.experiment.has_further_subjects() {
                verdicts = verdicts.without_yeses();
            }
        }
        Ok(verdicts)
    }

    pub fn best(
        &self,
        question: Question,
        rules: &[ModuleRules],
        read_output: &dyn Fn() -> Option<TestCase>,
    ) -> Result<Option<TestCase>> {
        // Neither format says which passes have made it.
        if rules.iter().any(|(settings, _)| !settings.skipped_passes.is_empty()) {
            return Ok(None);
        }
        let mut facts = Vec::new();
        for (settings, validator) in rules {
            let switches =
                [[settings.no_undefined, settings.anonymize], [settings.keep_interface, settings.only_used_interface]];
            facts.push(format!(
                "{:?} {:?} {:?} {:?}",
                settings.target_function, switches[0], switches[1], settings.entry
            ));
            facts.extend(validator.map(|validator| shell_line(&validator.options())));
        }
        let read =
            |start: &Vec<String>| best::read(&self.file(2, &[&start[..], &facts].concat(), "best"), question.start);
        let best = self.format_2_variants(question)?.iter().rev().find_map(read);
        if best.is_some() || !self.format_1_file(question)?.exists() {
            return Ok(best);
        }
        // Format 1 did not keep the best module. The output still holds it, but may have been made under other rules.
        let has_undef = |case: &TestCase| {
            Module::parse(case.first_module())
                .is_ok_and(|module| module.instructions.iter().any(|each| each.op == spirv::Op::Undef))
        };
        Ok(read_output().filter(|output| !rules[0].0.no_undefined || !has_undef(output) || has_undef(question.start)))
    }

    /// The records of a triage's first round.
    pub fn first_round(&self, experiment: &Experiment) -> Result<Vec<u8>> {
        let Experiment { subject, checks, data, rules, .. } = experiment;
        let command = if subject.device().is_some() { UserCommand::Words(Vec::new()) } else { experiment.command()? };
        let facts = self.command_facts(&command, experiment);
        let crash = checks.of_kind::<CrashCheck>().next();
        let site = crash.or(checks.of_kind::<AnyFailure>().next().map(|any| &any.0));
        let validator = checks.of_kind::<BadOutputCheck>().find_map(|check| check.validator(&rules.validation));
        let (frames, options) = (site.and_then(|check| check.frames), validator.map(|it| shell_line(&it.options())));
        let same_error = checks.of_kind::<SameErrorCheck>().next().is_some();
        let read = |keeps_instruction: bool| {
            let switches = [
                crash.is_some(),
                keeps_instruction,
                same_error,
                checks.wants_wrong_result(),
                subject.executes_shaders(),
            ];
            let mut facts = facts.clone();
            facts.push(format!("{switches:?} {frames:?} {:?} {options:?} {:?}", checks.timeout(), data.seed));
            facts.extend(checks.of_kind::<Grep>().map(|grep| grep.0.to_string()));
            fs::read_to_string(self.file(2, &facts, "triage")).unwrap_or_default()
        };
        let records = read(false) + &read(true);

        let is_failure = |record: &str| record.contains(r#" {"fails":"#);
        // That release also stored a round in which the tool could not start.
        if !is_failure(&records) {
            return Ok(Vec::new());
        }
        let is_stricter =
            site.is_some() || same_error || checks.wants_wrong_result() || experiment.has_further_subjects();
        Ok(records
            .split_inclusive('\n')
            .filter(|record| !is_stricter || !is_failure(record))
            .collect::<String>()
            .into_bytes())
    }

    /// The records of the validator that `words` start.
    pub fn validations(&self, words: &[OsString], dependencies: &Dependencies, input_error: &[Line]) -> Vec<u8> {
        let facts = [vec![shell_line(words)], file_facts(dependencies), messages::validator_patterns(input_error)];
        fs::read(self.file(2, &facts.concat(), "validations")).unwrap_or_default()
    }

    fn format_1_file(&self, Question { experiment, start, first, failure }: Question) -> Result<PathBuf> {
        let mut facts = [file_digests(start)?, self.run_facts(&experiment.command()?)].concat();
        for symptom in failure.symptoms() {
            let today = symptom.facts();
            match today[0].as_str() {
                "script" => facts.push("exits with status 0".to_owned()),
                "grep" => facts.push(format!("prints a match of {}", today[1])),
                "hang" => facts.extend(
                    experiment.checks.timeout().map(|it| format!("is still running after {} s", it.as_secs_f64())),
                ),
                "crash" => facts.extend(messages::crash_facts(&first.run)),
                "same-error" => facts.extend(messages::error_facts(&first.run)),
                "bad-output" => {
                    facts.push("writes a module that the validator rejects".to_owned());
                    facts.extend(messages::validator_patterns(symptom.lines()));
                    facts.extend(
                        symptom.validator().map(|it| format!("{} {:?}", file_identity(&it.program), it.options())),
                    );
                }
                _ => facts.extend(today),
            }
        }
        facts.extend(file_facts(&self.setup.dependencies));
        Ok(self.file(1, &facts, "verdicts"))
    }

    /// The facts of a reduction without and with `--crash-instruction`, the laxer first.
    fn format_2_variants(&self, question: Question) -> Result<Vec<Vec<String>>> {
        let symptoms = question.failure.symptoms().iter();
        let coarse = symptoms.clone().map(|symptom| symptom.facts()).collect();
        let fine = symptoms.map(|symptom| [symptom.facts(), symptom.finer_facts()].concat()).collect();
        let mut variants = vec![self.format_2_facts(question, coarse)?, self.format_2_facts(question, fine)?];
        variants.dedup();
        Ok(variants)
    }

    fn format_2_facts(&self, question: Question, mut signature: Vec<Vec<String>>) -> Result<Vec<String>> {
        let Question { experiment, start, failure, .. } = question;
        for (facts, symptom) in signature.iter_mut().zip(failure.symptoms()) {
            if facts[0] == "bad-output" {
                facts.splice(1.., messages::validator_patterns(symptom.lines()));
            }
        }
        let signature = fingerprint(&[serde_json::to_string(&signature)?]);
        Ok([file_digests(start)?, vec![signature], self.command_facts(&experiment.command()?, experiment)].concat())
    }

    fn command_facts(&self, command: &UserCommand, experiment: &Experiment) -> Vec<String> {
        let mut facts = [self.run_facts(command), file_facts(&self.setup.dependencies)].concat();
        let (device, data) = (experiment.subject.device(), &experiment.data.options);
        facts.extend(device.map(|device| format!("{} {}", device.name, device.driver)));
        if device.is_some() || experiment.checks.wants_wrong_result() {
            facts.push(format!("{} {:?} {:?}", data.seed, data.groups, data.entry));
            facts.extend(data.specializations.iter().map(|(id, value)| format!("{id}={value}")));
            facts.extend(data.buffers.iter().map(|(binding, bytes)| format!("{binding}={}", digest(bytes))));
            facts.extend(data.push_constants.as_deref().map(digest));
        }
        facts
    }

    /// The limits of a run, and the words of its command.
    fn run_facts(&self, command: &UserCommand) -> Vec<String> {
        let limits = self.setup.limits;
        let timeout = limits.timeout.map_or(0, |timeout| timeout.as_millis());
        let mut facts = vec![self.retries().to_string(), format!("{timeout} {}", limits.memory.unwrap_or(0))];
        let words = match command {
            UserCommand::Words(words) => &words[..],
            UserCommand::ShellLine(line) => std::slice::from_ref(line),
        };
        facts.extend(words.iter().map(|word| digest(word.as_encoded_bytes())));
        facts
    }

    fn retries(&self) -> u32 {
        self.setup.limits.retries.unwrap_or(0)
    }

    fn file(&self, version: u32, facts: &[String], extension: &str) -> PathBuf {
        self.folder.join(format!("v{version}-{}.{extension}", fingerprint(facts)))
    }
}

fn file_facts(dependencies: &Dependencies) -> Vec<String> {
    dependencies.identities().into_iter().map(|(path, identity)| format!("{:?} {identity}", path.file_name())).collect()
}
