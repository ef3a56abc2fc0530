//! Collects the changes of several edits to one module. Of two edits that conflict, the earlier wins.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use spirv::Op;

use super::damage::Damage;
use super::declarations::Declarations;
use super::rules::Rules;
use crate::analysis::Analysis;
use crate::evaluate::Trace;
use crate::module::{Header, Id, Instruction, InstructionIndex, InstructionRange, Module, PerInstruction};

/// One operand of one instruction.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct OperandPlace {
    at: InstructionIndex,
    position: usize,
}

/// The primitives that every edit is made of. The methods of `Draft` that stage them say what they mean.
enum Change {
    Delete(InstructionRange),
    Replace(InstructionIndex, Instruction),
    SetOperand(OperandPlace, u32),
    InsertBefore(InstructionIndex, Instruction),
    ReplaceUses { old: Id, new: Id },
    Rely(InstructionIndex),
    Join(Id),
    Abandon(Id),
    Release(Id),
    Keep(Id),
    SetHeader(Header),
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
    pub(super) fates: PerInstruction<Fate>,
    pub(super) replacements: FxHashMap<InstructionIndex, Instruction>,
    pub(super) insertions: BTreeMap<InstructionIndex, Vec<Instruction>>,
    pub(super) damage: Damage,
    pub(super) header: Header,
    pub(super) rewritten: Option<Vec<Instruction>>,
    pub(super) keeps_odd_bytes: bool,
    pub(super) trace: OnceCell<Option<Arc<Trace>>>,
    staged: Vec<Change>,
    patched: FxHashSet<OperandPlace>,
}

impl<'a> Draft<'a> {
    pub fn new(base: &'a Analysis, rules: &'a Rules) -> Self {
        Self {
            base,
            new: Declarations::new(base, rules),
            fates: PerInstruction::filled(Fate::Untouched, base.module.instructions.len()),
            replacements: FxHashMap::default(),
            insertions: BTreeMap::new(),
            damage: Damage::default(),
            header: base.module.header,
            rewritten: None,
            keeps_odd_bytes: true,
            trace: OnceCell::new(),
            staged: Vec::new(),
            patched: FxHashSet::default(),
        }
    }

