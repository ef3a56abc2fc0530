use std::collections::BTreeMap;

use super::{AmberScript, script};
use crate::cancel::Cancel;
use crate::data::{Allowed, Binding, DataOptions, Expected, SpecValue};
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
