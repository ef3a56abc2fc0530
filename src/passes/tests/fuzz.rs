//! The binary reader, the moves and the repair step on mutated modules. `scripts/fuzz` runs this at length.

use rayon::prelude::*;

use super::*;
use crate::edit::{KeptInterface, Restrictions};
use crate::passes::cut::{CutStyle, Units};

const MOST_FAILURES: usize = 100;

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |value| value.parse().expect("a whole number"))
}

/// `SPIRV_SHRINK_CORPUS` names a folder of further `.spv` files.
fn seeds() -> Vec<Vec<u8>> {
    let more = std::env::var_os("SPIRV_SHRINK_CORPUS").map(|folder| files_under(Path::new(&folder), ".spv"));
    let more = more.into_iter().flatten().map(|path| std::fs::read(path).unwrap());
    corpus().into_iter().map(|(_, module)| module).chain(more).filter(|module| Module::parse(module).is_ok()).collect()
}

fn mutated(seed: &[u8], random: &mut fastrand::Rng) -> Vec<u8> {
    let mut module = Module::parse(seed).unwrap();
    let instructions = &mut module.instructions;
    for _ in 0..random.usize(0..4) {
        let (at, other) = (random.usize(..instructions.len()), random.usize(..instructions.len()));
        let donor = instructions[other].clone();
        let word = donor.id.filter(|_| random.u8(..8) > 0).unwrap_or([0, 1, 2, u32::MAX][random.usize(..4)]);
        match random.u8(..8) {
            0 if instructions.len() > 1 => drop(instructions.remove(at)),
            1 => instructions.insert(at, donor),
            2 => instructions.swap(at, other),
            3 => instructions[at].op = donor.op,
            4 => instructions[at].id = instructions[at].id.and(Some(word)),
            5 => instructions[at].ty = instructions[at].ty.and(Some(word)),
            6 => drop(instructions[at].operands.pop()),
            _ => random.choice(&mut instructions[at].operands).into_iter().for_each(|operand| operand.word = word),
        }
    }
    let mut bytes = module.to_bytes();
    let at = random.usize(4..bytes.len());
    match random.u8(..8) {
        0 => bytes.truncate(at.max(20)),
        1 => bytes[at] = random.u8(..),
        2 => bytes[at] ^= 1 << random.u8(..8),
        _ => {}
    }
    bytes
}

fn exercise(bytes: &[u8], random: &mut fastrand::Rng) {
    let module = analyse(bytes);
    assert!(module.module.to_bytes() == bytes, "the module does not come back word for word");
    let limits = Restrictions {
        target_function: module.functions.first().map(|function| function.id).filter(|_| random.u8(..8) == 0),
        no_undefined: random.u8(..4) == 0,
        interface: [KeptInterface::Used, KeptInterface::All].get(random.usize(..8)).copied().unwrap_or_default(),
        entry: None,
        anonymize: false,
    };
    let rules = Rules::new(&module, limits).unwrap_or_default();
    let result = if random.bool() {
        let mut edits = all_edits(&module);
        random.shuffle(&mut edits);
        edits.truncate(random.usize(1..24));
        applied(&module, &rules, &edits, if random.bool() { Tidying::Thorough } else { Tidying::Sparing })
    } else {
        let (units, share) = (Units::new(&module, &rules), random.f64());
        let chosen: Vec<u32> = units.order.iter().copied().filter(|_| random.f64() < share).collect();
        let style = if random.bool() { CutStyle::Alive } else { CutStyle::Plain };
        let mut draft = Draft::new(&module, &rules);
        units.cut(&mut draft, units.closure(&module, &rules, chosen.into_iter(), style), style);
        draft.commit();
        draft.finish(Tidying::Thorough)
    };
    _ = rules.check(&module, &result);
    let written = result.to_bytes();
    assert!(written.len() < 20 * bytes.len() + 1000, "{} bytes grew to {}", bytes.len(), written.len());
    Module::parse(&written).unwrap();
}

#[test]
fn mutated_modules_never_panic() {
    let seeds = seeds();
    let first = setting("SPIRV_SHRINK_FUZZ_SEED", 0);
    let panics = |case: &u64| {
        let mut random = fastrand::Rng::with_seed(*case);
        // The smaller of three, as most faults need few instructions.
        let seed = (0..3).map(|_| &seeds[random.usize(..seeds.len())]).min_by_key(|seed| seed.len()).unwrap();
        let bytes = mutated(seed, &mut random);
        std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| exercise(&bytes, &mut random))).is_err()
    };
    let cases = first..first + setting("SPIRV_SHRINK_FUZZ_CASES", 3000);
    let failed: Vec<u64> = cases.into_par_iter().filter(panics).take_any(MOST_FAILURES).collect();
    assert!(failed.is_empty(), "to repeat one, set SPIRV_SHRINK_FUZZ_SEED to any of {failed:?}");
}

#[test]
fn every_module_comes_back_word_for_word() {
    for seed in seeds() {
        assert!(Module::parse(&seed).unwrap().to_bytes() == seed);
    }
}

#[test]
fn a_struct_that_shares_its_id_with_a_huge_array_has_only_its_own_members() {
    let types = "%1 = OpTypeInt 32 0\n%2 = OpConstant %1 1000000\n%3 = OpTypeArray %1 %2\n%4 = OpTypeStruct %1";
    for order in [[2, 3], [3, 2]] {
        let mut module = Module::parse(&assemble(types)).unwrap();
        module.instructions[3].id = Some(3);
        module.instructions = [0, 1].into_iter().chain(order).map(|at| module.instructions[at].clone()).collect();
        let edits = all_edits(&Analysis::new(module));
        assert_eq!(edits.iter().filter(|edit| edit.kind.name == "drop members").count(), 1);
    }
}

#[test]
fn no_edit_spells_out_a_length_that_the_module_merely_claims() {
    let module = analyse(&assemble(
        "OpEntryPoint Vertex %6 \"\"\n%1 = OpTypeInt 32 0\n%2 = OpConstant %1 10000\n%3 = OpTypeArray %1 %2\n\
         %9 = OpTypeVector %1 2\n%10 = OpTypeVector %1 10000\n%11 = OpConstantComposite %9 %2 %2\n\
         %4 = OpUndef %3\n%5 = OpTypeFunction %3\n%6 = OpFunction %3 None %5\n%7 = OpLabel\n\
         %8 = OpVectorShuffle %3 %4 %4 0 1\nOpReturnValue %8\nOpFunctionEnd",
    ));
    for edit in all_edits(&module) {
        let size = applied(&module, &Rules::default(), &[edit], Tidying::Sparing).to_bytes().len();
        assert!(size < 1000, "{} gives {size} bytes", edit.kind.name);
    }
}
