//! What helps a person to read the result: the comments of `--explain`, and the result on the terminal.

use crate::common::{Outcome, PROGRAM, SHADER, Workspace, assemble};

/// Its error needs the division and the product. Without the product it is another one.
const COMPILER: &str = r#"echo >>"$OUTSIDE/runs"
    spirv-dis "$1" -o text && grep -q OpFDiv text || exit 0
    grep -q OpFMul text && echo 'error: out of registers' >&2 || echo 'error: unknown intrinsic' >&2
    exit 1"#;

#[test]
fn explain_says_what_happened_without_each_instruction_and_costs_no_run() {
    let workspace = Workspace::new();
    workspace.script("compiler", COMPILER);
    workspace.shrink("in.spv -o plain.spv -j1 --same-error ./compiler").exits(0).says("1 other failure");
    let runs = workspace.log("runs").len();
    workspace.shrink("in.spv -o out.spvasm -j1 --explain --same-error ./compiler").exits(0);
    assert_eq!(workspace.log("runs").len(), 2 * runs);

    let text = workspace.text("out.spvasm");
    let line_of = |op: &str| text.lines().find(|line| line.contains(op)).unwrap();
    assert!(line_of("OpFDiv").ends_with("no failure") && line_of("OpFMul").ends_with("a different failure"), "{text}");
    assert_eq!(assemble(&text, "spv1.0")[20..], workspace.read("plain.spv")[20..]);
}

#[test]
fn other_failures_keep_their_numbers_and_only_ever_get_smaller() {
    let workspace = Workspace::new();
    workspace.script("compiler", COMPILER);
    let line = "in.spv -o out.spv -j1 --same-error --other-failures others ./compiler";
    workspace.write("others/1.txt", "mine");
    workspace.shrink(line).exits(0);
    let smallest = workspace.read("others/2.spv");
    assert!(workspace.text("others/2.txt").contains("unknown intrinsic"));
    workspace.shrink(&format!("{line} --skip-pass renumber")).exits(0);
    assert!(workspace.read("others/2.spv").len() <= smallest.len() && !workspace.path("others/3.txt").exists());
    assert_eq!(workspace.text("others/1.txt"), "mine");
}

#[test]
#[cfg_attr(windows, ignore = "needs a pseudo-terminal")]
fn a_small_result_is_shown_on_a_terminal_but_not_in_a_log() {
    let workspace = Workspace::new();
    let on_terminal = |input: &str, limit: &str| {
        let mut command = workspace.command("python3");
        command.env("TERM", "xterm").args(["-c", "import pty, sys; pty.spawn(sys.argv[1:])", PROGRAM]);
        Outcome::of(command.args([input, "-o", "out.spv", "--step-limit", limit, "./check.sh"])).stdout
    };
    assert!(on_terminal("in.spv", "100").contains("= OpFDiv"));
    let padding = "OpSourceExtension \"a\"\n".repeat(60) + "OpName";
    workspace.write("long.spv", assemble(&SHADER.replacen("OpName", &padding, 1), "spv1.0"));
    let screen = on_terminal("long.spv", "0");
    assert!(screen.contains("Wrote") && !screen.contains("OpFDiv"), "{screen}");
    workspace.shrink("in.spv -o out.spv ./check.sh").exits(0).never_says("OpFDiv");
}

#[test]
fn a_note_says_why_a_valid_shader_is_not_valid_for_vulkan() {
    let workspace = Workspace::new();
    workspace.write("gl.spv", assemble(&SHADER.replace("OriginUpperLeft", "OriginLowerLeft"), "spv1.0"));
    workspace
        .shrink("gl.spv -o out.spv --step-limit 0 ./check.sh")
        .exits(0)
        .says("not for Vulkan")
        .says("OriginLowerLeft");
    workspace.shrink("in.spv -o out.spv --step-limit 0 ./check.sh").exits(0).never_says("not for Vulkan");
    let kernel = "OpCapability Addresses OpCapability Kernel OpCapability Linkage OpMemoryModel Physical64 OpenCL";
    workspace.write("kernel.spv", assemble(kernel, "spv1.0"));
    workspace.shrink("kernel.spv -o out.spv --step-limit 0 true").exits(0).never_says("Vulkan");
}
