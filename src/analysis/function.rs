//! The blocks, control flow and constructs of one function.

use std::ops::Range;
use std::sync::OnceLock;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use spirv::Op;

use super::dominators::Dominators;
use crate::module::{Id, Instruction};

/// Instructions are named by their index in the module, blocks by their index in the function.
#[derive(Default)]
pub struct Block {
    pub label: Id,
    /// From the label up to the next block.
    pub range: Range<usize>,
    pub terminator: Option<usize>,
    pub merge_instruction: Option<usize>,
    pub merge: Option<usize>,
    pub continue_target: Option<usize>,
    /// Some header names this block as its merge block or continue target.
    pub is_structural: bool,
    pub successors: SmallVec<[usize; 2]>,
    pub predecessors: SmallVec<[usize; 2]>,
    /// The block from which this one is reached by branch, merge and continue edges: 0 unless it is dead.
    pub root: Option<usize>,
    /// The place in `Function::order`.
    pub position: usize,
    /// The header of the innermost construct around this block; a header's own construct does not count.
    pub parent: Option<usize>,
}

pub struct Function {
    pub id: Id,
    pub range: Range<usize>,
    pub blocks: Vec<Block>,
    /// The reached blocks, such that every construct is the stretch from its header to its merge block.
    pub order: Vec<usize>,
    labels: FxHashMap<Id, usize>,
    dominators: OnceLock<Dominators>,
}

/// Where the functions lie. One that lacks its end stops at the next.
pub fn function_ranges(instructions: &[Instruction]) -> Vec<Range<usize>> {
    let mut ranges = Vec::new();
    let mut open = None;
    for (at, instruction) in instructions.iter().enumerate() {
        match instruction.op {
            Op::Function => ranges.extend(open.replace(at).map(|start| start..at)),
            Op::FunctionEnd => ranges.extend(open.take().map(|start| start..at + 1)),
            _ => {}
        }
    }
    ranges.extend(open.map(|start| start..instructions.len()));
    ranges
}

impl Function {
    /// Blocks that the entry block does not reach get into `order` only from labels that `may_be_root`.
    pub fn new(instructions: &[Instruction], range: Range<usize>, may_be_root: impl Fn(Id) -> bool) -> Self {
        let end = range.end - usize::from(instructions[range.end - 1].op == Op::FunctionEnd);
        let starts: Vec<usize> = range.clone().filter(|at| instructions[*at].op == Op::Label).chain([end]).collect();
        let blocks: Vec<Block> = starts.windows(2).map(|pair| read_block(instructions, pair[0]..pair[1])).collect();
        let mut function = Self {
            id: instructions[range.start].id.unwrap_or(0),
            range,
            labels: blocks.iter().enumerate().map(|(index, block)| (block.label, index)).collect(),
            blocks,
            order: Vec::new(),
            dominators: OnceLock::new(),
        };
        function.link(instructions);
        for root in 0..function.blocks.len() {
            if function.blocks[root].root.is_none() && (root == 0 || may_be_root(function.blocks[root].label)) {
                function.order_from(root);
            }
        }
        function.nest();
        function
    }

    fn link(&mut self, instructions: &[Instruction]) {
        for index in 0..self.blocks.len() {
            for (_, label) in self.blocks[index]
                .terminator
                .iter()
                .flat_map(|at| instructions[*at].targets())
                .collect::<SmallVec<[_; 2]>>()
            {
                if let Some(target) = self.block(label).filter(|t| self.blocks[*t].predecessors.last() != Some(&index))
                {
                    self.blocks[target].predecessors.push(index);
                    self.blocks[index].successors.push(target);
                }
            }
            let Some(declaration) = self.blocks[index].merge_instruction.map(|at| &instructions[at]) else { continue };
            let merge = self.block(declaration.word(0));
            let continue_target = self.block(declaration.word(1)).filter(|_| declaration.op == Op::LoopMerge);
            (self.blocks[index].merge, self.blocks[index].continue_target) = (merge, continue_target);
            for named in merge.into_iter().chain(continue_target.filter(|target| *target != index)) {
                self.blocks[named].is_structural = true;
            }
        }
    }

