//! The phases that try the passes' edits in batches.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::base::Proposers;
use super::batch::{Batch, Criterion, RatedEdit, learn};
use super::loss::Loss;
use super::probe::{Probe, Rejection};
use super::state::SearchState;
use crate::edit::{Risk, Tidying};
use crate::engine::step_gates::{StepGates, Stepped};
use crate::error::Error;
use crate::passes::Stage;
use crate::search::{Queue, Rated, TUNING};

/// What a phase of batches is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Aim {
    Anonymize,
    /// The cuts that nearly always work.
    Bold,
    /// Every edit that has a fair chance.
    Polish,
    /// The moves of several steps, one at a time.
    Plans,
    /// The changes that save no bytes.
    Renumber,
}

#[derive(Clone)]
pub struct BatchPhase {
    pub aim: Aim,
    /// The keys of edits that this phase is through with.
    spent: FxHashSet<u64>,
    /// Those of them that are so likely that they get another turn in the polish as soon as the module changes.
    postponed: Vec<u64>,
    successes: u32,
    /// The edits of the present probe.
    tried: Vec<RatedEdit>,
    /// The present probe has been renumbered as well.
    is_renumbered: bool,
    /// What the edits of the present probe take from the base.
    loss: Option<Arc<Loss>>,
}

impl BatchPhase {
    pub fn new(aim: Aim) -> Self {
        Self {
            aim,
            spent: FxHashSet::default(),
            postponed: Vec::new(),
            successes: 0,
            tried: Vec::new(),
            is_renumbered: false,
            loss: None,
        }
    }

    /// Whether the module has changed in this phase, so that an edit which the gates refused may pass by now.
    pub fn has_changed(&self) -> bool {
        self.successes > 0
    }

    fn is_due(&self, stage: Stage) -> bool {
        match self.aim {
            Aim::Anonymize => true,
            Aim::Bold => stage == Stage::Bold,
            Aim::Polish => !matches!(stage, Stage::Plan | Stage::Last),
            Aim::Plans => stage == Stage::Plan,
            Aim::Renumber => stage == Stage::Last,
        }
    }

    pub fn next_probe(&mut self, state: &mut SearchState, gates: &dyn StepGates) -> Stepped<Option<Probe>> {
        let is_early = matches!(self.aim, Aim::Anonymize | Aim::Bold);
        let proposals = state.proposals(if is_early { Proposers::Early } else { Proposers::All });
        let least_chance = if is_early { 0.0 } else { TUNING.fair_chance };
        let priors = state.priors(&proposals);
        let rated = |edit: &Rated| RatedEdit {
            proposal: proposals.edits[edit.index],
            prior: priors[edit.index],
            chance: edit.chance,
        };
        loop {
            let mut is_open = Vec::new();
            for proposal in &proposals.edits {
                let is_due = self.is_due(state.settings.pass(proposal.pass).stage) && !state.is_skipped(proposal.pass);
                let is_left_to_the_sweep = !is_early && state.learned.refusals.is_one_of_many(&proposal.prior);
                is_open.push(is_due && !is_left_to_the_sweep && !self.spent.contains(&proposal.prior.key));
            }
            let queue = state.learned.batches.queue(&priors, |index| is_open[index], least_chance);
            if queue.edits.is_empty() {
                return Ok(None);
            }
            let edits: Vec<RatedEdit> = queue.edits.iter().map(rated).collect();
            let batch = self.fill(&edits, &queue, state, gates)?;
            if let Some(probe) = batch.probe(queue.chance(batch.product), state) {
                self.loss = batch.loss;
                self.tried = batch.edits;
                let renumbered = self.renumbered(&probe, state, gates)?;
                self.is_renumbered = renumbered.is_some();
                return Ok(renumbered.or(Some(probe)));
            }
        }
    }

    /// A likely probe takes the renumbering along, which then needs no run of its own if this is the last success.
    fn renumbered(&self, probe: &Probe, state: &mut SearchState, gates: &dyn StepGates) -> Stepped<Option<Probe>> {
        let is_worth_a_try = probe.chance >= TUNING.renumbers_along && state.renumbering_credit > 0;
        if matches!(self.aim, Aim::Polish | Aim::Plans) && (is_worth_a_try || state.base.is_renumbered()) {
            return state.renumbered(probe, gates);
        }
        Ok(None)
    }

