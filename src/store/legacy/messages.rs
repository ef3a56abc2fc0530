//! How release 0.1 read a failure's message, and 0.2 a validator's. The names of their files hash these patterns, so
//! nothing here may change.

use regex::Regex;

use crate::failure::message::{Line, Varying, escape};
use crate::pattern::pattern;
use crate::process::{Ending, Run, platform};

pattern!(
    LAST_WORDS,
    concat!(
        r"(?i)assert.*(fail|error)|fail.*assert|assert(ion)?:|panicked at|terminate called|terminating .*exception",
        r"|unreachable executed|llvm error|check failed|fatal( runtime)? error|^fatal\b|^summary: \w+sanitizer",
    )
);
pattern!(ERROR, r"(?i)error\b|exception|fatal|panicked|assert");
pattern!(COMPLAINT, r"(?i)fail|invalid|unsupported|not supported|cannot|unable");
pattern!(NO_ERROR, r"(?i)^\W*(\S+: )?(warn(ing)?|note|info|debug)\b|\b(0|no) errors");
// Whether there is a backtrace depends on the environment, so none of its lines may be asked for.
pattern!(STACK_FRAME, r"^\s*(#\d+ |\d+: \S+$)");
pattern!(INSTRUCTION, r"^\s+(?:%\S+ = )?(?:(OpExtInst) %\S+ %\S+ (\w+)|(Op\w+))");
// Where a panic or an exception goes on to say what it is about.
pattern!(SEQUEL, r"^\s*(what\(\):|Caused by:)");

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

/// What was hashed for `--crash`.
pub fn crash_facts(run: &Run) -> Vec<String> {
    let death = match run.ending.signal() {
        Some(signal) => format!("dies of {}", platform::signal_name(signal)),
        None => "panics (exit status 101)".to_owned(),
    };
    facts(death, &last_words(run))
}

/// What was hashed for `--same-error`.
pub fn error_facts(run: &Run) -> Vec<String> {
    let ending = match run.ending {
        Ending::Signalled(signal) => format!("dies of {}", platform::signal_name(signal)),
        Ending::Exited(status) => format!("fails with exit status {status}"),
        Ending::TimedOut | Ending::OutOfProcessorTime => "runs out of time".to_owned(),
    };
    facts(ending, &error_in(&run.streams().map(lines)))
}

fn facts(ending: String, lines: &[Line]) -> Vec<String> {
    [ending].into_iter().chain(lines.iter().map(|line| line.pattern.to_string())).collect()
}

/// The patterns for the lines of a validator's error.
pub fn validator_patterns(lines: &[Line]) -> Vec<String> {
    let is_blamed_instruction = |line: &Line| line.pattern.as_str().starts_with(" Op");
    let pattern = |line: &Line| {
        if is_blamed_instruction(line) { line.clone() } else { learn(&line.text, Varying::NamesToo) }
            .pattern
            .to_string()
    };
    lines.iter().map(pattern).collect()
}

/// The assertion, panic or uncaught exception that a crashing tool printed, if any.
fn last_words(run: &Run) -> Vec<Line> {
    let Some(lines) = run.streams().into_iter().map(lines).find(|lines| lines.iter().any(|line| is_last_word(line)))
    else {
        return Vec::new();
    };
    // Of several, the first may be the cause and the last what ended the tool.
    let mut places =
        vec![lines.iter().position(|line| is_last_word(line)), lines.iter().rposition(|line| is_last_word(line))];
    places.dedup();
    let told = places.into_iter().flatten().flat_map(|place| with_sequel(&lines[place..]));
    told.map(|text| learn(text, Varying::IdsAndPaths)).collect()
}

fn is_last_word(line: &str) -> bool {
    LAST_WORDS.is_match(line) && !NO_ERROR.is_match(line) && !STACK_FRAME.is_match(line)
}

fn error_in(streams: &[Vec<&str>]) -> Vec<Line> {
    let from_first = |mark: &Regex| {
        streams.iter().find_map(|lines| {
            // A Python traceback quotes source code, and only then tells the error.
            let traceback = lines.iter().rposition(|line| line.starts_with("Traceback (")).map(|start| start + 1);
            let is_error = |line: &str| match traceback {
                Some(_) => !line.starts_with(' '),
                None => mark.is_match(line) && !NO_ERROR.is_match(line),
            };
            (traceback.unwrap_or(0)..lines.len()).find(|&place| is_error(lines[place])).map(|place| &lines[place..])
        })
    };
    let last_line = || streams.iter().find_map(|lines| lines.last_chunk::<1>()).map(|line| &line[..]);
    let Some(lines) = from_first(&ERROR).or_else(|| from_first(&COMPLAINT)).or_else(last_line) else {
        return Vec::new();
    };
    let told = with_sequel(lines);
    // Under an error in a decoration stands only its target, which any other instruction could be.
    let blamed = lines
        .get(told.len())
        .filter(|_| !told[0].to_lowercase().contains("decorat"))
        .and_then(|line| blamed_instruction(line));
    told.iter().map(|text| learn(text, Varying::IdsAndPaths)).chain(blamed).collect()
}

/// The first line, and those after it without which it says too little.
fn with_sequel<'a>(lines: &'a [&'a str]) -> &'a [&'a str] {
    let goes_on =
        |pair: &&[&str]| (pair[0].ends_with(':') || SEQUEL.is_match(pair[1])) && !INSTRUCTION.is_match(pair[1]);
    &lines[..=lines.windows(2).take(3).take_while(goes_on).count()]
}

/// SPIRV-Tools print the instruction at fault under a message, which alone may be as vague as "not defined".
fn blamed_instruction(line: &str) -> Option<Line> {
    let names: Vec<&str> = INSTRUCTION.captures(line)?.iter().skip(1).flatten().map(|name| name.as_str()).collect();
    Some(Line::with_pattern(line, format!(" {}([^A-Za-z0-9_]|$)", names.join(" .* "))))
}

fn lines(output: &str) -> Vec<&str> {
    output.lines().map(str::trim_end).filter(|line| !line.is_empty()).collect()
}

fn learn(text: &str, varying: Varying) -> Line {
    let head: String = text.trim().chars().take(400).collect();
    let pattern = if head.len() == text.trim().len() {
        generalize(&head, varying) + "[[:space:]]*$"
    } else {
        generalize(head.rsplit_once(' ').map_or(&head, |(whole_words, _)| whole_words), varying)
    };
    Line::with_pattern(&head, pattern)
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_facts_are_those_that_the_release_hashed() {
        let panic = "thread 'main' (81) panicked at /a/src/x.rs:10:5:\nno t12 in 'main'\nCaused by:\n  a\n    b\n";
        let expected = [
            "panics (exit status 101)",
            r"thread 'main' \([-_]?[0-9][-+.0-9a-fA-Fx]*\) panicked at .*x\.rs:10:5:[[:space:]]*$",
            "no t12 in 'main'[[:space:]]*$",
            "Caused by:[[:space:]]*$",
            "a[[:space:]]*$",
        ];
        assert_eq!(crash_facts(&Run::printing(Ending::Exited(101), panic)), expected);

        let error = "it FAILED\nerror: bad load/store of %7\n  %7 = OpLoad %1 %2\nerror: more\n";
        let expected =
            ["fails with exit status 1", "error: bad .* of %[A-Za-z0-9_]+[[:space:]]*$", " OpLoad([^A-Za-z0-9_]|$)"];
        assert_eq!(error_facts(&Run::printing(Ending::Exited(1), error)), expected);
    }
}
