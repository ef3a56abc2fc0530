//! An index of what stands before the first function.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use spirv::{Decoration, ExecutionModel, Op, StorageClass};

use super::error::InterfaceError;
use crate::module::{Id, Instruction, Module};

/// For matching with a slice pattern.
pub fn words_of(instruction: &Instruction) -> SmallVec<[u32; 8]> {
    instruction.operand_words().collect()
}

pub struct EntryDeclaration {
    pub name: String,
    pub function: Id,
    pub stage: ExecutionModel,
    pub variables: Vec<Id>,
}

#[derive(Clone, Copy)]
pub struct GlobalVariable {
    pub id: Id,
    pub class: StorageClass,
    /// The type of what it holds, which an untyped variable may leave out.
    pub content: Option<Id>,
}

/// An id, or a member of it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Decorated {
    id: Id,
    member: Option<u32>,
}

pub struct Globals<'a> {
    pub instructions: &'a [Instruction],
    definitions: FxHashMap<Id, &'a Instruction>,
    /// The first operand of each decoration, or 0 for one that has none.
    decorations: FxHashMap<(Decorated, u32), u32>,
    groups: FxHashMap<Decorated, SmallVec<[Id; 2]>>,
}

impl<'a> Globals<'a> {
    pub fn new(module: &'a Module) -> Self {
        let count = module.instructions.iter().take_while(|instruction| instruction.op != Op::Function).count();
        let mut globals = Self {
            instructions: &module.instructions[..count],
            definitions: FxHashMap::default(),
            decorations: FxHashMap::default(),
            groups: FxHashMap::default(),
        };
        for instruction in globals.instructions {
            if let Some(id) = instruction.id {
                globals.definitions.entry(id).or_insert(instruction);
            }
            globals.note_decorations(instruction);
        }
        globals
    }

    fn note_decorations(&mut self, instruction: &Instruction) {
        match (instruction.op, &words_of(instruction)[..]) {
            (Op::Decorate, &[id, decoration, ref rest @ ..]) => {
                let target = Decorated { id, member: None };
                self.decorations.insert((target, decoration), rest.first().copied().unwrap_or(0));
            }
            (Op::MemberDecorate, &[id, member, decoration, ref rest @ ..]) => {
                let target = Decorated { id, member: Some(member) };
                self.decorations.insert((target, decoration), rest.first().copied().unwrap_or(0));
            }
            (Op::GroupDecorate, &[group, ref targets @ ..]) => {
                for &id in targets {
                    self.groups.entry(Decorated { id, member: None }).or_default().push(group);
                }
            }
            (Op::GroupMemberDecorate, &[group, ref targets @ ..]) => {
                for &[id, member] in targets.as_chunks().0 {
                    self.groups.entry(Decorated { id, member: Some(member) }).or_default().push(group);
                }
            }
            _ => {}
        }
    }

    pub fn definition(&self, id: Id) -> Option<&'a Instruction> {
        self.definitions.get(&id).copied()
    }

    /// The first operand of a decoration, or 0 if it takes none.
    pub fn decoration(&self, id: Id, decoration: Decoration) -> Option<u32> {
        self.find(Decorated { id, member: None }, decoration)
    }

    pub fn member_decoration(&self, id: Id, member: u32, decoration: Decoration) -> Option<u32> {
        self.find(Decorated { id, member: Some(member) }, decoration)
    }

    fn find(&self, target: Decorated, decoration: Decoration) -> Option<u32> {
        let direct = |target| self.decorations.get(&(target, decoration as u32)).copied();
        direct(target)
            .or_else(|| self.groups.get(&target)?.iter().find_map(|&id| direct(Decorated { id, member: None })))
    }

    pub fn entry_point(&self, wanted: Option<&str>) -> Result<EntryDeclaration, InterfaceError> {
        let mut known = Vec::new();
        for instruction in self.instructions.iter().filter(|instruction| instruction.op == Op::EntryPoint) {
            let [stage, function, ..] = words_of(instruction)[..] else { continue };
            let Some(stage) = ExecutionModel::from_u32(stage) else { continue };
            let name = instruction.first_text();
            if wanted.is_none_or(|wanted| wanted == name) {
                let variables = instruction.mentions().skip(1).collect();
                return Ok(EntryDeclaration { name, function, stage, variables });
            }
            known.push(name);
        }
        match wanted {
            Some(name) if !known.is_empty() => Err(InterfaceError::NoSuchEntryPoint { name: name.into(), known }),
            _ => Err(InterfaceError::NoEntryPoint),
        }
    }

    pub fn variables(&self) -> impl Iterator<Item = GlobalVariable> {
        self.instructions.iter().filter_map(|instruction| self.as_variable(instruction))
    }

    pub fn as_variable(&self, instruction: &Instruction) -> Option<GlobalVariable> {
        if !instruction.is_variable() {
            return None;
        }
        let [class, ref rest @ ..] = words_of(instruction)[..] else { return None };
        let content = match instruction.op {
            Op::Variable => self.pointee(instruction.ty?),
            _ => rest.first().copied(),
        };
        Some(GlobalVariable { id: instruction.id?, class: StorageClass::from_u32(class)?, content })
    }

    fn pointee(&self, pointer: Id) -> Option<Id> {
        let pointer = self.definition(pointer)?;
        match (pointer.op, &words_of(pointer)[..]) {
            (Op::TypePointer, &[_class, pointee]) => Some(pointee),
            _ => None,
        }
    }

    /// Whether a type is a pointer that holds a buffer device address.
    pub fn is_address(&self, ty: Id) -> bool {
        self.definition(ty).is_some_and(|ty| {
            matches!(ty.op, Op::TypePointer | Op::TypeUntypedPointerKHR)
                && words_of(ty).first() == Some(&(StorageClass::PhysicalStorageBuffer as u32))
        })
    }
}
