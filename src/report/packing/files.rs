//! Which of the user's files may go into the bundle, and the place that each gets there.

use std::collections::{BTreeMap, HashSet};
use std::ffi::{OsStr, OsString};
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result};
use same_file::is_same_file;
use walkdir::WalkDir;

use crate::input::looks_like_module;
use crate::output::real_path;
use crate::process::{platform, text_head};
use crate::report::content::BundleContent;

/// A larger file goes along only if the user says so with `--copy`.
const MAX_FILE_BYTES: u64 = 16 << 20;

/// What a bundle gives away only if it does not work without.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Concession {
    /// This file goes along, though the user has not asked for that.
    Included(PathBuf),
    /// This file is copied as it is, in spite of `--anonymize`.
    Unmasked(PathBuf),
}

impl Concession {
    pub fn source(&self) -> &Path {
        let (Self::Included(source) | Self::Unmasked(source)) = self;
        source
    }
}

pub struct FilePacker<'a> {
    content: &'a BundleContent<'a>,
    concessions: HashSet<&'a Concession>,
    /// The real path of the user's folder.
    folder: PathBuf,
    /// The source of each file and folder, by its place among the bundle's files.
    pub files: BTreeMap<PathBuf, PathBuf>,
    /// What would go along if it were shown to be needed.
    pub held_back: Vec<PathBuf>,
}

impl<'a> FilePacker<'a> {
    /// Starts with the files of `--copy` and of the concessions. Nothing within `bundle` is packed.
    pub fn new(content: &'a BundleContent, concessions: &'a [Concession], bundle: &Path) -> Result<Self> {
        let (folder, files, held_back) = (real_path(content.folder().path())?, BTreeMap::new(), Vec::new());
        let mut packer = Self { content, concessions: concessions.iter().collect(), folder, files, held_back };
        for path in &content.findings.config.running.copied {
            packer.add_copied(path, bundle).with_context(|| format!("cannot copy {}", path.display()))?;
        }
        for concession in concessions {
            if let Concession::Included(helper) = concession {
                packer.add_helper(helper);
            }
        }
        Ok(packer)
    }

    /// A dotfile or an input within a folder is held back, since the user has hardly thought of each.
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
        let Ok(place) = file.strip_prefix(&self.folder) else { return };
        if is_small_file(file) && self.may_go_unasked(file) {
            self.add(self.hide_name(place.as_os_str(), file).into(), file.to_owned());
        }
    }

    /// A dotfile or an input goes in only by `--copy`. So does, under `--anonymize`, what cannot be masked.
    pub fn may_go_unasked(&self, file: &Path) -> bool {
        // Outside the user's folder, only the name and its parent count: the user's folder may itself lie in `.cache`.
        let depth = file.strip_prefix(&self.folder).map_or(2, |place| place.iter().count());
        let is_dotfile = file.iter().rev().take(depth).any(is_dotted);
        let may_be_private = self.is_anonymous() && looks_like_module(file);
        !(is_dotfile || may_be_private || self.is_input(file))
    }

    pub fn masked(&self) -> BTreeMap<PathBuf, Vec<u8>> {
        let Some(secrets) = &self.content.secrets else { return BTreeMap::new() };
        let mask = |source: &Path| {
            let is_maskable = is_small_file(source) && is_text(source) && !self.is_run_data(source);
            let text = (is_maskable && !self.is_unmasked(source)).then(|| std::fs::read(source).ok())??;
            Some(secrets.hide_in_file(&text)).filter(|masked| *masked != text)
        };
        self.files.iter().filter_map(|(place, source)| Some((place.clone(), mask(source)?))).collect()
    }

    pub fn place_of(&self, source: &Path) -> Option<&PathBuf> {
        self.files.iter().find(|(_, packed)| *packed == source).map(|(place, _)| place)
    }

    /// A file of `--buffer` or `--push-constants`. It is a part of the test case, so it always goes along as it is.
    pub fn is_run_data(&self, source: &Path) -> bool {
        let data = &self.content.findings.config.data;
        let mut files = data.buffer_files.values().chain(&data.push_constants_file);
        files.any(|file| is_same_file(file, source).unwrap_or(false))
    }

    /// A file of the user's folder keeps its path. One from elsewhere, or in an anonymous bundle, goes by its name.
    pub fn add_named(&mut self, path: &Path, source: PathBuf) -> PathBuf {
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
    pub fn is_input(&self, file: &Path) -> bool {
        let findings = self.content.findings;
        let folder = Some(&findings.config.source.path).filter(|path| path.is_dir());
        let is_in_folder = folder.and_then(|it| real_path(it).ok()).is_some_and(|folder| file.starts_with(folder));
        (is_in_folder && looks_like_module(file))
            || findings
                .source
                .paths()
                .any(|input| input.is_file() && file.is_file() && is_same_file(file, input).unwrap_or(false))
    }

    pub fn is_anonymous(&self) -> bool {
        self.content.secrets.is_some()
    }

    pub fn hide_name(&self, name: &OsStr, source: &Path) -> OsString {
        match self.content.secrets.as_ref().filter(|_| !self.is_unmasked(source)) {
            Some(secrets) => platform::os_string(secrets.hide_in_name(name.as_encoded_bytes())),
            None => name.to_owned(),
        }
    }

    pub fn is_included(&self, source: &Path) -> bool {
        self.concessions.contains(&Concession::Included(source.to_owned()))
    }

    fn is_unmasked(&self, source: &Path) -> bool {
        self.concessions.contains(&Concession::Unmasked(source.to_owned()))
    }
}

pub fn is_dotted(name: &OsStr) -> bool {
    name.as_encoded_bytes().starts_with(b".")
}

pub fn is_small_file(path: &Path) -> bool {
    path.metadata().is_ok_and(|metadata| metadata.is_file() && metadata.len() <= MAX_FILE_BYTES)
}

pub fn is_text(file: &Path) -> bool {
    text_head(file).is_some()
}
