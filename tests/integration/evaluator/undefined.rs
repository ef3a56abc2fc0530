//! Each kind of undefined behaviour, beside data on which the same shader is defined; and the limits.

use serde_json::json;

use super::shaders::{buffer_after, compute, run_on};
use crate::common::assemble;
use crate::drivers::rig::Rig;

/// The shader is defined if `v[0]` is `good`, and has undefined behaviour of this kind if it is `bad`.
#[track_caller]
fn assert_undefined(invocations: u32, source: &str, [good, bad]: [u32; 2], kind: &str) {
    let rig = compute(invocations, source);
    run_on(&rig, &[good, 0, 0, 0, 0]).exits(0);
    run_on(&rig, &[bad, 0, 0, 0, 0]).exits(4).says(kind).says("Op");
}

#[test]
fn an_index_out_of_bounds() {
    let local = "void main() { uint table[3] = uint[](1u, 2u, 3u); v[1] = table[int(v[0])]; }";
    assert_undefined(1, local, [2, 3], "out of bounds");
    assert_undefined(1, local, [0, u32::MAX], "out of bounds");
    assert_undefined(1, "void main() { v[v[0]] = 1u; }", [4, 5], "out of bounds");
    assert_undefined(1, "void main() { v[1] = (uvec2(v[2], v[3]) + 1u)[v[0]]; }", [1, 2], "out of bounds");
}

#[test]
fn an_unset_value_that_does_harm() {
    let with = |statement| format!("void main() {{ uint x; if (v[0] != 0u) x = 1u; {statement} }}");
    assert_undefined(1, &with("v[1] = x + 1u;"), [1, 0], "reaches an output");
    assert_undefined(1, &with("if (x > 5u) v[1] = 1u;"), [1, 0], "reaches a branch");
    assert_undefined(1, &with("v[x] = 1u;"), [1, 0], "reaches an address");
    let shared = "shared uint cell; void main() { if (v[0] != 0u) cell = 1u; v[1] = atomicAdd(cell, 1u); }";
    assert_undefined(1, shared, [1, 0], "unset");
}

#[test]
fn a_variable_is_unset_again_in_each_call() {
    let source =
        "uint f(bool sets) { uint x; if (sets) x = 1u; return x; } void main() { f(true); v[1] = f(v[0] != 0u); }";
    assert_undefined(1, source, [1, 0], "unset");
}

#[test]
fn an_undefined_value_that_goes_nowhere_is_harmless() {
    let rig =
        compute(1, "void main() { uvec2 p; p.y = 5u; uint far = 1u << v[0]; v[1] = (p * 3u).y + mix(far, 1u, true); }");
    assert_eq!(buffer_after(&rig, &[40, 0]), json!([40, 16]));
}

#[test]
fn an_operand_outside_the_domain() {
    let cases = [
        ("7u / v[0]", [1, 0]),
        ("7u << v[0]", [31, 32]),
        ("uint(int(0x80000000u + v[2]) / int(v[0]))", [1, u32::MAX]),
        ("uint(int(v[0]) % 3)", [1, u32::MAX]),
        ("bitfieldExtract(7u, int(v[0]), 8)", [24, 25]),
        ("clamp(7u, v[0], 9u)", [9, 10]),
        ("uint(float(v[0]) - 1.0)", [1, 0]),
        ("floatBitsToUint(0.0 / float(v[0]))", [1, 0]),
        ("floatBitsToUint(log(float(v[0])))", [1, 0]),
        ("floatBitsToUint(sqrt(float(v[0]) - 1.0))", [1, 0]),
        ("floatBitsToUint(asin(float(v[0])))", [1, 2]),
        ("floatBitsToUint(normalize(vec2(v[0])).x)", [1, 0]),
    ];
    for (expression, data) in cases {
        assert_undefined(1, &format!("void main() {{ v[1] = {expression}; }}"), data, "outside the domain");
    }
}

#[test]
fn a_division_by_zero_whose_result_is_not_used() {
    assert_undefined(1, "void main() { v[1] = mix(7u / v[0], 1u, true); }", [1, 0], "outside the domain");
    let unset = "void main() { uint x; if (v[0] != 0u) x = 1u; v[1] = mix(7u % x, 1u, true); }";
    assert_undefined(1, unset, [1, 0], "reaches a divisor");
}

#[test]
fn a_data_race() {
    assert_undefined(4, "void main() { v[1u + id * v[0]] = 7u; }", [1, 0], "data race");
    assert_undefined(4, "void main() { if (v[0] != 0u) atomicAdd(v[1], 1u); else v[1]++; }", [1, 0], "data race");
    let shared = "shared uint c[4]; void main() { c[id] = 0u; barrier(); c[id] = id; if (v[0] != 0u) barrier(); v[1u + id] = c[id ^ 1u]; }";
    assert_undefined(4, shared, [1, 0], "data race");
    // A plain barrier orders shared memory alone.
    let buffer = "void main() { v[1u + id] = id; if (v[0] != 0u) memoryBarrierBuffer(); barrier(); uint x = v[1u + (id ^ 1u)]; }";
    assert_undefined(4, buffer, [1, 0], "data race");
}

