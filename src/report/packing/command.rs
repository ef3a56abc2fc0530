//! Rewrites a command for the bundle, and packs what its words name.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use same_file::is_same_file;

use super::files::{FilePacker, is_dotted, is_small_file, is_text};
use super::words::{WordRole, is_bare, split_setting};
use crate::process::{UserCommand, own_program, platform};
use crate::report::content::BundleContent;
use crate::workflow::SubjectChoice;

/// What a word of the command names.
enum WordMeaning {
    /// Nothing that goes along.
    Text,
    /// A file that goes along only if it is shown to be needed.
    Unneeded(PathBuf),
    /// A program that is found on PATH under this name.
    OnPath(OsString),
    /// A compiled program elsewhere, which is not copied.
    Tool {
        name: OsString,
        source: PathBuf,
    },
    File {
        source: PathBuf,
        is_script: bool,
    },
}

pub struct CommandPacker<'a> {
    content: &'a BundleContent<'a>,
    pub files: FilePacker<'a>,
    pub tools: BTreeMap<OsString, PathBuf>,
    has_script: bool,
    /// The words of the commands that are packed already. Two releases of a tool have one name.
    taken_names: Vec<OsString>,
}

impl<'a> CommandPacker<'a> {
    pub fn new(content: &'a BundleContent, files: FilePacker<'a>) -> Self {
        Self { content, files, tools: BTreeMap::new(), has_script: false, taken_names: Vec::new() }
    }

    pub fn command(&mut self, command: &UserCommand) -> UserCommand {
        let words = command.words();
        let mut packed = Vec::new();
        for (index, word) in words.iter().enumerate() {
            let role = if index == 0 { WordRole::Program } else { WordRole::after(&words[index - 1]) };
            packed.push(self.word(word, role));
        }
        self.taken_names.extend(packed.iter().cloned());
        let UserCommand::ShellLine(line) = command else { return UserCommand::Words(packed) };
        // A packed word has no special character that the old one lacked, so the quotes around that one still do.
        let (mut rest, mut packed_line) = (line.as_encoded_bytes(), Vec::new());
        for (old, new) in words.iter().zip(&packed) {
            if let Some((before, after)) = rest.split_once_str(old.as_encoded_bytes()) {
                packed_line.extend(self.hide_bytes(before));
                packed_line.extend(new.as_encoded_bytes());
                rest = after;
            }
        }
        packed_line.extend(self.hide_bytes(rest));
        UserCommand::ShellLine(platform::os_string(packed_line))
    }

    /// The word as it stands in the bundle. What it names is packed.
    pub fn word(&mut self, word: &OsStr, role: WordRole) -> OsString {
        // A manifest names a library of this machine, so a copy would be of no use.
        if manifest_options(self.content).any(|(option, _)| option == word) {
            return word.to_owned();
        }
        if let Some((key, value)) = split_setting(word) {
            let role = if WordRole::after(&key) == WordRole::Output { WordRole::Output } else { role };
            let mut setting = self.hide(&key);
            setting.push("=");
            setting.push(self.word(&value, role));
            return setting;
        }
        match self.meaning(word, role) {
            WordMeaning::Text => self.hide(word),
            WordMeaning::Unneeded(source) => {
                self.files.held_back.push(source);
                self.hide(word)
            }
            // A link of that name would hide the program on PATH.
            WordMeaning::OnPath(name) => match which::which(&name) {
                Ok(source) if self.tools.contains_key(&name) => self.add_tool(name, source),
                _ => name,
            },
            WordMeaning::Tool { name, source } => self.add_tool(name, source),
            WordMeaning::File { source, is_script } => {
                self.has_script |= is_script;
                let place = self.files.add_named(Path::new(word), source);
                if is_bare(word) && place == word { place.into() } else { Path::new(".").join(place).into() }
            }
        }
    }

    /// Gives the name that the program gets, which is another if the failing command means another program by `name`.
    fn add_tool(&mut self, mut name: OsString, source: PathBuf) -> OsString {
        if self.tools.get(&name).map_or(self.taken_names.contains(&name), |known| *known != source) {
            name = [OsStr::new("good-"), &name].into_iter().collect();
        }
        self.tools.insert(name.clone(), source);
        name
    }

    fn meaning(&self, word: &OsStr, role: WordRole) -> WordMeaning {
        if own_program().is_ok_and(|own| own == word) {
            return WordMeaning::Tool { name: env!("CARGO_PKG_NAME").into(), source: word.into() };
        }
        if role == WordRole::Program && is_bare(word) && which::which(word).is_ok() {
            return WordMeaning::OnPath(word.to_owned());
        }
        let located = self.content.folder().locate(Path::new(word));
        let (Some(name), Ok(source)) = (Path::new(word).file_name(), dunce::canonicalize(&located)) else {
            return WordMeaning::Text;
        };
        if role == WordRole::Output || !source.is_file() {
            return WordMeaning::Text;
        }
        if self.files.is_run_data(&source) {
            return WordMeaning::File { source, is_script: false };
        }
        let may_go = self.files.place_of(&source).is_some()
            || (is_small_file(&source) && !is_dotted(name) && self.files.may_go_unasked(&source));
        if !is_bare(word) && platform::is_program(&source) && !self.files.is_input(&source) {
            return self.meaning_of_program(name, located, source, may_go);
        }
        // An anonymous bundle gets the script, and other files only if it needs them: any may hold the shader.
        let is_script = !self.has_script && is_text(&source) && self.content.findings.experiment.checks.is_script();
        let is_wanted = !self.files.is_anonymous() || is_script || self.files.is_included(&source);
        match may_go {
            true if is_wanted || self.files.place_of(&source).is_some() => WordMeaning::File { source, is_script },
            true => WordMeaning::Unneeded(source),
            false => WordMeaning::Text,
        }
    }

    /// `located` is the path as the user gave it, since a program may behave by the name of the link to it.
    fn meaning_of_program(&self, name: &OsStr, located: PathBuf, source: PathBuf, may_go: bool) -> WordMeaning {
        if which::which(name).is_ok_and(|found| is_same_file(found, &source).unwrap_or(false)) {
            return WordMeaning::OnPath(name.to_owned());
        }
        let is_own_test =
            self.content.findings.experiment.checks.is_script() && located.starts_with(self.content.folder().path());
        if may_go && (self.files.place_of(&source).is_some() || is_text(&source) || is_own_test) {
            return WordMeaning::File { source, is_script: true };
        }
        WordMeaning::Tool { name: self.files.hide_name(name, &source), source: located }
    }

    fn hide(&self, word: &OsStr) -> OsString {
        platform::os_string(self.hide_bytes(word.as_encoded_bytes()))
    }

    fn hide_bytes(&self, word: &[u8]) -> Vec<u8> {
        self.content.secrets.as_ref().map_or_else(|| word.to_vec(), |secrets| secrets.hide_in_word(word))
    }
}

/// Each option that picks a device by the path of its manifest, with the one that picks it by name.
pub fn manifest_options(content: &BundleContent) -> impl Iterator<Item = (OsString, OsString)> {
    let (config, experiment) = (content.findings.config, &content.findings.experiment);
    let good = config.good.as_ref().zip(experiment.good.as_ref());
    [(&config.subject, &experiment.subject)].into_iter().chain(good).filter_map(|(choice, subject)| {
        let SubjectChoice::Driver(choice) = choice else { return None };
        let (path, name) = (choice.manifest()?.display(), &subject.device()?.name);
        Some((format!("--device={path}").into(), format!("--device={name}").into()))
    })
}
