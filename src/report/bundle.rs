//! Writes the files of a bundle.

use std::fs::{self, File};
use std::io;
use std::path::Path;

use anyhow::{Context, Result};
use tempfile::TempDir;

use super::content::BundleContent;
use super::layout::{AMBER, FILES, OWN_REPRO, REPORT, REPRO, REPRO_CMD, assembly_name, binary_name};
use super::packing::Packing;
use super::{repro, repro_cmd, text};
use crate::process::{platform, text_head};

/// The bundle in a temporary folder, where it can be tried before anything of the user's is touched.
pub fn draft(content: &BundleContent, packing: &Packing) -> Result<TempDir> {
    let work_dir = std::path::absolute(&content.findings.config.running.work_dir)?;
    let context = || format!("cannot put the bundle together in {}; check --work-dir", work_dir.display());
    let folder = tempfile::Builder::new().prefix("spirv-shrink-bundle-").tempdir_in(&work_dir).with_context(context)?;
    write(content, packing, folder.path()).with_context(context)?;
    Ok(folder)
}

fn write(content: &BundleContent, packing: &Packing, bundle: &Path) -> Result<()> {
    for (place, source) in &packing.files {
        copy(source, packing.masked.get(place), &bundle.join(FILES).join(place))
            .with_context(|| format!("cannot copy {}", source.display()))?;
    }
    write_result(content, bundle)?;
    if let Some(Ok(amber)) = &content.amber {
        fs::write(bundle.join(AMBER), &amber.text)?;
    }
    fs::write(bundle.join(REPRO), repro::script(content, packing))?;
    platform::make_executable(&bundle.join(REPRO))?;
    if OWN_REPRO == REPRO_CMD {
        repro_cmd::write(content, packing, bundle)?;
    }
    Ok(fs::write(bundle.join(REPORT), text::report(content, packing))?)
}

fn write_result(content: &BundleContent, bundle: &Path) -> io::Result<()> {
    for file in content.tested.iter().chain(&content.written) {
        fs::write(bundle.join(&file.name), &file.bytes)?;
    }
    let result = &content.findings.result;
    for (index, (module, listing)) in result.modules().iter().zip(&content.listings).enumerate() {
        if result.is_whole_file() {
            fs::write(bundle.join(binary_name(index)), module)?;
        }
        if let Ok(listing) = listing {
            fs::write(bundle.join(assembly_name(index)), listing)?;
        }
    }
    Ok(())
}

/// The copy is never read-only, since Windows would not let the next bundle replace it.
fn copy(source: &Path, masked: Option<&Vec<u8>>, copy: &Path) -> io::Result<()> {
    if source.is_dir() {
        return fs::create_dir_all(copy);
    }
    copy.parent().map_or(Ok(()), fs::create_dir_all)?;
    match masked {
        Some(text) => fs::write(copy, text)?,
        None => drop(io::copy(&mut File::open(source)?, &mut File::create(copy)?)?),
    }
    // We run a script that lacks its run bit, but a shell does not.
    if platform::is_program(source) || text_head(source).is_some_and(|head| head.starts_with(b"#!")) {
        platform::make_executable(copy)?;
    }
    Ok(())
}
