//! Keeps a reduction on the user's failure, however unreliable the command is.
//!
//! The engine believes every verdict. So now and then an accepted test case gets a *second look*. If that misses, the
//! engine is stopped for an inquiry, and then starts over, with the ledger answering all that still stands.

use anyhow::{Result, bail};

use super::best::Best;
use super::clock::unless_cancelled;
use super::findings::LastRun;
use super::inquiry::{CaseInDoubt, Inquiry};
use super::observer::Standing;
use super::route::Route;
use super::shrinker::{PathEvent, Shrinker, Shrunk};
use super::trail::{NOES_BEFORE_A_LOOK, Trail};
use crate::cancel::Cancel;
use crate::engine::{Stop, Verdict};
use crate::input::TestCase;
use crate::oracle::LedgerMark;
use crate::process::Run;

/// How a course has ended. The result is the best test case, which may be better than the engine's.
pub struct Arrival {
    pub shrunk: Shrunk,
    pub last_run: LastRun,
    /// How many runs it may take until the failure shows.
    pub tries: u32,
}

struct Course<'a, 'b> {
    route: Route<'a>,
    best: &'a mut Best<'b>,
    inquiry: Inquiry<'a>,
    /// Where the engine last ended by itself.
    shrunk: Shrunk,
    second_looks: usize,
    timeouts_told: u64,
}

pub fn follow(route: Route, best: &mut Best) -> Result<Arrival> {
    let shrunk = Shrunk::unchanged(route.start, Stop::Cancelled);
    let mut course = Course { route, best, inquiry: Inquiry::new(route), shrunk, second_looks: 0, timeouts_told: 0 };
    let last_run = loop {
        let mut trail = Trail::new(route.start, route.ledger);
        let doubt: CaseInDoubt = match course.shrink(&mut trail).and_then(|()| course.conclude(&trail)) {
            Ok(last_run) => break last_run,
            Err(error) => error.downcast()?,
        };
        if unless_cancelled(course.inquiry.settle(&doubt, &trail, course.best))?.is_none() {
            break course.end_in_doubt(doubt)?;
        }
    };
    Ok(Arrival { shrunk: course.shrunk, last_run, tries: course.inquiry.reliability.tries() })
}

impl Course<'_, '_> {
    /// One pass of the engine. It fails with a `CaseInDoubt` if a second look misses.
    fn shrink(&mut self, trail: &mut Trail) -> Result<()> {
        let bench = self.route.bench;
        bench.observer.step("reducing");
        let shrinker = Shrinker::new(self.route, self.inquiry.reliability);
        self.shrunk = shrinker.run(&mut |event| self.take(event, trail))?;
        let comments = if bench.config.explain { self.shrunk.comments.clone() } else { Vec::new() };
        self.best.settle(&self.shrunk.case, comments)
    }

    fn take(&mut self, event: PathEvent, trail: &mut Trail) -> Result<()> {
        let Route { bench, ledger, start, .. } = self.route;
        let (pass, has_improved) = match event {
            PathEvent::Tested { pass, case, verdict: Verdict::Interesting } => {
                trail.note_yes(case, ledger);
                (pass, false)
            }
            PathEvent::Tested { pass, case, .. } => {
                trail.note_no(case);
                self.watch_row_of_noes(trail)?;
                (pass, false)
            }
            PathEvent::Improved { pass, case } => {
                trail.note_best(case, ledger);
                (pass, self.best.offer(case)?)
            }
        };
        let timeouts = self.route.tester.timeouts();
        for _ in std::mem::replace(&mut self.timeouts_told, timeouts)..timeouts {
            bench.observer.detail("a run timed out");
        }
        let (input_bytes, best_bytes, runs) = (start.bytes(), self.best.case().bytes(), bench.executor.starts());
        bench.observer.progress(Standing { pass, input_bytes, best_bytes, runs, has_improved });
        Ok(())
    }

    fn watch_row_of_noes(&mut self, trail: &mut Trail) -> Result<()> {
        let Route { bench, ledger, .. } = self.route;
        // Second looks add at most a twentieth to the runs, rounded up, and one of them is kept back for the result.
        let can_afford = (self.second_looks + 1) * NOES_BEFORE_A_LOOK <= self.fresh_verdicts();
        if can_afford && let Some(case) = trail.due_for_a_look(ledger) {
            self.second_looks += 1;
            if unless_cancelled(self.look_again(&case, &bench.clock.searching()))?.is_some() {
                trail.note_confirmed(ledger);
            }
        }
        Ok(())
    }

    /// Gives a run that showed the failure, or fails with a `CaseInDoubt`.
    fn look_again(&self, case: &TestCase, cancel: &Cancel) -> Result<Run> {
        let tries = self.inquiry.reliability.tries();
        for _ in 0..tries {
            let trial = self.route.tester.trial(case, cancel)?;
            if trial.verdict.is_interesting() {
                return Ok(trial.run);
            }
        }
        // A signal that reaches the command too makes it miss.
        cancel.check()?;
        Err(CaseInDoubt { case: case.clone(), misses: tries, hit: None }.into())
    }

    /// Makes sure of the result, with runs that have no company. It fails with a `CaseInDoubt` if that takes an inquiry.
    fn conclude(&mut self, trail: &Trail) -> Result<LastRun> {
        let Route { bench, start, overtime, .. } = self.route;
        let result = self.best.case().clone();
        if let Some(run) = self.inquiry.proof_of(&result) {
            return Ok(LastRun::Showed(run.clone()));
        }
        bench.observer.step("running the command on the result");
        let Some(run) = unless_cancelled(self.look_again(&result, overtime))? else {
            return Ok(if bench.clock.interrupt.is_cancelled() { LastRun::Interrupted } else { LastRun::OutOfTime });
        };
        // The input is not in question, and a result that was only replayed has been through all this before.
        if self.fresh_verdicts() == 0 || result.modules() == start.modules() {
            return Ok(LastRun::Showed(run));
        }
        if !self.inquiry.reliability.is_steady() {
            return Err(CaseInDoubt { case: result, misses: 0, hit: Some(run) }.into());
        }
        if !trail.is_confirmed(&result) {
            unless_cancelled(self.look_again(&result, overtime))?;
        }
        if self.shrunk.stop == Stop::Finished {
            unless_cancelled(self.inquiry.check_that_a_no_still_stands(trail, self.best))?;
        }
        Ok(LastRun::Showed(run))
    }

    /// A signal or the time limit has cut the inquiry short.
    fn end_in_doubt(&self, doubt: CaseInDoubt) -> Result<LastRun> {
        match doubt.hit {
            Some(run) if self.best.case().modules() == doubt.case.modules() => Ok(LastRun::Showed(run)),
            _ if self.route.bench.clock.interrupt.is_cancelled() => Ok(LastRun::Interrupted),
            _ => bail!(
                "a module that was interesting once was not when run again, and the time ran out before the cause was \
                 found; give a longer --time-limit, or --retries if the failure comes and goes"
            ),
        }
    }

    /// Those that took a run, as against those from `--state`.
    fn fresh_verdicts(&self) -> usize {
        self.route.ledger.count_since(LedgerMark::default())
    }
}
