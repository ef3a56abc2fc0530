//! What is read back from a device besides the bound buffers.

use serde_json::{Value, json};

use super::rig::{Rig, floats};

fn words(array: &Value) -> Vec<u64> {
    array.as_array().unwrap().iter().map(|word| word.as_u64().unwrap()).collect()
}

#[test]
fn a_vertex_gives_its_outputs_even_outside_the_view() {
    let rig = Rig::new();
    rig.compile(
        "a.vert",
        "layout(location = 0) in float given; layout(binding = 0) uniform Look { int shift; };
        layout(location = 0) flat out ivec2 pair; layout(location = 2, component = 1) out float shade;
        layout(location = 3) flat out double wide; layout(location = 4) out Block { uint first[2]; };
        void main() {
            gl_Position = vec4(9); pair = ivec2(-1, shift + gl_VertexIndex); shade = given; wide = 2.0; first = uint[](7, 8);
        }",
    );
    let expected =
        json!({"0": [u32::MAX, 40], "2": [null, 0.5f32.to_bits()], "3": [0, 0x4000_0000], "4": [7], "5": [8]});
    assert_eq!(rig.run("a.vert.spv --set given=0.5 --set shift=40")["outputs"], expected);
}

#[test]
fn each_storage_image_gives_its_texels() {
    let rig = Rig::new();
    rig.compile(
        "a.comp",
        "layout(binding = 0, rgba8) writeonly uniform image2D colours;
        layout(binding = 1, r32i) writeonly uniform iimage2DArray layers[2];
        layout(binding = 2, rg16f) writeonly uniform imageBuffer row;
        void main() {
            imageStore(colours, ivec2(1, 2), vec4(1, 0, 0, 1));
            imageStore(layers[1], ivec3(1, 0, 3), ivec4(-5));
            imageStore(row, 7, vec4(0.5, -2, 0, 0));
        }",
    );
    let images = &rig.run("a.comp.spv --seed 0")["images"];
    let written =
        |binding: &str| Vec::from_iter(words(&images[binding]).into_iter().enumerate().filter(|(_, word)| *word != 0));
    let bits = |value: f32| u64::from(value.to_bits());
    assert_eq!(written("0.0"), [(4 * 17, bits(1.0)), (4 * 17 + 3, bits(1.0))]);
    assert_eq!(written("0.1"), [(256 + 3 * 64 + 1, u64::from(-5i32 as u32))]);
    assert_eq!(written("0.2"), [(14, bits(0.5)), (15, bits(-2.0))]);
}

#[test]
fn a_texel_is_the_same_however_it_is_read() {
    let rig = Rig::new();
    let source = |declaration, read| {
        format!("layout(binding = 0) buffer B {{ vec4 texel; }}; {declaration} void main() {{ texel = {read}; }}")
    };
    rig.compile(
        "stored.comp",
        &source("layout(binding = 1, rgba32f) uniform image2D it;", "imageLoad(it, ivec2(3, 5))"),
    );
    rig.compile(
        "sampled.comp",
        &source("layout(binding = 1) uniform sampler2D it;", "textureLod(it, vec2(3.5, 5.5) / 8, 0)"),
    );
    let stored = rig.run("stored.comp.spv");
    let (texel, image) = (words(&stored["buffers"]["0.0"]), words(&stored["images"]["0.1"]));
    assert_eq!(texel, image[4 * 43..][..4]);
    assert_eq!(words(&rig.run("sampled.comp.spv --set @texels=distinct")["buffers"]["0.0"]), texel);
    assert_eq!(words(&rig.run("sampled.comp.spv")["buffers"]["0.0"]), image[..4]);
    assert_ne!(texel, image[..4]);
}

#[test]
fn a_run_says_which_invocation_was_in_which_lane() {
    let rig = Rig::new();
    rig.compile(
        "a.comp",
        "#extension GL_KHR_shader_subgroup_basic : require
        layout(local_size_x = 64) in; layout(binding = 0) buffer B { uint size; uvec2 seats[64]; };
        void main() {
            if (gl_LocalInvocationIndex == 0) size = gl_SubgroupSize;
            seats[gl_LocalInvocationIndex] = uvec2(gl_SubgroupID, gl_SubgroupInvocationID);
        }",
    );
    let run = rig.run("a.comp.spv");
    let stored = words(&run["buffers"]["0.0"]);
    assert_eq!(run["subgroups"], json!({"size": stored[0], "seats": Vec::from_iter(stored[2..].chunks(2))}));
}

#[test]
fn each_address_leads_to_a_buffer_of_its_own() {
    let rig = Rig::new();
    rig.compile(
        "a.comp",
        "#extension GL_EXT_buffer_reference : require
        layout(buffer_reference, buffer_reference_align = 4) buffer Cell { float value; };
        layout(buffer_reference) buffer Link { Cell cell; float copy; };
        layout(push_constant) uniform Job { Link link; Cell target; };
        void main() { link.copy = link.cell.value; target.value = 2.0 * link.cell.value; }",
    );
    let buffers = &rig.run("a.comp.spv --set link.cell.value=1.5")["buffers"];
    assert_eq!(buffers["address.0"], json!([null, null, 1.5f32.to_bits()]));
    assert_eq!(buffers["address.8"], floats([3.0]));
}

#[test]
fn an_integer_can_be_made_an_address_and_an_image_larger() {
    let rig = Rig::new();
    rig.compile(
        "a.comp",
        "#extension GL_EXT_buffer_reference : require
        #extension GL_EXT_buffer_reference_uvec2 : require
        layout(buffer_reference) buffer Floats { float values[]; };
        layout(push_constant) uniform Job { uvec2 target; }; layout(binding = 0, r32f) uniform image2D picture;
        void main() { Floats(target).values[1] = imageSize(picture).y; }",
    );
    let run = rig.run("a.comp.spv --set target=address --set @image-size=20");
    let stored = words(&run["buffers"]["address.0"]);
    assert_eq!((stored.len(), stored[1]), (256, 20f32.to_bits().into()));
    assert!((0.0625..1.0).contains(&f32::from_bits(stored[0] as u32)));
}
