//! Runs every module of the folder once, and groups them by what the run shows.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::Duration;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use walkdir::WalkDir;

use super::summary::{FORMAT_NAME, FORMAT_VERSION, FailureGroup, FolderModule, TriageSummary, UnreadableFile};
use crate::cancel::Cancel;
use crate::input::{NoModule, TestCase};
use crate::output::real_path;
use crate::process::Ending;
use crate::store::{self, Journal};
use crate::threads::result_of;
use crate::workflow::baseline::InputRunner;
use crate::workflow::clock::unless_cancelled;
use crate::workflow::reader::{case_of, is_fault_of_module};
use crate::workflow::session::Session;

/// Without `--timeout`, one module that hangs would hold up a worker for ever.
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(60);

/// What the run on one module showed. With `--state` it is stored as JSON.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum FirstResult {
    Fails { signature: String, description: String },
    Passes { lack: String },
}

struct FirstRound<'a> {
    session: &'a Session<'a>,
    runner: InputRunner<'a>,
    stored: HashMap<String, FirstResult>,
    journal: Option<Journal>,
    tally: Mutex<Tally>,
}

#[derive(Default)]
struct Tally {
    summary: TriageSummary,
    /// By signature.
    groups: BTreeMap<String, FailureGroup>,
    files_done: usize,
    has_fresh_failure: bool,
    unstored: Vec<(String, String)>,
}

pub fn run(session: &Session) -> Result<TriageSummary> {
    session.observer.step("listing the folder");
    let mut stored = HashMap::new();
    let mut journal = None;
    if let Some(state) = &session.state {
        let path = state.first_round(&session.experiment)?;
        let take = |key: &str, value: &str| stored.extend(serde_json::from_str(value).map(|it| (key.to_owned(), it)));
        journal = Some(Journal::open(path, take)?);
    }
    let round = FirstRound {
        session,
        runner: InputRunner::new(session, Some(DEFAULT_TIMEOUT)),
        stored,
        journal,
        tally: Mutex::default(),
    };
    let files = round.list_files();

    let (next, stop) = (AtomicUsize::new(0), session.clock.searching());
    thread::scope(|scope| {
        let work = || round.work_through(&files, &next, &stop).inspect_err(|_| stop.cancel());
        let workers: Vec<_> = (0..session.jobs.get().min(files.len())).map(|_| scope.spawn(work)).collect();
        workers.into_iter().try_for_each(result_of)
    })?;
    let tally = round.tally.into_inner().unwrap_or_else(PoisonError::into_inner);
    if tally.groups.is_empty() {
        session.clock.interrupt.check()?;
    }
    Ok(tally.into_summary(files.len()))
}

impl FirstRound<'_> {
    /// Paths within the folder, without what we write ourselves.
    fn list_files(&self) -> Vec<PathBuf> {
        let config = self.session.config;
        let written = [&config.output].into_iter().chain(&config.running.state).chain(&config.other_failures);
        let ours: Vec<PathBuf> = written.filter_map(|path| real_path(path).ok()).collect();
        let is_ours = |entry: &walkdir::DirEntry| {
            entry.file_type().is_dir() && entry.path().canonicalize().is_ok_and(|path| ours.contains(&path))
        };
        let within = |path: &Path| path.strip_prefix(&config.source.path).unwrap_or(path).to_owned();
        let mut files = Vec::new();
        let walk = WalkDir::new(&config.source.path).follow_links(true).sort_by_file_name();
        for entry in walk.into_iter().filter_entry(|entry| !is_ours(entry)) {
            match entry {
                Ok(entry) if entry.file_type().is_file() => files.push(within(entry.path())),
                Ok(_) => {}
                Err(error) => self.note_unreadable(&within(error.path().unwrap_or(Path::new(""))), error.to_string()),
            }
        }
        files
    }

    fn work_through(&self, files: &[PathBuf], next: &AtomicUsize, stop: &Cancel) -> Result<()> {
        while !stop.is_cancelled()
            && let Some(file) = files.get(next.fetch_add(1, Ordering::Relaxed))
            && unless_cancelled(self.look_at_file(file, stop))?.is_some()
        {
            let mut tally = self.tally();
            tally.files_done += 1;
            let failing = tally.groups.values().map(|group| group.inputs.len()).sum();
            self.session.observer.first_round(tally.files_done, files.len(), failing);
        }
        Ok(())
    }

    fn look_at_file(&self, path: &Path, stop: &Cancel) -> Result<()> {
        let reader = self.session.reader();
        let file = match reader.open(&self.session.config.source.path.join(path)) {
            Ok(file) => file,
            Err(error) if error.is::<NoModule>() => {
                self.tally().summary.files_without_module += 1;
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
        let key = store::file_digests(case)?.concat();
        if let Some(result) = self.stored.get(&key) {
            return Ok(result.clone());
        }
        let tried = self.runner.run(case)?;
        // A signal that reaches the command too makes it say anything.
        self.session.clock.interrupt.check()?;
        let ending = tried.observation.run.ending;
        let has_timed_out = tried.learned.is_err() && ending == Ending::TimedOut;
        let result = match tried.learned {
            Ok(failure) => {
                FirstResult::Fails { signature: failure.signature().fingerprint(), description: failure.description() }
            }
            Err(no_match) => FirstResult::Passes { lack: no_match.0 },
        };
        if has_timed_out {
            self.tally().summary.timeouts += 1;
        } else if matches!(result, FirstResult::Fails { .. }) || !ending.is_failure_to_start() {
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
        self.note_unreadable(path, format!("{error:#}"));
        Ok(())
    }

    fn note_unreadable(&self, path: &Path, error: String) {
        self.tally().summary.unreadable.push(UnreadableFile { path: path.to_string_lossy().into_owned(), error });
    }

    fn tally(&self) -> MutexGuard<'_, Tally> {
        self.tally.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Tally {
    /// The outcome does not depend on the order in which modules are added.
    fn add(&mut self, module: FolderModule, result: FirstResult) {
        self.summary.modules += 1;
        let (signature, description) = match result {
            FirstResult::Fails { signature, description } => (signature, description),
            FirstResult::Passes { lack } => {
                if self.summary.first_pass.as_ref().is_none_or(|(first, _)| module.path < *first) {
                    self.summary.first_pass = Some((module.path, lack));
                }
                return;
            }
        };
        let group = self.groups.entry(signature.clone()).or_insert_with(|| FailureGroup {
            description: description.clone(),
            signature,
            inputs: Vec::new(),
            output: None,
            output_bytes: None,
            is_finished: false,
            error: None,
            smallest: module.clone(),
        });
        group.inputs.push(module.path.to_string_lossy().into_owned());
        if module < group.smallest {
            (group.smallest, group.description) = (module, description);
        }
    }

    fn into_summary(self, files: usize) -> TriageSummary {
        let mut failures: Vec<FailureGroup> = self.groups.into_values().collect();
        for group in &mut failures {
            group.inputs.sort();
            group.inputs.dedup();
        }
        failures.sort_by(|a, b| b.inputs.len().cmp(&a.inputs.len()).then_with(|| a.inputs.cmp(&b.inputs)));
        let mut summary = self.summary;
        summary.unreadable.sort_by(|a, b| a.path.cmp(&b.path));
        let files_not_reached = files - self.files_done;
        TriageSummary { version: FORMAT_VERSION, format: FORMAT_NAME, failures, files_not_reached, ..summary }
    }
}
