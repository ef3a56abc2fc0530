//! The steps of one reduction, in their order.

use std::thread;
use std::time::Duration;

use anyhow::Result;

use super::amber;
use super::best::Best;
use super::choice::{Offer, SourceReader, last_interesting};
use super::clock::{WrapUp, unless_cancelled};
use super::config::{Source, Subject};
use super::course::{self, Arrival, Route};
use super::find_pass::{Culprit, PassSearch};
use super::findings::{Findings, Validity};
use super::first_run::{self, FirstRun};
use super::gates::{self, ModuleGates};
use super::other_failures;
use super::output::{Edition, Output};
use super::saver::Saver;
use super::store::{self, BestFile, Question};
use super::workbench::{Workbench, make_folder};
use crate::engine;
use crate::failure::Failure;
use crate::input::TestCase;
use crate::oracle::{Invocation, Opening, Reliability, Tester, default_timeout};
use crate::process::{Run, UserCommand, shell_line};

/// Of each stream of the first run, the engine searches this much for ids.
const FAILURE_OUTPUT_CHARS: usize = 8 << 10;

/// A reduction whose input has shown the failure.
struct Reduction<'a> {
    bench: &'a Workbench<'a>,
    input: TestCase,
    first_run: Run,
    failure: Failure,
    gates: Vec<ModuleGates>,
    timeout: Duration,
    wrap_up: WrapUp,
}

/// How the reduction of one culprit has ended.
struct Leg<'a> {
    tester: Tester<'a>,
    result: TestCase,
    arrival: Arrival,
}

pub fn reduce<'a>(bench: &'a Workbench<'a>) -> Result<Findings<'a>> {
    let config = bench.config;
    reduce_into(bench, &config.source, Output::check(&config.output, &config.source, config.steering.anonymize)?)
}

pub(super) fn reduce_into<'a>(bench: &'a Workbench<'a>, source: &Source, mut output: Output) -> Result<Findings<'a>> {
    let (runs_before, time_before, observer) = (bench.executor.starts(), bench.clock.elapsed(), bench.observer);
    let others_folder =
        bench.config.other_failures.as_deref().map(|it| make_folder(it, "--other-failures")).transpose()?;
    let (first, openings) = run_and_validate_input(bench, source)?;
    let command = first.command.clone();
    let reduction = Reduction::new(bench, source, first, openings)?;

    let leg = reduction.shrink(command, &mut output).inspect_err(|_| {
        if output.has_content() && output.holders()[0].file().is_some() {
            let holder = output.holders()[0].name.display();
            observer.tell(&format!("The best module that could be saved is in {holder}."));
        }
    })?;
    output.finish(observer)?;
    let others = leg.tester.other_failures.all();
    if let Some(folder) = others_folder {
        unless_cancelled(other_failures::write(&folder, &others, source, &reduction.wrap_up.writing))?;
    }

    let Leg { tester, result, arrival: Arrival { shrunk, last_run, reliability } } = leg;
    let is_the_engines = shrunk.case.modules() == result.modules();
    Ok(Findings {
        bench,
        source: source.clone(),
        comments: if is_the_engines { shrunk.comments } else { vec![Default::default(); result.modules().len()] },
        validity: reduction.validity(&result)?,
        leftover_text: reduction.leftover_text(&result),
        result,
        output,
        timeout: reduction.timeout,
        tries: reliability.tries(),
        last_run,
        stop: shrunk.stop,
        steps: shrunk.steps,
        passes: shrunk.passes,
        timeouts: tester.timeouts(),
        other_failures: others.len(),
        runs: bench.executor.starts() - runs_before,
        elapsed: bench.clock.elapsed() - time_before,
        command: tester.invocation.command,
        failure: tester.failure,
        input: reduction.input,
        cancel_running: reduction.wrap_up.running,
        cancel_writing: reduction.wrap_up.writing,
    })
}

/// Validating a large module takes as long as a run, so the two are done side by side.
fn run_and_validate_input(bench: &Workbench, source: &Source) -> Result<(FirstRun, Vec<Option<Opening>>)> {
    let reader = SourceReader::of(bench);
    let validating = reader.cancel.until(None);
    let case = match reader.offer(source)? {
        Offer::One(case) => case,
        Offer::Several { file, further } => {
            let first = last_interesting(bench, &reader, &file, &further)?;
            check_settings(bench, &first.case)?;
            let openings =
                if first.lesson.is_ok() { gates::validate(bench, &first.case, &validating)? } else { Vec::new() };
            return Ok((first, openings));
        }
    };
    check_settings(bench, &case)?;
    thread::scope(|scope| {
        let validation = scope.spawn(|| gates::validate(bench, &case, &validating));
        bench.observer.step("running the command on the input");
        let first = first_run::try_case(bench, &case, None);
        if !first.as_ref().is_ok_and(|first| first.lesson.is_ok()) {
            validating.cancel();
        }
        bench.observer.step("validating the input");
        let openings = validation.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        Ok((first?, openings?))
    })
}

