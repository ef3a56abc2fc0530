//! What must not be shared under `--anonymize`, and taking it out of text.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bstr::ByteSlice;

use super::folders::{self, MASK};
use super::phrases::{PhraseList, PhraseListBuilder};
use crate::engine;
use crate::pattern::pattern;
use crate::process::{is_text, without_colours};

/// Shorter text tells nothing, and is a part of too many words.
const MIN_BYTES: usize = 4;
/// A shorter value of an environment variable is a switch or a number.
const MIN_VARIABLE_BYTES: usize = 8;
/// Half of all inputs have one of these names, and a script has it for reasons of its own.
const COMMON_NAMES: &[&str] =
    &["main", "test", "shader", "module", "input", "output", "param", "true", "false", "done", "exit", "case", "read"];
/// The options that a compiler takes with a name right behind them.
const BEFORE_NAME: &[&[u8]] = &[b"-D", b"-U", b"-I", b"/D"];

pub struct Secrets {
    /// The names of the input, the user and the machine.
    names: PhraseList,
    /// What a command or a script may hold by chance, and is therefore hidden only in what a tool printed.
    surroundings: PhraseList,
    working_folder: PathBuf,
}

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
        }
    }

    /// A tool quotes one line of a string at a time.
    fn add_text(&mut self, text: &str) {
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

    /// The name of an input, with each number of its extensions: `water.frag.spv`, `water.frag` and `water`.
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
        pattern!(CREDENTIAL, "TOKEN|SECRET|PASSW|_KEY");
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
            let is_credential = CREDENTIAL.is_match(&name.to_string_lossy());
            if is_credential { &mut self.names } else { &mut self.surroundings }.add(value.as_encoded_bytes());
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

    /// Even a short one tells something, so it is hidden where it is a word of its own.
    fn add_personal(&mut self, name: &OsStr) {
        if name.len() > 1 {
            self.names.add(name.as_encoded_bytes());
        }
    }
}

impl Secrets {
    /// For what a tool printed: no secret is left even inside a word, and of a path only the last part.
    pub fn hide_in_output(&self, text: &str) -> String {
        // Colour codes go first, since one may stand in the middle of a secret. Secrets go before folders, since a
        // line of source with a slash in it would no longer be known afterwards.
        folders::hide_in_output(&self.without_secrets(&without_colours(text), MASK))
    }

    /// For a file that a tool wrote. `None` for a binary with something to hide, which a mask might break.
    pub fn hide_in_written(&self, content: &[u8]) -> Option<Vec<u8>> {
        pattern!(STRING, r"[ -~]{8,}");
        let text = content.to_str_lossy();
        if is_text(content) {
            return Some(self.hide_in_output(&text).into_bytes());
        }
        let has_secret = |string: regex::Match| self.hide_in_output(string.as_str()) != string.as_str();
        let has_name = !find(&[&self.names], content, |found| found.len() >= MIN_BYTES).is_empty();
        (!has_name && !STRING.find_iter(&text).any(has_secret)).then(|| content.to_vec())
    }

    /// For a regular expression, which then finds the same text and more.
    pub fn hide_in_pattern(&self, pattern: &str) -> String {
        self.without_secrets(&folders::hide_in_pattern(pattern), ".*")
    }

    /// For a word of a command: as [`hide_in_name`](Self::hide_in_name), and a path loses its folders.
    pub fn hide_in_word(&self, word: &[u8]) -> Vec<u8> {
        let text = word.to_str_lossy();
        let value = text.rsplit('=').next().unwrap_or_default();
        // A word such as `build` is more often a subcommand than the folder of that name.
        let is_plain = value.bytes().all(|byte| byte.is_ascii_lowercase() || b"./\\".contains(&byte));
        if !is_plain && Path::new(value).iter().count() == 1 && self.working_folder.join(value).is_dir() {
            return self.hide_in_name(format!("{}{MASK}", &text[..text.len() - value.len()]).as_bytes());
        }
        let hidden = folders::hide_in_word(&text);
        self.hide_in_name(if hidden == text { word } else { hidden.as_bytes() })
    }

    /// For a name that must go on working. A name such as `heatLevel` is no part of it by chance, but a variable
    /// `loop` must leave `--loop-peeling` alone.
    pub fn hide_in_name(&self, word: &[u8]) -> Vec<u8> {
        replaced(word, &find(&[&self.names], word, |found| is_meant(word, found)), MASK)
    }

    /// For a script or another text file of the user's. Whether it still works has to be tried.
    pub fn hide_in_file(&self, content: &[u8]) -> Vec<u8> {
        pattern!(COMMENT, r"^\s*(#|//|::|(?i:rem))\s");
        let mut hidden = Vec::new();
        for line in replaced(content, &self.names_in_file(content), MASK).lines_with_terminator() {
            let text = line.to_str_lossy();
            let shown = match COMMENT.find(&text) {
                Some(mark) => mark.as_str().to_owned() + &folders::hide_in_output(&text[mark.end()..]),
                None => folders::hide_in_script(&text, |_| {}),
            };
            hidden.extend(if shown == text { line } else { shown.as_bytes() });
        }
        hidden
    }

