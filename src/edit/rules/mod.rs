//! What the user has ruled out. Passes know nothing of it: it picks the stand-ins and refuses candidates.

mod frozen;
mod undefined;

use crate::analysis::Analysis;
use crate::error::Error;
use crate::module::{Id, Instruction, Module};
use frozen::Frozen;

#[derive(Clone, Copy, Debug, Default)]
pub struct Limits {
    pub target_function: Option<Id>,
    pub no_undefined: bool,
    pub keep_interface: bool,
    /// Names are no part of the interface then.
    pub anonymize: bool,
}

#[derive(Default)]
pub struct Rules {
    pub limits: Limits,
    frozen: Frozen,
}

impl Rules {
    pub fn new(input: &Analysis, limits: Limits) -> Result<Self, Error> {
        Ok(Self { limits, frozen: Frozen::new(input, limits)? })
    }

    /// Whether `candidate`, which was made from `base`, keeps to the rules.
    pub fn allow(&self, base: &Analysis, candidate: &Module) -> bool {
        self.frozen.is_intact(candidate)
            && !(self.limits.no_undefined && undefined::is_added(base, &Analysis::new(candidate.clone())))
    }

    /// Whether any change to this instruction would be refused.
    pub fn is_frozen(&self, instruction: &Instruction) -> bool {
        self.frozen.contains(instruction)
    }

    /// Whether a frozen instruction mentions the id, which therefore has to stay defined.
    pub fn is_pinned(&self, id: Id) -> bool {
        self.frozen.pins(id)
    }

    pub(super) fn holds_on_to(&self, instruction: &Instruction) -> bool {
        self.is_frozen(instruction) || instruction.id.is_some_and(|id| self.is_pinned(id))
    }

    /// Whether a lost value of this type can be replaced by a global one.
    pub fn has_stand_in(&self, module: &Analysis, ty: Id) -> bool {
        if self.limits.no_undefined { module.allows_null(ty) } else { module.allows_undef(ty) }
    }

    /// Whether a buffer may be added for the sake of keeping values alive.
    pub fn allow_new_resources(&self) -> bool {
        let Limits { target_function, no_undefined, keep_interface, .. } = self.limits;
        target_function.is_none() && !no_undefined && !keep_interface
    }
}
