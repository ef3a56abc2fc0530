//! Generated stages that store what they see, so that the host can read it.

use rspirv::dr::Operand;
use spirv::{BuiltIn, Capability, Decoration, ExecutionMode, ExecutionModel, StorageClass};

use super::builder::{Built, StageBuilder, UINT, build};
use super::linkage::{VertexArray, load_all, resize};
use crate::analysis::interface::{Binding, ScalarType, SlotPlace, StageVariable};
use crate::module::Id;

/// What [`subgroup_probe`] stores for each invocation.
pub const PROBED: [BuiltIn; 4] =
    [BuiltIn::SubgroupSize, BuiltIn::NumSubgroups, BuiltIn::SubgroupId, BuiltIn::SubgroupLocalInvocationId];

/// A compute shader whose invocations each store their place in a subgroup.
pub fn subgroup_probe(size: [u32; 3], binding: Binding) -> Vec<u8> {
    build(ExecutionModel::GLCompute, |code| {
        code.capabilities.insert(Capability::GroupNonUniform);
        code.mode(ExecutionMode::LocalSize, &size);
        let record = Record::declare(code, binding, size.iter().product::<u32>() * PROBED.len() as u32)?;
        let (uint, stride) = (code.scalar_type(UINT), code.constant(UINT, PROBED.len() as f64));
        let invocation = code.read_built_in(BuiltIn::LocalInvocationIndex, uint)?;
        let start = code.i_mul(uint, None, invocation, stride)?;
        for (position, built_in) in (0..).zip(PROBED) {
            let (value, position) = (code.read_built_in(built_in, uint)?, code.constant(UINT, position.into()));
            let index = code.i_add(uint, None, start, position)?;
            record.store(code, index, value)?;
        }
        Ok(())
    })
}

/// A geometry stage that stores the outputs of one vertex, four words for each location. It sees the vertex even if
/// that lies outside the view, which a fragment stage would not.
pub fn vertex_recorder(outputs: &[StageVariable], locations: u32, binding: Binding) -> Vec<u8> {
    build(ExecutionModel::Geometry, |code| {
        code.capabilities.insert(Capability::Geometry);
        code.mode(ExecutionMode::InputPoints, &[]);
        code.mode(ExecutionMode::Invocations, &[1]);
        code.mode(ExecutionMode::OutputTriangleStrip, &[]);
        code.mode(ExecutionMode::OutputVertices, &[3]);
        let array = VertexArray { length: 1, index: code.constant(UINT, 0.0) };
        let values = load_all(code, outputs, Some(array), false)?;
        let record = Record::declare(code, binding, 4 * locations)?;
        for (slot, value) in values {
            let SlotPlace::Location { location, component } = slot.place else { continue };
            for (index, word) in (4 * location + component..).zip(words(code, value, slot.scalar)?) {
                let index = code.constant(UINT, index.into());
                record.store(code, index, word)?;
            }
        }
        Ok(())
    })
}

/// The bits of a scalar, which is first widened to 32 bits if it has fewer.
fn words(code: &mut StageBuilder, value: Id, scalar: ScalarType) -> Built<Vec<Id>> {
    let (uint, wide) = (code.scalar_type(UINT), ScalarType { bits: scalar.bits.max(32), ..scalar });
    let value = resize(code, value, scalar, wide)?;
    if wide.bits == 64 {
        let pair = code.vector_type(UINT, 2);
        let pair = code.bitcast(pair, None, value)?;
        return (0..2).map(|half| code.composite_extract(uint, None, pair, [half])).collect();
    }
    Ok(vec![if wide == UINT { value } else { code.bitcast(uint, None, value)? }])
}

/// A storage buffer of words.
struct Record(Id);

impl Record {
    fn declare(code: &mut StageBuilder, binding: Binding, words: u32) -> Built<Self> {
        let (uint, length) = (code.scalar_type(UINT), code.constant(UINT, words.into()));
        // An input may have an equal type, which must not get these decorations. So these are not shared.
        let (array, block) = (code.id(), code.id());
        code.type_array_id(Some(array), uint, length);
        code.type_struct_id(Some(block), [array]);
        code.decorate(array, Decoration::ArrayStride, [Operand::LiteralBit32(4)]);
        code.decorate(block, Decoration::BufferBlock, []);
        code.member_decorate(block, 0, Decoration::Offset, [Operand::LiteralBit32(0)]);
        let variable = code.global(StorageClass::Uniform, block)?;
        code.decorate(variable, Decoration::DescriptorSet, [Operand::LiteralBit32(binding.set)]);
        code.decorate(variable, Decoration::Binding, [Operand::LiteralBit32(binding.binding)]);
        Ok(Self(variable))
    }

    fn store(&self, code: &mut StageBuilder, index: Id, word: Id) -> Built {
        let (uint, member) = (code.scalar_type(UINT), code.constant(UINT, 0.0));
        let pointer = code.part(StorageClass::Uniform, self.0, &[member, index], uint)?;
        code.store(pointer, word, None, [])
    }
}
