//! How each compiler is asked for SPIR-V with source lines: for source that is given as the input, and for a module
//! that has no lines.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use regex::Regex;
use spirv::{Op, SourceLanguage};

use super::source::is_standard_input;
use crate::module::Module;
use crate::process::shell_line;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Language {
    Glsl,
    Hlsl,
    Slang,
    Wgsl,
    OpenCl,
    Metal,
    Rust,
}

/// The first match wins. What only one language has comes before what others borrow, or mention in a comment.
const SIGNS: &[(&str, Language)] = &[
    (r"^\s*#\s*version\s+\d", Language::Glsl),
    (r"<metal_stdlib>", Language::Metal),
    (r"#\[spirv\(|\bspirv_std::", Language::Rust),
    (r"@(vertex|fragment|compute)\b|@(group|binding|builtin|location)\s*\(|\bvar\s*<\w+[,>]", Language::Wgsl),
    (
        r"^\s*(import|module|implementing)\s+[\w.]+;|\bParameterBlock\s*<|\b__generic\b|^\s*interface\s+I\w",
        Language::Slang,
    ),
    (r#"\[shader\("fragment"\)|\[Differentiable\]|\b__init\s*\("#, Language::Slang),
    (r":\s*(?i:SV_)\w+|\[numthreads|\bcbuffer\b|\[shader\(|:\s*register\s*\(|\bStructuredBuffer<", Language::Hlsl),
    (r"\b(__)?kernel\s+void\b", Language::OpenCl),
    (r"^\s*fn\s+\w+\s*\(", Language::Wgsl),
    (r"\blayout\s*\(.*\)\s*(in|out|uniform|buffer)\b|\bgl_[A-Z]|\b[iub]?vec[234]\s+\w+\s*[(=;]", Language::Glsl),
    (r"\b(float|half|u?int)[234](x[234])?\s+\w+\s*[(=;:]", Language::Hlsl),
];

/// The endings from which glslang tells a stage, each with what shows that stage in a file of another name.
const GLSL_STAGES: &[(&str, &str)] = &[
    ("task", r"\bEmitMeshTasksEXT\b"),
    ("mesh", r"\bSetMeshOutputsEXT\b"),
    ("comp", r"\blocal_size_[xyz]|\bgl_GlobalInvocationID\b"),
    ("geom", r"\bEmitVertex\b"),
    ("tesc", r"\blayout\s*\(\s*vertices\b"),
    ("tese", r"\bgl_TessCoord\b"),
    ("vert", r"\bgl_Position\b"),
    ("rint", r"\breportIntersectionEXT\b"),
    ("rahit", r"\bignoreIntersectionEXT\b"),
    ("rchit", r"\bhitAttributeEXT\b"),
    ("rmiss", r"\brayPayloadInEXT\b"),
    ("rcall", r"\bcallableDataInEXT\b"),
    ("rgen", r"\bgl_LaunchIDEXT\b"),
    ("frag", r""),
];

/// If `text` is shader source, why it is refused: a clause about the file, with the line that compiles it.
pub fn refusal(text: &str, path: &Path) -> Option<String> {
    let mut language = SIGNS.iter().find(|(sign, _)| finds(sign, text))?.1;
    // Most HLSL is Slang too, and then only the name tells.
    if language == Language::Hlsl && path.extension().is_some_and(|extension| extension == "slang") {
        language = Language::Slang;
    }
    let (name, extension) = match language {
        Language::Glsl => ("GLSL", "glsl"),
        Language::Hlsl => ("HLSL", "hlsl"),
        Language::Slang => ("Slang", "slang"),
        Language::Wgsl => ("WGSL", "wgsl"),
        Language::OpenCl => ("OpenCL C", "cl"),
        Language::Metal => return Some("it is Metal source code; give the SPIR-V that it was translated from".into()),
        Language::Rust => return Some(format!("it is Rust source code; compile it first, and {RUST_GPU}")),
    };
    let source = if is_standard_input(path) {
        PathBuf::from(format!("shader.{extension}"))
    } else if path.to_string_lossy().starts_with('-') {
        Path::new(".").join(path)
    } else {
        path.to_owned()
    };
    // Source in a file that is named `.spv` must not be overwritten.
    let module = source.with_extension(if source.extension() == Some("spv".as_ref()) { "compiled.spv" } else { "spv" });
    let (before, between) = arguments(language, text, &source);
    let mut words: Vec<OsString> = before.split_whitespace().map(OsString::from).collect();
    words.push(source.into());
    words.extend(between.map(OsString::from));
    words.push(module.into());
    Some(format!(
        "it is {name} source code. Compile it with debug information, so that the result leads back to its lines, \
         and give the module:\n    {}",
        shell_line(&words)
    ))
}

/// The words before the source's name, and the one between that and the module's.
fn arguments(language: Language, text: &str, source: &Path) -> (String, Option<&'static str>) {
    match language {
        Language::Glsl => (format!("glslang -V -g {}", glslang_options(text, source)), Some("-o")),
        Language::Hlsl => {
            let HlslEntry { name, profile, .. } = HlslEntry::of(text);
            (format!("dxc -spirv -Zi -T {profile} -E {name}"), Some("-Fo"))
        }
        Language::Slang if text.contains("[shader(") => ("slangc -target spirv -g".to_owned(), Some("-o")),
        Language::Slang => {
            let HlslEntry { name, stage, .. } = HlslEntry::of(text);
            (format!("slangc -target spirv -g -entry {name} -stage {stage}"), Some("-o"))
        }
        Language::Wgsl if source.extension() == Some("wgsl".as_ref()) => ("naga -g".to_owned(), None),
        Language::Wgsl => ("naga -g --input-kind wgsl".to_owned(), None),
        Language::OpenCl | Language::Metal | Language::Rust => {
            ("clang --target=spirv64 -g -c -x cl".to_owned(), Some("-o"))
        }
    }
}

fn glslang_options(text: &str, source: &Path) -> String {
    let mut options = String::new();
    if finds(r"\bGL_EXT_(ray_tracing|ray_query|mesh_shader)\b", text) {
        options += "--target-env vulkan1.2 ";
    } else if text.contains("GL_KHR_shader_subgroup") {
        options += "--target-env vulkan1.1 ";
    }
    let name = source.to_string_lossy();
    let ending = name.trim_end_matches(".glsl").rsplit_once('.').map_or("", |(_, ending)| ending);
    if GLSL_STAGES.iter().all(|(stage, _)| *stage != ending)
        && let Some((stage, _)) = GLSL_STAGES.iter().find(|(_, sign)| finds(sign, text))
    {
        options += &format!("-S {stage}");
    }
    options
}

/// The likeliest entry point of HLSL or Slang.
struct HlslEntry {
    name: String,
    profile: &'static str,
    stage: &'static str,
}

impl HlslEntry {
    fn of(text: &str) -> Self {
        let kinds = [
            (r"\[numthreads[^\]]*\](?:\s*\[[^;{]*?\])*\s*void\s+(\w+)", "cs_6_0", "compute"),
            (r"(\w+)\s*\([^(){};]*\)\s*:\s*(?i:SV_(?:Target|Depth))", "ps_6_0", "fragment"),
            (r"(\w+)\s*\([^(){};]*\)\s*:\s*(?i:SV_Position)", "vs_6_0", "vertex"),
        ];
        for (definition, profile, stage) in kinds {
            if let Some(found) = compiled(definition).captures(text) {
                return Self { name: found[1].to_owned(), profile, stage };
            }
        }
        let is_vertex = finds(r"(?i)SV_Position", text) && !finds(r"(?i)SV_Target", text);
        let (profile, stage) = if is_vertex { ("vs_6_0", "vertex") } else { ("ps_6_0", "fragment") };
        Self { name: "main".to_owned(), profile, stage }
    }
}

fn compiled(pattern: &str) -> Regex {
    // Word boundaries in ASCII keep the search fast on any text.
    Regex::new(&format!("(?m){}", pattern.replace(r"\b", r"(?-u:\b)"))).expect("the pattern is well formed")
}

fn finds(pattern: &str, text: &str) -> bool {
    compiled(pattern).is_match(text)
}

const GLSLANG: &str = "give glslang `-g`";
const DXC: &str = "give dxc `-Zi`";
const SLANG: &str = "give slangc `-g`";
const NAGA: &str = "give naga `-g`";
const CLANG: &str = "give clang `-g`";
const RUST_GPU: &str = "build with `SpirvMetadata::Full`";

/// How the compiler of `module` is made to write source lines, such as "give dxc `-Zi`".
pub fn how_to_get_lines(module: &Module) -> &'static str {
    // The numbers are those of the Khronos registry of generators. An assembler or a linker writes its own.
    match module.header.generator >> 16 {
        8 => return GLSLANG,
        13 => return "give glslc `-g`",
        14 => return DXC,
        40 => return SLANG,
        28 => return NAGA,
        6 | 43 => return CLANG,
        21 => return "give clspv `-g`",
        27 => return RUST_GPU,
        _ => {}
    }
    let source = module.instructions.iter().find(|instruction| instruction.op == Op::Source);
    match source.and_then(|source| SourceLanguage::from_u32(source.operand_words().next()?)) {
        Some(SourceLanguage::GLSL | SourceLanguage::ESSL) => GLSLANG,
        Some(SourceLanguage::HLSL) => DXC,
        Some(SourceLanguage::Slang) => SLANG,
        Some(SourceLanguage::WGSL) => NAGA,
        Some(SourceLanguage::OpenCL_C | SourceLanguage::OpenCL_CPP | SourceLanguage::CPP_for_OpenCL) => CLANG,
        _ => "compile with debug information: `-g` for glslang, slangc and naga, `-Zi` for dxc",
    }
}
