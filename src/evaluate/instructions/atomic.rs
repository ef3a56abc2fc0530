//! Atomic operations and memory barriers.

use spirv::{MemorySemantics, Op, StorageClass};

use super::texel::NO_TEXEL;
use crate::evaluate::lower::access::check_access;
use crate::evaluate::lower::arrangement::number_of;
use crate::evaluate::lower::builder::{LowerError, Lowered, OrInvalid, require};
use crate::evaluate::lower::operation::Operation;
use crate::evaluate::lower::pointer::AccessKind;
use crate::evaluate::machine::memory::Address;
use crate::evaluate::machine::races::{Access, MemoryScope};
use crate::evaluate::number::format::FloatFormat;
use crate::evaluate::number::real::Real;
use crate::evaluate::number::value::{
    Doubt, InstructionNumber, Int, UndefinedKind, Value, first_undefined, joint_doubt, low_bits,
};

/// What an operation leaves in memory.
#[derive(Clone, Copy)]
enum Update {
    Nothing,
    Replace,
    /// Replaces the value if it equals a comparator.
    ReplaceIfEqual,
    /// Among several of one `family`, the order makes no difference.
    Integer {
        family: Op,
        compute: fn(Int, Int) -> u64,
    },
    Float(fn(Real, Real) -> Real),
}

pub fn lower(op: Op, it: &mut Operation) -> Option<Lowered> {
    use Op::*;
    let integer = |family, compute| Update::Integer { family, compute };
    let update = match op {
        AtomicLoad => Update::Nothing,
        AtomicStore | AtomicExchange => Update::Replace,
        AtomicCompareExchange | AtomicCompareExchangeWeak => Update::ReplaceIfEqual,
        AtomicIAdd => integer(AtomicIAdd, |old, operand| old.bits.wrapping_add(operand.bits)),
        AtomicISub => integer(AtomicIAdd, |old, operand| old.bits.wrapping_sub(operand.bits)),
        AtomicIIncrement => integer(AtomicIAdd, |old, _| old.bits.wrapping_add(1)),
        AtomicIDecrement => integer(AtomicIAdd, |old, _| old.bits.wrapping_sub(1)),
        AtomicUMin => integer(op, |old, operand| old.bits.min(operand.bits)),
        AtomicUMax => integer(op, |old, operand| old.bits.max(operand.bits)),
        AtomicSMin => integer(op, |old, operand| old.signed().min(operand.signed()) as u64),
        AtomicSMax => integer(op, |old, operand| old.signed().max(operand.signed()) as u64),
        AtomicAnd => integer(op, |old, operand| old.bits & operand.bits),
        AtomicOr => integer(op, |old, operand| old.bits | operand.bits),
        AtomicXor => integer(op, |old, operand| old.bits ^ operand.bits),
        AtomicFAddEXT => Update::Float(|old, operand| old + operand),
        AtomicFMinEXT => Update::Float(Real::min),
        AtomicFMaxEXT => Update::Float(Real::max),
        MemoryBarrier => return Some(it.leading().and_then(|[scope, semantics]| fence(it, scope, semantics))),
        _ => return None,
    };
    Some(atomic(it, update))
}

/// Notes which kinds of memory the next meeting of the invocations orders.
pub fn fence(it: &mut Operation, scope: u32, semantics: u32) -> Lowered {
    let semantics = MemorySemantics::from_bits_truncate(it.builder.constant(semantics).or_invalid()? as u32);
    let scope = MemoryScope::of(it.builder.constant(scope).or_invalid()?);
    let within = |least| if scope >= least { semantics } else { MemorySemantics::empty() };
    let (in_workgroup, in_subgroup) = (within(MemoryScope::Workgroup), within(MemoryScope::Subgroup));
    it.emit(1, move |processor| {
        processor.fenced |= in_workgroup;
        processor.fenced_in_subgroup |= in_subgroup;
    });
    Ok(())
}

