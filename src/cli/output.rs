//! The files that we write for the user, each whole at every moment.

use std::cell::Cell;
use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use same_file::Handle;

use super::console::Console;
use crate::input::ByteOrder;
use crate::oracle::state::digest;
use crate::tools::assembler;

const STANDARD_STREAM: &str = "-";

/// A path that was found fit to write to.
pub struct Destination {
    /// As the user wrote it.
    pub name: PathBuf,
    /// With links followed. `None` for standard output, a pipe or a device, which can be written only once.
    file: Option<PathBuf>,
}

impl Destination {
    /// Checks `name`, which was given to `option`, and leaves nothing behind.
    pub fn check(name: &Path, option: &str, input: &Path) -> Result<Self> {
        let shown = name.display();
        let input = if input == Path::new(STANDARD_STREAM) {
            Some(Handle::stdin())
        } else {
            input.is_file().then(|| Handle::from_path(input))
        };
        let is_input = name.is_file()
            && input.and_then(Result::ok).is_some_and(|input| Handle::from_path(name).is_ok_and(|it| it == input));
        ensure!(!is_input, "{shown} is the input, which is never changed; give {option} another name");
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
            None if self.is_standard_output() => super::print(content),
            None => fs::write(&self.name, content).map_err(Into::into),
        }
        .with_context(|| format!("cannot write {}", self.name.display()))
    }
}

fn real_path(name: &Path) -> io::Result<PathBuf> {
    name.canonicalize().or_else(|error| {
        let absolute = std::path::absolute(name)?;
        let (folder, file) = absolute.parent().zip(absolute.file_name()).ok_or(error)?;
        Ok(folder.canonicalize()?.join(file))
    })
}

/// Always the same name, so that a draft left by a killed reduction goes with the next one.
fn draft_path(file: &Path) -> PathBuf {
    let name = digest(file.as_os_str().as_encoded_bytes());
    file.with_file_name(format!(".spirv-shrink-{}", &name[..12]))
}

fn create_draft(file: &Path) -> io::Result<File> {
    File::create_new(draft_path(file)).or_else(|_| {
        let _ = fs::remove_file(draft_path(file));
        File::create_new(draft_path(file))
    })
}

fn replace(file: &Path, content: &[u8], durable: bool) -> io::Result<()> {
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

/// The best module so far, on disk.
pub struct Output {
    pub destination: Destination,
    /// For assembly output: where a module goes that cannot be disassembled.
    spare: Option<Destination>,
    spare_in_use: Cell<bool>,
    anonymous: bool,
}

impl Output {
    pub fn check(name: &Path, input: &Path, anonymous: bool) -> Result<Self> {
        let destination = Destination::check(name, "-o", input)?;
        let mut spare = None;
        if name.extension().is_some_and(|extension| extension == "spvasm") {
            let mut binary = OsString::from(name);
            binary.push(".spv");
            spare = Some(Destination::check(binary.as_ref(), "-o", input)?);
        }
        Ok(Self { destination, spare, spare_in_use: Cell::new(false), anonymous })
    }

    pub fn is_assembly(&self) -> bool {
        self.spare.is_some()
    }

    /// The file that holds the module saved last.
    pub fn holder(&self) -> &Path {
        &self.spare.as_ref().filter(|_| self.spare_in_use.get()).unwrap_or(&self.destination).name
    }

    pub fn save(&self, module: &[u8], order: ByteOrder, last: bool, console: &Console) -> Result<()> {
        let Some(spare) = &self.spare else { return self.destination.write(&order.apply(module), last) };
        match assembler::disassemble(module, self.anonymous) {
            Ok(text) => {
                self.destination.write(text.as_bytes(), last)?;
                if self.spare_in_use.take() {
                    let _ = fs::remove_file(&spare.name);
                }
            }
            Err(why) => {
                spare.write(&order.apply(module), last)?;
                if !self.spare_in_use.replace(true) || last {
                    let (wanted, spare) = (self.destination.name.display(), spare.name.display());
                    console.warn(format_args!(
                        "{wanted} cannot hold the best module, so it is in {spare} as a binary: {why:#}"
                    ));
                }
            }
        }
        Ok(())
    }
}
