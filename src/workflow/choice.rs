//! Reads the user's files, and chooses among several modules in one.

use std::num::NonZeroUsize;
use std::path::Path;

use anyhow::{Result, bail, ensure};

use super::config::Source;
use super::first_run::{FirstRun, try_case};
use super::observer::Observer;
use super::workbench::Workbench;
use crate::cancel::{Cancel, Cancelled};
use crate::input::{self, Input, InputFile, Reading, TestCase};
use crate::module::Version;
use crate::oracle::MIN_DEFAULT_TIMEOUT;
use crate::tools::assembler::BrokenAssembler;
use crate::tools::validator::{Answer, Validator};

/// What a file is read with.
pub struct SourceReader<'a> {
    pub validator: Option<&'a Validator>,
    pub version: Option<Version>,
    pub observer: &'a dyn Observer,
    pub cancel: Cancel,
}

/// What the user's files hold.
pub enum Offer {
    One(TestCase),
    /// The user has left it to us which module of this file to reduce.
    Several {
        file: InputFile,
        further: Vec<Input>,
    },
}

impl<'a> SourceReader<'a> {
    pub fn of(bench: &'a Workbench) -> Self {
        Self {
            validator: bench.validator.as_ref(),
            version: bench.config.source.version,
            observer: bench.observer,
            cancel: bench.clock.overtime(MIN_DEFAULT_TIMEOUT),
        }
    }

    pub fn open(&self, path: &Path) -> Result<InputFile> {
        self.with_reading(|reading| input::open(path, reading))
    }

    pub fn module(&self, file: &InputFile, index: usize) -> Result<Input> {
        self.with_reading(|reading| file.module(index, reading))
    }

    pub fn offer(&self, source: &Source) -> Result<Offer> {
        self.observer.step("reading the input");
        let file = self.open(&source.path)?;
        if source.is_whole_file {
            let whole = self.with_reading(|reading| file.whole(reading))?;
            self.tell_notes(&whole.notes);
            return Ok(Offer::One(whole.case));
        }
        let further = self.further(source)?;
        if source.module.is_none() && file.count() > 1 {
            return Ok(Offer::Several { file, further });
        }
        Ok(Offer::One(case_of(&self.pick(&file, source.module, &source.path)?, &further)))
    }

    /// The modules of `--with`.
    pub fn further(&self, source: &Source) -> Result<Vec<Input>> {
        source.further.iter().map(|path| self.pick(&self.open(path)?, None, path)).collect()
    }

    /// The module with this number, or else the last.
    pub fn pick(&self, file: &InputFile, number: Option<NonZeroUsize>, path: &Path) -> Result<Input> {
        let (count, name) = (file.count(), path.display());
        let number = number.map_or(count, NonZeroUsize::get);
        ensure!(number <= count, "there is no module {number} in {name}; give --module a number from 1 to {count}");
        let input = self.module(file, number - 1)?;
        if count > 1 {
            self.observer.tell(&format!(
                "note: {name} holds {count} modules; taking module {number}, {}",
                file.place(number - 1)
            ));
        }
        self.tell_notes(&input.notes);
        Ok(input)
    }

    fn tell_notes(&self, notes: &[String]) {
        for note in notes {
            self.observer.tell(&format!("note: {note}"));
        }
    }

    fn with_reading<T>(&self, read: impl FnOnce(&Reading) -> Result<T>) -> Result<T> {
        let is_valid = |module: &[u8]| match self.validator {
            Some(validator) => Ok(validator.ask(module, &self.cancel)? == Answer::Valid),
            None => Ok(false),
        };
        let target_env = self.validator.and_then(|validator| validator.environment.as_deref());
        read(&Reading { version: self.version, is_valid: &is_valid, target_env, cancel: &self.cancel })
    }
}

/// Whether another module might be read where this error came up.
pub fn is_fault_of_module(error: &anyhow::Error) -> bool {
    !error.is::<Cancelled>() && !error.is::<BrokenAssembler>()
}

pub fn case_of(first: &Input, further: &[Input]) -> TestCase {
    let mut case = TestCase::binary(first.module.clone(), first.order);
    for input in further {
        case.push(input.module.clone(), input.order);
    }
    case
}

/// Runs the modules of `file` from the last to the first, until one is interesting. If none is, this gives the run
/// on the last.
pub fn last_interesting(
    bench: &Workbench,
    reader: &SourceReader,
    file: &InputFile,
    further: &[Input],
) -> Result<FirstRun> {
    let count = file.count();
    let mut first_miss = None;
    for index in (0..count).rev() {
        let name = format!("module {}, {}", index + 1, file.place(index));
        let input = match reader.module(file, index) {
            Ok(input) => input,
            Err(error) if !is_fault_of_module(&error) => return Err(error),
            Err(error) => {
                bench.observer.tell(&format!("note: skipping {name}: {error:#}"));
                continue;
            }
        };
        bench.observer.step(&format!("running the command on {name}"));
        let tried = try_case(bench, &case_of(&input, further), None)?;
        if tried.lesson.is_ok() {
            bench
                .observer
                .tell(&format!("note: the input holds {count} modules; taking the last interesting one, {name}"));
            reader.tell_notes(&input.notes);
            return Ok(tried);
        }
        first_miss.get_or_insert(tried);
        bench.clock.searching().check()?;
    }
    let Some(tried) = first_miss else { bail!("none of the {count} modules of the input can be read; see the notes") };
    bench.observer.tell(&format!("note: none of the {count} modules is interesting; the error is about the last"));
    Ok(tried)
}
