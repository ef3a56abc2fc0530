//! Runs the invocations of a program: workgroup after workgroup, each from barrier to barrier, and subgroup by subgroup.

use std::mem;

use spirv::{ExecutionModel, MemorySemantics};

use super::convergence::Path;
use super::diagnostics::Effect;
use super::inputs::Grid;
use super::memory::PLACE_LIMIT;
use super::processor::Processor;
use super::program::{Exit, Program};
use super::races::Moment;
use super::subgroups::{Cursor, Division, Meeting, OpenCall, Seat, Seating, WORKGROUP_LIMIT, Waiting};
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
    /// A run with more steps is endless, or too long.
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

/// Why an invocation is no longer running.
enum Pause {
    Ended,
    Barrier(InstructionNumber),
    Subgroup(InstructionNumber),
}

/// The invocations of a workgroup that have not ended.
#[derive(Default)]
struct Queues {
    /// In the order of their subgroups.
    at_barrier: Vec<Waiting>,
    /// Lanes of the running subgroup. The cursor of each is still at the segment that ends in the meeting.
    at_meeting: Vec<Waiting>,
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

fn seating(division: &Division, invocations: u32) -> Result<Seating, Abort> {
    if invocations > WORKGROUP_LIMIT {
        return Err(unsupported(format!(
            "it uses subgroups, and its workgroup passes the limit of {WORKGROUP_LIMIT} invocations"
        )));
    }
    division.seating(invocations).ok_or_else(|| unsupported("the driver's subgroups do not fit its workgroup".into()))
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
    /// The steps when the running invocation began, or the first of those that it has to wait for.
    steps_at_start: u64,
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
        Self {
            program,
            interface,
            data,
            limits,
            cancel,
            processor,
            steps: 0,
            next_check: 0,
            steps_at_start: 0,
            spare: Vec::new(),
        }
    }

    /// Afterwards, the processor has the registers of the last invocation. Without a division, no lanes ever meet.
    pub fn run(&mut self, division: Option<&Division>) -> Result<(), EvaluationError> {
        match self.run_groups(division) {
            Ok(()) | Err(Abort::Undefined) => Ok(()),
            Err(Abort::Error(error)) => Err(error),
        }
    }

    fn run_groups(&mut self, division: Option<&Division>) -> Result<(), Abort> {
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
        let seating = division.map(|division| seating(division, volume(size) as u32)).transpose()?;
        for group in 0..volume(groups) as u32 {
            self.run_group(Grid::new(size, groups, group, seating.as_ref()))?;
        }
        Ok(())
    }

    fn run_group(&mut self, grid: Grid) -> Result<(), Abort> {
        self.processor.memory.start_group();
        self.steps += self.processor.memory.regions.len() as u64 / 8;
        let mut queues = Queues::default();
        if let Some(seating) = grid.seating {
            for seats in seating.seats.chunk_by(|a, b| a.subgroup == b.subgroup) {
                self.start_turn();
                seats.iter().try_for_each(|seat| self.start(grid, *seat, &mut queues))?;
                self.hold_meetings(seating, &mut queues)?;
            }
        } else {
            self.start_turn();
            for invocation in 0..grid.invocations() {
                self.start(grid, Seat { invocation, subgroup: 0, lane: 0 }, &mut queues)?;
            }
        }
        while let Some(first) = queues.at_barrier.first() {
            let waiting = &queues.at_barrier;
            if waiting.len() != grid.invocations() as usize || waiting.iter().any(|other| other.cursor != first.cursor)
            {
                self.processor.diagnostics.violate(UndefinedKind::Barrier, first.at);
            }
            let fenced = mem::replace(&mut self.processor.fenced, MemorySemantics::empty());
            self.processor.memory.advance(fenced, Moment::pass_barrier);
            let mut waiting = mem::take(&mut queues.at_barrier).into_iter().peekable();
            while let Some(subgroup) = waiting.peek().map(|first| first.seat.subgroup) {
                self.start_turn();
                while let Some(invocation) = waiting.next_if(|next| next.seat.subgroup == subgroup) {
                    self.resume(invocation, &mut queues)?;
                }
                grid.seating.map_or(Ok(()), |seating| self.hold_meetings(seating, &mut queues))?;
            }
        }
        Ok(())
    }

    fn start_turn(&mut self) {
        let processor = &mut self.processor;
        processor.memory.advance(MemorySemantics::all(), Moment::start_turn);
        processor.fenced_in_subgroup = MemorySemantics::empty();
        processor.memory.places_made -= processor.convergence.forget_values();
    }

    fn start(&mut self, grid: Grid, seat: Seat, queues: &mut Queues) -> Result<(), Abort> {
        let waiting = queues.at_barrier.len() + queues.at_meeting.len();
        if waiting == 0 {
            self.steps_at_start = self.steps;
        }
        if self.processor.registers.is_empty() {
            let registers = &self.program.start.registers;
            if registers.len() * (waiting + 1) > WORKGROUP_REGISTER_LIMIT {
                return Err(unsupported(format!(
                    "the values of its workgroup pass the limit of {WORKGROUP_REGISTER_LIMIT} scalars"
                )));
            }
            self.processor.registers = self.spare.pop().unwrap_or_else(|| registers.clone());
        }
        self.processor.convergence.path = Path::default();
        self.fill_inputs(grid, seat);
        self.run_invocation(seat, Cursor::default(), queues)
    }

