use std::cell::Cell;
use std::collections::BTreeMap;

use proptest::sample::select;
use proptest::test_runner::TestRunner;

use super::{Binding, DataOptions, Members, RunData, SpecValue, padded_words};
use crate::analysis::interface::{Interface, ScalarKind, ScalarType, SlotPlace};
use crate::module::Module;
use crate::tests::{compile, seeded};

const FIRST: Binding = Binding { set: 0, binding: 0 };

fn interface(stage: &str, source: &str, options: &DataOptions) -> Interface {
    options.interface(&Module::parse(&compile(stage, source)).unwrap()).unwrap()
}

fn first_buffer(source: &str, options: &DataOptions) -> Vec<u32> {
    let data = RunData::new(&[&interface("comp", source, options)], options).unwrap();
    padded_words(&data.buffers[&FIRST].elements[0])
}

#[test]
fn values_follow_the_layout_and_leave_padding_alone() {
    let source =
        "layout(std140, binding = 0, row_major) buffer B { uint count; mat3x2 matrix; }; void main() { count++; }";
    let words = first_buffer(source, &DataOptions::default());
    let filled: Vec<usize> = (0..words.len()).filter(|index| words[*index] != 0).collect();
    assert_eq!(filled, [0, 4, 5, 6, 8, 9, 10]);
    assert!((1..=3).contains(&words[0]) && (0.0625..1.0).contains(&f32::from_bits(words[4])));
    assert_eq!(first_buffer(source, &DataOptions { seed: 0, ..DataOptions::default() }), [0; 11]);
}

#[test]
fn lengths_follow_specialization_and_the_size_of_the_dispatch() {
    let options = DataOptions {
        specializations: [(0, SpecValue::Integer(10))].into(),
        groups: [2, 1, 1],
        ..DataOptions::default()
    };
    let sized = "layout(constant_id = 0) const int count = 1;
        layout(binding = 0) buffer B { int cells[count > 5 ? count * 2 - 1 : 1]; }; void main() { cells[0]++; }";
    assert_eq!(first_buffer(sized, &options).len(), 19);
    let open =
        "layout(local_size_x_id = 0) in; layout(binding = 0) buffer B { int cells[]; }; void main() { cells[0]++; }";
    assert_eq!(first_buffer(open, &options).len(), 4 * 10 * 2);
}

#[test]
fn only_what_the_code_uses_or_the_user_gives_is_a_buffer() {
    let source = "layout(binding = 0) buffer A { int a; }; layout(binding = 1) buffer B { int b; };
        layout(binding = 2) buffer C { int c; }; void touch() { c++; } void main() { touch(); }";
    let gone = Binding { set: 7, binding: 7 };
    let options =
        DataOptions { buffers: BTreeMap::from([(FIRST, vec![1]), (gone, vec![2])]), ..DataOptions::default() };
    let data = RunData::new(&[&interface("comp", source, &options)], &options).unwrap();
    assert_eq!(Vec::from_iter(data.buffers.keys().map(Binding::to_string)), ["0.0", "0.2"]);
}

#[test]
fn each_scalar_has_its_location_and_component() {
    let source =
        "layout(location = 1) in Block { flat dvec3 wide; layout(location = 5, component = 2) float pair[2]; };
        layout(location = 0) out float sum; void main() { sum = pair[0]; }";
    let inputs = interface("frag", source, &DataOptions::default()).inputs;
    let places: Vec<SlotPlace> = inputs[0].slots.iter().map(|slot| slot.place).collect();
    let expected = [(1, 0), (1, 2), (2, 0), (5, 2), (6, 2)];
    assert_eq!(places, expected.map(|(location, component)| SlotPlace::Location { location, component }));
}

#[test]
fn a_specialization_reads_back_and_must_fit_its_constant() {
    let scalar = |kind, bits| ScalarType { kind, bits };
    let cases = [
        ("-1", scalar(ScalarKind::Signed, 16), Some(0xffff)),
        ("256", scalar(ScalarKind::Unsigned, 8), None),
        ("18446744073709551615", scalar(ScalarKind::Unsigned, 64), Some(u64::MAX)),
        ("2", scalar(ScalarKind::Float, 16), Some(0x4000)),
        ("-2.0", scalar(ScalarKind::Float, 32), Some(0xc000_0000)),
        ("2.0", scalar(ScalarKind::Signed, 32), None),
        ("true", scalar(ScalarKind::Bool, 32), Some(1)),
    ];
    for (text, scalar, bits) in cases {
        let value: SpecValue = text.parse().unwrap();
        assert_eq!((&value.to_string()[..], value.bits_as(scalar)), (text, bits));
    }
    assert!("yes".parse::<SpecValue>().is_err() && "1".parse::<Binding>().is_err());
}

const NAMED: &str = "layout(constant_id = 7) const uint BLOCK = 1u;
    struct Light { vec3 colour; float range; };
    layout(push_constant) uniform Job { uint rows, columns; } job;
    layout(binding = 0) buffer Scene { float rows; Light lights[2]; } scene;
    void main() { scene.rows = float(job.rows * BLOCK); }";

fn set(texts: &[&str]) -> Result<(DataOptions, Members), String> {
    let mut options = DataOptions::default();
    let members = Members::of(&[&Module::parse(&compile("comp", NAMED)).unwrap()], &options).unwrap();
    for text in texts {
        options.set_by_name(text, &members).map_err(|error| error.to_string())?;
    }
    Ok((options, members))
}

