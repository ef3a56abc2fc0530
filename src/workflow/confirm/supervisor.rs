//! The engine believes every verdict. So now and then an accepted test case gets a *second look*. If that misses, the
//! engine is stopped for a recheck, and then starts over, with the ledger answering all that still stands.

use anyhow::{Result, bail};

use super::best::Best;
use super::history::{AcceptedHistory, NOES_BEFORE_A_LOOK};
use super::recheck::{CaseInDoubt, Recheck};
use crate::cancel::Cancel;
use crate::engine::{Stop, Verdict};
use crate::input::TestCase;
use crate::observer::Status;
use crate::oracle::CaseOracle;
use crate::store::LedgerMark;
use crate::subject::Observation;
use crate::workflow::case_reducer::{CaseReducer, PathEvent, ReducedCase};
use crate::workflow::clock::unless_cancelled;

/// A tool that runs out of stack or time on a smaller module than this never ends on it, so it fails every time.
const SMALLEST_AT_AN_EDGE: usize = 400;

/// The run on the result, alone.
pub enum LastRun {
    Showed(Box<Observation>),
    OutOfTime,
    Interrupted,
}

/// How a search has ended. The result is the best test case, which may be better than the engine's.
pub struct Confirmed {
    pub reduced: ReducedCase,
    pub last_run: LastRun,
    /// How many runs it may take until the failure shows.
    pub tries: u32,
}

struct Supervisor<'a, 'b> {
    reducer: CaseReducer<'a>,
    best: &'a mut Best<'b>,
    recheck: Recheck<'a>,
    /// For the runs that the result depends on, which may go on for a while past the time limit.
    overtime: &'a Cancel,
    /// Where the engine last ended by itself.
    reduced: ReducedCase,
    second_looks: usize,
    timeouts_told: u64,
}

/// Reduces until the result has shown the failure again.
pub fn supervise(reducer: CaseReducer, best: &mut Best, overtime: &Cancel) -> Result<Confirmed> {
    let (reduced, recheck) = (ReducedCase::unchanged(reducer.start, Stop::Cancelled), Recheck::new(reducer, overtime));
    let mut supervisor = Supervisor { reducer, best, recheck, overtime, reduced, second_looks: 0, timeouts_told: 0 };
    let last_run = loop {
        let mut history = AcceptedHistory::new(reducer.start, reducer.oracle.ledger);
        let doubt: CaseInDoubt = match supervisor.reduce(&mut history).and_then(|()| supervisor.conclude(&history)) {
            Ok(last_run) => break last_run,
            Err(error) => error.downcast()?,
        };
        if unless_cancelled(supervisor.recheck.settle(&doubt, &history, supervisor.best))?.is_none() {
            break supervisor.end_in_doubt(doubt)?;
        }
    };
    Ok(Confirmed { reduced: supervisor.reduced, last_run, tries: supervisor.recheck.reliability.tries() })
}

impl Supervisor<'_, '_> {
    /// One pass of the engine. It fails with a `CaseInDoubt` if a second look misses.
    fn reduce(&mut self, history: &mut AcceptedHistory) -> Result<()> {
        let mut reducer = self.reducer;
        reducer.observer.step("reducing");
        reducer.oracle.reliability = self.recheck.reliability;
        self.reduced = reducer.run(&mut |event| self.take(event, history))?;
        self.best.settle(&self.reduced.case)
    }

    fn take(&mut self, event: PathEvent, history: &mut AcceptedHistory) -> Result<()> {
        let CaseReducer { oracle: CaseOracle { tester, ledger, .. }, start, observer, .. } = self.reducer;
        let (pass, has_improved) = match event {
            PathEvent::Tested { pass, case, verdict: Verdict::Interesting } => {
                history.note_yes(case, ledger);
                (pass, false)
            }
            PathEvent::Tested { pass, case, .. } => {
                history.note_no(case);
                self.watch_row_of_noes(history)?;
                (pass, false)
            }
            PathEvent::Improved { pass, case } => {
                history.note_best(case, ledger);
                (pass, self.best.offer(case)?)
            }
        };
        let timeouts = tester.timeouts();
        for _ in std::mem::replace(&mut self.timeouts_told, timeouts)..timeouts {
            observer.detail("a run timed out");
        }
        let (input_bytes, best_bytes, runs) = (start.bytes(), self.best.case().bytes(), tester.executor.starts());
        observer.progress(Status { pass, input_bytes, best_bytes, runs, has_improved });
        Ok(())
    }

