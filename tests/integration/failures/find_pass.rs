//! `--find-pass`, on the real optimizer. A wrapper plants the crashes, so that any version will do.

use crate::common::Workspace;

/// An optimizer that crashes when the shell condition holds. There, `has X` tells whether the module
/// has X, `given X` whether the flags match the pattern X, and `-O` counts as the flags that it stands for.
fn plant(workspace: &Workspace, condition: &str) {
    let body = format!(
        r#"for word; do case $word in *.spv) module=${{module:-$word}} ;; esac; done
        flags=$*
        has() {{ spirv-dis "$module" | grep -q "$1"; }}
        given() {{ case " $flags " in *$1*) ;; *) return 1 ;; esac; }}
        given --help || ! has OpFDiv || {{ {{ given " -O" || given --legalize-hlsl || {{ {condition}; }}; }} && kill -SEGV $$; }}
        exec spirv-opt "$@""#
    );
    workspace.script_on_path("spirv-opt-99", &body);
}

/// Gives the printed command, which must crash on the output.
fn find(workspace: &Workspace, output: &str, flags: &str) -> String {
    let line = format!("in.spv -o {output} --step-limit 6 --find-pass --crash -- spirv-opt-99 {flags} {{}} -o {{out}}");
    let command = workspace.shrink(&line).exits(0).never_says("singled out").stdout;
    workspace.type_line(&command).exits(139);
    command
}

#[test]
fn each_recipe_is_expanded_and_the_module_is_run_forward_to_the_guilty_pass() {
    let workspace = Workspace::new();
    plant(&workspace, "given --ccp && { given --inline-entry-points-exhaustive || ! has OpFunctionCall; }");
    for recipe in ["-O", "-Os", "--legalize-hlsl"] {
        let command = find(&workspace, "out.spv", recipe).replace(" --before-hlsl-legalization", "");
        assert!(command.starts_with("spirv-opt-99 --ccp out.spv -o "), "{recipe}: {command}");
    }
}

#[test]
fn two_passes_that_must_share_a_process_stay_together_and_settings_stay() {
    let workspace = Workspace::new();
    plant(&workspace, "given '--merge-return*--vector-dce'");
    let flags =
        "--target-env=vulkan1.1 --strip-debug --merge-return --ccp --preserve-bindings --vector-dce --cfg-cleanup";
    let command = find(&workspace, "out.spv", flags);
    let expected = "spirv-opt-99 --target-env=vulkan1.1 --preserve-bindings --merge-return --vector-dce out.spv";
    assert!(command.starts_with(expected), "{command}");
}

#[test]
fn a_pass_keeps_its_value_and_an_assembly_output_is_assembled_first() {
    let workspace = Workspace::new();
    plant(&workspace, "given '--set-spec-const-default-value 1:2'");
    let command = find(&workspace, "out.spvasm", "--ccp --set-spec-const-default-value 1:2 --vector-dce");
    assert!(command.starts_with("spirv-as ") && !command.contains("--ccp") && !command.contains("dce"), "{command}");
}

#[test]
fn a_recipe_whose_passes_do_not_fail_one_by_one_stays_whole() {
    let workspace = Workspace::new();
    plant(&workspace, "false");
    assert!(find(&workspace, "out.spv", "--strip-debug -O").starts_with("spirv-opt-99 -O out.spv"));
}

#[test]
fn a_module_that_the_leading_passes_have_enlarged_is_never_the_result() {
    let workspace = Workspace::new();
    plant(&workspace, "given --ccp && { given --inline-entry-points-exhaustive || ! has OpFunctionCall; }");
    let command = "spirv-opt-99 --inline-entry-points-exhaustive --ccp {} -o {out}";
    let printed = workspace.shrink(&format!("in.spv -o out.spv --step-limit 0 --find-pass --crash -- {command}"));
    let printed = printed.exits(0).says("put back").stdout;
    assert_eq!(workspace.read("out.spv"), workspace.read("in.spv"));
    assert!(printed.contains("--inline-entry-points-exhaustive --ccp"), "{printed}");
}

#[test]
fn a_leading_pass_that_breaks_a_rule_is_not_applied() {
    let workspace = Workspace::new();
    plant(&workspace, "given --ccp && { given --strip-debug || ! has OpName; }");
    let line = "in.spv -o out.spv --step-limit 0 --find-pass --crash --validator ./validator -- \
                spirv-opt-99 --strip-debug --ccp {} -o {out}";
    workspace.script("validator", r#"for module; do :; done; spirv-val "$@" && spirv-dis "$module" | grep -q OpName"#);
    assert!(workspace.shrink(line).exits(0).stdout.contains("--strip-debug --ccp"));
    assert!(workspace.disassembly("out.spv").contains("OpName"));
}