    fn resume(&mut self, invocation: Waiting, queues: &mut Queues) -> Result<(), Abort> {
        let ended = mem::replace(&mut self.processor.registers, invocation.registers);
        if !ended.is_empty() {
            self.spare.push(ended);
        }
        self.processor.convergence.path = invocation.path;
        self.run_invocation(invocation.seat, invocation.cursor, queues)
    }

    fn run_invocation(&mut self, seat: Seat, mut cursor: Cursor, queues: &mut Queues) -> Result<(), Abort> {
        self.processor.memory.switch_to(seat.invocation);
        let (queue, at) = match self.advance(&mut cursor)? {
            Pause::Ended => return Ok(()),
            Pause::Barrier(at) => (&mut queues.at_barrier, at),
            Pause::Subgroup(at) => (&mut queues.at_meeting, at),
        };
        let (registers, path) =
            (mem::take(&mut self.processor.registers), mem::take(&mut self.processor.convergence.path));
        queue.push(Waiting { seat, cursor, path, registers, at });
        Ok(())
    }

    /// Runs the lanes of a subgroup until each has ended or waits for the workgroup. Those furthest behind meet first.
    fn hold_meetings(&mut self, seating: &Seating, queues: &mut Queues) -> Result<(), Abort> {
        while let Some(last) = queues.at_meeting.iter().min_by(|a, b| a.path.progress().cmp(b.path.progress())) {
            let (cursor, hash, at) = (last.cursor.clone(), last.path.hash, last.at);
            let Exit::Subgroup { ref action, then } = self.program.segments[cursor.next].exit else { break };
            self.steps += 4 * queues.at_meeting.len() as u64;
            let mut lanes: Vec<Waiting> =
                queues.at_meeting.extract_if(.., |lane| lane.path.hash == hash && lane.cursor == cursor).collect();
            lanes.sort_unstable_by_key(|lane| lane.seat.lane);
            let is_complete = lanes.len() == seating.lanes_of(lanes[0].seat.subgroup);
            let processor = &mut self.processor;
            match action {
                Some(action) => {
                    action(&mut Meeting {
                        lanes: &mut lanes,
                        size: seating.size,
                        is_complete,
                        diagnostics: &mut processor.diagnostics,
                    });
                }
                None if is_complete => {
                    let fenced = mem::replace(&mut processor.fenced_in_subgroup, MemorySemantics::empty());
                    processor.memory.advance(fenced, Moment::pass_subgroup_barrier);
                }
                None => processor.diagnostics.unmodelled(at),
            }
            for mut lane in lanes {
                lane.cursor.next = then;
                self.resume(lane, queues)?;
            }
        }
        Ok(())
    }

    fn advance(&mut self, cursor: &mut Cursor) -> Result<Pause, Abort> {
        loop {
            let segment = &self.program.segments[cursor.next];
            let at = segment.exit_at;
            self.steps += segment.steps;
            if self.steps >= self.next_check {
                self.check(cursor, at)?;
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
                Exit::Subgroup { .. } => return Ok(Pause::Subgroup(at)),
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
    fn check(&mut self, cursor: &Cursor, at: InstructionNumber) -> Result<(), Abort> {
        self.cancel.check().map_err(|cancelled| Abort::Error(cancelled.into()))?;
        if !self.limits.is_tolerant && self.processor.diagnostics.first_violation().is_some() {
            return Err(Abort::Undefined);
        }
        if self.steps > self.limits.step_limit {
            let mut segments = cursor.calls.iter().map(|call| call.then).chain([cursor.next]);
            let is_endless =
                self.steps_at_start <= self.steps / 2 && segments.any(|segment| self.program.is_in_loop(segment));
            self.processor
                .diagnostics
                .violate(if is_endless { UndefinedKind::Endless } else { UndefinedKind::TooLong }, at);
            return Err(Abort::Undefined);
        }
        if self.processor.memory.places_made > PLACE_LIMIT {
            return Err(unsupported(format!("it touches more than the limit of {PLACE_LIMIT} scalars in memory")));
        }
        self.next_check = (self.steps + CHECK_INTERVAL).min(self.limits.step_limit + 1);
        Ok(())
    }

    fn fill_inputs(&mut self, grid: Grid, seat: Seat) {
        for input in self.interface.inputs.iter().filter(|input| input.used) {
            let Some(variable) = self.program.stage_variables.get(&input.variable) else { continue };
            self.steps += variable.registers.len() as u64 / 8;
            // The slots are those of one vertex.
            for (register, slot) in variable.registers.clone().zip(input.slots.iter().cycle()) {
                let value = grid.input(slot, seat, self.interface.stage, self.data, variable.at);
                if value.doubt == Doubt::Unknown {
                    self.processor.diagnostics.unmodelled(variable.at);
                }
                self.processor.registers[register] = value;
            }
        }
    }
}
