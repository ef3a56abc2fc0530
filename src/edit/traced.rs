//! Constants for the values that the evaluator saw.

use spirv::Op;

use super::draft::Draft;
use crate::module::view::{OpTypeInt, OpTypeNumber};
use crate::module::{Id, TypedId, id, literal};

impl Draft<'_> {
    /// A constant that can stand for a value, because the value is used and was always the same when the module ran.
    pub fn traced_constant(&mut self, value: TypedId) -> Option<Id> {
        let trace = self.trace.get_or_init(|| self.new.rules.trace(self.base)).clone()?;
        let components = trace.constants.get(&value.id)?;
        if !self.base.is_used(value.id) || !self.base.allows_null(value.ty) {
            return None;
        }
        if components.iter().all(|bits| *bits == 0) {
            return Some(self.new.zero(value.ty));
        }
        let Some(element) = self.base.element_type(value.ty, None) else {
            return self.scalar_constant(value.ty, *components.first()?);
        };
        let parts =
            components.iter().map(|bits| self.scalar_constant(element, *bits).map(id)).collect::<Option<Vec<_>>>()?;
        Some(self.new.global(Op::ConstantComposite, Some(value.ty), parts))
    }

    fn scalar_constant(&mut self, ty: Id, bits: u64) -> Option<Id> {
        let definition = self.base.definition(ty)?;
        if definition.op == Op::TypeBool {
            return Some(self.new.global(if bits == 0 { Op::ConstantFalse } else { Op::ConstantTrue }, Some(ty), []));
        }
        let width = OpTypeNumber::of(definition)?.width;
        // A narrow signed integer fills its word with its sign.
        let is_signed = OpTypeInt::of(definition).is_some_and(|int| int.signedness != 0);
        let spare = u64::BITS.checked_sub(width).filter(|spare| *spare < u64::BITS)?;
        let filled = if is_signed { ((bits << spare) as i64 >> spare) as u64 } else { bits << spare >> spare };
        let words = [filled as u32, (filled >> u32::BITS) as u32].into_iter().take(width.div_ceil(u32::BITS) as usize);
        Some(self.new.global(Op::Constant, Some(ty), words.map(literal)))
    }
}
