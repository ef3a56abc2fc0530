//! Reading and writing one texel, which integers name.

use std::ops::Range;

use spirv::{Dim, ImageOperands, Op};

use super::image::{FurtherOperands, dimensions, image_data, image_operand};
use crate::analysis::declarations::{ImageType, ScalarKind, Shape};
use crate::data::{ImageData, TexelEncoding};
use crate::evaluate::lower::builder::{LowerError, Lowered, OrInvalid, Register, require};
use crate::evaluate::lower::operation::Operation;
use crate::evaluate::lower::pointer::{AccessKind, Pointer};
use crate::evaluate::machine::diagnostics::Effect;
use crate::evaluate::machine::memory::Address;
use crate::evaluate::machine::processor::Processor;
use crate::evaluate::machine::races::Access;
use crate::evaluate::machine::region::RegionKind;
use crate::evaluate::number::format::FloatFormat;
use crate::evaluate::number::functions::clamp;
use crate::evaluate::number::real::Real;
use crate::evaluate::number::value::{Doubt, InstructionNumber, Int, Origin, UndefinedKind, Value, low_bits};
use crate::module::Id;

/// No device has an image with a longer side.
const LONGEST_SIDE: i64 = 1 << 16;

/// The pointer to a texel that is outside its image, or whose image is not modelled.
pub const NO_TEXEL: Value = Value { bits: 0, doubt: Doubt::Unknown };

pub fn lower(op: Op, it: &mut Operation) -> Option<Lowered> {
    Some(match op {
        Op::ImageFetch | Op::ImageRead => read(it),
        Op::ImageWrite => write(it),
        Op::ImageTexelPointer => texel_pointer(it),
        _ => return None,
    })
}

/// The operands that name one texel by integers.
struct TexelOperands {
    handle: usize,
    shape: ImageType,
    /// Those that the image has a use for. Compilers leave the others undefined.
    coordinates: Range<usize>,
    width: u32,
    further: FurtherOperands,
    at: InstructionNumber,
}

/// A texel within its image.
struct Texel {
    image: ImageData,
    position: [u32; 3],
    layer: u32,
    /// Of its first channel, if the image's texels are kept as bytes.
    address: Option<Address>,
    /// About which texel it is.
    doubt: Doubt,
}

impl TexelOperands {
    fn new(
        it: &mut Operation,
        handle: usize,
        shape: ImageType,
        coordinate: Id,
        further: FurtherOperands,
    ) -> Lowered<Self> {
        let coordinate = it.value(coordinate)?;
        let count = dimensions(shape) + usize::from(shape.layered || shape.dim == Dim::DimCube);
        require(coordinate.len() >= count)?;
        let (coordinates, width) = (coordinate.start..coordinate.start + count, coordinate.number()?.bits);
        Ok(Self { handle, shape, coordinates, width, further, at: it.at })
    }

    fn of_access(it: &mut Operation, kind: AccessKind, further: &[u32]) -> Lowered<Self> {
        let [id, coordinate] = it.leading()?;
        let ((image, shape), further) = (image_operand(it, id, kind)?, FurtherOperands::of(it, further)?);
        let rules = it.builder.handle_rules.get(&id).copied().unwrap_or_default();
        if !rules.is_coherent && !further.has(ImageOperands::NON_PRIVATE_TEXEL) {
            it.builder.incoherent_variables.extend(rules.buffer_variable);
        }
        Self::new(it, image.start, shape, coordinate, further)
    }

