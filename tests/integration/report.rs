//! The bundle of `--report`: it runs anywhere, keeps text as text, and under `--anonymize` gives nothing away.

use std::fs;
use std::path::{Path, PathBuf};

use crate::common::{HAS_FDIV, Outcome, SHADER, Workspace, assemble, names_in, project_file, succeed, tool};
use pulldown_cmark::{Event, Parser, Tag};
use walkdir::WalkDir;

/// Most tests are about the bundle, not about how small its module is.
const QUICK: &str = "in.spv -o out.spv --step-limit=1 --report bundle";
/// As version 0.1.0 wrote it, for `check.sh` on the shader of the workspace.
const OLD_BUNDLE: &str = "tests/inputs/bundle-0.1.0";
const HOSTILE: &str = "a b'\"`touch $OUTSIDE/ran`$(touch $OUTSIDE/ran);\n```\n~~~\n# title\n<img src=x> [a](b) \\";

/// Moves the bundle away and removes all else of the user's, as if it had gone to a maintainer.
fn send_away(workspace: &Workspace) -> PathBuf {
    let bundle = workspace.outside("received it's here");
    fs::rename(workspace.path("bundle"), &bundle).unwrap();
    fs::remove_dir_all(workspace.folder()).unwrap();
    fs::create_dir(workspace.folder()).unwrap();
    bundle
}

fn repro(workspace: &Workspace, bundle: &Path) -> Outcome {
    Outcome::of(&mut workspace.command(bundle.join("repro.sh")))
}

/// The script must tell the module from one without an `OpFDiv`.
#[track_caller]
fn assert_repro_judges(workspace: &Workspace) {
    let bundle = send_away(workspace);
    let before = names_in(&bundle);
    repro(workspace, &bundle).exits(0);
    fs::write(bundle.join("reduced.spv"), assemble(&SHADER.replace("OpFDiv", "OpFSub"), "spv1.0")).unwrap();
    repro(workspace, &bundle).exits(1);
    assert_eq!(names_in(&bundle), before);
    assert!(names_in(&workspace.folder()).is_empty() && names_in(&workspace.temporary_folder()).is_empty());
}

#[test]
fn a_real_crash_is_reported_and_shows_after_a_move() {
    let workspace = Workspace::new();
    workspace.write("in.spv", include_bytes!("../../examples/loop-peeling/shader.spv"));
    let command = "in.spv -o out.spv --step-limit=12 --report bundle --crash -- spirv-opt --loop-peeling {} -o {out}";
    workspace.shrink(command).exits(0).never_says("does not show");
    assert_eq!(names_in(&workspace.path("bundle")), ["reduced.spv", "reduced.spvasm", "report.md", "repro.sh"]);
    let (module, assembly) = (workspace.read("bundle/reduced.spv"), workspace.text("bundle/reduced.spvasm"));
    assert_eq!(module, workspace.read("out.spv"));
    assert_eq!(assemble(&assembly, "spv1.0")[20..], module[20..]);

    let report = workspace.text("bundle/report.md");
    for part in [
        "# `spirv-opt --loop-peeling` dies of SIGSEGV",
        "spirv-opt --loop-peeling reduced.spv -o out.spv",
        "- `spirv-opt`: `SPIRV-Tools ",
        &format!("from 49608 to {} bytes", module.len()),
        "SPIR-V 1.0, and valid for `vulkan1.0` according to `spirv-val`",
        "format 1",
    ] {
        assert!(report.contains(part), "{part:?} is not in:\n{report}");
    }
    repro(&workspace, &send_away(&workspace)).exits(0);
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
        ("--hang 0.5", "sleep 60", "exit 0"),
        ("--bad-output", r#"head -c 200 "$1" >"$2""#, r#"cp "$1" "$2""#),
    ] {
        let workspace = Workspace::new();
        workspace.script("tool", &format!("if {HAS_FDIV}; then {on_failure}; else {otherwise}; fi"));
        workspace
            .shrink(&format!("{QUICK} --step-limit=0 {check} -- ./tool {{}} {{out}}"))
            .exits(0)
            .never_says("warning");
        assert_repro_judges(&workspace);
    }
}

