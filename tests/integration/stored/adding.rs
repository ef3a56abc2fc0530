//! A triage adds to its folder, and never costs a finished result or a file of the user's.

use std::fs;

use serde_json::{Value, json};

use crate::common::processes::{Signal, start, stop};
use crate::common::{Outcome, SHADER, Workspace, ample, assemble, names_in, native, project_file, wait_until};

/// It fails in one way for each of these operations, unless `$OUTSIDE/mended` names it.
const COMPILER: &str = r#"
[ ! -e "$OUTSIDE/stall" ] || { echo >"$OUTSIDE/stalled"; sleep 3000; }
op=$(spirv-dis "$1" | grep -Eom1 'OpF(Rem|Mod|Sub)') || exit 0
[ ! -e "$OUTSIDE/mended" ] || [ "$op" != "$(cat "$OUTSIDE/mended")" ] || exit 0
echo "error: no $op" >&2
exit 1"#;

fn workspace() -> Workspace {
    let workspace = Workspace::new();
    workspace.script("compiler", COMPILER);
    for (name, op) in [("monday/a.spv", "OpFRem"), ("tuesday/b.spv", "OpFMod"), ("tuesday/c.spv", "OpFMod")] {
        workspace.write(name, assemble(&SHADER.replace("OpFDiv", op), "spv1.0"));
    }
    workspace
}

fn triage(workspace: &Workspace, options: &str) -> Outcome {
    workspace.shrink(&format!("{options} -o out --no-validate --same-error ./compiler"))
}

/// One field of each entry in a list of the summary.
fn each(workspace: &Workspace, list: &str, field: &str) -> Value {
    workspace.json("out/summary.json")[list].as_array().unwrap().iter().map(|entry| entry[field].clone()).collect()
}

#[test]
fn a_known_failure_keeps_its_number_a_new_one_gets_the_next_and_a_mended_one_stays() {
    let workspace = workspace();
    triage(&workspace, "monday").exits(0).never_says("New");
    let first = workspace.read("out/1/reduced.spv");
    triage(&workspace, "tuesday").exits(0).says("New: failure 2.");
    assert_eq!(each(&workspace, "failures", "new"), json!([false, true]));
    assert_eq!(each(&workspace, "failures", "inputs"), json!([[], ["b.spv", "c.spv"]]));
    assert_eq!(each(&workspace, "failures", "earlier_inputs"), json!([["a.spv"], []]));

    let mended = workspace.write(workspace.outside("mended"), "OpFRem");
    triage(&workspace, "tuesday").exits(0).says("No failure is new").says("has been reduced before");
    fs::rename(workspace.path("tuesday"), workspace.path("wednesday")).unwrap();
    triage(&workspace, "wednesday").exits(0).says("has been reduced before");
    assert_eq!(each(&workspace, "failures", "output"), json!(["2/reduced.spv"]));
    assert_eq!(each(&workspace, "earlier", "output"), json!(["1/reduced.spv"]));

    fs::remove_file(mended).unwrap();
    triage(&workspace, "monday --step-limit 1").exits(0).says("keeps its result");
    assert_eq!(each(&workspace, "failures", "finished"), json!([true, true]));
    assert_eq!(workspace.read("out/1/reduced.spv"), first);
}

#[test]
fn the_result_of_another_script_is_never_named_as_this_ones() {
    let workspace = workspace();
    workspace.shrink("monday -o out --step-limit 1 'spirv-dis {} | grep -q OpFRem'").exits(0);
    workspace.shrink("tuesday -o out --step-limit 1 'spirv-dis {} | grep -q OpFMod'").exits(0);
    assert_eq!(each(&workspace, "failures", "number"), json!([2]));
    assert!(workspace.disassembly("out/1/reduced.spv").contains("OpFRem"));
    workspace.shrink("tuesday -o out false").exits(1).says("no module of the folder fails");
    assert_eq!(each(&workspace, "earlier", "number"), json!([1, 2]));
}

#[test]
fn a_result_that_prints_more_than_its_input_is_still_that_failures() {
    let workspace = workspace();
    let more = r#"grep -q halve "$1" || echo 'error: it has no names' >&2"#;
    workspace.script("compiler", &COMPILER.replace("exit 1", &format!("{more}; exit 1")));
    for folder in ["monday", "tuesday", "monday"] {
        triage(&workspace, &format!("{folder} --step-limit 3")).exits(0);
    }
    assert_eq!(each(&workspace, "failures", "inputs"), json!([["a.spv"], []]));
}

#[test]
fn an_unfinished_result_is_finished_and_gets_its_bundle_though_its_input_is_gone() {
    let workspace = workspace();
    triage(&workspace, "monday --step-limit 1").exits(0);
    let unfinished = workspace.read("out/1/reduced.spv");
    triage(&workspace, "tuesday --report out").exits(0).says("going on from its earlier result");
    assert!(workspace.read("out/1/reduced.spv").len() < unfinished.len());
    workspace.repro("out/1").exits(0);
}

#[test]
fn what_the_user_adds_or_edits_stays() {
    let workspace = workspace();
    triage(&workspace, "monday --report out --step-limit 1").exits(0);
    let mine = ["out/notes.txt", "out/1/notes.txt", "out/1/files/mine.sh", "out/2/reduced.spv"];
    for name in mine.into_iter().chain(["out/summary.md"]) {
        workspace.write(name, "mine");
    }
    let before = workspace.read("out/1/reduced.spv");
    triage(&workspace, "monday --step-limit 4").exits(0).says(&native("summary.md is kept as out/summary-1.md"));
    assert!(workspace.read("out/1/reduced.spv").len() < before.len());
    assert_eq!(
        assemble(&workspace.text("out/1/reduced.spvasm"), "spv1.0").len(),
        workspace.read("out/1/reduced.spv").len()
    );

    workspace.write("out/1/report.md", "mine");
    let before = workspace.read("out/1/reduced.spv");
    triage(&workspace, "monday").exits(0).says(&native("out/1/report.md has been edited"));
    assert_eq!(workspace.read("out/1/reduced.spv"), before);
    triage(&workspace, "tuesday --step-limit 0").exits(0).says("New: failure 3.");
    for name in mine.into_iter().chain(["out/summary-1.md", "out/1/report.md"]) {
        assert_eq!(workspace.text(name), "mine", "{name}");
    }
}

