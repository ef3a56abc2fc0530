//! What a log, a mail or a listing puts beside each line. It is learnt from one line, by shape, so that a timestamp,
//! a counter or a level may differ on the next.

/// Anything longer is the text itself.
pub const MAX_BYTES: usize = 400;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum MarginPart {
    /// Letters and digits, with at least one digit.
    Number,
    Word,
    Mark(char),
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Margin(Vec<MarginPart>);

impl Margin {
    pub fn like(sample: &str) -> Self {
        if sample.len() > MAX_BYTES { Self::default() } else { Self(parts(sample).map(|(part, _)| part).collect()) }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// What follows this margin at the start of `line`.
    pub fn strip_prefix<'a>(&self, line: &'a str) -> Option<&'a str> {
        let (mut found, mut rest) = (parts(line), line);
        for expected in &self.0 {
            match found.next() {
                Some((part, end)) if part == *expected => rest = &line[end..],
                // An empty line of a quoted mail may have fewer marks.
                None if matches!(self.0[..], [MarginPart::Mark(_), ..]) => return Some(rest),
                _ => return None,
            }
        }
        Some(rest)
    }

    /// What precedes this margin at the end of `line`.
    pub fn strip_suffix<'a>(&self, line: &'a str) -> Option<&'a str> {
        if self.is_empty() {
            return Some(line);
        }
        let found: Vec<_> = parts(line).collect();
        let (kept, margin) = found.split_at(found.len().checked_sub(self.0.len())?);
        let end = kept.last().map_or(0, |&(_, end)| end);
        margin.iter().map(|(part, _)| part).eq(&self.0).then(|| &line[..end])
    }

    /// Whether `sample` starts and ends as this margin does: a duration or a thread name may change its inner shape.
    pub fn resembles(&self, sample: &str) -> bool {
        let other = Self::like(sample);
        self.0.len() > 2 && other.0.len() > 2 && self.0.first() == other.0.first() && self.0.last() == other.0.last()
    }
}

/// Each part with the offset of its end. White space only separates.
fn parts(text: &str) -> impl Iterator<Item = (MarginPart, usize)> {
    let mut rest = text;
    std::iter::from_fn(move || {
        rest = rest.trim_start();
        let first = rest.chars().next()?;
        let after_word = rest.trim_start_matches(|c: char| c.is_alphanumeric() || c == '_');
        let word = &rest[..rest.len() - after_word.len()];
        // A line number that was copied from a web page touches its instruction.
        let number = word.split_once("Op").map(|(number, _)| number).filter(|number| number.parse::<u32>().is_ok());
        let (part, length) = match number.unwrap_or(word) {
            "" => (MarginPart::Mark(first), first.len_utf8()),
            word if word.contains(|c: char| c.is_ascii_digit()) => (MarginPart::Number, word.len()),
            word => (MarginPart::Word, word.len()),
        };
        rest = &rest[length..];
        Some((part, text.len() - rest.len()))
    })
}
