//! A tree of files as it should be, and making the disk match it at the cost of one `stat` a file.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs::{self, Metadata, Permissions};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use filetime::FileTime;

use super::links;
use super::snapshot::{SavedFile, Snapshot};
use crate::process::platform;

pub type Entries = BTreeMap<OsString, FileNode>;

#[derive(Clone, Debug)]
pub enum FileNode {
    /// A file of the user's that has not been read yet. If it cannot be, a run gets a link, and so finds it just as
    /// unreadable as the user does.
    Unread(PathBuf),
    /// A private copy of a file.
    Copy(SavedFile),
    /// A symbolic link with this target or, where none can be made, an imitation of one.
    Link(PathBuf),
    /// A symbolic link with this target, if one can be made.
    OptionalLink(PathBuf),
    Folder(Entries),
    /// A plain file of any content, for its owner to `overwrite`.
    Scratch,
    /// Whatever is there, or nothing: its owner puts it right.
    Reserved,
}

/// What a node looked like on disk when it was last put right.
#[derive(Default)]
pub struct Placed {
    stamp: Option<Stamp>,
    /// In the order of the node's entries.
    children: Vec<Placed>,
}

/// Everything placed is dated in the past, so a write shows here however coarse the file system's clock is.
#[derive(PartialEq)]
struct Stamp {
    modified: Option<SystemTime>,
    length: u64,
    permissions: Permissions,
    identity: platform::FileIdentity,
}

impl Stamp {
    fn of(path: &Path, metadata: &Metadata) -> Self {
        Self {
            modified: metadata.modified().ok(),
            length: metadata.len(),
            permissions: metadata.permissions(),
            identity: platform::file_identity(path, metadata),
        }
    }
}

const FOLDER_DATE: FileTime = FileTime::from_unix_time(1_000_000_000, 0);

impl FileNode {
    pub fn entry(&mut self, name: &OsStr) -> Option<&mut Self> {
        match self {
            Self::Folder(entries) => entries.get_mut(name),
            _ => None,
        }
    }

    /// Reads every file of the tree into `snapshot`.
    pub fn read_into(&mut self, snapshot: &Snapshot) -> io::Result<()> {
        match self {
            Self::Folder(entries) => entries.values_mut().try_for_each(|node| node.read_into(snapshot))?,
            Self::Unread(path) => {
                if let Some(saved) = snapshot.save(path)? {
                    *self = Self::Copy(saved);
                }
            }
            Self::Copy(_) | Self::Link(_) | Self::OptionalLink(_) | Self::Scratch | Self::Reserved => {}
        }
        Ok(())
    }

    /// Makes `path` what this node says. Tells whether anything had to be done to `path` itself.
    pub fn restore(&self, path: &Path, placed: &mut Placed) -> io::Result<bool> {
        let found = fs::symlink_metadata(path).ok();
        let intact = found.is_some() && found.as_ref().map(|metadata| Stamp::of(path, metadata)) == placed.stamp;
        match self {
            Self::Folder(entries) => {
                if !intact {
                    clear_folder(path, found.as_ref(), entries)?;
                }
                let mut changed = !intact;
                placed.children.resize_with(entries.len(), Placed::default);
                for ((name, node), child) in entries.iter().zip(&mut placed.children) {
                    // A link cannot change without its folder changing.
                    if !(intact && matches!(node, Self::Link(_) | Self::OptionalLink(_))) {
                        changed |= node.restore(&path.join(name), child)?;
                    }
                }
                if !changed {
                    return Ok(false);
                }
                filetime::set_file_mtime(path, FOLDER_DATE)?;
            }
            Self::Reserved => return Ok(false),
            Self::Scratch if found.as_ref().is_some_and(|metadata| is_safe_to_overwrite(path, metadata)) => {
                return Ok(false);
            }
            Self::Scratch => remove(path).and_then(|()| fs::write(path, []))?,
            _ if intact => return Ok(false),
            Self::Copy(saved) => remove(path).and_then(|()| saved.write_to(path))?,
            Self::Link(target) | Self::Unread(target) => {
                remove(path).and_then(|()| links::link_or_imitate(target, path))?
            }
            Self::OptionalLink(target) => remove(path).map(|()| drop(platform::link(target, path)))?,
        }
        placed.stamp = fs::symlink_metadata(path).ok().map(|metadata| Stamp::of(path, &metadata));
        Ok(true)
    }
}

fn is_safe_to_overwrite(path: &Path, metadata: &Metadata) -> bool {
    metadata.is_file() && platform::is_ours_alone(path, metadata)
}

/// Replaces the content of a file. On a journalling file system that takes a fraction of the time of
/// making a new file, or of emptying this one first.
pub fn overwrite(path: &Path, content: &[u8]) -> io::Result<()> {
    let mut file = fs::File::options().write(true).create(true).truncate(false).open(path)?;
    file.write_all(content)?;
    file.set_len(content.len() as u64)
}

/// Makes `path` a folder that holds nothing but `entries`.
fn clear_folder(path: &Path, found: Option<&Metadata>, entries: &Entries) -> io::Result<()> {
    match found {
        Some(metadata) if metadata.is_dir() => platform::unlock_folder(path, metadata)?,
        _ => return remove(path).and_then(|()| platform::create_private_folder(path)),
    }
    for entry in fs::read_dir(path)? {
        let entry = entry?;
        if !entries.contains_key(&entry.file_name()) {
            remove(&entry.path())?;
        }
    }
    Ok(())
}

/// Removes whatever is at `path`, write-protected folders too. Follows no link.
pub fn remove(path: &Path) -> io::Result<()> {
    let Err(error) = fs::remove_file(path) else { return Ok(()) };
    if error.kind() == ErrorKind::NotFound {
        return Ok(());
    }
    fs::remove_dir_all(path).or_else(|_| {
        unlock_folders(path)?;
        fs::remove_dir_all(path)
    })
}

fn unlock_folders(root: &Path) -> io::Result<()> {
    let mut pending = vec![root.to_owned()];
    while let Some(path) = pending.pop() {
        let metadata = fs::symlink_metadata(&path)?;
        if metadata.is_dir() {
            platform::unlock_folder(&path, &metadata)?;
            pending.extend(fs::read_dir(&path)?.flatten().map(|entry| entry.path()));
        }
    }
    Ok(())
}
