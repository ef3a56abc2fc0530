//! One line of a failure's message, and the pattern that knows it again in a smaller module.

use std::fmt;
use std::ops::Range;
use std::sync::OnceLock;

use regex::{Captures, Regex};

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

#[derive(Clone, Debug)]
pub struct Line {
    /// As the tool printed it.
    pub text: String,
    pub pattern: LinePattern,
}

/// Matches within one line. Its text means the same to `grep -E`.
///
/// It is compiled when it is first used: most are learnt from other failures, and only ever compared as text.
#[derive(Clone, Debug, Default)]
pub struct LinePattern {
    source: String,
    compiled: OnceLock<Regex>,
    /// The parts of `source` that stand for a number or an id.
    slots: Vec<Range<usize>>,
    /// With a group for each slot.
    capturing: OnceLock<Regex>,
}

impl LinePattern {
    pub fn as_str(&self) -> &str {
        &self.source
    }

    /// The source, with what `fill` makes of the index and the pattern of each slot in place of that.
    fn filled(&self, fill: impl Fn(usize, &str) -> String) -> String {
        let (mut text, mut done) = (String::new(), 0);
        for (index, slot) in self.slots.iter().enumerate() {
            text += &self.source[done..slot.start];
            text += &fill(index, &self.source[slot.clone()]);
            done = slot.end;
        }
        text + &self.source[done..]
    }

    fn push(&mut self, pattern: &str) {
        self.source += pattern;
    }

    fn push_slot(&mut self, pattern: &str) {
        self.slots.push(self.source.len()..self.source.len() + pattern.len());
        self.source += pattern;
    }
}

impl fmt::Display for LinePattern {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.source)
    }
}

impl Line {
    pub fn learn(text: &str, varying: Varying) -> Self {
        Generalizer { varying, names: &ModuleNames::default() }.learn(text)
    }

    /// Learns a line about modules with these names.
    pub fn about(names: &ModuleNames, text: &str) -> Self {
        Generalizer { varying: Varying::IdsAndPaths, names }.learn(text)
    }

    pub fn with_pattern(text: &str, pattern: String) -> Self {
        Self { text: text.trim().to_owned(), pattern: LinePattern { source: pattern, ..LinePattern::default() } }
    }

    pub fn is_in(&self, output: &str) -> bool {
        let compile = || Regex::new(&self.pattern.source).expect("a short pattern of escaped text and fixed parts");
        let pattern = self.pattern.compiled.get_or_init(compile);
        output.lines().any(|line| pattern.is_match(line))
    }

    pub(super) fn has_numbers(&self) -> bool {
        !self.pattern.slots.is_empty()
    }

    /// Each line of `output` that matches, with where its numbers and ids stand.
    pub(super) fn numbers_in<'a>(&'a self, output: &'a str) -> impl Iterator<Item = (&'a str, Vec<Range<usize>>)> {
        // Only the slots are greedy, so that no wildcard before one takes its first digits.
        let source = || format!("(?U){}", self.pattern.filled(|_, slot| format!("((?-U){slot})")));
        let regex = self.pattern.capturing.get_or_init(|| Regex::new(&source()).expect("the pattern, with groups"));
        output.lines().filter_map(|line| {
            Some((
                line,
                regex
                    .captures(line)?
                    .iter()
                    .skip(1)
                    .take(self.pattern.slots.len())
                    .flatten()
                    .map(|number| number.range())
                    .collect(),
            ))
        })
    }

    /// This line with a pattern in which the numbers that `kept` gives must match.
    pub(super) fn keeping<'a>(&self, kept: impl Fn(usize) -> Option<&'a str>) -> Self {
        Self::with_pattern(
            &self.text,
            self.pattern.filled(|index, slot| kept(index).map_or_else(|| slot.to_owned(), escape)),
        )
    }
}

pub fn patterns(lines: &[Line]) -> Vec<String> {
    lines.iter().map(|line| line.pattern.to_string()).collect()
}

struct Generalizer<'a> {
    varying: Varying,
    names: &'a ModuleNames,
}

