//! Signalling the processes that a test started, and seeing whether they live.

use std::process::{Child, Command, Stdio};

use rustix::process::{Pid, Signal, kill_process, test_kill_process};

use super::{Outcome, Workspace};

pub fn start(command: &mut Command) -> Child {
    command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

pub fn stop(child: Child, signal: Signal) -> Outcome {
    kill_process(Pid::from_child(&child), signal).unwrap();
    child.wait_with_output().unwrap().into()
}

/// Of the process ids that scripts added to `$OUTSIDE/pids`, those that still exist.
pub fn survivors(workspace: &Workspace) -> Vec<String> {
    let exists = |pid: &String| test_kill_process(Pid::from_raw(pid.parse().unwrap()).unwrap()).is_ok();
    workspace.log("pids").into_iter().filter(exists).collect()
}
