//! A module in the form that runs: blocks of closures, whose operands are places in one array of registers.

use std::collections::BTreeMap;
use std::ops::Range;

use super::processor::Processor;
use super::subgroups::Meeting;
use crate::data::Binding;
use crate::evaluate::number::value::InstructionNumber;
use crate::module::Id;

pub type Action = Box<dyn Fn(&mut Processor)>;

/// What the lanes of a subgroup do together.
pub type SubgroupAction = Box<dyn Fn(&mut Meeting)>;

/// The place of a segment in its program.
pub type SegmentIndex = usize;

/// A part of a block that runs without a break: calls, barriers and subgroup operations end one.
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
    /// Waits for the other lanes of the subgroup. With no action, it is a barrier.
    Subgroup {
        action: Option<SubgroupAction>,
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
    /// The block or value behind each entry of `Processor::observed`.
    pub watched: Vec<Watched>,
}

impl Program {
    /// Whether the segment lies in a loop of its own function.
    pub fn is_in_loop(&self, start: SegmentIndex) -> bool {
        let (mut is_reached, mut pending) = (vec![false; self.segments.len()], vec![start]);
        while let Some(segment) = pending.pop() {
            let successors = match self.segments[segment].exit {
                Exit::Jump(then) | Exit::Call { then, .. } | Exit::Barrier { then } | Exit::Subgroup { then, .. } => {
                    vec![then]
                }
                Exit::If { then, otherwise, .. } => vec![then, otherwise],
                Exit::Switch { ref cases, default, .. } => cases.values().copied().chain([default]).collect(),
                Exit::Return | Exit::Terminate | Exit::Unreachable => Vec::new(),
            };
            pending.extend(successors.into_iter().filter(|next| !std::mem::replace(&mut is_reached[*next], true)));
        }
        is_reached[start]
    }
}

/// What a run notes besides its results.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Watch {
    Nothing,
    /// The blocks that run, and every scalar and vector.
    Values,
    /// The blocks that run, every Boolean, and which data each load reads.
    Decisions,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Watched {
    Block(Id),
    Value(Id),
}
