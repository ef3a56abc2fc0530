//! The data of a module by the names in its source.

use std::collections::{BTreeMap, BTreeSet};

use super::buffers::content_of;
use super::error::DataError;
use super::fields::{Content, PathStep};
use super::options::DataOptions;
use super::place::{Block, Place};
use super::run_data::RunData;
use crate::analysis::Names;
use crate::analysis::interface::{Interface, ScalarType, Shape, SlotPlace, StageVariable, TypeLayout};
use crate::module::{Id, Module};

/// The elements of an array that lie past this many bytes have no names, which bounds the memory that names take.
const NAMED_BYTES: usize = 1 << 20;

/// A scalar, vector or matrix.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Member {
    /// Such as `job.sizes[2]`. A block or member with no name has its place or its index, as in `0.1._3`.
    pub name: String,
    pub scalars: Vec<(Place, ScalarType)>,
}

#[derive(Default)]
pub struct Members {
    /// What the names are for.
    pub data: RunData,
    /// Those of the push constants, buffers and inputs, in the order of their declaration.
    pub given: Vec<Member>,
    /// The outputs of the first module. Each place is a location and a component.
    pub outputs: Vec<Member>,
    /// The `SpecId` and type of each named specialization constant.
    pub constants: BTreeMap<String, (u32, ScalarType)>,
    /// The names of blocks, by the names of their types, which a user may write as well.
    pub blocks: BTreeMap<String, String>,
}

impl Members {
    pub fn of(modules: &[&Module], options: &DataOptions) -> Result<Self, DataError> {
        let interfaces = options.interfaces(modules)?;
        let data = RunData::new(&Vec::from_iter(&interfaces), options)?;
        let mut members = Self::default();
        for (index, (module, interface)) in modules.iter().zip(&interfaces).enumerate() {
            let names = Names::of(module);
            members.add_stage(interface, &names, &data);
            if index == 0 {
                members.outputs = stage_members(&interface.outputs, &names, "output");
            }
        }
        // Stages may share a block.
        let mut seen = BTreeSet::new();
        members.given.retain(|member| seen.insert((member.name.clone(), member.scalars[0].0)));
        Ok(Self { data, ..members })
    }

    fn add_stage(&mut self, interface: &Interface, names: &Names, data: &RunData) {
        for constant in &interface.spec_constants {
            let entry = |name: &str| (name.to_owned(), (constant.spec_id, constant.scalar));
            self.constants.extend(names.get(constant.constant).map(entry));
        }
        let pushed = interface.push_constants.iter();
        let mut blocks =
            Vec::from_iter(pushed.map(|block| (Block::PushConstants, block.variable, Content::single(&block.layout))));
        for descriptor in &interface.descriptors {
            let block = Block::Buffer(descriptor.binding);
            blocks.extend(content_of(descriptor).map(|content| (block, descriptor.variable, content)));
        }
        for (block, variable, content) in blocks {
            let name = self.name_block(block, variable, &content, names);
            self.add_block(block, &name, &content, names, data);
        }
        self.given.extend(stage_members(&interface.inputs, names, "input"));
        for uniform in &interface.uniforms {
            // A uniform has no offsets, so its places count its scalars.
            let (block, mut types) = (Block::Input(uniform.location), Vec::new());
            add_scalar_types(&uniform.layout, &mut types);
            let scalars = Vec::from_iter((0..).map(|offset| Place { block, offset }).zip(types));
            let name = names.get(uniform.variable).map_or(block.to_string(), str::to_owned);
            self.given.extend((!scalars.is_empty()).then_some(Member { name, scalars }));
        }
    }

    fn name_block(&mut self, block: Block, variable: Id, content: &Content, names: &Names) -> String {
        let type_name = names.get(content.layout.id);
        let name = names.get(variable).or(type_name).map_or(block.to_string(), str::to_owned);
        self.blocks.extend(type_name.map(|type_name| (type_name.to_owned(), name.clone())));
        name
    }

    fn add_block(&mut self, block: Block, block_name: &str, content: &Content, names: &Names, data: &RunData) {
        let length = match block {
            Block::Buffer(binding) => data.buffers.get(&binding).map(|buffer| buffer.length()),
            _ => None,
        };
        content.for_each_field(length.unwrap_or(content.size(0) as usize).min(NAMED_BYTES), |field| {
            let mut name = block_name.to_owned();
            for step in field.path {
                name += &match *step {
                    PathStep::Element(index) => format!("[{index}]"),
                    PathStep::Member { structure, index } => {
                        names.member(structure, index).map_or(format!("._{index}"), |member| format!(".{member}"))
                    }
                };
            }
            let place = |(offset, scalar): (u64, _)| Some((Place { block, offset: offset.try_into().ok()? }, scalar));
            let scalars: Vec<_> = field.scalars().filter_map(place).collect();
            if !scalars.is_empty() {
                return self.given.push(Member { name, scalars });
            }
            let lies_here = |holder, offset: u32| holder == block && u64::from(offset) == field.offset;
            if let Some(pointer) = data.pointers.iter().find(|pointer| lies_here(pointer.holder, pointer.offset))
                && let Some(content) = &pointer.content
            {
                self.add_block(Block::Buffer(pointer.target), &name, content, names, data);
            }
        });
    }
}

/// Adds none for a type with too many scalars to name.
fn add_scalar_types(layout: &TypeLayout, types: &mut Vec<ScalarType>) {
    match layout.shape {
        _ if layout.scalars == 0 || layout.packed_size > NAMED_BYTES as u64 => {}
        Shape::Scalar(scalar) | Shape::Vector { scalar, .. } | Shape::Matrix { scalar, .. } => {
            types.extend(std::iter::repeat_n(scalar, layout.scalars));
        }
        Shape::Array { ref element, length, .. } if layout.is_data => {
            (0..length.unwrap_or(0)).for_each(|_| add_scalar_types(element, types));
        }
        _ if layout.is_data => layout.members().iter().for_each(|member| add_scalar_types(&member.layout, types)),
        _ => {}
    }
}

fn stage_members(variables: &[StageVariable], names: &Names, kind: &str) -> Vec<Member> {
    let member = |variable: &StageVariable| {
        let scalars = variable.slots.iter().filter_map(|slot| match slot.place {
            SlotPlace::Location { location, component } => {
                Some((Place { block: Block::Input(location), offset: component }, slot.scalar))
            }
            SlotPlace::BuiltIn { .. } => None,
        });
        let scalars: Vec<_> = scalars.collect();
        let unnamed = scalars.first()?.0.block.to_string().replace("input", kind);
        Some(Member { name: names.get(variable.variable).map_or(unnamed, str::to_owned), scalars })
    };
    variables.iter().filter_map(member).collect()
}
