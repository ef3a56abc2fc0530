//! The thing that is reduced: one or more modules, perhaps inside a text.

use std::borrow::Cow;
use std::sync::Arc;

use anyhow::Result;

use super::binary::ByteOrder;
use super::reading::ScriptPlace;
use super::template::TextTemplate;
use crate::cancel::Cancel;
use crate::module::{Origin, Version};
use crate::process::GivenFile;

/// All that the command is given in one run. Clones share their modules.
#[derive(Clone, Debug)]
pub struct TestCase {
    /// In little-endian bytes. There is at least one.
    modules: Vec<Arc<[u8]>>,
    /// For each module that a search has made: where in the search's start its instructions came from.
    origins: Vec<Option<Arc<[Origin]>>>,
    wrapping: Wrapping,
    /// Set if the first module came from an AmberScript, which states its data.
    pub script: Option<ScriptPlace>,
}

/// How the modules of a test case become files.
#[derive(Clone, Debug)]
enum Wrapping {
    /// Each is a binary of its own, in the byte order that it came in.
    Binaries(Vec<ByteOrder>),
    /// All are assembly within one text.
    Text(Arc<TextTemplate>),
}

impl TestCase {
    pub fn binary(module: Vec<u8>, order: ByteOrder) -> Self {
        Self {
            modules: vec![module.into()],
            origins: vec![None],
            wrapping: Wrapping::Binaries(vec![order]),
            script: None,
        }
    }

    pub(super) fn in_text(template: TextTemplate) -> Self {
        let modules = template.original_modules();
        Self { origins: vec![None; modules.len()], modules, wrapping: Wrapping::Text(Arc::new(template)), script: None }
    }

    /// Adds a further module, as a binary of its own. A whole file takes none.
    pub fn push(&mut self, module: Vec<u8>, order: ByteOrder) {
        let Wrapping::Binaries(orders) = &mut self.wrapping else { panic!("a whole file takes no further module") };
        orders.push(order);
        self.modules.push(module.into());
        self.origins.push(None);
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
        changed.origins[index] = None;
        changed
    }

    /// Records that the instructions of the module at `index` came from these of `earlier`, which is the start of a
    /// search or was itself made from that.
    pub fn made_from(mut self, earlier: &Self, index: usize, origins: &[Origin]) -> Self {
        self.origins[index] = Some(match earlier.origins(index) {
            Some(in_start) => origins.iter().map(|origin| *in_start.get((*origin)? as usize)?).collect(),
            None => origins.into(),
        });
        self
    }

    pub fn origins(&self, index: usize) -> Option<&[Origin]> {
        self.origins[index].as_deref()
    }

    /// Whether the files can express `module` at `index`. In a whole file the text around a module sets its version.
    pub fn can_hold(&self, index: usize, module: &[u8]) -> bool {
        !self.is_whole_file() || Version::of(module) == Version::of(&self.modules[index])
    }

    pub fn is_whole_file(&self) -> bool {
        matches!(self.wrapping, Wrapping::Text(_))
    }

    /// The size of all modules as binaries.
    pub fn bytes(&self) -> usize {
        self.modules.iter().map(|module| module.len()).sum()
    }

    /// The files as the command gets them, in the order of its arguments.
    pub fn files(&self, cancel: &Cancel) -> Result<Vec<GivenFile<'_>>> {
        let mut files = Vec::new();
        match &self.wrapping {
            Wrapping::Binaries(orders) => {
                for (module, order) in self.modules.iter().zip(orders) {
                    files.push(GivenFile { extension: Cow::Borrowed("spv"), content: order.apply(module) });
                }
            }
            Wrapping::Text(template) => {
                let content = Cow::Owned(template.fill(&self.modules, cancel)?);
                files.push(GivenFile { extension: Cow::Borrowed(&template.extension), content });
            }
        }
        Ok(files)
    }
}
