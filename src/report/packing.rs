//! Makes the command portable: which of the user's files go into the bundle, and what the command calls them there.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result};
use bstr::ByteSlice;
use same_file::is_same_file;
use walkdir::WalkDir;

use super::command_words::{WordRole, is_bare, split_setting};
use super::content::BundleContent;
use crate::input::looks_like_module;
use crate::output::{Secrets, real_path};
use crate::process::{UserCommand, own_program, platform, text_head};

/// A larger file goes along only if the user says so with `--copy`.
const MAX_FILE_BYTES: u64 = 16 << 20;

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
    /// What those files hold in which `--anonymize` has hidden something, by their place.
    pub masked: BTreeMap<PathBuf, Vec<u8>>,
    /// Programs that stay where they are, by the name under which the command calls them.
    pub tools: BTreeMap<OsString, PathBuf>,
    /// What would go along if it were shown to be needed.
    pub held_back: Vec<PathBuf>,
}

/// What a bundle gives away only if it does not work without.
#[derive(Clone, PartialEq, Eq)]
pub enum Concession {
    /// This file goes along, though the user has not asked for that.
    Included(PathBuf),
    /// This file is copied as it is, in spite of `--anonymize`.
    Unmasked(PathBuf),
}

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

struct Packer<'a> {
    content: &'a BundleContent<'a>,
    concessions: &'a [Concession],
    files: BTreeMap<PathBuf, PathBuf>,
    tools: BTreeMap<OsString, PathBuf>,
    held_back: Vec<PathBuf>,
    has_script: bool,
    /// The words of the failing command, once it is packed. Two releases of a tool have one name.
    taken_names: Vec<OsString>,
}

impl Concession {
    pub fn source(&self) -> &Path {
        let (Self::Included(source) | Self::Unmasked(source)) = self;
        source
    }
}

impl Packing {
    /// Nothing within `bundle` is packed.
    pub fn new(content: &BundleContent, concessions: &[Concession], bundle: &Path) -> Result<Self> {
        let (files, tools) = Default::default();
        let mut packer = Packer {
            content,
            concessions,
            files,
            tools,
            held_back: Vec::new(),
            has_script: false,
            taken_names: Vec::new(),
        };
        for path in &content.findings.config.running.copied {
            packer.add_copied(path, bundle).with_context(|| format!("cannot copy {}", path.display()))?;
        }
        for concession in concessions {
            if let Concession::Included(helper) = concession {
                packer.add_helper(helper);
            }
        }
        let command = packer.command(&content.findings.command);
        packer.taken_names = command.words();
        let good = content.findings.good_command.as_ref().map(|good| packer.command(good));
        let mut programs = BTreeMap::new();
        for program in content.findings.failure.symptoms().iter().flat_map(|symptom| symptom.programs()) {
            programs.insert(program.to_owned(), packer.word(program.as_os_str(), WordRole::Program));
        }
        let masked = packer.masked();
        Ok(Self {
            command,
            good,
            programs,
            masked,
            files: packer.files,
            tools: packer.tools,
            held_back: packer.held_back,
        })
    }

    /// The files in whose content or name something is hidden.
    pub fn masked_sources(&self) -> impl Iterator<Item = PathBuf> {
        let is_masked =
            |place: &Path, source: &Path| self.masked.contains_key(place) || place.file_name() != source.file_name();
        self.files.iter().filter(move |(place, source)| is_masked(place, source)).map(|(_, source)| source.clone())
    }

    /// Leaves it to PATH to find each tool whose path would give a folder away, and gives their names.
    pub fn drop_private_tools(&mut self, secrets: &Secrets) -> Vec<OsString> {
        let is_public = |path: &[u8]| secrets.hide_in_word(path) == path;
        let (public, private): (BTreeMap<_, _>, _) = std::mem::take(&mut self.tools)
            .into_iter()
            .partition(|(_, path)| is_public(path.as_os_str().as_encoded_bytes()));
        self.tools = public;
        private.into_keys().collect()
    }
}

