//! The phase that makes one move at many like sites at once.
//!
//! A failure that needs hundreds of instructions mostly needs one shape over and over, such as a deep nest or a long
//! chain. What works at one of its sites then works at nearly all, so a few runs do what would take one for each site.

use std::cmp::Reverse;
use std::hash::BuildHasher;
use std::ops::Range;

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::base::{Proposal, Proposers};
use super::batch::{Batch, Criterion, RatedEdit};
use super::probe::Probe;
use super::state::SearchState;
use crate::analysis::Analysis;
use crate::edit::Tidying;
use crate::engine::step_gates::{StepGates, Stepped};
use crate::error::Error;
use crate::passes::Stage;
use crate::passes::cut::pattern_of;
use crate::search::TUNING;

#[derive(Clone, Default)]
pub struct BulkEdits {
    /// For each group, how many shares of it have failed since the last that worked.
    misses: FxHashMap<u64, usize>,
    /// The group of the present probe.
    asked: u64,
}

/// The edits of one move at like sites, in the order of the module.
struct LikeEdits {
    likeness: u64,
    members: Vec<Proposal>,
}

impl BulkEdits {
    pub fn next_probe(&mut self, state: &mut SearchState, gates: &dyn StepGates) -> Stepped<Option<Probe>> {
        for group in groups(state) {
            let misses = self.misses.entry(group.likeness).or_default();
            while let Some(share) = share_of_group(group.members.len(), *misses) {
                let rated = |proposal: &Proposal| RatedEdit {
                    proposal: *proposal,
                    prior: proposal.prior,
                    chance: proposal.prior.chance,
                };
                let edits: Vec<RatedEdit> = group.members[share].iter().map(rated).collect();
                let mut batch = Batch::new(Criterion::Smaller, Tidying::Thorough);
                _ = batch.extend(&edits, state, gates)?;
                // They stand or fall together, so the chance of one is that of all.
                if let Some(probe) = batch.probe(edits[0].chance / (*misses + 1) as f64, state) {
                    self.asked = group.likeness;
                    return Ok(Some(probe));
                }
                *misses += 1;
            }
        }
        Ok(None)
    }

    pub fn record(&mut self, probe: &Probe, is_interesting: bool, state: &mut SearchState) -> Result<(), Error> {
        let misses = self.misses.entry(self.asked).or_default();
        if is_interesting {
            *misses = 0;
            return state.adopt(probe.admitted.clone());
        }
        *misses += 1;
        Ok(())
    }
}

/// The groups among the likely edits of the base. Those that promise the most successes come first.
fn groups(state: &mut SearchState) -> Vec<LikeEdits> {
    let mut by_likeness: FxHashMap<u64, Vec<Proposal>> = FxHashMap::default();
    for proposal in &state.proposals(Proposers::All).edits {
        let is_due = state.settings.pass(proposal.pass).stage == Stage::Polish && !state.is_skipped(proposal.pass);
        if is_due && proposal.prior.chance >= TUNING.fair_chance {
            by_likeness.entry(likeness(&state.base.analysis, proposal)).or_default().push(*proposal);
        }
    }
    let mut groups: Vec<LikeEdits> =
        by_likeness.into_iter().map(|(likeness, members)| LikeEdits { likeness, members }).collect();
    groups.retain(|group| group.members.len() >= TUNING.smallest_group);
    let promise = |group: &LikeEdits| group.members.len() as f64 * group.members[0].prior.chance;
    // Positive floats order as their bits do.
    groups.sort_by_key(|group| (Reverse(promise(group).to_bits()), group.likeness));
    groups
}

/// A number that is the same for edits of one move, where their instructions are made alike and alike in use.
fn likeness(module: &Analysis, proposal: &Proposal) -> u64 {
    let site = proposal.edit.site;
    let shape = |at| {
        let instruction = module.get(at)?;
        Some((pattern_of(module, instruction), instruction.id.is_some_and(|id| module.is_used(id))))
    };
    FxBuildHasher.hash_one((proposal.prior.kind, shape(site.at), shape(site.other), site.choice))
}

/// The share of `count` members to try after `misses` shares have failed, or none if the group is to be given up.
///
/// The ends are left out, since the first and last links of a chain differ from the rest. If the others fail together,
/// a single one may be to blame, so each half of them gets a try. If both halves fail, most members would.
fn share_of_group(count: usize, misses: usize) -> Option<Range<usize>> {
    let end = count.div_ceil(8);
    let share = match misses {
        0 => end..count - end,
        1 => end..count / 2,
        2 => count / 2..count - end,
        _ => return None,
    };
    (!share.is_empty()).then_some(share)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_middle_is_tried_and_then_each_half_of_it() {
        let shares: Vec<_> = (0..5).map_while(|misses| share_of_group(80, misses)).collect();
        assert_eq!(shares, [10..70, 10..40, 40..70]);
    }

    #[test]
    fn a_group_that_is_all_ends_has_no_share() {
        assert!((0..=2).all(|count| share_of_group(count, 0).is_none()));
    }
}
