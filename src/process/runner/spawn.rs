//! Starting the program of a job, as a shell would.

use std::ffi::OsString;
use std::io::{self, ErrorKind};
use std::process::{Child, Stdio};
use std::thread;
use std::time::Duration;

use super::job::Job;
use crate::process::platform::{self, ProcessTree};

/// A script that was just copied may still be open in a child that the reducer is starting, and cannot run until then.
const BUSY_RETRIES: u32 = 200;
const BUSY_PAUSE: Duration = Duration::from_millis(5);

pub fn start(job: &Job) -> io::Result<(ProcessTree, Child)> {
    let mut retries = 0;
    loop {
        let error = match spawn(job, std::slice::from_ref(&job.program)) {
            Ok(started) => return Ok(started),
            Err(error) => error,
        };
        if error.kind() == ErrorKind::ExecutableFileBusy && retries < BUSY_RETRIES {
            retries += 1;
            thread::sleep(BUSY_PAUSE);
            continue;
        }
        return match platform::words_after_refusal(job.program.as_ref(), &error) {
            Some(program) => spawn(job, &program),
            None => Err(error),
        };
    }
}

fn spawn(job: &Job, program: &[OsString]) -> io::Result<(ProcessTree, Child)> {
    let mut command = platform::command(&[program, &job.args].concat());
    command.current_dir(&job.folder).envs(job.env.iter().cloned()).stdin(Stdio::null());
    // Files, not pipes: a full pipe would block the command, and a daemon would hold one open.
    match &job.logs {
        Some([stdout, stderr]) => {
            let first = platform::open_log(stdout.as_ref())?;
            let second = if stdout == stderr { first.try_clone()? } else { platform::open_log(stderr.as_ref())? };
            command.stdout(first).stderr(second)
        }
        None => command.stdout(Stdio::null()).stderr(Stdio::null()),
    };
    ProcessTree::spawn(command, job.limits, job.is_traced)
}
