//! A report states the variables that steer the loader and the driver.

use crate::common::Outcome;
use crate::drivers::rig::Rig;

#[test]
#[cfg_attr(windows, ignore = "the loader's variables do not reach a program under Wine")]
fn the_report_states_them_and_the_script_sets_those_that_are_no_path() {
    let rig = Rig::new();
    rig.compile("a.comp", "layout(binding = 0) buffer Numbers { float a; }; void main() { a /= 4.0; }");
    let mut command =
        rig.on_lavapipe("a.comp.spv -o out.spv --step-limit 1 --vulkan --grep . --anonymize --report bundle");
    command.env("LP_NUM_THREADS", "1").env("RADV_DEBUG", "it's $odd").env("VK_API_TOKEN", "hunter2");
    Outcome::of(&mut command).exits(0);
    let (report, script) = (rig.text("bundle/report.md"), rig.text("bundle/repro.sh"));
    assert!(report.contains("`LP_NUM_THREADS=1`") && report.contains("`VK_ICD_FILENAMES="), "{report}");
    assert!(!report.contains("hunter2") && !report.contains("XDG_") && !script.contains("hunter2"), "{report}");
    let exports: String =
        script.lines().filter(|line| line.starts_with("export ")).map(|line| format!("{line}\n")).collect();
    let shown = exports + r#"echo "$LP_NUM_THREADS $RADV_DEBUG ${VK_ICD_FILENAMES-unset}""#;
    assert_eq!(
        Outcome::of(rig.command("sh").env_remove("VK_ICD_FILENAMES").args(["-c", &shown])).stdout,
        "1 it's $odd unset\n"
    );
}
