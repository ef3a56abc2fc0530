//! The analysis of a module, and the questions about its instructions, functions, definitions and uses.

use std::ops::Index;

use rustc_hash::FxHashSet;
use spirv::{Decoration, Op};

use super::block::Block;
use super::caches::Caches;
use super::declarations::Decorations;
use super::definitions::Definitions;
use super::function::{Function, FunctionBlock, function_ranges};
use super::uses::Uses;
use crate::module::view::{OpCapability, OpDecorate, OpEntryPoint, OpExtInst, OpFunctionCall};
use crate::module::{Id, Instruction, InstructionIndex, InstructionRange, Module, grammar, indexed};

/// Its iterators give each instruction after its index, as `enumerate` does.
pub struct Analysis {
    pub module: Module,
    pub functions: Vec<Function>,
    /// The instructions that stand in no function.
    pub globals: Vec<InstructionIndex>,
    /// The declared capabilities and all that they imply.
    capabilities: FxHashSet<u32>,
    pub(super) definitions: Definitions,
    uses: Uses,
    pub(super) caches: Caches,
}

impl Index<InstructionIndex> for Analysis {
    type Output = Instruction;

    fn index(&self, at: InstructionIndex) -> &Instruction {
        &self.module.instructions[at]
    }
}

impl Analysis {
    pub fn new(module: Module) -> Self {
        let instructions = &module.instructions;
        let definitions = Definitions::new(instructions);
        let ranges = function_ranges(instructions);
        let whole = InstructionRange::all(instructions);
        let gap_starts = [whole.start].into_iter().chain(ranges.iter().map(|range| range.end));
        let gap_ends = ranges.iter().map(|range| range.start).chain([whole.end]);
        let globals: Vec<InstructionIndex> =
            gap_starts.zip(gap_ends).flat_map(|(start, end)| InstructionRange::new(start, end).iter()).collect();
        let declared = globals.iter().filter_map(|at| OpCapability::of(&instructions[*at]));
        Self {
            capabilities: with_implied(declared.map(|declared| declared.capability)),
            uses: Uses::new(instructions, &definitions),
            functions: ranges.into_iter().map(|range| Function::new(instructions, range, |_| true)).collect(),
            globals,
            definitions,
            caches: Caches::default(),
            module,
        }
    }

    pub fn whole(&self) -> InstructionRange {
        InstructionRange::all(&self.module.instructions)
    }

    pub fn get(&self, at: InstructionIndex) -> Option<&Instruction> {
        self.module.instructions.get(at.get())
    }

    pub fn code(&self, range: InstructionRange) -> &[Instruction] {
        &self.module.instructions[range]
    }

    pub fn instructions(&self) -> impl Iterator<Item = (InstructionIndex, &Instruction)> {
        indexed(&self.module.instructions)
    }

    pub fn instructions_in(&self, range: InstructionRange) -> impl Iterator<Item = (InstructionIndex, &Instruction)> {
        range.iter().zip(self.code(range))
    }

    pub fn global_instructions(&self) -> impl Iterator<Item = (InstructionIndex, &Instruction)> {
        self.globals.iter().map(|at| (*at, &self[*at]))
    }

    pub fn globals_of(&self, op: Op) -> impl Iterator<Item = (InstructionIndex, &Instruction)> {
        self.global_instructions().filter(move |(_, global)| global.op == op)
    }

    pub fn entry_points(&self) -> impl Iterator<Item = (InstructionIndex, OpEntryPoint)> {
        self.global_instructions().filter_map(|(at, global)| Some((at, OpEntryPoint::of(global)?)))
    }

