//! What all phases share: the module, what has been learnt of it, and the way from an edited module to a probe.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::base::{Base, Proposal, Proposals, Proposers};
use super::loss::Loss;
use super::probe::{Admitted, Note, Probe, Rejection};
use super::removals::RemovalTry;
use crate::analysis::Analysis;
use crate::cancel::Cancel;
use crate::edit::{Edit, Risk, Rules};
use crate::engine::api::{PassIndex, Settings, Validation};
use crate::engine::candidate::Candidate;
use crate::engine::oracle::{Admission, Halt};
use crate::engine::step_gates::{Expectation, StepGates, Stepped};
use crate::error::Error;
use crate::module::{Module, Serial, SerialIssuer};
use crate::passes::{Stage, as_assembled};
use crate::search::{BatchHistory, EditPrior, Refusals, TUNING};

#[derive(Clone)]
pub struct SearchState {
    pub settings: Arc<Settings>,
    pub rules: Arc<Rules>,
    pub base: Arc<Base>,
    /// The smallest module that was interesting. The base lags behind it while a binary reduction goes on.
    pub best: Admitted,
    pub learned: Learned,
    /// What the binary reductions of all rounds have found to be needed.
    pub found_earlier: Arc<FxHashSet<Serial>>,
    pub notes: Vec<Note>,
    /// What the latest sweep of the base has tried to remove.
    pub removal_tries: Vec<RemovalTry>,
    /// How many renumbered batches may fail in a row before ids are left alone until the end of the polish.
    pub renumbering_credit: u32,
    /// Large candidates of safe edits go to the oracle without a validation.
    pub presumes_validity: bool,
    pub serials: SerialIssuer,
    skipped: FxHashSet<PassIndex>,
}

/// What a round has learnt about the failure.
#[derive(Clone, Default)]
pub struct Learned {
    /// Known to the first round only, since ids change.
    pub failure_output: Arc<str>,
    pub batches: BatchHistory,
    pub refusals: Refusals,
    /// The instructions that the failure seems to need, for whatever reason.
    pub needed: FxHashSet<Serial>,
    /// Those of them that the binary reduction found.
    pub found: Vec<Serial>,
    pub has_tried_bulk: bool,
    /// What the edits took that failed alone in the polish.
    pub failed_losses: Vec<Arc<Loss>>,
}

impl Learned {
    pub fn destroys_a_find(&self, loss: &Loss) -> bool {
        self.found.iter().any(|instruction| loss.destroys(*instruction))
    }

    /// Whether the failure will hardly survive this loss.
    pub fn rules_out(&self, loss: &Loss) -> bool {
        self.destroys_a_find(loss) || self.failed_losses.iter().any(|fatal| loss.covers(fatal))
    }
}

/// Where a candidate comes from.
pub struct Authorship {
    pub pass: PassIndex,
    /// No other pass can be at fault if the candidate is invalid.
    pub is_sole_author: bool,
    pub risk: Risk,
    pub expected: Expectation,
}

impl Authorship {
    /// Of a candidate that one pass has made with safe edits.
    pub fn safe(pass: PassIndex) -> Self {
        Self { pass, is_sole_author: true, risk: Risk::Safe, expected: Expectation::ADMISSION }
    }
}

/// The result of `work`, or the message of its panic.
pub fn guarded<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    catch_unwind(AssertUnwindSafe(work)).map_err(|payload| {
        let text = payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref::<&str>().copied());
        text.unwrap_or("no message").to_owned()
    })
}

