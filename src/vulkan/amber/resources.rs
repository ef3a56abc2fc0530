//! The buffers, images and samplers of a script.

use ash::vk::DescriptorType;
use spirv::Dim;

use super::sections::ScriptSections;
use super::{buffers, expectations, numbers};
use crate::analysis::interface::Binding;
use crate::data::{Allowed, BufferData, Expected, FloatBounds, ImageData, TexelFormat};
use crate::vulkan::blueprint::{Blueprint, BoundImage, BoundResource};

pub fn bind(script: &mut ScriptSections, blueprint: &Blueprint, expected: &Expected) {
    for (&binding, resource) in &blueprint.bindings {
        let bound = match (resource.kind, &resource.image, blueprint.data.buffers.get(&binding)) {
            (DescriptorType::SAMPLER, ..) => {
                let name = sampler(script, binding, resource);
                Some(list("SAMPLER", &vec![name; resource.count as usize]))
            }
            (_, Some(bound), _) => image_list(script, binding, resource, bound, expected),
            (_, None, Some(data)) => Some(buffer_list(script, binding, data, expected)),
            (_, None, None) => None,
        };
        match bound {
            Some(bound) => {
                script.pipeline.push(format!("BIND {bound} DESCRIPTOR_SET {} BINDING {}", binding.set, binding.binding))
            }
            None => script.gap(format!("Amber has no such {:?}, so {binding} is not bound", resource.kind)),
        }
    }
    if blueprint.stages.iter().any(|stage| stage.interface.uses_addresses) {
        script.gap("Amber cannot put a buffer's address into the data, so the script's addresses lead nowhere");
    }
    if !blueprint.data.push_constants.is_empty() {
        buffers::declare(script, "push_constants", &blueprint.data.push_constants, &[], &[]);
        script.pipeline.push("BIND BUFFER push_constants AS push_constant".into());
    }
}

fn name(kind: &str, binding: Binding) -> String {
    format!("{kind}_{}_{}", binding.set, binding.binding)
}

fn list(keyword: &str, names: &[String]) -> String {
    format!("{keyword}{} {}", if names.len() > 1 { "_ARRAY" } else { "" }, names.join(" "))
}

fn buffer_list(script: &mut ScriptSections, binding: Binding, data: &BufferData, expected: &Expected) -> String {
    if !data.length().is_multiple_of(4) {
        script.gap(format!("the buffer at {binding} is padded to whole words"));
    }
    let words = data.length().div_ceil(4);
    let mut allowed = expected.buffers.get(&binding).map_or(&[][..], Vec::as_slice).chunks(words);
    let mut names = Vec::new();
    for (index, bytes) in data.elements.iter().enumerate() {
        let name = element_name("buffer", binding, index, data.elements.len());
        let inside = |float: &FloatBounds| {
            let offset = float.offset.checked_sub(4 * words * index).filter(|offset| *offset < 4 * words)?;
            Some(FloatBounds { offset, ..*float })
        };
        let others: Vec<_> = expected.other_floats.get(&binding).into_iter().flatten().filter_map(inside).collect();
        buffers::declare(script, &name, bytes, allowed.next().unwrap_or_default(), &others);
        names.push(name);
    }
    format!("{} AS {}", list("BUFFER", &names), if data.storage { "storage" } else { "uniform" })
}

fn element_name(kind: &str, binding: Binding, index: usize, count: usize) -> String {
    if count > 1 { format!("{}_{index}", name(kind, binding)) } else { name(kind, binding) }
}

fn image_list(
    script: &mut ScriptSections,
    binding: Binding,
    resource: &BoundResource,
    image: &BoundImage,
    expected: &Expected,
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
    let (format, [width, height, depth]) = (image.format, image.data.extent);
    let first_layer = image.texels().take((width * height * depth) as usize);
    let texels = numbers::data(&Vec::from_iter(first_layer.flat_map(|texel| numbers::channels(&texel))));
    let allowed = expected.images.get(&binding).map_or(&[][..], Vec::as_slice);
    let copies = image.data.copies as usize;
    let mut allowed = allowed.chunks((allowed.len() / copies).max(1));
    let names: Vec<String> = (0..copies).map(|index| element_name("image", binding, index, copies)).collect();
    for name in &names {
        script.declarations.push(match image.ty.dim {
            Dim::DimBuffer => format!("BUFFER {name} DATA_TYPE {format:?} {texels}"),
            Dim::Dim1D => format!("IMAGE {name} FORMAT {format:?} DIM_1D WIDTH {width} {texels}"),
            Dim::Dim3D => {
                format!("IMAGE {name} FORMAT {format:?} DIM_3D WIDTH {width} HEIGHT {height} DEPTH {depth} {texels}")
            }
            _ => format!("IMAGE {name} FORMAT {format:?} DIM_2D WIDTH {width} HEIGHT {height} {texels}"),
        });
        expect_texels(script, name, &image.data, allowed.next().unwrap_or_default());
    }
    let elements: Vec<String> = names.into_iter().cycle().take(resource.count as usize).collect();
    Some(format!("{} AS {role}", list("BUFFER", &elements)))
}

fn expect_texels(script: &mut ScriptSections, name: &str, image: &ImageData, allowed: &[Allowed]) {
    let TexelFormat { encoding, channels } = image.format;
    if allowed.iter().all(|allowed| *allowed == Allowed::Any) {
        return;
    }
    if channels[0] != 32 || image.layers > 1 {
        return script
            .gap(format!("only plain images of 32-bit channels are tested, so a wrong texel of {name} may pass"));
    }
    for (index, texel) in allowed.chunks(channels.len()).enumerate() {
        expectations::of_pixel(script, &format!("{name} IDX {}", 4 * channels.len() * index), texel, encoding);
    }
}

fn sampler(script: &mut ScriptSections, binding: Binding, resource: &BoundResource) -> String {
    let name = name("sampler", binding);
    let clamps = ["U", "V", "W"].map(|axis| format!(" ADDRESS_MODE_{axis} clamp_to_edge")).concat();
    let comparison = if resource.compares { " COMPARE on COMPARE_OP less_or_equal" } else { "" };
    script.declarations.push(format!("SAMPLER {name}{clamps}{comparison}"));
    name
}
