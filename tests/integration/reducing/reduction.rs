//! The options that steer a reduction, its output file, and what it tells the user.

use crate::common::{HAS_FDIV, Outcome, PROGRAM, REAL_FOLDER, SHADER, Workspace, assemble, names_in};

#[test]
fn the_step_limit_counts_verdicts_and_is_named() {
    let workspace = Workspace::new();
    let outcome = workspace.shrink("in.spv -o out.spv -v -j3 --step-limit=4 --stats s.json ./check.sh");
    let outcome = outcome.exits(0).says("step limit");
    assert_eq!(outcome.stderr.lines().filter(|line| line.ends_with(" interesting")).count(), 4);
    assert_eq!(workspace.json("s.json")["steps"], 4);
    workspace.shrink("in.spv -o out.spv ./check.sh").exits(0).never_says("limit");
}

#[test]
fn the_stats_agree_with_what_the_script_saw() {
    let workspace = Workspace::new();
    workspace.script("count.sh", &format!("echo >>\"$OUTSIDE/runs\"\n{HAS_FDIV}"));
    workspace.shrink("in.spv -o out.spv -j1 --retries 1 --stats s.json ./count.sh").exits(0);
    let (stats, before, after) = (workspace.json("s.json"), workspace.read("in.spv"), workspace.read("out.spv"));
    assert_eq!(stats["version"], 1);
    assert_eq!(stats["input_bytes"], before.len());
    assert_eq!(stats["output_bytes"], after.len());
    assert_eq!(stats["runs"], workspace.log("runs").len());
    assert!(stats["seconds"].as_f64().unwrap() > 0.0);
    let sum =
        |field: &str| stats["passes"].as_array().unwrap().iter().map(|pass| pass[field].as_u64().unwrap()).sum::<u64>();
    assert_eq!(sum("bytes_saved") as usize, before.len() - after.len());
    assert_eq!(stats["invalid_candidates"], sum("invalid"));
    assert!(0 < sum("successes") && sum("successes") < sum("runs"));
}

#[test]
fn every_listed_pass_can_be_skipped_and_no_other() {
    let workspace = Workspace::new();
    let list = workspace.shrink("--list-passes").exits(0).stdout;
    let skips: String = list.lines().map(|line| format!(" --skip-pass {}", line.split(' ').next().unwrap())).collect();
    workspace.shrink(&format!("in.spv -o out.spv {skips} ./check.sh")).exits(0);
    assert_eq!(workspace.read("out.spv"), workspace.read("in.spv"));
    workspace.shrink("in.spv -o other.spv --skip-pass nonsense ./check.sh").exits(1).says("nonsense");
}

#[test]
fn an_unknown_target_function_is_an_error_before_any_run_and_zero_means_all() {
    let workspace = Workspace::new();
    workspace.script("count.sh", "echo >>\"$OUTSIDE/runs\"");
    workspace.shrink("in.spv -o out.spv --target-function=999 ./count.sh").exits(1).says("999");
    assert!(workspace.log("runs").is_empty());
    workspace.shrink("in.spv -o out.spv --step-limit 8 --target-function=0 ./check.sh").exits(0);
    workspace.shrink("in.spv -o all.spv --step-limit 8 ./check.sh").exits(0);
    assert_eq!(workspace.read("out.spv"), workspace.read("all.spv"));
}

