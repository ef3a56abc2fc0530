//! What is kept of a tool's messages, and that a bundle's script tells failures apart as the reducer does.

use crate::common::{Outcome, SHADER, Workspace, assemble};

/// A tool prints `own` for a module with an `OpFDiv` and `other` for any other, and then runs `ending`. The reduction
/// must keep the first, and its bundle must refuse the second. Both may use `$size`, which differs between modules.
#[track_caller]
fn tells_apart(check: &str, ending: &str, own: &str, other: &str) -> Outcome {
    let workspace = Workspace::new();
    let print = |text: &str| if text.is_empty() { ":".to_owned() } else { format!("cat >&2 <<END\n{text}\nEND") };
    let (own, other) = (print(own), print(other));
    let choice = format!("if spirv-dis \"$1\" | grep -q OpFDiv; then {own}\nelse {other}\nfi");
    workspace.script("tool", &format!("size=$(wc -c <\"$1\")\n{choice}\n{ending}"));
    let outcome =
        workspace.shrink(&format!("in.spv -o out.spv -j1 --step-limit 8 --report bug {check} ./tool")).exits(0);
    workspace.assert_reduced();

    let repro = || workspace.repro("bug");
    repro().exits(0);
    workspace.write("bug/reduced.spv", assemble(&SHADER.replace("OpFDiv", "OpFSub"), "spv1.0"));
    repro().exits(1);
    outcome
}

#[test]
fn an_assertion_keeps_its_place_in_the_form_of_any_system() {
    for form in [
        "Assertion failed: (false), function Fold, file fold.cpp, line LINE.",
        "Assertion failed: n == 1 (/src/fold.cpp: Fold: LINE)",
        "../src/parser.cc:LINE internal compiler error: TINT_ASSERT(ok)",
    ] {
        tells_apart("--crash", "kill -ABRT $$", &form.replace("LINE", "120"), &form.replace("LINE", "977"));
    }
}

#[test]
fn a_crash_keeps_an_error_in_no_known_format() {
    let report = |reason| format!("SPIR-V parsing FAILED:\n    {reason}\n    $size bytes into the binary");
    tells_apart("--crash", "kill -SEGV $$", &report("%$size has no type"), &report("it is empty")).says("has no type");
    tells_apart("--crash", "kill -ABRT $$", "no register left for t$size", "the shader is empty");
}

#[test]
fn a_silent_crash_is_not_one_with_an_error() {
    tells_apart("--crash", "kill -ABRT $$", "", "tool: fold.c:7: Assertion failed.");
    tells_apart("--crash", "kill -SEGV $$", "warning: cannot inline\nread $size bytes", "cannot find the output");
}

#[test]
fn a_panic_keeps_its_innermost_cause() {
    let panic =
        |cause| format!("thread 'main' panicked at src/a.rs:4:5:\nbad\n\nCaused by:\n  In a\n    In b\n      {cause}");
    tells_apart("--crash", "exit 101", &panic("no division"), &panic("no position")).says("no division");
}

#[test]
fn the_tools_own_error_counts_whatever_stands_around_it() {
    let traceback = "Traceback (most recent call last):\n  File \"run.py\", line 3\nCalledProcessError: status 1";
    for form in [
        format!("error: REASON\n{traceback}"),
        "parsing FAILED:\n    REASON\nerror: vkCreateGraphicsPipelines returned -13".to_owned(),
        "error: no display is set in the environment\nerror: REASON".to_owned(),
        "error: debug info has REASON\ncompilation stopped".to_owned(),
        "Function [1] '' is invalid: \n\tExpression [$size] is invalid\n\tOperation has REASON".to_owned(),
    ] {
        tells_apart(
            "--same-error",
            "exit 1",
            &form.replace("REASON", "a division"),
            &form.replace("REASON", "no body"),
        );
    }
}

#[test]
fn colours_make_no_difference() {
    let error = |text| format!("\x1b[33mwarning\x1b[0m: errors are fatal\n\x1b[1;31merror\x1b(B\x1b[m: {text}");
    tells_apart("--same-error", "exit 1", &error("no division"), &error("no body"))
        .says("error: no division")
        .never_says("[1;31m");
    tells_apart("--same-error", "exit 1", "\x1b[0m", "bye");
}

