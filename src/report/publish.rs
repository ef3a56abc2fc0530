//! `--report`: writes the bundle, tries it, and tells what is in it.

use std::time::Duration;

use anyhow::Result;

use super::folder::BundleFolder;
use super::secrets::Secrets;
use super::{Contents, Facts, REPRO, write};
use crate::engine;
use crate::oracle::Dependencies;
use crate::process::{Request, UserCommand, Watch, excerpt};
use crate::workflow::Findings;

/// What `repro.sh` may need for its own work, beyond the command's time.
const SCRIPT_TIME: Duration = Duration::from_secs(10);

pub fn publish(findings: &Findings, destination: &BundleFolder) -> Result<()> {
    let texts = || findings.input.modules().iter().flat_map(|module| engine::texts(module)).collect::<Vec<_>>();
    let secrets = || Secrets::new(&texts(), &findings.leftover_text, &findings.source.path);
    let secrets = findings.is_anonymous().then(secrets).transpose()?;
    let facts = Facts { findings, secrets: secrets.as_ref() };
    let misses = || misses_failure(destination, findings);
    let mut contents = write(&facts, &[], destination)?;
    let mut is_broken = misses();
    // Files that the script only mentions are published only if they turn out to be needed.
    if is_broken {
        let helpers = Dependencies::find(&findings.command, facts.folder(), &[destination.path().to_owned()]);
        let with_helpers = write(&facts, &helpers.files(), destination)?;
        is_broken = with_helpers.files == contents.files || misses();
        contents = if is_broken { write(&facts, &[], destination)? } else { with_helpers };
    }
    tell(destination, &contents, findings);
    if is_broken {
        findings.bench.observer.warn(&format!(
            "{REPRO} does not show the failure by itself. Name each file that the command needs with --copy; \
             to save time, give the result as the input"
        ));
    }
    Ok(())
}

/// Runs `repro.sh` as a maintainer would. After a signal nothing is run, and nothing is held against it.
fn misses_failure(destination: &BundleFolder, findings: &Findings) -> bool {
    let command = UserCommand::Words(vec!["sh".into(), destination.path().join(REPRO).into()]);
    let timeout = Some(findings.timeout.saturating_add(SCRIPT_TIME).saturating_mul(findings.tries));
    let (request, cancel) =
        (Request { command: &command, files: &[], timeout, watch: Watch::default() }, &findings.cancel_running);
    let shows = findings.bench.executor.run(request, cancel).is_ok_and(|run| run.ending.is_success());
    !shows && !cancel.is_cancelled()
}

fn tell(destination: &BundleFolder, contents: &Contents, findings: &Findings) {
    let observer = findings.bench.observer;
    let verb = if destination.replaces_bundle() { "Replaced" } else { "Wrote" };
    observer.tell(&format!("{verb} the bundle in {}.", destination.name().display()));
    if let Some(error) = &contents.assembly_error {
        observer.warn(&format!("the bundle has no assembly: {error:#}"));
    }
    if contents.files.is_empty() {
        return;
    }
    let files: Vec<_> = contents.files.iter().map(|file| file.to_string_lossy()).collect();
    let files = excerpt(&files.join("\n"));
    if findings.is_anonymous() {
        observer
            .warn(&format!("your own script and files are copied as they are; read them before you share:\n{files}"));
    } else {
        observer.tell(&format!("It holds copies of your files:\n{files}"));
    }
}
