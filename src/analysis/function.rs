//! The blocks, control flow and constructs of one function.

use std::ops::{Index, Range};
use std::sync::OnceLock;

use rustc_hash::FxHashMap;
use spirv::Op;

use super::block::{Block, Turn};
use super::dominators::{Dominators, Walk};
use crate::module::view::{OpLoopMerge, OpMerge};
use crate::module::{BlockIndex, Id, IdOperand, Instruction, InstructionIndex, InstructionRange, PerBlock, indexed};

pub struct Function {
    pub id: Id,
    pub range: InstructionRange,
    pub blocks: PerBlock<Block>,
    /// The reached blocks, such that every construct is the stretch from its header to its merge block.
    order: Vec<BlockIndex>,
    labels: FxHashMap<Id, BlockIndex>,
    dominators: OnceLock<Dominators>,
}

/// A block, with the function that holds it.
#[derive(Clone, Copy)]
pub struct FunctionBlock<'a> {
    pub function: &'a Function,
    pub block: &'a Block,
}

/// An operand whose definition does not dominate it.
pub struct UndominatedUse {
    pub user: InstructionIndex,
    pub operand: IdOperand,
}

impl Index<BlockIndex> for Function {
    type Output = Block;

    fn index(&self, index: BlockIndex) -> &Block {
        &self.blocks[index]
    }
}

/// Where the functions lie. One that lacks its end stops at the next.
pub fn function_ranges(instructions: &[Instruction]) -> Vec<InstructionRange> {
    let mut ranges = Vec::new();
    let mut open = None;
    for (at, instruction) in indexed(instructions) {
        match instruction.op {
            Op::Function => ranges.extend(open.replace(at).map(|start| InstructionRange::new(start, at))),
            Op::FunctionEnd => ranges.extend(open.take().map(|start| InstructionRange::new(start, at.next()))),
            _ => {}
        }
    }
    ranges.extend(open.map(|start| InstructionRange::new(start, InstructionIndex::new(instructions.len()))));
    ranges
}

impl Function {
    /// Blocks that the entry block does not reach get a turn only from labels that `may_be_root`.
    pub fn new(instructions: &[Instruction], range: InstructionRange, may_be_root: impl Fn(Id) -> bool) -> Self {
        assert_eq!(instructions[range.start].op, Op::Function, "the range is that of a function");
        let end = range.end.previous().filter(|last| instructions[*last].op == Op::FunctionEnd).unwrap_or(range.end);
        let starts: Vec<_> = range.iter().filter(|at| instructions[*at].op == Op::Label).chain([end]).collect();
        let read = |position: usize| {
            let range = InstructionRange::new(starts[position], starts[position + 1]);
            Block::read(instructions, BlockIndex::new(position), range)
        };
        let blocks: PerBlock<Block> = (0..starts.len() - 1).map(read).collect();
        let mut function = Self {
            id: instructions[range.start].id.unwrap_or_default(),
            range,
            labels: blocks.iter().map(|block| (block.label, block.index)).collect(),
            blocks,
            order: Vec::new(),
            dominators: OnceLock::new(),
        };
        let all = (0..function.blocks.len()).map(BlockIndex::new);
        for index in all.clone() {
            function.link_branch(instructions, index);
            function.link_merge(instructions, index);
        }
        for index in all {
            let block = &function[index];
            if block.root.is_none() && (block.is_entry() || may_be_root(block.label)) {
                function.order_from(index);
            }
        }
        function.nest();
        function
    }

    fn link_branch(&mut self, instructions: &[Instruction], index: BlockIndex) {
        let Some(end) = self[index].terminator else { return };
        for label in instructions[end].branch_targets() {
            let Some(target) = self.labels.get(&label.id).copied() else { continue };
            // A switch may name one block many times.
            if self[target].predecessors.last() != Some(&index) {
                self.blocks[target].predecessors.push(index);
                self.blocks[index].successors.push(target);
            }
        }
    }

    fn link_merge(&mut self, instructions: &[Instruction], index: BlockIndex) {
        let Some(declaration) = self[index].merge_instruction.map(|at| &instructions[at]) else { return };
        if let Some(merge) = OpMerge::of(declaration).and_then(|named| self.labels.get(&named.merge).copied()) {
            self.blocks[index].merge = Some(merge);
            self.blocks[merge].is_structural = true;
        }
        let named = OpLoopMerge::of(declaration);
        if let Some(target) = named.and_then(|named| self.labels.get(&named.continue_target).copied()) {
            self.blocks[index].continue_target = Some(target);
            self.blocks[target].is_structural |= target != index;
        }
    }

    /// A reverse postorder that walks to merge blocks and continue targets first, so that they come out last.
    fn order_from(&mut self, root: BlockIndex) {
        let first = self.order.len();
        let mut stack = vec![Walk::Enter(root)];
        while let Some(step) = stack.pop() {
            match step {
                Walk::Enter(index) if self[index].root.is_some() => {}
                Walk::Enter(index) => {
                    let block = &mut self.blocks[index];
                    block.root = Some(root);
                    stack.push(Walk::Leave(index));
                    let next = block.successors.iter().copied().chain(block.continue_target).chain(block.merge);
                    stack.extend(next.map(Walk::Enter));
                }
                Walk::Leave(index) => self.order.push(index),
            }
        }
        self.order[first..].reverse();
        for turn in first..self.order.len() {
            self.blocks[self.order[turn]].turn = Turn(turn);
        }
    }