#[test]
fn results_are_found_again_without_the_summary() {
    let workspace = workspace();
    triage(&workspace, "monday --step-limit 0").exits(0);
    fs::remove_file(workspace.path("out/summary.json")).unwrap();
    fs::rename(workspace.path("out/1"), workspace.path("out/7")).unwrap();
    triage(&workspace, "monday --step-limit 0").exits(0).says("No failure is new");
    assert_eq!(each(&workspace, "failures", "number"), json!([7]));
}

#[test]
fn a_second_triage_at_the_same_time_is_refused_and_an_interrupt_changes_nothing() {
    let workspace = workspace();
    triage(&workspace, "monday --step-limit 1").exits(0);
    let state = || (names_in(&workspace.path("out")), workspace.read("out/summary.json"));
    let before = state();
    let stall = workspace.write(workspace.outside("stall"), "");
    let child = start(&mut workspace.shrink_command("tuesday -o out --same-error ./compiler"));
    wait_until("it runs the earlier result", || !workspace.log("stalled").is_empty());
    fs::remove_file(stall).unwrap();
    triage(&workspace, "monday").exits(1).says("another triage is writing to out");
    stop(child, Signal::Interrupt).exits(130);
    assert_eq!(state(), before);
}

#[test]
fn the_folder_may_be_the_current_one_and_hold_the_state_and_its_like() {
    let workspace = workspace();
    for _ in 0..2 {
        workspace.shrink("monday -o . --report . --step-limit 1 --same-error ./compiler").exits(0);
        triage(&workspace, "monday --step-limit 1 --state out/state --stats out/s.json --other-failures out/others")
            .exits(0);
        workspace
            .shrink("monday -o monday/found --step-limit 1 --same-error ./compiler")
            .exits(0)
            .says("Modules run: 1.");
    }
    assert!(workspace.path("1/repro.sh").exists() && !workspace.path("2").exists());
    triage(&workspace, "monday --stats out/summary.json").exits(1).says("is a part of the triage");
    workspace.shrink("out/1 -o out --same-error ./compiler").exits(1).says("holds the input");
    workspace.shrink(". -o tuesday --same-error ./compiler").exits(1).says("holds other files");
    workspace.write("notes/summary.md", "mine");
    workspace.shrink("monday -o notes --same-error ./compiler").exits(1).says("holds other files");
}

#[test]
fn anonymous_and_named_results_are_never_mixed() {
    let workspace = workspace();
    triage(&workspace, "monday --step-limit 0").exits(0);
    triage(&workspace, "monday --anonymize").exits(1).says("never mixed");
    fs::remove_dir_all(workspace.path("out")).unwrap();
    triage(&workspace, "monday --anonymize --step-limit 0").exits(3);
    triage(&workspace, "tuesday --anonymize --step-limit 2").exits(3).says("in these folders: 1\n");
    triage(&workspace, "monday --anonymize --step-limit 2").exits(0);
    triage(&workspace, "monday").exits(1).says("never mixed");
}

#[test]
fn modules_that_time_out_are_named() {
    let workspace = workspace();
    let line = &format!("tuesday -o out --timeout {} --step-limit 0 ./late.sh", ample(2.0));
    workspace.script("late.sh", r#"grep -q slow "$1" && sleep 3000; true"#);
    workspace.write("tuesday/late.spv", assemble(&SHADER.replace("\"halve\"", "\"slow\""), "spv1.0"));
    workspace.shrink(line).exits(0).says("\"late.spv\"");
    assert!(workspace.json("out/summary.json")["timed_out"].as_array().unwrap().contains(&json!("late.spv")));
    assert!(workspace.text("out/summary.md").contains("- `late.spv`"));
}

/// `tests/released/triage-1` is what version 0.2.0 wrote, for a script and with a step limit.
#[test]
fn a_triage_of_release_0_2_is_taken_up_and_nothing_of_it_is_lost() {
    let workspace = Workspace::new();
    let released = |name: &str| fs::read(project_file("tests/released/triage-1").join(name)).unwrap();
    for name in ["summary.json", "summary.md", "1/reduced.spv"] {
        workspace.write(format!("out/{name}"), released(name));
    }
    workspace.write("in/b.spv", workspace.read("in.spv"));
    workspace.shrink("in -o out --anonymize true").exits(1).says("never mixed");
    workspace.shrink("in -o out --step-limit 3 true").exits(0).says("No failure is new");
    assert_eq!(each(&workspace, "failures", "output"), json!(["1/reduced.spv"]));
    assert_eq!(each(&workspace, "failures", "earlier_inputs"), json!([["a.spv"]]));
    assert!(workspace.read("out/1/reduced.spv").len() < released("1/reduced.spv").len());
    for (now, then) in [
        ("summary-0.2.0.md", "summary.md"),
        ("summary-0.2.0.json", "summary.json"),
        ("1/earlier-1/reduced.spv", "1/reduced.spv"),
    ] {
        assert_eq!(workspace.read(format!("out/{now}")), released(then));
    }
}
