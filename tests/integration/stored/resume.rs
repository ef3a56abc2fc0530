//! `--state`: a reduction goes on where it was stopped, and never on a stale verdict.

use std::process::Stdio;

use crate::common::{HAS_FDIV, Outcome, SHADER, Workspace, assemble, names_in, project_file, wait_until};

const COUNT: &str = r#"cksum <"$1" >>"$OUTSIDE/runs""#;
const KILLS: usize = 20;

/// How many runs the reduction takes.
fn runs_of(workspace: &Workspace, line: &str) -> usize {
    let before = workspace.log("runs").len();
    workspace.shrink(&format!("-o out.spv -j1 --step-limit 4 --state state {line}")).exits(0);
    workspace.log("runs").len() - before
}

#[test]
fn killed_at_twenty_points_it_ends_on_the_same_bytes_and_repeats_only_runs_in_flight() {
    let workspace = Workspace::new();
    // Wanting more than the division makes the reduction long enough for every kill.
    let wanted = r#"[ "$(spirv-dis "$1" | grep -cE 'OpFDiv|OpFAdd|OpFMul|OpPhi')" -eq 4 ]"#;
    workspace.script("count.sh", &format!("{COUNT}\n{wanted}"));
    workspace.shrink("in.spv -o undisturbed.spv -j1 ./count.sh").exits(0);
    let undisturbed_runs = workspace.log("runs").len();
    let input_line = workspace.log("runs")[0].clone();
    let candidate_runs =
        || workspace.log("runs")[undisturbed_runs..].iter().filter(|line| **line != input_line).count();

    let mut random = fastrand::Rng::with_seed(5);
    let mut points = random.choose_multiple(1..undisturbed_runs, KILLS);
    points.sort();
    assert_eq!(points.len(), KILLS);
    let line = "in.spv -o out.spv -j1 --state state ./count.sh";
    for point in points {
        let mut child = workspace.shrink_command(line).stderr(Stdio::null()).spawn().unwrap();
        wait_until("the point is reached", || candidate_runs() >= point || child.try_wait().unwrap().is_some());
        std::thread::sleep(std::time::Duration::from_micros(random.u64(..20_000)));
        child.kill().unwrap();
        child.wait().unwrap();
        let is_interesting = workspace.command("sh").args(["-c", wanted, "sh", "out.spv"]).status().unwrap().success();
        assert!(is_interesting && workspace.is_valid("out.spv", &[]));
    }
    workspace.shrink(line).exits(0).says("Resuming");
    assert_eq!(workspace.read("out.spv"), workspace.read("undisturbed.spv"));
    assert!(candidate_runs() < undisturbed_runs + KILLS, "{} after {undisturbed_runs}", candidate_runs());
    assert_eq!(
        names_in(&workspace.folder()),
        ["check.sh", "count.sh", "in.spv", "out.spv", "state", "undisturbed.spv"]
    );
}

#[test]
fn a_torn_last_record_costs_one_verdict() {
    let workspace = Workspace::new();
    workspace.script("count.sh", &format!("{COUNT}\n{HAS_FDIV}"));
    runs_of(&workspace, "in.spv ./count.sh");
    let name = names_in(&workspace.path("state")).into_iter().find(|name| name.ends_with(".verdicts")).unwrap();
    let (file, result) = (format!("state/{name}"), workspace.read("out.spv"));
    let records = workspace.read(&file);
    workspace.write(&file, &records[..records.len() - 2]);
    assert_eq!(runs_of(&workspace, "in.spv ./count.sh"), 4, "the first run, the lost one, and two on the result");
    assert_eq!(runs_of(&workspace, "in.spv ./count.sh"), 2, "only the first and the last run are left");
    assert_eq!(workspace.read("out.spv"), result);
}

#[test]
fn a_changed_input_command_script_helper_or_config_is_noticed() {
    let workspace = Workspace::new();
    workspace.write("config", "first");
    workspace.script("helper", &format!("cat ./config; {HAS_FDIV}"));
    workspace.write("count.sh", format!("{COUNT}\n./helper \"$1\""));
    let copied = workspace.write(workspace.outside("kit/data"), "first");
    let line = format!("in.spv --copy {} sh count.sh", workspace.outside("kit").display());
    let is_noticed = |change: &str, line: &str| {
        assert!(runs_of(&workspace, line) > 4, "{change} went unnoticed");
        assert_eq!(runs_of(&workspace, line), 2, "no resume after {change}");
    };
    is_noticed("the start", &line);
    is_noticed("a new argument", &format!("{line} {{}} more"));
    is_noticed("a new timeout", &format!("{line} --timeout 100"));
    is_noticed("retries", &format!("{line} --retries 1"));
    for file in ["count.sh".as_ref(), "helper".as_ref(), "config".as_ref(), copied.as_path()] {
        workspace.write(file, workspace.text(file) + "\n# changed");
        is_noticed(&file.display().to_string(), &line);
    }
    workspace.write("in.spv", assemble(&SHADER.replace("\"color\"", "\"paint\""), "spv1.0"));
    workspace.shrink(&format!("-o out.spv --step-limit 0 --state state {line}")).exits(0).says("has changed");
}

#[test]
fn what_the_command_itself_writes_is_no_change() {
    let workspace = Workspace::new();
    workspace.write("o.spv", "stale");
    workspace.write("log", "");
    workspace.script("count.sh", &format!("{COUNT}\ncp \"$1\" o.spv; echo >>\"$2\"\n{HAS_FDIV}"));
    runs_of(&workspace, "in.spv --no-sandbox ./count.sh {} log");
    assert_eq!(runs_of(&workspace, "in.spv --no-sandbox ./count.sh {} log"), 2);
}

