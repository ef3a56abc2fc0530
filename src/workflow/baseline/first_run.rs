//! The run on the input, from which the failure is learnt.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow, bail};

use super::definedness;
use crate::cancel::Cancel;
use crate::experiment::Experiment;
use crate::failure::message::{Printed, Roles, Twin};
use crate::failure::{Failure, NoMatch, Signature};
use crate::input::TestCase;
use crate::observer::Observer;
use crate::oracle::{MIN_DEFAULT_TIMEOUT, default_timeout};
use crate::process::{Executor, excerpt, why_it_cannot_start};
use crate::subject::{Observation, Subject};
use crate::workflow::clock::Clock;
use crate::workflow::config::{Running, Source};
use crate::workflow::session::Session;

pub struct FirstRun {
    /// With the data that it ran on.
    pub experiment: Experiment,
    pub observation: Observation,
    pub learned: Result<Failure, NoMatch>,
    /// The run of the good subject, which follows if the input fails.
    pub of_good: Option<Observation>,
    /// What the user should know about the entry point and the data that were taken.
    pub notes: Vec<String>,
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
    /// Among the modules of a folder, one twin serves for all that print the same lines.
    known_roles: Mutex<HashMap<Signature, Roles>>,
}

impl<'a> InputRunner<'a> {
    pub fn new(session: &'a Session, default_timeout: Option<Duration>) -> Self {
        let Session { experiment, executor, config, clock, observer, .. } = session;
        Self {
            experiment,
            executor,
            running: &config.running,
            clock,
            observer: *observer,
            default_timeout,
            known_roles: Mutex::default(),
        }
    }

    /// Runs `case` until it shows a failure: on each entry point and set of data, and as often as `--retries` allows.
    /// If it never does, this gives the run that tells most.
    pub fn run(&self, case: &TestCase) -> Result<FirstRun> {
        let deadline = self.clock.first_run_time().map(|time| Instant::now() + time);
        let (mut misses, cancel) = (Vec::new(), self.clock.searching());
        'inputs: for input in self.experiment.data.for_input(case, self.experiment.subject.device().is_some())? {
            let prepared = Experiment { data: input.data, ..self.experiment.clone() };
            for experiment in definedness::on_each_data(&prepared, &input.case, self.observer, &cancel) {
                let tried = self.run_with_retries(&experiment, &input.case, deadline)?;
                let tried = FirstRun { notes: input.notes.clone(), ..tried };
                if tried.learned.is_ok() {
                    return Ok(tried);
                }
                misses.push(tried);
                if has_passed(deadline) {
                    break 'inputs;
                }
            }
        }
        // That the good subject fails too says most, and then results that were compared. Zeros say the least.
        let rank = |miss: &FirstRun| {
            let not_judged = miss.learned.as_ref().err().and_then(NoMatch::not_judged);
            (miss.of_good.is_none(), not_judged.is_some(), miss.experiment.data.options.seed == 0, not_judged)
        };
        Ok(misses.into_iter().min_by_key(rank).expect("there is always some data"))
    }

    fn run_with_retries(
        &self,
        experiment: &Experiment,
        case: &TestCase,
        deadline: Option<Instant>,
    ) -> Result<FirstRun> {
        let mut tried = self.run_once(experiment, case, deadline)?;
        for _ in 0..self.running.limits.retries.unwrap_or(0) {
            if tried.learned.is_ok() || has_passed(deadline) {
                break;
            }
            tried = self.run_once(experiment, case, deadline)?;
        }
        Ok(tried)
    }

    fn run_once(&self, experiment: &Experiment, case: &TestCase, deadline: Option<Instant>) -> Result<FirstRun> {
        let observation = self.observe(experiment, &*experiment.subject, case, deadline)?;
        let cancel = &self.clock.overtime(MIN_DEFAULT_TIMEOUT);
        let learned = experiment.checks.learn(experiment.evidence(&observation, cancel))?;
        let mut first =
            FirstRun { experiment: experiment.clone(), observation, learned, of_good: None, notes: Vec::new() };
        let Ok(failure) = &first.learned else { return Ok(first) };
        if let Some(good) = &experiment.good {
            let seen = first.of_good.insert(self.observe(experiment, &**good, case, deadline)?);
            if let Some(flaw) = experiment.flaw_of_good(seen, &self.clock.overtime(MIN_DEFAULT_TIMEOUT))? {
                first.learned = Err(NoMatch(format!("shows the failure, but the good one {flaw}")));
                return Ok(first);
            }
        }
        if let Some(roles) = self.roles_of_numbers(&first, failure, deadline)? {
            first.learned = Ok(failure.with_roles(&roles, experiment.evidence(&first.observation, cancel)));
        }
        Ok(first)
    }

    fn roles_of_numbers(
        &self,
        first: &FirstRun,
        failure: &Failure,
        deadline: Option<Instant>,
    ) -> Result<Option<Roles>> {
        let known_roles = || self.known_roles.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(roles) = known_roles().get(&failure.signature()) {
            return Ok(Some(roles.clone()));
        }
        let (FirstRun { experiment, observation, .. }, lines) = (first, failure.printed_lines());
        // Unlike the input, a twin may hang.
        let patience = Instant::now() + self.running.limits.timeout.unwrap_or(default_timeout(observation.run.elapsed));
        let deadline = deadline.map_or(patience, |deadline| deadline.min(patience));
        for twin in Twin::all(&observation.case, &lines).take_while(|_| Instant::now() < deadline) {
            let seen = self.observe(experiment, &*experiment.subject, &twin.case, Some(deadline))?;
            if let Some(roles) = Roles::by_twin(&lines, &Printed::by(&observation.run), &twin, &Printed::by(&seen.run))
            {
                known_roles().insert(failure.signature(), roles.clone());
                return Ok(Some(roles));
            }
        }
        Ok(None)
    }

    fn observe(
        &self,
        experiment: &Experiment,
        subject: &dyn Subject,
        case: &TestCase,
        deadline: Option<Instant>,
    ) -> Result<Observation> {
        let usual = self.running.limits.timeout.or(self.default_timeout).or(subject.patience());
        let left = deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
        // A run that the time limit ends is no hang.
        let timeout = experiment.checks.timeout().or([usual, left].into_iter().flatten().min());
        let cancel = &self.clock.overtime(timeout.unwrap_or_default() + MIN_DEFAULT_TIMEOUT);
        let observation = subject.observe(case, experiment.conditions(self.executor, timeout, cancel))?;
        let ending = observation.run.ending;
        if ending.is_failure_to_start()
            && let Some(cause) =
                why_it_cannot_start(&subject.command(&experiment.data)?, &self.running.folder, Some(ending))
        {
            bail!("cannot start the command: {cause}");
        }
        Ok(observation)
    }
}

fn has_passed(deadline: Option<Instant>) -> bool {
    deadline.is_some_and(|deadline| Instant::now() >= deadline)
}

impl FirstRun {
    /// The error for an input that does not show the failure, with all that helps to find out why.
    pub fn not_interesting(&self, no_match: &NoMatch, source: &Source, running: &Running) -> Result<anyhow::Error> {
        let (subject, Observation { case, run, .. }) = match self.experiment.good.as_ref().zip(self.of_good.as_ref()) {
            Some(good) => good,
            None => (&self.experiment.subject, &self.observation),
        };
        let command = subject.command(&self.experiment.data)?;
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
