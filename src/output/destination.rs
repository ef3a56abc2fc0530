//! The files that we write for the user, each whole at every moment.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use super::owned::{Content, NewFiles, OwnedFolder};
use super::paths::real_path;
use super::read_files::{ReadFiles, STANDARD_STREAM};
use super::whole::{check_replaceable, replace};

/// A path that was found fit to write to.
pub struct Destination {
    /// As the user wrote it.
    pub name: PathBuf,
    place: Place,
}

enum Place {
    /// With links followed.
    File(PathBuf),
    /// Standard output, a pipe or a device, which can be written only once.
    Stream,
    /// A file of this name in a folder of ours.
    Within(OwnedFolder, PathBuf),
    /// The caller decides later whether the content is kept.
    Nowhere,
}

impl Destination {
    /// Checks `name`, which was given to `option`, and leaves nothing behind.
    pub fn check(name: &Path, option: &str, read: &ReadFiles) -> Result<Self> {
        let shown = name.display();
        read.refuse(name, option)?;
        let is_folder = name.is_dir() || name.to_string_lossy().ends_with(std::path::is_separator);
        ensure!(!is_folder, "{shown} is a folder; give {option} the name of a file");
        if name == Path::new(STANDARD_STREAM) || (name.exists() && !name.is_file()) {
            return Ok(Self { name: name.to_owned(), place: Place::Stream });
        }
        match real_path(name).and_then(|file| check_replaceable(&file).map(|()| file)) {
            Ok(file) => Ok(Self { name: name.to_owned(), place: Place::File(file) }),
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                bail!("cannot write {shown}: its folder does not exist; create it, or give {option} another path")
            }
            Err(error) => bail!("cannot write {shown}: {error}; give {option} another path"),
        }
    }

    pub fn within(folder: &OwnedFolder, name: &str) -> Self {
        Self { name: folder.path().join(name), place: Place::Within(folder.clone(), name.into()) }
    }

    pub fn nowhere() -> Self {
        Self { name: PathBuf::new(), place: Place::Nowhere }
    }

    /// The file that holds each content as soon as it is written.
    pub fn file(&self) -> Option<&Path> {
        match &self.place {
            Place::File(file) => Some(file),
            Place::Within(..) => Some(&self.name),
            Place::Stream | Place::Nowhere => None,
        }
    }

    pub fn is_standard_output(&self) -> bool {
        self.name == Path::new(STANDARD_STREAM)
    }

    /// Replaces the content in one step. The `last` content also reaches the disk before this returns.
    pub fn write(&self, content: &[u8], last: bool) -> Result<()> {
        match &self.place {
            Place::File(file) => replace(file, content, last).map_err(Into::into),
            Place::Within(folder, name) => folder.add(&NewFiles::from([(name.clone(), Content::Bytes(content))])),
            Place::Nowhere => Ok(()),
            Place::Stream if !last => Ok(()),
            Place::Stream if self.is_standard_output() => print(content),
            Place::Stream => fs::write(&self.name, content).map_err(Into::into),
        }
        .with_context(|| format!("cannot write {}", self.name.display()))
    }
}

/// Writes to standard output. A reader that has seen enough, such as `head`, is no error.
pub fn print(text: &[u8]) -> Result<()> {
    match io::stdout().write_all(text).and_then(|()| io::stdout().flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}
