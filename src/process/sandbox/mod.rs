//! The private folders of one worker, put right again before each run.

pub mod folder;
mod links;
pub mod mirror;
pub mod named;
mod scan;
mod snapshot;
pub mod tree;

use std::borrow::Cow;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use self::mirror::Mirror;
use self::snapshot::Snapshot;
use self::tree::{Entries, FileNode, Placed};
use super::platform;

const NAME_PREFIX: &str = "spirv-shrink-";
const MIRROR: &str = "folder";
const TEMPORARY: &str = "tmp";
const MODULES: &str = "run";
const LOGS: &str = "log";

/// A file that the command is given.
#[derive(Clone, Debug)]
pub struct GivenFile<'a> {
    /// Of its name, without the dot. It may be empty.
    pub extension: Cow<'a, str>,
    pub content: Cow<'a, [u8]>,
}

impl GivenFile<'_> {
    /// Its name as the file at `index` of a run: `candidate.spv`, `candidate.2.spv` and so on.
    fn name(&self, index: usize) -> String {
        let stem = if index == 0 { "candidate".to_owned() } else { format!("candidate.{}", index + 1) };
        if self.extension.is_empty() { stem } else { format!("{stem}.{}", self.extension) }
    }
}

/// What every sandbox holds at the start of a run.
pub struct SandboxPlan {
    tree: FileNode,
    /// Relative to the sandbox, or absolute for a folder outside it.
    working_folder: PathBuf,
}

impl SandboxPlan {
    /// Runs work in a copy of the user's folder. Its files are read now, and kept in `work_dir`.
    pub fn mirroring(mirror: &mut Mirror, work_dir: &Path) -> io::Result<Self> {
        mirror.tree.read_into(&Snapshot::create(work_dir)?)?;
        let mut entries = own_folders();
        entries.insert(MIRROR.into(), mirror.tree.clone());
        let working_folder = Path::new(MIRROR).join(&mirror.working_folder);
        Ok(Self { tree: FileNode::Folder(entries), working_folder })
    }

    /// Runs work in `folder` itself.
    pub fn sharing(folder: &Path) -> Self {
        Self { tree: FileNode::Folder(own_folders()), working_folder: folder.to_owned() }
    }
}

fn own_folders() -> Entries {
    let empty = || FileNode::Folder(Entries::new());
    Entries::from([(TEMPORARY.into(), empty()), (MODULES.into(), FileNode::Reserved), (LOGS.into(), empty())])
}

/// The link to its runner removes it in the end.
pub struct Sandbox {
    root: PathBuf,
    pub plan: Arc<SandboxPlan>,
    placed: Placed,
    /// The names of the given files, in order.
    given: Vec<String>,
    /// For the folder that holds those.
    given_placed: Placed,
}

impl Sandbox {
    pub fn create(work_dir: &Path, plan: Arc<SandboxPlan>) -> io::Result<Self> {
        let root = create_root(work_dir)?;
        Ok(Self { root, plan, placed: Placed::default(), given: Vec::new(), given_placed: Placed::default() })
    }

    /// Undoes all that the last run did, and puts `files` in place for the next.
    pub fn prepare(&mut self, files: &[GivenFile]) -> io::Result<()> {
        self.plan.tree.restore(&self.root, &mut self.placed)?;
        let names: Vec<String> = files.iter().enumerate().map(|(index, file)| file.name(index)).collect();
        if names != self.given {
            self.given = names;
            self.given_placed = Placed::default();
        }
        let folder = FileNode::Folder(self.given.iter().map(|name| (name.into(), FileNode::Scratch)).collect());
        folder.restore(&self.root.join(MODULES), &mut self.given_placed)?;
        for (path, file) in self.given_files().iter().zip(files) {
            tree::overwrite(path, &file.content)?;
        }
        Ok(())
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn working_folder(&self) -> PathBuf {
        self.root.join(&self.plan.working_folder)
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

    pub fn given_files(&self) -> Vec<PathBuf> {
        self.given.iter().map(|name| self.root.join(MODULES).join(name)).collect()
    }

    pub fn output_file(&self) -> PathBuf {
        self.root.join(MODULES).join("out.spv")
    }
}

/// Makes an empty folder that [`discard`] will remove.
pub fn create_root(work_dir: &Path) -> io::Result<PathBuf> {
    Ok(tempfile::Builder::new().prefix(NAME_PREFIX).tempdir_in(platform::path_for_any_tool(work_dir))?.keep())
}

/// Removes the sandbox at `root`, and nothing that is not one.
pub fn discard(root: &Path) {
    if root.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(NAME_PREFIX.as_bytes())) {
        let _ = tree::remove(root);
    }
}
