//! Questions about types, and about the instructions that index into them.

use rustc_hash::{FxHashMap, FxHashSet};
use spirv::{AddressingModel, Capability, Op, StorageClass};

use super::caches::{ElementPick, StandIns};
use super::structure::Analysis;
use crate::module::view::{OpConstant, OpMemoryModel, OpTypeArray, OpTypeNumber, OpTypePointer, OpTypeVector};
use crate::module::{Id, Instruction, InstructionIndex, Role};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PointerType {
    pub class: StorageClass,
    pub pointee: Id,
}

/// How an instruction indexes into a composite.
#[derive(Clone, Copy)]
pub struct IndexPath {
    /// The type that the first index picks from.
    pub root: Id,
    /// The position of that index among the operands.
    pub first: usize,
}

impl Analysis {
    pub fn type_of(&self, value: Id) -> Option<Id> {
        self.definition(value).filter(|definition| definition.op != Op::Function)?.ty
    }

    /// The instructions whose result has this type.
    pub fn values_of(&self, ty: Id) -> impl Iterator<Item = (InstructionIndex, &Instruction)> {
        self.users(ty).filter(move |(_, user)| user.ty == Some(ty))
    }

    pub fn is_pointer(&self, ty: Id) -> bool {
        matches!(self.op_of(ty), Op::TypePointer | Op::TypeUntypedPointerKHR)
    }

    pub fn pointer(&self, ty: Id) -> Option<PointerType> {
        let pointer = OpTypePointer::of(self.definition(ty)?)?;
        Some(PointerType { class: StorageClass::from_u32(pointer.class)?, pointee: pointer.pointee? })
    }

    pub fn element_type(&self, composite: Id, index: Option<u32>) -> Option<Id> {
        let definition = self.definition(composite)?;
        match definition.op {
            Op::TypeStruct => definition.operands.get(index? as usize).map(|member| member.word),
            Op::TypeVector | Op::TypeMatrix => Some(OpTypeVector::of(definition)?.element),
            _ => Some(OpTypeArray::of(definition)?.element),
        }
    }

    /// The number of elements, where it is fixed.
    pub fn length(&self, composite: Id) -> Option<u32> {
        let definition = self.definition(composite)?;
        match definition.op {
            Op::TypeStruct => Some(definition.operands.len() as u32),
            Op::TypeVector | Op::TypeMatrix => Some(OpTypeVector::of(definition)?.count),
            _ => self.integer(OpTypeArray::of(definition)?.length?),
        }
    }

    /// The definition of a vector's component type, or of a type that is no vector.
    pub fn scalar(&self, ty: Id) -> Option<&Instruction> {
        let definition = self.definition(ty)?;
        match definition.op {
            Op::TypeVector => self.definition(OpTypeVector::of(definition)?.element),
            _ => Some(definition),
        }
    }

    /// The bits of a number type, or of a vector's components.
    pub fn width(&self, ty: Id) -> Option<u32> {
        Some(OpTypeNumber::of(self.scalar(ty)?)?.width)
    }

    /// Scalars and vectors of 32-bit numbers, which need no capability in any storage class.
    pub fn is_plain_number(&self, ty: Id) -> bool {
        self.width(ty) == Some(32)
    }

    /// The low word of a plain integer constant.
    pub fn integer(&self, constant: Id) -> Option<u32> {
        let definition = self.definition(constant)?;
        if self.op_of(definition.ty?) != Op::TypeInt {
            return None;
        }
        match definition.op {
            Op::Constant => Some(OpConstant::of(definition)?.low_word),
            Op::ConstantNull => Some(0),
            _ => None,
        }
    }

    pub fn allows_undef(&self, ty: Id) -> bool {
        self.stand_in_types().get(&ty).is_some_and(|has| has.undef)
    }

    pub fn allows_null(&self, ty: Id) -> bool {
        self.stand_in_types().get(&ty).is_some_and(|has| has.null)
    }

    fn stand_in_types(&self) -> &FxHashMap<Id, StandIns> {
        self.caches.stand_in_types.get_or_init(|| {
            let physical = [AddressingModel::Physical32 as u32, AddressingModel::Physical64 as u32];
            let mut models = self.global_instructions().filter_map(|(_, global)| OpMemoryModel::of(global));
            let is_physical = models.any(|model| physical.contains(&model.addressing));
            let mut known = FxHashMap::default();
            for (_, ty) in self.global_instructions().filter(|(_, global)| global.is_type()) {
                let has = self.stand_ins_of(ty, &known, is_physical);
                known.extend(ty.id.map(|id| (id, has)));
            }
            known
        })
    }

