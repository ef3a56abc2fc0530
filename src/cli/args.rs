//! The command line. The help, the man page and the completions all come from here.

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use clap::error::ErrorKind;
use clap::{Arg, ArgGroup, CommandFactory, Parser, ValueHint};
use regex::Regex;

use super::console::Verbosity;
use super::help;
use super::values::{self, BufferFile, GivenSpec, Words};
use crate::module::Version;

#[derive(Debug, Parser)]
#[command(version, about = help::ABOUT, long_about = help::LONG_ABOUT, override_usage = help::USAGE)]
#[command(after_help = help::EXAMPLES, after_long_help = help::LONG_EXAMPLES, mut_args = help::shorten)]
#[command(arg_required_else_help = true, args_override_self = true)]
#[command(group = ArgGroup::new("check").multiple(true))]
pub struct Args {
    /// A module in any form, such as a binary, assembly or a log; a folder of them; or - for standard input
    #[arg(required_unless_present = "ReferenceArgs", value_hint = ValueHint::FilePath)]
    pub input: Option<PathBuf>,
    /// Where the result goes: assembly for *.spvasm, AmberScript for *.amber, else a binary; a folder for a folder
    #[arg(short, long, required_unless_present_any = ["ReferenceArgs", "run"], value_hint = ValueHint::FilePath)]
    pub output: Option<PathBuf>,
    /// The script or tool and its arguments; put -- before it if it has options
    #[arg(required_unless_present_any = ["ReferenceArgs", "run", "vulkan"])]
    pub command: Vec<OsString>,

    #[command(flatten, next_help_heading = "Built-in checks (all that are given must hold)")]
    pub checks: CheckArgs,
    #[command(flatten, next_help_heading = "With no command")]
    pub driver: DriverArgs,
    #[command(flatten, next_help_heading = "Data for a driver or the evaluator")]
    pub data: DataArgs,
    #[command(flatten, next_help_heading = "Several modules, and text")]
    pub inputs: InputArgs,
    #[command(flatten, next_help_heading = "Running the command")]
    pub running: RunningArgs,
    #[command(flatten, next_help_heading = "Steering the reduction")]
    pub steering: SteeringArgs,
    #[command(flatten, next_help_heading = "Validity")]
    pub validity: ValidityArgs,
    #[command(flatten, next_help_heading = "Sharing the result")]
    pub sharing: SharingArgs,
    #[command(flatten, next_help_heading = "Seeing what happens")]
    pub watching: WatchingArgs,
    #[command(flatten, next_help_heading = "Reference")]
    pub reference: ReferenceArgs,
}

#[derive(Debug, clap::Args)]
pub struct CheckArgs {
    /// The tool dies as it does on the input: by the same signal or panic, in the same place, with the same message
    #[arg(long, group = "check")]
    pub crash: bool,
    /// How many functions of the crash's stack must match; with 0, only the signal and the message count [default: 3]
    #[arg(long, value_name = "N")]
    pub crash_frames: Option<usize>,
    /// The tool prints a match on standard output or error; repeatable
    #[arg(long, group = "check", value_name = "REGEX", allow_hyphen_values = true, value_parser = values::pattern)]
    pub grep: Vec<Regex>,
    /// The tool fails with the input's message; ids, names, positions and paths may differ
    #[arg(long, group = "check")]
    pub same_error: bool,
    /// The tool is still running after this long
    #[arg(long, group = "check", value_name = "SECONDS", value_parser = values::positive_seconds)]
    pub hang: Option<Duration>,
    /// The tool and its children use this much processor time; waiting does not count
    #[arg(long, group = "check", value_name = "SECONDS", value_parser = values::positive_seconds)]
    pub slow: Option<Duration>,
    /// The tool succeeds, but writes an invalid module to {out}, with the same error as for the input
    #[arg(long, group = "check")]
    pub bad_output: bool,
    /// The driver, or the module written to {out}, computes what the specification does not allow
    #[arg(long, group = "check")]
    pub wrong_result: bool,
    /// An option for the validator when it judges {out}; repeatable
    #[arg(long, value_name = "ARG", allow_hyphen_values = true, requires = "bad_output")]
    pub output_validator_arg: Vec<OsString>,
    /// A second command, as one line, that must succeed on the result, such as an earlier release
    #[arg(long, value_name = "COMMAND", conflicts_with_all = ["vulkan", "run"])]
    pub good: Option<OsString>,
    /// First find the spirv-opt passes that the failure needs, and reduce for those alone
    #[arg(long, requires = "check")]
    pub find_pass: bool,
    /// Keep the smallest module of each other failure that turns up during the reduction
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    pub other_failures: Option<PathBuf>,
}

