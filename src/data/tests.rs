use std::collections::BTreeMap;

use super::{Binding, DataOptions, RunData, SpecValue, padded_words};
use crate::analysis::interface::{Interface, ScalarKind, ScalarType, SlotPlace};
use crate::module::Module;
use crate::tests::compile;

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
