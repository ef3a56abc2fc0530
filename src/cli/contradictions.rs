//! Command lines that make no sense, each with the reason.

use std::path::Path;

use anyhow::Result;

use super::args::{Args, usage_error};
use crate::process::OUTPUT_MARK;

/// More threads than this would be refused by most systems, and gain nothing.
const MAX_JOBS: usize = 4096;

pub fn refuse_contradictions(args: &Args) -> Result<()> {
    refuse_misplaced_words(args)?;
    refuse_among_inputs(args)?;
    refuse_beside_driver(args)?;
    if args.driver.run { refuse_beside_run(args) } else { refuse_in_reduction(args) }
}

fn refuse(is_given: bool, reason: &str) -> Result<()> {
    if is_given { Err(usage_error(reason)) } else { Ok(()) }
}

fn is_folder(args: &Args) -> bool {
    args.input.as_deref().is_some_and(Path::is_dir)
}

fn refuse_misplaced_words(args: &Args) -> Result<()> {
    refuse(
        args.output.as_deref() == Some(Path::new(OUTPUT_MARK)),
        "-o {out} belongs to your command, so put -- before that command",
    )?;
    refuse(
        args.steering.keep_interface.is_some()
            && args.command.first().is_some_and(|word| word == "used" && !Path::new(word).exists()),
        "write --keep-interface=used, with the equals sign",
    )?;
    // Without an input, the first word of the command is taken for it.
    let Some(input) = args.input.as_deref().filter(|input| !input.exists()) else { return Ok(()) };
    refuse(
        which::which(input).is_ok(),
        &format!("the input is missing: give the module before {}, and {{}} for it in the command", input.display()),
    )
}

fn refuse_among_inputs(args: &Args) -> Result<()> {
    let inputs = &args.inputs;
    let has_further = !inputs.with.is_empty();
    refuse(
        inputs.whole_file && (has_further || inputs.module.is_some()),
        "--whole-file reduces every module of one file, so it does not go with --with or --module",
    )?;
    refuse(
        is_folder(args) && (has_further || inputs.whole_file || inputs.module.is_some()),
        "each module of a folder is run alone, so --with, --whole-file and --module need a file as the input",
    )?;
    refuse(
        args.checks.find_pass && (has_further || inputs.whole_file),
        "--find-pass runs spirv-opt on one binary module, so it does not go with --with or --whole-file",
    )?;
    refuse(
        args.checks.wrong_result && !args.driver.vulkan && (has_further || inputs.whole_file),
        "--wrong-result compares one module with {out}, so it does not go with --with or --whole-file",
    )?;
    refuse(
        args.steering.target_function.is_some_and(|id| id != 0) && (has_further || is_folder(args)),
        "--target-function names an id of one module, so it does not go with --with or a folder",
    )
}

fn refuse_beside_driver(args: &Args) -> Result<()> {
    if !args.driver.vulkan {
        return Ok(());
    }
    refuse(
        !args.command.is_empty(),
        "--vulkan takes the place of the command, so give only one of them. A further stage needs --with",
    )?;
    refuse(
        args.checks.bad_output || args.checks.find_pass,
        "a driver writes no module and has no passes, so --vulkan does not go with --bad-output or --find-pass",
    )?;
    refuse(
        args.driver.device.len() > 1,
        "--device names the one device that fails; to compare it with another, give --good-device",
    )?;
    refuse(args.inputs.whole_file, "--vulkan builds its own pipeline, so it does not go with --whole-file")?;
    refuse(
        args.checks.wrong_result && args.driver.build_only,
        "--build-only computes nothing, so it does not go with --wrong-result",
    )
}

fn refuse_beside_run(args: &Args) -> Result<()> {
    let writes = args.output.is_some() || args.sharing.report.is_some() || args.watching.stats.is_some();
    refuse(writes, "--run prints what it finds and writes no file; leave out -o, --report and --stats")?;
    refuse(
        !args.command.is_empty() || args.checks.is_any_given(),
        "--run reduces nothing, so it takes no command and no check",
    )?;
    let (running, steering) = (&args.running, &args.steering);
    let has_limit = running.timeout.is_some() || running.memory_limit.is_some() || steering.time_limit.is_some();
    refuse(
        has_limit || running.launcher.is_some(),
        "--run works in this process, so it takes no limit and no launcher; put `timeout` or the launcher before it",
    )?;
    let has_rule = steering.no_undefined || steering.keep_interface.is_some() || args.sharing.anonymize;
    refuse(
        has_rule || running.state.is_some() || args.sharing.explain,
        "--run reduces nothing, so the options that steer, store or explain a reduction do not apply",
    )?;
    refuse(is_folder(args) || args.inputs.whole_file, "--run takes one module, not a folder or a whole file")?;
    refuse(
        !args.inputs.with.is_empty() && !args.driver.vulkan,
        "the evaluator runs one stage, so --with needs --vulkan",
    )
}

fn refuse_in_reduction(args: &Args) -> Result<()> {
    let (checks, is_driver) = (&args.checks, args.driver.vulkan);
    let (fails, succeeds) = (checks.crash || checks.same_error, checks.bad_output || checks.wrong_result);
    refuse(
        checks.hang.is_some() && (fails || succeeds),
        "a run cannot both hang and end, so --hang cannot be used with any other check but --grep",
    )?;
    refuse(
        checks.slow.is_some() && (fails || succeeds || checks.hang.is_some()),
        "a slow run is stopped before its end, so --slow cannot be used with any other check but --grep",
    )?;
    refuse(
        fails && succeeds,
        "a run cannot both fail and succeed, so --crash and --same-error cannot be used with --bad-output or --wrong-result",
    )?;
    refuse(
        checks.bad_output && checks.wrong_result,
        "an invalid module has no result, so --bad-output cannot be used with --wrong-result",
    )?;
    refuse(
        checks.hang.zip(args.running.timeout).is_some_and(|(hang, timeout)| timeout < hang),
        "--timeout would end each run before --hang is reached; leave it out",
    )?;
    refuse(args.running.jobs.is_some_and(|jobs| jobs.get() > MAX_JOBS), &format!("-j takes at most {MAX_JOBS}"))?;
    refuse(
        checks.crash_frames.is_some() && !checks.crash && !is_driver,
        "--crash-frames is about the site of a crash, so it needs --crash or --vulkan",
    )?;
    refuse(
        checks.other_failures.is_some() && !checks.is_any_given() && !is_driver,
        "a script only says yes or no, so --other-failures needs a built-in check such as --crash",
    )?;
    refuse(
        args.data.is_any_given() && !is_driver && !checks.wrong_result && !args.steering.no_undefined,
        "your command brings its own data; --seed, --buffer and their like are for --vulkan, --wrong-result, \
         --no-undefined and --run",
    )?;
    refuse(
        is_folder(args) && args.sharing.report.as_ref().is_some_and(|report| !is_same_path(report, args)),
        "for a folder, each result is its own bundle, so give --report the same folder as -o",
    )
}

fn is_same_path(report: &Path, args: &Args) -> bool {
    let absolute = |path: &Path| std::path::absolute(path).ok();
    args.output.as_deref().and_then(absolute) == absolute(report)
}
