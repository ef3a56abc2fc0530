//! The usage line, every way of naming a command, and what is said when one does not work.

use crate::common::{HAS_FDIV, Outcome, Workspace, names_in, quoted};

/// A few verdicts show that a command is started rightly.
fn reduces_with(workspace: &Workspace, command: &str) {
    let _ = std::fs::remove_file(workspace.path("out.spv"));
    workspace.shrink(&format!("in.spv -o out.spv --step-limit 6 {command}")).exits(0).never_says("warning");
    workspace.assert_reduced();
}

fn is_refused(workspace: &Workspace, command: &str) -> Outcome {
    let outcome = workspace.shrink(&format!("in.spv -o out.spv {command}")).exits(1);
    assert!(!workspace.path("out.spv").exists());
    outcome
}

#[test]
fn a_script_is_found_by_any_path_or_by_its_bare_name() {
    let workspace = Workspace::new();
    workspace.script("../above.sh", HAS_FDIV);
    workspace.script("with space.sh", HAS_FDIV);
    let absolute = workspace.script(workspace.outside("far.sh"), HAS_FDIV);
    for command in ["./check.sh", "check.sh", "-- check.sh", "../above.sh", "'with space.sh'", &quoted(absolute)] {
        reduces_with(&workspace, command);
    }
}

#[test]
#[cfg_attr(windows, ignore = "`windows/commands.rs` has the case for Windows")]
fn a_script_needs_no_shebang() {
    let workspace = Workspace::new();
    workspace.executable("plain", HAS_FDIV);
    reduces_with(&workspace, "./plain");
    reduces_with(&workspace, "--memory-limit 2G ./plain");
}

#[test]
#[cfg_attr(windows, ignore = "`windows/commands.rs` has the case for Windows")]
fn a_script_that_names_its_interpreter_needs_no_run_bit() {
    let workspace = Workspace::new();
    let script = workspace.write("no-bit.sh", format!("#! /usr/bin/env sh \n{HAS_FDIV}"));
    let permissions = script.metadata().unwrap().permissions();
    for command in ["./no-bit.sh", "'./no-bit.sh {} && true'", "--no-sandbox no-bit.sh"] {
        reduces_with(&workspace, command);
    }
    assert_eq!(script.metadata().unwrap().permissions(), permissions);
}

#[test]
fn an_interpreter_gets_its_script() {
    let workspace = Workspace::new();
    let source =
        "import subprocess, sys\nsys.exit(b'OpFDiv' not in subprocess.check_output(['spirv-dis', sys.argv[1]]))\n";
    workspace.write("check.py", source);
    workspace.write("../above.sh", HAS_FDIV);
    reduces_with(&workspace, "-- python3 check.py");
    reduces_with(&workspace, "sh ../above.sh");
}

#[test]
#[cfg_attr(windows, ignore = "`windows/commands.rs` has the case for Windows")]
fn one_word_that_names_nothing_is_a_shell_line_and_gets_the_path_quoted() {
    let workspace = Workspace::new();
    workspace.script("options.sh", &format!("[ \"$1\" = -v ] && shift && {HAS_FDIV}"));
    let odd_folder = r#"--work-dir "../it's \$(touch pwned) {out}""#;
    reduces_with(&workspace, &format!("{odd_folder} -- './options.sh -v'"));
    reduces_with(&workspace, &format!("{odd_folder} 'spirv-dis {{}} | grep -q OpFDiv'"));
}