impl Packer<'_> {
    /// The user has named a folder, but hardly thought of each dotfile and input in it.
    fn add_copied(&mut self, path: &Path, bundle: &Path) -> Result<()> {
        let source = dunce::canonicalize(self.content.folder().path().join(path))?;
        let name = Path::new(path.file_name().or(source.file_name()).unwrap_or_default());
        let mut entries = WalkDir::new(&source).follow_links(true).sort_by_file_name().into_iter();
        let mut places: Vec<PathBuf> = Vec::new();
        while let Some(entry) = entries.next() {
            // A link that leads nowhere, or in a circle, is of no use to the command either.
            let (depth, entry) = match entry {
                Err(error) if error.path().is_some_and(Path::is_symlink) => continue,
                Err(error) => return Err(error.into()),
                Ok(entry) => (entry.depth(), entry.into_path()),
            };
            let own_name = if depth == 0 { name.as_os_str() } else { entry.file_name().unwrap_or_default() };
            let is_input = self.is_input(&entry);
            let is_held_back = depth > 0 && (is_input || is_dotted(own_name)) && !self.is_included(&entry);
            let is_barred = entry == bundle || (is_input && self.is_anonymous());
            if is_barred || is_held_back {
                if entry.is_dir() {
                    entries.skip_current_dir();
                }
                self.held_back.extend((!is_barred).then_some(entry));
            } else if entry.is_file() || entry.is_dir() {
                places.truncate(depth);
                let own_name = self.hide_name(own_name, &entry);
                let place = places.last().map_or_else(|| PathBuf::from(&own_name), |folder| folder.join(&own_name));
                places.push(self.add(place, entry));
            }
        }
        Ok(())
    }

    /// A file of the user's folder that a script mentions. It keeps its place, where the script looks for it.
    fn add_helper(&mut self, file: &Path) {
        let folder = real_path(self.content.folder().path()).unwrap_or_default();
        let Ok(place) = file.strip_prefix(folder) else { return };
        if is_small_file(file) && self.may_go_unasked(file) {
            self.add(self.hide_name(place.as_os_str(), file).into(), file.to_owned());
        }
    }

    /// A dotfile or an input goes in only by `--copy`. So does, under `--anonymize`, what cannot be masked.
    fn may_go_unasked(&self, file: &Path) -> bool {
        let folder = real_path(self.content.folder().path()).unwrap_or_default();
        // Of a file elsewhere, the folders further up are no sign: the user's own may well lie in `.cache`.
        let depth = file.strip_prefix(folder).map_or(2, |place| place.iter().count());
        let is_dotfile = file.iter().rev().take(depth).any(is_dotted);
        let may_be_private = self.is_anonymous() && looks_like_module(file);
        !(is_dotfile || may_be_private || self.is_input(file))
    }

    fn masked(&self) -> BTreeMap<PathBuf, Vec<u8>> {
        let Some(secrets) = &self.content.secrets else { return BTreeMap::new() };
        let mask = |source: &Path| {
            let is_maskable = is_small_file(source) && is_text(source) && !self.is_run_data(source);
            let text = (is_maskable && !self.is_unmasked(source)).then(|| std::fs::read(source).ok())??;
            Some(secrets.hide_in_file(&text)).filter(|masked| *masked != text)
        };
        self.files.iter().filter_map(|(place, source)| Some((place.clone(), mask(source)?))).collect()
    }

    fn command(&mut self, command: &UserCommand) -> UserCommand {
        let words = command.words();
        let mut packed = Vec::new();
        for (index, word) in words.iter().enumerate() {
            let role = if index == 0 { WordRole::Program } else { WordRole::after(&words[index - 1]) };
            packed.push(self.word(word, role));
        }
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
    fn word(&mut self, word: &OsStr, role: WordRole) -> OsString {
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
                self.held_back.push(source);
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
                let place = self.add_named(Path::new(word), source);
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
        if self.is_run_data(&source) {
            return WordMeaning::File { source, is_script: false };
        }
        let may_go = self.place_of(&source).is_some()
            || (is_small_file(&source) && !is_dotted(name) && self.may_go_unasked(&source));
        if !is_bare(word) && platform::is_program(&source) && !self.is_input(&source) {
            return self.meaning_of_program(name, located, source, may_go);
        }
        // An anonymous bundle gets the script, and other files only if it needs them: any may hold the shader.
        let is_script = !self.has_script && is_text(&source) && self.content.findings.experiment.checks.is_script();
        let is_wanted = !self.is_anonymous() || is_script || self.is_included(&source);
        match may_go {
            true if is_wanted || self.place_of(&source).is_some() => WordMeaning::File { source, is_script },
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
        if may_go && (self.place_of(&source).is_some() || is_text(&source) || is_own_test) {
            return WordMeaning::File { source, is_script: true };
        }
        WordMeaning::Tool { name: self.hide_name(name, &source), source: located }
    }

    fn place_of(&self, source: &Path) -> Option<&PathBuf> {
        self.files.iter().find(|(_, packed)| *packed == source).map(|(place, _)| place)
    }

    /// A file of `--buffer` or `--push-constants`. It is a part of the test case, so it always goes along as it is.
    fn is_run_data(&self, source: &Path) -> bool {
        let data = &self.content.findings.config.data;
        let mut files = data.buffer_files.values().chain(&data.push_constants_file);
        files.any(|file| is_same_file(file, source).unwrap_or(false))
    }

    /// A file of the user's folder keeps its path. One from elsewhere, or in an anonymous bundle, goes by its name.
    fn add_named(&mut self, path: &Path, source: PathBuf) -> PathBuf {
        if let Some(place) = self.place_of(&source).filter(|_| self.is_anonymous()) {
            return place.clone();
        }
        let within = path.strip_prefix(self.content.folder().path()).unwrap_or(path);
        let parts = within.components().filter(|part| *part != Component::CurDir);
        let keeps_path = !self.is_anonymous() && parts.clone().all(|part| matches!(part, Component::Normal(_)));
        let place: PathBuf = if keeps_path { parts.collect() } else { parts.rev().take(1).collect() };
        self.add(self.hide_name(place.as_os_str(), &source).into(), source)
    }

    /// Gives the place that the file gets, which is another if `place` is taken.
    fn add(&mut self, mut place: PathBuf, source: PathBuf) -> PathBuf {
        while self.files.get(&place).is_some_and(|taken| !is_same_file(taken, &source).unwrap_or(false)) {
            let mut name = OsString::from("_");
            name.push(place.file_name().unwrap_or_default());
            place.set_file_name(name);
        }
        self.files.entry(place.clone()).or_insert(source);
        place
    }

    /// In a triage, each module of the folder is an input.
    fn is_input(&self, file: &Path) -> bool {
        let findings = self.content.findings;
        let folder = Some(&findings.config.source.path).filter(|path| path.is_dir());
        let is_in_folder = folder.and_then(|it| real_path(it).ok()).is_some_and(|folder| file.starts_with(folder));
        (is_in_folder && looks_like_module(file))
            || findings
                .source
                .paths()
                .any(|input| input.is_file() && file.is_file() && is_same_file(file, input).unwrap_or(false))
    }

    fn is_anonymous(&self) -> bool {
        self.content.secrets.is_some()
    }

    fn is_included(&self, source: &Path) -> bool {
        self.concessions.iter().any(|it| matches!(it, Concession::Included(included) if included == source))
    }

    fn is_unmasked(&self, source: &Path) -> bool {
        self.concessions.iter().any(|it| matches!(it, Concession::Unmasked(unmasked) if unmasked == source))
    }

    fn hide_name(&self, name: &OsStr, source: &Path) -> OsString {
        match self.content.secrets.as_ref().filter(|_| !self.is_unmasked(source)) {
            Some(secrets) => platform::os_string(secrets.hide_in_name(name.as_encoded_bytes())),
            None => name.to_owned(),
        }
    }

    fn hide(&self, word: &OsStr) -> OsString {
        platform::os_string(self.hide_bytes(word.as_encoded_bytes()))
    }

    fn hide_bytes(&self, word: &[u8]) -> Vec<u8> {
        self.content.secrets.as_ref().map_or_else(|| word.to_vec(), |secrets| secrets.hide_in_word(word))
    }
}

fn is_dotted(name: &OsStr) -> bool {
    name.as_encoded_bytes().starts_with(b".")
}

fn is_small_file(path: &Path) -> bool {
    path.metadata().is_ok_and(|metadata| metadata.is_file() && metadata.len() <= MAX_FILE_BYTES)
}

fn is_text(file: &Path) -> bool {
    text_head(file).is_some()
}
