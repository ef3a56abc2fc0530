//! What lowering knows of a pointer.

use std::sync::Arc;

use spirv::{Decoration, StorageClass};

use super::arrangement::Arrangement;
use crate::analysis::declarations::{Decorations, TypeLayout};
use crate::module::Id;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum AccessKind {
    Load,
    Store,
    /// An atomic operation that does both.
    Update,
}

/// What a variable's decorations, and the way from it, say about an access.
#[derive(Clone, Copy, Debug, Default)]
pub struct AccessRules {
    pub is_read_only: bool,
    pub is_write_only: bool,
    pub is_coherent: bool,
    /// An index that is no constant has picked a descriptor, or an element of the push constants.
    pub must_be_uniform: bool,
    /// The storage buffer or image that it starts from.
    pub buffer_variable: Option<Id>,
    /// Set if other variables name the same memory. All that are `Aliased` count as the variable 0.
    pub alias: Option<Id>,
}

impl AccessRules {
    pub fn forbids(self, kind: AccessKind) -> bool {
        (self.is_read_only && kind != AccessKind::Load) || (self.is_write_only && kind != AccessKind::Store)
    }

    /// Adds what the decorations of a variable, a parameter or a member say.
    pub fn add(&mut self, decorations: &Decorations, id: Id, member: Option<u32>) {
        for decoration in decorations.all(id, member) {
            self.is_read_only |= decoration == Decoration::NonWritable;
            self.is_write_only |= decoration == Decoration::NonReadable;
            self.is_coherent |= matches!(decoration, Decoration::Coherent | Decoration::Volatile);
        }
    }
}

/// A pointer, with what its type does not tell.
#[derive(Clone, Debug)]
pub struct Pointer {
    pub register: usize,
    pub class: StorageClass,
    pub pointee: Arc<TypeLayout>,
    pub arrangement: Arrangement,
    /// Whether it points into a variable or a field with `RelaxedPrecision`.
    pub is_relaxed: bool,
    pub rules: AccessRules,
}

impl Pointer {
    /// Whether it points to an image or a sampler, and not to data.
    pub fn is_handle(&self) -> bool {
        self.class == StorageClass::UniformConstant && !self.pointee.is_data
    }

    /// Whether it points into shared memory, and not into the registers.
    pub fn is_shared(&self) -> bool {
        self.arrangement != Arrangement::REGISTERS
    }
}
