//! The files that we write for the user, each whole at every moment.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use same_file::Handle;

use crate::process::digest;

const STANDARD_STREAM: &str = "-";
/// Starts the name of a file that is not yet in its place.
pub const DRAFT_PREFIX: &str = ".spirv-shrink-";

/// The files that a reduction reads, and therefore never writes.
#[derive(Clone)]
pub struct ReadFiles(Vec<PathBuf>);

impl ReadFiles {
    pub fn new(paths: Vec<PathBuf>) -> Self {
        Self(paths)
    }

    pub fn contains(&self, name: &Path) -> bool {
        self.0.iter().any(|input| is_same_as_input(name, input))
    }
}

/// A path that was found fit to write to.
pub struct Destination {
    /// As the user wrote it.
    pub name: PathBuf,
    /// With links followed. `None` for standard output, a pipe or a device, which can be written only once.
    file: Option<PathBuf>,
}

impl Destination {
    /// Checks `name`, which was given to `option`, and leaves nothing behind.
    pub fn check(name: &Path, option: &str, read: &ReadFiles) -> Result<Self> {
        let shown = name.display();
        ensure!(!read.contains(name), "{shown} is the input, which is never changed; give {option} another name");
        let is_folder = name.is_dir() || name.to_string_lossy().ends_with(std::path::is_separator);
        ensure!(!is_folder, "{shown} is a folder; give {option} the name of a file");
        if name == Path::new(STANDARD_STREAM) || (name.exists() && !name.is_file()) {
            return Ok(Self { name: name.to_owned(), file: None });
        }
        let probe = || -> io::Result<PathBuf> {
            let file = real_path(name)?;
            if file.exists() {
                File::options().append(true).open(&file)?;
            }
            create_draft(&file)?;
            fs::remove_file(draft_path(&file))?;
            Ok(file)
        };
        match probe() {
            Ok(file) => Ok(Self { name: name.to_owned(), file: Some(file) }),
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                bail!("cannot write {shown}: its folder does not exist; create it, or give {option} another path")
            }
            Err(error) => bail!("cannot write {shown}: {error}; give {option} another path"),
        }
    }

    pub fn file(&self) -> Option<&Path> {
        self.file.as_deref()
    }

    pub fn is_standard_output(&self) -> bool {
        self.name == Path::new(STANDARD_STREAM)
    }

    /// Replaces the content in one step. The `last` content also reaches the disk before this returns.
    pub fn write(&self, content: &[u8], last: bool) -> Result<()> {
        match &self.file {
            Some(file) => replace(file, content, last).map_err(Into::into),
            None if !last => Ok(()),
            None if self.is_standard_output() => print(content),
            None => fs::write(&self.name, content).map_err(Into::into),
        }
        .with_context(|| format!("cannot write {}", self.name.display()))
    }
}

/// With links followed, also for a file that is not there yet.
pub fn real_path(name: &Path) -> io::Result<PathBuf> {
    name.canonicalize().or_else(|error| {
        let absolute = std::path::absolute(name)?;
        let (folder, file) = absolute.parent().zip(absolute.file_name()).ok_or(error)?;
        Ok(folder.canonicalize()?.join(file))
    })
}

/// Always the same name, so that a draft left by a killed reduction goes with the next one.
fn draft_path(file: &Path) -> PathBuf {
    let name = digest(file.as_os_str().as_encoded_bytes());
    file.with_file_name(format!("{DRAFT_PREFIX}{}", &name[..12]))
}

fn create_draft(file: &Path) -> io::Result<File> {
    File::create_new(draft_path(file)).or_else(|_| {
        let _ = fs::remove_file(draft_path(file));
        File::create_new(draft_path(file))
    })
}

/// Puts `content` in place in one step. If it is to be `durable`, it has reached the disk when this returns.
pub fn replace(file: &Path, content: &[u8], durable: bool) -> io::Result<()> {
    let write = || {
        let mut draft = create_draft(file)?;
        if let Ok(old) = file.metadata() {
            // Not every file system has permissions.
            let _ = draft.set_permissions(old.permissions());
        }
        draft.write_all(content)?;
        if durable {
            draft.sync_all()?;
        }
        drop(draft);
        fs::rename(draft_path(file), file)
    };
    write().inspect_err(|_| drop(fs::remove_file(draft_path(file))))
}

/// Writes to standard output. A reader that has seen enough, such as `head`, is no error.
pub fn print(text: &[u8]) -> Result<()> {
    match io::stdout().write_all(text).and_then(|()| io::stdout().flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}

fn is_same_as_input(name: &Path, input: &Path) -> bool {
    // Opening a named pipe would wait for its writer.
    let input = match input {
        _ if input == Path::new(STANDARD_STREAM) => Handle::stdin(),
        _ if input.is_file() => Handle::from_path(input),
        _ => return false,
    };
    name.is_file() && input.is_ok_and(|input| Handle::from_path(name).is_ok_and(|file| file == input))
}
