//! `--report`: writes the bundle, and tells what is in it.

use std::fs;
use std::path::Path;

use anyhow::Result;

use super::bundle;
use super::content::BundleContent;
use super::folder::BundleFolder;
use super::layout::{AMBER, FILES, OWN_REPRO, assembly_name};
use super::packing::Packing;
use super::trial::{Trial, Tried};
use crate::observer::Observer;
use crate::output::Secrets;
use crate::process::{Executor, excerpt};
use crate::workflow::Findings;

pub struct Published {
    /// Under `--anonymize`, a file of the user's had to keep something private.
    pub has_text_left: bool,
}

pub fn publish(
    findings: &Findings,
    destination: &BundleFolder,
    executor: &Executor,
    observer: &dyn Observer,
) -> Result<Published> {
    let content = BundleContent::of(findings)?;
    let Tried { mut packing, is_broken } =
        Trial { content: &content, executor, destination: destination.path() }.run()?;
    let unlinked = packing.drop_private_paths(&content);
    let draft = bundle::draft(&content, &packing)?;
    let left = content.secrets.as_ref().map(|secrets| text_left(draft.path(), &packing, secrets)).transpose()?;
    let verb = if destination.has_bundle() { "Replaced" } else { "Wrote" };
    destination.replace_with(draft.path())?;

    observer.tell(&format!("{verb} the bundle in {}.", destination.path().display()));
    tell_content(&content, &packing, observer);
    for name in unlinked {
        observer.tell(&format!("note: {OWN_REPRO} looks for {} on PATH, since its folder is private", name.display()));
    }
    let left = left.unwrap_or_default();
    if !left.is_empty() {
        observer.warn(&format!("--anonymize had to leave this text in the bundle:\n{}", excerpt(&left.join("\n"))));
    }
    if is_broken {
        let mut warning = format!(
            "{OWN_REPRO} does not show the failure by itself. Name each file that the command needs with --copy; \
             to save time, give the result as the input"
        );
        if findings.is_anonymous() {
            warning += ". See also whether a word that the command needs has become ___ in it";
        }
        observer.warn(&warning);
    }
    Ok(Published { has_text_left: !left.is_empty() })
}

/// What the copies of the user's files give away, each with its place.
fn text_left(bundle: &Path, packing: &Packing, secrets: &Secrets) -> Result<Vec<String>> {
    let mut left = Vec::new();
    for place in packing.files.keys().map(|place| Path::new(FILES).join(place)) {
        let mut found = secrets.names_in(place.file_name().unwrap_or_default().as_encoded_bytes());
        if bundle.join(&place).is_file() {
            found.extend(secrets.private_text_in(&fs::read(bundle.join(&place))?));
        }
        left.extend(found.into_iter().map(|text| format!("{}: {text:?}", place.display())));
    }
    Ok(left)
}

fn tell_content(content: &BundleContent, packing: &Packing, observer: &dyn Observer) {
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
    let line = |place: &Path| {
        let remark = if packing.masked.contains_key(place) { ", with ___ for private text" } else { "" };
        format!("{}{remark}", Path::new(FILES).join(place).display())
    };
    let files: Vec<String> = packing.files.keys().map(|place| line(place)).collect();
    if !files.is_empty() {
        let advice = if content.secrets.is_some() { "; read them before you share" } else { "" };
        observer.tell(&format!("It holds copies of your files{advice}:\n{}", excerpt(&files.join("\n"))));
    }
}
