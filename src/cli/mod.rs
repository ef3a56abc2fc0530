//! Flags, progress, signals and exit statuses: it parses and prints, and leaves the work to `workflow`.

mod args;
mod command;
mod config;
mod console;
mod contradictions;
mod exit;
mod help;
mod interrupt;
mod panics;
mod reducing;
mod running_once;
mod stats;
mod summary;
mod triaging;
mod usage;
mod values;

use std::ffi::OsString;
use std::process::ExitCode;

use anyhow::Result;
use clap::CommandFactory;

use self::args::Args;
use self::console::{Console, Verbosity};
use self::interrupt::{Interrupt, Interrupted};
use crate::cancel::Cancelled;
use crate::engine;
use crate::observer::Observer;
use crate::output::print;
use crate::process::{platform, runner};
use crate::subject;

/// Runs the program on the arguments of this process.
pub fn main() -> ExitCode {
    let words: Vec<OsString> = std::env::args_os().collect();
    if words.get(1).is_some_and(|word| word == runner::SUBCOMMAND) {
        return exit_code(runner::main(&words[2..]).map(|()| exit::SUCCESS), &Console::new(Verbosity::Normal)).into();
    }
    if words.get(1).is_some_and(|word| word == subject::DESCRIBE_DEVICE) {
        let name = words.get(2).map(|name| name.to_string_lossy().into_owned());
        let printed = subject::describe_device(name).and_then(|json| print(json.as_bytes()));
        leave_at_once(exit_code(printed.map(|()| exit::SUCCESS), &Console::new(Verbosity::Normal)));
    }
    platform::prepare_to_spawn();
    let args = usage::parse(&words).unwrap_or_else(|error| error.exit());
    let console = Console::new(args.watching.verbosity());
    let result = match reference_text(&args) {
        Some(text) => print(&text).map(|()| exit::SUCCESS),
        None if args.driver.run => {
            leave_at_once(exit_code(panics::contain(|| running_once::run(&args, &console)), &console))
        }
        None => panics::contain(|| work(&args, &console)),
    };
    exit_code(result, &console).into()
}

/// Skips the handlers that a driver may have set for the end of the process: a crash in those is not the shader's.
fn leave_at_once(status: u8) -> ! {
    signal_hook::low_level::exit(status.into())
}

fn work(args: &Args, console: &Console) -> Result<u8> {
    let config = config::config(args, console)?;
    let interrupt = Interrupt::listen()?;
    let clock = interrupt.clock(args.steering.time_limit);
    console.show_life_soon();
    let result = if config.source.path.is_dir() {
        triaging::triage(args, &config, &clock, console)
    } else {
        reducing::reduce(args, &config, &clock, console)
    };
    match (result, interrupt.received()) {
        (Err(error), None) if error.is::<Cancelled>() => {
            Err(error.context("the time ran out before there was a result; give a longer --time-limit"))
        }
        (Err(error), Some(_)) if !error.is::<Cancelled>() => Err(error),
        (_, Some(interrupted)) => Err(interrupted.into()),
        (result, None) => result,
    }
}

fn exit_code(result: Result<u8>, console: &Console) -> u8 {
    console.end_live_line();
    result.unwrap_or_else(|error| {
        if let Some(usage) = error.downcast_ref::<clap::Error>() {
            let _ = usage.print();
            return usage.exit_code() as u8;
        }
        if let Some(interrupted) = error.downcast_ref::<Interrupted>() {
            console.tell(&interrupted.to_string());
            return interrupted.exit_code();
        }
        console.error(&format!("{error:#}"));
        exit::ERROR
    })
}

/// What to print, if the user asked for a list or a manual and not for a reduction.
fn reference_text(args: &Args) -> Option<Vec<u8>> {
    let mut text = Vec::new();
    if args.reference.list_passes {
        let width = engine::passes().map(|(name, _)| name.len()).max().unwrap_or(0);
        text.extend(engine::passes().flat_map(|(name, summary)| format!("{name:width$}  {summary}\n").into_bytes()));
    } else if let Some(shell) = args.reference.completions {
        clap_complete::generate(shell, &mut Args::command(), env!("CARGO_PKG_NAME"), &mut text);
    } else if args.reference.man_page {
        clap_mangen::Man::new(Args::command()).render(&mut text).expect("a write to memory");
    } else {
        return None;
    }
    Some(text)
}
