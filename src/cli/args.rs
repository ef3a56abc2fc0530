//! The command line. The help, the man page and the completions all come from here.

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use clap::error::ErrorKind;
use clap::{ArgGroup, CommandFactory, Parser, ValueHint};
use regex::Regex;

use super::console::Verbosity;
use super::values::{self, Words};

const ABOUT: &str = "Shrinks a SPIR-V module to the smallest one that still shows a failure.";

const LONG_ABOUT: &str = "\
Shrinks a SPIR-V module to the smallest one that still shows a failure.

The command is a script that exits with 0 if the module is interesting or, with a built-in check, the
failing tool itself. It gets the module's path as its last argument, or wherever {} stands; {out} stands
for a path that it may write to. Each run works in a private copy of the current folder.";

const EXAMPLES: &str = "\
Examples:
  A crash:
    spirv-shrink shader.spv -o small.spv --crash -- spirv-opt -O {} -o {out}
  Invalid output, and the pass that is to blame:
    spirv-shrink shader.spv -o small.spv --find-pass --bad-output -- spirv-opt -O {} -o {out}
  Your own script, with the result as assembly:
    spirv-shrink shader.spv -o small.spvasm ./interesting.sh

Exit status:
  0 a result was written, 1 an error, 2 wrong usage, 3 --anonymize had to leave text,
  128+N stopped by signal N";

#[derive(Debug, Parser)]
#[command(version, about = ABOUT, long_about = LONG_ABOUT, after_help = EXAMPLES)]
#[command(override_usage = "spirv-shrink [OPTIONS] <INPUT> -o <OUTPUT> [--] <COMMAND> [ARGS]...")]
#[command(arg_required_else_help = true, args_override_self = true)]
#[command(group = ArgGroup::new("check").multiple(true))]
pub struct Args {
    /// The module: a binary, assembly, a log that holds assembly, or hex; - is standard input
    #[arg(required_unless_present = "Reference", value_hint = ValueHint::FilePath)]
    pub input: Option<PathBuf>,
    /// Where the result goes: assembly if the name ends in .spvasm, else a binary
    #[arg(short, long, required_unless_present = "Reference", value_hint = ValueHint::FilePath)]
    pub output: Option<PathBuf>,
    /// The script or tool and its arguments; put -- before it if it has options
    #[arg(required_unless_present = "Reference")]
    pub command: Vec<OsString>,

    #[command(flatten, next_help_heading = "Built-in checks (all that are given must hold)")]
    pub checks: CheckArgs,
    #[command(flatten, next_help_heading = "Running the command")]
    pub running: Running,
    #[command(flatten, next_help_heading = "Steering the reduction")]
    pub steering: Steering,
    #[command(flatten, next_help_heading = "Validity")]
    pub validity: ValidityArgs,
    #[command(flatten, next_help_heading = "Sharing the result")]
    pub sharing: Sharing,
    #[command(flatten, next_help_heading = "Seeing what happens")]
    pub about_the_run: AboutTheRun,
    #[command(flatten, next_help_heading = "Reference")]
    pub reference: Reference,
}

#[derive(Debug, clap::Args)]
pub struct CheckArgs {
    /// The tool dies as it does on the input: same signal or panic, same assertion
    #[arg(long, group = "check")]
    pub crash: bool,
    /// The tool prints a match on standard output or error; repeatable
    #[arg(long, group = "check", value_name = "REGEX", allow_hyphen_values = true, value_parser = values::pattern)]
    pub grep: Vec<Regex>,
    /// The tool fails with the input's message, ids, numbers and paths aside
    #[arg(long, group = "check")]
    pub same_error: bool,
    /// The tool is still running after this long
    #[arg(long, group = "check", value_name = "SECONDS", value_parser = values::positive_seconds)]
    #[arg(conflicts_with_all = ["crash", "same_error", "bad_output"])]
    pub hang: Option<Duration>,
    /// The tool succeeds, but the validator rejects its {out} as it does for the input
    #[arg(long, group = "check", conflicts_with_all = ["crash", "same_error"])]
    pub bad_output: bool,
    /// An option for the validator when it judges {out}; repeatable
    #[arg(long, value_name = "ARG", allow_hyphen_values = true, requires = "bad_output")]
    pub output_validator_arg: Vec<OsString>,
    /// First find the fewest spirv-opt passes that fail, and reduce the module that they get
    #[arg(long, requires = "check")]
    pub find_pass: bool,
}

