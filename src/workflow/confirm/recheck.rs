//! Finds out why a test case that was accepted has missed: the command is flaky, a yes was false, the test case is
//! near an edge such as the depth of a stack, or the failure is gone altogether.
//!
//! The engine is stopped meanwhile, so no other run disturbs these.

use std::collections::HashMap;

use anyhow::{Result, anyhow};

use super::best::Best;
use super::history::{AcceptedHistory, Checkpoint};
use crate::cancel::Cancel;
use crate::engine::Verdict;
use crate::failure::message::Printed;
use crate::input::TestCase;
use crate::observer::Observer;
use crate::oracle::{Reliability, STEADY_STREAK, Sample, Tester};
use crate::store::{CaseKey, Ledger};
use crate::subject::Observation;
use crate::workflow::case_reducer::CaseReducer;

/// A reduction that ends on so many yeses without a no is suspect: it normally ends on a row of noes.
const SUSPECT_YESES: usize = 3;

/// A test case that was accepted, but is not sure to show the failure. As an error, it stops the engine.
#[derive(Debug, thiserror::Error)]
#[error("a module that was accepted is in doubt")]
pub struct CaseInDoubt {
    pub case: TestCase,
    /// The runs on it that have just missed.
    pub misses: u32,
    /// A run on it that has just shown the failure, where one such run is no proof.
    pub hit: Option<Observation>,
}

/// All that has been found out about the command.
pub struct Recheck<'a> {
    start: &'a TestCase,
    tester: &'a Tester<'a>,
    ledger: &'a Ledger,
    observer: &'a dyn Observer,
    cancel: &'a Cancel,
    pub reliability: Reliability,
    /// The test cases that are proven, each with a run that showed the failure.
    proofs: HashMap<CaseKey, Observation>,
    latest_run: Option<Observation>,
    /// Until the input misses, a result has to fail every time too.
    has_input_missed: bool,
}

impl<'a> Recheck<'a> {
    pub fn new(reducer: CaseReducer<'a>, cancel: &'a Cancel) -> Self {
        let CaseReducer { start, oracle, observer, .. } = reducer;
        let (tester, ledger, reliability) = (oracle.tester, oracle.ledger, oracle.reliability);
        Self {
            start,
            tester,
            ledger,
            observer,
            cancel,
            reliability,
            proofs: HashMap::new(),
            latest_run: None,
            has_input_missed: reliability.has_fixed_tries(),
        }
    }

    pub fn proof_of(&self, case: &TestCase) -> Option<&Observation> {
        self.proofs.get(&CaseKey::of(case))
    }

    /// Puts the ledger and the best test case right, so that the engine can start over.
    pub fn settle(&mut self, doubt: &CaseInDoubt, history: &AcceptedHistory, best: &mut Best) -> Result<()> {
        let Self { observer, start, .. } = *self;
        let before = self.reliability;
        observer.step("finding out how reliable the command is");
        let mut measured = before;
        if !measured.measure(|| self.run_once(start))? {
            return self.give_up(
                "not even the input shows the failure any more",
                history.last_confirmed(),
                history,
                best,
            );
        }
        self.reliability = measured;
        let misses = |reliability: Reliability| reliability.sample().runs - reliability.sample().hits;
        if misses(measured) > misses(before) {
            self.has_input_missed = true;
            self.reliability.note_flaky_input(Sample::default());
        }

        // The input has just shown the failure, whatever its proof says.
        let is_input = doubt.case.modules() == start.modules();
        let shows = self.prove(&doubt.case, doubt.misses)? || is_input;
        // A test case that never fails again had a false yes, unless there is known to be an edge.
        if (shows || before.is_near_edge()) && !is_input && self.is_near_edge(&doubt.case)? {
            self.reliability.note_edge();
            let bytes = self.go_back(doubt, history, best)?;
            observer.tell(&format!(
                "note: the input always fails, but a smaller module only now and then; going back to one of {bytes} \
                 bytes, and asking several times from here on"
            ));
        } else if shows {
            best.hold(best.case().clone())?;
        } else {
            self.reliability.note_false_yes();
            let bytes = self.go_back(doubt, history, best)?;
            observer.warn(&format!(
                "the command accepted a module that does not show the failure; going back to one of {bytes} bytes \
                 that does, and asking twice from here on"
            ));
        }
        if self.reliability.is_flaky() && (!before.is_flaky() || self.reliability.tries() > before.tries()) {
            observer.warn(&self.describe_flakiness());
        }
        Ok(())
    }

    /// A script may also break so that it accepts everything, as `! tool` does when the tool is gone.
    pub fn check_that_a_no_still_stands(&mut self, history: &AcceptedHistory, best: &mut Best) -> Result<()> {
        let sound = history.before_last_no();
        let Some(rejected) = history.last_rejected() else { return Ok(()) };
        if history.yeses_after(sound).len() < SUSPECT_YESES {
            return Ok(());
        }
        for _ in 0..SUSPECT_YESES {
            if !self.run_once(rejected)?.is_interesting() {
                return Ok(());
            }
        }
        self.give_up("it now accepts a module that it rejected before", sound, history, best)
    }