    /// A reverse postorder that walks to merge blocks and continue targets first, so that they come out last.
    fn order_from(&mut self, root: usize) {
        let first = self.order.len();
        let mut stack = vec![(root, false)];
        while let Some((index, finished)) = stack.pop() {
            let block = &mut self.blocks[index];
            if finished {
                self.order.push(index);
            } else if block.root.is_none() {
                block.root = Some(root);
                stack.push((index, true));
                let next = block.successors.iter().copied().chain(block.continue_target).chain(block.merge);
                stack.extend(next.map(|next| (next, false)));
            }
        }
        self.order[first..].reverse();
        for position in first..self.order.len() {
            self.blocks[self.order[position]].position = position;
        }
    }

    fn nest(&mut self) {
        let mut open: Vec<(usize, usize)> = Vec::new();
        for (position, &index) in self.order.iter().enumerate() {
            while open.last().is_some_and(|(_, end)| *end <= position) {
                open.pop();
            }
            self.blocks[index].parent = open.last().map(|(header, _)| *header);
            open.extend(self.construct_end(index).map(|end| (index, end)));
        }
    }

    /// The position of the merge block, if `header` heads a well-formed construct.
    pub fn construct_end(&self, header: usize) -> Option<usize> {
        let header = &self.blocks[header];
        let merge = &self.blocks[header.merge?];
        (merge.root == header.root && merge.position > header.position).then_some(merge.position)
    }

    pub fn block(&self, label: Id) -> Option<usize> {
        self.labels.get(&label).copied()
    }

    /// The block that holds an instruction.
    pub fn block_at(&self, at: usize) -> Option<usize> {
        let index = self.blocks.partition_point(|block| block.range.end <= at);
        self.blocks.get(index).filter(|block| block.range.contains(&at)).map(|_| index)
    }

    /// The block after `index` in `order`, if it has the same root.
    pub fn next_block(&self, index: usize) -> Option<usize> {
        let block = &self.blocks[index];
        self.order.get(block.position + 1).copied().filter(|next| self.blocks[*next].root == block.root)
    }

    /// The instructions between `OpFunction` and the first block: the parameters, and lines among them.
    pub fn head(&self) -> Range<usize> {
        self.range.start + 1..self.blocks.first().map_or(self.range.end, |block| block.range.start)
    }

    pub fn dominators(&self) -> &Dominators {
        self.dominators.get_or_init(|| Dominators::new(&self.blocks))
    }

    /// Whether every path to the instruction `later` passes `earlier`, which may be a parameter.
    pub fn comes_before(&self, earlier: usize, later: usize) -> bool {
        match (self.block_at(earlier), self.block_at(later)) {
            (Some(first), Some(second)) if first != second => self.dominators().dominates(first, second),
            _ => self.range.contains(&earlier) && earlier < later,
        }
    }

    /// The uses of local values that their definitions do not dominate, as instruction and operand position.
    pub fn undominated_uses(&self, instructions: &[Instruction]) -> Vec<(usize, usize)> {
        let mut homes = FxHashMap::default();
        for (index, block) in self.blocks.iter().enumerate() {
            homes.extend(block.range.clone().filter_map(|at| Some((instructions[at].result()?.0, (index, at)))));
        }
        let mut found = Vec::new();
        for (index, block) in self.blocks.iter().enumerate() {
            for (at, user) in block.range.clone().map(|at| (at, &instructions[at])) {
                for (position, used) in user.ids() {
                    let Some(&(home, definition)) = homes.get(&used) else { continue };
                    let dominated = match user.op {
                        Op::Phi => self.block(user.word(position + 1)).is_none_or(|parent| self.reaches(home, parent)),
                        // Even in dead code a definition has to come first.
                        _ => definition < at && self.reaches(home, index),
                    };
                    found.extend((!dominated).then_some((at, position)));
                }
            }
        }
        found
    }

    fn reaches(&self, definition: usize, user: usize) -> bool {
        definition == user || !self.dominators().is_reachable(user) || self.dominators().dominates(definition, user)
    }
}

fn read_block(instructions: &[Instruction], range: Range<usize>) -> Block {
    let mut last = range.clone().rev().filter(|at| !instructions[*at].is_line());
    let terminator = last.next().filter(|at| instructions[*at].is_terminator());
    let merge_instruction = terminator.and(last.next()).filter(|at| instructions[*at].is_merge());
    Block { label: instructions[range.start].id.unwrap_or(0), range, terminator, merge_instruction, ..Block::default() }
}
