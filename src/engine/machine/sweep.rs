//! The phase that tries edits alone, whatever they did before. It ends at the first success.
//!
//! Which edits get a run depends on the module alone, and only their order on what came before. So a new reduction of
//! the result asks the same questions, and gets the same noes.

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::base::Proposers;
use super::batch::{Batch, Criterion, RatedEdit, learn};
use super::loss::Loss;
use super::probe::Probe;
use super::removals::RemovalTry;
use super::state::{SearchState, guarded};
use crate::edit::Tidying;
use crate::engine::step_gates::{StepGates, Stepped};
use crate::error::Error;
use crate::passes::Stage;
use crate::search::{TUNING, spread_out};

#[derive(Clone, Default)]
pub struct Sweep {
    /// The likeliest come first. They are listed when the phase starts.
    singles: Option<Arc<[Single]>>,
    /// For each of them, whether it has had its turn.
    is_done: Vec<bool>,
    /// The large classes of which the sample has been drawn.
    sampled: FxHashSet<u64>,
    /// Those that were not interesting.
    failed: Vec<usize>,
    /// That of the present probe.
    asked: usize,
}

/// One edit, with what it leaves unused either kept or tidied away.
struct Single {
    edit: RatedEdit,
    tidying: Tidying,
    /// Its place among the proposals.
    index: usize,
    loss: Arc<Loss>,
    /// The steps of a plan pay together, though each alone may fail.
    is_plan: bool,
    /// If its class is so large that a sample stands for it: its place in the order in which that is drawn.
    sample_rank: Option<usize>,
}

impl Single {
    /// Whether `other` is asked first and, if it fails, stands for this one.
    fn yields_to(&self, other: &Self) -> bool {
        if self.is_plan || !self.loss.covers(&other.loss) {
            return false;
        }
        let comes_first = other.index < self.index
            || (other.index == self.index && other.tidying == Tidying::Sparing && self.tidying == Tidying::Thorough);
        comes_first || !other.loss.covers(&self.loss)
    }

    /// The probe, if the gates admit it.
    fn probe(&self, state: &mut SearchState, gates: &dyn StepGates) -> Stepped<Option<Probe>> {
        if state.is_skipped(self.edit.proposal.pass) {
            return Ok(None);
        }
        let mut batch = Batch::new(Criterion::Alone, self.tidying);
        let rejection = batch.extend(&[self.edit], state, gates)?.err();
        let probe = batch.probe(self.edit.chance, state);
        let outcome = probe.as_ref().map(|probe| Ok(probe.candidate().digest)).or(rejection.map(Err));
        let site = self.edit.proposal.edit.site_instruction(&state.base.analysis).map(|site| site.serial);
        if let (Some(instruction), Some(outcome)) = (site, outcome)
            && self.loss.removes(instruction)
        {
            state.removal_tries.push(RemovalTry { instruction, outcome });
        }
        Ok(probe)
    }
}

impl Sweep {
    pub fn next_probe(&mut self, state: &mut SearchState, gates: &dyn StepGates) -> Stepped<Option<Probe>> {
        let singles = match &self.singles {
            Some(singles) => Arc::clone(singles),
            None => Arc::clone(self.singles.insert(list_singles(state, gates)?.into())),
        };
        self.is_done.resize(singles.len(), false);
        while let Some(mut next) = self.is_done.iter().position(|is_done| !is_done) {
            if self.failed.iter().any(|failed| singles[next].yields_to(&singles[*failed])) {
                self.is_done[next] = true;
                continue;
            }
            // The chain is no longer than the list, even if covering should lead in a circle.
            for _ in 0..singles.len() {
                let is_milder = |other: &usize| !self.is_done[*other] && singles[next].yields_to(&singles[*other]);
                let Some(milder) = (0..singles.len()).find(is_milder) else { break };
                next = milder;
            }
            let class = singles[next].edit.prior.class;
            if singles[next].sample_rank.is_some() && self.sampled.insert(class) {
                self.draw_sample(class, &singles, state, gates)?;
                continue;
            }
            self.is_done[next] = true;
            if let Some(probe) = singles[next].probe(state, gates)? {
                self.asked = next;
                return Ok(Some(probe));
            }
        }
        Ok(None)
    }

