//! The bundle for a bug tracker: the module, a script that shows the failure, and a report to paste.

mod folder;
mod markdown;
mod packing;
mod repro;
mod secrets;
mod text;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

pub use self::folder::Destination;
use self::packing::Packing;
pub use self::secrets::Secrets;
use crate::input::ByteOrder;
use crate::oracle::failure::Failure;
use crate::process::{Run, UserCommand, UserFolder, platform};
use crate::tools::assembler;
use crate::tools::validator::{Answer, Validator};

/// The report and the script both name the format. Its number goes up when a file's name or meaning changes.
const FORMAT_NAME: &str = "spirv-shrink bundle, format";
const FORMAT_VERSION: u32 = 1;

const BINARY: &str = "reduced.spv";
const ASSEMBLY: &str = "reduced.spvasm";
const REPORT: &str = "report.md";
pub const REPRO: &str = "repro.sh";
/// The folder of the user's files, in a copy of which the command runs.
const FILES: &str = "files";
/// What `{out}` is called.
const WRITTEN: &str = "out.spv";

/// What a bundle tells.
pub struct Facts<'a> {
    pub input_path: &'a Path,
    pub input_bytes: usize,
    /// In little-endian bytes; the command sees it in `order`.
    pub module: &'a [u8],
    pub order: ByteOrder,
    /// The validator and what it says of the module, if there is one.
    pub validity: Option<(&'a Validator, &'a Answer)>,
    pub command: &'a UserCommand,
    pub folder: &'a UserFolder,
    /// The paths given to `--copy`.
    pub copied: &'a [PathBuf],
    pub failure: &'a Failure,
    /// A run on the module that showed the failure.
    pub run: Option<&'a Run>,
    pub retries: u32,
    pub memory_limit: Option<u64>,
    /// For an anonymous bundle.
    pub secrets: Option<&'a Secrets>,
}

/// What went into a bundle.
pub struct Contents {
    /// The user's own files, by their path in the bundle.
    pub files: Vec<PathBuf>,
    /// Why there is no assembly.
    pub assembly_error: Option<anyhow::Error>,
}

/// Writes the bundle. `helpers` are further files of the user's folder to bring along.
pub fn write(facts: &Facts, helpers: &[PathBuf], destination: &Destination) -> Result<Contents> {
    let packing = Packing::new(facts, helpers, destination.path())?;
    let assembly = assembler::disassemble(facts.module, facts.secrets.is_some());
    let report = text::report(facts, &packing, assembly.as_deref().ok());
    destination.publish(|bundle| {
        for (place, source) in &packing.files {
            copy(source, &bundle.join(FILES).join(place))
                .with_context(|| format!("cannot copy {}", source.display()))?;
        }
        fs::write(bundle.join(BINARY), facts.order.apply(facts.module))?;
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
