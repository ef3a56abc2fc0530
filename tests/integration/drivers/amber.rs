//! An output that is an AmberScript.

use super::rig::Rig;

#[test]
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
