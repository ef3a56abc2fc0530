//! Buffers through which a cut reads the values that it lost and writes those that it left unused.
//!
//! Without them an optimizer folds or drops what remains, and the whole chain from an input to an output looks needed.

use rustc_hash::FxHashMap;
use spirv::{Capability, Decoration, Op, StorageClass};

use crate::analysis::{Analysis, Function};
use crate::edit::Draft;
use crate::module::view::{OpDecorate, OpStore};
use crate::module::{Id, Instruction, InstructionIndex, Operand, TypedId, Version, id, literal};

/// How many elements of an aggregate are written, and how deep.
const ELEMENTS: u32 = 4;
const DEPTH: u32 = 2;

pub struct Buffers {
    /// One variable for each type.
    variables: FxHashMap<Id, Id>,
    next_binding: u32,
    /// The instructions of the read or write under way.
    code: Vec<Instruction>,
}

impl Buffers {
    pub fn new(module: &Analysis) -> Self {
        let decorations = module.globals_of(Op::Decorate).filter_map(|(_, each)| OpDecorate::of(each));
        let bindings = decorations.filter(|each| each.is(Decoration::Binding)).filter_map(|each| each.value);
        let next_binding = bindings.max().map_or(0, |last| last.saturating_add(1));
        Self { variables: FxHashMap::default(), next_binding, code: Vec::new() }
    }

    pub fn connect(&mut self, draft: &mut Draft, function: &Function, stays: &[bool], reads_too: bool) {
        let module = draft.base;
        // A store to a local keeps nothing alive, as its loads may be gone.
        let keeps_alive = |(at, user): (InstructionIndex, &Instruction)| {
            let stores_locally = OpStore::of(user).is_some_and(|store| module.is_scratch(store.pointer));
            stays[at] && !stores_locally && !module.is_record(user)
        };
        for block in &function.blocks {
            let first_free = module.after_phis(block);
            let parameters = if block.is_entry() { module.parameters(function).collect() } else { Vec::new() };
            for at in parameters.into_iter().chain(module.body(block)) {
                let Some(TypedId { id: value, ty }) = module[at].typed_id() else { continue };
                if stays[at] {
                    if module.is_used(value) && !module.users(value).any(keeps_alive) {
                        self.write(draft, value, ty, DEPTH);
                    }
                } else if reads_too
                    && module.users(value).any(|(user, _)| stays[user])
                    && let Some(read) = self.read(draft, ty)
                {
                    draft.replace_uses(value, read);
                }
                for instruction in self.code.drain(..) {
                    draft.insert_before(first_free.max(at.next()), instruction);
                }
            }
        }
    }

    fn emit(&mut self, draft: &mut Draft, op: Op, ty: Id, operands: impl IntoIterator<Item = Operand>) -> Id {
        let result = draft.new.fresh_id();
        self.code.push(Instruction::value(op, ty, result, operands));
        result
    }

    fn read(&mut self, draft: &mut Draft, ty: Id) -> Option<Id> {
        if draft.base.op_of(ty) == Op::TypeBool {
            let uint = draft.new.uint();
            let (number, zero) = (self.load(draft, uint), draft.new.integer(uint, 0));
            return Some(self.emit(draft, Op::INotEqual, ty, [id(number), id(zero)]));
        }
        fits(draft.base, ty).then(|| self.load(draft, ty))
    }

    fn load(&mut self, draft: &mut Draft, ty: Id) -> Id {
        let pointer = self.pointer(draft, ty);
        self.emit(draft, Op::Load, ty, [id(pointer)])
    }

    fn write(&mut self, draft: &mut Draft, value: Id, ty: Id, depth: u32) {
        let module = draft.base;
        if fits(module, ty) {
            self.store(draft, value, ty);
        } else if module.op_of(ty) == Op::TypeBool {
            let uint = draft.new.uint();
            let [one, zero] = [1, 0].map(|number| id(draft.new.integer(uint, number)));
            let number = self.emit(draft, Op::Select, uint, [id(value), one, zero]);
            self.store(draft, number, uint);
        } else if module.op_of(ty) == Op::TypeFloat && module.allows_undef(ty) {
            let float = draft.new.ty(Op::TypeFloat, [literal(32)]);
            let wide = self.emit(draft, Op::FConvert, float, [id(value)]);
            self.store(draft, wide, float);
        } else if depth > 0 && module.allows_null(ty) {
            for index in 0..module.length(ty).unwrap_or(0).min(ELEMENTS) {
                let Some(element) = module.element_type(ty, Some(index)) else { continue };
                let part = self.emit(draft, Op::CompositeExtract, element, [id(value), literal(index)]);
                self.write(draft, part, element, depth - 1);
            }
        }
    }

    fn store(&mut self, draft: &mut Draft, value: Id, ty: Id) {
        let pointer = self.pointer(draft, ty);
        self.code.push(Instruction::statement(Op::Store, [id(pointer), id(value)]));
    }

    fn pointer(&mut self, draft: &mut Draft, ty: Id) -> Id {
        if !draft.base.has_capability(Capability::Shader) {
            return *self.variables.entry(ty).or_insert_with(|| draft.new.variable(StorageClass::CrossWorkgroup, ty));
        }
        let has_storage_class = draft.base.module.header.version() >= Version::new(1, 3);
        let class = if has_storage_class { StorageClass::StorageBuffer } else { StorageClass::Uniform };
        let block = if has_storage_class { Decoration::Block } else { Decoration::BufferBlock };
        let variable = *self.variables.entry(ty).or_insert_with(|| {
            let wrapper = draft.new.ty(Op::TypeStruct, [id(ty)]);
            let variable = draft.new.variable(class, wrapper);
            let offset = [id(wrapper), literal(0), literal(Decoration::Offset as u32), literal(0)];
            draft.new.annotate(Instruction::statement(Op::MemberDecorate, offset));
            draft.new.decorate(wrapper, block, None);
            draft.new.decorate(variable, Decoration::DescriptorSet, Some(0));
            draft.new.decorate(variable, Decoration::Binding, Some(self.next_binding));
            self.next_binding = self.next_binding.saturating_add(1);
            variable
        });
        let uint = draft.new.uint();
        let (pointer, first) = (draft.new.pointer(class, ty), draft.new.integer(uint, 0));
        self.emit(draft, Op::AccessChain, pointer, [id(variable), id(first)])
    }
}

/// Whether a buffer can hold the type with no further capability or layout.
fn fits(module: &Analysis, ty: Id) -> bool {
    let smallest = if module.has_capability(Capability::Shader) { 32 } else { 8 };
    module.width(ty).is_some_and(|width| width >= smallest)
}