    /// Takes groups of edits from `waiting` while the batch has room. A group that the gates refuse is halved until
    /// the edits at fault are alone, and those are spent.
    fn fill(
        &mut self,
        mut waiting: &[RatedEdit],
        queue: &Queue,
        state: &mut SearchState,
        gates: &dyn StepGates,
    ) -> Stepped<Batch> {
        let criterion = match self.aim {
            Aim::Bold => Criterion::Different,
            Aim::Polish => Criterion::Promising,
            Aim::Anonymize | Aim::Plans | Aim::Renumber => Criterion::Smaller,
        };
        let mut batch = Batch::new(criterion, Tidying::Thorough);
        let mut halves: Vec<&[RatedEdit]> = Vec::new();
        let mut builds = 0;
        while batch.is_empty() || builds < TUNING.most_builds {
            let group = halves.pop().unwrap_or_else(|| take_group(&mut waiting, &batch, queue));
            if group.is_empty() {
                break;
            }
            builds += 1;
            let Err(rejection) = batch.extend(group, state, gates)? else { continue };
            match rejection {
                // They get their turn in a later batch.
                Rejection::Blocked if !batch.is_empty() => {}
                Rejection::Useless | Rejection::Invalid | Rejection::Forbidden if group.len() > 1 => {
                    let (first, second) = group.split_at(group.len() / 2);
                    halves.extend([second, first]);
                }
                Rejection::Invalid | Rejection::Forbidden => {
                    state.learned.refusals.add(&group[0].prior);
                    self.spend(group);
                }
                Rejection::Blocked | Rejection::Useless | Rejection::Slight => self.spend(group),
            }
        }
        Ok(batch)
    }

    fn spend(&mut self, edits: &[RatedEdit]) {
        for edit in edits {
            self.spent.insert(edit.prior.key);
            if edit.chance >= TUNING.sure_chance {
                self.postponed.push(edit.prior.key);
            }
        }
    }

    pub fn record(&mut self, probe: &Probe, is_interesting: bool, state: &mut SearchState) -> Result<(), Error> {
        let tried = std::mem::take(&mut self.tried);
        self.successes += u32::from(is_interesting);
        if !is_interesting && tried.len() == 1 {
            state.learned.failed_losses.extend(self.loss.take());
        }
        // Each turn costs a validation, so in a long polish they come ever more seldom.
        let is_time_for_a_turn = self.successes <= TUNING.short_polish || self.successes.is_power_of_two();
        if is_interesting && self.aim == Aim::Polish && is_time_for_a_turn {
            for key in self.postponed.drain(..) {
                self.spent.remove(&key);
            }
        }
        if self.is_renumbered {
            state.renumbering_credit =
                if is_interesting { TUNING.renumbering_trust } else { state.renumbering_credit.saturating_sub(1) };
        }
        // A bold cut need not make the module smaller, so each gets one turn.
        if is_interesting && self.aim == Aim::Bold {
            self.spend(&tried);
        }
        learn(&tried, probe, is_interesting, state)
    }
}

/// Takes from the front of `waiting` as many edits as the batch has room for. An empty batch has room for one.
fn take_group<'a>(waiting: &mut &'a [RatedEdit], batch: &Batch, queue: &Queue) -> &'a [RatedEdit] {
    let is_guess = |rated: &RatedEdit| rated.proposal.edit.kind.risk == Risk::Guess;
    let mut product = batch.product;
    let mut size = 0;
    for rated in *waiting {
        product *= rated.chance;
        let has_room = queue.has_room(product) || (size == 0 && batch.is_empty());
        // Most guesses are invalid, so each is a group of its own.
        let may_share = size == 0 || !(is_guess(rated) || is_guess(&waiting[0]));
        if !has_room || !may_share {
            break;
        }
        size += 1;
    }
    let (group, rest) = waiting.split_at(size);
    *waiting = rest;
    group
}
