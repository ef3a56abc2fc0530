//! Finds the modules in a file of any form. The content decides what a file is, never its name.
//!
//! Whatever is not assembly is first turned into bytes (`dump`, `encoded`), and `binary` finds the modules in those.

mod assembly;
mod binary;
mod case;
mod dump;
mod encoded;
mod file;
mod finder;
mod lines;
mod margin;
mod preamble;
mod reading;
mod refusal;
mod search;
mod source;
mod spelling;
mod statement;
mod template;
#[cfg(test)]
mod tests;

pub use binary::ByteOrder;
pub use case::TestCase;
pub use file::{InputFile, NoModule, WholeFile, looks_like_module, open};
pub use reading::{Input, Reading};

pub fn read(path: &std::path::Path, is_valid: &dyn Fn(&[u8]) -> bool) -> anyhow::Result<Input> {
    let _ = is_valid;
    let cancel = crate::cancel::Cancel::new();
    let validator = crate::tools::validator::Validator::find(None, &std::env::temp_dir())?;
    let is_valid = |module: &[u8]| match &validator {
        Some(validator) => Ok(validator.ask(module, &cancel)? == crate::tools::validator::Answer::Valid),
        None => Ok(false),
    };
    let reading = Reading { version: None, is_valid: &is_valid, target_env: None, cancel: &cancel };
    let file = open(path, &reading)?;
    file.module(file.count() - 1, &reading)
}
