//! Keeps a reduction on the user's failure, however unreliable the command is.
//!
//! The engine believes every verdict. So now and then an accepted test case is run again. If it misses, the engine is
//! stopped and an *inquiry* finds out why: the command is flaky, a yes was false, or the failure is gone altogether.
//! The engine then starts over, with the ledger answering all that still stands.

use std::collections::HashMap;

use anyhow::{Result, anyhow};

use super::best::Best;
use super::clock::unless_cancelled;
use super::findings::LastRun;
use super::gates::ModuleGates;
use super::observer::Standing;
use super::shrinker::{PathEvent, Shrinker, Shrunk};
use super::trail::{Milestone, NOES_BEFORE_A_LOOK, Trail};
use super::workbench::Workbench;
use crate::cancel::Cancel;
use crate::engine::{Stop, Verdict};
use crate::input::TestCase;
use crate::oracle::{CaseKey, CaseOracle, Ledger, LedgerMark, Reliability, Sample, Tester};
use crate::process::{Run, excerpt};

/// A reduction that ends on so many yeses without a no is suspect: it normally ends on a row of noes.
const SUSPECT_YESES: usize = 3;

/// What a course is given.
#[derive(Clone, Copy)]
pub struct Route<'a> {
    pub bench: &'a Workbench<'a>,
    pub gates: &'a [ModuleGates],
    pub tester: &'a Tester<'a>,
    pub ledger: &'a Ledger,
    /// The input, or what `--find-pass` made of it.
    pub start: &'a TestCase,
    pub failure_output: &'a str,
    pub step_limit: Option<u64>,
    /// For the runs that the result depends on, which may go on for a while past the time limit.
    pub overtime: &'a Cancel,
}

/// How a course has ended. The result is the best test case, which may be better than the engine's.
pub struct Arrival {
    pub shrunk: Shrunk,
    pub last_run: LastRun,
    pub reliability: Reliability,
}

/// A test case that was accepted, but is not sure to show the failure. As an error, it stops the engine.
#[derive(Debug, thiserror::Error)]
#[error("a module that was accepted is in doubt")]
struct Doubt {
    case: TestCase,
    /// The runs on it that have just missed.
    misses: u32,
}

struct Course<'a, 'b> {
    route: Route<'a>,
    best: &'a mut Best<'b>,
    reliability: Reliability,
    /// The test cases that an inquiry has proven, each with a run that showed the failure.
    proofs: HashMap<CaseKey, Run>,
    /// The last run that was no candidate's.
    latest_run: Option<Run>,
    second_looks: usize,
}

pub fn follow(route: Route, best: &mut Best) -> Result<Arrival> {
    let reliability = Reliability::new(route.bench.config.running.retries);
    let mut course = Course { route, best, reliability, proofs: HashMap::new(), latest_run: None, second_looks: 0 };
    let mut shrunk = Shrunk::unchanged(route.start, Stop::Cancelled);
    loop {
        let mut trail = Trail::new(route.start, route.ledger);
        let last_run = course.shrink(&mut trail).and_then(|ended| {
            shrunk = ended;
            course.conclude(&shrunk, &trail)
        });
        let last_run = match last_run {
            Ok(last_run) => last_run,
            Err(error) => match course.resolve(&error.downcast()?, &trail)? {
                Some(last_run) => last_run,
                None => continue,
            },
        };
        return Ok(Arrival { shrunk, last_run, reliability: course.reliability });
    }
}

impl Course<'_, '_> {
    /// One pass of the engine. It fails with a `Doubt` if a second look misses.
    fn shrink(&mut self, trail: &mut Trail) -> Result<Shrunk> {
        let Route { bench, gates, tester, ledger, start, failure_output, step_limit, .. } = self.route;
        let (keeper, interrupt) = (bench.keeper.as_ref(), &bench.clock.interrupt);
        let oracle = CaseOracle { tester, ledger, reliability: self.reliability, keeper, interrupt };
        bench.observer.step("reducing");
        let shrinker = Shrinker { bench, gates, oracle, step_limit, failure_output };
        let shrunk = shrinker.run(start, &mut |event| self.take(event, trail))?;
        let comments = if bench.config.explain { shrunk.comments.clone() } else { Vec::new() };
        self.best.settle(&shrunk.case, comments)?;
        Ok(shrunk)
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
        let (input_bytes, best_bytes) = (start.bytes(), self.best.case().bytes());
        bench.observer.progress(Standing {
            pass,
            input_bytes,
            best_bytes,
            runs: bench.executor.starts(),
            has_improved,
        });
        Ok(())
    }

