//! Runs every module of the folder once, and groups them by what the run shows.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard};

use anyhow::Result;

use super::one_module::{FirstResult, ModuleRunner};
use super::workers::for_each;
use crate::cancel::Cancel;
use crate::input::{NoModule, TestCase};
use crate::output::files_below;
use crate::process::digest;
use crate::store::{self, Journal};
use crate::threads::lock;
use crate::workflow::config::Source;
use crate::workflow::reader::{case_of, is_fault_of_module};
use crate::workflow::session::Session;

/// One module of the folder. The order of the fields is the order of preference.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct FolderModule {
    pub bytes: usize,
    /// Within the folder.
    pub path: PathBuf,
    /// Among the modules of its file.
    pub index: usize,
}

/// The modules whose runs show the same.
pub struct Group {
    pub signature: String,
    /// Of the first module.
    pub description: String,
    /// The smallest first.
    pub modules: Vec<FolderModule>,
}

/// What the round has found. Paths are within the folder, and nothing depends on the order of the runs.
#[derive(Default)]
pub struct Round {
    /// The largest first.
    pub groups: Vec<Group>,
    pub modules: usize,
    pub timed_out: Vec<PathBuf>,
    /// How many modules could not be judged, for each reason.
    pub not_judged: BTreeMap<String, usize>,
    pub files_without_module: usize,
    pub files_not_reached: usize,
    /// Each with its error.
    pub unreadable: Vec<(PathBuf, String)>,
    /// How the first module that does not fail falls short.
    pub first_pass: Option<(PathBuf, String)>,
}

struct FirstRound<'a> {
    session: &'a Session<'a>,
    runner: &'a ModuleRunner<'a>,
    stored: HashMap<String, FirstResult>,
    journal: Option<Journal>,
    tally: Mutex<Tally>,
}

#[derive(Default)]
struct Tally {
    round: Round,
    /// By signature.
    groups: BTreeMap<String, Group>,
    files_done: usize,
    has_fresh_failure: bool,
    unstored: Vec<(String, String)>,
}

impl FolderModule {
    pub fn source(&self, folder: &Source) -> Source {
        Source { path: folder.path.join(&self.path), module: NonZeroUsize::new(self.index + 1), ..folder.clone() }
    }
}

/// The files of the input folder, as paths within it.
pub struct FolderListing {
    files: Vec<PathBuf>,
    /// Each with its error.
    unreadable: Vec<(PathBuf, String)>,
}

impl FolderListing {
    /// This comes before any run, since `--work-dir` may put sandboxes with copies of the modules into the folder.
    pub fn of(session: &Session) -> Self {
        session.observer.step("listing the folder");
        let folder = &session.config.source.path;
        let within = |path: &Path| path.strip_prefix(folder).unwrap_or(path).to_owned();
        let (mut files, mut unreadable) = (Vec::new(), Vec::new());
        for file in files_below(folder, &session.config.own_folders()) {
            match file {
                Ok(file) => files.push(within(&file)),
                Err(error) => unreadable.push((within(error.path().unwrap_or(folder)), error.to_string())),
            }
        }
        Self { files, unreadable }
    }
}

pub fn run(
    session: &Session,
    runner: &ModuleRunner,
    FolderListing { files, unreadable }: FolderListing,
) -> Result<Round> {
    let mut stored = HashMap::new();
    let mut journal = None;
    if let Some(state) = &session.state {
        let path = state.first_round(&session.experiment)?;
        let take = |key: &str, value: &str| stored.extend(serde_json::from_str(value).map(|it| (key.to_owned(), it)));
        journal = Some(Journal::open(path, take)?);
    }
    let round = FirstRound { session, runner, stored, journal, tally: Mutex::default() };
    round.tally().round.unreadable = unreadable;

    for_each(session, &files, |file, stop| {
        round.look_at_file(file, stop)?;
        let mut tally = round.tally();
        tally.files_done += 1;
        let failing = tally.groups.values().map(|group| group.modules.len()).sum();
        session.observer.first_round(tally.files_done, files.len(), failing);
        Ok(())
    })?;
    let tally = std::mem::take(&mut *round.tally());
    Ok(tally.into_round(files.len()))
}

