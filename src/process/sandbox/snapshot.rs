//! The content of the user's files as it was at the start, so that later edits reach no run.

use std::fs::{File, Permissions};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;
use std::sync::{Arc, Mutex};

use filetime::FileTime;

use crate::process::{platform, text::text_head};
use crate::threads::lock;

/// Holds all the files one after another, in a file without a name: that needs no memory, and no cleaning up.
pub struct Snapshot(Arc<Mutex<File>>);

/// One file of a snapshot.
#[derive(Clone, Debug)]
pub struct SavedFile {
    store: Arc<Mutex<File>>,
    start: u64,
    length: u64,
    permissions: Permissions,
    modified: FileTime,
}

impl Snapshot {
    pub fn create(work_dir: &Path) -> io::Result<Self> {
        Ok(Self(Arc::new(Mutex::new(tempfile::tempfile_in(work_dir)?))))
    }

    /// Gives `None` if the file cannot be opened.
    pub fn save(&self, path: &Path) -> io::Result<Option<SavedFile>> {
        let Ok(mut file) = File::open(path) else { return Ok(None) };
        let metadata = file.metadata()?;
        let mut store = lock(&self.0);
        let start = store.seek(SeekFrom::End(0))?;
        let length = io::copy(&mut file, &mut *store)?;
        // With a run bit on its copy, a shell line or another script can start a script that has lost its own.
        let is_script = text_head(path).is_some_and(|head| head.starts_with(b"#!"));
        let permissions =
            if is_script { platform::with_run_bit(metadata.permissions()) } else { metadata.permissions() };
        let modified = FileTime::from_last_modification_time(&metadata);
        Ok(Some(SavedFile { store: Arc::clone(&self.0), start, length, permissions, modified }))
    }
}

impl SavedFile {
    pub fn write_to(&self, path: &Path) -> io::Result<()> {
        let mut copy = File::create_new(path)?;
        let mut store = lock(&self.store);
        store.seek(SeekFrom::Start(self.start))?;
        io::copy(&mut (&*store).take(self.length), &mut copy)?;
        filetime::set_file_handle_times(&copy, None, Some(self.modified))?;
        copy.set_permissions(self.permissions.clone())
    }
}
