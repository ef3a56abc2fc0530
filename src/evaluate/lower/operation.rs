//! One instruction on its way to becoming actions, and the shapes that most instructions share.

use std::array;

use smallvec::SmallVec;
use spirv::Decoration;

use super::arrangement::{Arrangement, number_of};
use super::builder::{Builder, Lowered, OrInvalid, Register, require};
use super::pointer::Pointer;
use crate::analysis::declarations::{ScalarKind, ScalarType};
use crate::evaluate::machine::processor::Processor;
use crate::evaluate::number::format::FloatFormat;
use crate::evaluate::number::real::Real;
use crate::evaluate::number::value::{
    Doubt, InstructionNumber, Int, Origin, UndefinedKind, Value, first_undefined, joint_doubt, low_bits,
};
use crate::module::Id;

/// The scalars of a vector or a matrix.
pub type Reals = SmallVec<[Real; 4]>;

pub struct Operation<'a> {
    pub builder: &'a mut Builder,
    pub id: Option<Id>,
    /// The operands; for an extended instruction, those after its number.
    pub words: &'a [u32],
    pub at: InstructionNumber,
    /// Whether it is decorated with `RelaxedPrecision`.
    pub is_relaxed: bool,
}

impl Operation<'_> {
    pub fn is_decorated(&self, decoration: Decoration) -> bool {
        self.id.is_some_and(|id| self.builder.is_decorated(id, decoration))
    }

    pub fn result(&mut self) -> Lowered<Register> {
        self.builder.register(self.id.or_invalid()?, self.at)
    }

    pub fn value(&mut self, id: Id) -> Lowered<Register> {
        self.builder.register(id, self.at)
    }

    pub fn pointer(&mut self, id: Id) -> Lowered<Pointer> {
        self.builder.pointer(id, self.at)
    }

    pub fn leading<const N: usize>(&self) -> Lowered<[u32; N]> {
        self.words.first_chunk().copied().or_invalid()
    }

    /// The first operands as the inputs of a computation, which may narrow them if it is relaxed.
    pub fn arguments<const N: usize>(&mut self) -> Lowered<[Register; N]> {
        let mut arguments = SmallVec::<[Register; 4]>::new();
        for id in self.leading::<N>()? {
            let argument = self.value(id)?;
            arguments.push(if self.is_relaxed { self.relaxed_copy(&argument)? } else { argument });
        }
        Ok(array::from_fn(|index| arguments[index].clone()))
    }

    pub fn relaxed_copy(&mut self, original: &Register) -> Lowered<Register> {
        let copy = self.builder.allocate(original.ty.clone(), self.at)?;
        self.builder.emit_copy(original, &copy)?;
        self.relax(&copy);
        Ok(copy)
    }

    /// Allows for a driver that holds the 32-bit numbers of a value in 16 bits.
    pub fn relax(&mut self, register: &Register) {
        let (range, ty, at) = (register.range(), register.ty.clone(), self.at);
        self.emit(range.len(), move |processor| {
            let mut values = processor.registers[range.clone()].iter_mut();
            Arrangement::REGISTERS.for_each_scalar(&ty, 0, &mut |_, ty| {
                let Some(value) = values.next().filter(|value| !value.doubt.is_undefined()) else { return };
                let Some(ScalarType { kind, bits: 32 }) = number_of(ty) else { return };
                if kind == ScalarKind::Float {
                    *value = Real::read(*value, FloatFormat { width: 32, is_relaxed: true }).rounded().write(at);
                } else if !fits_16_bits(value.bits, kind == ScalarKind::Signed) {
                    *value = value.depending_on(Doubt::Unknown);
                }
            });
        });
    }

    pub fn emit(&mut self, scalars: usize, action: impl Fn(&mut Processor) + 'static) {
        self.builder.emit(scalars, action);
    }

    pub fn format(&self, register: &Register) -> Lowered<FloatFormat> {
        let ScalarType { kind, bits: width } = register.number()?;
        require(kind == ScalarKind::Float).map(|()| FloatFormat { width, is_relaxed: self.is_relaxed && width == 32 })
    }

    /// Computes each component of `result` from the same one of each argument. A scalar argument serves them all.
    pub fn componentwise<const N: usize>(
        &mut self,
        arguments: &[Register; N],
        result: &Register,
        compute: impl Fn([Value; N]) -> Value + 'static,
    ) -> Lowered {
        let (start, count) = (result.start, result.len());
        require(arguments.iter().all(|argument| argument.len() == count || argument.len() == 1))?;
        let starts = arguments.each_ref().map(|argument| argument.start);
        let strides = arguments.each_ref().map(|argument| usize::from(argument.len() > 1));
        self.emit(count, move |processor| {
            let registers = &mut processor.registers;
            for component in 0..count {
                let values = array::from_fn(|index| registers[starts[index] + component * strides[index]]);
                registers[start + component] = compute(values);
            }
        });
        Ok(())
    }

    /// An operation on the bits of integers or Booleans. `compute` gives `None` outside its domain.
    pub fn on_integers<const N: usize>(&mut self, compute: impl Fn([Int; N]) -> Option<u64> + 'static) -> Lowered {
        let (arguments, result) = (self.arguments()?, self.result()?);
        self.on_these_integers(&arguments, &result, compute)
    }

    pub fn on_these_integers<const N: usize>(
        &mut self,
        arguments: &[Register; N],
        result: &Register,
        compute: impl Fn([Int; N]) -> Option<u64> + 'static,
    ) -> Lowered {
        let mut widths = [0; N];
        for (width, argument) in widths.iter_mut().zip(arguments) {
            *width = argument.number()?.width();
        }
        let (mask, at) = (low_bits(result.number()?.width()), self.at);
        self.componentwise(arguments, result, move |values| {
            let doubt = joint_doubt(&values);
            match compute(array::from_fn(|index| Int { bits: values[index].bits, width: widths[index] })) {
                Some(bits) => Value { bits: bits & mask, doubt },
                None if doubt.is_undefined() => Value { bits: 0, doubt },
                None => {
                    // The last operand is the divisor or the shift, which leaves the domain whatever the first is.
                    let is_certain = joint_doubt(&values[(N - 1).min(1)..]).is_none();
                    Value::undefined(Origin { kind: UndefinedKind::Domain, at, is_certain })
                }
            }
        })
    }

    /// An operation on floats, component by component.
    pub fn on_floats<const N: usize>(&mut self, compute: fn([Real; N]) -> Real) -> Lowered {
        let (arguments, result) = (self.arguments()?, self.result()?);
        self.on_these_floats(&arguments, &result, compute)
    }

    pub fn on_these_floats<const N: usize>(
        &mut self,
        arguments: &[Register; N],
        result: &Register,
        compute: fn([Real; N]) -> Real,
    ) -> Lowered {
        let write = self.float_writer();
        self.reading_floats(arguments, result, move |reals| write(compute(reals)))
    }

    /// An operation from floats to any type, component by component.
    pub fn reading_floats<const N: usize>(
        &mut self,
        arguments: &[Register; N],
        result: &Register,
        compute: impl Fn([Real; N]) -> Value + 'static,
    ) -> Lowered {
        let format = self.format(&arguments[0])?;
        self.componentwise(arguments, result, move |values| {
            first_undefined(&values).unwrap_or_else(|| compute(values.map(|value| Real::read(value, format))))
        })
    }

    /// An operation in which every scalar of the result may depend on every scalar of each argument.
    pub fn on_whole_floats<const N: usize>(
        &mut self,
        arguments: &[Register; N],
        compute: impl Fn([Reals; N]) -> Reals + 'static,
    ) -> Lowered {
        let (result, write) = (self.result()?.range(), self.float_writer());
        let mut formats = [FloatFormat::of_width(32); N];
        for (format, argument) in formats.iter_mut().zip(arguments) {
            *format = self.format(argument)?;
        }
        let ranges = arguments.each_ref().map(Register::range);
        self.emit(result.len() * ranges[0].len(), move |processor| {
            let registers = &mut processor.registers;
            if let Some(undefined) = ranges.iter().find_map(|range| first_undefined(&registers[range.clone()])) {
                registers[result.clone()].fill(undefined);
                return;
            }
            let read = |index: usize| {
                registers[ranges[index].clone()].iter().map(|value| Real::read(*value, formats[index])).collect()
            };
            let reals = compute(array::from_fn(read));
            for (register, real) in registers[result.clone()].iter_mut().zip(reals) {
                *register = write(real);
            }
        });
        Ok(())
    }

    /// Makes the result of this instruction from a range.
    pub fn float_writer(&self) -> impl Fn(Real) -> Value + Copy + use<> {
        let (at, keeps_infinities) = (self.at, self.builder.keeps_infinities);
        move |real| if keeps_infinities { real.forgiven() } else { real }.write(at)
    }

    /// The two fields of a result that is a pair.
    pub fn result_pair(&mut self) -> Lowered<[Register; 2]> {
        let result = self.result()?;
        let fields: &[_; 2] = result.ty.members().first_chunk().or_invalid()?;
        Ok(fields
            .each_ref()
            .map(|field| Register { start: result.start + field.first_scalar, ty: field.layout.clone() }))
    }
}

/// Beyond 15 bits, an unsigned number would depend on whether the driver widens it with a sign.
fn fits_16_bits(bits: u64, is_signed: bool) -> bool {
    i16::try_from(bits as i32).is_ok_and(|narrow| is_signed || narrow >= 0)
}
