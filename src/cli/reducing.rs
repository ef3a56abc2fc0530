//! A reduction as the program presents it: the summary, the bundle, the statistics and the exit status.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use super::args::Args;
use super::console::Console;
use super::stats::Stats;
use super::{exit, summary};
use crate::output::{Destination, real_path};
use crate::process::Executor;
use crate::report::{self, BundleFolder};
use crate::workflow::{self, Clock, Config, Findings, Session};

pub fn reduce(args: &Args, config: &Config, clock: &Clock, console: &Console) -> Result<u8> {
    let stats_file = stats_file(args, config)?;
    let bundle = bundle_folder(args)?;
    let session = Session::open(config, clock, console)?;
    let findings = workflow::reduce(&session)?;
    let status = present(&findings, bundle.as_ref(), &session.executor, console)?;
    if let Some(file) = stats_file {
        let mut stats = Stats::default();
        stats.add(&findings);
        file.write(stats.into_json(&session).as_bytes(), true)?;
    }
    Ok(status)
}

/// Tells the user about a result, writes its bundle, and gives the exit status.
pub fn present(
    findings: &Findings,
    bundle: Option<&BundleFolder>,
    executor: &Executor,
    console: &Console,
) -> Result<u8> {
    console.end_live_line();
    summary::tell(findings, console);
    if findings.config.shortens_command {
        summary::print_short_command(findings, console)?;
    }
    if let Some(folder) = bundle {
        report::publish(findings, folder, executor, console)?;
    }
    Ok(if !findings.output.is_as_asked() {
        exit::ERROR
    } else if !findings.leftover_text.is_empty() {
        exit::TEXT_LEFT
    } else {
        exit::SUCCESS
    })
}

pub fn stats_file(args: &Args, config: &Config) -> Result<Option<Destination>> {
    let Some(name) = &args.watching.stats else { return Ok(None) };
    let stats = Destination::check(name, "--stats", &config.read_files())?;
    let is_output = stats.file().is_some() && stats.file() == real_path(&config.output).ok().as_deref();
    ensure!(!is_output, "{} is the output; give --stats another name", name.display());
    Ok(Some(stats))
}

/// Refuses an unfit folder before any run is spent.
fn bundle_folder(args: &Args) -> Result<Option<BundleFolder>> {
    let Some(folder) = &args.sharing.report else { return Ok(None) };
    let (running, others) = (&args.running, &args.checks.other_failures);
    let single = [&args.input, &args.output, &args.watching.stats, &running.state, &running.work_dir, others];
    let kept = single.into_iter().flatten().chain(&running.copy).chain(&args.inputs.with);
    BundleFolder::check(folder, &kept.map(PathBuf::as_path).collect::<Vec<&Path>>()).map(Some)
}
