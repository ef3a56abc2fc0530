//! What is known about one module: definitions and uses, types, control flow, dominators and constructs.
//!
//! Every question has an answer on a damaged module too.

mod definitions;
mod dominators;
mod function;
pub mod interface;
mod liveness;
mod memory;
mod types;

pub use definitions::Definitions;
pub use function::{Block, Function, function_ranges};
pub use liveness::{Marker, is_declaration};

use std::ops::Index;
use std::sync::OnceLock;

use rustc_hash::FxHashSet;
use spirv::{Decoration, Op};

use crate::module::{Id, Instruction, Module, grammar};

pub struct Analysis {
    pub module: Module,
    pub functions: Vec<Function>,
    /// The instructions that stand in no function.
    pub globals: Vec<usize>,
    /// The declared capabilities and all that they imply.
    capabilities: FxHashSet<u32>,
    definitions: Definitions,
    /// `users[user_starts[d]..user_starts[d + 1]]` mention the result of instruction `d`.
    users: Vec<u32>,
    user_starts: Vec<u32>,
    /// Ids that are mentioned but not defined.
    dangling: FxHashSet<Id>,
    orphans: OnceLock<FxHashSet<Id>>,
    undominated: OnceLock<FxHashSet<Id>>,
    types: types::Caches,
}

impl Index<usize> for Analysis {
    type Output = Instruction;

    fn index(&self, at: usize) -> &Instruction {
        &self.module.instructions[at]
    }
}

impl Analysis {
    pub fn new(module: Module) -> Self {
        let instructions = &module.instructions;
        let definitions = Definitions::new(instructions);
        let ranges = function_ranges(instructions);
        let gap_starts = [0].into_iter().chain(ranges.iter().map(|range| range.end));
        let gap_ends = ranges.iter().map(|range| range.start).chain([instructions.len()]);
        let globals: Vec<usize> = gap_starts.zip(gap_ends).flat_map(|(start, end)| start..end).collect();
        let declared = globals.iter().map(|at| &instructions[*at]).filter(|global| global.op == Op::Capability);

        let mut dangling = FxHashSet::default();
        let mut edges = Vec::new();
        for (user, instruction) in (0..).zip(instructions) {
            for id in instruction.mentions() {
                match definitions.index_of(id) {
                    Some(definition) => edges.push((definition as u32, user)),
                    None => drop(dangling.insert(id)),
                }
            }
        }
        edges.sort_unstable();
        edges.dedup();
        let mut user_starts = vec![0; instructions.len() + 1];
        for (definition, _) in &edges {
            user_starts[*definition as usize + 1] += 1;
        }
        for at in 0..instructions.len() {
            user_starts[at + 1] += user_starts[at];
        }

        Self {
            capabilities: with_implied(declared.map(|capability| capability.word(0))),
            functions: ranges.into_iter().map(|range| Function::new(instructions, range, |_| true)).collect(),
            globals,
            definitions,
            users: edges.iter().map(|(_, user)| *user).collect(),
            user_starts,
            dangling,
            orphans: OnceLock::new(),
            undominated: OnceLock::new(),
            types: types::Caches::default(),
            module,
        }
    }

    pub fn instructions(&self) -> impl Iterator<Item = (usize, &Instruction)> {
        self.module.instructions.iter().enumerate()
    }

    pub fn global_instructions(&self) -> impl Iterator<Item = (usize, &Instruction)> {
        self.globals.iter().map(|at| (*at, &self[*at]))
    }

    pub fn globals_of(&self, op: Op) -> impl Iterator<Item = (usize, &Instruction)> {
        self.global_instructions().filter(move |(_, global)| global.op == op)
    }

    /// Every block, with its function and its index there.
    pub fn blocks(&self) -> impl Iterator<Item = (&Function, usize, &Block)> {
        self.functions.iter().flat_map(|f| f.blocks.iter().enumerate().map(move |(index, block)| (f, index, block)))
    }

    /// What a block does: all but its label, variables, merge instruction and terminator.
    pub fn body(&self, block: &Block) -> impl Iterator<Item = usize> {
        let frame = [block.terminator, block.merge_instruction];
        block.range.clone().skip(1).filter(move |at| !frame.contains(&Some(*at)) && !self[*at].is_variable())
    }

    pub fn body_instructions(&self) -> impl Iterator<Item = (usize, &Instruction)> {
        self.blocks().flat_map(|(_, _, block)| self.body(block)).map(|at| (at, &self[at]))
    }

    pub fn index_of(&self, id: Id) -> Option<usize> {
        self.definitions.index_of(id)
    }

    pub fn definition(&self, id: Id) -> Option<&Instruction> {
        self.index_of(id).map(|at| &self[at])
    }

