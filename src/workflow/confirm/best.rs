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
            if case.modules() == self.case.modules() {
                // The engine's copy has origins, which a stored one may lack.
                (self.case, self.is_held) = (case.clone(), false);
            }
            return Ok(false);
        }
        self.is_held = false;
        self.replace(case.clone())?;
        Ok(true)
    }

    /// Takes the test case that the engine has ended on, unless a smaller one is held.
    pub fn settle(&mut self, case: &TestCase) -> Result<()> {
        if case.modules() == self.case.modules() {
            self.case = case.clone();
        } else if !(self.is_held && self.case.bytes() < case.bytes()) {
            self.replace(case.clone())?;
        }
        Ok(())
    }

    pub fn hold(&mut self, case: TestCase) -> Result<()> {
        self.is_held = true;
        self.replace(case)
    }

    /// Saves the test case once more, with comments.
    pub fn comment(&self, comments: Vec<Comments>) -> Result<()> {
        if self.case.bytes() > self.ceiling {
            return Ok(());
        }
        self.saver.save(OutputVersion { case: self.case.clone(), comments })
    }

    fn replace(&mut self, case: TestCase) -> Result<()> {
        self.case = case;
        self.comment(Vec::new())
    }
}