    /// The names that a file of the user's gives away.
    pub fn names_in(&self, content: &[u8]) -> BTreeSet<String> {
        let spelt = |text: &[u8], found: Vec<Range<usize>>| {
            found.into_iter().map(|found| text[found].to_str_lossy().into_owned()).collect()
        };
        if is_text(content) {
            return spelt(content, self.names_in_file(content));
        }
        if let Some((encoding, _)) = encoding_rs::Encoding::for_bom(content) {
            let text = encoding.decode(content).0;
            return spelt(text.as_bytes(), self.names_in_file(text.as_bytes()));
        }
        // A binary holds any short or plain word by chance.
        let is_telling = |name: &[u8]| name.len() > MIN_BYTES && !is_ordinary_word(name) && !is_common(name);
        spelt(content, find(&[&self.names], content, |found| is_telling(&content[found.clone()])))
    }

    /// The names, and the paths with folders of their own. A scratch file's path tells nothing.
    pub fn names_and_paths_in(&self, content: &[u8]) -> BTreeSet<String> {
        let mut found = self.names_in(content);
        if is_text(content) {
            folders::hide_in_script(&content.to_str_lossy(), |path| {
                found.extend((!Path::new(path).starts_with(std::env::temp_dir())).then(|| path.to_owned()));
            });
        }
        found
    }

    fn names_in_file(&self, text: &[u8]) -> Vec<Range<usize>> {
        let counts = |found: &Range<usize>| found.len() >= MIN_BYTES && !is_common(&text[found.clone()]);
        find(&[&self.names], text, |found| counts(found) && is_meant(text, found))
    }

    fn without_secrets(&self, text: &str, mask: &str) -> String {
        let text = text.as_bytes();
        let counts = |found: &Range<usize>| found.len() >= MIN_BYTES || stands_alone(text, found);
        replaced(text, &find(&[&self.names, &self.surroundings], text, counts), mask).to_str_lossy().into_owned()
    }
}

/// Where `text` has a phrase that `counts`, in order. Those that overlap are joined.
fn find(lists: &[&PhraseList], text: &[u8], counts: impl Fn(&Range<usize>) -> bool) -> Vec<Range<usize>> {
    let mut all: Vec<Range<usize>> = Vec::new();
    for start in 0..text.len() {
        let lengths = lists.iter().flat_map(|list| list.lengths_at_start(&text[start..]));
        let Some(end) = lengths.map(|length| start + length).filter(|&end| counts(&(start..end))).max() else {
            continue;
        };
        match all.last_mut() {
            Some(last) if start < last.end => last.end = last.end.max(end),
            _ => all.push(start..end),
        }
    }
    all
}

fn replaced(text: &[u8], found: &[Range<usize>], mask: &str) -> Vec<u8> {
    let (mut shown, mut done) = (Vec::new(), 0);
    for range in found {
        shown.extend(&text[done..range.start]);
        shown.extend(mask.as_bytes());
        done = range.end;
    }
    shown.extend(&text[done..]);
    shown
}

/// Whether a name in a command or a script is that name, and not a part of some other word or an option.
fn is_meant(text: &[u8], found: &Range<usize>) -> bool {
    const MAX_WORD_BYTES: usize = 256;
    let before = &text[found.start.saturating_sub(MAX_WORD_BYTES)..found.start];
    let lead = before.rsplit(|byte| byte.is_ascii_whitespace() || b"'\"".contains(byte)).next().unwrap_or_default();
    let is_in_define = BEFORE_NAME.iter().any(|option| lead.starts_with(option));
    let is_in_option = lead.starts_with(b"-") && !lead.contains(&b'=') && !lead.contains(&b'/');
    (found.len() >= MIN_BYTES && (is_in_define || !is_ordinary_word(&text[found.clone()])))
        || (stands_alone(text, found) && !is_in_option)
}

/// Also what the language or the compiler has put into the input: built-in names, types, and its own settings.
fn is_common(name: &[u8]) -> bool {
    pattern!(
        STANDARD,
        r"(?x) ^( (gl|GL)_\w+ | (target-env|client)\x20[a-z]+[\d.]+ | entry-point\x20main | \#version\x20\d+
          | (void|bool|u?int|half|float|double|[biud]?vec|d?mat) [\dx]* (_t)? )$"
    );
    str::from_utf8(name).is_ok_and(|name| COMMON_NAMES.contains(&name) || STANDARD.is_match(name))
}

