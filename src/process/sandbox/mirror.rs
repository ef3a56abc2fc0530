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
use super::scan::{Scan, Size};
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
/// Of each linked folder, and each named one beside it, so many entries are watched during the first run.
const MAX_WATCHED: usize = 20_000;

/// A plan for copies of the user's folder.
pub struct Mirror {
    pub tree: FileNode,
    /// Where in the tree the user's folder is.
    pub working_folder: PathBuf,
    /// The entries that were too large to copy whole.
    pub linked: Vec<OsString>,
    /// The real place of the tree's root.
    top: PathBuf,
    /// The real places of what the first run may write to through a link.
    watched: Vec<PathBuf>,
    excluded: Vec<PathBuf>,
}

/// The path, date and length of what runs share.
pub type SharedFiles = BTreeSet<(PathBuf, Option<SystemTime>, u64)>;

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
        scanned.sort_by_cached_key(|entry| (entry.size.weight(COPIED), entry.name.clone()));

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
        let top = folder.ancestors().nth(working_folder.iter().count()).unwrap_or(folder).to_owned();
        let watched = linked.iter().map(|name| folder.join(name)).collect();
        let mut mirror = Self { tree, working_folder, linked, top, watched, excluded: excluded.to_vec() };
        // A compiled program is not written to, and may look for its libraries beside its real self.
        let is_compiled = |path: &Path| platform::is_program(path) && text_head(path).is_none();
        let (neighbours, own): (Vec<_>, Vec<_>) = named.iter().partition(|path| path.starts_with(".."));
        neighbours.into_iter().for_each(|path| mirror.require_neighbour(path));
        mirror.copy(own.into_iter().map(|path| folder.join(path)).filter(|path| !is_compiled(path)), COPIED);
        Ok(mirror)
    }

    pub fn shares_files(&self) -> bool {
        !self.watched.is_empty()
    }

    pub fn shared_files(&self) -> SharedFiles {
        let entries = self.watched.iter().flat_map(|path| WalkDir::new(path).into_iter().take(MAX_WATCHED)).flatten();
        let described = entries.filter_map(|entry| {
            let metadata = entry.metadata().ok()?;
            Some((entry.into_path(), metadata.modified().ok(), metadata.len()))
        });
        described.collect()
    }

    /// Plans copies of all that has changed since `before`, and tells whether anything has.
    pub fn copy_changes_since(&mut self, before: &SharedFiles) -> bool {
        let now = self.shared_files();
        self.copy(now.difference(before).map(|(path, ..)| path.clone()), COPIED_IF_CHANGED);
        !now.is_subset(before)
    }

    /// Gives each sandbox its own copy of the files or folders at these real places, and of the folders that lead there.
    fn copy(&mut self, paths: impl Iterator<Item = PathBuf>, limit: Size) {
        let (folder, mut total) = (self.top.join(&self.working_folder), Size::default());
        for path in paths {
            // A link of the user's may lead to another file of the folder.
            let real = dunce::canonicalize(&path).ok().filter(|target| target.starts_with(&folder)).unwrap_or(path);
            if let Some(node) = self.open_folders_to(&real)
                && is_link_to(node, &real)
                && let Ok(metadata) = fs::symlink_metadata(&real)
                && metadata.is_file()
                && total.grow(Size { bytes: metadata.len(), files: 1 }, limit)
            {
                *node = FileNode::Unread(real.clone());
                self.linked.retain(|name| folder.join(name) != real);
            }
        }
    }

    /// Replaces each linked folder on the way to the real place `path` by a folder of links, and gives the last node.
    fn open_folders_to(&mut self, path: &Path) -> Option<&mut FileNode> {
        let (mut node, mut real) = (&mut self.tree, self.top.clone());
        for name in path.strip_prefix(&self.top).ok()? {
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
        let entry: PathBuf = in_tree.iter().take(common_length(&in_tree, &self.working_folder) + 1).collect();
        let (Some(parent), Some(name), real) = (entry.parent(), entry.file_name(), self.top.join(&entry)) else {
            return;
        };
        if !self.working_folder.starts_with(&entry)
            && !entry.starts_with(&self.working_folder)
            && real.exists()
            && let Some(FileNode::Folder(entries)) = parent.iter().try_fold(&mut self.tree, FileNode::entry)
        {
            entries.insert(name.to_owned(), FileNode::Link(real));
            self.watched.push(self.top.join(in_tree));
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
