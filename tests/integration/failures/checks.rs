//! The built-in checks: each learns the input's failure and does not slide to another.

use crate::common::{Outcome, Workspace, ample};

/// Reduces with a tool that does `own` to a module with an `OpFDiv`, like the input, and `other` to any
/// other module. Both can use `$size`, which differs from module to module.
fn holds_to(check: &str, own: &str, other: &str) -> Outcome {
    let workspace = Workspace::new();
    let body = format!("size=$(wc -c <\"$1\")\nif spirv-dis \"$1\" | grep -q OpFDiv; then\n{own}\nelse\n{other}\nfi");
    workspace.script("tool", &body);
    let outcome = workspace.shrink(&format!("in.spv -o out.spv --step-limit 10 {check} -- ./tool {{}} {{out}}"));
    let outcome = outcome.exits(0);
    // A shell script that kills itself has no site.
    assert!(outcome.stderr.lines().all(|line| !line.contains("warning") || line.contains("site")), "{outcome:?}");
    workspace.assert_reduced();
    outcome
}

fn assertion(place: &str, expression: &str) -> String {
    format!(r#"echo "tool: /src/{place}: void fold(): Assertion \`{expression}' failed." >&2; kill -ABRT $$"#)
}

fn panic(place: &str, message: &str) -> String {
    format!(
        r#"printf '%s\n' "thread 'main' ($$) panicked at src/{place}:" "{message}" 'note: run again' >&2; exit 101"#
    )
}

#[test]
fn a_crash_keeps_its_signal() {
    holds_to("--crash", "kill -SEGV $$", "kill -ABRT $$").says("SIGSEGV");
    holds_to("--crash", "exit 139", "exit 134").says("SIGSEGV");
}

#[test]
fn a_signal_told_by_a_shell_is_the_same_crash() {
    holds_to("--crash", r#"cmp -s "$1" in.spv && kill -SEGV $$; exit 139"#, "exit 1");
}

#[test]
fn a_crash_keeps_its_assertion() {
    let own = assertion("fold.cpp:12", "width == 32");
    holds_to("--crash", &own, &assertion("fold.cpp:12", "width == 64")).says("width == 32");
    holds_to("--crash", &own, &assertion("fold.cpp:99", "width == 32"));
    holds_to("--crash", &own, "kill -ABRT $$");
    holds_to("--crash", "kill -ABRT $$", &own);
}

#[test]
fn a_crash_keeps_its_panic_though_the_numbers_in_it_change() {
    let own = panic("front.rs:10:5", "the len is $size but the index is $((size + 1))");
    holds_to("--crash", &own, &panic("front.rs:20:5", "the len is 1 but the index is 2")).says("front.rs:10:5");
    holds_to("--crash", &own, &panic("front.rs:10:5", "not implemented"));
}

#[test]
fn a_backtrace_is_no_part_of_a_panic() {
    let panic = panic("front.rs:10:5", "assertion failed: wide");
    let traced = panic.replace("note: run again", "  2: core::panicking::assert_failed");
    holds_to("--crash", &format!("if cmp -s \"$1\" in.spv; then {traced}; else {panic}; fi"), "exit 0");
}

#[test]
fn a_crash_keeps_its_exception() {
    let throw =
        |what| format!("echo \"terminate called after throwing an instance of 'E'\n  what():  {what}\" >&2; exit 134");
    holds_to("--crash", &throw("map::at"), &throw("vector::at"));
}

#[test]
fn grep_looks_at_both_streams_line_by_line_whatever_the_status() {
    holds_to("--grep '^bad (div|mul)$'", "echo first; echo bad div; echo last", "echo not bad div");
    holds_to("--grep bad.div", r"printf '\377 bad div' >&2; exit 3", "exit 3");
}

#[test]
fn the_same_error_may_name_other_ids_numbers_and_paths() {
    let error =
        |what| format!(r#"echo "warning: $size bytes failed"; echo "$1:$size: error: {what} of %$size" >&2; exit 1"#);
    holds_to("--same-error", &error("bad division"), &error("bad module")).says("bad division");
    holds_to("--same-error", "echo no luck with $size; exit 1", "echo no luck with $size; exit 2");
    holds_to("--same-error", "exit 1", "echo error; exit 1");
}

#[test]
fn the_same_error_of_a_python_tool_is_its_exception() {
    let raise =
        |what| format!(r#"printf 'Traceback (most recent call last):\n  raise Error(x)\nError: {what}\n' >&2; exit 1"#);
    holds_to("--same-error", &raise("division"), &raise("other"));
}

#[test]
fn a_hang_is_a_run_that_is_still_going() {
    let limit = ample(1.5);
    holds_to(&format!("-j4 --hang {limit} --step-limit 5"), "sleep 300", "exit 1")
        .says(&format!("still running after {limit} s"));
}

#[test]
fn a_match_in_a_run_that_times_out_does_not_count() {
    holds_to(&format!("-j4 --grep bad --timeout {} --step-limit 5", ample(2.0)), "echo bad", "echo bad; sleep 300");
}

#[test]
fn checks_combine_with_and() {
    holds_to("--crash --grep folding", "echo folding; kill -SEGV $$", "kill -SEGV $$");
    holds_to("--crash --grep folding", "echo folding; kill -SEGV $$", "echo folding");
    holds_to("--grep one --grep two", "echo one two", "echo two");
}

/// Writes the module to `{out}` with this change to its assembly.
fn rewrite(change: &str) -> String {
    format!(r#"spirv-dis "$1" | sed '{change}' | spirv-as --target-env spv1.0 -o "$2" -"#)
}

#[test]
fn bad_output_keeps_the_validators_error_and_needs_success() {
    let own = rewrite("s/OpFDiv/OpSDiv/");
    holds_to("--bad-output", &own, &rewrite("/OpMemoryModel/d")).says("Expected int scalar");
    holds_to("--bad-output", &own, &format!("set -- in.spv \"$2\"; {own}; exit 1"));
    holds_to("--bad-output", &own, "exit 0");
}

#[test]
fn output_that_only_vulkan_rejects_is_bad_if_the_input_is_for_vulkan() {
    let workspace = Workspace::new();
    workspace.script("tool", &rewrite("s/OriginUpperLeft/OriginLowerLeft/"));
    workspace.shrink("in.spv -o out.spv --step-limit 0 --bad-output ./tool {} {out}").exits(0).says("OriginLowerLeft");
}

#[test]
fn the_inputs_relaxations_do_not_apply_to_the_output_but_its_own_do() {
    let workspace = Workspace::new();
    let pointer_variable = "%pointer = OpTypePointer Private %in_float\n%held = OpVariable %pointer Private\n%one =";
    workspace
        .write("in.spv", crate::common::assemble(&crate::common::SHADER.replace("%one =", pointer_variable), "spv1.0"));
    let line = "in.spv -o out.spv --step-limit 0 --relax-logical-pointer --bad-output cp {} {out}";
    workspace.shrink(line).exits(0).never_says("input is invalid");
    workspace
        .shrink(&format!("{line} --output-validator-arg --relax-logical-pointer"))
        .exits(1)
        .says("validator accepts");
}

#[test]
fn a_tool_that_does_not_fail_on_the_input_is_an_error_that_shows_what_it_did() {
    let workspace = Workspace::new();
    for (check, tool, told) in [
        ("--crash", "exit 0", "status 0, which is no crash"),
        ("--crash", "exit 1", "use --same-error"),
        ("--same-error", "exit 0", "no error"),
        ("--grep absent", "exit 1", "no match of absent"),
        ("--hang 60", "exit 0", "does not hang"),
        ("--bad-output", "exit 0", "wrote no module"),
        ("--bad-output", "exit 1", "needs it to succeed"),
    ] {
        workspace.script("tool", &format!("echo all is well; {tool}"));
        workspace
            .shrink(&format!("in.spv -o out.spv {check} ./tool {{}} {{out}}"))
            .exits(1)
            .says(told)
            .says("all is well");
        assert!(!workspace.path("out.spv").exists());
    }
}
