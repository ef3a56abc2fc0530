//! The one table of a module's types, constants and decorations, by their ids.

mod constants;
mod decorations;
mod scalar;
mod types;

pub use constants::{Constant, SpecConstant};
pub use decorations::Decorations;
pub use scalar::{ScalarKind, ScalarType, SpecValue};
pub use types::{ImageType, MatrixLayout, Shape, TypeLayout};

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use spirv::{Decoration, Op};

use crate::module::view::OpTypeForwardPointer;
use crate::module::{Id, Instruction};

/// Deeper types and constants are left out, which bounds every recursion over one. SPIR-V allows 255 nested structs.
const DEPTH_LIMIT: u32 = 256;

/// What is invalid is missing from the table, or is a type of the shape `Other`. Of two definitions, the first counts.
#[derive(Debug)]
pub struct Declarations {
    pub decorations: Decorations,
    pub spec_constants: Vec<SpecConstant>,
    types: FxHashMap<Id, Arc<TypeLayout>>,
    constants: FxHashMap<Id, Constant>,
}

impl Declarations {
    pub fn new(globals: &[Instruction], specializations: &BTreeMap<u32, SpecValue>) -> Self {
        let decorations = Decorations::of(globals);
        let mut table = Self {
            decorations,
            spec_constants: Vec::new(),
            types: FxHashMap::default(),
            constants: FxHashMap::default(),
        };
        // A struct may hold a pointer before that is defined. A pointer names its pointee by id, so it can go first.
        let has_forward_pointers = globals.iter().any(|each| OpTypeForwardPointer::of(each).is_some());
        let pointers = globals.iter().filter(|each| has_forward_pointers && each.op == Op::TypePointer);
        for instruction in pointers.chain(globals) {
            match (instruction.id, instruction.ty) {
                (Some(id), None) => table.add_type(id, instruction),
                (Some(id), Some(ty)) => table.add_constant(id, ty, instruction, specializations),
                _ => {}
            }
        }
        table
    }

    fn add_type(&mut self, id: Id, instruction: &Instruction) {
        if !self.types.contains_key(&id) && (instruction.is_type() || instruction.is_undecoded()) {
            let shape = types::shape(id, instruction, &self.types, &self.decorations, |length| self.number(length));
            let layout = TypeLayout::new(id, shape.unwrap_or(Shape::Other));
            if layout.depth <= DEPTH_LIMIT {
                self.types.insert(id, Arc::new(layout));
            }
        }
    }

    fn add_constant(&mut self, id: Id, ty: Id, instruction: &Instruction, specializations: &BTreeMap<u32, SpecValue>) {
        let Some(ty) = self.types.get(&ty) else { return };
        let mut value = Constant::declared_by(instruction, ty, &self.constants);
        if let Shape::Scalar(scalar) = ty.shape
            && let Some(spec_id) = self.decorations.parameter(id, Decoration::SpecId)
        {
            let given = specializations.get(&spec_id).and_then(|value| value.bits_as(scalar));
            self.spec_constants.push(SpecConstant { spec_id, constant: id, scalar, given });
            value = given.map(|bits| Constant::Scalar { scalar, bits }).or(value);
        }
        if let Some(value) = value {
            self.constants.entry(id).or_insert(value);
        }
    }

    pub fn ty(&self, id: Id) -> Option<&Arc<TypeLayout>> {
        self.types.get(&id)
    }

    /// What a typed pointer points to.
    pub fn pointee(&self, pointer: &TypeLayout) -> Option<&Arc<TypeLayout>> {
        let Shape::Pointer { pointee, .. } = pointer.shape else { return None };
        self.ty(pointee?)
    }

    /// The bytes of the narrowest number of any type.
    pub fn smallest_number(&self) -> usize {
        self.types.values().map(|ty| ty.smallest).min().unwrap_or(usize::MAX)
    }

    /// After specialization.
    pub fn constant(&self, id: Id) -> Option<&Constant> {
        self.constants.get(&id)
    }

    /// A scalar constant that fits 32 bits.
    pub fn number(&self, id: Id) -> Option<u32> {
        self.constant(id)?.bits()?.try_into().ok()
    }
}