#[derive(Debug, clap::Args)]
pub struct DriverArgs {
    /// Run the module on a Vulkan driver; with no check, keep whatever goes wrong there
    #[arg(long)]
    pub vulkan: bool,
    /// The device whose name holds this text, or a driver's manifest (*.json) [default: the first GPU, else the first device]
    #[arg(long, value_name = "TEXT", requires = "vulkan")]
    pub device: Vec<String>,
    /// A second device, which must compute the right values for the result
    #[arg(long, value_name = "TEXT", requires = "vulkan", conflicts_with = "run")]
    pub good_device: Option<String>,
    /// Build the pipeline, and run nothing
    #[arg(long, requires = "vulkan")]
    pub build_only: bool,
    /// Run the input once, in the evaluator or with --vulkan on a driver, and print what it computes
    #[arg(long)]
    pub run: bool,
}

#[derive(Debug, clap::Args)]
pub struct DataArgs {
    /// Picks the generated data; 0 is all zeros [default: the first of 0 to 3 that fails; 1 for a single run]
    #[arg(long, value_name = "N")]
    pub seed: Option<u64>,
    /// The bytes of a buffer, in place of generated data; repeatable
    #[arg(long, value_name = "SET.BINDING=FILE", value_parser = values::buffer_file())]
    pub buffer: Vec<BufferFile>,
    /// The bytes of the push constants
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub push_constants: Option<PathBuf>,
    /// A specialization constant, such as 0=3, 1=-1.5 or 2=true; repeatable
    #[arg(long, value_name = "ID=VALUE", value_parser = values::spec)]
    pub spec: Vec<GivenSpec>,
    /// A constant, member or input by its name, such as BLOCK=32, job.columns=300 or shift=1.0,-4.0; repeatable
    #[arg(long, value_name = "NAME=VALUE")]
    pub set: Vec<String>,
    /// The workgroups to dispatch [default: 1,1,1]
    #[arg(long, value_name = "X,Y,Z", value_parser = values::groups)]
    pub groups: Option<[u32; 3]>,
    /// The entry point to run, which then keeps its name [default: the first; on a driver, the first that fails]
    #[arg(long, value_name = "NAME[:STAGE]")]
    pub entry: Option<String>,
    /// Ignore given data that the module does not use, as after a reduction
    #[arg(long)]
    pub allow_unused_data: bool,
}

#[derive(Debug, clap::Args)]
pub struct InputArgs {
    /// A further module that the failure needs, at {2}, {3} and so on; repeatable
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub with: Vec<PathBuf>,
    /// Reduce the modules inside a test file in place, and give the command that whole file
    #[arg(long)]
    pub whole_file: bool,
    /// Which of the file's modules to take, counting from 1 [default: the last interesting one]
    #[arg(long, value_name = "N")]
    pub module: Option<NonZeroUsize>,
    /// The SPIR-V version to assemble the input for [default: from its header comment]
    #[arg(long, value_name = "1.N", value_parser = values::version)]
    pub spirv_version: Option<Version>,
}

