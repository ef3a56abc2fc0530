//! What a module did when the evaluator ran it.

use std::sync::{Arc, Mutex};

use crate::cancel::Cancel;
use crate::data::DataOptions;
use crate::evaluate::{Trace, trace};
use crate::module::Module;
use crate::threads::lock;

pub struct TraceCache {
    data: DataOptions,
    /// That of the whole reduction, which uses no trace once it is raised.
    cancel: Cancel,
    /// Many drafts in a row are made from one module, and each may ask.
    latest: Mutex<Option<Traced>>,
}

struct Traced {
    module: Vec<u8>,
    trace: Option<Arc<Trace>>,
}

impl TraceCache {
    pub fn new(data: DataOptions, cancel: Cancel) -> Self {
        Self { data, cancel, latest: Mutex::new(None) }
    }

    pub fn becomes_undefined(&self, base: &Module, candidate: &Module) -> bool {
        self.trace(base).is_some_and(|trace| !trace.stays_defined(candidate, &self.data, &self.cancel))
    }

    /// `None` if the module cannot be evaluated, or is undefined.
    pub fn trace(&self, module: &Module) -> Option<Arc<Trace>> {
        let bytes = module.to_bytes();
        let mut latest = lock(&self.latest);
        if latest.as_ref().is_none_or(|traced| traced.module != bytes) {
            let trace = trace(module, &self.data, &self.cancel).ok().map(Arc::new);
            *latest = Some(Traced { module: bytes, trace });
        }
        latest.as_ref()?.trace.clone()
    }
}

#[cfg(test)]
mod tests {
    use super::TraceCache;
    use crate::cancel::Cancel;
    use crate::data::DataOptions;
    use crate::evaluate::{EvaluationError, trace};
    use crate::module::Module;
    use crate::tests::compile;

    fn shader(body: &str) -> Module {
        let source = format!("layout(binding = 0) buffer B {{ uint word; }}; void main() {{ {body} }}");
        Module::parse(&compile("comp", &source)).unwrap()
    }

    #[test]
    fn only_a_defined_module_holds_its_candidates_to_being_defined() {
        let (defined, undefined) = (shader("word = 1u;"), shader("uint unset; word = unset;"));
        let cache = TraceCache::new(DataOptions::default(), Cancel::new());
        assert!(!cache.becomes_undefined(&undefined, &undefined) && !cache.becomes_undefined(&undefined, &defined));
        assert!(cache.becomes_undefined(&defined, &undefined) && !cache.becomes_undefined(&defined, &defined));
    }

    #[test]
    fn a_trace_can_be_cancelled() {
        let (module, cancel) = (shader("word = 1u;"), Cancel::new());
        let cache = || TraceCache::new(DataOptions::default(), cancel.clone());
        assert!(cache().trace(&module).is_some());
        cancel.cancel();
        assert!(cache().trace(&module).is_none());
        let endless = shader("while (word != 0u) {}");
        assert!(matches!(trace(&endless, &DataOptions::default(), &cancel), Err(EvaluationError::Cancelled(_))));
    }
}
