//! Files that a reduction reads: they are never written, taken for input by mistake, or shared for no use.

use crate::common::{HAS_FDIV, Outcome, Workspace};
use crate::drivers::rig::{Rig, lavapipe};

#[test]
fn a_module_that_only_a_script_reads_is_no_output() {
    let workspace = Workspace::new();
    let library = workspace.write("lib.spv", workspace.read("in.spv"));
    workspace.script("check.sh", &format!(r#"cmp "$1" "$(dirname "$0")/lib.spv"; {HAS_FDIV}"#));
    for line in ["in.spv -o lib.spv ./check.sh", "in.spv -o o.spv --stats lib.spv -- 'cmp {} lib.spv'"] {
        workspace.shrink(line).exits(1).says("which is never changed");
    }
    assert_eq!(workspace.read(library), workspace.read("in.spv"));
}

#[test]
fn a_triage_of_the_current_folder_can_be_repeated_with_all_its_own_files_in_there() {
    let workspace = Workspace::new();
    for _ in 0..2 {
        let line = ". -o bugs --stats s.json --work-dir work --state state --step-limit 2 ./check.sh";
        workspace.shrink(line).exits(0).says("Modules run: 1.");
    }
    workspace.shrink(". -o bugs --stats in.spv ./check.sh").exits(1).says("which is never changed");
}

#[test]
fn a_bundle_has_no_copy_of_a_manifest_and_an_anonymous_one_names_the_device() {
    let rig = Rig::new();
    rig.compile("a.comp", "layout(binding = 0) buffer Numbers { uint a; }; void main() { a = 48879; }");
    rig.write("Apollo/driver.json", std::fs::read(lavapipe()).unwrap());
    for (options, device) in
        [("--report named", "Apollo/driver.json"), ("--report hidden --anonymize", "--device=llvmpipe")]
    {
        let line =
            format!("a.comp.spv -o out.spv --vulkan --device Apollo/driver.json --grep 48879 --step-limit 2 {options}");
        Outcome::of(&mut rig.on_lavapipe(&line))
            .exits(0)
            .never_says("copies of your files")
            .never_says("does not show");
        let bundle = options.split(' ').nth(1).unwrap();
        assert!(rig.text(format!("{bundle}/repro.sh")).contains(device));
    }
    assert!(!(rig.text("hidden/repro.sh") + &rig.text("hidden/report.md")).contains("Apollo"));
}
