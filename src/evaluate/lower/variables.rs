//! Gives each variable its memory, and fills that with the data.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use rustc_hash::FxHashMap;
use spirv::{Decoration, ExecutionModel, StorageClass};

use super::arrangement::{Arrangement, is_modelled, number_of};
use super::builder::{Builder, LowerError, Lowered, OrInvalid, Register, SCALAR_ROOM};
use super::pointer::{AccessRules, Pointer};
use crate::analysis::interface::{Descriptor, Interface, Resource, Shape, Slot, SlotPlace, Uniform};
use crate::data::{Binding, Block, BufferData, ImageData, RunData};
use crate::evaluate::machine::memory::{Address, PLACE_LIMIT};
use crate::evaluate::machine::program::OwnVariable;
use crate::evaluate::machine::region::{Region, RegionKind};
use crate::evaluate::number::value::{Doubt, InstructionNumber, Value};
use crate::module::{Id, Instruction};

/// The most bytes of a place in a buffer.
const WORD: usize = 4;

pub struct Variables<'a> {
    pub of_stage: BTreeMap<Id, OwnVariable>,
    pub writable: BTreeMap<Binding, Range<usize>>,
    interface: &'a Interface,
    data: &'a RunData,
    descriptors: FxHashMap<Id, &'a Descriptor>,
    /// The variables that the code uses, but for samplers.
    at_binding: BTreeMap<Binding, Vec<&'a Descriptor>>,
    compared_bindings: BTreeSet<Binding>,
    /// The regions of each buffer and storage image, which several variables may share.
    regions: BTreeMap<Binding, Range<usize>>,
    push_constants: usize,
    /// All blocks in workgroup memory lie on top of each other.
    workgroup_blocks: Option<usize>,
    reserved_bytes: u64,
}

fn add_region(builder: &mut Builder, region: Region) -> usize {
    builder.processor.memory.regions.push(region);
    builder.processor.memory.regions.len() - 1
}

fn add_regions(builder: &mut Builder, regions: impl Iterator<Item = Region>) -> Range<usize> {
    let all = &mut builder.processor.memory.regions;
    let first = all.len();
    all.extend(regions);
    first..all.len()
}

fn storage_image(image: ImageData) -> Region {
    let size = image.scalar.bytes().max(WORD);
    let channels = image.texels().flat_map(|texel| texel.into_iter().take(image.format.channels.len()));
    let bytes = channels.flat_map(|bits| bits.to_le_bytes().into_iter().take(size)).collect();
    let mut region = Region::new(RegionKind::Storage, bytes, size);
    region.image = Some(image);
    region
}

impl<'a> Variables<'a> {
    pub fn new(interface: &'a Interface, data: &'a RunData, builder: &mut Builder) -> Self {
        let read_only = |block, bytes: &[u8], descriptors: usize| {
            let mut region = Region::new(RegionKind::ReadOnly, bytes.to_vec(), WORD);
            (region.block, region.descriptors) = (block, descriptors as u32);
            region
        };
        add_region(builder, read_only(None, &[], 1));
        let push_constants = add_region(builder, read_only(Some(Block::PushConstants), &data.push_constants, 1));
        let (mut regions, mut writable) = (BTreeMap::new(), BTreeMap::new());
        for (&binding, BufferData { storage, elements }) in &data.buffers {
            let block = Some(Block::Buffer(binding));
            let added = add_regions(builder, elements.iter().map(|bytes| read_only(block, bytes, elements.len())));
            if binding.set == Binding::ADDRESSED_SET {
                let memory = &mut builder.processor.memory;
                memory.addressed.insert(Address::from_bits(RunData::address_of(binding)).region, added.start as u32);
                // Any pointer type may lead to it.
                memory.regions[added.start].granule = interface.declarations.smallest_number().min(WORD);
                memory.regions[added.start].kind = RegionKind::Storage;
            }
            writable.extend(storage.then(|| (binding, added.clone())));
            regions.insert(binding, added);
        }
        let mut at_binding: BTreeMap<Binding, Vec<&Descriptor>> = BTreeMap::new();
        for descriptor in interface.used_descriptors().filter(|each| !matches!(each.resource, Resource::Sampler)) {
            at_binding.entry(descriptor.binding).or_default().push(descriptor);
        }
        for (&binding, &image) in &data.images {
            // Several variables at one binding may differ in all that gives the bytes their meaning.
            let is_alone = at_binding.get(&binding).is_none_or(|variables| variables.len() == 1);
            if image.storage && image.scalar.bits >= 32 && is_alone && !regions.contains_key(&binding) {
                let added = add_regions(builder, std::iter::repeat_n(storage_image(image), image.copies as usize));
                writable.insert(binding, added.clone());
                regions.insert(binding, added);
            }
        }
        Self {
            of_stage: BTreeMap::new(),
            writable,
            interface,
            data,
            descriptors: interface.used_descriptors().map(|descriptor| (descriptor.variable, descriptor)).collect(),
            at_binding,
            compared_bindings: interface
                .used_descriptors()
                .filter(|each| each.has_comparing_sampler())
                .map(|each| each.binding)
                .collect(),
            regions,
            push_constants,
            workgroup_blocks: None,
            reserved_bytes: 0,
        }
    }

    /// Comes after all variables, since they decide the size of a place.
    pub fn mark_addresses(&self, builder: &mut Builder) {
        for pointer in &self.data.pointers {
            let region = match pointer.holder {
                Block::Buffer(binding) => self.regions.get(&binding).and_then(|all| all.clone().nth(pointer.element)),
                _ => Some(self.push_constants),
            };
            if let Some(region) = region {
                builder.processor.memory.mark_address(region, pointer.offset as usize);
            }
        }
    }

