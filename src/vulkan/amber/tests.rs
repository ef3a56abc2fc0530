use std::collections::BTreeMap;

use super::{AmberScript, script};
use crate::cancel::Cancel;
use crate::data::{Allowed, Binding, DataOptions, Expected, FloatBounds, SpecValue};
use crate::module::Module;
use crate::tests::compile;

fn with_entry_named(module: &[u8], name: &str) -> Vec<u8> {
    let mut module = Module::parse(module).unwrap();
    let entry = module.instructions.iter_mut().find(|instruction| instruction.op == spirv::Op::EntryPoint).unwrap();
    let old_name = entry.texts().next().unwrap();
    *entry = entry.with_text(&old_name, name.as_bytes());
    module.to_bytes()
}

fn script_of(module: &[u8], options: &DataOptions, expected: &Expected) -> AmberScript {
    script(&[module], options, false, Some(expected), &Cancel::default()).unwrap()
}

#[track_caller]
fn assert_has_lines(script: &AmberScript, lines: &[&str]) {
    for line in lines {
        assert!(script.text.lines().any(|found| found.trim() == *line), "{line:?} is not in\n{}", script.text);
    }
}

#[test]
fn a_dispatch_has_its_data_and_expectations() {
    let module = compile(
        "comp",
        "layout(constant_id = 4) const float scale = 1.0;
        layout(push_constant) uniform Push { uint offset; };
        layout(set = 1, binding = 2) buffer Words { uint words[]; };
        void main() { words[0] = uint(scale * 1.5lf) + offset; }",
    );
    let binding = Binding { set: 1, binding: 2 };
    let options = DataOptions {
        buffers: BTreeMap::from([(binding, [1u32, 2, 3, 4].map(u32::to_le_bytes).concat())]),
        push_constants: Some(vec![9, 0, 0, 0]),
        specializations: BTreeMap::from([(4, SpecValue::Float(2.0))]),
        groups: [2, 3, 4],
        ..DataOptions::default()
    };
    let allowed = vec![Allowed::Exactly(12), Allowed::Any, Allowed::Exactly(3), Allowed::Exactly(4)];
    let script =
        script_of(&module, &options, &Expected { buffers: [(binding, allowed)].into(), ..Expected::default() });
    assert_has_lines(
        &script,
        &[
            "DEVICE_FEATURE shaderFloat64",
            "BUFFER buffer_1_2 DATA_TYPE uint32 DATA 1 2 3 4 END",
            "BUFFER push_constants DATA_TYPE uint32 DATA 9 END",
            "ATTACH shader_0 SPECIALIZE 4 AS uint32 1073741824",
            "BIND BUFFER buffer_1_2 AS storage DESCRIPTOR_SET 1 BINDING 2",
            "RUN pipeline 2 3 4",
            "EXPECT buffer_1_2 IDX 0 EQ 12",
            "EXPECT buffer_1_2 IDX 8 EQ 3 4",
        ],
    );
    assert_eq!(script.gaps, [""; 0]);
}

#[test]
fn a_draw_has_its_partner_and_says_what_amber_lacks() {
    let module = compile(
        "frag",
        "layout(binding = 0) uniform samplerCube sky; layout(location = 1) out vec3 colour;
        void main() { colour = texture(sky, vec3(1)).rgb; }",
    );
    let allowed = vec![Allowed::Between(0.25, 0.5), Allowed::Any, Allowed::Exactly(0)];
    let script = script_of(
        &module,
        &DataOptions::default(),
        &Expected { outputs: [(1, allowed)].into(), ..Expected::default() },
    );
    assert_has_lines(
        &script,
        &[
            "ATTACH generated_vertex",
            "BIND BUFFER output_0 AS color LOCATION 0",
            "BUFFER output_1 FORMAT R32G32B32A32_SFLOAT",
            "RUN pipeline DRAW_ARRAY AS TRIANGLE_LIST START_IDX 0 COUNT 3",
            "EXPECT output_1 IDX 0 GE 0.25 -1.0e999 0.0",
            "EXPECT output_1 IDX 0 LE 0.5 1.0e999 0.0",
        ],
    );
    assert!(matches!(&script.gaps[..], [gap] if gap.contains("cube") && script.text.contains(gap)));
}

#[test]
fn a_module_s_own_text_never_becomes_a_command() {
    let plain = |module: &[u8]| script_of(module, &DataOptions::default(), &Expected::default());
    let module = compile("comp", "void main() {}");
    for name in ["", "two words\nRUN", "7up"] {
        let script = plain(&with_entry_named(&module, name));
        assert_has_lines(&script, &["ATTACH shader_0"]);
        assert!(script.text.contains("\"main\""));
    }
    let script = plain(&with_entry_named(&module, "BLEND"));
    assert_has_lines(
        &script,
        &["SHADER compute shader_0 SPIRV-HEX TARGET_ENV spv1.0", "ATTACH shader_0 ENTRY_POINT BLEND"],
    );
}

#[test]
fn floats_of_other_widths_are_tested_by_their_bits_or_else_named() {
    let module = compile("comp", "layout(binding = 0) buffer B { double x[2]; }; void main() { x[0] = x[1] / 3; }");
    let binding = Binding { set: 0, binding: 0 };
    let script_for = |low, high| {
        let expected = Expected {
            buffers: [(binding, vec![Allowed::Any, Allowed::Any, Allowed::Exactly(1), Allowed::Exactly(2)])].into(),
            other_floats: [(binding, vec![FloatBounds { offset: 0, size: 8, low, high }])].into(),
            ..Expected::default()
        };
        script_of(&module, &DataOptions { seed: 0, ..DataOptions::default() }, &expected)
    };
    let negative = script_for(-2.0, -1.0);
    let (least, most) = ((-1f64).to_bits(), (-2f64).to_bits());
    let bounds = [format!("EXPECT buffer_0_0 IDX 0 GE {least}"), format!("EXPECT buffer_0_0 IDX 0 LE {most}")];
    assert_has_lines(&negative, &["BUFFER buffer_0_0 DATA_TYPE uint64 SIZE 2 FILL 0", &bounds[0], &bounds[1]]);
    assert_has_lines(&negative, &["EXPECT buffer_0_0 IDX 8 EQ 8589934593"]);
    assert_eq!(negative.gaps, [""; 0]);
    assert!(matches!(&script_for(-1.0, 1.0).gaps[..], [gap] if gap.contains("cannot test")));
}

#[test]
fn a_feature_with_no_capability_is_asked_for_or_else_named() {
    let gaps = |layout: &str, members: &str| {
        let source = format!(
            "#extension GL_EXT_scalar_block_layout : require
            layout(binding = 0, {layout}) uniform U {{ float first; {members} }} u[2];
            layout(binding = 1) buffer B {{ float kept; }}; void main() {{ kept = u[int(kept)].first; }}"
        );
        let script = script_of(&compile("comp", &source), &DataOptions::default(), &Expected::default());
        assert_has_lines(&script, &["DEVICE_FEATURE shaderUniformBufferArrayDynamicIndexing"]);
        script.gaps.concat()
    };
    assert_eq!(gaps("std140", "vec3 triples[2]; mat2 turn;"), "");
    assert!(gaps("std430", "float rest[2];").contains("uniformBufferStandardLayout"));
    assert!(gaps("scalar", "vec4 straddling;").contains("scalarBlockLayout"));
}
