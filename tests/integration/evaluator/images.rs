//! Images of several texels, and buffers behind addresses.

use serde_json::json;

use super::shaders::{buffer_after, compute, printed, run_on};

#[test]
fn a_storage_image_holds_what_its_format_can() {
    let source = "layout(binding = 1, rg8ui) uniform uimage1D pairs;
        void main() { imageStore(pairs, 1, uvec4(200u, 300u, 0u, 0u)); v[0] = imageLoad(pairs, 1).x; v[1] = imageLoad(pairs, 1).w; }";
    let results = printed(compute(1, source).shrink("--run in.comp.spv --seed 0"));
    assert_eq!(results["images"]["0.1"].as_array().unwrap()[..5], json!([0, 0, 200, null, 0]).as_array().unwrap()[..]);
    assert_eq!((&results["buffers"]["0.0"][0], &results["buffers"]["0.0"][1]), (&json!(200), &json!(1)));
}

#[test]
fn only_a_texel_that_no_image_has_is_undefined() {
    let with = |statement| {
        compute(
            1,
            &format!(
                "layout(binding = 1, r32ui) uniform uimage2D words; layout(binding = 2) uniform usampler2D levels; void main() {{ int i = int(v[0]); {statement} }}"
            ),
        )
    };
    let statements = [
        "v[1] = imageLoad(words, ivec2(0, i)).x;",
        "imageStore(words, ivec2(i, 0), uvec4(1u));",
        "imageAtomicAdd(words, ivec2(i), 1u);",
        "v[1] = texelFetch(levels, ivec2(0), i).x;",
    ];
    for rig in statements.map(with) {
        run_on(&rig, &[0, 0]).exits(0);
        run_on(&rig, &[u32::MAX, 0]).exits(4).says("out of bounds");
        run_on(&rig, &[12, 0]).exits(0).says("@image-size").never_says("undefined");
    }
    assert_eq!(buffer_after(&with(statements[0]), &[1000, 0]), json!([1000, null]));
    run_on(&with("v[1] = imageLoad(words, imageSize(words)).x;"), &[0, 0]).exits(4).says("out of bounds");
}

#[test]
fn an_application_may_have_larger_images() {
    let source = "layout(binding = 1) uniform usampler2D atlas; void main() { v[0] = texelFetch(atlas, ivec2(900), 0).x; v[1] = v[2] * 3u; }";
    let rig = compute(1, source);
    rig.script("wants", r#"spirv-dis "$1" | grep -q OpImageFetch"#);
    rig.shrink("in.comp.spv -o out.spv --no-undefined --step-limit 3 ./wants").exits(0).never_says("warning");
}

#[test]
fn two_stores_to_one_texel_race() {
    let rig = compute(
        2,
        "layout(binding = 1, r32ui) uniform uimage1D words; void main() { imageStore(words, int(id * v[0]), uvec4(1u)); }",
    );
    run_on(&rig, &[1]).exits(0);
    run_on(&rig, &[0]).exits(4).says("data race");
}

#[test]
fn a_lookup_on_the_border_of_two_texels_may_take_either() {
    let source = "layout(binding = 1) uniform usampler1D row; void main() {
        v[0] = textureLod(row, 1.5 / 8.0, 0.0).x - texelFetch(row, 1, 0).x;
        for (int i = 1; i < 8; i++) v[1] += textureLod(row, float(i) / 8.0, 0.0).x; }";
    let rig = compute(1, source);
    let words =
        |options| printed(rig.shrink(&format!("--run in.comp.spv --seed 3 {options}")))["buffers"]["0.0"].take();
    let (equal, distinct) = (words(""), words("--set @texels=distinct"));
    assert!(equal[1].is_number() && distinct[0] == 0 && distinct[1].is_null(), "{equal} {distinct}");
}

#[test]
fn an_unset_level_of_detail_is_undefined() {
    let source = "layout(binding = 1) uniform usampler2D picture;
        void main() { float level; if (v[0] != 0u) level = 0.0; v[1] = textureLod(picture, vec2(0.5), level).x; }";
    run_on(&compute(1, source), &[1, 0]).exits(0);
    run_on(&compute(1, source), &[0, 0]).exits(4).says("unset");
}

#[test]
fn a_plain_lookup_through_a_comparing_sampler_is_unknown() {
    let source = "layout(binding = 1) uniform sampler kinds[2]; layout(binding = 2) uniform texture2D depths; layout(binding = 3) uniform utexture2D plain;
        void main() { v[0] = uint(textureLod(sampler2DShadow(depths, kinds[0]), vec3(0.5, 0.5, -1.0), 0.0));
            v[1] = textureLod(usampler2D(plain, kinds[1]), vec2(0.5), 0.0).x; }";
    assert_eq!(buffer_after(&compute(1, source), &[0, 0]), json!([1, null]));
}

#[test]
fn a_sampler_does_not_compare_for_the_image_at_its_binding() {
    let source = "layout(binding = 1) uniform texture2D depths; layout(binding = 1) uniform sampler plain;
        layout(binding = 2) uniform samplerShadow shadow;
        void main() { v[0] = uint(textureLod(sampler2DShadow(depths, shadow), vec3(0.5, 0.5, -1.0), 0.0));
            v[1] = uint(textureLod(sampler2D(depths, plain), vec2(0.5), 0.0).x) + 2u; }";
    let rig = compute(1, source);
    let words = printed(rig.shrink("--run in.comp.spv"))["buffers"]["0.0"].take();
    assert!(words[0] == 1 && words[1].is_number(), "{words}");
    assert_eq!(rig.run("in.comp.spv")["buffers"]["0.0"], words);
}

const WORDS: &str = "#extension GL_EXT_buffer_reference : require
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
    layout(buffer_reference, std430, buffer_reference_align = 8) buffer Pair { uint first, second, third, fourth; };
    layout(push_constant) uniform Job { Pair pair; };";

#[test]
fn an_address_leads_to_its_buffer_but_its_bits_are_unknown() {
    let source = "void main() { pair.third = 7u; v[1] = Pair(uint64_t(pair) + uint64_t(v[0])).first; v[2] = uint(uint64_t(pair)); }";
    let rig = compute(1, &format!("{WORDS}\n{source}"));
    assert_eq!(buffer_after(&rig, &[8, 0, 0]), json!([8, 7, null]));
    run_on(&rig, &[4, 0, 0]).exits(4).says("aligned");
    run_on(&rig, &[1 << 20, 0, 0]).exits(4).says("out of bounds");
}

#[test]
fn an_address_that_is_made_up_is_not_blamed_on_the_shader() {
    let rig = compute(1, &format!("{WORDS}\nvoid main() {{ v[1] = Pair(uint64_t(v[0])).first; }}"));
    run_on(&rig, &[4096, 0]).exits(5).says("OpConvertUToPtr").says("=address");
}
