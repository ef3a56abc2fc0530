//! An index of what stands before the first function.

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use spirv::{Decoration, Op, StorageClass};

use super::entry_points::EntryPoint;
use super::error::InterfaceError;
use crate::analysis::declarations::{Declarations, SpecValue, TypeLayout};
use crate::analysis::definitions::words_of;
use crate::module::{Id, Instruction, Module};

#[derive(Clone, Copy)]
pub struct GlobalVariable {
    pub id: Id,
    pub class: StorageClass,
    /// The type of what it holds, which an untyped variable may leave out.
    pub content: Option<Id>,
}

pub struct Globals<'a> {
    pub instructions: &'a [Instruction],
    pub declarations: Declarations,
    definitions: FxHashMap<Id, &'a Instruction>,
}

impl<'a> Globals<'a> {
    pub fn new(module: &'a Module, specializations: &BTreeMap<u32, SpecValue>) -> Self {
        let count = module.instructions.iter().take_while(|instruction| instruction.op != Op::Function).count();
        let instructions = &module.instructions[..count];
        // Of two definitions, the first counts.
        let definitions = instructions.iter().rev().filter_map(|each| Some((each.id?, each))).collect();
        Self { instructions, declarations: Declarations::new(instructions, specializations), definitions }
    }

    pub fn definition(&self, id: Id) -> Option<&'a Instruction> {
        self.definitions.get(&id).copied()
    }

    /// The first operand of a decoration, or 0 if it takes none.
    pub fn decoration(&self, id: Id, decoration: Decoration) -> Option<u32> {
        self.declarations.decorations.parameter(id, decoration)
    }

    /// The layout of a type that can hold data.
    pub fn layout(&self, ty: Option<Id>) -> Option<&Arc<TypeLayout>> {
        self.declarations.ty(ty?).filter(|layout| layout.is_data)
    }

    /// `what` names the type's user for the error.
    pub fn require_layout(&self, ty: Option<Id>, what: &'static str) -> Result<Arc<TypeLayout>, InterfaceError> {
        self.layout(ty).cloned().ok_or(InterfaceError::UnknownLayout(what))
    }

    /// The first entry point, or the one that is called `wanted`, or else the one that it names as `NAME:STAGE`.
    pub fn entry_point(&self, wanted: Option<&str>) -> Result<EntryPoint, InterfaceError> {
        let all = || EntryPoint::all(self.instructions);
        let first = all().next().ok_or(InterfaceError::NoEntryPoint)?;
        let Some(wanted) = wanted else { return Ok(first) };
        let found = all().find(|entry| entry.name == wanted).or_else(|| all().find(|entry| entry.is_named(wanted)));
        found.ok_or_else(|| InterfaceError::NoSuchEntryPoint {
            name: wanted.into(),
            known: EntryPoint::choices(self.instructions),
        })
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
            Op::Variable => self.declarations.pointee(self.declarations.ty(instruction.ty?)?).map(|pointee| pointee.id),
            _ => rest.first().copied(),
        };
        Some(GlobalVariable { id: instruction.id?, class: StorageClass::from_u32(class)?, content })
    }
}
