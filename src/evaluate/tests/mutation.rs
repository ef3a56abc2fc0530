//! The evaluator on damaged modules. `scripts/fuzz` runs this at length.

use std::cell::Cell;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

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
use crate::evaluate::{Purpose, Reference, Verdict, further_data};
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
    let mut samples =
        Vec::from(["floats.comp", "memory.comp", "textured.frag", "lanes.comp", "texels.comp"].map(compiled));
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

fn damaged(sample: &Module, damages: Vec<(ModuleDamage, Index)>) -> Vec<u8> {
    let mut module = sample.clone();
    for (damage, place) in damages {
        damage.apply(&mut module, place);
    }
    module.to_bytes()
}

/// Each case may take many runs, so there are fewer.
#[test]
fn the_search_and_the_comparison_never_panic() {
    let (samples, mut config) = (samples(), seeded(300));
    config.cases = config.cases.div_ceil(30);
    let damages = prop::collection::vec((ModuleDamage::any(), any::<Index>()), 1..3);
    let outcome = TestRunner::new(config).run(&(any::<Index>(), damages), |(sample, damages)| {
        let (sample, options) = (sample.get(&samples), DataOptions::default());
        let (sound, module) = (sample.to_bytes(), damaged(sample, damages));
        let cancel = &Cancel::new().until(Some(Instant::now() + Duration::from_millis(500)));
        further_data(
            &module,
            &options,
            &[1],
            Purpose { is_for_device: true, may_ignore_undefined_outputs: true },
            cancel,
        );
        let reference = |module| Reference { module, options: &options, input_steps: Some(0), cancel };
        let _ = (reference(&module).on_device(None), reference(&sound).judge_tool(&module));
        if let Ok(judgement) = reference(&module).judge_tool(&module) {
            prop_assert!(!matches!(judgement.verdict, Verdict::Wrong(_)), "{:?}", judgement.verdict);
        }
        Ok(())
    });
    outcome.unwrap();
}

#[test]
fn the_evaluator_never_panics() {
    let (samples, config, ran) = (samples(), seeded(300), Cell::new(0));
    let cases = config.cases;
    let damages = prop::collection::vec((ModuleDamage::any(), any::<Index>()), 1..3);
    let outcome = TestRunner::new(config).run(&(any::<Index>(), damages, 0..4u64), |(sample, damages, seed)| {
        let module = Module::parse(&damaged(sample.get(&samples), damages)).unwrap();
        let (options, limits) = (
            DataOptions { seed, distinct_texels: seed > 1, ..DataOptions::default() },
            Limits::compared_to(0).tolerant(),
        );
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