#[test]
fn no_barrier_orders_two_workgroups() {
    let rig = compute(1, "void main() { memoryBarrier(); barrier(); v[0] = 1u; }");
    rig.shrink("--run in.comp.spv").exits(0);
    rig.shrink("--run in.comp.spv --groups 2,1,1").exits(4).says("data race");
}

#[test]
fn a_barrier_that_not_all_reach() {
    assert_undefined(4, "void main() { if (id < v[0]) barrier(); }", [4, 3], "barrier");
    assert_undefined(4, "void main() { if (id < v[0]) barrier(); else barrier(); }", [4, 3], "barrier");
}

#[test]
fn an_endless_loop() {
    // Copying the array makes the steps pass quickly.
    let source = "void main() { uint a[4000], b[4000]; for (uint i = 0u; i < 9u; i += v[0]) a = b; }";
    assert_undefined(1, source, [1, 0], "does not end");
}

#[test]
fn an_unset_output_of_a_fragment() {
    let rig = Rig::new();
    rig.compile("in.frag", "layout(location = 0) out vec2 colour; void main() { float x; colour = vec2(1.0, x); }");
    rig.shrink("--run in.frag.spv").exits(4).says("reaches an output");
}

fn with_body(body: &str) -> Rig {
    with_declarations("", body)
}

/// A SPIR-V 1.4 shader of one block. The declarations are decorations, then types and constants.
fn with_declarations(declarations: &str, body: &str) -> Rig {
    let rig = Rig::new();
    let text = format!(
        "OpCapability Shader\nOpMemoryModel Logical GLSL450\nOpEntryPoint GLCompute %main \"main\"\n\
         OpExecutionMode %main LocalSize 1 1 1\n{declarations}\n%void = OpTypeVoid\n%signature = OpTypeFunction %void\n\
         %main = OpFunction %void None %signature\n%entry = OpLabel\n{body}\nOpFunctionEnd"
    );
    rig.write("in.spv", assemble(&text, "spv1.4"));
    rig
}

#[test]
fn a_sum_that_wraps_against_any_of_its_decorations() {
    let status_of = |decorations: &[&str], addend: u32, status| {
        let decorations: String = decorations.iter().map(|name| format!("OpDecorate %sum {name}\n")).collect();
        let values = format!("%uint = OpTypeInt 32 0\n%one = OpConstant %uint 1\n%addend = OpConstant %uint {addend}");
        let body = "%sum = OpIAdd %uint %addend %one\nOpSelectionMerge %end None\nOpSwitch %sum %end 7 %seven\n\
                    %seven = OpLabel\nOpBranch %end\n%end = OpLabel\nOpReturn";
        with_declarations(&(decorations + &values), body).shrink("--run in.spv").exits(status);
    };
    let (signed, unsigned) = ("NoSignedWrap", "NoUnsignedWrap");
    let (wraps_if_signed, wraps_if_unsigned) = (i32::MAX as u32, u32::MAX);
    status_of(&[signed], wraps_if_unsigned, 0);
    status_of(&[unsigned], wraps_if_signed, 0);
    status_of(&[signed, unsigned], 1, 0);
    status_of(&[signed, unsigned], wraps_if_signed, 4);
    status_of(&[signed, unsigned], wraps_if_unsigned, 4);
}

#[test]
fn reaching_what_is_unreachable() {
    with_body("OpUnreachable").shrink("--run in.spv").exits(4).says("OpUnreachable");
}

#[test]
fn a_fault_that_rests_on_a_made_up_value_is_not_blamed_on_the_shader() {
    let source = "#extension GL_ARB_shader_clock : require\nvoid main() { v[clock2x32ARB().x] = 1u; }";
    run_on(&compute(4, source), &[0]).exits(5).says("OpReadClockKHR");
}

#[test]
fn what_is_past_a_limit_is_refused() {
    with_body("%again = OpFunctionCall %void %main\nOpReturn")
        .shrink("--run in.spv --no-validate")
        .exits(5)
        .says("calls itself");
    with_body("OpBranch %nowhere").shrink("--run in.spv --no-validate").exits(5);
    let array = compute(1, "void main() { uint huge[100000000]; huge[v[0]] = 1u; }");
    run_on(&array, &[0]).exits(5).says("limit");
    compute(64, "void main() {}").shrink("--run in.comp.spv --groups 65535,65535,65535").exits(5).says("limit");
}
