//! Each stage runs, between generated partners or the user's own.

use serde_json::json;

use super::rig::{Rig, floats};

/// Lets a stage show that it ran, and what it saw.
const WITNESS: &str = "layout(binding = 0) buffer Witness { float seen[2]; };";

#[test]
fn a_dispatch_heeds_every_data_option() {
    let rig = Rig::new();
    rig.compile(
        "a.comp",
        "layout(local_size_x_id = 1) in;
        layout(constant_id = 3) const uint scale = 1u;
        layout(constant_id = 4) const bool adds = false;
        layout(push_constant) uniform Push { uint unused, offset; };
        layout(set = 0, binding = 1) uniform Weights { uvec4 weights; };
        layout(set = 2, binding = 5) buffer Cells { uint cells[]; };
        void main() { uint at = gl_GlobalInvocationID.x; cells[at] = cells[at] * scale + weights[at] + (adds ? offset : 0); }",
    );
    rig.write_words("weights", &[100, 200, 300, 400]);
    rig.write_words("cells", &[1, 2, 3, 4, 5]);
    rig.write_words("push", &[77, 5]);
    let run = rig.run(
        "a.comp.spv --buffer 0.1=weights --buffer 2.5=cells --push-constants push \
        --spec 1=2 --spec 3=10 --spec 4=true --groups 2,1,1",
    );
    assert_eq!(run["buffers"], json!({"2.5": [115, 225, 335, 445, 5]}));
}

#[test]
fn a_fragment_shader_gives_the_first_pixel_of_each_location() {
    let rig = Rig::new();
    rig.compile(
        "a.frag",
        "layout(location = 0) out vec4 colour;
        layout(location = 2) out ivec2 tag;
        layout(location = 3, component = 1) out float green;
        void main() { colour = gl_FragCoord; tag = ivec2(-1, gl_FrontFacing); green = 2.0; gl_FragDepth = 0.25; }",
    );
    let expected = json!({"0": floats([0.5, 0.5, 0.5, 1.0]), "2": [u32::MAX, 1], "3": [null, 2f32.to_bits()]});
    assert_eq!(rig.run("a.frag.spv")["outputs"], expected);
}

#[test]
fn a_second_blend_source_is_drawn_but_not_reported() {
    let rig = Rig::new();
    let outputs = "layout(location = 0, index = 0) out vec4 first; layout(location = 0, index = 1) out vec4 second;";
    rig.compile("a.frag", &format!("{WITNESS} {outputs} void main() {{ first = second = vec4(seen[0] = 7.0); }}"));
    let run = rig.run("a.frag.spv --seed 0");
    assert_eq!((&run["buffers"]["0.0"], &run["outputs"]), (&floats([7.0, 0.0]), &json!({})));
}

#[test]
fn an_input_has_one_value_in_every_stage() {
    let stages = [
        (
            "vert",
            "layout(location = 2) in vec2 given; layout(location = 0) out mat2 passed;",
            "given.y",
            "passed = mat2(1);",
        ),
        ("frag", "layout(location = 1) in Block { flat int first; vec2 given; };", "given.y", ""),
        (
            "geom",
            "layout(lines_adjacency) in; layout(points, max_vertices = 1) out;
            layout(location = 2, component = 1) in float given[]; layout(location = 0) out double passed;",
            "given[3]",
            "passed = 1.0; gl_PointSize = 1.0; EmitVertex();",
        ),
        (
            "tesc",
            "layout(vertices = 4) out; layout(location = 1) in mat2 given[];
            layout(location = 0) out ivec3 passed[]; layout(location = 1) patch out float shared_by_all;",
            "given[3][1].y",
            "passed[gl_InvocationID] = ivec3(1); shared_by_all = 1.0;",
        ),
        (
            "tese",
            "layout(quads) in; layout(location = 0) in vec4 each[]; layout(location = 2) patch in vec2 given;",
            "given.y",
            "",
        ),
    ];
    let rig = Rig::new();
    let mut values = Vec::new();
    for (stage, declarations, value, rest) in stages {
        let source = format!("{WITNESS} {declarations} void main() {{ seen[0] = {value}; seen[1] = 100.0; {rest} }}");
        let run = rig.compile(&format!("a.{stage}"), &source).run(&format!("a.{stage}.spv --seed 3"));
        assert_eq!(run["buffers"]["0.0"][1], 100f32.to_bits(), "{stage} did not run");
        values.push(run["buffers"]["0.0"][0].clone());
    }
    assert!(values[0] != 0 && values.iter().all(|value| *value == values[0]), "{values:?}");
}

#[test]
fn further_modules_are_further_stages() {
    let rig = Rig::new();
    rig.compile(
        "a.vert",
        "layout(location = 0) flat out uint code;
        void main() { code = 41u; gl_Position = vec4(gl_VertexIndex / 2 * 4 - 1, gl_VertexIndex % 2 * 4 - 1, 0, 1); }",
    );
    rig.compile(
        "a.frag",
        "layout(location = 0) flat in uint code; layout(location = 0) out uint next; void main() { next = code + 1u; }",
    );
    assert_eq!(rig.run("a.frag.spv --with a.vert.spv")["outputs"], json!({"0": [42]}));
}

#[test]
fn a_build_runs_nothing() {
    let rig = Rig::new();
    rig.compile("a.comp", &format!("{WITNESS} void main() {{ seen[0] = 1.0; }}"));
    assert_eq!(rig.run("a.comp.spv --build-only")["buffers"], json!({}));
}
