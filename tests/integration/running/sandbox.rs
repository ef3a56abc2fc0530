//! What a run sees, and what hostile scripts cannot do.

use std::collections::BTreeSet;

use crate::common::{HAS_FDIV, Outcome, PROGRAM, REAL_FOLDER, SHADER, Workspace, assemble, names_in, quoted};

/// Reduces with a script that first does `body`, which must not call `fail` on any run.
fn reduce_with(workspace: &Workspace, options: &str, body: &str) -> Outcome {
    let fail = r#"fail() { echo "$*" >>"$OUTSIDE/faults"; }; echo >>"$OUTSIDE/runs""#;
    workspace.script("check.sh", &format!("{fail}\n{body}\n{HAS_FDIV}"));
    let outcome = workspace.shrink(&format!("in.spv -o out.spv --step-limit 8 {options} ./check.sh")).exits(0);
    assert_eq!(workspace.log("faults"), [""; 0]);
    assert!(workspace.log("runs").len() > 3);
    workspace.assert_reduced();
    outcome
}

#[test]
#[cfg(unix)]
fn a_run_sees_nothing_of_an_earlier_one() {
    let workspace = Workspace::new();
    for name in ["edited", "redated", "deleted", "locked", "replaced", "deep/er/edited", "gone/file"] {
        workspace.write(name, "old");
    }
    std::os::unix::fs::symlink("edited", workspace.path("link")).unwrap();
    let body = r#"
        [ "$(cat edited redated deleted locked replaced deep/er/edited gone/file link)" = oldoldoldoldoldoldoldold ] || fail content
        [ "$(ls -A . deep | grep -c new)" = 0 ] && [ ! -e ../new ] && [ ! -x locked ] || fail strangers
        [ -z "$(ls -A "$TMPDIR")" ] && [ ! -e "$1.new" ] || fail temporary files
        echo new >link; printf new >deep/er/edited; printf new >"$TMPDIR/x"; touch -r redated "$TMPDIR/x"
        printf new >redated; touch -r "$TMPDIR/x" redated
        rm -r deleted replaced gone link; mkdir -p replaced new/inner; ln -s "$OUTSIDE" gone
        touch new/inner/file deep/.new ../new "$1.new"; chmod 111 locked; chmod 0 new/inner new; chmod 500 deep"#;
    reduce_with(&workspace, "-j1", body);
    assert_eq!(workspace.text("edited"), "old");
    assert_eq!(names_in(&workspace.outside("")), ["runs"]);
    assert_eq!(names_in(&workspace.temporary_folder()), [""; 0]);
}

#[test]
fn a_script_that_writes_beside_itself_is_safe_in_parallel_despite_a_stale_file() {
    let workspace = Workspace::new();
    workspace.write("o.spv", "stale");
    let body = r#"cd "$(dirname "$0")"; cp "$1" o.spv; sleep 0.02; cmp -s "$1" o.spv || fail shared"#;
    reduce_with(&workspace, "-j4", body);
    assert_eq!(workspace.text("o.spv"), "stale");
    assert_eq!(names_in(&workspace.folder()), ["check.sh", "in.spv", "o.spv", "out.spv"]);
    assert_eq!(names_in(&workspace.temporary_folder()), [""; 0]);
}

#[test]
#[cfg_attr(windows, ignore = "needs ulimit")]
fn a_run_has_its_own_tmpdir_no_input_and_no_core_dumps() {
    let workspace = Workspace::new();
    let body = r#"[ -z "$(cat)" ] || fail input; [ "$(ulimit -c)" = 0 ] || fail core; echo "$TMPDIR" >>"$OUTSIDE/tmp""#;
    reduce_with(&workspace, "-j1", body);
    let shell = r#"ulimit -c "$(ulimit -H -c)"; echo typed | "$0" in.spv -o out.spv -j3 --step-limit 3 ./check.sh"#;
    Outcome::of(workspace.command("sh").args(["-c", shell, PROGRAM])).exits(0);
    assert_eq!(workspace.log("faults"), [""; 0]);
    let folders = BTreeSet::from_iter(workspace.log("tmp"));
    assert!(folders.len() > 1 && !folders.contains(workspace.temporary_folder().to_str().unwrap()));
}

