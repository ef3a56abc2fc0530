//! What a maintainer needs of a report.

use super::{REVERSAL, mirror};
use crate::common::{Outcome, Workspace, succeed};

fn title(workspace: &Workspace) -> String {
    workspace.text("bug/report.md").lines().next().unwrap().to_owned()
}

#[test]
fn the_report_has_the_source_line_but_not_its_folder() {
    let workspace = mirror("-g");
    workspace.shrink("in.spv -o out.spv -j1 --report bug ./check.sh").exits(0);
    let report = workspace.text("bug/report.md");
    assert!(report.contains(&format!("\n{REVERSAL}\n")) && !report.contains("lib/bits"), "{report}");
    assert!(report.lines().any(|line| line.contains("= OpBitReverse") && line.contains("; bits.h:3")), "{report}");
}

#[test]
fn the_title_has_the_error_as_it_is_for_the_result() {
    let workspace = Workspace::new();
    let body = r#"id=$(spirv-dis --raw-id "$1" | grep OpFDiv | grep -o '%[0-9]*' | head -n 1)
        [ -z "$id" ] || { echo "error: cannot divide $id"; exit 1; }"#;
    workspace.script("tool", body);
    workspace.shrink("in.spv -o out.spv -j1 --report bug --same-error -- ./tool {}").exits(0);
    let result = workspace.disassembly("out.spv");
    let id = result.lines().find(|line| line.contains("OpFDiv")).unwrap().split_whitespace().next().unwrap().to_owned();
    assert!(title(&workspace).ends_with(&format!(": `cannot divide {id}`")), "{}", title(&workspace));
}

#[test]
fn a_bad_output_is_titled_by_the_validators_error() {
    let workspace = mirror("-g");
    workspace.plant_optimizer_bugs();
    workspace.script("tool", r#"cp "$OUTSIDE/shared-merge.spv" "$2""#);
    workspace.shrink("in.spv -o out.spv --step-limit 2 --report bug --bad-output -- ./tool {} {out}").exits(0);
    assert!(title(&workspace).contains("is already a merge block"), "{}", title(&workspace));
    assert_eq!(workspace.read("bug/written.spv"), workspace.read(workspace.outside("shared-merge.spv")));
    assert!(workspace.text("bug/report.md").contains("`written.spv` is what the command wrote"));
}

/// Two compiled releases of one name. Each fails if the variable that is named after it is set.
fn build_releases(workspace: &Workspace) {
    for release in ["OLD", "NEW"] {
        let source = format!(
            r#"#include <stdio.h>
            #include <stdlib.h>
            int main(int count, char **words) {{
                if (count > 1 && words[1][0] == '-') return puts("release {release}") < 0;
                return getenv("{release}_FAILS") && puts("error: broken");
            }}"#
        );
        let source = workspace.write(workspace.outside(&format!("{release}/main.c")), source);
        succeed(workspace.command("cc").arg(&source).arg("-o").arg(source.with_file_name("spirv-opt")));
    }
}

#[test]
#[cfg_attr(windows, ignore = "needs cc")]
fn the_good_command_is_in_the_report_and_is_run_by_the_script() {
    let workspace = Workspace::new();
    build_releases(&workspace);
    let [old, new] = ["OLD", "NEW"].map(|release| workspace.outside(release).join("spirv-opt").display().to_string());
    let line = format!("in.spv -o out.spv --step-limit 2 --report bug --good '{old} {{}}' --same-error -- {new} {{}}");
    Outcome::of(workspace.shrink_command(&line).env("NEW_FAILS", "")).exits(0).never_says("does not show");
    let report = workspace.text("bug/report.md");
    for part in ["\ngood-spirv-opt reduced.spv\n", "`spirv-opt`: `release NEW`", "good command: `release OLD`"] {
        assert!(report.contains(part), "{part} is not in {report}");
    }
    let repro = |failing: &[&str]| {
        Outcome::of(workspace.command("sh").arg("bug/repro.sh").envs(failing.iter().map(|name| (name, ""))))
    };
    repro(&["NEW_FAILS"]).exits(0);
    assert!(repro(&["NEW_FAILS", "OLD_FAILS"]).exits(1).stdout.contains("The good command fails too"));
    std::fs::remove_file(old).unwrap();
    assert!(repro(&["NEW_FAILS"]).exits(0).stdout.contains("The good command was not found"));
}
