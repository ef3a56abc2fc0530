//! What decorations and scopes forbid, each beside the shader that does it rightly.

use serde_json::json;

use super::shaders::{buffer_after, compute, run_on};
use crate::common::assemble;
use crate::drivers::rig::Rig;

/// Adds a decoration to each id that has this other one.
fn decorate(rig: &Rig, beside: &str, decoration: &str) {
    let add = |line: &str| match line.trim().strip_suffix(beside) {
        Some(start) if start.starts_with("OpDecorate") => format!("{line}\n{start}{decoration}\n"),
        _ => format!("{line}\n"),
    };
    rig.write("in.comp.spv", assemble(&rig.disassembly("in.comp.spv").lines().map(add).collect::<String>(), "spv1.3"));
}

#[test]
fn a_descriptor_index_that_differs_needs_non_uniform() {
    let with = |statement: &str| {
        let declarations = "#extension GL_EXT_nonuniform_qualifier : require
            layout(binding = 1) buffer Cell { uint value; } cells[4]; layout(binding = 2) uniform usampler2D pictures[4];
            layout(push_constant) uniform Job { uint pushed[4]; };";
        run_on(&compute(4, &format!("{declarations}\nvoid main() {{ {statement} }}")), &[0; 4])
    };
    with("v[id] = cells[id].value;").exits(4).says("NonUniform");
    with("v[id] = textureLod(pictures[id], vec2(0.0), 0.0).x;").exits(4).says("NonUniform");
    with("v[id] = pushed[id];").exits(4).says("differs between invocations");
    with("v[id] = cells[nonuniformEXT(id)].value + textureLod(pictures[nonuniformEXT(id)], vec2(0.0), 0.0).x;")
        .exits(0);
    // The index is the same among those that come there together.
    with("for (uint i = 0u; i < 4u; i++) if (i >= id) v[id] += cells[i].value + pushed[i];").exits(0);
}

#[test]
fn two_variables_at_one_binding_need_aliased() {
    let with =
        |body| compute(1, &format!("layout(binding = 0) buffer Again {{ uint w[]; }}; void main() {{ {body} }}"));
    assert_eq!(buffer_after(&with("v[1] = v[0] + w[0];"), &[2, 0]), json!([2, 4]));
    let rig = with("v[0] = 5u; v[1] = w[0];");
    run_on(&rig, &[2, 0]).exits(4).says("Aliased");
    decorate(&rig, "Binding 0", "Aliased");
    assert_eq!(buffer_after(&rig, &[2, 0]), json!([5, 5]));
}

#[test]
fn memory_may_be_closed_to_stores_or_to_loads() {
    for (decoration, allowed) in [("NonWritable", 0), ("NonReadable", 1)] {
        let source = "layout(binding = 1) buffer Cell { uint cell; }; void main() { if (v[0] == 0u) v[1] = cell; else cell = 1u; }";
        let rig = compute(1, source);
        decorate(&rig, "Binding 1", decoration);
        run_on(&rig, &[allowed, 0]).exits(0);
        run_on(&rig, &[1 - allowed, 0]).exits(4).says(decoration);
    }
}

const SCOPES: &str = "#extension GL_KHR_memory_scope_semantics : require\n";

#[test]
fn a_barrier_orders_memory_only_within_its_scope() {
    let with = |scope| {
        let barrier = format!(
            "controlBarrier(gl_ScopeWorkgroup, {scope}, gl_StorageSemanticsShared, gl_SemanticsAcquireRelease);"
        );
        compute(
            256,
            &format!(
                "{SCOPES}shared uint c[256]; void main() {{ c[id] = id; {barrier} if (id == 0u) v[0] = c[255]; }}"
            ),
        )
    };
    assert_eq!(buffer_after(&with("gl_ScopeWorkgroup"), &[0]), json!([255]));
    run_on(&with("gl_ScopeSubgroup"), &[0]).exits(4).says("data race");
}

#[test]
fn an_operation_is_atomic_only_within_its_scope() {
    let rig = compute(2, &format!("{SCOPES}void main() {{ atomicAdd(v[0], 1u, gl_ScopeWorkgroup, 0, 0); }}"));
    rig.shrink("--run in.comp.spv").exits(0);
    rig.shrink("--run in.comp.spv --groups 2,1,1").exits(4).says("data race");
}

#[test]
fn only_coherent_memory_hands_a_value_to_another_invocation() {
    let rig = compute(
        2,
        "void main() { if (id == 0u) v[0] = 3u; memoryBarrierBuffer(); barrier(); if (id == 1u) v[1] = v[0]; }",
    );
    assert_eq!(buffer_after(&rig, &[0, 0]), json!([3, null]));
    decorate(&rig, "Binding 0", "Coherent");
    assert_eq!(buffer_after(&rig, &[0, 0]), json!([3, 3]));
}
