//! The run on the input, from which the failure is learnt.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, anyhow, bail};

use super::definedness;
use crate::cancel::Cancel;
use crate::experiment::Experiment;
use crate::failure::{Failure, NoMatch};
use crate::input::TestCase;
use crate::observer::Observer;
use crate::oracle::MIN_DEFAULT_TIMEOUT;
use crate::process::{Executor, excerpt, why_it_cannot_start};
use crate::subject::Observation;
use crate::workflow::clock::Clock;
use crate::workflow::config::{Running, Source};
use crate::workflow::session::Session;

pub struct FirstRun {
    /// With the data that it ran on.
    pub experiment: Experiment,
    pub observation: Observation,
    pub learned: Result<Failure, NoMatch>,
}

/// Makes the first run on an input.
pub struct InputRunner<'a> {
    experiment: &'a Experiment,
    executor: &'a Executor,
    running: &'a Running,
    clock: &'a Clock,
    observer: &'a dyn Observer,
    /// It holds if the user gave none.
    default_timeout: Option<Duration>,
}

impl<'a> InputRunner<'a> {
    pub fn new(session: &'a Session, default_timeout: Option<Duration>) -> Self {
        let Session { experiment, executor, config, clock, observer, .. } = session;
        Self { experiment, executor, running: &config.running, clock, observer: *observer, default_timeout }
    }

    /// Runs `case` until it shows a failure: on each seed, and as often as `--retries` allows. If it never does, this
    /// gives the last try on the first seed.
    pub fn run(&self, case: &TestCase) -> Result<FirstRun> {
        let mut first_miss = None;
        for experiment in definedness::on_each_seed(self.experiment, case, self.observer, &self.clock.searching()) {
            let mut tried = self.run_once(&experiment, case)?;
            for _ in 0..self.running.limits.retries.unwrap_or(0) {
                if tried.learned.is_ok() {
                    break;
                }
                tried = self.run_once(&experiment, case)?;
            }
            if tried.learned.is_ok() {
                return Ok(tried);
            }
            first_miss.get_or_insert(tried);
        }
        Ok(first_miss.expect("there is always a seed"))
    }

    fn run_once(&self, experiment: &Experiment, case: &TestCase) -> Result<FirstRun> {
        let usual = self.running.limits.timeout.or(self.default_timeout).or(experiment.subject.patience());
        // A run that the time limit ends is no hang.
        let timeout = experiment.checks.timeout().or([usual, self.clock.first_run_time()].into_iter().flatten().min());
        let cancel = &self.clock.overtime(timeout.unwrap_or_default() + MIN_DEFAULT_TIMEOUT);
        let observation = experiment.subject.observe(case, experiment.conditions(self.executor, timeout, cancel))?;
        let ending = observation.run.ending;
        if ending.is_failure_to_start()
            && let Some(cause) = why_it_cannot_start(&experiment.command()?, &self.running.folder, Some(ending))
        {
            bail!("cannot start the command: {cause}");
        }
        let learned = experiment.checks.learn(experiment.evidence(&observation, cancel))?;
        Ok(FirstRun { experiment: experiment.clone(), observation, learned })
    }
}

impl FirstRun {
    /// The error for an input that does not show the failure, with all that helps to find out why.
    pub fn not_interesting(&self, no_match: &NoMatch, source: &Source, running: &Running) -> Result<anyhow::Error> {
        let (command, Observation { case, run, .. }) = (self.experiment.command()?, &self.observation);
        let (paths, proviso) = paths_to_repeat(source, case);
        let paths: Vec<&Path> = paths.iter().map(PathBuf::as_path).collect();
        let mut message = format!(
            "the input is not interesting: the command {}\n  standard output:\n{}\n  standard error:\n{}\n\
             To repeat the run by hand{proviso}:\n    {}",
            no_match.0,
            excerpt(&run.stdout),
            excerpt(&run.stderr),
            command.typed_for(&paths, &scratch_name(paths[0])),
        );
        if let Some(flaw) = why_it_cannot_start(&command, &running.folder, Some(run.ending)) {
            message += &format!("\nThe likely cause: {flaw}");
        } else if running.has_sandbox && self.experiment.subject.device().is_none() {
            message +=
                "\nIf it is interesting by hand, try --no-sandbox, or --retries for a failure that comes and goes.";
        }
        Ok(anyhow!(message))
    }
}

/// The user's own files if the command got them unchanged, and otherwise made-up names with a word on them.
fn paths_to_repeat(source: &Source, case: &TestCase) -> (Vec<PathBuf>, &'static str) {
    let files = case.files(&Cancel::new()).unwrap_or_default();
    let (mut paths, mut proviso) = (Vec::new(), "");
    for (index, path) in source.paths().enumerate() {
        let given = files.get(index).map(|file| &*file.content);
        let is_as_given = path.is_file() && std::fs::read(path).ok().as_deref() == given;
        match std::path::absolute(path) {
            Ok(path) if is_as_given => paths.push(path),
            _ => {
                paths.push(if index == 0 { "input.spv".into() } else { format!("input.{}.spv", index + 1).into() });
                proviso = ", with the module as a binary in input.spv";
            }
        }
    }
    (paths, proviso)
}

/// What `{out}` becomes in a command that is shown for `module`: never that file itself.
pub fn scratch_name(module: &Path) -> PathBuf {
    Path::new(module.file_name().unwrap_or_default()).with_extension("out.spv")
}
