//! The search from one command and test case: it is resumed from the state, and saved as it goes.
//!
//! A reduction has one leg. Only after `--find-pass` may a second follow.

use anyhow::Result;

use super::amber;
use super::best::Best;
use super::choice::SourceReader;
use super::clock::unless_cancelled;
use super::course::{self, Arrival};
use super::find_pass::Culprit;
use super::output::{Edition, Output};
use super::route::Route;
use super::saver::Saver;
use super::start::Start;
use super::store::{self, BestFile, Question};
use crate::input::TestCase;
use crate::oracle::Tester;

pub struct Leg<'a> {
    pub tester: Tester<'a>,
    pub result: TestCase,
    pub arrival: Arrival,
}

#[derive(Clone, Copy)]
pub struct LegLimits {
    /// No test case of more bytes is written.
    pub ceiling: usize,
    pub steps: Option<u64>,
}

impl<'a> Leg<'a> {
    pub fn run(start: &Start<'a>, culprit: &Culprit, limits: LegLimits, output: &mut Output) -> Result<Self> {
        let Start { bench, failure, first_run, gates, .. } = start;
        let question = Question { start: &culprit.case, command: &culprit.command, failure, first_run };
        let ledger = store::open_ledger(bench, &question)?;
        let best_file = BestFile::find(bench, &question, gates)?;
        let tester = start.tester(culprit.command.clone());
        let mut earlier_best = best_file.as_ref().and_then(|file| file.read(&culprit.case));
        if earlier_best.is_none() && ledger.stored().verdicts > 0 {
            earlier_best = unless_cancelled(earlier_output(start, output, &tester))?.flatten();
        }

        let is_held = earlier_best.is_some();
        let first = earlier_best.unwrap_or_else(|| culprit.case.clone());
        if first.bytes() <= limits.ceiling {
            write(start, output, &Edition::of(&first))?;
        }
        let route = Route {
            bench,
            gates,
            tester: &tester,
            ledger: &ledger,
            start: &culprit.case,
            failure_output: &start.failure_output(),
            step_limit: limits.steps,
            overtime: &start.wrap_up.running,
        };
        let save = |edition: &Edition| {
            if let Some(file) = &best_file {
                file.write(&edition.case)?;
            }
            write(start, output, edition)
        };
        let (arrival, result) = Saver::beside(save, |saver| {
            let mut best = Best::new(saver, first, is_held, limits.ceiling);
            Ok((course::follow(route, &mut best)?, best.case().clone()))
        })?;
        Ok(Self { tester, result, arrival })
    }
}

pub fn write(start: &Start, output: &mut Output, edition: &Edition) -> Result<()> {
    let cancel = &start.wrap_up.writing;
    let amber = &|| amber::script(start.bench.config, &start.failure, &edition.case, cancel);
    output.write(edition, amber, cancel, start.bench.observer)
}

/// The first format of the state did not keep the best module, but the output of that reduction still holds it.
fn earlier_output(start: &Start, output: &Output, tester: &Tester) -> Result<Option<TestCase>> {
    let ([gates], Some(path)) = (&start.gates[..], output.destinations[0].file()) else { return Ok(None) };
    let reader = SourceReader::of(start.bench);
    let Ok(earlier) = reader.open(path).and_then(|file| reader.module(&file, 0)) else { return Ok(None) };
    let (case, cancel) = (start.input.with_module(0, &earlier.module), &start.wrap_up.running);
    let is_better = case.bytes() < start.input.bytes()
        && start.leftover_text(&case).is_empty()
        && gates.admits(start.input.first_module(), &earlier.module, cancel)?
        && tester.verdict(&case, cancel)?.is_interesting();
    Ok(is_better.then_some(case))
}
