//! The user's folder as a run sees it: what is copied, and what is only linked.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result};
use walkdir::WalkDir;

use super::folder::UserFolder;
use super::named::without_dots;
use super::tree::{Entries, FileNode};
use crate::process::{platform, text::text_head};

/// So much of the folder is copied, and as much again of the files that the command names.
const COPIED: Size = Size { bytes: 16 << 20, files: 500 };
/// So much is copied of what the first run has changed.
const COPIED_IF_CHANGED: Size = Size { bytes: 256 << 20, files: 2000 };
const UNLIMITED: Size = Size { bytes: u64::MAX, files: u64::MAX };
/// So many folders above the user's are mirrored by links, so that `../build/tool` still works.
const MIRRORED_PARENTS: usize = 3;
/// A parent with more entries, such as a crowded `/tmp`, is not worth mirroring.
const MAX_PARENT_ENTRIES: usize = 1000;
/// To copy one file of a linked folder, each sandbox needs a link for every other entry. A folder with more stays linked.
const MAX_LINKS_IN_FOLDER: usize = 20_000;
/// Of each linked folder, so many entries are watched during the first run.
const MAX_WATCHED: usize = 20_000;

/// A plan for copies of the user's folder.
#[derive(Clone)]
pub struct Mirror {
    pub tree: FileNode,
    /// Where in the tree the user's folder is.
    pub working_folder: PathBuf,
    /// The entries that were too large to copy whole.
    pub linked: Vec<OsString>,
    folder: PathBuf,
    excluded: Vec<PathBuf>,
}

/// The path, date and length of what runs share.
pub type SharedFiles = BTreeSet<(PathBuf, Option<SystemTime>, u64)>;

#[derive(Clone, Copy, Default)]
struct Size {
    bytes: u64,
    files: u64,
}

impl Size {
    /// Adds `other` unless the sum would be over `limit`, and tells whether it did.
    fn grow(&mut self, other: Size, limit: Size) -> bool {
        let sum = Size { bytes: self.bytes.saturating_add(other.bytes), files: self.files + other.files };
        let fits = sum.bytes <= limit.bytes && sum.files <= limit.files;
        if fits {
            *self = sum;
        }
        fits
    }

    /// Bytes and files on one scale: their shares of what may be copied.
    fn weight(self) -> u64 {
        self.bytes + self.files * (COPIED.bytes / COPIED.files)
    }
}

impl Mirror {
    /// Plans a copy that lacks the `excluded` paths. It takes the `named` paths, and the smallest entries.
    ///
    /// Were all linked, every run would write through the link to a stale output file of the user's script.
    pub fn plan(user_folder: &UserFolder, excluded: &[PathBuf], named: &[PathBuf]) -> Result<Self> {
        let folder = user_folder.path();
        let listing = fs::read_dir(folder).with_context(|| {
            format!("cannot list {} to copy it; start in another folder, or use --no-sandbox", folder.display())
        })?;
        let scan = Scan { root: folder, excluded, limit: COPIED };
        let mut scanned = Vec::new();
        for entry in listing.flatten().filter(|entry| !excluded.contains(&entry.path())) {
            let mut size = Size::default();
            let node = scan.node(&entry.path(), &mut size);
            scanned.push(ScannedEntry { name: entry.file_name(), node, size });
        }
        scanned.sort_by_cached_key(|entry| (entry.size.weight(), entry.name.clone()));

        let (mut entries, mut linked, mut total) = (Entries::new(), Vec::new(), Size::default());
        for ScannedEntry { name, node, size } in scanned {
            let node = match node {
                Some(node) if total.grow(size, COPIED) => node,
                _ => {
                    linked.push(name.clone());
                    FileNode::Link(folder.join(&name))
                }
            };
            entries.insert(name, node);
        }
        for (name, source) in user_folder.named_additions() {
            let node = Scan { root: source, excluded, limit: UNLIMITED }.node(source, &mut Size::default());
            entries.insert(name.clone(), node.with_context(|| format!("cannot copy {}", source.display()))?);
            linked.retain(|other| other != name);
        }
        let (tree, working_folder) = within_parents(folder, FileNode::Folder(entries));
        let mut mirror = Self { tree, working_folder, linked, folder: folder.to_owned(), excluded: excluded.to_vec() };
        // A compiled program is not written to, and may look for its libraries beside its real self.
        let is_compiled = |path: &Path| platform::is_program(path) && text_head(path).is_none();
        let (neighbours, own): (Vec<_>, Vec<_>) = named.iter().partition(|path| path.starts_with(".."));
        neighbours.into_iter().for_each(|path| mirror.require_neighbour(path));
        mirror.copy(own.into_iter().filter(|path| !is_compiled(&folder.join(path))), COPIED);
        Ok(mirror)
    }

    pub fn shared_files(&self) -> SharedFiles {
        let walks = self.linked.iter().map(|name| WalkDir::new(self.folder.join(name)).into_iter().take(MAX_WATCHED));
        let described = walks.flatten().flatten().filter_map(|entry| {
            let (path, metadata) = (entry.path().strip_prefix(&self.folder).ok()?, entry.metadata().ok()?);
            Some((path.to_owned(), metadata.modified().ok(), metadata.len()))
        });
        described.collect()
    }

    /// This plan with copies of all that has changed since `before`, if anything has.
    pub fn with_changes_since(&self, before: &SharedFiles) -> Option<Self> {
        let now = self.shared_files();
        let mut changed = now.difference(before).map(|(path, ..)| path).peekable();
        changed.peek()?;
        let mut mirror = self.clone();
        mirror.copy(changed, COPIED_IF_CHANGED);
        Some(mirror)
    }