fn check_settings(bench: &Workbench, case: &TestCase) -> Result<()> {
    bench.config.data.check(case)?;
    Ok(case.modules().iter().try_for_each(|module| engine::check(module, &bench.config.steering))?)
}

impl<'a> Reduction<'a> {
    fn new(bench: &'a Workbench<'a>, source: &Source, first: FirstRun, openings: Vec<Option<Opening>>) -> Result<Self> {
        let failure = match &first.lesson {
            Ok(failure) => failure.clone(),
            Err(lack) => return Err(first_run::not_interesting(bench, source, &first, lack)),
        };
        bench.clock.interrupt.check()?;
        let modules = openings.into_iter().enumerate();
        let gates = modules
            .map(|(index, opening)| ModuleGates::new(bench, &first.case, index, opening, &failure))
            .collect::<Result<_>>()?;
        if !failure.checks().is_script() {
            bench.observer.tell(&format!("Failure to keep: the command {}", failure.description()));
        }
        if failure.checks().on_driver || failure.is_wrong_result() {
            bench.observer.tell(&format!("The data comes from seed {}.", failure.checks().data.seed));
        }
        for warning in failure.warnings() {
            bench.observer.warn(&warning);
        }
        let usual = default_timeout(first.run.elapsed);
        let timeout = failure.checks().hang.or(bench.config.running.timeout).unwrap_or(usual);
        let (took, limit) = (first.run.elapsed.as_secs_f64(), timeout.as_secs_f64());
        bench.observer.detail(&format!("The first run took {took:.2} s; the timeout is {limit:.1} s."));
        let wrap_up = bench.clock.wrap_up(usual);
        Ok(Self { bench, input: first.case, first_run: first.run, failure, gates, timeout, wrap_up })
    }

