//! The text in a module, for a caller that has to say what anonymizing left.

use rustc_hash::FxHashSet;

use crate::analysis::Analysis;
use crate::module::Module;
use crate::passes;

fn raw_texts(module: &[u8]) -> Vec<Vec<u8>> {
    let all = Module::parse(module).map(|module| passes::text_bytes(&Analysis::new(module))).unwrap_or_default();
    let mut seen = FxHashSet::default();
    all.into_iter().filter(|text| seen.insert(text.clone())).collect()
}

fn readable(text: impl AsRef<[u8]>) -> String {
    String::from_utf8_lossy(text.as_ref()).into_owned()
}

/// Every piece of text in a module, once each; extension and import names aside.
pub fn texts(module: &[u8]) -> Vec<String> {
    raw_texts(module).iter().map(readable).collect()
}

/// The text in `result` that stems from `input`: what anonymizing had to leave.
pub fn leftover_text(input: &[u8], result: &[u8]) -> Vec<String> {
    let original = FxHashSet::from_iter(raw_texts(input));
    raw_texts(result)
        .iter()
        .filter(|text| !passes::is_scrambled(text) || original.contains(*text))
        .map(readable)
        .collect()
}

/// Whether the module holds source text or a file path.
pub fn holds_source_or_path(module: &[u8]) -> bool {
    Module::parse(module).is_ok_and(|module| passes::holds_source_or_path(&Analysis::new(module)))
}
