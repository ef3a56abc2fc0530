//! Dominance between blocks, answered in constant time.

use std::ops::Range;

use petgraph::algo::dominators::simple_fast;
use petgraph::graph::{DiGraph, NodeIndex};

use super::block::Block;
use crate::module::{BlockIndex, PerBlock};

pub struct Dominators {
    /// The stretch of a preorder of the dominator tree that each block heads; empty if no branch leads there.
    subtrees: PerBlock<Range<usize>>,
    /// Every block stands after its dominators, as SPIR-V demands.
    pub match_layout: bool,
}

/// A step of a depth-first walk that keeps its own stack, since a function may be deeper than the thread's.
pub enum Walk<T> {
    Enter(T),
    Leave(T),
}

impl Dominators {
    pub fn new(blocks: &[Block]) -> Self {
        let mut children = PerBlock::filled(Vec::new(), blocks.len());
        let mut match_layout = true;
        if blocks.first().is_some_and(|entry| !entry.successors.is_empty()) {
            let node = |index: BlockIndex| NodeIndex::new(index.get());
            let edges =
                blocks.iter().flat_map(|block| block.successors.iter().map(|next| (node(block.index), node(*next))));
            let tree = simple_fast(&DiGraph::<(), ()>::from_edges(edges), node(BlockIndex::ENTRY));
            for block in blocks {
                if let Some(parent) = tree.immediate_dominator(node(block.index)) {
                    let parent = BlockIndex::new(parent.index());
                    children[parent].push(block.index);
                    match_layout &= parent < block.index;
                }
            }
        }
        let mut subtrees = PerBlock::filled(0..0, blocks.len());
        let mut stack = Vec::from_iter(blocks.first().map(|entry| Walk::Enter(entry.index)));
        let mut count = 0;
        while let Some(step) = stack.pop() {
            match step {
                Walk::Enter(index) => {
                    subtrees[index].start = count;
                    count += 1;
                    stack.push(Walk::Leave(index));
                    stack.extend(children[index].iter().copied().map(Walk::Enter));
                }
                Walk::Leave(index) => subtrees[index].end = count,
            }
        }
        Self { subtrees, match_layout }
    }

    pub fn is_reachable(&self, block: BlockIndex) -> bool {
        !self.subtrees[block].is_empty()
    }

    pub fn dominates(&self, above: BlockIndex, below: BlockIndex) -> bool {
        self.is_reachable(below) && self.subtrees[above].contains(&self.subtrees[below].start)
    }
}
