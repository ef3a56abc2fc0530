//! Errors that the grammar and a glance at the types show, so that no validator has to be asked.
//!
//! This must never call a valid module invalid. It may miss any error.

use rspirv::dr::Operand;
use rspirv::grammar::OperandQuantifier;
use rustc_hash::FxHashSet;
use spirv::{AddressingModel, Capability, ExecutionMode, ExecutionModel, MemoryModel, Op};

use crate::analysis::{Definitions, with_implied};
use crate::module::grammar::{self, NON_SEMANTIC};
use crate::module::view::{OpCapability, OpEntryPoint, OpExecutionMode, OpExtInst, OpMemoryModel};
use crate::module::{Id, Instruction, Module, Version};

struct Checker<'a> {
    module: &'a Module,
    definitions: Definitions,
    capabilities: FxHashSet<u32>,
}

pub fn has_plain_error(module: &Module) -> bool {
    let declared = module.instructions.iter().filter_map(OpCapability::of).map(|each| each.capability);
    let checker =
        Checker { module, definitions: Definitions::new(&module.instructions), capabilities: with_implied(declared) };
    let may_lack_entry = checker.has_any(&[Capability::Linkage, Capability::GraphARM]);
    (!may_lack_entry && !checker.globals().any(|each| each.op == Op::EntryPoint))
        || module.instructions.iter().any(|each| checker.lacks_something(each) || checker.has_wrong_type(each))
}

impl Checker<'_> {
    fn globals(&self) -> impl Iterator<Item = &Instruction> {
        self.module.instructions.iter().take_while(|each| each.op != Op::Function)
    }

    fn definition(&self, id: Id) -> Option<&Instruction> {
        Some(&self.module.instructions[self.definitions.index_of(id)?])
    }

    fn has_any(&self, capabilities: &[Capability]) -> bool {
        capabilities.iter().any(|capability| self.capabilities.contains(&(*capability as u32)))
    }

    fn lacks_capability(&self, enumerant: Option<Operand>) -> bool {
        let needed = enumerant.map(|enumerant| enumerant.required_capabilities()).unwrap_or_default();
        !needed.is_empty() && !self.has_any(&needed)
    }

    /// Whether the instruction lacks an operand, or the module what the instruction calls for.
    fn lacks_something(&self, instruction: &Instruction) -> bool {
        if let Some(models) = OpMemoryModel::of(instruction) {
            self.lacks_capability(AddressingModel::from_u32(models.addressing).map(Operand::AddressingModel))
                || self.lacks_capability(MemoryModel::from_u32(models.memory).map(Operand::MemoryModel))
        } else if let Some(entry) = OpEntryPoint::of(instruction) {
            let origins = [ExecutionMode::OriginUpperLeft as u32, ExecutionMode::OriginLowerLeft as u32];
            let has_origin = || self.globals().filter_map(OpExecutionMode::of).any(|each| origins.contains(&each.mode));
            self.lacks_capability(ExecutionModel::from_u32(entry.model).map(Operand::ExecutionModel))
                || (entry.model == ExecutionModel::Fragment as u32 && !has_origin())
        } else if instruction.op == Op::ExtInstImport {
            let allows_it =
                |each: &Instruction| each.op == Op::Extension && each.first_text().ends_with("non_semantic_info");
            instruction.first_text().starts_with(NON_SEMANTIC)
                && self.module.header.version() < Version::new(1, 6)
                && !self.globals().any(allows_it)
        } else {
            self.required_operands(instruction).is_some_and(|count| instruction.operands.len() < count)
        }
    }

    /// Of an extended instruction, with its set and its number.
    fn required_operands(&self, instruction: &Instruction) -> Option<usize> {
        let OpExtInst { set, number } = OpExtInst::of(instruction)?;
        let entry = grammar::extended_set(&self.definition(set)?.first_text())?.lookup_opcode(number)?;
        Some(2 + entry.operands.iter().filter(|operand| operand.quantifier == OperandQuantifier::One).count())
    }

    /// The opcode of a scalar type, or of a vector's component.
    fn scalar_op(&self, ty: Id) -> Option<Op> {
        let mut ty = self.definition(ty)?;
        if ty.op == Op::TypeVector {
            ty = self.definition(ty.used_ids().next()?)?;
        }
        matches!(ty.op, Op::TypeBool | Op::TypeInt | Op::TypeFloat).then_some(ty.op)
    }

    fn has_wrong_type(&self, instruction: &Instruction) -> bool {
        use Op::*;
        let is_wrong = |ty: Option<Id>, wanted| ty.and_then(|ty| self.scalar_op(ty)).is_some_and(|op| op != wanted);
        let type_of = |id| self.definition(id)?.ty;
        let first = instruction.used_ids().next();
        let first_op = || first.and_then(|id| self.definition(id)).map(|first| first.op);
        let (result, operand) = match instruction.op {
            FAdd | FSub | FMul | FDiv | FRem | FMod | FNegate | FConvert | Dot => (TypeFloat, TypeFloat),
            IAdd | ISub | IMul | SDiv | UDiv | SRem | SMod | UMod | SNegate | SConvert | UConvert => (TypeInt, TypeInt),
            Not | BitwiseAnd | BitwiseOr | BitwiseXor => (TypeInt, TypeInt),
            ShiftLeftLogical | ShiftRightLogical | ShiftRightArithmetic => (TypeInt, TypeInt),
            IEqual | INotEqual | SLessThan | SLessThanEqual | SGreaterThan | SGreaterThanEqual => (TypeBool, TypeInt),
            ULessThan | ULessThanEqual | UGreaterThan | UGreaterThanEqual => (TypeBool, TypeInt),
            FOrdEqual | FOrdLessThan | FOrdLessThanEqual | FOrdGreaterThan | FOrdGreaterThanEqual => {
                (TypeBool, TypeFloat)
            }
            LogicalAnd | LogicalOr | LogicalNot | LogicalEqual | LogicalNotEqual => (TypeBool, TypeBool),
            ConvertFToS | ConvertFToU => (TypeInt, TypeFloat),
            ConvertSToF | ConvertUToF => (TypeFloat, TypeInt),
            BranchConditional | Select => return is_wrong(first.and_then(type_of), TypeBool),
            Switch => return is_wrong(first.and_then(type_of), TypeInt),
            AccessChain | InBoundsAccessChain => {
                return instruction.used_ids().skip(1).any(|index| is_wrong(type_of(index), TypeInt));
            }
            TypeMatrix => return first_op().is_some_and(|op| op != TypeVector) || is_wrong(first, TypeFloat),
            TypeImage => return first_op() == Some(TypeBool),
            TypeSampledImage => return first_op() == Some(TypeSampler),
            _ => return false,
        };
        is_wrong(instruction.ty, result) || is_wrong(first.and_then(type_of), operand)
    }
}
