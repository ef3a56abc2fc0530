//! Cuts functions into segments, and gives control flow its meaning.

use std::collections::BTreeMap;
use std::mem;
use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use spirv::{Decoration, Op, Scope};

use super::builder::{Builder, LowerError, Lowered, OrInvalid, Register, require};
use super::operation::Operation;
use super::variables::declare_own;
use crate::analysis::declarations::{ScalarKind, ScalarType, Shape};
use crate::evaluate::instructions;
use crate::evaluate::machine::processor::Observed;
use crate::evaluate::machine::program::{Exit, Segment, SegmentIndex, Watch, Watched};
use crate::evaluate::number::value::{InstructionNumber, Value, low_bits};
use crate::module::{Form, Id, Instruction, Module};

/// A phi whose value waits until all phis of its block have read theirs.
struct PendingPhi {
    id: Id,
    incoming: Register,
}

/// What a finished `Flow` gives.
pub struct LoweredCode {
    pub segments: Vec<Segment>,
    pub builder: Builder,
    pub watched: Vec<Watched>,
}

pub struct Flow<'a> {
    module: &'a Module,
    builder: Builder,
    bodies: FxHashMap<Id, Range<InstructionNumber>>,
    /// Functions that are called, and not lowered yet.
    wanted: Vec<Id>,
    /// `None` for one that is named by a branch or a call, and not lowered yet.
    segments: Vec<Option<Segment>>,
    /// The first segment of each function and block.
    starts: FxHashMap<Id, SegmentIndex>,
    /// `None` between blocks.
    current: Option<SegmentIndex>,
    function: Id,
    label: Id,
    phis: Vec<PendingPhi>,
    /// Empty unless paths are tracked.
    merge_blocks: FxHashSet<Id>,
    watched: Vec<Watched>,
}

impl<'a> Flow<'a> {
    /// The actions that `builder` holds become the first segment, which goes on to the function `entry`.
    pub fn new(module: &'a Module, builder: Builder, entry: Id) -> Self {
        let mut bodies = FxHashMap::default();
        let (mut open, mut merge_blocks) = (None, FxHashSet::default());
        for (at, instruction) in (0..).zip(&module.instructions) {
            match instruction.op {
                Op::Function => open = instruction.id.map(|id| (id, at)),
                Op::FunctionEnd => bodies.extend(open.take().map(|(id, start)| (id, start..at))),
                Op::SelectionMerge | Op::LoopMerge if builder.tracks_paths => {
                    merge_blocks.extend(instruction.operand_words().next())
                }
                _ => {}
            }
        }
        let mut flow = Self {
            module,
            builder,
            bodies,
            wanted: vec![entry],
            segments: vec![None],
            starts: FxHashMap::default(),
            current: Some(0),
            function: entry,
            label: 0,
            phis: Vec::new(),
            merge_blocks,
            watched: Vec::new(),
        };
        let start = flow.start_of(entry);
        flow.end_segment(Exit::Jump(start), 0);
        flow
    }

    /// The instructions of a function that has to be lowered.
    pub fn next_function(&mut self) -> Option<Range<InstructionNumber>> {
        self.function = self.wanted.pop()?;
        Some(self.bodies.get(&self.function).cloned().unwrap_or_default())
    }

    /// Gives `None` if a block or a function is missing or has no end.
    pub fn finish(mut self) -> Option<LoweredCode> {
        let watched = self.watched;
        self.builder.processor.observed = vec![Observed::Never; watched.len()];
        let segments = self.segments.into_iter().collect::<Option<_>>()?;
        Some(LoweredCode { segments, builder: self.builder, watched })
    }

    fn new_segment(&mut self) -> SegmentIndex {
        self.segments.push(None);
        self.segments.len() - 1
    }

    fn start_of(&mut self, function_or_label: Id) -> SegmentIndex {
        if let Some(start) = self.starts.get(&function_or_label) {
            return *start;
        }
        let start = self.new_segment();
        self.starts.insert(function_or_label, start);
        start
    }

    fn end_segment(&mut self, exit: Exit, exit_at: InstructionNumber) {
        let (actions, steps) = (mem::take(&mut self.builder.actions), mem::take(&mut self.builder.steps).max(1));
        if let Some(current) = self.current.take() {
            self.segments[current] = Some(Segment { actions, steps, label: self.label, exit, exit_at });
        }
    }

    /// Ends the segment with an exit that comes back to a new one.
    fn interrupt(&mut self, exit: impl FnOnce(SegmentIndex) -> Exit, at: InstructionNumber) {
        let then = self.new_segment();
        self.end_segment(exit(then), at);
        self.current = Some(then);
    }

