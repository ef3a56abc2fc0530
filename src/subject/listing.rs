//! What `--run` prints for a person: the values by name and type.

use std::fmt::Write;

use crate::analysis::interface::{ScalarKind, ScalarType};
use crate::data::{Binding, Block, ImageData, Member, Members, Outputs, RunData, Setting, TexelEncoding, type_name};

/// The scalars of an array that share a line.
const ROW_LENGTH: usize = 8;
/// For each buffer or image.
const MOST_ROWS: usize = 64;

#[derive(Default)]
struct Row {
    name: String,
    ty: String,
    values: String,
}

pub fn listing(device: &str, outputs: &Outputs, members: &Members) -> String {
    let mut text = format!("device: {device}\n");
    for (binding, words) in &outputs.buffers {
        let count = members.data.buffers.get(binding).map_or(1, |buffer| buffer.elements.len());
        let own: Vec<&Member> =
            members.given.iter().filter(|member| member.scalars[0].0.block == Block::Buffer(*binding)).collect();
        for (index, words) in words.chunks((words.len() / count).max(1)).enumerate() {
            let element = if count > 1 { format!(", element {index}") } else { String::new() };
            add_section(&mut text, &format!("buffer {binding}{element}"), &buffer_rows(&own, words));
        }
    }
    add_section(&mut text, "outputs", &output_rows(&members.outputs, outputs));
    for (binding, words) in &outputs.images {
        add_image(&mut text, *binding, &members.data, words);
    }
    if let Some(subgroups) = &outputs.subgroups {
        let _ = writeln!(text, "subgroups of {}", subgroups.size);
    }
    if text.lines().count() == 1 {
        text += "no buffer, output or image to show\n";
    }
    text
}

fn add_section(text: &mut String, title: &str, rows: &[Row]) {
    if rows.is_empty() {
        return;
    }
    let (shown, hidden) = rows.split_at(rows.len().min(MOST_ROWS));
    let name = |row: &Row| row.name.escape_debug().to_string();
    let name_width = shown.iter().map(|row| name(row).chars().count()).max().unwrap_or(0);
    let type_width = shown.iter().map(|row| row.ty.len()).max().unwrap_or(0);
    let _ = writeln!(text, "{title}");
    for row in shown {
        let _ = writeln!(text, "  {:name_width$}  {:type_width$}  {}", name(row), row.ty, row.values);
    }
    if !hidden.is_empty() {
        let _ = writeln!(text, "  and {} more lines; a pipe or a file gets every word, as JSON", hidden.len());
    }
}

fn buffer_rows(members: &[&Member], words: &[Option<u32>]) -> Vec<Row> {
    fn array_of(member: &Member) -> Option<(&str, &str)> {
        member.name.strip_suffix(']')?.rsplit_once('[').filter(|_| member.scalars.len() == 1)
    }
    let in_one_array =
        |one: &&Member, next: &&Member| array_of(one).zip(array_of(next)).is_some_and(|(one, next)| one.0 == next.0);
    let row = |members: &[&Member]| {
        let scalars = members.iter().flat_map(|member| &member.scalars);
        let values: Vec<String> = scalars.map(|(place, scalar)| value(words, place.offset as usize, *scalar)).collect();
        let name = match (array_of(members[0]), array_of(members[members.len() - 1])) {
            (Some((array, first)), Some((_, last))) if members.len() > 1 => format!("{array}[{first} to {last}]"),
            _ => members[0].name.clone(),
        };
        Row { name, ty: type_of(members[0]), values: values.join(" ") }
    };
    members.chunk_by(in_one_array).flat_map(|array| array.chunks(ROW_LENGTH)).map(row).collect()
}

