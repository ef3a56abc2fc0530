//! Links, rights and the identity of a file.

use std::fs::{self, Metadata, Permissions};
use std::io;
use std::ops::Range;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

/// Changes when a file is replaced, or written to and given its old date again.
pub type FileIdentity = (u64, i64, i64);

pub fn file_identity(_path: &Path, metadata: &Metadata) -> FileIdentity {
    (metadata.ino(), metadata.ctime(), metadata.ctime_nsec())
}

pub fn make_executable(path: &Path) -> io::Result<()> {
    fs::set_permissions(path, Permissions::from_mode(0o755))
}

pub fn with_run_bit(permissions: Permissions) -> Permissions {
    Permissions::from_mode(permissions.mode() | 0o100)
}

/// Whether the owner can read and write a file, and it has no second name.
pub fn is_ours_alone(_path: &Path, metadata: &Metadata) -> bool {
    metadata.mode() & 0o600 == 0o600 && metadata.nlink() == 1
}

/// Whether `path` is a file that is meant to be run.
pub fn is_program(path: &Path) -> bool {
    path.metadata().is_ok_and(|metadata| metadata.is_file() && metadata.mode() & 0o111 != 0)
}

/// Frees the disk blocks of part of a file, where the system can.
pub fn free_range(path: &Path, range: Range<u64>) {
    #[cfg(target_os = "linux")]
    if let Ok(file) = fs::File::options().write(true).open(path) {
        use rustix::fs::{FallocateFlags, fallocate};
        let flags = FallocateFlags::PUNCH_HOLE | FallocateFlags::KEEP_SIZE;
        let _ = fallocate(file, flags, range.start, range.end - range.start);
    }
    #[cfg(not(target_os = "linux"))]
    let _ = (path, range);
}

pub fn link(target: &Path, link: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(target, link)
}

const OWNER_ONLY: u32 = 0o700;

pub fn create_private_folder(path: &Path) -> io::Result<()> {
    fs::DirBuilder::new().mode(OWNER_ONLY).create(path)
}

/// Gives the owner, and nobody else, every right to a folder.
pub fn unlock_folder(path: &Path, metadata: &Metadata) -> io::Result<()> {
    if metadata.mode() & 0o777 == OWNER_ONLY {
        return Ok(());
    }
    fs::set_permissions(path, Permissions::from_mode(OWNER_ONLY))
}

pub fn path_for_any_tool(path: &Path) -> PathBuf {
    path.to_owned()
}

/// Opens a file for a command to print to.
pub fn open_log(path: &Path) -> io::Result<fs::File> {
    fs::File::options().create(true).append(true).open(path)
}
