//! Runs the invocations of a program: workgroup after workgroup, and each from barrier to barrier.

use std::mem;

use spirv::{ExecutionModel, MemorySemantics};

use super::diagnostics::Effect;
use super::inputs::Grid;
use super::memory::PLACE_LIMIT;
use super::processor::Processor;
use super::program::{Exit, Program, SegmentIndex};
use crate::analysis::interface::Interface;
use crate::cancel::Cancel;
use crate::data::RunData;
use crate::evaluate::error::EvaluationError;
use crate::evaluate::number::value::{Doubt, InstructionNumber, UndefinedKind, Value};

/// The steps between two looks at the cancel flag and at the memory.
const CHECK_INTERVAL: u64 = 1 << 14;

/// The most invocations of a dispatch.
const INVOCATION_LIMIT: u64 = 1 << 24;

/// The most registers of all invocations that wait at a barrier.
const WORKGROUP_REGISTER_LIMIT: usize = 1 << 23;

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// A run with more steps counts as endless.
    pub step_limit: u64,
    /// Whether to go on after undefined behaviour, with some value.
    pub is_tolerant: bool,
}

impl Limits {
    pub const FULL: Self = Self { step_limit: 100_000_000, is_tolerant: false };

    /// For a module made from one that took `steps`. An edit can lengthen a loop, but seldom needs to.
    pub fn compared_to(steps: u64) -> Self {
        Self { step_limit: (4 * steps + 100_000).min(2 * Self::FULL.step_limit), ..Self::FULL }
    }

    pub fn tolerant(self) -> Self {
        Self { is_tolerant: true, ..self }
    }
}

/// Where an invocation stands.
#[derive(Clone, Default, PartialEq, Eq)]
struct Cursor {
    next: SegmentIndex,
    calls: Vec<OpenCall>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct OpenCall {
    callee: SegmentIndex,
    then: SegmentIndex,
}

/// An invocation that waits at a barrier.
struct Waiting {
    index: u32,
    cursor: Cursor,
    registers: Vec<Value>,
    barrier: InstructionNumber,
}

/// Why an invocation is no longer running.
enum Pause {
    Ended,
    Barrier(InstructionNumber),
}

/// Why no further invocation runs.
enum Abort {
    /// The processor's diagnostics say how.
    Undefined,
    Error(EvaluationError),
}

fn unsupported(reason: String) -> Abort {
    Abort::Error(EvaluationError::Unsupported(reason))
}

pub struct Dispatch<'a> {
    pub program: &'a Program,
    pub interface: &'a Interface,
    pub data: &'a RunData,
    pub limits: Limits,
    pub cancel: &'a Cancel,
    pub processor: Processor,
    pub steps: u64,
    next_check: u64,
    /// The registers of invocations that have ended.
    spare: Vec<Vec<Value>>,
}

impl<'a> Dispatch<'a> {
    pub fn new(
        program: &'a Program,
        interface: &'a Interface,
        data: &'a RunData,
        limits: Limits,
        cancel: &'a Cancel,
    ) -> Self {
        let processor = program.start.clone();
        Self { program, interface, data, limits, cancel, processor, steps: 0, next_check: 0, spare: Vec::new() }
    }

    /// Afterwards, the processor has the registers of the last invocation.
    pub fn run(&mut self) -> Result<(), EvaluationError> {
        match self.run_groups() {
            Ok(()) | Err(Abort::Undefined) => Ok(()),
            Err(Abort::Error(error)) => Err(error),
        }
    }

    fn run_groups(&mut self) -> Result<(), Abort> {
        let (size, groups) = match self.interface.stage {
            ExecutionModel::GLCompute => (self.interface.workgroup_size.unwrap_or_default(), self.data.groups),
            ExecutionModel::Kernel => return Err(unsupported("it is a kernel, and only shaders are modelled".into())),
            // Task and mesh shaders have a workgroup too.
            _ => (self.interface.workgroup_size.unwrap_or([1; 3]), [1; 3]),
        };
        if size.contains(&0) {
            return Err(unsupported("its workgroup has no invocations; give it a LocalSize".into()));
        }
        let volume = |extent: [u32; 3]| extent.into_iter().map(u64::from).fold(1, u64::saturating_mul);
        let invocations = volume(size).saturating_mul(volume(groups).max(1));
        if invocations > INVOCATION_LIMIT {
            return Err(unsupported(format!("the dispatch passes the limit of {INVOCATION_LIMIT} invocations")));
        }
        self.processor.memory.has_several_invocations = invocations > 1;
        for group in 0..volume(groups) as u32 {
            self.run_group(Grid::new(size, groups, group), volume(size) as u32)?;
        }
        Ok(())
    }