#[test]
fn a_name_becomes_a_place_and_reads_back_in_both_forms() {
    let texts = ["BLOCK=32", "columns=300", "Scene.rows=0.1", "lights[0]=1,2", "lights[1].colour.z=-4"];
    let (options, members) = set(&texts).unwrap();
    assert_eq!(options.specializations, [(7, SpecValue::Integer(32))].into());
    let by_place = ["push@4:u32=300", "0.0@0:f32=0.1", "0.0@16:f32=1.0", "0.0@20:f32=2.0", "0.0@40:f32=-4.0"];
    assert_eq!(options.settings(), by_place);
    let by_name = members.settings(&options);
    assert_eq!((&by_name[0][..], &by_name[4][..]), ("job.columns=300", "scene.lights[1].colour[2]=-4.0"));
    assert_eq!(set(&Vec::from_iter(by_name.iter().map(String::as_str))).unwrap().0.values, options.values);
    let mut read_back = DataOptions::default();
    assert!(by_place.iter().all(|text| read_back.set_by_place(text) == Ok(true)));
    assert_eq!(read_back.values, options.values);

    let (generated, changed) = (first_buffer(NAMED, &DataOptions::default()), first_buffer(NAMED, &options));
    assert_eq!(Vec::from_iter((0..12).filter(|at| generated[*at] != changed[*at])), [0, 4, 5, 10]);
}

#[test]
fn a_setting_that_does_not_fit_says_why() {
    let refusals = [
        ("rows=1", "choose from job.rows, scene.rows"),
        ("colums=1", "BLOCK, job.rows, job.columns, scene.rows, scene.lights[0].colour, scene.lights[0].range"),
        ("lights[2].range=1", "no constant, member or input"),
        ("columns=1.5", "32-bit unsigned integer"),
        ("columns=1,2", "room for 1"),
        ("columns", "NAME=VALUE"),
    ];
    for (text, reason) in refusals {
        let error = set(&[text]).err().unwrap();
        assert!(error.contains(reason), "{error}");
    }
}

#[test]
fn a_list_of_addresses_ends_in_null() {
    let source = "#extension GL_EXT_buffer_reference : require
        layout(buffer_reference) buffer Node; layout(buffer_reference) buffer Node { Node next; uint value; };
        layout(push_constant) uniform Push { Node first; }; void main() { first.next.value++; }";
    let options = DataOptions::default();
    let data = RunData::new(&[&interface("comp", source, &options)], &options).unwrap();
    let follow = |bytes: &[u8]| {
        let is_target = |binding: &Binding| RunData::address_of(*binding).to_le_bytes() == bytes[..8];
        data.buffers.iter().find(|(binding, _)| is_target(binding)).map(|(_, buffer)| &buffer.elements[0][..])
    };
    let nodes: Vec<&[u8]> = std::iter::successors(follow(&data.push_constants), |node| follow(node)).collect();
    assert_eq!((nodes.len(), &nodes[2][..8]), (3, &[0; 8][..]));
    assert!(nodes.iter().all(|node| (1..=3).contains(&node[8])));
}

#[test]
fn a_sampled_image_has_one_colour_until_distinct_texels_are_asked_for() {
    let source = "layout(local_size_x = 16) in; layout(binding = 0) uniform sampler2D seen;
        layout(binding = 1, rgba32f) uniform image2D kept; void main() { imageStore(kept, ivec2(0), texture(seen, vec2(0))); }";
    for distinct_texels in [false, true] {
        let options = DataOptions { distinct_texels, ..DataOptions::default() };
        let data = RunData::new(&[&interface("comp", source, &options)], &options).unwrap();
        let varies = data.images.values().map(|image| image.texels().any(|texel| texel != image.texel([0; 3], 0)));
        assert_eq!(Vec::from_iter(varies), [distinct_texels, true]);
        assert_eq!(data.images[&FIRST].extent, [18, 8, 1]);
    }
}

#[test]
fn odd_settings_never_panic_and_those_taken_read_back() {
    let (_, members) = set(&[]).unwrap();
    let names =
        ["BLOCK", "job", "lights", "colour", "range", "push@4", "0.0@4294967295", "input.1@0", "@array-length", "ü"];
    let tails =
        ["", "", "", "[0]", "[1]", "[99999999999999999999]", ".x", ".colour", ".", ":u8", ":f16", ":i64", ":bool"];
    let values = ["0", "1", "-1", "1,2", "1e999", "NaN", "0xffffffffffffffff", "true", "address", "", "=", "0.1"];
    let texts = (select(names.to_vec()), select(tails.to_vec()), select(tails.to_vec()), select(values.to_vec()));
    let taken = Cell::new(0);
    let outcome = TestRunner::new(seeded(1024)).run(&texts, |(name, first, second, value)| {
        let (text, mut options) = (format!("{name}{first}{second}={value}"), DataOptions::default());
        if options.set_by_place(&text) == Ok(true) || options.set_by_name(&text, &members).is_ok() {
            let mut read_back = DataOptions::default();
            assert!(options.settings().iter().all(|text| read_back.set_by_place(text) == Ok(true)), "{text}");
            assert_eq!(read_back.settings(), options.settings(), "{text}");
            taken.set(taken.get() + 1);
        }
        Ok(())
    });
    outcome.unwrap();
    assert!(taken.get() > 20, "only {} were taken", taken.get());
}
