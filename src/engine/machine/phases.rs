//! The order of the phases, and the step from one state to the next.

use super::batch_phase::{Aim, BatchPhase};
use super::bulk::BulkEdits;
use super::cut_search::{AfterCut, CutSearch};
use super::empty_shader::probe_of_nothing;
use super::id_shuffles::{IdShuffles, NextStep};
use super::probe::{Admitted, Probe};
use super::state::{Learned, SearchState};
use super::sweep::Sweep;
use crate::cancel::Cancel;
use crate::engine::api::Settings;
use crate::engine::oracle::Halt;
use crate::engine::step_gates::{StepGates, Stepped};
use crate::error::Error;
use crate::search::TUNING;

#[derive(Clone)]
enum Phase {
    Batches(BatchPhase),
    Cut(Box<CutSearch>),
    Bulk(BulkEdits),
    Sweep(Sweep),
    /// A result without code may mean that the script accepts anything.
    EmptyShader {
        was_asked: bool,
    },
    Done,
}

#[derive(Clone)]
pub struct Phases {
    /// `None` at the end.
    pub probe: Option<Probe>,
    phase: Phase,
    shuffles: IdShuffles,
    pub state: SearchState,
    /// The best module when this round of the phases began.
    round_start: Admitted,
}

impl Phases {
    /// The state before the first, which has no probe yet: any verdict leads on from it.
    pub fn new(input: &[u8], settings: &Settings, cancel: &Cancel) -> Result<Self, Error> {
        let state = SearchState::new(input, settings, cancel)?;
        let (phase, round_start) = (first_phase(&state), state.best.clone());
        Ok(Self { probe: None, phase, shuffles: IdShuffles::UNKNOWN, round_start, state })
    }

    /// A state like the first, but at `valid`, and in which every candidate is validated.
    pub fn back_to(&self, valid: Admitted) -> Result<Self, Error> {
        let mut next = Self { probe: None, shuffles: IdShuffles::UNKNOWN, ..self.clone() };
        (next.state.best, next.state.presumes_validity) = (valid, false);
        next.phase = next.new_round()?;
        Ok(next)
    }

    /// Whether a yes to the present probe may be taken for granted.
    pub fn may_presume(&self) -> bool {
        let suits_phase = match &self.phase {
            // Text has to go at the first step, so that a reduction which is cut short is safe.
            Phase::Batches(phase) => phase.aim != Aim::Anonymize,
            Phase::Cut(_) | Phase::Bulk(_) => true,
            // What is left for these mostly fails, whatever its chance.
            Phase::Sweep(_) | Phase::EmptyShader { .. } | Phase::Done => false,
        };
        let is_too_large_to_hold_twice = self.state.base.admitted.candidate.bytes.len() >= TUNING.large_bytes;
        let seems_last_round = self.round_start.candidate.bytes.len() <= TUNING.small_bytes;
        suits_phase && !is_too_large_to_hold_twice && !seems_last_round
    }

    /// The state that follows if the probe gets this verdict.
    pub fn after(&self, is_interesting: bool, gates: &dyn StepGates) -> Stepped<Self> {
        let mut next = self.clone();
        next.state.notes.clear();
        if let Some(probe) = next.probe.take() {
            match next.shuffles.next_step(probe, is_interesting, &mut next.state, gates)? {
                NextStep::Verdict { probe, is_interesting } => {
                    next.take_verdict(&probe, is_interesting).map_err(Halt::Failed)?
                }
                NextStep::Another(probe) => return Ok(Self { probe: Some(probe), ..next }),
                NextStep::StartOver => {
                    next.state.found_earlier = Default::default();
                    next.phase = next.new_round().map_err(Halt::Failed)?
                }
            }
        }
        loop {
            next.probe = match &mut next.phase {
                Phase::EmptyShader { was_asked: false } => probe_of_nothing(&next.state, gates)?,
                Phase::EmptyShader { was_asked: true } => None,
                Phase::Batches(phase) => phase.next_probe(&mut next.state, gates)?,
                Phase::Cut(search) => search.next_probe(&mut next.state, gates)?,
                Phase::Bulk(bulk) => bulk.next_probe(&mut next.state, gates)?,
                Phase::Sweep(sweep) => sweep.next_probe(&mut next.state, gates)?,
                Phase::Done => return Ok(next),
            };
            if next.probe.is_some() {
                return Ok(next);
            }
            gates.check_guesses()?;
            let ended = std::mem::replace(&mut next.phase, Phase::Done);
            next.phase = next.phase_after(ended).map_err(Halt::Failed)?;
        }
    }

