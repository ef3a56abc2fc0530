//! Loads and stores.

use spirv::Op;

use super::conversion::{exposed, pointer_from};
use crate::analysis::declarations::{ScalarKind, ScalarType};
use crate::data::Place;
use crate::evaluate::lower::access::{check_access, check_memory_operands};
use crate::evaluate::lower::arrangement::number_of;
use crate::evaluate::lower::builder::{Lowered, OrInvalid, Register, require};
use crate::evaluate::lower::operation::Operation;
use crate::evaluate::lower::pointer::{AccessKind, Pointer};
use crate::evaluate::machine::memory::Address;
use crate::evaluate::machine::processor::Processor;
use crate::evaluate::machine::program::Watch;
use crate::evaluate::machine::races::Access;
use crate::evaluate::number::value::{Doubt, InstructionNumber, Value};
use crate::module::Id;

/// An access to shared memory takes about as long as moving so many registers.
const SHARED_COST: usize = 4;

/// The scalars that are noted for one load.
const NOTED_READS: usize = 64;

pub fn lower(op: Op, it: &mut Operation) -> Option<Lowered> {
    Some(match op {
        Op::Load => load_result(it),
        Op::Store => store_operand(it),
        Op::CopyMemory => copy_memory(it),
        _ => return None,
    })
}

fn check(it: &mut Operation, id: Id, pointer: &Pointer, kind: AccessKind, memory_operands: &[u32]) {
    check_access(it, id, pointer, kind);
    check_memory_operands(it, pointer, memory_operands);
}

fn load_result(it: &mut Operation) -> Lowered {
    let (&id, operands) = it.words.split_first().or_invalid()?;
    let (pointer, result) = (it.pointer(id)?, it.result()?);
    if pointer.is_handle() {
        // The rules are about the image, and not about its handle.
        it.builder.handle_rules.insert(it.id.or_invalid()?, pointer.rules);
    } else {
        check(it, id, &pointer, AccessKind::Load, operands);
    }
    if it.builder.watch == Watch::Decisions && pointer.is_shared() && (1..=NOTED_READS).contains(&result.len()) {
        note_reads(it, &pointer);
    }
    load(it, &pointer, &result)
}

fn note_reads(it: &mut Operation, pointer: &Pointer) {
    let (Pointer { register, arrangement, pointee, .. }, at) = (pointer.clone(), it.at);
    it.emit(0, move |processor| {
        let (base, reads) =
            (Address::from_bits(processor.registers[register].bits), processor.reads.entry(at).or_default());
        let Some(region) = processor.memory.region(base).filter(|_| reads.len() < NOTED_READS) else { return };
        arrangement.for_each_scalar(&pointee, base.offset.into(), &mut |offset, ty| {
            let number =
                number_of(ty).or(ty.is_address().then_some(ScalarType { kind: ScalarKind::Unsigned, bits: 64 }));
            if let (Some(block), Some(number)) = (region.block, number)
                && offset < region.bytes.len() as u64
                && !region.was_written_at(offset as usize)
                && region.read(offset as usize, 1).is_some_and(|value| value.doubt != Doubt::Address)
                && let read = (Place { block, offset: offset as u32 }, number)
                && !reads.contains(&read)
            {
                reads.push(read);
            }
        });
    });
}

fn store_operand(it: &mut Operation) -> Lowered {
    let (&[id, object], operands) = it.words.split_first_chunk().or_invalid()?;
    let (pointer, object) = (it.pointer(id)?, it.value(object)?);
    check(it, id, &pointer, AccessKind::Store, operands);
    store(it, &pointer, &object)
}

fn copy_memory(it: &mut Operation) -> Lowered {
    let (&[target_id, source_id], operands) = it.words.split_first_chunk().or_invalid()?;
    let (target, source) = (it.pointer(target_id)?, it.pointer(source_id)?);
    // A second set of memory operands would be the source's, which may be less aligned.
    check(it, source_id, &source, AccessKind::Load, &operands[..operands.len().min(1)]);
    check(it, target_id, &target, AccessKind::Store, operands);
    let between = it.builder.allocate(source.pointee.clone(), it.at)?;
    load(it, &source, &between)?;
    store(it, &target, &between)
}

