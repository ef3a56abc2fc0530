//! Exit 0 means that the output shows the failure, however unreliable the command is.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::common::{HAS_FDIV, Workspace, ample};

/// Sets `n` to the number of this run, counting from 1.
const NUMBER_THE_RUN: &str = r#"echo >>"$OUTSIDE/runs"; n=$(($(wc -l <"$OUTSIDE/runs")))"#;

/// What an honest script makes of `in.spv`.
fn steady_result(workspace: &Workspace) -> Vec<u8> {
    workspace.shrink("in.spv -o steady.spv ./check.sh").exits(0);
    workspace.read("steady.spv")
}

#[test]
fn a_false_yes_is_undone_and_the_result_is_that_of_an_honest_script() {
    let workspace = Workspace::new();
    workspace.script("liar.sh", &format!(r#"{HAS_FDIV} || mkdir "$OUTSIDE/has-lied""#));
    workspace.shrink("in.spv -o out.spv -j1 ./liar.sh").exits(0).says("going back");
    assert_eq!(workspace.read("out.spv"), steady_result(&workspace));
}

#[test]
fn a_flaky_command_is_named_and_gets_the_tries_that_it_needs() {
    let workspace = Workspace::new();
    workspace.script("flaky.sh", &format!("{NUMBER_THE_RUN}\n[ $((n % 3)) = 1 ] && {HAS_FDIV}"));
    workspace.shrink("in.spv -o out.spv -j1 --report bug ./flaky.sh").exits(0).says("flaky").never_says("going back");
    assert_eq!(workspace.read("out.spv"), steady_result(&workspace));
    assert!(workspace.text("bug/report.md").contains("flaky"));
}

#[test]
fn retries_fix_the_number_of_tries() {
    let workspace = Workspace::new();
    let body = format!(
        r#"{HAS_FDIV} || {{ cksum <"$1" >>"$OUTSIDE/misses"; exit 1; }}; {NUMBER_THE_RUN}; [ $((n % 2)) = 1 ]"#
    );
    workspace.script("flaky.sh", &body);
    workspace.shrink("in.spv -o out.spv -j1 --retries 2 ./flaky.sh").exits(0);
    let misses = workspace.log("misses");
    assert!(!misses.is_empty() && misses.chunk_by(|a, b| a == b).all(|tries| tries.len() == 3), "{misses:?}");
}

#[test]
fn a_steady_command_pays_at_most_a_twentieth_more_runs() {
    let workspace = Workspace::new();
    let wanted = r#"[ "$(spirv-dis "$1" | grep -cE 'OpFDiv|OpFAdd|OpFMul|OpPhi')" -eq 4 ]"#;
    workspace.script("count.sh", &format!("cksum <\"$1\" >>\"$OUTSIDE/runs\"\n{wanted}"));
    workspace.shrink("in.spv -o out.spv -j1 ./count.sh").exits(0).never_says("warning");
    let runs = workspace.log("runs");
    let least = runs.iter().collect::<std::collections::BTreeSet<_>>().len() + 1;
    assert!(least < runs.len() && runs.len() <= least + least.div_ceil(20), "{} runs for {least}", runs.len());
}

#[test]
fn a_tool_that_vanishes_ends_the_reduction_and_its_noes_are_not_stored() {
    let workspace = Workspace::new();
    let outage = r#"[ -e "$OUTSIDE/back" ] || [ $n -lt 4 ] || { echo 'shadec: not found' >&2; exit 127; }"#;
    workspace.script("outage.sh", &format!("{NUMBER_THE_RUN}\n{outage}\n{HAS_FDIV}"));
    let line = "in.spv -o out.spv -j1 --state state ./outage.sh";
    workspace.shrink(line).exits(1).says("changed its mind").says("shadec: not found");
    assert!(workspace.disassembly("out.spv").contains("OpFDiv"));
    workspace.write(workspace.outside("back"), "");
    workspace.shrink(line).exits(0);
    assert_eq!(workspace.read("out.spv"), steady_result(&workspace));
}

#[test]
fn a_script_that_starts_to_accept_everything_gives_no_result() {
    let workspace = Workspace::new();
    let body = format!(r#"[ -e "$OUTSIDE/broken" ] || {HAS_FDIV} || ! mkdir "$OUTSIDE/broken""#);
    workspace.script("breaks.sh", &body);
    workspace.shrink("in.spv -o out.spv -j1 ./breaks.sh").exits(1).says("now accepts a module that it rejected");
    assert!(workspace.disassembly("out.spv").contains("OpFDiv"));
}

#[test]
fn timeouts_are_counted_and_asked_again_after_a_resume() {
    let workspace = Workspace::new();
    let stall = r#"[ $n != 2 ] && [ $n != 3 ] || { cksum <"$1" >"$OUTSIDE/stalled"; sleep 600; }; cksum <"$1" >>"$OUTSIDE/answered""#;
    workspace.script("slow.sh", &format!("{NUMBER_THE_RUN}\n{stall}\n{HAS_FDIV}"));
    let line = &format!(
        "in.spv -o out.spv -j1 -v --timeout {} --step-limit 2 --state state --stats s.json ./slow.sh",
        ample(3.0)
    );
    workspace.shrink(line).exits(0).says("bytes, timed out").says("2 runs timed out");
    assert_eq!(workspace.json("s.json")["timeouts"], 2);
    assert!(!workspace.log("answered").contains(&workspace.log("stalled")[0]));
    workspace.shrink(line).exits(0).never_says("timed out");
    assert!(workspace.log("answered").contains(&workspace.log("stalled")[0]));
}

#[test]
fn a_run_that_times_out_once_costs_the_result_nothing() {
    let workspace = Workspace::new();
    workspace.script("busy.sh", &format!("{NUMBER_THE_RUN}\n[ $n != 2 ] || sleep 600\n{HAS_FDIV}"));
    let line = format!("in.spv -o out.spv -j1 -v --timeout {} --step-limit 1 ./busy.sh", ample(3.0));
    workspace.shrink(&line).exits(0).says("a run timed out");
    workspace.assert_reduced();
}

/// Each takes hundreds of runs, which Wine is slow to start.
const CASES: u32 = if cfg!(windows) { 2 } else { 12 };

proptest! {
    #![proptest_config(Config { cases: CASES, rng_seed: RngSeed::Fixed(12), failure_persistence: None, max_shrink_iters: 20, ..Config::default() })]

    /// Each of the listed runs gives the opposite of the truth: about one in twenty-five.
    #[test]
    fn with_a_command_that_lies_both_ways_exit_0_still_means_the_failure(
        lies in prop::collection::btree_set(2..500_u32, 20),
        retries in prop::option::of(0..4_u32),
    ) {
        let workspace = Workspace::new();
        let lies: Vec<String> = lies.iter().map(u32::to_string).collect();
        let body = format!("{NUMBER_THE_RUN}\ncase $n in {}) ! {HAS_FDIV} ;; *) {HAS_FDIV} ;; esac", lies.join("|"));
        workspace.script("liar.sh", &body);
        let retries = retries.map_or_else(String::new, |retries| format!("--retries {retries}"));
        let outcome = workspace.shrink(&format!("in.spv -o out.spv -j1 {retries} ./liar.sh"));
        prop_assert!(workspace.disassembly("out.spv").contains("OpFDiv"), "{}", outcome.stderr);
        prop_assert_eq!(outcome.code, Some(0), "{}", outcome.stderr);
    }
}
