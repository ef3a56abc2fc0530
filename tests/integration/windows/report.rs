//! `repro.cmd` shows the failure with nothing but `cmd.exe`.

use std::fs;

use super::{batch_file, reduces_with, tool_path, workspace};
use crate::common::{SHADER, Workspace, assemble};

fn with_opcode(opcode: &str) -> Vec<u8> {
    assemble(&SHADER.replace("OpFDiv", opcode), "spv1.0")
}

/// The bundle's script says yes to the result, and no to a module without the bug.
#[track_caller]
fn tells_the_bug_from_health(workspace: &Workspace, rest: &str) {
    let bundle = "my bug (1)";
    let _ = fs::remove_dir_all(workspace.path(bundle));
    reduces_with(workspace, &format!("--report '{bundle}' {rest}")).never_says("does not show");
    let said = workspace.repro(bundle).exits(0).stdout;
    assert!(said.contains("The bug shows.") || said.contains("but not the site of the crash."), "{said}");
    assert!(!said.contains("fixed words"), "{said}");
    workspace.write(format!("{bundle}/reduced.spv"), with_opcode("OpFSub"));
    workspace.repro(bundle).exits(1);
}

#[test]
fn it_checks_the_status_of_a_crash_and_of_a_script() {
    let workspace = workspace();
    tells_the_bug_from_health(&workspace, "--crash tool status C0000005");
    batch_file(&workspace, "my check.cmd", "tool finds %1");
    tells_the_bug_from_health(&workspace, "'my check.cmd'");
}

#[test]
fn it_checks_the_words_of_a_message() {
    let workspace = workspace();
    tells_the_bug_from_health(&workspace, "--grep 'no divi[a-z]+ here' tool says 'no division here'");
    tells_the_bug_from_health(&workspace, r#"--same-error tool says "it's 100% & $more ‘größe’""#);
}

#[test]
fn where_powershell_is_forbidden_it_checks_the_fixed_words_and_says_so() {
    let workspace = workspace();
    reduces_with(&workspace, "--report bug --same-error tool says 'cannot divide 100% & more'");
    workspace.write(r"bug\message.ps1", "exit 1");
    assert!(workspace.repro("bug").exits(0).stdout.contains("Only the fixed words"));
    fs::remove_file(tool_path(&workspace)).unwrap();
    batch_file(&workspace, r"..\..\..\outside\bin\tool.cmd", "echo error: cannot multiply\nexit /b 1");
    workspace.repro("bug").exits(1);
}

#[test]
fn it_needs_the_good_command_to_succeed() {
    let workspace = workspace();
    batch_file(&workspace, r"old sdk\good.cmd", "exit /b 0");
    reduces_with(&workspace, r#"--report bug --good '"old sdk/good" -O {}' tool finds"#);
    workspace.repro("bug").exits(0);
    batch_file(&workspace, r"bug\files\old sdk\good.cmd", "exit /b 5");
    assert!(workspace.repro("bug").exits(1).stdout.contains("The good command fails too"));
}

#[test]
fn a_missing_good_program_is_excused_but_not_a_bundled_one_that_lacks_a_helper() {
    let workspace = workspace();
    let installed = workspace.outside("bin").join("old.cmd");
    workspace.write(&installed, "@exit /b 0");
    batch_file(&workspace, "good.cmd", "exit /b 0");
    reduces_with(&workspace, "--report installed --good 'old {}' tool finds");
    fs::remove_file(installed).unwrap();
    assert!(workspace.repro("installed").exits(0).stdout.contains("The good command was not found"));

    reduces_with(&workspace, "--report bundled --good good.cmd tool finds");
    batch_file(&workspace, r"bundled\files\good.cmd", "missing-helper\nexit /b %errorlevel%");
    assert!(workspace.repro("bundled").exits(1).stdout.contains("The good command fails too"));
}

#[test]
fn the_users_words_stay_text() {
    let workspace = workspace();
    let words = ["%PATH%", "50%", "a^b", "a&echo>pwned", "!PATH!", "say \"x\" | y", "(", "x\\", "", "a=b"];
    let line = shlex::try_join(words).unwrap();
    workspace.shrink(&format!("in.spv -o out.spv --step-limit 0 --report bug -- tool words {line}")).exits(0);
    fs::remove_file(workspace.outside("words")).unwrap();
    workspace.repro("bug").exits(0);
    assert_eq!(workspace.log("words")[..words.len()], words);
}

#[test]
fn it_checks_a_wrong_result_on_the_users_data_and_an_invalid_output() {
    let workspace = workspace();
    workspace.write("wrong.spv", assemble(&SHADER.replace("OpFMul", "OpFSub"), "spv1.0"));
    workspace.write("invalid.spv", with_opcode("OpSDiv"));
    workspace.write("data.bin", [0; 16]);
    batch_file(&workspace, "optimize.cmd", "copy %1 %3 >nul");
    for (check, written) in
        [("--wrong-result --allow-unused-data --buffer 3.1=data.bin", "wrong"), ("--bad-output", "invalid")]
    {
        let line = format!(
            "in.spv -o out.spv --step-limit 0 --timeout 120 --report {written} {check} -- optimize.cmd {written}.spv {{}} {{out}}"
        );
        workspace.shrink(&line).exits(0).never_says("does not show");
        workspace.repro(written).exits(0);
        workspace.write(format!("{written}/files/{written}.spv"), workspace.read("in.spv"));
        workspace.repro(written).exits(1);
    }
}