    fn watch_row_of_noes(&mut self, trail: &mut Trail) -> Result<()> {
        let ledger = self.route.ledger;
        // Second looks add at most a twentieth to the runs, and one of them is kept back for the result.
        let can_afford = (self.second_looks + 1) * NOES_BEFORE_A_LOOK <= ledger.count_since(LedgerMark::default());
        if can_afford && let Some(case) = trail.due_for_a_look(ledger) {
            self.second_looks += 1;
            if unless_cancelled(self.look_again(&case, &self.route.bench.clock.searching()))?.is_some() {
                trail.note_confirmed(ledger);
            }
        }
        Ok(())
    }

    /// Gives a run that showed the failure, or fails with a `Doubt`.
    fn look_again(&mut self, case: &TestCase, cancel: &Cancel) -> Result<Run> {
        let tries = self.reliability.tries();
        for _ in 0..tries {
            let trial = self.route.tester.trial(case, cancel)?;
            if trial.verdict.is_interesting() {
                return Ok(trial.run);
            }
        }
        // A signal that reaches the command too makes it miss.
        cancel.check()?;
        Err(Doubt { case: case.clone(), misses: tries }.into())
    }

    /// Makes sure of the result, with runs that have no company. It fails with a `Doubt` if that takes an inquiry.
    fn conclude(&mut self, shrunk: &Shrunk, trail: &Trail) -> Result<LastRun> {
        let Route { bench, ledger, overtime, .. } = self.route;
        let result = self.best.case().clone();
        if let Some(run) = self.proofs.remove(&CaseKey::of(&result)) {
            return Ok(LastRun::Showed(run));
        }
        bench.observer.step("running the command on the result");
        let Some(run) = unless_cancelled(self.look_again(&result, overtime))? else { return Ok(self.missing_run()) };
        let is_new = ledger.count_since(LedgerMark::default()) > 0 && result.modules() != self.route.start.modules();
        if is_new && !self.reliability.is_steady() {
            self.latest_run = Some(run);
            return Err(Doubt { case: result, misses: 0 }.into());
        }
        if is_new && !trail.is_confirmed(&result) {
            unless_cancelled(self.look_again(&result, overtime))?;
        }
        if is_new && shrunk.stop == Stop::Finished {
            unless_cancelled(self.check_that_a_no_still_stands(trail))?;
        }
        Ok(LastRun::Showed(run))
    }

    /// A script may also break so that it accepts everything, as `! tool` does when the tool is gone.
    fn check_that_a_no_still_stands(&mut self, trail: &Trail) -> Result<()> {
        let sound = trail.before_last_no();
        let Some(rejected) = trail.first_rejected().filter(|_| trail.yeses_after(sound).len() >= SUSPECT_YESES) else {
            return Ok(());
        };
        for _ in 0..SUSPECT_YESES {
            if !self.run_once(rejected)?.is_interesting() {
                return Ok(());
            }
        }
        Err(self.give_up(trail, sound, "it now accepts a module that it rejected before")?)
    }

    /// Holds an inquiry. Gives how the course ends if that was cut short, and `None` if it can go on.
    fn resolve(&mut self, doubt: &Doubt, trail: &Trail) -> Result<Option<LastRun>> {
        let showing = self.latest_run.take().filter(|_| doubt.misses == 0);
        if unless_cancelled(self.inquire(doubt, trail))?.is_some() {
            return Ok(None);
        }
        match showing {
            Some(run) if self.best.case().modules() == doubt.case.modules() => Ok(Some(LastRun::Showed(run))),
            _ if self.route.bench.clock.interrupt.is_cancelled() => Ok(Some(LastRun::Interrupted)),
            _ => Err(anyhow!(
                "a module that was interesting once was not when run again, and the time ran out before the cause was \
                 found; give a longer --time-limit, or --retries if the failure comes and goes"
            )),
        }
    }

