//! What takes a pipeline of its own to find out. The user's pipeline stays as it is, so that its failures do.

use std::collections::{BTreeMap, BTreeSet};

use spirv::ExecutionMode;

use super::blueprint::{Blueprint, VertexRecord};
use super::device::{Adapter, SubgroupSize};
use super::error::RunError;
use super::partner::{PROBED, subgroup_probe};
use super::session::execute;
use crate::analysis::interface::{Binding, Interface};
use crate::data::{DataOptions, Subgroups};

/// The outputs of the first vertex. There are none on a device without geometry shaders.
pub fn vertex_outputs(
    adapter: &Adapter,
    module: &[u8],
    record: &VertexRecord,
    options: &DataOptions,
) -> Result<BTreeMap<u32, Vec<Option<u32>>>, RunError> {
    let run = Blueprint::new(&[module, &record.recorder], options).and_then(|plan| execute(adapter, &plan, false));
    match run {
        Ok(outputs) => Ok(record.outputs(&outputs.buffers[&record.binding])),
        Err(RunError::Lacking(_)) => Ok(BTreeMap::new()),
        Err(error) => Err(error),
    }
}

/// Asks a shader with the same workgroup which invocation is in which lane. `None` if that proves nothing.
pub fn subgroups(adapter: &Adapter, interface: &Interface) -> Option<Subgroups> {
    const RECORD: Binding = Binding { set: 0, binding: 0 };
    let size = interface.workgroup_size?;
    // Drivers put the invocations in tiles for the sake of derivatives or of images, which the probe does not have.
    let has_images = interface.used_descriptors().any(|descriptor| descriptor.resource.image().is_some());
    let is_tiled = interface.modes.contains_key(&ExecutionMode::DerivativeGroupQuadsKHR);
    if SubgroupSize::of(adapter, interface) == SubgroupSize::Open || is_tiled || (has_images && size[1..] != [1, 1]) {
        return None;
    }
    let probe =
        Blueprint::new(&[&subgroup_probe(size, RECORD)], &DataOptions { seed: 0, ..Default::default() }).ok()?;
    let words = execute(adapter, &probe, false).ok()?.buffers.remove(&RECORD)?;
    read_seats(&words.into_iter().collect::<Option<Vec<u32>>>()?)
}

/// `None` if the answers contradict each other.
fn read_seats(words: &[u32]) -> Option<Subgroups> {
    let (answers, _) = words.as_chunks::<{ PROBED.len() }>();
    let &[size, count, ..] = answers.first()?;
    let seats: Vec<(u32, u32)> = answers.iter().map(|&[.., subgroup, lane]| (subgroup, lane)).collect();
    let is_sound = size.is_power_of_two()
        && answers.iter().all(|answer| answer[..2] == [size, count] && answer[3] < size)
        && BTreeSet::from_iter(&seats).len() == seats.len()
        && BTreeSet::from_iter(seats.iter().map(|seat| seat.0)).into_iter().eq(0..count);
    is_sound.then_some(Subgroups { size, seats })
}

#[cfg(test)]
mod tests {
    use super::read_seats;

    #[test]
    fn answers_that_contradict_each_other_give_no_layout() {
        let sound = [2, 2, 0, 0, 2, 2, 0, 1, 2, 2, 1, 0];
        assert_eq!(read_seats(&sound).unwrap().seats, [(0, 0), (0, 1), (1, 0)]);
        for (index, word) in [(4, 4), (7, 0), (7, 2), (10, 2)] {
            let mut words = sound;
            words[index] = word;
            assert_eq!(read_seats(&words), None, "{words:?}");
        }
    }
}
