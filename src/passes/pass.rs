//! What a pass is.

use crate::analysis::Analysis;
use crate::edit::Edit;

/// When a pass first gets its turn.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// Before all else, and only on request.
    Anonymize,
    /// Cuts that nearly always work.
    Bold,
    /// The search of `cut`, which proposes nothing here.
    Cut,
    Polish,
    /// Moves of several steps, each tried alone once the single edits are spent.
    Plan,
    /// Changes that save no bytes.
    Last,
}

#[derive(Clone, Debug)]
pub struct Pass {
    pub name: &'static str,
    pub stage: Stage,
    pub propose: fn(&Analysis) -> Vec<Edit>,
    pub summary: &'static str,
}

pub const fn pass(
    name: &'static str,
    stage: Stage,
    propose: fn(&Analysis) -> Vec<Edit>,
    summary: &'static str,
) -> Pass {
    Pass { name, stage, propose, summary }
}