impl Update {
    fn apply(self, [old, operand, comparator]: [Value; 3], width: u32, at: InstructionNumber) -> Value {
        match self {
            Self::Nothing => old,
            Self::Replace => operand,
            Self::ReplaceIfEqual => {
                (if old.bits == comparator.bits { operand } else { old }).chosen_by(joint_doubt(&[old, comparator]))
            }
            Self::Integer { compute, .. } => {
                let bits = compute(Int { bits: old.bits, width }, Int { bits: operand.bits, width });
                Value { bits: bits & low_bits(width), doubt: joint_doubt(&[old, operand]) }
            }
            Self::Float(compute) => {
                let format = FloatFormat::of_width(width);
                let computed = compute(Real::read(old, format), Real::read(operand, format));
                first_undefined(&[old, operand]).unwrap_or(format.exposed(computed.write(at)))
            }
        }
    }
}

fn atomic(it: &mut Operation, update: Update) -> Lowered {
    let (pointer, operands) = match (update, it.words) {
        (Update::ReplaceIfEqual, &[pointer, _scope, _if_equal, _if_unequal, ref operands @ ..]) => {
            (it.pointer(pointer)?, operands)
        }
        (_, &[pointer, _scope, _semantics, ref operands @ ..]) => (it.pointer(pointer)?, operands),
        _ => return Err(LowerError::Invalid),
    };
    if !pointer.is_shared() || pointer.pointee.scalars != 1 {
        return Err(LowerError::Unmodelled);
    }
    let number = number_of(&pointer.pointee).or_invalid()?;
    require(number.is_float() || !matches!(update, Update::Float(_)))?;
    let mut registers = [None; 2];
    for (register, &operand) in registers.iter_mut().zip(operands) {
        *register = Some(it.value(operand)?.single()?);
    }
    let is_used = it.id.is_some_and(|id| !it.builder.ignored_results.contains(&id));
    let result = if is_used { Some(it.result()?.single()?) } else { None };
    let [pointer_id, scope] = it.leading()?;
    let scope = MemoryScope::of(it.builder.constant(scope).or_invalid()?);
    let kind = match (update, it.id) {
        (Update::Nothing, _) => AccessKind::Load,
        (_, None) => AccessKind::Store,
        _ => AccessKind::Update,
    };
    check_access(it, pointer_id, &pointer, kind);
    let is_on_texel = pointer.class == StorageClass::Image;
    let (pointer, size, at) = (pointer.register, number.bytes(), it.at);
    let access = if matches!(update, Update::Nothing) { Access::AtomicRead } else { Access::AtomicWrite };
    let family = if let Update::Integer { family, .. } = update { Some(family) } else { None };

    it.emit(16, move |processor| {
        let found = processor.follow(pointer, at).map(Address::from_bits).and_then(|address| {
            if is_on_texel && processor.registers[pointer] == NO_TEXEL {
                processor.diagnostics.unmodelled(at);
                return Ok(Value::guess(0));
            }
            let old = processor.memory.read(address, size).ok_or_else(|| processor.out_of_bounds(at))?;
            if processor.memory.exceeds_scope(address, access, scope) {
                // Whether the two are in one subgroup is not kept.
                if scope == MemoryScope::Subgroup {
                    processor.diagnostics.unmodelled(at);
                }
                processor.diagnostics.violate(UndefinedKind::Race, at);
            }
            let is_contended = processor.memory.is_contended(address, access);
            if access == Access::AtomicRead {
                processor.load_shared(address, size, access, at);
            } else {
                let [operand, comparator] =
                    registers.map(|register| register.map_or(Value::known(0), |place| processor.registers[place]));
                let mut new = update.apply([old, operand, comparator], number.width(), at);
                if processor.memory.depends_on_order(address, family) {
                    new = new.depending_on(Doubt::Unknown);
                }
                processor.store_shared(address, size, new, access, at);
            }
            // Another order might find the memory set, but this one is allowed too.
            Ok(if is_contended { old.chosen_by(Doubt::Unknown) } else { old })
        });
        if let Some(result) = result {
            processor.registers[result] = found.unwrap_or_else(|undefined| undefined);
            if processor.memory.has_several_invocations {
                processor.diagnostics.first_atomic_result.get_or_insert(at);
            }
        }
    });
    Ok(())
}
