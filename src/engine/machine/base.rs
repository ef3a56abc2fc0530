//! The module that edits are made to, and the edits that the passes propose for it.

use std::hash::BuildHasher;
use std::sync::{Arc, Mutex, OnceLock};

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::loss::Loss;
use super::probe::{Admitted, Note};
use crate::analysis::Analysis;
use crate::edit::{Draft, Edit, Rules, Tidying, has_plain_error};
use crate::engine::api::PassIndex;
use crate::error::Error;
use crate::module::{Module, Serial, SerialIssuer};
use crate::passes::as_assembled;
use crate::passes::cut::operation_of;
use crate::search::{EditPrior, corrected};
use crate::threads::lock;

pub struct Base {
    pub admitted: Admitted,
    pub analysis: Analysis,
    early_proposals: OnceLock<Arc<Proposals>>,
    all_proposals: OnceLock<Arc<Proposals>>,
    is_renumbered: OnceLock<bool>,
    has_plain_error: OnceLock<bool>,
    losses: Mutex<FxHashMap<EditVersion, Option<Arc<Loss>>>>,
    successor: Mutex<Option<Successor>>,
}

/// The base that was last made to follow this one, with the serials as they were before and after.
struct Successor {
    base: Arc<Base>,
    serials_before: SerialIssuer,
    serials_after: SerialIssuer,
}

/// The key of an edit, and how its module is tidied.
type EditVersion = (u64, Tidying);

/// Which passes are asked for their edits.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Proposers {
    /// Those that come before the binary reduction, when the module may still be huge.
    Early,
    All,
}

#[derive(Default)]
pub struct Proposals {
    pub edits: Vec<Proposal>,
    /// A note for each pass that panicked instead of proposing.
    pub panics: Vec<Note>,
}

#[derive(Clone, Copy)]
pub struct Proposal {
    pub pass: PassIndex,
    pub edit: Edit,
    pub prior: EditPrior,
    /// The serial of the instruction that the edit removes.
    pub removes: Option<Serial>,
}

impl Base {
    pub fn new(admitted: Admitted, analysis: Analysis) -> Self {
        Self {
            admitted,
            analysis,
            early_proposals: OnceLock::new(),
            all_proposals: OnceLock::new(),
            is_renumbered: OnceLock::new(),
            has_plain_error: OnceLock::new(),
            losses: Mutex::default(),
            successor: Mutex::default(),
        }
    }

    /// The base for a module that follows this one. A step is computed again after each wrong guess about the validator,
    /// and then gets the same base, with all the proposals and losses that it has worked out.
    pub fn followed_by(&self, admitted: Admitted, serials: &mut SerialIssuer) -> Result<Arc<Self>, Error> {
        if let Some(known) = &*lock(&self.successor)
            && Arc::ptr_eq(&known.base.admitted.candidate, &admitted.candidate)
            && known.serials_before == *serials
        {
            *serials = known.serials_after.clone();
            return Ok(Arc::clone(&known.base));
        }
        let serials_before = serials.clone();
        let analysis = Analysis::new(admitted.candidate.read(serials)?);
        let base = Arc::new(Self::new(admitted, analysis));
        *lock(&self.successor) =
            Some(Successor { base: Arc::clone(&base), serials_before, serials_after: serials.clone() });
        Ok(base)
    }

    /// Whether its ids and header are as the assembler would write them. The failure then does not mind that, and the
    /// candidates are written so too: no success needs a further run for it, and no edit is asked with two sets of ids.
    pub fn is_renumbered(&self) -> bool {
        let is_same = |module: Module| module.to_bytes() == self.admitted.candidate.bytes;
        *self.is_renumbered.get_or_init(|| as_assembled(&self.analysis.module).is_some_and(is_same))
    }

    /// Whether edits have made this valid module into one that is plainly not.
    pub fn is_plainly_broken_in(&self, edited: &Module) -> bool {
        self.admitted.is_valid
            && has_plain_error(edited)
            // The user's validator may let such an error pass.
            && !*self.has_plain_error.get_or_init(|| has_plain_error(&self.analysis.module))
    }

    /// The proposals, which all futures of this module share. The first to ask has to `collect` them.
    pub fn proposals(&self, proposers: Proposers, collect: impl FnOnce() -> Proposals) -> Arc<Proposals> {
        let cell = match proposers {
            Proposers::Early => &self.early_proposals,
            Proposers::All => &self.all_proposals,
        };
        Arc::clone(cell.get_or_init(|| Arc::new(collect())))
    }

    /// What an edit takes from this module, if it applies. All futures and rounds of the module share the answer.
    pub fn loss_of(&self, proposal: &Proposal, tidying: Tidying, rules: &Rules) -> Option<Arc<Loss>> {
        let version = (proposal.prior.key, tidying);
        if let Some(known) = lock(&self.losses).get(&version) {
            return known.clone();
        }
        let mut draft = Draft::new(&self.analysis, rules);
        let loss = draft.apply(&proposal.edit).then(|| Arc::new(Loss::between(&self.analysis, &draft.finish(tidying))));
        lock(&self.losses).insert(version, loss.clone());
        loss
    }

    pub fn proposal(&self, pass: PassIndex, edit: Edit) -> Proposal {
        let kind = edit.kind.name;
        let class = FxBuildHasher.hash_one((kind, edit.site_instruction(&self.analysis).map(operation_of)));
        let prior =
            EditPrior { key: edit.key(&self.analysis), kind, class, chance: corrected(kind, edit.chance.into()) };
        let removes = edit.removed_serial(&self.analysis);
        Proposal { pass, edit, prior, removes }
    }
}
