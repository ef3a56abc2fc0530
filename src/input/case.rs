//! The thing that is reduced: one or more modules, perhaps inside a text.

use std::borrow::Cow;
use std::sync::Arc;

use anyhow::Result;

use super::binary::ByteOrder;
use crate::cancel::Cancel;
use crate::process::GivenFile;

/// All that the command is given in one run. Clones share their modules.
#[derive(Clone, Debug)]
pub struct TestCase {
    /// In little-endian bytes. There is at least one.
    modules: Vec<Arc<[u8]>>,
    wrapping: Wrapping,
}

/// How the modules of a test case become files.
#[derive(Clone, Debug)]
enum Wrapping {
    /// Each is a binary of its own, in the byte order that it came in.
    Binaries(Vec<ByteOrder>),
}

impl TestCase {
    pub fn binary(module: Vec<u8>, order: ByteOrder) -> Self {
        Self { modules: vec![module.into()], wrapping: Wrapping::Binaries(vec![order]) }
    }

    /// Adds a further module, as a binary of its own.
    pub fn push(&mut self, module: Vec<u8>, order: ByteOrder) {
        let Wrapping::Binaries(orders) = &mut self.wrapping;
        orders.push(order);
        self.modules.push(module.into());
    }

    pub fn modules(&self) -> &[Arc<[u8]>] {
        &self.modules
    }

    pub fn first_module(&self) -> &[u8] {
        &self.modules[0]
    }

    /// The same test case with `module` at `index`.
    pub fn with_module(&self, index: usize, module: &[u8]) -> Self {
        let mut changed = self.clone();
        changed.modules[index] = module.into();
        changed
    }

    pub fn is_whole_file(&self) -> bool {
        !matches!(self.wrapping, Wrapping::Binaries(_))
    }

    /// Of the text around the modules of a whole file.
    pub fn text_digest(&self) -> Option<String> {
        None
    }

    /// The size of all modules as binaries.
    pub fn bytes(&self) -> usize {
        self.modules.iter().map(|module| module.len()).sum()
    }

    /// The files as the command gets them, in the order of its arguments.
    pub fn files(&self, _cancel: &Cancel) -> Result<Vec<GivenFile<'_>>> {
        let Wrapping::Binaries(orders) = &self.wrapping;
        let binary = |(module, order): (_, &ByteOrder)| GivenFile {
            extension: Cow::Borrowed("spv"),
            content: order.apply(Arc::as_ref(module)),
        };
        Ok(self.modules.iter().zip(orders).map(binary).collect())
    }
}
