//! Lookups through a sampler, which takes the nearest texel and clamps to the edge.
//!
//! A coordinate is a range, and a device may round it too. So a result is a range over all texels that it may touch.

use std::ops::{Range, RangeInclusive};

use spirv::{Dim, Op};

use super::float::compared;
use super::image::{FurtherOperands, dimensions, image_data, image_operand};
use crate::analysis::declarations::ImageType;
use crate::data::{ImageData, TexelEncoding};
use crate::evaluate::lower::builder::{Lowered, OrInvalid, require};
use crate::evaluate::lower::operation::Operation;
use crate::evaluate::lower::pointer::AccessKind;
use crate::evaluate::machine::diagnostics::Effect;
use crate::evaluate::machine::memory::Address;
use crate::evaluate::machine::processor::Processor;
use crate::evaluate::machine::region::RegionKind;
use crate::evaluate::number::format::FloatFormat;
use crate::evaluate::number::real::Real;
use crate::evaluate::number::value::{InstructionNumber, Int, Value};

/// Vulkan asks for four bits of a coordinate below the texel.
const SUBTEXEL_ERROR: f64 = 1.0 / 16.0;
/// The offsets that every device takes.
const OFFSETS: RangeInclusive<i64> = -8..=7;
/// A lookup that may touch more texels is unknown.
const TEXEL_LIMIT: usize = 64;
/// From the first of the four texels of a gather to each, in the order of the result.
const GATHERED: [[i64; 2]; 4] = [[0, 1], [1, 1], [1, 0], [0, 0]];

#[derive(Clone, Copy)]
struct Form {
    is_projective: bool,
    compares: bool,
    gathers: bool,
}

pub fn lower(op: Op, it: &mut Operation) -> Option<Lowered> {
    use Op::*;
    let (is_projective, compares, gathers) = match op {
        ImageSampleImplicitLod | ImageSampleExplicitLod => (false, false, false),
        ImageSampleProjImplicitLod | ImageSampleProjExplicitLod => (true, false, false),
        ImageSampleDrefImplicitLod | ImageSampleDrefExplicitLod => (false, true, false),
        ImageSampleProjDrefImplicitLod | ImageSampleProjDrefExplicitLod => (true, true, false),
        ImageGather => (false, false, true),
        ImageDrefGather => (false, true, true),
        _ => return None,
    };
    Some(lookup(it, Form { is_projective, compares, gathers }))
}

struct Lookup {
    form: Form,
    /// The registers of the image's handle and the sampler's.
    handles: Range<usize>,
    shape: ImageType,
    /// Those that the image has a use for. The last may be a layer or a divisor.
    coordinates: Range<usize>,
    format: FloatFormat,
    /// The depth to compare with, or the channel to gather.
    third: Option<usize>,
    further: FurtherOperands,
    at: InstructionNumber,
}

fn lookup(it: &mut Operation, form: Form) -> Lowered {
    let (&[image, coordinate], mut rest) = it.words.split_first_chunk().or_invalid()?;
    let ((image, shape), coordinate, result) =
        (image_operand(it, image, AccessKind::Load)?, it.value(coordinate)?, it.result()?);
    let third = if form.compares || form.gathers {
        Some(it.value(*rest.split_off_first().or_invalid()?)?.single()?)
    } else {
        None
    };
    let count =
        dimensions(shape) + usize::from(shape.dim == Dim::DimCube) + usize::from(shape.layered || form.is_projective);
    require(image.len() == 2 && coordinate.len() >= count && count <= 4 && result.len() <= 4)?;
    let (coordinates, format) = (coordinate.start..coordinate.start + count, it.format(&coordinate)?);
    let (further, at) = (FurtherOperands::of(it, rest)?, it.at);
    let lookup = Lookup { form, handles: image.range(), shape, coordinates, format, third, further, at };
    // The data is for the image's own scalar, and a result of another width would need converting.
    let is_known = shape.scalar.bits == result.number()?.width();
    it.emit(32, move |processor| {
        for handle in lookup.handles.clone() {
            processor.diagnostics.note_choice(processor.registers[handle].doubt, Effect::Address, at);
        }
        let values = lookup.undefined_operand(processor).map(|undefined| [undefined; 4]);
        let values = values.or_else(|| lookup.values(processor).filter(|_| is_known)).unwrap_or([Value::guess(0); 4]);
        processor.registers[result.range()].copy_from_slice(&values[..result.len()]);
    });
    Ok(())
}

