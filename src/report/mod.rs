//! The bundle for a bug tracker: the module, a script that shows the failure, and a report to paste.

mod audience;
mod folder;
mod markdown;
mod packing;
mod publish;
mod repro;
mod secrets;
mod text;
mod triage;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

pub use self::folder::BundleFolder;
use self::packing::Packing;
pub use self::publish::publish;
use self::secrets::Secrets;
pub use self::triage::triage_markdown;
use crate::process::{UserFolder, platform};
use crate::tools::assembler::{self, ListingStyle};
use crate::workflow::Findings;

/// The report and the script both name the format. Its number goes up when a file's name or meaning changes.
const FORMAT_NAME: &str = "spirv-shrink bundle, format";
const FORMAT_VERSION: u32 = 1;

const BINARY: &str = "reduced.spv";
const ASSEMBLY: &str = "reduced.spvasm";
const REPORT: &str = "report.md";
const REPRO: &str = "repro.sh";
/// The folder of the user's files, in a copy of which the command runs.
const FILES: &str = "files";
/// What `{out}` is called.
const WRITTEN: &str = "out.spv";

/// What a bundle tells, and what it must not.
struct Facts<'a> {
    findings: &'a Findings<'a>,
    /// For an anonymous bundle.
    secrets: Option<&'a Secrets>,
}

impl Facts<'_> {
    fn folder(&self) -> &UserFolder {
        &self.findings.bench.config.running.folder
    }
}

/// What went into a bundle.
struct Contents {
    /// The user's own files, by their path in the bundle.
    pub files: Vec<PathBuf>,
    /// Why there is no assembly.
    pub assembly_error: Option<anyhow::Error>,
}

/// Writes the bundle. `helpers` are further files of the user's folder to bring along.
fn write(facts: &Facts, helpers: &[PathBuf], destination: &BundleFolder) -> Result<Contents> {
    let packing = Packing::new(facts, helpers, destination.path())?;
    let Findings { result, comments, cancel_writing, .. } = facts.findings;
    let style = ListingStyle { anonymous: facts.secrets.is_some(), comments: &comments[0] };
    let assembly = assembler::listing(result.first_module(), &style, cancel_writing);
    let report = text::report(facts, &packing, assembly.as_deref().ok());
    destination.publish(|bundle| {
        for (place, source) in &packing.files {
            copy(source, &bundle.join(FILES).join(place))
                .with_context(|| format!("cannot copy {}", source.display()))?;
        }
        fs::write(bundle.join(BINARY), &result.files(cancel_writing)?[0].content)?;
        if let Ok(assembly) = &assembly {
            fs::write(bundle.join(ASSEMBLY), assembly)?;
        }
        fs::write(bundle.join(REPRO), repro::script(facts, &packing))?;
        platform::make_executable(&bundle.join(REPRO))?;
        Ok(fs::write(bundle.join(REPORT), report)?)
    })?;
    let files = packing.files.keys().map(|place| Path::new(FILES).join(place)).collect();
    Ok(Contents { files, assembly_error: assembly.err() })
}

fn copy(source: &Path, copy: &Path) -> std::io::Result<()> {
    if source.is_dir() {
        return fs::create_dir_all(copy);
    }
    copy.parent().map_or(Ok(()), fs::create_dir_all)?;
    fs::copy(source, copy).map(drop)
}