/// What users have stored under these names has to be found by every later release.
#[test]
fn the_first_format_keeps_its_names_and_its_records() {
    let workspace = Workspace::new();
    workspace.write("in.spv", include_bytes!("../../../bench/cases/ccp-insert-into-null/input.spv"));
    for (setup, fingerprint) in [
        ("'exit 0'", "42e267a99f8e8c3080036f73c2ab29d5"),
        ("--crash -- 'kill -SEGV $$'", "beaa40c32e22fb85381852f5ec12af8f"),
        ("--same-error --grep bad --timeout 9 -- 'echo error: bad id 7; exit 3'", "5d303089694f0a2d9dd9e9c12e61aab0"),
        ("--hang 0.1 -- 'while :; do :; done # {}'", "218a14d98789a7262589feffd386c80a"),
    ] {
        let records = format!("{} yes\n{} no\n", "a".repeat(64), "b".repeat(64));
        workspace.write(format!("state/v1-{fingerprint}.verdicts"), records);
        let line = format!("in.spv -o out.spv --no-validate --step-limit 0 --state state {setup}");
        // With no programs to find, the fingerprint is the same on every machine.
        Outcome::of(workspace.shrink_command(&line).env("PATH", "/nowhere")).exits(0).says("with 2 stored verdicts");
    }
}

/// Wants the name of an import. It has no program to find, so its fingerprint is the same on every machine.
const WANTS_IMPORT: &str = "{ while read -r l; do case $l in *GLSL.std*) exit 0;; esac; done; \
                            case $l in *GLSL.std*) exit 0;; esac; exit 1; } <{}";

/// `tests/released/state-1` holds the state and the output that version 0.1.0 wrote for this line.
#[test]
fn a_state_of_the_first_release_opens_whole_and_its_result_is_kept() {
    let workspace = Workspace::new();
    let released = project_file("tests/released/state-1");
    let name = names_in(&released).into_iter().find(|name| name.ends_with(".verdicts")).unwrap();
    let verdicts = std::fs::read_to_string(released.join(&name)).unwrap();
    let result = std::fs::read(released.join("out.spv")).unwrap();
    workspace.write("in.spv", include_bytes!("../../../examples/loop-peeling/shader.spv"));
    workspace.write("out.spv", &result);
    workspace.write(format!("state/{name}"), &verdicts);

    let mut command = workspace.shrink_command("in.spv -o out.spv --no-validate --step-limit 0 --state state");
    command.arg(WANTS_IMPORT);
    let resuming = format!("with {} stored verdicts", verdicts.lines().count());
    Outcome::of(command.env("PATH", "/nowhere")).exits(0).says(&resuming);
    assert_eq!(workspace.read("out.spv"), result);
    assert_eq!(workspace.text(format!("state/{name}")), verdicts);
}

/// `tests/released/state-2` holds the state that version 0.2.0 wrote for these two lines.
#[test]
fn a_state_of_the_second_format_gives_back_its_verdicts_and_its_best_module() {
    let workspace = Workspace::new();
    workspace.write("in.spv", include_bytes!("../../../examples/loop-peeling/shader.spv"));
    Outcome::of(workspace.command("cp").arg("-R").arg(project_file("tests/released/state-2")).arg("state")).exits(0);
    let with_error = format!("({WANTS_IMPORT}) || exit 0; echo error: bad id 7; exit 3");
    for (check, line) in [("", WANTS_IMPORT), ("--same-error", &with_error)] {
        let options = format!("in.spv -o out.spv --no-validate --step-limit 0 --state state {check}");
        Outcome::of(workspace.shrink_command(&options).arg(line).env("PATH", "/nowhere"))
            .exits(0)
            .says("Resuming with");
        assert!(workspace.read("out.spv").len() < 100);
        std::fs::remove_file(workspace.path("out.spv")).unwrap();
    }
}

#[test]
fn a_resume_with_a_lower_limit_keeps_the_better_result_and_validates_no_candidate_again() {
    let workspace = Workspace::new();
    workspace.script("validator", r#"echo >>"$OUTSIDE/validations"; exec spirv-val "$@""#);
    let line = "in.spv -o out.spvasm -j1 --validator ./validator --state state ./check.sh";
    workspace.shrink(line).exits(0);
    let (result, validations) = (workspace.text("out.spvasm"), workspace.log("validations").len());
    for limit in ["--step-limit 1", ""] {
        workspace.shrink(&format!("{line} {limit}")).exits(0);
        assert_eq!(workspace.text("out.spvasm"), result);
    }
    assert_eq!(workspace.log("validations").len(), validations + 2, "only the input, once for each resume");
}

#[test]
fn the_helpers_of_a_script_that_is_not_utf8_count_too() {
    let workspace = Workspace::new();
    workspace.executable("latin1.sh", b"#!/bin/sh\n# caf\xe9\n./check.sh \"$1\"\n");
    let line = "in.spv -o out.spv --step-limit 2 --state state ./latin1.sh";
    workspace.shrink(line).exits(0);
    workspace.script("check.sh", &HAS_FDIV.replace("OpFDiv", "OpFMul"));
    workspace.shrink(line).exits(0).says("has changed").never_says("Resuming");
}
