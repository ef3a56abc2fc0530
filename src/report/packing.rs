//! Makes the command portable: which of the user's files go into the bundle, and what the command calls them there.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::Read;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result};
use bstr::ByteSlice;
use same_file::is_same_file;
use walkdir::WalkDir;

use super::Facts;
use crate::process::{UserCommand, platform};

/// A larger file goes along only if the user says so with `--copy`.
const MAX_FILE_BYTES: u64 = 16 << 20;
/// The file after one of these is written by the command; what it holds now is stale, and may stem from the input.
const BEFORE_OUTPUT: &[&str] = &["-o", "--output", "--out", "-Fo", ">", ">>", "2>", "tee"];
const BEFORE_PROGRAM: &[&str] = &["|", "||", "&&", ";", "!"];

pub struct Packing {
    /// As it runs in a copy of the bundle's files.
    pub command: UserCommand,
    /// The word that starts each program of the checks, such as the validator that judges `{out}`.
    pub programs: BTreeMap<PathBuf, OsString>,
    /// The source of each file and folder, by its place among the bundle's files.
    pub files: BTreeMap<PathBuf, PathBuf>,
    /// Programs that stay where they are. The command calls them by name alone.
    pub tools: BTreeSet<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Program,
    Argument,
    Output,
}

struct Packer<'a> {
    facts: &'a Facts<'a>,
    files: BTreeMap<PathBuf, PathBuf>,
    tools: BTreeSet<PathBuf>,
    has_script: bool,
}

impl Packing {
    /// Nothing within `bundle` is packed.
    pub(super) fn new(facts: &Facts, helpers: &[PathBuf], bundle: &Path) -> Result<Self> {
        let mut packer = Packer { facts, files: BTreeMap::new(), tools: BTreeSet::new(), has_script: false };
        for path in &facts.findings.bench.config.running.copied {
            packer.add_copied(path, bundle).with_context(|| format!("cannot copy {}", path.display()))?;
        }
        for helper in helpers {
            packer.add_helper(helper);
        }
        let command = packer.command();
        let mut programs = BTreeMap::new();
        for program in facts.findings.failure.symptoms().iter().flat_map(|symptom| symptom.programs()) {
            programs.insert(program.to_owned(), packer.word(program.as_os_str(), Role::Program));
        }
        Ok(Self { command, programs, files: packer.files, tools: packer.tools })
    }
}