    fn take_verdict(&mut self, probe: &Probe, is_interesting: bool) -> Result<(), Error> {
        if is_interesting && probe.improves {
            self.state.best = probe.admitted.clone();
        }
        match &mut self.phase {
            Phase::EmptyShader { was_asked } => *was_asked = true,
            Phase::Done => {}
            Phase::Batches(phase) => {
                phase.record(probe, is_interesting, &mut self.state)?;
                if is_interesting && phase.aim == Aim::Plans {
                    self.phase = Phase::Batches(BatchPhase::new(Aim::Polish));
                }
            }
            Phase::Cut(search) => search.record(probe, is_interesting),
            Phase::Bulk(bulk) => bulk.record(probe, is_interesting, &mut self.state)?,
            Phase::Sweep(sweep) => {
                sweep.record(probe, is_interesting, &mut self.state)?;
                if is_interesting {
                    self.phase = Phase::Batches(BatchPhase::new(Aim::Polish));
                }
            }
        }
        Ok(())
    }

    fn phase_after(&mut self, ended: Phase) -> Result<Phase, Error> {
        let batches = |aim| Phase::Batches(BatchPhase::new(aim));
        Ok(match ended {
            Phase::Batches(phase) => match phase.aim {
                Aim::Anonymize => batches(Aim::Bold),
                Aim::Bold => self.cut(),
                Aim::Polish if phase.has_changed() => batches(Aim::Polish),
                Aim::Polish => batches(Aim::Plans),
                Aim::Plans => batches(Aim::Renumber),
                Aim::Renumber => Phase::Sweep(Sweep::default()),
            },
            Phase::Cut(search) => match search.finish(&mut self.state)? {
                AfterCut::Another(search) => Phase::Cut(search),
                AfterCut::Bulk => Phase::Bulk(BulkEdits::default()),
                AfterCut::Nothing => self.phase_after_cuts(),
            },
            Phase::Bulk(_) => {
                self.state.learned.has_tried_bulk = true;
                self.cut()
            }
            // The last round is one in which nothing works, so a new reduction of the result would ask the same.
            Phase::Sweep(_) if self.state.best.is_same_as(&self.round_start) => Phase::EmptyShader { was_asked: false },
            Phase::Sweep(_) => self.new_round()?,
            Phase::EmptyShader { .. } | Phase::Done => Phase::Done,
        })
    }

    fn new_round(&mut self) -> Result<Phase, Error> {
        self.round_start = self.state.best.clone();
        self.state.adopt(self.round_start.clone())?;
        self.state.learned = Learned::default();
        Ok(first_phase(&self.state))
    }

    fn cut(&mut self) -> Phase {
        match CutSearch::start(&mut self.state) {
            Some(search) => Phase::Cut(Box::new(search)),
            None => self.phase_after_cuts(),
        }
    }

    /// Batches pay only on a module that this round has already made smaller.
    fn phase_after_cuts(&self) -> Phase {
        if self.state.base.admitted.is_same_as(&self.round_start) {
            Phase::Sweep(Sweep::default())
        } else {
            Phase::Batches(BatchPhase::new(Aim::Polish))
        }
    }
}

fn first_phase(state: &SearchState) -> Phase {
    let base = &state.base.admitted;
    if state.settings.anonymize {
        Phase::Batches(BatchPhase::new(Aim::Anonymize))
    } else if base.is_valid && base.candidate.bytes.len() < TUNING.tiny_bytes {
        Phase::Sweep(Sweep::default())
    } else {
        Phase::Batches(BatchPhase::new(Aim::Bold))
    }
}
