//! `--run` as the program presents it.

use anyhow::Result;

use super::args::Args;
use super::console::Console;
use super::{config, exit};
use crate::output::print;
use crate::workflow::{self, RunOutcome};

pub fn run(args: &Args, console: &Console) -> Result<u8> {
    match workflow::run_once(&config::single_run(args)?, console)? {
        RunOutcome::Ran(text) => print(text.as_bytes()).map(|()| exit::SUCCESS),
        RunOutcome::Undefined(what) => {
            console.error(&what);
            Ok(exit::UNDEFINED)
        }
        RunOutcome::CannotRun(why) => {
            console.error(&why);
            Ok(exit::CANNOT_RUN)
        }
    }
}
