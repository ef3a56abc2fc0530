//! The buffers, images, samplers and push constants that a pipeline has to supply.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use spirv::{Decoration, StorageClass};

use super::error::InterfaceError;
use super::globals::{GlobalVariable, Globals};
use super::static_use::StaticUse;
use crate::analysis::declarations::{ImageType, Shape, TypeLayout};
use crate::module::Id;

/// The descriptors in an array that the module gives no length.
const UNSIZED_COUNT: u32 = 64;

/// Written as `SET.BINDING`, or as `address.N` for a buffer that only an address leads to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Binding {
    pub set: u32,
    pub binding: u32,
}

impl Binding {
    /// Holds the buffers that only an address leads to.
    pub const ADDRESSED_SET: u32 = u32::MAX;
}

impl fmt::Display for Binding {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self.set {
            Self::ADDRESSED_SET => write!(out, "address.{}", self.binding),
            set => write!(out, "{set}.{}", self.binding),
        }
    }
}

impl FromStr for Binding {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let set_of = |set: &str| if set == "address" { Some(Self::ADDRESSED_SET) } else { set.parse().ok() };
        let parse = |(set, binding): (&str, &str)| Some(Self { set: set_of(set)?, binding: binding.parse().ok()? });
        text.split_once('.').and_then(parse).ok_or_else(|| format!("{text:?} is not SET.BINDING, such as 0.1"))
    }
}

#[derive(Clone, Debug)]
pub struct Descriptor {
    pub variable: Id,
    pub binding: Binding,
    pub resource: Resource,
    pub count: u32,
    /// Whether the entry point's code mentions it.
    pub used: bool,
    /// Whether an image or sampler takes part in a depth comparison, which its type does not tell.
    pub compared: bool,
    /// Whether an image's texels are the target of atomic operations.
    pub atomic: bool,
}

impl Descriptor {
    /// An image that is compared says nothing about a sampler that shares its binding.
    pub fn has_comparing_sampler(&self) -> bool {
        self.compared && !matches!(self.resource, Resource::Image(_))
    }
}

#[derive(Clone, Debug)]
pub enum Resource {
    UniformBuffer(Arc<TypeLayout>),
    StorageBuffer(Arc<TypeLayout>),
    Sampler,
    /// Also texel buffers and input attachments.
    Image(ImageType),
    CombinedImageSampler(ImageType),
    AccelerationStructure,
}

impl Resource {
    pub fn buffer_layout(&self) -> Option<&TypeLayout> {
        match self {
            Self::UniformBuffer(layout) | Self::StorageBuffer(layout) => Some(layout),
            _ => None,
        }
    }

    pub fn image(&self) -> Option<ImageType> {
        match self {
            Self::Image(image) | Self::CombinedImageSampler(image) => Some(*image),
            _ => None,
        }
    }
}

#[derive(Clone, Debug)]
pub struct PushConstants {
    pub variable: Id,
    pub layout: Arc<TypeLayout>,
    pub used: bool,
}

/// A uniform of OpenGL, which has a location and lies in no buffer.
#[derive(Clone, Debug)]
pub struct Uniform {
    pub variable: Id,
    pub location: u32,
    pub layout: Arc<TypeLayout>,
}

fn as_uniform(globals: &Globals, variable: GlobalVariable) -> Option<Uniform> {
    let layout = globals.layout(variable.content).filter(|_| variable.class == StorageClass::UniformConstant)?.clone();
    Some(Uniform { variable: variable.id, location: globals.decoration(variable.id, Decoration::Location)?, layout })
}

pub fn used_uniforms(globals: &Globals, static_use: &StaticUse) -> Vec<Uniform> {
    let used = globals.variables().filter(|variable| static_use.used.contains(&variable.id));
    used.filter_map(|variable| as_uniform(globals, variable)).collect()
}

pub fn list(globals: &Globals, static_use: &StaticUse) -> Result<Vec<Descriptor>, InterfaceError> {
    use StorageClass::{StorageBuffer, Uniform, UniformConstant};
    let mut descriptors = Vec::new();
    for variable in globals.variables().filter(|v| matches!(v.class, Uniform | UniformConstant | StorageBuffer)) {
        match describe(globals, static_use, variable) {
            Ok(descriptor) => descriptors.push(descriptor),
            Err(error) if static_use.used.contains(&variable.id) && as_uniform(globals, variable).is_none() => {
                return Err(error);
            }
            Err(_) => {}
        }
    }
    Ok(descriptors)
}

/// The block that the entry point uses, or else the first.
pub fn push_constants(globals: &Globals, static_use: &StaticUse) -> Result<Option<PushConstants>, InterfaceError> {
    let blocks = globals.variables().filter(|variable| variable.class == StorageClass::PushConstant);
    let Some(block) = blocks.min_by_key(|block| !static_use.used.contains(&block.id)) else { return Ok(None) };
    let used = static_use.used.contains(&block.id);
    match globals.require_layout(block.content, "the push constants") {
        Ok(layout) => Ok(Some(PushConstants { variable: block.id, layout, used })),
        Err(error) if used => Err(error),
        Err(_) => Ok(None),
    }
}

fn describe(globals: &Globals, static_use: &StaticUse, variable: GlobalVariable) -> Result<Descriptor, InterfaceError> {
    const UNKNOWN: InterfaceError = InterfaceError::UnknownLayout("a descriptor");
    let decoration = |decoration| globals.decoration(variable.id, decoration).ok_or(InterfaceError::Unbound);
    let binding = Binding { set: decoration(Decoration::DescriptorSet)?, binding: decoration(Decoration::Binding)? };
    let content = variable.content.and_then(|content| globals.declarations.ty(content)).ok_or(UNKNOWN)?;
    let (element, count) = match &content.shape {
        Shape::Array { element, length, .. } => (element, length.unwrap_or(UNSIZED_COUNT)),
        _ => (content, 1),
    };
    let resource = match variable.class {
        StorageClass::UniformConstant => opaque_resource(globals, variable.id, element).ok_or(UNKNOWN)?,
        StorageClass::Uniform if globals.decoration(element.id, Decoration::BufferBlock).is_none() => {
            Resource::UniformBuffer(globals.require_layout(Some(element.id), "a uniform buffer")?)
        }
        _ => Resource::StorageBuffer(globals.require_layout(Some(element.id), "a storage buffer")?),
    };
    Ok(Descriptor {
        variable: variable.id,
        binding,
        resource,
        count: count.max(1),
        used: static_use.used.contains(&variable.id),
        compared: static_use.compared.contains(&variable.id),
        atomic: static_use.atomic.contains(&variable.id),
    })
}

fn opaque_resource(globals: &Globals, variable: Id, ty: &TypeLayout) -> Option<Resource> {
    let attachment_index = globals.decoration(variable, Decoration::InputAttachmentIndex);
    let image_type = |image| ImageType { attachment_index, ..image };
    Some(match ty.shape {
        Shape::Sampler => Resource::Sampler,
        Shape::AccelerationStructure => Resource::AccelerationStructure,
        Shape::SampledImage(image) => Resource::CombinedImageSampler(image_type(image)),
        Shape::Image(image) => Resource::Image(image_type(image)),
        _ => return None,
    })
}
