//! Gives each variable its memory, and fills that with the data.

use std::collections::BTreeMap;
use std::ops::Range;

use rustc_hash::FxHashMap;
use spirv::{Decoration, ExecutionModel, StorageClass};

use super::arrangement::{Arrangement, is_modelled};
use super::builder::{Builder, LowerError, Lowered, OrInvalid, Pointer, Register, WORKGROUP_UNIT};
use crate::analysis::interface::{Descriptor, Interface, Shape};
use crate::data::{Binding, RunData};
use crate::evaluate::machine::memory::{Address, PLACE_LIMIT, Region, RegionKind};
use crate::evaluate::machine::program::OwnVariable;
use crate::evaluate::number::value::{Doubt, InstructionNumber, Value};
use crate::module::{Id, Instruction};

/// The most bytes of a place in a buffer.
const WORD: usize = 4;

pub struct Variables<'a> {
    pub of_stage: BTreeMap<Id, OwnVariable>,
    pub writable: BTreeMap<Binding, Range<usize>>,
    descriptors: FxHashMap<Id, &'a Descriptor>,
    data: &'a RunData,
    stage: ExecutionModel,
    /// The regions of each binding, which several variables may share.
    buffers: BTreeMap<Binding, Range<usize>>,
    push_constants: usize,
    /// All blocks in workgroup memory lie on top of each other.
    workgroup_blocks: Option<usize>,
    workgroup_bytes: u64,
}

fn add_region(builder: &mut Builder, region: Region) -> usize {
    builder.processor.memory.regions.push(region);
    builder.processor.memory.regions.len() - 1
}

impl<'a> Variables<'a> {
    pub fn new(interface: &'a Interface, data: &'a RunData, builder: &mut Builder) -> Self {
        let read_only = |bytes: &[u8]| Region::new(RegionKind::ReadOnly, bytes.to_vec(), WORD);
        add_region(builder, read_only(&[]));
        let push_constants = add_region(builder, read_only(&data.push_constants));
        let (mut buffers, mut writable) = (BTreeMap::new(), BTreeMap::new());
        for (&binding, buffer) in &data.buffers {
            let first = builder.processor.memory.regions.len();
            for bytes in &buffer.elements {
                let mut region = read_only(bytes);
                region.descriptors = buffer.elements.len() as u32;
                add_region(builder, region);
            }
            buffers.insert(binding, first..first + buffer.elements.len());
            if buffer.storage {
                writable.insert(binding, first..first + buffer.elements.len());
            }
        }
        Self {
            of_stage: BTreeMap::new(),
            writable,
            descriptors: interface.used_descriptors().map(|descriptor| (descriptor.variable, descriptor)).collect(),
            data,
            stage: interface.stage,
            buffers,
            push_constants,
            workgroup_blocks: None,
            workgroup_bytes: 0,
        }
    }

    /// Takes in a global variable. The actions that it emits have to start each invocation.
    pub fn declare(&mut self, builder: &mut Builder, variable: &Instruction, at: InstructionNumber) -> Lowered {
        let id = variable.id.or_invalid()?;
        let register = builder.register(id, at)?;
        if !is_modelled(&register.ty) {
            builder.processor.registers[register.start] = Value::guess(0);
            return Ok(());
        }
        let pointer = builder.pointer(id, at)?;
        let region = match pointer.class {
            StorageClass::Uniform | StorageClass::StorageBuffer => self.buffer(builder, id, &pointer),
            StorageClass::UniformConstant => self.image(builder, id),
            StorageClass::PushConstant => self.push_constants,
            StorageClass::Workgroup => self.workgroup(builder, &pointer, variable.used_ids().next().is_some(), at)?,
            class => {
                // What another invocation or stage may have written is unknown, and not unset.
                let is_private = class == StorageClass::Private
                    || (class == StorageClass::Output && self.stage != ExecutionModel::TessellationControl);
                let first = if is_private { Value::unset(at) } else { Value::guess(0) };
                let storage = declare_own(builder, variable, first, at)?;
                if matches!(class, StorageClass::Input | StorageClass::Output) {
                    self.of_stage.insert(id, OwnVariable { registers: storage.range(), at });
                }
                return Ok(());
            }
        };
        builder.processor.registers[pointer.register] =
            Value::known(Address { region: region as u32, offset: 0 }.to_bits());
        Ok(())
    }

