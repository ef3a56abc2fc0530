//! All that can be found wrong before a run is spent.

use std::fs;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use super::args::{Args, usage_error};
use super::console::{Console, excerpt};
use super::interrupt::Interrupt;
use super::output::{Destination, Output};
use crate::cancel::Cancel;
use crate::engine::{Settings, Validation};
use crate::input::{self, Input};
use crate::oracle::checks::{Checks, OutputCheck};
use crate::oracle::gate::{Gate, Opening};
use crate::oracle::optimizer::Optimizer;
use crate::process::{Executor, Setup, UserCommand, UserFolder, platform, shell_line};
use crate::tools::validator::{Answer, Validator};

/// More threads than this would be refused by most systems, and gain nothing.
const MAX_JOBS: usize = 4096;
/// A runner's two pipes, a validator's files, and some to spare.
const OPEN_FILES_PER_JOB: u64 = 8;

/// The command, and the optimizer that it is if `--find-pass` was given.
pub fn command(args: &Args, folder: &UserFolder, console: &Console) -> Result<(UserCommand, Option<Optimizer>)> {
    let Some((program, arguments)) = args.command.split_first().filter(|(program, _)| !program.is_empty()) else {
        return Err(usage_error("the command is empty"));
    };
    let command = UserCommand::resolve(program, arguments, folder);
    if args.checks.bad_output && !command.writes_output() {
        return Err(usage_error("--bad-output needs {out} in the command, as in: spirv-opt -O {} -o {out}"));
    }
    if args.checks.hang.zip(args.running.timeout).is_some_and(|(hang, timeout)| timeout < hang) {
        return Err(usage_error("--timeout would end each run before --hang is reached; leave it out"));
    }
    let optimizer = args.checks.find_pass.then(|| Optimizer::parse(&command));
    if let Some(None) = optimizer {
        return Err(usage_error("--find-pass needs spirv-opt with passes, as in: spirv-opt -O {} -o {out}"));
    }
    let local = folder.locate(Path::new(program));
    if local.is_file()
        && which::which(program).is_ok_and(|found| !same_file::is_same_file(found, &local).unwrap_or(true))
    {
        let name = program.display();
        console.warn(format_args!("running {name} from PATH; for the file in this folder, write ./{name}"));
    }
    Ok((command, optimizer.flatten()))
}

pub fn stats_file(args: &Args, input: &Path, output: &Output) -> Result<Option<Destination>> {
    let Some(name) = &args.about_the_run.stats else { return Ok(None) };
    let stats = Destination::check(name, "--stats", input)?;
    let is_output = stats.file().is_some() && stats.file() == output.destination.file();
    ensure!(!is_output, "{} is the output; give --stats another name", name.display());
    Ok(Some(stats))
}

/// Makes a folder that `option` names, and gives its real path.
pub fn folder(path: &Path, option: &str) -> Result<PathBuf> {
    let real = fs::create_dir_all(path).and_then(|()| path.canonicalize());
    real.with_context(|| format!("cannot use {} as a folder; name another with {option}", path.display()))
}

/// The validator with the user's options for the input and the candidates, if there is one.
pub fn validator(args: &Args, work_dir: &Path) -> Result<Option<Validator>> {
    let validity = &args.validity;
    let found = Validator::find(validity.validator.as_deref(), work_dir)?;
    found
        .map(|found| found.with_options(validity.validator_args(), validity.target_env.clone(), &Cancel::new()))
        .transpose()
}

pub fn read_input(path: &Path, validator: Option<&Validator>, console: &Console) -> Result<Input> {
    let is_valid = |module: &[u8]| {
        validator.is_some_and(|validator| matches!(validator.check(module, &Cancel::new()), Ok(Some(Answer::Valid))))
    };
    let input = input::read(path, &is_valid)?;
    input.notes.iter().for_each(|note| console.tell(format_args!("note: {note}")));
    Ok(input)
}