    pub fn lower(&mut self, at: InstructionNumber) -> Lowered {
        let instruction = &self.module.instructions[at as usize];
        let words: SmallVec<[u32; 8]> = instruction.operand_words().collect();
        match instruction.op {
            Op::Function => self.current = Some(self.start_of(self.function)),
            Op::Label => self.begin_block(instruction.id.or_invalid()?, at),
            Op::Phi => self.phi(instruction.id.or_invalid()?, &words, at)?,
            Op::FunctionParameter | Op::Line | Op::NoLine => {}
            Op::Nop if instruction.form == Form::Known => {}
            _ if self.current.is_none() => require(instruction.is_extended())?,
            _ => {
                if !instruction.is_extended() || !self.describes(&words) {
                    self.settle_phis(at)?;
                }
                self.builder.steps += 1;
                self.statement(instruction, &words, at)?;
            }
        }
        Ok(())
    }

    /// Whether an extended instruction is debug information, which may stand among the phis.
    fn describes(&self, words: &[u32]) -> bool {
        words.first().is_some_and(|set| self.builder.is_debug_set(*set))
    }

    fn begin_block(&mut self, label: Id, at: InstructionNumber) {
        let start = self.start_of(label);
        // Only a function's start is still open here.
        self.end_segment(Exit::Jump(start), at);
        (self.current, self.label) = (Some(start), label);
        self.watch(Watched::Block(label), 0..0);
        if self.merge_blocks.contains(&label) {
            self.builder.emit(8, move |processor| processor.convergence.path.enter_merge_block(label));
        }
        if self.builder.tracks_paths {
            self.builder.emit(0, move |processor| processor.convergence.path.enter_block(label));
        }
    }

    fn statement(&mut self, instruction: &Instruction, words: &[u32], at: InstructionNumber) -> Lowered {
        let exit = match (instruction.op, words) {
            (Op::Branch, &[target]) => Exit::Jump(self.start_of(target)),
            (Op::BranchConditional, &[condition, then, otherwise, ..]) => Exit::If {
                condition: self.builder.register(condition, at)?.single()?,
                then: self.start_of(then),
                otherwise: self.start_of(otherwise),
            },
            (Op::Switch, &[selector, default, ref cases @ ..]) => self.switch(selector, default, cases, at)?,
            (Op::Return, _) => Exit::Return,
            (Op::ReturnValue, &[value]) => {
                let (value, returned) = (self.builder.register(value, at)?, self.builder.register(self.function, at)?);
                self.builder.emit_copy(&value, &returned)?;
                Exit::Return
            }
            (Op::Unreachable, _) => Exit::Unreachable,
            (Op::Kill | Op::TerminateInvocation, _) => {
                self.builder.emit(1, |processor| processor.is_discarded = true);
                Exit::Terminate
            }
            (Op::Branch | Op::BranchConditional | Op::Switch | Op::ReturnValue, _) => return Err(LowerError::Invalid),
            _ if instruction.is_terminator() => Exit::Terminate,
            _ => return self.within_block(instruction, words, at),
        };
        self.end_segment(exit, at);
        Ok(())
    }

    fn within_block(&mut self, instruction: &Instruction, words: &[u32], at: InstructionNumber) -> Lowered {
        let id = instruction.id;
        let is_relaxed = id.is_some_and(|id| self.builder.is_decorated(id, Decoration::RelaxedPrecision));
        let mut operation = Operation { builder: &mut self.builder, id, words, at, is_relaxed };
        match (instruction.op, words) {
            (Op::Variable, _) => return declare_own(&mut self.builder, instruction, Value::unset(at), at).map(drop),
            (Op::DemoteToHelperInvocation, _) => operation.emit(1, |processor| processor.is_discarded = true),
            (Op::FunctionCall, &[callee, ref arguments @ ..]) => self.call(id.or_invalid()?, callee, arguments, at)?,
            (Op::SelectionMerge | Op::LoopMerge, &[merge, ..]) if operation.builder.tracks_paths => {
                let function = self.function;
                operation.emit(8, move |processor| processor.convergence.path.enter_construct(function, merge));
            }
            (Op::ControlBarrier, &[execution, memory, semantics]) => {
                instructions::fence(&mut operation, memory, semantics)?;
                match Scope::from_u32(self.builder.constant(execution).or_invalid()? as u32) {
                    Some(Scope::Workgroup) => self.interrupt(|then| Exit::Barrier { then }, at),
                    Some(Scope::Subgroup) if self.builder.has_subgroups => {
                        self.interrupt(|then| Exit::Subgroup { action: None, then }, at)
                    }
                    _ => self.builder.emit(1, move |processor| processor.diagnostics.unmodelled(at)),
                }
            }
            (op, _) => match instructions::subgroup_action(op, &mut operation)? {
                Some(action) => {
                    let result = operation.result()?;
                    self.interrupt(|then| Exit::Subgroup { action: Some(action), then }, at);
                    if is_relaxed {
                        Operation { builder: &mut self.builder, id, words, at, is_relaxed }.relax(&result);
                    }
                }
                None => {
                    instructions::lower(op, &mut operation, &instruction.used_ids().collect::<SmallVec<[Id; 8]>>())?
                }
            },
        }
        id.map_or(Ok(()), |id| self.watch_value(id, at))
    }

