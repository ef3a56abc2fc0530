//! Keeps two processes from writing to one folder. The system lifts the lock however its holder ends.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use fs4::{FileExt, TryLockError};
use same_file::Handle;

/// It makes the folder if that is not there, and removes it again if nothing was written.
pub struct FolderLock {
    path: PathBuf,
    /// The innermost first.
    made_folders: Vec<PathBuf>,
    held: Option<Handle>,
}

impl FolderLock {
    /// `None` if another process holds the lock and we are not to `wait`.
    pub(super) fn take(folder: &Path, name: &str, wait: bool) -> io::Result<Option<Self>> {
        let folder = std::path::absolute(folder)?;
        let path = folder.join(name);
        loop {
            let made_folders = folder.ancestors().take_while(|path| !path.exists()).map(Path::to_owned).collect();
            fs::create_dir_all(&folder)?;
            let file = File::options().read(true).write(true).create(true).truncate(false).open(&path)?;
            match FileExt::try_lock(&file) {
                Ok(()) => {}
                Err(TryLockError::WouldBlock) if wait => FileExt::lock(&file)?,
                Err(TryLockError::WouldBlock) => return Ok(None),
                Err(TryLockError::Error(error)) => return Err(error),
            }
            // The last holder may have removed the file since we opened it.
            let held = Handle::from_file(file)?;
            match Handle::from_path(&path) {
                Ok(present) if present == held => return Ok(Some(Self { path, made_folders, held: Some(held) })),
                Err(error) if error.kind() != ErrorKind::NotFound => return Err(error),
                _ => {}
            }
        }
    }
}

impl Drop for FolderLock {
    fn drop(&mut self) {
        // We never write to it, so any content is someone else's.
        if self.path.metadata().is_ok_and(|metadata| metadata.len() == 0) {
            let _ = fs::remove_file(&self.path);
        }
        // On Windows a removed file may stay in its folder until it is closed.
        self.held.take();
        for folder in &self.made_folders {
            let _ = fs::remove_dir(folder);
        }
    }
}