#[test]
fn a_name_of_the_module_may_go() {
    let workspace = Workspace::new();
    let with_name = SHADER.replacen("OriginUpperLeft", "OriginUpperLeft\nOpName %one \"secret\"", 1);
    workspace.write("in.spv", assemble(&with_name, "spv1.0"));
    let name = r#"$(spirv-dis --raw-id "$1" | grep -o secret)"#;
    workspace.script("tool", &format!(r#"./check.sh "$1" || exit 0; echo "error: '{name}' is divided"; exit 1"#));
    workspace.shrink("in.spv -o out.spv --same-error ./tool").exits(0).says("'secret' is divided");
    workspace.assert_reduced();
    assert!(!workspace.disassembly("out.spv").contains("secret"));
}

#[test]
fn a_run_that_misses_has_its_output_validated_once() {
    let workspace = Workspace::new();
    workspace.script(
        "validator",
        r#"for last; do :; done; [ "$1" != --skip-block-layout ] || echo >>"$OUTSIDE/asked"; exec spirv-val "$@""#,
    );
    let breaks = r#"spirv-dis "$1" | sed s/OpFDiv/OpSDiv/ | spirv-as --target-env spv1.0 -o "$2" -"#;
    workspace.script("tool", &format!("echo >>\"$OUTSIDE/runs\"; {breaks}"));
    let options = "--validator ./validator --output-validator-arg --skip-block-layout --bad-output";
    workspace.shrink(&format!("in.spv -o out.spv -j1 {options} ./tool {{}} {{out}}")).exits(0);
    // The option is tried once at the start, and the summary quotes the validator.
    assert!(workspace.log("asked").len() <= workspace.log("runs").len() + 2);
}

#[test]
fn an_assertion_keeps_the_numbers_of_its_expression_and_its_line_in_any_form() {
    for form in
        ["Assertion failed: (lanes == N), function widen, file widen.c, line 31.", "ASSERT(ok) at N: in process $$"]
    {
        tells_apart("--crash", "kill -ABRT $$", &form.replace(" N", " 4"), &form.replace(" N", " 2"));
    }
}

#[test]
fn a_number_that_a_twin_of_the_input_keeps_is_the_cause() {
    let message = |builtin| format!("error: unsupported builtin {builtin} after $size bytes");
    tells_apart("--same-error", "exit 1", &message(1), &message(8)).says("(with the number 1)");
    tells_apart("--crash", "kill -SEGV $$", &message(1), &message(18));
    tells_apart("--same-error", "exit 1", "error: unsupported storage class %3", "error: unsupported storage class %7");
}

/// `./tool` prints `message` about the module's `OpFDiv`, whose operand is `$id`. Both may use `$listing`.
fn complains_about_the_division(message: &str) -> Workspace {
    let workspace = Workspace::new();
    let find = r#"listing=$(spirv-dis --raw-id "$1"); id=$(echo "$listing" | sed -n 's/.*OpFDiv %[0-9]* %\([0-9]*\) .*/\1/p')"#;
    workspace.script("tool", &format!("{find}\n[ -n \"$id\" ] || exit 0\necho \"{message}\"; exit 1"));
    workspace
}

#[test]
fn an_id_in_a_message_keeps_its_kind_of_instruction() {
    let workspace = complains_about_the_division("error: invalid id $id");
    let opcode_in = |module: &str| {
        let id = Outcome::of(workspace.command("./tool").arg(module)).stdout.trim().replace("error: invalid id ", "%");
        let listing = Outcome::of(workspace.command("spirv-dis").args(["--raw-id", module])).stdout;
        listing.split(&format!(" {id} = ")).nth(1).unwrap().split(' ').next().unwrap().to_owned()
    };
    workspace
        .shrink("in.spv -o out.spv --same-error ./tool")
        .exits(0)
        .says(&format!("the id of an {}", opcode_in("in.spv")));
    workspace.assert_reduced();
    assert_eq!(opcode_in("out.spv"), opcode_in("in.spv"));
}

#[test]
fn what_a_tool_counts_by_itself_may_still_vary() {
    let count = |opcodes: &str| format!("$(echo \"$listing\" | grep -cE '{opcodes}')");
    let (functions, types, stores, sums) = (count("OpFunctionEnd"), count("OpType"), count("OpStore"), count("OpFAdd"));
    let message = format!(
        "error: 0:{sums}: function {functions} of {types} types fails after {stores} stores in [{sums}], member {sums}"
    );
    let workspace = complains_about_the_division(&message);
    workspace.shrink("in.spv -o out.spv --same-error ./tool").exits(0);
    assert!(
        !workspace.disassembly("out.spv").contains("OpFAdd") && !workspace.disassembly("out.spv").contains("OpStore")
    );
}

#[test]
fn a_triage_tells_causes_apart_by_their_number() {
    let workspace = Workspace::new();
    for (name, opcode) in [("a", "OpFDiv"), ("b", "OpFRem"), ("c", "OpFMod")] {
        workspace.write(format!("in/{name}.spv"), assemble(&SHADER.replace("OpFDiv", opcode), "spv1.0"));
    }
    let tool = r#"echo "error: no lowering of kind $(spirv-dis "$1" | grep -c OpFDiv)"; exit 1"#;
    workspace.script("tool", tool);
    workspace.shrink("in -o bugs -j1 --step-limit 0 --same-error ./tool").exits(0);
    let failures = &workspace.json("bugs/summary.json")["failures"];
    assert_eq!(
        [&failures[0]["inputs"], &failures[1]["inputs"]],
        [&serde_json::json!(["b.spv", "c.spv"]), &serde_json::json!(["a.spv"])]
    );
}

#[test]
fn an_instruction_under_a_message_keeps_only_its_opcode() {
    let workspace = complains_about_the_division("error: no luck in word $id\n  %$id = OpFDiv %1 %2 %3");
    workspace.shrink("in.spv -o out.spv --step-limit 3 --same-error ./tool").exits(0).never_says("the number");
}
