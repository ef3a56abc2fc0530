//! A module in the form that runs: blocks of closures, whose operands are places in one array of registers.

use std::collections::BTreeMap;
use std::ops::Range;

use super::processor::Processor;
use crate::data::Binding;
use crate::evaluate::number::value::InstructionNumber;
use crate::module::Id;

pub type Action = Box<dyn Fn(&mut Processor)>;

/// The place of a segment in its program.
pub type SegmentIndex = usize;

/// A part of a block that runs without a break: calls and barriers end one.
pub struct Segment {
    pub actions: Vec<Action>,
    /// One for each instruction, and more for one that moves many scalars.
    pub steps: u64,
    /// The label of its block.
    pub label: Id,
    pub exit: Exit,
    pub exit_at: InstructionNumber,
}

pub enum Exit {
    Jump(SegmentIndex),
    If {
        condition: usize,
        then: SegmentIndex,
        otherwise: SegmentIndex,
    },
    Switch {
        selector: usize,
        cases: BTreeMap<u64, SegmentIndex>,
        default: SegmentIndex,
    },
    Call {
        callee: SegmentIndex,
        then: SegmentIndex,
    },
    /// Waits for the other invocations of the workgroup.
    Barrier {
        then: SegmentIndex,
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
    pub segments: Vec<Segment>,
    /// With the constants in its registers, and the data in its memory.
    pub start: Processor,
    /// The inputs and outputs.
    pub stage_variables: BTreeMap<Id, OwnVariable>,
    /// The regions of each storage buffer and storage image.
    pub writable: BTreeMap<Binding, Range<usize>>,
    /// The block or value that each of the processor's observed is of.
    pub watched: Vec<Watched>,
}

#[derive(Clone, Copy)]
pub enum Watched {
    Block(Id),
    Value(Id),
}
