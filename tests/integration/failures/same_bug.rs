//! With no option, the result shows the input's bug and can be loaded where the input can.

use crate::common::{HAS_FDIV, Outcome, SHADER, Workspace, assemble, names_in};
use crate::drivers::rig::Rig;

/// `--first` miscompiles a sum in a module with a division, and `--second` drops the stores of any other.
const TWO_MISCOMPILES: &str = r#"
case " $* " in *' --help '*) exit 0 ;; esac
for word; do case $word in *.spv) module=${module:-$word} out=$word ;; esac; done
[ -s "$module" ] || exit 1
edits=
case " $* " in *' --first '*) spirv-dis "$module" | grep -q OpUDiv && edits='s/OpIAdd/OpISub/;' ;; esac
case " $* " in *' --second '*) spirv-dis "$module" | grep -q OpUDiv || edits="$edits/OpStore/d" ;; esac
spirv-dis "$module" | sed "$edits" | spirv-as --target-env spv1.0 -o "$out" -; exit"#;

const SUM: &str = r#"OpCapability Shader OpMemoryModel Logical GLSL450 OpEntryPoint GLCompute %main "main"
    OpExecutionMode %main LocalSize 1 1 1
    OpDecorate %block BufferBlock OpMemberDecorate %block 0 Offset 0
    OpDecorate %buffer DescriptorSet 0 OpDecorate %buffer Binding 0
    %void = OpTypeVoid %action = OpTypeFunction %void %uint = OpTypeInt 32 0 %block = OpTypeStruct %uint
    %to_block = OpTypePointer Uniform %block %to_uint = OpTypePointer Uniform %uint
    %zero = OpConstant %uint 0 %three = OpConstant %uint 3 %buffer = OpVariable %to_block Uniform
    %main = OpFunction %void None %action %start = OpLabel
    %word = OpAccessChain %to_uint %buffer %zero %old = OpLoad %uint %word
    %third = OpUDiv %uint %old %three %sum = OpIAdd %uint %third %three OpStore %word %sum
    OpReturn OpFunctionEnd"#;

#[test]
fn a_miscompile_stays_with_its_guilty_pass_and_the_command_stays_whole() {
    let workspace = Workspace::new();
    workspace.write("in.spv", assemble(SUM, "spv1.0"));
    workspace.stand_in("spirv-opt", TWO_MISCOMPILES);
    let line = "in.spv -o out.spv --report bug --wrong-result -- spirv-opt --first --second {} -o {out}";
    let outcome = workspace.shrink(line).exits(0).says("Guilty pass: --first");
    assert!(workspace.disassembly("out.spv").contains("OpUDiv"));
    assert!(outcome.stdout.is_empty() && workspace.text("bug/report.md").contains("--first --second"));
}

#[test]
fn passes_are_found_inside_a_configuration_file() {
    let workspace = Workspace::new();
    workspace.write("passes.cfg", "# --loop-unroll\r\n--strip-debug --loop-peeling\r\n--merge-blocks\r\n");
    workspace.stand_in("spirv-opt", r#"case " $* " in *-Oconfig* | *' --loop-peeling '*) kill -SEGV $$ ;; esac"#);
    let line = "in.spv -o out.spv --step-limit 0 --find-pass --crash --crash-frames 0 -- spirv-opt -Oconfig=passes.cfg {} -o {out}";
    assert!(workspace.shrink(line).exits(0).stdout.starts_with("spirv-opt --loop-peeling out.spv"));
}

#[test]
fn the_result_of_a_steady_input_stays_back_from_an_edge() {
    let workspace = Workspace::new();
    // Without the sum it fails in every second run.
    let coin = r#"echo >>"$OUTSIDE/$(cksum <"$1")"; [ $(($(wc -l <"$OUTSIDE/$(cksum <"$1")") % 2)) = 1 ]"#;
    workspace.script("edge.sh", &format!("{HAS_FDIV} || exit 1\nspirv-dis \"$1\" | grep -q OpFAdd && exit 0\n{coin}"));
    workspace.shrink("in.spv -o out.spv -j1 ./edge.sh").exits(0).says("only now and then").never_says("flaky");
    let result = workspace.disassembly("out.spv");
    assert!(result.contains("OpFAdd") && !result.contains("OpFMul"), "{result}");
}

#[test]
fn the_version_rises_only_for_an_environment_that_takes_it() {
    let workspace = Workspace::new();
    let wrapping = "OpCapability Addresses OpCapability Kernel OpCapability Linkage
        OpExtension \"SPV_KHR_no_integer_wrap_decoration\" OpMemoryModel Physical64 OpenCL OpDecorate %sum NoSignedWrap
        %void = OpTypeVoid %int = OpTypeInt 32 0 %one = OpConstant %int 1 %action = OpTypeFunction %void
        %main = OpFunction %void None %action %start = OpLabel %sum = OpIAdd %int %one %one OpReturn OpFunctionEnd";
    workspace.write("in.spv", assemble(wrapping, "spv1.0"));
    for (option, version) in [("", "1.0"), ("--target-env spv1.3", "1.0"), ("--target-env spv1.6", "1.4")] {
        workspace.shrink(&format!("in.spv -o out.spv {option} 'spirv-dis {{}} | grep -q NoSignedWrap'")).exits(0);
        assert!(workspace.disassembly("out.spv").contains(&format!("Version: {version}")), "{option}");
    }
}

#[test]
fn a_command_that_fails_for_any_shader_of_its_stage_and_name_gets_a_warning() {
    let workspace = Workspace::new();
    workspace.write("in.spv", assemble(&SHADER.replace("\"main\"", "\"paint\""), "spv1.0"));
    workspace.script("runner", r#"spirv-dis "$1" | grep -q 'OpEntryPoint Fragment .* "paint"'"#);
    workspace
        .shrink("in.spv -o out.spv ./runner")
        .exits(0)
        .says("warning: even a shader that does nothing")
        .says("--keep-interface");
}

#[test]
fn the_time_of_the_first_run_is_for_all_seeds_and_tries_together() {
    let workspace = Workspace::new();
    workspace.script("tool", r#"echo >>"$OUTSIDE/runs"; exec sleep 100"#);
    let line = "in.spv -o out.spv --time-limit 1 --retries 2 --wrong-result -- ./tool {} {out}";
    workspace.shrink(line).exits(1);
    assert_eq!(workspace.log("runs").len(), 1);
}

#[test]
#[cfg_attr(windows, ignore = "needs the faulty driver")]
fn on_a_driver_a_result_breaks_no_rule_of_vulkan_that_the_input_keeps() {
    let rig = Rig::new();
    rig.write("in.spv", assemble(&SHADER.replace("OriginUpperLeft", "OriginLowerLeft"), "spv1.0"));
    rig.on_faulty_driver("crash", "in.spv -o out.spv --vulkan --temp-file-prefix tried-").exits(0);
    for name in names_in(&rig.folder()).iter().filter(|name| name.starts_with("tried-")) {
        let said = Outcome::of(rig.command("spirv-val").args(["--target-env", "vulkan1.0", name])).stderr;
        assert!(said.is_empty() || said.contains("OriginLowerLeft"), "{said}");
    }
    rig.assert_reduced();
}
