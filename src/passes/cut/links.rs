//! What else a failure may need, given that it needs one instruction.

use spirv::Op;

use crate::analysis::{Analysis, Block, Function};
use crate::module::InstructionIndex;
use crate::module::view::OpLoad;

/// How many users or stores of one value are followed.
pub const FAN_OUT: usize = 6;

pub struct Link {
    pub to: InstructionIndex,
    /// How likely it is to be needed too.
    pub weight: f64,
}

struct Linker<'a> {
    module: &'a Analysis,
    function: &'a Function,
    links: Vec<Link>,
}

pub fn links(module: &Analysis, at: InstructionIndex) -> Vec<Link> {
    let Some(function) = module.function_at(at) else { return Vec::new() };
    let mut linker = Linker { module, function, links: Vec::new() };
    linker.follow_data(at);
    if let Some(block) = function.block_at(at) {
        linker.follow_control(at, block);
    }
    linker.links
}

/// The local values that an instruction uses.
fn operands(module: &Analysis, user: InstructionIndex) -> impl Iterator<Item = InstructionIndex> {
    let values = module[user].used_ids().filter(|id| module.is_local(*id) && module.type_of(*id).is_some());
    values.filter_map(|id| module.index_of(id)).take(FAN_OUT)
}

impl Linker<'_> {
    fn add(&mut self, weight: f64, places: impl IntoIterator<Item = InstructionIndex>) {
        self.links.extend(places.into_iter().map(|to| Link { to, weight }));
    }

    fn follow_data(&mut self, at: InstructionIndex) {
        let Self { module, function, .. } = *self;
        let instruction = &module[at];
        let users = |id| module.users(id).take(FAN_OUT).map(|(user, _)| user);
        self.add(0.35, operands(module, at));
        if let Some(result) = instruction.id
            && !instruction.is_variable()
        {
            self.add(0.15, users(result));
        }
        if let Some(load) = OpLoad::of(instruction) {
            let pointers = module.derivation(load.pointer);
            let stores = pointers.flat_map(|pointer| module.stores_before(pointer, at).take(FAN_OUT));
            for (store, distance) in stores.zip(1..) {
                self.add(0.5 / f64::from(distance * distance), [store]);
            }
        }
        if let Some(callee) = module.callee(instruction) {
            self.add(0.4, callee.blocks.last().and_then(|block| block.terminator));
        }
        if instruction.op == Op::FunctionParameter {
            self.add(0.5, users(function.id));
        }
        self.add(0.06, at.previous().into_iter().chain([at.next()]).filter(|next| function.range.contains(*next)));
    }

    fn follow_control(&mut self, at: InstructionIndex, block: &Block) {
        let Self { module, function, .. } = *self;
        let instruction = &module[at];
        let construct_around = |block: &Block| function.parent(block)?.merge_instruction;
        let is_frame = instruction.is_merge() || instruction.op == Op::Label;
        if instruction.is_terminator() || (block.is_loop_header() && !instruction.is_merge()) {
            self.add(0.6, block.merge_instruction);
        }
        self.add(if is_frame { 0.35 } else { 0.25 }, construct_around(block));
        if instruction.op == Op::Phi {
            self.add(0.5, function.predecessors(block).take(FAN_OUT).filter_map(construct_around));
        }
        if !is_frame {
            return;
        }
        // The test that steers a construct is in its header or, for a loop, in the next block.
        let next = if block.is_loop_header() { function.successors(block).next() } else { None };
        for end in [block].into_iter().chain(next).filter_map(|block| block.terminator) {
            self.add(0.3, operands(module, end));
        }
        for after in function.successors(block).take(FAN_OUT).chain(function.merge_block(block)) {
            let first = after.range.without_first().iter().next();
            self.add(0.1, [first, after.merge_instruction, construct_around(after)].into_iter().flatten());
        }
    }
}