impl Packer<'_> {
    fn add_copied(&mut self, path: &Path, bundle: &Path) -> Result<()> {
        let source = self.facts.folder().path().join(path).canonicalize()?;
        let name = self.hide(path.file_name().or(source.file_name()).unwrap_or_default());
        let entries = WalkDir::new(&source).follow_links(true).into_iter();
        for entry in entries.filter_entry(|entry| entry.path() != bundle) {
            // A link that leads nowhere, or in a circle, is of no use to the command either.
            let entry = match entry {
                Err(error) if error.path().is_some_and(Path::is_symlink) => continue,
                entry => entry?.into_path(),
            };
            if (entry.is_file() || entry.is_dir()) && !self.is_private_input(&entry) {
                self.files.insert(Path::new(&name).join(entry.strip_prefix(&source)?).components().collect(), entry);
            }
        }
        Ok(())
    }

    /// The user did not name it, so an anonymous bundle takes it only if it is text without a secret.
    fn add_helper(&mut self, file: &Path) {
        let Ok(place) = file.strip_prefix(self.facts.folder().path()) else { return };
        let is_safe = self.facts.secrets.is_none_or(|secrets| {
            let is_clean = |text: &[u8]| secrets.pieces(text).len() == 1;
            is_text(file)
                && is_clean(place.as_os_str().as_encoded_bytes())
                && std::fs::read(file).is_ok_and(|text| is_clean(&text))
        });
        if is_small_file(file) && is_safe && !self.is_private_input(file) {
            self.files.entry(place.to_owned()).or_insert_with(|| file.to_owned());
        }
    }

    fn command(&mut self) -> UserCommand {
        let words = self.facts.findings.command.words();
        let mut packed = Vec::new();
        for (index, word) in words.iter().enumerate() {
            let follows = |marks: &[&str]| marks.iter().any(|mark| words[index - 1] == *mark);
            let role = match index {
                0 => Role::Program,
                _ if follows(BEFORE_OUTPUT) => Role::Output,
                _ if follows(BEFORE_PROGRAM) => Role::Program,
                _ => Role::Argument,
            };
            packed.push(self.word(word, role));
        }
        let UserCommand::ShellLine(line) = &self.facts.findings.command else { return UserCommand::Words(packed) };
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

    fn word(&mut self, word: &OsStr, role: Role) -> OsString {
        let bytes = word.as_encoded_bytes();
        if let Some((option, value)) = bytes.split_once_str("=").filter(|_| bytes.starts_with(b"-")) {
            let role = if BEFORE_OUTPUT.iter().any(|mark| mark.as_bytes() == option) { Role::Output } else { role };
            let value = self.word(&platform::os_string(value.to_vec()), role);
            return platform::os_string([option, b"=", value.as_encoded_bytes()].concat());
        }
        let path = Path::new(word);
        let is_bare = path.file_name() == Some(word);
        if role == Role::Program && is_bare && which::which(word).is_ok() {
            return word.to_owned();
        }
        let source = self.facts.folder().locate(path);
        let Some(name) = path.file_name().filter(|_| source.is_file() && role != Role::Output) else {
            return self.hide(word);
        };
        let is_program = !is_bare && source.metadata().is_ok_and(|metadata| platform::is_executable(&metadata));
        if is_program && which::which(name).is_ok_and(|found| is_same_file(found, &source).unwrap_or(false)) {
            return name.to_owned();
        }
        let is_own_test =
            self.facts.findings.failure.checks().is_script() && source.starts_with(self.facts.folder().path());
        let is_copied = self.files.values().any(|packed| *packed == source);
        if is_program && !is_copied && !(is_small_file(&source) && (is_text(&source) || is_own_test)) {
            self.tools.insert(source);
            return self.hide(name);
        }
        // An anonymous bundle gets the script, and other files only on request: any of them may hold the shader.
        let is_script = is_program || (!self.has_script && is_text(&source));
        let is_wanted = is_small_file(&source) && (self.facts.secrets.is_none() || is_script);
        if !is_copied && (!is_wanted || self.is_private_input(&source)) {
            return self.hide(word);
        }
        self.has_script |= is_script;
        let place = self.add_named(path, source);
        if is_bare && place.as_os_str() == word { place.into() } else { Path::new(".").join(place).into() }
    }

    /// A file of the user's folder keeps its path; one from elsewhere goes by its name.
    fn add_named(&mut self, path: &Path, source: PathBuf) -> PathBuf {
        let within = path.strip_prefix(self.facts.folder().path()).unwrap_or(path);
        let parts = within.components().filter(|part| *part != Component::CurDir);
        let stays_within = parts.clone().all(|part| matches!(part, Component::Normal(_)));
        let place: PathBuf = if stays_within { parts.collect() } else { parts.rev().take(1).collect() };
        let mut place = PathBuf::from(self.hide(place.as_os_str()));
        while self.files.get(&place).is_some_and(|taken| !is_same_file(taken, &source).unwrap_or(false)) {
            place = Path::new("_").join(place);
        }
        self.files.insert(place.clone(), source);
        place
    }

    fn is_private_input(&self, file: &Path) -> bool {
        self.facts.secrets.is_some() && is_same_file(file, &self.facts.findings.source.path).unwrap_or(false)
    }

    fn hide(&self, word: &OsStr) -> OsString {
        platform::os_string(self.hide_bytes(word.as_encoded_bytes()))
    }

    fn hide_bytes(&self, word: &[u8]) -> Vec<u8> {
        self.facts.secrets.map_or_else(|| word.to_vec(), |secrets| secrets.hide_in_word(word))
    }
}

fn is_small_file(path: &Path) -> bool {
    path.metadata().is_ok_and(|metadata| metadata.is_file() && metadata.len() <= MAX_FILE_BYTES)
}

pub fn is_text(file: &Path) -> bool {
    let mut start = Vec::new();
    File::open(file).and_then(|file| file.take(1024).read_to_end(&mut start)).is_ok() && !start.contains(&0)
}
