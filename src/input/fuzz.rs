//! Feeds the finder mutated samples. `SPIRV_SHRINK_FUZZ_CASES` sets how many.

use std::path::Path;
use std::{env, fs, panic};

use fastrand::Rng;

use super::{ByteOrder, binary, text};

const DEFAULT_CASES: u64 = 400;

/// Pieces that mean something to one of the readers.
const PIECES: &[&str] = &[
    "\n",
    "\r",
    "\r\n",
    "\"",
    "'",
    "\\",
    "\\n",
    "\\u{",
    "\\x",
    ";",
    "%",
    " = ",
    "!",
    "*\n",
    "+",
    "-",
    "> ",
    "```",
    "/*",
    "//",
    "&quot;",
    "\x1b[",
    "ü",
    "\u{a0}",
    "    ",
    "0x",
    "ffffffff",
    "00000010: ",
    "0x07230203, 0x00010000, ",
    "03 02 23 07",
    "; SPIR-V\n",
    "; Version: 999.1\n",
    "OpCapability Shader\n",
    "OpMemoryModel Logical GLSL450",
    "OpFunctionEnd",
];

fn samples() -> Vec<Vec<u8>> {
    let folder = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/inputs")).unwrap();
    let mut samples: Vec<_> = folder.map(|entry| fs::read(entry.unwrap().path()).unwrap()).collect();
    samples.sort();
    samples
}

fn mutate(sample: &[u8], rng: &mut Rng) -> Vec<u8> {
    let mut bytes = sample.to_vec();
    // Most decisions are taken on the first lines, and short cases are quick.
    if rng.u8(..4) > 0 {
        bytes.truncate(rng.usize(..1200));
    }
    for _ in 0..rng.usize(1..8) {
        let at = rng.usize(..=bytes.len());
        let end = (at + rng.usize(..120)).min(bytes.len());
        let piece = PIECES[rng.usize(..PIECES.len())].as_bytes();
        match rng.u8(..12) {
            0..=4 => drop(bytes.splice(at..at, piece.iter().copied())),
            5..=6 => drop(bytes.drain(at..end)),
            7..=8 => bytes.insert(at, rng.u8(..)),
            9..=10 => bytes.extend_from_within(at..end),
            _ => {
                bytes = bytes.split(|&byte| byte == b'\n').collect::<Vec<_>>().join(&[piece, b"\n", piece].concat()[..])
            }
        }
    }
    bytes
}

/// All that `parse` does short of starting the assembler.
fn read(content: &[u8]) -> bool {
    if let Some(order) = ByteOrder::of(content) {
        return binary::read(content, order).is_ok();
    }
    text::find(&encoding_rs::UTF_8.decode(content).0).is_some()
}

#[test]
fn mutated_text_never_panics() {
    let cases = env::var("SPIRV_SHRINK_FUZZ_CASES").map_or(DEFAULT_CASES, |cases| cases.parse().unwrap());
    let samples = samples();
    let mut found = 0;
    for seed in 0..cases {
        let mut rng = Rng::with_seed(seed);
        let content = mutate(&samples[rng.usize(..samples.len())], &mut rng);
        let is_found = panic::catch_unwind(|| read(&content));
        found += u64::from(is_found.unwrap_or_else(|_| panic!("seed {seed}: {}", content.escape_ascii())));
    }
    assert!(found >= cases / 4, "only {found} of {cases} cases still held a module, so most test little");
}
