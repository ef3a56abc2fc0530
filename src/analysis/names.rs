//! The names that a module gives to its ids and to the members of its structs.

use rustc_hash::FxHashMap;
use spirv::Op;

use crate::module::{Id, Module};

/// Empty names are left out. Of two names, the first counts.
pub struct Names(FxHashMap<(Id, Option<u32>), String>);

impl Names {
    pub fn of(module: &Module) -> Self {
        let mut names = FxHashMap::default();
        for name in module.instructions.iter().take_while(|each| each.op != Op::Function).filter(|each| each.is_name())
        {
            let text = name.first_text();
            if let Some(id) = name.described_id().filter(|_| !text.is_empty()) {
                names.entry((id, name.member())).or_insert(text);
            }
        }
        Self(names)
    }

    pub fn get(&self, id: Id) -> Option<&str> {
        self.0.get(&(id, None)).map(String::as_str)
    }

    pub fn member(&self, structure: Id, index: u32) -> Option<&str> {
        self.0.get(&(structure, Some(index))).map(String::as_str)
    }
}
