//! Timeouts and parallel runs.

use crate::common::processes::survivors;
use crate::common::{HAS_FDIV, Workspace};

#[test]
fn the_default_timeout_is_ten_first_runs_but_at_least_five_seconds() {
    let workspace = Workspace::new();
    for pause in ["0", "0.6"] {
        workspace.script("pause.sh", &format!("sleep {pause}"));
        let stderr = workspace.shrink("in.spv -o out.spv -v --step-limit 0 ./pause.sh").exits(0).stderr;
        let line = stderr.lines().find(|line| line.contains("the timeout is")).unwrap();
        let seconds: Vec<f64> = line.split(' ').filter_map(|word| word.parse().ok()).collect();
        assert!((seconds[1] - (seconds[0] * 10.0).max(5.0)).abs() < 0.2, "{line}");
    }
}

#[test]
fn a_first_run_that_times_out_is_an_error() {
    Workspace::new().shrink("in.spv -o out.spv --timeout 0.1 -- sh -c 'sleep 300'").exits(1).says("--hang");
}

#[test]
fn the_time_limit_ends_a_stuck_reduction_with_the_best_so_far() {
    let workspace = Workspace::new();
    workspace.script("slow.sh", r#"cmp -s in.spv "$1" || { echo $$ >>"$OUTSIDE/pids"; exec sleep 300; }"#);
    workspace.shrink("in.spv -o out.spv --timeout 300 --time-limit 1 ./slow.sh").exits(0).says("time limit");
    assert_eq!(workspace.read("out.spv"), workspace.read("in.spv"));
    assert_eq!(survivors(&workspace), [""; 0]);
}

#[test]
#[cfg_attr(windows, ignore = "under Wine a script dies a moment after its run; windows::processes has this case")]
fn runs_overlap_at_four_jobs_and_never_exceed_them() {
    let workspace = Workspace::new();
    // Each run counts the processes of runs that are alive, so a cancelled one leaves no trace.
    let count = r#"echo $$ >>"$OUTSIDE/pids"; sleep 0.2
        for pid in $(cat "$OUTSIDE/pids"); do kill -0 "$pid" && echo; done | wc -l >>"$OUTSIDE/alive""#;
    workspace.script("count.sh", &format!("{count}\n{HAS_FDIV}"));
    workspace.shrink("in.spv -o out.spv -j4 --step-limit 12 ./count.sh").exits(0);
    let alive: Vec<usize> = workspace.log("alive").iter().map(|count| count.trim().parse().unwrap()).collect();
    assert!((2..=4).contains(alive.iter().max().unwrap()), "{alive:?}");
    assert_eq!((alive[0], alive[alive.len() - 1]), (1, 1), "the first and the last run are alone");
}

#[test]
fn the_output_is_the_same_for_any_number_of_jobs_with_or_without_a_step_limit() {
    let workspace = Workspace::new();
    for limit in ["", "--step-limit=7"] {
        workspace.shrink(&format!("in.spv -o out.spv -j1 {limit} ./check.sh")).exits(0);
        workspace.shrink(&format!("in.spv -o parallel.spv -j8 {limit} ./check.sh")).exits(0);
        workspace.assert_reduced();
        assert_eq!(workspace.read("out.spv"), workspace.read("parallel.spv"));
    }
}
