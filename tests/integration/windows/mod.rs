//! What is particular to Windows. `scripts/test-windows` runs this under Wine.

mod commands;
mod crashes;
mod processes;
mod real_tools;
mod report;
mod sandbox;

use std::fs;
use std::path::PathBuf;
use std::process::Child;
use std::sync::LazyLock;

use crate::common::{Outcome, Workspace, project_file, succeed, tool};

/// Starts a process in a console of its own, which is not shown.
pub const CREATE_NO_WINDOW: u32 = 0x0800_0000;

pub fn press_ctrl_c(in_console_of: &Child) {
    let workspace = workspace();
    succeed(workspace.command(tool_path(&workspace)).args(["interrupt", &in_console_of.id().to_string()]));
}

/// A workspace with `tool.exe`, which is built from `tool.c`, on its PATH.
fn workspace() -> Workspace {
    static TOOL: LazyLock<Vec<u8>> = LazyLock::new(|| {
        let folder = tempfile::tempdir().unwrap();
        let (source, program) = (project_file("tests/integration/windows/tool.c"), folder.path().join("tool.exe"));
        succeed(tool("x86_64-w64-mingw32-gcc").args(["-w", "-s", "-municode", "-o"]).args([&program, &source]));
        fs::read(program).unwrap()
    });
    let workspace = Workspace::new();
    workspace.write(tool_path(&workspace), &*TOOL);
    workspace
}

fn tool_path(workspace: &Workspace) -> PathBuf {
    workspace.outside("bin").join("tool.exe")
}

fn batch_file(workspace: &Workspace, name: &str, body: &str) {
    workspace.write(name, format!("@echo off\n{body}\n").replace('\n', "\r\n"));
}

/// A few verdicts show that a command is started and judged rightly.
#[track_caller]
fn reduces_with(workspace: &Workspace, rest: &str) -> Outcome {
    let _ = fs::remove_file(workspace.path("out.spv"));
    let outcome = workspace.shrink(&format!("in.spv -o out.spv -j1 --step-limit 4 --timeout 120 {rest}")).exits(0);
    workspace.assert_reduced();
    outcome
}
