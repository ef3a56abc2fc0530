//! Cuts that take two modules at once: an output of one, together with the input of another that reads it.
//!
//! A harness or a linker may insist that the two match, and then neither can go alone.

use spirv::StorageClass;

use crate::input::TestCase;
use crate::module::{Module, SerialIssuer, Serials};
use crate::passes::{locations, without_location};

/// The modules at two indexes of a test case, and a location that the first writes and the second reads.
#[derive(Clone, Copy)]
pub struct StageLink {
    pub writer: usize,
    pub reader: usize,
    pub location: u32,
}

pub fn links_in(case: &TestCase) -> Vec<StageLink> {
    let modules: Vec<Option<Module>> = case.modules().iter().map(|module| Module::parse(module).ok()).collect();
    let locations_of = |index: usize, class| modules[index].as_ref().map(|it| locations(it, class)).unwrap_or_default();
    let mut links = Vec::new();
    for writer in 0..modules.len() {
        let outputs = locations_of(writer, StorageClass::Output);
        for reader in (0..modules.len()).filter(|reader| *reader != writer) {
            let inputs = locations_of(reader, StorageClass::Input);
            links.extend(outputs.intersection(&inputs).map(|&location| StageLink { writer, reader, location }));
        }
    }
    links
}

impl StageLink {
    pub fn cut_from(self, case: &TestCase) -> Option<TestCase> {
        let without = |case: &TestCase, index: usize, class| {
            let before = Module::parse(&case.modules()[index]).ok()?;
            let after = without_location(&before, class, self.location)?;
            let origins = Serials::of(&after).origins(&SerialIssuer::new(&before));
            Some(case.with_module(index, &after.to_bytes()).made_from(case, index, &origins))
        };
        without(&without(case, self.writer, StorageClass::Output)?, self.reader, StorageClass::Input)
    }
}