#[test]
fn the_folder_is_read_once() {
    let workspace = Workspace::new();
    ["config", "gone"].iter().for_each(|name| drop(workspace.write(name, "first")));
    // Each run spoils its own copies too, so that the next one needs new ones.
    let body = format!(
        r#"[ "$(cat config gone)" = firstfirst ] || fail edited; rm config gone
        echo later >"{REAL_FOLDER}/config"; rm -f "{REAL_FOLDER}/gone""#
    );
    reduce_with(&workspace, "-j2", &body);
}

#[test]
fn a_script_may_print_any_amount() {
    let flood = "head -c 50000000 /dev/zero; head -c 1000000 /dev/zero >&2";
    assert!(reduce_with(&Workspace::new(), "-j1", flood).stderr.len() < 2000);
}

#[test]
fn a_script_may_change_or_delete_its_candidate_and_its_whole_sandbox() {
    let workspace = Workspace::new();
    workspace.shrink("in.spv -o expected.spv --step-limit 8 ./check.sh").exits(0);
    for vandalism in [
        r#"echo junk >"$1""#,
        r#"rm "$1""#,
        r#"chmod 0 "$1""#,
        r#"ln -sf "$PWD/check.sh" "$1""#,
        r#"rm -rf "${TMPDIR%/tmp}""#,
    ] {
        workspace.script("vandal.sh", &format!("{HAS_FDIV}; verdict=$?; {vandalism}; exit $verdict"));
        workspace.shrink("in.spv -o out.spv --step-limit 8 ./vandal.sh").exits(0).never_says("warning");
        assert_eq!(workspace.read("out.spv"), workspace.read("expected.spv"));
    }
}

#[test]
fn copy_brings_files_and_folders_under_their_base_names() {
    let workspace = Workspace::new();
    let file = workspace.write(workspace.outside("elsewhere/note"), "old");
    let helper = workspace.script(workspace.outside("elsewhere/kit/helper"), HAS_FDIV);
    let options = format!("--copy {} --copy {}/", quoted(&file), quoted(helper.parent().unwrap()));
    reduce_with(
        &workspace,
        &options,
        r#"[ "$(cat note)" = old ] && [ -x kit/helper ] || fail missing; echo new >note"#,
    );
    assert_eq!(workspace.text(&file), "old");

    workspace.shrink(&format!("in.spv -o out.spv --step-limit 1 {options} kit/helper")).exits(0);
    workspace.shrink("in.spv -o out.spv --copy missing ./check.sh").exits(1).says("cannot copy missing");
    workspace.write("note", "another");
    workspace.shrink(&format!("in.spv -o out.spv {options} --copy note ./check.sh")).exits(1).says("named note");
}

#[test]
#[cfg_attr(windows, ignore = "needs symbolic links")]
fn what_is_too_large_to_copy_is_linked_and_named_once() {
    let workspace = Workspace::new();
    workspace.write("huge.bin", vec![0; 17 << 20]);
    (0..600).for_each(|number| drop(workspace.write(format!("crowd/{number}"), "")));
    workspace.write("small", "");
    let body = "[ -L huge.bin ] && [ -s huge.bin ] && [ -L cro?d ] && [ -e cro?d/599 ] && [ ! -L small ] || fail links";
    assert_eq!(reduce_with(&workspace, "-j2", body).says("crowd").stderr.matches("huge.bin").count(), 1);
}

#[test]
fn without_a_sandbox_runs_take_turns_in_the_users_folder() {
    let workspace = Workspace::new();
    reduce_with(&workspace, "--no-sandbox", "mkdir lock || fail overlap; sleep 0.02; echo >>here; rmdir lock");
    assert_eq!(workspace.text("here").len(), workspace.log("runs").len());
}

