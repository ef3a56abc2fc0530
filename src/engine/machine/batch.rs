//! Edits that are tested together, and the module that they give.

use super::base::Proposal;
use super::probe::{Admitted, Probe};
use super::workbench::{Provenance, Workbench, guarded};
use crate::edit::{Draft, Risk, Tidying};
use crate::engine::api::PassIndex;
use crate::engine::candidate::Candidate;
use crate::engine::gatekeeper::{Gatekeeper, Stepped};
use crate::error::Error;
use crate::search::{Prospect, TUNING};

/// A proposal that is up for a try.
#[derive(Clone, Copy)]
pub struct Pick {
    pub proposal: Proposal,
    /// With the prior that it had when it was picked.
    pub prospect: Prospect,
    pub chance: f64,
}

/// What more edits have to achieve to join a batch.
#[derive(Clone, Copy)]
pub enum Demand {
    Smaller,
    /// For bold cuts. Mending a damaged module may have to add to it.
    Different,
}

#[derive(Clone)]
pub struct Batch {
    pub picks: Vec<Pick>,
    /// The product of their chances.
    pub product: f64,
    demand: Demand,
    tidying: Tidying,
    built: Option<Admitted>,
}

/// What came of adding edits to a batch.
pub enum Joining {
    Joined,
    /// Every new edit conflicts with the batch, or does not apply.
    Blocked,
    Refused,
}

/// How often a batch has one kind of edit.
struct KindCount {
    name: &'static str,
    pass: PassIndex,
    count: usize,
}

impl Batch {
    pub fn new(demand: Demand, tidying: Tidying) -> Self {
        Self { picks: Vec::new(), product: 1.0, demand, tidying, built: None }
    }

    pub fn is_empty(&self) -> bool {
        self.picks.is_empty()
    }

    /// Adds those edits of `group` that apply, if the result meets the demand and passes the gates.
    pub fn extend(&mut self, group: &[Pick], bench: &mut Workbench, gates: &dyn Gatekeeper) -> Stepped<Joining> {
        gates.check_wanted()?;
        let pass = group[0].proposal.pass;
        let is_sole_author = group.len() == 1;
        let mut picks = [&self.picks, group].concat();
        let built = guarded(|| {
            let mut draft = Draft::new(&bench.base.analysis, &bench.rules);
            picks.retain(|pick| draft.apply(&pick.proposal.edit));
            if picks.len() > self.picks.len() { bench.within_rules(&draft.finish(self.tidying)) } else { None }
        });
        let candidate = match built {
            Ok(Some(candidate)) if self.meets_demand(&candidate, bench) => candidate,
            Ok(None) if picks.len() <= self.picks.len() => return Ok(Joining::Blocked),
            Ok(_) => return Ok(Joining::Refused),
            Err(message) => {
                if is_sole_author {
                    bench.skip_broken(pass, message);
                }
                return Ok(Joining::Refused);
            }
        };
        let risk = picks.iter().map(|pick| pick.proposal.edit.kind.risk).max().unwrap_or(Risk::Safe);
        let Some(admitted) = bench.admit(candidate, Provenance { pass, is_sole_author, risk }, gates)? else {
            return Ok(Joining::Refused);
        };
        self.product *= picks[self.picks.len()..].iter().map(|pick| pick.chance).product::<f64>();
        self.picks = picks;
        self.built = Some(admitted);
        Ok(Joining::Joined)
    }

    fn meets_demand(&self, new: &Candidate, bench: &Workbench) -> bool {
        let base = &bench.base.admitted;
        let previous = &self.built.as_ref().unwrap_or(base).candidate;
        let size = base.candidate.bytes.len();
        match self.demand {
            Demand::Smaller => new.is_smaller_than(previous),
            Demand::Different if size < TUNING.large_bytes || !base.is_valid => new.digest != previous.digest,
            Demand::Different => new.bytes.len() < size / TUNING.worthwhile_part * (TUNING.worthwhile_part - 1),
        }
    }

    /// The batch as a question to the oracle, unless it is empty. It is led by the pass of its commonest edit.
    pub fn probe(&self, chance: f64, bench: &Workbench) -> Option<Probe> {
        let mut kinds: Vec<KindCount> = Vec::new();
        for pick in &self.picks {
            match kinds.iter_mut().find(|kind| kind.name == pick.prospect.kind) {
                Some(kind) => kind.count += 1,
                None => kinds.push(KindCount { name: pick.prospect.kind, pass: pick.proposal.pass, count: 1 }),
            }
        }
        let leader = kinds.iter().rev().max_by_key(|kind| kind.count)?.pass;
        let describe = |KindCount { name, count, .. }: &KindCount| match count {
            1 => (*name).to_owned(),
            _ => format!("{name} x{count}"),
        };
        let description = kinds.iter().map(describe).collect::<Vec<_>>().join(", ");
        Some(bench.probe(self.built.clone()?, chance, leader, description))
    }
}

/// Learns from the verdict on a probe that was made of `picks`, and goes on from its module if it was interesting.
pub fn learn(picks: &[Pick], probe: &Probe, is_interesting: bool, bench: &mut Workbench) -> Result<(), Error> {
    let prospects: Vec<Prospect> = picks.iter().map(|pick| pick.prospect).collect();
    bench.lessons.batches.record(&prospects, is_interesting);
    if is_interesting {
        return bench.adopt(probe.admitted.clone());
    }
    if let [only] = picks {
        bench.lessons.needed.extend(only.proposal.removes);
    }
    Ok(())
}
