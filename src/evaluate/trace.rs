//! What a run did, for edits that would not have changed it.

use rustc_hash::{FxHashMap, FxHashSet};

use super::error::EvaluationError;
use super::execution::{Images, Shader};
use super::machine::dispatch::Limits;
use super::machine::processor::Observed;
use super::machine::program::{Watch, Watched};
use crate::cancel::Cancel;
use crate::data::DataOptions;
use crate::module::{Id, Module};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Trace {
    /// The labels of the blocks that ran.
    pub blocks: FxHashSet<Id>,
    /// The bits of each component, for every scalar and vector that was computed and was always exactly the same.
    pub constants: FxHashMap<Id, Vec<u64>>,
    steps: u64,
    leaves_images: bool,
}

impl Trace {
    /// Whether a module that was made from the traced one is defined on the same data too.
    pub fn stays_defined(&self, candidate: &Module, options: &DataOptions, cancel: &Cancel) -> bool {
        let images = if self.leaves_images { Images::Any } else { Images::Ours };
        let shader = Shader::new(candidate, options, Watch::Nothing, cancel);
        shader.and_then(|shader| shader.defined_runs(Limits::compared_to(self.steps), images)).is_ok()
    }
}

/// Fails unless the module is defined on this data.
pub fn trace(module: &Module, options: &DataOptions, cancel: &Cancel) -> Result<Trace, EvaluationError> {
    let execution =
        Shader::new(module, options, Watch::Values, cancel)?.defined_runs(Limits::FULL, Images::Any)?.swap_remove(0);
    let (steps, leaves_images) = (execution.evaluation.steps, execution.diagnostics.outside_image.is_some());
    let mut trace = Trace { steps, leaves_images, ..Trace::default() };
    for (subject, observed) in execution.observed {
        match (subject, observed) {
            (Watched::Block(label), Observed::Always(_)) => {
                trace.blocks.insert(label);
            }
            (Watched::Value(id), Observed::Always(bits)) => {
                trace.constants.insert(id, bits);
            }
            _ => {}
        }
    }
    Ok(trace)
}
