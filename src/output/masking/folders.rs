//! Takes the folders out of paths. Nobody has told us their names, so a path is known by its form.

use std::path::{Path, is_separator};

use regex::Captures;

use crate::pattern::pattern;

/// Stands where a secret was. It is safe in a shell and in a file name.
pub const MASK: &str = "___";

// Anything shorter is not taken for the name of a folder.
pattern!(NAME, r"[\w.-]{4}");

/// Every system has these, so a path of only such folders tells nothing, and a command may need it.
pub fn is_system_folder(name: &str) -> bool {
    pattern!(
        SYSTEM,
        r"(?x) ^( \.{0,2} | ~ | s?bin | usr | local | lib(64|exec)? | share | include | dev | fd | shm | etc | proc | self
                | opt | tmp | var | home | Users | Windows | System32 | Program\x20Files )$"
    );
    SYSTEM.is_match(name)
}

/// For what a tool printed: each path, absolute or relative, keeps only its last part.
pub fn hide_in_output(text: &str) -> String {
    // Only within an absolute path is a space taken for a part of a folder's name. One backslash alone is more often
    // an escape.
    pattern!(
        FOLDERS,
        r#"(?x)
          \B / (?: [^\s/:;,'"`=(\[<]+ (?: \x20 [^\s/:;,'"`=\[<]+ ){0,2} / )+
        | (?: [^\s/:'"`=(\[<]* / )+
        | \B \\ (?: [^\s\\:;,'"`=(\[<]+ (?: \x20 [^\s\\:;,'"`=\[<]+ ){0,2} \\ )+
        | (?: [^\s\\:'"`=(\[<]* \\ ){2,}
        | [\w.-]{4,} \\ (?<file> [\w-]{2,} \. \w )"#
    );
    let hide = |found: &Captures| {
        let (folders, file) = (&found[0], found.name("file").map_or("", |file| file.as_str()));
        let is_path =
            folders.contains(char::is_alphabetic) && (NAME.is_match(folders) || folders.matches('/').count() > 1);
        // What is left is `and/or`, `1/2` and the like.
        if is_path { format!("{MASK}/{file}") } else { folders.to_owned() }
    };
    FOLDERS.replace_all(text, hide).into_owned()
}

/// For a regular expression, whose own signs must stay.
pub fn hide_in_pattern(pattern: &str) -> String {
    pattern!(FOLDERS, r"\\\w|/?(?:(?:[\w-]|\\?\.)+/)+");
    let hide = |found: &Captures| if NAME.is_match(&found[0]) { ".*".to_owned() } else { found[0].to_owned() };
    FOLDERS.replace_all(pattern, hide).into_owned()
}

/// For a word of a command, which may be a whole line for a shell.
pub fn hide_in_word(word: &str) -> String {
    pattern!(ONE_PATH, r#"^(-[A-Za-z]|-[^=\s]*=)?([A-Za-z]:)?([~.]*[/\\][^{|;&"'=:]*)$"#);
    pattern!(PIECE, r#"(-[A-Za-z][A-Za-z]:|/I|-[A-Za-z])?([^\s'"`=:;,|&<>()]*)"#);
    let hide = |lead: &str, path: &str| format!("{lead}{}", hide_in_path(path, ["-I", "-L", "/I"].contains(&lead)));
    if let Some(found) = ONE_PATH.captures(word).filter(|_| !word.contains(" -")) {
        let path = found.get(3).expect("it is not optional");
        return hide(&word[..path.start()], path.as_str());
    }
    PIECE.replace_all(word, |found: &Captures| hide(found.get(1).map_or("", |it| it.as_str()), &found[2])).into_owned()
}

/// `is_folder` says that the last part is a folder too.
fn hide_in_path(path: &str, is_folder: bool) -> String {
    pattern!(SUBSTITUTION, r"^\d*[sy]/");
    let (folders, last) = path.rsplit_once(is_separator).unwrap_or(("", path));
    let is_path = folders.len() + last.len() < path.len();
    if SUBSTITUTION.is_match(path) || folders.contains('{') || !(is_path || is_folder) {
        return path.to_owned();
    }
    let hides_last = !is_system_folder(last) && !last.contains('{') && (is_folder || Path::new(path).is_dir());
    let shown_last = if hides_last { MASK } else { last };
    if folders.split(is_separator).all(is_system_folder) {
        return format!("{}{shown_last}", &path[..path.len() - last.len()]);
    }
    format!("{MASK}/{shown_last}")
}

/// For a script. A relative path in it leads to another file of the bundle, so only absolute paths are hidden.
/// `note` is told each of them.
pub fn hide_in_script(text: &str, mut note: impl FnMut(&str)) -> String {
    pattern!(
        PATH,
        r#"(?xm) (?<lead> (?: ^ | [\s=(:<>,\[] | -[IL] ) ) (?:
            (?<quote> ["'] ) (?<quoted> (?: ~ | \$HOME | [A-Za-z]: )? [/\\] [\w.+@-] [\w./\\+@\x20-]* )
          | (?<plain> (?: ~ | \$HOME | [A-Za-z]: )? [/\\] [\w.+@-] [\w./\\+@-]* ) )"#
    );
    let hide = |found: &Captures| {
        let path = found.name("quoted").or(found.name("plain")).expect("one of the two").as_str();
        let parts: Vec<&str> = path.split(is_separator).collect();
        // `/Op/d` is for sed.
        let is_path = parts.len() > 3 || (parts.len() > 1 && !parts[0].is_empty()) || is_in_root(&parts);
        let hidden = if is_path { hide_in_path(path, false) } else { path.to_owned() };
        if hidden != path {
            note(path);
        }
        format!("{}{}{hidden}", &found["lead"], found.name("quote").map_or("", |quote| quote.as_str()))
    };
    PATH.replace_all(text, hide).into_owned()
}

fn is_in_root(parts: &[&str]) -> bool {
    parts.get(1).is_some_and(|first| Path::new("/").join(first).is_dir())
}
