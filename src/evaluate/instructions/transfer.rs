//! Loads and stores.

use spirv::{Op, StorageClass};

use super::conversion::exposed;
use crate::evaluate::lower::arrangement::number_of;
use crate::evaluate::lower::builder::{Lowered, Pointer, Register, require};
use crate::evaluate::lower::operation::Operation;
use crate::evaluate::machine::memory::Address;
use crate::evaluate::machine::processor::Processor;
use crate::evaluate::machine::races::Access;
use crate::evaluate::number::value::{InstructionNumber, Value};

/// An access to shared memory takes about as long as moving so many registers.
const SHARED_COST: usize = 4;

pub fn lower(op: Op, it: &mut Operation) -> Option<Lowered> {
    Some(match op {
        Op::Load => load_result(it),
        Op::Store => store_operand(it),
        Op::CopyMemory => copy_memory(it),
        _ => return None,
    })
}

fn load_result(it: &mut Operation) -> Lowered {
    let [pointer] = it.leading()?;
    let (pointer, result) = (it.pointer(pointer)?, it.result()?);
    load(it, &pointer, &result)
}

fn store_operand(it: &mut Operation) -> Lowered {
    let [pointer, object] = it.leading()?;
    let (pointer, object) = (it.pointer(pointer)?, it.value(object)?);
    store(it, &pointer, &object)
}

fn copy_memory(it: &mut Operation) -> Lowered {
    let [target, source] = it.leading()?;
    let (target, source) = (it.pointer(target)?, it.pointer(source)?);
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

/// An offset beyond 32 bits is out of every region.
fn at_offset(base: Address, offset: u64) -> Address {
    Address { offset: offset.try_into().unwrap_or(u32::MAX), ..base }
}

fn load(it: &mut Operation, pointer: &Pointer, result: &Register) -> Lowered {
    require(pointer.pointee.scalars == result.len())?;
    let Pointer { register, arrangement, .. } = *pointer;
    let (ty, range, at) = (pointer.pointee.clone(), result.range(), it.at);
    if pointer.class == StorageClass::UniformConstant {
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
                    Some(number) => processor
                        .load_shared(at_offset(base, offset), number.bytes(), Access::Read, at)
                        .cut_to(number.width()),
                    None => Value::guess(0),
                };
                target += 1;
            });
        });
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
                        processor.store_shared(at_offset(base, offset), number.bytes(), value, Access::Write, at);
                    }
                    // Not even its size is known, so the memory no longer is.
                    None => processor.diagnostics.guess(at),
                }
                source += 1;
            });
        });
    } else {
        it.emit(range.len(), move |processor| {
            if let Ok(target) = own_place(processor, register, range.len(), at) {
                processor.copy(range.start, target, range.len());
            }
        });
    }
    Ok(())
}