impl Lookup {
    fn undefined_operand(&self, processor: &Processor) -> Option<Value> {
        let further = self.further.detail.iter().copied().chain(self.further.offsets.clone());
        let operands = self.coordinates.clone().chain(self.third).chain(further);
        operands.map(|register| processor.registers[register]).find(|value| value.doubt.is_undefined())
    }

    /// Gives `None` where the result is unknown.
    fn values(&self, processor: &Processor) -> Option<[Value; 4]> {
        let (registers, form) = (&processor.registers, self.form);
        let image = image_data(processor, registers[self.handles.start], self.shape)?;
        let sampler = processor.memory.region(Address::from_bits(registers[self.handles.end - 1].bits))?;
        let is_depth = image.format.encoding == TexelEncoding::Depth;
        let is_fitting = sampler.kind == RegionKind::Handle { compares: form.compares } && (is_depth || !form.compares);
        // A gather from a cube may reach into other faces, which is not modelled.
        if !is_fitting || (form.gathers && self.shape.dim == Dim::DimCube) {
            return None;
        }
        let real = |register: usize| Real::read(registers[register], self.format);
        let divisor = form.is_projective.then(|| real(self.coordinates.end - 1));
        let projected = |register| divisor.map_or(real(register), |divisor| (real(register) / divisor).forgiven());
        let mut coordinates = [real(self.coordinates.start); 4];
        for (coordinate, register) in coordinates.iter_mut().zip(self.coordinates.clone()) {
            // An unknown coordinate may be a NaN, for which nothing is promised.
            *coordinate = Some(projected(register)).filter(|coordinate| !coordinate.is_unknown())?;
        }
        let mut values = [Value::guess(0); 4];
        for (index, value) in values.iter_mut().enumerate().take(if form.compares && !form.gathers { 1 } else { 4 }) {
            let channel = match self.third {
                _ if form.compares => 0,
                Some(channel) => registers[channel]
                    .doubt
                    .is_none()
                    .then_some(registers[channel].bits as usize)
                    .filter(|channel| *channel < 4)?,
                None => index,
            };
            // Of a depth image, only the first channel is defined.
            if is_depth && channel > 0 {
                continue;
            }
            *value = self.range_over(image, self.touched(image, coordinates, self.offset(processor, index)?)?, channel);
            if let Some(reference) = self.third.filter(|_| form.compares) {
                let format = FloatFormat::of_width(image.scalar.bits);
                let passes = compared(projected(reference), Real::read(*value, format), f64::le);
                *value = Value { bits: format.encode(passes.bits as f64), ..passes };
            }
        }
        Some(values)
    }

    /// In texels, for one component of the result.
    fn offset(&self, processor: &Processor, component: usize) -> Option<[i64; 3]> {
        let FurtherOperands { ref offsets, offset_width, .. } = self.further;
        let is_one_each = offsets.len() == 8;
        let mut total = [0; 3];
        let given = offsets.clone().skip(if is_one_each { 2 * component } else { 0 }).take(dimensions(self.shape));
        for (total, register) in total.iter_mut().zip(given) {
            let offset = Some(processor.registers[register]).filter(|offset| offset.doubt.is_none())?;
            *total = Some(Int { bits: offset.bits, width: offset_width }.signed()).filter(|it| OFFSETS.contains(it))?;
        }
        if self.form.gathers && !is_one_each {
            total = [total[0] + GATHERED[component][0], total[1] + GATHERED[component][1], 0];
        }
        Some(total)
    }