impl FirstRound<'_> {
    fn look_at_file(&self, path: &Path, stop: &Cancel) -> Result<()> {
        let reader = self.session.reader();
        let file = match reader.open(&self.session.config.source.path.join(path)) {
            Ok(file) => file,
            Err(error) if error.is::<NoModule>() => {
                self.tally().round.files_without_module += 1;
                return Ok(());
            }
            Err(error) => return self.skip(path, error),
        };
        for index in 0..file.count() {
            stop.check()?;
            match reader.module(&file, index) {
                Ok(input) => {
                    let module = FolderModule { bytes: input.module.len(), path: path.to_owned(), index };
                    let result = self.look_at_module(&case_of(&input, &[]))?;
                    self.tally().add(module, result);
                }
                Err(error) => self.skip(path, error)?,
            }
        }
        Ok(())
    }

    fn look_at_module(&self, case: &TestCase) -> Result<FirstResult> {
        let mut key = store::file_digests(case)?.concat();
        // Two AmberScripts may run one shader on different data.
        key.extend(
            case.script
                .iter()
                .filter(|_| self.session.experiment.depends_on_data())
                .map(|it| digest(it.text.as_bytes())),
        );
        if let Some(result) = self.stored.get(&key) {
            return Ok(result.clone());
        }
        let (result, is_lasting) = self.runner.run(case)?;
        if is_lasting {
            self.store(key, &result)?;
        }
        Ok(result)
    }

    /// Until a module has failed, the tool may just be broken, so nothing is stored.
    fn store(&self, key: String, result: &FirstResult) -> Result<()> {
        let Some(journal) = &self.journal else { return Ok(()) };
        let mut tally = self.tally();
        tally.unstored.push((key, serde_json::to_string(result)?));
        tally.has_fresh_failure |= matches!(result, FirstResult::Fails { .. });
        if !tally.has_fresh_failure {
            return Ok(());
        }
        tally.unstored.drain(..).try_for_each(|(key, value)| journal.append(&key, &value))
    }

    /// One bad file does not stop the rest, but a missing tool does.
    fn skip(&self, path: &Path, error: anyhow::Error) -> Result<()> {
        if !is_fault_of_module(&error) {
            return Err(error);
        }
        self.tally().round.unreadable.push((path.to_owned(), format!("{error:#}")));
        Ok(())
    }

    fn tally(&self) -> MutexGuard<'_, Tally> {
        lock(&self.tally)
    }
}

impl Tally {
    fn add(&mut self, module: FolderModule, result: FirstResult) {
        self.round.modules += 1;
        let lack = match result {
            FirstResult::Fails { signature, description } => return self.add_failing(module, signature, description),
            FirstResult::TimedOut { lack } => {
                self.round.timed_out.push(module.path.clone());
                lack
            }
            FirstResult::Passes { lack, not_judged } => {
                if let Some(reason) = not_judged {
                    *self.round.not_judged.entry(reason).or_default() += 1;
                }
                lack
            }
        };
        if self.round.first_pass.as_ref().is_none_or(|(first, _)| module.path < *first) {
            self.round.first_pass = Some((module.path, lack));
        }
    }

    /// The smallest module is kept in front.
    fn add_failing(&mut self, module: FolderModule, signature: String, description: String) {
        let new_group = || Group { signature: signature.clone(), description: String::new(), modules: Vec::new() };
        let group = self.groups.entry(signature.clone()).or_insert_with(new_group);
        let (is_smallest, last) = (group.modules.first().is_none_or(|first| module < *first), group.modules.len());
        group.modules.push(module);
        if is_smallest {
            group.modules.swap(0, last);
            group.description = description;
        }
    }

    fn into_round(self, files: usize) -> Round {
        let mut groups: Vec<Group> = self.groups.into_values().collect();
        groups.iter_mut().for_each(|group| group.modules.sort());
        groups.sort_by_cached_key(|group| {
            let paths: BTreeSet<PathBuf> = group.modules.iter().map(|module| module.path.clone()).collect();
            (Reverse(paths.len()), paths)
        });
        let mut round = Round { groups, files_not_reached: files - self.files_done, ..self.round };
        round.timed_out.sort();
        round.unreadable.sort();
        round
    }
}