/// Such as `color`, `Sample` or `loop-peeling`.
fn is_ordinary_word(name: &[u8]) -> bool {
    name[0].is_ascii_alphabetic() && name[1..].iter().all(|byte| byte.is_ascii_lowercase() || *byte == b'-')
}

fn stands_alone(text: &[u8], found: &Range<usize>) -> bool {
    let neighbours = [text[..found.start].last(), text.get(found.end)];
    !neighbours.into_iter().flatten().any(u8::is_ascii_alphanumeric)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn secrets() -> Secrets {
        let mut secrets = SecretsBuilder::default();
        for text in ["heatLevel", "loop", "Sample", "größe.x", "float a = b / c;\n  // Секрет\n"] {
            secrets.add_text(text);
        }
        secrets.add_file(Path::new("shaders/Deep_Water.frag.spv"));
        secrets.finish(Path::new("/studio/Zeus"))
    }

    #[test]
    fn output_loses_names_lines_and_folders() {
        for (printed, shown) in [
            ("at %my_heatLevel2 and %gr____e_x", "at %my____2 and %___"),
            ("3: float a = b / c; // Секрет", "3: ___ ___"),
            ("in /studio/Zeus, at build/Apollo/cache.bin:3", "in ___/___, at ___/cache.bin:3"),
            (r"(Apollo/out) C:\art\Apollo\a.frag", "(___/out) C:___/a.frag"),
            ("/srv/Big Apollo/a.frag: bad", "___/a.frag: bad"),
            (r"C:\Big Apollo\a.frag, Apollo\lake.frag", "C:___/a.frag, ___/lake.frag"),
            ("a colo\x1b[1mured heat\x1b[mLevel", "a coloured ___"),
            (r"and/or 1000/2000 I/O a\n", r"and/or 1000/2000 I/O a\n"),
        ] {
            assert_eq!(secrets().hide_in_output(printed), shown);
        }
    }

    #[test]
    fn a_command_loses_names_and_keeps_its_options() {
        for (word, shown) in [
            ("-DheatLevel=1", "-D___=1"),
            ("-DUSE_loop", "-DUSE____"),
            ("--keep-heatLevels", "--keep-___s"),
            ("--entry=loop", "--entry=___"),
            ("Deep_Water.json", "___.json"),
            ("-I/studio/Zeus/include", "-I___/include"),
            ("-I/srv/Big Apollo", "-I___/___"),
            ("-IApollo", "-I___"),
            ("--cache=/srv/Big Apollo/a.bin", "--cache=___/a.bin"),
            (
                "tool {} -o Apollo/a.bin 2>/dev/null | sed s/OpIAdd/OpISub/",
                "tool {} -o ___/a.bin 2>/dev/null | sed s/OpIAdd/OpISub/",
            ),
            ("/usr/bin/env", "/usr/bin/env"),
            ("{out}", "{out}"),
            ("--loop-peeling", "--loop-peeling"),
            ("grep OpImageSampleImplicitLod", "grep OpImageSampleImplicitLod"),
        ] {
            assert_eq!(secrets().hide_in_word(word.as_bytes()), shown.as_bytes(), "{word}");
        }
    }

    #[test]
    fn a_script_loses_names_and_absolute_paths_and_keeps_its_code() {
        let code =
            "#!/usr/bin/env sh\n. \"$dir\"/kit/common.sh\nsed '/Op/d' kit/data >/dev/null\ntool --loop-peeling\n";
        assert_eq!(secrets().hide_in_file(code.as_bytes()), code.as_bytes());
        assert!(secrets().names_and_paths_in(code.as_bytes()).is_empty());
        for (line, shown) in [
            ("grep heatLevel \"$1\"", "grep ___ \"$1\""),
            ("# From work/Apollo/Deep_Water.frag", "# From ___/___"),
            ("tool -I/srv/Apollo/shaders \"/srv/Big Apollo/a.bin\"", "tool -I___/shaders \"___/a.bin\""),
        ] {
            assert_eq!(secrets().hide_in_file(line.as_bytes()).to_str_lossy(), shown);
            assert!(!secrets().names_and_paths_in(line.as_bytes()).is_empty(), "{line}");
        }
    }

    #[test]
    fn a_name_is_found_in_a_binary_and_in_utf_16() {
        let wide: Vec<u8> = "\u{FEFF}echo loop".encode_utf16().flat_map(u16::to_le_bytes).collect();
        assert_eq!(Vec::from_iter(secrets().names_in(&wide)), ["loop"]);
        assert_eq!(Vec::from_iter(secrets().names_in(b"\0loop\0heatLevel")), ["heatLevel"]);
    }

    #[test]
    fn a_pattern_still_finds_its_text() {
        assert_eq!(secrets().hide_in_pattern(r"(in /srv/Apollo/a\.bin|heatLevel)\s1/2"), r"(in .*a\.bin|.*)\s1/2");
    }
}
