use std::cell::Cell;
use std::process::Command;

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use super::Blueprint;
use crate::data::DataOptions;
use crate::module::Module;
use crate::tests::compile;

/// Each has the kinds of variable that its neighbours can have.
fn stages() -> Vec<Vec<u8>> {
    let resources = "#extension GL_EXT_buffer_reference : require
        layout(buffer_reference) buffer Node; layout(buffer_reference) buffer Node { Node next[2]; float value; };
        layout(binding = 2) uniform Root { Node root; }; layout(binding = 3, r32f) uniform imageCube cubes[2];
        layout(constant_id = 0) const int count = 2;
        layout(binding = 0) buffer B { mat3 matrices[count + 1]; float rest[]; } buffers[2];
        layout(binding = 1) uniform sampler2DShadow shadow; layout(push_constant) uniform P { float pushed; };
        struct Pair { mat2 matrix; int numbers[2]; dvec3 wide; };
        void work() { buffers[1].rest[0] = textureLod(shadow, vec3(pushed), 0); imageStore(cubes[1], ivec3(0), vec4(root.value)); }";
    let sources = [
        (
            "vert",
            "layout(location = 0) in dvec4 given; layout(location = 0) out Pair made; void main() { work(); made.wide = given.xyz; }",
        ),
        (
            "tesc",
            "layout(vertices = 2) out; layout(location = 0) in Pair given[]; layout(location = 0) patch out Block { Pair made; }; void main() { work(); made = given[0]; }",
        ),
        (
            "tese",
            "layout(isolines) in; layout(location = 0) patch in Pair given; layout(location = 8) in uint each[]; void main() { work(); gl_Position = vec4(given.numbers[0] + each[0]); }",
        ),
        (
            "frag",
            "layout(location = 0) flat in Pair given; layout(location = 1) out ivec2 made; void main() { work(); made = ivec2(given.wide); }",
        ),
    ];
    sources.map(|(stage, source)| compile(stage, &format!("{resources} {source}"))).into()
}

#[test]
fn every_partner_is_valid() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let mut partners = 0;
    for module in stages() {
        for stage in
            Blueprint::new(&[&module], &DataOptions::default()).unwrap().stages.iter().filter(|stage| stage.is_partner)
        {
            std::fs::write(&file, stage.module.to_bytes()).unwrap();
            let verdict = Command::new("spirv-val").args(["--target-env", "vulkan1.0"]).arg(file.path()).output();
            let verdict = verdict.expect("spirv-val; run scripts/test, or `apt-get install spirv-tools`");
            assert!(
                verdict.status.success(),
                "{:?}: {}",
                stage.interface.stage,
                String::from_utf8_lossy(&verdict.stderr)
            );
            partners += 1;
        }
    }
    assert_eq!(partners, 1 + 3 + 3 + 1);
}

#[test]
fn blueprints_of_damaged_modules_never_panic() {
    let modules: Vec<Module> = stages().iter().map(|bytes| Module::parse(bytes).unwrap()).collect();
    let config = Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() };
    let (cases, built) = (config.cases, Cell::new(0));
    let word = prop_oneof![4 => 0..70u32, 1 => Just(u32::MAX), 1 => Just(1 << 31)];
    let damages = prop::collection::vec((any::<Index>(), word), 1..6);
    let outcome = TestRunner::new(config).run(&(any::<Index>(), damages), |(which, damages)| {
        let mut module = which.get(&modules).clone();
        let mut operands: Vec<_> =
            module.instructions.iter_mut().flat_map(|instruction| &mut instruction.operands).collect();
        for (place, word) in damages {
            place.get_mut(&mut operands).word = word;
        }
        built.set(built.get() + u32::from(Blueprint::new(&[&module.to_bytes()], &DataOptions::default()).is_ok()));
        Ok(())
    });
    outcome.unwrap();
    assert!(
        (cases / 4..cases).contains(&built.get()),
        "{} of {cases} got a blueprint, so one side is hardly tested",
        built.get()
    );
}

#[test]
fn a_huge_local_array_never_reaches_a_driver() {
    let source = "layout(binding = 0) buffer B { int at; }; void main() { int cells[5000000]; at = cells[at]; }";
    let refusal = Blueprint::new(&[&compile("comp", source)], &DataOptions::default()).err().unwrap();
    assert!(refusal.to_string().contains("16 MiB"), "{refusal}");
}
