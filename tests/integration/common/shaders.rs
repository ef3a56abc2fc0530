//! Modules to reduce in process, and what the tests ask of them.

use std::io::Write;

use rspirv::dr::{Instruction, Module, Operand};
use spirv::Op;

use super::{project_file, succeed, tool};

/// `tests/shaders/lighting.frag`, compiled with these further flags.
pub fn lighting(flags: &[&str]) -> Vec<u8> {
    let output = tempfile::NamedTempFile::new().unwrap().into_temp_path();
    let source = project_file("tests/shaders/lighting.frag");
    succeed(tool("glslangValidator").arg("-V").args(flags).arg(source).arg("-o").arg(&output));
    std::fs::read(output).unwrap()
}

pub fn words(bytes: &[u8]) -> Vec<u32> {
    bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect()
}

pub fn bytes(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

/// By the real `spirv-val`, for Vulkan.
pub fn is_valid(module: &[u32]) -> bool {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(&bytes(module)).unwrap();
    tool("spirv-val").args(["--target-env", "vulkan1.0"]).arg(file.path()).output().unwrap().status.success()
}

pub fn load(module: &[u32]) -> Module {
    rspirv::dr::load_words(module).unwrap()
}

pub fn count(module: &[u32], op: Op) -> usize {
    load(module).all_inst_iter().filter(|instruction| instruction.class.opcode == op).count()
}

pub fn ids(instruction: &Instruction) -> Vec<u32> {
    instruction.operands.iter().filter_map(Operand::id_ref_any).collect()
}

/// Up to three opcodes from the code of a module.
pub fn random_opcodes(module: &[u32], random: &mut fastrand::Rng) -> Vec<Op> {
    let module = load(module);
    let code = module.functions.iter().flat_map(|function| &function.blocks).flat_map(|block| &block.instructions);
    let opcodes: std::collections::BTreeSet<Op> = code.map(|instruction| instruction.class.opcode).collect();
    let wanted = random.usize(1..4);
    random.choose_multiple(opcodes, wanted)
}
