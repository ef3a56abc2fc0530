//! The triage of a folder as the program presents it.

use std::path::PathBuf;

use anyhow::Result;

use super::args::Args;
use super::console::Console;
use super::stats::Stats;
use super::{exit, reducing};
use crate::observer::Observer;
use crate::output::{OwnedFolder, real_path};
use crate::process::Executor;
use crate::report::{self, BundleFolder};
use crate::workflow::{self, Clock, Config, Findings, Session, TriageFolder, TriageReceiver, TriageSummary};

struct Presenter<'a> {
    args: &'a Args,
    command_line: Vec<u8>,
    console: &'a Console,
    executor: &'a Executor,
    stats: Stats,
}

pub fn triage(args: &Args, config: &Config, clock: &Clock, console: &Console) -> Result<u8> {
    let session = Session::open(config, clock, console)?;
    // The statistics may lie in the folder, which is there once it is open.
    let (folder, earlier) = TriageFolder::open(&session)?;
    args.watching.stats.iter().try_for_each(|file| folder.check_free(file, "--stats"))?;
    let stats_file = reducing::stats_file(args, config, &session.read_files)?;
    let command_line = command_line_without_input(config);
    let mut presenter = Presenter { args, command_line, console, executor: &session.executor, stats: Stats::default() };
    let summary = workflow::triage(&session, &folder, earlier, &mut presenter)?;
    console.end_live_line();
    tell(&summary, &session, console);
    if let Some(file) = stats_file {
        file.write(presenter.stats.into_json(&session).as_bytes(), true)?;
    }

    let private = if config.steering.anonymize { unmasked_in(&folder, config) } else { Vec::new() };
    for path in &private {
        console.warn(&format!("{} is not anonymous; move it out of the folder before you share", path.display()));
    }
    Ok(if summary.failures.iter().any(|group| group.error.is_some()) {
        exit::ERROR
    } else if summary.has_text_left() || !private.is_empty() {
        exit::TEXT_LEFT
    } else {
        exit::SUCCESS
    })
}

/// Each night's findings may come in a folder of their own, and a module in both need not be reduced twice.
fn command_line_without_input(config: &Config) -> Vec<u8> {
    let words = std::env::args_os().skip(1).filter(|word| word != config.source.path.as_os_str());
    bstr::join("\0", words.map(|word| word.into_encoded_bytes()))
}

/// What lies in the folder of a triage, but has not passed the masking.
fn unmasked_in(folder: &TriageFolder, config: &Config) -> Vec<PathBuf> {
    let is_within = |path: &PathBuf| {
        real_path(path).ok().zip(real_path(&config.output).ok()).is_some_and(|(path, folder)| path.starts_with(folder))
    };
    let own_use = config.running.state.iter().cloned().chain(config.first_candidate());
    own_use.filter(is_within).chain(folder.summaries_of_0_2()).collect()
}

fn tell(summary: &TriageSummary, session: &Session, console: &Console) {
    let config = session.config;
    let finished = summary.failures.iter().filter(|group| group.is_finished).count();
    console.tell(&format!(
        "\nFully reduced {finished} of {} failures in {} runs and {:.1} s; see {}.",
        summary.failures.len(),
        session.executor.starts(),
        session.clock.elapsed().as_secs_f64(),
        config.output.join("summary.md").display()
    ));
    let list = |numbers: Vec<usize>| numbers.iter().map(usize::to_string).collect::<Vec<_>>().join(", ");
    if summary.has_history() {
        console.tell(&match summary.new_numbers()[..] {
            [] => "No failure is new.".to_owned(),
            [number] => format!("New: failure {number}."),
            _ => format!("New: failures {}.", list(summary.new_numbers())),
        });
    }
    if summary.has_text_left() {
        let all = summary.failures.iter().chain(&summary.earlier);
        let numbers = list(all.filter(|group| group.has_text_left).map(|group| group.number).collect());
        console.warn(&format!("--anonymize had to leave text of the input in these folders: {numbers}"));
    }
}

impl TriageReceiver for Presenter<'_> {
    fn command_line(&self) -> &[u8] {
        &self.command_line
    }

    fn wants_bundles(&self) -> bool {
        self.args.sharing.report.is_some()
    }

    fn reduced(&mut self, findings: &Findings) {
        self.console.end_live_line();
        self.stats.add(findings);
    }

    fn write_bundle(&mut self, findings: &Findings, folder: &OwnedFolder) -> Result<bool> {
        Ok(report::publish(findings, &BundleFolder::of_triage(folder), self.executor, self.console)?.has_text_left)
    }

    fn kept(&mut self, findings: &Findings) -> Result<()> {
        reducing::present(findings, self.console)
    }

    fn markdown(&self, summary: &TriageSummary) -> String {
        report::triage_markdown(summary)
    }
}