#[test]
fn a_script_reads_its_config_and_calls_its_helper() {
    let workspace = Workspace::new();
    workspace.write("config", "OpFDiv");
    workspace.script("lib/helper", r#"spirv-dis "$1" | grep -q "$(cat ./config)""#);
    workspace.script("outer.sh", r#"./lib/helper "$1""#);
    reduces_with(&workspace, "./outer.sh");
}

#[test]
fn the_words_arrive_unchanged_and_an_absolute_spv_path_comes_last() {
    let workspace = Workspace::new();
    workspace.script("show.sh", r#"printf '%s\n' "$@" >"$OUTSIDE/words""#);
    workspace.shrink(r#"in.spv -o out.spv --step-limit 0 -- ./show.sh -j 'a b' '$HOME' '*' '' '"'"#).exits(0);
    let words = workspace.log("words");
    assert_eq!(words[..6], ["-j", "a b", "$HOME", "*", "", "\""]);
    assert!(words.len() == 7 && std::path::Path::new(&words[6]).has_root() && words[6].ends_with(".spv"), "{words:?}");
}

#[test]
fn braces_take_the_path_and_out_is_a_fresh_one() {
    let workspace = Workspace::new();
    let body = format!(r#"[ $# = 2 ] && [ ! -e "$2" ] && touch "$2" && set -- "${{1#--in=}}" && {HAS_FDIV}"#);
    workspace.script("marks.sh", &body);
    reduces_with(&workspace, "-j1 -- ./marks.sh --in={} {out}");
}

#[test]
fn options_may_stand_anywhere() {
    let workspace = Workspace::new();
    workspace.shrink("--step-limit=6 in.spv ./check.sh -o out.spv -j 2").exits(0);
    workspace.assert_reduced();
}

#[test]
#[cfg(unix)]
fn names_may_hold_spaces_quotes_newlines_and_bytes_that_are_not_utf8() {
    use std::{ffi::OsStr, os::unix::ffi::OsStrExt};

    let workspace = Workspace::new();
    let odd = |ending: &str| OsStr::from_bytes(&[b"a 'b\"\n\xff$x", ending.as_bytes()].concat()).to_owned();
    let folder = workspace.path(odd("-folder"));
    workspace.write(folder.join(odd(".spv")), workspace.read("in.spv"));
    let body = format!(r#"[ "$1.sh" = "${{0##*/}}" ] && shift && {HAS_FDIV}"#);
    workspace.script(folder.join(odd(".sh")), &body);
    let mut command = workspace.shrink_command("--step-limit 6");
    command.current_dir(&folder).arg(odd(".spv")).arg("-o").arg(odd(".out"));
    command.arg("--work-dir").arg(odd("-work")).arg("--state").arg(odd("-state")).args([odd(".sh"), odd("")]);
    Outcome::of(&mut command).exits(0);
    workspace.write("out.spv", workspace.read(folder.join(odd(".out"))));
    workspace.assert_reduced();
}

#[test]
#[cfg_attr(windows, ignore = "`windows/commands.rs` has the case for Windows")]
fn a_command_that_cannot_start_gets_its_cause_named() {
    let workspace = Workspace::new();
    workspace.write("no-bit.sh", "exit 0\n");
    workspace.executable("crlf.sh", "#!/bin/sh\r\nset -e\r\n");
    workspace.executable("crlf-env.sh", "#!/usr/bin/env sh\r\nexit 0\r\n");
    workspace.executable("lost.sh", "#!/no/such/shell\n");
    workspace.executable("marked.py", "\u{feff}#!/usr/bin/env python3\nprint(1)\n");
    workspace.write("folder/file", "");
    for (command, cause) in [
        ("./missing.sh", "not found"),
        ("missing-tool argument", "not found"),
        ("--same-error missing-tool", "not found"),
        ("'./missing.sh -v'", "not found"),
        ("./no-bit.sh", "chmod +x ./no-bit.sh"),
        ("no-bit.sh", "chmod +x"),
        ("'./no-bit.sh -v'", "chmod +x"),
        ("./crlf.sh", "CRLF"),
        ("./crlf-env.sh", "CRLF"),
        ("sh crlf.sh", "CRLF"),
        ("./lost.sh", "/no/such/shell"),
        ("./marked.py", "byte order mark"),
        ("./folder", "is a folder"),
    ] {
        is_refused(&workspace, command).says(cause);
    }
}

#[test]
fn a_dull_input_gets_the_status_both_streams_and_a_command_to_repeat() {
    let workspace = Workspace::new();
    workspace.script("dull.sh", "[ -s \"$2\" ] && echo on-stdout; echo on-stderr >&2; exit 7");
    let before = names_in(&workspace.folder());
    let outcome = is_refused(&workspace, "--stats stats.json ./dull.sh 'a b'");
    let outcome = outcome.says("not interesting").says("status 7").says("on-stdout").says("on-stderr");
    assert_eq!(names_in(&workspace.folder()), before);

    let repeat = outcome.stderr.lines().find(|line| line.contains("dull.sh")).unwrap();
    assert_eq!(workspace.type_line(repeat).exits(7).stdout, "on-stdout\n");
}

#[test]
fn a_script_that_accepts_anything_gets_a_warning() {
    Workspace::new().shrink("in.spv -o out.spv true").exits(0).says("warning: even a shader that does nothing");
}

#[test]
fn a_file_that_a_program_on_path_hides_gets_a_warning() {
    let workspace = Workspace::new();
    workspace.script("true", "exit 1");
    workspace.shrink("in.spv -o out.spv --step-limit 0 true").exits(0).says("write ./true");
}

#[test]
fn wrong_usage_exits_with_2() {
    let workspace = Workspace::new();
    for line in [
        "",
        "in.spv ./check.sh",
        "in.spv -o out.spv",
        "in.spv -o out.spv ''",
        "in.spv -o out.spv --no-such-option ./check.sh",
        "in.spv -o out.spv --grep '(' ./check.sh",
        "in.spv -o out.spv -j0 ./check.sh",
        "in.spv -o out.spv -j1000000 ./check.sh",
        "in.spv -o out.spv --timeout 0 ./check.sh",
        "in.spv -o out.spv --time-limit nan ./check.sh",
        "in.spv -o out.spv --memory-limit 512 ./check.sh",
        "in.spv -o out.spv --launcher '\"' ./check.sh",
        "in.spv -o out.spv --bad-output ./check.sh",
        "in.spv -o out.spv --hang 5 --timeout 1 ./check.sh",
        "in.spv -o out.spv --find-pass -- spirv-opt -O {} -o {out}",
        "in.spv -o out.spv --find-pass --crash ./check.sh",
        "in.spv -o out.spv --find-pass --crash -- spirv-opt {} -o {out}",
    ] {
        workspace.shrink(line).exits(2);
    }
    assert_eq!(names_in(&workspace.folder()), ["check.sh", "in.spv"]);
}

#[test]
fn the_help_the_man_page_and_the_completions_need_no_input() {
    let workspace = Workspace::new();
    for (line, expected) in [
        ("--help", "Examples:"),
        ("-h", "Built-in checks"),
        ("--version", env!("CARGO_PKG_VERSION")),
        ("--man-page", r"\-\-find\-pass"),
        ("--completions bash", "--find-pass"),
        ("--completions zsh", "--find-pass"),
    ] {
        assert!(workspace.shrink(line).exits(0).stdout.contains(expected), "{line}");
    }
}
