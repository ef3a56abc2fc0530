//! A folder as the input: one run for each module, and one reduction for each failure.

use serde_json::json;

use crate::common::processes::{Signal, start, stop};
use crate::common::{SHADER, Workspace, assemble, names_in, wait_until};

const TRIAGE: &str = "in -o out --same-error ./compiler";

/// Two modules that fail on a remainder, one that fails on a modulus, a healthy one, and two files with no module.
fn fuzzers_folder() -> Workspace {
    let workspace = Workspace::new();
    let with = |op: &str| SHADER.replace("OpFDiv", op);
    workspace.write("in/a `_.spv", assemble(&with("OpFMod"), "spv1.0"));
    workspace.write("in/b.spvasm", with("OpFRem"));
    workspace.write("in/night/c.spv", assemble(&with("OpFRem").replace("\"halve\"", "\"a longer name\""), "spv1.0"));
    workspace.write("in/healthy.spv", workspace.read("in.spv"));
    workspace.write("in/README", "Found by the nightly run.");
    workspace.write("in/empty.spv", "");
    workspace.script(
        "compiler",
        r#"cksum <"$1" >>"$OUTSIDE/runs"
        spirv-dis "$1" -o text
        grep -q OpFRem text && { echo "error: no remainder at line $(wc -l <text)" >&2; exit 1; }
        grep -q OpFMod text && { [ ! -e "$OUTSIDE/hook" ] || . "$OUTSIDE/hook"; echo 'error: no <b>modulus</b>' >&2; exit 1; }
        exit 0"#,
    );
    workspace
}

#[test]
fn modules_are_grouped_by_failure_and_the_smallest_of_each_is_reduced() {
    let workspace = fuzzers_folder();
    workspace.shrink(&format!("{TRIAGE} --report out --stats s.json")).exits(0).says("hold no module: 2");
    let summary = workspace.json("out/summary.json");
    assert_eq!(summary["version"], 1);
    assert_eq!(summary["failures"][0]["inputs"], json!(["b.spvasm", "night/c.spv"]));
    assert_eq!(summary["failures"][1]["inputs"], json!(["a `_.spv"]));
    assert_eq!(names_in(&workspace.path("out")), [".shrink-triage.json", "1", "2", "summary.json", "summary.md"]);
    for (index, op) in ["OpFRem", "OpFMod"].into_iter().enumerate() {
        let result = format!("out/{}", summary["failures"][index]["output"].as_str().unwrap());
        assert!(workspace.disassembly(&result).contains(op) && workspace.read(&result).len() < 300);
        workspace.repro(format!("out/{}", index + 1)).exits(0);
    }
    assert!(workspace.json("s.json")["steps"].as_u64().unwrap() > 0);
}

#[test]
fn names_and_messages_stay_text_in_the_summary() {
    use pulldown_cmark::{Event, Parser};

    let workspace = fuzzers_folder();
    workspace.shrink(&format!("{TRIAGE} --step-limit 0")).exits(0);
    let markdown = workspace.text("out/summary.md");
    let events: Vec<Event> = Parser::new(&markdown).collect();
    assert!(events.contains(&Event::Code("a `_.spv".into())) && markdown.contains("<b>modulus"), "{markdown}");
    assert!(!events.iter().any(|event| matches!(event, Event::Html(_) | Event::InlineHtml(_))));
}

#[test]
fn a_folder_in_which_nothing_fails_takes_one_run_a_module_and_writes_nothing() {
    let workspace = fuzzers_folder();
    workspace.shrink("in -o out --crash --crash-frames 0 ./compiler").exits(1).says("no module of the folder fails");
    assert_eq!(workspace.log("runs").len(), 4);
    assert!(!workspace.path("out").exists());
}

#[test]
fn the_output_must_be_a_folder_other_than_the_input() {
    let workspace = fuzzers_folder();
    workspace.shrink("in -o in --same-error ./compiler").exits(1).says("holds the input");
    workspace.shrink("in -o in.spv --same-error ./compiler").exits(1).says("must name a folder");
}

#[test]
fn a_bad_file_and_a_reduction_that_fails_do_not_stop_the_rest() {
    let workspace = fuzzers_folder();
    workspace.write("in/broken.spvasm", SHADER.replace("OpFDiv %float", "OpFDiv"));
    // The modulus now comes first, and fails only once.
    std::fs::remove_file(workspace.path("in/night/c.spv")).unwrap();
    workspace.write(workspace.outside("hook"), r#"mkdir "$OUTSIDE/seen" || exit 0"#);
    workspace.shrink(TRIAGE).exits(1).says("broken.spvasm").says("failure 1 could not be reduced");
    let summary = workspace.json("out/summary.json");
    assert!(summary["failures"][0]["error"].is_string() && summary["failures"][1]["finished"] == true, "{summary}");
    assert_eq!(summary["unreadable"][0]["path"], "broken.spvasm");
}

#[test]
fn an_interrupt_keeps_what_is_finished_and_a_resume_repeats_little() {
    let workspace = fuzzers_folder();
    let hook = workspace
        .write(workspace.outside("hook"), r#"mkdir "$OUTSIDE/seen" || { echo >"$OUTSIDE/stalled"; sleep 3000; }"#);
    let line = format!("{TRIAGE} -j1 --state state");
    let child = start(&mut workspace.shrink_command(&line));
    wait_until("the second reduction starts", || !workspace.log("stalled").is_empty());
    stop(child, Signal::Interrupt).exits(130);
    let failures = &workspace.json("out/summary.json")["failures"];
    assert_eq!([&failures[0]["finished"], &failures[1]["finished"]], [true, false]);

    std::fs::remove_file(hook).unwrap();
    workspace.shrink(&line).exits(0);
    let before = workspace.log("runs").len();
    workspace.shrink(&line).exits(0);
    assert_eq!(workspace.log("runs").len() - before, 3, "one run of each result, and a twin");
}
