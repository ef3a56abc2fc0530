//! A module as it goes to the oracle, and the order in which one is smaller than another.

use sha2::{Digest as _, Sha256};

use crate::analysis::Analysis;
use crate::error::Error;
use crate::module::words::to_words;
use crate::module::{ASSEMBLER, Module, SerialIssuer, Serials};
use crate::passes;

pub type Digest = [u8; 32];

pub struct Candidate {
    pub bytes: Vec<u8>,
    pub digest: Digest,
    pub serials: Serials,
    weight: Weight,
}

/// What makes one module larger than another, the weightiest first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Weight {
    texts_to_anonymize: usize,
    bytes: usize,
    id_bound: u32,
    names_another_generator: bool,
}

impl Candidate {
    pub fn new(module: &Module, anonymize: bool) -> Self {
        let bytes = module.to_bytes();
        let serials = Serials::of(module);
        let weight = Weight {
            texts_to_anonymize: if anonymize { passes::secret_count(&Analysis::new(module.clone())) } else { 0 },
            bytes: bytes.len(),
            id_bound: module.header.bound,
            names_another_generator: module.header.generator != ASSEMBLER,
        };
        Self { digest: Sha256::digest(&bytes).into(), bytes, serials, weight }
    }

    /// Every accepted step is smaller by this order, so a reduction ends.
    pub fn is_smaller_than(&self, other: &Self) -> bool {
        self.weight.cmp(&other.weight).then_with(|| to_words(&self.bytes).cmp(to_words(&other.bytes))).is_lt()
    }

    /// Reads the bytes afresh, as a later reduction would.
    pub fn read(&self, issuer: &mut SerialIssuer) -> Result<Module, Error> {
        let mut module = Module::parse(&self.bytes)?;
        self.serials.restore(&mut module, issuer);
        Ok(module)
    }
}
