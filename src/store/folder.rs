//! Finds what earlier reductions have stored for a question, or makes a place for it.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::best::{self, BestFile};
use super::ledger::{EarlierVerdicts, Ledger};
use super::legacy::Legacy;
use super::manifest::{FORMAT_VERSION, FirstRun, Manifest};
use super::question::{Limits, ModuleRules, Question, Setup, file_digests, fingerprint};
use crate::cancel::Cancel;
use crate::experiment::{Experiment, Facts};
use crate::failure::Judgement;
use crate::failure::message::Line;
use crate::input::TestCase;
use crate::output::replace;
use crate::process::{UserFolder, shell_line};
use crate::subject::Dependencies;
use crate::tools::validator::Validator;

const INPUT: &str = "the input";

pub struct State {
    folder: PathBuf,
    setup: Setup,
}

/// What a reduction starts from.
pub struct Resumed {
    pub ledger: Ledger,
    /// How many verdicts were stored, and how many of those are yeses that a laxer check gave.
    pub verdicts: usize,
    pub stale_yeses: usize,
    /// The facts that have changed, if the folder holds verdicts only for other questions.
    pub changes: Vec<String>,
    /// It has yet to pass today's rules and check.
    pub best: Option<TestCase>,
    pub best_file: BestFile,
}

impl State {
    /// The folder has to exist, and the dependencies have to be found before the first run.
    pub fn new(folder: PathBuf, limits: Limits, dependencies: Dependencies) -> Self {
        Self { folder, setup: Setup { limits, dependencies } }
    }

    /// `read_output` gives what the output file holds now.
    pub fn resume(
        &self,
        question: Question,
        rules: &[ModuleRules],
        read_output: &dyn Fn() -> Option<TestCase>,
        cancel: &Cancel,
    ) -> Result<Resumed> {
        let mut facts = self.setup.facts(question.experiment);
        facts.insert(INPUT.to_owned(), file_digests(question.start)?.join(" "));
        let first_run = FirstRun::of(&question.first.run, question.failure);
        let best_extension = format!("{}.best", rules_fingerprint(rules));
        let manifests = self.manifests();

        let (mut found, mut laxer) = (None, None);
        for (path, manifest) in manifests.iter().filter(|(_, manifest)| manifest.facts == facts) {
            let Some(stored) = &manifest.first_run else { continue };
            if stored.signature == first_run.signature {
                found = Some(path.clone());
            } else {
                let then = stored.in_place_of(question.first);
                if let Judgement::TheFailure = question.failure.judge(question.experiment.evidence(&then, cancel))? {
                    laxer = Some(path);
                }
            }
        }

        let (mut earlier, mut best, mut changes) = (EarlierVerdicts::default(), None, Vec::new());
        if let Some(path) = found.as_ref().or(laxer) {
            best = best::read(&path.with_extension(&best_extension), question.start);
        }
        if let (None, Some(path)) = (&found, laxer) {
            earlier = EarlierVerdicts::read(&path.with_extension("verdicts")).without_yeses();
        } else if found.is_none() {
            earlier = self.legacy().verdicts(question)?;
            best = self.legacy().best(question, rules, read_output)?;
            if earlier.is_empty() {
                changes = self.changes(&manifests, &facts);
            }
        }
        let path = match found {
            Some(path) => path,
            None => self.create(facts, Some(first_run), "verdicts", &earlier.to_journal())?,
        };
        let ledger = Ledger::open(path.with_extension("verdicts"))?;
        let (verdicts, stale_yeses) = (ledger.count() + earlier.stale_yeses, earlier.stale_yeses);
        Ok(Resumed {
            ledger,
            verdicts,
            stale_yeses,
            changes,
            best,
            best_file: BestFile(path.with_extension(best_extension)),
        })
    }

    /// The journal of what each module of a folder showed.
    pub fn first_round(&self, experiment: &Experiment) -> Result<PathBuf> {
        let mut facts = self.setup.facts(experiment);
        facts.extend(experiment.data.seed.map(|seed| ("--seed".to_owned(), seed.to_string())));
        let path = match self.manifests().into_iter().find(|(_, manifest)| manifest.facts == facts) {
            Some((path, _)) => path,
            None => self.create(facts, None, "triage", &self.legacy().first_round(experiment)?)?,
        };
        Ok(path.with_extension("triage"))
    }

