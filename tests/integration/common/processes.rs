//! Stopping the processes that a test started, and seeing whether they live.

use std::process::{Child, Command, Stdio};

use super::{Outcome, Workspace, succeed};

#[derive(Clone, Copy, Debug)]
pub enum Signal {
    /// Ctrl-C.
    Interrupt,
    #[cfg(unix)]
    Terminate,
    Kill,
}

pub fn start(command: &mut Command) -> Child {
    // Ctrl-C goes to all processes of a console, so this one gets its own.
    #[cfg(windows)]
    std::os::windows::process::CommandExt::creation_flags(command, crate::windows::CREATE_NO_WINDOW);
    command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

pub fn stop(mut child: Child, signal: Signal) -> Outcome {
    #[cfg(unix)]
    let send = |signal| rustix::process::kill_process(rustix::process::Pid::from_child(&child), signal).unwrap();
    match signal {
        #[cfg(windows)]
        Signal::Interrupt => crate::windows::press_ctrl_c(&child),
        #[cfg(unix)]
        Signal::Interrupt => send(rustix::process::Signal::INT),
        #[cfg(unix)]
        Signal::Terminate => send(rustix::process::Signal::TERM),
        Signal::Kill => child.kill().unwrap(),
    }
    child.wait_with_output().unwrap().into()
}

/// Of the process ids that scripts added to `$OUTSIDE/pids`, those that still exist.
pub fn survivors(workspace: &Workspace) -> Vec<String> {
    // Under Wine a script dies a moment after the process that stands for it.
    if cfg!(windows) {
        super::wait_until("no script is left", || living(workspace).is_empty());
    }
    living(workspace)
}

fn living(workspace: &Workspace) -> Vec<String> {
    // On Windows these are the shell's own numbers, so only it can look them up.
    let script = r#"for pid; do ! kill -0 "$pid" || echo "$pid"; done"#;
    let printed = succeed(workspace.command("sh").args(["-c", script, "sh"]).args(workspace.log("pids")));
    String::from_utf8(printed).unwrap().lines().map(str::to_owned).collect()
}
