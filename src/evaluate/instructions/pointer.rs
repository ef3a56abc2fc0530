//! Making and comparing pointers.
//!
//! A pointer is an `Address` in shared memory, or else the number of a register.

use spirv::{Op, StorageClass};

use crate::analysis::declarations::Shape;
use crate::evaluate::lower::arrangement::{Arrangement, is_modelled};
use crate::evaluate::lower::builder::{LowerError, Lowered, OrInvalid, require};
use crate::evaluate::lower::operation::Operation;
use crate::evaluate::lower::pointer::Pointer;
use crate::evaluate::machine::diagnostics::Effect;
use crate::evaluate::machine::memory::Address;
use crate::evaluate::machine::processor::Processor;
use crate::evaluate::number::value::{Int, Origin, UndefinedKind, Value, joint_doubt, low_bits};
use crate::module::Id;

pub fn lower(op: Op, it: &mut Operation) -> Option<Lowered> {
    Some(match op {
        Op::AccessChain | Op::InBoundsAccessChain => access_chain(it, false),
        Op::PtrAccessChain | Op::InBoundsPtrAccessChain => access_chain(it, true),
        Op::ArrayLength => array_length(it),
        Op::PtrEqual => on_pointers(it, |a, b| (a == b).into()),
        Op::PtrNotEqual => on_pointers(it, |a, b| (a != b).into()),
        Op::PtrDiff => difference(it),
        _ => return None,
    })
}

/// What an index has to stay below.
#[derive(Clone, Copy)]
enum Bound {
    Count(u32),
    /// That of a runtime array is the end of its buffer.
    EndOfRegion,
    /// It picks a descriptor. Each buffer has a region of its own. The handle of an image has the index as its offset.
    Descriptors {
        count: Option<u32>,
        are_regions: bool,
    },
    /// It moves a pointer along the array that it points into, in either direction.
    Neighbours,
}

/// One index of an access chain that is not a field's.
struct IndexStep {
    index: usize,
    width: u32,
    stride: u64,
    bound: Bound,
}

impl IndexStep {
    /// Gives `None` out of bounds.
    #[inline]
    fn take(&self, from: Address, index: i64, processor: &Processor) -> Option<Address> {
        let moved = || {
            let offset = index.checked_mul(self.stride.try_into().ok()?)?.checked_add(from.offset.into())?;
            Some(Address { offset: offset.try_into().ok()?, ..from })
        };
        match self.bound {
            Bound::Count(count) if (0..count.into()).contains(&index) => moved(),
            Bound::EndOfRegion if index >= 0 => {
                let length = processor.memory.region(from)?.bytes.len();
                moved().filter(|address| (address.offset as usize) < length)
            }
            Bound::Descriptors { count, are_regions } => {
                let count = count.unwrap_or(processor.memory.region(from)?.descriptors);
                let index = u32::try_from(index).ok().filter(|index| *index < count)?;
                Some(if are_regions {
                    Address { region: from.region.checked_add(index)?, ..from }
                } else {
                    from.at(index.into())
                })
            }
            Bound::Neighbours => moved(),
            Bound::Count(_) | Bound::EndOfRegion => None,
        }
    }
}

/// The distance between the neighbours of what a pointer points to.
fn neighbour_stride(it: &mut Operation, id: Id) -> Lowered<u64> {
    let pointer = it.pointer(id)?;
    match (pointer.arrangement, &it.value(id)?.ty.shape) {
        (Arrangement::Dense { unit }, _) => Ok(unit.saturating_mul(pointer.pointee.scalars as u64)),
        (_, Shape::Pointer { stride: stride @ 1.., .. }) => Ok((*stride).into()),
        _ => Err(LowerError::Unmodelled),
    }
}

fn bound_of(pointer: &Pointer) -> Bound {
    let (count, is_image) = (pointer.pointee.count(), pointer.is_handle());
    let is_buffer = matches!(pointer.class, StorageClass::Uniform | StorageClass::StorageBuffer);
    if is_image || (is_buffer && matches!(pointer.pointee.without_arrays().shape, Shape::Struct { is_block: true, .. }))
    {
        Bound::Descriptors { count, are_regions: !is_image }
    } else {
        count.map_or(Bound::EndOfRegion, Bound::Count)
    }
}

