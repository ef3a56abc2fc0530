//! What a draft tells the repair step.

use rustc_hash::FxHashSet;

use super::substitutes::Substitutes;
use crate::module::Id;

/// How much the repair step tidies away.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tidying {
    /// Every declaration that the edits left unused goes.
    Thorough,
    /// They stay, since one of them may be the trigger.
    Sparing,
}

/// What the edits did, beyond the instructions themselves.
#[derive(Default)]
pub struct Damage {
    pub substitutes: Substitutes,
    /// Results whose instruction is not what it was.
    pub changed: FxHashSet<Id>,
    /// Functions whose branches changed.
    pub reshaped: FxHashSet<Id>,
    /// Blocks whose way in changed. They may be joined to their only predecessor.
    pub loosened: FxHashSet<Id>,
    /// Dead blocks that go, unless another leads to them.
    pub abandoned: FxHashSet<Id>,
    /// Local values that go if nothing uses them.
    pub released: FxHashSet<Id>,
    /// Declarations that stay even if nothing uses them.
    pub kept: FxHashSet<Id>,
}
