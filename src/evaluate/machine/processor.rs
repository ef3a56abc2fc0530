//! All that an instruction can read and change.

use rustc_hash::FxHashMap;
use spirv::MemorySemantics;

use super::convergence::Convergence;
use super::diagnostics::{Diagnostics, Effect};
use super::memory::{Address, SharedMemory};
use super::races::Access;
use super::region::RegionKind;
use crate::analysis::declarations::ScalarType;
use crate::data::Place;
use crate::evaluate::number::value::{Doubt, InstructionNumber, Origin, UndefinedKind, Value};
use crate::module::Id;

/// What a value was, over all the times that its instruction ran.
#[derive(Clone, Debug, PartialEq)]
pub enum Observed {
    Never,
    Always(Vec<u64>),
    Various,
}

impl Observed {
    #[inline]
    pub fn add(&mut self, values: &[Value]) {
        match self {
            Self::Various => {}
            Self::Always(before)
                if values.iter().zip(&*before).all(|(now, bits)| now.bits == *bits && now.is_exact()) => {}
            Self::Never if values.iter().all(|value| value.is_exact()) => {
                *self = Self::Always(values.iter().map(|value| value.bits).collect());
            }
            _ => *self = Self::Various,
        }
    }
}

#[derive(Clone)]
pub struct Processor {
    /// Of the running invocation: a place for every scalar of every value, and of every variable that is its own.
    /// Shaders do not recur, so each has a fixed place.
    pub registers: Vec<Value>,
    pub memory: SharedMemory,
    pub diagnostics: Diagnostics,
    /// The label of the block that branched to this one.
    pub came_from: Id,
    /// Whether the fragment was discarded, so that it writes nothing more.
    pub is_discarded: bool,
    /// The kinds of memory that barriers have named since the invocations last met.
    pub fenced: MemorySemantics,
    /// The same for the running subgroup, where a narrower scope will do.
    pub fenced_in_subgroup: MemorySemantics,
    pub convergence: Convergence,
    /// For a trace.
    pub observed: Vec<Observed>,
    /// For the search for data: the first few scalars of the data that each load has read.
    pub reads: FxHashMap<InstructionNumber, Vec<(Place, ScalarType)>>,
}

impl Processor {
    pub fn new() -> Self {
        Self {
            registers: Vec::new(),
            memory: SharedMemory::default(),
            diagnostics: Diagnostics::default(),
            came_from: 0,
            is_discarded: false,
            fenced: MemorySemantics::empty(),
            fenced_in_subgroup: MemorySemantics::empty(),
            convergence: Convergence::default(),
            observed: Vec::new(),
            reads: FxHashMap::default(),
        }
    }

    #[inline]
    pub fn copy(&mut self, from: usize, to: usize, count: usize) {
        if count == 1 {
            self.registers[to] = self.registers[from];
        } else {
            self.registers.copy_within(from..from + count, to);
        }
    }

    /// The bits of the pointer in a register, for an access by the instruction `at`. If it is undefined, so is what it
    /// points to, and that is the error.
    #[inline]
    pub fn follow(&mut self, pointer: usize, at: InstructionNumber) -> Result<u64, Value> {
        let pointer = self.registers[pointer];
        self.diagnostics.note_choice(pointer.doubt, Effect::Address, at);
        if pointer.doubt.is_undefined() { Err(pointer) } else { Ok(pointer.bits) }
    }

    /// Notes undefined behaviour if another invocation came here by the same path with another `value`.
    pub fn require_uniform(&mut self, value: Value, operand: u8, at: InstructionNumber) {
        if !value.doubt.is_undefined()
            && !self.convergence.is_uniform(at, operand, value.bits, &mut self.memory.places_made)
        {
            let origin = Origin { kind: UndefinedKind::NonUniform, at, is_certain: value.doubt.is_none() };
            self.diagnostics.report(origin, Effect::Immediate, at);
        }
    }

    pub fn out_of_bounds(&mut self, at: InstructionNumber) -> Value {
        self.diagnostics.violate(UndefinedKind::OutOfBounds, at);
        Value::undefined(Origin::new(UndefinedKind::OutOfBounds, at))
    }

    pub fn load_shared(&mut self, address: Address, size: usize, access: Access, at: InstructionNumber) -> Value {
        let Some(value) = self.memory.read(address, size) else { return self.out_of_bounds(at) };
        if self.memory.races(address, size, access) {
            self.diagnostics.violate(UndefinedKind::Race, at);
        }
        if access == Access::Read && self.memory.may_be_stale(address) {
            value.depending_on(Doubt::Unknown)
        } else {
            value
        }
    }

    pub fn store_shared(&mut self, address: Address, size: usize, value: Value, access: Access, at: InstructionNumber) {
        if self.is_discarded {
            return;
        }
        if self.memory.write(address, size, value).is_none() {
            self.out_of_bounds(at);
            return;
        }
        if self.memory.races(address, size, access) {
            self.diagnostics.violate(UndefinedKind::Race, at);
        }
        if matches!(value.doubt, Doubt::Undefined(_))
            && self.memory.region(address).is_some_and(|region| region.kind == RegionKind::Storage)
        {
            self.diagnostics.note_output(value.doubt, at);
        }
    }
}
