//! What a round has learnt about the failure.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::loss::Loss;
use crate::module::Serial;
use crate::search::{Batches, Refusals};

#[derive(Clone, Default)]
pub struct Lessons {
    /// Known to the first round only, since ids change.
    pub failure_output: Arc<str>,
    pub batches: Batches,
    pub refusals: Refusals,
    /// The instructions that the failure seems to need, for whatever reason.
    pub needed: FxHashSet<Serial>,
    /// Those of them that the binary reduction found.
    pub found: Vec<Serial>,
    pub has_tried_crowds: bool,
    /// What the edits took that failed alone in the polish.
    pub fatal_losses: Vec<Arc<Loss>>,
}

impl Lessons {
    pub fn destroys_a_find(&self, loss: &Loss) -> bool {
        self.found.iter().any(|instruction| loss.destroys(*instruction))
    }

    /// Whether the failure will hardly survive this loss.
    pub fn speak_against(&self, loss: &Loss) -> bool {
        self.destroys_a_find(loss) || self.fatal_losses.iter().any(|fatal| loss.covers(fatal))
    }
}
