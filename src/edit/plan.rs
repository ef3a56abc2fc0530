//! Moves of several steps. Each step is repaired and analysed before the next, and may make the module larger.

use super::damage::Tidying;
use super::draft::Draft;
use super::rules::Rules;
use crate::analysis::Analysis;

/// Ids last from step to step, and indexes do not.
pub struct Plan<'a> {
    base: &'a Analysis,
    rules: &'a Rules,
    edited: Option<Analysis>,
}

impl Plan<'_> {
    /// The module after the steps so far.
    fn module(&self) -> &Analysis {
        self.edited.as_ref().unwrap_or(self.base)
    }

    /// `None` if the step does not apply or changes nothing. The plan may go on without it.
    pub fn step(&mut self, make: impl FnOnce(&mut Draft) -> Option<()>) -> Option<()> {
        let mut draft = Draft::new(self.module(), self.rules);
        make(&mut draft)?;
        if !draft.commit() {
            return None;
        }
        self.edited = Some(Analysis::new(draft.finish(Tidying::Thorough)));
        Some(())
    }
}

impl Draft<'_> {
    /// Stages the outcome of the steps as a whole new module, so that it conflicts with every other edit.
    pub fn plan(&mut self, steps: impl FnOnce(&mut Plan) -> Option<()>) -> Option<()> {
        let mut plan = Plan { base: self.base, rules: self.rules(), edited: None };
        steps(&mut plan)?;
        self.rewrite(plan.edited?.module);
        Some(())
    }
}
