//! The triage of a folder as the program presents it.

use std::path::Path;

use anyhow::Result;

use super::args::Args;
use super::console::Console;
use super::stats::Stats;
use super::{exit, reducing};
use crate::observer::Observer;
use crate::process::Executor;
use crate::report::{self, BundleFolder};
use crate::workflow::{self, Clock, Config, Findings, Session, TriageReceiver, TriageSummary};

struct Presenter<'a> {
    args: &'a Args,
    console: &'a Console,
    executor: &'a Executor,
    stats: Stats,
    /// The worst so far.
    status: u8,
}

pub fn triage(args: &Args, config: &Config, clock: &Clock, console: &Console) -> Result<u8> {
    let stats_file = reducing::stats_file(args, config)?;
    let session = Session::open(config, clock, console)?;
    let mut presenter =
        Presenter { args, console, executor: &session.executor, stats: Stats::default(), status: exit::SUCCESS };
    let summary = workflow::triage(&session, &mut presenter)?;
    console.end_live_line();
    let finished = summary.failures.iter().filter(|group| group.is_finished).count();
    console.tell(&format!(
        "\nReduced {finished} of {} failures to their end in {} runs and {:.1} s; see {}.",
        summary.failures.len(),
        session.executor.starts(),
        clock.elapsed().as_secs_f64(),
        config.output.join("summary.md").display()
    ));
    if let Some(file) = stats_file {
        file.write(presenter.stats.into_json(&session).as_bytes(), true)?;
    }
    Ok(if summary.failures.iter().any(|group| group.error.is_some()) { exit::ERROR } else { presenter.status })
}

impl TriageReceiver for Presenter<'_> {
    fn reduced(&mut self, findings: &Findings, folder: &Path) -> Result<()> {
        self.stats.add(findings);
        let bundle = self.args.sharing.report.as_ref().map(|_| BundleFolder::owned(folder)).transpose()?;
        self.status = self.status.max(reducing::present(findings, bundle.as_ref(), self.executor, self.console)?);
        Ok(())
    }

    fn markdown(&self, summary: &TriageSummary) -> String {
        report::triage_markdown(summary, self.args.sharing.anonymize)
    }
}
