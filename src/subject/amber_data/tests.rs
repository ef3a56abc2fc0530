use std::cell::Cell;

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::TestRunner;

use super::StatedData;
use crate::data::{Binding, padded_words};
use crate::tests::seeded;

const SCRIPT: &str = "#!amber
SHADER compute first GLSL
BUFFER unread DATA_TYPE uint32 DATA
END
SHADER compute second SPIRV-ASM
OpCapability Shader
END # of the shader
BUFFER pairs DATA_TYPE vec2<int32>[] STD140 DATA
 1 -1 # a comment
 0x10 4
END
BUFFER steps DATA_TYPE float SIZE 3 SERIES_FROM 1.0 INC_BY 0.5
BUFFER triples DATA_TYPE vec3<uint16> SIZE 2 FILL 1
BUFFER stored DATA_TYPE uint32 SIZE 2 FILE BINARY stored.bin
PIPELINE compute other
  ATTACH first
END
PIPELINE compute parent
  ATTACH second ENTRY_POINT work \\
    SPECIALIZE 3 AS float 2.0 SPECIALIZE 4 AS int32 -1
  BIND BUFFER pairs AS uniform DESCRIPTOR_SET 0 BINDING 0
  BIND BUFFER pairs AS storage DESCRIPTOR_SET 0 BINDING 1
  BIND BUFFER stored AS storage DESCRIPTOR_SET 0 BINDING 2
  BIND BUFFER triples AS push_constant
END
DERIVE_PIPELINE child FROM parent
  BIND BUFFER steps AS storage DESCRIPTOR_SET 0 BINDING 1 DESCRIPTOR_OFFSET 4
END
RUN child 2 3 4
";

#[test]
fn the_pipeline_that_runs_the_shader_gives_its_data() {
    let data = StatedData::of(SCRIPT, 6).unwrap();
    let words = |binding| padded_words(&data.buffers[&Binding { set: 0, binding }]);
    assert_eq!(words(0), [1, u32::MAX, 0, 0, 16, 4, 0, 0]);
    assert_eq!(words(1), [1.5, 2.0].map(f32::to_bits));
    assert_eq!(padded_words(data.push_constants.as_ref().unwrap()), [0x10001, 1, 0x10001, 1]);
    assert_eq!(data.specializations, [(3, 2f32.to_bits()), (4, u32::MAX)].into());
    assert_eq!((data.groups, data.entry.as_deref()), (Some([2, 3, 4]), Some("work")));
    assert_eq!(data.not_taken, ["what it binds at 0.2"]);
}

#[test]
fn a_margin_and_other_line_ends_change_nothing() {
    let quoted: String = SCRIPT.lines().map(|line| format!("12:00 #7> {line}\r\n")).collect();
    assert_eq!(StatedData::of(&quoted, 6), StatedData::of(SCRIPT, 6));
}

#[test]
fn a_buffer_past_the_limit_is_not_taken() {
    let huge = StatedData::of(&SCRIPT.replace("SIZE 3", "SIZE 4000000000"), 6).unwrap();
    assert!(huge.not_taken.contains(&"what it binds at 0.1".to_owned()));
}

#[test]
fn damaged_scripts_never_panic() {
    let words: Vec<&str> = SCRIPT.split_inclusive([' ', '\n']).collect();
    let odd = [
        "",
        "\n",
        "ü ",
        "-1 ",
        "0 ",
        "1e999 ",
        "18446744073709551615 ",
        "float8 ",
        "mat4x3<double>[] ",
        "R8G8B8_UINT ",
    ];
    let damages = prop::collection::vec((any::<Index>(), select([&words[..], &odd].concat())), 1..6);
    let (config, read) = (seeded(256), Cell::new(0));
    let cases = config.cases;
    let outcome = TestRunner::new(config).run(&damages, |damages| {
        let mut words = words.clone();
        for (place, word) in damages {
            *place.get_mut(&mut words) = word;
        }
        read.set(read.get() + u32::from(StatedData::of(&words.concat(), 6).is_some()));
        Ok(())
    });
    outcome.unwrap();
    assert!((cases / 2..cases).contains(&read.get()), "{} of {cases} gave data", read.get());
}
