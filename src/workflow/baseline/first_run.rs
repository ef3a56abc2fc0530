//! The run on the input, from which the failure is learnt.

use std::collections::HashMap;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};

use super::definedness;
use crate::experiment::Experiment;
use crate::failure::message::{Printed, Roles, Twin};
use crate::failure::{Failure, NoMatch, Signature};
use crate::input::TestCase;
use crate::observer::Observer;
use crate::oracle::{MIN_DEFAULT_TIMEOUT, default_timeout};
use crate::process::{Executor, why_it_cannot_start};
use crate::subject::{Observation, Subject};
use crate::threads::lock;
use crate::workflow::clock::Clock;
use crate::workflow::config::Running;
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
    /// For a user who gave no `--timeout`.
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
        let (mut best_miss, mut misses, cancel) = (None, 0, self.clock.searching());
        'inputs: for input in self.experiment.data.for_input(case, self.experiment.subject.device().is_some())? {
            let prepared = Experiment { data: input.data, ..self.experiment.clone() };
            for experiment in definedness::on_each_data(&prepared, &input.case, self.observer, &cancel) {
                let tried = self.run_with_retries(&experiment, &input.case, deadline)?;
                let tried = FirstRun { notes: input.notes.clone(), ..tried };
                if tried.learned.is_ok() {
                    return Ok(tried);
                }
                best_miss = best_miss.into_iter().chain([tried]).min_by_key(rank_of_miss);
                misses += 1;
                if has_passed(deadline) {
                    break 'inputs;
                }
            }
        }
        let mut miss = best_miss.expect("there is always some data");
        if misses > 1 {
            miss.notes.push(format!(
                "none of {misses} sets of data shows the failure; the error describes one of those runs"
            ));
        }
        Ok(miss)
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
        if let Some(roles) = lock(&self.known_roles).get(&failure.signature()) {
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
                lock(&self.known_roles).insert(failure.signature(), roles.clone());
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

/// The miss that tells most comes first: one in which the good subject fails too, then one whose results were compared.
/// A run on zeros tells least.
fn rank_of_miss(miss: &FirstRun) -> impl Ord + use<> {
    let not_judged = miss.learned.as_ref().err().and_then(NoMatch::not_judged);
    (miss.of_good.is_none(), not_judged.is_some(), miss.experiment.data.options.seed == 0, not_judged)
}

fn has_passed(deadline: Option<Instant>) -> bool {
    deadline.is_some_and(|deadline| Instant::now() >= deadline)
}
