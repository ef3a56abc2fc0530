//! Source as the input is refused with the line that compiles it.

use crate::common::{Workspace, succeed, tool};

/// The last line of the refusal.
fn advice(workspace: &Workspace, name: &str, source: &str, language: &str) -> String {
    workspace.write(name, source);
    let outcome = workspace.shrink(&format!("-o out.spv './{name}' ./check.sh")).exits(1);
    let outcome = outcome.says(&format!("it is {language} source code"));
    outcome.stderr.lines().last().unwrap().trim().to_owned()
}

#[test]
fn the_line_for_glsl_works_and_gives_source_lines() {
    let workspace = Workspace::new();
    let source = "#version 450\r\n#extension GL_KHR_shader_subgroup_basic : require\r\n\
                  layout(local_size_x = 4) in;\r\nvoid main() { subgroupBarrier(); }\r\n";
    for name in ["my $tiles.comp", "my $tiles.glsl"] {
        let words = shlex::split(&advice(&workspace, name, source, "GLSL")).unwrap();
        succeed(tool("glslangValidator").current_dir(workspace.folder()).args(&words[1..]));
        let module = workspace.disassembly("my $tiles.spv");
        assert!(module.contains("OpLine") && module.contains("GLCompute"), "{module}");
    }
}

#[test]
fn each_language_gets_its_own_compiler() {
    let workspace = Workspace::new();
    let compute =
        "RWBuffer<float> b;\n[numthreads(8, 1, 1)]\nvoid Blur(uint3 id : SV_DispatchThreadID) { b[id.x] = 0; }";
    let cases = [
        ("a.hlsl", compute, "HLSL", "dxc -spirv -Zi -T cs_6_0 -E Blur ./a.hlsl -Fo ./a.spv"),
        (
            "a.fx",
            "// No gl_FragColor.\nfloat4 PS(float2 uv : UV) : SV_Target { return 0; }",
            "HLSL",
            "dxc -spirv -Zi -T ps_6_0 -E PS ./a.fx -Fo ./a.spv",
        ),
        ("a.slang", compute, "Slang", "slangc -target spirv -g -entry Blur -stage compute ./a.slang -o ./a.spv"),
        (
            "b.slang",
            "import lights;\n[shader(\"compute\")]\nvoid main() {}",
            "Slang",
            "slangc -target spirv -g ./b.slang -o ./b.spv",
        ),
        ("a.wgsl", "@vertex fn main() { let gl_Position = 1; }", "WGSL", "naga -g ./a.wgsl ./a.spv"),
        (
            "a.spv",
            "fn half(x: f32) -> f32 {\n  return x / 2.0;\n}",
            "WGSL",
            "naga -g --input-kind wgsl ./a.spv ./a.compiled.spv",
        ),
    ];
    for (name, source, language, line) in cases {
        assert_eq!(advice(&workspace, name, source, language), line);
    }
}
