//! The phase that tries every edit alone, whatever it did before. It ends at the first success.

use rustc_hash::FxHashSet;

use super::base::Proposers;
use super::batch::{Batch, Demand, Pick, learn};
use super::probe::Probe;
use super::workbench::Workbench;
use crate::edit::Tidying;
use crate::engine::gatekeeper::{Gatekeeper, Stepped};
use crate::error::Error;

#[derive(Clone, Default)]
pub struct Sweeping {
    /// The keys of the edits that have had their turn.
    spent: FxHashSet<u64>,
    /// The edit of the present probe.
    tried: Vec<Pick>,
}

impl Sweeping {
    pub fn next_probe(&mut self, bench: &mut Workbench, gates: &dyn Gatekeeper) -> Stepped<Option<Probe>> {
        let proposals = bench.proposals(Proposers::All);
        let prospects = bench.prospects(&proposals);
        for single in bench.lessons.batches.singles(&prospects, |index| !self.spent.contains(&prospects[index].key)) {
            let pick = Pick {
                proposal: proposals.edits[single.index],
                prospect: prospects[single.index],
                chance: single.chance,
            };
            self.spent.insert(pick.prospect.key);
            // If the sparing version fails, so would the thorough one; if it works, the polish tidies up.
            for tidying in [Tidying::Sparing, Tidying::Thorough] {
                if bench.is_skipped(pick.proposal.pass) {
                    break;
                }
                let mut batch = Batch::new(Demand::Smaller, tidying);
                batch.extend(&[pick], bench, gates)?;
                if let Some(probe) = batch.probe(pick.chance, bench) {
                    self.tried = batch.picks;
                    return Ok(Some(probe));
                }
            }
        }
        Ok(None)
    }

    pub fn record(&mut self, probe: &Probe, is_interesting: bool, bench: &mut Workbench) -> Result<(), Error> {
        learn(&std::mem::take(&mut self.tried), probe, is_interesting, bench)
    }
}
