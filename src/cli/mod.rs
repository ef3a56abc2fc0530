//! Flags, progress, signals and exit codes: the only code that prints.

mod args;
mod console;
mod findings;
mod first_run;
mod interrupt;
mod output;
mod panics;
mod preflight;
mod progress;
mod reduction;
mod session;
mod share;
mod stats;
mod summary;
mod values;

use std::ffi::OsString;
use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, Parser};

use self::args::Args;
use self::console::Console;
use self::interrupt::Interrupted;
use self::session::Session;
use crate::engine;
use crate::process::{platform, runner};

const EXIT_ERROR: u8 = 1;
const EXIT_TEXT_LEFT: u8 = 3;

/// Runs the program on the arguments of this process.
pub fn main() -> ExitCode {
    let words: Vec<OsString> = std::env::args_os().collect();
    if words.get(1).is_some_and(|word| word == runner::SUBCOMMAND) {
        return exit_code(runner::main(&words[2..]).map(|()| 0), &Console::default());
    }
    platform::prepare_to_spawn();
    let args = Args::parse_from(words);
    let console = Console::new(args.about_the_run.verbosity());
    let result = match reference_text(&args) {
        Some(text) => print(&text).map(|()| 0),
        None => panics::contain(|| reduction::run(&Session::open(&args, &console)?)),
    };
    exit_code(result, &console)
}

fn exit_code(result: Result<u8>, console: &Console) -> ExitCode {
    console.end_live_line();
    ExitCode::from(result.unwrap_or_else(|error| {
        if let Some(usage) = error.downcast_ref::<clap::Error>() {
            let _ = usage.print();
            return usage.exit_code() as u8;
        }
        if let Some(interrupted) = error.downcast_ref::<Interrupted>() {
            console.tell(interrupted);
            return interrupted.exit_code();
        }
        console.error(format_args!("{error:#}"));
        EXIT_ERROR
    }))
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

/// Writes to standard output. A reader that has seen enough, such as `head`, is no error.
fn print(text: &[u8]) -> Result<()> {
    match io::stdout().write_all(text).and_then(|()| io::stdout().flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}
