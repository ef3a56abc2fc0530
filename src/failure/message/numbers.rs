//! Which numbers of a message belong to the failure.
//!
//! A line's pattern lets every number vary. But "Unsupported builtin: 1" is another bug than the same with 8, and
//! "invalid id %7" another for a load than for an `OpUndef`. A run on a [`Twin`] of the input shows which is which.

use std::ops::Range;

use spirv::Op;

use super::line::Line;
use super::line_kind;
use super::selection::Printed;
use super::twin::Twin;
use crate::input::TestCase;
use crate::module::{self, Instruction, Module};
use crate::pattern::pattern;

// What stands before and after a number that labels a place, as in `0:57:`, `(12,5)`, `[3]` and `member 2`.
pattern!(BEFORE_A_PLACE, r"(?i)([0-9]:|\([0-9]+, ?|[\[#]|\b(member|index|element|operand|argument|parameter|word) )$");
pattern!(AFTER_A_PLACE, r"^(:|, ?[0-9]+\))");

/// What each number of each line is. It holds for every run whose lines have the same patterns.
#[derive(Clone, Debug)]
pub struct Roles(Vec<Vec<Role>>);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Role {
    Varies,
    Cause,
    Id { module: usize },
}

/// What the numbers of a message have to be.
#[derive(Clone, Debug, Default)]
pub struct KeptNumbers(Vec<KeptLine>);

#[derive(Clone, Debug)]
struct KeptLine {
    line: Line,
    numbers: Vec<Option<Kept>>,
}

#[derive(Clone, Debug)]
enum Kept {
    Value(String),
    /// The id of such an instruction, or of none at all.
    IdOf {
        module: usize,
        opcode: Option<Op>,
    },
}

impl Roles {
    /// Compares the numbers in `input` with those that the tool `printed` for the twin, if it printed the same lines.
    pub fn by_twin(lines: &[Line], input: &Printed, twin: &Twin, printed: &Printed) -> Option<Self> {
        let mut roles = Vec::new();
        for line in lines {
            let ((text, numbers), (twin_text, twin_numbers)) =
                (matches(line, input).next()?, matches(line, printed).next()?);
            let role = |(number, in_twin): (Range<usize>, Range<usize>)| {
                let (value, twin_value) = (&text[number.clone()], &twin_text[in_twin]);
                if value != twin_value {
                    let module = as_id(value).zip(as_id(twin_value)).and_then(|(id, new)| twin.module_of(id, new));
                    return module.map_or(Role::Varies, |module| Role::Id { module });
                }
                // A twin moves no place within an instruction, or in code that a tool has optimized.
                let is_place =
                    BEFORE_A_PLACE.is_match(&text[..number.start]) || AFTER_A_PLACE.is_match(&text[number.end..]);
                let is_cause = line_kind::is_assertion(text) || (twin.differs() && !is_place);
                // An unmoved `%5` is an enumerant that is printed like an id, or else a name that the tool has made up.
                let is_name =
                    value.starts_with(['%', '_']) && !as_id(value).is_some_and(|word| has_literal(&twin.case, word));
                if is_cause && !is_name { Role::Cause } else { Role::Varies }
            };
            roles.push(numbers.into_iter().zip(twin_numbers).map(role).collect());
        }
        Some(Self(roles))
    }
}

impl KeptNumbers {
    pub fn learn(lines: &[Line], roles: &Roles, printed: &Printed, case: &TestCase) -> Self {
        let mut kept_lines = Vec::new();
        for (line, roles) in lines.iter().zip(&roles.0) {
            let Some((text, numbers)) = matches(line, printed).next() else { continue };
            let kept = |(number, role): (Range<usize>, &Role)| match *role {
                Role::Varies => None,
                Role::Cause => Some(Kept::Value(text[number].to_owned())),
                Role::Id { module } => {
                    Some(Kept::IdOf { module, opcode: opcode_of(&text[number], &case.modules()[module]) })
                }
            };
            let numbers: Vec<_> = numbers.into_iter().zip(roles).map(kept).collect();
            if numbers.iter().any(Option::is_some) {
                kept_lines.push(KeptLine { line: line.clone(), numbers });
            }
        }
        Self(kept_lines)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn are_in(&self, printed: &Printed, case: &TestCase) -> bool {
        let fits = |kept: &Option<Kept>, value: &str| match kept {
            None => true,
            Some(Kept::Value(wanted)) => value == wanted,
            Some(Kept::IdOf { module, opcode }) => opcode_of(value, &case.modules()[*module]) == *opcode,
        };
        self.0.iter().all(|KeptLine { line, numbers: kept }| {
            matches(line, printed)
                .any(|(text, numbers)| kept.iter().zip(numbers).all(|(kept, number)| fits(kept, &text[number])))
        })
    }

    /// A few words for each number that is kept. They are stored as facts, so they must not change.
    pub fn facts(&self) -> Vec<String> {
        let fact = |kept: &Kept| match kept {
            Kept::Value(value) => format!("the number {value}"),
            Kept::IdOf { opcode: Some(opcode), .. } => format!("the id of an Op{opcode:?}"),
            Kept::IdOf { opcode: None, .. } => "an id that nothing defines".to_owned(),
        };
        self.0.iter().flat_map(|line| line.numbers.iter().flatten()).map(fact).collect()
    }

    /// The lines in which a number is the cause, with patterns that ask for it.
    pub fn exact_lines(&self) -> Vec<Line> {
        let exact = |KeptLine { line, numbers }: &KeptLine| {
            let value = |index: usize| match &numbers[index] {
                Some(Kept::Value(value)) => Some(value.as_str()),
                _ => None,
            };
            (0..numbers.len()).any(|index| value(index).is_some()).then(|| line.keeping(value))
        };
        self.0.iter().filter_map(exact).collect()
    }
}

fn matches<'a>(line: &'a Line, printed: &'a Printed) -> impl Iterator<Item = (&'a str, Vec<Range<usize>>)> {
    printed.streams().into_iter().flat_map(|stream| line.numbers_in(stream))
}

/// Tools write an id as `7`, `%7` or `_7`, and some in hex.
fn as_id(text: &str) -> Option<u32> {
    let digits = text.trim_start_matches(['%', '_']).trim_end_matches('.');
    match digits.strip_prefix("0x") {
        Some(hex) => u32::from_str_radix(hex, 16).ok(),
        None => digits.parse().ok(),
    }
}

fn has_literal(case: &TestCase, word: u32) -> bool {
    let is_in = |each: &Instruction| {
        each.op as u32 == word || each.operands.iter().any(|it| it.word == word && it.role != module::Role::Id)
    };
    case.modules().iter().flat_map(|module| Module::parse(module)).any(|module| module.instructions.iter().any(is_in))
}

fn opcode_of(id: &str, module: &[u8]) -> Option<Op> {
    let id = as_id(id)?;
    Module::parse(module).ok()?.instructions.iter().find(|each| each.id == Some(id)).map(|each| each.op)
}
