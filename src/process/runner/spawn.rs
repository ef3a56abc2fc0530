//! Starting the program of a job, as a shell would.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, ErrorKind};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::thread;
use std::time::Duration;

use bstr::ByteSlice;

use super::job::Job;
use crate::process::platform::{self, ProcessTree};
use crate::process::text::text_head;

/// A script that was just copied may still be open in a child that the reducer is starting, and cannot run until then.
const BUSY_RETRIES: u32 = 200;
const BUSY_PAUSE: Duration = Duration::from_millis(5);

pub fn start(job: &Job) -> io::Result<(ProcessTree, Child)> {
    let mut retries = 0;
    loop {
        let error = match spawn(job, &[]) {
            Ok(started) => return Ok(started),
            Err(error) => error,
        };
        if error.kind() == ErrorKind::ExecutableFileBusy && retries < BUSY_RETRIES {
            retries += 1;
            thread::sleep(BUSY_PAUSE);
            continue;
        }
        return match interpreter(job.program.as_ref(), &error) {
            Some(words) => spawn(job, &words),
            None => Err(error),
        };
    }
}

/// The words that run `script` all the same, after the system has refused it with `error`.
fn interpreter(script: &Path, error: &io::Error) -> Option<Vec<OsString>> {
    let head = text_head(script)?;
    if platform::is_unknown_format(error) {
        // Text without a `#!` line is a shell script.
        return Some(vec![platform::SHELL.into()]);
    }
    if error.kind() != ErrorKind::PermissionDenied {
        return None;
    }
    // It lacks the run bit. As for the kernel, all that follows the interpreter's name is one argument.
    let line = head.strip_prefix(b"#!")?.lines().next()?.trim_ascii();
    let words = line.splitn(2, u8::is_ascii_whitespace);
    Some(words.map(|word| platform::os_string(word.trim_ascii().to_vec())).collect())
}

fn spawn(job: &Job, interpreter: &[OsString]) -> io::Result<(ProcessTree, Child)> {
    let mut words = interpreter.iter().chain([&job.program]).chain(&job.args);
    let mut command = Command::new(words.next().unwrap_or(&job.program));
    command.args(words).current_dir(&job.folder).envs(job.env.iter().cloned());
    command.stdin(Stdio::null());
    // Files, not pipes: a full pipe would block the command, and a daemon would hold one open.
    let append = |path| File::options().create(true).append(true).open(path);
    match &job.logs {
        Some([stdout, stderr]) => command.stdout(append(stdout)?).stderr(append(stderr)?),
        None => command.stdout(Stdio::null()).stderr(Stdio::null()),
    };
    ProcessTree::spawn(command, job.memory_limit, job.is_traced)
}