pub fn gate(
    args: &Args,
    validator: Option<&Validator>,
    input: &[u8],
    interrupt: &Interrupt,
    console: &Console,
) -> Result<Option<Gate>> {
    if args.validity.no_validate {
        return Ok(None);
    }
    let Some(validator) = validator else {
        console.warn("no spirv-val on PATH, so some moves are skipped; install SPIRV-Tools, or give --validator");
        return Ok(None);
    };
    let gate = match interrupt.unless_cancelled(Gate::open(validator, input, &interrupt.cancel)?)? {
        Opening::Ready(gate) => gate,
        Opening::Broken(how) => {
            console.warn(format_args!("the validator {how} on the input; going on without it"));
            return Ok(None);
        }
    };
    console.detail(format_args!(
        "Validator: {} {}",
        gate.validator.program.display(),
        shell_line(&gate.validator.options())
    ));
    if let Some(lines) = &gate.input_error {
        let error: Vec<&str> = lines.iter().map(|line| line.text.as_str()).collect();
        console.tell(format_args!(
            "The input is invalid. Candidates may show this error or none:\n{}",
            excerpt(&error.join("\n"))
        ));
    }
    Ok(Some(gate))
}

pub fn checks(args: &Args, validator: Option<&Validator>, gate: Option<&Gate>) -> Result<Checks> {
    let wanted = &args.checks;
    let bad_output = match validator {
        _ if !wanted.bad_output => None,
        None => bail!("--bad-output needs spirv-val; install SPIRV-Tools, or give --validator"),
        Some(validator) => Some(OutputCheck {
            validator: validator.with_options(
                wanted.output_validator_arg.clone(),
                validator.environment.clone(),
                &Cancel::new(),
            )?,
            input_is_vulkan: gate.is_some_and(|gate| gate.validator.environment != validator.environment),
        }),
    };
    Ok(Checks {
        crash: wanted.crash,
        grep: wanted.grep.clone(),
        same_error: wanted.same_error,
        hang: wanted.hang,
        bad_output,
    })
}

/// The engine's settings, but for what only the first run tells.
pub fn settings(args: &Args, gate: Option<&Gate>) -> Result<Settings> {
    let cores = std::thread::available_parallelism().ok().filter(|_| !args.running.no_sandbox);
    let jobs = args.running.jobs.or(cores).unwrap_or(NonZeroUsize::MIN);
    if jobs.get() > MAX_JOBS {
        return Err(usage_error(&format!("-j takes at most {MAX_JOBS}")));
    }
    platform::allow_open_files((jobs.get() as u64 + 8) * OPEN_FILES_PER_JOB);
    Ok(Settings {
        jobs,
        step_limit: args.steering.step_limit,
        skipped_passes: args.steering.skip_pass.clone(),
        target_function: args.steering.target_function.filter(|&id| id != 0),
        no_undefined: args.steering.no_undefined,
        keep_interface: args.steering.keep_interface,
        anonymize: args.sharing.anonymize,
        validation: match gate {
            Some(gate) => Validation::Gate { input_is_valid: gate.input_error.is_none() },
            None if args.validity.no_validate => Validation::Waived,
            None => Validation::Missing,
        },
        fail_on_validation_error: args.validity.fail_on_validation_error,
        ..Settings::default()
    })
}

/// `ours` are the paths that the reducer itself writes.
pub fn executor(
    args: &Args,
    folder: UserFolder,
    work_dir: PathBuf,
    ours: &[PathBuf],
    console: &Console,
) -> Result<Executor> {
    const NAMED: usize = 5;
    let executor = Executor::new(Setup {
        folder,
        private: !args.running.no_sandbox,
        excluded: ours.to_vec(),
        work_dir,
        launcher: args.running.launcher.clone().map_or_else(Vec::new, |words| words.0),
        memory_limit: args.running.memory_limit,
    })?;
    let shared = executor.shared_entries();
    if !shared.is_empty() {
        let more = if shared.len() > NAMED { format!(" and {} more", shared.len() - NAMED) } else { String::new() };
        let names = shell_line(&shared[..shared.len().min(NAMED)]);
        console.tell(format_args!(
            "note: this folder is too large to copy whole, so all runs share {names}{more} through links"
        ));
    }
    Ok(executor)
}