/// The first of `count` registers that a pointer to the invocation's own memory points to.
#[inline]
fn own_place(processor: &mut Processor, pointer: usize, count: usize, at: InstructionNumber) -> Result<usize, Value> {
    let start = processor.follow(pointer, at)?;
    if start.saturating_add(count as u64) <= processor.registers.len() as u64 {
        Ok(start as usize)
    } else {
        Err(processor.out_of_bounds(at))
    }
}

fn load(it: &mut Operation, pointer: &Pointer, result: &Register) -> Lowered {
    require(pointer.pointee.scalars == result.len())?;
    let Pointer { register, arrangement, .. } = *pointer;
    let (ty, range, at) = (pointer.pointee.clone(), result.range(), it.at);
    if pointer.is_handle() {
        // An image or a sampler is its own address.
        it.emit(range.len(), move |processor| {
            let handle = processor.follow(register, at).map_or_else(|undefined| undefined, Value::known);
            processor.registers[range.clone()].fill(handle);
        });
    } else if pointer.is_shared() {
        it.emit(SHARED_COST * range.len(), move |processor| {
            let base = match processor.follow(register, at) {
                Ok(bits) => Address::from_bits(bits),
                Err(undefined) => return processor.registers[range.clone()].fill(undefined),
            };
            let mut target = range.start;
            arrangement.for_each_scalar(&ty, base.offset.into(), &mut |offset, ty| {
                processor.registers[target] = match number_of(ty) {
                    Some(number) => {
                        processor.load_shared(base.at(offset), number.bytes(), Access::Read, at).cut_to(number.width())
                    }
                    None if ty.is_address() => {
                        let address = processor.load_shared(base.at(offset), 8, Access::Read, at);
                        pointer_from(processor, address, at)
                    }
                    None => Value::guess(0),
                };
                target += 1;
            });
        });
    } else if let Some(variable) = it.builder.own_variables.get(&register).cloned() {
        it.builder.emit_copy(&variable, result)?;
    } else {
        it.emit(range.len(), move |processor| match own_place(processor, register, range.len(), at) {
            Ok(source) => processor.copy(source, range.start, range.len()),
            Err(undefined) => processor.registers[range.clone()].fill(undefined),
        });
    }
    if pointer.is_relaxed || pointer.pointee.has_relaxed_member {
        it.relax(result);
    }
    Ok(())
}

pub fn store(it: &mut Operation, pointer: &Pointer, object: &Register) -> Lowered {
    require(pointer.pointee.scalars == object.len())?;
    let is_relaxed = pointer.is_relaxed || pointer.pointee.has_relaxed_member;
    let range = if is_relaxed { it.relaxed_copy(object)?.range() } else { object.range() };
    let Pointer { register, arrangement, .. } = *pointer;
    let (ty, at) = (pointer.pointee.clone(), it.at);
    if pointer.is_shared() {
        it.emit(SHARED_COST * range.len(), move |processor| {
            let Ok(base) = processor.follow(register, at).map(Address::from_bits) else { return };
            let mut source = range.start;
            arrangement.for_each_scalar(&ty, base.offset.into(), &mut |offset, ty| {
                match number_of(ty) {
                    Some(number) => {
                        let value = exposed(processor.registers[source], number);
                        processor.store_shared(base.at(offset), number.bytes(), value, Access::Write, at);
                    }
                    None if ty.is_address() => {
                        let address = processor.memory.address_from(processor.registers[source]);
                        processor.store_shared(base.at(offset), 8, address, Access::Write, at);
                    }
                    // Not even its size is known, so the memory no longer is.
                    None => processor.diagnostics.guess(at),
                }
                source += 1;
            });
        });
    } else if let Some(variable) = it.builder.own_variables.get(&register).cloned() {
        it.builder.emit_copy(&Register { start: range.start, ty }, &variable)?;
    } else {
        it.emit(range.len(), move |processor| {
            if let Ok(target) = own_place(processor, register, range.len(), at) {
                processor.copy(range.start, target, range.len());
            }
        });
    }
    Ok(())
}