    fn watch_row_of_noes(&mut self, history: &mut AcceptedHistory) -> Result<()> {
        let (ledger, clock) = (self.reducer.oracle.ledger, self.reducer.clock);
        // Second looks add at most a twentieth to the runs, rounded up, and one of them is kept back for the result.
        let can_afford = (self.second_looks + 1) * NOES_BEFORE_A_LOOK <= self.fresh_verdicts();
        if can_afford && let Some(case) = history.due_for_a_look(ledger) {
            self.second_looks += 1;
            if unless_cancelled(self.look_again(&case, &clock.searching()))?.is_some() {
                history.note_confirmed(ledger);
            }
        }
        Ok(())
    }

    /// Gives a run that showed the failure, or fails with a `CaseInDoubt`.
    fn look_again(&self, case: &TestCase, cancel: &Cancel) -> Result<Observation> {
        let tries = self.recheck.reliability.tries();
        for _ in 0..tries {
            let trial = self.reducer.oracle.tester.trial(case, cancel)?;
            if trial.verdict.is_interesting() {
                return Ok(trial.observation);
            }
        }
        // A signal that reaches the command too makes it miss.
        cancel.check()?;
        Err(CaseInDoubt { case: case.clone(), misses: tries, hit: None }.into())
    }

    /// Makes sure of the result, while nothing else runs. It fails with a `CaseInDoubt` if that takes a recheck.
    fn conclude(&mut self, history: &AcceptedHistory) -> Result<LastRun> {
        let (CaseReducer { start, clock, observer, .. }, overtime) = (self.reducer, self.overtime);
        let result = self.best.case().clone();
        if let Some(run) = self.recheck.proof_of(&result) {
            return Ok(LastRun::Showed(Box::new(run.clone())));
        }
        observer.step("running the command on the result");
        let Some(run) = unless_cancelled(self.look_again(&result, overtime))? else {
            return Ok(if clock.interrupt.is_cancelled() { LastRun::Interrupted } else { LastRun::OutOfTime });
        };
        // The input is not in question, and a result that was only replayed has been through all this before.
        if self.fresh_verdicts() == 0 || result.modules() == start.modules() {
            return Ok(LastRun::Showed(Box::new(run)));
        }
        let is_large = result.bytes() >= SMALLEST_AT_AN_EDGE;
        if !self.recheck.reliability.is_steady() || (is_large && self.reducer.oracle.tester.failure.depends_on_size()) {
            return Err(CaseInDoubt { case: result, misses: 0, hit: Some(run) }.into());
        }
        if !history.is_confirmed(&result) {
            unless_cancelled(self.look_again(&result, overtime))?;
        }
        if self.reduced.stop == Stop::Finished {
            unless_cancelled(self.recheck.check_that_a_no_still_stands(history, self.best))?;
        }
        Ok(LastRun::Showed(Box::new(run)))
    }

    /// A signal or the time limit has cut the recheck short.
    fn end_in_doubt(&self, doubt: CaseInDoubt) -> Result<LastRun> {
        match doubt.hit {
            Some(run) if self.best.case().modules() == doubt.case.modules() => Ok(LastRun::Showed(Box::new(run))),
            _ if self.reducer.clock.interrupt.is_cancelled() => Ok(LastRun::Interrupted),
            _ => bail!(
                "a module that was interesting once was not when run again, and the time ran out before the cause was \
                 found; give a longer --time-limit, or --retries if the failure comes and goes"
            ),
        }
    }

    /// The verdicts that took a run, as against those from `--state`.
    fn fresh_verdicts(&self) -> usize {
        self.reducer.oracle.ledger.count_since(LedgerMark::default())
    }
}
