//! Several modules at once: `--with`, and the choice among those of one file.

use crate::common::{SHADER, Workspace, assemble, names_in};

/// A stage that passes a float on, or takes one, at locations 0 and 1.
fn stage(model: &str, class: &str, work: &str) -> Vec<u8> {
    let mode = if model == "Fragment" { "OpExecutionMode %main OriginUpperLeft" } else { "" };
    let text = format!(
        r#"OpCapability Shader OpMemoryModel Logical GLSL450 OpEntryPoint {model} %main "main" %a %b {mode}
        OpDecorate %a Location 0 OpDecorate %b Location 1
        %void = OpTypeVoid %action = OpTypeFunction %void %float = OpTypeFloat 32 %one = OpConstant %float 1
        %pointer = OpTypePointer {class} %float %a = OpVariable %pointer {class} %b = OpVariable %pointer {class}
        %main = OpFunction %void None %action %start = OpLabel {work} OpReturn OpFunctionEnd"#
    );
    assemble(&text, "spv1.0")
}

#[test]
fn every_module_is_reduced_and_written_in_the_outputs_form() {
    let workspace = Workspace::new();
    workspace.write("second.spvasm", SHADER);
    workspace
        .script("both.sh", r#"spirv-dis "$1" | grep -q OpFDiv && spirv-dis "$2" | grep -q OpFMul && [ "$3" = last ]"#);
    let line = "in.spv --with second.spvasm -o small.spvasm --state state -- ./both.sh {} {2} last";
    workspace.shrink(line).exits(0).says("Wrote small.2.spvasm");
    let results = ["small.spvasm", "small.2.spvasm"].map(|name| workspace.text(name));
    assert!(results[0].contains("OpFDiv") && !results[0].contains("OpFMul"), "{}", results[0]);
    assert!(results[1].contains("OpFMul") && !results[1].contains("OpFDiv"), "{}", results[1]);
    workspace.shrink(&format!("--step-limit 1 {line}")).exits(0).says("Resuming");
    assert_eq!(["small.spvasm", "small.2.spvasm"].map(|name| workspace.text(name)), results);
}

#[test]
fn an_output_goes_together_with_the_input_that_reads_it() {
    let workspace = Workspace::new();
    workspace.write("vertex.spv", stage("Vertex", "Output", "OpStore %a %one OpStore %b %one"));
    workspace.write("fragment.spv", stage("Fragment", "Input", "%x = OpLoad %float %a %y = OpLoad %float %b"));
    workspace.script(
        "link.sh",
        r#"locations() { spirv-dis "$1" -o text && grep -q "OpVariable.* $2" text && grep -o 'Location [0-9]*' text; }
        written=$(locations "$1" Output) && [ "$written" = "$(locations "$2" Input)" ] && grep -q 'Location 1' text"#,
    );
    workspace.shrink("vertex.spv --with fragment.spv -o small.spv ./link.sh").exits(0);
    for result in ["small.spv", "small.2.spv"] {
        assert_eq!(workspace.disassembly(result).matches("Location").count(), 1);
    }
}

#[test]
fn no_output_may_be_one_of_the_inputs() {
    let workspace = Workspace::new();
    workspace.write("small.2.spv", workspace.read("in.spv"));
    workspace.shrink("in.spv --with small.2.spv -o small.spv true").exits(1).says("small.2.spv is the input");
}

#[test]
fn the_last_interesting_module_of_a_file_is_reduced_unless_one_is_picked() {
    let workspace = Workspace::new();
    let modules =
        ["OpFMod", "OpFRem", "OpFDiv", "OpFNonsense"].map(|op| format!("compiling\n{}", SHADER.replace("OpFDiv", op)));
    workspace.write("build.log", modules.concat());
    workspace.script("check.sh", r#"spirv-dis "$1" | grep -Eq 'OpF(Mod|Rem)'"#);
    let line = "build.log --step-limit 2 ./check.sh -o";
    workspace.shrink(&format!("{line} last.spv")).exits(0).says("skipping module 4").says("one, module 2");
    assert!(workspace.disassembly("last.spv").contains("OpFRem"));
    workspace.shrink(&format!("{line} first.spv --module 1")).exits(0);
    assert!(workspace.disassembly("first.spv").contains("OpFMod"));
    workspace.shrink(&format!("{line} third.spv --module 3")).exits(1).says("not interesting");
    workspace.shrink(&format!("{line} fifth.spv --module 5")).exits(1).says("from 1 to 4");
    assert_eq!(names_in(&workspace.folder()), ["build.log", "check.sh", "first.spv", "in.spv", "last.spv"]);
}
