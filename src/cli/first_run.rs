//! The runs before the reduction: learning the failure, and finding the guilty pass.

use std::path::Path;
use std::time::Duration;

use anyhow::{Result, anyhow};

use super::args::Args;
use super::console::{Console, excerpt};
use super::session::Session;
use crate::input::Input;
use crate::oracle::failure::Failure;
use crate::oracle::find_pass::PassSearch;
use crate::oracle::optimizer::Optimizer;
use crate::oracle::tester::{FirstRun, Invocation, Tester, default_timeout};
use crate::process::{Run, shell_line, why_it_cannot_start};

/// Without a first run there is no result at all, so even a shorter `--time-limit` allows it this long.
const MIN_FIRST_RUN_TIME: Duration = Duration::from_secs(10);

/// Gives what tests the candidates, and the run on the input that it was learnt from.
pub fn learn<'a>(session: &'a Session) -> Result<(Tester<'a>, Run)> {
    let Session { args, console, executor, checks, input, interrupt, .. } = session;
    let command = session.command.clone();
    let given_timeout = checks.hang.or(args.running.timeout);
    let timeout = given_timeout.or(args.steering.time_limit.map(|limit| limit.max(MIN_FIRST_RUN_TIME)));
    let mut invocation = Invocation { executor, command, order: input.order, timeout, retries: args.running.retries };
    console.show_live("running the command on the input".to_owned());
    match interrupt.unless_cancelled(invocation.learn(checks, &input.module, &interrupt.cancel)?)? {
        FirstRun::Dull(lack, run) => Err(not_interesting(args, &invocation, input, &lack, &run)),
        FirstRun::Interesting(failure, run) => {
            let timeout = given_timeout.unwrap_or_else(|| default_timeout(&run));
            invocation.timeout = Some(timeout);
            tell_failure(&failure, console);
            let (first, limit) = (run.elapsed.as_secs_f64(), timeout.as_secs_f64());
            console.detail(format_args!("The first run took {first:.2} s; the timeout is {limit:.1} s."));
            Ok((Tester { invocation, failure }, run))
        }
    }
}

fn tell_failure(failure: &Failure, console: &Console) {
    for symptom in failure.symptoms.iter().filter(|_| !failure.is_scripted()) {
        console.tell(format_args!("Failure to keep: the command {symptom}"));
        symptom.lines().iter().for_each(|line| console.tell(excerpt(&line.text)));
    }
}

fn not_interesting(args: &Args, invocation: &Invocation, input: &Input, lack: &str, run: &Run) -> anyhow::Error {
    let path = args.input.as_deref().unwrap_or(Path::new(""));
    let is_as_tested =
        path.is_file() && std::fs::read(path).is_ok_and(|file| file == *invocation.order.apply(&input.module));
    let (module, proviso) = match std::path::absolute(path) {
        Ok(path) if is_as_tested => (path, ""),
        _ => ("input.spv".into(), ", with the module as a binary in input.spv"),
    };
    let mut message = format!(
        "the input is not interesting: the command {lack}\n  standard output:\n{}\n  standard error:\n{}\n\
         To repeat the run by hand{proviso}:\n    {}",
        excerpt(&run.stdout),
        excerpt(&run.stderr),
        invocation.command.typed(&module, &scratch_name(&module)),
    );
    if let Some(flaw) = why_it_cannot_start(&invocation.command, invocation.executor.folder(), Some(run.ending)) {
        message += &format!("\nThe likely cause: {flaw}");
    } else if !args.running.no_sandbox {
        message += "\nIf it is interesting by hand, try --no-sandbox, or --retries for a failure that comes and goes.";
    }
    anyhow!(message)
}

/// What `{out}` becomes in a command that is shown for `module`: never that file itself.
pub fn scratch_name(module: &Path) -> std::path::PathBuf {
    Path::new(module.file_name().unwrap_or_default()).with_extension("out.spv")
}

/// Shortens the tester's command to the guilty passes, and gives the module that they fail on.
pub fn find_pass(session: &Session, optimizer: &Optimizer, tester: &mut Tester) -> Result<Vec<u8>> {
    let Session { console, interrupt, .. } = session;
    let (input, gate, deadline) = (&session.input.module, session.gate.as_ref(), session.deadline());
    console.show_live("looking for the guilty pass".to_owned());
    let search = PassSearch { tester, gate, deadline, cancel: &interrupt.cancel };
    let Some(culprit) = search.find(optimizer, input)? else {
        if !interrupt.cancel.is_cancelled() {
            console.warn("no pass could be singled out, so the command stays as it is");
        }
        return Ok(input.clone());
    };
    console.tell(match &culprit.passes[..] {
        [] => "The optimizer fails without any pass.".to_owned(),
        [pass] => format!("Guilty pass: {}", shell_line(pass)),
        passes => format!("Guilty passes: {}", shell_line(&passes.concat())),
    });
    tester.invocation.command = culprit.command;
    Ok(culprit.module)
}
