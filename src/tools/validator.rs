//! Asking the user's `spirv-val` about a module.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail};

use crate::cancel::Cancel;
use crate::module::Version;
use crate::pattern::pattern;
use crate::process::{Ending, ToolInput, ToolOutput, ToolRunner, shell_line};

const TARGET_ENV: &str = "--target-env";
const HANGS: &str = "hangs";
/// What the validator says of a file that is no module, if its options let it get that far.
const JUNK_COMPLAINT: &str = "magic number";

const JUNK: &[u8] = &[0; 20];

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
            Some(path) => Some(crate::process::find_tool(path).with_context(|| {
                format!("the validator {} was not found, or is not executable; check --validator", path.display())
            })?),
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
        Ok(match self.ask(JUNK, cancel)? {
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
        let patience = patience(module.len());
        let output =
            self.runner.run(Command::new(&self.program).args(self.options()), Some(module), patience, cancel)?;
        // Taken for an answer, this would make every module look invalid.
        pattern!(
            CANNOT_OPEN,
            r"(?im)^.*(?:does not exist|no such file|permission denied|(?:cannot|can't|could not|unable to|failed to) (?:open|read|find)).*$"
        );
        if !output.ending.is_success()
            && let Some(line) = CANNOT_OPEN.find_iter(&output.printed()).find(|line| is_about_file(line.as_str()))
        {
            bail!(
                "the validator cannot open its file; name a --work-dir with a plain ASCII path that it may read. It says: {}",
                line.as_str().trim()
            );
        }
        Ok(match output.ending {
            Ending::Exited(0) => Answer::Valid,
            Ending::Exited(1..=100) => Answer::Invalid(output.printed().trim().to_owned()),
            Ending::TimedOut => Answer::Broken(format!("{HANGS} (no answer in {} s)", patience.as_secs())),
            ending => Answer::Broken(format!("crashes (it {ending})")),
        })
    }

    /// Whether it accepts an empty folder without a word. An old release does not, nor a script that goes on to give
    /// its argument to another tool.
    pub fn takes_folders(&self, cancel: &Cancel) -> Result<bool> {
        let output = self.run_on_folder(&[], cancel)?;
        Ok(output.ending.is_success() && output.printed().trim().is_empty())
    }

    /// Judges many modules in one start. `None` if what the validator says cannot be relied on for each of them.
    pub fn ask_together(&self, modules: &[&[u8]], cancel: &Cancel) -> Result<Option<Vec<Answer>>> {
        // It is silent about a valid module. Its complaints about two junk files show that it has looked at all.
        let all = [JUNK, JUNK].into_iter().chain(modules.iter().copied());
        let files: Vec<(String, &[u8])> =
            (0..).zip(all).map(|(number, file)| (format!("candidate-{number}.spv"), file)).collect();
        let output = self.run_on_folder(&files, cancel)?;
        match output.ending {
            Ending::Exited(1..=100) => {}
            Ending::Exited(0) | Ending::TimedOut => return Ok(None),
            _ => return self.ask_in_halves(modules, cancel),
        }
        Ok(complaints_by_file(&output.stderr, files.len()).and_then(|mut answers| {
            let about_modules = answers.split_off(2);
            (!answers.contains(&Answer::Valid)).then_some(about_modules)
        }))
    }

    /// Finds the module that has made the validator crash.
    fn ask_in_halves(&self, modules: &[&[u8]], cancel: &Cancel) -> Result<Option<Vec<Answer>>> {
        let mut answers = Vec::new();
        for half in modules.chunks(modules.len().div_ceil(2).max(1)) {
            match half {
                [only] => answers.push(self.ask(only, cancel)?),
                _ => match self.ask_together(half, cancel)? {
                    Some(more) => answers.extend(more),
                    None => return Ok(None),
                },
            }
        }
        Ok(Some(answers))
    }

    fn run_on_folder(&self, files: &[(String, &[u8])], cancel: &Cancel) -> Result<ToolOutput> {
        let patience = patience(files.iter().map(|(_, content)| content.len()).sum());
        self.runner.run_on(Command::new(&self.program).args(self.options()), ToolInput::Folder(files), patience, cancel)
    }
}

/// Sorts what the validator said of a folder by its `count` files, and words it as for a single module. `None` if it
/// said something of no file.
fn complaints_by_file(said: &str, count: usize) -> Option<Vec<Answer>> {
    pattern!(HEAD, r"^error: .*?candidate-([0-9]+)\.spv(?::([0-9]+): (.*))?");
    let mut complaints = vec![String::new(); count];
    let mut file = None;
    for line in said.lines() {
        let mut line = line.to_owned();
        if let Some(head) = HEAD.captures(&line) {
            file = head[1].parse::<usize>().ok();
            if let (Some(place), Some(message)) = (head.get(2), head.get(3)) {
                line = format!("error: line {}: {}", place.as_str(), message.as_str());
            }
        } else if line.starts_with("error: ") {
            return None;
        }
        complaints.get_mut(file?)?.extend([&line, "\n"]);
    }
    let answer = |said: String| if said.is_empty() { Answer::Valid } else { Answer::Invalid(said.trim().to_owned()) };
    Some(complaints.into_iter().map(answer).collect())
}

/// A complaint about the module begins with a place in it, or is an indented instruction. Both may quote any text.
fn is_about_file(line: &str) -> bool {
    line.contains(ToolRunner::INPUT_NAME) && !line.starts_with("error: line ") && !line.starts_with(' ')
}

/// Far more than a sound validator needs, even on a machine that is busy with many runs.
fn patience(bytes: usize) -> Duration {
    Duration::from_secs(10 + bytes as u64 / 20_000)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_complaint_goes_to_its_file_and_reads_as_for_one_module() {
        let said = "error: C:\\a b\\candidate-2.spv:15: Expected a constant\r\n  %13 = OpNop\r\n\r\n\
                    error: file size should be a multiple of 4; file '/x/candidate-0.spv' corrupt\n";
        let answers = complaints_by_file(said, 3).unwrap();
        assert!(matches!(answers[..2], [Answer::Invalid(_), Answer::Valid]));
        assert_eq!(answers[2], Answer::Invalid("error: line 15: Expected a constant\n  %13 = OpNop".to_owned()));
    }

    #[test]
    fn a_complaint_about_no_file_leaves_all_in_doubt() {
        let about_one = "error: /x/candidate-0.spv:0: Bad\n";
        for said in ["out of memory\n", &format!("{about_one}error: line 3: Bad\n"), "error: candidate-7.spv:0: Bad"] {
            assert_eq!(complaints_by_file(said, 2), None, "{said}");
        }
    }
}