    fn nest(&mut self) {
        struct OpenConstruct {
            header: BlockIndex,
            end: Turn,
        }
        let mut open: Vec<OpenConstruct> = Vec::new();
        for &index in &self.order {
            while open.last().is_some_and(|inner| inner.end <= self.blocks[index].turn) {
                open.pop();
            }
            self.blocks[index].parent = open.last().map(|inner| inner.header);
            if let Some(end) = self.construct_end(&self.blocks[index]) {
                open.push(OpenConstruct { header: index, end });
            }
        }
    }

    /// The blocks in the order of execution: the live ones, then each stretch of dead code.
    pub fn in_order(&self) -> impl DoubleEndedIterator<Item = &Block> + ExactSizeIterator + Clone {
        self.during(Turn::FIRST..Turn(self.order.len()))
    }

    pub fn during(&self, turns: Range<Turn>) -> impl DoubleEndedIterator<Item = &Block> + ExactSizeIterator + Clone {
        self.order[turns.start.0..turns.end.0].iter().map(|index| &self[*index])
    }

    pub fn block_in_turn(&self, turn: Turn) -> &Block {
        &self[self.order[turn.0]]
    }

    /// The turn of the merge block, if `header` heads a well-formed construct.
    pub fn construct_end(&self, header: &Block) -> Option<Turn> {
        let merge = &self[header.merge?];
        (merge.root == header.root && merge.turn > header.turn).then_some(merge.turn)
    }

    /// Whether `block` is `header`, or lies in its construct.
    pub fn construct_holds(&self, header: &Block, block: &Block) -> bool {
        self.construct_end(header).is_some_and(|end| (header.turn..end).contains(&block.turn))
    }

    pub fn block(&self, label: Id) -> Option<&Block> {
        self.labels.get(&label).map(|index| &self[*index])
    }

    /// The block that holds an instruction.
    pub fn block_at(&self, at: InstructionIndex) -> Option<&Block> {
        let position = self.blocks.partition_point(|block| block.range.end <= at);
        self.blocks.get(position).filter(|block| block.range.contains(at))
    }

    /// The block whose turn is next, if it has the same root.
    pub fn next_block(&self, block: &Block) -> Option<&Block> {
        self.order.get(block.turn.next().0).map(|next| &self[*next]).filter(|next| next.root == block.root)
    }

    pub fn successors<'a>(&'a self, block: &'a Block) -> impl Iterator<Item = &'a Block> {
        block.successors.iter().map(|index| &self[*index])
    }

    pub fn predecessors<'a>(&'a self, block: &'a Block) -> impl Iterator<Item = &'a Block> {
        block.predecessors.iter().map(|index| &self[*index])
    }

    /// The header of the innermost construct around a block.
    pub fn parent(&self, block: &Block) -> Option<&Block> {
        block.parent.map(|header| &self[header])
    }

    pub fn merge_block(&self, header: &Block) -> Option<&Block> {
        header.merge.map(|merge| &self[merge])
    }

    /// The instructions between `OpFunction` and the first block: the parameters, and lines among them.
    pub fn head(&self) -> InstructionRange {
        let end = self.blocks.first().map_or(self.range.end, |block| block.range.start);
        InstructionRange::new(self.range.start.next(), end)
    }

    pub fn dominators(&self) -> &Dominators {
        self.dominators.get_or_init(|| Dominators::new(&self.blocks))
    }

    /// Whether every path to the instruction `later` passes `earlier`, which may be a parameter.
    pub fn comes_before(&self, earlier: InstructionIndex, later: InstructionIndex) -> bool {
        match (self.block_at(earlier), self.block_at(later)) {
            (Some(first), Some(second)) if first.index != second.index => {
                self.dominators().dominates(first.index, second.index)
            }
            _ => self.range.contains(earlier) && earlier < later,
        }
    }

    /// The uses of local values that their definitions do not dominate.
    pub fn undominated_uses(&self, instructions: &[Instruction]) -> Vec<UndominatedUse> {
        struct Home {
            block: BlockIndex,
            at: InstructionIndex,
        }
        let mut homes = FxHashMap::default();
        for block in &self.blocks {
            for at in block.range.iter() {
                if let Some(value) = instructions[at].typed_id() {
                    homes.insert(value.id, Home { block: block.index, at });
                }
            }
        }
        let mut found = Vec::new();
        for block in &self.blocks {
            for at in block.range.iter() {
                let user = &instructions[at];
                for operand in user.id_operands() {
                    let Some(home) = homes.get(&operand.id) else { continue };
                    let is_dominated = if user.op == Op::Phi {
                        let parent = user.operands.get(operand.position + 1).and_then(|label| self.block(label.word));
                        parent.is_none_or(|parent| self.is_visible(home.block, parent.index))
                    } else {
                        // Even in dead code a definition has to come first.
                        home.at < at && self.is_visible(home.block, block.index)
                    };
                    if !is_dominated {
                        found.push(UndominatedUse { user: at, operand });
                    }
                }
            }
        }
        found
    }

    /// Whether the block `user` may use what the block `home` defines.
    fn is_visible(&self, home: BlockIndex, user: BlockIndex) -> bool {
        home == user || !self.dominators().is_reachable(user) || self.dominators().dominates(home, user)
    }
}
