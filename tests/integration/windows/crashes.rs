//! Exceptions and their sites. The tool crashes on every module, but at the input's site only on one with an `OpFDiv`.

use super::{batch_file, reduces_with, workspace};

#[test]
fn each_kind_of_exception_has_its_site_and_the_names_that_the_file_exports() {
    let workspace = workspace();
    for (mode, death) in [
        ("fault", "an access violation (0xC0000005)"),
        ("null", "an access violation (0xC0000005)"),
        ("thread", "an access violation (0xC0000005)"),
        ("trap", "a breakpoint (0x80000003)"),
        ("raise", "the exception 0xE0000001"),
    ] {
        let site = format!("dies of {death} in divide, called from lower, called from tool.exe+0x");
        reduces_with(&workspace, &format!("--crash tool {mode}")).says(&site).never_says("warning");
    }
}

#[test]
fn an_abort_that_raises_no_exception_has_a_site_too() {
    reduces_with(&workspace(), "--crash tool abort").says("aborts (exit status 3) in divide");
}

#[test]
fn the_site_is_found_behind_a_batch_file_and_a_line() {
    let workspace = workspace();
    batch_file(&workspace, "wrapper.cmd", "tool fault %1");
    for command in ["wrapper.cmd", "'tool fault {}'"] {
        reduces_with(&workspace, &format!("--crash {command}")).says("in divide");
    }
}

#[test]
fn a_fault_that_the_tool_survives_only_to_abort_is_the_site() {
    reduces_with(&workspace(), "--crash tool guard").says("after a fault in divide");
}

#[test]
fn a_tool_that_notices_the_debugger_still_shows_its_crash() {
    let workspace = workspace();
    reduces_with(&workspace, "--crash tool shy").says("an access violation").says("site of the crash is unknown");
    reduces_with(&workspace, "--crash tool breaks").says("(0xC0000409) in divide");
}

#[test]
fn heap_corruption_is_a_crash_and_an_hresult_is_none() {
    let workspace = workspace();
    reduces_with(&workspace, "--crash tool status C0000374").says("heap corruption").never_says("warning");
    for status in ["80004005", "FFFFFFFF"] {
        workspace.shrink(&format!("in.spv -o out.spv --crash tool status {status}")).exits(1).says("no crash");
    }
}

#[test]
fn the_dialog_of_a_failed_assertion_is_answered() {
    workspace().shrink("in.spv -o out.spv --step-limit 0 --timeout 120 --crash tool asks").exits(0).says("aborts");
}