#[derive(Debug, clap::Args)]
pub struct Running {
    /// Runs at once; the result is the same for every number [default: the cores]
    #[arg(short, long, value_name = "N")]
    pub jobs: Option<NonZeroUsize>,
    /// A longer run is not interesting [default: ten times the first run, at least 5]
    #[arg(long, value_name = "SECONDS", value_parser = values::positive_seconds)]
    pub timeout: Option<Duration>,
    /// The address space of each process of a run, such as 512M or 4G
    #[arg(long, value_name = "SIZE", value_parser = values::size)]
    pub memory_limit: Option<u64>,
    /// For a flaky failure: a module is interesting if any of N+1 runs says so
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub retries: u32,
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
    /// Store verdicts here, so that the same command resumes where it was stopped
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    pub state: Option<PathBuf>,
}

#[derive(Debug, clap::Args)]
pub struct Steering {
    /// End with the best module so far after this long
    #[arg(long, value_name = "SECONDS", value_parser = values::seconds)]
    pub time_limit: Option<Duration>,
    /// End with the best module so far after N verdicts
    #[arg(long, value_name = "N")]
    pub step_limit: Option<u64>,
    /// Change only the function with this id; 0 means all
    #[arg(long, value_name = "ID", value_parser = values::id)]
    pub target_function: Option<u32>,
    /// Switch a pass off; repeatable
    #[arg(long, value_name = "NAME")]
    pub skip_pass: Vec<String>,
    /// For a wrong result: add no undefined value, unset load or endless loop, and keep outputs written
    #[arg(long)]
    pub no_undefined: bool,
    /// Keep the stage, the entry name, the interface variables and the bindings
    #[arg(long)]
    pub keep_interface: bool,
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
    /// Stop with an error when a move that should keep the module valid does not
    #[arg(long)]
    pub fail_on_validation_error: bool,
    /// Passed to the validator
    #[arg(long)]
    before_hlsl_legalization: bool,
    /// Passed to the validator
    #[arg(long)]
    relax_block_layout: bool,
    /// Passed to the validator
    #[arg(long)]
    relax_logical_pointer: bool,
    /// Passed to the validator
    #[arg(long)]
    relax_struct_store: bool,
    /// Passed to the validator
    #[arg(long)]
    scalar_block_layout: bool,
    /// Passed to the validator
    #[arg(long)]
    skip_block_layout: bool,
}

#[derive(Debug, clap::Args)]
pub struct Sharing {
    /// Leave no name, string or source text of the input in the result
    #[arg(long)]
    pub anonymize: bool,
    /// Write a bundle for a bug tracker: the module, a repro.sh and a report.md
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    pub report: Option<PathBuf>,
}

#[derive(Debug, clap::Args)]
pub struct AboutTheRun {
    /// Print only warnings and errors
    #[arg(short, long, overrides_with = "verbose")]
    quiet: bool,
    /// Print every verdict
    #[arg(short, long)]
    verbose: bool,
    /// Write sizes, runs and the yield of each pass as JSON
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub stats: Option<PathBuf>,
    /// Keep each tested candidate as PREFIX0001.spv and so on
    #[arg(long, value_name = "PREFIX")]
    pub temp_file_prefix: Option<OsString>,
}

#[derive(Debug, clap::Args)]
#[group(multiple = false)]
pub struct Reference {
    /// Name the passes
    #[arg(long)]
    pub list_passes: bool,
    /// Print a completion script for a shell
    #[arg(long, value_name = "SHELL")]
    pub completions: Option<clap_complete::Shell>,
    /// Print the man page
    #[arg(long)]
    pub man_page: bool,
}

impl ValidityArgs {
    /// The validator's options for the input and the candidates, but for the environment.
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

impl AboutTheRun {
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
    Args::command().error(ErrorKind::ArgumentConflict, message).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_definition_is_sound() {
        Args::command().debug_assert();
    }
}
