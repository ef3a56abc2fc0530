//! The phase that makes one move at many like sites at once.
//!
//! A failure that needs hundreds of instructions mostly needs one shape over and over, such as a deep nest or a long
//! chain. What works at one of its sites then works at nearly all, so a few runs do what would take one for each site.

use std::cmp::Reverse;
use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::base::{Proposal, Proposers};
use super::batch::{Batch, Contender, Criterion};
use super::probe::Probe;
use super::workshop::Workshop;
use crate::analysis::Analysis;
use crate::edit::Tidying;
use crate::engine::gatekeeper::{Gatekeeper, Stepped};
use crate::error::Error;
use crate::passes::Stage;
use crate::passes::cut::pattern_of;
use crate::search::{TUNING, share_of_crowd};

#[derive(Clone, Default)]
pub struct Crowding {
    /// For each crowd, how many shares of it have failed since the last that worked.
    misses: FxHashMap<u64, usize>,
    /// The crowd of the present probe.
    asked: u64,
}

/// The edits of one move at like sites, in the order of the module.
struct Crowd {
    likeness: u64,
    members: Vec<Proposal>,
}

impl Crowding {
    pub fn next_probe(&mut self, shop: &mut Workshop, gates: &dyn Gatekeeper) -> Stepped<Option<Probe>> {
        for crowd in crowds(shop) {
            let misses = self.misses.entry(crowd.likeness).or_default();
            while let Some(share) = share_of_crowd(crowd.members.len(), *misses) {
                let contender = |proposal: &Proposal| Contender {
                    proposal: *proposal,
                    prospect: proposal.prospect,
                    chance: proposal.prospect.prior,
                };
                let edits: Vec<Contender> = crowd.members[share].iter().map(contender).collect();
                let mut batch = Batch::new(Criterion::Smaller, Tidying::Thorough);
                batch.extend(&edits, shop, gates)?;
                // They stand or fall together, so the chance of one is that of all.
                if let Some(probe) = batch.probe(edits[0].chance / (*misses + 1) as f64, shop) {
                    self.asked = crowd.likeness;
                    return Ok(Some(probe));
                }
                *misses += 1;
            }
        }
        Ok(None)
    }

    pub fn record(&mut self, probe: &Probe, is_interesting: bool, shop: &mut Workshop) -> Result<(), Error> {
        let misses = self.misses.entry(self.asked).or_default();
        if is_interesting {
            *misses = 0;
            return shop.adopt(probe.admitted.clone());
        }
        *misses += 1;
        Ok(())
    }
}

/// The crowds among the likely edits of the base. Those that promise the most successes come first.
fn crowds(shop: &mut Workshop) -> Vec<Crowd> {
    let mut by_likeness: FxHashMap<u64, Vec<Proposal>> = FxHashMap::default();
    for proposal in &shop.proposals(Proposers::All).edits {
        let is_due = shop.settings.pass(proposal.pass).stage == Stage::Polish && !shop.is_skipped(proposal.pass);
        if is_due && proposal.prospect.prior >= TUNING.fair_chance {
            by_likeness.entry(likeness(&shop.base.analysis, proposal)).or_default().push(*proposal);
        }
    }
    let mut crowds: Vec<Crowd> =
        by_likeness.into_iter().map(|(likeness, members)| Crowd { likeness, members }).collect();
    crowds.retain(|crowd| crowd.members.len() >= TUNING.smallest_crowd);
    let promise = |crowd: &Crowd| crowd.members.len() as f64 * crowd.members[0].prospect.prior;
    // Positive floats order as their bits do.
    crowds.sort_by_key(|crowd| (Reverse(promise(crowd).to_bits()), crowd.likeness));
    crowds
}

/// A number that is the same for edits of one move, where their instructions are made alike and alike in use.
fn likeness(module: &Analysis, proposal: &Proposal) -> u64 {
    let site = proposal.edit.site;
    let shape = |at| {
        let instruction = module.get(at)?;
        Some((pattern_of(module, instruction), instruction.id.is_some_and(|id| module.is_used(id))))
    };
    FxBuildHasher.hash_one((proposal.prospect.kind, shape(site.at), shape(site.other), site.choice))
}
