//! Turns the flags into a checked configuration.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};

use super::args::{Args, DataArgs, InterfacePart, usage_error};
use super::contradictions::refuse_contradictions;
use crate::data::DataOptions;
use crate::engine::Settings;
use crate::failure::Checks;
use crate::input;
use crate::process::{UserCommand, UserFolder};
use crate::vulkan::DeviceChoice;
use crate::workflow::{Config, DataChoice, Observer, Optimizer, Running, SingleRun, Source, Subject, ValidatorChoice};

pub fn config(args: &Args, observer: &dyn Observer) -> Result<Config> {
    refuse_contradictions(args)?;
    let running = running(args)?;
    let data = data(&args.data)?;
    let wanted = &args.checks;
    Ok(Config {
        source: source(args),
        output: args.output.clone().context("no output")?,
        subject: subject(args, &running.folder, observer)?,
        checks: Checks {
            crash: wanted.crash,
            crash_frames: wanted.crash_frames,
            crash_instruction: wanted.crash_instruction,
            grep: wanted.grep.clone(),
            same_error: wanted.same_error,
            hang: wanted.hang,
            wrong_result: wanted.wrong_result,
            on_driver: args.driver.vulkan,
            data: data.options.clone(),
            ..Checks::default()
        },
        bad_output: wanted.bad_output.then(|| wanted.output_validator_arg.clone()),
        data,
        running,
        validator: validator(args),
        steering: Settings {
            step_limit: args.steering.step_limit,
            skipped_passes: args.steering.skip_pass.clone(),
            target_function: args.steering.target_function.filter(|&id| id != 0),
            no_undefined: args.steering.no_undefined,
            keep_interface: args.steering.keep_interface.is_some(),
            only_used_interface: args.steering.keep_interface == Some(InterfacePart::Used),
            entry: args.data.entry.clone(),
            anonymize: args.sharing.anonymize,
            fail_on_validation_error: args.validity.fail_on_validation_error,
            ..Settings::default()
        },
        explain: args.sharing.explain,
        other_failures: wanted.other_failures.clone(),
        keep_prefix: args.watching.temp_file_prefix.clone(),
        also_written: args.watching.stats.iter().cloned().collect(),
    })
}

pub fn single_run(args: &Args) -> Result<SingleRun> {
    refuse_contradictions(args)?;
    Ok(SingleRun { source: source(args), data: data(&args.data)?, validator: validator(args), device: device(args) })
}

fn device(args: &Args) -> Option<DeviceChoice> {
    let given = &args.driver;
    given.vulkan.then(|| DeviceChoice { name: given.device.clone(), build_only: given.build_only })
}

fn source(args: &Args) -> Source {
    Source {
        path: args.input.clone().unwrap_or_default(),
        module: args.inputs.module,
        further: args.inputs.with.clone(),
        is_whole_file: args.inputs.whole_file,
        version: args.inputs.spirv_version,
    }
}

fn subject(args: &Args, folder: &UserFolder, observer: &dyn Observer) -> Result<Subject> {
    if let Some(device) = device(args) {
        return Ok(Subject::Driver(device));
    }
    let Some((program, arguments)) = args.command.split_first().filter(|(program, _)| !program.is_empty()) else {
        return Err(usage_error("the command is empty"));
    };
    let (local, name) = (folder.locate(Path::new(program)), program.display());
    if input::looks_like_module(&local) {
        return Err(usage_error(&format!(
            "{name} is a module, not a command. If the failure needs both, give it as --with {name}; to reduce many \
             modules one by one, give their folder as the input"
        )));
    }
    if local.is_file()
        && which::which(program).is_ok_and(|found| !same_file::is_same_file(found, &local).unwrap_or(true))
    {
        observer.warn(&format!("running {name} from PATH; for the file in this folder, write ./{name}"));
    }
    let command = UserCommand::resolve(program, arguments, folder).with_further_files(args.inputs.with.len());
    if (args.checks.bad_output || args.checks.wrong_result) && !command.writes_output() {
        let check = if args.checks.bad_output { "--bad-output" } else { "--wrong-result" };
        return Err(usage_error(&format!("{check} needs {{out}} in the command, as in: spirv-opt -O {{}} -o {{out}}")));
    }
    if !args.checks.find_pass {
        return Ok(Subject::Command(command));
    }
    match Optimizer::parse(&command) {
        Some(parts) => Ok(Subject::Optimizer { command, parts }),
        None => Err(usage_error("--find-pass needs spirv-opt with passes, as in: spirv-opt -O {} -o {out}")),
    }
}

fn running(args: &Args) -> Result<Running> {
    let given = &args.running;
    let here = std::env::current_dir().context("cannot find the current folder; change to one that exists")?;
    Ok(Running {
        folder: UserFolder::new(here, &given.copy)?,
        copied: given.copy.clone(),
        has_sandbox: !given.no_sandbox,
        work_dir: given.work_dir.clone().unwrap_or_else(std::env::temp_dir),
        launcher: given.launcher.clone().map_or_else(Vec::new, |words| words.0),
        jobs: given.jobs,
        timeout: given.timeout,
        memory_limit: given.memory_limit,
        retries: given.retries,
        state: given.state.clone(),
    })
}

fn validator(args: &Args) -> ValidatorChoice {
    ValidatorChoice {
        program: args.validity.validator.clone(),
        args: args.validity.validator_args(),
        environment: args.validity.target_env.clone(),
        is_waived: args.validity.no_validate,
    }
}

fn data(given: &DataArgs) -> Result<DataChoice> {
    let read = |path: &Path, option: &str| {
        fs::read(path).with_context(|| format!("cannot read {}; check {option}", path.display()))
    };
    let defaults = DataOptions::default();
    let mut options = DataOptions {
        seed: given.seed.unwrap_or(defaults.seed),
        push_constants: given.push_constants.as_deref().map(|path| read(path, "--push-constants")).transpose()?,
        specializations: given.spec.iter().map(|spec| (spec.id, spec.value)).collect(),
        groups: given.groups.unwrap_or(defaults.groups),
        entry: given.entry.clone(),
        ..defaults
    };
    for buffer in &given.buffer {
        options.buffers.insert(buffer.binding, read(&buffer.file, "--buffer")?);
    }
    Ok(DataChoice {
        options,
        seed: given.seed,
        buffer_files: given.buffer.iter().map(|buffer| (buffer.binding, buffer.file.clone())).collect(),
        push_constants_file: given.push_constants.clone(),
        may_be_unused: given.allow_unused_data,
    })
}
