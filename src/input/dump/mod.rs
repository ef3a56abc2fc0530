//! Modules written as numbers: arrays in source code, traces, and the output of `xxd`, `hexdump` and `od`.
//!
//! The magic number shows how the numbers are spelt, and its line shows the margin and any column of characters.

mod spelling;

use super::binary::{self, ByteOrder};
use super::lines::TextLine;
use super::margin::Margin;
use super::source::MAX_BYTES;
use crate::module::words::HEADER_BYTES;
use crate::pattern::pattern;
use spelling::Spelling;

/// Numbers that start as a module does.
pub struct Dump {
    /// In the user's file.
    pub first_line: usize,
    pub bytes: Vec<u8>,
    pub shows_byte_order: bool,
    pub has_function: bool,
    /// The line in the user's file that should be a row and is none.
    pub broken_line: Option<usize>,
    /// How many lines it covers.
    height: usize,
}

/// The place in a line at which a dump starts.
struct DumpStart {
    column: usize,
    spelling: Spelling,
    order: ByteOrder,
}

pub fn dumps(mut lines: &[TextLine]) -> Vec<Dump> {
    let mut dumps = Vec::new();
    while let Some(line) = lines.first() {
        let starts = starts_in_first(lines);
        let mut height = 1;
        for (number, start) in starts.iter().enumerate() {
            // Several may share a line, as in JSON. Only the last of them can go on below.
            let (end, reach) = match starts.get(number + 1) {
                Some(next) => (next.column, &lines[..1]),
                None => (line.text.len(), lines),
            };
            let dump = DumpRows::new(start, &line.text[..end]).read(reach);
            if dump.bytes.len() > HEADER_BYTES || dump.broken_line.is_some() {
                height = dump.height;
                dumps.push(dump);
            }
        }
        lines = &lines[height..];
    }
    dumps
}

fn starts_in_first(lines: &[TextLine]) -> Vec<DumpStart> {
    // How the magic number may start, in either byte order: as a word, a half, two bytes, or a byte alone on its line.
    pattern!(
        FIRST_NUMBER,
        r"(?x-u) \b (0?[xX])? 0* (
            723_?0203 | 3022307 | 119734787 | 710601003 | 302 | 723 | 203 | 2307 | 1003
            | (3 | 7) (u8 | [uU])? ([\s,:\\-] | \(byte\))* ( $ | (0?[xX])? 0* (2 | 23 | 35) )
        )"
    );
    let line = &lines[0].text;
    let starts = FIRST_NUMBER.find_iter(line).filter_map(|found| {
        let (margin, row) = line.split_at(found.start());
        let (spelling, order) = spelling_of(&head(row, &Margin::like(margin), &lines[1..]))?;
        Some(DumpStart { column: found.start(), spelling, order })
    });
    starts.collect()
}

/// The spelling in which these rows start a module.
fn spelling_of(rows: &[&str]) -> Option<(Spelling, ByteOrder)> {
    // A quick test that spares most lines of numbers the search: 0x23 in some radix, or the whole word in decimal.
    pattern!(MAGIC_PART, "23|35|43|119734787|710601003");
    rows.iter().take(3).find(|row| MAGIC_PART.is_match(row))?;
    Spelling::all().find_map(|spelling| {
        let mut bytes = Vec::new();
        for row in rows {
            if !spelling.decode_row(row, 8, &mut bytes).is_empty() {
                break;
            }
        }
        let order = ByteOrder::of(&bytes)?;
        binary::starts_module(&bytes).then_some((spelling, order))
    })
}

/// Enough text for the magic number and the version, even at one byte a line.
fn head<'a>(row: &'a str, margin: &Margin, below: &'a [TextLine]) -> Vec<&'a str> {
    let start = |text: &'a str| text.char_indices().nth(200).map_or(text, |(end, _)| &text[..end]);
    let below = below.iter().take(8).map(|line| start(&line.text));
    [start(row)].into_iter().chain(below.map(|text| margin.strip_prefix(text).unwrap_or(text))).collect()
}

/// Reads the rows of one dump, in the layout of its first.
struct DumpRows<'a> {
    spelling: Spelling,
    order: ByteOrder,
    margin: Margin,
    offsets: Offsets<'a>,
    row_bytes: usize,
    has_characters: bool,
    /// What stands after the numbers of the first row, characters aside.
    after_first_row: &'a str,
    /// After a `*`, which stands for rows like the one before.
    is_repeating: bool,
    bytes: Vec<u8>,
}

/// How a line ends a dump.
#[derive(Clone, Copy, PartialEq, Eq)]
enum DumpEnd {
    /// With a bracket or a fence, or by starting another dump.
    Closed,
    /// It may be the text after the dump, or a broken row.
    Foreign,
}

impl DumpEnd {
    fn at(rest: &str) -> Option<Self> {
        pattern!(CLOSING, r"^([\]})`;]|~~~|</)");
        (!rest.is_empty()).then(|| if CLOSING.is_match(rest) { Self::Closed } else { Self::Foreign })
    }
}

impl<'a> DumpRows<'a> {
    fn new(&DumpStart { column, spelling, order }: &DumpStart, line: &'a str) -> Self {
        let (margin, row) = line.split_at(column);
        let mut bytes = Vec::new();
        let rest = spelling.decode_row(row, usize::MAX, &mut bytes);
        // Among the characters, the magic number shows as `..#.`, or in some dumps with offsets as a bare `#`.
        let shows_magic = rest.contains("#.") || (row.contains('#') && margin.contains("0000"));
        let has_characters = shows_magic && !bytes.is_empty();
        Self {
            spelling,
            order,
            margin: Margin::like(margin),
            offsets: Offsets::Unknown { first: margin },
            row_bytes: bytes.len(),
            has_characters,
            after_first_row: if has_characters { "" } else { rest },
            is_repeating: false,
            bytes,
        }
    }

