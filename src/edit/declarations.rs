//! Fresh ids, new types, constants and variables, and the stand-ins for lost values.
//!
//! A declaration is made whether or not the module has its like: the repair step merges twins, and removes
//! what a refused edit asked for.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use spirv::{Capability, Decoration, Op, StorageClass};

use super::rules::Rules;
use crate::analysis::Analysis;
use crate::module::{Id, Instruction, Module, Operand, Version, id, literal};

pub struct Declarations<'a> {
    pub(super) base: &'a Analysis,
    pub(super) rules: &'a Rules,
    pub(super) issued: FxHashSet<Id>,
    last_issued: Id,
    known: FxHashMap<SmallVec<[u32; 6]>, Id>,
    annotations: Vec<Instruction>,
    globals: Vec<Instruction>,
    /// By the id of their function.
    locals: FxHashMap<Id, Vec<Instruction>>,
}

impl<'a> Declarations<'a> {
    pub(super) fn new(base: &'a Analysis, rules: &'a Rules) -> Self {
        Self {
            base,
            rules,
            issued: FxHashSet::default(),
            last_issued: 0,
            known: FxHashMap::default(),
            annotations: Vec::new(),
            globals: Vec::new(),
            locals: FxHashMap::default(),
        }
    }

    /// The lowest free id, so that a bound at its limit does not have to grow.
    pub fn fresh_id(&mut self) -> Id {
        self.last_issued += 1;
        while self.base.is_taken(self.last_issued) {
            self.last_issued += 1;
        }
        self.issued.insert(self.last_issued);
        self.last_issued
    }

    pub fn global(&mut self, op: Op, ty: Option<Id>, operands: impl IntoIterator<Item = Operand>) -> Id {
        let mut instruction = Instruction::new(op, ty, None, operands);
        let key = instruction.words().collect();
        let is_shared = !matches!(op, Op::Variable | Op::TypeStruct);
        if is_shared && let Some(known) = self.known.get(&key) {
            return *known;
        }
        let id = self.fresh_id();
        instruction.id = Some(id);
        self.globals.push(instruction);
        self.known.insert(key, id);
        id
    }

    pub fn ty(&mut self, op: Op, operands: impl IntoIterator<Item = Operand>) -> Id {
        self.global(op, None, operands)
    }

    pub fn uint(&mut self) -> Id {
        self.ty(Op::TypeInt, [literal(32), literal(0)])
    }

    pub fn pointer(&mut self, class: StorageClass, pointee: Id) -> Id {
        self.ty(Op::TypePointer, [literal(class as u32), id(pointee)])
    }

    /// An integer constant of any width.
    pub fn integer(&mut self, ty: Id, value: u32) -> Id {
        let words = if self.base.width(ty).is_some_and(|width| width > 32) { &[value, 0][..] } else { &[value] };
        self.global(Op::Constant, Some(ty), words.iter().copied().map(literal))
    }

    /// The zero of a type. The translator between SPIR-V and LLVM takes no `OpConstantNull` of a scalar.
    pub fn zero(&mut self, ty: Id) -> Id {
        let is_kernel = self.base.has_capability(Capability::Kernel);
        match self.base.op_of(ty) {
            Op::TypeInt | Op::TypeFloat if is_kernel => self.integer(ty, 0),
            Op::TypeBool if is_kernel => self.global(Op::ConstantFalse, Some(ty), []),
            _ => self.global(Op::ConstantNull, Some(ty), []),
        }
    }

    /// A global variable, which is also listed in the entry points that have to name it.
    pub fn variable(&mut self, class: StorageClass, pointee: Id) -> Id {
        let pointer = self.pointer(class, pointee);
        self.global(Op::Variable, Some(pointer), [literal(class as u32)])
    }

    pub fn local_variable(&mut self, function: Id, pointer: Id) -> Id {
        let id = self.fresh_id();
        self.adopt_variable(
            function,
            Instruction::value(Op::Variable, pointer, id, [literal(StorageClass::Function as u32)]),
        );
        id
    }

    pub fn adopt_variable(&mut self, function: Id, variable: Instruction) {
        self.locals.entry(function).or_default().push(variable);
    }

    pub fn decorate(&mut self, target: Id, decoration: Decoration, value: Option<u32>) {
        let operands = [id(target), literal(decoration as u32)].into_iter().chain(value.map(literal));
        self.annotate(Instruction::statement(Op::Decorate, operands));
    }

    pub fn annotate(&mut self, annotation: Instruction) {
        self.annotations.push(annotation);
    }

    /// Keeps an id defined for the sake of words that cannot be changed.
    pub(super) fn placeholder(&mut self, ty: Id, id: Id) {
        self.globals.push(Instruction::value(Op::Undef, ty, id, []));
    }

    /// Something to use in `function` where a value of type `ty` was lost.
    pub fn stand_in(&mut self, ty: Id, function: Id) -> Option<Id> {
        if !self.rules.has_stand_in(self.base, ty) {
            let is_local = self.base.pointer(ty).is_some_and(|pointer| pointer.class == StorageClass::Function);
            return (is_local && !self.rules.restrictions.no_undefined).then(|| self.local_variable(function, ty));
        }
        Some(if self.rules.restrictions.no_undefined { self.zero(ty) } else { self.global(Op::Undef, Some(ty), []) })
    }

    /// Puts what has been declared into its sections of the module.
    pub(super) fn place(&mut self, module: &mut Module) {
        self.place_locals(&mut module.instructions);
        let lists_all = module.header.version() >= Version::LISTS_ALL_VARIABLES;
        let is_listed = |global: &&Instruction| match global.variable_class() {
            Some(StorageClass::Input | StorageClass::Output) => true,
            Some(_) => lists_all,
            None => false,
        };
        let listed: Vec<Operand> = self.globals.iter().filter(is_listed).filter_map(|new| new.id).map(id).collect();

        let instructions = &mut module.instructions;
        let end = instructions.iter().position(|each| each.op == Op::Function).unwrap_or(instructions.len());
        for entry in instructions[..end].iter_mut().filter(|each| each.op == Op::EntryPoint) {
            entry.operands.extend_from_slice(&listed);
        }
        instructions.splice(end..end, self.globals.drain(..));
        let follows_annotations = |each: &Instruction| {
            each.ty.is_some() || each.is_type() || each.is_line() || each.op == Op::TypeForwardPointer
        };
        let start = instructions.iter().position(follows_annotations).unwrap_or(end);
        instructions.splice(start..start, self.annotations.drain(..));
    }

    /// Variables go right after the first label of their function.
    fn place_locals(&mut self, instructions: &mut Vec<Instruction>) {
        if self.locals.is_empty() {
            return;
        }
        let mut waiting = Vec::new();
        for instruction in std::mem::take(instructions) {
            let op = instruction.op;
            if op == Op::Function {
                waiting = instruction.id.and_then(|function| self.locals.remove(&function)).unwrap_or_default();
            }
            instructions.push(instruction);
            if op == Op::Label {
                instructions.append(&mut waiting);
            }
        }
        self.locals.clear();
    }
}