    pub fn blocks(&self) -> impl Iterator<Item = FunctionBlock<'_>> {
        self.functions
            .iter()
            .flat_map(|function| function.blocks.iter().map(move |block| FunctionBlock { function, block }))
    }

    /// What a block does: all but its label, variables, merge instruction and terminator.
    pub fn body(&self, block: &Block) -> impl Iterator<Item = InstructionIndex> {
        let frame = [block.terminator, block.merge_instruction];
        block.range.without_first().iter().filter(move |at| !frame.contains(&Some(*at)) && !self[*at].is_variable())
    }

    pub fn body_instructions(&self) -> impl Iterator<Item = (InstructionIndex, &Instruction)> {
        self.blocks().flat_map(|each| self.body(each.block)).map(|at| (at, &self[at]))
    }

    /// The first place in a block after its phis and variables.
    pub fn after_phis(&self, block: &Block) -> InstructionIndex {
        let last_fixed = block.range.iter().rfind(|at| self[*at].op == Op::Phi || self[*at].is_variable());
        last_fixed.unwrap_or(block.range.start).next()
    }

    pub fn terminator(&self, block: &Block) -> Option<&Instruction> {
        block.terminator.map(|at| &self[at])
    }

    pub fn ends_with(&self, block: &Block, op: Op) -> bool {
        self.terminator(block).is_some_and(|end| end.op == op)
    }

    pub fn index_of(&self, id: Id) -> Option<InstructionIndex> {
        self.definitions.index_of(id)
    }

    pub fn definition(&self, id: Id) -> Option<&Instruction> {
        self.index_of(id).map(|at| &self[at])
    }

    pub fn op_of(&self, id: Id) -> Op {
        self.definition(id).map_or(Op::Nop, |definition| definition.op)
    }

    pub fn is_taken(&self, id: Id) -> bool {
        self.index_of(id).is_some() || self.uses.dangling.contains(&id)
    }

    /// The instructions that mention an id, ascending.
    pub fn mentions(&self, id: Id) -> &[InstructionIndex] {
        self.index_of(id).map_or(&[], |at| self.uses.of(at))
    }

    pub fn mentioning(&self, id: Id) -> impl Iterator<Item = (InstructionIndex, &Instruction)> {
        self.mentions(id).iter().map(|at| (*at, &self[*at]))
    }

    /// The instructions that need an id: no names, decorations or interface lists.
    pub fn users(&self, id: Id) -> impl Iterator<Item = (InstructionIndex, &Instruction)> {
        self.mentioning(id).filter(move |(_, user)| match OpEntryPoint::of(user) {
            // Its list can be long, and each entry would search it.
            Some(entry) => entry.function == id,
            // Only a name, a decoration or a mode mentions an id without needing it, and a phi can be long too.
            None if !user.is_weak(0) && !user.is_weak(1) => true,
            None => user.needs().any(|needed| needed == id),
        })
    }

    pub fn is_used(&self, id: Id) -> bool {
        self.users(id).next().is_some()
    }

    /// The decorations of an id and of its members.
    pub fn decorations(&self, id: Id) -> impl Iterator<Item = (InstructionIndex, &Instruction)> {
        let first_function = self.functions.first().map_or(InstructionIndex::NOWHERE, |function| function.range.start);
        let globals = self.mentioning(id).take_while(move |(at, _)| *at < first_function);
        globals.filter(move |(_, user)| user.is_decoration() && user.described_id() == Some(id))
    }

    pub fn decorations_of_kind(
        &self,
        id: Id,
        kind: Decoration,
    ) -> impl Iterator<Item = (InstructionIndex, OpDecorate)> {
        let all = self.decorations(id).filter_map(|(at, found)| Some((at, OpDecorate::of(found)?)));
        all.filter(move |(_, found)| found.is(kind))
    }

    /// Directly or through a group.
    pub fn is_decorated(&self, id: Id, kind: Decoration) -> bool {
        self.caches.decorations.get_or_init(|| Decorations::of(&self.module.instructions)).has(id, kind)
    }

    pub fn has_capability(&self, capability: spirv::Capability) -> bool {
        self.capabilities.contains(&(capability as u32))
    }

    pub fn function_at(&self, at: InstructionIndex) -> Option<&Function> {
        let position = self.functions.partition_point(|function| function.range.end <= at);
        self.functions.get(position).filter(|function| function.range.contains(at))
    }

    pub fn function(&self, id: Id) -> Option<&Function> {
        self.function_at(self.index_of(id)?).filter(|function| function.id == id)
    }

    pub fn block_at(&self, at: InstructionIndex) -> Option<FunctionBlock<'_>> {
        let function = self.function_at(at)?;
        Some(FunctionBlock { function, block: function.block_at(at)? })
    }

    pub fn parameters(&self, function: &Function) -> impl Iterator<Item = InstructionIndex> {
        function.head().iter().filter(|at| self[*at].op == Op::FunctionParameter)
    }

    pub fn calls(&self, function: &Function) -> impl Iterator<Item = (InstructionIndex, &Instruction)> {
        let id = function.id;
        self.users(id).filter(move |(_, user)| OpFunctionCall::of(user).is_some_and(|call| call.callee == id))
    }

    /// The function that an instruction calls.
    pub fn callee(&self, call: &Instruction) -> Option<&Function> {
        self.function(OpFunctionCall::of(call)?.callee)
    }

    /// Whether a value is computed in a function or passed to one.
    pub fn is_local(&self, id: Id) -> bool {
        self.index_of(id).is_some_and(|at| self[at].op != Op::Function && self.function_at(at).is_some())
    }

    /// Whether an instruction belongs to a debug or non-semantic set.
    pub fn is_record(&self, instruction: &Instruction) -> bool {
        let import = OpExtInst::of(instruction).and_then(|extended| self.definition(extended.set));
        import.is_some_and(Instruction::imports_debug_set)
    }
}

/// The capabilities and all that they imply.
pub fn with_implied(declared: impl Iterator<Item = u32>) -> FxHashSet<u32> {
    let mut all = FxHashSet::default();
    let mut pending: Vec<u32> = declared.collect();
    while let Some(capability) = pending.pop() {
        if all.insert(capability) {
            pending.extend(grammar::implied_capabilities(capability).into_iter().map(|implied| implied as u32));
        }
    }
    all
}
