//! Finds the modules in a file of any form. The content decides what a file is, never its name.
//!
//! Whatever is not assembly is first turned into bytes (`dump`, `encoded`), and `binary` finds the modules in those.

mod assembly;
mod binary;
mod case;
mod compilers;
mod dump;
mod encoded;
mod file;
mod lines;
mod margin;
mod reading;
mod refusal;
mod search;
mod source;
mod template;
#[cfg(test)]
mod tests;
mod text_mode;

#[cfg(test)]
pub use binary::ByteOrder;
pub use case::TestCase;
pub use compilers::how_to_get_lines;
pub use file::{InputFile, NoModule, looks_like_module, open};
pub use reading::{Input, Reading};
