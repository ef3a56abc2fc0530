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
