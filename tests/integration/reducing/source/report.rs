//! What a maintainer needs of a report.

use super::{REVERSAL, mirror};
use crate::common::Workspace;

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
}
