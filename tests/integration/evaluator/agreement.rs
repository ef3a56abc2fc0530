//! The evaluator never calls a right result wrong: neither lavapipe's, nor that of `spirv-opt -O`.

use std::process::Command;

use super::shaders::{compile_whole, printed, sample};
use crate::common::{Outcome, project_file, succeed};
use crate::drivers::rig::Rig;

const ALLOWED: &str = "gave results that the specification allows";

/// What the driver's run and the optimizer's say, neither of which may be found wrong.
#[track_caller]
fn verdicts(rig: &Rig, module: &str, seed: u32) -> [Outcome; 2] {
    let line = format!("{module} -o out.spv --wrong-result --step-limit 0 --seed {seed}");
    let on_driver = Outcome::of(&mut rig.on_lavapipe(&format!("{line} --vulkan")));
    [on_driver.exits(1), rig.shrink(&format!("{line} -- spirv-opt -O {{}} -o {{out}}")).exits(1)]
}

/// So that agreeing is not just knowing nothing: the evaluator and the driver both give nearly every word.
#[track_caller]
fn assert_mostly_known(rig: &Rig, module: &str, seed: u32) {
    let line = format!("--run {module} --seed {seed}");
    let evaluated = printed(rig.shrink(&line));
    let driven = printed(Outcome::of(&mut rig.on_lavapipe(&format!("{line} --vulkan"))));
    let (mut all, mut compared) = (0, 0);
    for kind in ["buffers", "images", "outputs"] {
        for (name, words) in evaluated[kind].as_object().unwrap() {
            for (index, word) in words.as_array().unwrap().iter().enumerate() {
                all += 1;
                compared += usize::from(word.is_number() && driven[kind][name][index].is_number());
            }
        }
    }
    assert!(all > 0 && compared * 20 >= all * 19, "only {compared} of {all} words of {module} are compared");
}

#[test]
fn on_every_family_of_instructions() {
    for name in ["floats.comp", "memory.comp", "textured.frag"] {
        let (rig, module) = (sample(name), format!("{name}.spv"));
        for seed in [1, 2] {
            assert_mostly_known(&rig, &module, seed);
            for verdict in verdicts(&rig, &module, seed) {
                verdict.says(ALLOWED);
            }
        }
    }
}

#[test]
fn on_images_and_addresses() {
    let rig = sample("texels.comp");
    let module = "texels.comp.spv --set @texels=distinct";
    assert_mostly_known(&rig, module, 1);
    for verdict in verdicts(&rig, module, 1) {
        verdict.says(ALLOWED);
    }
}

#[test]
fn on_subgroups() {
    // Without the driver's subgroups little is known, so "allows" shows that they were taken.
    for verdict in verdicts(&sample("lanes.comp"), "lanes.comp.spv", 3) {
        verdict.says(ALLOWED);
    }
}

fn random_shader(rig: &Rig, seed: u32, flags: &[&str]) {
    let generator = project_file("tests/integration/evaluator/random_shader.py");
    let source = succeed(Command::new("python3").arg(generator).arg(seed.to_string()).args(flags));
    compile_whole(rig, "random.comp", &String::from_utf8(source).unwrap());
}

#[test]
fn on_random_shaders() {
    let rig = Rig::new();
    for seed in 1..4 {
        random_shader(&rig, seed, &[]);
        assert_mostly_known(&rig, "random.comp.spv", seed);
        for verdict in verdicts(&rig, "random.comp.spv", seed) {
            verdict.says(ALLOWED);
        }
    }
}

#[test]
fn on_random_shaders_with_subgroups_and_images() {
    let rig = Rig::new();
    for seed in 7..9 {
        random_shader(&rig, seed, &["--subgroups", "--images"]);
        for verdict in verdicts(&rig, "random.comp.spv --set @texels=distinct", seed) {
            verdict.says(ALLOWED);
        }
    }
}

#[test]
fn on_random_shaders_where_rounding_steers_branches() {
    let rig = Rig::new();
    for seed in 4..7 {
        random_shader(&rig, seed, &["--chaotic"]);
        for verdict in verdicts(&rig, "random.comp.spv", seed) {
            verdict.says("not interesting").never_says("undefined");
        }
    }
}
