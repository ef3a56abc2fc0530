//! Collects the changes of several edits to one module. Of two edits that conflict, the earlier wins.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};
use spirv::Op;

use super::declarations::Declarations;
use super::repair::{self, Damage};
use super::{Edit, Rules};
use crate::analysis::Analysis;
use crate::module::{Form, Header, Id, Instruction, Module};

/// How much the repair step tidies away.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sweep {
    /// Every declaration that the edits left unused goes.
    Thorough,
    /// They stay, since one of them may be the trigger.
    Sparing,
}

/// The primitives that every edit is made of.
enum Change {
    Delete(Range<usize>),
    Replace(usize, Instruction),
    SetOperand {
        at: usize,
        position: usize,
        word: u32,
    },
    InsertBefore(usize, Instruction),
    ReplaceUses {
        old: Id,
        new: Id,
    },
    /// No edit may delete or change this instruction.
    Rely(usize),
    /// The block may be joined to its only predecessor.
    Join(Id),
    /// This dead block goes, unless another leads to it.
    Abandon(Id),
    /// This local value goes if nothing uses it.
    Release(Id),
    /// This declaration stays even if nothing uses it.
    Keep(Id),
    SetHeader(Header),
    /// Whole new instructions, which take the place of all others and need no repair.
    Rewrite(Vec<Instruction>),
    DropOddBytes,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Fate {
    Untouched,
    Relied,
    /// Single operands are changed, and others still may be.
    Patched,
    Replaced,
    Deleted,
}

pub struct Draft<'a> {
    pub base: &'a Analysis,
    pub new: Declarations<'a>,
    pub(super) fates: Vec<Fate>,
    pub(super) replacements: FxHashMap<usize, Instruction>,
    pub(super) damage: Damage,
    staged: Vec<Change>,
    patched: FxHashSet<(usize, usize)>,
    insertions: FxHashMap<usize, Vec<Instruction>>,
    header: Header,
    rewritten: Option<Vec<Instruction>>,
    keeps_odd_bytes: bool,
}

impl<'a> Draft<'a> {
    pub fn new(base: &'a Analysis, rules: &'a Rules) -> Self {
        Self {
            base,
            new: Declarations::new(base, rules),
            fates: vec![Fate::Untouched; base.module.instructions.len()],
            replacements: FxHashMap::default(),
            damage: Damage::default(),
            staged: Vec::new(),
            patched: FxHashSet::default(),
            insertions: FxHashMap::default(),
            header: base.module.header,
            rewritten: None,
            keeps_odd_bytes: true,
        }
    }

    /// Takes in the whole edit or, if it does not apply or conflicts with an earlier one, none of it.
    pub fn apply(&mut self, edit: &Edit) -> bool {
        if (edit.kind.make)(self, edit.site).is_none() {
            self.staged.clear();
        }
        self.commit()
    }

    pub fn delete(&mut self, at: usize) {
        self.delete_all(at..at + 1);
    }

    pub fn delete_all(&mut self, range: Range<usize>) {
        match self.staged.last_mut() {
            Some(Change::Delete(last)) if last.end == range.start => last.end = range.end,
            _ => self.staged.push(Change::Delete(range)),
        }
    }

    pub fn replace(&mut self, at: usize, instruction: Instruction) {
        self.staged.push(Change::Replace(at, instruction));
    }

    pub fn set_operand(&mut self, at: usize, position: usize, word: u32) {
        self.staged.push(Change::SetOperand { at, position, word });
    }

    pub fn insert_before(&mut self, at: usize, instruction: Instruction) {
        self.staged.push(Change::InsertBefore(at, instruction));
    }

    pub fn replace_uses(&mut self, old: Id, new: Id) {
        self.staged.push(Change::ReplaceUses { old, new });
    }

    /// Deletes an instruction and lets its users take `new`.
    pub fn bypass(&mut self, at: usize, new: Id) -> Option<()> {
        self.replace_uses(self.base[at].id?, new);
        self.delete(at);
        Some(())
    }

    pub fn rely_on(&mut self, at: usize) {
        self.staged.push(Change::Rely(at));
    }

    pub fn join(&mut self, label: Id) {
        self.staged.push(Change::Join(label));
    }

    pub fn abandon(&mut self, label: Id) {
        self.staged.push(Change::Abandon(label));
    }

    /// Lets the instructions that derive a pointer go once they are unused.
    pub fn release(&mut self, pointer: Id) {
        self.staged.extend(self.base.derivation(pointer).filter(|id| self.base.is_local(*id)).map(Change::Release));
    }

    pub fn keep(&mut self, declaration: Id) {
        self.staged.push(Change::Keep(declaration));
    }

    pub fn set_header(&mut self, change: impl FnOnce(&mut Header)) {
        let mut header = self.header;
        change(&mut header);
        self.staged.push(Change::SetHeader(header));
    }

    pub fn rewrite(&mut self, instructions: Vec<Instruction>) {
        self.delete_all(0..self.fates.len());
        self.staged.push(Change::Rewrite(instructions));
    }

    pub fn drop_odd_bytes(&mut self) {
        self.staged.push(Change::DropOddBytes);
    }