#[derive(Debug, clap::Args)]
pub struct RunningArgs {
    /// Runs at once; the result is the same for every number [default: the cores]
    #[arg(short, long, value_name = "N")]
    pub jobs: Option<NonZeroUsize>,
    /// A longer run is killed, and counted as a timeout [default: ten times the first run, at least 5]
    #[arg(long, value_name = "SECONDS", value_parser = values::positive_seconds)]
    pub timeout: Option<Duration>,
    /// Limit the address space of each process of a run, such as 512M or 4G
    #[arg(long, value_name = "SIZE", value_parser = values::size)]
    pub memory_limit: Option<u64>,
    /// Try a module N more times if it does not fail [default: 0, or more if the command proves flaky]
    #[arg(long, value_name = "N")]
    pub retries: Option<u32>,
    /// Put a file or folder from elsewhere into each sandbox; repeatable
    #[arg(long, value_name = "PATH", conflicts_with = "no_sandbox")]
    pub copy: Vec<PathBuf>,
    /// Run in the current folder itself; one job unless -j is given
    #[arg(long)]
    pub no_sandbox: bool,
    /// Where sandboxes are made; shared storage on a cluster [default: the temporary folder]
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    pub work_dir: Option<PathBuf>,
    /// Start each run through these words, such as 'srun -n1 --exact'
    #[arg(long, value_name = "CMD", value_parser = values::words())]
    pub launcher: Option<Words>,
    /// Store progress here, so that the same command line resumes where it was stopped
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    pub state: Option<PathBuf>,
}

