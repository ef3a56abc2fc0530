//! Which test case the output holds.

use anyhow::Result;

use crate::input::TestCase;
use crate::output::{Comments, OutputVersion, Saver};

/// A replay passes through test cases that were left behind long ago. The output must not follow it back, so the best
/// one can be *held* until the engine has caught up.
pub struct Best<'a> {
    saver: &'a Saver,
    case: TestCase,
    is_held: bool,
    /// Nothing larger is written, since the user's own input would be better.
    ceiling: usize,
}

impl<'a> Best<'a> {
    /// `case` is what the output holds already.
    pub fn new(saver: &'a Saver, case: TestCase, is_held: bool, ceiling: usize) -> Self {
        Self { saver, case, is_held, ceiling }
    }

    pub fn case(&self) -> &TestCase {
        &self.case
    }

    pub fn is_held(&self) -> bool {
        self.is_held
    }

    /// Takes a test case that the engine has improved to, unless a better one is held. Says whether it did.
    pub fn offer(&mut self, case: &TestCase) -> Result<bool> {
        if self.is_held && case.bytes() >= self.case.bytes() {
            self.is_held = case.modules() != self.case.modules();
            return Ok(false);
        }
        self.is_held = false;
        self.replace(case.clone(), Vec::new())?;
        Ok(true)
    }

    /// Takes the test case that the engine has ended on, unless a smaller one is held.
    pub fn settle(&mut self, case: &TestCase, comments: Vec<Comments>) -> Result<()> {
        let is_news = case.modules() != self.case.modules() || !comments.is_empty();
        if is_news && !(self.is_held && self.case.bytes() < case.bytes()) {
            self.replace(case.clone(), comments)?;
        }
        Ok(())
    }

    pub fn hold(&mut self, case: TestCase) -> Result<()> {
        self.is_held = true;
        self.replace(case, Vec::new())
    }

    fn replace(&mut self, case: TestCase, comments: Vec<Comments>) -> Result<()> {
        self.case = case.clone();
        if case.bytes() > self.ceiling { Ok(()) } else { self.saver.save(OutputVersion { case, comments }) }
    }
}