#[test]
fn scripts_come_along_however_they_were_named() {
    for command in [
        "check.sh",
        "-- sh sub/plain.sh",
        "../../../outside/far.sh",
        "-- './check.sh {} && true'",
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
    workspace.shrink(&format!("{QUICK} ./check.sh")).exits(0).says("repro.sh does not show").says("--copy");
}

#[test]
fn repro_retries_a_flaky_failure() {
    let workspace = Workspace::new();
    workspace.script("check.sh", r#"echo >>"$OUTSIDE/runs"; [ $(($(wc -l <"$OUTSIDE/runs") % 3)) -eq 0 ]"#);
    workspace.shrink(&format!("{QUICK} -j1 --retries 2 ./check.sh")).exits(0).never_says("does not show");
    repro(&workspace, &send_away(&workspace)).exits(0);
}

#[test]
fn the_report_has_the_short_command_after_find_pass() {
    let workspace = Workspace::new();
    workspace.write("in.spv", include_bytes!("../../examples/loop-peeling/shader.spv"));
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
fn a_bundle_of_the_first_release_reproduces_is_an_input_and_is_replaced() {
    let workspace = Workspace::new();
    // A checkout dates its files at will, and in a bundle the report is the newest.
    for name in ["files/check.sh", "reduced.spv", "reduced.spvasm", "repro.sh", "report.md"] {
        workspace.executable(Path::new("bundle").join(name), fs::read(project_file(OLD_BUNDLE).join(name)).unwrap());
    }
    repro(&workspace, &workspace.path("bundle")).exits(0);
    for name in ["reduced.spv", "reduced.spvasm", "report.md"] {
        workspace.shrink(&format!("bundle/{name} -o out.spv --step-limit=0 ./check.sh")).exits(0);
        assert_eq!(workspace.read("out.spv")[20..], workspace.read("bundle/reduced.spv")[20..], "{name}");
    }
    workspace.shrink(&format!("{QUICK} ./check.sh")).exits(0).says("Replaced the bundle");
    assert_repro_judges(&workspace);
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
    for part in
        ["on 2 SPIR-V modules", "./link reduced.spv --lib=reduced.2.spv", "error: --lib=reduced.2.spv", "OpFRem"]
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
        repro(&workspace, &bundle).exits(0);
        fs::write(bundle.join(name), SHADER).unwrap();
        repro(&workspace, &bundle).exits(1);
    }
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

#[test]
fn an_anonymous_bundle_gives_nothing_away() {
    let workspace = Workspace::new();
    let source = "#version 450\n// Trade secret: the lava look.\nlayout(location = 0) in float heatLevel;\n\
                  layout(location = 0) out float glowAmount;\nvoid main() { glowAmount = 1.0 / heatLevel; }\n";
    workspace.write("volcano.frag", source);
    succeed(tool("glslangValidator").current_dir(workspace.folder()).args([
        "-V",
        "-gVS",
        "volcano.frag",
        "-o",
        "volcano.spv",
    ]));
    // It prints what it remembers from the input, as a tool with a cache would.
    let tool = format!(r#"{HAS_FDIV} && echo "error: $(cat "$OUTSIDE/memory") of $USER in $HOME/x: $2" && exit 3"#);
    workspace.write(workspace.outside("memory"), format!("{} in volcano.spv\n{source}", "glowAmount"));
    let home = workspace.folder().parent().unwrap().to_owned();
    let script = workspace.script(home.join("volcano-tool.sh"), &tool);

    for limit in ["--step-limit=5", "--step-limit=1000"] {
        let mut command =
            workspace.shrink_command(&format!("volcano.spv -o out.spvasm --anonymize --report bundle {limit}"));
        command.args(["--same-error", "--grep", "glowAmount in", "--"]).arg(&script).args(["{}", "heatLevel"]);
        let outcome =
            Outcome::of(command.arg(workspace.path("volcano.spv")).env("HOME", &home).env("USER", "wilhelmina"));
        outcome.exits(0).says("copied as they are").never_says("does not show");
        let secrets =
            ["volcano", "heatLevel", "glowAmount", "lava", "main", "float", "wilhelmina", home.to_str().unwrap()];
        let files = WalkDir::new(workspace.path("bundle")).into_iter().map(|entry| entry.unwrap().into_path());
        for file in files.filter(|file| file.is_file()).chain([workspace.path("out.spvasm")]) {
            let content = file.file_name().unwrap().to_string_lossy().into_owned() + &workspace.text(&file);
            assert_eq!(secrets.iter().find(|secret| content.contains(**secret)), None, "{content}");
        }
    }
    repro(&workspace, &send_away(&workspace)).exits(0);
}

#[test]
fn an_anonymous_bundle_hides_names_in_options_paths_and_folders() {
    let workspace = Workspace::new();
    let folder = workspace.path("Zeus");
    workspace.write("Zeus/Deep_Water.frag.spv", assemble(&SHADER.replace("\"halve\"", "\"heatLevel\""), "spv1.0"));
    workspace.write("Zeus/Deep_Water.json", "{}");
    workspace.write(workspace.outside("path"), "build/Apollo/cache.bin");
    let body = format!(r#"{HAS_FDIV} && echo "error: cannot write $(cat "$OUTSIDE/path") in $PWD" && exit 3"#);
    workspace.script("Zeus/tool", &body);

    let mut command = workspace.shrink_command(
        "Deep_Water.frag.spv -o out.spv --anonymize --step-limit=3 --report ../bundle --same-error \
         -- ./tool {} -DheatLevel=1 --fast-math --pipeline Deep_Water.json",
    );
    Outcome::of(command.current_dir(folder)).exits(0).never_says("does not show");
    for name in ["bundle/report.md", "bundle/repro.sh"] {
        let text = workspace.text(name);
        assert_eq!(
            ["Zeus", "Apollo", "Deep_Water", "heatLevel"].iter().find(|secret| text.contains(**secret)),
            None,
            "{text}"
        );
        assert!(text.contains("-D___=1 --fast-math"), "{text}");
    }
    assert_repro_judges(&workspace);
}

#[test]
fn an_anonymous_command_keeps_a_name_that_the_result_keeps() {
    let workspace = Workspace::new();
    workspace.script("tool", &format!(r#"{HAS_FDIV} && grep -q "$3" "$1""#));
    let options = "--step-limit=5 --anonymize --keep-interface -- ./tool {} --entry main";
    workspace.shrink(&format!("{QUICK} {options}")).exits(0).never_says("does not show");
    assert!(workspace.text("bundle/repro.sh").contains("--entry main"));
}
