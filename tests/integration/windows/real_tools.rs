//! The real assembler and a real driver, on Windows.

use crate::common::{SHADER, Workspace, project_file};

#[test]
fn assembly_with_the_names_and_line_ends_of_windows_keeps_its_strings() {
    let workspace = Workspace::new();
    workspace
        .write(r"my shaders\größe.spvasm", SHADER.replacen("OpName", "OpSourceExtension \"a\r\nb\nc\"\nOpName", 1));
    let line = r"'.\my shaders\größe.spvasm' -o 'my shaders\着色器.spvasm' --step-limit 0 --grep OpFDiv spirv-dis";
    workspace.shrink(line).exits(0);
    assert!(workspace.text(r"my shaders\着色器.spvasm").contains("\"a\r\nb\nc\""));
}

#[test]
fn a_shader_gives_the_evaluators_results_on_lavapipe() {
    let workspace = Workspace::new();
    workspace.write("shader.spv", workspace.read(project_file("examples/wrong-result/shader.spv")));
    let [evaluated, on_driver] = ["", "--vulkan --device llvmpipe"].map(|options| {
        let printed = workspace.shrink(&format!("--run shader.spv {options}")).exits(0).stdout;
        serde_json::from_str::<serde_json::Value>(&printed).unwrap()["buffers"].clone()
    });
    assert!(evaluated.is_object());
    assert_eq!(evaluated, on_driver);
}
