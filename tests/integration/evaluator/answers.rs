//! "Right" is said only of what was compared.

use super::shaders::compute;
use crate::common::{Outcome, succeed};
use crate::drivers::rig::Rig;

const RIGHT: &str = "that the specification allows";

fn answer(rig: &Rig, input: &str, tool: &str) -> Outcome {
    rig.script("tool", tool);
    rig.shrink(&format!("{input} -o out.spv --wrong-result --step-limit 0 -- ./tool {{}} {{out}}"))
}

fn answer_to_a_copy(source: &str) -> Outcome {
    answer(&compute(1, source), "in.comp.spv", r#"cp "$1" "$2""#).exits(1)
}

#[test]
fn each_reason_for_not_judging_is_said() {
    let cases = [
        ("void main() { uint x = v[0]; }", "not judged, as it stores nothing"),
        ("void main() { v[0] = floatBitsToUint(sin(float(v[1] | 64u))); }", "not judged, as its outputs are unknown"),
        ("void main() { v[0] = 1u << (v[1] | 32u); }", "not judged, as it is undefined on the data of seed 1"),
        ("void main() { uint huge[100000000]; huge[v[0]] = 1u; }", "not judged, as it cannot be evaluated"),
    ];
    for (source, reason) in cases {
        answer_to_a_copy(source).says(reason).never_says(RIGHT);
    }
    answer(&compute(1, "void main() { v[0] = 1u; }"), "in.comp.spv", "exit 3").exits(1).says("as the tool refused it");
}

#[test]
fn a_shader_that_is_undefined_only_on_zeros_is_judged_on_other_data() {
    answer_to_a_copy("void main() { v[0] = 100u / v[1]; }").says(RIGHT).says("seed 1").never_says("undefined");
}

#[test]
fn a_place_that_has_moved_is_no_wrong_value() {
    let shader = |first, second, sign| {
        format!(
            "layout(location = {first}) in vec4 a; layout(location = {second}) in vec4 b; layout(location = 0) out vec4 c; void main() {{ c = a * 2.0 {sign} b; }}"
        )
    };
    let rig = Rig::new();
    rig.compile("in.frag", &shader(3, 4, '+'));
    let to = |source: String| {
        answer(rig.compile("other.frag", &source), "in.frag.spv", r#"cp other.frag.spv "$2""#).exits(0)
    };
    to(shader(4, 3, '+')).says("the input at location 3 has moved to location 4");
    to(shader(0, 4, '+').replace(" a", " renamed")).says("the input at location 3 has moved to location 0");
    to(shader(3, 4, '-')).says("but should be").never_says("has moved");
}

#[test]
fn many_steps_without_a_loop_are_too_long_and_not_endless() {
    // Copying the array makes the steps pass quickly.
    let rig = compute(64, "void main() { uint a[40000], b[40000]; a = b; }");
    rig.shrink("--run in.comp.spv --groups 100,1,1").exits(5).says("too long");
}

#[test]
fn a_message_has_the_name_and_the_line() {
    let rig = Rig::new();
    let source = "#version 460\nlayout(binding = 0) buffer B { uint total; };\nvoid main() {\nuint partial;\ntotal = partial;\n}";
    rig.write("sum.comp", source);
    for lines in ["-g", "-gVS"] {
        succeed(rig.command("glslangValidator").args(["-V", lines, "sum.comp", "-o", "in.spv"]));
        rig.shrink("--run in.spv").exits(4).says("(partial").says("(total, sum.comp:5)");
    }
}

#[test]
fn a_tool_may_drop_the_store_of_an_undefined_value() {
    let with = |statement| {
        format!("layout(location = 0) out vec2 pair; void main() {{ float unset; pair.x = 1.0; {statement} }}")
    };
    let rig = Rig::new();
    rig.compile("other.frag", &with(""));
    let to_other = |source: String| answer(rig.compile("in.frag", &source), "in.frag.spv", r#"cp other.frag.spv "$2""#);
    to_other(with("pair.y = unset;")).exits(1).says(RIGHT);
    to_other(with("pair.y = sin(64.0 * gl_FragCoord.x);")).exits(0).says("no longer written");
}
