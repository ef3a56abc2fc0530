//! `--good` and `--slow`: the result fails or is slow under one command, and not under the other.

use crate::common::{HAS_FDIV, Outcome, PLAIN_LAUNCHER, SHADER, Workspace, assemble};

/// `./new` fails on a division. `./old` does so too, unless the module also has a sum.
fn two_releases() -> Workspace {
    let workspace = Workspace::new();
    let fails = r#"echo "error: cannot divide"; exit 1"#;
    workspace.script("new", &format!("{HAS_FDIV} || exit 0; {fails}"));
    workspace.script("old", &format!(r#"spirv-dis "$1" | grep -q OpFAdd && exit 0; {fails}"#));
    workspace
}

#[track_caller]
fn assert_tells_the_releases_apart(workspace: &Workspace, result: &str) {
    let listing = workspace.disassembly(result);
    assert!(listing.contains("OpFDiv") && listing.contains("OpFAdd") && !listing.contains("OpFMul"), "{listing}");
}

#[test]
fn the_result_keeps_what_the_good_command_needs_with_a_check_a_script_and_a_launcher() {
    let workspace = two_releases();
    for rest in ["--same-error ./new", "./check.sh", &format!("--launcher {PLAIN_LAUNCHER} --grep divide ./new")] {
        workspace.shrink(&format!("in.spv -o out.spv --good './old {{}}' {rest}")).exits(0);
        assert_tells_the_releases_apart(&workspace, "out.spv");
    }
}

#[test]
fn the_good_command_runs_only_after_the_command_has_failed() {
    let workspace = two_releases();
    workspace.script("old", &format!(r#"{HAS_FDIV} || echo >>"$OUTSIDE/needless"; exit 0"#));
    workspace.shrink("in.spv -o out.spv --good ./old --same-error ./new").exits(0);
    workspace.assert_reduced();
    assert!(workspace.log("needless").is_empty());
}

#[test]
fn a_good_command_that_succeeds_but_shows_the_failure_is_not_good() {
    let workspace = two_releases();
    let line = "in.spv -o out.spv --good 'echo cannot divide either {}' --grep divide ./new";
    workspace.shrink(line).exits(1).says("the good one prints a match").says("cannot divide either");
    assert!(!workspace.path("out.spv").exists());
}

#[test]
fn a_bundle_notices_a_good_command_that_succeeds_but_shows_the_failure() {
    for (check, fails) in [
        ("--grep 'cannot|will not'", "echo cannot divide"),
        ("--bad-output", r#"cp invalid.spv "$2""#),
        ("--wrong-result", r#"cp wrong.spv "$2""#),
    ] {
        let workspace = Workspace::new();
        workspace.write("invalid.spv", assemble(&SHADER.replace("OpFDiv", "OpSDiv"), "spv1.0"));
        workspace.write("wrong.spv", assemble(&SHADER.replace("OpFMul", "OpFSub"), "spv1.0"));
        workspace.script("new", fails);
        workspace.script("old", r#"cp "$1" "$2""#);
        let commands = "--good './old {} {out}' -- ./new {} {out}";
        let line = format!("in.spv -o out.spv --step-limit 0 --timeout 120 --report bug {check} {commands}");
        workspace.shrink(&line).exits(0).never_says("does not show");
        workspace.script("bug/files/old", fails);
        assert!(workspace.repro("bug").exits(1).stdout.contains("The good command fails too"), "{check}");
    }
}

#[test]
fn a_bundle_notices_a_good_command_that_shows_only_one_of_the_symptoms() {
    let (prints, writes) = ("echo cannot divide", r#"cp invalid.spv "$2""#);
    for (check, rest, parts) in
        [("--same-error", "exit 3", &[prints][..]), ("--bad-output", writes, &[prints, writes][..])]
    {
        let workspace = Workspace::new();
        workspace.write("invalid.spv", assemble(&SHADER.replace("OpFDiv", "OpSDiv"), "spv1.0"));
        workspace.script("new", &format!("{prints}; {rest}"));
        workspace.script("old", r#"cp "$1" "$2""#);
        let commands = "--grep divide --good './old {} {out}' -- ./new {} {out}";
        let line = format!("in.spv -o out.spv --step-limit 0 --timeout 120 --report bug {check} {commands}");
        workspace.shrink(&line).exits(0).never_says("does not show");
        for part in parts {
            workspace.script("bug/files/old", &format!(r#"cp "$1" "$2"; {part}"#));
            assert!(workspace.repro("bug").exits(1).stdout.contains("The good command fails too"), "{check}: {part}");
        }
    }
}

#[test]
fn a_triage_takes_only_the_modules_on_which_the_good_command_succeeds() {
    let workspace = two_releases();
    workspace.shrink("in.spv -o both-fail.spv ./check.sh").exits(0);
    workspace.write("in/both-fail.spv", workspace.read("both-fail.spv"));
    workspace.write("in/regression.spv", workspace.read("in.spv"));
    workspace.shrink("in -o bugs --good ./old --same-error ./new").exits(0);
    assert_eq!(workspace.json("bugs/summary.json")["failures"][0]["inputs"], serde_json::json!(["regression.spv"]));
    assert_tells_the_releases_apart(&workspace, "bugs/1/reduced.spv");
}

#[test]
fn stored_verdicts_depend_on_the_good_command() {
    let workspace = two_releases();
    workspace.shrink("in.spv -o out.spv --state state --same-error ./new").exits(0);
    let line = "in.spv -o out.spv --state state --good ./old --same-error ./new";
    workspace.shrink(line).exits(0).says("the good command").never_says("Resuming");
    assert_tells_the_releases_apart(&workspace, "out.spv");
    workspace.shrink(line).exits(0).says("Resuming");
}

#[test]
#[cfg_attr(windows, ignore = "Wine counts no processor time")]
fn slow_counts_work_and_not_waiting_and_so_does_repro_sh() {
    let workspace = Workspace::new();
    workspace.script("tool", &format!("{HAS_FDIV} || exec sleep 0.5\nsh -c 'while :; do :; done'; :"));
    let line = "in.spv -o out.spv --step-limit 4 --timeout 100 --report bug --slow 0.4 ./tool";
    workspace.shrink(line).exits(0).says("uses 0.4 s of processor time").never_says("warning");
    workspace.assert_reduced();
    workspace.write("bug/reduced.spv", assemble(&SHADER.replace("OpFDiv", "OpFSub"), "spv1.0"));
    Outcome::of(workspace.command("sh").arg("bug/repro.sh")).exits(1);

    workspace
        .shrink("in.spv -o both.spv --slow 0.2 --good ./tool ./tool")
        .exits(1)
        .says("good one used up its processor time");
}

#[test]
fn a_second_device_is_refused_with_a_pointer_to_the_good_one() {
    Workspace::new().shrink("in.spv -o out.spv --vulkan --device a --device b").exits(2).says("--good-device");
}
