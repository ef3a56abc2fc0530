//! `--state`: a reduction goes on where it was stopped, and never on a stale verdict.

use std::process::Stdio;

use crate::common::{
    HAS_FDIV, Outcome, PROGRAM, SHADER, Workspace, assemble, names_in, project_file, quoted, wait_until,
};
use crate::drivers::rig::{Rig, lavapipe};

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
    let line = format!("in.spv --copy {} sh count.sh", quoted(workspace.outside("kit")));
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
    workspace.shrink(&format!("-o out.spv --step-limit 0 --state state {line}")).exits(0).says("the input has changed");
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

#[test]
fn a_resume_with_a_lower_limit_keeps_the_better_result_and_validates_no_candidate_again() {
    let workspace = Workspace::new();
    // It takes no folder, so that each line of the log is one module.
    let count = r#"for last; do :; done; [ -d "$last" ] && exit 1; echo >>"$OUTSIDE/validations""#;
    workspace.script("validator", &format!("{count}; exec spirv-val \"$@\""));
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
    workspace.shrink(line).exits(0).says("the file check.sh has changed").never_says("Resuming");
}

#[test]
fn a_resume_obeys_the_options_that_it_is_given_now() {
    let workspace = Workspace::new();
    for option in ["--skip-pass stage --skip-pass values", "--no-undefined"] {
        workspace.shrink(&format!("in.spv -o fresh.spv {option} ./check.sh")).exits(0);
        workspace.shrink("in.spv -o out.spv --state state ./check.sh").exits(0);
        assert_ne!(workspace.read("out.spv"), workspace.read("fresh.spv"));
        workspace.shrink(&format!("in.spv -o out.spv --state state {option} ./check.sh")).exits(0).says("Resuming");
        assert_eq!(workspace.read("out.spv"), workspace.read("fresh.spv"), "{option}");
    }
}

#[test]
fn a_stored_best_module_that_does_not_show_the_failure_is_not_handed_over() {
    let workspace = Workspace::new();
    let line = "in.spv -o out.spv --state state --step-limit 2 ./check.sh";
    workspace.shrink(line).exits(0);
    let best = names_in(&workspace.path("state")).into_iter().find(|name| name.ends_with(".best")).unwrap();
    workspace.write(format!("state/{best}"), r#"["AwIjBwAAAQAAAAcAAgAAAAAAAAA="]"#);
    workspace.shrink(line).exits(0);
    workspace.assert_reduced();
}

#[test]
fn verdicts_of_other_rules_for_the_same_first_run_keep_their_noes() {
    let workspace = Workspace::new();
    workspace.script("tool", &format!("{HAS_FDIV} || exit 0; echo \"error: no ${{WHAT:-division}}\"; exit 1"));
    let line = "in.spv -o out.spv --state state --step-limit 9 --same-error ./tool";
    workspace.shrink(line).exits(0);
    let name =
        format!("state/{}", names_in(&workspace.path("state")).iter().find(|name| name.ends_with(".json")).unwrap());
    let mut manifest = workspace.json(&name);
    assert_eq!(manifest["first_run"]["stdout"], "error: no division\n");
    manifest["first_run"]["signature"] = "as an earlier release learnt it".into();
    for file in names_in(&workspace.path("state")) {
        let path = workspace.path("state").join(&file);
        std::fs::rename(&path, path.with_file_name(file.replace("v3-", "v3-earlier"))).unwrap();
    }
    workspace.write(name.replace("v3-", "v3-earlier"), manifest.to_string());
    workspace.shrink(line).exits(0).says("Resuming").says("each yes is asked again");

    let other_failure = Outcome::of(workspace.shrink_command(line).env("WHAT", "licence"));
    other_failure.exits(0).says("the failure has changed").never_says("Resuming");
}

#[test]
fn a_first_round_in_which_nothing_fails_is_not_stored() {
    let workspace = Workspace::new();
    workspace.write("in/a.spv", workspace.read("in.spv"));
    workspace.script("tool", &format!("[ -n \"$LICENCE\" ] && {HAS_FDIV}"));
    let line = "in -o out --state state --step-limit 1 ./tool";
    workspace.shrink(line).exits(1);
    Outcome::of(workspace.shrink_command(line).env("LICENCE", "yes")).exits(0);
}

#[test]
fn a_state_of_a_driver_is_used_after_the_program_has_moved() {
    let rig = Rig::new();
    let moved = rig.outside("spirv-shrink").with_extension(std::env::consts::EXE_EXTENSION);
    assert!(rig.command("cp").arg(project_file(PROGRAM)).arg(&moved).status().unwrap().success());
    let reduce = |program: &std::path::Path| {
        let line = "in.spv -o out.spv --vulkan --build-only --grep version --step-limit 2 --state state --device";
        Outcome::of(rig.command(program).args(line.split(' ')).arg(lavapipe())).exits(0)
    };
    reduce(PROGRAM.as_ref()).never_says("Resuming");
    reduce(&moved).says("Resuming");
}