#[test]
fn the_temp_file_prefix_keeps_each_tested_candidate() {
    let workspace = Workspace::new();
    workspace.script("keep.sh", &format!(r#"cp "$1" "$OUTSIDE/$(ls "$OUTSIDE" | wc -l | tr -d ' ')"; {HAS_FDIV}"#));
    workspace.shrink("in.spv -o out.spv -j1 --step-limit 3 --temp-file-prefix=P ./keep.sh").exits(0);
    for number in 1..=3 {
        assert_eq!(workspace.read(format!("P000{number}.spv")), workspace.read(workspace.outside(&number.to_string())));
    }
    workspace.shrink("in.spv -o out.spv --temp-file-prefix=missing/P ./check.sh").exits(1).says("no folder");

    workspace.write("P0001.spv", workspace.read("in.spv"));
    workspace
        .shrink("P0001.spv -o out.spv --step-limit 2 --temp-file-prefix=P ./check.sh")
        .exits(1)
        .says("is the input");
    assert_eq!(workspace.read("P0001.spv"), workspace.read("in.spv"));
}

#[test]
fn quiet_prints_nothing_and_a_log_gets_plain_lines() {
    let workspace = Workspace::new();
    let quiet = workspace.shrink("in.spv -o out.spv -q --step-limit 8 ./check.sh").exits(0);
    assert_eq!(quiet.stdout + &quiet.stderr, "");
    let logged = workspace.shrink("in.spv -o out.spv --step-limit 8 ./check.sh").exits(0);
    assert_eq!(logged.says(" removed, ").says("Wrote out.spv").never_says("\r").never_says("\x1b").stdout, "");
}

#[test]
#[cfg_attr(windows, ignore = "needs a pseudo-terminal")]
fn a_terminal_gets_a_live_line() {
    let workspace = Workspace::new();
    let mut command = workspace.command("python3");
    command.env("TERM", "xterm").args(["-c", "import pty, sys; pty.spawn(sys.argv[1:])", PROGRAM]);
    let screen = Outcome::of(command.args(["in.spv", "-o", "out.spv", "--step-limit=8", "./check.sh"])).stdout;
    assert!(screen.contains("\r\x1b[2K") && screen.contains("% removed, ") && screen.contains("Wrote"), "{screen:?}");
}

#[test]
fn the_output_path_is_checked_before_any_run_and_is_never_the_input() {
    let workspace = Workspace::new();
    let input = workspace.read("in.spv");
    workspace.script("count.sh", "echo >>\"$OUTSIDE/runs\"");
    #[cfg(unix)]
    std::os::unix::fs::symlink("in.spv", workspace.path("soft.spv")).unwrap();
    std::fs::hard_link(workspace.path("in.spv"), workspace.path("hard.spv")).unwrap();
    for (options, complaint) in [
        ("-o in.spv", "is the input"),
        ("-o ../bug/in.spv", "is the input"),
        #[cfg(unix)]
        ("-o soft.spv", "is the input"),
        ("-o hard.spv", "is the input"),
        ("-o out.spv --stats in.spv", "is the input"),
        ("-o out.spv --stats ./out.spv", "is the output"),
        ("-o missing/out.spv", "does not exist"),
        ("-o ..", "is a folder"),
    ] {
        workspace.shrink(&format!("in.spv {options} ./count.sh")).exits(1).says(complaint);
    }
    let from_stdin = std::fs::File::open(workspace.path("in.spv")).unwrap();
    Outcome::of(workspace.shrink_command("- -o in.spv ./count.sh").stdin(from_stdin)).exits(1).says("is the input");
    assert!(workspace.log("runs").is_empty());
    assert_eq!(workspace.read("in.spv"), input);
}

#[test]
fn from_the_first_run_on_the_output_is_whole_and_interesting() {
    let workspace = Workspace::new();
    let output = format!("{REAL_FOLDER}/out.spv");
    let look =
        format!(r#"{{ spirv-dis "{output}" | grep -q OpFDiv && wc -c <"{output}" || echo 0; }} >>"$OUTSIDE/sizes""#);
    workspace.script("look.sh", &format!("{look}\n{HAS_FDIV}"));
    workspace.shrink("in.spv -o out.spv -j1 --step-limit 12 ./look.sh").exits(0);
    let sizes: Vec<usize> = workspace.log("sizes").iter().map(|size| size.trim().parse().unwrap()).collect();
    assert_eq!(sizes[..2], [0, workspace.read("in.spv").len()]);
    assert!(sizes[1..].is_sorted_by(|earlier, later| earlier >= later), "{sizes:?}");
    assert_eq!(sizes.last(), Some(&workspace.read("out.spv").len()));
}

#[test]
fn an_output_that_can_no_longer_be_written_is_an_error_that_keeps_the_best_so_far() {
    let workspace = Workspace::new();
    workspace.write("results/other", "");
    let folder = format!("{REAL_FOLDER}/results/");
    let take_away = format!(r#"[ -e "{folder}out.spv" ] && mv "{folder}" "$OUTSIDE/moved""#);
    workspace.script("move.sh", &format!("{take_away}\n{HAS_FDIV}"));
    workspace.shrink("in.spv -o results/out.spv -j1 ./move.sh").exits(1).says("cannot write results/out.spv");
    assert_eq!(workspace.read(workspace.outside("moved/out.spv")), workspace.read("in.spv"));
}

#[test]
#[cfg_attr(windows, ignore = "needs ulimit")]
fn a_write_that_finds_no_room_is_an_error_that_leaves_the_old_output_whole() {
    let workspace = Workspace::new();
    let old = workspace.write("out.spv", "old");
    let shell = r#"ulimit -f 1; exec "$0" in.spv -o out.spv true"#;
    Outcome::of(workspace.command("sh").args(["-c", shell, PROGRAM])).exits(1).says("--work-dir");
    assert_eq!(workspace.text(old), "old");
    assert_eq!(names_in(&workspace.folder()), ["check.sh", "in.spv", "out.spv"]);
    assert_eq!(names_in(&workspace.temporary_folder()), [""; 0]);
}

#[test]
fn the_result_can_go_to_standard_output() {
    let workspace = Workspace::new();
    workspace.write(
        "out.spv",
        crate::common::succeed(&mut workspace.shrink_command("in.spv -o - --step-limit 8 ./check.sh")),
    );
    workspace.assert_reduced();
}

#[test]
fn a_module_that_cannot_be_disassembled_is_kept_as_a_binary() {
    let workspace = Workspace::new();
    let mut without_tools = workspace.shrink_command("in.spv -o out.spvasm --step-limit 0 :");
    Outcome::of(without_tools.env("PATH", workspace.outside(""))).exits(1).says("out.spvasm.spv as a binary");
    assert_eq!(workspace.read("out.spvasm.spv"), workspace.read("in.spv"));
}

#[test]
fn the_script_sees_the_inputs_byte_order_and_the_validator_little_endian() {
    let workspace = Workspace::new();
    let swapped = |module: Vec<u8>| module.chunks(4).flat_map(|word| word.iter().rev().copied()).collect::<Vec<u8>>();
    workspace.write("big.spv", swapped(workspace.read("in.spv")));
    let first_byte = |log| format!(r#"for module; do :; done; od -An -N1 -tx1 "$module" >>"$OUTSIDE/{log}""#);
    workspace.script("validator.sh", &format!("{}\nexec spirv-val \"$@\"", first_byte("validator")));
    workspace.script("big.sh", &format!("{}\nod -An -v -tx1 \"$1\" | grep -q '00 05 00 88'", first_byte("script")));
    workspace.shrink("big.spv -o big-out.spv --step-limit 8 --validator validator.sh ./big.sh").exits(0);
    for (log, byte) in [("script", "07"), ("validator", "03")] {
        assert!(workspace.log(log).len() > 2 && workspace.log(log).iter().all(|line| line.trim() == byte));
    }
    workspace.write("out.spv", swapped(workspace.read("big-out.spv")));
    workspace.assert_reduced();
}

#[test]
fn retries_see_through_a_script_that_works_one_time_in_three() {
    let workspace = Workspace::new();
    // A seeded generator, whose first two draws are misses.
    workspace.write(workspace.outside("seed"), "4");
    let draw = r#"seed=$((($(cat "$OUTSIDE/seed") * 75 + 74) % 65537)); echo $seed >"$OUTSIDE/seed""#;
    workspace.script("flaky.sh", &format!("{draw}\n[ $((seed % 3)) = 0 ] && {HAS_FDIV}"));
    workspace.shrink("in.spv -o out.spv -j1 ./flaky.sh").exits(1).says("--retries");
    workspace.shrink("in.spv -o out.spv -j1 --retries 12 ./flaky.sh").exits(0);
    workspace.shrink("in.spv -o reliable.spv ./check.sh").exits(0);
    workspace.assert_reduced();
    assert!(workspace.read("out.spv").len() * 4 <= workspace.read("reliable.spv").len() * 5);
}

#[test]
fn source_text_in_the_result_gets_a_warning_and_anonymize_lists_what_it_must_leave() {
    let workspace = Workspace::new();
    let source =
        "%file = OpString \"/home/someone/secret.frag\"\nOpSource GLSL 450 %file \"void main() {}\"\nOpName %main";
    workspace.write("in.spv", assemble(&SHADER.replacen("OpName %main", source, 1), "spv1.0"));
    workspace.shrink("in.spv -o out.spv 'grep -q /home/someone/secret.frag'").exits(0).says("use --anonymize");
    let outcome = workspace.shrink("in.spv -o out.spv --anonymize 'grep -q /home/someone/secret.frag'");
    outcome.exits(3).says("secret.frag").says("instructions and constants");
    workspace.shrink("in.spv -o out.spv --anonymize ./check.sh").exits(0).never_says("warning");
}
