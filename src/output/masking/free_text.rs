//! Private text that nobody has told us of, and that is known by its form: comments, addresses and credentials.

use std::borrow::Cow;

use super::folders::MASK;
use crate::pattern::pattern;

const CREDENTIAL_WORDS: &str = "TOKEN|SECRET|PASSW|CREDENTIAL|LICEN[CS]E|_KEY";

pattern!(
    PRIVATE,
    &format!(
        r#"(?xm) (?-u:\b) (?: https? | ftp | ssh | git ) :// [^\s'"<>)]+
          | [\w.+-]+ @ (?: [\w-]+ \. )+ [a-z]{{2,}} (?-u:\b)
          | (?<name> (?: {CREDENTIAL_WORDS} ) [A-Z0-9_]* \x20? = \x20? ["']? ) [\w+/=.-]{{8,}}"#
    )
);

/// Whether a variable of this name may hold a credential.
pub fn is_credential(name: &str) -> bool {
    pattern!(NAME, &format!("(?i){CREDENTIAL_WORDS}"));
    NAME.is_match(name)
}

/// Masks URLs, mail addresses, and the value that is given to a credential's variable.
pub fn hide_by_form(text: &str) -> Cow<'_, str> {
    PRIVATE.replace_all(text, format!("${{name}}{MASK}"))
}

/// What [`hide_by_form`] would mask.
pub fn found_by_form(text: &str) -> impl Iterator<Item = String> {
    PRIVATE.find_iter(text).map(|found| found.as_str().to_owned())
}

/// A comment may say anything, and a script works without it.
pub fn hide_comment(line: &str) -> Cow<'_, str> {
    // `#!`, `#include` and `rem = 1` are code, and so is a `#` in quotes.
    pattern!(
        COMMENT,
        r#"(?x) ^ (?:
            ( \s* (?: \#+\s | //+\s? | ::\s ) | (?: [^'"] | '[^']*' | "[^"]*" )*? \s\#\s ) \s* \S
          | ( \s* \#+ ) [A-Z]
          | ( \s* @? (?i:rem) \s+ ) [^=\s]
        ) [^\r\n]*"#
    );
    COMMENT.replace(line, format!("${{1}}${{2}}${{3}}{MASK}"))
}
