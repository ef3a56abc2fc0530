//! The scripts under `examples/scripts` reduce the kinds of bug that they were written for.

use std::fs;

use crate::common::{Outcome, Workspace, project_file};

#[track_caller]
fn assert_reduces(script: &str, input: &str) {
    let workspace = Workspace::new();
    workspace.plant_optimizer_bugs();
    let script = workspace.executable(script, fs::read(project_file("examples/scripts").join(script)).unwrap());
    workspace.write("healthy.spv", include_bytes!("../../released/state-1/out.spv"));
    Outcome::of(workspace.command(&script).arg("healthy.spv")).exits(1);
    Outcome::of(workspace.shrink_command("-o out.spv").arg(project_file(input)).arg(&script)).exits(0);
    assert!(workspace.read("out.spv").len() < 500);
    Outcome::of(workspace.command(&script).arg("out.spv")).exits(0);
}

#[test]
fn a_crash() {
    assert_reduces("crash.sh", "examples/loop-peeling/shader.spv");
}

#[test]
fn a_message() {
    assert_reduces("message.sh", "bench/cases/gather-nonconst-offset/input.spv");
}

#[test]
fn invalid_output() {
    assert_reduces("invalid-output.sh", "bench/cases/partial-unroll-shared-merge/input.spv");
}
