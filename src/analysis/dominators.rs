//! Dominance between blocks, answered in constant time.

use std::ops::Range;

use petgraph::algo::dominators::simple_fast;
use petgraph::graph::{DiGraph, NodeIndex};

use super::function::Block;

pub struct Dominators {
    /// The stretch of a preorder of the dominator tree that each block heads; empty if no branch leads there.
    subtrees: Vec<Range<usize>>,
    /// Every block stands after its dominators, as SPIR-V demands.
    pub match_layout: bool,
}

impl Dominators {
    pub fn new(blocks: &[Block]) -> Self {
        let mut children = vec![Vec::new(); blocks.len()];
        let mut match_layout = true;
        if blocks.first().is_some_and(|entry| !entry.successors.is_empty()) {
            let edges =
                (0..).zip(blocks).flat_map(|(from, block)| block.successors.iter().map(move |to| (from, *to as u32)));
            let tree = simple_fast(&DiGraph::<(), ()>::from_edges(edges), NodeIndex::new(0));
            for index in 1..blocks.len() {
                if let Some(parent) = tree.immediate_dominator(NodeIndex::new(index)) {
                    children[parent.index()].push(index);
                    match_layout &= parent.index() < index;
                }
            }
        }
        let mut subtrees = vec![0..0; blocks.len()];
        let mut stack = Vec::from_iter(blocks.first().map(|_| (0, false)));
        let mut count = 0;
        while let Some((index, finished)) = stack.pop() {
            if finished {
                subtrees[index].end = count;
            } else {
                subtrees[index].start = count;
                count += 1;
                stack.push((index, true));
                stack.extend(children[index].iter().map(|child| (*child, false)));
            }
        }
        Self { subtrees, match_layout }
    }

    pub fn is_reachable(&self, block: usize) -> bool {
        !self.subtrees[block].is_empty()
    }

    pub fn dominates(&self, above: usize, below: usize) -> bool {
        self.is_reachable(below) && self.subtrees[above].contains(&self.subtrees[below].start)
    }
}
