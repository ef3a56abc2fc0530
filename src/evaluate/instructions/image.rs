//! The handles and sizes of images, and the operands that all image instructions share.
//!
//! A handle is an `Address`, whose offset is the index in an array of descriptors. A sampled image is two handles.

use std::ops::Range;

use spirv::{Decoration, Dim, ImageOperands, Op};

use crate::analysis::declarations::{ImageType, Shape};
use crate::data::ImageData;
use crate::evaluate::lower::builder::{LowerError, Lowered, OrInvalid, Register, require};
use crate::evaluate::lower::operation::Operation;
use crate::evaluate::lower::pointer::{AccessKind, AccessRules};
use crate::evaluate::machine::memory::Address;
use crate::evaluate::machine::processor::Processor;
use crate::evaluate::number::value::{UndefinedKind, Value};
use crate::module::Id;

pub fn lower(op: Op, it: &mut Operation) -> Option<Lowered> {
    Some(match op {
        Op::SampledImage => join_handles(it, 2),
        Op::Image => join_handles(it, 1),
        Op::ImageQuerySize | Op::ImageQuerySizeLod => query_size(it),
        Op::ImageQueryLevels => query_unchanging(it, Value::known(1)),
        Op::ImageQuerySamples => query_unchanging(it, Value::guess(1)),
        _ => return None,
    })
}

/// The registers of the operands that follow a mask of image operands.
#[derive(Default)]
pub struct FurtherOperands {
    pub mask: u32,
    /// All that chooses a level of detail.
    pub detail: Vec<usize>,
    /// One offset, or four for a gather.
    pub offsets: Range<usize>,
    pub offset_width: u32,
    pub sample: Option<usize>,
}

impl FurtherOperands {
    pub fn of(it: &mut Operation, words: &[u32]) -> Lowered<Self> {
        use ImageOperands as Bit;
        let Some((&mask, mut ids)) = words.split_first() else { return Ok(Self::default()) };
        let mut further = Self { mask, ..Self::default() };
        for bit in Bit::from_bits(mask).ok_or(LowerError::Unmodelled)?.iter() {
            let mut next = || it.value(*ids.split_off_first().or_invalid()?);
            if bit.intersects(Bit::BIAS | Bit::LOD | Bit::MIN_LOD) {
                further.detail.push(next()?.single()?);
            } else if bit == Bit::GRAD {
                further.detail.extend(next()?.range().take(3).chain(next()?.range().take(3)));
            } else if bit.intersects(Bit::CONST_OFFSET | Bit::OFFSET | Bit::CONST_OFFSETS | Bit::OFFSETS) {
                let offsets = next()?;
                further.offset_width = offsets.ty.without_arrays().scalar().or_invalid()?.bits;
                further.offsets = offsets.range();
            } else if bit == Bit::SAMPLE {
                further.sample = Some(next()?.single()?);
            } else if bit.intersects(Bit::MAKE_TEXEL_AVAILABLE | Bit::MAKE_TEXEL_VISIBLE) {
                next()?;
            }
        }
        require(further.offsets.len() <= 8).map(|()| further)
    }

    pub fn has(&self, bits: ImageOperands) -> bool {
        self.mask & bits.bits() != 0
    }
}

/// The coordinates within a layer or a face.
pub fn dimensions(shape: ImageType) -> usize {
    match shape.dim {
        Dim::Dim1D | Dim::DimBuffer => 1,
        Dim::Dim3D => 3,
        _ => 2,
    }
}

fn shape_of(image: &Register) -> Lowered<ImageType> {
    let (Shape::Image(shape) | Shape::SampledImage(shape)) = image.ty.shape else { return Err(LowerError::Invalid) };
    Ok(shape)
}

/// The image that an instruction uses, after emitting what notices a use that its decorations forbid.
pub fn image_operand(it: &mut Operation, id: Id, kind: AccessKind) -> Lowered<(Register, ImageType)> {
    let (image, at) = (it.value(id)?, it.at);
    let rules = it.builder.handle_rules.get(&id).copied().unwrap_or_default();
    if rules.forbids(kind) {
        it.emit(0, move |processor| processor.diagnostics.violate(UndefinedKind::ForbiddenAccess, at));
    }
    if rules.must_be_uniform && !it.builder.is_decorated(id, Decoration::NonUniform) {
        for (operand, handle) in (0..2).zip(image.range()) {
            it.emit(16, move |processor| processor.require_uniform(processor.registers[handle], operand, at));
        }
    }
    shape_of(&image).map(|shape| (image, shape))
}

/// The data behind a handle, if it is of the kind that the instruction takes it for.
pub fn image_data(processor: &Processor, handle: Value, shape: ImageType) -> Option<ImageData> {
    let image = processor.memory.region(Address::from_bits(handle.bits))?.image?;
    (handle.doubt.is_none() && image.scalar == shape.scalar).then_some(image)
}

fn join_handles(it: &mut Operation, count: usize) -> Lowered {
    let (result, mut rules) = (it.result()?, AccessRules::default());
    require(result.len() == count)?;
    for (&id, target) in it.words.get(..count).or_invalid()?.iter().zip(result.range()) {
        let source = it.value(id)?.range().next().or_invalid()?;
        rules.must_be_uniform |= it.builder.handle_rules.get(&id).is_some_and(|rules| rules.must_be_uniform);
        it.emit(1, move |processor| processor.copy(source, target, 1));
    }
    it.builder.handle_rules.insert(it.id.or_invalid()?, rules);
    Ok(())
}

fn query_unchanging(it: &mut Operation, answer: Value) -> Lowered {
    let result = it.result()?;
    it.builder.emit_fill(&result, answer);
    Ok(())
}

fn query_size(it: &mut Operation) -> Lowered {
    let [image] = it.arguments()?;
    let (shape, result, at) = (shape_of(&image)?, it.result()?.range(), it.at);
    let level = it.words.get(1).map(|level| it.value(*level)?.single()).transpose()?;
    it.emit(1, move |processor| {
        let level = level.map_or(Value::known(0), |level| processor.registers[level]);
        let data = image_data(processor, processor.registers[image.start], shape);
        let region = Address::from_bits(processor.registers[image.start].bits).region;
        processor.memory.regions.get_mut(region as usize).into_iter().for_each(|region| region.was_measured = true);
        // An application's image may have that level.
        let is_known = level == Value::known(0);
        if !is_known || data.is_none() {
            processor.diagnostics.unmodelled(at);
        }
        for (axis, register) in result.clone().enumerate() {
            let size = data.map(|data| match data.extent[..dimensions(shape)].get(axis) {
                Some(size) => *size,
                None => data.layers / if shape.dim == Dim::DimCube { 6 } else { 1 },
            });
            let size = Value::known_if(is_known && size.is_some(), size.unwrap_or(1).into());
            processor.registers[register] = size.depending_on(level.doubt);
        }
    });
    Ok(())
}
