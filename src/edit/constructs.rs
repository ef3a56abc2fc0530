//! Taking constructs apart.

use spirv::Op;

use super::draft::{Draft, Fate};
use crate::analysis::Function;
use crate::module::{Id, Instruction};

impl Draft<'_> {
    /// Ends a block with `terminator`; a construct that it heads is no longer one.
    pub fn end_block(&mut self, function: &Function, block: usize, terminator: Instruction) -> Option<()> {
        let block = &function.blocks[block];
        self.replace(block.terminator?, terminator);
        block.merge_instruction.into_iter().for_each(|at| self.delete(at));
        Some(())
    }

    /// Lets a block go on to the one after it.
    pub fn fall_through(&mut self, function: &Function, block: usize) -> Option<()> {
        let next = &function.blocks[function.next_block(block)?];
        self.end_block(function, block, Instruction::branch(next.label))
    }

    /// Turns a construct into straight code that runs each of its parts once. Constructs inside it stay.
    pub fn dissolve(&mut self, function: &Function, header: usize) -> Option<()> {
        let end = function.construct_end(header)?;
        self.fall_through(function, header)?;
        let mut position = function.blocks[header].position + 1;
        while position < end {
            let block = function.order[position];
            position = function.construct_end(block).unwrap_or_else(|| {
                self.fall_through(function, block);
                position + 1
            });
        }
        Some(())
    }

    /// A break or continue has no meaning once its construct is gone, so it leaves the nearest that is left.
    pub(super) fn mend_exits(&mut self) {
        let base = self.base;
        for function in &base.functions {
            let is_gone = |header: usize| {
                function.blocks[header].merge_instruction.is_some_and(|at| self.fates[at] == Fate::Deleted)
            };
            if self.fates[function.range.start] == Fate::Deleted || !(0..function.blocks.len()).any(is_gone) {
                continue;
            }
            // For each block: the header that it served, if that is gone, and the nearest surviving construct.
            let mut former_owner = vec![None; function.blocks.len()];
            let mut nearest: Vec<Option<usize>> = vec![None; function.blocks.len()];
            for &index in &function.order {
                let block = &function.blocks[index];
                let survives = block.merge.is_some() && !is_gone(index);
                nearest[index] = if survives { Some(index) } else { block.parent.and_then(|parent| nearest[parent]) };
                for named in block.merge.into_iter().chain(block.continue_target).filter(|_| !survives) {
                    former_owner[named] = Some(index);
                }
            }
            for &index in &function.order {
                self.mend_exits_of(function, index, nearest[index], &former_owner);
            }
        }
    }

    fn mend_exits_of(&mut self, function: &Function, index: usize, nearest: Option<usize>, owners: &[Option<usize>]) {
        let block = &function.blocks[index];
        let Some((at, branch)) = block.terminator.and_then(|at| Some((at, self.current(at)?))) else { return };
        let position_of = |block: usize| function.blocks[block].position;
        let mut mended = branch.clone();
        let mut stale = None;
        for (position, label) in branch.targets() {
            let Some(target) = function.block(label) else { continue };
            // Entering a former continue target from before its loop is no exit.
            let Some(owner) = owners[target].filter(|owner| position_of(*owner) <= block.position) else { continue };
            match nearest.filter(|inner| position_of(*inner) > position_of(owner)) {
                Some(inner) if !holds(function, inner, target) => {
                    mended.operands[position].word = merge_label(function, inner).unwrap_or(label);
                }
                _ => stale = Some(position),
            }
        }
        if branch.op == Op::BranchConditional {
            let is_header = nearest == Some(index);
            let only_target = match stale {
                _ if mended.word(1) == mended.word(2) && branch.word(1) != branch.word(2) => Some(mended.word(1)),
                Some(position) if !is_header => Some(mended.word(3 - position)),
                _ => None,
            };
            if let Some(target) = only_target {
                mended = Instruction::branch(target);
            }
        }
        if mended.words().ne(branch.words()) {
            let selection = block.merge_instruction.filter(|at| self.base[*at].op == Op::SelectionMerge);
            if let Some(selection) = selection.filter(|_| mended.op == Op::Branch) {
                self.fates[selection] = Fate::Deleted;
            }
            self.overwrite(at, mended);
        }
    }
}

fn merge_label(function: &Function, header: usize) -> Option<Id> {
    Some(function.blocks[function.blocks[header].merge?].label)
}

fn holds(function: &Function, header: usize, block: usize) -> bool {
    let inside = function.blocks[header].position..function.construct_end(header).unwrap_or(0);
    inside.contains(&function.blocks[block].position)
}
