//! No process outlives its run, and no more run at once than there are jobs.

use std::fs::File;

use super::{reduces_with, workspace};
use crate::common::processes::{Signal, start, stop};
use crate::common::{SHADER, Workspace, assemble, names_in, wait_until};

/// Each daemon holds this file open, and lets nobody write to it.
fn is_any_daemon_left(workspace: &Workspace) -> bool {
    assert!(!workspace.log("daemons").is_empty(), "the tool has started no daemon");
    File::options().write(true).open(workspace.outside("lock")).is_err()
}

#[test]
fn a_daemon_dies_when_its_run_ends() {
    let workspace = workspace();
    reduces_with(&workspace, "tool daemon");
    assert!(!is_any_daemon_left(&workspace));
    assert_eq!(names_in(&workspace.temporary_folder()), [""; 0]);
}

#[test]
fn a_run_that_times_out_dies_with_its_descendants() {
    let workspace = workspace();
    workspace.write("calm.spv", assemble(&SHADER.replace("OpFDiv", "OpFSub"), "spv1.0"));
    workspace.shrink("calm.spv -o out.spv --hang 6 --step-limit 0 tool hang").exits(0);
    assert!(!is_any_daemon_left(&workspace));
}

#[test]
fn ctrl_c_ends_the_reduction_and_its_run() {
    let workspace = workspace();
    let child = start(&mut workspace.shrink_command("in.spv -o out.spv -j1 --timeout 300 tool hang"));
    wait_until("a run is stuck", || !workspace.log("daemons").is_empty());
    stop(child, Signal::Interrupt).exits(130);
    assert!(!is_any_daemon_left(&workspace));
    assert!(workspace.disassembly("out.spv").contains("OpFDiv"));
    assert_eq!(names_in(&workspace.temporary_folder()), [""; 0]);
}

#[test]
fn descendants_and_sandboxes_go_even_when_we_are_killed() {
    let workspace = workspace();
    let mut child = workspace.shrink_command("in.spv -o out.spv -j1 -q --timeout 300 tool hang").spawn().unwrap();
    wait_until("a run is stuck", || !workspace.log("daemons").is_empty());
    assert!(is_any_daemon_left(&workspace));
    child.kill().unwrap();
    child.wait().unwrap();
    wait_until("no descendant is left", || !is_any_daemon_left(&workspace));
    wait_until("no sandbox is left", || names_in(&workspace.temporary_folder()).is_empty());
}

#[test]
fn runs_overlap_at_four_jobs_and_never_exceed_them() {
    let workspace = workspace();
    workspace.shrink("in.spv -o out.spv -j4 --step-limit 12 --timeout 120 tool slot").exits(0);
    let slots = names_in(&workspace.outside("")).into_iter().filter(|name| name.starts_with("slot-")).count();
    assert!((2..=4).contains(&slots), "{slots} runs at once");
}
