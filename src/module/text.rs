//! The strings inside instructions.

use std::ops::Range;

use super::instruction::{Instruction, Operand, Role};
use super::words::to_words;

/// A string operand: where it lies and its bytes, which need not be UTF-8.
pub struct StringOperand {
    pub operands: Range<usize>,
    pub bytes: Vec<u8>,
}

pub fn text_operands(text: &[u8]) -> Vec<Operand> {
    let mut padded = text.to_vec();
    padded.resize(text.len() / 4 * 4 + 4, 0);
    to_words(&padded).map(|word| Operand { word, role: Role::Text, optional: false }).collect()
}

impl Instruction {
    pub fn texts(&self) -> impl Iterator<Item = StringOperand> {
        let mut end = 0;
        std::iter::from_fn(move || {
            let start = end + self.operands.get(end..)?.iter().position(|operand| operand.role == Role::Text)?;
            let all = self.operands[start..].iter().flat_map(|operand| operand.word.to_le_bytes());
            let bytes: Vec<u8> = all.take_while(|byte| *byte != 0).collect();
            end = start + bytes.len() / 4 + 1;
            Some(StringOperand { operands: start..end, bytes })
        })
    }

    pub fn first_text(&self) -> String {
        self.texts().next().map(|text| String::from_utf8_lossy(&text.bytes).into_owned()).unwrap_or_default()
    }

    pub fn with_text(&self, old: &StringOperand, new: &[u8]) -> Self {
        let (before, after) = (&self.operands[..old.operands.start], &self.operands[old.operands.end..]);
        self.with_operands([before, &text_operands(new), after].concat())
    }
}
