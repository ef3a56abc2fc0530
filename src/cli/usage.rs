//! Parses the command line, with better advice than clap's for an option of the validator.

use std::ffi::OsString;
use std::process::Command;
use std::time::Duration;

use clap::error::{ContextKind, ErrorKind};
use clap::{CommandFactory, Parser};

use super::args::Args;
use crate::cancel::Cancel;
use crate::process::ToolRunner;

const PATIENCE: Duration = Duration::from_secs(1);

pub fn parse(words: Vec<OsString>) -> Result<Args, clap::Error> {
    Args::try_parse_from(words).map_err(|error| {
        let option = error.get(ContextKind::InvalidArg).map(ToString::to_string).unwrap_or_default();
        if error.kind() != ErrorKind::UnknownArgument || !is_option_of_validator(&option) {
            return error;
        }
        let advice = format!(
            "{option} is an option of spirv-val. Give it as --validator-arg={option}, and a value for it as a \
             further --validator-arg. If it is meant for your command, put -- before that command"
        );
        Args::command().error(ErrorKind::UnknownArgument, advice)
    })
}

/// The user's own validator is asked, since each release adds options.
fn is_option_of_validator(option: &str) -> bool {
    let runner = ToolRunner::new(&std::env::temp_dir());
    let Ok(help) = runner.run(Command::new("spirv-val").arg("--help"), None, PATIENCE, &Cancel::new()) else {
        return false;
    };
    option.starts_with("--") && help.printed().split_whitespace().any(|word| word == option)
}
