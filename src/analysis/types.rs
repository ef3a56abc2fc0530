//! Questions about types, and about the instructions that index into them.

use std::sync::OnceLock;

use rustc_hash::{FxHashMap, FxHashSet};
use spirv::{AddressingModel, Capability, Op, StorageClass};

use super::Analysis;
use crate::module::{Id, Instruction, Role};

#[derive(Default)]
pub struct Caches {
    stand_ins: OnceLock<StandInTypes>,
    steps: OnceLock<FxHashMap<Id, Vec<Step>>>,
}

#[derive(Default)]
struct StandInTypes {
    undef: FxHashSet<Id>,
    null: FxHashSet<Id>,
}

/// An operand that picks an element of a composite type.
#[derive(Clone, Copy)]
pub struct Step {
    pub at: usize,
    pub position: usize,
    /// The element, if it is a literal or a plain constant.
    pub index: Option<u32>,
}

impl Analysis {
    pub fn type_of(&self, value: Id) -> Option<Id> {
        self.definition(value).filter(|definition| definition.op != Op::Function)?.ty
    }

    pub fn is_pointer(&self, ty: Id) -> bool {
        matches!(self.op_of(ty), Op::TypePointer | Op::TypeUntypedPointerKHR)
    }

    /// The storage class and the pointee of a pointer type.
    pub fn pointer(&self, ty: Id) -> Option<(StorageClass, Id)> {
        let pointer = self.definition(ty).filter(|definition| definition.op == Op::TypePointer)?;
        Some((StorageClass::from_u32(pointer.word(0))?, pointer.word(1)))
    }

    pub fn element_type(&self, composite: Id, index: Option<u32>) -> Option<Id> {
        let definition = self.definition(composite)?;
        match definition.op {
            Op::TypeStruct => definition.operands.get(index? as usize).map(|member| member.word),
            Op::TypeVector | Op::TypeMatrix | Op::TypeArray | Op::TypeRuntimeArray => Some(definition.word(0)),
            _ => None,
        }
    }

    /// The number of elements, where it is fixed.
    pub fn length(&self, composite: Id) -> Option<u32> {
        let definition = self.definition(composite)?;
        match definition.op {
            Op::TypeStruct => Some(definition.operands.len() as u32),
            Op::TypeVector | Op::TypeMatrix => Some(definition.word(1)),
            Op::TypeArray => self.integer(definition.word(1)),
            _ => None,
        }
    }

    /// The definition of a vector's component type, or of a type that is no vector.
    pub fn scalar(&self, ty: Id) -> Option<&Instruction> {
        let definition = self.definition(ty)?;
        if definition.op == Op::TypeVector { self.definition(definition.word(0)) } else { Some(definition) }
    }

    /// Scalars and vectors of 32-bit numbers, which need no capability in any storage class.
    pub fn is_plain_number(&self, ty: Id) -> bool {
        self.scalar(ty).is_some_and(|scalar| matches!(scalar.op, Op::TypeInt | Op::TypeFloat) && scalar.word(0) == 32)
    }

    /// The low word of a plain integer constant.
    pub fn integer(&self, constant: Id) -> Option<u32> {
        let definition = self.definition(constant)?;
        let is_plain = matches!(definition.op, Op::Constant | Op::ConstantNull);
        (is_plain && self.op_of(definition.ty?) == Op::TypeInt).then(|| definition.word(0))
    }

    pub fn allows_undef(&self, ty: Id) -> bool {
        self.stand_in_types().undef.contains(&ty)
    }

    pub fn allows_null(&self, ty: Id) -> bool {
        self.stand_in_types().null.contains(&ty)
    }

