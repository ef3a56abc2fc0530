//! Which data and constants an instruction may depend on, judging by the text alone.

use std::collections::VecDeque;

use rustc_hash::{FxHashMap, FxHashSet};
use spirv::Op;

use crate::evaluate::number::value::InstructionNumber;
use crate::module::view::{OpFunctionCall, OpReturnValue, OpStore};
use crate::module::{Id, Module};

/// The most ids that are followed from one instruction.
const REACH: usize = 2000;

pub struct Dependencies<'a> {
    module: &'a Module,
    definitions: FxHashMap<Id, InstructionNumber>,
    /// What goes into an id besides its operands: stored values into a variable, arguments into a parameter, and so on.
    inflows: FxHashMap<Id, Vec<Id>>,
}

impl<'a> Dependencies<'a> {
    pub fn of(module: &'a Module) -> Self {
        let (mut definitions, mut parameters) = (FxHashMap::default(), FxHashMap::<Id, Vec<Id>>::default());
        let mut function = 0;
        for (at, instruction) in (0..).zip(&module.instructions) {
            let Some(id) = instruction.id else { continue };
            definitions.insert(id, at);
            match instruction.op {
                Op::Function => function = id,
                Op::FunctionParameter => parameters.entry(function).or_default().push(id),
                _ => {}
            }
        }
        let (mut inflows, mut roots) = (FxHashMap::<Id, Vec<Id>>::default(), FxHashMap::default());
        for instruction in &module.instructions {
            let root = |pointer: Id| roots.get(&pointer).copied().unwrap_or(pointer);
            if let Some(OpStore { pointer, object }) = OpStore::of(instruction) {
                inflows.entry(root(pointer)).or_default().push(object);
            } else if let Some(OpReturnValue { value }) = OpReturnValue::of(instruction) {
                inflows.entry(function).or_default().push(value);
            } else if let Some(OpFunctionCall { callee, arguments }) = OpFunctionCall::of(instruction) {
                for (argument, &parameter) in arguments.iter().zip(parameters.get(&callee).into_iter().flatten()) {
                    inflows.entry(parameter).or_default().push(argument.word);
                    // The callee may store through it.
                    let is_variable = definitions
                        .get(&argument.word)
                        .is_some_and(|at| module.instructions[*at as usize].is_variable());
                    inflows.entry(argument.word).or_default().extend(is_variable.then_some(parameter));
                }
            } else if let (Some(id), Some(base)) = (instruction.id, instruction.base_pointer()) {
                roots.insert(id, root(base));
            } else if let (Some(id), Op::Function) = (instruction.id, instruction.op) {
                function = id;
            }
        }
        Self { module, definitions, inflows }
    }

    /// The instruction and those whose results may go into it, the nearest first.
    pub fn sources(&self, start: InstructionNumber) -> Vec<InstructionNumber> {
        let (mut sources, mut seen, mut pending) = (Vec::new(), FxHashSet::default(), VecDeque::from([start]));
        while let Some(at) = pending.pop_front().filter(|_| sources.len() < REACH) {
            let Some(instruction) = self.module.instructions.get(at as usize) else { continue };
            sources.push(at);
            let inflows = instruction.id.and_then(|id| self.inflows.get(&id)).into_iter().flatten().copied();
            let ids = instruction.used_ids().chain(inflows).filter(|id| seen.insert(*id));
            pending.extend(ids.filter_map(|id| self.definitions.get(&id)));
        }
        sources
    }
}
