//! What goes into each binding, given all the variables that name it.

use std::collections::BTreeMap;

use ash::vk::{DescriptorType, Format, ShaderStageFlags};
use spirv::Dim;

use super::stages::{ShaderStage, stage_flag};
use crate::analysis::interface::{Binding, Descriptor, ImageType, Resource};
use crate::data::{ImageData, RunData, TexelFormat, number};
use crate::vulkan::error::{RunError, lacking};
use crate::vulkan::formats::{FormattedValue, format_of};

/// For a binding's number and its count. Drivers keep tables that are as long.
const NUMBER_LIMIT: u32 = 1 << 20;

#[derive(Clone, Debug)]
pub struct BoundResource {
    pub kind: DescriptorType,
    pub count: u32,
    pub stages: ShaderStageFlags,
    /// Each element of an array starts as this image or texel buffer.
    pub image: Option<BoundImage>,
    /// Whether its sampler makes depth comparisons.
    pub compares: bool,
    /// Why no run can be given this binding, if that is so.
    pub obstacle: Option<&'static str>,
}

#[derive(Clone, Debug)]
pub struct BoundImage {
    pub ty: ImageType,
    pub format: Format,
    pub data: ImageData,
    pub atomic: bool,
}

impl BoundImage {
    pub fn texels(&self) -> impl Iterator<Item = FormattedValue> {
        let ImageData { format: layout, scalar, .. } = self.data;
        self.data.texels().map(move |texel| {
            let channels = texel[..layout.channels.len()].iter().map(|bits| number(scalar, *bits)).collect();
            FormattedValue { format: self.format, layout, channels }
        })
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let (different, repeats) = if self.data.is_uniform { (1, self.data.texel_count()) } else { (usize::MAX, 1) };
        Vec::from_iter(self.texels().take(different).flat_map(|texel| texel.to_bytes())).repeat(repeats)
    }
}

pub fn gather(stages: &[ShaderStage], data: &RunData) -> Result<BTreeMap<Binding, BoundResource>, RunError> {
    let mut bindings = BTreeMap::new();
    for interface in stages.iter().map(|stage| &stage.interface) {
        for descriptor in interface.used_descriptors() {
            let mut resource = describe(descriptor, stage_flag(interface.stage), data)?;
            if let Some(earlier) = bindings.remove(&descriptor.binding) {
                resource = merge(descriptor.binding, earlier, resource)?;
            }
            bindings.insert(descriptor.binding, resource);
        }
    }
    Ok(bindings)
}

fn describe(descriptor: &Descriptor, stages: ShaderStageFlags, data: &RunData) -> Result<BoundResource, RunError> {
    if descriptor.binding.binding.max(descriptor.count) > NUMBER_LIMIT {
        return lacking(format!(
            "a Binding or the length of a descriptor array is past the limit of {NUMBER_LIMIT}; lower it"
        ));
    }
    let kind = match descriptor.resource {
        Resource::UniformBuffer(_) => DescriptorType::UNIFORM_BUFFER,
        Resource::StorageBuffer(_) => DescriptorType::STORAGE_BUFFER,
        Resource::Sampler => DescriptorType::SAMPLER,
        Resource::AccelerationStructure => DescriptorType::ACCELERATION_STRUCTURE_KHR,
        Resource::Image(image) | Resource::CombinedImageSampler(image) => match (image.dim, image.storage) {
            (Dim::DimSubpassData, _) => DescriptorType::INPUT_ATTACHMENT,
            (Dim::DimBuffer, true) => DescriptorType::STORAGE_TEXEL_BUFFER,
            (Dim::DimBuffer, false) => DescriptorType::UNIFORM_TEXEL_BUFFER,
            (_, true) => DescriptorType::STORAGE_IMAGE,
            _ if matches!(descriptor.resource, Resource::Image(_)) => DescriptorType::SAMPLED_IMAGE,
            _ => DescriptorType::COMBINED_IMAGE_SAMPLER,
        },
    };
    let mut image = None;
    if let (Some(ty), Some(&data)) = (descriptor.resource.image(), data.images.get(&descriptor.binding)) {
        let Some(format) = format_of(TexelFormat::of(descriptor, ty)) else {
            return lacking(format!("Vulkan has no format for the image at {}", descriptor.binding));
        };
        image = Some(BoundImage { ty, format, data, atomic: descriptor.atomic });
    }
    let obstacle =
        (kind == DescriptorType::ACCELERATION_STRUCTURE_KHR).then_some("no acceleration structure is made up");
    Ok(BoundResource {
        kind,
        count: descriptor.count,
        stages,
        image,
        compares: descriptor.has_comparing_sampler(),
        obstacle,
    })
}

fn merge(binding: Binding, first: BoundResource, second: BoundResource) -> Result<BoundResource, RunError> {
    let combinable = [DescriptorType::SAMPLER, DescriptorType::SAMPLED_IMAGE, DescriptorType::COMBINED_IMAGE_SAMPLER];
    let kind = if first.kind == second.kind {
        first.kind
    } else if combinable.contains(&first.kind) && combinable.contains(&second.kind) {
        DescriptorType::COMBINED_IMAGE_SAMPLER
    } else {
        return lacking(format!(
            "{binding} is of the types {:?} and {:?} at once; give each its own binding",
            first.kind, second.kind
        ));
    };
    let mut obstacle = first.obstacle;
    if let (Some(one), Some(other)) = (&first.image, &second.image) {
        let view = |image: &BoundImage| (image.ty.dim, image.ty.layered, image.ty.multisampled, image.format);
        if view(one) != view(other) {
            obstacle = Some("no one image fits all the types that share a binding");
        }
    }
    Ok(BoundResource {
        kind,
        count: first.count.max(second.count),
        stages: first.stages | second.stages,
        image: first.image.or(second.image),
        compares: first.compares || second.compares,
        obstacle,
    })
}
