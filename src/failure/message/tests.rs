use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;
use crate::process::{Ending, Run};

#[track_caller]
fn assert_keeps(output: &str, expected: &[&str]) {
    let run = Run::printing(Ending::Exited(1), output);
    let kept = Printed::by(&run).errors(&ModuleNames::default());
    assert_eq!(kept.iter().map(|line| &line.text).collect::<Vec<_>>(), expected);
}

#[test]
fn a_harmless_error_and_a_wrapper_hide_no_cause() {
    let output =
        "error: no display is set up here\nloading\nparsing FAILED:\n  bad operand\nerror: the call returned -13";
    assert_keeps(
        output,
        &["error: no display is set up here", "parsing FAILED:", "bad operand", "error: the call returned -13"],
    );
}

#[test]
fn a_long_chain_keeps_its_context_and_its_innermost_cause() {
    let output = "Error: no luck\n\nCaused by:\n  0: in one\n  1: in two\n  2: in three\n  3: in four\n  4: TooWide\n\n\
                  Stack backtrace:\n   0: anyhow::error::new\n   1: main";
    assert_keeps(output, &["Error: no luck", "Caused by:", "0: in one", "1: in two", "3: in four", "4: TooWide"]);
}

#[test]
fn of_several_flaws_in_the_module_only_the_first_is_kept() {
    let output = "error: line 7: ID 3 is undefined\n  %5 = OpLoad %1 %3\nerror: line 9: no return\n  OpFunctionEnd";
    assert_keeps(output, &["error: line 7: ID 3 is undefined", "%5 = OpLoad %1 %3"]);
}

#[test]
fn code_under_an_error_is_not_kept() {
    let output = "error: cannot select it\n  t1: f32 = load t0\n  --> in.wgsl:3\n 3 │ let x = y\n  = it is too wide";
    assert_keeps(output, &["error: cannot select it", "= it is too wide"]);
}

#[test]
fn a_vague_error_takes_the_next_line() {
    assert_keeps(
        "error: compilation failed\ntoo many registers\nbye",
        &["error: compilation failed", "too many registers"],
    );
}

#[test]
fn asides_are_no_errors() {
    for aside in [
        "warning: errors are fatal here",
        "a.c:3: warning: cannot inline",
        "warning[E1]: it may fail",
        "[12:00 WARN  tool] unknown decoration",
        "SPIR-V WARNING:\n    Unsupported capability",
        "2 errors generated.",
        "done, with no errors",
        "./wrap: line 2: 4711 Floating point exception(core dumped) tool",
        "Bus error",
        "  #3 0x55 in assert_fail x.c:3",
        "   2: core::panicking::assert_failed",
        "     OpName %error \"error\"",
    ] {
        assert_keeps(aside, &[]);
    }
}

fn any_output() -> impl Strategy<Value = String> {
    let pieces = "\n|\n|\n  |\n\t|\r| | |:|'|\"|`|\\|/|(|{|-|.|%|\0|\u{a0}|\u{fffd}|\x1b[1m|\x1b|é|7|0x|1e|t|_|main|error|fail|\
                  warning:|OpLoad|Operation|x.c|.spv|Traceback |panicked at|deadbeef|٣";
    prop::collection::vec(prop::sample::select(Vec::from_iter(pieces.split('|'))), 0..24)
        .prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn what_is_learnt_from_a_run_matches_that_run(output in any_output()) {
        let (run, names) = (Run::printing(Ending::Exited(1), &output), ModuleNames::default());
        let printed = Printed::by(&run);
        let (errors, ends) = (printed.errors(&names), printed.ends(&names));
        prop_assert_eq!(errors.is_empty(), !printed.has_error());
        prop_assert_eq!(ends.is_empty(), printed.is_blank());
        prop_assert!(printed.holds_all(&[errors, ends, printed.last_words(&names)].concat()));
    }
}
