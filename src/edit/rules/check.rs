//! The restrictions, applied to one input.

use std::sync::Arc;

use spirv::{Op, StorageClass};

use super::forbidden;
use super::frozen::Frozen;
use super::lengths;
use super::outline::Outline;
use super::restrictions::{KeptInterface, Restrictions, Violation};
use super::trace_cache::TraceCache;
use super::undefined;
use crate::analysis::Analysis;
use crate::cancel::Cancel;
use crate::data::DataOptions;
use crate::error::Error;
use crate::evaluate::Trace;
use crate::module::{Id, Instruction, Module};

#[derive(Default)]
pub struct Rules {
    pub restrictions: Restrictions,
    frozen: Frozen,
    /// Of the input, if any of its interface is kept.
    outline: Option<Outline>,
    /// There if the evaluator judges every candidate.
    traces: Option<TraceCache>,
}

impl Rules {
    pub fn new(input: &Analysis, restrictions: Restrictions) -> Result<Self, Error> {
        let mut rules = Self { restrictions, ..Self::default() };
        rules.frozen = Frozen::new(input, &rules.restrictions)?;
        if rules.restrictions.interface != KeptInterface::Nothing {
            rules.outline = Some(Outline::of(&input.module, !rules.restrictions.anonymize));
        }
        if !input.global_instructions().any(|(_, global)| rules.is_chosen_entry(global)) {
            rules.restrictions.entry = None;
        }
        Ok(rules)
    }

    /// Tells the rules that the evaluator judges every candidate on this data. They then need not guess from the text
    /// what is undefined, and moves can go by what a run did.
    pub fn evaluated_on(self, data: Option<DataOptions>, cancel: &Cancel) -> Self {
        Self { traces: data.map(|data| TraceCache::new(data, cancel.clone())), ..self }
    }

    pub fn trace(&self, module: &Analysis) -> Option<Arc<Trace>> {
        self.traces.as_ref()?.trace(&module.module)
    }

    /// Judges a candidate that edits made from `base`.
    pub fn check(&self, base: &Analysis, candidate: &Module) -> Result<(), Violation> {
        if !self.frozen.is_intact(candidate) {
            let has_target = self.restrictions.target_function.is_some();
            return Err(if has_target { Violation::OutsideTarget } else { Violation::Interface });
        }
        self.check_entry(candidate)?;
        if self.restrictions.interface == KeptInterface::Used {
            self.check_outline(candidate)?;
        }
        if forbidden::is_added(&base.module, candidate) {
            return Err(Violation::Specification);
        }
        if lengths::is_any_longer(&base.module, candidate) {
            return Err(Violation::LongerArray);
        }
        if self.restrictions.no_undefined && self.seems_undefined(base, candidate) {
            return Err(Violation::Undefined);
        }
        let traces = self.traces.as_ref().filter(|_| self.restrictions.stays_defined);
        if traces.is_some_and(|traces| traces.becomes_undefined(&base.module, candidate)) {
            return Err(Violation::Undefined);
        }
        Ok(())
    }

    fn seems_undefined(&self, base: &Analysis, candidate: &Module) -> bool {
        // The evaluator tries only some data, and on other data an `OpUndef` may come to matter.
        let undefs = |module: &Module| module.instructions.iter().filter(|each| each.op == Op::Undef).count();
        undefined::drops_non_uniform(base, candidate)
            || match self.traces {
                Some(_) if !self.restrictions.stays_defined => undefs(candidate) > undefs(&base.module),
                _ => undefined::is_added(base, &Analysis::new(candidate.clone())),
            }
    }

    /// Judges a module whose instructions cannot be traced back to the input's, such as the output of an optimizer.
    /// Whether it is defined is left to the evaluator.
    pub fn check_foreign(&self, module: &Module) -> Result<(), Violation> {
        if self.restrictions.target_function.is_some() && !self.frozen.is_found_in(module) {
            return Err(Violation::OutsideTarget);
        }
        self.check_entry(module)?;
        self.check_outline(module)
    }

    fn check_entry(&self, module: &Module) -> Result<(), Violation> {
        if self.restrictions.entry.is_some() && !module.instructions.iter().any(|each| self.is_chosen_entry(each)) {
            return Err(Violation::EntryPoint);
        }
        Ok(())
    }

    fn check_outline(&self, module: &Module) -> Result<(), Violation> {
        let Some(input) = &self.outline else { return Ok(()) };
        let outline = Outline::of(module, !self.restrictions.anonymize);
        let fits = match self.restrictions.interface {
            KeptInterface::Used => outline.is_usable_for(input),
            _ => outline == *input,
        };
        if fits { Ok(()) } else { Err(Violation::Interface) }
    }

    /// Whether this is the entry point that the user asked for by name.
    pub fn is_chosen_entry(&self, instruction: &Instruction) -> bool {
        instruction.op == Op::EntryPoint
            && self.restrictions.entry.as_ref().is_some_and(|name| *name == instruction.first_text())
    }

    /// Whether any change to this instruction would be refused.
    pub fn is_frozen(&self, instruction: &Instruction) -> bool {
        self.frozen.contains(instruction)
    }

    /// Whether a frozen instruction mentions the id, which therefore has to stay defined.
    pub fn is_pinned(&self, id: Id) -> bool {
        self.frozen.pins(id)
    }

    /// Whether the repair step has to leave a declaration that has become unused.
    pub fn holds_on_to(&self, instruction: &Instruction) -> bool {
        let is_kept_output = self.restrictions.interface == KeptInterface::Used
            && instruction.variable_class() == Some(StorageClass::Output);
        is_kept_output || self.is_frozen(instruction) || instruction.id.is_some_and(|id| self.is_pinned(id))
    }

    /// Whether a lost value of this type can be replaced by a global one.
    pub fn has_stand_in(&self, module: &Analysis, ty: Id) -> bool {
        if self.restrictions.no_undefined { module.allows_null(ty) } else { module.allows_undef(ty) }
    }

    /// Whether a buffer may be added for the sake of keeping values alive.
    pub fn allow_new_resources(&self) -> bool {
        let Restrictions { target_function, no_undefined, interface, .. } = self.restrictions;
        target_function.is_none() && !no_undefined && interface == KeptInterface::Nothing
    }
}
