//! Turns a line of a message into a pattern, by leaving open what differs from one module to the next.

use regex::Captures;

use super::line_pattern::{LinePattern, escape, is_space};
use super::module_names::ModuleNames;
use crate::pattern::pattern;

/// Of a longer line only the start counts: the rest is most likely a dump of the module.
const MAX_CHARS: usize = 400;

// Earlier alternatives win. `fixed` and `place` hold digits and slashes that belong to the tool, not to the module.
pattern!(
    PARTS,
    r#"(?x)
      (?<fixed> VUID-[A-Za-z0-9_-]+ | [Aa]ssertion\ (?: `.*'\ failed | failed:\ \(.*\),\ function ) )
    | (?<folder> [^\s'"`(\[]* [/\\] )?
      (?<place> [A-Za-z0-9_.-]+ \. (?: rs|c|cc|cpp|cxx|h|hh|hpp|hxx|inc|inl|def|mm?|go|py|zig|java|cs|swift|js|ts )
                (?: (?: :[0-9]+ )+ | \([0-9]+\) | "?,?\ line:?\ [0-9]+ | :\ [^\ ]+:\ [0-9]+ ) )
    | (?<quoted> \B'[^']*'\B | \B"[^"]*"\B | \B`[^`]*`\B )
    | (?<path> [^\s'"`(\[]* (?: \B[/\\] | [/\\] [^\s'"`:,)\]]* [/\\.] ) [^\s'"`:,)\]]+ | [^\s'"`(\[]+ \.spv \b | \x{FFFD}+ )
    | (?<id> %[A-Za-z0-9_]+ )
    | (?<hash> \b (?: [0-9]+ [a-f] [0-9a-f]{6,} | [0-9]{7,} [a-f] [0-9a-f]* | [a-f] [0-9a-f]{7,} ) \b )
    | (?<number> (?: \B- | \b_? ) (?: 0x[0-9a-fA-F]+ | [0-9]+ (?: \.[0-9]+ )* (?: e[-+]?[0-9]+ )? ) )
    | (?<word> \w+ )
    "#
);
// Such as `t12`, `ssa_7` and `_e3`, but not `vec4`, `atan2` or `Float16`.
pattern!(
    TEMPORARY,
    r"^(_?[a-zA-Z]|[a-zA-Z]+_|_?(?:tmp|temp|var|val|value|v?reg|ssa|bb|BB|block|label|id|expr))[0-9]+$"
);
pattern!(SCALAR_TYPE, r"^[bfisuFISU](1|8|16|32|64|128)$");

/// What may differ between two messages of the same failure.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Varying {
    /// Ids, numbers, numbered temporaries, paths, and the names that the module is known to have.
    IdsAndPaths,
    /// Those, and whatever stands in quotes.
    NamesToo,
}

pub struct Generalizer<'a> {
    pub varying: Varying,
    pub names: &'a ModuleNames,
}

impl Generalizer<'_> {
    /// The part of `text` that counts, and its pattern. That has no anchor in front, since other output without a line
    /// end may come before it.
    pub fn learn<'t>(&self, text: &'t str) -> (&'t str, LinePattern) {
        let text = text.trim_matches(is_space);
        let mut pattern = LinePattern::default();
        let Some((cut, _)) = text.char_indices().nth(MAX_CHARS) else {
            self.add_text(text, &mut pattern);
            pattern.push("[[:space:]]*$");
            return (text, pattern);
        };
        self.add_text(&text[..text[..cut].rfind(' ').unwrap_or(cut)], &mut pattern);
        (&text[..cut], pattern)
    }

    fn add_text(&self, text: &str, pattern: &mut LinePattern) {
        let mut done = 0;
        for part in PARTS.captures_iter(text) {
            pattern.push(&escape(&text[done..part.get_match().start()]));
            self.add_part(&part, pattern);
            done = part.get_match().end();
        }
        pattern.push(&escape(&text[done..]));
    }

    fn add_part(&self, part: &Captures, pattern: &mut LinePattern) {
        let text = part.get_match().as_str();
        let is = |group| part.name(group).is_some();
        if is("place") {
            // The folder is the one in which the tool was built.
            pattern.push(if is("folder") { ".*" } else { "" });
            pattern.push(&escape(&part["place"]));
        } else if is("quoted") {
            self.add_quoted(&text[..1], &text[1..text.len() - 1], pattern);
        } else if is("word") {
            pattern.push(&self.word_pattern(text));
        } else if is("path") {
            pattern.push(".*");
        } else if is("id") {
            pattern.push_slot("%[A-Za-z0-9_]+");
        } else if is("hash") {
            pattern.push("[0-9a-f]+");
        } else if is("number") {
            pattern.push_slot("[-_]?[0-9][-+.0-9a-fA-Fx]*");
        } else {
            pattern.push(&escape(text));
        }
    }

    fn add_quoted(&self, quote: &str, inside: &str, pattern: &mut LinePattern) {
        pattern.push(quote);
        if self.varying == Varying::NamesToo || self.names.holds_quoted(inside) {
            pattern.push(&format!("[^{quote}]*"));
        } else {
            self.add_text(inside, pattern);
        }
        pattern.push(quote);
    }

    fn word_pattern(&self, word: &str) -> String {
        if SCALAR_TYPE.is_match(word) {
            return word.to_owned();
        }
        if self.names.holds_unquoted(word) {
            return "[^ ]*".to_owned();
        }
        TEMPORARY.replace(word, "${1}[0-9]+").into_owned()
    }
}