    pub fn rules(&self) -> &'a Rules {
        self.new.rules
    }

    pub fn delete(&mut self, at: InstructionIndex) {
        self.delete_all(InstructionRange::only(at));
    }

    pub fn delete_all(&mut self, range: InstructionRange) {
        match self.staged.last_mut() {
            Some(Change::Delete(last)) if last.end == range.start => last.end = range.end,
            _ => self.staged.push(Change::Delete(range)),
        }
    }

    /// Deletes every instruction that `is_chosen` picks.
    pub fn delete_where(&mut self, is_chosen: impl Fn(&Instruction) -> bool) {
        for (at, instruction) in self.base.instructions() {
            if is_chosen(instruction) {
                self.delete(at);
            }
        }
    }

    pub fn replace(&mut self, at: InstructionIndex, instruction: Instruction) {
        self.staged.push(Change::Replace(at, instruction));
    }

    pub fn set_operand(&mut self, at: InstructionIndex, position: usize, word: u32) {
        self.staged.push(Change::SetOperand(OperandPlace { at, position }, word));
    }

    /// `at` may be the end of the module.
    pub fn insert_before(&mut self, at: InstructionIndex, instruction: Instruction) {
        self.staged.push(Change::InsertBefore(at, instruction));
    }

    pub fn replace_uses(&mut self, old: Id, new: Id) {
        self.staged.push(Change::ReplaceUses { old, new });
    }

    /// Deletes an instruction and lets its users take `new`.
    pub fn bypass(&mut self, at: InstructionIndex, new: Id) -> Option<()> {
        self.replace_uses(self.base[at].id?, new);
        self.delete(at);
        Some(())
    }

    /// No other edit may delete or change this instruction.
    pub fn rely_on(&mut self, at: InstructionIndex) {
        self.staged.push(Change::Rely(at));
    }

    /// Lets a block be joined to its only predecessor.
    pub fn join(&mut self, label: Id) {
        self.staged.push(Change::Join(label));
    }

    /// Lets a dead block go, unless another leads to it.
    pub fn abandon(&mut self, label: Id) {
        self.staged.push(Change::Abandon(label));
    }

    /// Lets a local value go once it is unused; for a pointer, also the instructions that derive it.
    pub fn release(&mut self, value: Id) {
        self.staged.extend(self.base.derivation(value).filter(|id| self.base.is_local(*id)).map(Change::Release));
    }

    /// Like `release`, for the value and all that it is computed from, around loops too.
    pub fn release_sources(&mut self, value: Id) {
        let mut seen = FxHashSet::default();
        let mut pending = vec![value];
        while let Some(id) = pending.pop() {
            let Some(definition) = self.base.definition(id) else { continue };
            let must_stay =
                matches!(definition.op, Op::FunctionParameter | Op::FunctionCall) || definition.ty.is_none();
            if self.base.is_local(id) && !must_stay && seen.insert(id) {
                self.staged.push(Change::Release(id));
                pending.extend(definition.used_ids());
            }
        }
    }

    /// The declaration stays even if nothing uses it.
    pub fn keep(&mut self, declaration: Id) {
        self.staged.push(Change::Keep(declaration));
    }

    pub fn set_header(&mut self, change: impl FnOnce(&mut Header)) {
        let mut header = self.header;
        change(&mut header);
        self.staged.push(Change::SetHeader(header));
    }

    /// A whole new module, which takes the place of this one and needs no repair.
    pub fn rewrite(&mut self, module: Module) {
        self.delete_all(self.base.whole());
        self.staged.push(Change::SetHeader(module.header));
        self.staged.push(Change::Rewrite(module.instructions));
    }

    pub fn drop_odd_bytes(&mut self) {
        self.staged.push(Change::DropOddBytes);
    }

    pub(super) fn discard(&mut self) {
        self.staged.clear();
    }

    /// Takes in the staged changes, if there are any and none conflicts.
    pub fn commit(&mut self) -> bool {
        let staged = std::mem::take(&mut self.staged);
        if staged.is_empty() || !staged.iter().all(|change| self.fits(change)) {
            return false;
        }
        for change in staged {
            self.record(change);
        }
        true
    }

    fn fits(&self, change: &Change) -> bool {
        match *change {
            Change::Delete(range) => range.iter().all(|at| self.fates[at] == Fate::Untouched),
            Change::Replace(at, _) => self.fates[at] == Fate::Untouched,
            Change::SetOperand(place, _) => {
                matches!(self.fates[place.at], Fate::Untouched | Fate::Patched) && !self.patched.contains(&place)
            }
            Change::Rely(at) => matches!(self.fates[at], Fate::Untouched | Fate::Relied),
            Change::ReplaceUses { old, .. } => !self.damage.substitutes.has(old),
            _ => true,
        }
    }

    fn record(&mut self, change: Change) {
        match change {
            Change::Delete(range) => self.fates.within(range).fill(Fate::Deleted),
            Change::Replace(at, instruction) => self.overwrite(at, instruction),
            Change::SetOperand(place, word) => {
                self.fates[place.at] = Fate::Patched;
                self.patched.insert(place);
                let patched = self.replacements.entry(place.at).or_insert_with(|| self.base[place.at].clone());
                if let Some(operand) = patched.operands.get_mut(place.position) {
                    operand.word = word;
                }
            }
            Change::InsertBefore(at, instruction) => self.insertions.entry(at).or_default().push(instruction),
            Change::ReplaceUses { old, new } => self.damage.substitutes.add(old, new),
            Change::Rely(at) => self.fates[at] = Fate::Relied,
            Change::Join(label) => _ = self.damage.loosened.insert(label),
            Change::Abandon(label) => _ = self.damage.abandoned.insert(label),
            Change::Release(id) => _ = self.damage.released.insert(id),
            Change::Keep(id) => _ = self.damage.kept.insert(id),
            Change::SetHeader(header) => self.header = header,
            Change::Rewrite(instructions) => self.rewritten = Some(instructions),
            Change::DropOddBytes => self.keeps_odd_bytes = false,
        }
    }

    pub(super) fn overwrite(&mut self, at: InstructionIndex, mut instruction: Instruction) {
        if instruction.op == self.base[at].op || instruction.id.is_some() {
            instruction.serial = self.base[at].serial;
        } else if instruction.is_new() {
            instruction = instruction.in_place_of(&self.base[at]);
        }
        self.fates[at] = Fate::Replaced;
        self.replacements.insert(at, instruction);
    }

    pub(super) fn is_deleted(&self, at: InstructionIndex) -> bool {
        self.fates[at] == Fate::Deleted
    }

    /// The instruction at `at` as the edits so far have left it.
    pub(super) fn current(&self, at: InstructionIndex) -> Option<&Instruction> {
        match self.fates[at] {
            Fate::Untouched | Fate::Relied => Some(&self.base[at]),
            Fate::Patched | Fate::Replaced => self.replacements.get(&at),
            Fate::Deleted => None,
        }
    }
}