    /// A variable that the entry point does not use gets the empty region.
    fn buffer(&self, builder: &mut Builder, id: Id, pointer: &Pointer) -> usize {
        let Some(binding) = self.descriptors.get(&id).map(|descriptor| descriptor.binding) else { return 0 };
        let regions = self.buffers.get(&binding).cloned().unwrap_or_default();
        let (block, decorations) = (pointer.pointee.without_arrays(), &builder.declarations.decorations);
        let is_read_only = decorations.has(id, Decoration::NonWritable)
            || (0..block.members().len() as u32)
                .all(|at| decorations.find(block.id, Some(at), Decoration::NonWritable).is_some());
        for region in &mut builder.processor.memory.regions[regions.clone()] {
            region.granule = region.granule.min(pointer.pointee.smallest);
            if !is_read_only && self.writable.contains_key(&binding) {
                region.kind = RegionKind::Storage;
            }
        }
        regions.start
    }

    fn image(&mut self, builder: &mut Builder, id: Id) -> usize {
        let Some(descriptor) = self.descriptors.get(&id) else { return 0 };
        let texel = self.data.texels.get(&descriptor.binding).copied();
        // Of a depth image, only the first channel is defined.
        let mut region =
            Region::new(RegionKind::Image(if descriptor.compared { None } else { texel }), Vec::new(), WORD);
        region.descriptors = descriptor.count;
        let index = add_region(builder, region);
        if descriptor.resource.image().is_some_and(|image| image.storage) {
            self.writable.entry(descriptor.binding).or_insert(index..index + 1);
        }
        index
    }

    fn workgroup(
        &mut self,
        builder: &mut Builder,
        pointer: &Pointer,
        is_zeroed: bool,
        at: InstructionNumber,
    ) -> Lowered<usize> {
        let ty = &pointer.pointee;
        let kind = RegionKind::Workgroup(if is_zeroed { Doubt::None } else { Value::unset(at).doubt });
        let mut size = WORKGROUP_UNIT.saturating_mul(ty.scalars as u64);
        self.reserve(size)?;
        if !matches!(ty.shape, Shape::Struct { is_block: true, .. }) {
            return Ok(add_region(builder, Region::new(kind, vec![0; size as usize], WORKGROUP_UNIT as usize)));
        }
        size = 0;
        Arrangement::BLOCK
            .for_each_scalar(ty, 0, &mut |offset, _| size = size.max(offset.saturating_add(WORKGROUP_UNIT)));
        self.reserve(size)?;
        builder.has_workgroup_blocks = true;
        let index =
            *self.workgroup_blocks.get_or_insert_with(|| add_region(builder, Region::new(kind, Vec::new(), WORD)));
        let region = &mut builder.processor.memory.regions[index];
        region.bytes.resize(region.bytes.len().max(size as usize), 0);
        region.granule = region.granule.min(ty.smallest);
        if is_zeroed {
            region.kind = kind;
        }
        Ok(index)
    }

    fn reserve(&mut self, bytes: u64) -> Lowered {
        self.workgroup_bytes = self.workgroup_bytes.saturating_add(bytes);
        if self.workgroup_bytes > PLACE_LIMIT as u64 * WORKGROUP_UNIT { Err(LowerError::TooLarge) } else { Ok(()) }
    }
}

/// Gives registers to a variable of the invocation's own, and emits what sets them: its initializer, or else `first`.
///
/// An input gets no action, since it is filled before the invocation starts and never changes.
pub fn declare_own(
    builder: &mut Builder,
    variable: &Instruction,
    first: Value,
    at: InstructionNumber,
) -> Lowered<Register> {
    let pointer = builder.pointer(variable.id.or_invalid()?, at)?;
    let storage = builder.allocate(pointer.pointee, at)?;
    builder.processor.registers[pointer.register] = Value::known(storage.start as u64);
    match variable.used_ids().next() {
        _ if pointer.class == StorageClass::Input => builder.processor.registers[storage.range()].fill(first),
        Some(initializer) => {
            let initializer = builder.register(initializer, at)?;
            builder.emit_copy(&initializer, &storage)?;
        }
        None => builder.emit_fill(&storage, first),
    }
    Ok(storage)
}
