//! Images, each of which is one texel large, so that no filter or level of detail matters.
//!
//! The images of a user's own harness may be larger. So a texel beyond the first is unknown, and not out of bounds.

use std::ops::Range;

use spirv::{Dim, ImageOperands, Op};

use crate::analysis::declarations::{ImageShape, Shape};
use crate::evaluate::lower::builder::{LowerError, Lowered, OrInvalid, Register, require};
use crate::evaluate::lower::operation::Operation;
use crate::evaluate::machine::diagnostics::Effect;
use crate::evaluate::machine::memory::{Address, RegionKind, TexelAddress};
use crate::evaluate::machine::processor::Processor;
use crate::evaluate::number::value::{Doubt, UndefinedKind, Value, first_undefined, joint_doubt};

pub fn lower(op: Op, it: &mut Operation) -> Option<Lowered> {
    use Op::*;
    Some(match op {
        SampledImage | Image => same_image(it),
        ImageSampleImplicitLod | ImageSampleExplicitLod => read(it, Lookup::Sample),
        ImageSampleProjImplicitLod | ImageSampleProjExplicitLod => read(it, Lookup::Sample),
        ImageGather => read(it, Lookup::Gather),
        ImageFetch => read(it, Lookup::Fetch),
        ImageRead if !it.builder.writes_images => read(it, Lookup::Fetch),
        ImageRead | ImageDrefGather | ImageQueryLod => read(it, Lookup::Unknown),
        ImageSampleDrefImplicitLod | ImageSampleDrefExplicitLod => read(it, Lookup::Unknown),
        ImageSampleProjDrefImplicitLod | ImageSampleProjDrefExplicitLod => read(it, Lookup::Unknown),
        ImageWrite => write(it),
        ImageQuerySize | ImageQuerySizeLod | ImageQueryLevels | ImageQuerySamples => query(it),
        _ => return None,
    })
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Lookup {
    /// Any coordinates give the texel.
    Sample,
    /// Four times one channel of the texel.
    Gather,
    /// Only coordinates of zero give the texel.
    Fetch,
    Unknown,
}

fn shape_of(image: &Register) -> Lowered<ImageShape> {
    let (Shape::Image(shape) | Shape::SampledImage(shape)) = image.ty.shape else { return Err(LowerError::Invalid) };
    Ok(shape)
}

fn same_image(it: &mut Operation) -> Lowered {
    let ([image], result) = (it.arguments()?, it.result()?);
    shape_of(&image).and(shape_of(&result))?;
    it.emit(1, move |processor| processor.copy(image.start, result.start, 1));
    Ok(())
}

fn query(it: &mut Operation) -> Lowered {
    let result = it.result()?;
    it.builder.emit_fill(&result, Value::guess(1));
    Ok(())
}

/// The components of a coordinate that the image has a use for. Compilers leave the others undefined.
fn used_coordinates(image: &Register, coordinate: &Register) -> Lowered<Range<usize>> {
    let ImageShape { dim, layered: is_arrayed, .. } = shape_of(image)?;
    let dimensions = match dim {
        Dim::Dim1D | Dim::DimBuffer => 1,
        Dim::Dim3D | Dim::DimCube => 3,
        _ => 2,
    };
    Ok(coordinate.start..coordinate.start + coordinate.len().min(dimensions + usize::from(is_arrayed)))
}

/// The registers of the level, the offset and the sample that follow a mask of image operands.
fn further_coordinates(it: &mut Operation, operands: &[u32]) -> Lowered<Vec<usize>> {
    let Some((&mask, mut ids)) = operands.split_first() else { return Ok(Vec::new()) };
    if ImageOperands::from_bits_truncate(mask).contains(ImageOperands::MAKE_TEXEL_VISIBLE) {
        // Its operand is the last, and is a scope.
        ids.split_off_last();
    }
    let mut registers = Vec::new();
    for &id in ids {
        registers.extend(it.value(id)?.range().take(4));
    }
    Ok(registers)
}

fn texel_of(image: Value, processor: &Processor) -> Option<[u64; 4]> {
    match processor.memory.region(Address::from_bits(image.bits))?.kind {
        RegionKind::Image(texel) if image.doubt.is_none() => texel,
        _ => None,
    }
}

fn read(it: &mut Operation, lookup: Lookup) -> Lowered {
    let (&[image, coordinate], operands) = it.words.split_first_chunk().or_invalid()?;
    let (image, coordinate, result) = (it.value(image)?, it.value(coordinate)?, it.result()?);
    require(result.len() <= 4)?;
    let mut inputs: Vec<usize> = used_coordinates(&image, &coordinate)?.collect();
    let mut channels = [0, 1, 2, 3];
    let mut is_known = lookup != Lookup::Unknown;
    match lookup {
        Lookup::Fetch => inputs.extend(further_coordinates(it, operands)?),
        Lookup::Gather => match it.builder.constant(*operands.first().or_invalid()?) {
            Some(channel @ 0..4) => channels = [channel as usize; 4],
            _ => is_known = false,
        },
        Lookup::Sample | Lookup::Unknown => {}
    }
    // The data is for the image's own scalar, and a result of another width would need converting.
    is_known &= shape_of(&image)?.scalar.bits == result.number()?.width();
    let (image, width, result, at) = (image.start, result.number()?.width(), result.range(), it.at);
    it.emit(8, move |processor| {
        let image = processor.registers[image];
        processor.diagnostics.note_choice(image.doubt, Effect::Address, at);
        let coordinates = || inputs.iter().map(|register| processor.registers[*register]);
        let undefined = coordinates().find(|value| value.doubt.is_undefined());
        let hits = match lookup {
            Lookup::Fetch => coordinates().all(|value| value == Value::known(0)),
            // An unknown coordinate may be a NaN, for which nothing is promised.
            _ => coordinates().all(|value| value.doubt != Doubt::Unknown),
        };
        let texel = texel_of(image, processor);
        for (register, channel) in result.clone().zip(channels) {
            let bits = texel.map_or(0, |texel| texel[channel]);
            let value = Value::known_if(is_known && hits && texel.is_some(), bits).cut_to(width);
            processor.registers[register] = undefined.unwrap_or(value);
        }
    });
    Ok(())
}

/// What an image holds afterwards is not modelled, but a write can still be undefined.
fn write(it: &mut Operation) -> Lowered {
    let [image, coordinate, texel] = it.arguments()?;
    let is_plain = it.words.len() == 3;
    let (coordinate, image, at) = (used_coordinates(&image, &coordinate)?, image.start, it.at);
    // The format may have one channel only, and then the others are ignored.
    let first_channel = texel.range().next().or_invalid()?;
    it.emit(16, move |processor| {
        let (image, coordinates) = (processor.registers[image], &processor.registers[coordinate.clone()]);
        if let Some(undefined) = first_undefined(&[image]).or(first_undefined(coordinates)) {
            return processor.diagnostics.note_choice(undefined.doubt, Effect::Address, at);
        }
        let mut texel = TexelAddress { region: Address::from_bits(image.bits).region, coordinates: [0; 4] };
        for (place, value) in texel.coordinates.iter_mut().zip(coordinates) {
            *place = value.bits;
        }
        let is_located = is_plain && joint_doubt(coordinates).is_none();
        processor.diagnostics.note_output(processor.registers[first_channel].doubt, at);
        let Some(region) = processor.memory.regions.get_mut(texel.region as usize) else { return };
        region.was_written = true;
        if is_located && region.descriptors == 1 && processor.memory.texel_write_races(texel) {
            processor.diagnostics.violate(UndefinedKind::Race, at);
        }
    });
    Ok(())
}
