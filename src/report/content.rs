//! What a bundle tells, and what it must not.

use std::collections::BTreeSet;

use anyhow::Result;

use super::layout::{binary_name, whole_file_name};
use super::secrets::{Secrets, SecretsBuilder};
use crate::engine;
use crate::process::{UserFolder, without_colours};
use crate::tools::assembler::{self, ListingStyle};
use crate::vulkan::amber::AmberScript;
use crate::workflow::Findings;

pub struct BundleContent<'a> {
    pub findings: &'a Findings<'a>,
    /// For an anonymous bundle.
    pub secrets: Option<Secrets>,
    /// The result as the command gets it, in the order of its arguments.
    pub tested: Vec<TestedFile>,
    /// The assembly of each module, or why it has none.
    pub listings: Vec<Result<String>>,
    /// Under `--vulkan`.
    pub amber: Option<Result<AmberScript>>,
}

pub struct TestedFile {
    pub name: String,
    pub bytes: Vec<u8>,
}

impl<'a> BundleContent<'a> {
    pub fn of(findings: &'a Findings) -> Result<Self> {
        let Findings { result, cancel_writing, .. } = findings;
        let secrets = findings.is_anonymous().then(|| secrets_of(findings));
        let mut content =
            Self { findings, secrets, tested: Vec::new(), listings: Vec::new(), amber: findings.amber_script() };
        for (index, file) in result.files(cancel_writing)?.into_iter().enumerate() {
            let name = if result.is_whole_file() { whole_file_name(&file.extension) } else { binary_name(index) };
            content.tested.push(TestedFile { name, bytes: file.content.into_owned() });
        }
        for (module, comments) in result.modules().iter().zip(&findings.comments) {
            let comments = comments.iter().map(|(&index, comment)| (index, content.shareable(comment))).collect();
            let style = ListingStyle { anonymous: findings.is_anonymous(), comments: &comments };
            content.listings.push(assembler::listing(module, &style, cancel_writing));
        }
        Ok(content)
    }

    pub fn folder(&self) -> &'a UserFolder {
        &self.findings.config.running.folder
    }

    /// Other people's text without colour codes, and without secrets.
    pub fn shareable(&self, text: &str) -> String {
        // Colour codes go first, since one may stand in the middle of a secret.
        let text = without_colours(text);
        match &self.secrets {
            Some(secrets) => secrets.hide_in_output(&text),
            None => text.into_owned(),
        }
    }
}

/// A text that is still in the result is no secret, and the command may need it: the name of an entry point, say.
fn secrets_of(findings: &Findings) -> Secrets {
    let kept: BTreeSet<String> = findings.result.modules().iter().flat_map(|module| engine::texts(module)).collect();
    let mut secrets = SecretsBuilder::default();
    for module in findings.input.modules() {
        for text in engine::texts(module) {
            if !kept.contains(&text) {
                secrets.add_text(&text);
            }
        }
    }
    for path in findings.source.paths() {
        secrets.add_file(path);
    }
    secrets.finish(findings.config.running.folder.path())
}
