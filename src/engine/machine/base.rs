//! The module that edits are made to, and the edits that the passes propose for it.

use std::hash::BuildHasher;
use std::sync::{Arc, OnceLock};

use rustc_hash::FxBuildHasher;

use super::probe::{Admitted, Note};
use crate::analysis::Analysis;
use crate::edit::Edit;
use crate::engine::api::PassIndex;
use crate::module::{Module, Serial};
use crate::passes::as_assembled;
use crate::passes::cut::operation_of;
use crate::search::{EditPrior, corrected};

pub struct Base {
    pub admitted: Admitted,
    pub analysis: Analysis,
    early_proposals: OnceLock<Arc<Proposals>>,
    all_proposals: OnceLock<Arc<Proposals>>,
    is_renumbered: OnceLock<bool>,
}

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
        }
    }

    /// Whether its ids and header are as the assembler would write them. The failure then does not mind that, and the
    /// candidates are written so too: no success needs a further run for it, and no edit is asked with two sets of ids.
    pub fn is_renumbered(&self) -> bool {
        let is_same = |module: Module| module.to_bytes() == self.admitted.candidate.bytes;
        *self.is_renumbered.get_or_init(|| as_assembled(&self.analysis.module).is_some_and(is_same))
    }

    /// The proposals, which all futures of this module share. The first to ask has to `collect` them.
    pub fn proposals(&self, proposers: Proposers, collect: impl FnOnce() -> Proposals) -> Arc<Proposals> {
        let cell = match proposers {
            Proposers::Early => &self.early_proposals,
            Proposers::All => &self.all_proposals,
        };
        Arc::clone(cell.get_or_init(|| Arc::new(collect())))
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
