//! A reduction as the program presents it: the summary, the bundle, the statistics and the exit status.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use super::args::Args;
use super::console::Console;
use super::stats::Stats;
use super::{exit, summary};
use crate::observer::Observer;
use crate::output::{Destination, ReadFiles, numbered, real_path};
use crate::report::{self, BundleFolder};
use crate::workflow::{self, Clock, Config, Findings, Session};

pub fn reduce(args: &Args, config: &Config, clock: &Clock, console: &Console) -> Result<u8> {
    let stats_file = stats_file(args, config, &config.read_files())?;
    let bundle = bundle_folder(args, config)?;
    let session = Session::open(config, clock, console)?;
    let findings = workflow::reduce(&session)?;
    present(&findings, console)?;
    let bundle =
        bundle.filter(|folder| !clock.interrupt.is_cancelled() || may_write_after_signal(folder, &findings, console));
    let published = bundle.map(|folder| report::publish(&findings, &folder, &session.executor, console)).transpose()?;
    if let Some(file) = stats_file {
        let mut stats = Stats::default();
        stats.add(&findings);
        file.write(stats.into_json(&session).as_bytes(), true)?;
    }
    Ok(if !findings.output.is_as_asked() {
        exit::ERROR
    } else if !findings.leftover_text.is_empty() || published.is_some_and(|bundle| bundle.has_text_left) {
        exit::TEXT_LEFT
    } else {
        exit::SUCCESS
    })
}

/// After a signal, an earlier bundle is not replaced by an unfinished one. Nor is one written that holds private
/// text, since the exit status is the signal's and cannot warn of that.
fn may_write_after_signal(folder: &BundleFolder, findings: &Findings, console: &Console) -> bool {
    let name = folder.path().display();
    if folder.has_bundle() {
        console.tell(&format!("The earlier bundle in {name} stays as it is."));
    } else if !findings.leftover_text.is_empty() {
        console.tell(&format!("No bundle is written to {name}, since the result is not yet anonymous."));
    }
    !folder.has_bundle() && findings.leftover_text.is_empty()
}

/// Tells the user about a result.
pub fn present(findings: &Findings, console: &Console) -> Result<()> {
    console.end_live_line();
    summary::tell(findings, console);
    if findings.config.shortens_command {
        summary::print_short_command(findings, console)?;
    }
    Ok(())
}

pub fn stats_file(args: &Args, config: &Config, read: &ReadFiles) -> Result<Option<Destination>> {
    let Some(name) = &args.watching.stats else { return Ok(None) };
    let stats = Destination::check(name, "--stats", read)?;
    let mut outputs =
        (0..=config.source.further.len()).filter_map(|index| real_path(&numbered(&config.output, index)).ok());
    let is_output = outputs.any(|output| stats.file() == Some(&output));
    ensure!(!is_output, "{} is the output; give --stats another name", name.display());
    Ok(Some(stats))
}

/// Refuses an unfit folder before any run is spent.
fn bundle_folder(args: &Args, config: &Config) -> Result<Option<BundleFolder>> {
    let Some(folder) = &args.sharing.report else { return Ok(None) };
    let (running, others) = (&args.running, &args.checks.other_failures);
    let first_candidate = config.first_candidate();
    let written = [&args.output, &args.watching.stats, &running.state, &running.work_dir, others, &first_candidate];
    let outside = written.into_iter().flatten().chain(&args.input).chain(&running.copy).chain(&args.inputs.with);
    BundleFolder::check(folder, &outside.map(PathBuf::as_path).collect::<Vec<&Path>>(), config).map(Some)
}