fn access_chain(it: &mut Operation, starts_with_neighbour: bool) -> Lowered {
    let (&base, mut indexes) = it.words.split_first().or_invalid()?;
    let mut pointer = it.pointer(base)?;
    let step = |it: &mut Operation, index, stride, bound| {
        let index = it.value(index)?;
        Ok(IndexStep { index: index.single()?, width: index.number()?.width(), stride, bound })
    };
    let (mut steps, mut field_offsets) = (Vec::new(), 0u64);
    if starts_with_neighbour {
        let (index, stride) = (*indexes.split_off_first().or_invalid()?, neighbour_stride(it, base)?);
        steps.push(step(it, index, stride, Bound::Neighbours)?);
    }
    for &index in indexes {
        let whole = pointer.pointee.clone();
        let part = if let Some(element) = pointer.arrangement.element(&whole) {
            let bound = bound_of(&pointer);
            let picks_push_constant =
                pointer.class == StorageClass::PushConstant && matches!(whole.shape, Shape::Array { .. });
            pointer.rules.must_be_uniform |= (picks_push_constant || matches!(bound, Bound::Descriptors { .. }))
                && it.builder.tracks_paths
                && it.builder.constant(index).is_none();
            steps.push(step(it, index, element.distance, bound)?);
            element
        } else if !is_modelled(&whole) {
            return Err(LowerError::Unmodelled);
        } else {
            let index = it.builder.constant(index).or_invalid()? as usize;
            let field = pointer.arrangement.member(&whole, index).or_invalid()?;
            field_offsets = field_offsets.saturating_add(field.distance);
            pointer.is_relaxed |= whole.members()[index].is_relaxed;
            pointer.rules.add(&it.builder.declarations.decorations, whole.id, Some(index as u32));
            field
        };
        (pointer.pointee, pointer.arrangement) = (part.ty.clone(), part.arrangement);
    }
    let field_offsets = u32::try_from(field_offsets).map_err(|_| LowerError::TooLarge)?;
    let (base, result, at) = (pointer.register, it.result()?.single()?, it.at);
    it.builder.derived.insert(it.id.or_invalid()?, Pointer { register: result, ..pointer });
    it.emit(steps.len(), move |processor| {
        let Value { bits, mut doubt } = processor.registers[base];
        let start = Address::from_bits(bits);
        let mut address = Some(Address { offset: start.offset.saturating_add(field_offsets), ..start });
        for step in &steps {
            let index = processor.registers[step.index];
            doubt = doubt.or(index.bit_doubt());
            let index = Int { bits: index.bits, width: step.width }.signed();
            address = address.and_then(|from| step.take(from, index, processor));
        }
        processor.registers[result] = match address {
            Some(address) => Value { bits: address.to_bits(), doubt },
            None if doubt.is_undefined() => Value { bits, doubt },
            None => {
                let origin = Origin { kind: UndefinedKind::OutOfBounds, at, is_certain: doubt.is_none() };
                processor.diagnostics.report(origin, Effect::UnusedPointer, at);
                Value::undefined(origin)
            }
        };
    });
    Ok(())
}

fn array_length(it: &mut Operation) -> Lowered {
    let [block, field] = it.leading()?;
    let block = it.pointer(block)?;
    let array = block.arrangement.member(&block.pointee, field as usize).or_invalid()?;
    let (start, stride) = (array.distance, array.arrangement.element(array.ty).or_invalid()?.distance);
    require(stride > 0)?;
    let (block, result, at) = (block.register, it.result()?.single()?, it.at);
    it.emit(1, move |processor| {
        processor.registers[result] = match processor.follow(block, at) {
            Ok(bits) => match processor.memory.region(Address::from_bits(bits)) {
                Some(region) => Value::known((region.bytes.len() as u64).saturating_sub(start) / stride),
                None => processor.out_of_bounds(at),
            },
            Err(undefined) => undefined,
        };
    });
    Ok(())
}

fn on_pointers(it: &mut Operation, compute: impl Fn(u64, u64) -> u64 + 'static) -> Lowered {
    let (arguments, result) = (it.arguments()?, it.result()?);
    it.componentwise(&arguments, &result, move |[a, b]| Value {
        bits: compute(a.bits, b.bits),
        doubt: joint_doubt(&[a, b]),
    })
}

fn difference(it: &mut Operation) -> Lowered {
    let [first] = it.leading()?;
    let stride = i64::try_from(neighbour_stride(it, first)?).ok().filter(|stride| *stride > 0).or_invalid()?;
    let mask = low_bits(it.result()?.number()?.width());
    on_pointers(it, move |a, b| (a.wrapping_sub(b) as i64 / stride) as u64 & mask)
}
