//! The user's command, with an error or a warning for each of the usual mistakes in it.

use std::ffi::OsString;
use std::path::Path;

use anyhow::Result;
use same_file::is_same_file;

use super::args::{Args, usage_error};
use crate::input;
use crate::observer::Observer;
use crate::process::{INPUT_MARK, OUTPUT_MARK, UserCommand, UserFolder};

/// What fuzzers and other tools write for a file. We pass these on as they are.
const FOREIGN_PLACEHOLDERS: [&str; 7] = ["@@", "{in}", "{input}", "{file}", "{module}", "{1}", "{output}"];

/// `role` is what messages call the command.
pub fn resolve(
    words: &[OsString],
    role: &str,
    args: &Args,
    folder: &UserFolder,
    observer: &dyn Observer,
) -> Result<UserCommand> {
    let Some((program, arguments)) = words.split_first().filter(|(program, _)| !program.is_empty()) else {
        return Err(usage_error(&format!("{role} is empty")));
    };
    let (local, name) = (folder.locate(Path::new(program)), program.display());
    if input::looks_like_module(&local) {
        return Err(usage_error(&format!(
            "{name} is a module, not a command. If the failure needs both, give it as --with {name}; to reduce many \
             modules one by one, give their folder as the input"
        )));
    }
    if local.is_file() && which::which(program).is_ok_and(|found| !is_same_file(found, &local).unwrap_or(true)) {
        observer.warn(&format!("running {name} from PATH; for the file in this folder, write ./{name}"));
    }
    let command = UserCommand::resolve(program, arguments, folder).with_further_files(args.inputs.with.len());
    if (args.checks.bad_output || args.checks.wrong_result) && !command.writes_output() {
        let check = if args.checks.bad_output { "--bad-output" } else { "--wrong-result" };
        return Err(usage_error(&format!("{check} needs {{out}} in {role}, as in: spirv-opt -O {{}} -o {{out}}")));
    }
    let has_input_mark = words.iter().any(|word| word.to_string_lossy().contains(INPUT_MARK));
    for word in command.words().iter().skip(1) {
        if let Some(warning) = doubt_about(word, role, has_input_mark, args) {
            observer.warn(&warning);
        }
    }
    Ok(command)
}

/// Each of these arguments may be meant, so none is an error.
fn doubt_about(argument: &OsString, role: &str, has_input_mark: bool, args: &Args) -> Option<String> {
    let text = argument.to_string_lossy();
    let has_check = args.checks.is_any_given();
    let is_input = || args.input.as_ref().is_some_and(|input| is_same_file(input, argument).unwrap_or(false));
    if FOREIGN_PLACEHOLDERS.contains(&&*text) {
        Some(format!("{text} is no placeholder; write {INPUT_MARK} for the module and {OUTPUT_MARK} for an output"))
    } else if has_check && !has_input_mark && is_input() {
        Some(format!("{role} names the input {text}, which does not shrink; write {INPUT_MARK} in its place"))
    } else if !has_check && Args::is_check_option(&text) {
        Some(format!("{text} stands after --, so it goes to {role}; if you mean the built-in check, put it before --"))
    } else {
        None
    }
}
