//! The order of the phases, and the step from one state to the next.

use super::batching::{Aim, Batching};
use super::crowding::Crowding;
use super::cutting::{AfterCut, Cutting};
use super::empty_shader::probe_of_nothing;
use super::lessons::Lessons;
use super::omissions::explain;
use super::probe::{Admitted, Note, Probe};
use super::shuffling::{Sequel, Shuffling};
use super::sweeping::Sweeping;
use super::workshop::Workshop;
use crate::engine::api::{Explanation, Settings};
use crate::engine::candidate::Digest;
use crate::engine::gatekeeper::{Gatekeeper, Stepped};
use crate::engine::oracle::{Halt, Verdict};
use crate::error::Error;
use crate::search::TUNING;

#[derive(Clone)]
enum Phase {
    Batches(Batching),
    Cut(Box<Cutting>),
    Crowds(Crowding),
    Sweep(Sweeping),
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
    shuffling: Shuffling,
    shop: Workshop,
    /// The best module when this round of the phases began.
    round_start: Admitted,
}

impl Phases {
    /// The state before the first, which has no probe yet: any verdict leads on from it.
    pub fn new(input: &[u8], settings: &Settings) -> Result<Self, Error> {
        let shop = Workshop::new(input, settings)?;
        let (phase, round_start) = (first_phase(&shop), shop.best.clone());
        Ok(Self { probe: None, phase, shuffling: Shuffling::UNKNOWN, round_start, shop })
    }

    /// What the latest sweep has found out about the instructions of `module`, if it was a sweep of that.
    pub fn explanations(&self, module: &[u8], verdict_on: impl Fn(&Digest) -> Option<Verdict>) -> Vec<Explanation> {
        let base = &self.shop.base;
        if base.admitted.candidate.bytes != module {
            return Vec::new();
        }
        explain(&base.analysis.module, &self.shop.omissions, verdict_on)
    }

    /// What happened on the way from the previous state.
    pub fn notes(&self) -> &[Note] {
        &self.shop.notes
    }

    /// Whether a yes to the present probe may be taken for granted.
    pub fn may_presume(&self) -> bool {
        let suits_phase = match &self.phase {
            // Text has to go at the first step, so that a reduction which is cut short is safe.
            Phase::Batches(batching) => batching.aim != Aim::Anonymize,
            Phase::Cut(_) | Phase::Crowds(_) => true,
            // What is left for these mostly fails, whatever its chance.
            Phase::Sweep(_) | Phase::EmptyShader { .. } | Phase::Done => false,
        };
        let is_dear_to_hold_twice = self.shop.base.admitted.candidate.bytes.len() >= TUNING.large_bytes;
        let seems_last_round = self.round_start.candidate.bytes.len() <= TUNING.small_bytes;
        suits_phase && !is_dear_to_hold_twice && !seems_last_round
    }

    /// The state that follows if the probe gets this verdict.
    pub fn after(&self, is_interesting: bool, gates: &dyn Gatekeeper) -> Stepped<Self> {
        let mut next = self.clone();
        next.shop.notes.clear();
        if let Some(probe) = next.probe.take() {
            match next.shuffling.sequel(probe, is_interesting, &mut next.shop, gates)? {
                Sequel::Verdict { probe, is_interesting } => {
                    next.take_verdict(&probe, is_interesting).map_err(Halt::Failed)?
                }
                Sequel::Another(probe) => return Ok(Self { probe: Some(probe), ..next }),
                Sequel::StartOver => next.phase = next.new_round().map_err(Halt::Failed)?,
            }
        }
        loop {
            next.probe = match &mut next.phase {
                Phase::EmptyShader { was_asked: false } => probe_of_nothing(&next.shop, gates)?,
                Phase::EmptyShader { was_asked: true } => None,
                Phase::Batches(batching) => batching.next_probe(&mut next.shop, gates)?,
                Phase::Cut(cutting) => cutting.next_probe(&mut next.shop, gates)?,
                Phase::Crowds(crowding) => crowding.next_probe(&mut next.shop, gates)?,
                Phase::Sweep(sweeping) => sweeping.next_probe(&mut next.shop, gates)?,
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
            self.shop.best = probe.admitted.clone();
        }
        match &mut self.phase {
            Phase::EmptyShader { was_asked } => *was_asked = true,
            Phase::Done => {}
            Phase::Batches(batching) => {
                batching.record(probe, is_interesting, &mut self.shop)?;
                if is_interesting && batching.aim == Aim::Plans {
                    self.phase = Phase::Batches(Batching::new(Aim::Polish));
                }
            }
            Phase::Cut(cutting) => cutting.record(probe, is_interesting),
            Phase::Crowds(crowding) => crowding.record(probe, is_interesting, &mut self.shop)?,
            Phase::Sweep(sweeping) => {
                sweeping.record(probe, is_interesting, &mut self.shop)?;
                if is_interesting {
                    self.phase = Phase::Batches(Batching::new(Aim::Polish));
                }
            }
        }
        Ok(())
    }

    fn phase_after(&mut self, ended: Phase) -> Result<Phase, Error> {
        let batches = |aim| Phase::Batches(Batching::new(aim));
        Ok(match ended {
            Phase::Batches(batching) => match batching.aim {
                Aim::Anonymize => batches(Aim::Bold),
                Aim::Bold => self.cut(),
                Aim::Polish if batching.has_changed() => batches(Aim::Polish),
                Aim::Polish => batches(Aim::Plans),
                Aim::Plans => batches(Aim::Renumber),
                Aim::Renumber => Phase::Sweep(Sweeping::default()),
            },
            Phase::Cut(cutting) => match cutting.finish(&mut self.shop)? {
                AfterCut::Another(cutting) => Phase::Cut(cutting),
                AfterCut::Crowds => Phase::Crowds(Crowding::default()),
                AfterCut::Nothing => self.phase_after_cuts(),
            },
            Phase::Crowds(_) => {
                self.shop.lessons.has_tried_crowds = true;
                self.cut()
            }
            // The last round is one in which nothing works, so a new reduction of the result would ask the same.
            Phase::Sweep(_) if self.shop.best.is_same_as(&self.round_start) => Phase::EmptyShader { was_asked: false },
            Phase::Sweep(_) => self.new_round()?,
            Phase::EmptyShader { .. } | Phase::Done => Phase::Done,
        })
    }

    fn new_round(&mut self) -> Result<Phase, Error> {
        self.round_start = self.shop.best.clone();
        self.shop.adopt(self.round_start.clone())?;
        self.shop.lessons = Lessons::default();
        Ok(first_phase(&self.shop))
    }

    fn cut(&mut self) -> Phase {
        match Cutting::start(&mut self.shop) {
            Some(cutting) => Phase::Cut(Box::new(cutting)),
            None => self.phase_after_cuts(),
        }
    }

    /// Batches pay only on a module that has shown some give.
    fn phase_after_cuts(&self) -> Phase {
        if self.shop.base.admitted.is_same_as(&self.round_start) {
            Phase::Sweep(Sweeping::default())
        } else {
            Phase::Batches(Batching::new(Aim::Polish))
        }
    }
}

fn first_phase(shop: &Workshop) -> Phase {
    let base = &shop.base.admitted;
    if shop.settings.anonymize {
        Phase::Batches(Batching::new(Aim::Anonymize))
    } else if base.is_valid && base.candidate.bytes.len() < TUNING.tiny_bytes {
        Phase::Sweep(Sweeping::default())
    } else {
        Phase::Batches(Batching::new(Aim::Bold))
    }
}
