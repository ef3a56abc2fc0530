//! The search for data on which a shader is defined and stores something.

use super::shaders::compute;
use crate::common::Outcome;
use crate::drivers::rig::Rig;

/// Reduces under a tool that makes a difference of each sum of floats.
fn miscompiled(invocations: u32, source: &str, options: &str) -> (Rig, Outcome) {
    let rig = compute(invocations, &format!("layout(binding = 1) buffer Floats {{ float f[]; }};\n{source}"));
    rig.script("tool", r#"spirv-dis "$1" | sed s/OpFAdd/OpFSub/ | spirv-as --target-env spv1.3 -o "$2" -"#);
    let outcome = rig.shrink(&format!("in.comp.spv -o out.spv --wrong-result {options} -- ./tool {{}} {{out}}"));
    (rig, outcome)
}

const GUARDED: &str = "layout(push_constant) uniform Job { uint elements, unused, mode; } job;
    void main() { if (id >= job.elements / 256u || job.mode != 1000u) return; f[id] += 1.0; }";

#[test]
fn constants_of_the_module_get_past_its_guards_and_hold_without_names() {
    let (rig, outcome) = miscompiled(4, GUARDED, "--step-limit 5 --report bug");
    outcome.exits(0).says("job.elements=256").says("job.mode=1000").never_says("job.unused");
    assert!(!rig.disassembly("out.spv").contains("elements"));
    rig.repro("bug").exits(0).never_says("step limit");
}

#[test]
fn what_the_user_has_set_stays() {
    miscompiled(4, GUARDED, "--set mode=5").1.exits(1).says("it stores nothing");
    miscompiled(4, GUARDED, "--seed 1").1.exits(1).says("it stores nothing");
}

#[test]
fn arrays_are_made_long_enough() {
    let (_, outcome) = miscompiled(4, "void main() { f[id * 1000u] += 1.0; }", "--step-limit 0");
    outcome.exits(0).says("@array-length=4096");
}

#[test]
fn a_specialization_constant_is_searched_too() {
    let source = "layout(constant_id = 3) const uint STRIDE = 0u; void main() { f[id * STRIDE] += 1.0; }";
    miscompiled(4, source, "--step-limit 0").1.exits(0).says("STRIDE=1");
}

#[test]
fn texels_are_told_apart_once_the_seeds_show_nothing() {
    let source =
        "layout(binding = 2) uniform sampler1D row; void main() { f[0] = textureLod(row, f[1] * 0.0 + 0.3, 0.0).x; }";
    miscompiled(1, source, "--step-limit 0").1.exits(0).says("@texels=distinct");
}

#[test]
fn an_image_is_made_large_enough() {
    let source = "layout(binding = 2, r32f) uniform image2D picture;
        void main() { imageStore(picture, ivec2(100, 7), vec4(f[0] + 1.0)); v[0] = 1u; }";
    miscompiled(1, source, "--step-limit 0").1.exits(0).says("@image-size=128");
}

#[test]
fn an_integer_that_becomes_a_pointer_gets_a_buffer() {
    let source = "#extension GL_EXT_buffer_reference : require
#extension GL_EXT_buffer_reference_uvec2 : require
        layout(buffer_reference, std430) buffer Cell { float value; };
        layout(push_constant) uniform Job { uvec2 source, target; };
        void main() { Cell(target).value = Cell(source).value + 1.0; }";
    miscompiled(1, source, "--step-limit 0").1.exits(0).says("push@0=address").says("push@8=address");
}

#[test]
fn a_pointer_behind_a_pointer_gets_a_buffer() {
    let source = "#extension GL_EXT_buffer_reference : require
#extension GL_EXT_buffer_reference_uvec2 : require
        layout(buffer_reference, std430) buffer Cell { float value; };
        layout(buffer_reference, std430) buffer Table { Cell first; };
        layout(push_constant) uniform Job { uvec2 table; };
        void main() { Table(table).first.value = f[0] + 1.0; }";
    miscompiled(1, source, "--step-limit 0").1.exits(0).says("address.0@0=address");
}

#[test]
fn undefined_outputs_are_left_out_only_as_a_last_resort() {
    let always = "void main() { float unset; f[1] = unset; f[0] += 1.0; }";
    miscompiled(1, always, "--step-limit 0").1.exits(0).says("@undefined-outputs=ignore").says("word 0 of buffer 0.1");
    miscompiled(1, always, "--step-limit 0 --no-undefined").1.exits(1).says("it is undefined");
    let on_zeros = "void main() { f[1] = log(f[1]); f[0] += 1.0; }";
    miscompiled(1, on_zeros, "--step-limit 0").1.exits(0).never_says("@undefined-outputs");
    // The wrong sum is itself undefined here, and a race spoils all outputs.
    miscompiled(1, "void main() { float unset; f[0] += unset; v[0] = 1u; }", "--step-limit 0").1.exits(1);
    miscompiled(2, always, "--step-limit 0").1.exits(1).says("it is undefined");
}

#[test]
fn another_instance_is_tried() {
    let (rig, _) = miscompiled(1, "void main() {}", "--seed 0");
    rig.compile("in.vert", "void main() { gl_Position = vec4(0.0 + float(gl_InstanceIndex)); }");
    rig.shrink("in.vert.spv -o out.spv --wrong-result --step-limit 0 -- ./tool {} {out}").exits(0).says("@instance=1");
}
