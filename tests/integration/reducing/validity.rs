//! The validator gate.

use crate::common::{HAS_FDIV, Outcome, SHADER, Workspace, assemble, tool};

/// A script that logs what the validator thinks of each module that it is shown.
fn witness(workspace: &Workspace, validator_args: &str) {
    let log = format!(r#"echo "verdict $(spirv-val {validator_args} "$1" 2>&1 | head -1)" >>"$OUTSIDE/seen""#);
    workspace.script("witness.sh", &format!("{log}\n{HAS_FDIV}"));
}

/// A validator that logs its options.
fn spy(workspace: &Workspace) {
    workspace.script("spy.sh", r#"echo "$*" >>"$OUTSIDE/options"; exec spirv-val "$@""#);
}

/// A validator that rejects whatever lacks the input's `OpFMul`.
fn fussy(workspace: &Workspace) {
    let body =
        r#"for module; do :; done; spirv-dis "$module" | grep -q OpFMul || { echo "error: no product"; exit 1; }"#;
    workspace.script("fussy.sh", body);
}

#[test]
fn the_script_sees_only_valid_candidates() {
    let workspace = Workspace::new();
    witness(&workspace, "--target-env vulkan1.0");
    let outcome = workspace.shrink("in.spv -o out.spv -j1 --fail-on-validation-error ./witness.sh");
    outcome.exits(0).says("valid for vulkan1.0");
    assert!(workspace.log("seen").len() > 5 && workspace.log("seen").iter().all(|line| line == "verdict "));
    workspace.assert_reduced();
}

#[test]
fn the_environment_is_vulkan_for_the_version_if_the_input_passes_there() {
    let workspace = Workspace::new();
    let for_opengl = SHADER.replace("OriginUpperLeft", "OriginLowerLeft");
    for (text, version, options, told) in [
        (SHADER, "spv1.3", "", "(valid for vulkan1.1)"),
        (SHADER, "spv1.4", "", "(valid for vulkan1.1spv1.4)"),
        (SHADER, "spv1.5", "", "(valid for vulkan1.2)"),
        (SHADER, "spv1.6", "", "(valid for vulkan1.3)"),
        (SHADER, "spv1.0", "--target-env spv1.2", "(valid for spv1.2)"),
        (&for_opengl, "spv1.0", "", "(valid)"),
        (&for_opengl, "spv1.0", "--target-env vulkan1.0", "(invalid, like the input)"),
    ] {
        workspace.write("in.spv", assemble(text, version));
        workspace.shrink(&format!("in.spv -o out.spv --step-limit 0 {options} ./check.sh")).exits(0).says(told);
    }
}

#[test]
fn relaxations_and_other_options_reach_the_validator() {
    let workspace = Workspace::new();
    spy(&workspace);
    let relaxations = "--before-hlsl-legalization --relax-block-layout --relax-logical-pointer --relax-struct-store \
                       --scalar-block-layout --skip-block-layout";
    let others = "--validator-arg --max-id-bound --validator-arg=5000 --target-env vulkan1.2";
    workspace
        .shrink(&format!("in.spv -o out.spv --step-limit 2 --validator ./spy.sh {relaxations} {others} true"))
        .exits(0);
    let expected = format!("--target-env vulkan1.2 {relaxations} --max-id-bound 5000 ");
    assert!(workspace.log("options").last().unwrap().starts_with(&expected), "{:?}", workspace.log("options"));
}

#[test]
fn a_missing_validator_or_an_option_that_it_refuses_is_an_error() {
    let workspace = Workspace::new();
    workspace.shrink("in.spv -o out.spv --validator ./nothing ./check.sh").exits(1).says("./nothing was not found");
    workspace.shrink("in.spv -o out.spv --target-env vulcan ./check.sh").exits(1).says("does not take");
    workspace.shrink("in.spv -o out.spv --validator-arg --nonsense ./check.sh").exits(1).says("does not take");
}

#[test]
fn with_no_validator_there_is_one_warning_and_the_result_is_called_unvalidated() {
    let workspace = Workspace::new();
    let mut command = workspace.shrink_command("in.spv -o out.spv --grep OpFDiv");
    command.env("PATH", workspace.outside("")).arg(tool("spirv-dis").get_program());
    let outcome = Outcome::of(&mut command).exits(0).says("no spirv-val").says("unvalidated");
    assert_eq!(outcome.stderr.matches("warning").count(), 1);
    workspace.assert_reduced();
    assert!(workspace.is_valid("out.spv", &[]));
}

#[test]
fn the_users_validator_decides_unless_validation_is_off() {
    let workspace = Workspace::new();
    fussy(&workspace);
    workspace.shrink("in.spv -o out.spv --validator fussy.sh --stats s.json ./check.sh").exits(0);
    assert!(workspace.disassembly("out.spv").contains("OpFMul"));
    assert!(workspace.json("s.json")["invalid_candidates"].as_u64().unwrap() > 0);
    workspace.shrink("in.spv -o out.spv --validator fussy.sh --no-validate ./check.sh").exits(0).says("unvalidated");
    assert!(!workspace.disassembly("out.spv").contains("OpFMul"));
}

#[test]
fn fail_on_validation_error_stops_at_a_move_that_should_have_been_valid() {
    let workspace = Workspace::new();
    fussy(&workspace);
    let outcome = workspace.shrink("in.spv -o out.spv --validator fussy.sh --fail-on-validation-error ./check.sh");
    outcome.exits(1).says("no product");
    assert!(workspace.disassembly("out.spv").contains("OpFDiv"));
}

#[test]
fn an_invalid_input_is_reduced_with_its_first_error_or_none() {
    let workspace = Workspace::new();
    workspace.write("in.spv", assemble(&SHADER.replace("OpFAdd", "OpIAdd"), "spv1.0"));
    witness(&workspace, "");
    workspace.shrink("in.spv -o out.spv -j1 ./witness.sh").exits(0).says("The input is invalid");
    let seen = workspace.log("seen");
    assert!(seen.iter().all(|line| line == "verdict " || line.contains("Expected int scalar")), "{seen:?}");
    workspace.assert_reduced();

    workspace.shrink("in.spv -o out.spv 'spirv-dis {} | grep -q OpIAdd'").exits(0).says("(invalid, like the input)");
    assert!(workspace.read("out.spv").len() < workspace.read("in.spv").len() / 2);
}

#[test]
fn a_validator_that_crashes_or_hangs_on_the_input_is_left_out() {
    let workspace = Workspace::new();
    for (body, told) in [("kill -SEGV $$", "validator crashes"), ("sleep 300", "validator hangs")] {
        workspace.script("broken.sh", body);
        let outcome = workspace.shrink("in.spv -o out.spv --step-limit 8 --validator broken.sh ./check.sh");
        outcome.exits(0).says(told).says("unvalidated");
        workspace.assert_reduced();
    }
}

#[test]
fn a_candidate_that_crashes_the_validator_is_not_tested() {
    let workspace = Workspace::new();
    workspace.script("frail.sh", r#"for module; do :; done; spirv-dis "$module" | grep -q OpFMul || kill -ABRT $$"#);
    workspace.shrink("in.spv -o out.spv --step-limit 12 --validator frail.sh ./check.sh").exits(0);
    assert!(workspace.disassembly("out.spv").contains("OpFMul"));
}

/// Reduces with a stand-in for the validator, and gives the result and how often that was started.
fn reduce_with_validator(workspace: &Workspace, body: &str) -> (Vec<u8>, usize) {
    let before = workspace.log("starts").len();
    workspace.script("stand-in.sh", &format!(r#"echo >>"$OUTSIDE/starts"; for module; do :; done; {body}"#));
    workspace.shrink("in.spv -o out.spv -j1 --validator ./stand-in.sh ./check.sh").exits(0);
    (workspace.read("out.spv"), workspace.log("starts").len() - before)
}

/// Prints what `spirv-val` 2026.4 does for a folder, whichever release is installed.
const JUDGES_FOLDERS: &str = r#"[ -d "$module" ] || exec spirv-val "$@"
status=0
for file in "$module"/*.spv; do
  [ -e "$file" ] || continue
  said=$(spirv-val "$1" "$2" "$file" 2>&1) && continue
  printf '%s\n' "$said" | sed "s|^error: line |error: $file:|" >&2
  status=1
done
exit $status"#;

#[test]
fn a_validator_that_judges_folders_sees_fewer_single_modules_for_the_same_result() {
    let workspace = Workspace::new();
    let (expected, singly) = reduce_with_validator(&workspace, r#"[ -f "$module" ] && exec spirv-val "$@""#);
    let counts_folders = format!(r#"[ -d "$module" ] && echo >>"$OUTSIDE/folders"; {JUDGES_FOLDERS}"#);
    let (result, starts) = reduce_with_validator(&workspace, &counts_folders);
    let alone = starts - workspace.log("folders").len();
    assert!(result == expected && alone < singly, "{alone} and {singly} single modules");
}

#[test]
fn a_rule_that_a_script_applies_only_to_a_single_file_holds_for_every_candidate() {
    let workspace = Workspace::new();
    let rule =
        r#"[ -f "$module" ] && ! spirv-dis "$module" 2>&1 | grep -q OpFMul && echo 'error: no product' && exit 1"#;
    workspace.script(
        "check.sh",
        r#"spirv-dis "$1" | grep -q OpFMul || echo >>"$OUTSIDE/unwanted"; spirv-dis "$1" | grep -q OpFDiv"#,
    );
    reduce_with_validator(&workspace, &format!("{rule}; {JUDGES_FOLDERS}"));
    workspace.assert_reduced();
    assert!(workspace.log("unwanted").is_empty());
}

#[test]
fn a_module_that_crashes_the_validator_does_not_take_its_folder_along() {
    let workspace = Workspace::new();
    let crashes = r#"for file in "$module" "$module"/*.spv; do
  [ -f "$file" ] && spirv-dis "$file" 2>&1 | grep -q 'OpEntryPoint Vertex' && echo >>"$OUTSIDE/crashes" && kill -SEGV $$
done"#;
    let singly =
        reduce_with_validator(&workspace, &format!("[ -f \"$module\" ] || exit 1; {crashes}; exec spirv-val \"$@\""));
    assert_eq!(reduce_with_validator(&workspace, &format!("{crashes}; {JUDGES_FOLDERS}")).0, singly.0);
    assert!(workspace.log("crashes").len() > 2);
}

#[test]
fn a_validator_that_passes_any_folder_is_asked_about_each_module() {
    let workspace = Workspace::new();
    reduce_with_validator(&workspace, r#"[ -d "$module" ] || exec spirv-val "$@""#);
    assert!(workspace.is_valid("out.spv", &["--target-env", "vulkan1.0"]));
}

#[test]
fn a_validator_that_cannot_open_its_file_is_an_error() {
    let workspace = Workspace::new();
    workspace.script("blind.sh", r#"for module; do :; done; echo "error: file does not exist '$module'" >&2; exit 1"#);
    workspace.shrink("in.spv -o out.spv --validator ./blind.sh ./check.sh").exits(1).says("cannot open its file");
}

#[test]
fn a_script_sees_no_invalid_cut_of_a_large_module() {
    let workspace = Workspace::new();
    workspace.write("in.spv", include_bytes!("../../../examples/loop-peeling/shader.spv"));
    workspace.script("named.sh", r#"for module; do :; done; spirv-dis "$module" | grep -q OpName"#);
    workspace.script("witness.sh", r#"./named.sh "$1" || echo >>"$OUTSIDE/invalid"; spirv-dis "$1" | grep OpIAdd"#);
    let reduce =
        |check| workspace.shrink(&format!("in.spv -o out.spv -j1 --step-limit 6 --validator ./named.sh {check}"));
    reduce("./witness.sh").exits(0);
    assert_eq!(workspace.log("invalid").len(), 0);

    reduce("--grep OpIAdd -- ./witness.sh {}").exits(0);
    assert!(!workspace.log("invalid").is_empty() && workspace.disassembly("out.spv").contains("OpName"));
}
