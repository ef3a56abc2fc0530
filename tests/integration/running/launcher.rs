//! `--launcher`, with stand-ins that misbehave as `srun` can. `scripts/test-slurm` tries the real one.

use crate::common::processes::{Signal, start, stop, survivors};
use crate::common::{HAS_FDIV, Workspace, names_in, wait_until};

/// Reduces here and through a launcher that does `body`, in which `$launch` counts from 1.
fn gives_the_local_result(workspace: &Workspace, body: &str, command: &str) {
    let count =
        r#"[ "$1" = "-n 1" ] || exit 1; shift; echo >>"$OUTSIDE/launches"; launch=$(wc -l <"$OUTSIDE/launches")"#;
    workspace.script("launch", &format!("{count}\n{body}"));
    let local = workspace.shrink(&format!("in.spv -o local.spv --step-limit 8 {command}")).exits(0);
    let launched =
        workspace.shrink(&format!("in.spv -o out.spv --step-limit 8 --launcher './launch \"-n 1\"' {command}"));
    assert_eq!(launched.exits(0).stderr.matches("warning").count(), local.stderr.matches("warning").count());
    workspace.assert_reduced();
    assert_eq!(workspace.read("out.spv"), workspace.read("local.spv"));
    assert!(workspace.log("launches").len() > 8);
    assert_eq!(names_in(&workspace.temporary_folder()), [""; 0]);
}

#[test]
fn the_launchers_own_status_and_folder_count_for_nothing() {
    gives_the_local_result(&Workspace::new(), r#"cd /; "$@"; exit 1"#, "-j3 ./check.sh");
}

#[test]
fn built_in_checks_see_the_tool_and_not_the_launcher() {
    let workspace = Workspace::new();
    workspace.script("tool", &format!("{HAS_FDIV} && echo folding && kill -SEGV $$"));
    let noisy = r#"echo "launcher: folding assertion failed" >&2; "$@"; exit 139"#;
    gives_the_local_result(&workspace, noisy, "-j2 --crash --grep folding ./tool");
}

#[test]
fn a_refused_or_vanished_step_is_repeated() {
    let body = r#"case $((launch % 4)) in 1) exit 1 ;; 3) kill -KILL $$ ;; esac; exec "$@""#;
    gives_the_local_result(&Workspace::new(), body, "-j1 ./check.sh");
}

#[test]
fn a_step_cancelled_in_mid_run_is_no_verdict() {
    let workspace = Workspace::new();
    // As a scheduler does, this ends the script and its runner alike.
    workspace.script("check.sh", &format!("[ \"$DOOMED\" = 1 ] && kill -TERM $PPID $$\n{HAS_FDIV}"));
    gives_the_local_result(&workspace, r#"DOOMED=$((launch % 2)) exec "$@""#, "-j1 ./check.sh");
}

#[test]
fn time_in_the_queue_does_not_count_but_time_on_the_node_does() {
    let workspace = Workspace::new();
    workspace.script("queue", r#"sleep 1.2; exec "$@""#);
    workspace.shrink("in.spv -o out.spv --step-limit 0 --timeout 1 --launcher ./queue true").exits(0);
    workspace.shrink("in.spv -o out.spv --timeout 0.1 --launcher env 'sleep 300; :'").exits(1).says("time was up");
}

#[test]
fn a_launcher_that_never_brings_a_status_is_reported() {
    let workspace = Workspace::new();
    for (body, told) in [
        ("echo no such partition >&2; exit 1", "no such partition"),
        ("exit 0", "left no status"),
        (r#"exec "$1" "$2" "$3" "/not/shared/$4""#, "shared storage"),
    ] {
        workspace.script("launch", body);
        let outcome = workspace.shrink("in.spv -o out.spv --launcher ./launch ./check.sh");
        outcome.exits(1).says(told).says("--work-dir").never_says("not interesting");
    }
    workspace
        .shrink("in.spv -o out.spv --launcher no-such-launcher ./check.sh")
        .exits(1)
        .says("cannot start the launcher");
    workspace.write("no-bit.sh", "exit 0\n");
    workspace.shrink("in.spv -o out.spv --launcher env ./no-bit.sh").exits(1).says("chmod +x");
    assert!(!workspace.path("out.spv").exists());
}

#[test]
fn the_launcher_is_asked_to_end_before_it_is_killed_even_if_we_are() {
    for signal in [Signal::Interrupt, Signal::Kill] {
        let workspace = Workspace::new();
        workspace.script("launch", r#"trap 'sleep 0.1; echo >>"$OUTSIDE/asked"; exit' TERM; "$@" & wait"#);
        workspace.script("stuck.sh", r#"echo $$ >>"$OUTSIDE/pids"; exec sleep 300"#);
        let child = start(&mut workspace.shrink_command("in.spv -o out.spv --launcher ./launch ./stuck.sh"));
        wait_until("the run is stuck", || !workspace.log("pids").is_empty());
        // This also waits for the runner, which holds our standard error open.
        stop(child, signal);
        assert_eq!(workspace.log("asked").len(), 1);
        assert_eq!(survivors(&workspace), [""; 0]);
    }
}

#[test]
fn a_launcher_that_loses_the_signal_sees_its_step_end_and_is_not_killed() {
    let workspace = Workspace::new();
    workspace.script("launch", r#"trap '' TERM; setsid "$@"; echo >>"$OUTSIDE/step-released""#);
    workspace.script("stuck.sh", r#"echo $$ >>"$OUTSIDE/pids"; exec sleep 300"#);
    let child = start(&mut workspace.shrink_command("in.spv -o out.spv --launcher ./launch ./stuck.sh"));
    wait_until("the run is stuck", || !workspace.log("pids").is_empty());
    stop(child, Signal::Interrupt).exits(130);
    assert_eq!(workspace.log("step-released").len(), 1);
    assert_eq!(survivors(&workspace), [""; 0]);
}