    /// The journal of a validator's answers, which last for as long as it, its options and the input's error do.
    pub fn validations(&self, validator: &Validator, input_error: &[Line], folder: &UserFolder) -> Result<PathBuf> {
        let words: Vec<OsString> = [vec![validator.program.clone().into()], validator.options()].concat();
        let dependencies = Dependencies::find(&words, folder, &[]);
        let mut texts = vec![shell_line(&words)];
        texts.extend(dependencies.identities().into_iter().map(|(_, identity)| identity));
        texts.extend(input_error.iter().map(|line| line.pattern.to_string()));
        let path = self.file(&texts).with_extension("validations");
        if !path.exists() {
            write(&path, &self.legacy().validations(&words, &dependencies, input_error))?;
        }
        Ok(path)
    }

    fn legacy(&self) -> Legacy<'_> {
        Legacy { folder: &self.folder, setup: &self.setup }
    }

    /// A manifest that cannot be read is left out, and stays as it is.
    fn manifests(&self) -> Vec<(PathBuf, Manifest)> {
        let mut paths: Vec<_> =
            fs::read_dir(&self.folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect();
        paths.retain(|path| path.extension().is_some_and(|extension| extension == "json") && path.is_file());
        paths.sort();
        let read = |path: PathBuf| {
            let manifest: Manifest = serde_json::from_slice(&fs::read(&path).ok()?).ok()?;
            (manifest.version == FORMAT_VERSION).then_some((path, manifest))
        };
        paths.into_iter().filter_map(read).collect()
    }

    /// How `facts` differ from those of the nearest stored reduction.
    fn changes(&self, manifests: &[(PathBuf, Manifest)], facts: &Facts) -> Vec<String> {
        let reductions = manifests.iter().filter(|(_, manifest)| manifest.first_run.is_some());
        match reductions.map(|(_, manifest)| manifest.changes(facts)).min_by_key(|changes| changes.len()) {
            Some(changes) if changes.is_empty() => vec!["the failure".to_owned()],
            Some(changes) => changes.into_iter().map(str::to_owned).collect(),
            None if self.legacy().has_verdicts() => vec!["the input, the command or a file that it uses".to_owned()],
            None => Vec::new(),
        }
    }

    /// Writes a journal that starts with `records`, and then its manifest, so that no manifest lacks them.
    fn create(&self, facts: Facts, first_run: Option<FirstRun>, journal: &str, records: &[u8]) -> Result<PathBuf> {
        let signature = first_run.as_ref().map(|run| run.signature.clone()).unwrap_or_default();
        let path = self.file(&[serde_json::to_string(&facts)?, signature]).with_extension("json");
        if !path.with_extension(journal).exists() {
            write(&path.with_extension(journal), records)?;
        }
        write(&path, &serde_json::to_vec_pretty(&Manifest { version: FORMAT_VERSION, facts, first_run })?)?;
        Ok(path)
    }

    fn file(&self, texts: &[String]) -> PathBuf {
        self.folder.join(format!("v{FORMAT_VERSION}-{}", fingerprint(texts)))
    }
}

fn write(path: &Path, content: &[u8]) -> Result<()> {
    replace(path, content, false).with_context(|| format!("cannot write to {}; check --state", path.display()))
}

/// Of the options that restrict a reduction, as the user gives them.
fn rules_fingerprint(rules: &[ModuleRules]) -> String {
    let mut options = Vec::new();
    for (settings, validator) in rules {
        let switches = [
            ("--no-undefined", settings.no_undefined),
            ("--anonymize", settings.anonymize),
            ("--keep-interface", settings.keep_interface),
            ("=used", settings.only_used_interface),
        ];
        options.extend(switches.into_iter().filter(|(_, is_on)| *is_on).map(|(name, _)| name.to_owned()));
        options.extend(settings.target_function.map(|id| format!("--target-function {id}")));
        options.extend(settings.entry.iter().map(|name| format!("--entry {name}")));
        options.extend(settings.skipped_passes.iter().map(|name| format!("--skip-pass {name}")));
        options.push(validator.map_or_else(|| "--no-validate".to_owned(), |it| shell_line(&it.options())));
    }
    options.sort();
    fingerprint(&options)[..12].to_owned()
}
