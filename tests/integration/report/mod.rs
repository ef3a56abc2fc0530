//! The bundle of `--report`: it runs anywhere, and keeps text as text.

mod anonymize;
mod anonymous;
mod markers;
mod own_files;
// One of its tests gives the loader a manifest, which Wine does not pass on.
#[cfg(unix)]
mod read_files;
mod receiving;

use std::fs;
use std::path::Path;

use self::receiving::{QUICK, assert_repro_judges, send_away};
use crate::common::{HAS_FDIV, Outcome, PROGRAM, REPRO, SHADER, Workspace, assemble, names_in, project_file};
use crate::drivers::rig::Rig;
use pulldown_cmark::{Event, Parser, Tag};

/// As version 0.1.0 wrote it, for `check.sh` on the shader of the workspace.
const OLD_BUNDLE: &str = "tests/released/bundle-1";
const HOSTILE: &str = "a b'\"`touch $OUTSIDE/ran`$(touch $OUTSIDE/ran);\n```\n~~~\n# title\n<img src=x> [a](b) \\";

#[test]
fn a_crash_is_reported_and_shows_after_a_move() {
    let workspace = Workspace::new();
    workspace.plant_optimizer_bugs();
    workspace.write("in.spv", include_bytes!("../../../examples/loop-peeling/shader.spv"));
    let command = "in.spv -o out.spv --step-limit=12 --report bundle --crash -- spirv-opt --loop-peeling {} -o {out}";
    workspace.shrink(command).exits(0).never_says("does not show");
    let mut names = names_in(&workspace.path("bundle"));
    names.retain(|name| !(cfg!(windows) && ["repro.cmd", "message.ps1"].contains(&name.as_str())));
    assert_eq!(names, [".shrink-bundle.json", "reduced.spv", "reduced.spvasm", "report.md", "repro.sh"]);
    let (module, assembly) = (workspace.read("bundle/reduced.spv"), workspace.text("bundle/reduced.spvasm"));
    assert_eq!(module, workspace.read("out.spv"));
    assert_eq!(assemble(&assembly, "spv1.0")[20..], module[20..]);

    let report = workspace.text("bundle/report.md");
    for part in [
        "# `spirv-opt --loop-peeling` dies of SIGSEGV",
        "spirv-opt --loop-peeling reduced.spv -o out.spv",
        "- `spirv-opt`: `SPIRV-Tools ",
        &format!("from {} to {} bytes", workspace.read("in.spv").len(), module.len()),
        "SPIR-V 1.0, and valid for `vulkan1.0` according to `spirv-val",
        "format 1",
    ] {
        assert!(report.contains(part), "{part:?} is not in:\n{report}");
    }
    workspace.repro(send_away(&workspace)).exits(0);
}

