//! The evaluator on damaged modules. `scripts/fuzz` runs this at length.

use std::cell::Cell;
use std::path::Path;
use std::process::Command;

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::TestRunner;
use spirv::Op;

use crate::cancel::Cancel;
use crate::data::DataOptions;
use crate::evaluate::execution::{Execution, Shader};
use crate::evaluate::machine::dispatch::Limits;
use crate::evaluate::machine::program::Watch;
use crate::evaluate::machine::subgroups::Division;
use crate::module::{Module, Role};
use crate::tests::seeded;

fn compiled(name: &str) -> Vec<u8> {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/integration/evaluator").join(name);
    let output = tempfile::NamedTempFile::new().unwrap();
    let run = Command::new("glslangValidator")
        .args(["--target-env", "vulkan1.1", "-o"])
        .arg(output.path())
        .arg(source)
        .output();
    let run = run.expect("glslangValidator; run scripts/test, or `apt-get install glslang-tools`");
    assert!(run.status.success(), "{}", String::from_utf8_lossy(&run.stdout));
    std::fs::read(output).unwrap()
}

/// `SPIRV_SHRINK_CORPUS` names a folder of further `.spv` files.
fn samples() -> Vec<Module> {
    let mut samples = vec![compiled("floats.comp"), compiled("memory.comp"), compiled("textured.frag")];
    for entry in std::env::var_os("SPIRV_SHRINK_CORPUS").iter().flat_map(|folder| std::fs::read_dir(folder).unwrap()) {
        samples.extend(std::fs::read(entry.unwrap().path()));
    }
    samples.iter().filter_map(|bytes| Module::parse(bytes).ok()).filter(|it| !it.instructions.is_empty()).collect()
}

#[derive(Clone, Debug)]
enum ModuleDamage {
    Remove,
    /// Takes the opcode or the type of another instruction.
    Opcode(Index),
    Type(Index),
    /// An id becomes that of another instruction, and a literal becomes this number.
    Operand(Index, Index, u32),
}

impl ModuleDamage {
    fn any() -> impl Strategy<Value = Self> {
        let literal = prop_oneof![0..70u32, Just(1 << 31), Just(u32::MAX)];
        prop_oneof![
            1 => Just(Self::Remove),
            2 => any::<Index>().prop_map(Self::Opcode),
            2 => any::<Index>().prop_map(Self::Type),
            6 => (any::<Index>(), any::<Index>(), literal).prop_map(|(which, donor, word)| Self::Operand(which, donor, word)),
        ]
    }

    fn apply(&self, module: &mut Module, place: Index) {
        let at = place.index(module.instructions.len());
        let donor = |index: &Index| index.get(&module.instructions).clone();
        match self {
            Self::Remove => module.instructions[at] = crate::module::Instruction::statement(Op::Nop, []),
            Self::Opcode(index) => module.instructions[at].op = donor(index).op,
            Self::Type(index) => module.instructions[at].ty = module.instructions[at].ty.and(donor(index).ty),
            Self::Operand(which, index, literal) => {
                let id = donor(index).id;
                let operands = &mut module.instructions[at].operands;
                if !operands.is_empty() {
                    let operand = which.get_mut(operands);
                    operand.word = if operand.role == Role::Id { id.unwrap_or(*literal) } else { *literal };
                }
            }
        }
    }
}

#[test]
fn the_evaluator_never_panics() {
    let (samples, config, ran) = (samples(), seeded(300), Cell::new(0));
    let cases = config.cases;
    let damages = prop::collection::vec((ModuleDamage::any(), any::<Index>()), 1..3);
    let outcome = TestRunner::new(config).run(&(any::<Index>(), damages, 0..4u64), |(sample, damages, seed)| {
        let mut module = sample.get(&samples).clone();
        for (damage, place) in damages {
            damage.apply(&mut module, place);
        }
        let module = Module::parse(&module.to_bytes()).unwrap();
        let (options, limits) = (DataOptions { seed, ..DataOptions::default() }, Limits::compared_to(0).tolerant());
        let (watch, cancel) = ([Watch::Values, Watch::Decisions, Watch::Nothing][seed as usize % 3], Cancel::new());
        let shader = Shader::new(&module, &options, watch, &cancel);
        if let Ok(Execution { evaluation, .. }) = shader.and_then(|it| it.run(Division::Consecutive(2 << seed), limits))
        {
            ran.set(ran.get() + 1);
            prop_assert_eq!(evaluation.first_mismatch(&evaluation.outputs()), None);
        }
        Ok(())
    });
    outcome.unwrap();
    assert!(ran.get() >= cases / 5, "only {} of {cases} modules ran, so most cases test little", ran.get());
}
