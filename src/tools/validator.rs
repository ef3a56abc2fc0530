//! Asking the user's `spirv-val` about a module.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail};

use crate::cancel::Cancel;
use crate::module::Version;
use crate::process::{Ending, ToolRunner, shell_line};

const TARGET_ENV: &str = "--target-env";
const HANGS: &str = "hangs";
/// What the validator says of a file that is no module, if its options let it get that far.
const JUNK_COMPLAINT: &str = "magic number";

#[derive(Clone, Debug)]
pub struct Validator {
    pub program: PathBuf,
    /// Every option but `environment`.
    pub args: Vec<OsString>,
    pub environment: Option<String>,
    runner: Arc<ToolRunner>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Answer {
    Valid,
    /// With all that the validator printed.
    Invalid(String),
    /// The validator crashed or hung; the text completes "the validator ...".
    Broken(String),
}

impl Answer {
    pub fn is_hang(&self) -> bool {
        matches!(self, Self::Broken(how) if how.starts_with(HANGS))
    }
}

impl Validator {
    /// The validator at `path`, which must be there, or else the one on PATH, if any.
    pub fn find(path: Option<&Path>, scratch: &Path) -> Result<Option<Self>> {
        let program = match path {
            Some(path) => Some(
                which::which(path).or_else(|_| which::which(Path::new(".").join(path))).ok().with_context(|| {
                    format!("the validator {} was not found, or is not executable; check --validator", path.display())
                })?,
            ),
            None => which::which("spirv-val").ok(),
        };
        let runner = Arc::new(ToolRunner::new(scratch));
        Ok(program.map(|program| Self { program, args: Vec::new(), environment: None, runner }))
    }

    /// This validator with other options. One that it does not take is an error here, since later it
    /// would make every module look invalid.
    pub fn with_options(&self, args: Vec<OsString>, environment: Option<String>, cancel: &Cancel) -> Result<Self> {
        let configured = Self { args, environment, ..self.clone() };
        if configured.options().is_empty() {
            return Ok(configured);
        }
        let Some(complaint) = configured.complaint_about_junk(cancel)? else { return Ok(configured) };
        if !complaint.contains(JUNK_COMPLAINT) && self.knows_junk_without_options(cancel)? {
            bail!(
                "the validator does not take the options {}; see `{} --help`. It says: {}",
                shell_line(&configured.options()),
                self.program.display(),
                complaint.lines().next().unwrap_or_default()
            );
        }
        Ok(configured)
    }

    /// The user's own validator may word its complaints in another way, and then they tell nothing about the options.
    fn knows_junk_without_options(&self, cancel: &Cancel) -> Result<bool> {
        let plain = Self { args: Vec::new(), environment: None, ..self.clone() };
        Ok(plain.complaint_about_junk(cancel)?.is_some_and(|said| said.contains(JUNK_COMPLAINT)))
    }

    fn complaint_about_junk(&self, cancel: &Cancel) -> Result<Option<String>> {
        Ok(match self.ask(&[0; 20], cancel)? {
            Answer::Invalid(complaint) => Some(complaint),
            _ => None,
        })
    }

    /// All that stands between the program and the module.
    pub fn options(&self) -> Vec<OsString> {
        let environment = self.environment.iter().flat_map(|name| [TARGET_ENV.into(), name.into()]);
        environment.chain(self.args.iter().cloned()).collect()
    }

    pub fn has_environment(&self) -> bool {
        self.options().iter().any(|option| option == TARGET_ENV)
    }

    /// This validator for the oldest Vulkan that takes the SPIR-V version of `module`.
    pub fn for_vulkan(&self, module: &[u8]) -> Option<Self> {
        let Version { major: 1, minor } = Version::of(module)? else { return None };
        let name = match minor {
            0 => "vulkan1.0",
            1..=3 => "vulkan1.1",
            4 => "vulkan1.1spv1.4",
            5 => "vulkan1.2",
            6 => "vulkan1.3",
            _ => return None,
        };
        Some(Self { environment: Some(name.to_owned()), ..self.clone() })
    }

    /// Judges little-endian bytes.
    pub fn ask(&self, module: &[u8], cancel: &Cancel) -> Result<Answer> {
        let patience = patience(module);
        let output =
            self.runner.run(Command::new(&self.program).args(self.options()), Some(module), patience, cancel)?;
        Ok(match output.ending {
            Ending::Exited(0) => Answer::Valid,
            Ending::Exited(1..=100) => Answer::Invalid(output.printed().trim().to_owned()),
            Ending::TimedOut => Answer::Broken(format!("{HANGS} (no answer in {} s)", patience.as_secs())),
            ending => Answer::Broken(format!("crashes (it {ending})")),
        })
    }
}

/// Far more than a sound validator needs, even on a machine that is busy with many runs.
fn patience(module: &[u8]) -> Duration {
    Duration::from_secs(10 + module.len() as u64 / 20_000)
}