    /// `known` has the answers for the earlier types.
    fn stand_ins_of(&self, ty: &Instruction, known: &FxHashMap<Id, StandIns>, is_physical: bool) -> StandIns {
        let both = |has| StandIns { undef: has, null: has };
        let like_parts = |count| {
            let parts = || ty.used_ids().take(count).map(|part| known.get(&part).copied().unwrap_or_default());
            StandIns { undef: parts().all(|has| has.undef), null: parts().all(|has| has.null) }
        };
        match ty.op {
            Op::TypeVoid | Op::TypeFunction | Op::TypeRuntimeArray | Op::TypeOpaque => both(false),
            Op::TypeBool | Op::TypeEvent | Op::TypeDeviceEvent | Op::TypeQueue => both(true),
            Op::TypeInt | Op::TypeFloat => both(!self.is_storage_only(ty)),
            Op::TypeStruct => like_parts(usize::MAX),
            Op::TypeVector | Op::TypeMatrix | Op::TypeArray | Op::TypeCooperativeMatrixKHR => like_parts(1),
            Op::TypePointer | Op::TypeUntypedPointerKHR => {
                let class = OpTypePointer::of(ty).map(|pointer| pointer.class);
                let is_address = class == Some(StorageClass::PhysicalStorageBuffer as u32);
                StandIns { undef: is_physical || is_address, null: is_physical }
            }
            _ => StandIns { undef: true, null: false },
        }
    }

    /// A small number type that a shader may load and store, but not compute with.
    fn is_storage_only(&self, number: &Instruction) -> bool {
        let arithmetic = match (number.op, OpTypeNumber::of(number).map(|number| number.width)) {
            (Op::TypeInt, Some(8)) => Capability::Int8,
            (Op::TypeInt, Some(16)) => Capability::Int16,
            (Op::TypeFloat, Some(16)) => Capability::Float16,
            _ => return false,
        };
        self.has_capability(Capability::Shader) && !self.has_capability(arithmetic)
    }

    /// Every operand that picks an element of `composite`, in the order of the module.
    pub fn picks(&self, composite: Id) -> &[ElementPick] {
        let all = self.caches.picks.get_or_init(|| {
            let mut all: FxHashMap<Id, Vec<ElementPick>> = FxHashMap::default();
            for (at, instruction) in self.instructions() {
                let Some(path) = self.path(instruction) else { continue };
                let mut ty = path.root;
                for (position, operand) in instruction.operands.iter().enumerate().skip(path.first) {
                    let index = if operand.role == Role::Id { self.integer(operand.word) } else { Some(operand.word) };
                    all.entry(ty).or_default().push(ElementPick { at, position, index });
                    let Some(element) = self.element_type(ty, index) else { break };
                    ty = element;
                }
            }
            all
        });
        all.get(&composite).map_or(&[], Vec::as_slice)
    }

    pub fn path(&self, instruction: &Instruction) -> Option<IndexPath> {
        use Op::*;
        // A constant operation is its opcode, and then the operands that it would have.
        let skipped = usize::from(instruction.op == SpecConstantOp);
        let mut words = instruction.operand_words();
        let op = if skipped > 0 { Op::from_u32(words.next()?)? } else { instruction.op };
        // A pointer, a composite value, or the type that an untyped pointer is read as.
        let subject = words.next()?;
        let path = |root, first| Some(IndexPath { root, first: skipped + first });
        match op {
            AccessChain | InBoundsAccessChain | ArrayLength => path(self.pointee(subject)?, 1),
            PtrAccessChain | InBoundsPtrAccessChain => path(self.pointee(subject)?, 2),
            UntypedAccessChainKHR | UntypedInBoundsAccessChainKHR | UntypedArrayLengthKHR => path(subject, 2),
            UntypedPtrAccessChainKHR | UntypedInBoundsPtrAccessChainKHR => path(subject, 3),
            CompositeExtract => path(self.type_of(subject)?, 1),
            CompositeInsert => path(instruction.ty?, 2),
            _ => None,
        }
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
