//! Reductions that the evaluator guards or judges.

use super::shaders::{compute, printed};
use crate::common::project_file;
use crate::drivers::rig::Rig;

/// A tool that changes the assembly of a module with `sed`.
fn add_tool(rig: &Rig, script: &str) {
    rig.script("tool", &format!(r#"spirv-dis "$1" | sed -E '{script}' | spirv-as --target-env spv1.3 -o "$2" -"#));
}

const WITH_TOOL: &str = "-o out.spv --wrong-result -- ./tool {} {out}";

#[test]
fn a_miscompiled_loop_stays_defined_and_wrong() {
    let rig = Rig::new();
    rig.write("in.spv", std::fs::read(project_file("examples/wrong-result/shader.spv")).unwrap());
    add_tool(&rig, "s/OpSLessThanEqual/OpSLessThan/");
    rig.shrink(&format!("in.spv {WITH_TOOL}")).exits(0).says("seed 1").says("but should be");
    assert!(rig.read("out.spv").len() < 700);
    assert!(rig.disassembly("out.spv").contains("OpSLessThanEqual"));
    // A vertex shader with an output would be smaller.
    assert!(rig.disassembly("out.spv").contains("GLCompute"));
    assert!(printed(rig.shrink("--run out.spv"))["buffers"].as_object().is_some_and(|all| !all.is_empty()));
}

#[test]
fn the_values_are_told_and_the_bundle_checks_them() {
    let rig = compute(1, "void main() { v[1] = v[0] * 7u; }");
    add_tool(&rig, "s/OpIMul/OpIAdd/");
    rig.write_words("data.bin", &[3, 0]);
    let outcome = rig.shrink(&format!("in.comp.spv --step-limit 0 --buffer 0.0=data.bin --report bug {WITH_TOOL}"));
    outcome.exits(0).says("word 1 of buffer 0.0 is 10 (0x0000000a), but should be 21 (0x00000015)");
    rig.repro("bug").exits(0);
    rig.script("bug/files/tool", r#"cp "$1" "$2""#);
    rig.repro("bug").exits(1);
}

#[test]
fn a_float_is_wrong_only_beyond_its_range() {
    let rig = compute(1, "void main() { v[1] = floatBitsToUint(float(v[0] + 1u) * 0.1 + 3.0); }");
    let line = format!("in.comp.spv --step-limit 0 --seed 0 {WITH_TOOL}");
    add_tool(&rig, "s/(OpConstant %float) 3$/\\1 3.0000002/");
    rig.shrink(&line).exits(1).says("that the specification allows");
    add_tool(&rig, "s/(OpConstant %float) 3$/\\1 3.00001/");
    rig.shrink(&line).exits(0).says("should be 3.1 ");
}

#[test]
fn an_output_of_the_tool_that_is_undefined_is_wrong() {
    let rig = compute(1, "void main() { uint kept = v[0] + 1u; v[1] = kept; }");
    add_tool(&rig, "/OpStore %kept/d");
    rig.shrink(&format!("in.comp.spv --step-limit 0 {WITH_TOOL}")).exits(0).says("is undefined, but should be 1 ");
}

#[test]
fn a_position_that_the_tool_changes_is_wrong() {
    let rig = Rig::new();
    rig.compile("in.vert", "layout(location = 0) in vec4 place; void main() { gl_Position = place + 2.0; }");
    add_tool(&rig, "s/OpFAdd/OpFSub/");
    rig.shrink(&format!("in.vert.spv --step-limit 0 {WITH_TOOL}")).exits(0).says("Position is -2.0");
}

#[test]
fn an_undefined_input_has_no_wrong_result() {
    let rig = compute(1, "void main() { v[1] = 5u << (v[0] | 32u); }");
    add_tool(&rig, "s/OpShiftLeftLogical/OpIAdd/");
    rig.shrink(&format!("in.comp.spv {WITH_TOOL}")).exits(1).says("outside the domain");
}

/// Reduces under a script that wants the opcode, and gives what `--run` prints for the result.
fn reduced_with(rig: &Rig, input: &str, opcode: &str) -> serde_json::Value {
    rig.script("wants", &format!(r#"spirv-dis "$1" | grep -q {opcode}"#));
    rig.shrink(&format!("{input} -o out.spv --no-undefined ./wants")).exits(0).never_says("warning");
    assert!(rig.read("out.spv").len() < rig.read(input).len());
    rig.shrink("--run out.spv --seed 0").exits(0);
    printed(rig.shrink("--run out.spv"))
}

#[test]
fn a_script_gets_no_race() {
    reduced_with(&compute(4, "void main() { v[id] = (v[id] + id) * 3u; }"), "in.comp.spv", "OpIMul");
}

#[test]
fn a_script_gets_a_loop_that_ends_and_keeps_its_output() {
    let rig = Rig::new();
    let source = "layout(location = 0) out int result;
        void main() { int i = 0; bool done = false; while (!done) { i++; if (i > 3) done = true; } result = i; }";
    rig.compile("in.frag", source);
    assert!(reduced_with(&rig, "in.frag.spv", "OpLoopMerge")["outputs"]["0"][0].is_number());
}

#[test]
fn a_hang_is_not_traded_for_an_endless_loop() {
    let rig = compute(1, "void main() { for (uint i = 0u; i < 8u; i++) v[i] = bitfieldReverse(v[i]); }");
    rig.script("application", r#"spirv-dis "$1" | grep -q OpLoopMerge || exit 0; exec sleep 9"#);
    rig.shrink("in.comp.spv -o out.spv --hang 0.3 --step-limit 25 -- ./application {}").exits(0);
    rig.shrink("--run out.spv").never_says("does not end");
}