    fn inquire(&mut self, doubt: &Doubt, trail: &Trail) -> Result<()> {
        let Route { bench, start, .. } = self.route;
        let before = self.reliability;
        bench.observer.step("finding out how reliable the command is");
        let mut reliability = self.reliability;
        if !reliability.measure(|| self.run_once(start))? {
            return Err(self.give_up(
                trail,
                trail.last_confirmed(),
                "not even the input shows the failure any more",
            )?);
        }
        self.reliability = reliability;
        let run_on_start = self.latest_run.take();

        if self.prove(&doubt.case, doubt.misses)? || doubt.case.modules() == start.modules() {
            self.best.hold(self.best.case().clone())?;
        } else {
            self.reliability.note_false_yes();
            let sound = self.go_back(doubt, trail)?;
            bench.observer.warn(&format!(
                "the command accepted a module that does not show the failure; going back to one of {} bytes that \
                 does, and asking twice from here on",
                sound.bytes()
            ));
        }
        self.proofs.extend(run_on_start.map(|run| (CaseKey::of(start), run)));
        if self.reliability.is_flaky() && (!before.is_flaky() || self.reliability.tries() > before.tries()) {
            bench.observer.warn(&describe_flakiness(&self.reliability, bench.config.running.retries.is_some()));
        }
        Ok(())
    }

    /// Takes back the yeses since the last milestone that still shows the failure, and gives that one.
    fn go_back(&mut self, doubt: &Doubt, trail: &Trail) -> Result<TestCase> {
        let Route { ledger, start, .. } = self.route;
        let mut disproven = vec![CaseKey::of(&doubt.case)];
        let mut sound = None;
        for milestone in trail.way_back().filter(|it| it.case.modules() != doubt.case.modules()) {
            if milestone.case.modules() == start.modules() || self.prove(&milestone.case, 0)? {
                sound = Some(milestone);
                break;
            }
            disproven.push(CaseKey::of(&milestone.case));
        }
        let sound = sound.expect("the way back ends at the start");
        trail.yeses_after(sound).iter().try_for_each(|key| ledger.forget(key))?;
        // However many tries a verdict may take later, these have had enough.
        disproven.iter().try_for_each(|key| ledger.record(key, Verdict::Passed, u32::MAX))?;
        if !self.best.is_held() || disproven.contains(&CaseKey::of(self.best.case())) {
            self.best.hold(sound.case.clone())?;
        }
        Ok(sound.case.clone())
    }

    fn prove(&mut self, case: &TestCase, misses: u32) -> Result<bool> {
        let key = CaseKey::of(case);
        if misses == 0 && self.proofs.contains_key(&key) {
            return Ok(true);
        }
        let mut reliability = self.reliability;
        let is_proven = reliability.prove(Sample::misses(misses), || self.run_once(case))?;
        self.reliability = reliability;
        // A proof ends on a run that showed the failure.
        match self.latest_run.take() {
            Some(run) if is_proven => drop(self.proofs.insert(key, run)),
            _ => drop(self.proofs.remove(&key)),
        }
        Ok(is_proven)
    }

    fn run_once(&mut self, case: &TestCase) -> Result<Verdict> {
        let trial = self.route.tester.trial(case, self.route.overtime)?;
        self.latest_run = Some(trial.run);
        Ok(trial.verdict)
    }

    /// Drops all that came after `sound`, and gives the error that ends the reduction.
    fn give_up(&mut self, trail: &Trail, sound: &Milestone, how: &str) -> Result<anyhow::Error> {
        let ledger = self.route.ledger;
        ledger.forget_since(sound.mark)?;
        trail.yeses_after(sound).iter().try_for_each(|key| ledger.forget(key))?;
        if !self.best.is_held() {
            self.best.hold(sound.case.clone())?;
        }
        let run = self.latest_run.as_ref().expect("the command has just been run");
        Ok(anyhow!(
            "the command has changed its mind: {how}. In its last run it {}\n  standard output:\n{}\n  standard \
             error:\n{}\nMend the cause, such as a tool that is gone or a full disk, and start again",
            run.ending,
            excerpt(&run.stdout),
            excerpt(&run.stderr)
        ))
    }

    fn missing_run(&self) -> LastRun {
        if self.route.bench.clock.interrupt.is_cancelled() { LastRun::Interrupted } else { LastRun::OutOfTime }
    }
}

fn describe_flakiness(reliability: &Reliability, has_fixed_tries: bool) -> String {
    let (Sample { hits, runs }, tries) = (reliability.sample(), reliability.tries());
    let cure = if has_fixed_tries {
        "Without --retries, each module would get as many tries as that needs".to_owned()
    } else {
        format!("Each module now gets up to {tries} tries. If it is only unsafe in parallel, -j1 is quicker")
    };
    format!("the command is flaky: the failure showed in {hits} of {runs} runs. {cure}")
}
