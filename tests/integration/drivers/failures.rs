//! A driver's failures reduce with no harness.

use super::rig::{Rig, lavapipe};
use crate::common::{Outcome, assemble};

const DIVIDES: &str =
    "layout(binding = 0) buffer Numbers { float a, b, c; }; void main() { c = a / 4.0; b = sqrt(c); }";

fn rig() -> Rig {
    let rig = Rig::new();
    rig.compile("a.comp", DIVIDES);
    rig
}

#[track_caller]
fn assert_only_the_division_is_left(rig: &Rig, name: &str) {
    let text = rig.disassembly(name);
    assert!(text.contains("OpFDiv") && !text.contains("Sqrt"), "{text}");
    assert!(rig.is_valid(name, &["--target-env", "vulkan1.1"]));
}

#[test]
#[cfg_attr(windows, ignore = "needs the faulty driver")]
fn a_crash_reduces_to_a_bundle_that_names_the_device() {
    let rig = rig();
    assert_eq!(rig.on_faulty_driver("crash", "--run a.comp.spv --vulkan").code, None);
    rig.on_faulty_driver("crash", "a.comp.spv -o out.spv -j1 --vulkan --report bundle").exits(0).says("SIGABRT");
    assert_only_the_division_is_left(&rig, "out.spv");
    let report = rig.text("bundle/report.md");
    assert!(report.contains("llvmpipe") && report.contains("Mesa"), "{report}");
    assert!(rig.text("bundle/repro.amber").contains("OpFDiv"));
}

#[test]
#[cfg_attr(windows, ignore = "needs the faulty driver")]
fn a_bundle_shows_the_bug_with_the_good_device_and_without_it() {
    let rig = rig();
    let good = rig.write(rig.outside("good.json"), std::fs::read(lavapipe()).unwrap());
    let line = format!("a.comp.spv -o out.spv --step-limit 3 --vulkan --good-device {} --report bug", good.display());
    rig.on_faulty_driver("crash", &line).exits(0).never_says("does not show");
    assert!(rig.text("bug/report.md").contains("Good device"));
    let repro = || Outcome::of(rig.with_faulty_driver("crash", rig.command("sh").arg("bug/repro.sh")));
    assert!(!repro().exits(0).stdout.contains("not found"));
    std::fs::remove_file(good).unwrap();
    assert!(repro().exits(0).stdout.contains("The good device was not found"));
}

#[test]
#[cfg_attr(windows, ignore = "needs the faulty driver")]
fn a_vulkan_error_reduces_but_is_no_crash() {
    let rig = rig();
    let error = "vkCreateShaderModule returned VK_ERROR_UNKNOWN";
    rig.on_faulty_driver("error", "--run a.comp.spv --vulkan").exits(1).says(error);
    rig.on_faulty_driver("error", "a.comp.spv -o out.spv --vulkan --crash").exits(1);
    assert!(!rig.path("out.spv").exists());
    rig.on_faulty_driver("error", "a.comp.spv -o out.spv -j1 --vulkan").exits(0).says("VK_ERROR_UNKNOWN");
    assert_only_the_division_is_left(&rig, "out.spv");
}

#[test]
#[cfg_attr(windows, ignore = "needs the faulty driver")]
fn a_hang_is_kept() {
    let rig = rig();
    rig.on_faulty_driver("hang", "a.comp.spv -o out.spv -j1 --vulkan --hang 2 --step-limit 2").exits(0);
    assert!(rig.disassembly("out.spv").contains("OpFDiv"));
}

#[test]
fn a_sound_driver_leaves_nothing_to_reduce() {
    let rig = rig();
    Outcome::of(&mut rig.on_lavapipe("a.comp.spv -o out.spv --vulkan")).exits(1);
    assert!(!rig.path("out.spv").exists());
}

#[test]
#[cfg_attr(windows, ignore = "needs the faulty driver")]
fn work_that_a_reset_has_dropped_is_no_wrong_result() {
    let rig = rig();
    rig.on_faulty_driver("reset", "a.comp.spv -o out.spv --vulkan --wrong-result --seed 1")
        .exits(1)
        .says("dropped the work");
    rig.on_faulty_driver("reset", "a.comp.spv -o out.spv -j1 --vulkan").exits(0).never_says("wrong result");
    assert_only_the_division_is_left(&rig, "out.spv");
}

