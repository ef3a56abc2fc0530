//! Telling our files in a folder from the user's, and changing only ours.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use walkdir::WalkDir;

use super::list::{FOLDER, FileList, FolderKind, file_digest};
use super::lock::FolderLock;
use crate::output::read_files::ReadFiles;
use crate::output::whole::DRAFT_PREFIX;

/// The file system's own folder at a mount point.
const LOST_AND_FOUND: &str = "lost+found";

#[derive(Clone)]
pub struct OwnedFolder {
    /// As the user wrote it.
    path: PathBuf,
    kind: FolderKind,
    is_anonymous: bool,
    read: ReadFiles,
}

/// What to write, by its place within the folder. A subfolder is an entry too.
pub type NewFiles<'a> = BTreeMap<PathBuf, Content<'a>>;

pub enum Content<'a> {
    Bytes(&'a [u8]),
    CopyOf(PathBuf),
    Folder,
}

/// What a folder holds. Each path is a place within it.
#[derive(Default)]
pub struct Survey {
    /// Whether what we wrote is anonymous; `None` if the folder has no list.
    pub was_anonymous: Option<bool>,
    /// Listed and unchanged, each with its hash.
    pub ours: BTreeMap<PathBuf, String>,
    /// Listed, but edited since, or read by this reduction.
    pub changed: Vec<PathBuf>,
    pub unlisted: Vec<PathBuf>,
}

#[derive(Debug, thiserror::Error)]
#[error("{} is not as spirv-shrink wrote it, so it is not replaced", .0.display())]
pub struct InTheWay(pub PathBuf);

impl OwnedFolder {
    pub fn new(path: &Path, kind: FolderKind, is_anonymous: bool, read: &ReadFiles) -> Self {
        Self { path: path.to_owned(), kind, is_anonymous, read: read.clone() }
    }

