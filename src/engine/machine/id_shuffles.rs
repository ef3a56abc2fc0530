//! Failures that come and go with the ids, as those do that hang on the order of a hash table.
//!
//! One no proves little of such a failure, and the same candidate with other ids is a new chance. This stands between
//! the verdicts and the phases, which hear of a no only once it has been confirmed.

use rustc_hash::FxHashMap;
use sha2::{Digest as _, Sha256};

use super::probe::{Admitted, Probe};
use super::state::SearchState;
use crate::engine::step_gates::{StepGates, Stepped};
use crate::module::{Id, Instruction, Module};
use crate::passes::Stage;
use crate::search::TUNING;

/// What is known of how the failure depends on ids.
#[derive(Clone)]
pub enum IdShuffles {
    /// Nothing but that it has survived these shuffles. A long row of noes calls for another.
    Watching { noes: u32, survival: Survival },
    /// The present probe is the best module with other ids. The phase has yet to hear of the no that it got before.
    Measuring { survival: Survival, refuted: Probe },
    /// It survives some shuffles, so each candidate gets several. `first` is the present one as its phase made it.
    Retrying { survival: Survival, retries: u32, first: Option<Probe> },
    /// It survives all or none.
    Useless,
}

/// How often a module that can show the failure did so with other ids.
#[derive(Clone, Copy)]
pub struct Survival {
    yeses: u32,
    tries: u32,
}

/// What follows a verdict.
pub enum NextStep {
    /// The phase takes this verdict on its probe.
    Verdict { probe: Probe, is_interesting: bool },
    /// The phase has to wait for this probe.
    Another(Probe),
    /// The noes so far mean little.
    StartOver,
}

impl Survival {
    fn rate(self) -> f64 {
        f64::from(self.yeses) / f64::from(self.tries)
    }

    /// After this many noes, a candidate that can show the failure would most likely have done so.
    fn enough_tries(self) -> f64 {
        TUNING.missed_by_ids.ln() / (-self.rate()).ln_1p()
    }

    fn after(self, is_interesting: bool) -> Self {
        Self { yeses: self.yeses + u32::from(is_interesting), tries: self.tries + 1 }
    }
}

impl IdShuffles {
    pub const UNKNOWN: Self = Self::Watching { noes: 0, survival: Survival { yeses: 0, tries: 0 } };

    pub fn next_step(
        &mut self,
        probe: Probe,
        is_interesting: bool,
        state: &mut SearchState,
        gates: &dyn StepGates,
    ) -> Stepped<NextStep> {
        match std::mem::replace(self, Self::Useless) {
            Self::Watching { noes, survival } => {
                let noes = if is_interesting { 0 } else { noes + 1 };
                // Most reductions end on a row of noes, with a small module that has already survived new ids.
                let seems_done = state.best.candidate.bytes.len() <= TUNING.small_bytes && state.base.is_renumbered();
                if noes >= TUNING.suspicious_noes && !seems_done {
                    return self.measure(survival, probe, state, gates);
                }
                *self = Self::Watching { noes, survival };
            }
            Self::Measuring { survival, refuted } => {
                return self.conclude(survival.after(is_interesting), refuted, state, gates);
            }
            // The rate stays as measured: tries that end at a yes, and count only if there is one, would flatter it.
            Self::Retrying { survival, .. } if is_interesting => {
                *self = Self::Retrying { survival, retries: 0, first: None };
            }
            Self::Retrying { survival, retries, first } => {
                return self.retry(survival, retries + 1, first.unwrap_or(probe), state, gates);
            }
            Self::Useless => {}
        }
        Ok(NextStep::Verdict { probe, is_interesting })
    }

    fn measure(
        &mut self,
        survival: Survival,
        refuted: Probe,
        state: &mut SearchState,
        gates: &dyn StepGates,
    ) -> Stepped<NextStep> {
        let best = state.best.clone();
        let (Some(admitted), Some(pass)) = (shuffled(&best, survival.tries, state, gates)?, state.pass_of(Stage::Last))
        else {
            return Ok(NextStep::Verdict { probe: refuted, is_interesting: false });
        };
        *self = Self::Measuring { survival, refuted };
        let chance = if survival.yeses == survival.tries { TUNING.survives_other_ids } else { TUNING.second_chance };
        let description = "shuffle the ids".to_owned();
        Ok(NextStep::Another(Probe { admitted, chance, pass: Some(pass), description, improves: false }))
    }

    fn conclude(
        &mut self,
        survival: Survival,
        refuted: Probe,
        state: &mut SearchState,
        gates: &dyn StepGates,
    ) -> Stepped<NextStep> {
        let has_failed = survival.yeses < survival.tries;
        let is_known = survival.tries >= if has_failed { TUNING.most_shuffles } else { TUNING.telling_yeses };
        if has_failed && !is_known {
            return self.measure(survival, refuted, state, gates);
        }
        if has_failed && survival.yeses > 0 {
            *self = Self::Retrying { survival, retries: 0, first: None };
            return Ok(NextStep::StartOver);
        }
        if !is_known {
            *self = Self::Watching { noes: 0, survival };
        }
        Ok(NextStep::Verdict { probe: refuted, is_interesting: false })
    }

    fn retry(
        &mut self,
        survival: Survival,
        retries: u32,
        first: Probe,
        state: &mut SearchState,
        gates: &dyn StepGates,
    ) -> Stepped<NextStep> {
        // Of two modules of one size the ids decide which is smaller, so a shuffle could lead in a circle.
        let is_same_size = first.candidate().bytes.len() == state.base.admitted.candidate.bytes.len();
        if f64::from(retries) < survival.enough_tries()
            && !is_same_size
            && let Some(pass) = first.pass
            && let Some(admitted) = shuffled(&first.admitted, retries, state, gates)?
        {
            let description = format!("{}, with other ids", first.description);
            let probe = state.probe(admitted, first.chance * survival.rate(), pass, description);
            *self = Self::Retrying { survival, retries, first: Some(first) };
            return Ok(NextStep::Another(probe));
        }
        *self = Self::Retrying { survival, retries: 0, first: None };
        Ok(NextStep::Verdict { probe: first, is_interesting: false })
    }
}

fn shuffled(module: &Admitted, seed: u32, state: &mut SearchState, gates: &dyn StepGates) -> Stepped<Option<Admitted>> {
    state.with_other_ids(module, |module| shuffle_ids(module, seed), gates)
}

/// Lets the results of a module swap their ids, unless it has words that may or may not be ids.
fn shuffle_ids(mut module: Module, seed: u32) -> Option<Module> {
    if module.instructions.iter().any(Instruction::is_undecoded) {
        return None;
    }
    let mut old: Vec<Id> = module.instructions.iter().filter_map(|instruction| instruction.id).collect();
    old.sort_unstable();
    old.dedup();
    let mut new = old.clone();
    new.sort_by_cached_key(|id| Sha256::digest([seed.to_le_bytes(), id.to_le_bytes()].as_flattened()));
    let swaps: FxHashMap<Id, Id> = old.into_iter().zip(new).collect();
    module.map_ids(|id| swaps.get(&id).copied().unwrap_or(id));
    Some(module)
}
