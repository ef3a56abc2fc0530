//! Running a well-behaved tool as our own child, without the cost of a sandbox.

use std::io;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use wait_timeout::ChildExt;

use super::job::Ending;
use super::run::read_ends;
use super::{nap, platform};
use crate::cancel::Cancel;

/// Gives how the tool ended and all that it printed, or `None` if it was cancelled.
///
/// The output is collected in a nameless file in `scratch`.
pub fn run_tool(
    command: &mut Command,
    scratch: &Path,
    timeout: Duration,
    cancel: &Cancel,
) -> io::Result<Option<(Ending, String)>> {
    let mut log = tempfile::tempfile_in(scratch)?;
    command.stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log.try_clone()?);
    // In our group, Ctrl-C would kill the tool too, and that would look like its answer.
    platform::start_own_group(command);
    let mut child = command.spawn()?;
    let started = Instant::now();
    while !cancel.is_cancelled() && started.elapsed() < timeout {
        if let Some(status) = child.wait_timeout(nap(started.elapsed()))? {
            return Ok(Some((platform::ending(status), read_ends(&mut log)?)));
        }
    }
    platform::kill_group(child.id());
    child.wait()?;
    Ok(if cancel.is_cancelled() { None } else { Some((Ending::TimedOut, read_ends(&mut log)?)) })
}
