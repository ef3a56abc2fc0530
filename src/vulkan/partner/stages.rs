//! The code of each kind of partner.

use rspirv::dr::Operand;
use spirv::{BuiltIn, Capability, Decoration, ExecutionMode, ExecutionModel, StorageClass};

use super::builder::{Built, FLOAT, StageBuilder, UINT, build};
use super::linkage::{VertexArray, consume, produce};
use crate::analysis::interface::{Interface, StageVariable};
use crate::data::{FIRST_PIXEL, RunData};
use crate::module::Id;

/// The vertices of a patch, unless a shader asks for more: enough for a bicubic surface.
pub const PATCH_VERTICES: u32 = 16;

/// What every device allows, and so the length that compilers give to the inputs of tessellation stages.
pub const MAX_PATCH_VERTICES: u32 = 32;

/// A stage to generate, with its neighbours where those are the user's.
pub struct Partner<'a> {
    pub stage: ExecutionModel,
    pub before: Option<&'a Interface>,
    pub after: Option<&'a Interface>,
    pub data: &'a RunData,
}

impl Partner<'_> {
    pub fn module(&self) -> Vec<u8> {
        build(self.stage, |code| match self.stage {
            ExecutionModel::Vertex => self.vertex(code),
            ExecutionModel::TessellationControl => self.control(code),
            ExecutionModel::TessellationEvaluation => self.evaluation(code),
            ExecutionModel::Fragment => self.fragment(code),
            ExecutionModel::MeshEXT => self.mesh(code),
            _ => {
                code.capabilities.insert(Capability::RayTracingKHR);
                Ok(())
            }
        })
    }

    fn to_read(&self) -> &[StageVariable] {
        self.before.map_or(&[], |before| &before.outputs)
    }

    fn to_write(&self) -> &[StageVariable] {
        self.after.map_or(&[], |after| &after.inputs)
    }

    /// Each three vertices make a triangle that faces the front and covers the framebuffer.
    fn vertex(&self, code: &mut StageBuilder) -> Built {
        let (uint, float) = (code.scalar_type(UINT), code.scalar_type(FLOAT));
        let index = code.read_built_in(BuiltIn::VertexIndex, uint)?;
        let [two, three] = [2.0, 3.0].map(|value| code.constant(UINT, value));
        let corner = code.u_mod(uint, None, index, three)?;
        let (column, row) = (code.u_div(uint, None, corner, two)?, code.u_mod(uint, None, corner, two)?);
        let (x, y) = (code.convert_u_to_f(float, None, column)?, code.convert_u_to_f(float, None, row)?);
        store_position(code, x, y)?;
        let point_size = code.built_in(StorageClass::Output, BuiltIn::PointSize, float)?;
        let one = code.constant(FLOAT, 1.0);
        code.store(point_size, one, None, [])?;
        produce(code, self.to_write(), None, self.data)
    }

    fn control(&self, code: &mut StageBuilder) -> Built {
        code.capabilities.insert(Capability::Tessellation);
        let asked = self.after.and_then(|after| after.mode_operand(ExecutionMode::OutputVertices));
        let vertices = asked.unwrap_or(PATCH_VERTICES);
        code.mode(ExecutionMode::OutputVertices, &[vertices]);
        complete_tessellation_modes(code, self.after);

        let (uint, float, vec4) = (code.scalar_type(UINT), code.scalar_type(FLOAT), code.vector_type(FLOAT, 4));
        let index = code.read_built_in(BuiltIn::InvocationId, uint)?;
        let [given, passed] =
            [(StorageClass::Input, MAX_PATCH_VERTICES), (StorageClass::Output, vertices)].map(|(class, length)| {
                let array = code.array_type(vec4, length);
                let positions = code.built_in(class, BuiltIn::Position, array)?;
                code.part(class, positions, &[index], vec4)
            });
        let position = code.load(vec4, None, given?, None, [])?;
        code.store(passed?, position, None, [])?;

        let sum = consume(code, self.to_read(), Some(VertexArray { length: MAX_PATCH_VERTICES, index }), false)?;
        let one = code.constant(FLOAT, 1.0);
        let level = depend_on(code, one, sum)?;
        for (levels, length) in [(BuiltIn::TessLevelOuter, 4), (BuiltIn::TessLevelInner, 2)] {
            let array = code.array_type(float, length);
            let variable = code.built_in(StorageClass::Output, levels, array)?;
            code.decorate(variable, Decoration::Patch, []);
            let value = code.composite_construct(array, None, vec![level; length as usize])?;
            code.store(variable, value, None, [])?;
        }
        produce(code, self.to_write(), Some(VertexArray { length: vertices, index }), self.data)
    }

    fn evaluation(&self, code: &mut StageBuilder) -> Built {
        code.capabilities.insert(Capability::Tessellation);
        complete_tessellation_modes(code, self.before);
        let (float, vec3) = (code.scalar_type(FLOAT), code.vector_type(FLOAT, 3));
        let index = code.constant(UINT, 0.0);
        let sum = consume(code, self.to_read(), Some(VertexArray { length: MAX_PATCH_VERTICES, index }), false)?;
        let coordinate = code.read_built_in(BuiltIn::TessCoord, vec3)?;
        let [x, y] = [0, 1].map(|axis| code.composite_extract(float, None, coordinate, [axis]));
        let x = depend_on(code, x?, sum)?;
        store_position(code, x, y?)?;
        produce(code, self.to_write(), None, self.data)
    }

    fn fragment(&self, code: &mut StageBuilder) -> Built {
        code.mode(ExecutionMode::OriginUpperLeft, &[]);
        let sum = consume(code, self.to_read(), None, true)?;
        let vec4 = code.vector_type(FLOAT, 4);
        let colour = code.global(StorageClass::Output, vec4)?;
        code.decorate(colour, Decoration::Location, [Operand::LiteralBit32(0)]);
        let value = code.composite_construct(vec4, None, [sum; 4])?;
        code.store(colour, value, None, [])
    }

    /// It emits nothing.
    fn mesh(&self, code: &mut StageBuilder) -> Built {
        code.capabilities.insert(Capability::MeshShadingEXT);
        code.mode(ExecutionMode::LocalSize, &[1, 1, 1]);
        code.mode(ExecutionMode::OutputVertices, &[3]);
        code.mode(ExecutionMode::OutputPrimitivesEXT, &[1]);
        code.mode(ExecutionMode::OutputTrianglesEXT, &[]);
        let zero = code.constant(UINT, 0.0);
        code.set_mesh_outputs_ext(zero, zero)
    }
}

