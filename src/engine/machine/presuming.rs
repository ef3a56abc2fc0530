//! The machine as a whole: the phases, and a yes that is taken for granted.
//!
//! A probe that will nearly surely be interesting tells little. So the phases go on as if it had been, and the next
//! smaller module that is interesting makes the question needless. Only if noes come instead is it asked after all.

use std::sync::Arc;

use super::phases::Phases;
use super::probe::{Admitted, Note, Probe};
use super::removals::explain;
use super::state::SearchState;
use crate::cancel::Cancel;
use crate::engine::api::{Explanation, Settings};
use crate::engine::candidate::Digest;
use crate::engine::oracle::Verdict;
use crate::engine::step_gates::{StepGates, Stepped};
use crate::error::Error;
use crate::module::Origin;
use crate::search::TUNING;

#[derive(Clone)]
pub struct Machine {
    phases: Arc<Phases>,
    presumption: Option<Presumption>,
    /// What happened on the way from the previous state.
    pub notes: Vec<Note>,
}

#[derive(Clone)]
struct Presumption {
    /// The phases as they were when they wanted the verdict.
    asker: Arc<Phases>,
    /// That it is a yes, given the verdicts since.
    odds: f64,
}

impl Machine {
    /// The state before the first, which has no probe yet: any verdict leads on from it.
    pub fn new(input: &[u8], settings: &Settings, cancel: &Cancel) -> Result<Self, Error> {
        Ok(Self { phases: Arc::new(Phases::new(input, settings, cancel)?), presumption: None, notes: Vec::new() })
    }

    /// A state like the first, for when a module that was presumed valid is not. It goes on from `valid`.
    pub fn back_to(&self, valid: Admitted) -> Result<Self, Error> {
        Ok(Self { phases: Arc::new(self.phases.back_to(valid)?), presumption: None, notes: Vec::new() })
    }

    /// The best module, if no yes is being presumed.
    pub fn best(&self) -> &Admitted {
        &self.phases.state.best
    }

    /// `None` at the end.
    pub fn probe(&self) -> Option<&Probe> {
        self.doubted().map_or(&self.phases, |presumption| &presumption.asker).probe.as_ref()
    }

    /// What the latest sweep has found out about the instructions of `module`, if it was a sweep of that.
    pub fn explanations(&self, module: &[u8], verdict_on: impl Fn(&Digest) -> Option<Verdict>) -> Vec<Explanation> {
        let SearchState { base, removal_tries, .. } = &self.phases.state;
        if base.admitted.candidate.bytes != module {
            return Vec::new();
        }
        explain(&base.analysis.module, removal_tries, verdict_on)
    }

    /// Where each instruction came from, of a module that this state or an earlier one has made.
    pub fn origins(&self, module: &Admitted) -> Vec<Origin> {
        module.candidate.serials.origins(&self.phases.state.serials)
    }

    /// The state that follows if the probe gets this verdict.
    pub fn after(&self, is_interesting: bool, gates: &dyn StepGates) -> Stepped<Self> {
        let mut next = Self { phases: Arc::clone(&self.phases), presumption: None, notes: Vec::new() };
        match self.doubted() {
            Some(_) if is_interesting => {}
            Some(refuted) => next.go_to(refuted.asker.after(false, gates)?),
            None => {
                next.presumption = self.presumption_after(is_interesting);
                next.go_to(self.phases.after(is_interesting, gates)?);
            }
        }
        if next.presumption.is_none() {
            next.presume(gates)?;
        }
        Ok(next)
    }

    fn go_to(&mut self, phases: Phases) {
        self.notes.extend_from_slice(&phases.state.notes);
        self.phases = Arc::new(phases);
    }

    /// The presumption, if its turn has come: it is in doubt, or the next probe is too unlikely to settle it.
    fn doubted(&self) -> Option<&Presumption> {
        let may_settle_it = self.phases.probe.as_ref().is_some_and(|probe| probe.chance >= TUNING.settling_chance);
        self.presumption.as_ref().filter(|presumption| presumption.odds < TUNING.doubtful_odds || !may_settle_it)
    }

    /// Until a smaller module is interesting, the phases take one for their best that the oracle has never seen.
    fn presumption_after(&self, is_interesting: bool) -> Option<Presumption> {
        let (presumption, probe) = (self.presumption.clone()?, self.phases.probe.as_ref()?);
        match (is_interesting, probe.improves) {
            (true, true) => None,
            (true, false) => Some(presumption),
            (false, _) => Some(Presumption { odds: presumption.odds * (1.0 - probe.chance), ..presumption }),
        }
    }

    fn presume(&mut self, gates: &dyn StepGates) -> Stepped<()> {
        let Some(probe) = &self.phases.probe else { return Ok(()) };
        if probe.improves && probe.chance >= TUNING.presumed_chance && self.phases.may_presume() {
            let (asker, odds) = (Arc::clone(&self.phases), probe.chance / (1.0 - probe.chance));
            self.go_to(asker.after(true, gates)?);
            self.presumption = Some(Presumption { asker, odds });
        }
        Ok(())
    }
}
