//! The guard for a folder that we write many files into: a bundle, a triage and its results, or other failures.
//!
//! The folder holds a list of the files that we wrote, with their hashes. Only a listed, unchanged file is ever
//! replaced or deleted. The folder itself is never moved, so it may be a mount point or the current folder.

mod folder;
mod list;
mod lock;

pub use folder::{Content, InTheWay, NewFiles, OwnedFolder};
pub use list::{FolderKind, file_digest};
pub use lock::FolderLock;