fn output_rows(members: &[Member], outputs: &Outputs) -> Vec<Row> {
    let row = |member: &Member| {
        let values = member.scalars.iter().map(|(place, scalar)| {
            let Block::Input(location) = place.block else { return None };
            Some(value(outputs.outputs.get(&location)?, 4 * place.offset as usize, widened(*scalar)))
        });
        Some(Row {
            name: member.name.clone(),
            ty: type_of(member),
            values: values.collect::<Option<Vec<_>>>()?.join(" "),
        })
    };
    members.iter().filter_map(row).collect()
}

fn add_image(text: &mut String, binding: Binding, data: &RunData, words: &[Option<u32>]) {
    let Some(image @ ImageData { extent: [width, height, _], format, .. }) = data.images.get(&binding) else { return };
    let kind = if format.encoding == TexelEncoding::Signed { ScalarKind::Signed } else { image.scalar.kind };
    let (scalar, channels) = (widened(ScalarType { kind, ..image.scalar }), format.channels.len());
    let first: Vec<[u64; 4]> = image.texels().collect();
    let mut rows = Vec::new();
    for ((at, words), first) in (0..).zip(words.chunks(channels * scalar.bytes() / 4)).zip(first.iter().cycle()) {
        let values = Vec::from_iter((0..channels).map(|channel| value(words, channel * scalar.bytes(), scalar)));
        let was = first.iter().map(|bits| Setting { scalar: image.scalar, bits: *bits }.value().to_string());
        if !was.take(channels).eq(values.iter().cloned()) {
            let name = format!("({}, {}, {})", at % width, at / width % height, at / width / height);
            rows.push(Row { name, ty: vector_name(scalar, channels), values: values.join(" ") });
        }
    }
    add_section(text, &format!("image {binding}, the texels that have changed"), &rows);
}

fn widened(scalar: ScalarType) -> ScalarType {
    ScalarType { bits: scalar.bits.max(32), ..scalar }
}

fn type_of(member: &Member) -> String {
    vector_name(member.scalars[0].1, member.scalars.len())
}

fn vector_name(scalar: ScalarType, count: usize) -> String {
    if count > 1 { format!("{}x{count}", type_name(scalar)) } else { type_name(scalar) }
}

/// The scalar at an offset in bytes, or `?` if it is not known.
fn value(words: &[Option<u32>], offset: usize, scalar: ScalarType) -> String {
    let byte = |at: usize| Some(words.get(at / 4).copied().flatten()?.to_le_bytes()[at % 4]);
    let bits = (offset..offset + scalar.bytes()).rev().try_fold(0, |high, at| Some(high << 8 | u64::from(byte(at)?)));
    bits.map_or("?".to_owned(), |bits| Setting { scalar, bits }.value().to_string())
}

#[cfg(test)]
mod tests {
    use super::listing;
    use crate::cancel::Cancel;
    use crate::data::{DataOptions, Members};
    use crate::module::Module;

    #[test]
    fn values_have_their_names_and_types() {
        let module = crate::tests::compile(
            "frag",
            "layout(binding = 0) buffer Results { float height; int steps[9]; uint clock; } results;
            layout(binding = 1, r32f) uniform image2D picture; layout(location = 1) out vec2 pair;
            void main() { results.height = 0.1; results.steps[8] = -3; imageStore(picture, ivec2(1, 2), vec4(4)); pair = vec2(1, 2); }",
        );
        let options = DataOptions { seed: 0, ..DataOptions::default() };
        let mut outputs = crate::evaluate::run(&module, &options, &Cancel::new()).unwrap().evaluation.outputs();
        outputs.buffers.values_mut().for_each(|words| words[10] = None);
        let members = Members::of(&[&Module::parse(&module).unwrap()], &options).unwrap();
        let expected = "device: here
buffer 0.0
  results.height         f32  0.1
  results.steps[0 to 7]  i32  0 0 0 0 0 0 0 0
  results.steps[8]       i32  -3
  results.clock          u32  ?
outputs
  pair  f32x2  1.0 2.0
image 0.1, the texels that have changed
  (1, 2, 0)  f32  4.0
";
        assert_eq!(listing("here", &outputs, &members), expected);
    }
}
