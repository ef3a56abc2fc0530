//! Edits that are tested together, and the module that they give.

use std::sync::Arc;

use super::base::Proposal;
use super::loss::Loss;
use super::probe::{Admitted, Probe};
use super::workshop::{Provenance, Rejection, Workshop, guarded};
use crate::edit::{Draft, Risk, Tidying};
use crate::engine::api::PassIndex;
use crate::engine::candidate::Candidate;
use crate::engine::gatekeeper::{Gatekeeper, Stepped};
use crate::error::Error;
use crate::search::{Prospect, TUNING};

/// A proposal that is up for a try.
#[derive(Clone, Copy)]
pub struct Contender {
    pub proposal: Proposal,
    /// With the prior that it had when it was picked.
    pub prospect: Prospect,
    pub chance: f64,
}

/// What more edits have to achieve to join a batch.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Criterion {
    Smaller,
    /// Smaller, and not bound to fail by what has been learnt.
    Promising,
    /// For bold cuts. Mending a damaged module may have to add to it.
    Different,
}

#[derive(Clone)]
pub struct Batch {
    pub edits: Vec<Contender>,
    /// The product of their chances.
    pub product: f64,
    /// What they take from the base, if the criterion looks at that.
    pub loss: Option<Arc<Loss>>,
    criterion: Criterion,
    tidying: Tidying,
    built: Option<Admitted>,
}

/// What came of adding edits to a batch.
pub enum Joining {
    Joined,
    /// Every new edit conflicts with the batch, or does not apply.
    Blocked,
    /// The module does not meet the criterion, or cannot be built.
    Useless,
    Invalid,
    /// The user's rules or a further gate refuse the module.
    Forbidden,
}

/// How often a batch has one kind of edit.
struct KindCount {
    name: &'static str,
    pass: PassIndex,
    count: usize,
}

impl Batch {
    pub fn new(criterion: Criterion, tidying: Tidying) -> Self {
        Self { edits: Vec::new(), product: 1.0, loss: None, criterion, tidying, built: None }
    }

    pub fn is_empty(&self) -> bool {
        self.edits.is_empty()
    }

    /// Adds those edits of `group` that apply, if the result meets the criterion and passes the gates.
    pub fn extend(&mut self, group: &[Contender], shop: &mut Workshop, gates: &dyn Gatekeeper) -> Stepped<Joining> {
        gates.check_wanted()?;
        let pass = group[0].proposal.pass;
        let is_sole_author = group.len() == 1;
        let mut edits = [&self.edits, group].concat();
        let built = guarded(|| {
            let mut draft = Draft::new(&shop.base.analysis, &shop.rules);
            edits.retain(|contender| draft.apply(&contender.proposal.edit));
            (edits.len() > self.edits.len()).then(|| draft.finish(self.tidying))
        });
        let module = match built {
            Ok(Some(module)) => module,
            Ok(None) => return Ok(Joining::Blocked),
            Err(message) => {
                if is_sole_author {
                    shop.skip_broken(pass, message);
                }
                return Ok(Joining::Useless);
            }
        };
        let mut loss = None;
        if self.criterion == Criterion::Promising {
            let taken = Loss::between(&shop.base.analysis, &module);
            if shop.lessons.speak_against(&taken) {
                return Ok(Joining::Useless);
            }
            loss = Some(Arc::new(taken));
        }
        let Some(candidate) = shop.within_rules(&module) else { return Ok(Joining::Forbidden) };
        drop(module);
        if !self.meets_criterion(&candidate, shop) {
            return Ok(Joining::Useless);
        }
        let risk = edits.iter().map(|contender| contender.proposal.edit.kind.risk).max().unwrap_or(Risk::Safe);
        let admitted = match shop.admit(candidate, Provenance { pass, is_sole_author, risk }, gates)? {
            Ok(admitted) => admitted,
            Err(Rejection::Invalid) => return Ok(Joining::Invalid),
            Err(Rejection::Forbidden) => return Ok(Joining::Forbidden),
        };
        self.product *= edits[self.edits.len()..].iter().map(|contender| contender.chance).product::<f64>();
        self.loss = loss;
        self.edits = edits;
        self.built = Some(admitted);
        Ok(Joining::Joined)
    }

    fn meets_criterion(&self, new: &Candidate, shop: &Workshop) -> bool {
        let base = &shop.base.admitted;
        let previous = &self.built.as_ref().unwrap_or(base).candidate;
        let size = base.candidate.bytes.len();
        match self.criterion {
            Criterion::Smaller | Criterion::Promising => new.is_smaller_than(previous),
            Criterion::Different if size < TUNING.large_bytes || !base.is_valid => new.digest != previous.digest,
            Criterion::Different => new.bytes.len() < size / TUNING.worthwhile_part * (TUNING.worthwhile_part - 1),
        }
    }

    /// The batch as a question to the oracle, unless it is empty. It is led by the pass of its commonest edit.
    pub fn probe(&self, chance: f64, shop: &Workshop) -> Option<Probe> {
        let mut kinds: Vec<KindCount> = Vec::new();
        for contender in &self.edits {
            match kinds.iter_mut().find(|kind| kind.name == contender.prospect.kind) {
                Some(kind) => kind.count += 1,
                None => {
                    kinds.push(KindCount { name: contender.prospect.kind, pass: contender.proposal.pass, count: 1 })
                }
            }
        }
        let leader = kinds.iter().rev().max_by_key(|kind| kind.count)?.pass;
        let describe = |KindCount { name, count, .. }: &KindCount| match count {
            1 => (*name).to_owned(),
            _ => format!("{name} x{count}"),
        };
        let description = kinds.iter().map(describe).collect::<Vec<_>>().join(", ");
        Some(shop.probe(self.built.clone()?, chance, leader, description))
    }
}

/// Learns from the verdict on a probe that was made of `edits`, and goes on from its module if it was interesting.
pub fn learn(edits: &[Contender], probe: &Probe, is_interesting: bool, shop: &mut Workshop) -> Result<(), Error> {
    let prospects: Vec<Prospect> = edits.iter().map(|contender| contender.prospect).collect();
    shop.lessons.batches.record(&prospects, is_interesting);
    if is_interesting {
        prospects.iter().for_each(|prospect| shop.lessons.refusals.note_success(prospect));
        return shop.adopt(probe.admitted.clone());
    }
    if let [only] = edits {
        shop.lessons.needed.extend(only.proposal.removes);
    }
    Ok(())
}