/// The two tessellation stages must have one mode of each group between them.
fn complete_tessellation_modes(code: &mut StageBuilder, other: Option<&Interface>) {
    use ExecutionMode::*;
    let groups: [&[ExecutionMode]; 3] = [
        &[Triangles, Quads, Isolines],
        &[SpacingEqual, SpacingFractionalEven, SpacingFractionalOdd],
        &[VertexOrderCcw, VertexOrderCw],
    ];
    for group in groups {
        let chosen = group.iter().find(|mode| other.is_some_and(|other| other.modes.contains_key(mode)));
        code.mode(*chosen.unwrap_or(&group[0]), &[]);
    }
}

/// Stretches the range from 0 to 1 over twice the framebuffer.
fn store_position(code: &mut StageBuilder, x: Id, y: Id) -> Built {
    let (float, vec4) = (code.scalar_type(FLOAT), code.vector_type(FLOAT, 4));
    let [_, _, depth, _] = FIRST_PIXEL;
    let [four, one, z] = [4.0, 1.0, depth.into()].map(|value| code.constant(FLOAT, value));
    let [x, y] = [x, y].map(|axis| {
        let stretched = code.f_mul(float, None, axis, four)?;
        code.f_sub(float, None, stretched, one)
    });
    let position = code.built_in(StorageClass::Output, BuiltIn::Position, vec4)?;
    let value = code.composite_construct(vec4, None, [x?, y?, z, one])?;
    code.store(position, value, None, [])
}

/// In practice `value`, but a compiler has to compute `other` to know that.
fn depend_on(code: &mut StageBuilder, value: Id, other: Id) -> Built<Id> {
    let (boolean, float) = (code.type_bool(), code.scalar_type(FLOAT));
    let unlikely = code.constant(FLOAT, -12345.0);
    let is_unlikely = code.f_ord_equal(boolean, None, other, unlikely)?;
    code.select(float, None, is_unlikely, other, value)
}
