//! The private folders of one worker, put right again before each run.

use std::io;
use std::path::{Path, PathBuf};

use super::folder::Mirror;
use super::tree::{self, Entries, Node, Placed};

pub const NAME_PREFIX: &str = "spirv-shrink-";
const MIRROR: &str = "folder";
const TEMPORARY: &str = "tmp";
const MODULES: &str = "run";
const INPUT: &str = "candidate.spv";
const LOGS: &str = "log";

/// What every sandbox holds at the start of a run.
pub struct Layout {
    tree: Node,
    /// Relative to the sandbox, or absolute for a folder outside it.
    working_folder: PathBuf,
}

impl Layout {
    /// Runs work in a copy of the user's folder.
    pub fn mirroring(mirror: Mirror) -> Self {
        let mut entries = own_folders();
        entries.insert(MIRROR.into(), mirror.tree);
        Self { tree: Node::Folder(entries), working_folder: Path::new(MIRROR).join(mirror.working_folder) }
    }

    /// Runs work in `folder` itself.
    pub fn sharing(folder: &Path) -> Self {
        Self { tree: Node::Folder(own_folders()), working_folder: folder.to_owned() }
    }
}

fn own_folders() -> Entries {
    let modules = Entries::from([(INPUT.into(), Node::Scratch)]);
    let folders = [(TEMPORARY, Entries::new()), (MODULES, modules), (LOGS, Entries::new())];
    folders.into_iter().map(|(name, entries)| (name.into(), Node::Folder(entries))).collect()
}

pub struct Sandbox {
    root: PathBuf,
    placed: Placed,
}

impl Sandbox {
    pub fn create(work_dir: &Path) -> io::Result<Self> {
        let root = tempfile::Builder::new().prefix(NAME_PREFIX).tempdir_in(work_dir)?.keep();
        Ok(Self { root, placed: Placed::default() })
    }

    /// Undoes all that the last run did, and puts `input` in place for the next.
    pub fn prepare(&mut self, layout: &Layout, input: &[u8]) -> io::Result<()> {
        layout.tree.restore(&self.root, &mut self.placed)?;
        tree::overwrite(&self.input_file(), input)
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn working_folder(&self, layout: &Layout) -> PathBuf {
        self.root.join(&layout.working_folder)
    }

    pub fn temporary_folder(&self) -> PathBuf {
        self.root.join(TEMPORARY)
    }

    pub fn log_folder(&self) -> PathBuf {
        self.root.join(LOGS)
    }

    /// The files for standard output and error.
    pub fn logs(&self) -> [PathBuf; 2] {
        ["stdout", "stderr"].map(|name| self.log_folder().join(name))
    }

    pub fn input_file(&self) -> PathBuf {
        self.root.join(MODULES).join(INPUT)
    }

    pub fn output_file(&self) -> PathBuf {
        self.root.join(MODULES).join("out.spv")
    }
}

impl Drop for Sandbox {
    fn drop(&mut self) {
        discard(&self.root);
    }
}

/// Removes the sandbox at `root`, and nothing that is not one.
pub fn discard(root: &Path) {
    if root.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(NAME_PREFIX.as_bytes())) {
        let _ = tree::remove(root);
    }
}
