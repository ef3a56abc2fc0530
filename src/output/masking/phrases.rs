//! Finds any of very many phrases in a short text.
//!
//! A module may embed megabytes of source, of which each line is a phrase. An automaton over them takes dozens of
//! times their size, while a sorted list takes no more than the phrases themselves.

use std::ops::Range;

#[derive(Default)]
pub struct PhraseListBuilder(PhraseList);

#[derive(Default)]
pub struct PhraseList {
    /// All phrases, end to end.
    bytes: Vec<u8>,
    /// Where each lies in `bytes`, in the order of the alphabet.
    phrases: Vec<Range<usize>>,
}

impl PhraseListBuilder {
    pub fn add(&mut self, phrase: &[u8]) {
        let PhraseList { bytes, phrases } = &mut self.0;
        phrases.push(bytes.len()..bytes.len() + phrase.len());
        bytes.extend(phrase);
    }

    pub fn finish(self) -> PhraseList {
        let PhraseList { bytes, mut phrases } = self.0;
        phrases.sort_unstable_by_key(|phrase| &bytes[phrase.clone()]);
        phrases.dedup_by_key(|phrase| &bytes[phrase.clone()]);
        PhraseList { bytes, phrases }
    }
}

impl PhraseList {
    /// The length of each phrase that `text` starts with, shortest first.
    pub fn lengths_at_start(&self, text: &[u8]) -> Vec<usize> {
        let mut lengths = Vec::new();
        // Those that agree with `text` up to `depth`.
        let mut agreeing = &self.phrases[..];
        for (depth, byte) in text.iter().enumerate() {
            let byte_of = |phrase: &Range<usize>| self.bytes[phrase.clone()].get(depth);
            agreeing = &agreeing[agreeing.partition_point(|phrase| byte_of(phrase) < Some(byte))..];
            agreeing = &agreeing[..agreeing.partition_point(|phrase| byte_of(phrase) == Some(byte))];
            match agreeing {
                [] => break,
                [only] => {
                    if text.starts_with(&self.bytes[only.clone()]) {
                        lengths.push(only.len());
                    }
                    break;
                }
                [shortest, ..] if shortest.len() == depth + 1 => lengths.push(shortest.len()),
                _ => {}
            }
        }
        lengths
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn it_finds_what_trying_each_phrase_finds(phrases in prop::collection::vec("[ab]{1,5}", 0..12), text in "[ab]{0,7}") {
            let mut list = PhraseListBuilder::default();
            for phrase in &phrases {
                list.add(phrase.as_bytes());
            }
            let expected: Vec<usize> = (1..=text.len()).filter(|&end| phrases.iter().any(|it| *it == text[..end])).collect();
            prop_assert_eq!(list.finish().lengths_at_start(text.as_bytes()), expected);
        }
    }
}
