//! Which of the user's files a bundle takes, and which files are never written.

use std::fs;

use super::receiving::QUICK;
use crate::common::processes::{Signal, start, stop};
use crate::common::{HAS_FDIV, Outcome, Workspace, names_in, native, wait_until};

#[test]
fn of_the_files_that_a_script_mentions_only_the_needed_ones_go_along() {
    let workspace = Workspace::new();
    for name in ["a.txt", "b.txt", "shader.frag", "z.txt", ".env"] {
        workspace.write(name, "");
    }
    workspace.write("common.sh", ". ./deep.sh");
    workspace.write("deep.sh", "");
    let body = format!("# in.spv is made of shader.frag.\ncat a.txt b.txt z.txt .env\n. ./common.sh\n{HAS_FDIV}");
    workspace.script("check.sh", &body);
    workspace.shrink(&format!("{QUICK} ./check.sh")).exits(0).never_says("does not show");
    assert_eq!(names_in(&workspace.path("bundle/files")), ["check.sh", "common.sh", "deep.sh"]);
}

#[test]
fn a_dotfile_or_an_input_goes_in_only_by_copy() {
    let workspace = Workspace::new();
    for name in [".env", ".keys/id", "kit/.git/config", "kit/.needed", "kit/data"] {
        workspace.write(name, "");
    }
    workspace.script("check.sh", &format!("[ -f .env ] && [ -f in.spv ] && {HAS_FDIV}"));
    let command = "-- ./check.sh {} .env --key=.keys/id in.spv";
    workspace.shrink(&format!("{QUICK} {command}")).exits(0).says("does not show");
    assert_eq!(names_in(&workspace.path("bundle/files")), ["check.sh"]);
    workspace.shrink(&format!("{QUICK} --copy .env --copy in.spv {command}")).exits(0).never_says("does not show");
    assert_eq!(names_in(&workspace.path("bundle/files")), [".env", "check.sh", "in.spv"]);

    workspace.script("check.sh", "[ -f kit/.needed ]");
    workspace.shrink(&format!("{QUICK} --copy kit ./check.sh")).exits(0).never_says("does not show");
    assert_eq!(names_in(&workspace.path("bundle/files/kit")), [".needed", "data"]);
}

#[test]
fn an_edit_is_seen_whatever_its_date_and_a_new_date_is_no_edit() {
    let workspace = Workspace::new();
    let line = format!("{QUICK} ./check.sh");
    workspace.shrink(&line).exits(0);
    workspace.write("bundle/repro.sh", workspace.read("bundle/repro.sh"));
    workspace.shrink(&line).exits(0).says("Replaced");
    let edited = workspace.write("bundle/files/check.sh", "mine");
    fs::File::options().write(true).open(&edited).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    workspace.shrink(&line).exits(1).says(&native("files/check.sh, which has been edited"));
    assert_eq!(workspace.text(edited), "mine");
}

#[test]
fn an_interrupt_does_not_cost_a_finished_bundle() {
    let workspace = Workspace::new();
    workspace.shrink(&format!("{QUICK} ./check.sh")).exits(0);
    let before = workspace.read("bundle/reduced.spv");
    workspace.script("check.sh", r#"mkdir "$OUTSIDE/seen" || { echo >"$OUTSIDE/stalled"; sleep 3000; }"#);
    let child = start(&mut workspace.shrink_command(&format!("{QUICK} ./check.sh")));
    wait_until("the search starts", || !workspace.log("stalled").is_empty());
    stop(child, Signal::Interrupt).exits(130).says("stays as it is");
    assert_eq!(workspace.read("bundle/reduced.spv"), before);
}

#[test]
fn a_bundle_may_be_the_current_folder_or_a_mount_point() {
    let workspace = Workspace::new();
    fs::create_dir_all(workspace.path("bundle/lost+found")).unwrap();
    for _ in 0..2 {
        let mut command = workspace.shrink_command("../in.spv -o ../out.spv --step-limit 1 --report . ../check.sh");
        Outcome::of(command.current_dir(workspace.path("bundle"))).exits(0).never_says("does not show");
    }
    assert!(workspace.path("bundle/report.md").exists() && workspace.path("bundle/lost+found").exists());
    workspace.shrink(&format!("{QUICK} bundle/files/check.sh")).exits(1).says("is read by this reduction");
}

#[test]
fn no_output_may_have_the_name_of_a_file_that_is_read() {
    let workspace = Workspace::new();
    let names =
        ["helper.sh", "lib.spv", "data.bin", "kit/table", "flags.txt", "c0003.spv", "folder/0001.spv", "linked.spv"];
    for name in names {
        workspace.write(name, if name == "helper.sh" { Vec::new() } else { workspace.read("in.spv") });
    }
    #[cfg(unix)]
    std::os::unix::fs::symlink("../linked.spv", workspace.path("folder/link.spv")).unwrap();
    workspace.script("count.sh", r#"echo >>"$OUTSIDE/runs"; . ./helper.sh"#);
    for line in [
        "in.spv -o count.sh ./count.sh",
        "in.spv -o o.spv --stats count.sh -- sh count.sh",
        "in.spv -o o.spv --stats helper.sh ./count.sh",
        "in.spv -o lib.spv -- ./count.sh {} lib.spv",
        "in.spv -o flags.txt -- ./count.sh {} -Oconfig=flags.txt",
        "in.spv -o kit/table --copy kit ./count.sh",
        "in.spv -o data.bin --no-undefined --buffer 0.0=data.bin ./count.sh",
        "in.spv -o o.spv --stats data.bin --no-undefined --push-constants data.bin ./count.sh",
        "in.spv -o o.spv --copy c0003.spv --temp-file-prefix c ./count.sh",
        "folder -o found --temp-file-prefix folder/ ./count.sh",
        "folder -o found --stats folder/0001.spv ./count.sh",
        #[cfg(unix)]
        "folder -o found --stats linked.spv ./count.sh",
    ] {
        workspace.shrink(line).exits(1).says("which is never changed");
    }
    assert!(workspace.log("runs").is_empty() && !workspace.path("found").exists());
}

#[test]
fn a_scratch_file_of_the_command_may_have_the_name_of_the_output() {
    let workspace = Workspace::new();
    workspace.script("check.sh", &format!(r#"cp "$1" out.spv; {HAS_FDIV} # see s.json"#));
    for _ in 0..2 {
        workspace.shrink("in.spv -o out.spv --stats s.json --step-limit 1 -- ./check.sh {} -o out.spv").exits(0);
    }
}
