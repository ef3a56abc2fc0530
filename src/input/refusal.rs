//! Names what a file is when it holds no module, and what to do with it.

use std::path::Path;

use regex::bytes::RegexBuilder;

use super::compilers;

/// Patterns, each with its message. The first match wins.
type Kinds = &'static [(&'static str, &'static str)];

/// Binaries that are not searched for modules.
const FORMATS: Kinds = &[
    (r"\A\z", "it is empty (0 bytes); check that the step that writes it succeeded"),
    (r"(?s)\ADXBC.*DXIL", "it is a DXIL container for DirectX; compile with `dxc -spirv` to get SPIR-V"),
    (r"\ADXBC", "it is a DXBC container for DirectX; compile the HLSL with `dxc -spirv` to get SPIR-V"),
    (r"\A(BC\xC0\xDE|\xDE\xC0\x17\x0B)", "it is LLVM bitcode or bare DXIL; translate it with `llvm-spirv` first"),
    (r"\APK(\x03\x04|\x05\x06)", "it is a zip archive; unpack it and give the module inside"),
    (r"\A\x1F\x8B", "it is a gzip archive; unpack it and give the module inside"),
    (
        r"(?s)\A(\xFD7zXZ|\x28\xB5\x2F\xFD|BZh[1-9]1AY|7z\xBC\xAF|Rar!\x1A|.{257}ustar)",
        "it is an archive; unpack it and give the module inside",
    ),
    (
        r"\A\x81FOSSILIZEDB",
        "it is a Fossilize archive; write its modules to a folder with \
         `fossilize-disasm FILE --module-only --target asm --output FOLDER`, and give that folder or one of its files",
    ),
    (r"\AMTLB", "it is a Metal library; give the SPIR-V that it was translated from"),
    (r"\ALOMS", "it is compressed with SMOL-V; decode it to SPIR-V first"),
    (r"\Aversion https://git-lfs", "it is a Git LFS pointer; fetch the file itself with `git lfs pull`"),
];

/// Binaries in which no module was found.
const CONTAINERS: Kinds = &[
    (
        r"\A(\x7FELF|MZ\x90|\xCF\xFA\xED\xFE)",
        "it is a program or an object file with no plain SPIR-V module inside; give the module itself",
    ),
    (
        r"\x03\x02\x23\x07|\x07\x23\x02\x03",
        "it has SPIR-V's magic number, but not at its start, and no module follows that; \
         if the module is compressed or cut short, take it out of its container first",
    ),
];

/// Texts that start with the numbers of a header, and so would pass for a broken dump.
const LISTINGS: Kinds = &[(
    r"^119734787( \d+){4}\s+\d+ [A-Z]",
    "it is the text form of llvm-spirv; turn it into a binary with `llvm-spirv -to-binary FILE.spt -o FILE.spv`",
)];

/// Texts in which no module was found.
const TEXTS: Kinds = &[
    (r"\A\s*\z", "it is empty but for white space; check that the step that writes it succeeded"),
    (r"O\x00p\x00[A-Z]\x00", "it is UTF-16 text with no byte order mark; save it as UTF-8"),
    (r"\A\x03\x02\x23", "it starts like SPIR-V but is cut short or was saved as text; get the file again as a binary"),
    (r"\x00", "it is a binary that does not start with SPIR-V's magic number; give a compiled SPIR-V module"),
    (
        r"// Module Version \d|^\s*MemoryModel \w+ \w+",
        "it is the human-readable listing of `glslang -H`, which no assembler reads; give the binary from `glslang -V`",
    ),
    (
        r"^\s*SPIR-V \d\.\d module, <id> bound",
        "it is RenderDoc's own listing, which no assembler reads; \
         save the shader's binary with the Save button of RenderDoc's Pipeline State window",
    ),
    (
        r"\b(spirv|spv)\.module\b",
        "it is MLIR's SPIR-V dialect; serialize its `spirv.module` with \
         `mlir-translate --no-implicit-module --serialize-spirv FILE -o FILE.spv`",
    ),
    (r"AwIjBw|ByMCAw", "it holds no more than the start of a module in base64; check it with `base64 -d`"),
    (r"^target (triple|datalayout) =|^define .*@", "it is LLVM IR or DXIL as text; translate it to SPIR-V first"),
    (
        r"%\w+ = Op[A-Z]",
        "it holds some SPIR-V instructions but not the start of a module; give the whole disassembly or the binary",
    ),
];

/// Texts that are in no shading language that we know either.
const OTHER_SOURCE: Kinds =
    &[(r"\bvoid\s+main\s*\(", "it is source code; compile it to SPIR-V first, with debug information")];

/// Why a file is refused whatever it holds. This and the other reasons are clauses about the file.
pub fn of_format(content: &[u8]) -> Option<&'static str> {
    first_match(FORMATS, content)
}

/// Why a text is refused in which only broken modules were found.
pub fn of_listing(text: &str) -> Option<&'static str> {
    first_match(LISTINGS, text.as_bytes())
}

/// Why a binary in which no module was found is refused.
pub fn of_container(content: &[u8]) -> Option<&'static str> {
    first_match(CONTAINERS, content)
}

/// Why a text in which no module was found is refused.
pub fn of_text(text: &str, path: &Path) -> String {
    let known = |kinds| first_match(kinds, text.as_bytes()).map(str::to_owned);
    let refusal = known(TEXTS).or_else(|| compilers::refusal(text, path)).or_else(|| known(OTHER_SOURCE));
    refusal.unwrap_or_else(|| "it holds no SPIR-V module; give a binary, assembly or a hex dump".to_owned())
}

fn first_match(kinds: Kinds, content: &[u8]) -> Option<&'static str> {
    let matches = |pattern| {
        let kind = RegexBuilder::new(pattern).unicode(false).multi_line(true).build();
        kind.expect("the pattern is well formed").is_match(content)
    };
    kinds.iter().find(|(pattern, _)| matches(pattern)).map(|&(_, message)| message)
}
