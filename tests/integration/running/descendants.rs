//! Signals and process groups: no process outlives its run.

use crate::common::processes::{Signal, start, stop, survivors};
use crate::common::{HAS_FDIV, Outcome, PROGRAM, Workspace, names_in, wait_until};

/// Leaves four processes that are hard to kill, and goes on once each has told its id.
const BROOD: &str = r#"
    child='echo $$ >>"$OUTSIDE/pids"; echo >>"$TMPDIR/born"; exec sleep 300'
    : >"$TMPDIR/born"
    timeout 300 sh -c "$child" &
    setsid sh -c "$child" &
    (setsid sh -c "$child" &)
    sh -c "trap '' TERM INT HUP; $child" &
    until [ "$(wc -l <"$TMPDIR/born")" -eq 4 ]; do sleep 0.01; done"#;

/// A reduction that has shrunk the module and is now stuck in a run with a brood.
fn stuck_reduction(workspace: &Workspace) -> std::process::Child {
    let shrunk = format!(r#"! cmp -s in.spv "{0}" && [ -e "{0}" ]"#, workspace.path("out.spv").display());
    workspace.script("stuck.sh", &format!("if {shrunk}; then {BROOD}; sleep 300; fi\n{HAS_FDIV}"));
    let child = start(&mut workspace.shrink_command("in.spv -o out.spv -j2 --timeout 300 --stats s.json ./stuck.sh"));
    wait_until("a run is stuck", || workspace.log("pids").len() >= 4);
    child
}

#[test]
fn descendants_die_when_their_run_ends() {
    let workspace = Workspace::new();
    let earlier = r#"for pid in $(cat "$OUTSIDE/pids"); do kill -0 "$pid" && echo "$pid" >>"$OUTSIDE/faults"; done"#;
    workspace.script("brood.sh", &format!("{earlier}\n{BROOD}\n{HAS_FDIV}"));
    workspace.shrink("in.spv -o out.spv -j1 --step-limit 3 ./brood.sh").exits(0);
    assert!(workspace.log("pids").len() >= 12);
    assert_eq!(workspace.log("faults"), [""; 0]);
    assert_eq!(survivors(&workspace), [""; 0]);
}

#[test]
fn a_run_that_times_out_is_not_interesting_and_its_descendants_die() {
    let workspace = Workspace::new();
    workspace.script("hang.sh", &format!("spirv-dis \"$1\" | grep -q OpName && exit\n{BROOD}\nsleep 300"));
    workspace.shrink("in.spv -o out.spv -j4 --step-limit 2 --timeout 2 ./hang.sh").exits(0);
    assert!(workspace.disassembly("out.spv").contains("OpName"));
    assert!(!workspace.log("pids").is_empty());
    assert_eq!(survivors(&workspace), [""; 0]);
}

#[test]
fn a_signal_leaves_the_best_so_far_and_no_child() {
    for (signal, code) in [(Signal::Interrupt, 130), (Signal::Terminate, 143)] {
        let workspace = Workspace::new();
        stop(stuck_reduction(&workspace), signal).exits(code).says("Stopped by SIG");
        workspace.assert_reduced();
        assert_eq!(workspace.json("s.json")["output_bytes"], workspace.read("out.spv").len());
        assert_eq!(survivors(&workspace), [""; 0]);
        assert_eq!(names_in(&workspace.temporary_folder()), [""; 0]);
    }
}

#[test]
fn descendants_and_sandboxes_go_even_when_we_are_killed() {
    let workspace = Workspace::new();
    stop(stuck_reduction(&workspace), Signal::Kill);
    wait_until("no descendant is left", || survivors(&workspace).is_empty());
    let has_sandbox =
        || std::fs::read_dir(workspace.temporary_folder()).unwrap().any(|entry| entry.unwrap().path().is_dir());
    wait_until("no sandbox is left", || !has_sandbox());
    workspace.assert_reduced();
}

#[test]
fn the_descendants_and_files_of_a_validator_go_like_those_of_a_run() {
    for signal in [Signal::Interrupt, Signal::Kill] {
        let workspace = Workspace::new();
        let stalls = format!("TMPDIR=$OUTSIDE\n{BROOD}; sleep 300");
        workspace.script("validator", &format!("[ ! -e \"$OUTSIDE/ran\" ] || {{ {stalls}; }}\nexec spirv-val \"$@\""));
        workspace.script("check.sh", &format!("touch \"$OUTSIDE/ran\"; {HAS_FDIV}"));
        let child = start(&mut workspace.shrink_command("in.spv -o out.spv -j1 --validator ./validator ./check.sh"));
        wait_until("the validator is stuck", || workspace.log("pids").len() >= 4);
        stop(child, signal);
        wait_until("no descendant is left", || survivors(&workspace).is_empty());
        wait_until("no file is left", || names_in(&workspace.temporary_folder()).is_empty());
    }
}

#[test]
fn a_reduction_outlives_its_executable_or_names_it() {
    let workspace = Workspace::new();
    let program = workspace.outside("reducer");
    workspace.script("check.sh", &format!("rm -f \"$OUTSIDE/reducer\"; sleep 0.05; {HAS_FDIV}"));
    let reduce = |options: &str| {
        // Written by a process of its own, the copy is not left open in a child that another test is starting.
        crate::common::succeed(workspace.command("cp").arg(PROGRAM).arg(&program));
        let line = format!("in.spv -o out.spv -j3 --step-limit 6 {options} ./check.sh");
        Outcome::of(workspace.command(&program).args(line.split_whitespace()))
    };
    reduce("").exits(0);
    workspace.assert_reduced();
    reduce("--launcher env").exits(1).says("reducer was removed");
}

#[test]
fn a_signal_during_the_first_run_writes_nothing() {
    let workspace = Workspace::new();
    workspace.script("stuck.sh", &format!("{BROOD}\nsleep 300"));
    let child = start(&mut workspace.shrink_command("in.spv -o out.spv ./stuck.sh"));
    wait_until("the run is stuck", || workspace.log("pids").len() == 4);
    stop(child, Signal::Interrupt).exits(130);
    assert!(!workspace.path("out.spv").exists());
    assert_eq!(survivors(&workspace), [""; 0]);
}

#[test]
fn a_parent_that_ignores_and_blocks_sigchld_does_no_harm() {
    let workspace = Workspace::new();
    let parent = "import os, signal, sys
signal.signal(signal.SIGCHLD, signal.SIG_IGN)
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGCHLD])
os.execv(sys.argv[1], sys.argv[1:])";
    let mut command = workspace.command("python3");
    command.args(["-c", parent, PROGRAM, "in.spv", "-o", "out.spv", "--step-limit=6", "./check.sh"]);
    Outcome::of(&mut command).exits(0).never_says("warning");
    workspace.assert_reduced();
}

#[test]
fn a_script_that_signals_its_own_group_hits_only_itself() {
    let workspace = Workspace::new();
    workspace.script("group.sh", &format!("{HAS_FDIV} || kill -KILL 0"));
    workspace.shrink("in.spv -o out.spv --step-limit 8 ./group.sh").exits(0);
    workspace.assert_reduced();
}

#[test]
fn a_run_whose_runner_is_stopped_from_outside_is_repeated_and_in_the_end_an_error() {
    let workspace = Workspace::new();
    workspace.shrink("in.spv -o expected.spv --step-limit 4 ./check.sh").exits(0);
    for signal in ["TERM", "KILL"] {
        let once_each = format!(r#"mkdir "$OUTSIDE/{signal}$(cksum <"$1" | tr ' ' -)" && kill -{signal} $PPID"#);
        workspace.script("stop.sh", &format!("{once_each}\n{HAS_FDIV}"));
        workspace.shrink("in.spv -o out.spv --step-limit 4 ./stop.sh").exits(0);
        assert_eq!(workspace.read("out.spv"), workspace.read("expected.spv"));
    }
    workspace.shrink("in.spv -o out.spv 'kill $PPID; sleep 300; :'").exits(1).says("signal its parent");
}
