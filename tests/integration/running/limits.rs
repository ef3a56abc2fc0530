//! `--time-limit` and Ctrl-C end every step, also one that waits for a tool beside the command.
//!
//! A tool that stalls here does so for far longer than a test may take, so no test needs a clock.

use std::io::{BufRead, BufReader};
use std::process::Command;

use crate::common::processes::{Signal, start, stop, survivors};
use crate::common::{Outcome, Workspace, wait_until};

const STALL: &str = r#"echo $$ >>"$OUTSIDE/pids"; exec sleep 3000"#;

/// The program, with a `tool` that stalls.
fn with_stalling(workspace: &Workspace, tool: &str, line: &str) -> Command {
    workspace.stand_in(tool, STALL);
    workspace.shrink_command(line)
}

#[test]
fn the_time_limit_ends_a_validator_that_does_not_answer() {
    let workspace = Workspace::new();
    let mut command = with_stalling(&workspace, "spirv-val", "in.spv -o out.spv --time-limit 0.2 ./check.sh");
    Outcome::of(&mut command).exits(0).says("the time ran out before the validator").says("unvalidated");
    assert_eq!(workspace.read("out.spv"), workspace.read("in.spv"));
    assert_eq!(survivors(&workspace), [""; 0]);
}

#[test]
fn the_time_limit_ends_a_disassembler_and_the_module_is_kept_as_a_binary() {
    let workspace = Workspace::new();
    let mut command = with_stalling(&workspace, "spirv-dis", "in.spv -o out.spvasm --time-limit 0.2 true");
    Outcome::of(&mut command).exits(1).says("out.spvasm.spv as a binary");
    assert!(workspace.is_valid("out.spvasm.spv", &[]));
    assert_eq!(survivors(&workspace), [""; 0]);
}

#[test]
fn a_last_run_that_the_limit_cuts_short_gives_a_warning_and_the_result() {
    let workspace = Workspace::new();
    workspace.script("once.sh", &format!(r#"mkdir "$OUTSIDE/ran" || {{ {STALL}; }}"#));
    let outcome = workspace.shrink("in.spv -o out.spv --time-limit 0.2 --timeout 3000 ./once.sh");
    outcome.exits(0).says("cut the last run short");
    assert_eq!(workspace.read("out.spv"), workspace.read("in.spv"));
    assert_eq!(survivors(&workspace), [""; 0]);
}

#[test]
fn a_slow_validator_is_named_at_the_start_and_ctrl_c_ends_it() {
    let workspace = Workspace::new();
    let mut child = start(&mut with_stalling(&workspace, "spirv-val", "in.spv -o out.spv ./check.sh"));
    let mut first_line = String::new();
    BufReader::new(child.stderr.as_mut().unwrap()).read_line(&mut first_line).unwrap();
    assert!(first_line.starts_with('['), "{first_line}");
    wait_until("the validator stalls", || !workspace.log("pids").is_empty());
    stop(child, Signal::Interrupt).exits(130);
    assert_eq!(survivors(&workspace), [""; 0]);
}

#[test]
fn ctrl_c_ends_a_disassembler_and_keeps_the_module() {
    let workspace = Workspace::new();
    let child = start(&mut with_stalling(&workspace, "spirv-dis", "in.spv -o out.spvasm true"));
    wait_until("the disassembler stalls", || !workspace.log("pids").is_empty());
    stop(child, Signal::Interrupt).exits(130);
    assert!(workspace.is_valid("out.spvasm.spv", &[]));
    assert_eq!(survivors(&workspace), [""; 0]);
}
