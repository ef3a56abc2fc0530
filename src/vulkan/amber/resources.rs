//! The buffers, images and samplers of a script.

use ash::vk::DescriptorType;
use spirv::Dim;

use super::sections::ScriptSections;
use super::{expectations, numbers};
use crate::analysis::interface::Binding;
use crate::data::{Allowed, BufferData, Expected, padded_words};
use crate::vulkan::blueprint::{Blueprint, BoundImage, BoundResource};

pub fn bind(script: &mut ScriptSections, blueprint: &Blueprint, expected: Option<&Expected>) {
    for (&binding, resource) in &blueprint.bindings {
        let allowed = expected.and_then(|expected| expected.buffers.get(&binding)).map_or(&[][..], Vec::as_slice);
        let bound = match (resource.kind, &resource.image, blueprint.data.buffers.get(&binding)) {
            (DescriptorType::SAMPLER, ..) => {
                let name = sampler(script, binding, resource);
                Some(list("SAMPLER", &vec![name; resource.count as usize]))
            }
            (_, Some(bound), _) => image(script, binding, resource, bound),
            (_, None, Some(data)) => Some(buffers(script, binding, data, allowed)),
            (_, None, None) => None,
        };
        match bound {
            Some(bound) => {
                script.pipeline.push(format!("BIND {bound} DESCRIPTOR_SET {} BINDING {}", binding.set, binding.binding))
            }
            None => script.gap(format!("Amber has no such {:?}, so {binding} is not bound", resource.kind)),
        }
    }
    if !blueprint.data.push_constants.is_empty() {
        declare_words(script, "push_constants", &padded_words(&blueprint.data.push_constants), false);
        script.pipeline.push("BIND BUFFER push_constants AS push_constant".into());
    }
}

fn name(kind: &str, binding: Binding) -> String {
    format!("{kind}_{}_{}", binding.set, binding.binding)
}

fn list(keyword: &str, names: &[String]) -> String {
    format!("{keyword}{} {}", if names.len() > 1 { "_ARRAY" } else { "" }, names.join(" "))
}

fn buffers(script: &mut ScriptSections, binding: Binding, data: &BufferData, allowed: &[Allowed]) -> String {
    if !data.length().is_multiple_of(4) {
        script.gap(format!("the buffer at {binding} is padded to whole words"));
    }
    let mut allowed = allowed.chunks(data.length().div_ceil(4));
    let mut names = Vec::new();
    for (index, bytes) in data.elements.iter().enumerate() {
        let suffix = if data.elements.len() > 1 { format!("_{index}") } else { String::new() };
        let name = name("buffer", binding) + &suffix;
        let (words, allowed) = (padded_words(bytes), allowed.next().unwrap_or_default());
        // A buffer has one type. Only floats can be held to a range, but they do not keep the bits of a NaN.
        let as_floats = allowed.iter().any(|allowed| matches!(allowed, Allowed::Between(..)))
            && !words.iter().any(|word| f32::from_bits(*word).is_nan());
        declare_words(script, &name, &words, as_floats);
        expectations::of_buffer(script, &name, allowed, as_floats);
        names.push(name);
    }
    format!("{} AS {}", list("BUFFER", &names), if data.storage { "storage" } else { "uniform" })
}

fn declare_words(script: &mut ScriptSections, name: &str, words: &[u32], as_floats: bool) {
    let values = if words.iter().all(|word| *word == 0) {
        format!("SIZE {} FILL {}", words.len(), numbers::word(0, as_floats))
    } else {
        numbers::data(&Vec::from_iter(words.iter().map(|word| numbers::word(*word, as_floats))))
    };
    script
        .declarations
        .push(format!("BUFFER {name} DATA_TYPE {} {values}", if as_floats { "float" } else { "uint32" }));
}

fn image(
    script: &mut ScriptSections,
    binding: Binding,
    resource: &BoundResource,
    image: &BoundImage,
) -> Option<String> {
    let role = match resource.kind {
        DescriptorType::UNIFORM_TEXEL_BUFFER => "uniform_texel_buffer".into(),
        DescriptorType::STORAGE_TEXEL_BUFFER => "storage_texel_buffer".into(),
        DescriptorType::STORAGE_IMAGE => "storage_image".into(),
        DescriptorType::SAMPLED_IMAGE => "sampled_image".into(),
        DescriptorType::COMBINED_IMAGE_SAMPLER => {
            format!("combined_image_sampler SAMPLER {}", sampler(script, binding, resource))
        }
        _ => return None,
    };
    if image.ty.layered || image.ty.multisampled || image.ty.dim == Dim::DimCube {
        script
            .gap(format!("Amber fills no cube, layered or multisampled image, so the one at {binding} is a plain one"));
    }
    let (name, format) = (name("image", binding), image.texel.format);
    let texel = numbers::data(&numbers::channels(&image.texel));
    script.declarations.push(match image.ty.dim {
        Dim::DimBuffer => format!("BUFFER {name} DATA_TYPE {format:?} {texel}"),
        Dim::Dim1D => format!("IMAGE {name} FORMAT {format:?} DIM_1D WIDTH 1 {texel}"),
        Dim::Dim3D => format!("IMAGE {name} FORMAT {format:?} DIM_3D WIDTH 1 HEIGHT 1 DEPTH 1 {texel}"),
        _ => format!("IMAGE {name} FORMAT {format:?} DIM_2D WIDTH 1 HEIGHT 1 {texel}"),
    });
    Some(format!("{} AS {role}", list("BUFFER", &vec![name; resource.count as usize])))
}

fn sampler(script: &mut ScriptSections, binding: Binding, resource: &BoundResource) -> String {
    let name = name("sampler", binding);
    let clamps = ["U", "V", "W"].map(|axis| format!(" ADDRESS_MODE_{axis} clamp_to_edge")).concat();
    let comparison = if resource.compares { " COMPARE on COMPARE_OP less_or_equal" } else { "" };
    script.declarations.push(format!("SAMPLER {name}{clamps}{comparison}"));
    name
}
