//! `--report`: writes the bundle, tries it, and tells what is in it.

use std::path::Path;
use std::time::Duration;

use anyhow::Result;

use super::bundle;
use super::content::BundleContent;
use super::folder::BundleFolder;
use super::layout::{AMBER, FILES, REPRO, assembly_name};
use super::packing::Packing;
use crate::observer::Observer;
use crate::process::{Executor, Request, UserCommand, Watch, excerpt};
use crate::subject::Dependencies;
use crate::workflow::Findings;

/// What `repro.sh` may need for its own work, beyond the command's time.
const SCRIPT_TIME: Duration = Duration::from_secs(10);

pub fn publish(
    findings: &Findings,
    destination: &BundleFolder,
    executor: &Executor,
    observer: &dyn Observer,
) -> Result<()> {
    let content = BundleContent::of(findings)?;
    let mut packing = Packing::new(&content, &[], destination.path())?;
    bundle::write(&content, &packing, destination)?;
    let mut is_broken = misses_failure(destination, findings, executor);

    // Files that the script only mentions are published only if they turn out to be needed.
    if is_broken {
        let helpers = Dependencies::find(&findings.command.words(), content.folder(), &[destination.path().to_owned()]);
        let with_helpers = Packing::new(&content, &helpers.files(), destination.path())?;
        if with_helpers.files != packing.files {
            bundle::write(&content, &with_helpers, destination)?;
            is_broken = misses_failure(destination, findings, executor);
            if is_broken {
                bundle::write(&content, &packing, destination)?;
            } else {
                packing = with_helpers;
            }
        }
    }
    tell(destination, &content, &packing, observer);
    if is_broken {
        let mut warning = format!(
            "{REPRO} does not show the failure by itself. Name each file that the command needs with --copy; \
             to save time, give the result as the input"
        );
        if findings.is_anonymous() {
            warning += ". See also whether a word that the command needs has become ___ in it";
        }
        observer.warn(&warning);
    }
    Ok(())
}

/// Runs `repro.sh` as a maintainer would. After a signal nothing is run, and nothing is held against it.
fn misses_failure(destination: &BundleFolder, findings: &Findings, executor: &Executor) -> bool {
    let command = UserCommand::Words(vec!["sh".into(), destination.path().join(REPRO).into()]);
    let timeout = Some(findings.timeout.saturating_add(SCRIPT_TIME).saturating_mul(findings.tries));
    let request = Request { command: &command, files: &[], timeout, watch: Watch::default() };
    let shows = executor.run(request, &findings.cancel_running).is_ok_and(|run| run.ending.is_success());
    !shows && !findings.cancel_running.is_cancelled()
}

fn tell(destination: &BundleFolder, content: &BundleContent, packing: &Packing, observer: &dyn Observer) {
    let findings = content.findings;
    let verb = if destination.replaces_bundle() { "Replaced" } else { "Wrote" };
    observer.tell(&format!("{verb} the bundle in {}.", destination.name().display()));
    for (index, listing) in content.listings.iter().enumerate() {
        if let Err(error) = listing {
            observer.warn(&format!("the bundle has no assembly in {}: {error:#}", assembly_name(index)));
        }
    }
    match &content.amber {
        Some(Ok(amber)) => amber.gaps.iter().for_each(|gap| observer.warn(&format!("in {AMBER}, {gap}"))),
        Some(Err(error)) => observer.warn(&format!("the bundle has no {AMBER}: {error:#}")),
        None => {}
    }
    let mut files: Vec<_> =
        packing.files.keys().map(|place| Path::new(FILES).join(place).display().to_string()).collect();
    if findings.is_anonymous() && findings.result.is_whole_file() {
        files.push(format!("{}, but for its modules", content.tested[0].name));
    }
    if files.is_empty() {
        return;
    }
    let files = excerpt(&files.join("\n"));
    if findings.is_anonymous() {
        observer
            .warn(&format!("your own script and files are copied as they are; read them before you share:\n{files}"));
    } else {
        observer.tell(&format!("It holds copies of your files:\n{files}"));
    }
}
