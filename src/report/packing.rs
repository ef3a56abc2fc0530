//! Makes the command portable: which of the user's files go into the bundle, and what the command calls them there.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result};
use bstr::ByteSlice;
use same_file::is_same_file;
use walkdir::WalkDir;

use super::content::BundleContent;
use crate::pattern::pattern;
use crate::process::{UserCommand, own_program, platform, text_head};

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
    /// Programs that stay where they are, by the name under which the command calls them.
    pub tools: BTreeMap<OsString, PathBuf>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum WordRole {
    Program,
    Argument,
    Output,
}

/// What a word of the command names.
enum WordMeaning {
    /// Nothing that goes along.
    Text,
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

struct Packer<'a> {
    content: &'a BundleContent<'a>,
    files: BTreeMap<PathBuf, PathBuf>,
    tools: BTreeMap<OsString, PathBuf>,
    has_script: bool,
}

impl Packing {
    /// Nothing within `bundle` is packed.
    pub fn new(content: &BundleContent, helpers: &[PathBuf], bundle: &Path) -> Result<Self> {
        let mut packer = Packer { content, files: BTreeMap::new(), tools: BTreeMap::new(), has_script: false };
        for path in &content.findings.config.running.copied {
            packer.add_copied(path, bundle).with_context(|| format!("cannot copy {}", path.display()))?;
        }
        for helper in helpers {
            packer.add_helper(helper);
        }
        let command = packer.command();
        let mut programs = BTreeMap::new();
        for program in content.findings.failure.symptoms().iter().flat_map(|symptom| symptom.programs()) {
            programs.insert(program.to_owned(), packer.word(program.as_os_str(), WordRole::Program));
        }
        Ok(Self { command, programs, files: packer.files, tools: packer.tools })
    }
}

