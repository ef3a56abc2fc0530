//! Reads the user's files.

use std::num::NonZeroUsize;
use std::path::Path;

use anyhow::{Result, ensure};

use super::config::Source;
use crate::cancel::{Cancel, Cancelled};
use crate::input::{self, Input, InputFile, Reading, TestCase};
use crate::module::Version;
use crate::observer::Observer;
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
pub enum SourceContent {
    One(TestCase),
    /// The user has left it to us which module of this file to reduce.
    Several {
        file: InputFile,
        further: Vec<Input>,
    },
}

impl SourceReader<'_> {
    pub fn open(&self, path: &Path) -> Result<InputFile> {
        self.with_reading(|reading| input::open(path, reading))
    }

    pub fn module(&self, file: &InputFile, index: usize) -> Result<Input> {
        self.with_reading(|reading| file.module(index, reading))
    }

    pub fn read(&self, source: &Source) -> Result<SourceContent> {
        self.observer.step("reading the input");
        let file = self.open(&source.path)?;
        if source.is_whole_file {
            let whole = self.with_reading(|reading| file.whole(reading))?;
            self.tell_notes(&whole.notes);
            return Ok(SourceContent::One(whole.case));
        }
        let further = self.further(source)?;
        if source.module.is_none() && file.count() > 1 {
            return Ok(SourceContent::Several { file, further });
        }
        Ok(SourceContent::One(case_of(&self.pick(&file, source.module, &source.path)?, &further)))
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

    pub fn tell_notes(&self, notes: &[String]) {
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
    case.script = first.script.clone();
    for input in further {
        case.push(input.module.clone(), input.order);
    }
    case
}