    fn stand_in_types(&self) -> &StandInTypes {
        self.types.stand_ins.get_or_init(|| {
            let mut types = StandInTypes::default();
            let physical = [AddressingModel::Physical32 as u32, AddressingModel::Physical64 as u32];
            let is_physical = self.globals_of(Op::MemoryModel).any(|(_, model)| physical.contains(&model.word(0)));
            for (_, ty) in self.global_instructions().filter(|(_, global)| global.is_type()) {
                let holds = |set: &FxHashSet<Id>, count| ty.ids().take(count).all(|(_, part)| set.contains(&part));
                let both = |count| (holds(&types.undef, count), holds(&types.null, count));
                let (undef, null) = match ty.op {
                    Op::TypeVoid | Op::TypeFunction | Op::TypeRuntimeArray | Op::TypeOpaque => (false, false),
                    Op::TypeBool | Op::TypeEvent | Op::TypeDeviceEvent | Op::TypeQueue => (true, true),
                    Op::TypeInt | Op::TypeFloat => (!self.is_storage_only(ty), !self.is_storage_only(ty)),
                    Op::TypeStruct => both(usize::MAX),
                    Op::TypeVector | Op::TypeMatrix | Op::TypeArray | Op::TypeCooperativeMatrixKHR => both(1),
                    Op::TypePointer | Op::TypeUntypedPointerKHR => {
                        (is_physical || ty.word(0) == StorageClass::PhysicalStorageBuffer as u32, is_physical)
                    }
                    _ => (true, false),
                };
                types.undef.extend(ty.id.filter(|_| undef));
                types.null.extend(ty.id.filter(|_| null));
            }
            types
        })
    }

    /// A small number type that a shader may load and store, but not compute with.
    fn is_storage_only(&self, number: &Instruction) -> bool {
        let arithmetic = match (number.op, number.word(0)) {
            (Op::TypeInt, 8) => Capability::Int8,
            (Op::TypeInt, 16) => Capability::Int16,
            (Op::TypeFloat, 16) => Capability::Float16,
            _ => return false,
        };
        self.has_capability(Capability::Shader) && !self.has_capability(arithmetic)
    }

    /// Every operand that picks an element of `composite`, in the order of the module.
    pub fn steps(&self, composite: Id) -> &[Step] {
        let all = self.types.steps.get_or_init(|| {
            let mut all: FxHashMap<Id, Vec<Step>> = FxHashMap::default();
            for (at, instruction) in self.instructions() {
                let Some((mut ty, first)) = self.path(instruction) else { continue };
                for (position, operand) in instruction.operands.iter().enumerate().skip(first) {
                    let index = if operand.role == Role::Id { self.integer(operand.word) } else { Some(operand.word) };
                    all.entry(ty).or_default().push(Step { at, position, index });
                    let Some(element) = self.element_type(ty, index) else { break };
                    ty = element;
                }
            }
            all
        });
        all.get(&composite).map_or(&[], Vec::as_slice)
    }

    /// The type that an instruction indexes into, and the position of its first index.
    pub fn path(&self, instruction: &Instruction) -> Option<(Id, usize)> {
        let first = instruction.word(0);
        let pointee = || Some(self.pointer(self.type_of(first)?)?.1);
        Some(match instruction.op {
            Op::AccessChain | Op::InBoundsAccessChain | Op::ArrayLength => (pointee()?, 1),
            Op::PtrAccessChain | Op::InBoundsPtrAccessChain => (pointee()?, 2),
            Op::UntypedAccessChainKHR | Op::UntypedInBoundsAccessChainKHR | Op::UntypedArrayLengthKHR => (first, 2),
            Op::UntypedPtrAccessChainKHR | Op::UntypedInBoundsPtrAccessChainKHR => (first, 3),
            Op::CompositeExtract => (self.type_of(first)?, 1),
            Op::CompositeInsert => (instruction.ty?, 2),
            _ => return None,
        })
    }

    /// The types that `root` is built of, itself included.
    pub fn type_tree(&self, root: Id) -> Vec<Id> {
        let mut seen = FxHashSet::from_iter([root]);
        let mut tree = vec![root];
        let mut next = 0;
        while let Some(ty) = tree.get(next).copied() {
            let parts = self.definition(ty).into_iter().flat_map(Instruction::needs);
            tree.extend(parts.filter(|part| seen.insert(*part)));
            next += 1;
        }
        tree
    }
}