    pub fn subfolder(&self, name: &str, kind: FolderKind) -> Self {
        Self { path: self.path.join(name), kind, ..self.clone() }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn list_path(&self) -> PathBuf {
        self.path.join(format!(".shrink-{}.json", self.kind.name()))
    }

    /// Waits until no other process writes to the folder.
    pub fn lock(&self) -> Result<FolderLock> {
        Ok(self.take_lock(true)?.expect("it has waited"))
    }

    /// `None` if another process writes to the folder.
    pub fn try_lock(&self) -> Result<Option<FolderLock>> {
        self.take_lock(false)
    }

    fn take_lock(&self, wait: bool) -> Result<Option<FolderLock>> {
        let name = format!("{DRAFT_PREFIX}{}-lock", self.kind.name());
        FolderLock::take(&self.path, &name, wait).with_context(|| self.cannot_write())
    }

    pub fn survey(&self) -> Result<Survey> {
        self.survey_with(FileList::read(&self.list_path())?.as_ref())
    }

    /// Writes `files`, and leaves all others. If one cannot be written, none is.
    pub fn add(&self, files: &NewFiles) -> Result<()> {
        self.write(files, false)
    }

    /// Like [`add`](Self::add), and deletes all other files that are ours.
    pub fn replace_all(&self, files: &NewFiles) -> Result<()> {
        self.write(files, true)
    }

    /// Deletes what is ours, and the folder too if that leaves it empty.
    pub fn clear(&self) -> Result<()> {
        self.replace_all(&NewFiles::new())?;
        fs::remove_file(self.list_path())?;
        let _ = fs::remove_dir(&self.path);
        Ok(())
    }

    fn survey_with(&self, list: Option<&FileList>) -> Result<Survey> {
        let mut survey = Survey { was_anonymous: list.map(|list| list.anonymous), ..Survey::default() };
        if !self.path.exists() {
            return Ok(survey);
        }
        let mut entries = WalkDir::new(&self.path).min_depth(1).sort_by_file_name().into_iter();
        while let Some(entry) = entries.next() {
            let entry = entry.with_context(|| format!("cannot list {}", self.path.display()))?;
            let (path, place) = (entry.path(), entry.path().strip_prefix(&self.path)?.to_owned());
            let hash = || match entry.file_type() {
                kind if kind.is_dir() => Some(FOLDER.to_owned()),
                kind if kind.is_file() && !self.read.contains(path) => file_digest(path).ok(),
                _ => None,
            };
            match list.and_then(|list| list.hashes_of(&place)).map(|listed| hash().filter(|it| listed.contains(it))) {
                Some(Some(hash)) => {
                    survey.ours.insert(place, hash);
                    continue;
                }
                Some(None) => survey.changed.push(place),
                None if entry.depth() == 1 && self.is_bookkeeping(path) => {}
                None => survey.unlisted.push(place),
            }
            if entry.file_type().is_dir() {
                entries.skip_current_dir();
            }
        }
        Ok(survey)
    }

    fn is_bookkeeping(&self, path: &Path) -> bool {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        path == self.list_path() || name.starts_with(DRAFT_PREFIX) || name == LOST_AND_FOUND
    }

    fn write(&self, files: &NewFiles, deletes_others: bool) -> Result<()> {
        let drafts = self.path.join(format!("{DRAFT_PREFIX}{}-draft", self.kind.name()));
        // A process that was killed may have left some.
        let _ = fs::remove_dir_all(&drafts);
        let written = write_drafts(&drafts, files).and_then(|new| self.put_in_place(&new, deletes_others));
        let _ = fs::remove_dir_all(&drafts);
        written.map_err(|error| if error.is::<InTheWay>() { error } else { error.context(self.cannot_write()) })
    }

    fn put_in_place(&self, new: &BTreeMap<&Path, Draft>, deletes_others: bool) -> Result<()> {
        let old_list = FileList::read(&self.list_path())?;
        let Survey { ours, changed, .. } = self.survey_with(old_list.as_ref())?;
        // The file system is asked, since it may take two spellings for one name.
        let is_taken = |place: &Path| !ours.contains_key(place) && self.path.join(place).symlink_metadata().is_ok();
        if let Some(place) = new.keys().find(|place| is_taken(place)) {
            return Err(InTheWay(self.path.join(place)).into());
        }

        let mut list = FileList::default();
        list.anonymous = self.is_anonymous;
        for place in &changed {
            let hashes = old_list.iter().filter_map(|old| old.hashes_of(place)).flatten();
            hashes.for_each(|hash| list.allow(place, hash));
        }
        ours.iter().for_each(|(place, hash)| list.allow(place, hash));
        new.iter().for_each(|(place, draft)| list.allow(place, &draft.hash));
        list.write(&self.list_path())?;

        // Backwards, so that a folder comes after its files.
        for (place, hash) in ours.iter().rev() {
            let (path, is_folder) = (self.path.join(place), hash == FOLDER);
            if !new.get(place.as_path()).map_or(deletes_others, |draft| (draft.hash == FOLDER) != is_folder) {
                continue;
            }
            if !is_folder {
                fs::remove_file(path)?;
            } else if fs::remove_dir(path).is_err() {
                // The user has put a file there.
                continue;
            }
            list.forget(place);
        }
        for (place, draft) in new {
            match &draft.file {
                Some(file) => fs::rename(file, self.path.join(place))?,
                None => fs::create_dir_all(self.path.join(place))?,
            }
            list.forget(place);
            list.allow(place, &draft.hash);
        }
        list.write(&self.list_path())
    }

    fn cannot_write(&self) -> String {
        format!("cannot write to {}", self.path.display())
    }
}

/// A file that is whole and on disk, but not yet in its place, or else a folder.
struct Draft {
    file: Option<PathBuf>,
    hash: String,
}

fn write_drafts<'a>(folder: &Path, files: &'a NewFiles) -> Result<BTreeMap<&'a Path, Draft>> {
    fs::create_dir_all(folder)?;
    let mut drafts = BTreeMap::new();
    for (number, (place, content)) in files.iter().enumerate() {
        let path = folder.join(number.to_string());
        let draft = match content {
            Content::Folder => Draft { file: None, hash: FOLDER.to_owned() },
            Content::Bytes(bytes) => write_draft(path, |file| file.write_all(bytes))?,
            Content::CopyOf(source) => write_draft(path, |file| {
                io::copy(&mut File::open(source)?, file)?;
                // Not every file system has permissions.
                let _ = file.set_permissions(source.metadata()?.permissions());
                Ok(())
            })?,
        };
        drafts.insert(place.as_path(), draft);
    }
    Ok(drafts)
}

fn write_draft(path: PathBuf, fill: impl FnOnce(&mut File) -> io::Result<()>) -> io::Result<Draft> {
    let mut file = File::create_new(&path)?;
    fill(&mut file)?;
    file.sync_all()?;
    Ok(Draft { hash: file_digest(&path)?, file: Some(path) })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The sample is a bundle as release 0.3.0 wrote it.
    #[test]
    fn every_file_of_a_list_in_the_first_format_is_still_ours() {
        let sample = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/released/file-list-1");
        let survey = OwnedFolder::new(&sample, FolderKind::Bundle, false, &ReadFiles::default()).survey().unwrap();
        let ours = ["files", "files/check.sh", "reduced.spv", "reduced.spvasm", "report.md", "repro.sh"];
        assert_eq!(Vec::from_iter(survey.ours.into_keys()), ours.map(PathBuf::from));
        assert_eq!((survey.was_anonymous, survey.changed.len(), survey.unlisted.len()), (Some(false), 0, 0));
    }
}
