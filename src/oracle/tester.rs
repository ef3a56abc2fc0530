//! Runs the command once on a test case, and looks for the failure.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use std::thread;
use std::time::Duration;

use anyhow::Result;

use crate::cancel::Cancel;
use crate::engine::Verdict;
use crate::experiment::Experiment;
use crate::failure::{Failure, Judgement, Signature};
use crate::input::TestCase;
use crate::process::{Ending, Executor, Run, Watch};
use crate::subject::{Conditions, Observation, Subject};
use crate::threads::lock;

/// Also what a tool gets past the time limit, before any run has been timed.
pub const MIN_DEFAULT_TIMEOUT: Duration = Duration::from_secs(5);
const DEFAULT_TIMEOUT_IN_FIRST_RUNS: u32 = 10;
const WAIT_FOR_A_JOB: Duration = Duration::from_millis(5);
/// Once this many test cases have timed out twice in a row, timeouts are put down to the module and not to the machine.
const CONVINCING_HANGS: u64 = 2;

pub struct Tester<'a> {
    pub executor: &'a Executor,
    pub experiment: Experiment,
    pub failure: Failure,
    timeout: Duration,
    other_failures: Mutex<BTreeMap<Signature, OtherFailure>>,
    /// A second look at a module is no candidate of the engine's, but it must not run beyond `-j` either.
    free_jobs: AtomicUsize,
    timeouts: AtomicU64,
    hangs: AtomicU64,
}

/// A run, and what it showed.
pub struct JudgedRun {
    pub verdict: Verdict,
    pub observation: Observation,
}

/// A different failure that a reduction has met on its way.
#[derive(Clone)]
pub struct OtherFailure {
    pub failure: Failure,
    /// The smallest that showed it.
    pub case: TestCase,
}

pub fn default_timeout(first_run: Duration) -> Duration {
    (first_run * DEFAULT_TIMEOUT_IN_FIRST_RUNS).max(MIN_DEFAULT_TIMEOUT)
}

impl<'a> Tester<'a> {
    pub fn new(
        executor: &'a Executor,
        experiment: Experiment,
        failure: Failure,
        timeout: Duration,
        jobs: NonZeroUsize,
    ) -> Self {
        Self {
            executor,
            experiment,
            failure,
            timeout,
            other_failures: Mutex::default(),
            free_jobs: AtomicUsize::new(jobs.get()),
            timeouts: AtomicU64::new(0),
            hangs: AtomicU64::new(0),
        }
    }

    /// Looks for the same failure in another subject, one run at a time.
    pub fn for_subject(&self, subject: impl Subject + 'static) -> Self {
        Self::new(
            self.executor,
            self.experiment.with_subject(subject),
            self.failure.clone(),
            self.timeout,
            NonZeroUsize::MIN,
        )
    }

    pub fn run_unjudged(&self, case: &TestCase, cancel: &Cancel) -> Result<Run> {
        let conditions = self.experiment.conditions(self.executor, Some(self.timeout), cancel);
        Ok(self.experiment.subject.observe(case, conditions.untraced())?.run)
    }

    /// The verdict alone, which spares a script's output the trip to disk.
    ///
    /// A timeout is not a no: the machine may only have been busy, so the test case gets another run.
    pub fn verdict(&self, case: &TestCase, cancel: &Cancel) -> Result<Verdict> {
        let run = || self.run_and_judge(case, self.failure.watch(), cancel).map(|judged| judged.verdict);
        let first = run()?;
        if first != Verdict::TimedOut || self.hangs.load(Ordering::Relaxed) >= CONVINCING_HANGS {
            return Ok(first);
        }
        let second = run()?;
        self.hangs.fetch_add(u64::from(second == Verdict::TimedOut), Ordering::Relaxed);
        Ok(second)
    }

    /// The verdict, with all that the command printed.
    pub fn trial(&self, case: &TestCase, cancel: &Cancel) -> Result<JudgedRun> {
        self.run_and_judge(case, Watch { output: true, ..self.failure.watch() }, cancel)
    }

    pub fn timeouts(&self) -> u64 {
        self.timeouts.load(Ordering::Relaxed)
    }

    pub fn other_failures(&self) -> Vec<OtherFailure> {
        lock(&self.other_failures).values().cloned().collect()
    }

    fn note_other(&self, failure: Failure, case: &TestCase) {
        let (signature, mut seen) = (failure.signature(), lock(&self.other_failures));
        if seen.get(&signature).is_none_or(|known| case.bytes() < known.case.bytes()) {
            seen.insert(signature, OtherFailure { failure, case: case.clone() });
        }
    }

    /// Waits for a free job.
    fn run_and_judge(&self, case: &TestCase, watch: Watch, cancel: &Cancel) -> Result<JudgedRun> {
        while self.free_jobs.fetch_update(Ordering::Relaxed, Ordering::Relaxed, |free| free.checked_sub(1)).is_err() {
            cancel.check()?;
            thread::sleep(WAIT_FOR_A_JOB);
        }
        let judged = self.run_each_subject(case, watch, cancel);
        self.free_jobs.fetch_add(1, Ordering::Relaxed);
        let judged = judged?;
        self.timeouts.fetch_add(u64::from(judged.verdict == Verdict::TimedOut), Ordering::Relaxed);
        Ok(judged)
    }

    /// A further subject runs only on a test case that is still interesting.
    fn run_each_subject(&self, case: &TestCase, watch: Watch, cancel: &Cancel) -> Result<JudgedRun> {
        let experiment = &self.experiment;
        let conditions = experiment.conditions(self.executor, Some(self.timeout), cancel);
        let mut judged = self.judge(experiment.subject.observe(case, Conditions { watch, ..conditions })?, cancel)?;
        if let (Verdict::Interesting, Some(guilty)) = (judged.verdict, experiment.guilty_apart()) {
            judged.verdict = match self.judge(guilty.observe(case, conditions)?, cancel)?.verdict {
                // The whole command has failed, so other passes have a bug of their own.
                Verdict::Passed => Verdict::OtherFailure,
                verdict => verdict,
            };
        }
        if let (Verdict::Interesting, Some(good)) = (judged.verdict, &experiment.good) {
            let seen = good.observe(case, conditions.untraced())?;
            if seen.run.ending == Ending::TimedOut && experiment.checks.timeout().is_none() {
                judged.verdict = Verdict::TimedOut;
            } else if experiment.flaw_of_good(&seen, cancel)?.is_some() {
                judged.verdict = Verdict::OtherFailure;
            }
        }
        Ok(judged)
    }

    fn judge(&self, observation: Observation, cancel: &Cancel) -> Result<JudgedRun> {
        let verdict = match self.failure.judge(self.experiment.evidence(&observation, cancel))? {
            Judgement::TheFailure => Verdict::Interesting,
            Judgement::NoFailure => Verdict::Passed,
            Judgement::Another(failure) => {
                self.note_other(failure, &observation.case);
                Verdict::OtherFailure
            }
            Judgement::TimedOut => Verdict::TimedOut,
        };
        Ok(JudgedRun { verdict, observation })
    }
}
