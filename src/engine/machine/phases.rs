//! The order of the phases, and the step from one state to the next.

use std::sync::Arc;

use super::batching::{Aim, Batching};
use super::cutting::Cutting;
use super::probe::{Admitted, Note, Probe};
use super::sweeping::Sweeping;
use super::workbench::{Lessons, Workbench};
use crate::engine::api::Settings;
use crate::engine::candidate::Candidate;
use crate::engine::empty_shader::empty_shader;
use crate::engine::gatekeeper::{Gatekeeper, Stepped};
use crate::engine::oracle::Halt;
use crate::error::Error;
use crate::search::TUNING;

#[derive(Clone)]
enum Phase {
    EmptyShader,
    Batches(Batching),
    Cut(Box<Cutting>),
    Sweep(Sweeping),
    Done,
}

#[derive(Clone)]
pub struct Machine {
    /// `None` at the end.
    pub probe: Option<Probe>,
    phase: Phase,
    bench: Workbench,
    /// The best module when this round of the phases began.
    round_start: Admitted,
}

impl Machine {
    /// The state before anything is asked.
    pub fn new(input: &[u8], settings: &Settings) -> Result<Self, Error> {
        let bench = Workbench::new(input, settings)?;
        let candidate = Arc::new(Candidate::new(&empty_shader(&bench.base.analysis), false));
        let probe = Probe {
            admitted: Admitted { candidate, is_valid: false },
            chance: TUNING.accepts_anything,
            pass: None,
            description: String::new(),
            improves: false,
        };
        Ok(Self { probe: Some(probe), phase: Phase::EmptyShader, round_start: bench.best.clone(), bench })
    }

    /// What happened on the way from the previous state.
    pub fn notes(&self) -> &[Note] {
        &self.bench.notes
    }

    /// The state that follows if the probe gets this verdict.
    pub fn after(&self, is_interesting: bool, gates: &dyn Gatekeeper) -> Stepped<Self> {
        let mut next = self.clone();
        next.bench.notes.clear();
        if let Some(probe) = next.probe.take() {
            next.take_verdict(&probe, is_interesting).map_err(Halt::Failed)?;
        }
        loop {
            next.probe = match &mut next.phase {
                Phase::EmptyShader => None,
                Phase::Batches(batching) => batching.next_probe(&mut next.bench, gates)?,
                Phase::Cut(cutting) => cutting.next_probe(&mut next.bench, gates)?,
                Phase::Sweep(sweeping) => sweeping.next_probe(&mut next.bench, gates)?,
                Phase::Done => return Ok(next),
            };
            if next.probe.is_some() {
                return Ok(next);
            }
            let ended = std::mem::replace(&mut next.phase, Phase::Done);
            next.phase = next.phase_after(ended).map_err(Halt::Failed)?;
        }
    }

    fn take_verdict(&mut self, probe: &Probe, is_interesting: bool) -> Result<(), Error> {
        if is_interesting && probe.improves {
            self.bench.best = probe.admitted.clone();
        }
        match &mut self.phase {
            Phase::EmptyShader | Phase::Done => {}
            Phase::Batches(batching) => batching.record(probe, is_interesting, &mut self.bench)?,
            Phase::Cut(cutting) => cutting.record(probe, is_interesting),
            Phase::Sweep(sweeping) => {
                sweeping.record(probe, is_interesting, &mut self.bench)?;
                if is_interesting {
                    let mut polish = Batching::new(Aim::Polish);
                    polish.has_changed = true;
                    self.phase = Phase::Batches(polish);
                }
            }
        }
        Ok(())
    }

    fn phase_after(&mut self, ended: Phase) -> Result<Phase, Error> {
        let batches = |aim| Phase::Batches(Batching::new(aim));
        Ok(match ended {
            Phase::EmptyShader => self.first_phase(),
            Phase::Batches(batching) => match batching.aim {
                Aim::Anonymize => batches(Aim::Bold),
                Aim::Bold => {
                    let cutting = Cutting::start(&mut self.bench);
                    self.cut_or_go_on(cutting)
                }
                Aim::Polish if batching.has_changed => batches(Aim::Polish),
                Aim::Polish => batches(Aim::Renumber),
                Aim::Renumber => Phase::Sweep(Sweeping::default()),
            },
            Phase::Cut(cutting) => {
                let another = cutting.finish(&mut self.bench)?;
                self.cut_or_go_on(another)
            }
            // The last round is one in which nothing works, so a new reduction of the result would ask the same.
            Phase::Sweep(_) if self.bench.best.is_same_as(&self.round_start) => Phase::Done,
            Phase::Sweep(_) => {
                self.round_start = self.bench.best.clone();
                self.bench.adopt(self.round_start.clone())?;
                self.bench.lessons = Lessons::default();
                self.first_phase()
            }
            Phase::Done => Phase::Done,
        })
    }

    fn first_phase(&self) -> Phase {
        Phase::Batches(Batching::new(if self.bench.settings.anonymize { Aim::Anonymize } else { Aim::Bold }))
    }

    fn cut_or_go_on(&self, cutting: Option<Cutting>) -> Phase {
        match cutting {
            Some(cutting) => Phase::Cut(Box::new(cutting)),
            // Batches pay only on a module that has shown some give.
            None if self.bench.base.admitted.is_same_as(&self.round_start) => Phase::Sweep(Sweeping::default()),
            None => Phase::Batches(Batching::new(Aim::Polish)),
        }
    }
}
