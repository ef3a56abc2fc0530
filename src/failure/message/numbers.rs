//! Which numbers of a message belong to the failure.
//!
//! A line's pattern lets every number vary. But "Unsupported builtin: 1" is another bug than the same with 8, and
//! "invalid id %7" another for a load than for an `OpUndef`. A run on a [`Twin`] of the input shows which is which.

use std::cell::LazyCell;
use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};
use spirv::Op;

use super::line::Line;
use super::line_kind;
use super::selection::Printed;
use super::twin::Twin;
use crate::input::TestCase;
use crate::module::{self, Id, Module};
use crate::pattern::pattern;

// What stands before and after a number that labels a place, as in `0:57:`, `(12,5)`, `[3]` and `member 2`.
pattern!(BEFORE_A_PLACE, r"(?i)([0-9]:|\([0-9]+, ?|[\[#]|\b(member|index|element|operand|argument|parameter|word) )$");
pattern!(AFTER_A_PLACE, r"^(:|, ?[0-9]+\))");
// A line that tells of a limit, and what stands before and after an amount in it, as in `size 9` and `260 registers`.
pattern!(
    LIMIT,
    r"(?i)\b(too (many|much|large|big|long|deep)|exceed\w*|limit|max(imum)?|at most|(more|larger|greater) than|available)\b"
);
pattern!(
    BEFORE_AN_AMOUNT,
    r"(?i)\b(too (many|much) [a-z ]+|too (large|big|long|deep)|size|count|length|depth|use[sd]|need(s|ed)|requested)( of| is)?[ :=(]*$"
);
pattern!(AFTER_AN_AMOUNT, r"^( [A-Za-z]{3,}s\b| ?[kKMG]i?B\b| >)");
pattern!(AFTER_A_TIME, r"^ ?([mµun]?s|sec(ond)?s?)\b");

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
        let (mut roles, literals) = (Vec::new(), LazyCell::new(|| literals_in(&twin.case)));
        for line in lines {
            let ((text, numbers), (twin_text, twin_numbers)) =
                (matches(line, input).next()?, matches(line, printed).next()?);
            let role = |(number, in_twin): (Range<usize>, Range<usize>)| {
                let (value, twin_value) = (&text[number.clone()], &twin_text[in_twin]);
                if value != twin_value {
                    let module = as_id(value).zip(as_id(twin_value)).and_then(|(id, new)| twin.module_of(id, new));
                    return module.map_or(Role::Varies, |module| Role::Id { module });
                }
                let is_cause = line_kind::is_assertion(text) || (twin.differs() && !varies_by_its_form(text, number));
                // An unmoved `%5` is an enumerant that is printed like an id, or else a name that the tool has made up.
                let is_name =
                    value.starts_with(['%', '_']) && !as_id(value).is_some_and(|word| literals.contains(&word));
                if is_cause && !is_name { Role::Cause } else { Role::Varies }
            };
            roles.push(numbers.into_iter().zip(twin_numbers).map(role).collect());
        }
        Some(Self(roles))
    }
}

impl KeptNumbers {
    pub fn learn(lines: &[Line], roles: &Roles, printed: &Printed, case: &TestCase) -> Self {
        let (mut kept_lines, opcodes) = (Vec::new(), LazyCell::new(|| opcodes_in(case)));
        for (line, roles) in lines.iter().zip(&roles.0) {
            let Some((text, numbers)) = matches(line, printed).next() else { continue };
            let kept = |(number, role): (Range<usize>, &Role)| match *role {
                Role::Varies => None,
                Role::Cause => Some(Kept::Value(text[number].to_owned())),
                Role::Id { module } => Some(Kept::IdOf { module, opcode: opcode_of(&text[number], &opcodes[module]) }),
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
        let opcodes = LazyCell::new(|| opcodes_in(case));
        let fits = |kept: &Option<Kept>, value: &str| match kept {
            None => true,
            Some(Kept::Value(wanted)) => value == wanted,
            Some(Kept::IdOf { module, opcode }) => opcode_of(value, &opcodes[*module]) == *opcode,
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
            (0..numbers.len())
                .any(|index| value(index).is_some())
                .then(|| Line::with_pattern(&line.text, line.pattern.keeping(value)))
        };
        self.0.iter().filter_map(exact).collect()
    }
}

fn matches<'a>(line: &'a Line, printed: &'a Printed) -> impl Iterator<Item = (&'a str, Vec<Range<usize>>)> {
    printed.streams().into_iter().flat_map(str::lines).filter_map(|text| Some((text, line.pattern.numbers_in(text)?)))
}

/// Whether a number is a place, a time or an amount that is past a limit. A twin need not change those: it moves no place
/// within an instruction, and a tool may optimize its added code away.
fn varies_by_its_form(line: &str, number: Range<usize>) -> bool {
    let (before, after) = (&line[..number.start], &line[number.end..]);
    let is_amount = LIMIT.is_match(line) && (BEFORE_AN_AMOUNT.is_match(before) || AFTER_AN_AMOUNT.is_match(after));
    is_amount || BEFORE_A_PLACE.is_match(before) || AFTER_A_PLACE.is_match(after) || AFTER_A_TIME.is_match(after)
}

/// Tools write an id as `7`, `%7` or `_7`, and some in hex.
fn as_id(text: &str) -> Option<u32> {
    let digits = text.trim_start_matches(['%', '_']).trim_end_matches('.');
    match digits.strip_prefix("0x") {
        Some(hex) => u32::from_str_radix(hex, 16).ok(),
        None => digits.parse().ok(),
    }
}

/// Every opcode, and every operand that is no id.
fn literals_in(case: &TestCase) -> FxHashSet<u32> {
    let mut literals = FxHashSet::default();
    for each in case.modules().iter().flat_map(|module| Module::parse(module)).flat_map(|module| module.instructions) {
        literals.insert(each.op as u32);
        literals.extend(each.operands.iter().filter(|it| it.role != module::Role::Id).map(|it| it.word));
    }
    literals
}

/// For each module, the opcode that first defines each id.
fn opcodes_in(case: &TestCase) -> Vec<FxHashMap<Id, Op>> {
    let instructions = |module| Module::parse(module).into_iter().flat_map(|module| module.instructions);
    case.modules()
        .iter()
        .map(|it| instructions(it).rev().filter_map(|each| Some((each.id?, each.op))).collect())
        .collect()
}

fn opcode_of(id: &str, opcodes: &FxHashMap<Id, Op>) -> Option<Op> {
    opcodes.get(&as_id(id)?).copied()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_amount_past_a_limit_may_vary_and_an_enumerant_may_not() {
        let varies = |line: &str| varies_by_its_form(line, line.find("77").map(|start| start..start + 2).unwrap());
        for amount in [
            "error: the shader uses 77 registers, and the limit is 64",
            "too many samplers: 77",
            "array size 77 exceeds the maximum",
            "too deep (77 > 64)",
            "error: failed after 77 ms",
        ] {
            assert!(varies(amount), "{amount}");
        }
        for cause in [
            "Unsupported builtin: 77",
            "no integer of 77 bits",
            "unsupported vector size 77",
            "storage class 77 is not available",
            "exceeded the limit of kind 77",
        ] {
            assert!(!varies(cause), "{cause}");
        }
    }
}
