//! All that a reduction starts from, gathered and checked before the first run.

use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context, Result};

use super::args::Args;
use super::console::Console;
use super::interrupt::Interrupt;
use super::output::{Destination, Output};
use super::{preflight, share};
use crate::engine::{self, Settings};
use crate::input::Input;
use crate::oracle::checks::Checks;
use crate::oracle::command_oracle::Keeper;
use crate::oracle::fingerprint::Dependencies;
use crate::oracle::gate::Gate;
use crate::oracle::optimizer::Optimizer;
use crate::process::{Executor, UserCommand, UserFolder};
use crate::report;

pub struct Session<'a> {
    pub args: &'a Args,
    pub console: &'a Console,
    pub started: Instant,
    pub interrupt: Interrupt,
    pub input_path: &'a Path,
    pub input: Input,
    pub command: UserCommand,
    /// The command taken apart, for `--find-pass`.
    pub optimizer: Option<Optimizer>,
    pub checks: Checks,
    pub gate: Option<Gate>,
    pub executor: Executor,
    pub settings: Settings,
    /// The folder of `--state`, and the files that its verdicts depend on.
    pub state: Option<(PathBuf, Dependencies)>,
    pub keeper: Option<Keeper>,
    pub output: Output,
    pub stats_file: Option<Destination>,
    pub bundle: Option<report::Destination>,
}

impl<'a> Session<'a> {
    /// Makes the cheap checks first, so that a slip in the flags is told at once.
    pub fn open(args: &'a Args, console: &'a Console) -> Result<Self> {
        let started = Instant::now();
        let (input_path, output_path) =
            args.input.as_deref().zip(args.output.as_deref()).context("no input or output")?;
        let here = std::env::current_dir().context("cannot find the current folder; change to one that exists")?;
        let folder = UserFolder::new(here, &args.running.copy)?;
        let (command, optimizer) = preflight::command(args, &folder, console)?;

        let output = Output::check(output_path, input_path, args.sharing.anonymize)?;
        let stats_file = preflight::stats_file(args, input_path, &output)?;
        let bundle = share::destination(args)?;
        let prefix = args.about_the_run.temp_file_prefix.clone();
        let keeper = prefix.map(|prefix| Keeper::new(prefix, input_path)).transpose()?;

        let work_dir = args.running.work_dir.clone().unwrap_or_else(std::env::temp_dir);
        let work_dir = preflight::folder(&work_dir, "--work-dir")?;
        let validator = preflight::validator(args, &work_dir)?;
        // Before we listen for signals, so that Ctrl-C ends a wait for standard input.
        let input = preflight::read_input(input_path, validator.as_ref(), console)?;
        let interrupt = Interrupt::listen()?;
        let gate = preflight::gate(args, validator.as_ref(), &input.module, &interrupt, console)?;
        let checks = preflight::checks(args, validator.as_ref(), gate.as_ref())?;
        let settings = preflight::settings(args, gate.as_ref())?;
        engine::check(&input.module, &settings)?;

        let state_dir = args.running.state.as_deref().map(|path| preflight::folder(path, "--state")).transpose()?;
        let our_files = stats_file.iter().chain([&output.destination]).filter_map(Destination::file);
        let ours: Vec<PathBuf> = our_files.map(Path::to_owned).chain(state_dir.clone()).collect();
        let state = state_dir.map(|dir| (dir, Dependencies::find(&command, &folder, &ours)));
        let executor = preflight::executor(args, folder, work_dir, &ours, console)?;
        Ok(Self {
            args,
            console,
            started,
            interrupt,
            input_path,
            input,
            command,
            optimizer,
            checks,
            gate,
            executor,
            settings,
            state,
            keeper,
            output,
            stats_file,
            bundle,
        })
    }

    pub fn deadline(&self) -> Option<Instant> {
        self.args.steering.time_limit.map(|limit| self.started + limit)
    }

    /// Makes `module` the content of the output.
    pub fn save(&self, module: &[u8], last: bool) -> Result<()> {
        self.output.save(module, self.input.order, last, self.console)
    }
}