    /// The error is what a read gives: undefined for an undefined operand, and otherwise unknown.
    fn locate(&self, processor: &mut Processor) -> Result<Texel, Value> {
        let (handle, further) = (processor.registers[self.handle], &self.further);
        let operands = self.coordinates.clone().chain(further.offsets.clone()).chain(further.detail.iter().copied());
        let doubts = operands.chain(further.sample).map(|register| processor.registers[register].bit_doubt());
        let doubt = doubts.fold(handle.doubt, Doubt::or);
        if let Doubt::Undefined(origin) = doubt {
            processor.diagnostics.report(origin, Effect::Address, self.at);
            return Err(Value::undefined(origin));
        }
        // How many samples a texel has is the device's choice.
        let is_first_sample = further.sample.is_none_or(|sample| processor.registers[sample].bits == 0);
        let image = image_data(processor, handle, self.shape).filter(|_| is_first_sample).ok_or(Value::guess(0))?;
        let signed = |register: usize, width| Int { bits: processor.registers[register].bits, width }.signed();
        let (dimensions, mut place) = (dimensions(self.shape), [0; 4]);
        for (axis, register) in self.coordinates.clone().enumerate() {
            let offset = further.offsets.clone().nth(axis).filter(|_| axis < dimensions);
            let offset = offset.map_or(0, |offset| signed(offset, further.offset_width));
            place[if axis < dimensions { axis } else { 3 }] = signed(register, self.width).wrapping_add(offset);
        }
        let [width, height, depth] = image.extent;
        let is_inside =
            place.iter().zip([width, height, depth, image.layers]).all(|(at, size)| (0..size.into()).contains(at));
        let level = further.detail.first().map_or(0, |level| processor.registers[*level].bits);
        let Address { region, offset: element } = Address::from_bits(handle.bits);
        let first = &processor.memory.regions[region as usize];
        if !is_inside || level != 0 {
            let longest = if self.shape.dim == Dim::DimBuffer { 1 << 31 } else { LONGEST_SIDE };
            let fits_larger = place.iter().all(|at| (0..longest).contains(at)) && level <= LONGEST_SIDE.ilog2().into();
            let is_our_doing = fits_larger && (is_inside || !first.was_measured);
            let kind = if is_our_doing { UndefinedKind::OutsideOurImage } else { UndefinedKind::OutOfBounds };
            processor.diagnostics.note_outside_image(Origin { kind, at: self.at, is_certain: doubt.is_none() });
            return Err(Value::guess(0));
        }
        let [x, y, z, layer] = place.map(|along| along as u32);
        let address = (first.kind == RegionKind::Storage).then(|| Address {
            region: region + element % image.copies,
            offset: (((layer * depth + z) * height + y) * width + x)
                * (first.granule * image.format.channels.len()) as u32,
        });
        // Elements that share one image would be separate in an application.
        let is_shared = address.is_some() && first.descriptors > image.copies;
        let doubt = if is_shared && (element != 0 || first.was_written) { Doubt::Unknown } else { doubt };
        Ok(Texel { image, position: [x, y, z], layer, address, doubt })
    }

    /// Whether values of this type are the image's own scalars, so that none has to be converted.
    fn takes(&self, value: &Register) -> Lowered<bool> {
        let (number, scalar) = (value.number()?, self.shape.scalar);
        let extends = self.further.has(ImageOperands::SIGN_EXTEND | ImageOperands::ZERO_EXTEND);
        let is_signed = scalar.kind == ScalarKind::Signed;
        Ok(number.bits == scalar.bits
            && number.is_float() == scalar.is_float()
            && (!extends || is_signed == self.further.has(ImageOperands::SIGN_EXTEND)))
    }
}

fn read(it: &mut Operation) -> Lowered {
    let operands = TexelOperands::of_access(it, AccessKind::Load, it.words.get(2..).or_invalid()?)?;
    let result = it.result()?;
    require(result.len() <= 4)?;
    let (is_known, width, at) = (operands.takes(&result)?, result.number()?.width(), it.at);
    let may_have_changed = operands.shape.storage && it.builder.writes_images;
    it.emit(16, move |processor| {
        let texel = match operands.locate(processor) {
            Ok(texel) => texel,
            Err(value) => return processor.registers[result.range()].fill(value),
        };
        let (first_values, size) = (texel.image.texel(texel.position, texel.layer), texel.image.scalar.bytes());
        for (channel, register) in result.range().enumerate() {
            let value = match texel.address.filter(|_| channel < texel.image.format.channels.len()) {
                Some(first) => processor.load_shared(
                    first.at(u64::from(first.offset) + (channel * size) as u64),
                    size,
                    Access::Read,
                    at,
                ),
                // Of a depth image, only the first channel is defined.
                None if texel.image.format.encoding == TexelEncoding::Depth && channel > 0 => Value::guess(0),
                None => Value::known_if(texel.address.is_some() || !may_have_changed, first_values[channel]),
            };
            let value = if is_known { value } else { value.depending_on(Doubt::Unknown) };
            processor.registers[register] = value.cut_to(width).chosen_by(texel.doubt);
        }
    });
    Ok(())
}

