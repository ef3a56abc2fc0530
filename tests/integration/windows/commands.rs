//! Every kind of command, the paths that it gets, and the advice when it does not work.

use super::{batch_file, reduces_with, tool_path, workspace};
use crate::common::{Outcome, PROGRAM, tool};

#[test]
fn a_batch_file_gets_a_path_that_copy_can_use() {
    let workspace = workspace();
    batch_file(&workspace, r"my scripts\check.cmd", "copy /y %1 mine.spv >nul\ntool finds mine.spv");
    batch_file(&workspace, r"..\..\..\outside\bin\far.bat", "tool finds %1");
    for command in ["'my scripts/check.cmd'", r"'.\my scripts\check'", "far"] {
        reduces_with(&workspace, command);
    }
}

#[test]
fn a_batch_file_early_on_path_comes_before_a_program_later_on_it() {
    let workspace = workspace();
    batch_file(&workspace, r"..\..\..\outside\bin\spirv-cross.cmd", "tool finds %1");
    reduces_with(&workspace, "spirv-cross").never_says("warning");
}

#[test]
fn a_python_script_runs_whatever_its_first_line_and_line_ends() {
    let workspace = workspace();
    let script =
        "#!/usr/bin/env python3\r\nimport sys\r\nsys.exit(b'\\x88\\0\\5\\0' not in open(sys.argv[1], 'rb').read())\r\n";
    workspace.write("check.py", script);
    reduces_with(&workspace, "check.py");
}

#[test]
fn a_powershell_script_is_given_to_powershell() {
    let workspace = workspace();
    // Wine has no PowerShell. The tool stands in for it, and takes `-NoProfile` for a mode that only looks for the bug.
    workspace.write(workspace.outside("bin").join("pwsh.exe"), workspace.read(tool_path(&workspace)));
    workspace.write("check.ps1", "");
    reduces_with(&workspace, "check.ps1");
}

#[test]
fn one_word_that_names_nothing_is_a_line_for_cmd() {
    let workspace = workspace();
    reduces_with(&workspace, r#"--work-dir "../a & b (1)" 'copy {} "my copy.spv" >nul && tool finds "my copy.spv"'"#);
}

#[test]
fn the_words_arrive_unchanged_and_a_plain_path_comes_last() {
    let workspace = workspace();
    workspace.shrink(r#"in.spv -o out.spv --step-limit 0 -- tool words 'a b' '%PATH%' '^&' '"' 'x\'"#).exits(0);
    let words = workspace.log("words");
    assert_eq!(words[..5], ["a b", "%PATH%", "^&", "\"", "x\\"]);
    assert!(words[5][1..].starts_with(r":\") && !words[5].contains('/'), "{words:?}");
}

#[test]
fn a_command_that_cannot_start_gets_advice_for_windows() {
    let workspace = workspace();
    workspace.write("check.rb", "#!/usr/bin/env no-such-ruby\r\n");
    workspace.write("notes.txt", "text");
    batch_file(&workspace, "dull.cmd", "exit /b 7");
    for (command, cause) in [
        ("check.rb", "needs no-such-ruby, which is not on PATH"),
        ("notes.txt", "no program for Windows"),
        ("missing.cmd", "not found"),
        ("--crash tool status C0000135", "lacks a DLL"),
        ("dull.cmd", "status 7"),
    ] {
        workspace.shrink(&format!("in.spv -o out.spv {command}")).exits(1).says(cause).never_says("dos2unix");
    }
}

#[test]
fn the_line_to_repeat_is_for_the_shell_that_started_us() {
    let workspace = workspace();
    batch_file(&workspace, "my check.cmd", "echo [%~1]\nexit /b 7");
    let outcome = workspace.shrink("in.spv -o out.spv 'my check.cmd' 'a $b'").exits(1);
    let line = outcome.stderr.lines().find(|line| line.contains("my check.cmd")).unwrap().trim();
    assert_eq!(workspace.type_line(line).exits(7).stdout.trim(), "[a $b]");

    // The tool passes for PowerShell by its name.
    let parent = workspace.write(workspace.outside("pwsh.exe"), workspace.read(tool_path(&workspace)));
    let line = format!(r#""{PROGRAM}" in.spv -o out.spv "my check.cmd" "a $b""#);
    Outcome::of(workspace.command(parent).args(["start", &line])).exits(1).says(r"& '.\my check.cmd' 'a $b'");
}

#[test]
fn spirv_tools_are_found_in_the_vulkan_sdk() {
    let workspace = workspace();
    let validator = workspace.read(tool("spirv-val").get_program());
    workspace.write(workspace.outside("sdk").join("Bin").join("spirv-val.exe"), validator);
    let mut command = workspace.shrink_command("in.spv -o out.spv --step-limit 1 tool finds");
    command.env("PATH", workspace.outside("bin")).env("VULKAN_SDK", workspace.outside("sdk"));
    Outcome::of(&mut command).exits(0).says("valid for vulkan");
}

#[test]
fn a_work_dir_with_letters_of_any_language_serves_the_validator_and_the_tool() {
    let workspace = workspace();
    batch_file(&workspace, "check.cmd", "spirv-dis %1 >text.txt && find \"OpFDiv\" text.txt");
    reduces_with(&workspace, "--work-dir '../Jürgen 着色器' check.cmd").says("valid for vulkan").never_says("warning");
}
