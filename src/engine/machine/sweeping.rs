//! The phase that tries edits alone, whatever they did before. It ends at the first success.
//!
//! Which edits get a run depends on the module alone, and only their order on what came before. So a new reduction of
//! the result asks the same questions, and gets the same noes.

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::base::Proposers;
use super::batch::{Batch, Contender, Criterion, Joining, learn};
use super::loss::Loss;
use super::omissions::{Clearance, Omission};
use super::probe::Probe;
use super::workshop::{Workshop, guarded};
use crate::edit::{Draft, Tidying};
use crate::engine::gatekeeper::{Gatekeeper, Stepped};
use crate::error::Error;
use crate::passes::Stage;
use crate::search::{TUNING, spread_out};

#[derive(Clone, Default)]
pub struct Sweeping {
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
    edit: Contender,
    tidying: Tidying,
    /// Its place among the proposals.
    index: usize,
    loss: Loss,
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
    fn probe(&self, shop: &mut Workshop, gates: &dyn Gatekeeper) -> Stepped<Option<Probe>> {
        if shop.is_skipped(self.edit.proposal.pass) {
            return Ok(None);
        }
        let mut batch = Batch::new(Criterion::Smaller, self.tidying);
        let joining = batch.extend(&[self.edit], shop, gates)?;
        let mut probe = batch.probe(self.edit.chance, shop);
        if let Some(plain) = probe.as_ref().filter(|_| shop.base.is_renumbered()) {
            probe = shop.renumbered(plain, gates)?.or(probe);
        }
        let clearance = match joining {
            Joining::Joined => probe.as_ref().map(|probe| Clearance::Admitted(probe.candidate().digest)),
            Joining::Invalid => Some(Clearance::Invalid),
            Joining::Forbidden => Some(Clearance::Forbidden),
            Joining::Blocked | Joining::Useless => None,
        };
        let site = self.edit.proposal.edit.site_instruction(&shop.base.analysis).map(|site| site.serial);
        if let (Some(instruction), Some(clearance)) = (site, clearance)
            && self.loss.removes(instruction)
        {
            shop.omissions.push(Omission { instruction, clearance });
        }
        Ok(probe)
    }
}

impl Sweeping {
    pub fn next_probe(&mut self, shop: &mut Workshop, gates: &dyn Gatekeeper) -> Stepped<Option<Probe>> {
        let singles = match &self.singles {
            Some(singles) => Arc::clone(singles),
            None => Arc::clone(self.singles.insert(list_singles(shop, gates)?.into())),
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
            let class = singles[next].edit.prospect.class;
            if singles[next].sample_rank.is_some() && self.sampled.insert(class) {
                self.draw_sample(class, &singles, shop, gates)?;
                continue;
            }
            self.is_done[next] = true;
            if let Some(probe) = singles[next].probe(shop, gates)? {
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
        shop: &mut Workshop,
        gates: &dyn Gatekeeper,
    ) -> Stepped<()> {
        let mut versions_by_rank: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
        for (place, single) in singles.iter().enumerate() {
            if let Some(rank) = single.sample_rank
                && single.edit.prospect.class == class
            {
                versions_by_rank.entry(rank).or_default().push(place);
            }
        }
        let mut room = TUNING.sample;
        for versions in versions_by_rank.into_values() {
            if room > 0 && is_any_admitted(versions.iter().map(|place| &singles[*place]), shop, gates)? {
                room -= 1;
            } else {
                versions.into_iter().for_each(|place| self.is_done[place] = true);
            }
        }
        Ok(())
    }

    pub fn record(&mut self, probe: &Probe, is_interesting: bool, shop: &mut Workshop) -> Result<(), Error> {
        let Some(singles) = &self.singles else { return Ok(()) };
        let single = &singles[self.asked];
        if !is_interesting {
            self.failed.push(self.asked);
        }
        // The module has changed so much since the binary reduction that its other finds may be stale too.
        if is_interesting && shop.lessons.destroys_a_find(&single.loss) {
            shop.lessons.found.clear();
        }
        // Old noes must not keep the many others of its class from the polish, or each would take a sweep.
        if is_interesting && single.sample_rank.is_some() {
            shop.lessons.fatal_losses.clear();
        }
        learn(&[single.edit], probe, is_interesting, shop)
    }
}

/// The edits of the base, likeliest first. Of many that are alike, only those that a sample may be drawn from.
fn list_singles(shop: &mut Workshop, gates: &dyn Gatekeeper) -> Stepped<Vec<Single>> {
    shop.omissions.clear();
    let proposals = shop.proposals(Proposers::All);
    let prospects = shop.prospects(&proposals);
    let rated = shop.lessons.batches.singles(&prospects);
    let mut turns = vec![0; rated.len()];
    for (turn, edit) in rated.iter().enumerate() {
        turns[edit.index] = turn;
    }
    let mut classes: FxHashMap<u64, Vec<usize>> = FxHashMap::default();
    for (index, prospect) in prospects.iter().enumerate() {
        // No text may be left for want of a try.
        let is_secret = shop.settings.pass(proposals.edits[index].pass).stage == Stage::Anonymize;
        classes.entry(if is_secret { prospect.key } else { prospect.class }).or_default().push(index);
    }
    let mut singles = Vec::new();
    for class in classes.values() {
        for (rank, place) in spread_out(class.len()).take(TUNING.most_looked_at).enumerate() {
            gates.check_wanted()?;
            let index = class[place];
            let chance = rated[turns[index]].chance;
            let edit = Contender { proposal: proposals.edits[index], prospect: prospects[index], chance };
            singles.extend(versions_of(edit, index, (class.len() > TUNING.sample).then_some(rank), shop));
        }
    }
    singles.sort_by_key(|single| turns[single.index]);
    Ok(singles)
}

fn versions_of(edit: Contender, index: usize, sample_rank: Option<usize>, shop: &mut Workshop) -> Vec<Single> {
    let base = &shop.base.analysis;
    let is_plan = shop.settings.pass(edit.proposal.pass).stage == Stage::Plan;
    let build = |tidying| {
        let mut draft = Draft::new(base, &shop.rules);
        draft.apply(&edit.proposal.edit).then(|| Single {
            edit,
            tidying,
            index,
            is_plan,
            sample_rank,
            loss: Loss::between(base, &draft.finish(tidying)),
        })
    };
    guarded(|| [Tidying::Sparing, Tidying::Thorough].into_iter().filter_map(build).collect()).unwrap_or_else(
        |message| {
            shop.skip_broken(edit.proposal.pass, message);
            Vec::new()
        },
    )
}

fn is_any_admitted<'a>(
    versions: impl Iterator<Item = &'a Single>,
    shop: &mut Workshop,
    gates: &dyn Gatekeeper,
) -> Stepped<bool> {
    for single in versions {
        if single.probe(shop, gates)?.is_some() {
            return Ok(true);
        }
    }
    Ok(false)
}
