//! What decorations forbid or demand of an access to memory.

use spirv::{Decoration, MemoryAccess, StorageClass};

use super::operation::Operation;
use super::pointer::{AccessKind, Pointer};
use crate::evaluate::machine::memory::Address;
use crate::evaluate::number::value::{UndefinedKind, Value};
use crate::module::Id;

/// Emits what notices undefined behaviour in an access through the pointer `id`, other than of bounds and races.
pub fn check_access(it: &mut Operation, id: Id, pointer: &Pointer, kind: AccessKind) {
    let (register, rules, at) = (pointer.register, pointer.rules, it.at);
    if rules.forbids(kind) {
        it.emit(0, move |processor| processor.diagnostics.violate(UndefinedKind::ForbiddenAccess, at));
    }
    if rules.must_be_uniform && !it.builder.is_decorated(id, Decoration::NonUniform) {
        // Of a buffer, only the descriptor must be the same.
        let is_push_constant = pointer.class == StorageClass::PushConstant;
        it.emit(16, move |processor| {
            let Value { bits, doubt } = processor.registers[register];
            let bits = if is_push_constant { bits } else { Address::from_bits(bits).region.into() };
            processor.require_uniform(Value { bits, doubt }, 0, at);
        });
    }
    if let Some(variable) = rules.alias {
        let (ty, arrangement) = (pointer.pointee.clone(), pointer.arrangement);
        it.emit(ty.scalars.saturating_mul(8), move |processor| {
            let Ok(base) = processor.follow(register, at).map(Address::from_bits) else { return };
            arrangement.for_each_scalar(&ty, base.offset.into(), &mut |offset, scalar| {
                if processor.memory.is_aliased(
                    base.at(offset),
                    scalar.smallest.min(8),
                    variable,
                    kind != AccessKind::Load,
                ) {
                    processor.diagnostics.violate(UndefinedKind::Alias, at);
                }
            });
        });
    }
}

/// Takes in the memory operands of a load or a store: its alignment, and whether other invocations are to see it.
pub fn check_memory_operands(it: &mut Operation, pointer: &Pointer, operands: &[u32]) {
    let mask = MemoryAccess::from_bits_truncate(operands.first().copied().unwrap_or(0));
    if !pointer.rules.is_coherent && !mask.contains(MemoryAccess::NON_PRIVATE_POINTER) {
        it.builder.incoherent_variables.extend(pointer.rules.buffer_variable);
    }
    if let [_, alignment, ..] = *operands
        && mask.contains(MemoryAccess::ALIGNED)
        && pointer.class == StorageClass::PhysicalStorageBuffer
    {
        let (register, at) = (pointer.register, it.at);
        it.emit(0, move |processor| {
            let Value { bits, doubt } = processor.registers[register];
            if doubt.is_none() && !Address::from_bits(bits).offset.is_multiple_of(alignment) {
                processor.diagnostics.violate(UndefinedKind::Misaligned, at);
            }
        });
    }
}
