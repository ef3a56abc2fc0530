//! The help, and options that make no sense together.

use crate::common::Workspace;

#[test]
fn the_short_help_fits_a_screen_and_the_long_one_has_the_rest() {
    let workspace = Workspace::new();
    let short = workspace.shrink("-h").exits(0).stdout;
    assert!(short.lines().count() <= 45 && short.lines().all(|line| line.len() <= 80), "{short}");
    let long = workspace.shrink("--help").exits(0).stdout;
    for option in ["--crash ", "--vulkan", "--wrong-result", "--report"] {
        assert!(short.contains(option), "{option}");
    }
    assert!(regex::Regex::new(r"(?m)^(  -\w, |      )--[a-z]").unwrap().find_iter(&long).count() <= 62);
    workspace
        .shrink("in.spv -o out.spv --step-limit 0 -v --scalar-block-layout ./check.sh")
        .says(" --scalar-block-layout");
    for option in ["--launcher", "--whole-file", "--seed"] {
        assert!(long.contains(option) && !short.contains(option), "{option}");
    }
}

#[test]
fn options_that_make_no_sense_together_are_refused_with_the_reason() {
    let workspace = Workspace::new();
    workspace.write("folder/a.spv", workspace.read("in.spv"));
    for (line, reason) in [
        ("in.spv -o o --vulkan ./check.sh", "takes the place of the command"),
        ("in.spv -o o --vulkan --bad-output", "writes no module"),
        ("in.spv -o o --vulkan --whole-file", "builds its own pipeline"),
        ("in.spv -o o --vulkan --build-only --wrong-result", "computes nothing"),
        ("in.spv -o o --device llvmpipe ./check.sh", "--vulkan"),
        ("in.spv -o o --wrong-result ./check.sh", "needs {out}"),
        ("in.spv -o o --crash --hang 1 ./check.sh", "cannot both"),
        ("in.spv -o o --crash --bad-output -- cp {} {out}", "cannot both"),
        ("in.spv -o o --slow 1 --crash ./check.sh", "stopped before its end"),
        ("in.spv -o o --seed 2 ./check.sh", "brings its own data"),
        ("in.spv -o o --crash-frames 1 --same-error ./check.sh", "needs --crash"),
        ("in.spv -o o --other-failures others ./check.sh", "only says yes or no"),
        ("in.spv -o o --whole-file --module 1 ./check.sh", "every module of one file"),
        ("in.spv -o o --with in.spv --find-pass --crash -- spirv-opt -O", "one binary module"),
        ("in.spv folder/a.spv -o o ./check.sh", "--with folder/a.spv"),
        ("folder -o o --module 1 ./check.sh", "is run alone"),
        ("folder -o o --report elsewhere ./check.sh", "the same folder as -o"),
        ("in.spv -o o --bad-output cp {} -o {out}", "put -- before that command"),
        ("in.spv -o o --crash spirv-opt -O {}", "put -- before spirv-opt"),
        ("in.spv -o o --keep-interface used ./check.sh", "--keep-interface=used"),
        ("-o o --crash -- spirv-opt -O in.spv", "the input is missing"),
        ("in.spv -o o --good cp --bad-output -- cp {} {out}", "needs {out} in the command of --good"),
        ("--run in.spv -o o", "writes no file"),
        ("--run in.spv --crash", "reduces nothing"),
        ("--run in.spv --timeout 1", "works in this process"),
        ("--run in.spv --with in.spv", "one stage"),
        ("--run in.spv --groups 1,0", "above 0"),
        ("--run in.spv --buffer data.bin", "SET.BINDING=FILE"),
        ("in.spv -o o --uniform-buffer-standard-layout ./check.sh", "--validator-arg=--uniform-buffer-standard-layout"),
    ] {
        workspace.shrink(line).exits(2).says(reason);
    }
    assert!(!workspace.path("o").exists());
}

#[test]
fn a_command_that_is_probably_a_mistake_gets_a_warning() {
    let workspace = Workspace::new();
    let shrink = |line: &str| workspace.shrink(&format!("in.spv -o out.spv --step-limit 0 {line}"));
    shrink("--crash -- spirv-val in.spv").says("warning: the command names the input in.spv");
    shrink("--crash -- spirv-val @@").says("warning: @@ is no placeholder");
    shrink("-- spirv-val {} --crash").says("warning: --crash stands after --");
    // A script may want the original to compare with, and options of its own.
    for meant in ["-- ./check.sh in.spv --report", "--crash -- spirv-link {} in.spv -o {out} --crash"] {
        shrink(meant).never_says("warning:");
    }
}
