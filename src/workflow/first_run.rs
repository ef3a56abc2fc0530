//! The run on the input, from which the failure is learnt.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, anyhow, bail};

use super::config::Source;
use super::driver::DRIVER_PATIENCE;
use super::recipe::{Recipe, recipes};
use super::workbench::Workbench;
use crate::cancel::Cancel;
use crate::failure::{Evidence, Failure, Lack};
use crate::input::TestCase;
use crate::oracle::{Invocation, MIN_DEFAULT_TIMEOUT};
use crate::process::{Run, UserCommand, Watch, excerpt, why_it_cannot_start};

pub struct FirstRun {
    pub case: TestCase,
    pub command: UserCommand,
    pub run: Run,
    pub lesson: Result<Failure, Lack>,
}

/// Runs the command until it shows a failure: on each recipe, and as often as `--retries` allows. If it never does,
/// this gives the last try of the first recipe.
///
/// `default_timeout` holds if the user gave none.
pub fn try_case(bench: &Workbench, case: &TestCase, default_timeout: Option<Duration>) -> Result<FirstRun> {
    let mut first_miss = None;
    for recipe in recipes(bench, case)? {
        let mut tried = try_recipe(bench, case, &recipe, default_timeout)?;
        for _ in 0..bench.config.running.retries.unwrap_or(0) {
            if tried.lesson.is_ok() {
                break;
            }
            tried = try_recipe(bench, case, &recipe, default_timeout)?;
        }
        if tried.lesson.is_ok() {
            return Ok(tried);
        }
        first_miss.get_or_insert(tried);
    }
    Ok(first_miss.expect("there is always a recipe"))
}

fn try_recipe(bench: &Workbench, case: &TestCase, recipe: &Recipe, default: Option<Duration>) -> Result<FirstRun> {
    let given = recipe.checks.hang.or(bench.config.running.timeout);
    let allowed =
        [given.or(default).or(recipe.checks.on_driver.then_some(DRIVER_PATIENCE)), bench.clock.first_run_time()]
            .into_iter()
            .flatten()
            .min();
    // A run that the time limit ends is no hang.
    let timeout = recipe.checks.hang.or(allowed);
    let invocation = Invocation { executor: &bench.executor, command: recipe.command.clone(), timeout };
    let cancel = &bench.clock.overtime(timeout.unwrap_or_default() + MIN_DEFAULT_TIMEOUT);
    let run = invocation.run(case, Watch { output: true, ..recipe.checks.watch() }, cancel)?;
    if run.ending.is_failure_to_start()
        && let Some(cause) = why_it_cannot_start(&recipe.command, bench.executor.folder(), Some(run.ending))
    {
        bail!("cannot start the command: {cause}");
    }
    let lesson = recipe.checks.learn(Evidence { case, run: &run, cancel })?;
    Ok(FirstRun { case: case.clone(), command: invocation.command, run, lesson })
}

/// The error for an input that does not show the failure, with all that helps to find out why.
pub fn not_interesting(bench: &Workbench, source: &Source, first: &FirstRun, lack: &Lack) -> anyhow::Error {
    let (paths, proviso) = paths_to_repeat(source, &first.case);
    let paths: Vec<&Path> = paths.iter().map(PathBuf::as_path).collect();
    let mut message = format!(
        "the input is not interesting: the command {}\n  standard output:\n{}\n  standard error:\n{}\n\
         To repeat the run by hand{proviso}:\n    {}",
        lack.0,
        excerpt(&first.run.stdout),
        excerpt(&first.run.stderr),
        first.command.typed_for(&paths, &scratch_name(paths[0])),
    );
    if let Some(flaw) = why_it_cannot_start(&first.command, bench.executor.folder(), Some(first.run.ending)) {
        message += &format!("\nThe likely cause: {flaw}");
    } else if bench.config.running.has_sandbox && !bench.checks.on_driver {
        message += "\nIf it is interesting by hand, try --no-sandbox, or --retries for a failure that comes and goes.";
    }
    anyhow!(message)
}

/// The user's own files if the command got them unchanged, and otherwise made-up names with a word on them.
fn paths_to_repeat(source: &Source, case: &TestCase) -> (Vec<PathBuf>, &'static str) {
    let files = case.files(&Cancel::new()).unwrap_or_default();
    let (mut paths, mut proviso) = (Vec::new(), "");
    for (index, path) in source.paths().enumerate() {
        let given = files.get(index).map(|file| &*file.content);
        let is_as_given = path.is_file() && std::fs::read(path).ok().as_deref() == given;
        match std::path::absolute(path) {
            Ok(path) if is_as_given => paths.push(path),
            _ => {
                paths.push(if index == 0 { "input.spv".into() } else { format!("input.{}.spv", index + 1).into() });
                proviso = ", with the module as a binary in input.spv";
            }
        }
    }
    (paths, proviso)
}

/// What `{out}` becomes in a command that is shown for `module`: never that file itself.
pub fn scratch_name(module: &Path) -> PathBuf {
    Path::new(module.file_name().unwrap_or_default()).with_extension("out.spv")
}