    fn read(mut self, lines: &[TextLine]) -> Dump {
        let (mut index, mut last, mut end) = (0, 0, DumpEnd::at(self.after_first_row));
        while end.is_none() && index + 1 < lines.len() {
            index += 1;
            let before = self.bytes.len();
            end = self.add(&lines[index].text);
            if self.bytes.len() > before {
                last = index;
            }
        }
        let last_module = binary::modules(&self.bytes).pop();
        let is_whole = last_module.as_ref().is_some_and(|module| module.is_whole);
        let is_foreign = end == Some(DumpEnd::Foreign);
        let goes_on = is_foreign && lines.get(index + 1).is_some_and(|next| self.is_inner_row(&next.text));
        // The magic number and a version alone are a mention.
        let is_broken = goes_on || (is_foreign && !is_whole && self.bytes.len() != 8);
        Dump {
            first_line: lines[0].number,
            bytes: self.bytes,
            shows_byte_order: self.spelling.shows_byte_order(),
            has_function: goes_on || last_module.is_some_and(|module| module.has_function),
            broken_line: is_broken.then(|| lines[index].number),
            height: last + 1,
        }
    }

    fn add(&mut self, line: &str) -> Option<DumpEnd> {
        let row = self.margin.strip_prefix(line);
        if line.trim() == "*" || (row.is_none() && line.trim_end().ends_with('*')) {
            self.is_repeating = true;
            return (!matches!(self.offsets, Offsets::Counted { .. })).then_some(DumpEnd::Foreign);
        }
        let row = row.unwrap_or(line);
        if let Some(offset) = self.offsets.distance(&line[..line.len() - row.len()], self.row_bytes) {
            while self.is_repeating && self.bytes.len() < offset.min(MAX_BYTES) {
                self.bytes.extend_from_within(self.bytes.len() - self.row_bytes..);
            }
            self.is_repeating = false;
            if offset != self.bytes.len() {
                return Some(if offset == 0 { DumpEnd::Closed } else { DumpEnd::Foreign });
            }
        }
        let before = self.bytes.len();
        let mut end = DumpEnd::at(match self.has_characters {
            true => self.add_up_to_characters(row.trim_start()),
            false => self.spelling.decode_row(row, usize::MAX, &mut self.bytes),
        });
        // A lone number under a short last row is a count or a status.
        let is_past_end =
            !before.is_multiple_of(self.row_bytes) && binary::ends_function(&self.bytes[..before], self.order);
        if is_past_end && (before + 1..before + 4).contains(&self.bytes.len()) {
            end = Some(DumpEnd::Foreign);
        }
        if end == Some(DumpEnd::Foreign) {
            self.bytes.truncate(before);
        }
        end
    }

    /// Gives the text that is neither numbers nor the characters of those numbers.
    fn add_up_to_characters<'r>(&mut self, row: &'r str) -> &'r str {
        let before = self.bytes.len();
        // A short last row is padded up to its characters.
        let numbers = row.split("    ").next().unwrap_or(row);
        let rest = self.spelling.decode_row(numbers, self.row_bytes, &mut self.bytes);
        let count = self.bytes.len() - before;
        let is_characters = count == self.row_bytes || (count > 0 && rest.trim_end().len() <= count + 2);
        if is_characters { "" } else { rest }
    }

    /// Whether a line is a row of numbers that starts no other module.
    fn is_inner_row(&self, line: &str) -> bool {
        let mut bytes = Vec::new();
        let rest = self.spelling.decode_row(self.margin.strip_prefix(line).unwrap_or(line), 8, &mut bytes);
        (bytes.len() >= 8 || (!bytes.is_empty() && rest.is_empty())) && ByteOrder::of(&bytes).is_none()
    }
}

/// The column of offsets, which tells how many rows a `*` stands for and whether one is missing.
#[derive(Clone, Copy)]
enum Offsets<'a> {
    Unknown { first: &'a str },
    Counted { start: usize, radix: u32 },
    Absent,
}

impl Offsets<'_> {
    /// The bytes before the row with this margin. The second row shows whether there are offsets, and their radix.
    fn distance(&mut self, margin: &str, row_bytes: usize) -> Option<usize> {
        let offset = |margin: &str, radix| {
            let digits = margin.rsplit(|c: char| !c.is_ascii_hexdigit()).find(|digits| !digits.is_empty())?;
            usize::from_str_radix(digits, radix).ok()
        };
        if let Self::Unknown { first } = *self
            && !margin.trim().is_empty()
        {
            let counted = [16, 8, 10].into_iter().find_map(|radix| {
                let start = offset(first, radix)?;
                // A clock in a log's margin may well advance by a row's length, but hardly from a round address.
                let is_next = offset(margin, radix)?.checked_sub(start)? == row_bytes && start % 4096 == 0;
                is_next.then_some(Self::Counted { start, radix })
            });
            *self = counted.unwrap_or(Self::Absent);
        }
        let Self::Counted { start, radix } = *self else { return None };
        offset(margin, radix)?.checked_sub(start)
    }
}