impl SearchState {
    pub fn new(input: &[u8], settings: &Settings, cancel: &Cancel) -> Result<Self, Error> {
        let module = Module::parse(input)?;
        let admitted = Admitted {
            candidate: Arc::new(Candidate::new(&module, settings.anonymize)),
            is_valid: settings.validation == Validation::Gate { input_is_valid: true },
            is_unvalidated: false,
        };
        let analysis = Analysis::new(module);
        let is_skipped = |index: &PassIndex| {
            let pass = settings.pass(*index);
            let is_unwanted = pass.stage == Stage::Anonymize && !settings.anonymize;
            is_unwanted || settings.skipped_passes.iter().any(|name| name == pass.name)
        };
        Ok(Self {
            settings: Arc::new(settings.clone()),
            rules: Arc::new(
                Rules::new(&analysis, settings.restrictions())?.evaluated_on(settings.guard_data.clone(), cancel),
            ),
            presumes_validity: settings.may_test_unvalidated && !settings.fail_on_validation_error,
            serials: SerialIssuer::new(&analysis.module),
            best: admitted.clone(),
            base: Arc::new(Base::new(admitted, analysis)),
            learned: Learned { failure_output: settings.failure_output.as_str().into(), ..Learned::default() },
            found_earlier: Arc::default(),
            notes: Vec::new(),
            removal_tries: Vec::new(),
            renumbering_credit: TUNING.renumbering_credit,
            skipped: settings.pass_indexes().filter(is_skipped).collect(),
        })
    }

    /// Makes `admitted` the module that edits are made to.
    pub fn adopt(&mut self, admitted: Admitted) -> Result<(), Error> {
        if !Arc::ptr_eq(&admitted.candidate, &self.base.admitted.candidate) {
            self.removal_tries.clear();
            self.base = self.base.followed_by(admitted, &mut self.serials)?;
        }
        Ok(())
    }

    pub fn is_skipped(&self, pass: PassIndex) -> bool {
        self.skipped.contains(&pass)
    }

    /// Switches off a pass that has panicked.
    pub fn skip_broken(&mut self, pass: PassIndex, message: String) {
        if self.skipped.insert(pass) {
            self.notes.push(Note::Panicked { pass, message });
        }
    }

    /// The edits that may be made to the base.
    pub fn proposals(&mut self, proposers: Proposers) -> Arc<Proposals> {
        let proposals = self.base.proposals(proposers, || self.collect_proposals(proposers));
        for note in &proposals.panics {
            if let Note::Panicked { pass, message } = note {
                self.skip_broken(*pass, message.clone());
            }
        }
        proposals
    }

    fn collect_proposals(&self, proposers: Proposers) -> Proposals {
        let mut proposals = Proposals::default();
        let mut keys = FxHashSet::default();
        for index in self.settings.pass_indexes() {
            let pass = self.settings.pass(index);
            let is_early = matches!(pass.stage, Stage::Anonymize | Stage::Bold);
            if self.is_skipped(index) || (proposers == Proposers::Early && !is_early) {
                continue;
            }
            let edits = guarded(|| (pass.propose)(&self.base.analysis)).unwrap_or_else(|message| {
                proposals.panics.push(Note::Panicked { pass: index, message });
                Vec::new()
            });
            for edit in edits.into_iter().filter(|edit| self.may_try(edit)) {
                let proposal = self.base.proposal(index, edit);
                if keys.insert(proposal.prior.key) {
                    proposals.edits.push(proposal);
                }
            }
        }
        proposals
    }

    fn may_try(&self, edit: &Edit) -> bool {
        let can_be_judged = match self.settings.validation {
            Validation::Gate { .. } => edit.kind.risk < Risk::Guess || self.base.admitted.is_valid,
            Validation::Missing => edit.kind.risk <= Risk::Blind,
            Validation::Waived => true,
        };
        let site = edit.site_instruction(&self.base.analysis);
        let is_switched_off = TUNING.without.split(',').any(|name| name == edit.kind.name);
        can_be_judged && !is_switched_off && !site.is_some_and(|site| self.rules.is_frozen(site))
    }

    /// The proposals as the search sees them, with priors that allow for what is known of their sites.
    pub fn priors(&self, proposals: &Proposals) -> Vec<EditPrior> {
        let weigh = |proposal: &Proposal| {
            let mut prior = proposal.prior;
            if proposal.removes.is_some_and(|serial| self.learned.needed.contains(&serial)) {
                prior.chance *= TUNING.against_the_evidence;
            }
            prior
        };
        let mut priors: Vec<EditPrior> = proposals.edits.iter().map(weigh).collect();
        BatchHistory::allow_for_long_lists(&mut priors);
        priors
    }

