//! Reads the values of options.

use std::ffi::OsString;
use std::num::NonZeroU32;
use std::path::PathBuf;
use std::time::Duration;

use bstr::ByteSlice;
use clap::builder::{OsStringValueParser, TypedValueParser};
use regex::{Regex, RegexBuilder};

use crate::data::{Binding, SpecValue};
use crate::module::Version;
use crate::process::{platform, split_line};

/// Longer than any reduction, and short enough to be added to a clock.
const FOREVER: Duration = Duration::from_secs(u32::MAX as u64);
/// No program starts in less, so a smaller limit is a number that lacks its unit.
const MIN_MEMORY_BYTES: u64 = 1 << 20;

pub fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse::<f64>().ok().filter(|seconds| *seconds >= 0.0);
    let seconds = seconds.ok_or("expected a number of seconds, such as 30 or 0.5")?;
    Ok(Duration::from_secs_f64(seconds.min(FOREVER.as_secs_f64())))
}

pub fn positive_seconds(text: &str) -> Result<Duration, &'static str> {
    Some(seconds(text)?).filter(|time| !time.is_zero()).ok_or("expected more than 0 seconds")
}

pub fn size(text: &str) -> Result<u64, &'static str> {
    let bytes = parse_size::Config::new().with_binary().parse_size(text).ok();
    bytes.filter(|&bytes| bytes >= MIN_MEMORY_BYTES).ok_or("expected a size of at least 1M, such as 512M or 4G")
}

/// Takes an id as the disassembler prints it, too.
pub fn id(text: &str) -> Result<u32, &'static str> {
    text.strip_prefix('%').unwrap_or(text).parse().map_err(|_| "expected a number; `spirv-dis --raw-id` shows the ids")
}

/// As for `grep`, `^` and `$` are the ends of a line.
pub fn pattern(text: &str) -> Result<Regex, regex::Error> {
    RegexBuilder::new(text).multi_line(true).crlf(true).build()
}

/// One value, split into words as a shell would.
#[derive(Clone, Debug)]
pub struct Words(pub Vec<OsString>);

pub fn words() -> impl TypedValueParser<Value = Words> {
    OsStringValueParser::new().try_map(|text| {
        let (words, has_closed_quotes) = split_line(&text);
        if has_closed_quotes && !words.is_empty() {
            Ok(Words(words))
        } else {
            Err("expected a command, with its quotes closed")
        }
    })
}

/// The value of `--buffer`.
#[derive(Clone, Debug)]
pub struct BufferFile {
    pub binding: Binding,
    pub file: PathBuf,
}

pub fn buffer_file() -> impl TypedValueParser<Value = BufferFile> {
    OsStringValueParser::new().try_map(|text| {
        let parts = text.as_encoded_bytes().split_once_str("=").filter(|(_, file)| !file.is_empty());
        let parsed = parts.and_then(|(binding, file)| {
            let binding = binding.to_str().ok()?.parse().ok()?;
            Some(BufferFile { binding, file: platform::os_string(file.to_vec()).into() })
        });
        parsed.ok_or("expected SET.BINDING=FILE, such as 0.1=data.bin")
    })
}

/// The value of `--spec`.
#[derive(Clone, Debug)]
pub struct GivenSpec {
    pub id: u32,
    pub value: SpecValue,
}

pub fn spec(text: &str) -> Result<GivenSpec, &'static str> {
    let parsed = text
        .split_once('=')
        .and_then(|(id, value)| Some(GivenSpec { id: id.parse().ok()?, value: value.parse().ok()? }));
    parsed.ok_or("expected ID=VALUE, such as 0=3, 1=-1.5 or 2=true")
}

/// Counts that are left out are 1.
pub fn groups(text: &str) -> Result<[u32; 3], &'static str> {
    const EXPECTED: &str = "expected up to three numbers above 0, such as 8,4,1";
    let mut groups = [1; 3];
    for (axis, count) in text.split(',').enumerate() {
        let count: NonZeroU32 = count.trim().parse().map_err(|_| EXPECTED)?;
        *groups.get_mut(axis).ok_or(EXPECTED)? = count.get();
    }
    Ok(groups)
}

pub fn version(text: &str) -> Result<Version, String> {
    let released = Version::all().find(|version| version.to_string() == text);
    released.ok_or_else(|| format!("expected a version from {} to {}", Version::OLDEST, Version::NEWEST))
}
