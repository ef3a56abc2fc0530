//! The text that takes the place of the user's.

use crate::pattern::pattern;

/// Scrambled text is spelt with these alone. No word is, so it can be told from the input's without a record.
const FILLER: [u8; 3] = *b"QZJ";

// What keeps its place in a scrambled format string: conversions, and single punctuation marks or spaces.
pattern!(bytes SHAPE, r"(?-u)%[-+#0-9.]*(v[0-9]+)?(hh|hl|h|l)?[aAcdeEfFgGiopsuxX]|[[:punct:][:space:]]");

pub fn is_scrambled(text: &[u8]) -> bool {
    let rest = SHAPE.replace_all(text, &b""[..]);
    !rest.is_empty() && rest.iter().all(|byte| FILLER.contains(byte))
}

/// Filler that spells `number`, so that texts which differ still do.
fn filler(mut number: usize, length: usize) -> Vec<u8> {
    let mut digit = || {
        let letter = FILLER[number % FILLER.len()];
        number /= FILLER.len();
        letter
    };
    (0..length).map(|_| digit()).collect()
}

pub fn shortest(number: usize, _: &[u8]) -> Vec<u8> {
    filler(number, number.max(1).ilog(FILLER.len()) as usize + 1)
}

/// Line ends stay, since the validator checks the lines and columns of debug records against the source text.
pub fn same_length(number: usize, text: &[u8]) -> Vec<u8> {
    filler(number, text.len()).into_iter().zip(text).map(|(new, old)| if *old == b'\n' { *old } else { new }).collect()
}

pub fn same_shape(number: usize, text: &[u8]) -> Vec<u8> {
    let mut scrambled = same_length(number, text);
    // The punctuation of source text would show its structure.
    let mut previous_end = usize::MAX;
    for kept in SHAPE.find_iter(text).filter(|_| !text.trim_ascii_end().contains(&b'\n')) {
        if kept.len() > 1 || kept.start() != previous_end {
            scrambled[kept.range()].copy_from_slice(kept.as_bytes());
            previous_end = kept.end();
        }
    }
    scrambled
}
