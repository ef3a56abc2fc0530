//! The user's choices about a run.

use std::collections::{BTreeMap, BTreeSet};

use super::error::DataError;
use super::place::{Block, Place, Setting};
use crate::analysis::interface::{Binding, Interface, InterfaceError, MatrixLayout, SpecValue, TypeLayout};
use crate::module::Module;

#[derive(Clone, Debug, PartialEq)]
pub struct DataOptions {
    /// Picks all data that is not given here. 0 gives zeros.
    pub seed: u64,
    pub buffers: BTreeMap<Binding, Vec<u8>>,
    pub push_constants: Option<Vec<u8>>,
    pub specializations: BTreeMap<u32, SpecValue>,
    /// These are laid over the generated or given bytes, in every buffer of a descriptor array.
    pub values: BTreeMap<Place, Setting>,
    /// The elements of each generated runtime array. By default they follow from the size of the dispatch.
    pub array_length: Option<u32>,
    /// The places whose integer is an address, which the code turns into a pointer. Each gets a buffer of floats.
    pub addresses: BTreeSet<Place>,
    /// The least side of each image.
    pub image_side: Option<u32>,
    /// Whether the texels of a sampled image differ from each other.
    pub distinct_texels: bool,
    /// The number of the one instance that is drawn.
    pub instance: Option<u32>,
    /// Whether an output that gets an undefined value is only left out, so that the other outputs can be judged.
    pub ignores_undefined_outputs: bool,
    pub groups: [u32; 3],
    /// The entry point of the first module.
    pub entry: Option<String>,
}

impl Default for DataOptions {
    fn default() -> Self {
        Self {
            seed: 1,
            buffers: BTreeMap::new(),
            push_constants: None,
            specializations: BTreeMap::new(),
            values: BTreeMap::new(),
            array_length: None,
            addresses: BTreeSet::new(),
            image_side: None,
            distinct_texels: false,
            instance: None,
            ignores_undefined_outputs: false,
            groups: [1; 3],
            entry: None,
        }
    }
}

impl DataOptions {
    pub fn interface(&self, module: &Module) -> Result<Interface, InterfaceError> {
        Interface::of(module, self.entry.as_deref(), &self.specializations)
    }

    /// The interfaces of a pipeline's stages. Each module after the first takes part with its first entry point.
    pub fn interfaces(&self, modules: &[&Module]) -> Result<Vec<Interface>, InterfaceError> {
        let mut entry = self.entry.as_deref();
        modules.iter().map(|module| Interface::of(module, entry.take(), &self.specializations)).collect()
    }

    /// Whether any option is about a part of a module, which that then has to have.
    pub fn names_a_target(&self) -> bool {
        let has_bytes = !self.buffers.is_empty() || self.push_constants.is_some();
        has_bytes
            || !self.values.is_empty()
            || !self.addresses.is_empty()
            || !self.specializations.is_empty()
            || self.entry.is_some()
    }

    /// Whether each option has a target in the user's input. A candidate needs no such check: what it lacks is ignored.
    pub fn check(&self, modules: &[&Module]) -> Result<(), DataError> {
        let interfaces = self.interfaces(modules)?;
        self.check_buffers(&interfaces)?;
        self.check_push_constants(&interfaces)?;
        self.check_places(&interfaces)?;
        self.check_specializations(&interfaces)
    }

    fn check_buffers(&self, interfaces: &[Interface]) -> Result<(), DataError> {
        let mut known = BTreeSet::new();
        for descriptor in interfaces.iter().flat_map(|interface| &interface.descriptors) {
            let Some(layout) = descriptor.resource.buffer_layout() else { continue };
            known.insert(descriptor.binding);
            if let Some(bytes) = self.buffers.get(&descriptor.binding)
                && descriptor.used
            {
                check_length(Some(descriptor.binding), bytes, layout)?;
            }
        }
        match self.buffers.keys().find(|binding| binding.set != Binding::ADDRESSED_SET && !known.contains(binding)) {
            Some(&binding) => Err(DataError::NoSuchBuffer { binding, known: known.into_iter().collect() }),
            None => Ok(()),
        }
    }

    fn check_push_constants(&self, interfaces: &[Interface]) -> Result<(), DataError> {
        let Some(bytes) = &self.push_constants else { return Ok(()) };
        let blocks: Vec<_> = interfaces.iter().filter_map(|interface| interface.push_constants.as_ref()).collect();
        if blocks.is_empty() {
            return Err(DataError::NoPushConstants);
        }
        for block in blocks.iter().filter(|block| block.used) {
            check_length(None, bytes, &block.layout)?;
        }
        Ok(())
    }

    fn check_places(&self, interfaces: &[Interface]) -> Result<(), DataError> {
        let has = |interface: &Interface, block| match block {
            Block::PushConstants => interface.push_constants.is_some(),
            Block::Buffer(Binding { set: Binding::ADDRESSED_SET, .. }) => interface.uses_addresses,
            Block::Buffer(binding) => interface.descriptors.iter().any(|descriptor| descriptor.binding == binding),
            Block::Input(_) => !interface.inputs.is_empty() || !interface.uniforms.is_empty(),
        };
        match self
            .values
            .keys()
            .chain(&self.addresses)
            .find(|place| !interfaces.iter().any(|interface| has(interface, place.block)))
        {
            Some(place) => {
                let reason = "the module has nothing there; give a member's name, or add --allow-unused-data".into();
                Err(DataError::Setting { text: place.to_string(), reason })
            }
            None => Ok(()),
        }
    }

    fn check_specializations(&self, interfaces: &[Interface]) -> Result<(), DataError> {
        let mut known = BTreeSet::new();
        for constant in interfaces.iter().flat_map(|interface| &interface.spec_constants) {
            known.insert(constant.spec_id);
            if let Some(&value) = self.specializations.get(&constant.spec_id)
                && constant.given.is_none()
            {
                return Err(DataError::UnfitSpecValue { spec_id: constant.spec_id, value, scalar: constant.scalar });
            }
        }
        match self.specializations.keys().find(|spec_id| !known.contains(spec_id)) {
            Some(&spec_id) => Err(DataError::NoSuchSpecConstant { spec_id, known: known.into_iter().collect() }),
            None => Ok(()),
        }
    }
}

fn check_length(binding: Option<Binding>, bytes: &[u8], layout: &TypeLayout) -> Result<(), DataError> {
    // Vulkan has no empty buffer.
    let needed = layout.size(MatrixLayout::default()).max(1);
    if (bytes.len() as u64) < needed {
        return Err(DataError::TooShort { binding, given: bytes.len(), needed });
    }
    Ok(())
}