    /// Leaves open only the first few edits of a class that the gates admit. That takes many validations, so it waits
    /// until one of them has its turn.
    fn draw_sample(
        &mut self,
        class: u64,
        singles: &[Single],
        state: &mut SearchState,
        gates: &dyn StepGates,
    ) -> Stepped<()> {
        let mut versions_by_rank: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
        for (place, single) in singles.iter().enumerate() {
            if let Some(rank) = single.sample_rank
                && single.edit.prior.class == class
            {
                versions_by_rank.entry(rank).or_default().push(place);
            }
        }
        let mut room = TUNING.sample;
        for versions in versions_by_rank.into_values() {
            if room > 0 && is_any_admitted(versions.iter().map(|place| &singles[*place]), state, gates)? {
                room -= 1;
            } else {
                versions.into_iter().for_each(|place| self.is_done[place] = true);
            }
        }
        Ok(())
    }

    pub fn record(&mut self, probe: &Probe, is_interesting: bool, state: &mut SearchState) -> Result<(), Error> {
        let Some(singles) = &self.singles else { return Ok(()) };
        let single = &singles[self.asked];
        if !is_interesting {
            self.failed.push(self.asked);
        }
        // The module has changed so much since the binary reduction that its other finds may be stale too.
        if is_interesting && state.learned.destroys_a_find(&single.loss) {
            state.learned.found.clear();
        }
        // Old noes must not keep the many others of its class from the polish, or each would take a sweep.
        if is_interesting && single.sample_rank.is_some() {
            state.learned.failed_losses.clear();
        }
        learn(&[single.edit], probe, is_interesting, state)
    }
}

/// The edits of the base, likeliest first. Of many that are alike, only those that a sample may be drawn from.
fn list_singles(state: &mut SearchState, gates: &dyn StepGates) -> Stepped<Vec<Single>> {
    state.removal_tries.clear();
    let proposals = state.proposals(Proposers::All);
    let priors = state.priors(&proposals);
    let rated = state.learned.batches.singles(&priors);
    let mut turns = vec![0; rated.len()];
    for (turn, edit) in rated.iter().enumerate() {
        turns[edit.index] = turn;
    }
    let mut classes: FxHashMap<u64, Vec<usize>> = FxHashMap::default();
    for (index, prior) in priors.iter().enumerate() {
        // No text may be left for want of a try.
        let is_secret = state.settings.pass(proposals.edits[index].pass).stage == Stage::Anonymize;
        classes.entry(if is_secret { prior.key } else { prior.class }).or_default().push(index);
    }
    let mut singles = Vec::new();
    for class in classes.values() {
        for (rank, place) in spread_out(class.len()).take(TUNING.most_looked_at).enumerate() {
            gates.check_wanted()?;
            let index = class[place];
            let chance = rated[turns[index]].chance;
            let edit = RatedEdit { proposal: proposals.edits[index], prior: priors[index], chance };
            singles.extend(versions_of(edit, index, (class.len() > TUNING.sample).then_some(rank), state));
        }
    }
    // An edit that would have an earlier no asked again waits as long as that no does.
    let failure = |single: &Single| state.learned.batches.failure_of(&single.edit.prior);
    let failed: Vec<_> = singles.iter().filter_map(|each| Some((failure(each)?, Arc::clone(&each.loss)))).collect();
    singles.sort_by_cached_key(|single| {
        let covered = failed.iter().filter(|(_, loss)| !single.is_plan && single.loss.covers(loss));
        (covered.map(|(number, _)| *number).max().max(failure(single)), turns[single.index])
    });
    Ok(singles)
}

fn versions_of(edit: RatedEdit, index: usize, sample_rank: Option<usize>, state: &mut SearchState) -> Vec<Single> {
    let is_plan = state.settings.pass(edit.proposal.pass).stage == Stage::Plan;
    let build = |tidying| {
        let loss = state.base.loss_of(&edit.proposal, tidying, &state.rules)?;
        Some(Single { edit, tidying, index, is_plan, sample_rank, loss })
    };
    guarded(|| [Tidying::Sparing, Tidying::Thorough].into_iter().filter_map(build).collect()).unwrap_or_else(
        |message| {
            state.skip_broken(edit.proposal.pass, message);
            Vec::new()
        },
    )
}

fn is_any_admitted<'a>(
    versions: impl Iterator<Item = &'a Single>,
    state: &mut SearchState,
    gates: &dyn StepGates,
) -> Stepped<bool> {
    for single in versions {
        if single.probe(state, gates)?.is_some() {
            return Ok(true);
        }
    }
    Ok(false)
}
