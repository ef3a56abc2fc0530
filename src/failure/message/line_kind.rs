//! What a line of a tool's output is: an error, an aside, code, or a sentence.
//!
//! These rules go by words and shapes that many tools share, never by one tool's exact wording.

use crate::pattern::pattern;

macro_rules! alarming_words {
    () => {
        "error|exception|fatal|panicked|assert|terminate called|unreachable executed|check failed|sanitizer:|^traceback "
    };
}

/// A line that tells of an error, in any letter case, unless it is an [`ASIDE`]. `repro.sh` gives both to `grep -E`.
///
/// The milder words count only at the margin: indented, they are more likely a detail of a warning.
pub const ERROR: &str = concat!(
    alarming_words!(),
    "|^([^[:space:]].*)?(fail|invalid|illegal|malformed|corrupt|mismatch|cannot|can't|could not|couldn't|unable",
    "|un(supported|handled|known|expected|implemented)|not (supported|implemented|allowed))",
);

/// A line that says nothing of which failure it is, whatever words it has.
pub const ASIDE: &str = concat!(
    // Warnings and remarks.
    "^([^ ]+ +){0,2}[^A-Za-z]*(([Ww]arn|[Ww]arning|[Nn]ote|[Ii]nfo|[Dd]ebug|[Hh]int)([]:(]|\\[)|(WARN|WARNING|NOTE|INFO|DEBUG)[]: ])",
    "|^[^A-Za-z]*([Ww]arn|[Ww]arning|[Nn]ote) ",
    // A count of errors.
    "|^[^A-Za-z]*[0-9]+ errors?[^:]*:?$|(^| )(0|[Nn]o) errors",
    // A frame of a backtrace. Whether there is one depends on the environment.
    "|^ *#[0-9]+ |^ *[0-9]+:? +([^ ]+ +)?0x|^ *[0-9]+: +(<|[^ ]*::|[^ ]*_[^ ]*$)|^[[:space:]]+at [^ ]",
    // A shell's word on how its child died.
    "|(^|[0-9] )(Segmentation fault|Aborted|Illegal instruction|Bus error|Floating point exception)|dumped core",
    // Assembly, whose names may be anything.
    "|^ *(%[^ ]+ = Op|Op(Member)?Name %)",
);

pattern!(ALARM, concat!("(?i)", alarming_words!()));
pattern!(ASSERTION, "(?i)assert|check failed");
pattern!(ERROR_WORDS, &format!("(?i){ERROR}"));
pattern!(ASIDE_SHAPES, ASIDE);
// A quoted source line with its margin, an assignment, or a statement.
pattern!(CODE, r"^\s*(\d*\s*[|│┌╭╰·]|-->|[^\s=]+( [^\s=]+){0,3} +=\s)|[;{}]$");
pattern!(WORD, r"\p{Alphabetic}{2}");
pattern!(BLAMED_INSTRUCTION, r"^ +(?:%\S+ = )?(?:(OpExtInst) %\S+ %\S+ ([A-Za-z0-9_]+)|(Op[A-Z][A-Za-z0-9_]*))( |$)");

pub fn is_error(line: &str) -> bool {
    ERROR_WORDS.is_match(line) && !is_aside(line)
}

/// Whether an error says outright that it is one.
pub fn is_alarming(error: &str) -> bool {
    ALARM.is_match(error)
}

pub fn is_assertion(line: &str) -> bool {
    ASSERTION.is_match(line)
}

pub fn is_aside(line: &str) -> bool {
    ASIDE_SHAPES.is_match(line)
}

/// Whether a line under an error tells more about it. A dump of the module does not: it changes with every edit.
pub fn is_explanation(line: &str) -> bool {
    is_error(line) || (WORD.is_match(line) && !is_aside(line) && !CODE.is_match(line) && opcode_in(line).is_none())
}

/// The opcode of an indented instruction, and its extended opcode if it has one.
pub fn opcode_in(line: &str) -> Option<Vec<&str>> {
    let found = BLAMED_INSTRUCTION.captures(line)?;
    Some((1..=3).filter_map(|group| found.get(group)).map(|name| name.as_str()).collect())
}
