//! Makes the command portable: which of the user's files go into the bundle, and what the command calls them there.

mod command;
mod files;
mod words;

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::content::BundleContent;
use crate::process::UserCommand;
use command::{CommandPacker, manifest_options};
pub use files::Concession;
use files::FilePacker;
use words::WordRole;
pub use words::is_bare;

#[derive(PartialEq, Eq)]
pub struct Packing {
    /// As it runs in a copy of the bundle's files.
    pub command: UserCommand,
    /// The command of `--good` or `--good-device`, likewise.
    pub good: Option<UserCommand>,
    /// The word that starts each program of the checks, such as the validator that judges `{out}`.
    pub programs: BTreeMap<PathBuf, OsString>,
    /// The source of each file and folder, by its place among the bundle's files.
    pub files: BTreeMap<PathBuf, PathBuf>,
    /// The masked content of each file in which `--anonymize` has hidden something, by its place.
    pub masked: BTreeMap<PathBuf, Vec<u8>>,
    /// Programs that stay where they are, by the name under which the command calls them.
    pub tools: BTreeMap<OsString, PathBuf>,
    /// What would go along if it were shown to be needed.
    pub held_back: Vec<PathBuf>,
}

impl Packing {
    /// Nothing within `bundle` is packed.
    pub fn new(content: &BundleContent, concessions: &[Concession], bundle: &Path) -> Result<Self> {
        let mut packer = CommandPacker::new(content, FilePacker::new(content, concessions, bundle)?);
        let command = packer.command(&content.findings.command);
        let good = content.findings.good_command.as_ref().map(|good| packer.command(good));
        let mut programs = BTreeMap::new();
        for program in content.findings.failure.symptoms().iter().flat_map(|symptom| symptom.programs()) {
            programs.insert(program.to_owned(), packer.word(program.as_os_str(), WordRole::Program));
        }
        let (masked, FilePacker { files, held_back, .. }) = (packer.files.masked(), packer.files);
        Ok(Self { command, good, programs, masked, files, tools: packer.tools, held_back })
    }

    /// The files in whose content or name something is hidden.
    pub fn masked_sources(&self) -> impl Iterator<Item = PathBuf> {
        let is_masked =
            |place: &Path, source: &Path| self.masked.contains_key(place) || place.file_name() != source.file_name();
        self.files.iter().filter(move |(place, source)| is_masked(place, source)).map(|(_, source)| source.clone())
    }

    /// For an anonymous bundle that has been tried: a device goes by its name and not by its manifest, and PATH has to
    /// find each tool whose path would give a folder away. Gives the names of those tools.
    pub fn drop_private_paths(&mut self, content: &BundleContent) -> Vec<OsString> {
        let Some(secrets) = &content.secrets else { return Vec::new() };
        for command in self.good.iter_mut().chain([&mut self.command]) {
            let UserCommand::Words(words) = command else { continue };
            for (by_path, by_name) in manifest_options(content) {
                words.iter_mut().filter(|word| **word == by_path).for_each(|word| word.clone_from(&by_name));
            }
        }
        let is_public = |path: &[u8]| secrets.hide_in_word(path) == path;
        let (public, private): (BTreeMap<_, _>, _) = std::mem::take(&mut self.tools)
            .into_iter()
            .partition(|(_, path)| is_public(path.as_os_str().as_encoded_bytes()));
        self.tools = public;
        private.into_keys().collect()
    }
}
