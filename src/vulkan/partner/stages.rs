//! The code of each kind of partner.

use spirv::{BuiltIn, Capability, Decoration, ExecutionMode, ExecutionModel, Op, StorageClass};

use super::linkage::{VertexArray, consume, produce};
use super::writer::{FLOAT, ModuleWriter, UINT};
use crate::analysis::interface::{Interface, StageVariable};
use crate::data::{FIRST_PIXEL, RunData};
use crate::module::{Id, Version};

/// The vertices of a patch, unless a shader asks for more: enough for a bicubic surface.
pub const PATCH_VERTICES: u32 = 16;

/// What every device allows, and so the length that compilers give to the inputs of tessellation stages.
pub const MAX_PATCH_VERTICES: u32 = 32;

/// Mesh and ray stages need it.
const SPIRV_1_4: Version = Version::new(1, 4);

/// A stage to generate, with its neighbours where those are the user's.
pub struct Partner<'a> {
    pub stage: ExecutionModel,
    pub before: Option<&'a Interface>,
    pub after: Option<&'a Interface>,
    pub data: &'a RunData,
}

impl Partner<'_> {
    pub fn module(&self) -> Vec<u8> {
        let mut writer = ModuleWriter::default();
        writer.capabilities.insert(Capability::Shader);
        match self.stage {
            ExecutionModel::Vertex => self.vertex(&mut writer),
            ExecutionModel::TessellationControl => self.control(&mut writer),
            ExecutionModel::TessellationEvaluation => self.evaluation(&mut writer),
            ExecutionModel::Fragment => self.fragment(&mut writer),
            ExecutionModel::MeshEXT => self.mesh(&mut writer),
            _ => {
                writer.capabilities.insert(Capability::RayTracingKHR);
                writer.extensions.insert("SPV_KHR_ray_tracing");
            }
        }
        let is_recent =
            [Capability::MeshShadingEXT, Capability::RayTracingKHR].iter().any(|c| writer.capabilities.contains(c));
        writer.finish(self.stage, if is_recent { SPIRV_1_4 } else { Version::OLDEST })
    }

    fn to_read(&self) -> &[StageVariable] {
        self.before.map_or(&[], |before| &before.outputs)
    }

    fn to_write(&self) -> &[StageVariable] {
        self.after.map_or(&[], |after| &after.inputs)
    }

    /// Each three vertices make a triangle that faces the front and covers the framebuffer.
    fn vertex(&self, writer: &mut ModuleWriter) {
        let (uint, float) = (writer.scalar_type(UINT), writer.scalar_type(FLOAT));
        let index = load_built_in(writer, BuiltIn::VertexIndex, uint);
        let [two, three] = [2.0, 3.0].map(|value| writer.constant(UINT, value));
        let corner = writer.value(Op::UMod, uint, &[index, three]);
        let [x, y] = [Op::UDiv, Op::UMod].map(|op| {
            let side = writer.value(op, uint, &[corner, two]);
            writer.value(Op::ConvertUToF, float, &[side])
        });
        store_position(writer, x, y);
        let point_size = built_in(writer, StorageClass::Output, BuiltIn::PointSize, float);
        let one = writer.constant(FLOAT, 1.0);
        writer.statement(Op::Store, &[point_size, one]);
        produce(writer, self.to_write(), None, self.data);
    }

    fn control(&self, writer: &mut ModuleWriter) {
        writer.capabilities.insert(Capability::Tessellation);
        let asked = self.after.and_then(|after| after.mode_operand(ExecutionMode::OutputVertices));
        let vertices = asked.unwrap_or(PATCH_VERTICES);
        writer.mode(ExecutionMode::OutputVertices, &[vertices]);
        complete_tessellation_modes(writer, self.after);

        let (uint, float, vec4) = (writer.scalar_type(UINT), writer.scalar_type(FLOAT), writer.vector_type(FLOAT, 4));
        let index = load_built_in(writer, BuiltIn::InvocationId, uint);
        let [given, passed] =
            [(StorageClass::Input, MAX_PATCH_VERTICES), (StorageClass::Output, vertices)].map(|(class, length)| {
                let array = writer.array_type(vec4, length);
                let positions = built_in(writer, class, BuiltIn::Position, array);
                writer.part(class, positions, &[index], vec4)
            });
        let position = writer.value(Op::Load, vec4, &[given]);
        writer.statement(Op::Store, &[passed, position]);

        let sum = consume(writer, self.to_read(), Some(VertexArray { length: MAX_PATCH_VERTICES, index }), false);
        let one = writer.constant(FLOAT, 1.0);
        let level = depend_on(writer, one, sum);
        for (levels, length) in [(BuiltIn::TessLevelOuter, 4), (BuiltIn::TessLevelInner, 2)] {
            let array = writer.array_type(float, length);
            let variable = built_in(writer, StorageClass::Output, levels, array);
            writer.decorate(variable, None, Decoration::Patch, &[]);
            let value = writer.value(Op::CompositeConstruct, array, &vec![level; length as usize]);
            writer.statement(Op::Store, &[variable, value]);
        }
        produce(writer, self.to_write(), Some(VertexArray { length: vertices, index }), self.data);
    }

    fn evaluation(&self, writer: &mut ModuleWriter) {
        writer.capabilities.insert(Capability::Tessellation);
        complete_tessellation_modes(writer, self.before);
        let (float, vec3) = (writer.scalar_type(FLOAT), writer.vector_type(FLOAT, 3));
        let index = writer.constant(UINT, 0.0);
        let sum = consume(writer, self.to_read(), Some(VertexArray { length: MAX_PATCH_VERTICES, index }), false);
        let coordinate = load_built_in(writer, BuiltIn::TessCoord, vec3);
        let [x, y] = [0, 1].map(|axis| writer.value(Op::CompositeExtract, float, &[coordinate, axis]));
        let x = depend_on(writer, x, sum);
        store_position(writer, x, y);
        produce(writer, self.to_write(), None, self.data);
    }

    fn fragment(&self, writer: &mut ModuleWriter) {
        writer.mode(ExecutionMode::OriginUpperLeft, &[]);
        let sum = consume(writer, self.to_read(), None, true);
        let vec4 = writer.vector_type(FLOAT, 4);
        let colour = writer.variable(StorageClass::Output, vec4);
        writer.decorate(colour, None, Decoration::Location, &[0]);
        let value = writer.value(Op::CompositeConstruct, vec4, &[sum; 4]);
        writer.statement(Op::Store, &[colour, value]);
    }

    /// It emits nothing.
    fn mesh(&self, writer: &mut ModuleWriter) {
        writer.capabilities.insert(Capability::MeshShadingEXT);
        writer.extensions.insert("SPV_EXT_mesh_shader");
        writer.mode(ExecutionMode::LocalSize, &[1, 1, 1]);
        writer.mode(ExecutionMode::OutputVertices, &[3]);
        writer.mode(ExecutionMode::OutputPrimitivesEXT, &[1]);
        writer.mode(ExecutionMode::OutputTrianglesEXT, &[]);
        let zero = writer.constant(UINT, 0.0);
        writer.statement(Op::SetMeshOutputsEXT, &[zero, zero]);
    }
}

