//! `--report`: writes the bundle, tries it, and tells what is in it.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;

use super::args::Args;
use super::console::{Console, excerpt};
use super::findings::Findings;
use crate::cancel::Cancel;
use crate::engine;
use crate::oracle::fingerprint::Dependencies;
use crate::process::{Executor, Request, UserCommand};
use crate::report::{self, Contents, Destination, Facts, Secrets};

/// What `repro.sh` may need for its own work, beyond the command's time.
const SCRIPT_TIME: Duration = Duration::from_secs(10);

/// Refuses an unfit folder before any run is spent.
pub fn destination(args: &Args) -> Result<Option<Destination>> {
    let paths = [&args.input, &args.output, &args.about_the_run.stats, &args.running.state, &args.running.work_dir];
    let kept: Vec<&Path> = paths.into_iter().flatten().chain(&args.running.copy).map(PathBuf::as_path).collect();
    args.sharing.report.as_deref().map(|folder| Destination::check(folder, &kept)).transpose()
}

pub fn write_bundle(
    destination: &Destination,
    args: &Args,
    findings: &Findings,
    executor: &Executor,
    cancel: &Cancel,
    console: &Console,
) -> Result<()> {
    let secrets = || Secrets::new(&engine::texts(findings.input), &findings.leftover_text, findings.input_path);
    let secrets = findings.anonymized.then(secrets).transpose()?;
    let facts = Facts {
        input_path: findings.input_path,
        input_bytes: findings.input.len(),
        module: findings.result,
        order: findings.order,
        validity: findings.validity.as_ref().map(|validity| (validity.validator, &validity.result)),
        command: findings.command,
        folder: findings.folder,
        copied: &args.running.copy,
        failure: findings.failure,
        run: findings.last_run.as_ref().filter(|trial| trial.interesting).map(|trial| &trial.run),
        retries: findings.retries,
        memory_limit: findings.memory_limit,
        secrets: secrets.as_ref(),
    };
    let misses = || misses_failure(destination, findings, executor, cancel);
    let mut contents = report::write(&facts, &[], destination)?;
    let mut is_broken = misses();
    // Files that the script only mentions are published only if they turn out to be needed.
    if is_broken {
        let helpers = Dependencies::find(findings.command, findings.folder, &[destination.path().to_owned()]);
        let with_helpers = report::write(&facts, &helpers.files(), destination)?;
        is_broken = with_helpers.files == contents.files || misses();
        contents = if is_broken { report::write(&facts, &[], destination)? } else { with_helpers };
    }
    tell(destination, &contents, findings.anonymized, console);
    if is_broken {
        console.warn(format_args!(
            "{} does not show the failure by itself. Name each file that the command needs with --copy; \
             to save time, give the result as the input",
            report::REPRO
        ));
    }
    Ok(())
}

/// Runs `repro.sh` as a maintainer would. After a signal nothing is run, and nothing is held against it.
fn misses_failure(destination: &Destination, findings: &Findings, executor: &Executor, cancel: &Cancel) -> bool {
    let command = UserCommand::Words(vec!["sh".into(), destination.path().join(report::REPRO).into()]);
    let attempts = findings.retries.saturating_add(1);
    let timeout = findings.timeout.map(|timeout| timeout.saturating_add(SCRIPT_TIME).saturating_mul(attempts));
    let run = executor.run(Request { command: &command, files: &[], timeout, watch: Default::default() }, cancel);
    !cancel.is_cancelled() && !run.is_ok_and(|run| run.ending.is_success())
}

fn tell(destination: &Destination, contents: &Contents, anonymized: bool, console: &Console) {
    let verb = if destination.replaces_bundle() { "Replaced" } else { "Wrote" };
    console.tell(format_args!("{verb} the bundle in {}.", destination.name().display()));
    if let Some(error) = &contents.assembly_error {
        console.warn(format_args!("the bundle has no assembly: {error:#}"));
    }
    if contents.files.is_empty() {
        return;
    }
    let files: Vec<_> = contents.files.iter().map(|file| file.to_string_lossy()).collect();
    let files = excerpt(&files.join("\n"));
    if anonymized {
        console.warn(format_args!(
            "your own script and files are copied as they are; read them before you share:\n{files}"
        ));
    } else {
        console.tell(format_args!("It holds copies of your files:\n{files}"));
    }
}