    fn switch(&mut self, selector: Id, default: Id, words: &[u32], at: InstructionNumber) -> Lowered<Exit> {
        let selector = self.builder.register(selector, at)?;
        let width = selector.number()?.width();
        let mut cases = BTreeMap::new();
        for case in words.chunks(if width > 32 { 3 } else { 2 }) {
            let (bits, target) = match *case {
                [bits, target] => (bits.into(), target),
                [low, high, target] => (u64::from(high) << 32 | u64::from(low), target),
                _ => return Err(LowerError::Invalid),
            };
            cases.insert(bits & low_bits(width), self.start_of(target));
        }
        Ok(Exit::Switch { selector: selector.single()?, cases, default: self.start_of(default) })
    }

    fn call(&mut self, result: Id, callee: Id, arguments: &[Id], at: InstructionNumber) -> Lowered {
        let body = self.bodies.get(&callee).or_invalid()?;
        let header = self.module.instructions[body.start as usize..body.end as usize].iter();
        let parameters = header.take_while(|each| each.op != Op::Label).filter(|each| each.op == Op::FunctionParameter);
        let parameters: Vec<Id> = parameters.filter_map(|parameter| parameter.id).collect();
        require(parameters.len() == arguments.len())?;
        for (&argument, parameter) in arguments.iter().zip(parameters) {
            // The callee would not know the stride of a matrix in a buffer.
            if let (Ok(given), Ok(taken)) = (self.builder.pointer(argument, at), self.builder.pointer(parameter, at))
                && given.arrangement != taken.arrangement
            {
                return Err(LowerError::Unmodelled);
            }
            let argument = self.builder.register(argument, at)?;
            self.assign(parameter, &argument, &[parameter], at)?;
        }
        if !self.starts.contains_key(&callee) {
            self.wanted.push(callee);
        }
        let start = self.start_of(callee);
        self.interrupt(|then| Exit::Call { callee: start, then }, at);
        if self.builder.tracks_paths {
            self.builder.emit(0, move |processor| processor.convergence.path.leave_function(callee));
        }
        let returned = self.builder.register(callee, at)?;
        self.assign(result, &returned, &[result, callee], at)
    }

    /// Copies a value to the id `target`, with less precision if any of `carriers` allows that.
    fn assign(&mut self, target: Id, value: &Register, carriers: &[Id], at: InstructionNumber) -> Lowered {
        let target = self.builder.register(target, at)?;
        self.builder.emit_copy(value, &target)?;
        if carriers.iter().any(|id| self.builder.is_decorated(*id, Decoration::RelaxedPrecision)) {
            Operation { builder: &mut self.builder, id: None, words: &[], at, is_relaxed: true }.relax(&target);
        }
        Ok(())
    }

    fn phi(&mut self, id: Id, words: &[u32], at: InstructionNumber) -> Lowered {
        let ty = self.builder.register(id, at)?.ty;
        let incoming = self.builder.allocate(ty, at)?;
        let mut sources = FxHashMap::default();
        for &[value, parent] in words.as_chunks().0 {
            let value = self.builder.register(value, at)?;
            require(value.len() == incoming.len())?;
            sources.insert(parent, value.start);
        }
        let target = incoming.range();
        self.builder.steps += 1;
        self.builder.emit(target.len(), move |processor| match sources.get(&processor.came_from) {
            Some(&source) => processor.copy(source, target.start, target.len()),
            None => processor.registers[target.clone()].fill(Value::unset(at)),
        });
        self.phis.push(PendingPhi { id, incoming });
        Ok(())
    }

    fn settle_phis(&mut self, at: InstructionNumber) -> Lowered {
        for PendingPhi { id, incoming } in mem::take(&mut self.phis) {
            self.assign(id, &incoming, &[id], at)?;
            self.watch_value(id, at)?;
        }
        Ok(())
    }

    fn watch_value(&mut self, id: Id, at: InstructionNumber) -> Lowered {
        if self.builder.watch != Watch::Nothing && self.builder.is_value(id) {
            let register = self.builder.register(id, at)?;
            let is_wanted = |scalar: ScalarType| self.builder.watch == Watch::Values || scalar.kind == ScalarKind::Bool;
            if matches!(register.ty.shape, Shape::Scalar(scalar) | Shape::Vector { scalar, .. } if is_wanted(scalar)) {
                self.watch(Watched::Value(id), register.range());
            }
        }
        Ok(())
    }

    fn watch(&mut self, subject: Watched, registers: Range<usize>) {
        if self.builder.watch == Watch::Nothing {
            return;
        }
        let index = self.watched.len();
        self.watched.push(subject);
        self.builder.emit(0, move |processor| {
            let values = &processor.registers[registers.clone()];
            processor.observed[index].add(values);
        });
    }
}
