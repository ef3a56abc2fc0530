//! The answers that an analysis works out only when they are first asked for.

use std::sync::OnceLock;

use rustc_hash::{FxHashMap, FxHashSet};

use super::declarations::Decorations;
use crate::module::{Id, InstructionIndex};

#[derive(Default)]
pub struct Caches {
    pub decorations: OnceLock<Decorations>,
    pub orphans: OnceLock<FxHashSet<Id>>,
    pub undominated: OnceLock<FxHashSet<Id>>,
    pub stand_in_types: OnceLock<FxHashMap<Id, StandIns>>,
    /// By the composite type that is picked from.
    pub picks: OnceLock<FxHashMap<Id, Vec<ElementPick>>>,
}

/// Which values a type has that need no computing.
#[derive(Clone, Copy, Default)]
pub struct StandIns {
    pub undef: bool,
    pub null: bool,
}

/// An operand that picks an element of a composite type.
#[derive(Clone, Copy)]
pub struct ElementPick {
    pub at: InstructionIndex,
    pub position: usize,
    /// The element, if it is a literal or a plain constant.
    pub index: Option<u32>,
}