fn write(it: &mut Operation) -> Lowered {
    let operands = TexelOperands::of_access(it, AccessKind::Store, it.words.get(3..).or_invalid()?)?;
    let [_, _, value] = it.arguments()?;
    let (is_known, at) = (operands.takes(&value)?, it.at);
    it.emit(32, move |processor| {
        if processor.is_discarded {
            return;
        }
        let handle = processor.registers[operands.handle];
        processor.diagnostics.note_choice(handle.doubt, Effect::Address, at);
        let Ok(Texel { image, address: Some(first), doubt, .. }) = operands.locate(processor) else {
            // The format may have one channel only, and then the others are ignored.
            processor.diagnostics.note_output(processor.registers[value.start].doubt, at);
            if operands.coordinates.clone().any(|register| !processor.registers[register].bit_doubt().is_none()) {
                processor.diagnostics.guess(at);
            }
            let region = processor.memory.regions.get_mut(Address::from_bits(handle.bits).region as usize);
            return region.into_iter().for_each(|region| region.was_written = true);
        };
        processor.diagnostics.note_choice(doubt, Effect::Address, at);
        for (channel, &bits) in image.format.channels.iter().enumerate() {
            let given = value.range().nth(channel).map_or(Value::guess(0), |register| processor.registers[register]);
            let given = if is_known { given } else { given.depending_on(Doubt::Unknown) };
            let (size, stored) = (image.scalar.bytes(), as_read_back(given, image, bits, at));
            processor.store_shared(
                first.at(u64::from(first.offset) + (channel * size) as u64),
                size,
                stored,
                Access::Write,
                at,
            );
        }
    });
    Ok(())
}

/// What a channel of so many bits holds after `value` was written to it.
fn as_read_back(value: Value, image: ImageData, bits: u32, at: InstructionNumber) -> Value {
    let single = FloatFormat::of_width(32);
    let normalized = |lowest: f64, steps: u64| {
        let given = Real::read(value, single);
        let clamped = clamp(given, given.constant(lowest), given.constant(1.0));
        // The ends and zero are exact. Elsewhere, either neighbouring step will do.
        let is_exact = clamped.is_exact() && clamped.nearest.fract() == 0.0;
        let steps = steps as f64;
        let nearest = (clamped.nearest * steps).round() / steps;
        let error = clamped.error + (nearest - clamped.nearest).abs() + 1.0 / steps;
        single.exposed(if is_exact { clamped } else { clamped.then(nearest, error).blurred(2.5) }.write(at))
    };
    let whole = Int { bits: value.bits, width: image.scalar.bits };
    match (image.format.encoding, bits) {
        _ if value.doubt.is_undefined() => value,
        (TexelEncoding::Float, 16 | 32) if image.scalar.bits == 32 => {
            let narrow = FloatFormat::of_width(bits);
            let held = Real::read(value, single).converted(narrow).write(at);
            single.exposed(Real::read(held, narrow).converted(single).write(at))
        }
        (TexelEncoding::Unorm, _) if image.scalar.is_float() => normalized(0.0, low_bits(bits)),
        (TexelEncoding::Snorm, _) if image.scalar.is_float() => normalized(-1.0, low_bits(bits - 1)),
        // A number that the channel cannot hold leaves anything there.
        (TexelEncoding::Unsigned, _) if value.bits <= low_bits(bits) => value,
        (TexelEncoding::Signed, _) if (Int { bits: value.bits, width: bits }).signed() == whole.signed() => value,
        _ => value.depending_on(Doubt::Unknown),
    }
}

fn texel_pointer(it: &mut Operation) -> Lowered {
    let [image, coordinate, sample] = it.leading()?;
    let (image, id) = (it.pointer(image)?, it.id.or_invalid()?);
    let Shape::Image(shape) = image.pointee.shape else { return Err(LowerError::Invalid) };
    let further = FurtherOperands { sample: Some(it.value(sample)?.single()?), ..FurtherOperands::default() };
    let operands = TexelOperands::new(it, image.register, shape, coordinate, further)?;
    let result = it.pointer(id)?;
    it.builder.derived.insert(id, Pointer { rules: image.rules, ..result.clone() });
    it.emit(8, move |processor| {
        processor.registers[result.register] = match operands.locate(processor) {
            Ok(Texel { address: Some(address), doubt, .. }) => Value { bits: address.to_bits(), doubt },
            Err(undefined) if undefined.doubt.is_undefined() => undefined,
            _ => NO_TEXEL,
        };
    });
    Ok(())
}
