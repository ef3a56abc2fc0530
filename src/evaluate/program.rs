//! A module in the form that runs: blocks of closures, whose operands are places in one array of registers.

use std::collections::BTreeMap;
use std::ops::Range;

use super::processor::Processor;
use super::value::InstructionNumber;
use crate::data::Binding;
use crate::module::Id;

pub type Action = Box<dyn Fn(&mut Processor)>;

/// The place of a stretch in its program.
pub type StretchIndex = usize;

/// A part of a block that runs without a break: calls and barriers end one.
pub struct Stretch {
    pub actions: Vec<Action>,
    /// One for each instruction, and more for one that moves many scalars.
    pub steps: u64,
    /// The label of its block.
    pub label: Id,
    pub exit: Exit,
    pub exit_at: InstructionNumber,
}

pub enum Exit {
    Jump(StretchIndex),
    If {
        condition: usize,
        then: StretchIndex,
        otherwise: StretchIndex,
    },
    Switch {
        selector: usize,
        cases: BTreeMap<u64, StretchIndex>,
        default: StretchIndex,
    },
    Call {
        callee: StretchIndex,
        then: StretchIndex,
    },
    /// Waits for the other invocations of the workgroup.
    Barrier {
        then: StretchIndex,
    },
    Return,
    /// Ends the invocation, from any depth of calls.
    Terminate,
    Unreachable,
}

/// Where a variable of the invocation's own lies.
#[derive(Clone, Debug)]
pub struct OwnVariable {
    pub registers: Range<usize>,
    pub at: InstructionNumber,
}

pub struct Program {
    /// Each invocation starts with the first.
    pub stretches: Vec<Stretch>,
    /// With the constants in its registers, and the data in its memory.
    pub start: Processor,
    /// The inputs and outputs.
    pub stage_variables: BTreeMap<Id, OwnVariable>,
    /// The regions of each storage buffer and storage image.
    pub writable: BTreeMap<Binding, Range<usize>>,
    /// The block or value that each of the processor's sightings is of.
    pub watched: Vec<Watched>,
}

#[derive(Clone, Copy)]
pub enum Watched {
    Block(Id),
    Value(Id),
}
