//! Edits that are tested together, and the module that they give.

use std::sync::Arc;

use super::base::Proposal;
use super::loss::Loss;
use super::probe::{Admitted, Note, Probe, Rejection};
use super::state::{Authorship, SearchState, guarded};
use crate::edit::{Draft, Risk, Tidying};
use crate::engine::api::PassIndex;
use crate::engine::candidate::Candidate;
use crate::engine::step_gates::{Expectation, StepGates, Stepped};
use crate::error::Error;
use crate::module::Module;
use crate::search::{EditPrior, TUNING};

/// A proposal that is up for a try.
#[derive(Clone, Copy)]
pub struct RatedEdit {
    pub proposal: Proposal,
    /// With the prior that it had when it was picked.
    pub prior: EditPrior,
    pub chance: f64,
}

/// What more edits have to achieve to join a batch.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Criterion {
    Smaller,
    /// Smaller, for the one edit of a sweep. If the base is renumbered, so is the candidate.
    Alone,
    /// Smaller, and not bound to fail by what has been learnt.
    Promising,
    /// For bold cuts. Mending a damaged module may have to add to it.
    Different,
}

#[derive(Clone)]
pub struct Batch {
    pub edits: Vec<RatedEdit>,
    /// The product of their chances.
    pub product: f64,
    /// What they take from the base, if the criterion looks at that.
    pub loss: Option<Arc<Loss>>,
    criterion: Criterion,
    tidying: Tidying,
    built: Option<Admitted>,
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
    pub fn extend(
        &mut self,
        group: &[RatedEdit],
        state: &mut SearchState,
        gates: &dyn StepGates,
    ) -> Stepped<Result<(), Rejection>> {
        gates.check_wanted()?;
        let pass = group[0].proposal.pass;
        let is_sole_author = group.len() == 1;
        let mut edits = [&self.edits, group].concat();
        let built = guarded(|| {
            let mut draft = Draft::new(&state.base.analysis, &state.rules);
            edits.retain(|rated| draft.apply(&rated.proposal.edit));
            (edits.len() > self.edits.len()).then(|| draft.finish(self.tidying))
        });
        let module = match built {
            Ok(Some(module)) => module,
            Ok(None) => return Ok(Err(Rejection::Blocked)),
            Err(message) => {
                if is_sole_author {
                    state.skip_broken(pass, message);
                }
                return Ok(Err(Rejection::Useless));
            }
        };
        let mut loss = None;
        if self.criterion == Criterion::Promising {
            let taken = Loss::between(&state.base.analysis, &module);
            if state.learned.rules_out(&taken) {
                return Ok(Err(Rejection::Useless));
            }
            loss = Some(Arc::new(taken));
        }
        if self.criterion == Criterion::Different && !is_worth_a_run(&module, &state.base.admitted) {
            return Ok(Err(Rejection::Slight));
        }
        let Some(mut candidate) = state.within_rules(&module) else { return Ok(Err(Rejection::Forbidden)) };
        if !self.meets_criterion(&candidate, state) {
            return Ok(Err(Rejection::Useless));
        }
        let risk = edits.iter().map(|rated| rated.proposal.edit.kind.risk).max().unwrap_or(Risk::Safe);
        if risk > Risk::Safe && TUNING.sees_plain_errors && state.base.is_plainly_broken_in(&module) {
            state.notes.push(Note::Validated { pass, is_accepted: false, was_expected: false });
            return Ok(Err(Rejection::Invalid));
        }
        let risky = edits[self.edits.len()..].iter().filter(|rated| rated.proposal.edit.kind.risk > Risk::Safe);
        let mut expected = Expectation::AsBefore(risky.map(|rated| rated.prior).collect());
        if self.criterion == Criterion::Alone {
            expected = Expectation::Refusal;
            candidate = state.renumbered_like_base(&module).unwrap_or(candidate);
        }
        drop(module);
        let admitted = match state.admit(candidate, Authorship { pass, is_sole_author, risk, expected }, gates)? {
            Ok(admitted) => admitted,
            Err(rejection) => return Ok(Err(rejection)),
        };
        self.product *= edits[self.edits.len()..].iter().map(|rated| rated.chance).product::<f64>();
        self.loss = loss;
        self.edits = edits;
        self.built = Some(admitted);
        Ok(Ok(()))
    }

    fn meets_criterion(&self, new: &Candidate, state: &SearchState) -> bool {
        let previous = &self.built.as_ref().unwrap_or(&state.base.admitted).candidate;
        match self.criterion {
            Criterion::Smaller | Criterion::Alone | Criterion::Promising => new.is_smaller_than(previous),
            Criterion::Different => new.digest != previous.digest,
        }
    }

    /// The batch as a question to the oracle, unless it is empty. It is led by the pass of its commonest edit.
    pub fn probe(&self, chance: f64, state: &SearchState) -> Option<Probe> {
        let mut kinds: Vec<KindCount> = Vec::new();
        for rated in &self.edits {
            match kinds.iter_mut().find(|kind| kind.name == rated.prior.kind) {
                Some(kind) => kind.count += 1,
                None => kinds.push(KindCount { name: rated.prior.kind, pass: rated.proposal.pass, count: 1 }),
            }
        }
        let leader = kinds.iter().rev().max_by_key(|kind| kind.count)?.pass;
        let describe = |KindCount { name, count, .. }: &KindCount| match count {
            1 => (*name).to_owned(),
            _ => format!("{name} x{count}"),
        };
        let description = kinds.iter().map(describe).collect::<Vec<_>>().join(", ");
        Some(state.probe(self.built.clone()?, chance, leader, description))
    }
}

/// Tools are slow on a large module, so a bold cut of one has to save a fair part. Mending an invalid one always pays.
fn is_worth_a_run(cut: &Module, base: &Admitted) -> bool {
    let size = base.candidate.bytes.len();
    size < TUNING.large_bytes || !base.is_valid || cut.byte_count() < size - size / TUNING.worthwhile_part
}

/// Learns from the verdict on a probe that was made of `edits`, and goes on from its module if it was interesting.
pub fn learn(edits: &[RatedEdit], probe: &Probe, is_interesting: bool, state: &mut SearchState) -> Result<(), Error> {
    let priors: Vec<EditPrior> = edits.iter().map(|rated| rated.prior).collect();
    state.learned.batches.record(&priors, is_interesting);
    if is_interesting {
        priors.iter().for_each(|prior| state.learned.refusals.note_success(prior));
        return state.adopt(probe.admitted.clone());
    }
    if let [only] = edits {
        state.learned.needed.extend(only.proposal.removes);
    }
    Ok(())
}
