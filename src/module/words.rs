//! A module as plain words, before the grammar comes in.

pub const HEADER_WORDS: usize = 5;
pub const HEADER_BYTES: usize = 4 * HEADER_WORDS;

/// The whole words in little-endian bytes. An unfinished last word is left out.
pub fn to_words(bytes: &[u8]) -> impl ExactSizeIterator<Item = u32> {
    bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes)
}

/// The words as little-endian bytes.
pub fn to_bytes(words: impl IntoIterator<Item = u32>) -> Vec<u8> {
    let words = words.into_iter();
    let mut bytes = Vec::with_capacity(4 * words.size_hint().0);
    words.for_each(|word| bytes.extend_from_slice(&word.to_le_bytes()));
    bytes
}

/// What the first word of an instruction says.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LeadWord {
    pub opcode: u16,
    /// Of the whole instruction, this word included.
    pub word_count: usize,
}

impl LeadWord {
    pub fn of(word: u32) -> Self {
        Self { opcode: word as u16, word_count: (word >> 16) as usize }
    }

    pub fn to_word(self) -> u32 {
        (self.word_count as u32) << 16 | u32::from(self.opcode)
    }
}

/// Walks the words after a header from instruction to instruction, and gives all the words of each.
///
/// It stops at a word count that is 0 or reaches past the end. What is left then is in `rest`.
pub struct RawInstructions<'a> {
    pub rest: &'a [u32],
}

impl<'a> RawInstructions<'a> {
    pub fn new(body: &'a [u32]) -> Self {
        Self { rest: body }
    }
}

impl<'a> Iterator for RawInstructions<'a> {
    type Item = &'a [u32];

    fn next(&mut self) -> Option<&'a [u32]> {
        match LeadWord::of(*self.rest.first()?).word_count {
            0 => None,
            count => self.rest.split_off(..count),
        }
    }
}
