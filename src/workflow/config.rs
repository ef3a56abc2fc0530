//! What the user asked for, with every contradiction already refused.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;

use super::optimizer::Optimizer;
use crate::data::{Binding, DataOptions};
use crate::engine::Settings;
use crate::failure::Checks;
use crate::input::TestCase;
use crate::module::{Module, Version};
use crate::process::{UserCommand, UserFolder};
use crate::vulkan::DeviceChoice;

pub struct Config {
    pub source: Source,
    pub output: PathBuf,
    pub subject: Subject,
    /// All but `--bad-output`, which needs a validator to be found first.
    pub checks: Checks,
    /// With `--bad-output`, the validator's options for `{out}`.
    pub bad_output: Option<Vec<OsString>>,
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

/// What fails.
pub enum Subject {
    Command(UserCommand),
    /// A `spirv-opt` command whose guilty pass is to be found first.
    Optimizer {
        command: UserCommand,
        parts: Optimizer,
    },
    Driver(DeviceChoice),
}

/// What a shader runs on, on a driver or in the evaluator.
#[derive(Clone, Default)]
pub struct DataChoice {
    /// With the content of the files below.
    pub options: DataOptions,
    /// If the user gave one.
    pub seed: Option<u64>,
    pub buffer_files: BTreeMap<Binding, PathBuf>,
    pub push_constants_file: Option<PathBuf>,
    /// It is no error if the input has no use for some of it.
    pub may_be_unused: bool,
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
    pub timeout: Option<Duration>,
    pub memory_limit: Option<u64>,
    /// If the user fixed their number.
    pub retries: Option<u32>,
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

impl Subject {
    /// For a driver it is empty. Our own program is no dependency of a stored verdict, or every upgrade would void them.
    pub(super) fn users_command(&self) -> UserCommand {
        match self {
            Self::Command(command) | Self::Optimizer { command, .. } => command.clone(),
            Self::Driver(_) => UserCommand::Words(Vec::new()),
        }
    }
}

impl DataChoice {
    /// Whether the user's input has a use for each option.
    pub(super) fn check(&self, case: &TestCase) -> Result<()> {
        if !self.options.names_a_target() || self.may_be_unused {
            return Ok(());
        }
        let modules = case.modules().iter().map(|module| Module::parse(module)).collect::<Result<Vec<_>, _>>()?;
        Ok(self.options.check(&modules.iter().collect::<Vec<_>>())?)
    }
}

impl Source {
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        [&self.path].into_iter().chain(&self.further).map(PathBuf::as_path)
    }
}