#[test]
fn repro_holds_to_each_built_in_check() {
    for (check, on_failure, otherwise) in [
        (
            "--crash",
            "echo 'f.c:1: Assertion `a[0]` failed.'; kill -ABRT $$",
            "echo 'Assertion b failed'; kill -ABRT $$",
        ),
        ("--crash", "echo 'panicked at a.rs:1:2:'; exit 101", "exit 0"),
        ("--same-error", "echo 'error: id 12 (x+) is bad' >&2; exit 3", "echo 'error: other' >&2; exit 3"),
        ("--same-error", "exit 3", "echo other; exit 3"),
        ("--grep 'a(b|c)+$'", "echo abc", "echo abcd"),
        (r"--grep '(?i)ID \d+\nnext'", "echo 'id 12'; echo next", "echo 'id d'; echo next"),
        // The PowerShell that stands in under Wine cannot start `cmd.exe`.
        #[cfg(unix)]
        ("--hang 0.5", "sleep 60", "exit 0"),
        ("--bad-output", r#"head -c 200 "$1" >"$2""#, r#"cp "$1" "$2""#),
    ] {
        let workspace = Workspace::new();
        workspace.script("tool", &format!("if {HAS_FDIV}; then {on_failure}; else {otherwise}; fi"));
        workspace
            .shrink(&format!("{QUICK} --step-limit=0 {check} -- ./tool {{}} {{out}}"))
            .exits(0)
            .never_says("does not show");
        assert_repro_judges(&workspace);
    }
}

#[test]
fn scripts_come_along_however_they_were_named() {
    for command in [
        "check.sh",
        "-- sh sub/plain.sh",
        "../../../outside/far.sh",
        "-- './check.sh {}'",
        #[cfg(unix)]
        "-- './check.sh {} && true'",
        #[cfg(unix)]
        "-- '../../../outside/far.sh {} | cat >/dev/null && ./check.sh {}'",
        "--copy ../../../outside/kit ./kit/run.sh",
        "./needs-helper.sh",
        "./no-run-bit.sh",
    ] {
        let workspace = Workspace::new();
        workspace.write("sub/plain.sh", HAS_FDIV);
        workspace.write("no-run-bit.sh", format!("#!/bin/sh\n{HAS_FDIV}"));
        workspace.write("unrelated.txt", "private");
        workspace.script("needs-helper.sh", r#"./check.sh "$1""#);
        let far = workspace.script(workspace.outside("far.sh"), HAS_FDIV);
        let kit = workspace.script(workspace.outside("kit/run.sh"), r#"spirv-dis "$1" | grep -qf kit/data/opcode"#);
        workspace.write(workspace.outside("kit/data/opcode"), "OpFDiv");
        workspace.shrink(&format!("{QUICK} {command}")).exits(0).says("copies of your files").never_says("warning");
        assert!(!workspace.path("bundle/files/unrelated.txt").exists());
        [far, kit].iter().for_each(|file| fs::remove_file(file).unwrap());
        assert_repro_judges(&workspace);
    }
}

#[test]
fn a_repro_that_lacks_a_file_is_pointed_out() {
    let workspace = Workspace::new();
    workspace.write("settings.txt", "");
    workspace.script("check.sh", &format!("[ -e set*.txt ] && {HAS_FDIV}"));
    workspace.shrink(&format!("{QUICK} ./check.sh")).exits(0).says(&format!("{REPRO} does not show")).says("--copy");
}

#[test]
fn repro_retries_a_flaky_failure() {
    let workspace = Workspace::new();
    workspace.script("check.sh", r#"echo >>"$OUTSIDE/runs"; [ $(($(wc -l <"$OUTSIDE/runs") % 3)) -eq 0 ]"#);
    workspace.shrink(&format!("{QUICK} -j1 --retries 2 ./check.sh")).exits(0).never_says("does not show");
    workspace.repro(send_away(&workspace)).exits(0);
}

#[test]
fn the_report_has_the_short_command_after_find_pass() {
    let workspace = Workspace::new();
    workspace.plant_optimizer_bugs();
    workspace.write("in.spv", include_bytes!("../../../examples/loop-peeling/shader.spv"));
    let command = "--find-pass --crash -- spirv-opt --unify-const --loop-peeling --strip-debug {} -o {out}";
    workspace.shrink(&format!("{QUICK} {command}")).exits(0);
    assert!(workspace.text("bundle/report.md").contains("\nspirv-opt --loop-peeling reduced.spv -o out.spv\n"));
}

/// The kinds of Markdown elements, in order, code spans aside.
fn structure(report: &str) -> Vec<String> {
    let kind = |event| match event {
        Event::Start(Tag::CodeBlock(_)) => Some("code".to_owned()),
        Event::Start(tag) => Some(format!("{:?}", tag.to_end())),
        Event::InlineHtml(html) => Some(html.into_string()),
        _ => None,
    };
    Parser::new(report).filter_map(kind).collect()
}

#[test]
#[cfg_attr(windows, ignore = "no file there can have such a name; `windows/report.rs` has its case")]
fn hostile_text_stays_text() {
    let bundle_for = |text: &str| {
        let workspace = Workspace::new();
        let name = text.replace('/', "");
        let in_module = format!("\"{}\"", text.replace('\\', r"\\").replace('"', "\\\""));
        workspace.write("in.spv", assemble(&SHADER.replace("\"halve\"", &in_module), "spv1.0"));
        workspace.write(workspace.outside(&format!("{name}.txt")), text);
        let body = format!(r#"[ "$1" = "-$(cat ./*.txt)" ] && shift && {HAS_FDIV} && echo error: "$(cat ./*.txt)""#);
        let script = workspace.script(&name, &format!("{body}\nexit 3\n{text}"));
        let mut command = workspace.shrink_command(&format!("{QUICK} --step-limit=0 --same-error --grep"));
        command.arg(regex::escape(text)).arg("--copy").arg(workspace.outside(&format!("{name}.txt")));
        Outcome::of(command.arg("--").arg(script).arg(format!("-{text}"))).exits(0).never_says("does not show");
        let report = workspace.text("bundle/report.md");
        assert_repro_judges(&workspace);
        assert!(!workspace.outside("ran").exists());
        report
    };
    let report = bundle_for(HOSTILE);
    assert_eq!(structure(&report), structure(&bundle_for("tame")), "{report}");
    let is_quoted = |event| matches!(event, Event::Text(text) if text.contains(HOSTILE));
    assert!(Parser::new(&report).any(is_quoted));
}

#[test]
fn the_report_fits_a_tracker() {
    let workspace = Workspace::new();
    let long_name = format!("\"{}\"", "x".repeat(70_000));
    workspace.write("in.spv", assemble(&SHADER.replace("\"halve\"", &long_name), "spv1.0"));
    workspace.script("check.sh", "echo first; head -c 200000 /dev/zero | tr '\\0' '`'; echo; echo last");
    workspace.shrink(&format!("{QUICK} --step-limit=0 ./check.sh")).exits(0);
    let report = workspace.text("bundle/report.md");
    assert!(report.len() < 65_536 && report.contains("first\n[…]\nlast") && report.contains("see `reduced.spvasm`"));
}

#[test]
fn only_an_untouched_bundle_is_replaced() {
    let workspace = Workspace::new();
    workspace.script("check.sh", r#"echo >>"$OUTSIDE/runs""#);
    workspace.write("bundle/report.md", "my own notes");
    workspace.shrink(&format!("{QUICK} ./check.sh")).exits(1).says("holds other files");
    assert_eq!(workspace.text("bundle/report.md"), "my own notes");
    assert!(workspace.log("runs").is_empty());

    fs::remove_file(workspace.path("bundle/report.md")).unwrap();
    workspace.shrink(&format!("{QUICK} ./check.sh")).exits(0).says("Wrote the bundle");
    workspace.shrink(&format!("{QUICK} ./check.sh")).exits(0).says("Replaced the bundle");
    workspace.shrink("bundle/reduced.spv -o out.spv --report bundle ./check.sh").exits(1).says("would replace");
    workspace.write("bundle/files/mine.txt", "added by hand");
    workspace.shrink(&format!("{QUICK} ./check.sh")).exits(1).says("holds other files");
}

#[test]
fn a_bundle_of_the_first_release_reproduces_is_an_input_and_is_never_replaced() {
    let workspace = Workspace::new();
    for name in ["files/check.sh", "reduced.spv", "reduced.spvasm", "repro.sh", "report.md"] {
        workspace.executable(Path::new("bundle").join(name), fs::read(project_file(OLD_BUNDLE).join(name)).unwrap());
    }
    Outcome::of(&mut workspace.command(workspace.path("bundle/repro.sh"))).exits(0);
    for name in ["reduced.spv", "reduced.spvasm", "report.md"] {
        workspace.shrink(&format!("bundle/{name} -o out.spv --step-limit=0 ./check.sh")).exits(0);
        assert_eq!(workspace.read("out.spv")[20..], workspace.read("bundle/reduced.spv")[20..], "{name}");
    }
    workspace.shrink(&format!("{QUICK} ./check.sh")).exits(1).says("no list of a bundle");
    workspace.write("bundle/reduced.spv", assemble(&SHADER.replace("OpFDiv", "OpFSub"), "spv1.0"));
    Outcome::of(&mut workspace.command(workspace.path("bundle/repro.sh"))).exits(1);
}

#[test]
fn a_bundle_covers_every_module() {
    let workspace = Workspace::new();
    workspace.write("other.spv", assemble(&SHADER.replace("OpFDiv", "OpFRem"), "spv1.0"));
    workspace
        .script("link", &format!(r#"{HAS_FDIV} && spirv-dis "${{2#--lib=}}" | grep -q OpFRem && echo "error: $2""#));
    let command = format!("{QUICK} --with other.spv --grep error -- ./link {{}} --lib={{2}}");
    workspace.shrink(&command).exits(0).never_says("warning");
    workspace.shrink(&command).exits(0).says("Replaced the bundle");

    assert_eq!(workspace.read("bundle/reduced.2.spv"), workspace.read("out.2.spv"));
    assert!(workspace.text("bundle/reduced.2.spvasm").contains("OpFRem"));
    let report = workspace.text("bundle/report.md");
    for part in ["on 2 SPIR-V modules", "link reduced.spv --lib=reduced.2.spv", "error: --lib=reduced.2.spv", "OpFRem"]
    {
        assert!(report.contains(part), "{part:?} is not in:\n{report}");
    }
    assert_repro_judges(&workspace);
}

#[test]
fn a_bundle_holds_a_whole_file_under_its_extension() {
    for (extension, name) in [("amber", "reduced.amber"), ("spvasm", "reduced.whole.spvasm")] {
        let workspace = Workspace::new();
        workspace.write(format!("test.{extension}"), format!("; RUN: it\n{SHADER}"));
        workspace.script(
            "runner",
            &format!(r#"[ "${{1##*.}}" = {extension} ] && grep -q RUN "$1" && grep -q "= OpFDiv" "$1""#),
        );
        let command = format!("test.{extension} -o out --whole-file --step-limit=3 --report bundle ./runner");
        workspace.shrink(&command).exits(0).never_says("warning");
        workspace.shrink(&command).exits(0).says("Replaced the bundle");

        assert_eq!(workspace.read(Path::new("bundle").join(name)), workspace.read("out"));
        assert!(workspace.disassembly("bundle/reduced.spv").contains("OpFDiv"));
        assert!(workspace.text("bundle/report.md").contains("; RUN: it"));
        let bundle = send_away(&workspace);
        workspace.repro(&bundle).exits(0);
        fs::write(bundle.join(name), SHADER).unwrap();
        workspace.repro(&bundle).exits(1);
    }
}

#[test]
#[cfg_attr(windows, ignore = "edits repro.sh")]
fn a_drivers_bundle_brings_its_data_and_runs_with_another_spirv_shrink() {
    let rig = Rig::new();
    rig.compile("a.comp", "layout(binding = 1) buffer Numbers { uint a; }; void main() { a += 1; }");
    rig.write(rig.outside("data.bin"), 48_878_u32.to_le_bytes());
    let options = "--vulkan --grep 48879 --buffer 0.1=../../../outside/data.bin --anonymize --step-limit=2";
    let mut command = rig.on_lavapipe(&format!("a.comp.spv -o out.spv --report bundle {options}"));
    Outcome::of(&mut command).exits(0).says("files/data.bin").never_says("does not show");
    let report = rig.text("bundle/report.md");
    assert!(
        report.contains("\nspirv-shrink --run reduced.spv --vulkan ") && report.contains("0.1=./data.bin"),
        "{report}"
    );

    let bundle = send_away(&rig);
    fs::remove_file(rig.outside("data.bin")).unwrap();
    let script = fs::read_to_string(bundle.join("repro.sh")).unwrap();
    let elsewhere: Vec<&str> = script.lines().filter(|line| !line.starts_with("ln -s")).collect();
    fs::write(bundle.join("repro.sh"), elsewhere.join("\n")).unwrap();
    let mut repro = rig.command(bundle.join("repro.sh"));
    repro.envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))));
    repro.env("PATH", format!("{}:/usr/bin:/bin", Path::new(PROGRAM).parent().unwrap().display()));
    Outcome::of(&mut repro).exits(0);
    fs::write(bundle.join("files/data.bin"), [0; 4]).unwrap();
    Outcome::of(&mut repro).exits(1);
}

#[test]
fn a_bundle_that_cannot_be_finished_is_not_begun() {
    let workspace = Workspace::new();
    workspace.write(workspace.outside("data"), "");
    // The sandboxes have their copies by the time the original goes.
    workspace.script(
        "check.sh",
        r#"[ "$(echo >>"$OUTSIDE/runs"; wc -l <"$OUTSIDE/runs")" -lt 2 ] || rm -f "$OUTSIDE/data""#,
    );
    workspace.shrink(&format!("{QUICK} --step-limit=0 -j1 --copy ../../../outside/data ./check.sh")).exits(1);
    assert_eq!(names_in(&workspace.folder()), ["check.sh", "in.spv", "out.spv"]);
}
