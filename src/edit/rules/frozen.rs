//! The instructions that must come through word for word: a pipeline's interface, or all outside one function.

use rustc_hash::{FxHashMap, FxHashSet};
use spirv::{Decoration, Op, StorageClass};

use super::Limits;
use crate::analysis::Analysis;
use crate::error::Error;
use crate::module::{Id, Instruction, Module, Role};

#[derive(Default)]
pub struct Frozen {
    /// The words of each frozen instruction, by its serial.
    words: FxHashMap<u32, Vec<u32>>,
    pinned: FxHashSet<Id>,
    /// An entry point's list may lose and gain variables that no pipeline sees.
    lists_may_change: bool,
}

impl Frozen {
    pub fn new(input: &Analysis, limits: Limits) -> Result<Self, Error> {
        let mut places = Vec::new();
        if let Some(id) = limits.target_function {
            let target = input.function(id).ok_or(Error::UnknownFunction(id))?;
            places.extend((0..input.module.instructions.len()).filter(|at| !target.range.contains(at)));
        }
        if limits.keep_interface {
            places.extend(interface(input, !limits.anonymize));
        }
        let mut frozen = Self { lists_may_change: limits.target_function.is_none(), ..Self::default() };
        let ignored = frozen.ignored_in_lists(&input.module);
        for instruction in places.into_iter().map(|at| &input[at]) {
            frozen.words.insert(instruction.serial, essence(instruction, &ignored));
            frozen.pinned.extend(instruction.mentions().filter(|id| !ignored.contains(id)));
        }
        Ok(frozen)
    }

    pub fn contains(&self, instruction: &Instruction) -> bool {
        self.words.contains_key(&instruction.serial)
    }

    pub fn pins(&self, id: Id) -> bool {
        self.pinned.contains(&id)
    }

    pub fn is_intact(&self, candidate: &Module) -> bool {
        if self.words.is_empty() {
            return true;
        }
        let ignored = self.ignored_in_lists(candidate);
        let is_same =
            |each: &&Instruction| self.words.get(&each.serial).is_some_and(|old| *old == essence(each, &ignored));
        candidate.instructions.iter().filter(is_same).count() == self.words.len()
    }

    fn ignored_in_lists(&self, module: &Module) -> FxHashSet<Id> {
        let unseen =
            module.instructions.iter().filter(|each| self.lists_may_change && each.is_variable() && is_unseen(each));
        unseen.filter_map(|variable| variable.id).collect()
    }
}

fn is_unseen(variable: &Instruction) -> bool {
    use StorageClass::*;
    matches!(StorageClass::from_u32(variable.word(0)), Some(Private | Workgroup | Function))
}

fn essence(instruction: &Instruction, ignored: &FxHashSet<Id>) -> Vec<u32> {
    let is_ignored = |at: usize| instruction.operands[at].role == Role::Id && ignored.contains(&instruction.word(at));
    instruction.without(|at| instruction.op == Op::EntryPoint && is_ignored(at)).words().collect()
}

/// Entry points, their modes and a kernel's parameters; the variables and constants that a pipeline sets; and the
/// types, decorations and names of those.
fn interface(input: &Analysis, with_names: bool) -> Vec<usize> {
    let mut places = Vec::new();
    let mut pending = Vec::new();
    for (at, global) in input.global_instructions() {
        if global.op == Op::EntryPoint {
            places.push(at);
            if let Some(function) = input.function(global.word(1)) {
                places.push(function.range.start);
                pending.extend(input[function.range.start].needs());
                pending.extend(input.parameters(function).filter_map(|at| input[at].id));
            }
        } else if global.is_mode() {
            places.push(at);
            pending.extend(global.needs());
        } else if let Some(id) = global.id {
            let is_set_outside = global.is_constant() && input.is_decorated(id, Decoration::SpecId);
            if (global.is_variable() && !is_unseen(global)) || is_set_outside || input.acts_unused(global) {
                pending.push(id);
            }
        }
    }
    let mut seen = FxHashSet::default();
    while let Some(id) = pending.pop() {
        let Some(definition) = input.index_of(id).filter(|_| seen.insert(id)) else { continue };
        let describes = |user: &Instruction| match user.op {
            Op::Name | Op::MemberName => with_names,
            Op::GroupDecorate | Op::GroupMemberDecorate | Op::TypeForwardPointer => true,
            _ => user.decoration().is_some(),
        };
        for at in input.mentioning(id).filter(|(_, user)| describes(user)).map(|(at, _)| at).chain([definition]) {
            places.push(at);
            pending.extend(input[at].needs().filter(|_| input[at].op != Op::Function));
        }
    }
    places
}