#[test]
fn sandboxes_are_made_in_the_work_dir() {
    let workspace = Workspace::new();
    let body = r#"case "$(pwd -P) $1" in */work/*" "*/work/*) ;; *) fail "$PWD" ;; esac"#;
    reduce_with(&workspace, "--work-dir work", body);
    assert_eq!(names_in(&workspace.path("work")), [""; 0]);
    workspace.shrink("in.spv -o out.spv --work-dir in.spv/x ./check.sh").exits(1).says("--work-dir");
}

#[test]
#[cfg_attr(windows, ignore = "Wine enforces no limit on memory")]
fn the_memory_limit_stops_a_greedy_run() {
    let workspace = Workspace::new();
    let body = "dd if=/dev/zero of=/dev/null bs=300M count=1 && fail unlimited";
    reduce_with(&workspace, "--memory-limit 200M", body);
}

#[test]
#[cfg(target_os = "linux")]
fn output_without_end_takes_little_disk_and_its_last_line_still_counts() {
    let workspace = Workspace::new();
    let is_thin = r#"[ "$(stat -L -c %b /proc/$$/fd/1)" -lt 140000 ]"#;
    workspace
        .script("flood.sh", &format!("head -c 100000000 /dev/zero\nuntil {is_thin}; do sleep 0.1; done\necho end"));
    workspace.shrink("in.spv -o out.spv --time-limit 0 --timeout 60 --grep 'end$' ./flood.sh").exits(0);
}

#[test]
fn a_candidate_that_a_script_keeps_by_a_hard_link_stays_as_it_was() {
    let workspace = Workspace::new();
    reduce_with(&workspace, "-j1", r#"[ -e "$OUTSIDE/first" ] || ln "$1" "$OUTSIDE/first""#);
    assert_eq!(workspace.read(workspace.outside("first")), workspace.read("in.spv"));
}

/// Fills a folder with so many empty files that nothing larger is copied for its size.
fn crowd(workspace: &Workspace, folder: &str) {
    (0..600).for_each(|number| drop(workspace.write(format!("{folder}/log{number}"), "")));
}

#[test]
fn what_a_script_names_is_copied_also_from_a_large_folder() {
    let workspace = Workspace::new();
    [".", "build"].iter().for_each(|folder| crowd(&workspace, folder));
    let own = ["o.spv", "build/a b.spv", "build/deep/o.spv", "build/after-cd.spv"];
    own.iter().for_each(|name| drop(workspace.write(name, "mine")));
    workspace.script("build/helper", r#"echo run >"$(dirname "$0")/deep/o.spv""#);
    let body = r#"[ -e build/log599 ] && [ ! -e build/new ] || fail content
        echo run | tee o.spv "build/a b.spv" >build/new; build/helper; (cd build && echo run >after-cd.spv)"#;
    reduce_with(&workspace, "-j2", body);
    assert_eq!(own.map(|name| workspace.text(name)), ["mine"; 4]);
    assert!(!workspace.path("build/new").exists());
}

#[test]
fn what_the_first_run_changes_through_a_link_is_copied_for_the_others() {
    let workspace = Workspace::new();
    crowd(&workspace, "build");
    workspace.write("build/count", "");
    reduce_with(&workspace, "-j2", r#"for file in bui?d/cou?t; do echo >>"$file"; done"#);
    assert_eq!(workspace.text("build/count"), "\n");
}

#[test]
fn what_the_first_run_changes_in_a_folder_above_is_copied_and_the_other_runs_of_a_triage_wait_for_that() {
    let workspace = Workspace::new();
    let shared = ["../count", "../build/count"];
    shared.iter().for_each(|name| drop(workspace.write(name, "")));
    for (name, op) in [("a", "OpFDiv"), ("b", "OpFRem"), ("c", "OpFMod")] {
        workspace.write(format!("in/{name}.spv"), assemble(&SHADER.replace("OpFDiv", op), "spv1.0"));
    }
    workspace.script("check.sh", &format!("echo >>../count; echo >>../build/count; sleep 0.2; {HAS_FDIV}"));
    workspace.shrink("in -o out -j3 --step-limit 2 ./check.sh").exits(0);
    assert_eq!(shared.map(|name| workspace.text(name)), ["\n"; 2]);
}
