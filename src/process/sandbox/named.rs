//! The relative paths that a command and its scripts name. A run is likely to read or write those.

use std::collections::{HashSet, VecDeque};
use std::ffi::OsString;
use std::path::{Component, Path, PathBuf};

use crate::pattern::pattern;
use crate::process::identity::small_file;
use crate::process::text::is_text;

/// A named text need not be a script: it may be a long list. So only this many places are looked up.
const MAX_LOOKUPS: usize = 20_000;

/// The paths, relative to `folder`, that `words` name, followed by those in the texts that they name, and so on.
///
/// Each of them exists, or would be a new file in a subfolder that does.
pub fn named_paths(words: &[OsString], folder: &Path) -> Vec<PathBuf> {
    let mut texts: VecDeque<String> = words.iter().map(|word| word.to_string_lossy().into_owned()).collect();
    // A script may go to its own folder, or to any that it names.
    let mut bases = vec![PathBuf::new()];
    let (mut seen, mut found) = (HashSet::new(), Vec::new());
    while let Some(text) = texts.pop_front() {
        for name in names_in(&text) {
            for path in bases.iter().filter_map(|base| without_dots(&base.join(name))).collect::<Vec<_>>() {
                if seen.len() >= MAX_LOOKUPS || !seen.insert(path.clone()) {
                    continue;
                }
                let real = folder.join(&path);
                let is_new_in_subfolder = || has_folder(name) && real.parent().is_some_and(Path::is_dir);
                if !real.exists() && !is_new_in_subfolder() {
                    continue;
                }
                let script = small_file(&real).filter(|content| is_text(content));
                let base = if script.is_some() { path.parent() } else { real.is_dir().then_some(&*path) };
                bases.extend(base.map(Path::to_owned).filter(|base| !bases.contains(base)));
                texts.extend(script.map(|content| String::from_utf8_lossy(&content).into_owned()));
                found.push(path);
            }
        }
    }
    found
}

/// All that may be a path in a word or a script.
fn names_in(text: &str) -> Vec<&str> {
    pattern!(QUOTED, r#""[^"\n]+"|'[^'\n]+'"#);
    pattern!(BARE, r"[$%~]*[\w.+@/\\-]+");
    // What a script puts before a name of its own folder, as in `$(dirname "$0")/x`, `$PWD/x` or `%~dp0x`.
    pattern!(PREFIX, r"^(%~dp0[/\\]?|(\$\w+)?[/\\])");
    let whole = [text, text.split_once('=').map_or("", |(_, value)| value)];
    let quoted = QUOTED.find_iter(text).map(|found| &text[found.start() + 1..found.end() - 1]);
    let names = whole.into_iter().chain(quoted).chain(BARE.find_iter(text).map(|found| found.as_str()));
    let names = names.map(|name| &name[PREFIX.find(name).map_or(0, |prefix| prefix.end())..]);
    names.filter(|name| !name.is_empty() && !name.contains('\n')).collect()
}

fn has_folder(name: &str) -> bool {
    Path::new(name).components().count() > 1
}

/// The same relative path, with `..` at its start only.
pub fn without_dots(path: &Path) -> Option<PathBuf> {
    let mut plain = PathBuf::new();
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir if plain.file_name().is_some() => drop(plain.pop()),
            Component::ParentDir | Component::Normal(_) => plain.push(part),
            Component::Prefix(_) | Component::RootDir => return None,
        }
    }
    Some(plain)
}