    /// Comes after all code, since each access has a say.
    pub fn mark_incoherent(&self, builder: &mut Builder) {
        for descriptor in builder.incoherent_variables.iter().filter_map(|variable| self.descriptors.get(variable)) {
            let regions = self.regions.get(&descriptor.binding).cloned().unwrap_or_default();
            builder.processor.memory.regions[regions].iter_mut().for_each(|region| region.is_coherent = false);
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
            StorageClass::UniformConstant => match self.interface.uniforms.iter().find(|each| each.variable == id) {
                Some(uniform) => self.uniform(builder, uniform)?,
                None => self.image(builder, id, &pointer),
            },
            StorageClass::PushConstant => self.push_constants,
            StorageClass::Workgroup => self.workgroup(builder, &pointer, variable.used_ids().next().is_some(), at)?,
            class => {
                // What another invocation or stage may have written is unknown, and not unset.
                let is_private = class == StorageClass::Private
                    || (class == StorageClass::Output && self.interface.stage != ExecutionModel::TessellationControl);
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
        let regions = self.regions.get(&binding).cloned().unwrap_or_default();
        let (block, decorations) = (pointer.pointee.without_arrays(), &builder.declarations.decorations);
        let has_all = |decoration| {
            decorations.has(id, decoration)
                || (0..block.members().len() as u32)
                    .all(|at| decorations.find(block.id, Some(at), decoration).is_some())
        };
        let is_storage = self.writable.contains_key(&binding);
        let (is_writable, is_aliased) = (is_storage && !has_all(Decoration::NonWritable), has_all(Decoration::Aliased));
        for region in &mut builder.processor.memory.regions[regions.clone()] {
            region.granule = region.granule.min(pointer.pointee.smallest);
            if is_writable {
                region.kind = RegionKind::Storage;
            }
        }
        if is_storage {
            let is_shared = self.at_binding.get(&binding).is_some_and(|variables| variables.len() > 1);
            let alias = is_shared.then_some(if is_aliased { 0 } else { id });
            let rules = AccessRules { buffer_variable: Some(id), alias, ..pointer.rules };
            builder.derived.insert(id, Pointer { rules, ..pointer.clone() });
        }
        regions.start
    }

    fn image(&mut self, builder: &mut Builder, id: Id, pointer: &Pointer) -> usize {
        let Some(&descriptor) = self.descriptors.get(&id) else { return 0 };
        let (binding, ty) = (descriptor.binding, descriptor.resource.image());
        let rules = AccessRules { buffer_variable: Some(id), ..pointer.rules };
        builder.derived.insert(id, Pointer { rules, ..pointer.clone() });
        let stored = self.regions.get(&binding).map(|regions| regions.start).filter(|_| ty.is_some());
        let index =
            stored.filter(|region| builder.processor.memory.regions[*region].image.is_some()).unwrap_or_else(|| {
                let is_like =
                    |other: &&Descriptor| other.resource.image() == ty && other.compared == descriptor.compared;
                // HLSL gives a buffer and an image one binding. No device runs that, but a tool takes it.
                let mut variables = self.at_binding.get(&binding).into_iter().flatten();
                let is_sure = variables.all(|other| other.resource.image().is_none() || is_like(other));
                // All samplers at one binding are one descriptor.
                let compares = self.compared_bindings.contains(&binding);
                let mut region = Region::new(RegionKind::Handle { compares }, Vec::new(), WORD);
                region.image = self.data.images.get(&binding).copied().filter(|_| is_sure);
                add_region(builder, region)
            });
        builder.processor.memory.regions[index].descriptors = descriptor.count;
        if ty.is_some_and(|image| image.storage) {
            self.writable.entry(binding).or_insert(index..index + 1);
        }
        index
    }

    /// It gets the values of an input whose components, however many, all lie at its location.
    fn uniform(&mut self, builder: &mut Builder, uniform: &Uniform) -> Lowered<usize> {
        self.reserve(SCALAR_ROOM.saturating_mul(uniform.layout.scalars as u64))?;
        let mut bytes = Vec::new();
        Arrangement::REGISTERS.for_each_scalar(&uniform.layout, 0, &mut |index, ty| {
            let place = SlotPlace::Location { location: uniform.location, component: index as u32 };
            let bits = number_of(ty).and_then(|scalar| self.data.input(&Slot { scalar, place }));
            bytes.extend(bits.unwrap_or(0).to_le_bytes());
        });
        Ok(add_region(builder, Region::new(RegionKind::ReadOnly, bytes, SCALAR_ROOM as usize)))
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
        let mut size = SCALAR_ROOM.saturating_mul(ty.scalars as u64);
        self.reserve(size)?;
        if !matches!(ty.shape, Shape::Struct { is_block: true, .. }) {
            return Ok(add_region(builder, Region::new(kind, vec![0; size as usize], SCALAR_ROOM as usize)));
        }
        size = 0;
        Arrangement::BLOCK.for_each_scalar(ty, 0, &mut |offset, _| size = size.max(offset.saturating_add(SCALAR_ROOM)));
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
        self.reserved_bytes = self.reserved_bytes.saturating_add(bytes);
        if self.reserved_bytes > PLACE_LIMIT as u64 * SCALAR_ROOM { Err(LowerError::TooLarge) } else { Ok(()) }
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
    builder.own_variables.insert(pointer.register, storage.clone());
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
