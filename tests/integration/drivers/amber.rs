//! An output that is an AmberScript.

use super::rig::Rig;

#[test]
#[cfg_attr(windows, ignore = "needs the faulty driver")]
fn a_wrong_result_becomes_a_script_with_the_data_and_the_expected_value() {
    let rig = Rig::new();
    rig.compile("a.comp", "layout(binding = 3) buffer Numbers { float a, b; }; void main() { b = a / 4.0; }");
    rig.write_words("numbers", &[2f32.to_bits(), 0]);
    rig.on_faulty_driver(
        "miscompile",
        "a.comp.spv -o out.amber --vulkan --buffer 0.3=numbers --groups 1,1,1 --step-limit 1",
    )
    .exits(0);
    let script = rig.text("out.amber");
    assert!(script.starts_with("#!amber\n"));
    let lines = [
        "BUFFER buffer_0_3 DATA_TYPE float DATA 2.0 0.0 END",
        "BIND BUFFER buffer_0_3 AS storage DESCRIPTOR_SET 0 BINDING 3",
        "RUN pipeline 1 1 1",
        "EXPECT buffer_0_3 IDX 4 TOLERANCE",
        " EQ 0.5\n",
    ];
    for line in lines {
        assert!(script.contains(line), "{line:?} is not in\n{script}");
    }
}

#[test]
#[cfg_attr(windows, ignore = "needs the faulty driver")]
fn a_script_expects_a_vertex_s_outputs_an_image_s_texels_and_a_subgroup_s_result() {
    let cases = [
        (
            "a.vert",
            "layout(location = 1) out float shade;",
            "shade = VALUE;",
            ["SHADER geometry", "EXPECT buffer_0_0 IDX 16 "],
        ),
        (
            "a.comp",
            "layout(binding = 0, r32f) uniform image2D picture;",
            "imageStore(picture, ivec2(2, 1), vec4(VALUE));",
            ["DIM_2D WIDTH 8 HEIGHT 8", "EXPECT image_0_0 IDX 40 GE "],
        ),
        (
            "a.comp",
            "layout(binding = 0) buffer B { float kept; };",
            "kept = VALUE + gl_SubgroupSize;",
            ["REQUIRED_SIZE ", "EXPECT buffer_0_0 IDX 0 "],
        ),
    ];
    let rig = Rig::new();
    for (name, declaration, statement, lines) in cases {
        let source = format!(
            "#extension GL_KHR_shader_subgroup_basic : enable
            #define VALUE given / 3.0
            layout(push_constant) uniform P {{ float given; }}; {declaration} void main() {{ {statement} }}"
        );
        let line = format!("{name}.spv -o out.amber --vulkan --wrong-result --seed 1 --step-limit 0");
        rig.compile(name, &source).on_faulty_driver("miscompile", &line).exits(0);
        let script = rig.text("out.amber");
        assert!(lines.iter().all(|line| script.contains(line)), "{lines:?} are not in\n{script}");
    }
}
