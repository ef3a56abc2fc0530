//! Turns the flags into a checked configuration.

use std::fs::File;
use std::io::{IsTerminal, Read};
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};

use super::args::{Args, InterfacePart, usage_error};
use super::command;
use super::contradictions::refuse_contradictions;
use crate::data::{BUFFER_LIMIT_MIB, DataOptions};
use crate::engine::Settings;
use crate::failure::checks::{
    AnyFailure, BadOutputCheck, CrashCheck, Grep, Hang, SameErrorCheck, Script, Slow, WrongResultCheck,
};
use crate::failure::{Check, Checks};
use crate::observer::Observer;
use crate::process::{UserCommand, UserFolder};
use crate::store::Limits;
use crate::subject::{DataChoice, Optimizer};
use crate::vulkan::DeviceChoice;
use crate::workflow::{Config, Running, SingleRun, Source, SubjectChoice, ValidatorChoice};

pub fn config(args: &Args, observer: &dyn Observer) -> Result<Config> {
    refuse_contradictions(args)?;
    let running = running(args)?;
    let data = data(args)?;
    let (subject, optimizer) = match device(args)? {
        Some(device) => (SubjectChoice::Driver(device), None),
        None => {
            let command = command::resolve(&args.command, "the command", args, &running.folder, observer)?;
            let optimizer = optimizer(&command, args, &running.folder)?;
            (SubjectChoice::Tool(Arc::new(command)), optimizer)
        }
    };
    Ok(Config {
        source: source(args),
        output: args.output.clone().context("no output")?,
        subject,
        checks: checks(args),
        good: good(args, &running.folder, observer)?,
        optimizer,
        shortens_command: args.checks.find_pass,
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
            may_raise_version: args.validity.target_env.is_some() && !args.validity.no_validate,
            fail_on_validation_error: args.validity.fail_on_validation_error,
            ..Settings::default()
        },
        explain: args.sharing.explain,
        other_failures: args.checks.other_failures.clone(),
        keep_prefix: args.watching.temp_file_prefix.clone(),
        also_written: args.watching.stats.iter().cloned().collect(),
    })
}

pub fn single_run(args: &Args) -> Result<SingleRun> {
    refuse_contradictions(args)?;
    Ok(SingleRun {
        source: source(args),
        data: data(args)?,
        validator: validator(args),
        device: device(args)?,
        is_for_terminal: std::io::stdout().is_terminal(),
    })
}

fn device(args: &Args) -> Result<Option<DeviceChoice>> {
    let given = &args.driver;
    Ok(given.vulkan.then(|| DeviceChoice::new(given.device.first().cloned(), given.build_only)).transpose()?)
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

/// A failure is described in this order.
fn checks(args: &Args) -> Checks {
    fn boxed(check: impl Check) -> Box<dyn Check> {
        Box::new(check)
    }
    let wanted = &args.checks;
    let crash = || CrashCheck { frames: wanted.crash_frames };
    let mut checks = Vec::new();
    checks.extend(wanted.hang.map(Hang).map(boxed));
    checks.extend(wanted.slow.map(Slow).map(boxed));
    checks.extend(wanted.crash.then(crash).map(boxed));
    checks.extend(wanted.same_error.then_some(SameErrorCheck).map(boxed));
    checks.extend(wanted.grep.iter().cloned().map(Grep).map(boxed));
    checks.extend(
        wanted.bad_output.then(|| boxed(BadOutputCheck { validator_args: wanted.output_validator_arg.clone() })),
    );
    checks.extend(wanted.wrong_result.then_some(WrongResultCheck).map(boxed));
    if checks.is_empty() {
        checks.push(if args.driver.vulkan { boxed(AnyFailure(crash())) } else { boxed(Script) });
    }
    Checks::new(checks)
}

fn good(args: &Args, folder: &UserFolder, observer: &dyn Observer) -> Result<Option<SubjectChoice>> {
    if let Some(line) = &args.checks.good {
        let command = command::resolve(std::slice::from_ref(line), "the command of --good", args, folder, observer)?;
        return Ok(Some(SubjectChoice::Tool(Arc::new(command))));
    }
    let device = |name: &String| DeviceChoice::new(Some(name.clone()), args.driver.build_only);
    Ok(args.driver.good_device.as_ref().map(device).transpose()?.map(SubjectChoice::Driver))
}

/// One miscompile looks like another, so --wrong-result finds the guilty passes even without --find-pass.
fn optimizer(command: &UserCommand, args: &Args, folder: &UserFolder) -> Result<Option<Optimizer>> {
    let optimizer = Optimizer::parse(command, folder).filter(|_| args.checks.find_pass || args.checks.wrong_result);
    if args.checks.find_pass && optimizer.is_none() {
        return Err(usage_error("--find-pass needs spirv-opt with passes, as in: spirv-opt -O {} -o {out}"));
    }
    Ok(optimizer)
}

fn running(args: &Args) -> Result<Running> {
    let given = &args.running;
    let here = std::env::current_dir().context("cannot find the current folder; change to one that exists")?;
    Ok(Running {
        folder: UserFolder::new(here, &given.copy)?,
        copied: given.copy.clone(),
        has_sandbox: !given.no_sandbox,
        work_dir: given.work_dir(),
        launcher: given.launcher.clone().map_or_else(Vec::new, |words| words.0),
        jobs: given.jobs,
        limits: Limits { timeout: given.timeout, memory: given.memory_limit, retries: given.retries },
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

fn data(args: &Args) -> Result<DataChoice> {
    let given = &args.data;
    let mut room = BUFFER_LIMIT_MIB << 20;
    let mut read = |path: &Path, option: &str| {
        let (name, mut bytes) = (path.display(), Vec::new());
        // A device or a pipe may have no end.
        let length = File::open(path).and_then(|file| file.take(room + 1).read_to_end(&mut bytes));
        let length = length.with_context(|| format!("cannot read {name}; check {option}"))? as u64;
        ensure!(
            length <= room,
            "with {name}, the data is past the limit of {BUFFER_LIMIT_MIB} MiB; give {option} a shorter file"
        );
        room -= length;
        Ok(bytes)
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
    let mut named = Vec::new();
    for text in &given.set {
        if !options.set_by_place(text).map_err(|error| usage_error(&error.to_string()))? {
            named.push(text.clone());
        }
    }
    Ok(DataChoice {
        options,
        named,
        has_groups: given.groups.is_some(),
        work_dir: args.running.work_dir(),
        stated_files: None,
        seed: given.seed,
        buffer_files: given.buffer.iter().map(|buffer| (buffer.binding, buffer.file.clone())).collect(),
        push_constants_file: given.push_constants.clone(),
        may_be_unused: given.allow_unused_data,
    })
}