    /// Takes back the yeses since the last checkpoint that still shows the failure, and gives that one's size.
    fn go_back(&mut self, doubt: &CaseInDoubt, history: &AcceptedHistory, best: &mut Best) -> Result<usize> {
        let Self { ledger, start, .. } = *self;
        let mut disproven = vec![CaseKey::of(&doubt.case)];
        let mut sound = None;
        for checkpoint in history.way_back().filter(|checkpoint| checkpoint.case.modules() != doubt.case.modules()) {
            let case = &checkpoint.case;
            if case.modules() == start.modules() || self.is_sound(case)? {
                sound = Some(checkpoint);
                break;
            }
            disproven.push(CaseKey::of(case));
        }
        let sound = sound.expect("the way back ends at the start");
        for key in history.yeses_after(sound) {
            ledger.forget(key)?;
        }
        for key in &disproven {
            self.proofs.remove(key);
            // A false yes is never asked again. A miss near an edge is, if the input turns out to miss too.
            ledger.record(key, Verdict::Passed, if self.reliability.is_near_edge() { 1 } else { u32::MAX })?;
        }
        if !best.is_held() || disproven.contains(&CaseKey::of(best.case())) {
            best.hold(sound.case.clone())?;
        }
        Ok(sound.case.bytes())
    }

    /// Whether `case` misses now and then though the input never does.
    fn is_near_edge(&mut self, case: &TestCase) -> Result<bool> {
        let may_have_missed = !self.reliability.is_steady() || self.tester.failure.depends_on_size();
        if self.has_input_missed || !may_have_missed || self.hits_in_a_row(case)? == STEADY_STREAK {
            return Ok(false);
        }
        let hits = self.hits_in_a_row(self.start)?;
        if hits < STEADY_STREAK {
            self.has_input_missed = true;
            self.reliability.note_flaky_input(Sample { hits, runs: hits + 1 });
        }
        Ok(hits == STEADY_STREAK)
    }

    /// Counts no further than a steady test case needs.
    fn hits_in_a_row(&mut self, case: &TestCase) -> Result<u32> {
        let mut hits = 0;
        while hits < STEADY_STREAK && self.run_once(case)?.is_interesting() {
            hits += 1;
        }
        Ok(hits)
    }

    /// Whether the reduction can go on from `case`.
    fn is_sound(&mut self, case: &TestCase) -> Result<bool> {
        if self.reliability.is_near_edge() {
            return Ok(self.hits_in_a_row(case)? == STEADY_STREAK);
        }
        let is_sound = self.proof_of(case).is_some() || self.prove(case, 0)?;
        // If it has missed on the way, it is yet to be compared with the input.
        if self.reliability.is_flaky() && !self.has_input_missed {
            self.proofs.remove(&CaseKey::of(case));
        }
        Ok(is_sound)
    }

    fn prove(&mut self, case: &TestCase, misses: u32) -> Result<bool> {
        let mut reliability = self.reliability;
        let is_proven = reliability.prove(Sample::misses(misses), || self.run_once(case))?;
        self.reliability = reliability;
        self.proofs.remove(&CaseKey::of(case));
        // A proof ends on a run that showed the failure.
        if is_proven && let Some(run) = self.latest_run.take() {
            self.proofs.insert(CaseKey::of(case), run);
        }
        Ok(is_proven)
    }

    fn run_once(&mut self, case: &TestCase) -> Result<Verdict> {
        let trial = self.tester.trial(case, self.cancel)?;
        self.latest_run = Some(trial.observation);
        Ok(trial.verdict)
    }

    /// Drops all that came after `sound`, and fails with the error that ends the reduction.
    fn give_up(&self, how: &str, sound: &Checkpoint, history: &AcceptedHistory, best: &mut Best) -> Result<()> {
        let ledger = self.ledger;
        ledger.forget_since(sound.mark)?;
        for key in history.yeses_after(sound) {
            ledger.forget(key)?;
        }
        if !best.is_held() {
            best.hold(sound.case.clone())?;
        }
        let run = &self.latest_run.as_ref().expect("the command has just been run").run;
        Err(anyhow!(
            "the command has changed its mind: {how}. In its last run it {}{}\nMend the cause, such as a tool that is gone or a \
             full disk, and start again",
            run.ending,
            Printed::by(run).excerpts()
        ))
    }

    fn describe_flakiness(&self) -> String {
        let (Sample { hits, runs }, tries) = (self.reliability.sample(), self.reliability.tries());
        let cure = if self.reliability.has_fixed_tries() {
            "Without --retries, each module would get as many tries as that needs".to_owned()
        } else {
            format!("Each module now gets up to {tries} tries. If it is only unsafe in parallel, -j1 is quicker")
        };
        format!("the command is flaky: the failure showed in {hits} of {runs} runs. {cure}")
    }
}