    /// Takes in the staged changes, if there are any and none conflicts.
    pub fn commit(&mut self) -> bool {
        let staged = std::mem::take(&mut self.staged);
        let fits = !staged.is_empty() && staged.iter().all(|change| self.fits(change));
        if fits {
            staged.into_iter().for_each(|change| self.record(change));
        }
        fits
    }

    fn fits(&self, change: &Change) -> bool {
        match *change {
            Change::Delete(ref range) => self.fates[range.clone()].iter().all(|fate| *fate == Fate::Untouched),
            Change::Replace(at, _) => self.fates[at] == Fate::Untouched,
            Change::SetOperand { at, position, .. } => {
                matches!(self.fates[at], Fate::Untouched | Fate::Patched) && !self.patched.contains(&(at, position))
            }
            Change::Rely(at) => matches!(self.fates[at], Fate::Untouched | Fate::Relied),
            Change::ReplaceUses { old, .. } => !self.damage.substitutes.has(old),
            _ => true,
        }
    }

    fn record(&mut self, change: Change) {
        match change {
            Change::Delete(range) => self.fates[range].fill(Fate::Deleted),
            Change::Replace(at, instruction) => self.overwrite(at, instruction),
            Change::SetOperand { at, position, word } => {
                self.fates[at] = Fate::Patched;
                self.patched.insert((at, position));
                let patched = self.replacements.entry(at).or_insert_with(|| self.base[at].clone());
                if let Some(operand) = patched.operands.get_mut(position) {
                    operand.word = word;
                }
            }
            Change::InsertBefore(at, instruction) => self.insertions.entry(at).or_default().push(instruction),
            Change::ReplaceUses { old, new } => self.damage.substitutes.add(old, new),
            Change::Rely(at) => self.fates[at] = Fate::Relied,
            Change::Join(label) => drop(self.damage.loosened.insert(label)),
            Change::Abandon(label) => drop(self.damage.abandoned.insert(label)),
            Change::Release(id) => drop(self.damage.released.insert(id)),
            Change::Keep(id) => drop(self.damage.kept.insert(id)),
            Change::SetHeader(header) => self.header = header,
            Change::Rewrite(instructions) => self.rewritten = Some(instructions),
            Change::DropOddBytes => self.keeps_odd_bytes = false,
        }
    }

    pub(super) fn overwrite(&mut self, at: usize, mut instruction: Instruction) {
        if instruction.op == self.base[at].op || instruction.id.is_some() {
            instruction.serial = self.base[at].serial;
        }
        self.fates[at] = Fate::Replaced;
        self.replacements.insert(at, instruction);
    }

    /// The instruction at `at` as the edits so far have left it.
    pub(super) fn current(&self, at: usize) -> Option<&Instruction> {
        match self.fates[at] {
            Fate::Untouched | Fate::Relied => Some(&self.base[at]),
            Fate::Patched | Fate::Replaced => self.replacements.get(&at),
            Fate::Deleted => None,
        }
    }

    /// The edited module, repaired.
    pub fn finish(mut self, sweep: Sweep) -> Module {
        let odd_bytes = if self.keeps_odd_bytes { self.base.module.odd_bytes.clone() } else { Vec::new() };
        if let Some(instructions) = self.rewritten {
            return Module { header: self.header, instructions, odd_bytes };
        }
        self.mend_exits();
        self.note_changed_flow();
        let survivors = self.fates.iter().filter(|fate| **fate != Fate::Deleted).count();
        let mut instructions = Vec::with_capacity(survivors + self.insertions.values().map(Vec::len).sum::<usize>());
        let mut insertions: Vec<_> = std::mem::take(&mut self.insertions).into_iter().collect();
        insertions.sort_unstable_by_key(|(at, _)| std::cmp::Reverse(*at));
        for at in 0..=self.fates.len() {
            instructions.extend(insertions.pop_if(|(before, _)| *before == at).into_iter().flat_map(|(_, new)| new));
            instructions.extend((at < self.fates.len()).then(|| self.current(at).cloned()).flatten());
        }
        self.damage.changed.extend(self.replacements.values().filter_map(|instruction| instruction.id));
        repair::repair(Module { header: self.header, instructions, odd_bytes }, self.new, self.damage, sweep)
    }

    /// Loosens the blocks that gained or lost an edge, or their role in a construct.
    fn note_changed_flow(&mut self) {
        let base = self.base;
        for function in base.functions.iter().filter(|function| self.fates[function.range.start] != Fate::Deleted) {
            let ends =
                function.blocks.iter().flat_map(|block| block.merge_instruction.into_iter().chain(block.terminator));
            for at in ends.filter(|at| !matches!(self.fates[*at], Fate::Untouched | Fate::Relied)) {
                let versions = [Some(&base[at]), self.replacements.get(&at)].into_iter().flatten();
                let named = versions.filter(|end| end.form == Form::Known).flat_map(Instruction::ids);
                self.damage.loosened.extend(named.map(|(_, id)| id).filter(|id| base.op_of(*id) == Op::Label));
                self.damage.reshaped.insert(function.id);
            }
        }
    }
}
