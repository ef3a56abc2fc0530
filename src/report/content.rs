//! What a bundle tells, and what it must not.

use anyhow::Result;

use super::layout::{TOOLS_OUTPUT, binary_name, whole_file_name};
use crate::output::Secrets;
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
    /// What the command wrote to `{out}` for the result, if that can be shared.
    pub written: Option<TestedFile>,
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
        let secrets = findings.secrets();
        let written = findings.evidence().and_then(|evidence| evidence.run.written.as_deref());
        let written = written.filter(|bytes| !bytes.is_empty()).and_then(|bytes| match &secrets {
            Some(secrets) => secrets.hide_in_written(bytes),
            None => Some(bytes.to_vec()),
        });
        let written = written.map(|bytes| TestedFile { name: TOOLS_OUTPUT.to_owned(), bytes });
        let amber = findings.amber_script();
        let mut content = Self { findings, secrets, tested: Vec::new(), written, listings: Vec::new(), amber };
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
        match &self.secrets {
            Some(secrets) => secrets.hide_in_output(text),
            None => without_colours(text).into_owned(),
        }
    }
}
