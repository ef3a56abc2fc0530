//! The phases that try the passes' edits in batches.

use rustc_hash::FxHashSet;

use super::base::Proposers;
use super::batch::{Batch, Demand, Joining, Pick, learn};
use super::probe::Probe;
use super::workbench::Workbench;
use crate::edit::{Risk, Tidying};
use crate::engine::gatekeeper::{Gatekeeper, Stepped};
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
    /// The changes that save no bytes.
    Renumber,
}

#[derive(Clone)]
pub struct Batching {
    pub aim: Aim,
    /// The module has changed in this phase, so an edit that the gates refused may pass by now.
    pub has_changed: bool,
    /// The keys of edits that this phase is through with.
    spent: FxHashSet<u64>,
    /// The edits of the present probe.
    tried: Vec<Pick>,
}

impl Batching {
    pub fn new(aim: Aim) -> Self {
        Self { aim, has_changed: false, spent: FxHashSet::default(), tried: Vec::new() }
    }

    fn is_due(&self, stage: Stage) -> bool {
        match self.aim {
            Aim::Anonymize => true,
            Aim::Bold => stage == Stage::Bold,
            Aim::Polish => stage != Stage::Last,
            Aim::Renumber => stage == Stage::Last,
        }
    }

    pub fn next_probe(&mut self, bench: &mut Workbench, gates: &dyn Gatekeeper) -> Stepped<Option<Probe>> {
        let is_early = matches!(self.aim, Aim::Anonymize | Aim::Bold);
        let proposals = bench.proposals(if is_early { Proposers::Early } else { Proposers::All });
        let least_chance = if is_early { 0.0 } else { TUNING.fair_chance };
        let prospects = bench.prospects(&proposals);
        let pick = |edit: &Rated| Pick {
            proposal: proposals.edits[edit.index],
            prospect: prospects[edit.index],
            chance: edit.chance,
        };
        loop {
            let mut is_open = Vec::new();
            for proposal in &proposals.edits {
                let is_due = self.is_due(bench.settings.pass(proposal.pass).stage) && !bench.is_skipped(proposal.pass);
                is_open.push(is_due && !self.spent.contains(&proposal.prospect.key));
            }
            let queue = bench.lessons.batches.queue(&prospects, |index| is_open[index], least_chance);
            if queue.edits.is_empty() {
                return Ok(None);
            }
            let picks: Vec<Pick> = queue.edits.iter().map(pick).collect();
            let batch = self.fill(&picks, &queue, bench, gates)?;
            if let Some(probe) = batch.probe(queue.chance(batch.product), bench) {
                self.tried = batch.picks;
                return Ok(Some(probe));
            }
        }
    }

    /// Takes groups of edits from `waiting` while the batch has room. A group that the gates refuse is halved until
    /// the edits at fault are alone, and those are spent.
    fn fill(
        &mut self,
        mut waiting: &[Pick],
        queue: &Queue,
        bench: &mut Workbench,
        gates: &dyn Gatekeeper,
    ) -> Stepped<Batch> {
        let demand = if self.aim == Aim::Bold { Demand::Different } else { Demand::Smaller };
        let mut batch = Batch::new(demand, Tidying::Thorough);
        let mut halves: Vec<&[Pick]> = Vec::new();
        let mut builds = 0;
        while batch.is_empty() || builds < TUNING.most_builds {
            let group = halves.pop().unwrap_or_else(|| take_group(&mut waiting, &batch, queue));
            if group.is_empty() {
                break;
            }
            builds += 1;
            match batch.extend(group, bench, gates)? {
                Joining::Joined => {}
                // They get their turn in a later batch.
                Joining::Blocked if !batch.is_empty() => {}
                Joining::Refused if group.len() > 1 => {
                    let (first, second) = group.split_at(group.len() / 2);
                    halves.extend([second, first]);
                }
                Joining::Blocked | Joining::Refused => self.spend(group),
            }
        }
        Ok(batch)
    }

    fn spend(&mut self, picks: &[Pick]) {
        self.spent.extend(picks.iter().map(|pick| pick.prospect.key));
    }

    pub fn record(&mut self, probe: &Probe, is_interesting: bool, bench: &mut Workbench) -> Result<(), Error> {
        let tried = std::mem::take(&mut self.tried);
        self.has_changed |= is_interesting;
        // A bold cut need not make the module smaller, so each gets one turn.
        if is_interesting && self.aim == Aim::Bold {
            self.spend(&tried);
        }
        learn(&tried, probe, is_interesting, bench)
    }
}

/// Takes from the front of `waiting` as many edits as the batch has room for. An empty batch has room for one.
fn take_group<'a>(waiting: &mut &'a [Pick], batch: &Batch, queue: &Queue) -> &'a [Pick] {
    let is_guess = |pick: &Pick| pick.proposal.edit.kind.risk == Risk::Guess;
    let mut product = batch.product;
    let mut size = 0;
    for pick in *waiting {
        product *= pick.chance;
        let has_room = queue.has_room(product) || (size == 0 && batch.is_empty());
        // Most guesses are invalid, so each is a group of its own.
        let may_share = size == 0 || !(is_guess(pick) || is_guess(&waiting[0]));
        if !has_room || !may_share {
            break;
        }
        size += 1;
    }
    let (group, rest) = waiting.split_at(size);
    *waiting = rest;
    group
}
