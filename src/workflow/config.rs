//! What the user asked for, with every contradiction already refused.

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::engine::Settings;
use crate::failure::Checks;
use crate::module::Version;
use crate::process::UserFolder;
use crate::store::Limits;
use crate::subject::{DataChoice, Optimizer, Subject};
use crate::vulkan::DeviceChoice;

pub struct Config {
    pub source: Source,
    pub output: PathBuf,
    pub subject: SubjectChoice,
    pub checks: Checks,
    /// From `--good` or `--good-device`.
    pub good: Option<SubjectChoice>,
    /// The command taken apart, if its guilty passes are to be found.
    pub optimizer: Option<Optimizer>,
    /// From `--find-pass`: the guilty passes take the place of the command.
    pub shortens_command: bool,
    pub data: DataChoice,
    pub running: Running,
    pub validator: ValidatorChoice,
    /// The engine's settings, but for those that only the input and the first run tell.
    pub steering: Settings,
    pub explain: bool,
    /// The folder of `--other-failures`.
    pub other_failures: Option<PathBuf>,
    /// From `--temp-file-prefix`.
    pub keep_prefix: Option<OsString>,
    /// Files that the caller writes, and which no sandbox should hold.
    pub also_written: Vec<PathBuf>,
}

/// Where the modules come from.
#[derive(Clone)]
pub struct Source {
    /// As the user wrote it; `-` is standard input.
    pub path: PathBuf,
    /// Which of the file's modules, counted from 1.
    pub module: Option<NonZeroUsize>,
    /// From `--with`.
    pub further: Vec<PathBuf>,
    pub is_whole_file: bool,
    pub version: Option<Version>,
}

/// A subject as the command line names it.
pub enum SubjectChoice {
    Tool(Arc<dyn Subject>),
    /// The device still has to be found, and that takes a run.
    Driver(DeviceChoice),
}

/// How the command is run.
pub struct Running {
    pub folder: UserFolder,
    /// The paths given to `--copy`.
    pub copied: Vec<PathBuf>,
    pub has_sandbox: bool,
    pub work_dir: PathBuf,
    pub launcher: Vec<OsString>,
    pub jobs: Option<NonZeroUsize>,
    pub limits: Limits,
    pub state: Option<PathBuf>,
}

#[derive(Clone, Default)]
pub struct ValidatorChoice {
    pub program: Option<PathBuf>,
    /// Every option but the environment.
    pub args: Vec<OsString>,
    pub environment: Option<String>,
    /// From `--no-validate`.
    pub is_waived: bool,
}

impl SubjectChoice {
    pub fn users_words(&self) -> Vec<OsString> {
        match self {
            Self::Tool(tool) => tool.users_words(),
            Self::Driver(_) => Vec::new(),
        }
    }
}

impl Source {
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        [&self.path].into_iter().chain(&self.further).map(PathBuf::as_path)
    }
}
