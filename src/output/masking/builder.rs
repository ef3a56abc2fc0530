//! Collects what must not be shared under `--anonymize`.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::path::Path;
use std::sync::Arc;

use super::folders;
use super::free_text::is_credential;
use super::matching::MIN_BYTES;
use super::phrases::PhraseListBuilder;
use super::secrets::Secrets;
use crate::engine;
use crate::pattern::pattern;

/// A shorter value of an environment variable is a switch or a number.
const MIN_VARIABLE_BYTES: usize = 8;

#[derive(Default)]
pub struct SecretsBuilder {
    names: PhraseListBuilder,
    surroundings: PhraseListBuilder,
}

impl SecretsBuilder {
    /// The text of `inputs`. What one of the `shared` modules still holds is no secret, and the command may need it:
    /// the name of an entry point, say.
    pub fn add_modules(&mut self, inputs: &[Arc<[u8]>], shared: &[Arc<[u8]>]) {
        let kept: BTreeSet<String> = shared.iter().flat_map(|module| engine::texts(module)).collect();
        for text in inputs.iter().flat_map(|module| engine::texts(module)).filter(|text| !kept.contains(text)) {
            self.add_text(&text);
            short_forms(&text).filter(|name| !kept.contains(*name)).for_each(|name| self.add_text(name));
        }
    }

    /// A tool quotes one line of a string at a time.
    pub(super) fn add_text(&mut self, text: &str) {
        for line in text.lines().map(str::trim) {
            if line.len() >= MIN_BYTES && line.contains(char::is_alphanumeric) {
                self.names.add(line.as_bytes());
            }
        }
        // The disassembler makes an id of a name by replacing each byte that may not stand in one.
        let as_id: Vec<u8> = text.bytes().map(|byte| if byte.is_ascii_alphanumeric() { byte } else { b'_' }).collect();
        if text.len() >= MIN_BYTES && !text.trim().contains('\n') && as_id.iter().any(u8::is_ascii_alphanumeric) {
            self.names.add(&as_id);
        }
    }

    /// The name of an input, with and without each extension: `water.frag.spv`, `water.frag` and `water`.
    pub fn add_file(&mut self, path: &Path) {
        let Some(name) = path.file_name() else { return };
        self.add_personal(name);
        let name = name.as_encoded_bytes();
        for dot in memchr::memchr_iter(b'.', name).filter(|&dot| dot >= MIN_BYTES) {
            self.names.add(&name[..dot]);
        }
        self.add_folders(path);
    }

    /// The folders that a word of the command names.
    pub fn add_word(&mut self, word: &str) {
        pattern!(NAME, r"(?:^-[IL])?([\w.-]+)");
        let shown = folders::hide_in_word(word);
        for name in NAME.captures_iter(word).filter(|found| !shown.contains(&found[1])) {
            self.add_folder(&name[1]);
        }
    }

    /// Adds who the user is and where they work.
    pub fn finish(mut self, working_folder: &Path) -> Secrets {
        if let Some(home) = std::env::home_dir().filter(|home| home.parent().is_some()) {
            self.add_personal(home.as_os_str());
            self.add_personal(home.file_name().unwrap_or_default());
        }
        let people = ["USER", "LOGNAME", "USERNAME", "USERDOMAIN", "HOSTNAME", "COMPUTERNAME"];
        for name in people.into_iter().filter_map(std::env::var_os).chain([gethostname::gethostname()]) {
            self.add_personal(&name);
            self.add_personal(name.to_string_lossy().split('.').next().unwrap_or_default().as_ref());
        }
        if working_folder != std::env::temp_dir() {
            self.add_personal(working_folder.file_name().unwrap_or_default());
        }
        self.add_folders(working_folder);
        for (name, value) in std::env::vars_os().filter(|(_, value)| value.len() >= MIN_VARIABLE_BYTES) {
            if is_credential(&name.to_string_lossy()) { &mut self.names } else { &mut self.surroundings }
                .add(value.as_encoded_bytes());
        }
        let working_folder = working_folder.to_owned();
        Secrets { names: self.names.finish(), surroundings: self.surroundings.finish(), working_folder }
    }

    fn add_folders(&mut self, path: &Path) {
        path.parent().into_iter().flatten().for_each(|name| self.add_folder(&name.to_string_lossy()));
    }

    /// A tool may print the name of a folder without a path around it. `build` and `shaders` tell nothing.
    fn add_folder(&mut self, name: &str) {
        let is_plain = name.chars().all(|letter| letter.is_ascii_lowercase());
        if name.len() >= MIN_BYTES && !is_plain && !folders::is_system_folder(name) {
            self.surroundings.add(name.as_bytes());
        }
    }

    /// Even a short name of a person or a machine tells something, so it is hidden where it is a word of its own.
    fn add_personal(&mut self, name: &OsStr) {
        if name.len() > 1 {
            self.names.add(name.as_encoded_bytes());
        }
    }
}

/// What a tool may print in place of a whole name: `blend` for glslang's `blend(vf4;`, and the last part of a path.
fn short_forms(text: &str) -> impl Iterator<Item = &str> {
    pattern!(FUNCTION, r"^@?([\w:]+)\(");
    pattern!(FILE, r"^.*[/\\]([\w. +-]+\.\w+)$");
    [&FUNCTION, &FILE].into_iter().filter_map(|form| Some(form.captures(text)?.get(1)?.as_str()))
}