#[derive(Debug, clap::Args)]
pub struct SteeringArgs {
    /// End with the best module so far after this long
    #[arg(long, value_name = "SECONDS", value_parser = values::seconds)]
    pub time_limit: Option<Duration>,
    /// End with the best module so far after testing N candidates
    #[arg(long, value_name = "N")]
    pub step_limit: Option<u64>,
    /// Change only the function with this id; 0 means all
    #[arg(long, value_name = "ID", value_parser = values::id)]
    pub target_function: Option<u32>,
    /// Switch a pass off; repeatable
    #[arg(long, value_name = "NAME")]
    pub skip_pass: Vec<String>,
    /// Evaluate each candidate, and refuse one that has undefined behaviour or loses an output
    #[arg(long)]
    pub no_undefined: bool,
    /// Keep the stage, the entry name, the interface variables and the bindings
    #[arg(long, value_name = "PART", num_args = 0..=1, require_equals = true, default_missing_value = "all")]
    pub keep_interface: Option<InterfacePart>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum InterfacePart {
    /// Everything, as the input has it
    All,
    /// What remains fits the same pipeline and keeps its outputs; unused bindings, inputs and entry points may go
    Used,
}

#[derive(Debug, clap::Args)]
pub struct ValidityArgs {
    /// The validator [default: spirv-val on PATH]
    #[arg(long, value_name = "PATH", value_hint = ValueHint::ExecutablePath)]
    pub validator: Option<PathBuf>,
    /// The validator's environment [default: Vulkan if the input passes there, else none]
    #[arg(long, value_name = "ENV")]
    pub target_env: Option<String>,
    /// Any other option for the validator; repeatable
    #[arg(long, value_name = "ARG", allow_hyphen_values = true)]
    pub validator_arg: Vec<OsString>,
    /// Let the command see invalid candidates too
    #[arg(long)]
    pub no_validate: bool,
    /// Stop with an error if a change that should keep the module valid makes it invalid
    #[arg(long)]
    pub fail_on_validation_error: bool,
    // spirv-reduce has these six, so scripts that call it keep working. Each is passed on to the validator.
    #[arg(long, hide = true)]
    before_hlsl_legalization: bool,
    #[arg(long, hide = true)]
    relax_block_layout: bool,
    #[arg(long, hide = true)]
    relax_logical_pointer: bool,
    #[arg(long, hide = true)]
    relax_struct_store: bool,
    #[arg(long, hide = true)]
    scalar_block_layout: bool,
    #[arg(long, hide = true)]
    skip_block_layout: bool,
}

#[derive(Debug, clap::Args)]
pub struct SharingArgs {
    /// Leave no name, string or source text of the input in the result
    #[arg(long)]
    pub anonymize: bool,
    /// Write a bundle for a bug tracker: the module, a repro.sh and a report.md
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    pub report: Option<PathBuf>,
    /// In assembly, comment each instruction with its source line and why it is still there
    #[arg(long)]
    pub explain: bool,
}

#[derive(Debug, clap::Args)]
pub struct WatchingArgs {
    /// Print only warnings and errors
    #[arg(short, long, overrides_with = "verbose")]
    quiet: bool,
    /// Print each candidate's changes and outcome
    #[arg(short, long)]
    verbose: bool,
    /// Write sizes, runs and each pass's savings as JSON
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub stats: Option<PathBuf>,
    /// Keep each tested candidate as PREFIX0001.spv and so on
    #[arg(long, value_name = "PREFIX")]
    pub temp_file_prefix: Option<OsString>,
}

#[derive(Debug, clap::Args)]
#[group(multiple = false)]
pub struct ReferenceArgs {
    /// List the reduction passes
    #[arg(long)]
    pub list_passes: bool,
    /// Print a completion script for a shell
    #[arg(long, value_name = "SHELL")]
    pub completions: Option<clap_complete::Shell>,
    /// Print the man page
    #[arg(long)]
    pub man_page: bool,
}

impl Args {
    /// Whether `word` is the option of a built-in check, such as `--crash`.
    pub fn is_check_option(word: &str) -> bool {
        let mut command = Self::command();
        command.build();
        let is_check = |option: &Arg| {
            command
                .get_groups()
                .any(|group| group.get_id() == "check" && group.get_args().any(|id| id == option.get_id()))
        };
        word.strip_prefix("--").is_some_and(|name| {
            command.get_arguments().any(|option| option.get_long() == Some(name) && is_check(option))
        })
    }
}

impl CheckArgs {
    pub fn is_any_given(&self) -> bool {
        let has_text_check = self.crash || self.same_error || !self.grep.is_empty();
        has_text_check || self.hang.is_some() || self.slow.is_some() || self.bad_output || self.wrong_result
    }
}

impl DataArgs {
    pub fn is_any_given(&self) -> bool {
        let has_bytes = !self.buffer.is_empty() || self.push_constants.is_some() || !self.spec.is_empty();
        has_bytes || !self.set.is_empty() || self.seed.is_some() || self.groups.is_some() || self.entry.is_some()
    }
}

impl RunningArgs {
    pub fn work_dir(&self) -> PathBuf {
        self.work_dir.clone().unwrap_or_else(std::env::temp_dir)
    }
}

impl ValidityArgs {
    /// The validator's options for the input and the candidates, without the environment.
    pub fn validator_args(&self) -> Vec<OsString> {
        let relaxations = [
            ("--before-hlsl-legalization", self.before_hlsl_legalization),
            ("--relax-block-layout", self.relax_block_layout),
            ("--relax-logical-pointer", self.relax_logical_pointer),
            ("--relax-struct-store", self.relax_struct_store),
            ("--scalar-block-layout", self.scalar_block_layout),
            ("--skip-block-layout", self.skip_block_layout),
        ];
        let given = relaxations.into_iter().filter(|(_, given)| *given).map(|(flag, _)| flag.into());
        given.chain(self.validator_arg.iter().cloned()).collect()
    }
}

impl WatchingArgs {
    pub fn verbosity(&self) -> Verbosity {
        match (self.quiet, self.verbose) {
            (true, _) => Verbosity::Quiet,
            (_, true) => Verbosity::Verbose,
            _ => Verbosity::Normal,
        }
    }
}

/// Wrong usage that clap cannot see by itself.
pub fn usage_error(message: &str) -> anyhow::Error {
    clap::Error::raw(ErrorKind::ArgumentConflict, format!("{message}\n")).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_definition_is_sound() {
        Args::command().debug_assert();
    }
}
