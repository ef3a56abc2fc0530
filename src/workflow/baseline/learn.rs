//! From the user's files to an input that has shown its failure.

use std::thread;
use std::time::Duration;

use anyhow::{Result, bail};

use super::definedness;
use super::first_run::{FirstRun, InputRunner};
use super::gates::{self, ModuleGates};
use crate::engine;
use crate::experiment::Experiment;
use crate::failure::Failure;
use crate::input::{Input, InputFile, TestCase};
use crate::observer::Observer;
use crate::oracle::{Opening, Tester, default_timeout};
use crate::subject::Observation;
use crate::threads::result_of;
use crate::workflow::clock::{WrapUp, unless_cancelled};
use crate::workflow::config::Source;
use crate::workflow::reader::{SourceContent, case_of, is_fault_of_module};
use crate::workflow::session::Session;

/// Of each stream of the first run, the engine searches this much for ids.
const FAILURE_OUTPUT_CHARS: usize = 8 << 10;

/// An input that has shown its failure.
pub struct Baseline {
    /// With the data that showed the failure.
    pub experiment: Experiment,
    pub input: TestCase,
    pub first: Observation,
    pub failure: Failure,
    /// One for each module.
    pub gates: Vec<ModuleGates>,
    pub timeout: Duration,
    pub wrap_up: WrapUp,
}

impl Baseline {
    pub fn learn(session: &Session, source: &Source) -> Result<Self> {
        let (first, openings) = run_and_validate(session, source)?;
        session.clock.interrupt.check()?;
        session.reader().tell_notes(&first.notes);
        let failure = match &first.learned {
            Ok(failure) => failure.clone(),
            Err(no_match) => return Err(first.not_interesting(no_match, source, &session.config.running)?),
        };
        let FirstRun { experiment, observation: first, of_good, .. } = first;
        let mut gates = Vec::new();
        for (index, opening) in openings.into_iter().enumerate() {
            gates.push(ModuleGates::new(session, &experiment, &first.case, index, opening, &failure)?);
        }
        tell_failure(&experiment, &first.case, &failure, session.observer);

        let usual = default_timeout(first.run.elapsed.max(of_good.map_or(Duration::ZERO, |good| good.run.elapsed)));
        let timeout = experiment.checks.timeout().or(session.config.running.limits.timeout).unwrap_or(usual);
        let (took, limit) = (first.run.elapsed.as_secs_f64(), timeout.as_secs_f64());
        session.observer.detail(&format!("The first run took {took:.2} s; the timeout is {limit:.1} s."));
        Ok(Self {
            experiment,
            input: first.case.clone(),
            first,
            failure,
            gates,
            timeout,
            wrap_up: session.clock.wrap_up(usual),
        })
    }

    /// Looks for this failure in the runs of `experiment`.
    pub fn tester<'a>(&self, session: &'a Session, experiment: Experiment) -> Tester<'a> {
        Tester::new(&session.executor, experiment, self.failure.clone(), self.timeout, session.jobs)
    }

    /// Fails if the result does not show a fault of the driver, but its own.
    pub fn check_blame(&self, session: &Session, result: &TestCase) -> Result<()> {
        let checked = definedness::check_blame(session, &self.experiment, &self.failure, result, &self.wrap_up.running);
        unless_cancelled(checked).map(drop)
    }

    /// All that was said about the failure. Of an invalid input, that includes the validator's error.
    pub fn failure_output(&self) -> String {
        let input_error = self.gates[0].validator.iter().flat_map(|gate| gate.input_error.iter().flatten());
        let lines = self.failure.lines().chain(input_error).map(|line| line.text.as_str());
        let texts = self.first.run.streams().into_iter().chain(lines);
        texts.flat_map(|text| text.chars().take(FAILURE_OUTPUT_CHARS).chain(['\n'])).collect()
    }

    /// Under `--anonymize`, the text of the input that `result` still holds.
    pub fn leftover_text(&self, result: &TestCase) -> Vec<String> {
        if !self.experiment.rules.steering.anonymize {
            return Vec::new();
        }
        let pairs = self.input.modules().iter().zip(result.modules());
        pairs.flat_map(|(input, result)| engine::leftover_text(input, result)).collect()
    }
}

/// Validating a large module takes as long as a run, so the two are done side by side.
fn run_and_validate(session: &Session, source: &Source) -> Result<(FirstRun, Vec<Option<Opening>>)> {
    let reader = session.reader();
    let validating = reader.cancel.until(None);
    let case = match reader.read(source)? {
        SourceContent::One(case) => case,
        SourceContent::Several { file, further } => {
            let first = last_interesting(session, &file, &further)?;
            check_options(&session.experiment, &first.observation.case)?;
            let openings = gates::validate(&session.experiment, &first.observation.case, &validating)?;
            return Ok((first, openings));
        }
    };
    check_options(&session.experiment, &case)?;
    thread::scope(|scope| {
        let validation = scope.spawn(|| gates::validate(&session.experiment, &case, &validating));
        session.observer.step("running the command on the input");
        let first = InputRunner::new(session, None).run(&case);
        if !first.as_ref().is_ok_and(|first| first.learned.is_ok()) {
            validating.cancel();
        }
        session.observer.step("validating the input");
        let openings = result_of(validation);
        Ok((first?, openings?))
    })
}

/// Runs the modules of `file` from the last to the first, until one is interesting. If none is, this gives the run
/// on the last.
fn last_interesting(session: &Session, file: &InputFile, further: &[Input]) -> Result<FirstRun> {
    let (reader, count) = (session.reader(), file.count());
    let mut first_miss = None;
    for index in (0..count).rev() {
        let name = format!("module {}, {}", index + 1, file.place(index));
        let input = match reader.module(file, index) {
            Ok(input) => input,
            Err(error) if !is_fault_of_module(&error) => return Err(error),
            Err(error) => {
                session.observer.tell(&format!("note: skipping {name}: {error:#}"));
                continue;
            }
        };
        session.observer.step(&format!("running the command on {name}"));
        let tried = InputRunner::new(session, None).run(&case_of(&input, further))?;
        if tried.learned.is_ok() {
            session
                .observer
                .tell(&format!("note: the input holds {count} modules; taking the last interesting one, {name}"));
            reader.tell_notes(&input.notes);
            return Ok(tried);
        }
        first_miss.get_or_insert(tried);
        session.clock.searching().check()?;
    }
    let Some(tried) = first_miss else { bail!("none of the {count} modules of the input can be read; see the notes") };
    session.observer.tell(&format!("note: none of the {count} modules is interesting; the error is about the last"));
    Ok(tried)
}

/// Whether the options that name something in the input find it there.
fn check_options(experiment: &Experiment, case: &TestCase) -> Result<()> {
    experiment.data.check(case)?;
    for module in case.modules() {
        engine::check(module, &experiment.rules.steering)?;
    }
    Ok(())
}

fn tell_failure(experiment: &Experiment, case: &TestCase, failure: &Failure, observer: &dyn Observer) {
    if !experiment.checks.is_script() {
        observer.tell(&format!("Failure to keep: the command {}", failure.description()));
    }
    if experiment.depends_on_data() {
        observer.tell(&format!(
            "The data comes from {}.",
            definedness::describe_data(&experiment.data.options, case.first_module())
        ));
    }
    for warning in failure.warnings() {
        observer.warn(&warning);
    }
}
