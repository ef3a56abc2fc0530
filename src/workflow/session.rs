//! All that the reductions of one command line share: the experiment, the sandboxes and the state.

use std::fs;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};

use super::clock::Clock;
use super::config::{Config, SubjectChoice, ValidatorChoice};
use super::reader::SourceReader;
use crate::cancel::Cancel;
use crate::experiment::{Experiment, Rules};
use crate::failure::Validation;
use crate::observer::Observer;
use crate::oracle::MIN_DEFAULT_TIMEOUT;
use crate::output::{CandidateArchive, ReadFiles, real_path};
use crate::process::{Executor, Setup, platform, shell_line};
use crate::store::State;
use crate::subject::{Dependencies, Driver, Subject};
use crate::tools::validator::Validator;

/// A runner's two pipes, a validator's files, and some to spare.
const OPEN_FILES_PER_JOB: u64 = 10;
/// A note names at most this many of the entries that sandboxes share.
const NAMED_ENTRIES: usize = 5;

pub struct Session<'a> {
    pub config: &'a Config,
    pub clock: &'a Clock,
    pub observer: &'a dyn Observer,
    pub executor: Executor,
    pub read_files: ReadFiles,
    /// Its seed is yet to be chosen for each input.
    pub(super) experiment: Experiment,
    pub(super) jobs: NonZeroUsize,
    pub(super) archive: Option<CandidateArchive>,
    pub(super) state: Option<State>,
}

impl<'a> Session<'a> {
    pub fn open(config: &'a Config, clock: &'a Clock, observer: &'a dyn Observer) -> Result<Self> {
        let running = &config.running;
        let read_files = config.read_files();
        let archive =
            config.keep_prefix.clone().map(|prefix| CandidateArchive::new(prefix, &read_files)).transpose()?;
        let work_dir = make_folder(&running.work_dir, "--work-dir")?;
        let state = running.state.as_deref().map(|path| make_folder(path, "--state")).transpose()?;

        observer.step("asking the validator about its options");
        let cancel = clock.overtime(MIN_DEFAULT_TIMEOUT);
        let validation = find_validator(&config.validator, &work_dir, &cancel)?;
        config.checks.iter().try_for_each(|check| check.verify_tools(&validation, &cancel))?;

        let written = [&config.output].into_iter().chain(&config.also_written).chain(&config.other_failures);
        let ours: Vec<PathBuf> = written.filter_map(|path| real_path(path).ok()).chain(state.clone()).collect();
        let executor = Executor::new(Setup {
            folder: running.folder.clone(),
            private: running.has_sandbox,
            command_words: config.good.iter().chain([&config.subject]).flat_map(SubjectChoice::users_words).collect(),
            excluded: ours.clone(),
            work_dir,
            launcher: running.launcher.clone(),
            memory_limit: running.limits.memory,
        })?;
        tell_shared_entries(&executor, observer);

        let open = |choice: &SubjectChoice, role: &str| -> Result<Arc<dyn Subject>> {
            let device = match choice {
                SubjectChoice::Tool(tool) => return Ok(Arc::clone(tool)),
                SubjectChoice::Driver(device) => device,
            };
            observer.step("looking for a Vulkan device");
            let driver = Driver::find(&executor, device, config.source.further.len(), &cancel)?;
            if let Some(device) = driver.device() {
                observer.tell(&format!("{role} {} ({}).", device.name, device.driver));
            }
            Ok(Arc::new(driver))
        };
        let subject = open(&config.subject, "Running on")?;
        let good = config.good.as_ref().map(|good| open(good, "The good device is")).transpose()?;
        let subjects = || [&subject].into_iter().chain(&good);
        let words: Vec<_> = subjects().flat_map(|subject| subject.users_words()).collect();
        let dependencies = || Dependencies::find(&words, &running.folder, &ours);
        let state = state.map(|folder| State::new(folder, running.limits, dependencies()));

        // A shader that brings a GPU down takes every other run on it along.
        let must_run_alone =
            !running.has_sandbox || subjects().filter_map(|subject| subject.device()).any(|device| device.is_gpu);
        let cores = std::thread::available_parallelism().unwrap_or(NonZeroUsize::MIN);
        let jobs = running.jobs.unwrap_or(if must_run_alone { NonZeroUsize::MIN } else { cores });
        platform::allow_open_files((jobs.get() as u64 + 8) * OPEN_FILES_PER_JOB);

        let rules = Rules { steering: config.steering.clone(), validation };
        let experiment =
            Experiment { subject, guilty: None, good, checks: config.checks.clone(), data: config.data.clone(), rules };
        Ok(Self { config, clock, observer, executor, read_files, experiment, jobs, archive, state })
    }

    pub(super) fn reader(&self) -> SourceReader<'_> {
        SourceReader {
            validator: self.experiment.rules.validation.found.as_ref(),
            version: self.config.source.version,
            observer: self.observer,
            cancel: self.clock.overtime(MIN_DEFAULT_TIMEOUT),
        }
    }
}

/// Makes a folder that `option` names, and gives its real path.
pub(super) fn make_folder(path: &Path, option: &str) -> Result<PathBuf> {
    let real = fs::create_dir_all(path).and_then(|()| dunce::canonicalize(path));
    real.with_context(|| format!("cannot use {} as a folder; name another with {option}", path.display()))
}

pub(super) fn find_validator(choice: &ValidatorChoice, work_dir: &Path, cancel: &Cancel) -> Result<Validation> {
    let with_options = |found: Validator| found.with_options(choice.args.clone(), choice.environment.clone(), cancel);
    let found = Validator::find(choice.program.as_deref(), work_dir)?.map(with_options).transpose()?;
    Ok(Validation { found, is_waived: choice.is_waived })
}

fn tell_shared_entries(executor: &Executor, observer: &dyn Observer) {
    let shared = executor.shared_entries();
    if shared.is_empty() {
        return;
    }
    let (named, rest) = shared.split_at(shared.len().min(NAMED_ENTRIES));
    let more = if rest.is_empty() { String::new() } else { format!(" and {} more", rest.len()) };
    let names = shell_line(named);
    observer
        .tell(&format!("note: this folder is too large to copy whole, so all runs share {names}{more} through links"));
}