impl Packer<'_> {
    fn add_copied(&mut self, path: &Path, bundle: &Path) -> Result<()> {
        let source = self.content.folder().path().join(path).canonicalize()?;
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
        let Ok(place) = file.strip_prefix(self.content.folder().path()) else { return };
        if is_small_file(file) && !self.is_private_input(file) && self.has_no_secret(file, place) {
            self.files.entry(place.to_owned()).or_insert_with(|| file.to_owned());
        }
    }

    fn has_no_secret(&self, file: &Path, place: &Path) -> bool {
        let Some(secrets) = &self.content.secrets else { return true };
        is_text(file)
            && !secrets.occur_in(place.as_os_str().as_encoded_bytes())
            && std::fs::read(file).is_ok_and(|text| !secrets.occur_in(&text))
    }

    fn command(&mut self) -> UserCommand {
        let words = self.content.findings.command.words();
        let mut packed = Vec::new();
        for (index, word) in words.iter().enumerate() {
            let follows = |marks: &[&str]| marks.iter().any(|mark| words[index - 1] == *mark);
            let role = match index {
                0 => WordRole::Program,
                _ if follows(BEFORE_OUTPUT) => WordRole::Output,
                _ if follows(BEFORE_PROGRAM) => WordRole::Program,
                _ => WordRole::Argument,
            };
            packed.push(self.word(word, role));
        }
        let UserCommand::ShellLine(line) = &self.content.findings.command else { return UserCommand::Words(packed) };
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
    fn word(&mut self, word: &OsStr, role: WordRole) -> OsString {
        if let Some((key, value)) = split_setting(word) {
            let role = if BEFORE_OUTPUT.iter().any(|mark| *mark == key) { WordRole::Output } else { role };
            let mut setting = self.hide(&key);
            setting.push("=");
            setting.push(self.word(&value, role));
            return setting;
        }
        match self.meaning(word, role) {
            WordMeaning::Text => self.hide(word),
            WordMeaning::OnPath(name) => name,
            WordMeaning::Tool { name, source } => {
                self.tools.insert(name.clone(), source);
                name
            }
            WordMeaning::File { source, is_script } => {
                self.has_script |= is_script;
                let place = self.add_named(Path::new(word), source);
                if is_bare(word) && place == word { place.into() } else { Path::new(".").join(place).into() }
            }
        }
    }

    fn meaning(&self, word: &OsStr, role: WordRole) -> WordMeaning {
        if own_program().is_ok_and(|own| own == word) {
            return WordMeaning::Tool { name: env!("CARGO_PKG_NAME").into(), source: word.into() };
        }
        if role == WordRole::Program && is_bare(word) && which::which(word).is_ok() {
            return WordMeaning::OnPath(word.to_owned());
        }
        let source = self.content.folder().locate(Path::new(word));
        let Some(name) = Path::new(word).file_name() else { return WordMeaning::Text };
        if role == WordRole::Output || !source.is_file() {
            return WordMeaning::Text;
        }
        if self.is_run_data(&source) {
            return WordMeaning::File { source, is_script: false };
        }
        if !is_bare(word) && source.metadata().is_ok_and(|metadata| platform::is_executable(&metadata)) {
            return self.meaning_of_program(name, source);
        }
        // An anonymous bundle gets the script, and other files only on request: any of them may hold the shader.
        let is_script = !self.has_script && is_text(&source);
        let is_wanted = is_small_file(&source) && (self.content.secrets.is_none() || is_script);
        if self.is_packed(&source) || (is_wanted && !self.is_private_input(&source)) {
            return WordMeaning::File { source, is_script };
        }
        WordMeaning::Text
    }

    fn meaning_of_program(&self, name: &OsStr, source: PathBuf) -> WordMeaning {
        if which::which(name).is_ok_and(|found| is_same_file(found, &source).unwrap_or(false)) {
            return WordMeaning::OnPath(name.to_owned());
        }
        if self.is_private_input(&source) {
            return WordMeaning::Text;
        }
        let is_own_test =
            self.content.findings.experiment.checks.is_script() && source.starts_with(self.content.folder().path());
        if self.is_packed(&source) || (is_small_file(&source) && (is_text(&source) || is_own_test)) {
            return WordMeaning::File { source, is_script: true };
        }
        WordMeaning::Tool { name: self.hide(name), source }
    }

    fn is_packed(&self, source: &Path) -> bool {
        self.files.values().any(|packed| packed == source)
    }

    /// A file of `--buffer` or `--push-constants`. It is a part of the test case, so it always goes along.
    fn is_run_data(&self, source: &Path) -> bool {
        let data = &self.content.findings.config.data;
        let mut files = data.buffer_files.values().chain(&data.push_constants_file);
        files.any(|file| is_same_file(file, source).unwrap_or(false))
    }

    /// A file of the user's folder keeps its path; one from elsewhere goes by its name.
    fn add_named(&mut self, path: &Path, source: PathBuf) -> PathBuf {
        let within = path.strip_prefix(self.content.folder().path()).unwrap_or(path);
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
        let mut inputs = self.content.findings.source.paths();
        self.content.secrets.is_some() && inputs.any(|input| is_same_file(file, input).unwrap_or(false))
    }

    fn hide(&self, word: &OsStr) -> OsString {
        platform::os_string(self.hide_bytes(word.as_encoded_bytes()))
    }

    fn hide_bytes(&self, word: &[u8]) -> Vec<u8> {
        self.content.secrets.as_ref().map_or_else(|| word.to_vec(), |secrets| secrets.hide_in_word(word))
    }
}

fn is_small_file(path: &Path) -> bool {
    path.metadata().is_ok_and(|metadata| metadata.is_file() && metadata.len() <= MAX_FILE_BYTES)
}

fn is_text(file: &Path) -> bool {
    text_head(file).is_some()
}

/// Whether a word is a name with no folder.
fn is_bare(word: &OsStr) -> bool {
    Path::new(word).file_name() == Some(word)
}

/// The two sides of `--option=VALUE`, or of a buffer's `SET.BINDING=FILE`.
fn split_setting(word: &OsStr) -> Option<(OsString, OsString)> {
    pattern!(KEY, r"^(-|\d+\.\d+$)");
    let (key, value) = word.as_encoded_bytes().split_once_str("=")?;
    KEY.is_match(&key.to_str_lossy()).then(|| (platform::os_string(key.to_vec()), platform::os_string(value.to_vec())))
}
