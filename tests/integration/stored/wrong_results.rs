//! A triage of wrong results reduces each input, and groups the results.

use serde_json::json;

use crate::common::{Workspace, assemble};

/// It has two bugs, and refuses a reversal.
const COMPILER: &str = r#"
text=$(spirv-dis "$1")
case $text in *OpBitReverse*) exit 1 ;; esac
echo "$text" | sed 's/OpIMul/OpIAdd/; s/OpBitCount/OpNot/' | spirv-as --target-env spv1.0 -o "$2" -"#;

/// A shader that stores `%new`, which `code` makes of `%old`.
fn shader(code: &str) -> Vec<u8> {
    let text = format!(
        r#"OpCapability Shader OpMemoryModel Logical GLSL450 OpEntryPoint GLCompute %main "main"
        OpExecutionMode %main LocalSize 1 1 1
        OpMemberName %block 0 "key" OpDecorate %block BufferBlock OpMemberDecorate %block 0 Offset 0
        OpDecorate %buffer DescriptorSet 0 OpDecorate %buffer Binding 0
        %void = OpTypeVoid %action = OpTypeFunction %void %int = OpTypeInt 32 0 %zero = OpConstant %int 0
        %seven = OpConstant %int 7 %block = OpTypeStruct %int %to_block = OpTypePointer Uniform %block
        %to_int = OpTypePointer Uniform %int %buffer = OpVariable %to_block Uniform
        %bool = OpTypeBool %mask = OpConstant %int 123456789
        %main = OpFunction %void None %action %start = OpLabel
        %place = OpAccessChain %to_int %buffer %zero %old = OpLoad %int %place
        {code} OpStore %place %new OpReturn OpFunctionEnd"#
    );
    assemble(&text, "spv1.0")
}

#[test]
fn each_cause_gets_one_result_and_what_was_not_judged_is_counted() {
    let workspace = Workspace::new();
    workspace.script("compiler", COMPILER);
    for (name, code) in [
        ("count", "%new = OpBitCount %int %old"),
        ("product", "%new = OpIMul %int %old %seven"),
        ("longer-product", "%less = OpISub %int %old %seven %new = OpIMul %int %less %seven"),
        ("refused", "%new = OpBitReverse %int %old"),
        ("right", "%new = OpISub %int %old %seven"),
    ] {
        workspace.write(format!("in/{name}.spv"), shader(code));
    }
    let line = "in -o out --wrong-result -- ./compiler {} {out}";
    // An unfinished result says nothing about the cause, and goes once that is known.
    workspace.shrink(&format!("--step-limit 0 {line}")).exits(0).says("Different failures: 3.");
    workspace.shrink(line).exits(0).says("Different failures: 2.").says("Not judged, as ");
    workspace.shrink(line).exits(0).says("No failure is new").never_says("Reducing");

    let summary = workspace.json("out/summary.json");
    assert_eq!(summary["failures"][0]["inputs"], json!(["count.spv"]));
    assert_eq!(summary["failures"][1]["inputs"], json!(["longer-product.spv", "product.spv"]));
    assert!(summary["failures"][1]["description"].as_str().unwrap().ends_with("for code with OpIMul"), "{summary}");
    assert_eq!(Vec::from_iter(summary["not_judged"].as_object().unwrap().values()), [1]);
    assert!(workspace.disassembly("out/1/reduced.spv").contains("OpBitCount") && !workspace.path("out/3").exists());
}

#[test]
fn a_result_that_needs_the_values_set_for_its_input_still_counts_as_failing() {
    let workspace = Workspace::new();
    workspace.script(
        "compiler",
        r#"spirv-dis "$1" | sed 's/OpIEqual/OpULessThan/' | spirv-as --target-env spv1.0 -o "$2" -"#,
    );
    // The two comparisons differ for only one key.
    let code =
        "%mixed = OpBitwiseXor %int %old %mask %is = OpIEqual %bool %mixed %zero %new = OpSelect %int %is %seven %zero";
    workspace.write("in/a.spv", shader(code));
    let line = "in -o out --anonymize --step-limit 1 --wrong-result --set key=123456789 -- ./compiler {} {out}";
    workspace.shrink(line).exits(0);
    workspace.shrink(line).exits(0).says("No failure is new").never_says("no longer fail");
}