    pub fn op_of(&self, id: Id) -> Op {
        self.definition(id).map_or(Op::Nop, |definition| definition.op)
    }

    pub fn is_taken(&self, id: Id) -> bool {
        self.index_of(id).is_some() || self.dangling.contains(&id)
    }

    /// The instructions that mention an id, ascending.
    pub fn mentions(&self, id: Id) -> &[u32] {
        self.index_of(id)
            .map_or(&[], |at| &self.users[self.user_starts[at] as usize..self.user_starts[at + 1] as usize])
    }

    /// The instructions that need an id: no names, decorations or interface lists.
    pub fn users(&self, id: Id) -> impl Iterator<Item = (usize, &Instruction)> {
        self.mentioning(id).filter(move |(_, user)| match user.op {
            // Its list can be long, and each entry would search it.
            Op::EntryPoint => user.word(1) == id,
            _ => user.needs().any(|needed| needed == id),
        })
    }

    pub fn mentioning(&self, id: Id) -> impl Iterator<Item = (usize, &Instruction)> {
        self.mentions(id).iter().map(|at| (*at as usize, &self[*at as usize]))
    }

    pub fn is_used(&self, id: Id) -> bool {
        self.users(id).next().is_some()
    }

    /// The decorations of an id and of its members.
    pub fn decorations(&self, id: Id) -> impl Iterator<Item = (usize, &Instruction)> {
        let first_function = self.functions.first().map_or(usize::MAX, |function| function.range.start);
        let globals = self.mentioning(id).take_while(move |(at, _)| *at < first_function);
        globals.filter(move |(_, user)| user.decoration().is_some() && user.word(0) == id)
    }

    pub fn is_decorated(&self, id: Id, decoration: Decoration) -> bool {
        self.decorations(id).any(|(_, found)| found.decoration() == Some(decoration as u32))
    }

    pub fn has_capability(&self, capability: spirv::Capability) -> bool {
        self.capabilities.contains(&(capability as u32))
    }

    pub fn function_at(&self, at: usize) -> Option<&Function> {
        let index = self.functions.partition_point(|function| function.range.end <= at);
        self.functions.get(index).filter(|function| function.range.contains(&at))
    }

    pub fn function(&self, id: Id) -> Option<&Function> {
        self.function_at(self.index_of(id)?).filter(|function| function.id == id)
    }

    /// The function that holds an instruction, and the index of its block.
    pub fn block_at(&self, at: usize) -> Option<(&Function, usize)> {
        let function = self.function_at(at)?;
        Some((function, function.block_at(at)?))
    }

    pub fn parameters(&self, function: &Function) -> impl Iterator<Item = usize> {
        function.head().filter(|at| self[*at].op == Op::FunctionParameter)
    }

    /// Whether a value is computed in a function or passed to one.
    pub fn is_local(&self, id: Id) -> bool {
        self.index_of(id).is_some_and(|at| self[at].op != Op::Function && self.function_at(at).is_some())
    }

    /// Whether an instruction belongs to a debug or non-semantic set.
    pub fn is_record(&self, instruction: &Instruction) -> bool {
        let import = instruction.is_extended().then(|| self.definition(instruction.word(0))).flatten();
        import.is_some_and(|import| grammar::is_debug_set(&import.first_text()))
    }

    /// Whether a declaration takes effect with no user, as the constant that gives the workgroup size does.
    pub fn acts_unused(&self, declaration: &Instruction) -> bool {
        matches!(declaration.op, Op::ConstantComposite | Op::SpecConstantComposite)
            && declaration.id.is_some_and(|id| self.is_decorated(id, Decoration::BuiltIn))
    }

    /// The declarations that nothing needs, and one from each cycle that nothing outside it needs.
    pub fn orphans(&self) -> &FxHashSet<Id> {
        self.orphans.get_or_init(|| {
            let declares = |instruction: &Instruction, inside| {
                is_declaration(instruction, inside) && !self.acts_unused(instruction)
            };
            let mut marker = Marker::new(&self.module.instructions, &self.definitions, declares);
            let mut orphans = FxHashSet::default();
            for cycles in [false, true] {
                for (at, instruction) in self.instructions() {
                    if let Some(id) = instruction.id.filter(|id| !marker.marked[at] && (cycles || !self.is_used(*id)))
                        && declares(instruction, self.function_at(at).is_some())
                    {
                        orphans.insert(id);
                        marker.mark(vec![at]);
                    }
                }
            }
            orphans
        })
    }

    /// The values that an invalid module uses where their definitions do not dominate.
    pub fn undominated(&self) -> &FxHashSet<Id> {
        self.undominated.get_or_init(|| {
            let uses = self.functions.iter().flat_map(|function| function.undominated_uses(&self.module.instructions));
            uses.map(|(at, position)| self[at].word(position)).collect()
        })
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