    fn shrink(&self, command: UserCommand, output: &mut Output) -> Result<Leg<'a>> {
        let mut culprits = self.find_culprits(command, output)?.into_iter().peekable();
        let mut step_limit = self.bench.config.steering.step_limit;
        while let Some(culprit) = culprits.next() {
            // Where there is another culprit to fall back on, a result that is larger than the input is dropped.
            let ceiling = if culprits.peek().is_some() { self.input.bytes() } else { usize::MAX };
            let leg = self.shrink_culprit(culprit, ceiling, step_limit, output)?;
            if leg.result.bytes() <= ceiling {
                return Ok(leg);
            }
            self.bench.observer.tell("The module is still larger than the input, so the leading passes are put back.");
            step_limit = step_limit.map(|limit| limit.saturating_sub(leg.arrival.shrunk.steps));
        }
        unreachable!("the last culprit has no ceiling")
    }

    /// The command and the test case to reduce, and after `--find-pass` perhaps a second pair to fall back on.
    fn find_culprits(&self, command: UserCommand, output: &mut Output) -> Result<Vec<Culprit>> {
        let (bench, observer) = (self.bench, self.bench.observer);
        let as_given = Culprit { command: command.clone(), passes: Vec::new(), case: self.input.clone() };
        let Subject::Optimizer { parts, .. } = &bench.config.subject else { return Ok(vec![as_given]) };
        // An earlier result of this very reduction is better than the input.
        if bench.state.is_none() {
            self.write(output, &Edition { case: self.input.clone(), comments: Vec::new() })?;
        }
        observer.step("looking for the guilty pass");
        let cancel = &bench.clock.searching();
        let admits = &|module: &[u8]| self.gates[0].admits(self.input.first_module(), module, cancel);
        let reliability = Reliability::new(bench.config.running.retries);
        let culprits =
            PassSearch { tester: &self.tester(command), reliability, admits, cancel }.find(parts, &self.input)?;
        let Some(culprit) = culprits.first() else {
            if !bench.clock.interrupt.is_cancelled() {
                observer.warn("no pass could be singled out, so the command stays as it is");
            }
            return Ok(vec![as_given]);
        };
        observer.tell(&match &culprit.passes[..] {
            [] => "The optimizer fails without any pass.".to_owned(),
            [pass] => format!("Guilty pass: {}", shell_line(pass)),
            passes => format!("Guilty passes: {}", shell_line(&passes.concat())),
        });
        engine::check(culprit.case.first_module(), &bench.config.steering)?;
        Ok(culprits)
    }

    fn shrink_culprit(
        &self,
        culprit: Culprit,
        ceiling: usize,
        step_limit: Option<u64>,
        output: &mut Output,
    ) -> Result<Leg<'a>> {
        let (bench, start) = (self.bench, &culprit.case);
        let question =
            Question { start, command: &culprit.command, failure: &self.failure, first_run: &self.first_run };
        let ledger = store::open_ledger(bench, &question)?;
        let best_file = BestFile::find(bench, &question, &self.gates)?;
        let tester = self.tester(culprit.command.clone());
        let earlier_best = match best_file.as_ref().and_then(|file| file.read(start)) {
            None if ledger.stored().verdicts > 0 => unless_cancelled(self.earlier_output(output, &tester))?.flatten(),
            stored => stored,
        };
        let route = Route {
            bench,
            gates: &self.gates,
            tester: &tester,
            ledger: &ledger,
            start,
            failure_output: &self.failure_output(),
            step_limit,
            overtime: &self.wrap_up.running,
        };
        let save = |edition: &Edition| {
            best_file.iter().try_for_each(|file| file.write(&edition.case))?;
            self.write(output, edition)
        };
        let (arrival, result) = Saver::beside(save, |saver| {
            let mut best = Best::new(saver, start.clone(), ceiling);
            match earlier_best {
                Some(case) => best.hold(case)?,
                None => drop(best.offer(start)?),
            }
            Ok((course::follow(route, &mut best)?, best.case().clone()))
        })?;
        Ok(Leg { tester, result, arrival })
    }

    /// The first format of the state did not keep the best module, but the output of that reduction still holds it.
    fn earlier_output(&self, output: &Output, tester: &Tester) -> Result<Option<TestCase>> {
        let ([gates], Some(path)) = (&self.gates[..], output.destinations[0].file()) else { return Ok(None) };
        let reader = SourceReader::of(self.bench);
        let Ok(earlier) = reader.open(path).and_then(|file| reader.module(&file, 0)) else { return Ok(None) };
        let case = self.input.with_module(0, &earlier.module);
        let cancel = &self.wrap_up.running;
        let is_better = case.bytes() < self.input.bytes()
            && self.leftover_text(&case).is_empty()
            && gates.admits(self.input.first_module(), &earlier.module, cancel)?
            && tester.verdict(&case, cancel)?.is_interesting();
        Ok(is_better.then_some(case))
    }

    fn write(&self, output: &mut Output, edition: &Edition) -> Result<()> {
        let cancel = &self.wrap_up.writing;
        let amber = &|| amber::script(self.bench.config, &self.failure, &edition.case, cancel);
        output.write(edition, amber, cancel, self.bench.observer)
    }

    fn tester(&self, command: UserCommand) -> Tester<'a> {
        let invocation = Invocation { executor: &self.bench.executor, command, timeout: Some(self.timeout) };
        Tester::new(invocation, self.failure.clone(), self.bench.jobs)
    }

    /// All that was said about the failure. Of an invalid input, that includes the validator's error.
    fn failure_output(&self) -> String {
        let input_error = self.gates[0].validator.iter().flat_map(|gate| gate.input_error.iter().flatten());
        let lines = self.failure.lines().chain(input_error).map(|line| line.text.as_str());
        let texts = self.first_run.streams().into_iter().chain(lines);
        texts.flat_map(|text| text.chars().take(FAILURE_OUTPUT_CHARS).chain(['\n'])).collect()
    }

    fn validity(&self, result: &TestCase) -> Result<Vec<Option<Validity>>> {
        let mut all = Vec::new();
        for (gates, module) in self.gates.iter().zip(result.modules()) {
            let mut validity = None;
            if let Some(gate) = &gates.validator
                && let Some(answer) = unless_cancelled(gate.answer(module, &self.wrap_up.writing))?
            {
                let input_is_valid = gate.input_error.is_none();
                validity = Some(Validity { validator: gate.validator.clone(), input_is_valid, answer });
            }
            all.push(validity);
        }
        Ok(all)
    }

    fn leftover_text(&self, result: &TestCase) -> Vec<String> {
        if !self.bench.config.steering.anonymize {
            return Vec::new();
        }
        let pairs = self.input.modules().iter().zip(result.modules());
        pairs.flat_map(|(input, result)| engine::leftover_text(input, result)).collect()
    }
}
