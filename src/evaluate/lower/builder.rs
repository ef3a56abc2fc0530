//! The state of turning a module into a program: types, registers, and the actions of the current segment.

use std::ops::Range;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use spirv::{Decoration, Op, StorageClass};

use super::arrangement::{Arrangement, is_modelled, number_of};
use super::pointer::{AccessRules, Pointer};
use crate::analysis::declarations::{Declarations, ScalarType, Shape, TypeLayout};
use crate::evaluate::machine::processor::Processor;
use crate::evaluate::machine::program::{Action, Watch};
use crate::evaluate::number::value::{InstructionNumber, Value};
use crate::module::{Id, Module, grammar};

/// The most registers of an invocation.
pub const REGISTER_LIMIT: usize = 1 << 21;

/// The room for each scalar of shared memory that has no explicit layout.
pub const SCALAR_ROOM: u64 = 8;

/// Why an instruction cannot be turned into actions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LowerError {
    /// Its operands do not fit it.
    Invalid,
    /// Its result is unknown, and so is what it writes.
    Unmodelled,
    TooLarge,
}

pub type Lowered<T = ()> = Result<T, LowerError>;

pub fn require(holds: bool) -> Lowered {
    if holds { Ok(()) } else { Err(LowerError::Invalid) }
}

pub trait OrInvalid<T> {
    fn or_invalid(self) -> Lowered<T>;
}

impl<T> OrInvalid<T> for Option<T> {
    fn or_invalid(self) -> Lowered<T> {
        self.ok_or(LowerError::Invalid)
    }
}

/// Where a value lies.
#[derive(Clone, Debug)]
pub struct Register {
    pub start: usize,
    pub ty: Arc<TypeLayout>,
}

impl Register {
    pub fn len(&self) -> usize {
        self.ty.scalars
    }

    pub fn range(&self) -> Range<usize> {
        self.start..self.start + self.len()
    }

    pub fn number(&self) -> Lowered<ScalarType> {
        number_of(&self.ty).or_invalid()
    }

    /// The place of a value that has to be a scalar.
    pub fn single(&self) -> Lowered<usize> {
        require(self.len() == 1).map(|()| self.start)
    }
}

pub struct Builder {
    pub declarations: Arc<Declarations>,
    /// The names of the extended instruction sets.
    pub imports: FxHashMap<Id, String>,
    pub processor: Processor,
    pub actions: Vec<Action>,
    pub steps: u64,
    /// Pointers into other pointers, and variables with rules of their own.
    pub derived: FxHashMap<Id, Pointer>,
    /// The registers of each variable of the invocation's own, by the register of the pointer to it.
    pub own_variables: FxHashMap<usize, Register>,
    /// Of each image and sampler that was loaded.
    pub handle_rules: FxHashMap<Id, AccessRules>,
    /// The variables through which some load or store does not ask that other invocations see it.
    pub incoherent_variables: FxHashSet<Id>,
    /// Whether the instructions are constants, which are computed before any invocation runs.
    pub is_declaring: bool,
    /// Whether lanes meet. Only then are subgroup operations modelled.
    pub has_subgroups: bool,
    /// Whether each invocation keeps its `Path`.
    pub tracks_paths: bool,
    pub watch: Watch,
    pub has_workgroup_blocks: bool,
    pub writes_images: bool,
    /// Whether the module asks for infinities and NaNs, which are then unknown and not undefined.
    pub keeps_infinities: bool,
    /// The results of atomic operations that nothing uses.
    pub ignored_results: FxHashSet<Id>,
    type_ids: FxHashMap<Id, Id>,
    registers: FxHashMap<Id, Register>,
}

impl Builder {
    pub fn new(module: &Module, declarations: Arc<Declarations>) -> Self {
        let mut type_ids = FxHashMap::default();
        let mut ignored_results = FxHashSet::default();
        let mut writes_images = false;
        for instruction in &module.instructions {
            writes_images |= matches!(instruction.op, Op::ImageWrite | Op::ImageTexelPointer);
            if let (Some(id), Some(ty)) = (instruction.id, instruction.ty) {
                type_ids.insert(id, ty);
                if is_atomic(instruction.op) {
                    ignored_results.insert(id);
                }
            }
        }
        if !ignored_results.is_empty() {
            for id in module.instructions.iter().flat_map(|instruction| instruction.needs()) {
                ignored_results.remove(&id);
            }
        }
        Self {
            declarations,
            imports: FxHashMap::default(),
            processor: Processor::new(),
            actions: Vec::new(),
            steps: 0,
            derived: FxHashMap::default(),
            own_variables: FxHashMap::default(),
            handle_rules: FxHashMap::default(),
            incoherent_variables: FxHashSet::default(),
            is_declaring: true,
            has_subgroups: false,
            tracks_paths: false,
            watch: Watch::Nothing,
            has_workgroup_blocks: false,
            writes_images,
            keeps_infinities: false,
            ignored_results,
            registers: FxHashMap::with_capacity_and_hasher(type_ids.len(), Default::default()),
            type_ids,
        }
    }