    /// The texels that may be taken: along each axis, and then the layers.
    fn touched(&self, image: ImageData, coordinates: [Real; 4], offset: [i64; 3]) -> Option<[RangeInclusive<u32>; 4]> {
        let mut touched = [0..=0, 0..=0, 0..=0, 0..=0];
        let (mut position, mut face, mut faces) = ([coordinates[0], coordinates[1], coordinates[2]], 0, 1);
        if self.shape.dim == Dim::DimCube {
            let Some(on_face) = cube_face(position) else {
                // Without any direction, not even a texel of the image is promised.
                return (image.is_uniform && position.iter().any(|along| along.abs().low() > 0.0)).then_some(touched);
            };
            ((face, [position[0], position[1]]), faces) = (on_face, 6);
        }
        if image.is_uniform {
            return Some(touched);
        }
        let between = |low: f64, high: f64, size: u32| {
            let [low, high] = [low, high].map(|along| along.floor().clamp(0.0, f64::from(size - 1)) as u32);
            low..=high
        };
        for axis in 0..dimensions(self.shape) {
            let (size, along) = (image.extent[axis], position[axis].blurred(2.0));
            let shift = offset[axis] as f64 - if self.form.gathers { 0.5 } else { 0.0 };
            let [low, high] = [along.low(), along.high()].map(|along| along * f64::from(size) + shift);
            touched[axis] = between(low - SUBTEXEL_ERROR, high + SUBTEXEL_ERROR, size);
        }
        let mut layers = 0..=0;
        if self.shape.layered {
            let layer = coordinates[self.coordinates.len() - 1];
            layers = between(
                layer.low() + 0.5 - SUBTEXEL_ERROR,
                layer.high() + 0.5 + SUBTEXEL_ERROR,
                (image.layers / faces).max(1),
            );
        }
        touched[3] = layers.start() * faces + face..=layers.end() * faces + face;
        (touched.iter().map(|range| range.clone().count()).product::<usize>() <= TEXEL_LIMIT).then_some(touched)
    }

    fn range_over(&self, image: ImageData, [xs, ys, zs, layers]: [RangeInclusive<u32>; 4], channel: usize) -> Value {
        let middle = |range: &RangeInclusive<u32>| range.start().midpoint(*range.end());
        let nearest = image.texel([middle(&xs), middle(&ys), middle(&zs)], middle(&layers))[channel];
        let mut others = Vec::new();
        for (layer, z) in layers.flat_map(|layer| zs.clone().map(move |z| (layer, z))) {
            let rows = ys.clone().flat_map(|y| xs.clone().map(move |x| image.texel([x, y, z], layer)[channel]));
            others.extend(rows.filter(|other| *other != nearest));
        }
        if others.is_empty() || !image.scalar.is_float() {
            return Value::known_if(others.is_empty(), nearest);
        }
        let format = FloatFormat::of_width(image.scalar.bits);
        let error =
            others.iter().map(|other| (format.decode(*other) - format.decode(nearest)).abs()).fold(0.0, f64::max);
        Real::within(format.decode(nearest), error, format).write(self.at)
    }
}

/// The face that a direction points to and the place on it, unless it is so near an edge that a device may take another.
fn cube_face([x, y, z]: [Real; 3]) -> Option<(u32, [Real; 2])> {
    let faces = [(x, -z, -y), (-x, z, -y), (y, x, z), (-y, x, -z), (z, x, -y), (-z, -x, -y)];
    let is_facing =
        |(major, s, t): &(Real, Real, Real)| major.low() * (1.0 - SUBTEXEL_ERROR) > s.abs().high().max(t.abs().high());
    let face = faces.iter().position(is_facing)?;
    let (major, s, t) = faces[face];
    let place = [s, t].map(|along| along / major * x.constant(0.5) + x.constant(0.5));
    place.iter().all(|along| !along.is_unknown()).then_some((face as u32, place))
}
