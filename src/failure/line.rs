//! One line of a failure's message, and the pattern that knows it again in a smaller module.

use regex::Regex;

use crate::pattern::pattern;
use crate::process::Run;

/// Of a longer line only the start counts: the rest is most likely a dump of the module.
const MAX_CHARS: usize = 400;

// Earlier alternatives win. `fixed` holds digits and slashes that belong to the tool, not to the module.
pattern!(
    PARTS,
    r#"(?x)
      (?<fixed> VUID-[A-Za-z0-9_-]+ | [Aa]ssertion\ (?: `.*'\ failed | failed:\ \(.*\),\ function ) )
    | (?<folder> [^\s'"`(\[]* [/\\] )? (?<place> [A-Za-z0-9_-]+ \. (?: rs|c|cc|cpp|cxx|h|hpp|inc|go|py|zig ) (?: :[0-9]+ )+ )
    | (?<name> \B'[^']*'\B | \B"[^"]*"\B )
    | (?<path> [^\s'"`(\[]* [/\\] [^\s'"`:,)\]]* | [\w.-]+ \.spv \b | \x{FFFD}+ )
    | (?<id> %[A-Za-z0-9_]+ )
    | (?<number> (?: \B- | \b_? ) (?: 0x[0-9a-fA-F]+ | [0-9]+ (?: \.[0-9]+ )* (?: e[-+]?[0-9]+ )? ) )
    "#
);

/// What may differ between two messages of the same failure.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Varying {
    /// Ids, numbers and paths.
    IdsAndPaths,
    /// Those, and whatever stands in quotes: the validator quotes nothing but the module's names.
    NamesToo,
}

#[derive(Clone, Debug)]
pub struct Line {
    /// As the tool printed it.
    pub text: String,
    /// Matches within one line. Its text means the same to `grep -E`.
    pub pattern: Regex,
}

impl Line {
    pub fn learn(text: &str, varying: Varying) -> Self {
        let head: String = text.trim().chars().take(MAX_CHARS).collect();
        let pattern = match head.rsplit_once(' ').filter(|_| head.len() < text.trim().len()) {
            Some((whole_words, _)) => generalize(whole_words, varying),
            None if head.len() < text.trim().len() => generalize(&head, varying),
            None => generalize(&head, varying) + "[[:space:]]*$",
        };
        // Not anchored in front, where output without a line end may have got to.
        Self::with_pattern(&head, &pattern)
    }

    pub fn with_pattern(text: &str, pattern: &str) -> Self {
        let pattern = Regex::new(pattern).expect("a short pattern of escaped text and fixed parts");
        Self { text: text.trim().to_owned(), pattern }
    }

    pub fn is_in(&self, output: &str) -> bool {
        output.lines().any(|line| self.pattern.is_match(line))
    }
}

/// Whether each of `lines` stands in one of the two streams.
pub fn all_in(lines: &[Line], run: &Run) -> bool {
    lines.iter().all(|line| run.streams().iter().any(|stream| line.is_in(stream)))
}

pub fn patterns(lines: &[Line]) -> Vec<String> {
    lines.iter().map(|line| line.pattern.to_string()).collect()
}

fn generalize(text: &str, varying: Varying) -> String {
    let (mut pattern, mut done) = (String::new(), 0);
    for part in PARTS.captures_iter(text) {
        let (whole, has) = (part.get_match(), |group| part.name(group).is_some());
        pattern += &escape(&text[done..whole.start()]);
        done = whole.end();
        pattern += &if has("fixed") {
            escape(whole.as_str())
        } else if has("place") {
            format!("{}{}", if has("folder") { ".*" } else { "" }, escape(&part["place"]))
        } else if has("name") {
            let (quote, inside) = (&whole.as_str()[..1], &whole.as_str()[1..whole.len() - 1]);
            let inside = if varying == Varying::NamesToo { ".*".to_owned() } else { generalize(inside, varying) };
            format!("{quote}{inside}{quote}")
        } else if has("path") {
            ".*".to_owned()
        } else if has("id") {
            "%[A-Za-z0-9_]+".to_owned()
        } else {
            "[-_]?[0-9][-+.0-9a-fA-Fx]*".to_owned()
        };
    }
    pattern + &escape(&text[done..])
}

/// Unlike `regex::escape`, escapes only what POSIX allows to be escaped.
fn escape(text: &str) -> String {
    let escaped = |letter| r"\.[(){*+?|^$".contains(letter).then_some('\\').into_iter().chain([letter]);
    text.chars().flat_map(escaped).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn same(first: &str, second: &str, varying: Varying) -> bool {
        let line = Line::learn(first, varying);
        assert!(line.is_in(first), "{} misses its own line", line.pattern);
        line.is_in(second)
    }

    #[test]
    fn ids_numbers_and_paths_may_differ() {
        for (first, second) in [
            ("error: line 12: ID '7[%color]' has not been defined", "error: line 3: ID '21[%21]' has not been defined"),
            ("cannot read /tmp/a1/x.spv: offset -4 at 0x7ffe", "cannot read reduced.spv: offset 16 at 0x10"),
            ("thread 'main' (81) panicked at /a/src/x.rs:10:5:", "thread 'main' (7) panicked at /b/src/x.rs:10:5:"),
            ("variable _42 is 1.5e-3 {wide} [a] \\d+ \u{fffd}", "variable _7 is 2 {wide} [a] \\d+ \u{fffd}"),
        ] {
            assert!(same(first, second, Varying::IdsAndPaths), "{first}");
        }
    }

    #[test]
    fn words_places_and_asserted_expressions_may_not() {
        for (first, second) in [
            ("error: bad type", "error: bad type width"),
            ("unsupported 'OpKill'", "unsupported 'OpPhi'"),
            ("needs Float16", "needs Float64"),
            ("panicked at src/x.rs:10:5:", "panicked at src/x.rs:11:5:"),
            ("f: Assertion `n / 2 == 1' failed.", "f: Assertion `n / 2 == 3' failed."),
            ("[VUID-StandaloneSpirv-None-04633] bad", "[VUID-StandaloneSpirv-None-04634] bad"),
        ] {
            assert!(!same(first, second, Varying::IdsAndPaths), "{first}");
        }
    }

    #[test]
    fn the_validator_may_quote_another_name() {
        assert!(same("entry point 'main' isn't \"a b\"", "entry point '' isn't \"c\"", Varying::NamesToo));
    }

    #[test]
    fn only_the_start_of_a_huge_line_counts() {
        let line = |end| format!("{}{end}", "a 1 %b /c ".repeat(10_000));
        assert!(same(&line("x"), &line("y"), Varying::IdsAndPaths));
    }
}