    pub fn ty(&self, id: Id) -> Lowered<Arc<TypeLayout>> {
        self.declarations.ty(id).cloned().or_invalid()
    }

    /// Whether an extended instruction set only describes the module.
    pub fn is_debug_set(&self, set: Id) -> bool {
        self.imports.get(&set).is_some_and(|name| grammar::is_debug_set(name))
    }

    pub fn is_value(&self, id: Id) -> bool {
        self.type_ids.contains_key(&id)
    }

    /// New registers, which are unset until the instruction `at` has run.
    pub fn allocate(&mut self, ty: Arc<TypeLayout>, at: InstructionNumber) -> Lowered<Register> {
        let start = self.processor.registers.len();
        if ty.scalars > REGISTER_LIMIT - start {
            return Err(LowerError::TooLarge);
        }
        self.processor.registers.resize(start + ty.scalars, Value::unset(at));
        Ok(Register { start, ty })
    }

    /// The registers of a value, or those in which a function returns its own. The first mention allocates them.
    pub fn register(&mut self, id: Id, at: InstructionNumber) -> Lowered<Register> {
        if let Some(register) = self.registers.get(&id) {
            return Ok(register.clone());
        }
        let register = self.allocate(self.ty(*self.type_ids.get(&id).or_invalid()?)?, at)?;
        self.registers.insert(id, register.clone());
        Ok(register)
    }

    /// The bits of a scalar constant, specialized.
    pub fn constant(&self, id: Id) -> Option<u64> {
        self.declarations.constant(id)?.bits()
    }

    pub fn is_decorated(&self, id: Id, decoration: Decoration) -> bool {
        self.declarations.decorations.has(id, decoration)
    }

    pub fn pointer(&mut self, id: Id, at: InstructionNumber) -> Lowered<Pointer> {
        if let Some(pointer) = self.derived.get(&id) {
            return Ok(pointer.clone());
        }
        let register = self.register(id, at)?;
        let Shape::Pointer { class, .. } = register.ty.shape else { return Err(LowerError::Invalid) };
        require(is_modelled(&register.ty))?;
        let mut rules = AccessRules::default();
        rules.add(&self.declarations.decorations, id, None);
        Ok(Pointer {
            rules,
            register: register.start,
            class,
            pointee: self.declarations.pointee(&register.ty).or_invalid()?.clone(),
            arrangement: self.arrangement(class),
            is_relaxed: self.is_decorated(id, Decoration::RelaxedPrecision),
        })
    }

    pub fn arrangement(&self, class: StorageClass) -> Arrangement {
        use StorageClass::*;
        match class {
            Workgroup if !self.has_workgroup_blocks => Arrangement::Dense { unit: SCALAR_ROOM },
            UniformConstant => Arrangement::Dense { unit: SCALAR_ROOM },
            Workgroup | Uniform | StorageBuffer | PushConstant | PhysicalStorageBuffer | Image => Arrangement::BLOCK,
            _ => Arrangement::REGISTERS,
        }
    }

    /// Adds an action that handles about so many scalars.
    pub fn emit(&mut self, scalars: usize, action: impl Fn(&mut Processor) + 'static) {
        // A vector costs no more steps than a scalar.
        self.steps += scalars as u64 / 8;
        self.actions.push(Box::new(action));
    }

    pub fn emit_copy(&mut self, from: &Register, to: &Register) -> Lowered {
        require(from.len() == to.len())?;
        let (from, count, to) = (from.start, from.len(), to.start);
        self.emit(count, move |processor| processor.copy(from, to, count));
        Ok(())
    }

    pub fn emit_fill(&mut self, register: &Register, value: Value) {
        let range = register.range();
        self.emit(range.len(), move |processor| processor.registers[range.clone()].fill(value));
    }
}

pub fn is_atomic(op: Op) -> bool {
    (Op::AtomicLoad as u32..=Op::AtomicXor as u32).contains(&(op as u32))
        || matches!(op, Op::AtomicFAddEXT | Op::AtomicFMinEXT | Op::AtomicFMaxEXT)
}