    /// The first gate: the user's rules.
    pub fn within_rules(&self, module: &Module) -> Option<Candidate> {
        // Both analyse the module, and one that makes them panic is not to be trusted.
        let judge = || {
            self.rules.check(&self.base.analysis, module).ok()?;
            Some(Candidate::new(module, self.settings.anonymize))
        };
        guarded(judge).ok().flatten()
    }

    /// The other gates: the validator, and then the further ones. Gives the candidate if the script may see it.
    pub fn admit(
        &mut self,
        candidate: Candidate,
        authorship: Authorship,
        gates: &dyn StepGates,
    ) -> Stepped<Result<Admitted, Rejection>> {
        let (candidate, Authorship { pass, is_sole_author, risk, expected }) = (Arc::new(candidate), authorship);
        let was_expected = risk == Risk::Safe && self.base.admitted.is_valid;
        let is_unvalidated =
            was_expected && self.presumes_validity && candidate.bytes.len() >= TUNING.unvalidated_bytes;
        let mut is_valid = is_unvalidated;
        if self.settings.has_validator() && !is_unvalidated {
            let admission = gates.validate(&candidate, expected)?;
            is_valid = admission == Admission::Valid;
            let is_accepted = is_valid || (admission == Admission::SameError && risk < Risk::Guess);
            self.notes.push(Note::Validated { pass, is_accepted, was_expected });
            if let Admission::Refused(message) = admission
                && was_expected
                && is_sole_author
                && self.settings.fail_on_validation_error
            {
                return Err(Halt::Failed(Error::InvalidCandidate { pass: self.settings.pass(pass).name, message }));
            }
            if !is_accepted {
                return Ok(Err(Rejection::Invalid));
            }
        }
        if !gates.passes_further_gates(&candidate)? {
            return Ok(Err(Rejection::Forbidden));
        }
        Ok(Ok(Admitted { candidate, is_valid, is_unvalidated }))
    }

    /// The first pass of a stage, unless it is skipped.
    pub fn pass_of(&self, stage: Stage) -> Option<PassIndex> {
        let pass = self.settings.pass_indexes().find(|index| self.settings.pass(*index).stage == stage)?;
        if self.is_skipped(pass) { None } else { Some(pass) }
    }

    /// The same module with the ids that `change` gives it, if ids may be changed and the gates admit the result.
    pub fn with_other_ids(
        &mut self,
        admitted: &Admitted,
        change: impl FnOnce(Module) -> Option<Module>,
        gates: &dyn StepGates,
    ) -> Stepped<Option<Admitted>> {
        let Some(pass) = self.pass_of(Stage::Last) else { return Ok(None) };
        let module = admitted.candidate.read(&mut self.serials).map_err(Halt::Failed)?;
        let Some(candidate) = change(module).and_then(|changed| self.within_rules(&changed)) else { return Ok(None) };
        Ok(self.admit(candidate, Authorship::safe(pass), gates)?.ok())
    }

    /// The module with its ids in order, if the base has them so and the rules allow it.
    pub fn renumbered_like_base(&self, module: &Module) -> Option<Candidate> {
        let base = &self.base.admitted.candidate;
        if self.pass_of(Stage::Last).is_none() || base.bytes.len() >= TUNING.large_bytes || !self.base.is_renumbered() {
            return None;
        }
        self.within_rules(&as_assembled(module)?).filter(|renumbered| renumbered.is_smaller_than(base))
    }

    /// The same probe with its ids in order and the assembler's header, if that may be asked and is smaller than the base.
    pub fn renumbered(&mut self, probe: &Probe, gates: &dyn StepGates) -> Stepped<Option<Probe>> {
        let Some(pass) = probe.pass else { return Ok(None) };
        if probe.candidate().bytes.len() >= TUNING.large_bytes {
            return Ok(None);
        }
        Ok(match self.with_other_ids(&probe.admitted, |module| as_assembled(&module), gates)? {
            Some(admitted) if admitted.is_smaller_than(&self.base.admitted) => {
                Some(self.probe(admitted, probe.chance, pass, probe.description.clone()))
            }
            Some(_) | None => None,
        })
    }

    pub fn probe(&self, admitted: Admitted, chance: f64, pass: PassIndex, description: String) -> Probe {
        Probe { improves: admitted.is_smaller_than(&self.best), admitted, chance, pass: Some(pass), description }
    }
}