    fn run_group(&mut self, grid: Grid, invocations: u32) -> Result<(), Abort> {
        self.processor.memory.start_group();
        self.steps += self.processor.memory.regions.len() as u64 / 8;
        let mut waiting = Vec::new();
        for index in 0..invocations {
            if self.processor.registers.is_empty() {
                let registers = &self.program.start.registers;
                if registers.len() * (waiting.len() + 1) > WORKGROUP_REGISTER_LIMIT {
                    return Err(unsupported(format!(
                        "the values of its workgroup pass the limit of {WORKGROUP_REGISTER_LIMIT} scalars"
                    )));
                }
                self.processor.registers = self.spare.pop().unwrap_or_else(|| registers.clone());
            }
            self.fill_inputs(grid, index);
            self.resume(index, Cursor::default(), &mut waiting)?;
        }
        while let Some(first) = waiting.first() {
            if waiting.len() != invocations as usize || waiting.iter().any(|other| other.cursor != first.cursor) {
                self.processor.diagnostics.violate(UndefinedKind::Barrier, first.barrier);
            }
            self.pass_barrier();
            for Waiting { index, cursor, registers, .. } in mem::take(&mut waiting) {
                let ended = mem::replace(&mut self.processor.registers, registers);
                if !ended.is_empty() {
                    self.spare.push(ended);
                }
                self.resume(index, cursor, &mut waiting)?;
            }
        }
        Ok(())
    }

    fn pass_barrier(&mut self) {
        let fenced = mem::replace(&mut self.processor.fenced, MemorySemantics::empty());
        let memory = &mut self.processor.memory;
        if fenced.contains(MemorySemantics::WORKGROUP_MEMORY) {
            memory.workgroup_time.epoch += 1;
        }
        if fenced.intersects(MemorySemantics::UNIFORM_MEMORY | MemorySemantics::IMAGE_MEMORY) {
            memory.buffer_time.epoch += 1;
        }
    }

    fn resume(&mut self, index: u32, mut cursor: Cursor, waiting: &mut Vec<Waiting>) -> Result<(), Abort> {
        self.processor.memory.switch_to(index);
        if let Pause::Barrier(barrier) = self.advance(&mut cursor)? {
            waiting.push(Waiting { index, cursor, registers: mem::take(&mut self.processor.registers), barrier });
        }
        Ok(())
    }

    fn advance(&mut self, cursor: &mut Cursor) -> Result<Pause, Abort> {
        loop {
            let segment = &self.program.segments[cursor.next];
            let at = segment.exit_at;
            self.steps += segment.steps;
            if self.steps >= self.next_check {
                self.check(at)?;
            }
            let processor = &mut self.processor;
            for action in &segment.actions {
                action(processor);
            }
            processor.came_from = segment.label;
            let mut read = |register: usize| {
                let value = processor.registers[register];
                processor.diagnostics.note_choice(value.bit_doubt(), Effect::Branch, at);
                value.bits
            };
            cursor.next = match segment.exit {
                Exit::Jump(target) => target,
                Exit::If { condition, then, otherwise } => [otherwise, then][usize::from(read(condition) != 0)],
                Exit::Switch { selector, ref cases, default } => *cases.get(&read(selector)).unwrap_or(&default),
                Exit::Call { callee, then } => {
                    if cursor.calls.iter().any(|open| open.callee == callee) {
                        return Err(unsupported("a function calls itself, which no shader may do".into()));
                    }
                    self.steps += cursor.calls.len() as u64 / 8;
                    cursor.calls.push(OpenCall { callee, then });
                    callee
                }
                Exit::Barrier { then } => {
                    cursor.next = then;
                    return Ok(Pause::Barrier(at));
                }
                Exit::Return => match cursor.calls.pop() {
                    Some(call) => call.then,
                    None => return Ok(Pause::Ended),
                },
                Exit::Terminate => return Ok(Pause::Ended),
                Exit::Unreachable => {
                    processor.diagnostics.violate(UndefinedKind::Unreachable, at);
                    return Ok(Pause::Ended);
                }
            };
        }
    }

    #[cold]
    fn check(&mut self, at: InstructionNumber) -> Result<(), Abort> {
        self.cancel.check().map_err(|cancelled| Abort::Error(cancelled.into()))?;
        if !self.limits.is_tolerant && self.processor.diagnostics.first_violation().is_some() {
            return Err(Abort::Undefined);
        }
        if self.steps > self.limits.step_limit {
            self.processor.diagnostics.violate(UndefinedKind::Endless, at);
            return Err(Abort::Undefined);
        }
        if self.processor.memory.places_made > PLACE_LIMIT {
            return Err(unsupported(format!("it touches more than the limit of {PLACE_LIMIT} scalars in memory")));
        }
        self.next_check = (self.steps + CHECK_INTERVAL).min(self.limits.step_limit + 1);
        Ok(())
    }

    fn fill_inputs(&mut self, grid: Grid, index: u32) {
        for input in self.interface.inputs.iter().filter(|input| input.used) {
            let Some(variable) = self.program.stage_variables.get(&input.variable) else { continue };
            self.steps += variable.registers.len() as u64 / 8;
            // The slots are those of one vertex.
            for (register, slot) in variable.registers.clone().zip(input.slots.iter().cycle()) {
                let value = grid.input(slot, index, self.interface.stage, self.data, variable.at);
                if value.doubt == Doubt::Unknown {
                    self.processor.diagnostics.unmodelled(variable.at);
                }
                self.processor.registers[register] = value;
            }
        }
    }
}
