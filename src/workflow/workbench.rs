//! All that the reductions of one command line share: the sandboxes, the validator and the state.

use std::fs;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use super::clock::Clock;
use super::config::{Config, Subject, ValidatorChoice};
use super::destination::real_path;
use super::driver;
use super::observer::Observer;
use crate::cancel::Cancel;
use crate::failure::{Checks, OutputCheck};
use crate::oracle::{Dependencies, Keeper, MIN_DEFAULT_TIMEOUT, StateFolder};
use crate::process::{Executor, Setup, platform, shell_line};
use crate::tools::validator::Validator;
use crate::vulkan::DeviceDescription;

/// A runner's two pipes, a validator's files, and some to spare.
const OPEN_FILES_PER_JOB: u64 = 10;
/// A note names at most this many of the entries that sandboxes share.
const NAMED_ENTRIES: usize = 5;

pub struct Workbench<'a> {
    pub config: &'a Config,
    pub clock: &'a Clock,
    pub observer: &'a dyn Observer,
    pub executor: Executor,
    /// Under `--vulkan`.
    pub device: Option<DeviceDescription>,
    pub(super) checks: Checks,
    /// With the user's options for the input and the candidates.
    pub(super) validator: Option<Validator>,
    pub(super) jobs: NonZeroUsize,
    pub(super) keeper: Option<Keeper>,
    pub(super) state: Option<StateFolder>,
    /// The files that stored verdicts depend on; none are looked for without a state.
    pub(super) dependencies: Option<Dependencies>,
}

impl<'a> Workbench<'a> {
    pub fn open(config: &'a Config, clock: &'a Clock, observer: &'a dyn Observer) -> Result<Self> {
        let running = &config.running;
        let inputs = config.source.paths().map(Path::to_owned).collect();
        let keeper = config.keep_prefix.clone().map(|prefix| Keeper::new(prefix, inputs)).transpose()?;
        let work_dir = make_folder(&running.work_dir, "--work-dir")?;
        let state = running.state.as_deref().map(|path| make_folder(path, "--state")).transpose()?;

        observer.step("asking the validator about its options");
        let cancel = clock.overtime(MIN_DEFAULT_TIMEOUT);
        let validator = find_validator(&config.validator, &work_dir, &cancel)?;
        let checks = Checks {
            bad_output: output_check(config, validator.as_ref(), &cancel)?,
            validator: validator.clone().filter(|_| !config.validator.is_waived),
            ..config.checks.clone()
        };

        let written = [&config.output].into_iter().chain(&config.also_written).chain(&config.other_failures);
        let ours: Vec<PathBuf> = written.filter_map(|path| real_path(path).ok()).chain(state.clone()).collect();
        let dependencies =
            state.is_some().then(|| Dependencies::find(&config.subject.users_command(), &running.folder, &ours));
        let executor = Executor::new(Setup {
            folder: running.folder.clone(),
            private: running.has_sandbox,
            excluded: ours,
            work_dir,
            launcher: running.launcher.clone(),
            memory_limit: running.memory_limit,
        })?;
        tell_shared_entries(&executor, observer);

        let mut device = None;
        if let Subject::Driver(choice) = &config.subject {
            observer.step("looking for a Vulkan device");
            let found = driver::find_device(&executor, choice, &cancel)?;
            observer.tell(&format!("Running on {} ({}).", found.name, found.driver));
            device = Some(found);
        }
        // A shader that brings a GPU down takes every other run on it along.
        let must_run_alone = !running.has_sandbox || device.as_ref().is_some_and(|device| device.is_gpu);
        let cores = std::thread::available_parallelism().unwrap_or(NonZeroUsize::MIN);
        let jobs = running.jobs.unwrap_or(if must_run_alone { NonZeroUsize::MIN } else { cores });
        platform::allow_open_files((jobs.get() as u64 + 8) * OPEN_FILES_PER_JOB);
        Ok(Self {
            config,
            clock,
            observer,
            executor,
            device,
            checks,
            validator,
            jobs,
            keeper,
            state: state.map(StateFolder::at),
            dependencies,
        })
    }

    /// Whether candidates are dispatched or drawn, and not only built.
    pub(super) fn runs_on_device(&self) -> bool {
        matches!(&self.config.subject, Subject::Driver(device) if !device.build_only)
    }
}

/// Makes a folder that `option` names, and gives its real path.
pub(super) fn make_folder(path: &Path, option: &str) -> Result<PathBuf> {
    let real = fs::create_dir_all(path).and_then(|()| path.canonicalize());
    real.with_context(|| format!("cannot use {} as a folder; name another with {option}", path.display()))
}

pub(super) fn find_validator(choice: &ValidatorChoice, work_dir: &Path, cancel: &Cancel) -> Result<Option<Validator>> {
    let Some(found) = Validator::find(choice.program.as_deref(), work_dir)? else { return Ok(None) };
    found.with_options(choice.args.clone(), choice.environment.clone(), cancel).map(Some)
}

fn output_check(config: &Config, validator: Option<&Validator>, cancel: &Cancel) -> Result<Option<OutputCheck>> {
    let Some(args) = &config.bad_output else { return Ok(None) };
    let Some(validator) = validator else {
        bail!("--bad-output needs spirv-val; install SPIRV-Tools, or give --validator")
    };
    Ok(Some(OutputCheck {
        output_validator: validator.with_options(args.clone(), validator.environment.clone(), cancel)?,
        input_validator: if config.validator.is_waived { None } else { Some(validator.clone()) },
    }))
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
