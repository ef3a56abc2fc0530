//! What `--run` prints, and what it admits that it cannot know.

use serde_json::json;

use super::shaders::{buffer_after, compute, printed};
use crate::common::succeed;
use crate::drivers::rig::{Rig, floats};

#[test]
fn integers_are_exact() {
    let source = "void main() { int x = int(v[0]); v[1] = uint(x / 2); v[2] = uint(x >> 1); v[3] = uint(findMSB(x));
        uint high, low; umulExtended(v[0], 3u, high, low); v[4] = high; v[5] = uint(bitfieldExtract(x, 1, 3)); }";
    let minus = |number: u32| number.wrapping_neg();
    let expected = json!([minus(7), minus(3), minus(4), 2, 2, minus(4)]);
    assert_eq!(buffer_after(&compute(1, source), &[minus(7), 0, 0, 0, 0, 0]), expected);
}

#[test]
fn an_inexact_float_has_its_nearest_value() {
    let source = "void main() { float x = uintBitsToFloat(v[0]); v[0] = floatBitsToUint(x / 3.0); v[1] = floatBitsToUint(sqrt(x)); }";
    assert_eq!(buffer_after(&compute(1, source), &[2f32.to_bits(), 0]), floats([2.0 / 3.0, 2f32.sqrt()]));
}

#[test]
fn what_hangs_on_rounding_or_on_the_sign_of_a_zero_is_null() {
    let source = "void main() { float x = float(v[0]);
        v[1] = uint(x / 3.0); v[2] = uint(x / 4.0); v[3] = floatBitsToUint(x - 6.0) >> 31; v[4] = floatBitsToUint(sin(x)); }";
    assert_eq!(buffer_after(&compute(1, source), &[6, 0, 0, 0, 0]), json!([6, null, 1, null, null]));
}

#[test]
fn after_a_branch_that_may_go_either_way_no_word_is_known() {
    let rig = compute(1, "void main() { if (float(v[0]) / 3.0 >= 2.0) v[1] = 1u; }");
    assert_eq!(buffer_after(&rig, &[7, 0]), json!([7, 1]));
    assert_eq!(buffer_after(&rig, &[6, 0]), json!([null, null]));
}

#[test]
fn what_hangs_on_the_order_of_invocations_is_null() {
    let rig = compute(2, "void main() { v[2u + id] = atomicAdd(v[0], 1u); atomicExchange(v[1], id); }");
    assert_eq!(buffer_after(&rig, &[0; 4]), json!([2, null, null, null]));
}

#[test]
fn a_barrier_settles_the_order_of_atomics() {
    let source = "shared uint sum; void main() { if (id == 0u) sum = 7u; barrier(); atomicAdd(sum, id); barrier();
        if (id == 2u) v[0] = atomicExchange(sum, 0u); }";
    assert_eq!(buffer_after(&compute(4, source), &[0]), json!([13]));
}

#[test]
fn an_output_that_is_not_written_is_null() {
    let rig = Rig::new();
    rig.compile("part.frag", "layout(location = 1) out ivec2 pair; void main() { pair.y = 5; }");
    assert_eq!(printed(rig.shrink("--run part.frag.spv"))["outputs"], json!({"1": [null, 5]}));
    rig.compile("none.frag", "layout(location = 0) out int code; void main() { code = 5; discard; }");
    assert_eq!(printed(rig.shrink("--run none.frag.spv"))["outputs"], json!({"0": [null]}));
}

#[test]
fn a_relaxed_integer_is_known_within_16_bits() {
    let rig = compute(
        1,
        "void main() { mediump int x = int(v[0]); mediump int y = x * x; highp int a = x, b = y;
        v[0] = uint(a); v[1] = uint(b); }",
    );
    assert_eq!(buffer_after(&rig, &[-300i32 as u32, 0]), json!([-300i32 as u32, null]));
}

#[test]
fn a_length_may_come_from_operations_on_constant_vectors() {
    let source = "layout(constant_id = 0) const uint n = 2; const uvec2 size = (uvec2(n, n) + uvec2(1, 2)).yx;
        layout(binding = 1) buffer Sized { uint sized[size.y]; }; void main() { sized[2] = size.x; }";
    assert_eq!(printed(compute(1, source).shrink("--run in.comp.spv --seed 0"))["buffers"]["0.1"], json!([0, 0, 4]));
}

#[test]
fn a_uniform_of_opengl_gets_data() {
    let rig = Rig::new();
    let source = "#version 430\nlayout(location = 2) uniform uvec2 pair; layout(binding = 0) buffer B { uint sum; };
        void main() { sum = pair.x + pair.y; }";
    rig.write("in.comp", source);
    succeed(rig.command("glslangValidator").args(["-G", "in.comp", "-o", "in.spv"]));
    assert_eq!(
        printed(rig.shrink("--run in.spv --set input.2@0:u32=30 --set input.2@1:u32=12"))["buffers"]["0.0"],
        json!([42])
    );
}

#[test]
fn a_colour_is_known_if_the_sample_mask_keeps_it() {
    let rig = Rig::new();
    for (mask, colour) in [(3, json!([5])), (2, json!([null]))] {
        rig.compile(
            "in.frag",
            &format!("layout(location = 0) out int code; void main() {{ code = 5; gl_SampleMask[0] = {mask}; }}"),
        );
        assert_eq!(printed(rig.shrink("--run in.frag.spv"))["outputs"]["0"], colour);
    }
}

#[test]
fn the_one_sample_of_the_pixel_is_covered() {
    let rig = Rig::new();
    rig.compile("in.frag", "layout(location = 0) out int mask; void main() { mask = gl_SampleMaskIn[0]; }");
    assert_eq!(printed(rig.shrink("--run in.frag.spv"))["outputs"]["0"], json!([1]));
    assert_eq!(rig.run("in.frag.spv")["outputs"]["0"], json!([1]));
}
