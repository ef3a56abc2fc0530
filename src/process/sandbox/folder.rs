//! The user's folder as a run sees it: what is copied, and what is only linked.

use std::ffi::OsString;
use std::fs;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, bail};

use super::tree::{Entries, FileNode};

const COPIED: Size = Size { bytes: 16 << 20, files: 500 };
const UNLIMITED: Size = Size { bytes: u64::MAX, files: u64::MAX };
/// So many folders above the user's are mirrored by links, so that `../build/tool` still works.
const MIRRORED_PARENTS: usize = 3;
/// A parent with more entries, such as a crowded `/tmp`, is not worth mirroring.
const MAX_PARENT_ENTRIES: usize = 1000;

/// The folder that the user works in, and the files that they add to it from elsewhere.
#[derive(Clone, Debug)]
pub struct UserFolder {
    path: PathBuf,
    /// The base name and the real place of each addition.
    additions: Vec<(OsString, PathBuf)>,
}

/// A plan for copies of the user's folder.
pub struct Mirror {
    pub tree: FileNode,
    /// Where in the tree the user's folder is.
    pub working_folder: PathBuf,
    /// The entries that were too large to copy.
    pub linked: Vec<OsString>,
}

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

impl UserFolder {
    pub fn new(path: PathBuf, additions: &[PathBuf]) -> Result<Self> {
        let mut folder = Self { path, additions: Vec::new() };
        for addition in additions {
            let source = (folder.path.join(addition).canonicalize())
                .with_context(|| format!("cannot copy {} into the sandboxes", addition.display()))?;
            let Some(name) = addition.file_name().or(source.file_name()).map(OsString::from) else {
                bail!("cannot copy {} into the sandboxes: it has no base name", addition.display());
            };
            if folder.additions.iter().any(|(taken, other)| *taken == name && *other != source) {
                bail!("two paths to copy are named {}; rename one, or copy the folder around it", name.display());
            }
            folder.additions.push((name, source));
        }
        Ok(folder)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn additions(&self) -> impl Iterator<Item = &Path> {
        self.additions.iter().map(|(_, source)| source.as_path())
    }

    /// The real place of what a run knows as `path`.
    pub fn locate(&self, path: &Path) -> PathBuf {
        let mut parts = path.components().filter(|part| *part != Component::CurDir);
        let first = parts.next().map(Component::as_os_str);
        match self.additions.iter().find(|(name, _)| Some(name.as_os_str()) == first) {
            Some((_, source)) => parts.fold(source.clone(), |path, part| path.join(part)),
            None => self.path.join(path),
        }
    }

    /// Plans a copy that lacks the `excluded` paths. The smallest entries are copied first: were all
    /// linked, every run would write through the link to a stale output file of the user's script.
    pub fn mirror(&self, excluded: &[PathBuf]) -> Result<Mirror> {
        let listing = fs::read_dir(&self.path).with_context(|| {
            format!("cannot list {} to copy it; start in another folder, or use --no-sandbox", self.path.display())
        })?;
        let scan = Scan { root: &self.path, excluded, limit: COPIED };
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
                    FileNode::Link(self.path.join(&name))
                }
            };
            entries.insert(name, node);
        }
        for (name, source) in &self.additions {
            let node = Scan { root: source, excluded, limit: UNLIMITED }.node(source, &mut Size::default());
            entries.insert(name.clone(), node.with_context(|| format!("cannot copy {}", source.display()))?);
            linked.retain(|other| other != name);
        }
        Ok(self.within_parents(Mirror { tree: FileNode::Folder(entries), working_folder: PathBuf::new(), linked }))
    }

    fn within_parents(&self, mut mirror: Mirror) -> Mirror {
        for folder in self.path.ancestors().take(MIRRORED_PARENTS) {
            let (Some(parent), Some(name)) = (folder.parent(), folder.file_name()) else { break };
            let siblings = fs::read_dir(parent).into_iter().flatten().flatten().take(MAX_PARENT_ENTRIES + 1);
            let mut entries: Entries =
                siblings.map(|entry| (entry.file_name(), FileNode::Link(entry.path()))).collect();
            if entries.len() > MAX_PARENT_ENTRIES {
                entries.clear();
            }
            entries.insert(name.to_owned(), mirror.tree);
            mirror.tree = FileNode::Folder(entries);
            mirror.working_folder = Path::new(name).join(mirror.working_folder).components().collect();
        }
        mirror
    }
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
            let stays_inside = path.canonicalize().map_or(true, |target| target.starts_with(self.root));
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
