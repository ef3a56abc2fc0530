//! Data that is given by name, or by an AmberScript.

use serde_json::json;

use super::rig::Rig;

const SCALES: &str = "layout(constant_id = 7) const float SCALE = 1.0;
    layout(push_constant) uniform Job { uint unused, slot; } job;
    layout(binding = 0) buffer Values { float values[]; };
    void main() { values[job.slot + gl_WorkGroupID.x] /= SCALE; }";

fn script_around(rig: &Rig, module: &str) -> String {
    format!(
        "#!amber\nSHADER compute scales SPIRV-ASM\n{}\nEND
        BUFFER values DATA_TYPE float SIZE 4 SERIES_FROM 8.0 INC_BY 8.0
        BUFFER job DATA_TYPE uint32 DATA 0 1 END
        IMAGE picture DATA_TYPE float DIM_1D WIDTH 1 FILL 0.0
        PIPELINE compute work
          ATTACH scales SPECIALIZE 7 AS float 4.0
          BIND BUFFER values AS storage DESCRIPTOR_SET 0 BINDING 0
          BIND BUFFER picture AS storage_image DESCRIPTOR_SET 0 BINDING 1
          BIND BUFFER job AS push_constant
        END
        RUN work 2 1 1\n",
        rig.disassembly(module)
    )
}

#[test]
fn a_name_sets_a_value() {
    let rig = Rig::new();
    let run = rig
        .compile("a.comp", SCALES)
        .run("a.comp.spv --set SCALE=4 --set slot=1 --set values=1,2 --set @array-length=2");
    assert_eq!(run["buffers"], json!({"0.0": [1f32.to_bits(), 0.5f32.to_bits()]}));
}

#[test]
fn an_amber_script_brings_its_data_and_an_option_overrides_it() {
    let rig = Rig::new();
    rig.compile("a.comp", SCALES).write("a.amber", script_around(&rig, "a.comp.spv"));
    assert_eq!(rig.run("a.amber")["buffers"]["0.0"], super::rig::floats([8.0, 4.0, 6.0, 32.0]));
    assert_eq!(
        rig.run("a.amber --groups 1 --set SCALE=2")["buffers"]["0.0"],
        super::rig::floats([8.0, 8.0, 24.0, 32.0])
    );
    rig.shrink("--run a.amber").exits(0).says("Not taken: what it binds at 0.1");
}

#[test]
#[cfg_attr(windows, ignore = "needs the faulty driver")]
fn the_data_of_an_amber_script_goes_into_the_bundle() {
    let rig = Rig::new();
    rig.compile("a.comp", SCALES).write("a.amber", script_around(&rig, "a.comp.spv"));
    rig.on_faulty_driver("miscompile", "a.amber -o out.spv --vulkan --step-limit 0 --report bundle").exits(0);
    assert!(rig.text("bundle/repro.amber").contains("DATA 8.0 16.0 24.0 32.0 END"));
    assert!(rig.text("bundle/repro.sh").contains("buffer-0.0.bin"));
    assert_eq!(rig.read("bundle/files/buffer-0.0.bin").len(), 16);
    assert_eq!(crate::common::names_in(&rig.temporary_folder()), [""; 0]);
}
