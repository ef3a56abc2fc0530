//! Walking the user's files to see whether they are small enough to copy.

use std::fs;
use std::path::{Path, PathBuf};

use super::tree::FileNode;

#[derive(Clone, Copy, Default)]
pub struct Size {
    pub bytes: u64,
    pub files: u64,
}

impl Size {
    /// Adds `other` unless the sum would be over `limit`, and tells whether it did.
    pub fn grow(&mut self, other: Size, limit: Size) -> bool {
        let sum = Size { bytes: self.bytes.saturating_add(other.bytes), files: self.files + other.files };
        let fits = sum.bytes <= limit.bytes && sum.files <= limit.files;
        if fits {
            *self = sum;
        }
        fits
    }

    /// Bytes and files on one scale: their shares of `limit`.
    pub fn weight(self, limit: Size) -> u64 {
        self.bytes + self.files * (limit.bytes / limit.files)
    }
}

pub struct Scan<'a> {
    pub root: &'a Path,
    pub excluded: &'a [PathBuf],
    pub limit: Size,
}

impl Scan<'_> {
    /// Gives up as soon as `size` passes the limit, so a huge folder costs no more than a small one.
    pub fn node(&self, path: &Path, size: &mut Size) -> Option<FileNode> {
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
