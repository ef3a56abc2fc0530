//! Which declarations are in use, found by marking, since types, calls and debug records form cycles.

use spirv::Op;

use super::definitions::Definitions;
use super::function::function_ranges;
use crate::module::{Form, Instruction, InstructionIndex, InstructionRange, PerInstruction, indexed};

/// Whether an instruction is there only to be used: a global, a function or a local variable.
pub fn is_declaration(instruction: &Instruction, in_function: bool) -> bool {
    let declares = !in_function || instruction.op == Op::Function || instruction.is_variable();
    declares && instruction.id.is_some() && instruction.form == Form::Known
}

pub struct Marker<'a> {
    instructions: &'a [Instruction],
    definitions: &'a Definitions,
    functions: Vec<InstructionRange>,
    /// These stay only if something marked needs them. The others stay with the module or with their function.
    collectable: PerInstruction<bool>,
    pub marked: PerInstruction<bool>,
}

impl<'a> Marker<'a> {
    /// Marks what is not collectable, and all that it needs. `is_collectable` is told whether it looks into a function.
    pub fn new(
        instructions: &'a [Instruction],
        definitions: &'a Definitions,
        is_collectable: impl Fn(&Instruction, bool) -> bool,
    ) -> Self {
        let functions = function_ranges(instructions);
        let mut inside = PerInstruction::filled(false, instructions.len());
        for range in &functions {
            inside.within(range.without_first()).fill(true);
        }
        let collectable: PerInstruction<bool> =
            indexed(instructions).map(|(at, instruction)| is_collectable(instruction, inside[at])).collect();
        let roots = InstructionRange::all(instructions).iter().filter(|at| !inside[*at] && !collectable[*at]).collect();
        let marked = PerInstruction::filled(false, instructions.len());
        let mut marker = Self { instructions, definitions, functions, collectable, marked };
        marker.mark(roots);
        marker
    }

    pub fn mark(&mut self, mut pending: Vec<InstructionIndex>) {
        while let Some(at) = pending.pop() {
            if std::mem::replace(&mut self.marked[at], true) {
                continue;
            }
            let instruction = &self.instructions[at];
            let needed = instruction.needs().filter_map(|id| self.definitions.index_of(id));
            pending.extend(needed.filter(|at| !self.marked[*at]));
            if instruction.op == Op::Function {
                let range = self.functions[self.functions.partition_point(|range| range.start < at)];
                pending.extend(range.iter().filter(|at| !self.collectable[*at]));
            }
        }
    }
}
