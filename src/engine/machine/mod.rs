//! The whole reduction as a pure state machine: a state and a verdict give the next state.
//!
//! It asks the validator as it goes, which is pure too. So the result does not depend on workers or timing, any state
//! can be cloned to look ahead, and replaying stored verdicts resumes a reduction.

mod cutting;
mod gate;
mod polish;

pub use gate::{Gate, Halt, Note};

use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashSet;

use super::api::{Settings, Validation};
use super::candidate::{Candidate, empty_shader};
use crate::analysis::Analysis;
use crate::edit::Rules;
use crate::error::Error;
use crate::module::Module;
use crate::oracle::Validity;
use crate::passes::Stage;
use crate::search::Batches;
use cutting::Cutting;
use polish::{Proposals, Tried};

/// A candidate that the machine wants a verdict on.
#[derive(Clone)]
pub struct Probe {
    pub candidate: Arc<Candidate>,
    pub chance: f64,
    /// The index of the pass that led it; none for the shader that does nothing, which is no step of the reduction.
    pub pass: Option<usize>,
    pub description: String,
    /// It is the best so far if it is interesting.
    pub improves: bool,
    is_valid: bool,
}

/// The module that edits are made to.
struct Base {
    candidate: Arc<Candidate>,
    analysis: Analysis,
    is_valid: bool,
    /// For the early phases, and for the rest: the first need few of the passes.
    proposals: [OnceLock<Proposals>; 2],
}

#[derive(Clone)]
enum Phase {
    EmptyShader,
    Anonymize,
    Bold,
    Cut(Box<Cutting>),
    /// Batches of the edits that have a fair chance.
    Polish,
    Last,
    /// Every edit alone, whatever it did before.
    Sweep,
    Done,
}

#[derive(Clone)]
pub struct Machine {
    /// `None` at the end.
    pub probe: Option<Probe>,
    /// What happened on the way from the previous state.
    pub notes: Vec<Note>,
    settings: Arc<Settings>,
    rules: Arc<Rules>,
    phase: Phase,
    base: Arc<Base>,
    best: (Arc<Candidate>, bool),
    /// The best module when this round of the phases began.
    round_start: Arc<Candidate>,
    next_serial: u32,
    skipped: Vec<bool>,
    memory: Memory,
}

/// What a round has learnt.
#[derive(Clone, Default)]
struct Memory {
    /// Known to the first round only, since ids change.
    failure_output: Arc<str>,
    batches: Batches,
    /// The edits of the present probe.
    tried: Vec<Tried>,
    /// The serials of instructions that the failure seems to need.
    needed: FxHashSet<u32>,
    /// Edits that this phase is through with, unless the module changes.
    spent: FxHashSet<u64>,
    changed_since_spent: bool,
}

impl Machine {
    /// The state before anything is asked.
    pub fn new(input: &[u8], settings: &Settings) -> Result<Self, Error> {
        let is_valid = settings.validation == Validation::Gate { input_is_valid: true };
        let module = Module::parse(input)?;
        let candidate = Arc::new(Candidate::new(&module, settings.anonymize));
        let analysis = Analysis::new(module);
        let empty = Arc::new(Candidate::new(&empty_shader(&analysis), false));
        let is_skipped = |name| settings.skipped_passes.iter().any(|skipped| skipped == name);
        Ok(Self {
            probe: Some(Probe {
                candidate: empty,
                chance: 0.01,
                pass: None,
                description: String::new(),
                improves: false,
                is_valid,
            }),
            notes: Vec::new(),
            settings: Arc::new(settings.clone()),
            rules: Arc::new(Rules::new(&analysis, settings.limits())?),
            phase: Phase::EmptyShader,
            next_serial: analysis.module.instructions.len() as u32,
            best: (candidate.clone(), is_valid),
            round_start: candidate.clone(),
            base: Arc::new(Base { candidate, analysis, is_valid, proposals: Default::default() }),
            skipped: settings
                .passes
                .iter()
                .map(|pass| is_skipped(pass.name) || (pass.stage == Stage::Anonymize && !settings.anonymize))
                .collect(),
            memory: Memory { failure_output: settings.failure_output.as_str().into(), ..Memory::default() },
        })
    }

    /// The state that follows if the probe gets this verdict.
    pub fn after(&self, is_interesting: bool, gate: Gate) -> Result<Self, Halt> {
        let mut next = self.clone();
        next.notes.clear();
        if let Some(probe) = next.probe.take() {
            next.take_verdict(&probe, is_interesting)?;
        }
        while next.probe.is_none() && !matches!(next.phase, Phase::Done) {
            next.probe = match next.phase {
                Phase::Cut(_) => next.next_cut(gate)?,
                Phase::Sweep => next.next_single(gate)?,
                _ => next.next_batch(gate)?,
            };
            if next.probe.is_none() {
                next.end_phase()?;
            }
        }
        Ok(next)
    }

    fn take_verdict(&mut self, probe: &Probe, is_interesting: bool) -> Result<(), Error> {
        if is_interesting && probe.improves {
            self.best = (probe.candidate.clone(), probe.is_valid);
        }
        match &mut self.phase {
            Phase::EmptyShader => self.phase = self.first_phase(),
            Phase::Cut(cutting) => cutting.record(probe, is_interesting),
            _ => self.record_edits(probe, is_interesting)?,
        }
        Ok(())
    }

    fn first_phase(&self) -> Phase {
        if self.settings.anonymize { Phase::Anonymize } else { Phase::Bold }
    }

    fn end_phase(&mut self) -> Result<(), Error> {
        self.memory.spent.clear();
        let has_changed = std::mem::take(&mut self.memory.changed_since_spent);
        self.phase = match std::mem::replace(&mut self.phase, Phase::Done) {
            Phase::Anonymize => Phase::Bold,
            Phase::Bold => self.start_cutting(),
            Phase::Cut(cutting) => self.end_cutting(*cutting)?,
            // An edit that was invalid may be valid by now.
            Phase::Polish if has_changed => Phase::Polish,
            Phase::Polish => Phase::Last,
            Phase::Last => Phase::Sweep,
            // The last round is one in which nothing works, so a new reduction of the result would ask the same.
            Phase::Sweep if !Arc::ptr_eq(&self.best.0, &self.round_start) => {
                self.adopt(self.best.0.clone(), self.best.1)?;
                self.round_start = self.best.0.clone();
                self.memory = Memory::default();
                self.first_phase()
            }
            Phase::EmptyShader | Phase::Sweep | Phase::Done => Phase::Done,
        };
        Ok(())
    }

    /// Batches pay only on a module that has shown some give.
    fn phase_after_cutting(&self) -> Phase {
        if Arc::ptr_eq(&self.base.candidate, &self.round_start) { Phase::Sweep } else { Phase::Polish }
    }

    fn adopt(&mut self, candidate: Arc<Candidate>, is_valid: bool) -> Result<(), Error> {
        if !Arc::ptr_eq(&candidate, &self.base.candidate) {
            let analysis = candidate.analyse(&mut self.next_serial)?;
            self.base = Arc::new(Base { candidate, analysis, is_valid, proposals: Default::default() });
        }
        Ok(())
    }

    fn new_probe(
        &self,
        (candidate, validity): (Candidate, Validity),
        chance: f64,
        pass: usize,
        description: String,
    ) -> Probe {
        let is_valid = validity == Validity::Valid && self.settings.has_gate();
        let improves = candidate.is_smaller_than(&self.best.0);
        Probe { candidate: Arc::new(candidate), chance, pass: Some(pass), description, improves, is_valid }
    }
}
