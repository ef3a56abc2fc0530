//! What cannot be run gets an error that names the cause.

use super::rig::{Rig, lavapipe};
use crate::common::{Outcome, assemble, succeed, tool};

const SUM: &str = "layout(constant_id = 2) const int step = 1; layout(binding = 1) buffer Sum { int sum[2]; };
    void main() { sum[1] += step; }";

#[test]
fn an_option_needs_its_target_in_the_input() {
    let rig = Rig::new();
    rig.compile("a.comp", SUM).write_words("word", &[1]);
    let refusals = [
        ("--buffer 0.0=word", "choose from 0.1"),
        ("--buffer 0.1=word", "cannot use word: the file has 4 bytes, but the shader's block takes 8"),
        ("--push-constants word", "has no push constants"),
        ("--spec 7=1", "choose from 2"),
        ("--spec 2=1.5", "32-bit signed integer"),
        ("--set total=1", "choose from step, Sum.sum[0]"),
        ("--set push@0:u32=1", "has nothing there"),
        ("--entry other", "[\"main\"]"),
        ("--device Voodoo", "llvmpipe"),
    ];
    for (option, reason) in refusals {
        for mode in ["--run", "-o out.spv"] {
            Outcome::of(&mut rig.on_lavapipe(&format!("a.comp.spv --vulkan {mode} {option}"))).exits(1).says(reason);
        }
    }
    assert!(!rig.path("out.spv").exists());
}

#[test]
#[cfg_attr(windows, ignore = "Wine uses the host's loader")]
fn a_missing_driver_or_loader_is_named() {
    let rig = Rig::new();
    let run = || rig.on_lavapipe("--run in.spv --vulkan");
    Outcome::of(run().env("VK_ICD_FILENAMES", rig.outside("none.json"))).exits(1).says("install a driver");
    rig.write(rig.outside("libvulkan.so.1"), "not a library");
    Outcome::of(run().env("LD_LIBRARY_PATH", rig.outside(""))).exits(1).says("the Vulkan loader cannot be loaded");
}

#[test]
fn what_the_device_lacks_is_named() {
    let cases = [
        ("OpCapability FragmentMaskAMD", "1 1 1", "the capability FragmentMaskAMD"),
        ("OpExtension \"SPV_NONE_of_its_kind\"", "1 1 1", "VK_NONE_of_its_kind"),
        ("OpExtension \"SPV_EXT_physical_storage_buffer\"", "1 1 1", "VK_EXT_buffer_device_address"),
        ("", "1024 1024 1", "1048576 invocations in a workgroup"),
        ("", "0 0 0", "no invocations"),
    ];
    let rig = Rig::new();
    for (declaration, size, reason) in cases {
        let text = format!(
            "OpCapability Shader\n{declaration}\nOpMemoryModel Logical GLSL450
            OpEntryPoint GLCompute %main \"main\"
            OpExecutionMode %main LocalSize {size}
            %void = OpTypeVoid
            %signature = OpTypeFunction %void
            %main = OpFunction %void None %signature
            %entry = OpLabel
            OpReturn
            OpFunctionEnd"
        );
        rig.write("a.spv", assemble(&text, "spv1.0"));
        Outcome::of(&mut rig.on_lavapipe("--run a.spv --vulkan")).exits(5).says(reason);
    }
}

#[test]
fn an_address_made_from_a_number_is_built_but_not_run() {
    let rig = Rig::new();
    rig.compile(
        "a.comp",
        "#extension GL_EXT_buffer_reference : require
        #extension GL_EXT_buffer_reference_uvec2 : require
        layout(buffer_reference) buffer Node { uint value; };
        layout(push_constant) uniform Push { uvec2 number; };
        void main() { Node(number * 16u).value = 1u; }",
    );
    rig.run("a.comp.spv --build-only --seed 0");
    Outcome::of(&mut rig.on_lavapipe("--run a.comp.spv --vulkan --seed 0")).exits(5).says("add --build-only");
}

#[test]
#[cfg_attr(windows, ignore = "Wine uses the host's loader")]
fn a_manifest_picks_the_driver() {
    let rig = Rig::new();
    rig.compile("a.comp", SUM).write("driver.json", std::fs::read(lavapipe()).unwrap());
    let run = |line: &str| Outcome::of(rig.on_lavapipe(line).env("VK_ICD_FILENAMES", rig.outside("none.json")));
    assert!(run("--run a.comp.spv --vulkan --device driver.json").exits(0).stdout.contains("llvmpipe"));
    run("a.comp.spv -o out.spv --vulkan --device driver.json --no-sandbox").exits(1).says("llvmpipe");
    run("a.comp.spv -o out.spv --vulkan --device other.json").exits(1).says("cannot read the driver's manifest");
}

#[test]
#[cfg_attr(windows, ignore = "needs the faulty driver")]
fn a_device_that_does_not_open_is_no_shader_s_fault() {
    let rig = Rig::new();
    rig.compile("a.comp", SUM)
        .on_faulty_driver("closed", "a.comp.spv -o out.spv --vulkan")
        .exits(1)
        .says("vkCreateDevice");
    assert!(!rig.path("out.spv").exists());
}

#[cfg(unix)]
#[test]
fn a_file_with_no_end_is_refused_by_name() {
    let rig = Rig::new();
    rig.compile("a.comp", SUM)
        .shrink("--run a.comp.spv --buffer 0.1=/dev/zero")
        .exits(1)
        .says("/dev/zero")
        .says("256 MiB");
}

#[test]
fn a_huge_buffer_is_refused() {
    let rig = Rig::new();
    rig.compile(
        "a.comp",
        "layout(binding = 0) buffer Huge { vec4 cells[100000000]; }; void main() { cells[0].x = 1.0; }",
    );
    Outcome::of(&mut rig.on_lavapipe("--run a.comp.spv --vulkan")).exits(5).says("256 MiB");
}

#[test]
fn a_uniform_of_opengl_is_for_the_evaluator_alone() {
    let rig = Rig::new();
    let source = "#version 430
        layout(location = 3) uniform uvec2 sizes[2]; layout(binding = 0) buffer B { uint kept; };
        void main() { kept = sizes[1].x; }";
    succeed(tool("glslangValidator").args(["-G", "-o"]).arg(rig.path("a.spv")).arg(rig.write("a.comp", source)));
    assert!(rig.shrink("--run a.spv --set sizes=1,2,77").exits(0).stdout.contains("[77]"));
    Outcome::of(&mut rig.on_lavapipe("--run a.spv --vulkan")).exits(5).says("only OpenGL");
}
