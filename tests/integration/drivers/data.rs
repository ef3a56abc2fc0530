//! Data that is given by name, or by an AmberScript.

use serde_json::json;

use super::rig::Rig;

const SCALES: &str = "layout(constant_id = 7) const float SCALE = 1.0;
    layout(push_constant) uniform Job { uint unused, slot; } job;
    layout(binding = 0) buffer Values { float values[]; };
    void main() { values[job.slot + gl_WorkGroupID.x] /= SCALE; }";

#[test]
fn a_name_sets_a_value() {
    let rig = Rig::new();
    let run = rig
        .compile("a.comp", SCALES)
        .run("a.comp.spv --set SCALE=4 --set slot=1 --set values=1,2 --set @array-length=2");
    assert_eq!(run["buffers"], json!({"0.0": [1f32.to_bits(), 0.5f32.to_bits()]}));
}
