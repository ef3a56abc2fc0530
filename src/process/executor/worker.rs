//! A sandbox with its runner: the job for a run in it, and what that run has left.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;

use super::request::Request;
use crate::process::command::is_bare;
use crate::process::run::{Run, read_log};
use crate::process::runner::{job::Job, link::RunnerLink, own_program};
use crate::process::{ending::Exit, limits::Limits, platform, sandbox::Sandbox, trace::TraceResult};

/// Stands for a sandbox's path in a run's output, so that the same failure reads the same in every run.
const SANDBOX_IN_OUTPUT: &str = "/sandbox";

pub struct Worker {
    pub runner: RunnerLink,
    pub sandbox: Sandbox,
}

impl Worker {
    pub fn job(&self, request: Request, limits: Limits, is_local: bool) -> Result<Job> {
        let sandbox = &self.sandbox;
        let folder = sandbox.working_folder();
        let given = sandbox.given_files();
        let given: Vec<&Path> = given.iter().map(PathBuf::as_path).collect();
        let mut args = request.command.with_paths(&given, &sandbox.output_file());
        let program = PathBuf::from(args.remove(0));
        let program = if is_bare(&program) {
            program
        } else if is_local && program == own_program::own_program()? {
            own_program::on_this_machine()?.to_owned()
        } else {
            folder.join(program).components().collect()
        };
        let temporary = platform::TEMPORARY_FOLDER_VARIABLES.iter().map(|&name| (name, sandbox.temporary_folder()));
        Ok(Job {
            program: program.into(),
            args,
            env: temporary.chain([("PWD", folder.clone())]).map(|(name, path)| (name.into(), path.into())).collect(),
            folder: folder.into(),
            logs: request.watch.output.then(|| sandbox.logs().map(OsString::from)),
            keeps_logs_whole: false,
            is_traced: request.watch.stack,
            timeout: request.timeout,
            limits,
            launches: None,
        })
    }

    pub fn collect(&self, request: Request, Exit { ending, trace }: Exit, elapsed: Duration) -> Run {
        let sandbox = &self.sandbox;
        let stack = match trace {
            TraceResult::Crash(stack) => Some(stack),
            TraceResult::Nothing | TraceResult::Disturbed => None,
        };
        let mut run = Run { ending, elapsed, stdout: String::new(), stderr: String::new(), written: None, stack };
        if request.watch.output {
            [run.stdout, run.stderr] = sandbox.logs().map(|log| without_root(&read_log(&log), sandbox.root()));
            run.written =
                Some(sandbox.output_file()).filter(|file| file.is_file()).and_then(|file| fs::read(file).ok());
        }
        run
    }
}

fn without_root(text: &str, root: &Path) -> String {
    let path = root.to_string_lossy();
    // On Windows, tools also print a path with its backslashes turned or doubled.
    let spellings = [path.replace('\\', "/"), path.replace('\\', r"\\"), path.into_owned()];
    let text = spellings.iter().fold(text.to_owned(), |text, spelling| text.replace(spelling, SANDBOX_IN_OUTPUT));
    // A shell for Windows has its own way to the folder, such as `/c/Users/me`. So has a tool that resolves links.
    let name = root.file_name().unwrap_or_default().to_string_lossy();
    let mut pieces: Vec<&str> = text.split(&*format!("/{name}")).collect();
    for before in pieces.iter_mut().rev().skip(1) {
        let word =
            before.trim_end_matches(|letter: char| !letter.is_whitespace() && !"\"'`=(<[".contains(letter)).len();
        *before = &before[..before[word..].find('/').map_or(before.len(), |start| word + start)];
    }
    pieces.join(SANDBOX_IN_OUTPUT)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sandbox_reads_the_same_by_any_path_that_leads_to_it() {
        let text = "/my tmp/box-1/a, in='/c/Users/me/box-1/b' -I/mnt/box-1 /usr/c";
        assert_eq!(without_root(text, Path::new("/my tmp/box-1")), "/sandbox/a, in='/sandbox/b' -I/sandbox /usr/c");
    }
}
