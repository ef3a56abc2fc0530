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

use super::summary::{FORMAT_NAME, FORMAT_VERSION, FailureGroup, Specimen, TriageSummary, UnreadableFile};
use crate::cancel::Cancel;
use crate::input::{NoModule, TestCase};
use crate::oracle::{Fingerprint, Journal};
use crate::process::Ending;
use crate::workflow::choice::{SourceReader, case_of, is_fault_of_module};
use crate::workflow::clock::unless_cancelled;
use crate::workflow::destination::real_path;
use crate::workflow::first_run::try_case;
use crate::workflow::store;
use crate::workflow::threads::result_of;
use crate::workflow::workbench::Workbench;

/// Without `--timeout`, one module that hangs would hold up a worker for ever.
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(60);

/// What the run on one module showed. With `--state` it is stored as JSON.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Sighting {
    Fails { signature: String, description: String },
    Passes { lack: String },
}

struct Survey<'a> {
    bench: &'a Workbench<'a>,
    stored: HashMap<String, Sighting>,
    journal: Option<Journal>,
    tally: Mutex<SurveyTally>,
}

#[derive(Default)]
struct SurveyTally {
    summary: TriageSummary,
    /// By signature.
    groups: BTreeMap<String, FailureGroup>,
    files_done: usize,
}

pub fn survey(bench: &Workbench) -> Result<TriageSummary> {
    bench.observer.step("listing the folder");
    let mut stored = HashMap::new();
    let mut journal = None;
    if let Some(state) = &bench.state {
        let path = state.file(&store::survey_fingerprint(bench), "triage");
        let take = |key: &str, value: &str| stored.extend(serde_json::from_str(value).map(|it| (key.to_owned(), it)));
        journal = Some(Journal::open(path, take)?);
    }
    let survey = Survey { bench, stored, journal, tally: Mutex::default() };
    let files = survey.list_files();

    let (next, stop) = (AtomicUsize::new(0), bench.clock.searching());
    thread::scope(|scope| {
        let work = || survey.work_through(&files, &next, &stop).inspect_err(|_| stop.cancel());
        let workers: Vec<_> = (0..bench.jobs.get().min(files.len())).map(|_| scope.spawn(work)).collect();
        workers.into_iter().try_for_each(result_of)
    })?;
    let tally = survey.tally.into_inner().unwrap_or_else(PoisonError::into_inner);
    if tally.groups.is_empty() {
        bench.clock.interrupt.check()?;
    }
    Ok(tally.into_summary(files.len()))
}

impl Survey<'_> {
    /// Paths within the folder, without what we write ourselves.
    fn list_files(&self) -> Vec<PathBuf> {
        let config = self.bench.config;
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
            self.bench.observer.survey(tally.files_done, files.len(), failing);
        }
        Ok(())
    }

    fn look_at_file(&self, path: &Path, stop: &Cancel) -> Result<()> {
        let reader = SourceReader::of(self.bench);
        let file = match reader.open(&self.bench.config.source.path.join(path)) {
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
                    let specimen = Specimen { bytes: input.module.len(), path: path.to_owned(), index };
                    let sighting = self.look_at_module(&case_of(&input, &[]))?;
                    self.tally().add(specimen, sighting);
                }
                Err(error) => self.skip(path, error)?,
            }
        }
        Ok(())
    }

    fn look_at_module(&self, case: &TestCase) -> Result<Sighting> {
        let key = store::file_digests(case)?.concat();
        if let Some(sighting) = self.stored.get(&key) {
            return Ok(sighting.clone());
        }
        let tried = try_case(self.bench, case, Some(DEFAULT_TIMEOUT))?;
        // A signal that reaches the command too makes it say anything.
        self.bench.clock.interrupt.check()?;
        let has_timed_out = tried.lesson.is_err() && tried.run.ending == Ending::TimedOut;
        let sighting = match tried.lesson {
            Ok(failure) => Sighting::Fails {
                signature: Fingerprint::of_failure(&failure).to_string(),
                description: failure.description(),
            },
            Err(lack) => Sighting::Passes { lack: lack.0 },
        };
        if has_timed_out {
            self.tally().summary.timeouts += 1;
        } else if let Some(journal) = &self.journal {
            journal.append(&key, &serde_json::to_string(&sighting)?)?;
        }
        Ok(sighting)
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

    fn tally(&self) -> MutexGuard<'_, SurveyTally> {
        self.tally.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl SurveyTally {
    /// The outcome does not depend on the order in which modules are added.
    fn add(&mut self, specimen: Specimen, sighting: Sighting) {
        self.summary.modules += 1;
        let (signature, description) = match sighting {
            Sighting::Fails { signature, description } => (signature, description),
            Sighting::Passes { lack } => {
                if self.summary.first_pass.as_ref().is_none_or(|(first, _)| specimen.path < *first) {
                    self.summary.first_pass = Some((specimen.path, lack));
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
            smallest: specimen.clone(),
        });
        group.inputs.push(specimen.path.to_string_lossy().into_owned());
        if specimen < group.smallest {
            (group.smallest, group.description) = (specimen, description);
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
