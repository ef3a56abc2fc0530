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
}

/// Fails unless the module is defined on this data.
pub fn trace(module: &Module, options: &DataOptions, cancel: &Cancel) -> Result<Trace, EvaluationError> {
    let execution =
        Shader::new(module, options, Watch::Values, cancel)?.defined_runs(Limits::FULL, Images::Any)?.swap_remove(0);
    let mut trace = Trace::default();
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
