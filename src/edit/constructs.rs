//! Taking constructs apart.

use spirv::Op;

use super::draft::{Draft, Fate};
use crate::analysis::{Block, Function};
use crate::module::view::OpBranchConditional;
use crate::module::{Id, Instruction, PerBlock};

/// What is left of the constructs of a function once the edits have removed some.
struct Nesting<'a> {
    function: &'a Function,
    /// The header of the innermost construct that is left around each block, its own included.
    innermost: PerBlock<Option<&'a Block>>,
    /// For a merge block or continue target of a construct that is gone, the former header.
    former_header: PerBlock<Option<&'a Block>>,
}

/// What becomes of one target of a branch.
enum ExitFate {
    /// It is no break or continue of a construct that is gone.
    Sound,
    /// It would jump out of a construct that is left, so it goes to this merge block.
    Redirected(Id),
    /// No construct is in its way, but none allows the branch to part there any more.
    Stale,
}

impl Draft<'_> {
    /// Ends a block with `terminator`; a construct that it heads is no longer one.
    pub fn end_block(&mut self, block: &Block, terminator: Instruction) -> Option<()> {
        self.replace(block.terminator?, terminator);
        if let Some(declaration) = block.merge_instruction {
            self.delete(declaration);
        }
        Some(())
    }

    /// Lets a block go on to the one after it.
    pub fn fall_through(&mut self, function: &Function, block: &Block) -> Option<()> {
        self.end_block(block, Instruction::branch(function.next_block(block)?.label))
    }

    /// Turns a construct into straight code that runs each of its parts once. Constructs inside it stay.
    pub fn dissolve(&mut self, function: &Function, header: &Block) -> Option<()> {
        let end = function.construct_end(header)?;
        self.fall_through(function, header)?;
        let mut turn = header.turn.next();
        while turn < end {
            let block = function.block_in_turn(turn);
            if let Some(inner_end) = function.construct_end(block) {
                turn = inner_end;
            } else {
                self.fall_through(function, block);
                turn = turn.next();
            }
        }
        Some(())
    }

    /// A break or continue has no meaning once its construct is gone, so it leaves the nearest that is left.
    pub(super) fn mend_exits(&mut self) {
        for function in &self.base.functions {
            let is_gone = |header: &Block| header.merge_instruction.is_some_and(|at| self.is_deleted(at));
            if self.is_deleted(function.range.start) || !function.blocks.iter().any(is_gone) {
                continue;
            }
            let nesting = Nesting::new(function, is_gone);
            for block in function.in_order() {
                self.mend_exits_of(block, &nesting);
            }
        }
    }

    fn mend_exits_of(&mut self, block: &Block, nesting: &Nesting) {
        let Some(at) = block.terminator else { return };
        let Some(branch) = self.current(at) else { return };
        let mut mended = branch.clone();
        let mut stale = None;
        for target in branch.branch_targets() {
            match nesting.destination(block, target.id) {
                ExitFate::Sound => {}
                ExitFate::Redirected(label) => mended.operands[target.position].word = label,
                ExitFate::Stale => stale = Some(target.position),
            }
        }
        if let (Some(old), Some(new)) = (OpBranchConditional::of(branch), OpBranchConditional::of(&mended)) {
            let is_header = nesting.innermost[block.index].is_some_and(|header| header.index == block.index);
            if new.if_true == new.if_false && old.if_true != old.if_false {
                mended = Instruction::branch(new.if_true);
            } else if let Some(stale) = stale
                && !is_header
            {
                mended = Instruction::branch(new.other_target(stale));
            }
        }
        if mended.words().eq(branch.words()) {
            return;
        }
        if let Some(declaration) = block.merge_instruction
            && self.base[declaration].op == Op::SelectionMerge
            && mended.op == Op::Branch
        {
            self.fates[declaration] = Fate::Deleted;
        }
        self.overwrite(at, mended);
    }
}

impl<'a> Nesting<'a> {
    fn new(function: &'a Function, is_gone: impl Fn(&Block) -> bool) -> Self {
        let mut innermost = PerBlock::filled(None, function.blocks.len());
        let mut former_header = innermost.clone();
        for block in function.in_order() {
            if block.merge.is_some() && !is_gone(block) {
                innermost[block.index] = Some(block);
                continue;
            }
            innermost[block.index] = block.parent.and_then(|parent| innermost[parent]);
            for named in block.structural_blocks() {
                former_header[named] = Some(block);
            }
        }
        Self { function, innermost, former_header }
    }

    fn destination(&self, from: &Block, label: Id) -> ExitFate {
        let Some(target) = self.function.block(label) else { return ExitFate::Sound };
        // Entering a former continue target from before its loop is no exit.
        let Some(gone) = self.former_header[target.index].filter(|gone| gone.turn <= from.turn) else {
            return ExitFate::Sound;
        };
        match self.innermost[from.index] {
            Some(inner) if inner.turn > gone.turn && !self.function.construct_holds(inner, target) => {
                ExitFate::Redirected(self.function.merge_block(inner).map_or(label, |merge| merge.label))
            }
            _ => ExitFate::Stale,
        }
    }
}
