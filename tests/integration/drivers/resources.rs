//! Every kind of descriptor holds its generated data.

use serde_json::Value;

use super::rig::Rig;

fn numbers(words: &Value) -> Vec<f32> {
    words.as_array().unwrap().iter().map(|word| f32::from_bits(word.as_u64().unwrap() as u32)).collect()
}

#[test]
fn every_kind_of_image_at_a_binding_gives_the_same_texel() {
    let kinds = [
        ("uniform sampler2D it;", "texture(it, vec2(9))"),
        ("uniform sampler1DArray it[2];", "texture(it[1], vec2(0))"),
        ("uniform samplerCubeArray it;", "texture(it, vec4(0, 0, -1, 0))"),
        ("uniform sampler2DMS it;", "texelFetch(it, ivec2(0), 3)"),
        ("uniform texture3D it; layout(binding = 2) uniform sampler how;", "texture(sampler3D(it, how), vec3(0))"),
        ("uniform texture2D it; layout(binding = 1) uniform sampler how;", "texture(sampler2D(it, how), vec2(0))"),
        ("uniform samplerBuffer it;", "texelFetch(it, 0)"),
        ("layout(rgba16f) uniform image2D it;", "imageLoad(it, ivec2(0))"),
        ("layout(rgba32f) uniform imageBuffer it;", "imageLoad(it, 0)"),
        ("layout(input_attachment_index = 1) uniform subpassInput it;", "subpassLoad(it)"),
    ];
    let rig = Rig::new();
    let mut first = None;
    for (declaration, read) in kinds {
        let source = format!(
            "layout(binding = 1) {declaration} layout(location = 0) out vec4 texel; void main() {{ texel = {read}; }}"
        );
        let texel = numbers(&rig.compile("a.frag", &source).run("a.frag.spv")["outputs"]["0"]);
        assert!(texel.iter().all(|channel| *channel > 0.0), "{declaration}: {texel:?}");
        assert_eq!(first.get_or_insert(texel.clone()), &texel, "{declaration}");
    }
}

#[test]
fn use_decides_on_depth_images_and_atomic_formats() {
    let rig = Rig::new();
    rig.compile(
        "a.comp",
        "layout(binding = 0) buffer Results { float near, far, before, after; };
        layout(binding = 1) uniform sampler2DShadow shadow;
        layout(binding = 2, r32ui) coherent uniform uimage2D counter;
        float lit(sampler2DShadow map, float depth) { return textureLod(map, vec3(0, 0, depth), 0); }
        void main() {
            near = lit(shadow, 0.0);
            far = lit(shadow, 0.5);
            before = imageAtomicAdd(counter, ivec2(0), 5u);
            after = imageAtomicAdd(counter, ivec2(0), 0u);
        }",
    );
    assert_eq!(numbers(&rig.run("a.comp.spv --seed 0")["buffers"]["0.0"]), [1.0, 0.0, 0.0, 5.0]);
}

#[test]
fn the_buffers_of_an_array_follow_each_other() {
    let rig = Rig::new();
    rig.compile(
        "a.comp",
        "layout(binding = 0) buffer Cell { float value; } cells[3]; void main() { cells[1].value = 2.0; }",
    );
    assert_eq!(numbers(&rig.run("a.comp.spv --seed 0")["buffers"]["0.0"]), [0.0, 2.0, 0.0]);
}

#[test]
fn generated_data_stays_when_the_module_around_it_goes() {
    let rig = Rig::new();
    rig.compile(
        "whole.comp",
        "layout(binding = 0) uniform Other { uint other; };
        layout(binding = 1) buffer Data { uint count; vec2 pair; float rest[]; };
        void main() { count = other; }",
    );
    rig.compile("part.comp", "layout(binding = 1) buffer Data { float all[]; }; void main() { all[0] = 0.0; }");
    let [whole, part, reseeded] = ["whole.comp.spv", "part.comp.spv", "part.comp.spv --seed 5"]
        .map(|arguments| numbers(&rig.run(arguments)["buffers"]["0.1"]));
    assert_eq!((whole.len(), part.len()), (4 + 64, 64));
    assert_eq!(whole[2..64], part[2..]);
    assert_ne!(part, reseeded);
}
