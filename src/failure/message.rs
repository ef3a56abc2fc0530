//! Picks from a tool's output the lines that tell one failure from another.

use regex::Regex;

use super::line::{Line, Varying};
use crate::pattern::pattern;
use crate::process::Run;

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

/// The assertion, panic or uncaught exception that a crashing tool printed, if any.
pub fn last_words(run: &Run) -> Vec<Line> {
    let Some(lines) = run.streams().into_iter().map(lines).find(|lines| lines.iter().any(|line| is_last_word(line)))
    else {
        return Vec::new();
    };
    // Of several, the first may be the cause and the last what ended the tool.
    let mut places =
        vec![lines.iter().position(|line| is_last_word(line)), lines.iter().rposition(|line| is_last_word(line))];
    places.dedup();
    let told = places.into_iter().flatten().flat_map(|place| with_sequel(&lines[place..]));
    told.map(|text| Line::learn(text, Varying::IdsAndPaths)).collect()
}

pub fn has_last_words(run: &Run) -> bool {
    run.streams().into_iter().flat_map(str::lines).any(is_last_word)
}

fn is_last_word(line: &str) -> bool {
    LAST_WORDS.is_match(line) && !NO_ERROR.is_match(line) && !STACK_FRAME.is_match(line)
}

/// The first error that a failing tool printed, or failing that, its last line.
pub fn tool_error(run: &Run) -> Vec<Line> {
    error_in(&run.streams().map(lines), Varying::IdsAndPaths)
}

/// The validator's first error, and the kind of instruction that it blames.
pub fn validator_error(output: &str) -> Vec<Line> {
    error_in(&[lines(output)], Varying::NamesToo)
}

fn error_in(streams: &[Vec<&str>], varying: Varying) -> Vec<Line> {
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
    told.iter().map(|text| Line::learn(text, varying)).chain(blamed).collect()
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
    Some(Line::with_pattern(line, &format!(" {}([^A-Za-z0-9_]|$)", names.join(" .* "))))
}

fn lines(output: &str) -> Vec<&str> {
    output.lines().map(str::trim_end).filter(|line| !line.is_empty()).collect()
}
