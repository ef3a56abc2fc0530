//! Writes the files of a bundle.

use std::fs;
use std::io;
use std::path::Path;

use anyhow::{Context, Result};

use super::content::BundleContent;
use super::folder::BundleFolder;
use super::layout::{AMBER, FILES, REPORT, REPRO, assembly_name, binary_name};
use super::packing::Packing;
use super::{repro, text};
use crate::process::{platform, text_head};

pub fn write(content: &BundleContent, packing: &Packing, destination: &BundleFolder) -> Result<()> {
    let report = text::report(content, packing);
    destination.publish(|bundle| {
        for (place, source) in &packing.files {
            copy(source, &bundle.join(FILES).join(place))
                .with_context(|| format!("cannot copy {}", source.display()))?;
        }
        write_result(content, bundle)?;
        if let Some(Ok(amber)) = &content.amber {
            fs::write(bundle.join(AMBER), &amber.text)?;
        }
        fs::write(bundle.join(REPRO), repro::script(content, packing))?;
        platform::make_executable(&bundle.join(REPRO))?;
        Ok(fs::write(bundle.join(REPORT), report)?)
    })
}

fn write_result(content: &BundleContent, bundle: &Path) -> io::Result<()> {
    for file in &content.tested {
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

fn copy(source: &Path, copy: &Path) -> io::Result<()> {
    if source.is_dir() {
        return fs::create_dir_all(copy);
    }
    copy.parent().map_or(Ok(()), fs::create_dir_all)?;
    fs::copy(source, copy)?;
    // We run a script that lacks its run bit, but a shell does not.
    if text_head(source).is_some_and(|head| head.starts_with(b"#!")) {
        platform::make_executable(copy)?;
    }
    Ok(())
}
