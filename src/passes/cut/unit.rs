//! The search knows no SPIR-V, so a unit reaches it as a plain number: the index of its instruction.

use crate::analysis::Analysis;
use crate::module::{InstructionIndex, Serial};

pub type Unit = u32;

pub fn unit_at(at: InstructionIndex) -> Unit {
    at.get() as Unit
}

pub fn place_of(unit: Unit) -> InstructionIndex {
    InstructionIndex::new(unit as usize)
}

pub fn serial_of(module: &Analysis, unit: Unit) -> Serial {
    module[place_of(unit)].serial
}
