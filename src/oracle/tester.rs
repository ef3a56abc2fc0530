//! Runs the command once on a test case, and looks for the failure.

use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use std::thread;
use std::time::Duration;

use anyhow::Result;

use super::invocation::Invocation;
use super::other_failures::OtherFailures;
use crate::cancel::Cancel;
use crate::engine::Verdict;
use crate::failure::{Evidence, Failure, Judgement};
use crate::input::TestCase;
use crate::process::{Run, Watch};

const WAIT_FOR_A_JOB: Duration = Duration::from_millis(5);
/// Once this many test cases have timed out twice in a row, timeouts are put down to the module and not to the machine.
const CONVINCING_HANGS: u64 = 2;

pub struct Tester<'a> {
    pub invocation: Invocation<'a>,
    pub failure: Failure,
    pub other_failures: OtherFailures,
    /// A second look at a module is no candidate of the engine's, but it must not run beyond `-j` either.
    free_jobs: AtomicUsize,
    timeouts: AtomicU64,
    hangs: AtomicU64,
}

/// A run, and what it showed.
pub struct JudgedRun {
    pub verdict: Verdict,
    pub run: Run,
}

impl<'a> Tester<'a> {
    pub fn new(invocation: Invocation<'a>, failure: Failure, jobs: NonZeroUsize) -> Self {
        Self {
            invocation,
            failure,
            other_failures: OtherFailures::default(),
            free_jobs: AtomicUsize::new(jobs.get()),
            timeouts: AtomicU64::new(0),
            hangs: AtomicU64::new(0),
        }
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

    fn run_and_judge(&self, case: &TestCase, watch: Watch, cancel: &Cancel) -> Result<JudgedRun> {
        while self.free_jobs.fetch_update(Ordering::Relaxed, Ordering::Relaxed, |free| free.checked_sub(1)).is_err() {
            cancel.check()?;
            thread::sleep(WAIT_FOR_A_JOB);
        }
        let run = self.invocation.run(case, watch, cancel);
        self.free_jobs.fetch_add(1, Ordering::Relaxed);
        let run = run?;
        let verdict = match self.failure.judge(Evidence { case, run: &run, cancel })? {
            Judgement::TheFailure => Verdict::Interesting,
            Judgement::NoFailure => Verdict::Passed,
            Judgement::Another(failure) => {
                self.other_failures.note(failure, case);
                Verdict::OtherFailure
            }
            Judgement::TimedOut => {
                self.timeouts.fetch_add(1, Ordering::Relaxed);
                Verdict::TimedOut
            }
        };
        Ok(JudgedRun { verdict, run })
    }
}