#[test]
#[cfg_attr(windows, ignore = "needs the faulty driver")]
fn a_value_that_was_set_holds_once_the_names_are_gone() {
    let rig = Rig::new();
    rig.compile(
        "a.comp",
        "layout(push_constant) uniform Job { float secret_scale; }; layout(binding = 0) buffer B { float kept; };
        void main() { kept = secret_scale / 4.0; }",
    );
    let line = "a.comp.spv -o out.spv -j1 --vulkan --seed 0 --set secret_scale=8 --step-limit 12 --report bundle";
    rig.on_faulty_driver("miscompile", line).exits(0).says("wrong result");
    let repro = rig.text("bundle/repro.sh");
    assert!(!rig.disassembly("out.spv").contains("secret"));
    assert!(repro.contains("push@0:f32=8.0") && !repro.contains("secret"), "{repro}");
}

#[test]
#[cfg_attr(windows, ignore = "needs the faulty driver")]
fn each_entry_point_is_tried_until_one_fails() {
    let function = |name: &str, operation: &str| {
        format!(
            "%{name} = OpFunction %void None %action
            %{name}_start = OpLabel
            %{name}_value = {operation} %float %three %three
            OpStore %shade %{name}_value
            OpReturn
            OpFunctionEnd"
        )
    };
    let text = format!(
        r#"OpCapability Shader
        OpMemoryModel Logical GLSL450
        OpEntryPoint Vertex %adds "main" %shade
        OpEntryPoint Fragment %divides "main" %shade
        OpExecutionMode %divides OriginUpperLeft
        OpDecorate %shade Location 0
        %void = OpTypeVoid
        %action = OpTypeFunction %void
        %float = OpTypeFloat 32
        %three = OpConstant %float 3
        %pointer = OpTypePointer Output %float
        %shade = OpVariable %pointer Output
        {}
        {}"#,
        function("adds", "OpFAdd"),
        function("divides", "OpFDiv"),
    );
    let rig = Rig::new();
    rig.write("a.spv", assemble(&text, "spv1.0"));
    let line = "a.spv -o out.spv --vulkan --seed 0 --step-limit 0";
    rig.on_faulty_driver("miscompile", &format!("{line} --entry main:vert")).exits(1);
    rig.on_faulty_driver("miscompile", line).exits(0).says("(Fragment)");
    assert!(rig.on_faulty_driver("miscompile", "--run out.spv --vulkan").stdout.contains(&9f32.to_bits().to_string()));
}

const RACES: &str =
    "layout(local_size_x = 4) in; layout(binding = 0) buffer B { float a, b; }; void main() { b = a / 4.0; }";

#[test]
#[cfg_attr(windows, ignore = "needs the faulty driver")]
fn an_undefined_result_that_fails_only_when_it_is_run_is_no_evidence() {
    let rig = Rig::new();
    let line = "a.comp.spv -o out.spv --vulkan --step-limit 0";
    rig.compile("a.comp", RACES).on_faulty_driver("reset", line).exits(1).says("no evidence").says("data race");
    assert!(rig.path("out.spv").exists());
    // The driver has to build any valid module.
    rig.on_faulty_driver("crash", line).exits(0);
    let unset = "layout(binding = 0) buffer B { float b; }; void main() { float a; b = a / 4.0; }";
    rig.compile("a.comp", unset).on_faulty_driver("reset", line).exits(0).says("stores an undefined value");
}

#[test]
#[cfg_attr(windows, ignore = "needs the faulty driver")]
fn an_undefined_input_gives_a_defined_result_if_the_failure_allows_it() {
    let rig = Rig::new();
    rig.compile("a.comp", RACES).on_faulty_driver("reset", "a.comp.spv -o out.spv -j1 --vulkan").exits(0);
    rig.shrink("--run out.spv --seed 0").exits(0);
}

#[test]
fn the_instance_that_is_set_is_drawn() {
    let rig = Rig::new();
    rig.compile("a.vert", "layout(location = 0) out int number; void main() { number = gl_InstanceIndex; }");
    assert_eq!(rig.run("a.vert.spv --set @instance=5")["outputs"]["0"][0], 5);
    assert!(rig.shrink("--run a.vert.spv --set @instance=5").exits(0).stdout.contains(r#""0":[5]"#));
}
