//! What must not reach an anonymous bundle, and taking it out of text.

use std::ffi::OsStr;
use std::ops::Range;
use std::path::{Path, PathBuf};

use regex::Captures;

use super::phrases::{PhraseList, PhraseListBuilder};
use crate::pattern::pattern;

/// Shorter text tells nothing, and is a part of too many words.
const MIN_BYTES: usize = 4;
/// Stands where a secret was. It is safe in a shell and in a file name.
pub const MASK: &str = "___";
/// The options that a compiler takes with a name right behind them.
const BEFORE_NAME: &[&[u8]] = &[b"-D", b"-U", b"-I", b"/D"];

pub struct Secrets {
    phrases: PhraseList,
    home: Option<PathBuf>,
}

#[derive(Default)]
pub struct SecretsBuilder(PhraseListBuilder);

impl SecretsBuilder {
    /// A string of the input. A tool quotes one line of it at a time.
    pub fn add_text(&mut self, text: &str) {
        for line in text.lines().map(str::trim) {
            if line.len() >= MIN_BYTES && line.contains(char::is_alphanumeric) {
                self.0.add(line.as_bytes());
            }
        }
        // The disassembler makes an id of a name by replacing each byte that may not stand in one.
        let as_id: Vec<u8> = text.bytes().map(|byte| if byte.is_ascii_alphanumeric() { byte } else { b'_' }).collect();
        if text.len() >= MIN_BYTES && !text.trim().contains('\n') && as_id.iter().any(u8::is_ascii_alphanumeric) {
            self.0.add(&as_id);
        }
    }

    /// The name of an input, with each number of its extensions: `water.frag.spv`, `water.frag` and `water`.
    pub fn add_file(&mut self, path: &Path) {
        let Some(name) = path.file_name() else { return };
        self.add_personal(name);
        let name = name.as_encoded_bytes();
        for dot in memchr::memchr_iter(b'.', name).filter(|&dot| dot >= MIN_BYTES) {
            self.0.add(&name[..dot]);
        }
    }

    /// Adds who the user is and where they work.
    pub fn finish(mut self, working_folder: &Path) -> Secrets {
        let home = std::env::home_dir().filter(|home| home.parent().is_some());
        if let Some(home) = &home {
            self.add_personal(home.as_os_str());
            self.add_personal(home.file_name().unwrap_or_default());
        }
        for user in ["USER", "LOGNAME", "USERNAME"].into_iter().filter_map(std::env::var_os) {
            self.add_personal(&user);
        }
        if working_folder != std::env::temp_dir() {
            self.add_personal(working_folder.file_name().unwrap_or_default());
        }
        Secrets { phrases: self.0.finish(), home }
    }

    /// Even a short one tells something, so it is hidden where it is a word of its own.
    fn add_personal(&mut self, name: &OsStr) {
        if name.len() > 1 {
            self.0.add(name.as_encoded_bytes());
        }
    }
}

impl Secrets {
    pub fn home(&self) -> Option<&Path> {
        self.home.as_deref()
    }

    /// For what a tool printed: no secret is left even inside a word, and of a path only the last part.
    pub fn hide_in_output(&self, text: &str) -> String {
        // Secrets go first, since a line of source with a slash in it would no longer be known afterwards.
        without_folders(&self.pieces(text.as_bytes()).join(MASK))
    }

    pub fn occur_in(&self, text: &[u8]) -> bool {
        self.pieces(text).len() > 1
    }

    /// The parts of `text` between its secrets.
    pub fn pieces(&self, text: &[u8]) -> Vec<String> {
        let pieces = self.split(text, |found| found.len() >= MIN_BYTES || stands_alone(text, found));
        pieces.into_iter().map(|piece| String::from_utf8_lossy(piece).into_owned()).collect()
    }

    /// For a word of a command, which must go on working. A name such as `heatLevel` is no part of it by chance, but
    /// a variable `loop` must leave `--loop-peeling` alone.
    pub fn hide_in_word(&self, word: &[u8]) -> Vec<u8> {
        let is_secret = |found: &Range<usize>| {
            let lead = word[..found.start].rsplit(|byte| byte.is_ascii_whitespace() || b"'\"".contains(byte)).next();
            let lead = lead.unwrap_or_default();
            let is_in_define = BEFORE_NAME.iter().any(|option| lead.starts_with(option));
            let is_in_option = lead.starts_with(b"-") && !lead.contains(&b'=') && !lead.contains(&b'/');
            let is_long = found.len() >= MIN_BYTES;
            (is_long && (is_in_define || !is_ordinary_word(&word[found.clone()])))
                || (stands_alone(word, found) && !is_in_option)
        };
        self.split(word, is_secret).join(MASK.as_bytes())
    }

    fn split<'a>(&self, text: &'a [u8], counts: impl Fn(&Range<usize>) -> bool) -> Vec<&'a [u8]> {
        let (mut pieces, mut done) = (Vec::new(), 0);
        for start in 0..text.len() {
            let found = self.phrases.lengths_at_start(&text[start..]).into_iter().map(|length| start..start + length);
            let Some(longest) = found.rev().find(&counts) else { continue };
            if start >= done {
                pieces.push(&text[done..start]);
            }
            done = done.max(longest.end);
        }
        pieces.push(&text[done..]);
        pieces
    }
}

/// Such as `color`, `Sample` or `loop-peeling`.
fn is_ordinary_word(name: &[u8]) -> bool {
    name[0].is_ascii_alphabetic() && name[1..].iter().all(|byte| byte.is_ascii_lowercase() || *byte == b'-')
}

fn stands_alone(text: &[u8], found: &Range<usize>) -> bool {
    let neighbours = [text[..found.start].last(), text.get(found.end)];
    !neighbours.into_iter().flatten().any(u8::is_ascii_alphanumeric)
}

/// Each path, absolute or relative, keeps only its last part.
fn without_folders(text: &str) -> String {
    // One backslash alone is more often an escape.
    pattern!(FOLDERS, r#"(?:[^\s/:'"`=(\[<]*/)+|(?:[^\s\\:'"`=(\[<]*\\){2,}"#);
    pattern!(NAME, r"[\w.-]{4}");
    let hide = |folders: &Captures| {
        let folders = &folders[0];
        let is_path =
            folders.contains(char::is_alphabetic) && (NAME.is_match(folders) || folders.matches('/').count() > 1);
        // What is left is `and/or`, `1/2` and the like.
        if is_path { format!("{MASK}/") } else { folders.to_owned() }
    };
    FOLDERS.replace_all(text, hide).into_owned()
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
            ("-I/studio/Zeus/include", "-I/studio/___/include"),
            ("--loop-peeling", "--loop-peeling"),
            ("grep OpImageSampleImplicitLod", "grep OpImageSampleImplicitLod"),
        ] {
            assert_eq!(secrets().hide_in_word(word.as_bytes()), shown.as_bytes(), "{word}");
        }
    }
}
