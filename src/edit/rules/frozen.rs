//! The instructions that must come through word for word: a pipeline's interface, or all outside one function.

use rustc_hash::{FxHashMap, FxHashSet};
use spirv::{Decoration, Op};

use super::outline::{is_entry, is_unseen};
use super::restrictions::{KeptInterface, Restrictions};
use crate::analysis::Analysis;
use crate::error::Error;
use crate::module::view::OpEntryPoint;
use crate::module::{Id, Instruction, InstructionIndex, Module, Operand, Role, Serial};

#[derive(Default)]
pub struct Frozen {
    words: FxHashMap<Serial, Vec<u32>>,
    pinned: FxHashSet<Id>,
    /// An entry point's list may lose and gain variables that no pipeline sees.
    lists_may_change: bool,
}

impl Frozen {
    pub fn new(input: &Analysis, restrictions: &Restrictions) -> Result<Self, Error> {
        let mut places = Vec::new();
        if let Some(id) = restrictions.target_function {
            let target = input.function(id).ok_or(Error::UnknownFunction(id))?;
            places.extend(input.whole().iter().filter(|at| !target.range.contains(*at)));
        }
        if restrictions.interface == KeptInterface::All {
            places.extend(interface(input, !restrictions.anonymize));
        }
        let mut frozen = Self { lists_may_change: restrictions.target_function.is_none(), ..Self::default() };
        let ignored = frozen.ignored_in_lists(&input.module);
        for instruction in places.into_iter().map(|at| &input[at]) {
            frozen.words.insert(instruction.serial, comparable_words(instruction, &ignored));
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
        let is_same = |each: &&Instruction| {
            self.words.get(&each.serial).is_some_and(|old| *old == comparable_words(each, &ignored))
        };
        candidate.instructions.iter().filter(is_same).count() == self.words.len()
    }

    /// Whether a module with other serials has the words of every frozen instruction, in their order.
    pub fn is_found_in(&self, module: &Module) -> bool {
        let mut serials: Vec<&Serial> = self.words.keys().collect();
        serials.sort_unstable();
        let mut rest = module.instructions.iter();
        serials.into_iter().all(|serial| rest.any(|each| each.words().eq(self.words[serial].iter().copied())))
    }

    fn ignored_in_lists(&self, module: &Module) -> FxHashSet<Id> {
        if !self.lists_may_change {
            return FxHashSet::default();
        }
        module.instructions.iter().filter(|each| is_unseen(each)).filter_map(|variable| variable.id).collect()
    }
}

fn comparable_words(instruction: &Instruction, ignored: &FxHashSet<Id>) -> Vec<u32> {
    let is_ignored = |operand: Operand| operand.role == Role::Id && ignored.contains(&operand.word);
    instruction
        .without(|position| is_entry(instruction) && is_ignored(instruction.operands[position]))
        .words()
        .collect()
}

/// Entry points, their modes and a kernel's parameters; the variables and constants that a pipeline sets; and the
/// types, decorations and names of those.
fn interface(input: &Analysis, with_names: bool) -> Vec<InstructionIndex> {
    let mut places = Vec::new();
    let mut pending = Vec::new();
    for (at, global) in input.global_instructions() {
        if let Some(entry) = OpEntryPoint::of(global) {
            places.push(at);
            if let Some(function) = input.function(entry.function) {
                places.push(function.range.start);
                pending.extend(input[function.range.start].needs());
                pending.extend(input.parameters(function).filter_map(|at| input[at].id));
            }
        } else if global.is_mode() || is_entry(global) {
            places.push(at);
            pending.extend(global.needs());
        } else if let Some(id) = global.id {
            let is_set_outside = global.is_constant() && input.is_decorated(id, Decoration::SpecId);
            if (global.is_variable() && !is_unseen(global)) || is_set_outside || input.acts_unused(global) {
                pending.push(id);
            }
        }
    }
    let describes = |user: &Instruction| match user.op {
        Op::Name | Op::MemberName => with_names,
        Op::GroupDecorate | Op::GroupMemberDecorate | Op::TypeForwardPointer => true,
        _ => user.is_decoration(),
    };
    let mut seen = FxHashSet::default();
    while let Some(id) = pending.pop() {
        let Some(definition) = input.index_of(id) else { continue };
        if !seen.insert(id) {
            continue;
        }
        for at in input.mentioning(id).filter(|(_, user)| describes(user)).map(|(at, _)| at).chain([definition]) {
            places.push(at);
            if input[at].op != Op::Function {
                pending.extend(input[at].needs());
            }
        }
    }
    places
}
