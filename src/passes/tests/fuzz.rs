//! The binary reader, the moves and the repair step on mutated modules. `scripts/fuzz` runs this at length.

use std::path::Path;
use std::sync::LazyLock;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};

use super::helpers::*;
use crate::analysis::Analysis;
use crate::edit::{KeptInterface, Restrictions, Rules, Tidying};
use crate::module::words::HEADER_BYTES;
use crate::module::{Instruction, Module};
use crate::tests::seeded;

/// The smallest first. `SPIRV_SHRINK_CORPUS` names a folder of further `.spv` files.
static SEEDS: LazyLock<Vec<Vec<u8>>> = LazyLock::new(|| {
    let more = std::env::var_os("SPIRV_SHRINK_CORPUS").map(|folder| files_under(Path::new(&folder), ".spv"));
    let more = more.into_iter().flatten().map(|path| std::fs::read(path).unwrap());
    let mut seeds: Vec<_> = CORPUS.iter().map(|each| each.bytes.clone()).chain(more).collect();
    seeds.retain(|module| Module::parse(module).is_ok_and(|module| !module.instructions.is_empty()));
    seeds.sort_by_key(Vec::len);
    seeds
});

#[derive(Clone, Copy, Debug)]
enum Mishap {
    Remove,
    Insert,
    Swap,
    Opcode,
    Id,
    Type,
    DropOperand,
    Operand,
}

/// A mishap to the instruction `at`, which takes what it needs from the instruction `donor`.
#[derive(Debug)]
struct InstructionMutation {
    mishap: Mishap,
    at: Index,
    donor: Index,
    operand: Index,
    /// Written in place of the donor's id.
    odd_word: Option<u32>,
}

prop_compose! {
    fn any_mutation()(
        mishap in {
            use Mishap::*;
            select(&[Remove, Insert, Swap, Opcode, Id, Type, DropOperand, Operand][..])
        },
        [at, donor, operand] in any::<[Index; 3]>(),
        odd_word in proptest::option::weighted(0.125, select(&[0, 1, 2, u32::MAX][..])),
    ) -> InstructionMutation {
        InstructionMutation { mishap, at, donor, operand, odd_word }
    }
}

impl InstructionMutation {
    fn apply(&self, instructions: &mut Vec<Instruction>) {
        let (at, other) = (self.at.index(instructions.len()), self.donor.index(instructions.len()));
        let donor = instructions[other].clone();
        let word = self.odd_word.or(donor.id).unwrap_or_default();
        let victim = &mut instructions[at];
        match self.mishap {
            Mishap::Opcode => victim.op = donor.op,
            Mishap::Id => victim.id = victim.id.and(Some(word)),
            Mishap::Type => victim.ty = victim.ty.and(Some(word)),
            Mishap::Operand if !victim.operands.is_empty() => self.operand.get_mut(&mut victim.operands).word = word,
            Mishap::Operand | Mishap::DropOperand => _ = victim.operands.pop(),
            Mishap::Remove if at > 0 => _ = instructions.remove(at),
            Mishap::Remove | Mishap::Insert => instructions.insert(at, donor),
            Mishap::Swap => instructions.swap(at, other),
        }
    }
}

prop_compose! {
    /// Of three seeds it takes the smallest, as most faults need few instructions.
    fn mutated_module()(
        seeds in any::<[Index; 3]>(),
        mutations in vec(any_mutation(), 0..4),
        flip in proptest::option::weighted(0.25, any::<(Index, u8)>()),
        end in proptest::option::weighted(0.125, any::<Index>()),
    ) -> Vec<u8> {
        let seed = seeds.iter().map(|seed| seed.index(SEEDS.len())).min().unwrap();
        let mut module = Module::parse(&SEEDS[seed]).unwrap();
        mutations.iter().for_each(|mutation| mutation.apply(&mut module.instructions));
        let mut bytes = module.to_bytes();
        if let Some((at, bits)) = flip {
            *at.get_mut(&mut bytes[4..]) ^= bits;
        }
        if let Some(end) = end {
            bytes.truncate(end.index(bytes.len()).max(HEADER_BYTES));
        }
        bytes
    }
}

fn any_restrictions() -> impl Strategy<Value = Restrictions> {
    let interface =
        prop_oneof![6 => Just(KeptInterface::Nothing), 1 => Just(KeptInterface::Used), 1 => Just(KeptInterface::All)];
    (interface, proptest::bool::weighted(0.25)).prop_map(|(interface, no_undefined)| Restrictions {
        interface,
        no_undefined,
        ..Restrictions::default()
    })
}

proptest! {
    #![proptest_config(seeded(1500))]

    #[test]
    fn mutated_modules_never_panic(
        bytes in mutated_module(),
        restrictions in any_restrictions(),
        has_target in proptest::bool::weighted(0.125),
        picked in vec(any::<Index>(), 1..24),
        tidying in any_tidying(),
        style in any_style(),
    ) {
        let module = analyse(&bytes);
        prop_assert!(module.module.to_bytes() == bytes, "the module does not come back word for word");
        let target_function = if has_target { module.functions.first().map(|function| function.id) } else { None };
        let rules = Rules::new(&module, Restrictions { target_function, ..restrictions }).unwrap_or_default();
        let edited = applied(&module, &rules, &chosen(&all_edits(&module), &picked), tidying);
        for result in [edited, cut_to(&module, &rules, &picked, style)] {
            _ = rules.check(&module, &result);
            _ = rules.check_foreign(&result);
            let written = result.to_bytes();
            prop_assert!(written.len() < 20 * bytes.len() + 1000, "{} bytes grew to {}", bytes.len(), written.len());
            prop_assert!(Module::parse(&written).is_ok());
        }
    }
}

#[test]
fn every_module_comes_back_word_for_word() {
    for seed in SEEDS.iter() {
        assert!(Module::parse(seed).unwrap().to_bytes() == *seed);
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
