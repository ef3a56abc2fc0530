//! What a pipeline sees of a module, told by content and not by ids, so that any two modules can be compared.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{DefaultHasher, Hash, Hasher};

use rustc_hash::FxHashMap;
use spirv::{Decoration, Op, StorageClass};

use crate::module::view::{OpDecorate, OpExecutionMode};
use crate::module::{Id, Instruction, Module, Role};

/// A hash of a declaration, with its decorations and all that it is made of.
type ContentHash = u64;

#[derive(Default, PartialEq, Eq)]
pub struct Outline {
    /// Each entry point with its modes and parameters, and the variables that it lists.
    entries: BTreeMap<ContentHash, BTreeSet<ContentHash>>,
    /// The variables and constants that a pipeline sets or reads.
    items: BTreeSet<ContentHash>,
    outputs: BTreeSet<ContentHash>,
    /// Constants that are built-ins, which is to say the workgroup size.
    built_ins: BTreeSet<ContentHash>,
}

/// Whether an instruction gives a function or a graph a name for the pipeline.
pub fn is_entry(instruction: &Instruction) -> bool {
    matches!(instruction.op, Op::EntryPoint | Op::GraphEntryPointARM)
}

/// Whether this is a variable that nothing outside the shader sees.
pub fn is_unseen(variable: &Instruction) -> bool {
    use StorageClass::*;
    matches!(variable.variable_class(), Some(Private | Workgroup | Function))
}

impl Outline {
    pub fn of(module: &Module, with_names: bool) -> Self {
        let known = ContentHashes::of(module, with_names);
        let mut outline = Self::default();
        for instruction in &module.instructions {
            let Some(id) = instruction.id else { continue };
            let is_constant_with = |kind| instruction.is_constant() && known.is_decorated(id, kind);
            if (instruction.is_variable() && !is_unseen(instruction)) || is_constant_with(Decoration::SpecId) {
                outline.items.insert(known.get(id));
            }
            if instruction.variable_class() == Some(StorageClass::Output) {
                outline.outputs.insert(known.get(id));
            }
            if is_constant_with(Decoration::BuiltIn) {
                outline.built_ins.insert(known.get(id));
            }
        }
        for entry in module.instructions.iter().filter(|each| is_entry(each)) {
            let listed = entry.listed_variables().map(|variable| known.get(variable.id));
            let seen = listed.filter(|variable| outline.items.contains(variable)).collect();
            outline.entries.insert(known.of_entry(entry), seen);
        }
        outline
    }

    /// Whether a pipeline that was made for `input` takes this module too, and gets the same outputs from it.
    pub fn is_usable_for(&self, input: &Self) -> bool {
        let keeps_outputs = |entry, listed: &BTreeSet<ContentHash>| {
            let Some(before) = input.entries.get(entry) else { return false };
            before.intersection(&input.outputs).all(|output| listed.contains(output))
        };
        self.entries.is_empty() == input.entries.is_empty()
            && self.entries.iter().all(|(entry, listed)| keeps_outputs(entry, listed))
            && self.items.is_subset(&input.items)
            && self.built_ins == input.built_ins
    }
}

#[derive(Default)]
struct ContentHashes<'a> {
    by_id: FxHashMap<Id, ContentHash>,
    /// The decorations, modes and perhaps names of each id.
    descriptions: FxHashMap<Id, Vec<&'a Instruction>>,
    parameters: FxHashMap<Id, Vec<ContentHash>>,
}

impl<'a> ContentHashes<'a> {
    fn of(module: &'a Module, with_names: bool) -> Self {
        let mut known = Self::default();
        for instruction in &module.instructions {
            known.note_description(instruction, with_names);
        }
        let mut function = None;
        for instruction in &module.instructions {
            let Some(id) = instruction.id else { continue };
            if instruction.op == Op::Function {
                function = Some(id);
            } else if function.is_none() || instruction.op == Op::FunctionParameter {
                let content = hash(&(known.content(instruction, 0), known.described(id, |each| !each.is_mode())));
                known.by_id.insert(id, content);
                if let Some(function) = function {
                    known.parameters.entry(function).or_default().push(content);
                }
            }
        }
        known
    }

    fn note_description(&mut self, instruction: &'a Instruction, with_names: bool) {
        if let Some(target) = instruction.described_id()
            && (with_names || !instruction.is_name())
        {
            self.descriptions.entry(target).or_default().push(instruction);
        } else if matches!(instruction.op, Op::GroupDecorate | Op::GroupMemberDecorate) {
            let mut ids = instruction.used_ids();
            let group = ids.next().and_then(|group| self.descriptions.get(&group)).cloned().unwrap_or_default();
            for target in ids {
                self.descriptions.entry(target).or_default().extend(&group);
            }
        }
    }

    /// All ids that are not defined yet, such as a pointer type that refers to itself, are alike.
    fn get(&self, id: Id) -> ContentHash {
        self.by_id.get(&id).copied().unwrap_or_default()
    }

    fn is_decorated(&self, id: Id, kind: Decoration) -> bool {
        let mut all = self.descriptions.get(&id).into_iter().flatten();
        all.any(|each| OpDecorate::of(each).is_some_and(|found| found.is(kind)))
    }

    /// The opcode, the type, and the operands from the position `first` on.
    fn content(&self, instruction: &Instruction, first: usize) -> ContentHash {
        let operands = instruction.operands.iter().skip(first);
        let words: Vec<u64> =
            operands.map(|each| if each.role == Role::Id { self.get(each.word) } else { each.word.into() }).collect();
        hash(&(instruction.op, instruction.ty.map(|ty| self.get(ty)), words))
    }

    fn described(&self, id: Id, counts: impl Fn(&Instruction) -> bool) -> BTreeSet<ContentHash> {
        let all = self.descriptions.get(&id).into_iter().flatten();
        all.filter(|each| counts(each)).map(|each| self.content(each, OpExecutionMode::ENTRY + 1)).collect()
    }

    fn of_entry(&self, entry: &Instruction) -> ContentHash {
        let stage_and_name: Vec<u32> =
            entry.operands.iter().filter(|operand| operand.role != Role::Id).map(|operand| operand.word).collect();
        let code = entry.used_ids().next().unwrap_or_default();
        hash(&(stage_and_name, self.described(code, Instruction::is_mode), self.parameters.get(&code)))
    }
}

fn hash(value: &impl Hash) -> ContentHash {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}