    /// Gives each sandbox its own copy of these files, or folders, and of the folders that lead to them.
    fn copy<'a>(&mut self, paths: impl Iterator<Item = &'a PathBuf>, limit: Size) {
        let mut total = Size::default();
        for path in paths {
            // A link of the user's may lead to another file of the folder.
            let target = dunce::canonicalize(self.folder.join(path)).unwrap_or_default();
            let path = target.strip_prefix(&self.folder).unwrap_or(path);
            let real = self.folder.join(path);
            if let Some(node) = self.open_folders_to(path)
                && is_link_to(node, &real)
                && let Ok(metadata) = fs::symlink_metadata(&real)
                && metadata.is_file()
                && total.grow(Size { bytes: metadata.len(), files: 1 }, limit)
            {
                *node = FileNode::Unread(real);
                self.linked.retain(|name| name != path.as_os_str());
            }
        }
    }

    /// Replaces each linked folder on `path` by a folder of links, and gives the node at its end.
    fn open_folders_to(&mut self, path: &Path) -> Option<&mut FileNode> {
        let mut node = self.working_folder.iter().try_fold(&mut self.tree, FileNode::entry)?;
        let mut real = self.folder.clone();
        for name in path {
            node = node.entry(name)?;
            real.push(name);
            if is_link_to(node, &real) && fs::symlink_metadata(&real).ok()?.is_dir() {
                let mut entries = links_in(&real, FileNode::Link, MAX_LINKS_IN_FOLDER)?;
                entries.retain(|name, _| !self.excluded.contains(&real.join(name)));
                *node = FileNode::Folder(entries);
            }
        }
        Some(node)
    }

    /// Makes sure that the entry of a parent folder through which `path` leads is there, also where links cannot be made.
    fn require_neighbour(&mut self, path: &Path) {
        let Some(in_tree) = without_dots(&self.working_folder.join(path)) else { return };
        let Some(top) = self.folder.ancestors().nth(self.working_folder.iter().count()) else { return };
        let entry: PathBuf = in_tree.iter().take(common_length(&in_tree, &self.working_folder) + 1).collect();
        let (Some(parent), Some(name), real) = (entry.parent(), entry.file_name(), top.join(&entry)) else { return };
        if !self.working_folder.starts_with(&entry)
            && !entry.starts_with(&self.working_folder)
            && real.exists()
            && let Some(FileNode::Folder(entries)) = parent.iter().try_fold(&mut self.tree, FileNode::entry)
        {
            entries.insert(name.to_owned(), FileNode::Link(real));
        }
    }
}

fn is_link_to(node: &FileNode, real: &Path) -> bool {
    matches!(node, FileNode::Link(target) if target == real)
}

fn common_length(one: &Path, other: &Path) -> usize {
    one.iter().zip(other).take_while(|(left, right)| left == right).count()
}

/// A link to each entry of `folder`, unless it has more than `limit`.
fn links_in(folder: &Path, link: fn(PathBuf) -> FileNode, limit: usize) -> Option<Entries> {
    let listing = fs::read_dir(folder).ok()?.flatten().take(limit + 1);
    Some(listing.map(|entry| (entry.file_name(), link(entry.path()))).collect::<Entries>())
        .filter(|it| it.len() <= limit)
}

/// Puts the copy of `folder` among links to its neighbours, and tells where in the new tree it is.
fn within_parents(folder: &Path, mut tree: FileNode) -> (FileNode, PathBuf) {
    let mut place = PathBuf::new();
    for folder in folder.ancestors().take(MIRRORED_PARENTS) {
        let (Some(parent), Some(name)) = (folder.parent(), folder.file_name()) else { break };
        let mut entries = links_in(parent, FileNode::OptionalLink, MAX_PARENT_ENTRIES).unwrap_or_default();
        entries.insert(name.to_owned(), tree);
        tree = FileNode::Folder(entries);
        place = Path::new(name).join(place).components().collect();
    }
    (tree, place)
}

struct ScannedEntry {
    name: OsString,
    /// `None` if it is too large by itself.
    node: Option<FileNode>,
    size: Size,
}

struct Scan<'a> {
    root: &'a Path,
    excluded: &'a [PathBuf],
    limit: Size,
}

impl Scan<'_> {
    /// Gives up as soon as `size` passes the limit, so a huge folder costs no more than a small one.
    fn node(&self, path: &Path, size: &mut Size) -> Option<FileNode> {
        let link = || FileNode::Link(path.to_owned());
        let Ok(metadata) = fs::symlink_metadata(path) else { return Some(link()) };
        if !size.grow(Size { bytes: if metadata.is_file() { metadata.len() } else { 0 }, files: 1 }, self.limit) {
            return None;
        }
        if metadata.is_file() {
            return Some(FileNode::Unread(path.to_owned()));
        }
        if metadata.is_symlink() {
            // A link within the folder must lead to the copy, not back to the original.
            let stays_inside = dunce::canonicalize(path).map_or(true, |target| target.starts_with(self.root));
            return Some(match fs::read_link(path) {
                Ok(target) if stays_inside => FileNode::Link(target),
                _ => link(),
            });
        }
        let Ok(listing) = fs::read_dir(path) else { return Some(link()) };
        let entries = listing.flatten().filter(|entry| !self.excluded.contains(&entry.path()));
        let nodes = entries.map(|entry| Some((entry.file_name(), self.node(&entry.path(), size)?)));
        nodes.collect::<Option<_>>().map(FileNode::Folder)
    }
}