/// The two tessellation stages must have one mode of each group between them.
fn complete_tessellation_modes(writer: &mut ModuleWriter, other: Option<&Interface>) {
    use ExecutionMode::*;
    let groups: [&[ExecutionMode]; 3] = [
        &[Triangles, Quads, Isolines],
        &[SpacingEqual, SpacingFractionalEven, SpacingFractionalOdd],
        &[VertexOrderCcw, VertexOrderCw],
    ];
    for group in groups {
        let chosen = group.iter().find(|mode| other.is_some_and(|other| other.modes.contains_key(mode)));
        writer.mode(*chosen.unwrap_or(&group[0]), &[]);
    }
}

fn built_in(writer: &mut ModuleWriter, class: StorageClass, built_in: BuiltIn, ty: Id) -> Id {
    let variable = writer.variable(class, ty);
    writer.decorate(variable, None, Decoration::BuiltIn, &[built_in as u32]);
    variable
}

fn load_built_in(writer: &mut ModuleWriter, input: BuiltIn, ty: Id) -> Id {
    let variable = built_in(writer, StorageClass::Input, input, ty);
    writer.value(Op::Load, ty, &[variable])
}

/// Stretches the range from 0 to 1 over twice the framebuffer.
fn store_position(writer: &mut ModuleWriter, x: Id, y: Id) {
    let (float, vec4) = (writer.scalar_type(FLOAT), writer.vector_type(FLOAT, 4));
    let [_, _, depth, _] = FIRST_PIXEL;
    let [four, one, z] = [4.0, 1.0, depth.into()].map(|value| writer.constant(FLOAT, value));
    let [x, y] = [x, y].map(|axis| {
        let stretched = writer.value(Op::FMul, float, &[axis, four]);
        writer.value(Op::FSub, float, &[stretched, one])
    });
    let position = built_in(writer, StorageClass::Output, BuiltIn::Position, vec4);
    let value = writer.value(Op::CompositeConstruct, vec4, &[x, y, z, one]);
    writer.statement(Op::Store, &[position, value]);
}

/// In practice `value`, but a compiler has to compute `other` to know that.
fn depend_on(writer: &mut ModuleWriter, value: Id, other: Id) -> Id {
    let (boolean, float) = (writer.shared_type(Op::TypeBool, &[]), writer.scalar_type(FLOAT));
    let unlikely = writer.constant(FLOAT, -12345.0);
    let is_unlikely = writer.value(Op::FOrdEqual, boolean, &[other, unlikely]);
    writer.value(Op::Select, float, &[is_unlikely, other, value])
}
