//! Where a module of assembly starts: from a line of its preamble up to its first capability.

use std::sync::LazyLock;

use rustc_hash::FxHashSet;

use super::statement::{Margins, Statement};
use crate::input::lines::TextLine;
use crate::pattern::pattern;

pattern!(HEADER, r"; SPIR-V\s*$");
pattern!(PREAMBLE, r"^\s*(OpCapability|OpExtension|%\S+ = OpExtInstImport|; Schema:) ");

pub fn is_header_comment(text: &str) -> bool {
    HEADER.is_match(text)
}

/// The top of a module, as far as it has been followed upwards.
pub struct ModuleTop {
    /// An index into the lines that are searched.
    pub first: usize,
    /// Bytes before the first instruction on its line, such as `const char *text = R"(`.
    pub lead_in: usize,
    pub has_capability: bool,
}

/// Follows a module up from its line `anchor`, but not above `floor`.
pub fn reach_up(lines: &[TextLine], floor: usize, anchor: usize, margins: &Margins) -> ModuleTop {
    let body = |index: usize| margins.body(&lines[index].text);
    let mut top = ModuleTop { first: anchor, lead_in: 0, has_capability: body(anchor).contains("OpCapability") };
    // An error often quotes an instruction just above the module. It shows by being a repeat, or by being out of place.
    let mut seen = FxHashSet::from_iter([body(anchor).trim()]);
    let mut first_below_misplaced = None;
    // Where a file, a code block or a header comment starts, nothing is quoted: all below is the module.
    let mut starts_block = floor == 0;

    for index in (floor..anchor).rev() {
        if is_header_comment(body(top.first)) {
            starts_block = true;
            break;
        }
        let text = body(index);
        let statement = Statement::of(text);
        if statement == Statement::Empty {
            top.first = index;
            continue;
        }
        if let Statement::Instruction { opcode, .. } = statement
            && opcode != "OpFunctionEnd"
        {
            if top.has_capability && !PREAMBLE.is_match(text) && is_known(opcode) {
                first_below_misplaced.get_or_insert(top.first);
            }
            top.has_capability |= opcode == "OpCapability";
            seen.insert(text.trim());
            top.first = index;
            continue;
        }

        starts_block = statement == Statement::Fence;
        if let Some(lead_in) = new_capability_at_end(text, &seen) {
            top = ModuleTop { first: index, lead_in, has_capability: true };
            break;
        }
        if statement != Statement::Foreign {
            break;
        }
        // A foreign line that belongs to the module is kept, so that the assembler names it.
        let is_inside_preamble = index > floor && is_new_in_preamble(body(index - 1), &seen);
        let is_broken_capability = !top.has_capability && body(anchor).contains("OpMemoryModel");
        if is_inside_preamble || is_broken_capability {
            top.first = index;
        }
        if !is_inside_preamble {
            break;
        }
    }
    match first_below_misplaced {
        Some(first) if !starts_block => ModuleTop { first, lead_in: 0, ..top },
        _ => top,
    }
}

/// Where a capability starts that ends a line of other text, unless the module has it already.
fn new_capability_at_end(text: &str, seen: &FxHashSet<&str>) -> Option<usize> {
    pattern!(CAPABILITY, r"OpCapability \w+\s*$");
    let found = CAPABILITY.find(text)?;
    if seen.contains(found.as_str().trim()) { None } else { Some(found.start()) }
}

fn is_new_in_preamble(text: &str, seen: &FxHashSet<&str>) -> bool {
    PREAMBLE.is_match(text) && !seen.contains(text.trim())
}

fn is_known(opcode: &str) -> bool {
    static NAMES: LazyLock<FxHashSet<&str>> =
        LazyLock::new(|| rspirv::grammar::INSTRUCTION_TABLE.iter().map(|instruction| instruction.opname).collect());
    opcode.strip_prefix("Op").is_some_and(|name| NAMES.contains(name))
}
