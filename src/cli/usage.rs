//! Parses the command line, with better advice than clap's for an unknown option.

use std::ffi::OsString;
use std::process::Command;
use std::time::Duration;

use clap::builder::StyledStr;
use clap::error::{ContextKind, ContextValue, ErrorKind};
use clap::{CommandFactory, Parser};

use super::args::Args;
use crate::cancel::Cancel;
use crate::process::ToolRunner;

/// How long `spirv-val --help` may take.
const HELP_TIMEOUT: Duration = Duration::from_secs(1);

pub fn parse(words: &[OsString]) -> Result<Args, clap::Error> {
    Args::try_parse_from(words).map_err(|mut error| {
        if error.kind() == ErrorKind::UnknownArgument {
            let option = error.get(ContextKind::InvalidArg).map(ToString::to_string).unwrap_or_default();
            let tips = [tip_for_command(words), tip_for_validator(&option)];
            let tips: Vec<StyledStr> = tips.into_iter().flatten().map(Into::into).collect();
            // Clap's own tip puts -- before the option, where it is of no use.
            error.remove(ContextKind::Suggested);
            if !tips.is_empty() {
                error.insert(ContextKind::Suggested, ContextValue::StyledStrs(tips));
            }
        }
        error
    })
}

/// A tip if a command starts before the unknown option.
fn tip_for_command(words: &[OsString]) -> Option<String> {
    let before_error = Args::command().ignore_errors(true).try_get_matches_from(words).ok()?;
    let program = before_error.get_raw("command")?.next()?.display();
    Some(format!("if it is an option of {program}, put -- before {program}"))
}

/// The user's own validator is asked, since each release adds options.
fn tip_for_validator(option: &str) -> Option<String> {
    let runner = ToolRunner::new(&std::env::temp_dir());
    let help = runner.run(Command::new("spirv-val").arg("--help"), None, HELP_TIMEOUT, &Cancel::new()).ok()?;
    let is_listed = option.starts_with("--") && help.printed().split_whitespace().any(|word| word == option);
    is_listed.then(|| {
        format!("to give it to spirv-val, write --validator-arg={option}, and a further --validator-arg for its value")
    })
}
