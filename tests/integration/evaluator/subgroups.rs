//! Lanes that meet, and what depends on how a device forms its subgroups.

use serde_json::{Value, json};

use super::shaders::{buffer_after, compute, run_on};
use crate::drivers::rig::Rig;

fn with_subgroups(invocations: u32, source: &str) -> Rig {
    let names = ["arithmetic", "ballot", "clustered", "shuffle"];
    let extensions = names.map(|name| format!("#extension GL_KHR_shader_subgroup_{name} : require\n")).concat();
    compute(invocations, &(extensions + source))
}

/// The words that the body leaves in `v[0]` and `v[1]`, if it is given the same `x` in each of four invocations.
fn results(body: &str) -> Value {
    let source = format!("void main() {{ uint x = v[2], y = 0u; {body} if (id == 0u) {{ v[0] = y; v[1] = 5u; }} }}");
    json!(buffer_after(&with_subgroups(4, &source), &[0, 0, 7]).as_array().unwrap()[..2])
}

#[test]
fn without_a_device_only_what_every_size_gives_is_known() {
    assert_eq!(results("y = subgroupMax(x);"), json!([7, 5]));
    assert_eq!(results("y = subgroupAdd(x);"), json!([null, 5]));
    assert_eq!(results("y = subgroupClusteredAdd(x, 1u);"), json!([7, 5]));
    assert_eq!(results("y = gl_SubgroupSize;"), json!([null, 5]));
}

#[test]
fn lanes_are_sure_to_meet_only_in_uniform_control_flow() {
    assert_eq!(
        results("if (id < 2u) x += 0u; for (uint i = 0u; i < id; i++) x |= 1u; y = subgroupMax(x);"),
        json!([7, 5])
    );
    assert_eq!(results("if (id < 2u) x = subgroupMin(x); y = subgroupMax(v[2]);"), json!([7, 5]));
    assert_eq!(results("if (id < 2u) y = subgroupMax(x);"), json!([null, 5]));
    // All lanes come to the instruction, but each in another iteration.
    assert_eq!(results("for (uint i = 0u; i < 4u; i++) if (i == id) y = subgroupMax(x);"), json!([null, 5]));
    assert_eq!(
        results(
            "for (uint i = 0u; i < 2u; i++) { if (i == 0u && id == 1u) continue; if (i == 1u) y = subgroupMax(x); }"
        ),
        json!([null, 5])
    );
}

#[test]
fn a_lane_that_is_not_there_has_no_value() {
    let rig = with_subgroups(1, "void main() { v[0] = subgroupShuffle(v[0], v[1]); }");
    run_on(&rig, &[3, 200]).exits(4).says("OpGroupNonUniformShuffle");
    assert_eq!(buffer_after(&rig, &[3, 0]), json!([3, 0]));
}

#[test]
fn a_barrier_of_a_subgroup_orders_only_its_lanes() {
    let with = |barrier, other| {
        let source = format!(
            "shared uint c[256]; void main() {{ c[id] = 0u; barrier(); c[id] = 9u; {barrier} uint x = c[{other}]; if (id == 0u) v[0] = x; }}"
        );
        with_subgroups(256, &source)
    };
    assert_eq!(buffer_after(&with("subgroupBarrier();", "subgroupMax(id)"), &[0]), json!([9]));
    run_on(&with("subgroupBarrier();", "(id + 129u) % 256u"), &[0]).exits(4).says("data race");
}

#[test]
fn two_modules_are_compared_under_one_size() {
    let rig = with_subgroups(8, "void main() { v[id] = subgroupAdd(id + 1u); }");
    rig.script(
        "tool",
        r#"spirv-dis "$1" | sed 's/ Reduce / InclusiveScan /' | spirv-as --target-env spv1.3 -o "$2" -"#,
    );
    let line = "in.comp.spv -o out.spv --wrong-result --step-limit 0 --";
    rig.shrink(&format!("{line} ./tool {{}} {{out}}")).exits(0).says("is 1 (0x00000001), but should be 36");
    rig.shrink(&format!("{line} cp {{}} {{out}}")).exits(1).says("that the specification allows");
}
