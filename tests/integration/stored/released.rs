//! What earlier releases have stored opens whole. The samples are in `tests/released`.

use serde_json::Value;

use crate::common::{Outcome, Workspace, names_in, project_file};

/// What users have stored under these names has to be found by every later release.
#[test]
#[cfg_attr(windows, ignore = "the samples hold lines for sh, and releases before 0.3 did not run on Windows")]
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
#[cfg_attr(windows, ignore = "the samples hold lines for sh, and releases before 0.3 did not run on Windows")]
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

/// The samples hold the states that versions 0.2.0 and 0.3.0 wrote for these two lines.
#[track_caller]
fn assert_gives_back_verdicts_and_best_module(sample: &str) {
    let workspace = Workspace::new();
    workspace.write("in.spv", include_bytes!("../../../examples/loop-peeling/shader.spv"));
    Outcome::of(workspace.command("cp").arg("-R").arg(project_file("tests/released").join(sample)).arg("state"))
        .exits(0);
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
#[cfg_attr(windows, ignore = "the samples hold lines for sh, and releases before 0.3 did not run on Windows")]
fn a_state_of_the_second_format_gives_back_its_verdicts_and_its_best_module() {
    assert_gives_back_verdicts_and_best_module("state-2");
}

#[test]
#[cfg_attr(windows, ignore = "the samples hold lines for sh, and releases before 0.3 did not run on Windows")]
fn a_state_of_the_third_format_gives_back_its_verdicts_and_its_best_module() {
    assert_gives_back_verdicts_and_best_module("state-3");
}

/// The names are those that releases 0.1 and 0.2 gave. The records are those of today's search, so each one is of use.
#[test]
#[cfg_attr(windows, ignore = "the samples hold lines for sh, and releases before 0.3 did not run on Windows")]
fn the_verdicts_of_both_earlier_formats_take_the_place_of_runs() {
    let workspace = Workspace::new();
    workspace.write("in.spv", include_bytes!("../../../examples/loop-peeling/shader.spv"));
    let runs = || {
        let line = "in.spv -o out.spv -j1 --no-validate --state state --stats stats.json";
        Outcome::of(workspace.shrink_command(line).arg(WANTS_IMPORT).env("PATH", "/nowhere")).exits(0);
        workspace.json("stats.json")["runs"].as_u64().unwrap()
    };
    assert!(runs() > 10);
    let name = names_in(&workspace.path("state")).into_iter().find(|name| name.ends_with(".verdicts")).unwrap();
    let (records, result) = (workspace.text(format!("state/{name}")), workspace.read("out.spv"));
    for (name, records) in [
        ("v1-0bbcc8fae10d9d9c15564dda63d0539a", records.replace("no 1", "no")),
        ("v2-085a3ee3184cce35090d1b27f8d376c6", records),
    ] {
        std::fs::remove_dir_all(workspace.path("state")).unwrap();
        std::fs::remove_file(workspace.path("out.spv")).unwrap();
        workspace.write(format!("state/{name}.verdicts"), records);
        assert_eq!(runs(), 2, "{name}: only the first and the last run are left");
        assert_eq!(workspace.read("out.spv"), result);
    }
}

#[test]
#[cfg_attr(windows, ignore = "the samples hold lines for sh, and releases before 0.3 did not run on Windows")]
fn the_second_format_keeps_its_names_for_each_check() {
    let workspace = Workspace::new();
    workspace.write("in.spv", include_bytes!("../../../bench/cases/ccp-insert-into-null/input.spv"));
    for (setup, fingerprint) in [
        (
            "--crash --crash-frames 0 -- 'echo fatal: t3 is 0x1f in /a/b.c:7 >&2; kill -ABRT $$'",
            "d20dc4c720994401e34b535dcfa0efef",
        ),
        (
            "--same-error --grep bad --timeout 9 -- 'echo error: bad id %7 at 12; exit 3'",
            "bed7bca5ce6a58b57925523961526aa2",
        ),
        ("--hang 0.1 --retries 0 -- 'while :; do :; done # {}'", "abd3a580fcfd52b889e41da58ad30b77"),
    ] {
        workspace.write(
            format!("state/v2-{fingerprint}.verdicts"),
            format!("{} yes\n{} no 1\n", "a".repeat(64), "b".repeat(64)),
        );
        let line = format!("in.spv -o out.spv --no-validate --step-limit 0 --state state {setup}");
        Outcome::of(workspace.shrink_command(&line).env("PATH", "/nowhere")).exits(0).says("with 2 stored verdicts");
    }
}

/// `tests/released/state-2` holds the first round that version 0.2.0 stored for this line.
#[test]
#[cfg_attr(windows, ignore = "the samples hold lines for sh, and releases before 0.3 did not run on Windows")]
fn a_stored_first_round_keeps_its_noes_and_has_its_failures_run_again() {
    let workspace = Workspace::new();
    workspace.write("in/a.spv", include_bytes!("../../../examples/loop-peeling/shader.spv"));
    workspace.write("in/b.spv", include_bytes!("../../released/state-1/out.spv"));
    let sample = "v2-cc7b0bef8b2b7064952b7d38c5c4b74a.triage";
    workspace
        .write(format!("state/{sample}"), std::fs::read(project_file("tests/released/state-2").join(sample)).unwrap());
    let fails_if_long = r#"echo >>"$OUTSIDE/runs"; read -r l <{}; [ ${#l} -gt 0 ] || exit 0; n=0; while read -r l; do n=$((n + 1)); done <{}; [ $n -lt 9 ] || { echo error: too long; exit 3; }"#;
    let mut command = workspace.shrink_command("in -o out --no-validate --step-limit 0 --state state --same-error");
    Outcome::of(command.arg(fails_if_long).env("PATH", "/nowhere")).exits(0).says("Modules run: 2");
    assert_eq!(workspace.log("runs").len(), 3, "the failing module, and the first and the last run of its reduction");
}

/// Every field of `released` is in `today`, with a value of the same kind.
#[track_caller]
fn assert_has_fields(today: &Value, released: &Value, path: &str) {
    match (today, released) {
        (Value::Object(today), Value::Object(released)) => {
            for (name, value) in released {
                let found = today.get(name).unwrap_or_else(|| panic!("{path}.{name} is gone"));
                assert_has_fields(found, value, &format!("{path}.{name}"));
            }
        }
        (Value::Array(today), Value::Array(released)) if !released.is_empty() => {
            assert_has_fields(&today[0], &released[0], path)
        }
        _ => assert_eq!(std::mem::discriminant(today), std::mem::discriminant(released), "{path}"),
    }
}

fn sample(name: &str) -> Value {
    serde_json::from_slice(&std::fs::read(project_file("tests/released").join(name)).unwrap()).unwrap()
}

#[test]
fn statistics_and_a_triage_summary_keep_their_fields() {
    let workspace = Workspace::new();
    workspace.write("in/a.spv", workspace.read("in.spv"));
    workspace.shrink("in -o bugs --stats stats.json --step-limit 3 ./check.sh").exits(0);
    for (today, released) in [("stats.json", "stats-1.json"), ("bugs/summary.json", "triage-1/summary.json")] {
        assert_eq!(workspace.json(today)["version"], 1);
        assert_has_fields(&workspace.json(today), &sample(released), today);
    }
}

/// Stored bundles rely on a seed giving the same words.
#[test]
fn a_single_run_prints_the_same_fields_and_words() {
    let workspace = Workspace::new();
    workspace.write("in.spv", include_bytes!("../../../examples/wrong-result/shader.spv"));
    let today: Value = serde_json::from_str(&workspace.shrink("--run in.spv --seed 2").exits(0).stdout).unwrap();
    for (name, value) in sample("run-1.json").as_object().unwrap() {
        assert_eq!(&today[name], value, "{name}");
    }
}