impl Generalizer<'_> {
    /// The pattern is not anchored in front, where output without a line end may have got to.
    fn learn(&self, text: &str) -> Line {
        let text = text.trim_matches(is_space);
        let mut pattern = LinePattern::default();
        let Some((cut, _)) = text.char_indices().nth(MAX_CHARS) else {
            self.add_text(text, &mut pattern);
            pattern.push("[[:space:]]*$");
            return Line { text: text.trim().to_owned(), pattern };
        };
        self.add_text(&text[..text[..cut].rfind(' ').unwrap_or(cut)], &mut pattern);
        Line { text: text[..cut].trim().to_owned(), pattern }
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

/// What `[[:space:]]` matches.
pub fn is_space(letter: char) -> bool {
    letter.is_ascii_whitespace() || letter == '\x0b'
}

/// Unlike `regex::escape`, escapes only what POSIX allows to be escaped.
pub fn escape(text: &str) -> String {
    let mut escaped = String::new();
    for letter in text.chars() {
        if r"\.[(){*+?|^$".contains(letter) {
            escaped.push('\\');
        }
        // No word of a shell can hold a NUL.
        escaped.push(if letter == '\0' { '.' } else { letter });
    }
    escaped
}

#[cfg(test)]
mod tests {
    use super::*;

    fn learn(text: &str) -> Line {
        let mut names = ModuleNames::default();
        for name in ["blend_step(vf4;", "texture", "in.var.COLOR", "gl_FragDepth"] {
            names.add(name);
        }
        let line = Line::about(&names, text);
        assert!(line.is_in(text), "{} misses its own line", line.pattern);
        line
    }

    #[test]
    fn lines_that_differ_in_ids_numbers_paths_and_quoted_names_have_one_pattern() {
        for (first, second) in [
            ("error: line 12: ID '7[%color]' has not been defined", "error: line 3: ID '21[%21]' has not been defined"),
            ("cannot read /tmp/a1/x.spv: offset -4 at 0x7ffe", "cannot read reduced.spv: offset 16 at 0x10"),
            ("cannot open /dev or a/b/c", r"cannot open C:\x or a/b.glsl"),
            ("thread 'main' (81) panicked at /a/src/x.rs:10:5:", "thread 'main' (7) panicked at /b/src/x.rs:10:5:"),
            ("variable _42 is 1.5e-3 {wide} [a] \\d+ \u{fffd}", "variable _7 is 2 {wide} [a] \\d+ \u{fffd}"),
            ("cannot select t12: f32 = ssa_7, _e3", "cannot select t5: f32 = ssa_10, _e21"),
            ("shader 3fa9c01e77 is bad", "shader c0ffee1234 is bad"),
            ("Function [1] 'blend_step' uses `texture`", "Function [0] '' uses `main`"),
        ] {
            assert_eq!(learn(first).pattern.as_str(), learn(second).pattern.as_str());
            assert!(learn(first).is_in(second), "{first}");
        }
    }

    #[test]
    fn a_name_may_go_even_without_quotes() {
        assert!(learn("blend_step cannot read in_var_COLOR here").is_in("_12 cannot read _3 here"));
    }

    #[test]
    fn words_types_places_and_asserted_expressions_may_not_differ() {
        for (first, second) in [
            ("error: bad type", "error: bad type width"),
            ("unsupported 'OpKill'", "unsupported 'OpPhi'"),
            ("bad texture", "bad sampler"),
            ("cannot write 'gl_FragDepth'", "cannot write 'gl_Layer'"),
            ("bad load/store", "bad call/return"),
            ("needs Float16", "needs Float64"),
            ("no f16 vec4", "no f64 vec4"),
            ("no f16 vec4", "no f16 vec2"),
            ("panicked at src/x.rs:10:5:", "panicked at src/x.rs:11:5:"),
            ("f: Assertion `n / 2 == 1' failed.", "f: Assertion `n / 2 == 3' failed."),
            (r"Assertion failed: 0, file D:\a\x.cpp, line 1", r"Assertion failed: 0, file D:\a\x.cpp, line 2"),
            ("Assertion failed: n (/a/x.c: Fold: 1)", "Assertion failed: n (/a/x.c: Fold: 2)"),
            ("x.cpp(1): ASSERT", "x.cpp(2): ASSERT"),
            ("[VUID-StandaloneSpirv-None-04633] bad", "[VUID-StandaloneSpirv-None-04634] bad"),
        ] {
            assert!(!learn(first).is_in(second), "{first}");
        }
    }

    #[test]
    fn only_the_start_of_a_huge_line_counts() {
        let line = |end| format!("{}{end}", "a 1 %b /c ".repeat(10_000));
        assert!(learn(&line("x")).is_in(&line("y")));
    }
}
